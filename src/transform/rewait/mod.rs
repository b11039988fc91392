//! Recomputes waits and nops. Each round makes one kind of change, and the assembler says what the
//! code is before the next.

mod added_lines;
mod tally;
mod tightening;
mod wait_editor;

use std::collections::BTreeMap;

pub use added_lines::AddedLines;
pub use tally::Tally;
pub use wait_editor::Changes;
pub(super) use wait_editor::WaitEditor;

use crate::codeobj::SectionOffset;
use crate::diagnostic::Severity;
use crate::program::Code;
use crate::rules::code::{MISSING_WAIT, PENDING_AT_BARRIER, WAIT_STATES};
use crate::rules::policy::Suppressions;
use crate::schedule::{
    Advice, EarlyUses, LongNop, Shortfalls, UnfinishedWrite, WaitNeed, WaitPlan,
};
use crate::text::Span;

pub struct Rewait<'a> {
    pub kernels: &'a [Code<'a>],
    /// Only this part of the text may change.
    pub scope: Span,
    /// What the author has allowed is left as it is.
    pub suppressions: &'a Suppressions,
    pub added: &'a AddedLines,
}

impl Rewait<'_> {
    /// There are no edits once all is done.
    pub fn next_round(&self) -> Changes {
        let callers = self.callers();
        let mut left_as_it_is = Changes::default();
        for code in self.kernels {
            let is_shared = |index: usize| callers.get(&code.section_offset(index)) > Some(&1);
            let changes = self.next_round_in(code, is_shared);
            if !changes.edits.is_empty() {
                return changes;
            }
            left_as_it_is.unmended_lines.extend(changes.unmended_lines);
        }
        left_as_it_is
    }

    /// Counts the kernels that reach each instruction. One kernel cannot tell what the waits in a
    /// shared routine do for the others.
    fn callers(&self) -> BTreeMap<SectionOffset, usize> {
        let mut callers = BTreeMap::new();
        if self.kernels.len() == 1 {
            return callers;
        }
        for code in self.kernels {
            for index in code.flow.reached() {
                *callers.entry(code.section_offset(index)).or_default() += 1;
            }
        }
        callers
    }

    fn next_round_in(&self, code: &Code<'_>, is_shared: impl Fn(usize) -> bool) -> Changes {
        let mut editor = WaitEditor::new(code, self.scope);
        let may_loosen =
            |editor: &WaitEditor<'_>, index| editor.may_change(index) && !is_shared(index);
        let plan = WaitPlan::of(&code.flow, |index| may_loosen(&editor, index));

        editor.tighten(self.needs(code), &plan);
        if editor.has_changes() {
            return editor.finish();
        }
        for (wait, advice) in plan.all_advice() {
            match advice {
                Advice::Count(count) => editor.set_count(wait, count),
                Advice::Remove => editor.remove_count(wait, &plan),
                // Another wait of the same round may have made an added one needless.
                Advice::Idle if self.added.has(code.locate(wait.index).span) => {
                    editor.remove_count(wait, &plan);
                }
                Advice::Idle => {}
            }
        }
        if editor.has_changes() {
            return editor.finish();
        }
        for shortfalls in Shortfalls::all(&code.flow, code.target) {
            let worst = shortfalls.worst;
            if worst.severity() > Severity::Note
                && !self.is_allowed(code, WAIT_STATES.name, worst.consumer)
            {
                editor.pad(&shortfalls);
            }
        }
        if editor.has_changes() || !code.flow.is_complete() {
            return editor.finish();
        }
        for nop in LongNop::all(&code.flow, |index| may_loosen(&editor, index)) {
            editor.shorten_nop(nop.index, nop.needed);
        }
        editor.finish()
    }

    fn needs(&self, code: &Code<'_>) -> Vec<WaitNeed> {
        let mut needs = Vec::new();
        for early in &EarlyUses::of(&code.flow).each {
            if !self.is_allowed(code, MISSING_WAIT.name, early.user) {
                needs.push(early.into());
            }
        }
        for unfinished in &UnfinishedWrite::all(&code.flow) {
            if !self.is_allowed(code, PENDING_AT_BARRIER.name, unfinished.barrier) {
                needs.push(unfinished.into());
            }
        }
        needs
    }

    fn is_allowed(&self, code: &Code<'_>, rule: &str, index: usize) -> bool {
        let origin = code.origin(index);
        origin.is_some_and(|origin| self.suppressions.allow(rule, origin.outer_line))
    }
}
