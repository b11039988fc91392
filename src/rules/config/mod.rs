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

use crate::diagnostic::{Diagnostic, Findings, Rule, Severity};
use crate::isa::Target;
use crate::kernel::Kernel;
use crate::tensile::{PROBLEM_TYPE, Parameters, Problem, SUPPORT_PARAMS, Table};
use crate::yaml::{Entry, Node};

/// Each is compared with every known key and every finding so far. No Tensile has this many parameters.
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
    name: &'a str,
    /// The key that holds it.
    entry: &'a Entry,
    known: &'a Parameters,
    /// Whether Tensile checks the values. If not, a bad one only probably does harm.
    is_checked: bool,
}

/// Without a table the kernel is plain assembly, and only a cut-off block is reported.
pub fn check(kernel: &Kernel, table: Option<&Table>, target: Option<&Target>) -> Vec<Diagnostic> {
    let mut findings = Findings::new(&kernel.source);
    if block::check_cut_off(kernel, &mut findings) {
        return findings.finish();
    }
    let Some(table) = table else {
        return findings.finish();
    };
    if block::check_markers(kernel, &mut findings) {
        readers_disagree::check(kernel, &mut findings);
        if syntax::check(kernel, &mut findings) {
            block::check_config_key(kernel, &mut findings);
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
        check_values(&context, entry, &mut findings);
    }
    findings.finish()
}

fn check_values(context: &Context<'_>, entry: &Entry, findings: &mut Findings<'_>) {
    let Context { table, config, .. } = *context;
    missing_key::check_support_params(context, entry, findings);
    check_section(
        context,
        &Section {
            name: "",
            entry,
            known: &table.parameters,
            is_checked: true,
        },
        findings,
    );
    for (name, known, is_checked) in [
        (SUPPORT_PARAMS, &table.support_params, false),
        (PROBLEM_TYPE, &table.problem_type, true),
    ] {
        match config.entry(name) {
            Some(_) if known.is_empty() => {}
            Some(entry) if entry.value.is_map() => check_section(
                context,
                &Section {
                    name,
                    entry,
                    known,
                    is_checked,
                },
                findings,
            ),
            Some(entry) => wrong_type::report_not_mapping(entry, findings),
            None => {}
        }
    }
    gemm_type::check(context, findings);
    changed_data_type::check(context, findings);
    if matrix_instruction::check(context, findings) {
        matrix_derived_key::check(context, findings);
        legacy::check(context, findings);
    }
    launch::check(context, findings);
}

fn check_section(context: &Context<'_>, section: &Section<'_>, findings: &mut Findings<'_>) {
    missing_key::check(section, findings);
    let mut unknown_keys = 0;
    for entry in section.entry.value.entries() {
        let name = entry.name();
        if section.name.is_empty() && context.table.unchecked_keys.contains(&name) {
            continue;
        }
        if !section.known.contains_key(&name) {
            unknown_keys += 1;
            if unknown_keys == MAX_UNKNOWN_KEYS {
                let message = format!(
                    "this is unknown key number {MAX_UNKNOWN_KEYS}; later ones are not reported"
                );
                findings
                    .report(&unknown_parameter::RULE, entry.key.span, message)
                    .severity(Severity::Warning);
            }
            if unknown_keys >= MAX_UNKNOWN_KEYS {
                continue;
            }
        }
        // An error on the entry already says why its value was misread.
        if findings.has_error_within(entry.span()) {
            continue;
        }
        match section.known.get(&name) {
            None => unknown_parameter::report(context, section, entry, findings),
            Some(parameter) => {
                let _ = invalid_value::check(context, parameter, entry, findings)
                    || integer_for_boolean::check(context, parameter, entry, findings)
                    || wrong_type::check(context, section, parameter, entry, findings)
                    || invalid_value::check_advised(parameter, entry, findings);
            }
        }
    }
}

#[cfg(test)]
mod tests;
