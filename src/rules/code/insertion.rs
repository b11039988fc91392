//! Fixes that add an instruction. That moves the code after it, which a distance written as a number does not follow.

use super::Code;
use crate::asm::is_symbol_char;
use crate::diagnostic::Diagnostic;
use crate::isa::Control;
use crate::program::Fault;
use crate::text::{Edit, Span};

/// Whether an instruction's text takes its distance from a label.
pub fn names_its_target(code: &Code<'_>, index: usize) -> bool {
    code.text_of(index).is_some_and(|text| {
        text.rsplit(':').next().unwrap_or_default().split(|c| !is_symbol_char(c)).any(|word| code.is_label(word))
    })
}

pub struct Insertion<'a> {
    code: &'a Code<'a>,
    /// Instructions before which nothing may be added, because a fixed distance or a clause spans them.
    pinned: Vec<std::ops::RangeInclusive<usize>>,
}

impl<'a> Insertion<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        let program = code.program;
        let mut pinned = Vec::new();
        for index in 0..program.len() {
            match program[index].control {
                Control::Branch { .. } | Control::Call { .. } if !names_its_target(code, index) => {
                    let target = program.direct_target(index);
                    pinned.push(target.map_or(0..=usize::MAX, |target| index.min(target)..=index.max(target)));
                }
                // The label's distance counts from the add, and the address from the s_getpc before it.
                _ if program[index].is(&["s_getpc"]) => {
                    let add = (index + 1..program.len()).take(3).find(|&next| names_its_target(code, next));
                    pinned.push(add.map_or(0..=usize::MAX, |add| index + 1..=add + 1));
                }
                // The next so many instructions must all be of one kind.
                _ if program[index].is(&["s_clause"]) => {
                    let last = program[index].operands.first().and_then(|length| length.integer()).unwrap_or(63) & 63;
                    pinned.push(index + 1..=index + 1 + last as usize);
                }
                _ => {}
            }
        }
        // It may jump into a table, whose entries have a fixed size.
        let is_computed_jump =
            |(index, fault): (usize, Fault)| fault == Fault::UnknownTarget && program[index].is(&["s_setpc"]);
        pinned.extend(code.flow.all_faults().any(is_computed_jump).then_some(0..=usize::MAX));
        pinned.extend(code.flow.entries.get(1).map(|&preloaded| 0..=preloaded));
        Self { code, pinned }
    }

    /// The instruction's code, if it is written out, alone and unlabelled, on a line of the kernel's own file.
    fn own_line(&self, index: usize) -> Option<(Span, &'a str)> {
        let (kernel, origin) = (self.code.kernel, self.code.origin(index)?);
        let span = self.code.locate(index).span;
        let text = kernel.source.slice(span);
        let is_written_out =
            text.get(..2) == self.code.program[index].mnemonic.get(..2) && !text.split(' ').next()?.contains(':');
        (origin.line == origin.outer_line && origin.source.path() == kernel.source.path() && is_written_out)
            .then_some((span, text))
    }

    pub fn before(&self, index: usize, instructions: &[String]) -> Option<Vec<Edit>> {
        let (span, _) = self.own_line(index).filter(|_| !self.pinned.iter().any(|range| range.contains(&index)))?;
        let source = &self.code.kernel.source;
        let start = source.line_span(source.line_of(span.start)).start;
        let indent = Some(source.slice(Span::new(start, span.start))).filter(|indent| indent.trim().is_empty())?;
        Some(vec![Edit::insert(
            start,
            instructions.iter().map(|text| format!("{indent}{text}{}", source.line_ending())).collect::<String>(),
        )])
    }

    /// Gives a finding its fix or, if there can be none in raw words, the way to one.
    pub fn offer(&self, finding: &mut Diagnostic, title: String, edits: Option<Vec<Edit>>) {
        match (edits, &mut finding.help) {
            (Some(edits), _) => _ = finding.fix(title, edits),
            (None, Some(help)) if crate::asm::mentions_long(&finding.location.excerpt) => {
                *help += "; a word added here could break a branch, so `lift` the kernel to get a fix";
            }
            (None, _) => {}
        }
    }

    /// Gives a new value to the number after `prefix` in the instruction that always runs just before this one.
    pub fn amend_previous(
        &self,
        index: usize,
        prefix: &str,
        value: impl FnOnce(u8) -> Option<u8>,
    ) -> Option<Vec<Edit>> {
        let (span, text) = self.own_line(index.checked_sub(1).filter(|_| !self.code.flow.starts_block(index))?)?;
        let start = text.find(prefix)? + prefix.len();
        let digits = text[start..].split(')').next()?;
        Some(vec![Edit::replace(
            Span::at(span.start + start, digits.len()),
            value(digits.trim().parse().ok()?)?.to_string(),
        )])
    }
}
