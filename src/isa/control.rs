//! Where execution goes after an instruction.

use super::{Class, Instruction, Operand, Operation, Registers};

/// Where execution goes next. Distances are in bytes from the end of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Next,
    Branch {
        distance: i64,
        is_conditional: bool,
    },
    Call {
        distance: i64,
    },
    /// It jumps to the address in a register pair.
    JumpTo(Registers),
    CallTo(Registers),
    End,
    /// It goes on in a way that is not modelled, or its opcode has no row.
    Unknown,
}

/// `s_trap` with this number does not come back, as the others do.
const ABORT: Operand = Operand::Integer(2);

impl Control {
    pub(super) fn of(instruction: &Instruction, encoding: &[u8]) -> Self {
        if instruction.class == Class::Invalid {
            return Self::End;
        }
        let words = encoding
            .first_chunk()
            .map_or(0, |&low| i16::from_le_bytes(low));
        let distance = i64::from(words) * 4;
        let address = |index| instruction.register_operand(index);
        match instruction.operation() {
            Operation::Branch => Self::Branch {
                distance,
                is_conditional: false,
            },
            Operation::BranchIf(_) | Operation::SubvectorLoop => Self::Branch {
                distance,
                is_conditional: true,
            },
            Operation::Call => Self::Call { distance },
            Operation::SetPc => address(0).map_or(Self::Unknown, Self::JumpTo),
            Operation::SwapPc => address(1).map_or(Self::Unknown, Self::CallTo),
            Operation::EndProgram | Operation::CodeEnd => Self::End,
            Operation::Trap if instruction.operands.first() == Some(&ABORT) => Self::End,
            Operation::AddPc
            | Operation::ForkOrJoin
            | Operation::ReturnFromTrap
            | Operation::Unknown => Self::Unknown,
            _ => Self::Next,
        }
    }
}
