//! What an editor can say about a place in a kernel: values, meanings, definitions, uses and completions.

mod complete;
mod explain;
mod index;
mod machine_code;
mod navigate;

pub use complete::{Completion, complete_assembly, complete_config, parent_key};
pub use explain::effective_config_page;
pub use index::Index;
pub use machine_code::MachineCode;

use crate::asm::{blank_comments, register_operands, word_at};
use crate::diagnostic::Location;
use crate::isa::Registers;
use crate::kernel::Kernel;
use crate::tensile::Table;
use crate::text::{Page, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Question {
    Explain,
    Definition,
    /// Of this name or register, or else of what is at the cursor.
    Uses(Option<String>),
    Expansion,
    Outline,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub location: Location,
    pub text: String,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Page(Page),
    GoTo(Location),
    Places {
        title: String,
        places: Vec<Place>,
    },
    /// Why there is none.
    Nothing(String),
}

/// A cursor in a kernel.
pub struct Cursor<'a> {
    pub kernel: &'a Kernel,
    pub table: Option<&'a Table>,
    pub index: &'a Index,
    /// Absent if this text does not assemble.
    pub code: Option<&'a MachineCode>,
    pub offset: usize,
}

impl Cursor<'_> {
    pub fn answer(&self, question: &Question) -> Answer {
        let answer = match question {
            Question::Explain => self.explain(),
            Question::Definition => self.definition(),
            Question::Uses(name) => self.uses(name.as_deref()),
            Question::Expansion => self.expansion(),
            Question::Outline => self.outline(),
        };
        answer.unwrap_or_else(Answer::Nothing)
    }

    fn line(&self) -> usize {
        self.kernel.source.line_of(self.offset)
    }

    fn line_span(&self) -> Span {
        self.kernel.source.line_span(self.line())
    }

    fn word(&self) -> &str {
        let line = self.kernel.source.line(self.line());
        &line[word_at(line, self.offset - self.line_span().start).range()]
    }

    /// Those of the operand that the cursor is in.
    fn registers(&self) -> Option<Registers> {
        let (line, start) = (
            blank_comments(self.kernel.source.line(self.line())),
            self.line_span().start,
        );
        let operands = register_operands(&line, &self.index.symbols, start);
        operands
            .into_iter()
            .find(|operand| operand.span.contains(self.offset - start))?
            .registers
    }

    fn code(&self) -> Result<&MachineCode, String> {
        self.code
            .ok_or_else(|| "that needs machine code, and this text has given none".to_owned())
    }
}
