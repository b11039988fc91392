use crate::asm::blank_comments;
use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::program::Code;
use crate::text::{Source, edits_between};

pub static RULE: Rule = Rule {
    name: "not-run",
    severity: Severity::Warning,
    summary: "The emulator could not run the kernel to its end.",
    explanation: "Nothing is known of the kernel's result, and it has not passed. The message says \
        what is lacking: an instruction, a target, a kind of problem, or a fact that the file does \
        not state. `wavebench test --strict` fails on it.\n\nWith `--since` and in `diff` it is also a \
        note, where a kernel passes and no case ran the code that has changed.",
};

pub fn of_kernel(location: Location, reason: &str) -> Diagnostic {
    Diagnostic::new(&RULE, location, format!("it was not run: {reason}"))
}

/// `what` is the use of the instruction that is lacking, if it is not the instruction itself.
pub fn at_instruction(code: &Code<'_>, index: usize, what: Option<&str>) -> Diagnostic {
    let instruction = &code.program[index];
    let message = match what {
        Some(what) => format!(
            "the run stopped at {}: the emulator lacks {what}",
            instruction.mnemonic
        ),
        None => format!("the run stopped: the emulator lacks `{}`", instruction.text),
    };
    code.finding(&RULE, index, message)
}

/// Keeps the lines of a file, without their comments and blanks.
fn bare_code(source: &Source) -> Source {
    let mut code = String::new();
    for line in blank_comments(source.text()).lines() {
        code.extend([line.trim(), "\n"]);
    }
    Source::new(source.path(), code)
}

/// `never_ran` has the first and the last line of each run of instructions of `new`.
pub fn of_change(old: &Source, new: &Source, never_ran: &[[usize; 2]]) -> Option<Diagnostic> {
    let code = bare_code(new);
    let mut lines = Vec::new();
    for edit in edits_between(code.text(), bare_code(old).text()) {
        if code.slice(edit.span).trim().is_empty() && edit.text.trim().is_empty() {
            continue;
        }
        let first = code.line_of(edit.span.start);
        let last = code.line_of(edit.span.end.saturating_sub(1)).max(first);
        let mut runs = never_ran.iter();
        if let Some([start, _]) = runs.find(|&&[start, end]| start <= last && first <= end) {
            lines.push(first.max(*start));
        }
    }
    let location = Location::line(new, *lines.first()?);
    let mut note = Diagnostic::new(
        &RULE,
        location,
        "this has changed, and no case of the test ran it",
    );
    note.count_more_places(lines.len() - 1);
    note.severity(Severity::Note)
        .help("try --thorough, or a --size that comes here");
    Some(note)
}
