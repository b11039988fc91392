//! What an editor can say about a place in a kernel: values, meanings, definitions, uses and
//! completions. The answers are plain data, which each front lays out in its own way.

mod complete;
mod folds;
mod hover;
mod index;
mod inlays;
mod machine_code;
mod navigate;

pub use complete::{Completion, complete_assembly, complete_config, parent_key};
pub use folds::folds;
pub use hover::{
    AwaitedLoad, Effect, Hover, InstructionInfo, LineInfo, ParameterInfo, RegisterInfo, SymbolInfo,
    SymbolValue,
};
pub use index::Index;
pub use inlays::{Inlay, Inlays};
pub use machine_code::MachineCode;
pub use navigate::{Access, Place, PlaceList};

use crate::asm::{blank_comments, register_operands, word_at};
use crate::diagnostic::Location;
use crate::isa::Registers;
use crate::kernel::Kernel;
use crate::tensile::Table;
use crate::text::Span;

const NO_MACHINE_CODE: &str = "that needs machine code, and this text has given none";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Question {
    Explain,
    Definition,
    /// Asks for the uses of this name or register, or else of what is at the cursor.
    Uses(Option<String>),
    Expansion,
    Outline,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Hover(Hover),
    Expansion(Expansion),
    GoTo(Location),
    Places {
        list: PlaceList,
        places: Vec<Place>,
    },
    /// There is no answer, for the reason given.
    Nothing(String),
}

/// What the assembler made of a line.
#[derive(Clone, Debug)]
pub struct Expansion {
    pub line: usize,
    pub instructions: Vec<String>,
}

/// A cursor in a kernel.
pub struct Cursor<'a> {
    pub kernel: &'a Kernel,
    pub table: Option<&'a Table>,
    pub index: &'a Index,
    /// There is no code if this text does not assemble.
    pub code: Option<&'a MachineCode>,
    pub offset: usize,
}

impl Cursor<'_> {
    pub fn answer(&self, question: &Question) -> Answer {
        match question {
            Question::Explain => self.hover(),
            Question::Definition => self.definition(),
            Question::Uses(None) => self.uses_at_cursor(),
            Question::Uses(Some(name)) => self.uses_of(name),
            Question::Expansion => self.expansion(),
            Question::Outline => self.outline(),
        }
    }

    fn expansion(&self) -> Answer {
        let Some(code) = self.code else {
            return Answer::Nothing(NO_MACHINE_CODE.into());
        };
        let line = self.line();
        let instructions: Vec<String> = code.at_line(line).map(|index| code.text(index)).collect();
        if instructions.is_empty() {
            return Answer::Nothing("this line makes no instruction".into());
        }
        Answer::Expansion(Expansion { line, instructions })
    }

    fn line(&self) -> usize {
        self.kernel.source.line_of(self.offset)
    }

    fn line_span(&self) -> Span {
        self.kernel.source.line_span(self.line())
    }

    fn line_text(&self) -> &str {
        self.kernel.source.line(self.line())
    }

    fn word(&self) -> &str {
        let line = self.line_text();
        &line[word_at(line, self.offset - self.line_span().start).range()]
    }

    /// The registers of the operand that the cursor is in.
    fn registers(&self) -> Option<Registers> {
        let line = blank_comments(self.line_text());
        let start = self.line_span().start;
        let operands = register_operands(&line, &self.index.symbols, start);
        let column = self.offset - start;
        let operand = operands
            .iter()
            .find(|operand| operand.span.contains(column))?;
        operand.registers
    }
}
