//! The remarks that an editor shows between the words of the text.

use std::ops::RangeInclusive;

use super::{Index, MachineCode};
use crate::analysis::Analysis;
use crate::asm::{blank_comments, is_raw, statements};
use crate::text::Source;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inlay {
    pub offset: usize,
    pub text: String,
}

/// What is known of one text.
pub struct Inlays<'a> {
    pub source: &'a Source,
    pub index: &'a Index,
    pub code: Option<&'a MachineCode>,
    pub analysis: Option<&'a Analysis>,
}

impl Inlays<'_> {
    pub fn on(&self, lines: RangeInclusive<usize>) -> Vec<Inlay> {
        let mut inlays = Vec::new();
        for line in *lines.start()..=self.source.line_count().min(*lines.end()) {
            let start = self.source.line_span(line).start;
            let code = blank_comments(self.source.line(line));
            for (end, registers) in self.index.computed_registers(&code, start) {
                inlays.push(Inlay {
                    offset: start + end,
                    text: registers.to_string(),
                });
            }
            let offset = start + code.trim_end().len();
            let at_end = [
                self.assigned_value(line, &code),
                self.decoded(line, &code),
                self.cycles(line),
            ];
            for text in at_end.into_iter().flatten() {
                inlays.push(Inlay { offset, text });
            }
        }
        inlays
    }

    fn assigned_value(&self, line: usize, code: &str) -> Option<String> {
        let (name, expression) = statements(code).next()?.assignment()?;
        if expression.chars().all(|c| c.is_ascii_digit()) {
            return None;
        }
        let span = self.source.line_span(line);
        let symbols = &self.index.symbols;
        // In a macro or a branch that is not taken, the value would be that of another line.
        let set = symbols.definition(name, span.end)?;
        if set.source.path() != self.source.path() || !span.contains(set.span.start) {
            return None;
        }
        Some(format!("= {}", symbols.value(name, span.end)?))
    }

    fn decoded(&self, line: usize, code: &str) -> Option<String> {
        if !is_raw(code) {
            return None;
        }
        let text = self.code?.text_of_line(line);
        (!text.is_empty()).then_some(text)
    }

    fn cycles(&self, line: usize) -> Option<String> {
        let estimate = self.analysis?.loop_at(line)?.estimate.as_ref()?;
        let slots = estimate.slots_on(line);
        let mut text = format!("cycle {}", slots.first()?.cycle);
        if estimate.timeline[0].spot.line == Some(line) {
            text += &format!(" of {}, estimated", estimate.cycles);
        }
        for slot in slots {
            if let Some(cause) = slot.stalls_for() {
                text += &format!(", +{} for {cause}", slot.stall);
                break;
            }
        }
        Some(text)
    }
}
