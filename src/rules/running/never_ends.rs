use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::program::Code;

pub static RULE: Rule = Rule {
    name: "never-ends",
    severity: Severity::Error,
    summary: "A work-group does not end.",
    explanation: "It was stopped at the limit on instructions, in the loop that the finding names, \
        or it waits at a barrier that can never open. For `wavebench test` the limit is eight \
        times what the tile would need without matrix instructions. For `wavebench emulate` it is \
        `--max-instructions`; raise that for a kernel that is only long.",
};

/// With a `start`, `index` is the loop's branch back.
pub fn in_loop(code: &Code<'_>, index: usize, limit: u64, start: Option<usize>) -> Diagnostic {
    let Some(start) = start else {
        return code.finding(
            &RULE,
            index,
            format!("the work-group is still running here after {limit} instructions"),
        );
    };
    let message = format!(
        "the loop from {} to here is still running after {limit} instructions",
        code.place(start)
    );
    let mut finding = code.finding(&RULE, index, message);
    finding.related(code.written_at(start), "the loop starts here");
    finding
}

pub fn at_barrier(code: &Code<'_>, index: usize) -> Diagnostic {
    code.finding(
        &RULE,
        index,
        "this barrier never opens, since the wave waits without having signalled it".to_owned(),
    )
}
