//! Rules about the YAML block. They need no assembler.

mod block;
mod changed_data_type;
mod gemm_type;
mod integer_for_boolean;
mod invalid_value;
mod launch;
mod legacy;
mod matrix_derived_key;
mod matrix_instruction;
mod missing_key;
mod readers_disagree;
mod syntax;
mod unknown_parameter;
mod wrong_type;

use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::isa::Target;
use crate::kernel::Kernel;
use crate::rules::reports::Reports;
use crate::tensile::{PROBLEM_TYPE, Parameter, Parameters, Problem, SUPPORT_PARAMS, Table};
use crate::yaml::{Entry, Node};

/// Unknown keys are limited, since each is compared with every known key and every finding so far.
/// No Tensile has this many parameters.
const MAX_UNKNOWN_KEYS: usize = 1000;

pub fn rules() -> Vec<&'static Rule> {
    vec![
        &block::RULE,
        &syntax::RULE,
        &readers_disagree::RULE,
        &missing_key::RULE,
        &unknown_parameter::RULE,
        &invalid_value::RULE,
        &wrong_type::RULE,
        &integer_for_boolean::RULE,
        &gemm_type::RULE,
        &changed_data_type::RULE,
        &matrix_instruction::RULE,
        &matrix_derived_key::RULE,
        &legacy::RULE,
        &launch::RULE,
    ]
}

/// Whether a finding says that the block cannot be read at all.
pub fn is_about_yaml(diagnostic: &Diagnostic) -> bool {
    [syntax::RULE.name, readers_disagree::RULE.name].contains(&&*diagnostic.rule)
        || block::is_cut_off(diagnostic)
}

struct Context<'a> {
    kernel: &'a Kernel,
    table: &'a Table,
    target: Option<&'a Target>,
    config: &'a Node,
    problem: Option<Problem<'a>>,
}

/// A mapping of parameters: the config itself, or one inside it.
struct Section<'a> {
    /// The name is empty for the config itself.
    name: &'a str,
    entry: &'a Entry,
    known: &'a Parameters,
    /// Whether Tensile checks the values. If not, a bad one only probably does harm.
    is_checked: bool,
}

impl Section<'_> {
    fn is_top_level(&self) -> bool {
        self.name.is_empty()
    }
}

/// Without a table the kernel is plain assembly, and only a cut-off block is reported.
pub fn check(kernel: &Kernel, table: Option<&Table>, target: Option<&Target>) -> Vec<Diagnostic> {
    let mut reports = Reports::new(&kernel.source);
    if block::check_cut_off(kernel, &mut reports) {
        return reports.finish_unfolded();
    }
    let Some(table) = table else {
        return reports.finish_unfolded();
    };
    if block::check_markers(kernel, &mut reports) {
        readers_disagree::check(kernel, &mut reports);
        if syntax::check(kernel, &mut reports) {
            block::check_config_key(kernel, &mut reports);
        }
    }
    if let (Some(entry), Some(config)) = (kernel.config_entry(), kernel.config()) {
        let context = Context {
            kernel,
            table,
            target,
            config,
            problem: Problem::of(config, table),
        };
        check_values(&context, entry, &mut reports);
    }
    reports.finish_unfolded()
}

fn check_values(context: &Context<'_>, entry: &Entry, reports: &mut Reports) {
    let table = context.table;
    missing_key::check_support_params(context, entry, reports);
    let top_level = Section {
        name: "",
        entry,
        known: &table.parameters,
        is_checked: true,
    };
    check_section(context, &top_level, reports);
    check_inner_section(context, SUPPORT_PARAMS, &table.support_params, reports);
    check_inner_section(context, PROBLEM_TYPE, &table.problem_type, reports);
    gemm_type::check(context, reports);
    changed_data_type::check(context, reports);
    if matrix_instruction::check(context, reports) {
        matrix_derived_key::check(context, reports);
        legacy::check(context, reports);
    }
    launch::check(context, reports);
}

fn check_inner_section(
    context: &Context<'_>,
    name: &str,
    known: &Parameters,
    reports: &mut Reports,
) {
    let Some(entry) = context.config.entry(name) else {
        return;
    };
    if known.is_empty() {
        return;
    }
    if !entry.value.is_map() {
        wrong_type::report_not_mapping(entry, reports);
        return;
    }
    let section = Section {
        name,
        entry,
        known,
        is_checked: name != SUPPORT_PARAMS,
    };
    check_section(context, &section, reports);
}

fn check_section(context: &Context<'_>, section: &Section<'_>, reports: &mut Reports) {
    missing_key::check(section, reports);
    let mut unknown_keys = 0;
    for entry in section.entry.value.entries() {
        let name = entry.name();
        if section.is_top_level() && context.table.unchecked_keys.contains(&name) {
            continue;
        }
        if !section.known.contains_key(&name) {
            unknown_keys += 1;
            if unknown_keys == MAX_UNKNOWN_KEYS {
                let message = format!(
                    "this is unknown key number {MAX_UNKNOWN_KEYS}; later ones are not reported"
                );
                reports
                    .add_at(&unknown_parameter::RULE, entry.key.span, message)
                    .severity(Severity::Warning);
            }
            if unknown_keys >= MAX_UNKNOWN_KEYS {
                continue;
            }
        }
        // An error on the entry already says why its value was misread.
        if reports.has_error_within(entry.span()) {
            continue;
        }
        match section.known.get(&name) {
            Some(parameter) => check_parameter(context, section, parameter, entry, reports),
            None => unknown_parameter::report(context, section, entry, reports),
        }
    }
}

/// A value gets a finding only from the first rule that it concerns.
fn check_parameter(
    context: &Context<'_>,
    section: &Section<'_>,
    parameter: &Parameter,
    entry: &Entry,
    reports: &mut Reports,
) {
    let is_settled = invalid_value::check(context, parameter, entry, reports)
        || integer_for_boolean::check(context, parameter, entry, reports)
        || wrong_type::check(context, section, parameter, entry, reports);
    if !is_settled {
        invalid_value::check_advised(context, parameter, entry, reports);
    }
}

#[cfg(test)]
mod tests;
