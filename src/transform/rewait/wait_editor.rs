//! Turns changes of waits and nops into the smallest edits of the text.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::Tally;
use crate::asm::{first_word, is_symbol_char};
use crate::isa::{Class, Counter, Family, Feature, Operation};
use crate::program::Code;
use crate::schedule::{Advice, Insertion, Shortfalls, Wait, WaitPlan};
use crate::text::{Edit, Span, count};

pub(super) type Counts = BTreeMap<Counter, u8>;

#[derive(Default)]
pub struct Changes {
    /// The last in the text comes first, so that each can be made after the one before.
    pub edits: Vec<Edit>,
    pub tally: Tally,
    /// These lines lack a wait or a nop that cannot be put there.
    pub unmended_lines: BTreeSet<usize>,
}

impl Changes {
    pub fn warning(&self) -> Option<String> {
        let first = self.unmended_lines.first()?;
        let others = match self.unmended_lines.len() - 1 {
            0 => String::new(),
            more => format!(" and {}", count(more, "more line")),
        };
        Some(format!(
            "a wait or a nop is missing at line {first}{others}, where none can be added: in a \
             macro, an include, raw words or code of a fixed length"
        ))
    }
}

pub struct WaitEditor<'a> {
    pub(super) code: &'a Code<'a>,
    insertion: Insertion<'a>,
    scope: Span,
    /// This counts the waits and nops that each line makes. In a repeat block they are several.
    instances: HashMap<usize, usize>,
    /// These waits get other counts.
    rewritten: BTreeMap<usize, Counts>,
    /// These instructions get a wait before them.
    pub(super) added: BTreeMap<usize, Counts>,
    changes: Changes,
}

impl<'a> WaitEditor<'a> {
    pub fn new(code: &'a Code<'a>, scope: Span) -> Self {
        let mut instances = HashMap::default();
        for index in 0..code.program.len() {
            if matches!(code.program[index].class, Class::Wait | Class::Nop)
                && let Some(origin) = code.origin(index)
            {
                *instances.entry(origin.outer_line).or_default() += 1;
            }
        }
        Self {
            code,
            insertion: Insertion::new(code),
            scope,
            instances,
            rewritten: BTreeMap::new(),
            added: BTreeMap::new(),
            changes: Changes::default(),
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.rewritten.is_empty() || !self.added.is_empty() || !self.changes.edits.is_empty()
    }

    pub(super) fn is_in_scope(&self, index: usize) -> bool {
        self.scope.contains(self.code.locate(index).span.start)
    }

    /// Whether a wait or a nop has a line to itself, with counts that are plain numbers.
    pub fn may_change(&self, index: usize) -> bool {
        let Some(span) = self.insertion.own_line(index) else {
            return false;
        };
        let source = &self.code.kernel.source;
        let written = source.slice(span);
        let operands = &written[first_word(written).len()..];
        let is_plain = |word: &str| {
            !word.starts_with(|c: char| !c.is_ascii_digit())
                || word == "null"
                || Counter::named(word, self.code.family).is_some()
        };
        let instruction = &self.code.program[index];
        // Before gfx12 `s_waitcnt` names its counters. After that it waits for more than counters.
        let waits_for_all = instruction.operation() == Operation::WaitForAll
            || (instruction.operation() == Operation::WaitForCounts
                && self.code.family.has(Feature::SplitCounters));
        !waits_for_all
            && operands.split(|c| !is_symbol_char(c)).all(is_plain)
            && self.instances.get(&source.line_of(span.start)) == Some(&1)
            && self.scope.contains(span.start)
            && self.insertion.has_room_before(index)
    }

    pub(super) fn may_add_before(&self, index: usize) -> bool {
        self.is_in_scope(index) && self.insertion.before(index, &[]).is_some()
    }

    pub(super) fn count_of(&self, wait: Wait) -> Option<u8> {
        match self.rewritten.get(&wait.index) {
            Some(counts) => counts.get(&wait.counter).copied(),
            None => self.code.program[wait.index].awaited_count(wait.counter),
        }
    }

    fn written_counts(&self, index: usize) -> Counts {
        self.code.program[index].waits.iter().copied().collect()
    }

    fn counts_to_change(&mut self, index: usize) -> &mut Counts {
        let written = self.written_counts(index);
        self.rewritten.entry(index).or_insert(written)
    }

    pub fn set_count(&mut self, wait: Wait, count: u8) {
        if self.count_of(wait) != Some(count) {
            self.counts_to_change(wait.index)
                .insert(wait.counter, count);
        }
    }

    /// The whole instruction goes if the rest of it waits for nothing.
    pub fn remove_count(&mut self, wait: Wait, plan: &WaitPlan<'_>) {
        let code = self.code;
        let is_idle = |&counter: &Counter| match counter {
            Counter::Export => !uses_export_counter(code),
            _ => plan.advice(Wait { counter, ..wait }) == Some(Advice::Idle),
        };
        let counts = self.counts_to_change(wait.index);
        counts.remove(&wait.counter);
        if counts.keys().all(is_idle) {
            counts.clear();
        }
    }

    pub fn pad(&mut self, shortfalls: &Shortfalls) {
        let consumer = shortfalls.worst.consumer;
        let edit = self.insertion.padding(shortfalls);
        let Some(edit) = edit.filter(|edit| self.scope.contains(edit.span.start)) else {
            return self.leave_unmended(consumer);
        };
        // Each turn of a repeat block asks for the same line.
        if self
            .changes
            .edits
            .iter()
            .all(|known| known.span != edit.span)
        {
            self.changes.edits.push(edit);
            self.changes.tally.longer_nops += 1;
        }
    }

    pub fn shorten_nop(&mut self, index: usize, wait_states: u8) {
        let edit = match wait_states.checked_sub(1) {
            Some(count) => match self.insertion.count_in(index, "s_nop ") {
                Some(written) => written.changed_to(count),
                None => self.replacement(index, &[format!("s_nop {count}")]),
            },
            None => self.replacement(index, &[]),
        };
        self.changes.edits.push(edit);
        self.changes.tally.shorter_nops += 1;
    }

    pub(super) fn leave_unmended(&mut self, index: usize) {
        if self.is_in_scope(index) {
            let line = self.code.locate(index).line;
            self.changes.unmended_lines.insert(line);
        }
    }

    pub fn finish(mut self) -> Changes {
        for (index, counts) in std::mem::take(&mut self.rewritten) {
            self.rewrite(index, &counts);
        }
        let mut starts = BTreeSet::new();
        for (&index, counts) in &self.added {
            // A later round sees to it if another turn of a repeat block needs a lower count.
            if let Some(edit) = self.insertion.before(index, &self.text_of(counts))
                && starts.insert(edit.span.start)
            {
                self.changes.edits.push(edit);
                self.changes.tally.added += 1;
            }
        }
        self.changes
            .edits
            .sort_by_key(|edit| std::cmp::Reverse(edit.span));
        self.changes
    }

    fn rewrite(&mut self, index: usize, counts: &Counts) {
        let written = self.written_counts(index);
        let is_tighter =
            |(counter, count): (&Counter, &u8)| written.get(counter).is_none_or(|old| count < old);
        let tally = &mut self.changes.tally;
        if counts.is_empty() {
            tally.removed += 1;
        } else if counts.iter().any(is_tighter) {
            tally.tightened += 1;
        } else {
            tally.loosened += 1;
        }
        match self.changed_numbers(index, &written, counts) {
            Some(edits) => self.changes.edits.extend(edits),
            None => {
                let edit = self.replacement(index, &self.text_of(counts));
                self.changes.edits.push(edit);
            }
        }
    }

    /// Returns edits of the numbers alone, if the wait names the same counters as before.
    fn changed_numbers(
        &self,
        index: usize,
        written: &Counts,
        counts: &Counts,
    ) -> Option<Vec<Edit>> {
        if !written.keys().eq(counts.keys()) {
            return None;
        }
        let mut edits = Vec::new();
        for (counter, &count) in counts {
            if written[counter] != count {
                let prefix = counter.text_before_count(self.code.family);
                edits.push(self.insertion.count_in(index, &prefix)?.changed_to(count));
            }
        }
        Some(edits)
    }

    fn text_of(&self, counts: &Counts) -> Vec<String> {
        let mut counts = Vec::from_iter(counts.clone());
        counts.retain(|&(counter, _)| counter != Counter::Export || uses_export_counter(self.code));
        Counter::waits_text(&counts, self.code.family)
    }

    /// Puts other instructions in the place of one. With none, its line goes, and its comment too.
    fn replacement(&self, index: usize, instructions: &[String]) -> Edit {
        let kernel = self.code.kernel;
        let source = &kernel.source;
        let location = self.code.locate(index);
        let whole = source.line_span(location.line);
        let shares_a_comment = [whole.start, whole.end]
            .iter()
            .any(|&offset| kernel.scan.block_comment_at(offset).is_some());
        if instructions.is_empty() && !shares_a_comment {
            let next_start = source.line_span(location.line + 1).start;
            return Edit::delete(Span::new(whole.start, next_start.max(whole.end)));
        }
        let written = source.slice(whole);
        let indent = &written[..written.len() - written.trim_start().len()];
        let line_break = format!("{}{indent}", source.line_ending());
        Edit::replace(location.span, instructions.join(&line_break))
    }
}

/// On gfx6 every store raises that counter.
fn uses_export_counter(code: &Code<'_>) -> bool {
    code.family == Family::Gcn
        || code.kinds.iter().any(|&index| {
            let instruction = &code.program[index];
            let is_counted = instruction
                .counts
                .iter()
                .any(|&(counter, _)| counter == Counter::Export);
            is_counted || instruction.class == Class::Export || instruction.modifiers.gds
        })
}
