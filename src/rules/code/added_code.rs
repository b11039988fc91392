//! What the rules whose fix adds an instruction have in common.

use crate::asm::mentions_long;
use crate::diagnostic::Diagnostic;
use crate::text::Edit;

/// Gives a finding its fix or, if raw words rule one out, the way to one.
pub fn offer(finding: &mut Diagnostic, title: String, edit: Option<Edit>) {
    if let Some(edit) = edit {
        finding.fix(title, vec![edit]);
    } else if mentions_long(&finding.location.excerpt)
        && let Some(help) = &mut finding.help
    {
        *help += "; a word added here could break a branch, so `lift` the kernel to get a fix";
    }
}

/// Adds both readings of the code to a finding's help, and keeps its fix from being applied
/// unasked.
pub fn leave_to_author(finding: &mut Diagnostic, readings: String) {
    finding.help = Some(match finding.help.take() {
        Some(help) => format!("{readings}; {help}"),
        None => readings,
    });
    if let Some(fix) = &mut finding.fix {
        fix.changes_meaning = true;
    }
}
