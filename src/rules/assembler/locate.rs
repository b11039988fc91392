//! Puts the assembler's messages on the lines of the file that cause them.

use std::path::Path;

use super::RULE;
use super::bodies::{Bodies, Expansion};
use crate::asm::messages::{MAIN_FILE, Message, Origin, Position};
use crate::asm::{Include, blank_comments, first_word};
use crate::diagnostic::{Diagnostic, Link, Location};
use crate::kernel::{Kernel, Metadata};
use crate::text::{Source, Span, elide};

/// The files that the assembler read.
pub struct Files<'a> {
    kernel: &'a Kernel,
    includes: &'a [Include],
    bodies: Bodies<'a>,
}

#[derive(Default)]
struct Trail {
    /// The outermost comes first.
    links: Vec<(Location, Link)>,
    written: Option<Location>,
}

impl Trail {
    fn outermost(&self) -> Option<&Location> {
        let first = self.links.first().map(|(location, _)| location);
        first.or(self.written.as_ref())
    }

    /// The line of the kernel's own file to show the message on. A line inside a repeat block says
    /// more than its `.rept`.
    fn own_line(&self, kernel: &Path) -> Option<Location> {
        let first_other = self.links.iter().find(|(_, link)| *link != Link::Repeat);
        let inside = first_other
            .map(|(location, _)| location)
            .or(self.written.as_ref());
        let location = inside.or(self.outermost())?;
        (location.file == kernel).then(|| location.clone())
    }
}

impl<'a> Files<'a> {
    pub fn new(kernel: &'a Kernel, includes: &'a [Include]) -> Self {
        Self {
            kernel,
            includes,
            bodies: Bodies::new(kernel, includes),
        }
    }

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
        let mut trail = self.trail(message, place);
        self.complete(&mut trail, place);
        let own_line = trail.own_line(self.kernel.source.path());
        let mut diagnostic = Diagnostic::new(&RULE, own_line.unwrap_or_else(|| self.start()), text);
        trail.links.reverse();
        // Of a line that was not found, the nearest call is the best that can be shown.
        let written = trail.written.unwrap_or_else(|| diagnostic.location.clone());
        diagnostic.add_chain(written, "the line is written here", trail.links);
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

    /// The lines that lead to `place` through includes and macros, from the kernel's own inwards,
    /// and then that line itself if it is found.
    fn trail(&self, message: &Message, place: &Position) -> Trail {
        let mut trail = Trail::default();
        let mut expansion = None;
        for position in message.expansions.iter().rev() {
            let location = self.follow(position, expansion.as_ref(), &mut trail);
            let call = Expansion::new(position, location.clone());
            trail
                .links
                .extend(location.map(|location| (location, call.link())));
            expansion = Some(call);
        }
        trail.written = self.follow(place, expansion.as_ref(), &mut trail);
        trail
    }

    /// Locates `position`, and adds the includes that lead to it to the trail.
    fn follow(
        &self,
        position: &Position,
        within: Option<&Expansion<'_>>,
        trail: &mut Trail,
    ) -> Option<Location> {
        for include in &position.included_from {
            let location = self.locate(include, within);
            trail
                .links
                .extend(location.map(|location| (location, Link::Include)));
        }
        self.locate(position, within)
    }

    fn locate(&self, place: &Position, within: Option<&Expansion<'_>>) -> Option<Location> {
        match &place.origin {
            Origin::File(name) => {
                let source = self.source_named(name)?;
                Some(token_at(source, place.line, place.column))
            }
            Origin::Expansion => self.bodies.locate(within?, place),
            Origin::Metadata => None,
        }
    }

    /// LLVM finds some faults only after the last line, such as a label that is never defined, and
    /// then no longer knows the way there. The name that is meant shows it.
    fn complete(&self, trail: &mut Trail, place: &Position) {
        if trail.written.is_none() && trail.links.is_empty() {
            trail.written = self.first_mention(first_word(place.rest()));
        }
        for _ in 0..self.includes.len() {
            let Some(outermost) = trail.outermost() else {
                return;
            };
            let Some(include) = self.include_of(&outermost.file) else {
                return;
            };
            trail.links.insert(0, (include, Link::Include));
        }
    }

    fn first_mention(&self, name: &str) -> Option<Location> {
        for (source, scan) in self.bodies.files() {
            if let Some(span) = scan.words(source.text(), name).next() {
                return Some(Location::new(source, span));
            }
        }
        None
    }

    /// The first `.include` that spells out the name of `file`. The kernel's own file has none.
    fn include_of(&self, file: &Path) -> Option<Location> {
        if file == self.kernel.source.path() {
            return None;
        }
        let (name, _) = self
            .includes
            .iter()
            .find(|(_, source)| source.path() == file)?;
        for (source, scan) in self.bodies.files() {
            for include in scan.directives(source.text(), ".include") {
                let spelled = source.slice(include.operands).trim_matches('"');
                if spelled.trim_start_matches("./") == name {
                    return Some(Location::new(source, include.name));
                }
            }
        }
        None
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
        let (_, source) = self
            .includes
            .iter()
            .find(|(_, source)| source.path() == path)?;
        Some(source)
    }
}

/// The operand or word at a byte column.
fn token_at(source: &Source, line: usize, column: usize) -> Location {
    let whole = source.line_span(line);
    let offset = (whole.start + column.saturating_sub(1)).min(whole.end);
    let start = source.text().floor_char_boundary(offset);
    let length = token_length(&source.text()[start..whole.end]);
    Location::new(source, Span::at(start, length))
}

pub(super) fn token_length(text: &str) -> usize {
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
