//! Notes on code that is right and could be faster or shorter. `analyze` gives them, and `check`
//! does not.

mod dead_write;
mod missing_delay;
mod needless_nop;
mod repeated_move;
mod strict_wait;
mod unreachable_code;

use super::{Code, Reports};
use crate::diagnostic::{Diagnostic, Rule};
use crate::program::{Blocks, Liveness};
use crate::rules::policy::Suppressions;

pub static RULES: &[&Rule] = &[
    &strict_wait::RULE,
    &needless_nop::RULE,
    &repeated_move::RULE,
    &dead_write::RULE,
    &unreachable_code::RULE,
    &missing_delay::RULE,
];

pub fn find(
    code: &Code<'_>,
    blocks: &Blocks,
    liveness: Option<&Liveness>,
    suppressions: &Suppressions,
) -> Vec<Diagnostic> {
    let mut reports = Reports::new(&code.kernel.source);
    if code.program.is_modelled() {
        strict_wait::check(code, &mut reports);
        needless_nop::check(code, &mut reports);
        missing_delay::check(code, blocks, &mut reports);
        // Without liveness, the code picks registers in ways that cannot be followed.
        if let Some(liveness) = liveness {
            repeated_move::check(code, blocks, &mut reports);
            dead_write::check(code, liveness, &mut reports);
        }
    }
    unreachable_code::check(code, &mut reports);
    reports.finish(suppressions)
}
