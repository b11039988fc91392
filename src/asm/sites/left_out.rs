//! The statements that a thin copy spares the assembler, since the decoded code tells their size.

use crate::asm::statements::Statement;
use crate::text::Span;

const INSTRUCTION_PREFIXES: [&str; 6] = ["s_", "v_", "ds_", "buffer_", "global_", "flat_"];

#[derive(Clone, Copy, Debug)]
pub enum LeftOut {
    Instruction {
        /// This is a span of the site's source.
        mnemonic: Span,
        /// It shares the mark and the stand-in of the site before it.
        follows_another: bool,
    },
    Alignment {
        bytes: u64,
    },
}

impl LeftOut {
    /// This takes the place of an alignment, or of a run of instructions.
    pub(super) const STAND_IN: &str = ".long 0\n";
    pub const STAND_IN_BYTES: u64 = 4;

    /// The statement must be no call of a macro.
    pub(super) fn of(statement: &Statement<'_>, follows_another: bool) -> Option<Self> {
        let word = statement.word;
        if INSTRUCTION_PREFIXES
            .iter()
            .any(|prefix| word.starts_with(prefix))
        {
            let start = statement.offset + statement.label_text().len();
            return Some(Self::Instruction {
                mnemonic: Span::at(start, word.len()),
                follows_another,
            });
        }
        let operand: u32 = statement.operands().parse().ok()?;
        let bytes = match word {
            ".p2align" => 1_u64.checked_shl(operand)?,
            ".align" | ".balign" => operand.max(1).into(),
            _ => return None,
        };
        Some(Self::Alignment { bytes })
    }

    pub fn follows_another(self) -> bool {
        matches!(
            self,
            Self::Instruction {
                follows_another: true,
                ..
            }
        )
    }
}
