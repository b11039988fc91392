//! Rules about what a kernel does when it runs in the emulator.

mod lds_race;
mod missed_barrier;
mod never_ends;
pub mod not_run;
mod out_of_bounds;
mod stray_write;
mod trap;
mod uninitialized_value;
pub mod wrong_result;

use super::code::{EarlyUseJudge, INVALID_INSTRUCTION, RUNS_OFF};
use super::policy::Suppressions;
use super::reports::{Cause, Reports};
use crate::diagnostic::{Diagnostic, Rule};
use crate::emulator::{Fault, Finding, Site, Stop, StopCause, Stray};
use crate::program::Code;

pub static RULES: &[&Rule] = &[
    &wrong_result::RULE,
    &lds_race::RULE,
    &missed_barrier::RULE,
    &out_of_bounds::RULE,
    &stray_write::RULE,
    &uninitialized_value::RULE,
    &never_ends::RULE,
    &trap::RULE,
    &not_run::RULE,
];

/// Turns what the emulator found in one kernel into findings of the rules.
pub struct Findings<'a> {
    code: &'a Code<'a>,
    early_uses: EarlyUseJudge<'a>,
}

/// Names a wave, with its lane if there is one.
fn wave_of(site: Site) -> String {
    match site.lane {
        Some(lane) => format!("wave {}, lane {lane}", site.wave),
        None => format!("wave {}", site.wave),
    }
}

fn place_in_launch(site: Site) -> String {
    let [x, y, z] = site.group;
    format!("work-group {x},{y},{z}, {}", wave_of(site))
}

impl<'a> Findings<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        Self {
            code,
            early_uses: EarlyUseJudge::new(code),
        }
    }

    pub fn of_fault(&self, finding: &Finding) -> Diagnostic {
        let code = self.code;
        let index = finding.site.index;
        let mut diagnostic = match &finding.fault {
            Fault::Stray {
                address,
                stray: Stray::IntoInput { buffer, offset },
                ..
            } => stray_write::into_input(code, index, buffer, *offset, *address),
            Fault::Stray {
                address,
                stray: Stray::IntoPadding { buffer, offset },
                ..
            } => stray_write::into_padding(code, index, buffer, *offset, *address),
            Fault::Stray { .. } | Fault::OutsideLds { .. } | Fault::OutsideScratch { .. } => {
                out_of_bounds::finding(code, index, &finding.fault)
            }
            &Fault::Uninitialized { sink, origin } => {
                uninitialized_value::finding(code, index, sink, origin)
            }
            &Fault::EarlyUse { load, registers } => self.early_uses.finding(load, index, registers),
            Fault::Race(race) => lds_race::finding(code, finding.site, race),
            &Fault::MissedBarrier { ended_wave } => {
                missed_barrier::finding(code, index, ended_wave)
            }
        };
        let times = if finding.times > 1 {
            format!("; {} times in all", finding.times)
        } else {
            String::new()
        };
        diagnostic.message += &format!(" ({}{times})", place_in_launch(finding.site));
        diagnostic
    }

    pub fn of_stop(&self, stop: &Stop) -> Diagnostic {
        let code = self.code;
        let index = stop.site.index;
        let mut diagnostic = match stop.cause {
            StopCause::Unsupported(what) => return not_run::at_instruction(code, index, what),
            StopCause::Cancelled => {
                return not_run::of_kernel(code.locate(index), "the run was cancelled");
            }
            StopCause::InvalidInstruction => code.finding(
                &INVALID_INSTRUCTION,
                index,
                "this runs, and is no instruction that can".to_owned(),
            ),
            StopCause::LeavesCode => code.finding(
                &RUNS_OFF,
                index,
                "after this the wave goes on where no instruction starts".to_owned(),
            ),
            StopCause::Trap => trap::finding(code, index),
            StopCause::Endless { limit, loop_start } => {
                never_ends::in_loop(code, index, limit, loop_start)
            }
            StopCause::StuckAtBarrier => never_ends::at_barrier(code, index),
        };
        diagnostic.message += &format!(" ({})", place_in_launch(stop.site));
        diagnostic
    }

    /// Folds the findings that repeat one fault at many instructions, as an unrolled loop does.
    pub fn folded(
        &self,
        findings: Vec<(&Finding, Diagnostic)>,
        suppressions: &Suppressions,
    ) -> Vec<Diagnostic> {
        let mut reports = Reports::new(&self.code.kernel.source);
        for (finding, diagnostic) in findings {
            let mnemonic = &self.code.program[finding.site.index].mnemonic;
            reports.add_with(Cause::Alike(mnemonic.clone()), diagnostic);
        }
        reports.finish(suppressions)
    }
}
