//! Fixes that add an instruction. That moves the code after it, which a distance written as a number does not follow.

use std::collections::HashMap;

use crate::asm::{first_word, is_symbol_char, mentions_long, statements};
use crate::diagnostic::Diagnostic;
use crate::isa::Control;
use crate::kernel::suppression::start_above_suppression;
use crate::program::{Address, Code, Fault};
use crate::text::{Edit, Span};

/// The operands of an instruction as they are written. Absent if it is written as data, such as `.long`.
fn written_operands(code: &Code<'_>, index: usize) -> Option<String> {
    let text = code.text_of(index)?;
    let statement = statements(&text).next()?;
    (!statement.word.starts_with('.')).then(|| statement.operands().to_owned())
}

/// Whether a word is a label, and not a symbol that was set to a number or to a sum.
fn is_plain_label(code: &Code<'_>, word: &str) -> bool {
    let symbols = code.symbols();
    code.is_label(word) && symbols.definitions(word).is_empty() && !symbols.is_unsteady(word)
}

/// Whether a branch is written with a bare label. Any other spelling may hide a number.
pub fn names_its_target(code: &Code<'_>, index: usize) -> bool {
    let Some(operands) = written_operands(code, index) else {
        return false;
    };
    let target = operands.rsplit([',', ' ', '\t']).next().unwrap_or_default();
    let is_numbered_label = target
        .strip_suffix(['b', 'f'])
        .is_some_and(|number| number.parse::<u32>().is_ok());
    // A macro makes its labels unique with `\@`.
    let is_one_name = target
        .chars()
        .all(|c| is_symbol_char(c) || matches!(c, '\\' | '@'));
    is_numbered_label || (is_one_name && is_plain_label(code, target))
}

/// Whether an instruction's operands name a label. Where `target` is known, the label must stand there.
fn names_label(code: &Code<'_>, index: usize, target: Option<u64>) -> bool {
    let Some(operands) = written_operands(code, index) else {
        return false;
    };
    let mut labels = operands
        .split(|c| !is_symbol_char(c))
        .filter(|word| is_plain_label(code, word));
    labels.any(|label| {
        // The object does not keep the labels that start with `.L`.
        let place = code.object.symbol(label).and_then(|symbol| symbol.place);
        place
            .zip(target)
            .is_none_or(|(place, target)| place.offset == target)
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
        let mut addressed = HashMap::new();
        for address in Address::all(program).into_iter().flatten() {
            if let Some(target) = address.target_index(program) {
                addressed.insert(address.origin, program.offset(target));
            }
        }
        for index in 0..program.len() {
            match program[index].control {
                Control::Branch { .. } | Control::Call { .. } if !names_its_target(code, index) => {
                    let target = program.direct_target(index);
                    pinned.push(target.map_or(0..=usize::MAX, |target| {
                        index.min(target)..=index.max(target)
                    }));
                }
                // The label's distance counts from the add, and the address from the s_getpc before it.
                _ if program[index].is(&["s_getpc"]) => {
                    let target = addressed.get(&index).copied();
                    let add = (index + 1..program.len())
                        .take(3)
                        .find(|&next| names_label(code, next, target));
                    pinned.push(add.map_or(0..=usize::MAX, |add| index + 1..=add + 1));
                }
                // The next so many instructions must all be of one kind.
                _ if program[index].is(&["s_clause"]) => {
                    let last = program[index]
                        .operands
                        .first()
                        .and_then(|length| length.integer())
                        .unwrap_or(63)
                        & 63;
                    pinned.push(index + 1..=index + 1 + last as usize);
                }
                _ => {}
            }
        }
        // It may jump into a table, whose entries have a fixed size.
        let is_computed_jump = |(index, fault): (usize, Fault)| {
            fault == Fault::UnknownTarget && program[index].is(&["s_setpc"])
        };
        pinned.extend(
            code.flow
                .all_faults()
                .any(is_computed_jump)
                .then_some(0..=usize::MAX),
        );
        pinned.extend(code.flow.entries.get(1).map(|&preloaded| 0..=preloaded));
        Self { code, pinned }
    }

    /// The instruction's code, if it is written out, alone and unlabelled, on a line of the kernel's own file.
    fn own_line(&self, index: usize) -> Option<(Span, &'a str)> {
        let source = &self.code.kernel.source;
        let origin = self.code.origin(index)?;
        if origin.line != origin.outer_line || origin.source.path() != source.path() {
            return None;
        }
        let span = self.code.locate(index).span;
        let text = source.slice(span);
        let statement = statements(text).next()?;
        // An alias has another name than the decoded instruction, but starts alike.
        let starts_alike = text
            .get(..2)?
            .eq_ignore_ascii_case(self.code.program[index].mnemonic.get(..2)?);
        (starts_alike && statement.labels().next().is_none()).then_some((span, text))
    }

    pub fn before(&self, index: usize, instructions: &[String]) -> Option<Vec<Edit>> {
        if self.pinned.iter().any(|range| range.contains(&index)) {
            return None;
        }
        let (span, _) = self.own_line(index)?;
        let source = &self.code.kernel.source;
        let line = source.line_of(span.start);
        let indent = source.slice(Span::new(source.line_span(line).start, span.start));
        if !indent.trim().is_empty() {
            return None;
        }
        let lines: String = instructions
            .iter()
            .map(|text| format!("{indent}{text}{}", source.line_ending()))
            .collect();
        Some(vec![Edit::insert(
            start_above_suppression(self.code.kernel, line)?,
            lines,
        )])
    }

    /// Gives a finding its fix or, if there can be none in raw words, the way to one.
    pub fn offer(&self, finding: &mut Diagnostic, title: String, edits: Option<Vec<Edit>>) {
        match (edits, &mut finding.help) {
            (Some(edits), _) => _ = finding.fix(title, edits),
            (None, Some(help)) if mentions_long(&finding.location.excerpt) => {
                *help +=
                    "; a word added here could break a branch, so `lift` the kernel to get a fix";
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
        if self.code.flow.starts_block(index) {
            return None;
        }
        let (span, text) = self.own_line(index.checked_sub(1)?)?;
        // The mnemonic may be in any letter case, and any blanks may follow it. No offset moves here.
        let (mnemonic, operands) = text.split_at(first_word(text).len());
        let text = mnemonic.to_ascii_lowercase() + &operands.replace('\t', " ");
        let rest = text[text.find(prefix)? + prefix.len()..].trim_start();
        let digits = rest.split(')').next()?.trim_end();
        let new = value(digits.parse().ok()?)?;
        Some(vec![Edit::replace(
            Span::at(span.end - rest.len(), digits.len()),
            new.to_string(),
        )])
    }
}
