//! Keeps the waits and nops right after a move, and leaves those alone that it has no bearing on.

use anyhow::{Result, bail};

use crate::dataflow::{self, Correspondence, Regression, Verdict};
use crate::isa::Counter;
use crate::program::Code;
use crate::schedule::{Advice, LongNop, WaitPlan};
use crate::text::Span;
use crate::transform::Changes;
use crate::transform::rewait::WaitEditor;

/// A wait or a nop that was stricter than needed before the move.
#[derive(Clone, Copy)]
struct Spare {
    /// This lies inside its text, so that it names no other line once this one is deleted.
    offset: usize,
    /// A nop has none.
    counter: Option<Counter>,
    /// It could have been looser by this much. The maximum means that it was not needed at all.
    amount: u8,
}

/// What the author left to spare. A move keeps that, since it may be there on purpose.
#[derive(Clone)]
pub struct Slack(Vec<Spare>);

fn offset_of(code: &Code<'_>, index: usize) -> usize {
    code.locate(index).span.start + 1
}

fn editor_of<'a>(code: &'a Code<'a>) -> WaitEditor<'a> {
    WaitEditor::new(code, Span::new(0, code.kernel.text().len()))
}

impl Slack {
    pub fn of(code: &Code<'_>) -> Self {
        let editor = editor_of(code);
        let mut spares = Vec::new();
        for (wait, advice) in
            WaitPlan::of(&code.flow, |index| editor.may_change(index)).all_advice()
        {
            let written = code.program[wait.index].awaited_count(wait.counter);
            let amount = match advice {
                Advice::Count(count) => count - written.unwrap_or(count),
                Advice::Idle | Advice::Remove => u8::MAX,
            };
            spares.push(Spare {
                offset: offset_of(code, wait.index),
                counter: Some(wait.counter),
                amount,
            });
        }
        for nop in LongNop::all(&code.flow, |index| editor.may_change(index)) {
            spares.push(Spare {
                offset: offset_of(code, nop.index),
                counter: None,
                amount: nop.given - nop.needed,
            });
        }
        spares.retain(|spare| spare.amount > 0);
        Self(spares)
    }

    /// Follows a change of the text.
    pub fn move_offsets(&mut self, offset_after: impl Fn(usize) -> usize) {
        for spare in &mut self.0 {
            spare.offset = offset_after(spare.offset);
        }
    }

    fn amount(&self, code: &Code<'_>, index: usize, counter: Option<Counter>) -> u8 {
        let offset = offset_of(code, index);
        let mut spares = self.0.iter();
        let spare = spares.find(|spare| spare.offset == offset && spare.counter == counter);
        spare.map_or(0, |spare| spare.amount)
    }

    /// Returns the next changes that `new` needs, which is `old` after a move. There are no edits
    /// once all is done. The error says what the move has broken that no wait can mend.
    pub fn next_round(&self, old: &Code<'_>, new: &Code<'_>) -> Result<Changes> {
        let pairs = match Correspondence::of(old, new) {
            Ok(pairs) if pairs.dataflow.verdict != Verdict::Differs => pairs,
            Ok(Correspondence { dataflow, .. }) | Err(dataflow) => {
                bail!("{}", dataflow.reason.unwrap_or_default())
            }
        };
        let Some(regressions) = dataflow::regressions(old, new, &pairs) else {
            bail!("the accesses have too many paths to follow");
        };
        let mut editor = editor_of(new);
        let plan = WaitPlan::of(&new.flow, |index| editor.may_change(index));
        editor.tighten(
            regressions
                .iter()
                .filter_map(Regression::wait_need)
                .collect(),
            &plan,
        );
        if !editor.has_changes() {
            self.loosen(new, &plan, &mut editor);
        }
        if !editor.has_changes() {
            for regression in &regressions {
                if let Regression::Hazard(shortfalls) = regression {
                    editor.pad(shortfalls);
                }
            }
        }
        if !editor.has_changes() {
            for nop in LongNop::all(&new.flow, |index| {
                pairs.precedes_change(index) && editor.may_change(index)
            }) {
                let kept = nop.needed.saturating_add(self.amount(new, nop.index, None));
                if kept < nop.given {
                    editor.shorten_nop(nop.index, kept);
                }
            }
        }
        Ok(editor.finish())
    }

    fn loosen(&self, code: &Code<'_>, plan: &WaitPlan<'_>, editor: &mut WaitEditor<'_>) {
        for (wait, advice) in plan.all_advice() {
            let spare = self.amount(code, wait.index, Some(wait.counter));
            let written = code.program[wait.index].awaited_count(wait.counter);
            match advice {
                _ if spare == u8::MAX => {}
                Advice::Count(count) if Some(count.saturating_sub(spare)) > written => {
                    editor.set_count(wait, count - spare);
                }
                Advice::Count(_) => {}
                Advice::Idle | Advice::Remove => editor.remove_count(wait, plan),
            }
        }
    }
}
