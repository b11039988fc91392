//! Where the comments that allow a finding stand. An added line must not part one from its
//! instruction.

use super::Kernel;
use crate::asm::blank_comments;
use crate::text::Span;

pub const MARK: &str = "wavebench: allow";

/// Whether a comment that has `before` on its line is about the next line.
pub fn stands_alone(before: &str) -> bool {
    before.trim_start().starts_with(['/', ';', '#', '*'])
}

/// Where a new line goes that is to come before `line`: above a comment that allows something on
/// `line`. Absent if that comment shares its own line with code.
pub fn start_above_suppression(kernel: &Kernel, line: usize) -> Option<usize> {
    let source = &kernel.source;
    let own_start = source.line_span(line).start;
    if line == 1 {
        return Some(own_start);
    }
    let above = source.line_span(line - 1);
    let is_suppression = source
        .slice(above)
        .split_once(MARK)
        .is_some_and(|(before, _)| stands_alone(before));
    if !is_suppression {
        return Some(own_start);
    }
    let comment_start = kernel
        .scan
        .block_comment_at(above.start)
        .map_or(above.start, |comment| comment.start);
    let start = source.line_span(source.line_of(comment_start)).start;
    let has_code = !blank_comments(source.slice(Span::new(start, own_start)))
        .trim()
        .is_empty();
    (!has_code).then_some(start)
}
