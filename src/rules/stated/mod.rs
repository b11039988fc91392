//! Rules about what a file states in more than one place. They need no assembler.

mod code_object_version;
mod target_features;
mod target_mismatch;
mod wave_size;

use crate::diagnostic::{Diagnostic, Rule};
use crate::isa::Target;
use crate::kernel::Kernel;
use crate::rules::reports::Reports;
use crate::tensile::Table;

pub static RULES: &[&Rule] = &[
    &target_mismatch::RULE,
    &target_features::RULE,
    &code_object_version::RULE,
    &wave_size::RULE,
];

/// `version` is that of the code objects that the kernel is built with.
pub fn check(
    kernel: &Kernel,
    table: Option<&Table>,
    target: &Target,
    version: u8,
) -> Vec<Diagnostic> {
    let mut reports = Reports::new(&kernel.source);
    target_mismatch::check(kernel, &mut reports);
    if table.is_some() {
        target_features::check(kernel, &mut reports);
    }
    code_object_version::check(kernel, table.map(|_| version), &mut reports);
    wave_size::check(kernel, target, &mut reports);
    reports.finish_unfolded()
}
