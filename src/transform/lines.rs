//! Tells which line made a byte of the code.

use crate::asm::{Statement, blank_comments, plain_words, statements};
use crate::kernel::Kernel;
use crate::program::{Decoded, Program};
use crate::text::Span;

/// A statement of the kernel's own file that is assembled once.
#[derive(Clone, Copy)]
pub struct Line {
    pub number: usize,
    /// The span leaves out the labels and the comment.
    pub code: Span,
    /// Whether it is a `.long` of plain numbers.
    pub is_raw: bool,
}

impl Line {
    fn new(number: usize, statement: &Statement<'_>) -> Option<Self> {
        if statement.macro_depth + statement.repeat_depth > 0 {
            return None;
        }
        let start = statement.offset + statement.label_text().len();
        Some(Self {
            number,
            code: Span::at(start, statement.code.len()),
            is_raw: plain_words(statement.code).is_some(),
        })
    }
}

pub struct Lines<'a> {
    pub kernel: &'a Kernel,
    pub decoded: &'a Decoded,
    /// Line 1 has index 0. A line inside a macro or a repeat block is `None`.
    plain: Vec<Option<Line>>,
}

impl<'a> Lines<'a> {
    pub fn new(kernel: &'a Kernel, decoded: &'a Decoded) -> Self {
        let mut plain = Vec::new();
        for statement in statements(&blank_comments(kernel.text())) {
            plain.push(Line::new(plain.len() + 1, &statement));
        }
        Self {
            kernel,
            decoded,
            plain,
        }
    }

    /// The number of the line of the kernel's own file that brought a byte in.
    pub fn number_at(&self, program: &Program, offset: u64) -> Option<usize> {
        let map = self.decoded.lines.as_ref()?;
        Some(map.origin(&program.section.name, offset)?.outer_line)
    }

    /// The line that made a byte, unless that comes from a macro, a repeat block or an include.
    pub fn at(&self, program: &Program, offset: u64) -> Option<Line> {
        let map = self.decoded.lines.as_ref()?;
        let origin = map.origin(&program.section.name, offset)?;
        if origin.line != origin.outer_line || origin.source.path() != self.kernel.source.path() {
            return None;
        }
        self.numbered(origin.line)
    }

    fn numbered(&self, number: usize) -> Option<Line> {
        *self.plain.get(number.checked_sub(1)?)?
    }

    /// Whether a line stands outside every macro and repeat block.
    pub fn is_assembled_once(&self, number: usize) -> bool {
        self.numbered(number).is_some()
    }

    pub fn is_raw(&self, program: &Program, offset: u64) -> bool {
        self.at(program, offset).is_some_and(|line| line.is_raw)
    }
}
