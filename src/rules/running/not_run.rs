use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::program::Code;
use crate::text::Source;

pub static RULE: Rule = Rule {
    name: "not-run",
    severity: Severity::Warning,
    summary: "The emulator could not run the kernel to its end.",
    explanation: "Nothing is known of the kernel's result, and it has not passed. The message says \
        what is lacking: an instruction, a target, a kind of problem, or a fact that the file does \
        not state. `wavebench test --strict` fails on it.\n\nWith `--since` and in `diff` it is \
        also a note, where a kernel passes and no case ran the code that has changed.",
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

/// `changed` are lines of `source`, and `never_ran` has the first and the last line of each run of
/// instructions that no case ran.
pub fn of_change(
    source: &Source,
    changed: &[usize],
    never_ran: &[[usize; 2]],
) -> Option<Diagnostic> {
    let mut first_of_each_run = Vec::new();
    for &[first, last] in never_ran {
        first_of_each_run.extend(changed.iter().find(|line| (first..=last).contains(line)));
    }
    let location = Location::line(source, *first_of_each_run.first()?);
    let message = "this has changed, and no case of the test ran it";
    let mut note = Diagnostic::new(&RULE, location, message);
    note.count_more_places(first_of_each_run.len() - 1);
    note.severity(Severity::Note)
        .help("try --thorough, or a --size that comes here");
    Some(note)
}
