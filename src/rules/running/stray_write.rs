use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::program::Code;

pub static RULE: Rule = Rule {
    name: "stray-write",
    severity: Severity::Error,
    summary: "A store goes to an input, or to the padding between the columns of the result.",
    explanation: "The caller's other data may lie between the columns, as when D is a part of a \
        larger matrix. The usual cause is a store of several elements at the edge of a tile, of \
        which only the first is checked against M.",
};

pub fn into_input(
    code: &Code<'_>,
    index: usize,
    buffer: &str,
    offset: u64,
    address: u64,
) -> Diagnostic {
    let message = format!(
        "this writes to {buffer}, which is an input, at offset {offset} and address {address:#x}"
    );
    code.finding(&RULE, index, message)
}

pub fn into_padding(
    code: &Code<'_>,
    index: usize,
    buffer: &str,
    offset: u64,
    address: u64,
) -> Diagnostic {
    code.finding(
        &RULE,
        index,
        format!(
            "this writes to the padding of {buffer}, at offset {offset} and address {address:#x}"
        ),
    )
}
