use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::added_code::{leave_to_author, offer};
use super::reports::Cause;
use super::{Code, Reports, not_checked};
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::isa::{Class, Counter, Registers};
use crate::schedule::{Conflict, Doubt, EarlyUses, Fills, Insertion, OrderDoubts, timing};
use crate::text::{Edit, count};

pub static RULE: Rule = Rule {
    name: "missing-wait",
    severity: Severity::Error,
    summary: "A register is read or overwritten while a load into it may be pending.",
    explanation: "The hardware does not wait for a load; the code must, with `s_waitcnt` or \
        gfx12's `s_wait_*`. Vector memory and LDS loads each return in order, so a count of N \
        leaves the N newest pending. Scalar loads, and flat ones before gfx10, return in any order \
        and need a count of 0. A counter saturates, so a load with 63 newer ones behind it (15 for \
        `lgkmcnt` on gfx9) is done. Every path is followed, round loops and into calls, unless its \
        own comparisons of a scalar register with constants contradict each other.\n\nIt is only \
        a warning where timing is likely to cover it. That is so if the instructions between take \
        at least the usual time of an LDS load. For a slower load, or with only a barrier between, \
        there must also be a wait whose count is too high. It is also a warning where the two \
        instructions use different halves of one register, and where a scalar atomic's result may \
        rule the path out.\n\nThe fix adds or tightens a wait. That is wrong if the real mistake \
        is that two lines were swapped, so the fix needs `--change-meaning` where there is a sign \
        of a swap. One sign is that this load, or one before it, replaces a value that nothing has \
        read. Another is that the register held a value before, and is read again after a later \
        wait. The third is that the instruction overwrites a register that is read after a later \
        wait.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.program.is_modelled() {
        return;
    }
    let early_uses = EarlyUses::of(&code.flow);
    if early_uses.is_cut_short {
        not_checked::report_loads(code, reports);
    }
    if early_uses.conflicts.is_empty() {
        return;
    }
    let mut by_first_use: BTreeMap<usize, Vec<Conflict>> = BTreeMap::new();
    for conflict in early_uses.conflicts {
        by_first_use
            .entry(conflict.first_use)
            .or_default()
            .push(conflict);
    }
    let doubts = OrderDoubts::of_loads(code);
    let insertion = Insertion::new(code);
    for conflicts in by_first_use.values() {
        report(code, &doubts, &insertion, conflicts, reports);
    }
}

/// Makes findings of the early uses that the emulator meets, as grave as [`check`] finds them.
pub struct EarlyUseJudge<'a> {
    code: &'a Code<'a>,
    conflicts: OnceCell<Vec<Conflict>>,
}

impl<'a> EarlyUseJudge<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        Self {
            code,
            conflicts: OnceCell::new(),
        }
    }

    pub fn finding(&self, load: usize, user: usize, registers: Registers) -> Diagnostic {
        let code = self.code;
        let all = self
            .conflicts
            .get_or_init(|| EarlyUses::of(&code.flow).conflicts);
        let mut conflicts: Vec<Conflict> = all
            .iter()
            .filter(|conflict| conflict.user == user)
            .cloned()
            .collect();
        if conflicts.is_empty() {
            conflicts.extend(all.iter().filter(|conflict| conflict.load == load).cloned());
        }
        let reason = why_all_may_work(code, &conflicts);
        let is_read = code.program[user].reads.overlaps(registers);
        let mut message = still_loading(code, registers, is_read, load);
        message += reason.unwrap_or_default();
        let mut finding = code.finding(&RULE, user, message);
        if reason.is_some() {
            finding.severity(Severity::Warning);
        }
        finding.related(code.written_at(load), "the load");
        finding
    }
}

/// Makes one finding of the conflicts that one wait would mend.
fn report(
    code: &Code<'_>,
    doubts: &OrderDoubts<'_>,
    insertion: &Insertion<'_>,
    conflicts: &[Conflict],
    reports: &mut Reports,
) {
    let mut own = conflicts.to_vec();
    own.retain(|conflict| conflict.user == conflict.first_use);
    let Some(worst) = own
        .iter()
        .min_by_key(|conflict| (!conflict.is_read, conflict.count))
    else {
        return;
    };
    let index = worst.user;
    let needed = least_counts(&own);
    let reason = why_all_may_work(code, conflicts);
    let enough = least_counts(conflicts);
    let waits = Counter::waits_text(&enough, code.family);
    let waits_text = waits.join(", ");
    let mut message = message(code, worst, &needed);
    if enough != needed {
        message += &format!(" ({waits_text} with the uses after it)");
    }
    message += reason.unwrap_or_default();
    let mut finding = code.finding(&RULE, index, message);
    if reason.is_some() {
        finding.severity(Severity::Warning);
    }
    finding.related(code.written_at(worst.load), "the load");

    if enough != needed {
        let later = count(conflicts.len() - own.len(), "later use");
        finding.help(format!("{waits_text} here also covers {later}"));
    }
    let edit =
        tightened(code, insertion, index, &enough).or_else(|| insertion.before(index, &waits));
    offer(&mut finding, format!("Wait with {waits_text}"), edit);
    let other_reading = conflicts
        .iter()
        .find_map(|conflict| other_reading(code, doubts, conflict));
    if let Some(explanation) = other_reading {
        leave_to_author(&mut finding, explanation);
    }

    // Findings of one pattern share a fix, so a safe one must not join one that is not.
    let has_unsafe_fix = finding.fix.as_ref().is_some_and(|fix| fix.changes_meaning);
    let load = &code.program[worst.load].mnemonic;
    let user = &code.program[index].mnemonic;
    let pattern = format!("{load} {user} {} {has_unsafe_fix}", worst.is_read);
    reports.add_with(Cause::Alike(pattern), finding);
}

/// Returns the last conflict's reason, if each has one.
fn why_all_may_work(code: &Code<'_>, conflicts: &[Conflict]) -> Option<&'static str> {
    let mut reason = None;
    for conflict in conflicts {
        reason = Some(why_it_may_work(code, conflict)?);
    }
    reason
}

/// Says why a kernel with this fault can still give right results, as the end of a message.
fn why_it_may_work(code: &Code<'_>, conflict: &Conflict) -> Option<&'static str> {
    let margin = conflict.margin;
    let load = &code.program[conflict.load];
    let user = &code.program[conflict.user];
    let has_time = margin.clock.start_of(user) >= timing::access_latency(load.class);
    if load.class == Class::Lds && has_time {
        return Some(", and works only while LDS answers in its usual time");
    }
    // Memory may take any time. So time counts only where a wait has seen earlier loads return.
    let is_counted_on = margin.has_lax_wait && load.class != Class::ScalarMemory;
    if is_counted_on && has_time {
        return Some(", and works only while memory answers in its usual time");
    }
    if is_counted_on && margin.has_barrier {
        return Some(", and works only while the barrier between them takes long enough");
    }
    if Fills::of(load).spares(conflict.registers, user) {
        return Some(", although the two use different halves");
    }
    if margin.may_be_ruled_out {
        return Some(", unless the atomic before it rules this path out");
    }
    None
}

fn still_loading(code: &Code<'_>, registers: Registers, is_read: bool, load: usize) -> String {
    let how = if is_read { "read" } else { "overwritten" };
    format!(
        "{registers} is {how} while it is still loading, by the {} at {}",
        code.program[load].mnemonic,
        code.place(load)
    )
}

fn message(code: &Code<'_>, conflict: &Conflict, needed: &[(Counter, u8)]) -> String {
    let trip = if conflict.load >= conflict.user {
        ", on the loop's previous trip"
    } else {
        ""
    };
    format!(
        "{}{trip}; it needs {}",
        still_loading(code, conflict.registers, conflict.is_read, conflict.load),
        Counter::waits_text(needed, code.family).join(", ")
    )
}

/// Explains both readings, if there are two.
fn other_reading(code: &Code<'_>, doubts: &OrderDoubts<'_>, conflict: &Conflict) -> Option<String> {
    let doubt = doubts.doubt_about(conflict)?;
    let registers = conflict.registers;
    let load = code.place(conflict.load);
    let user = code.place(conflict.user);
    let or_earlier = |reason: &str| {
        format!(
            "if {user} is to read the loaded value, wait; if it is to read the value that \
             {registers} held before, {reason}, move it above the load at {load}"
        )
    };
    Some(match doubt {
        Doubt::UnreadValue => or_earlier("which nothing has read"),
        Doubt::LaterReader => or_earlier("and the loaded one is for the code after the next wait"),
        Doubt::LostLoad => format!(
            "if later code is to read what {user} writes to {registers}, wait; \
             if it is to read what is loaded, move {user} above the load at {load}"
        ),
        Doubt::StrayLoad(stray) => format!(
            "the load at {} replaces a value that nothing has read; if that is meant, wait; \
             if it has slipped above that value's reader, move it back, which may mend this too",
            code.place(stray)
        ),
    })
}

/// Lowers the count of the wait that stands just before the instruction.
fn tightened(
    code: &Code<'_>,
    insertion: &Insertion<'_>,
    index: usize,
    counts: &[(Counter, u8)],
) -> Option<Edit> {
    let &[(counter, count)] = counts else {
        return None;
    };
    let written = insertion.count_before(index, &counter.text_before_count(code.family))?;
    (count < written.value).then(|| written.changed_to(count))
}

/// Returns the lowest count that each counter needs.
fn least_counts(conflicts: &[Conflict]) -> Vec<(Counter, u8)> {
    let mut counts = BTreeMap::new();
    for conflict in conflicts {
        let least = counts.entry(conflict.counter).or_insert(conflict.count);
        *least = conflict.count.min(*least);
    }
    counts.into_iter().collect()
}
