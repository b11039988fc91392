//! Changes to a whole kernel, as text. The assembler has the last word on each, in `build`.

mod distances;
mod lift;
mod rename;
mod retarget;
mod source_of;
mod template;

pub use distances::{Distances, Layout};
pub use lift::lift;
pub use rename::renamed;
pub use retarget::{changed_floats, changed_words, retargeted};
pub use source_of::raw_source_of;
pub use template::template;

use crate::asm::{blank_comments, plain_words, statements};
use crate::kernel::Kernel;
use crate::program::{Decoded, Program};
use crate::text::Span;

/// A statement of the kernel's own file that is assembled once.
#[derive(Clone, Copy)]
struct Line {
    /// Without labels and comment.
    code: Span,
    is_raw: bool,
}

/// Tells which line made a byte of the code.
struct Lines<'a> {
    kernel: &'a Kernel,
    decoded: &'a Decoded,
    /// From line 1 on.
    plain: Vec<Option<Line>>,
}

impl<'a> Lines<'a> {
    fn new(kernel: &'a Kernel, decoded: &'a Decoded) -> Self {
        let text = blank_comments(kernel.text());
        let line = |statement: crate::asm::Statement<'_>| {
            let code = Span::at(
                statement.offset + statement.label_text().len(),
                statement.code.len(),
            );
            (statement.macro_depth + statement.repeat_depth == 0).then(|| Line {
                code,
                is_raw: plain_words(statement.code).is_some(),
            })
        };
        Self {
            kernel,
            decoded,
            plain: statements(&text).map(line).collect(),
        }
    }

    /// The line's number, and the line itself unless the byte comes from a macro, a repeat block or an include.
    fn at(&self, program: &Program, offset: u64) -> Option<(usize, Option<Line>)> {
        let origin = self
            .decoded
            .lines
            .as_ref()?
            .origin(&program.section.name, offset)?;
        let is_own =
            origin.line == origin.outer_line && origin.source.path() == self.kernel.source.path();
        Some((
            origin.outer_line,
            self.plain
                .get(origin.outer_line - 1)
                .copied()
                .flatten()
                .filter(|_| is_own),
        ))
    }

    /// Whether a line stands outside every macro and repeat block.
    fn is_assembled_once(&self, number: usize) -> bool {
        number
            .checked_sub(1)
            .and_then(|index| self.plain.get(index))
            .is_some_and(Option::is_some)
    }

    fn is_raw(&self, program: &Program, offset: u64) -> bool {
        matches!(
            self.at(program, offset),
            Some((_, Some(Line { is_raw: true, .. })))
        )
    }
}
