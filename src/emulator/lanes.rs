//! The instructions that move words between lanes, or between registers that M0 picks.

use super::alu::{Source, scalar_source};
use super::numbers::{Number, low_bits};
use super::registers::{LANES, Lanes, RegisterFile, lanes_of};
use crate::isa::{Class, Family, Feature, Instruction, Operation, Registers, Trait};

const ROW: usize = 16;

/// How each lane finds the lane that it reads.
pub enum Pattern {
    /// Two scalars hold four bits for each lane of a row. `other_row` is 16 to cross rows.
    Selected {
        selectors: [Source; 2],
        other_row: usize,
    },
    SelectedByLane {
        selectors: usize,
        other_row: usize,
    },
    OtherHalf,
    /// The addresses count four for each lane, within groups of `span` lanes.
    Addressed {
        addresses: usize,
        offset: u32,
        span: usize,
    },
    /// This is the offset field of `ds_swizzle`.
    Swizzle(usize),
}

/// What a lane gets whose source lane is not active.
#[derive(Clone, Copy)]
pub enum Inactive {
    Fetched,
    Zero,
    NotWritten,
}

pub enum LaneMove {
    /// Without `lane` it reads the first active one.
    Read {
        result: usize,
        source: usize,
        lane: Option<Source>,
    },
    Write {
        result: usize,
        value: Source,
        lane: Source,
    },
    Pull {
        result: usize,
        source: usize,
        pattern: Pattern,
        inactive: Inactive,
    },
    Push {
        result: usize,
        source: usize,
        pattern: Pattern,
    },
    /// The odd groups of `size` lanes of the first register trade with the even ones of the second.
    SwapGroups {
        first: usize,
        second: usize,
        size: usize,
    },
    Indexed {
        result: Registers,
        source: Registers,
        moves_result: bool,
        moves_source: bool,
    },
    /// It turns on or off the mode of gfx9 in which M0 picks the registers of vector moves.
    SetIndexing {
        is_on: Option<bool>,
        index: Option<Source>,
        operands: Option<u32>,
    },
}

impl LaneMove {
    /// `immediate` is the low half of the instruction's first word.
    pub fn of(instruction: &Instruction, immediate: u16, family: Family) -> Option<Self> {
        let vector = |index| {
            instruction
                .register_operand(index)
                .filter(|one| one.is_per_lane())
                .map(Registers::number)
        };
        let scalar_result = || {
            instruction
                .register_operand(0)
                .filter(|one| !one.is_per_lane())
                .map(Registers::number)
        };
        let scalar = |index: usize| scalar_source(instruction.operands.get(index)?, Number::WORD);
        let pull = |source, pattern, inactive| {
            Some(Self::Pull {
                result: vector(0)?,
                source: vector(source)?,
                pattern,
                inactive,
            })
        };
        let addressed = || {
            let span = if family.has(Feature::PermutesWithinHalves) {
                32
            } else {
                LANES
            };
            Some(Pattern::Addressed {
                addresses: vector(1)?,
                offset: instruction.modifiers.offset as u32,
                span,
            })
        };
        let indexed = |moves_result, moves_source| {
            Some(Self::Indexed {
                result: instruction.register_operand(0)?,
                source: instruction.register_operand(1)?,
                moves_result,
                moves_source,
            })
        };
        if instruction.is_dpp {
            return None;
        }
        match instruction.operation() {
            Operation::ReadLane => Some(Self::Read {
                result: scalar_result()?,
                source: vector(1)?,
                lane: Some(scalar(2)?),
            }),
            Operation::ReadFirstLane => Some(Self::Read {
                result: scalar_result()?,
                source: vector(1)?,
                lane: None,
            }),
            Operation::WriteLane => Some(Self::Write {
                result: vector(0)?,
                value: scalar(1)?,
                lane: scalar(2)?,
            }),
            operation @ (Operation::PermuteInRows | Operation::PermuteAcrossRows) => {
                let other_row = if operation == Operation::PermuteAcrossRows {
                    ROW
                } else {
                    0
                };
                let pattern = match vector(2) {
                    Some(selectors) => Pattern::SelectedByLane {
                        selectors,
                        other_row,
                    },
                    None => Pattern::Selected {
                        selectors: [scalar(2)?, scalar(3)?],
                        other_row,
                    },
                };
                pull(1, pattern, inactive_by_op_sel(instruction))
            }
            Operation::SwapWaveHalves => pull(1, Pattern::OtherHalf, Inactive::Fetched),
            Operation::PullFromLanes if instruction.has(Trait::FetchesInactive) => {
                pull(2, addressed()?, Inactive::Fetched)
            }
            Operation::PullFromLanes => pull(2, addressed()?, Inactive::Zero),
            // The higher values ask for rotations and for the patterns of an FFT.
            Operation::Swizzle if immediate < 0xc000 => {
                pull(1, Pattern::Swizzle(immediate.into()), Inactive::Zero)
            }
            Operation::PushToLanes => Some(Self::Push {
                result: vector(0)?,
                source: vector(2)?,
                pattern: addressed()?,
            }),
            Operation::SwapLanes(size) => Some(Self::SwapGroups {
                first: vector(0)?,
                second: vector(1)?,
                size: size.into(),
            }),
            Operation::MoveFromIndexed => indexed(false, true),
            Operation::MoveToIndexed => indexed(true, false),
            Operation::MoveIndexed => indexed(true, true),
            Operation::SetIndexing => Self::of_indexing(instruction, immediate),
            _ => None,
        }
    }

    /// The four instructions differ in their operands: an index, the mode, both, or none.
    fn of_indexing(instruction: &Instruction, immediate: u16) -> Option<Self> {
        let index = |operand| scalar_source(operand, Number::WORD);
        Some(match instruction.operands.as_slice() {
            [] => Self::SetIndexing {
                is_on: Some(false),
                index: None,
                operands: None,
            },
            [mode] if mode.name().is_some() => Self::SetIndexing {
                is_on: None,
                index: None,
                operands: Some(immediate.into()),
            },
            [first] => Self::SetIndexing {
                is_on: None,
                index: Some(index(first)?),
                operands: None,
            },
            [first, ..] => Self::SetIndexing {
                is_on: Some(true),
                index: Some(index(first)?),
                operands: Some(u32::from(immediate >> 8)),
            },
        })
    }

    /// What a vector instruction does while indexing is on. Only moves are implemented.
    pub fn while_indexing(instruction: &Instruction, file: &RegisterFile) -> Option<Self> {
        let is_plain_move = instruction.operation() == Operation::Move
            && instruction.class == Class::Valu
            && !instruction.is_dpp
            && instruction.modifiers == Default::default();
        if !is_plain_move {
            return None;
        }
        let source = instruction.register_operand(1)?;
        Some(Self::Indexed {
            result: instruction.register_operand(0)?,
            source,
            moves_result: file.m0() >> 15 & 1 == 1,
            moves_source: file.m0() >> 12 & 1 == 1 && source.is_per_lane(),
        })
    }

    pub fn run(&self, file: &mut RegisterFile) {
        let exec = file.exec();
        let lane_of = |source: &Source, file: &RegisterFile| {
            (source.read_scalar(file) % u64::from(file.wave_size)) as usize
        };
        match self {
            Self::Read {
                result,
                source,
                lane,
            } => {
                let lane = match lane {
                    Some(lane) => lane_of(lane, file),
                    None => lanes_of(exec).next().unwrap_or(0),
                };
                file.scalars[*result] = file.vector(*source)[lane];
            }
            Self::Write {
                result,
                value,
                lane,
            } => {
                let lane = lane_of(lane, file);
                file.vector_mut(*result)[lane] = value.read_scalar(file) as u32;
            }
            Self::Pull {
                result,
                source,
                pattern,
                inactive,
            } => pull(file, *result, *source, pattern, *inactive),
            Self::Push {
                result,
                source,
                pattern,
            } => {
                let mut values = [0; LANES];
                for lane in lanes_of(exec) {
                    values[pattern.partner(lane, file)] = file.vector(*source)[lane];
                }
                file.write_lanes(*result, &values, exec);
            }
            Self::SwapGroups {
                first,
                second,
                size,
            } => swap_groups(file, *first, *second, *size),
            Self::Indexed {
                result,
                source,
                moves_result,
                moves_source,
            } => {
                let index = if file.mode.is_indexing() {
                    file.m0() & 0xff
                } else {
                    file.m0()
                };
                let result = result.moved_by(if *moves_result { index } else { 0 });
                let source = source.moved_by(if *moves_source { index } else { 0 });
                // Registers past the end of their file are not written.
                if let Some((result, source)) = result.zip(source) {
                    copy_registers(file, result, source);
                }
            }
            Self::SetIndexing {
                is_on,
                index,
                operands,
            } => {
                let mut m0 = file.m0();
                if let Some(index) = index {
                    m0 = m0 & !0xff | index.read_scalar(file) as u32 & 0xff;
                }
                if let Some(operands) = operands {
                    m0 = m0 & !0xf000 | (operands & 0xf) << 12;
                }
                file.scalars[Registers::M0.number()] = m0;
                if let Some(is_on) = is_on {
                    file.mode.set_indexing(*is_on);
                }
            }
        }
    }
}

/// The first bit of `op_sel` fetches inactive lanes, and the second gives zero for them.
fn inactive_by_op_sel(instruction: &Instruction) -> Inactive {
    match instruction.modifiers.op_sel {
        Some(list) if list.get(0) => Inactive::Fetched,
        Some(list) if list.get(1) => Inactive::Zero,
        _ => Inactive::NotWritten,
    }
}

impl Pattern {
    fn partner(&self, lane: usize, file: &RegisterFile) -> usize {
        let row_start = lane - lane % ROW;
        let partner = match self {
            Self::Selected {
                selectors,
                other_row,
            } => {
                let selector = selectors[lane % ROW / 8].read_scalar(file) >> (4 * (lane % 8));
                (row_start ^ other_row) + selector as usize % ROW
            }
            Self::SelectedByLane {
                selectors,
                other_row,
            } => (row_start ^ other_row) + file.vector(*selectors)[lane] as usize % ROW,
            Self::OtherHalf => lane ^ 32,
            Self::Addressed {
                addresses,
                offset,
                span,
            } => {
                let address = file.vector(*addresses)[lane].wrapping_add(*offset);
                lane - lane % span + address as usize / 4 % span
            }
            Self::Swizzle(quad) if quad & 0x8000 != 0 => {
                lane - lane % 4 + (quad >> (2 * (lane % 4)) & 3)
            }
            Self::Swizzle(masks) => {
                let within = (lane & masks | masks >> 5) ^ masks >> 10;
                lane - lane % 32 + within % 32
            }
        };
        partner % file.wave_size as usize
    }
}

fn pull(
    file: &mut RegisterFile,
    result: usize,
    source: usize,
    pattern: &Pattern,
    inactive: Inactive,
) {
    // A wave of 32 lanes has no other half, and the instruction does nothing there.
    if matches!(pattern, Pattern::OtherHalf) && file.wave_size == 32 {
        return;
    }
    let exec = file.exec();
    let mut written = exec;
    let mut values: Lanes = [0; LANES];
    for lane in lanes_of(exec) {
        let partner = pattern.partner(lane, file);
        let is_active = exec >> partner & 1 == 1;
        match inactive {
            Inactive::Zero if !is_active => {}
            Inactive::NotWritten if !is_active => written &= !(1 << lane),
            _ => values[lane] = file.vector(source)[partner],
        }
    }
    file.write_lanes(result, &values, written);
}

fn swap_groups(file: &mut RegisterFile, first: usize, second: usize, size: usize) {
    let mut firsts = *file.vector(first);
    let mut seconds = *file.vector(second);
    for lane in lanes_of(low_bits(file.wave_size)) {
        if lane & size != 0 {
            std::mem::swap(&mut firsts[lane], &mut seconds[lane - size]);
        }
    }
    let exec = file.exec();
    file.write_lanes(first, &firsts, exec);
    file.write_lanes(second, &seconds, exec);
}

fn copy_registers(file: &mut RegisterFile, result: Registers, source: Registers) {
    let exec = file.exec();
    let words: Vec<Lanes> = source.each().map(|one| file.lanes(one.number())).collect();
    for (register, values) in result.each().zip(&words) {
        if register.is_per_lane() {
            file.write_lanes(register.number(), values, exec);
        } else {
            file.scalars[register.number()] = values[0];
        }
    }
}
