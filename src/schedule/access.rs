//! What an instruction does to memory and LDS, and which pairs of instructions must keep their
//! order because of that.

use std::ops::Range;

use crate::isa::{Class, Instruction, Operation, Trait};
use crate::program::{Flow, Paged};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    #[default]
    Nothing,
    Reads,
    Writes,
}

impl Touch {
    fn conflicts_with(self, other: Self) -> bool {
        self.min(other) != Self::Nothing && self.max(other) == Self::Writes
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub lds: Touch,
    pub memory: Touch,
    /// It goes past a cache, as an access does by which waves tell each other something.
    is_coherent: bool,
    /// It orders or observes other instructions in a way that is not modelled.
    pub is_fence: bool,
}

impl Access {
    pub fn of(flow: &Flow<'_>, index: usize) -> Self {
        let instruction = &flow.program[index];
        if is_fence(instruction) {
            return Self {
                is_fence: true,
                ..Self::default()
            };
        }
        let touch = match instruction.operation() {
            Operation::Load | Operation::Sample | Operation::Gather | Operation::IntersectRay => {
                Touch::Reads
            }
            Operation::Store | Operation::Atomic(_) => Touch::Writes,
            _ => return Self::default(),
        };
        let (lds, memory) = match instruction.class {
            // Nothing writes a kernel's arguments.
            Class::ScalarMemory if flow.argument_loads.contains_key(&index) => {
                return Self::default();
            }
            Class::Lds => (touch, Touch::Nothing),
            Class::Flat => (touch, touch),
            _ if instruction.is_lds_dma() && touch == Touch::Reads => (Touch::Writes, touch),
            _ if instruction.is_lds_dma() => (Touch::Reads, touch),
            _ => (Touch::Nothing, touch),
        };
        let cache = instruction.modifiers.cache;
        Self {
            lds,
            memory,
            is_coherent: cache.glc || cache.sc1 || instruction.text.contains("scope:"),
            is_fence: false,
        }
    }

    pub fn touches_anything(self) -> bool {
        self != Self::default()
    }

    /// Whether another wave can tell on which side of a barrier it happened, short of writing to
    /// memory that this wave reads.
    pub fn is_shared_at_barrier(self) -> bool {
        self.lds != Touch::Nothing || self.memory == Touch::Writes || self.is_coherent
    }

    fn may_alias(self, other: Self) -> bool {
        self.lds.conflicts_with(other.lds) || self.memory.conflicts_with(other.memory)
    }

    fn loads_into_lds(self) -> bool {
        self.lds == Touch::Writes && self.memory == Touch::Reads
    }

    /// Whether the code may rely on this access being done when the instruction at `later` issues.
    pub fn must_be_done_before(self, flow: &Flow<'_>, later: usize) -> bool {
        let instruction = &flow.program[later];
        if self.is_fence {
            return true;
        }
        if announces_arrival(instruction) {
            return self.is_shared_at_barrier();
        }
        // Another work-group gets the LDS once this one has ended.
        if instruction.operation() == Operation::EndProgram {
            return self.loads_into_lds();
        }
        let next = Self::of(flow, later);
        if next.is_fence {
            return true;
        }
        // LDS serves a wave's accesses in order, and loads into it land in order.
        let use_only_lds = self.memory == Touch::Nothing && next.memory == Touch::Nothing;
        if use_only_lds || (self.loads_into_lds() && next.loads_into_lds()) {
            return false;
        }
        let may_read_a_flag = self.is_coherent && self.memory == Touch::Reads;
        self.may_alias(next) || (may_read_a_flag && next.memory != Touch::Nothing)
    }
}

fn is_fence(instruction: &Instruction) -> bool {
    match instruction.operation() {
        Operation::Barrier
        | Operation::SignalBarrier
        | Operation::WaitAtBarrier
        | Operation::Prefetch => false,
        Operation::InvalidateCache
        | Operation::WriteBackCache
        | Operation::ReadClock
        | Operation::ReadRealTime
        | Operation::GetHardwareRegister
        | Operation::SetHardwareRegister
        | Operation::GetBarrierState
        | Operation::WaitForOther
        | Operation::Append
        | Operation::Consume
        | Operation::RayStack
        | Operation::LoadParameter
        | Operation::Export => true,
        // Scalar writes stay in a cache until the code has it written back.
        Operation::Store | Operation::Atomic(_) if instruction.class == Class::ScalarMemory => true,
        _ if instruction.modifiers.gds => true,
        _ => instruction.class == Class::Other && !instruction.has(Trait::OnlySchedules),
    }
}

pub(super) fn announces_arrival(instruction: &Instruction) -> bool {
    matches!(
        instruction.operation(),
        Operation::Barrier | Operation::SignalBarrier
    )
}

pub fn is_part_of_barrier(instruction: &Instruction) -> bool {
    announces_arrival(instruction) || instruction.is_barrier()
}

/// Finds a `wanted` instruction between a barrier and the next.
pub(super) fn find_after_barrier(
    flow: &Flow<'_>,
    barrier: usize,
    wanted: impl Fn(usize) -> bool,
) -> Option<usize> {
    let mut is_seen = Paged::<bool>::default();
    let mut ahead: Vec<usize> = flow.successors(barrier).collect();
    while let Some(index) = ahead.pop() {
        if wanted(index) {
            return Some(index);
        }
        if !is_seen[index] && !announces_arrival(&flow.program[index]) {
            is_seen[index] = true;
            ahead.extend(flow.successors(index));
        }
    }
    None
}

/// Why two instructions may not change places, although they share no register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// One is a barrier, and the other an access that the barrier orders.
    Barrier,
    /// Both use the same bytes, and one writes them.
    SameAddress,
    /// One is a barrier, and the other loads from memory that another wave might write.
    LoadAtBarrier,
    MayAlias,
    Fence,
}

impl Constraint {
    /// `have_same_address` says that the two get their addresses from registers of equal values.
    pub fn between(flow: &Flow<'_>, pair: [usize; 2], have_same_address: bool) -> Option<Self> {
        let instructions = pair.map(|index| &flow.program[index]);
        let [first, second] = pair.map(|index| Access::of(flow, index));
        match instructions.map(is_part_of_barrier) {
            [true, true] => return Some(Self::Barrier),
            [true, false] => return Self::at_barrier(second),
            [false, true] => return Self::at_barrier(first),
            [false, false] => {}
        }
        if first.is_fence || second.is_fence {
            return (first.touches_anything() && second.touches_anything()).then_some(Self::Fence);
        }
        if !first.may_alias(second) {
            return None;
        }
        let is_comparable = |one: &&Instruction| !one.is_lds_dma() && !one.has(Trait::Image);
        let may_compare = have_same_address && instructions.iter().all(is_comparable);
        if may_compare && overlap_in_one_lane(instructions) {
            return Some(Self::SameAddress);
        }
        // Offsets that lie apart in one lane can still meet those of another.
        Some(Self::MayAlias)
    }

    fn at_barrier(access: Access) -> Option<Self> {
        if access.is_fence {
            Some(Self::Fence)
        } else if access.lds != Touch::Nothing || access.memory == Touch::Writes {
            Some(Self::Barrier)
        } else if access.memory == Touch::Reads {
            Some(Self::LoadAtBarrier)
        } else {
            None
        }
    }

    /// Whether the other order is known to mean something else.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::Barrier | Self::SameAddress)
    }

    /// Says why the order matters, as a clause.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Barrier => "other waves rely on which side of a barrier an access is",
            Self::SameAddress => "they use the same address",
            Self::LoadAtBarrier => "that is safe unless another wave writes what is loaded",
            Self::MayAlias => "that is safe unless they use the same address",
            Self::Fence => "what that does to the order of memory is not modelled",
        }
    }
}

fn overlap_in_one_lane(instructions: [&Instruction; 2]) -> bool {
    let [first, second] = instructions.map(extents);
    first.iter().any(|own| {
        second
            .iter()
            .any(|other| own.start < other.end && other.start < own.end)
    })
}

/// Returns the bytes that a lane accesses, counted from its address.
fn extents(access: &Instruction) -> Vec<Range<i64>> {
    let size = access.bytes_per_address() as i64;
    let modifiers = &access.modifiers;
    let mut starts = vec![modifiers.offset];
    if access.has(Trait::TwoAddresses) {
        let step = if access.has(Trait::Stride64) {
            64 * size
        } else {
            size
        };
        starts = vec![
            step * i64::from(modifiers.offset0),
            step * i64::from(modifiers.offset1),
        ];
    }
    starts
        .into_iter()
        .map(|start| start..start + size)
        .collect()
}
