//! Rules about the object and its decoded code, whether that came from text or from words.

mod added_code;
mod argument_layout;
mod assumed_problem;
mod branch_target;
mod entry_alignment;
pub mod hints;
mod host_arguments;
mod invalid_instruction;
mod kernel_name;
mod lds_size;
mod lost_carry;
mod macro_tile;
mod matrix_mismatch;
mod missing_wait;
mod not_checked;
mod overlapping_names;
mod packed_ids;
mod pending_at_barrier;
mod register_count;
mod replaced_condition;
mod runs_off;
mod undefined_symbol;
mod unset_input;
mod unset_register;
mod wait_states;
mod work_group_size;

use std::collections::BTreeSet;

pub use assumed_problem::RULE as ASSUMED_PROBLEM;
pub use invalid_instruction::RULE as INVALID_INSTRUCTION;
pub use missing_wait::{EarlyUseJudge, RULE as MISSING_WAIT};
pub use not_checked::RULE as NOT_CHECKED;
pub use not_checked::{is_not_decoded, not_decoded};
pub use pending_at_barrier::RULE as PENDING_AT_BARRIER;
pub use runs_off::RULE as RUNS_OFF;
pub use wait_states::RULE as WAIT_STATES;

use super::policy::Suppressions;
use super::reports::{self, Reports};
use crate::diagnostic::{self, Diagnostic, Location, Rule};
use crate::program::{Code, Subject};

pub static NAME_RULES: &[&Rule] = &[
    &kernel_name::RULE,
    &undefined_symbol::RULE,
    &entry_alignment::RULE,
];
pub static RESOURCE_RULES: &[&Rule] = &[
    &register_count::RULE,
    &unset_input::RULE,
    &packed_ids::RULE,
    &lds_size::RULE,
    &argument_layout::RULE,
    &host_arguments::RULE,
];
pub static CONFIG_RULES: &[&Rule] = &[
    &assumed_problem::RULE,
    &matrix_mismatch::RULE,
    &work_group_size::RULE,
    &macro_tile::RULE,
];
pub static FLOW_RULES: &[&Rule] = &[
    &invalid_instruction::RULE,
    &branch_target::RULE,
    &runs_off::RULE,
    &missing_wait::RULE,
    &pending_at_barrier::RULE,
    &wait_states::RULE,
    &unset_register::RULE,
    &replaced_condition::RULE,
    &lost_carry::RULE,
    &overlapping_names::RULE,
    &not_checked::RULE,
];

/// Whether [`check`] is what finds the findings of this rule.
pub fn has_rule(name: &str) -> bool {
    let mut rules = [NAME_RULES, RESOURCE_RULES, CONFIG_RULES, FLOW_RULES]
        .into_iter()
        .flatten();
    rules.any(|rule| rule.name == name)
}

type Check = fn(&Code<'_>, &mut Reports);

const FOR_EACH_KERNEL: [Check; 14] = [
    entry_alignment::check,
    register_count::check,
    unset_input::check,
    unset_register::check,
    packed_ids::check,
    assumed_problem::check,
    lds_size::check,
    argument_layout::check,
    host_arguments::check,
    matrix_mismatch::check,
    work_group_size::check,
    macro_tile::check,
    runs_off::check,
    not_checked::check,
];

const FOR_ALL_CODE: [Check; 7] = [
    invalid_instruction::check,
    branch_target::check,
    missing_wait::check,
    pending_at_barrier::check,
    replaced_condition::check,
    lost_carry::check,
    overlapping_names::check,
];

pub fn check(subject: &Subject<'_>, suppressions: &Suppressions) -> Vec<Diagnostic> {
    let mut findings = check_wait_states(subject, suppressions);
    findings.extend(check_all_but_wait_states(subject, suppressions));
    diagnostic::sort(&mut findings);
    findings
}

/// This takes about as long as all the other rules, so an editor runs it beside them.
pub fn check_wait_states(subject: &Subject<'_>, suppressions: &Suppressions) -> Vec<Diagnostic> {
    let mut reports = Reports::new(&subject.kernel.source);
    let mut notes = wait_states::Notes::new(suppressions);
    visit_code(subject, |code, _| {
        wait_states::check(code, &mut notes, &mut reports)
    });
    reports.finish(suppressions)
}

pub fn check_all_but_wait_states(
    subject: &Subject<'_>,
    suppressions: &Suppressions,
) -> Vec<Diagnostic> {
    let mut reports = Reports::new(&subject.kernel.source);
    kernel_name::check(subject, &mut reports);
    undefined_symbol::check(subject, &mut reports);
    not_checked::check_file(subject, &mut reports);
    visit_code(subject, |code, start| {
        if start == Start::Kernel {
            for check in FOR_EACH_KERNEL {
                check(code, &mut reports);
            }
        }
        for check in FOR_ALL_CODE {
            check(code, &mut reports);
        }
    });
    reports.finish(suppressions)
}

#[derive(PartialEq, Eq)]
enum Start {
    Kernel,
    Function,
}

/// Shows `visit` each kernel, and then each function that no kernel reaches.
fn visit_code(subject: &Subject<'_>, mut visit: impl FnMut(&Code<'_>, Start)) {
    let mut unreached_functions = BTreeSet::new();
    for symbol in subject.object.symbols.iter() {
        if symbol.is_function {
            unreached_functions.extend(symbol.place);
        }
    }
    for entry in subject.object.entries.iter() {
        let Some(code) = Code::new(subject, entry) else {
            continue;
        };
        visit(&code, Start::Kernel);
        for index in code.flow.reached() {
            unreached_functions.remove(&code.section_offset(index));
        }
    }
    for start in unreached_functions {
        if let Some(code) = Code::of_function(subject, start) {
            visit(&code, Start::Function);
        }
    }
}

/// Returns the symbols that no other kernel of the library may define.
pub fn exports(subject: &Subject<'_>) -> Vec<(String, Location)> {
    let mut exports = Vec::new();
    for symbol in subject.object.symbols.iter() {
        if symbol.is_global && !symbol.is_weak && symbol.place.is_some() {
            let location = subject.definition_of(symbol.name.trim_end_matches(".kd"));
            exports.push((symbol.name.clone(), location));
        }
    }
    exports
}
