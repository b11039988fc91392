//! Puts the assembler's messages on the lines of the file that cause them.

mod causes;
pub mod far_branch;
mod metadata;

use crate::asm::messages::{self, MAIN_FILE, Message, Origin, Position};
use crate::asm::{Include, REPEATS, blank_comments, first_word, keyword};
use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::isa::Target;
use crate::kernel::{Kernel, Metadata};
use crate::text::{Source, Span, elide};

pub static RULE: Rule = Rule {
    name: "assembler",
    severity: Severity::Error,
    summary: "LLVM's assembler refused the file, or warned about it.",
    explanation: "The message is LLVM's own, followed by the cause where that is vague: an odd register pair, a name set to \
`UNDEF`, a missing metadata key, the distance of a branch. One from inside a macro or an included file is shown on the line of the \
kernel that brought it in, with the inner line beside it. One from the metadata block, whose lines LLVM counts from \
the block's start, is shown on the file's line.",
};

const MAX_MESSAGES: usize = 200;

pub fn diagnostics(
    kernel: &Kernel,
    includes: &[Include],
    target: &Target,
    output: &str,
    failed: bool,
) -> Vec<Diagnostic> {
    let files = Files { kernel, includes };
    let messages = messages::from_assembler(output);
    let mut found: Vec<Diagnostic> = Vec::new();
    let mut causes = causes::Causes::new(kernel, includes, target);
    let mut seen = std::collections::HashSet::new();
    for (index, message) in messages.iter().enumerate() {
        let is_yaml = |message: &Message| {
            message
                .place
                .as_ref()
                .is_some_and(|place| place.origin == Origin::Metadata)
        };
        if message.text == "invalid HSA metadata" && index > 0 && is_yaml(&messages[index - 1]) {
            continue;
        }
        if found.len() >= MAX_MESSAGES {
            let rest = format!(
                "the assembler has {} more messages; the log holds them",
                messages.len() - index
            );
            found
                .push_mut(Diagnostic::new(
                    &RULE,
                    found[MAX_MESSAGES - 1].location.clone(),
                    rest,
                ))
                .severity(Severity::Note);
            break;
        }
        let mut diagnostic = files.diagnostic(message, &messages[index..]);
        match found.last_mut() {
            Some(last) if message.severity == Severity::Note => {
                last.related(diagnostic.location, diagnostic.message);
            }
            _ => {
                diagnostic.severity(message.severity);
                // A macro or a repeat block says the same of each of its lines.
                if seen.insert((diagnostic.location.span, &message.text)) {
                    let line = message.place.as_ref().map_or("", |place| &place.text);
                    causes.add(diagnostic, &message.text, line, &mut found);
                }
            }
        }
    }
    if failed && !found.iter().any(Diagnostic::is_error) {
        let last_words = output
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .unwrap_or("it printed nothing");
        let message = format!("the assembler failed: {}", elide(last_words, 200));
        found.push(Diagnostic::new(
            &RULE,
            Location::new(&kernel.source, Span::default()),
            message,
        ));
    }
    found
}

struct Files<'a> {
    kernel: &'a Kernel,
    includes: &'a [Include],
}

impl Files<'_> {
    fn source(&self, origin: &Origin) -> Option<&Source> {
        let Origin::File(name) = origin else {
            return None;
        };
        let included = || {
            self.includes
                .iter()
                .find(|(known, _)| known == name.trim_start_matches("./"))
        };
        if name == MAIN_FILE {
            Some(&self.kernel.source)
        } else {
            included().map(|(_, source)| &**source)
        }
    }

    fn locate(&self, place: &Position) -> Option<Location> {
        self.source(&place.origin)
            .map(|source| token_at(source, place.line, place.column))
    }

    fn diagnostic(&self, message: &Message, from_here: &[Message]) -> Diagnostic {
        let main = &self.kernel.source;
        let at_start = || Location::new(main, Span::default());
        let Some(place) = &message.place else {
            let symbol = message
                .text
                .rsplit(' ')
                .next()
                .filter(|word| word.starts_with(".L"));
            let used = symbol.and_then(|symbol| self.kernel.words(symbol).next());
            return Diagnostic::new(
                &RULE,
                used.map_or_else(at_start, |span| Location::new(main, span)),
                &message.text,
            );
        };
        if place.origin == Origin::Metadata {
            let closer_line = from_here
                .get(1)
                .and_then(|next| next.place.as_ref())
                .map(|place| place.line);
            let closes_there = |block: &&Metadata| {
                block.closer.map(|span| main.line_of(span.start)) == closer_line
            };
            let block = self
                .kernel
                .metadata
                .iter()
                .find(closes_there)
                .or(self.kernel.metadata.first());
            let location = block.map_or_else(at_start, |block| in_metadata(main, block, place));
            return Diagnostic::new(
                &RULE,
                location,
                format!("in the metadata: {}", message.text),
            );
        }
        // From the kernel's own line inwards.
        let mut trail: Vec<Location> = message
            .included_from
            .iter()
            .filter_map(|place| self.locate(place))
            .collect();
        let chain: Vec<&Position> = message.expansions.iter().rev().chain([place]).collect();
        trail.extend(self.locate(chain[0]));
        for pair in chain.windows(2) {
            let repeats = REPEATS.contains(&keyword(&pair[0].text));
            let inner = if repeats {
                self.in_repeat(trail.last(), pair[1])
            } else {
                self.in_macro(pair[0], pair[1])
            };
            if let Some(inner) = self.locate(pair[1]).or(inner) {
                // The line inside a repeat block says more than its `.rept`.
                trail.pop_if(|_| repeats);
                trail.push(inner);
            }
        }
        let outermost = trail
            .first()
            .filter(|location| location.file == main.path())
            .cloned();
        let is_indirect = place.origin != Origin::File(MAIN_FILE.into()) && !place.text.is_empty();
        let text = match is_indirect {
            true => format!("{}, in `{}`", message.text, elide(place.text.trim(), 80)),
            false => message.text.clone(),
        };
        let inner = trail.split_off(usize::from(outermost.is_some()));
        let mut diagnostic = Diagnostic::new(&RULE, outermost.unwrap_or_else(at_start), text);
        for location in inner {
            diagnostic.related(location, "from here");
        }
        diagnostic
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        std::iter::once(&*self.kernel.source)
            .chain(self.includes.iter().map(|(_, source)| &**source))
    }

    fn in_macro(&self, call: &Position, inner: &Position) -> Option<Location> {
        let name = first_word(call.text.get(call.column.saturating_sub(1)..)?);
        self.sources().find_map(|source| {
            let scan = crate::asm::Scan::new(source.text());
            let mut definitions = scan.directives(source.text(), ".macro");
            let definition =
                definitions.find(|found| first_word(source.slice(found.operands)) == name)?;
            Some(Location::line(
                source,
                source.line_of(definition.name.start) + inner.line,
            ))
        })
    }

    /// LLVM counts the lines of all trips together.
    fn in_repeat(&self, opener: Option<&Location>, inner: &Position) -> Option<Location> {
        let opener = opener?;
        let source = self.sources().find(|source| source.path() == opener.file)?;
        let mut depth = 1;
        let length = (opener.line + 1..=source.line_count()).position(|line| {
            depth += match keyword(source.line(line)) {
                word if REPEATS.contains(&word) => 1,
                ".endr" => -1,
                _ => 0,
            };
            depth == 0
        })?;
        Some(Location::line(
            source,
            opener.line + 1 + (inner.line - 1).checked_rem(length)?,
        ))
    }
}

/// The operand or word at a byte column.
fn token_at(source: &Source, line: usize, column: usize) -> Location {
    let whole = source.line_span(line);
    let start = source
        .text()
        .floor_char_boundary((whole.start + column.saturating_sub(1)).min(whole.end));
    let mut depth = 0;
    let rest = &source.text()[start..whole.end];
    let length = rest.find(|c: char| {
        depth += i32::from(matches!(c, '[' | '(')) - i32::from(matches!(c, ']' | ')'));
        depth < 0 || (depth == 0 && (c == ',' || c.is_whitespace()))
    });
    Location::new(source, Span::at(start, length.unwrap_or(rest.len())))
}

/// LLVM counts from the directive's line, and loses the lines inside block comments.
fn in_metadata(source: &Source, block: &Metadata, place: &Position) -> Location {
    let last = source.line_of(block.body.end);
    let counted = (source.line_of(block.opener.start) + place.line - 1).min(last);
    let matches = |line: &usize| blank_comments(source.line(*line)).trim() == place.text.trim();
    token_at(
        source,
        (counted..=last).find(matches).unwrap_or(counted),
        place.column,
    )
}
