//! Puts the assembler's messages on the lines of the file that cause them.

use super::RULE;
use crate::asm::messages::{MAIN_FILE, Message, Origin, Position};
use crate::asm::{Include, REPEATS, Scan, blank_comments, first_word, keyword};
use crate::diagnostic::{Diagnostic, Location};
use crate::kernel::{Kernel, Metadata};
use crate::text::{Source, Span, elide};

/// The files that the assembler read.
pub struct Files<'a> {
    pub kernel: &'a Kernel,
    pub includes: &'a [Include],
}

impl Files<'_> {
    /// `next` is the message that follows this one.
    pub fn diagnostic(&self, message: &Message, next: Option<&Message>) -> Diagnostic {
        let Some(place) = &message.place else {
            return Diagnostic::new(&RULE, self.guess_location(&message.text), &message.text);
        };
        if place.origin == Origin::Metadata {
            let location = match self.metadata_block(next) {
                Some(block) => in_metadata(&self.kernel.source, block, place),
                None => self.start(),
            };
            return Diagnostic::new(
                &RULE,
                location,
                format!("in the metadata: {}", message.text),
            );
        }

        let mut text = message.text.clone();
        if place.origin != Origin::File(MAIN_FILE.into()) && !place.text.is_empty() {
            text += &format!(", in `{}`", elide(place.text.trim(), 80));
        }
        let mut trail = self.trail(message, place).into_iter().peekable();
        let outermost = trail.next_if(|location| location.file == self.kernel.source.path());
        let mut diagnostic =
            Diagnostic::new(&RULE, outermost.unwrap_or_else(|| self.start()), text);
        for location in trail {
            diagnostic.related(location, "from here");
        }
        diagnostic
    }

    fn start(&self) -> Location {
        Location::new(&self.kernel.source, Span::default())
    }

    /// A message without a place may end in the name of a local label.
    fn guess_location(&self, text: &str) -> Location {
        if let Some(word) = text.rsplit(' ').next()
            && word.starts_with(".L")
            && let Some(span) = self.kernel.words(word).next()
        {
            return Location::new(&self.kernel.source, span);
        }
        self.start()
    }

    /// LLVM follows a message about the YAML with one on the directive that closes its block.
    fn metadata_block(&self, next: Option<&Message>) -> Option<&Metadata> {
        let next_line = next.and_then(|next| Some(next.place.as_ref()?.line));
        let last_line = |block: &Metadata| Some(self.kernel.source.line_of(block.closer?.start));
        let blocks = &self.kernel.metadata;
        blocks
            .iter()
            .find(|block| last_line(block) == next_line)
            .or(blocks.first())
    }

    /// The lines that lead to `place` through includes and macros, from the kernel's own inwards.
    fn trail(&self, message: &Message, place: &Position) -> Vec<Location> {
        let includes = message.included_from.iter();
        let mut trail: Vec<Location> = includes.filter_map(|place| self.locate(place)).collect();
        let chain: Vec<&Position> = message.expansions.iter().rev().chain([place]).collect();
        if let Some(location) = self.locate(chain[0]) {
            trail.push(location);
        }
        for (outer, inner) in chain.iter().zip(&chain[1..]) {
            let is_repeat = REPEATS.contains(&keyword(&outer.text));
            let location = match self.locate(inner) {
                Some(location) => Some(location),
                None if is_repeat => trail
                    .last()
                    .and_then(|opener| self.in_repeat(opener, inner)),
                None => self.in_macro(outer, inner),
            };
            let Some(location) = location else { continue };
            // The line inside a repeat block says more than its `.rept`.
            if is_repeat {
                trail.pop();
            }
            trail.push(location);
        }
        trail
    }

    fn locate(&self, place: &Position) -> Option<Location> {
        let Origin::File(name) = &place.origin else {
            return None;
        };
        Some(token_at(self.source_named(name)?, place.line, place.column))
    }

    fn source_named(&self, name: &str) -> Option<&Source> {
        if name == MAIN_FILE {
            return Some(&self.kernel.source);
        }
        let name = name.trim_start_matches("./");
        if let Some((_, source)) = self.includes.iter().find(|(known, _)| known == name) {
            return Some(source);
        }
        // clang puts the folder in which it has found a file before the name.
        let path = self.kernel.source.path().parent()?.join(name);
        self.sources().find(|source| source.path() == path)
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        let included = self.includes.iter().map(|(_, source)| &**source);
        std::iter::once(&*self.kernel.source).chain(included)
    }

    fn in_macro(&self, call: &Position, inner: &Position) -> Option<Location> {
        let name = first_word(call.text.get(call.column.saturating_sub(1)..)?);
        for source in self.sources() {
            let scan = Scan::new(source.text());
            for definition in scan.directives(source.text(), ".macro") {
                if first_word(source.slice(definition.operands)) == name {
                    let line = source.line_of(definition.name.start) + inner.line;
                    return Some(Location::line(source, line));
                }
            }
        }
        None
    }

    fn in_repeat(&self, opener: &Location, inner: &Position) -> Option<Location> {
        let source = self.sources().find(|source| source.path() == opener.file)?;
        let first = opener.line + 1;
        let length = end_of_repeat(source, first)? - first;
        // LLVM counts the lines of all trips together.
        let within = (inner.line - 1).checked_rem(length)?;
        Some(Location::line(source, first + within))
    }
}

/// The line of the `.endr` that closes the block whose body starts on line `first`.
fn end_of_repeat(source: &Source, first: usize) -> Option<usize> {
    let mut depth = 1;
    for line in first..=source.line_count() {
        let word = keyword(source.line(line));
        if REPEATS.contains(&word) {
            depth += 1;
        } else if word == ".endr" {
            depth -= 1;
        }
        if depth == 0 {
            return Some(line);
        }
    }
    None
}

/// The operand or word at a byte column.
fn token_at(source: &Source, line: usize, column: usize) -> Location {
    let whole = source.line_span(line);
    let offset = (whole.start + column.saturating_sub(1)).min(whole.end);
    let start = source.text().floor_char_boundary(offset);
    let length = token_length(&source.text()[start..whole.end]);
    Location::new(source, Span::at(start, length))
}

fn token_length(text: &str) -> usize {
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        match c {
            '[' | '(' => depth += 1,
            ']' | ')' if depth == 0 => return at,
            ']' | ')' => depth -= 1,
            _ if depth == 0 && (c == ',' || c.is_whitespace()) => return at,
            _ => {}
        }
    }
    text.len()
}

/// LLVM counts from the directive's line, and loses the lines inside block comments.
fn in_metadata(source: &Source, block: &Metadata, place: &Position) -> Location {
    let last = source.line_of(block.body.end);
    let counted = (source.line_of(block.opener.start) + place.line - 1).min(last);
    let matches = |line: &usize| blank_comments(source.line(*line)).trim() == place.text.trim();
    let line = (counted..=last).find(matches).unwrap_or(counted);
    token_at(source, line, place.column)
}
