//! Edits that add an instruction, or change the count of a wait or a nop.

use super::{LONGEST_NOP, Shortfalls};
use crate::asm::{first_word, statements};
use crate::isa::Operation;
use crate::isa::hazards::Remedy;
use crate::kernel::suppression::start_above_suppression;
use crate::program::{Code, Fault};
use crate::text::{Edit, Span};

pub struct Insertion<'a> {
    code: &'a Code<'a>,
    /// A jump to an unknown address may go into a table, whose entries have a fixed size.
    has_computed_jump: bool,
}

impl<'a> Insertion<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        let mut unknown_jumps = code.flow.faulty(Fault::UnknownTarget);
        let has_computed_jump =
            unknown_jumps.any(|index| code.program[index].operation() == Operation::SetPc);
        Self {
            code,
            has_computed_jump,
        }
    }

    /// Whether code can be added before an instruction without breaking a distance.
    pub fn has_room_before(&self, index: usize) -> bool {
        // A kernel with preloaded arguments is also entered at a fixed distance from its label.
        let second_entry = self.code.flow.entries.get(1);
        let moves_entry = second_entry.is_some_and(|&entry| index <= entry);
        !self.has_computed_jump && !moves_entry && !self.code.is_pinned(index)
    }

    /// Finds an instruction that is written out on a line of the kernel's own file, with no label.
    pub fn own_line(&self, index: usize) -> Option<Span> {
        if !self.code.is_own_line(&self.code.origin(index)?) {
            return None;
        }
        let span = self.code.locate(index).span;
        let text = self.code.kernel.source.slice(span);
        let has_label = statements(text).next()?.labels().next().is_some();
        // An alias has another name than the decoded instruction, but starts alike.
        let decoded_start = self.code.program[index].mnemonic.get(..2)?;
        let starts_alike = text.get(..2)?.eq_ignore_ascii_case(decoded_start);
        (starts_alike && !has_label).then_some(span)
    }

    /// Finds the call of a macro that starts with this instruction, and with no label.
    fn macro_call(&self, index: usize) -> Option<Span> {
        let origin = self.code.origin(index)?;
        if self.code.is_own_line(&origin) || self.code.flow.starts_block(index) {
            return None;
        }
        let is_first = self.code.origin(index - 1)?.outer_line != origin.outer_line;
        let span = self.code.locate(index).span;
        let statement = statements(self.code.kernel.source.slice(span)).next()?;
        let is_call = statement.labels().next().is_none() && !statement.word.starts_with('.');
        (is_first && is_call).then_some(span)
    }

    /// Adds lines before an instruction, if that is safe.
    pub fn before(&self, index: usize, instructions: &[String]) -> Option<Edit> {
        if !self.has_room_before(index) {
            return None;
        }
        let span = self.own_line(index).or_else(|| self.macro_call(index))?;
        let source = &self.code.kernel.source;
        let line = source.line_of(span.start);
        let indent = source.slice(Span::new(source.line_span(line).start, span.start));
        if !indent.trim().is_empty() {
            return None;
        }
        let mut lines = String::new();
        for instruction in instructions {
            lines += &format!("{indent}{instruction}{}", source.line_ending());
        }
        Some(Edit::insert(
            start_above_suppression(self.code.kernel, line)?,
            lines,
        ))
    }

    /// Lengthens the nop that stands before the consumer, or adds what is missing.
    pub fn padding(&self, shortfalls: &Shortfalls) -> Option<Edit> {
        let consumer = shortfalls.worst.consumer;
        if let Some(&missing) = shortfalls.remedies.get(&Remedy::Nops)
            && let Some(written) = self.count_before(consumer, "s_nop ")
            && written.value.saturating_add(missing) < LONGEST_NOP
        {
            return Some(written.changed_to(written.value + missing));
        }
        self.before(consumer, &shortfalls.padding(self.code.program))
    }

    /// Finds the number after `prefix` in the instruction that always runs just before this one.
    pub fn count_before(&self, index: usize, prefix: &str) -> Option<WrittenCount> {
        if self.code.flow.starts_block(index) {
            return None;
        }
        self.count_in(index.checked_sub(1)?, prefix)
    }

    pub fn count_in(&self, index: usize, prefix: &str) -> Option<WrittenCount> {
        let span = self.own_line(index)?;
        let written = self.code.kernel.source.slice(span);
        // The mnemonic may be in any letter case, and any blanks may follow it.
        let (mnemonic, operands) = written.split_at(first_word(written).len());
        let plain = mnemonic.to_ascii_lowercase() + &operands.replace('\t', " ");
        let (_, rest) = plain.split_once(prefix)?;
        let rest = rest.trim_start();
        let digits = rest.split(')').next()?.trim_end();
        Some(WrittenCount {
            value: digits.parse().ok()?,
            span: Span::at(span.end - rest.len(), digits.len()),
        })
    }
}

/// The count of a wait or a nop, where it is written as a plain number.
pub struct WrittenCount {
    pub value: u8,
    span: Span,
}

impl WrittenCount {
    pub fn changed_to(&self, value: u8) -> Edit {
        Edit::replace(self.span, value.to_string())
    }
}
