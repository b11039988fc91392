//! What the hardware puts into SGPRs before a kernel starts.

use super::Descriptor;
use super::descriptor::{PROPERTIES, RSRC2};
use crate::isa::{Family, Feature, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    PrivateSegmentBuffer,
    DispatchPointer,
    QueuePointer,
    KernargPointer,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
    PreloadedArguments,
    WorkGroupIdX,
    WorkGroupIdY,
    WorkGroupIdZ,
    WorkGroupInfo,
    ScratchWaveOffset,
}

impl Input {
    /// Most are named as in the directive that enables them.
    pub fn name(self) -> &'static str {
        match self {
            Self::PrivateSegmentBuffer => "private_segment_buffer",
            Self::DispatchPointer => "dispatch_ptr",
            Self::QueuePointer => "queue_ptr",
            Self::KernargPointer => "kernarg_segment_ptr",
            Self::DispatchId => "dispatch_id",
            Self::FlatScratchInit => "flat_scratch_init",
            Self::PrivateSegmentSize => "private_segment_size",
            Self::PreloadedArguments => "preloaded arguments",
            Self::WorkGroupIdX => "workgroup_id_x",
            Self::WorkGroupIdY => "workgroup_id_y",
            Self::WorkGroupIdZ => "workgroup_id_z",
            Self::WorkGroupInfo => "workgroup_info",
            Self::ScratchWaveOffset => "private_segment_wavefront_offset",
        }
    }
}

/// SGPRs that hold an input when the kernel starts.
#[derive(Clone, Copy, Debug)]
pub struct InitialSgprs {
    pub registers: Registers,
    pub input: Input,
}

/// These are the user SGPRs in their order, each with its number of registers. The bit of
/// `PROPERTIES` that enables one is its index here.
const USER_SGPRS: [(Input, u16); 7] = [
    (Input::PrivateSegmentBuffer, 4),
    (Input::DispatchPointer, 2),
    (Input::QueuePointer, 2),
    (Input::KernargPointer, 2),
    (Input::DispatchId, 2),
    (Input::FlatScratchInit, 2),
    (Input::PrivateSegmentSize, 1),
];

impl Descriptor {
    pub fn kernarg_pointer(&self) -> Option<Registers> {
        let mut inputs = self.user_inputs().into_iter();
        let pointer = inputs.find(|initial| initial.input == Input::KernargPointer)?;
        Some(pointer.registers)
    }

    pub fn initial_sgprs(&self, family: Family) -> Vec<InitialSgprs> {
        let mut all = self.user_inputs();
        for (index, input) in (self.user_sgprs(family)..).zip(self.system_inputs(family)) {
            all.push(InitialSgprs {
                registers: Registers::scalar(index, 1),
                input,
            });
        }
        all
    }

    fn user_inputs(&self) -> Vec<InitialSgprs> {
        let mut inputs = Vec::new();
        let mut next = 0;
        for (bit, (input, count)) in (0..).zip(USER_SGPRS) {
            if self.is_set(PROPERTIES, bit) {
                inputs.push(InitialSgprs {
                    registers: Registers::scalar(next, count),
                    input,
                });
                next += count;
            }
        }
        let preloaded = self.preload().words;
        if preloaded > 0 {
            inputs.push(InitialSgprs {
                registers: Registers::scalar(next, preloaded),
                input: Input::PreloadedArguments,
            });
        }
        inputs
    }

    /// These follow the user SGPRs, and take one register each.
    fn system_inputs(&self, family: Family) -> Vec<Input> {
        let mut inputs = Vec::new();
        if !family.has(Feature::ArchitectedSgprs) {
            let ids = [
                Input::WorkGroupIdX,
                Input::WorkGroupIdY,
                Input::WorkGroupIdZ,
            ];
            for (id, is_enabled) in ids.into_iter().zip(self.work_group_ids()) {
                if is_enabled {
                    inputs.push(id);
                }
            }
        }
        if self.is_set(RSRC2, 10) {
            inputs.push(Input::WorkGroupInfo);
        }
        if self.is_set(RSRC2, 0) && !family.has(Feature::ArchitectedScratch) {
            inputs.push(Input::ScratchWaveOffset);
        }
        inputs
    }
}
