//! Takes each wait and nop out of the compiler's output in turn, and expects a finding.

use super::{SOURCE, check, compiled};
use crate::code::{ALL, CDNA, Named, findings_of, first_word};
use crate::external::project;

/// Each mutant that gives no finding, as its kernel, the removed line and the opcode after it.
const SURVIVORS: &[&str] = &[
    // Every path to this join has waited already.
    "branches_gfx1201: s_wait_loadcnt 0x0 / global_load_b32",
    "branches_gfx90a: s_waitcnt vmcnt(0) / v_lshlrev_b64",
    "branches_gfx942: s_waitcnt vmcnt(0) / v_lshl_add_u64",
    "branches_gfx950: s_waitcnt vmcnt(0) / v_lshl_add_u64",
];

const WAITS: [&str; 4] = [
    "s_waitcnt ",
    "s_wait_loadcnt",
    "s_wait_dscnt",
    "s_wait_kmcnt",
];
const FUNCTION_START: &str = "; %bb.0:";

fn is_other_than_wait(line: &&&str) -> bool {
    !line.starts_with("s_wait")
}

/// A wait before a barrier or a fence orders memory, and guards no register.
fn is_before_fence(after: &[&str]) -> bool {
    let next = after
        .iter()
        .find(|line| is_other_than_wait(line) && !line.starts_with(';'));
    next.is_some_and(|next| {
        next.starts_with("s_barrier") || next.contains("_inv") || next.contains("_wb")
    })
}

/// The waits of the calling convention are for the caller's loads, and for stores.
fn is_at_edge_of_function(before: &[&str], after: &[&str]) -> bool {
    let previous = before.iter().rfind(is_other_than_wait).unwrap();
    let next = after.iter().find(is_other_than_wait).unwrap();
    *previous == FUNCTION_START || next.starts_with("s_setpc")
}

fn follows_abort(before: &[&str]) -> bool {
    let mut in_function = before
        .iter()
        .rev()
        .take_while(|&&line| line != FUNCTION_START);
    in_function.any(|&line| line == "s_trap 2")
}

fn guards_register(lines: &[&str], index: usize, target: &str) -> bool {
    let line = lines[index];
    let before = &lines[..index];
    let after = &lines[index + 1..];
    if follows_abort(before) {
        return false;
    }
    if WAITS.iter().any(|wait| line.starts_with(wait)) {
        return !is_before_fence(after) && !is_at_edge_of_function(before, after);
    }
    line.starts_with("v_nop") || (line.starts_with("s_nop") && CDNA.contains(&target))
}

struct Mutant {
    kernel: Named,
    description: String,
}

fn mutants_of(name: &str, text: &str, target: &str) -> Vec<Mutant> {
    let trimmed: Vec<&str> = text.lines().map(str::trim).collect();
    let mut mutants = Vec::new();
    for index in 0..trimmed.len() {
        if guards_register(&trimmed, index, target) {
            let mut lines: Vec<&str> = text.lines().collect();
            lines[index] = "";
            mutants.push(Mutant {
                kernel: (format!("{name}_{index}"), lines.join("\n") + "\n"),
                description: format!(
                    "{name}: {} / {}",
                    trimmed[index],
                    first_word(trimmed[index + 1])
                ),
            });
        }
    }
    mutants
}

#[test]
fn every_removed_wait_and_nop_is_caught_but_for_the_known_survivors() {
    let mut survivors = Vec::new();
    for target in ALL {
        let project = project();
        // With XNACK, LLVM adds nops that only part memory clauses.
        let features = if CDNA.contains(target) { ":xnack-" } else { "" };
        let mut mutants = Vec::new();
        for (name, text) in compiled(&project, SOURCE, &format!("{target}{features}"), "-O2") {
            mutants.extend(mutants_of(&name, &text, target));
        }
        assert!(mutants.len() > 40, "{target}");
        let kernels: Vec<Named> = mutants.iter().map(|mutant| mutant.kernel.clone()).collect();
        let report = check(&project, &kernels);
        for mutant in mutants {
            let file = format!("{}.s", mutant.kernel.0);
            let mut rules = findings_of(&report, &file).map(|found| &found["rule"]);
            if !rules.any(|rule| rule == "missing-wait" || rule == "wait-states") {
                survivors.push(mutant.description);
            }
        }
    }
    survivors.sort();
    assert!(survivors == SURVIVORS, "{survivors:#?}");
}
