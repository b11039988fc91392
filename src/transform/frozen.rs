//! A copy of a kernel in which each plain instruction stands as its words. LLVM reads words many
//! times faster than instructions, so an edited text is assembled soonest with only the edited lines
//! as text.

use std::fmt::Write;
use std::sync::Arc;

use foldhash::HashSet;

use crate::asm::{Include, Macros, Statement, blank_comments, plain_words, statements};
use crate::isa::Control;
use crate::kernel::Kernel;
use crate::program::{Address, Decoded};
use crate::text::{Source, Span};

pub struct Frozen {
    original: Arc<Kernel>,
    /// It has the lines of the original, without their comments.
    copy: Source,
    macros: Macros,
}

/// What the assembler made of one line.
#[derive(Clone, Copy)]
enum Made<'a> {
    Nothing,
    Words(&'a [u8]),
    /// It is several instructions, or one whose words depend on where it stands.
    Other,
}

impl Frozen {
    pub fn new(kernel: &Arc<Kernel>, includes: &[Include], decoded: &Decoded) -> Option<Self> {
        let made = made_by_each_line(&kernel.source, decoded)?;
        let included = includes.iter().map(|(_, source)| source.text());
        let macros = Macros::of_texts(included.chain([kernel.text()]));
        let mut copy = String::new();
        for statement in statements(&blank_comments(kernel.text())) {
            let is_plain = statement.macro_depth + statement.repeat_depth == 0
                && !statement.word.starts_with('.')
                && statement.labels().next().is_none()
                && !macros.is_called_by(&statement);
            match made.get(statement.line) {
                Some(Made::Words(encoding)) if is_plain => write_words(&mut copy, encoding),
                _ => copy += statement.whole.trim_end(),
            }
            copy.push('\n');
        }
        Some(Self {
            original: kernel.clone(),
            copy: Source::new(kernel.source.path(), copy),
            macros,
        })
    }

    /// Returns a text with the lines and the code of `edited`. There is none if the edits may
    /// change what the other lines mean.
    pub fn with_edits(&self, edited: &Kernel) -> Option<String> {
        let [old_span, new_span] = changed_lines(self.original.text(), edited.text());
        let old = statements_in(&self.original, old_span)?;
        let new = statements_in(edited, new_span)?;
        if self.settings_in(&old) != self.settings_in(&new) {
            return None;
        }
        let original = &self.original.source;
        let offset_in_copy = |offset: usize| {
            if offset == original.text().len() {
                return self.copy.text().len();
            }
            self.copy.line_span(original.line_of(offset)).start
        };
        let before = &self.copy.text()[..offset_in_copy(old_span.start)];
        let after = &self.copy.text()[offset_in_copy(old_span.end)..];
        Some([before, &new, after].concat())
    }

    /// Returns the statements that can act on other lines.
    fn settings_in<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let acts_on_others = |statement: &Statement<'_>| {
            (statement.word.starts_with('.') && plain_words(statement.code).is_none())
                || statement.assignment().is_some()
                || (self.macros.has_effects && self.macros.is_called_by(statement))
        };
        let found = statements(text).filter(acts_on_others);
        found.map(|statement| statement.code).collect()
    }
}

/// Line 1 has index 1.
fn made_by_each_line<'a>(source: &Source, decoded: &'a Decoded) -> Option<Vec<Made<'a>>> {
    let map = decoded.lines.as_ref()?;
    let mut made = vec![Made::Nothing; source.line_count() + 1];
    for program in decoded.programs.values() {
        let mut holders = HashSet::default();
        for address in Address::all(program) {
            holders.insert(address.ok()?.holder);
        }
        for index in 0..program.len() {
            let Some(origin) = map.origin(&program.section.name, program.offset(index)) else {
                continue;
            };
            let is_fixed = program[index].control == Control::Next
                && !holders.contains(&index)
                && !program.is_unresolved(index);
            let line = made.get_mut(origin.outer_line)?;
            *line = match line {
                Made::Nothing if is_fixed => Made::Words(program.encoding(index)),
                _ => Made::Other,
            };
        }
    }
    Some(made)
}

fn write_words(text: &mut String, encoding: &[u8]) {
    let mut separator = ".long ";
    for &word in encoding.as_chunks().0 {
        let _ = write!(text, "{separator}{:#x}", u32::from_le_bytes(word));
        separator = ",";
    }
}

/// Returns the whole lines of each text that lie between what they start and end with alike.
fn changed_lines(old: &str, new: &str) -> [Span; 2] {
    let mut start = 0;
    for (old_line, new_line) in old.split_inclusive('\n').zip(new.split_inclusive('\n')) {
        if old_line != new_line {
            break;
        }
        start += old_line.len();
    }
    let mut alike_at_end = 0;
    let [old_rest, new_rest] = [old, new].map(|text| text[start..].split_inclusive('\n').rev());
    for (old_line, new_line) in old_rest.zip(new_rest) {
        if old_line != new_line {
            break;
        }
        alike_at_end += old_line.len();
    }
    [old, new].map(|text| Span::new(start, text.len() - alike_at_end))
}

/// Returns some lines without their comments, unless a comment reaches beyond them.
fn statements_in(kernel: &Kernel, lines: Span) -> Option<String> {
    for offset in [lines.start, lines.end] {
        let comment = kernel.scan.block_comment_at(offset);
        if comment.is_some_and(|comment| comment.start < offset) {
            return None;
        }
    }
    Some(blank_comments(kernel.source.slice(lines)))
}
