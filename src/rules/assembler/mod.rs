//! Turns the assembler's messages into findings.

mod bodies;
mod causes;
mod collector;
pub mod far_branch;
mod groups;
mod locate;
mod metadata;
mod operands;

use crate::asm::Include;
use crate::asm::messages::{self, Message, Origin};
use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::isa::Target;
use crate::kernel::Kernel;
use crate::text::{Span, elide};
use causes::Causes;
use collector::Collector;
use locate::Files;

pub static RULE: Rule = Rule {
    name: "assembler",
    severity: Severity::Error,
    summary: "LLVM's assembler refused the file, or warned about it.",
    explanation: "The message is LLVM's own, followed by the cause where that is vague: an odd \
        register pair, a name set to `UNDEF`, a missing metadata key, the distance of a branch. \
        One from inside a macro or an included file is shown on the line of the kernel that \
        brought it in, with the inner line and the chain that led there beside it. One from the \
        metadata block, whose lines LLVM counts from the block's start, is shown on the file's \
        line.\n\n\
        Messages of one cause are one finding, which counts the other places: one name without a \
        value, one missing macro, the wrong wave size, one line that is expanded many times, and \
        more than eight messages with the same words. The errors after a missing include count \
        towards that.",
};

const MAX_MESSAGES: usize = 200;

/// What the assembler printed for a kernel.
pub struct Printed<'a> {
    pub output: &'a str,
    pub has_failed: bool,
    /// The other wave size and the output for it, if that has fewer messages.
    pub in_other_wave_size: Option<(u32, &'a str)>,
}

pub fn diagnostics(
    kernel: &Kernel,
    includes: &[Include],
    target: &Target,
    printed: &Printed<'_>,
) -> Vec<Diagnostic> {
    let files = Files::new(kernel, includes);
    let messages = messages::from_assembler(printed.output);
    let causes = Causes::new(kernel, includes, target);
    let mut collector = Collector::new(causes, printed.in_other_wave_size);
    for (index, message) in messages.iter().enumerate() {
        // The message before this one has said what is wrong with the YAML.
        if message.text == metadata::LLVM_SAYS && index > 0 && is_in_metadata(&messages[index - 1])
        {
            continue;
        }
        collector.add(files.diagnostic(message, messages.get(index + 1)), message);
    }

    let mut found = collector.finish();
    if found.len() > MAX_MESSAGES {
        let rest = found.len() - MAX_MESSAGES;
        found.truncate(MAX_MESSAGES);
        let text = format!("the assembler has {rest} more messages; the log holds them");
        let mut note = Diagnostic::new(&RULE, found[MAX_MESSAGES - 1].location.clone(), text);
        note.severity(Severity::Note);
        found.push(note);
    }
    if printed.has_failed && !found.iter().any(Diagnostic::is_error) {
        found.push(unexplained_failure(kernel, printed.output));
    }
    found
}

fn is_in_metadata(message: &Message) -> bool {
    message
        .place
        .as_ref()
        .is_some_and(|place| place.origin == Origin::Metadata)
}

fn unexplained_failure(kernel: &Kernel, output: &str) -> Diagnostic {
    let last_line = output.lines().rfind(|line| !line.trim().is_empty());
    let last_words = elide(last_line.unwrap_or("it printed nothing"), 200);
    let location = Location::new(&kernel.source, Span::default());
    Diagnostic::new(
        &RULE,
        location,
        format!("the assembler failed: {last_words}"),
    )
}
