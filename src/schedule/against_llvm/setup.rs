//! A processor with a wave size and a mode, as both sides are told of it.

use std::fmt;

use crate::isa::against_llvm::TARGETS;
use crate::isa::{Family, Feature, Instruction, Target};

pub struct Setup {
    pub target: Target,
    pub wave_size: u32,
    pub is_expert: bool,
}

impl Setup {
    /// Returns every one that the processor has.
    pub fn all_of(processor: &str) -> Vec<Self> {
        assert!(TARGETS.contains(&processor));
        let setup = |name: &str, wave_size, is_expert| Self {
            target: name.parse().unwrap(),
            wave_size,
            is_expert,
        };
        let family = setup(processor, 64, false).family();
        let mut all = Vec::new();
        if family != Family::Gfx1250 {
            all.push(setup(processor, 64, false));
        }
        if family.has(Feature::Wave32) {
            all.push(setup(processor, 32, false));
        }
        if family.has(Feature::ExpertMode) {
            all.push(setup(processor, 32, true));
        }
        if family == Family::Gfx90a {
            all.push(setup("gfx90a:xnack+", 64, false));
        }
        all
    }

    pub fn family(&self) -> Family {
        self.target.family()
    }

    pub fn instruction(&self, text: &str) -> Instruction {
        Instruction::new(text, &[], self.family(), self.wave_size)
    }

    /// Returns the flag that gives LLVM's tools the features.
    pub fn attributes(&self) -> String {
        let mut flag = format!("-mattr=+wavefrontsize{}", self.wave_size);
        if !self.family().has(Feature::Interlocks) {
            let has_xnack = !self.target.features().is_empty();
            flag += if has_xnack { ",+xnack" } else { ",-xnack" };
        }
        if self.target.has_register_halves() {
            flag += ",+real-true16";
        }
        flag
    }

    /// Returns the instructions with which LLVM sets a kernel's modes.
    pub fn prologue(&self) -> Vec<Instruction> {
        let mut fields = Vec::new();
        if self.is_expert {
            fields.push("hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2");
        }
        if self.family().has(Feature::ReplayMode) {
            fields.push("hwreg(HW_REG_WAVE_MODE, 25, 1), 1");
        }
        let set = |field| self.instruction(&format!("s_setreg_imm32_b32 {field}"));
        fields.into_iter().map(set).collect()
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.is_expert { " expert" } else { "" };
        write!(f, "{} wave{}{mode}", self.target, self.wave_size)
    }
}
