//! The assembler must be told the wave size before it reads the text that states it. Where that
//! text is not plain, both sizes are tried.

use super::Loaded;
use super::assemble::{Attempt, job};
use super::object::Tools;
use crate::asm::messages;
use crate::codeobj::CodeObject;
use crate::isa::Target;
use crate::jobs::{Exit, Run};

/// The size to try beside the one that the kernel's job has, if the target has two.
pub(super) fn other_size(loaded: &Loaded, target: &Target) -> Option<u32> {
    if target.default_wave_size() == 64 {
        return None;
    }
    match job(loaded, target).wave_size {
        32 => Some(64),
        _ => Some(32),
    }
}

pub(super) fn is_open(loaded: &Loaded) -> bool {
    let has_includes = !loaded.includes.asked_for().is_empty();
    loaded.kernel.leaves_wave_size_open(has_includes)
}

pub(super) fn has_fewer_messages(run: &Run, than: &Run) -> bool {
    let count = |run: &Run| messages::from_assembler(&run.output).len();
    !matches!(run.exit, Exit::Broken(_)) && count(run) < count(than)
}

/// Whether there is an object, and all of its kernels state the size that it was assembled for.
fn is_consistent(attempt: &Attempt, target: &Target) -> bool {
    let Some(Ok(object)) = attempt.made.bytes.as_deref().map(CodeObject::parse) else {
        return false;
    };
    let size = job(&attempt.loaded, target).wave_size;
    for entry in &object.entries {
        let metadata = object.metadata_of(entry);
        let in_metadata = metadata.and_then(|metadata| metadata.own()[".wavefront_size"].as_u64());
        if entry.descriptor.wave_size() != size
            || in_metadata.is_some_and(|stated| stated != u64::from(size))
        {
            return false;
        }
    }
    true
}

/// Returns the attempt that counts. If that has errors which the other size is spared, what the
/// assembler printed for the other size comes with it.
pub(super) async fn settle(first: Attempt, tools: &Tools) -> (Attempt, Option<String>) {
    let target = &tools.target;
    let Some(size) = other_size(&first.loaded, target) else {
        return (first, None);
    };
    let is_open = is_open(&first.loaded);
    let is_refused = first.made.run.exit == Exit::Refused;
    let is_worth_trying = match first.made.run.exit {
        Exit::Success => is_open && !is_consistent(&first, target),
        Exit::Refused => is_open || messages::may_be_about_wave_size(&first.made.run.output),
        Exit::Broken(_) => false,
    };
    if !is_worth_trying {
        return (first, None);
    }

    let second = Attempt::run(first.loaded.with_wave_size(Some(size)), tools).await;
    let is_better = is_refused && has_fewer_messages(&second.made.run, &first.made.run);
    let is_refused_too = second.made.bytes.is_none();
    if is_open && (is_consistent(&second, target) || (is_better && is_refused_too)) {
        return (second, None);
    }
    (first, is_better.then_some(second.made.run.output))
}
