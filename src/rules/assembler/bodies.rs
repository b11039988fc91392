//! Finds the line of a macro or a repeat block that a line of its expansion comes from.

use std::cell::OnceCell;

use crate::asm::messages::Position;
use crate::asm::{Include, REPEATS, Scan, blank_comments, could_expand_to, first_word, keyword};
use crate::diagnostic::{Link, Location};
use crate::kernel::Kernel;
use crate::text::Source;

/// A call of a macro, or the line that opens a repeat block.
pub struct Expansion<'a> {
    call: &'a Position,
    location: Option<Location>,
}

impl<'a> Expansion<'a> {
    pub fn new(call: &'a Position, location: Option<Location>) -> Self {
        Self { call, location }
    }

    pub fn link(&self) -> Link {
        if REPEATS.contains(&keyword(self.call.rest())) {
            Link::Repeat
        } else {
            Link::Call
        }
    }
}

struct Definition<'a> {
    /// It may be built from the parameters of a macro around it.
    name: &'a str,
    source: &'a Source,
    line: usize,
}

/// Most runs of the assembler have no message, so the files are read only when one needs them.
pub struct Bodies<'a> {
    kernel: &'a Kernel,
    includes: &'a [Include],
    files: OnceCell<Vec<(&'a Source, Scan)>>,
    definitions: OnceCell<Vec<Definition<'a>>>,
}

impl<'a> Bodies<'a> {
    pub fn new(kernel: &'a Kernel, includes: &'a [Include]) -> Self {
        Self {
            kernel,
            includes,
            files: OnceCell::new(),
            definitions: OnceCell::new(),
        }
    }

    /// The kernel's own file comes first.
    pub fn files(&self) -> &[(&'a Source, Scan)] {
        self.files.get_or_init(|| {
            let mut files = vec![(&*self.kernel.source, self.kernel.scan.clone())];
            for (_, source) in self.includes {
                files.push((source, Scan::new(source.text())));
            }
            files
        })
    }

    fn definitions(&self) -> &[Definition<'a>] {
        self.definitions.get_or_init(|| {
            let mut definitions = Vec::new();
            for &(source, ref scan) in self.files() {
                for found in scan.directives(source.text(), ".macro") {
                    let mut words = source.slice(found.operands).split([' ', '\t', ',']);
                    definitions.push(Definition {
                        name: words.next().unwrap_or_default(),
                        source,
                        line: source.line_of(found.name.start),
                    });
                }
            }
            definitions
        })
    }

    /// `inner` counts its lines from the start of `expansion`.
    pub fn locate(&self, expansion: &Expansion<'_>, inner: &Position) -> Option<Location> {
        match expansion.link() {
            Link::Repeat => self.in_repeat(expansion.location.as_ref()?, inner),
            _ => self.in_macro(first_word(expansion.call.rest()), inner),
        }
    }

    /// Several definitions may have the name, as in the branches of an `.if`. The one whose line
    /// can give the text that LLVM shows is preferred.
    fn in_macro(&self, name: &str, inner: &Position) -> Option<Location> {
        let text = blank_comments(&inner.text);
        let mut first = None;
        for definition in self.definitions() {
            let is_built = definition.name.contains('\\') && could_expand_to(definition.name, name);
            let source = definition.source;
            let line = definition.line + inner.line;
            if (definition.name != name && !is_built) || line > source.line_count() {
                continue;
            }
            let template = blank_comments(source.line(line));
            if !template.trim().is_empty() && could_expand_to(&template, &text) {
                return Some(Location::line(source, line));
            }
            first.get_or_insert_with(|| Location::line(source, line));
        }
        first
    }

    fn in_repeat(&self, opener: &Location, inner: &Position) -> Option<Location> {
        let files = self.files();
        let (source, scan) = files
            .iter()
            .find(|(source, _)| source.path() == opener.file)?;
        let mut first = opener.line + 1;
        // The body starts with its first token, which a block comment is not.
        if let Some(comment) = scan.block_comment_at(source.trimmed_line_span(first).start) {
            first = source.line_of(comment.end);
        }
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
