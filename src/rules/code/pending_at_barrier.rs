use super::added_code::offer;
use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Counter};
use crate::schedule::{Insertion, UnfinishedWrite};

pub static RULE: Rule = Rule {
    name: "pending-at-barrier",
    severity: Severity::Warning,
    summary: "A write to LDS may still be pending at a barrier, and LDS is read after it.",
    explanation: "A barrier waits for the other waves, and not for their accesses. So a wave must \
        wait for its writes to LDS, and for its loads into LDS, before it enters the barrier. \
        A pipelined kernel leaves the loads of its next tile in flight. So a load is reported only \
        if its loop never waits on that counter, or if the wave has neither waited on it nor used \
        LDS since the previous barrier. It is a warning, since the read may be of another place; \
        `wavebench test` compares the addresses.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let program = code.program;
    if !program.is_modelled() || !code.kinds.iter().any(|&index| program[index].is_barrier()) {
        return;
    }
    let insertion = Insertion::new(code);
    for unfinished in UnfinishedWrite::all(&code.flow) {
        let UnfinishedWrite {
            write,
            barrier,
            reader,
        } = unfinished;
        let writer = &program[write.index];
        let waits = Counter::waits_text(&[(write.counter, write.count)], code.family);
        let kind = if writer.class == Class::Lds {
            "write to"
        } else {
            "load into"
        };
        let message = format!(
            "the {kind} LDS by the {} at {} may still be pending at this barrier; it needs {}",
            writer.mnemonic,
            code.place(write.index),
            waits.join(", ")
        );
        let mut finding = code.finding(&RULE, barrier, message);
        finding
            .related(code.written_at(write.index), "the write")
            .related(code.written_at(reader), "LDS is read here");
        let edit = insertion.before(barrier, &waits);
        offer(
            &mut finding,
            format!("Wait with {}", waits.join(", ")),
            edit,
        );
        reports.add_with(Cause::Alike(kind.to_owned()), finding);
    }
}
