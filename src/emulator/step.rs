//! An instruction in the form in which it runs. Its operands are resolved once, here.

use super::access::{Access, ScalarAccess};
use super::alu::{Alu, AluBuffers};
use super::hardware::ModeAccess;
use super::lanes::LaneMove;
use super::matrix::{MatrixBuffers, MatrixProduct};
use super::registers::RegisterFile;
use crate::isa::{Class, Condition, Control, Family, Instruction, Operation, RegisterSet, Trait};

/// An instruction that changes registers and nothing else.
pub enum Compute {
    Alu(Alu),
    Matrix(Box<MatrixProduct>),
    Lanes(LaneMove),
    Mode(ModeAccess),
}

/// The room that instructions work in, which is kept so that it need not be cleared for each.
#[derive(Default)]
pub struct Buffers {
    alu: AluBuffers,
    matrix: MatrixBuffers,
}

impl Compute {
    /// Whether it is sure to leave nothing of the old values of its results.
    pub fn replaces_results(&self, file: &RegisterFile) -> bool {
        match self {
            Self::Alu(alu) => {
                alu.writes_whole_words() && file.exec().count_ones() == file.wave_size
            }
            Self::Matrix(_) | Self::Lanes(_) | Self::Mode(_) => false,
        }
    }

    #[inline]
    pub fn run(&self, file: &mut RegisterFile, buffers: &mut Buffers) {
        match self {
            Self::Alu(alu) => alu.run(file, &mut buffers.alu),
            Self::Matrix(product) => product.run(file, &mut buffers.matrix),
            Self::Lanes(lane_move) => lane_move.run(file),
            Self::Mode(access) => access.run(file),
        }
    }
}

pub enum Step {
    /// It only waits, or changes something that is not modelled, such as a cache or a priority.
    Nothing,
    Compute(Compute),
    Access(Box<Access>),
    ScalarAccess(ScalarAccess),
    Branch(Option<Condition>),
    GetPc {
        result: usize,
    },
    /// Without `address` it goes by its own distance. `link` gets the address to come back to.
    Jump {
        address: Option<usize>,
        link: Option<usize>,
    },
    Barrier {
        signals: bool,
        waits: bool,
    },
    End,
    Trap,
    Invalid,
    Unsupported,
}

/// A step, with the little of its instruction that is needed each time it runs. The instruction
/// itself is large, and mostly stays out of the host's cache this way.
pub struct Prepared {
    /// These are the registers that it reads or writes.
    pub touches: RegisterSet,
    pub uses_counters: bool,
    pub step: Step,
}

impl Prepared {
    pub fn of(instruction: &Instruction, encoding: &[u8], family: Family, wave_size: u32) -> Self {
        let mut touches = instruction.reads;
        touches.add(&instruction.writes);
        if instruction.has(Trait::IndexesRegisters) {
            touches = RegisterSet::UNBANKED;
        }
        Self {
            touches,
            uses_counters: instruction.is_counted() || !instruction.waits.is_empty(),
            step: Step::of(instruction, encoding, family, wave_size),
        }
    }
}

/// On gfx12 this number names the barrier of the whole work-group.
const WORK_GROUP_BARRIER: i64 = -1;

impl Step {
    fn of(instruction: &Instruction, encoding: &[u8], family: Family, wave_size: u32) -> Self {
        if instruction.class == Class::Invalid {
            return Self::Invalid;
        }
        Self::supported(instruction, encoding, family, wave_size).unwrap_or(Self::Unsupported)
    }

    fn supported(
        instruction: &Instruction,
        encoding: &[u8],
        family: Family,
        wave_size: u32,
    ) -> Option<Self> {
        if let Some(step) = Self::of_control(instruction) {
            return Some(step);
        }
        // LLVM prints the fields of these as words, so they are read from the encoding.
        let field = u16::from_le_bytes(*encoding.first_chunk()?);
        if let Some(access) = ModeAccess::of(instruction, field, family) {
            return Some(Self::Compute(Compute::Mode(access)));
        }
        if let Some(lane_move) = LaneMove::of(instruction, field, family) {
            return Some(Self::Compute(Compute::Lanes(lane_move)));
        }
        if instruction.modifiers.has_others || instruction.modifiers.gds {
            return None;
        }
        Some(match instruction.class {
            Class::Matrix => Self::Compute(Compute::Matrix(Box::new(MatrixProduct::of(
                instruction,
                family,
                wave_size,
            )?))),
            Class::Salu | Class::Valu | Class::Transcendental
                if !instruction.has(Trait::IndexesRegisters) =>
            {
                Self::Compute(Compute::Alu(Alu::of(instruction, family, wave_size)?))
            }
            Class::ScalarMemory => Self::ScalarAccess(ScalarAccess::of(instruction, family)?),
            Class::Lds | Class::VectorMemory | Class::Flat => {
                Self::Access(Box::new(Access::of(instruction, family)?))
            }
            _ => return None,
        })
    }

    fn of_control(instruction: &Instruction) -> Option<Self> {
        let register = |index| {
            instruction
                .register_operand(index)
                .map(|pair| pair.number())
        };
        let first_operand = instruction.operands.first();
        let is_for_work_group = first_operand
            .and_then(|id| id.integer())
            .is_some_and(|id| id as i16 == WORK_GROUP_BARRIER as i16);
        Some(match instruction.operation() {
            _ if instruction.class == Class::Wait || instruction.has(Trait::OnlySchedules) => {
                Self::Nothing
            }
            Operation::Nop
            | Operation::Prefetch
            | Operation::InvalidateCache
            | Operation::WriteBackCache
            | Operation::Trace
            | Operation::Version
            | Operation::Sleep
            | Operation::Wake => Self::Nothing,
            // No debugger is attached.
            Operation::BranchIf(Condition::Debugging) => Self::Nothing,
            Operation::SendMessage if instruction.destinations == 0 => Self::Nothing,
            Operation::Branch => Self::Branch(None),
            Operation::BranchIf(condition) => Self::Branch(Some(condition)),
            Operation::GetPc => Self::GetPc {
                result: register(0)?,
            },
            Operation::Call => Self::Jump {
                address: None,
                link: register(0),
            },
            Operation::SetPc => Self::Jump {
                address: Some(register(0)?),
                link: None,
            },
            Operation::SwapPc => Self::Jump {
                address: Some(register(1)?),
                link: register(0),
            },
            Operation::Barrier => Self::Barrier {
                signals: true,
                waits: true,
            },
            Operation::SignalBarrier if is_for_work_group && !instruction.has(Trait::WritesScc) => {
                Self::Barrier {
                    signals: true,
                    waits: false,
                }
            }
            Operation::WaitAtBarrier if is_for_work_group => Self::Barrier {
                signals: false,
                waits: true,
            },

            Operation::EndProgram => Self::End,
            Operation::Trap if instruction.control == Control::End => Self::Trap,
            Operation::Trap => Self::Nothing,
            Operation::CodeEnd | Operation::Illegal => Self::Invalid,
            _ => return None,
        })
    }
}
