//! What a run finds wrong, and why it stops.

use super::memory::Stray;
use crate::isa::Registers;

/// Where in a launch something happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// The instruction's index in its program.
    pub index: usize,
    pub group: [u32; 3],
    pub wave: usize,
    pub lane: Option<usize>,
    /// The wave had begun this many instructions, this one among them.
    pub step: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// An atomic does not race with other atomics.
    Update,
}

/// Where a value that nothing wrote does harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Address,
    Branch,
    Memory,
}

/// The first read of a value that nothing wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unwritten {
    pub index: usize,
    /// Without a register, the value was loaded from LDS or scratch memory.
    pub register: Option<Registers>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    pub address: u32,
    pub own_use: AccessKind,
    pub other: Site,
    pub other_use: AccessKind,
    /// The other access came before a barrier, but had not been waited for.
    pub was_pending: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Stray {
        address: u64,
        size: usize,
        is_write: bool,
        stray: Stray,
    },
    /// The write goes past the LDS that the work-group has.
    OutsideLds {
        address: u64,
        lds_size: usize,
    },
    OutsideScratch {
        address: u64,
        scratch_size: usize,
    },
    Uninitialized {
        sink: Sink,
        origin: Unwritten,
    },
    /// The instruction uses registers that the instruction `load` is still loading.
    EarlyUse {
        load: usize,
        registers: Registers,
    },
    Race(Race),
    /// Another wave has ended without reaching this barrier.
    MissedBarrier {
        ended_wave: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// This is where it happened first.
    pub site: Site,
    pub fault: Fault,
    /// It happened this often at the same instruction.
    pub times: u64,
}

impl Fault {
    /// Compilers and Tensile's generator let a vector load start up to one vector before a tensor,
    /// and use only the part inside. A vector has at most 16 bytes.
    pub fn is_slightly_early_read(&self) -> bool {
        matches!(
            self,
            Self::Stray {
                is_write: false,
                stray: Stray::Outside { offset: -16..0, .. },
                ..
            }
        )
    }
}

impl Finding {
    /// This is equal for the same kind of fault at the same instruction.
    pub fn identity(&self) -> impl Eq + std::hash::Hash + use<> {
        (
            self.site.index,
            std::mem::discriminant(&self.fault),
            self.fault.is_slightly_early_read(),
        )
    }

    pub fn repeats(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StopCause {
    /// The emulator lacks something. The text names it, if it is more than the instruction.
    Unsupported(Option<&'static str>),
    InvalidInstruction,
    /// Execution goes on where no instruction starts.
    LeavesCode,
    Trap,
    /// The instruction limit was reached. The site is the widest loop's branch back.
    Endless {
        limit: u64,
        loop_start: Option<usize>,
    },
    /// The wave waits at a barrier that it has not signalled.
    StuckAtBarrier,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    pub site: Site,
    pub cause: StopCause,
}

impl Stop {
    /// Whether the emulator could not go on, through no fault of the kernel's.
    pub fn is_not_run(&self) -> bool {
        matches!(self.cause, StopCause::Unsupported(_) | StopCause::Cancelled)
    }

    pub fn is_endless(&self) -> bool {
        matches!(self.cause, StopCause::Endless { .. })
    }
}
