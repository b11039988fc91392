use super::wave_of;
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::emulator::{AccessKind, Race, Site};
use crate::program::Code;

pub static RULE: Rule = Rule {
    name: "lds-race",
    severity: Severity::Error,
    summary: "Two waves use the same bytes of LDS with no barrier between, and one of them writes.",
    explanation: "Waves run in no fixed order, so the result depends on their timing. The \
        sanitizer finds the race in whichever order it ran them.\n\nA barrier orders only the \
        accesses that have been waited for. So a race remains if the first access is still pending \
        at the barrier: wait for `lgkmcnt` before it, or for `vmcnt` after a load into LDS. Such a \
        load also races with its own wave until that wait. Waves that all write the same value do \
        not race, nor do atomics among themselves.",
};

pub fn finding(code: &Code<'_>, site: Site, race: &Race) -> Diagnostic {
    let verb = |kind| match kind {
        AccessKind::Read => "reads",
        AccessKind::Write => "writes",
        AccessKind::Update => "updates",
    };
    let other = race.other;
    let why = if other.wave == site.wave {
        "and nothing has waited for that"
    } else if race.was_pending {
        "and does not wait for that before the barrier"
    } else {
        "with no barrier between"
    };
    let message = format!(
        "this {} LDS at {:#x}, which wave {} {} at {} {why}",
        verb(race.own_use),
        race.address,
        other.wave,
        verb(race.other_use),
        code.place(other.index)
    );
    let mut finding = code.finding(&RULE, site.index, message);
    finding.related(
        code.written_at(other.index),
        format!("the other access, by {}", wave_of(other)),
    );
    finding
}
