//! The dependencies between two instructions that the hardware does not wait for. They come from
//! the ISA guides' tables and from LLVM's hazard recognizer, and are tested against the latter.

mod after_matrix;
mod after_salu;
mod after_valu;
mod gap;
mod interlocked;
mod separate_accumulators;

pub use gap::Gap;

use super::matrix::Unit;
use super::{
    AluCounter, Class, Family, Feature, Instruction, Operand, Operation, Registers, Role, Trait,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    /// This counts wait states or, from gfx10 on, VALU instructions.
    pub needed: u8,
    /// The second instruction depends on the first through these.
    pub registers: Option<Registers>,
    pub kind: Kind,
    pub basis: Basis,
    pub remedy: Remedy,
}

/// What the second instruction of a hazard does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Reads,
    Overwrites,
    /// It overwrites what the first has yet to read.
    OverwritesSource,
    /// It uses the same hardware register.
    Mode,
    /// It only comes after the first.
    Follows,
}

/// Who asks for a wait. The gravest is last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// LLVM pads for no known fault, and shipped kernels do not.
    Caution,
    /// LLVM works around a fault of the hardware that no guide lists.
    Fault,
    /// A guide asks for it, yet kernels in production work without.
    Disputed,
    Guide,
}

/// What to put between the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    Nops,
    VectorNops,
    /// The hardware drops `v_nop` too early to help, so it takes a real VALU instruction.
    VectorMove,
    Wait(AluCounter),
    /// It takes `s_wait_xcnt`.
    WaitForAddresses,
}

impl Remedy {
    /// Writes the instruction, if the remedy is a wait.
    pub fn wait_text(self, family: Family) -> Option<String> {
        match self {
            Self::Wait(counter) => Some(counter.wait_text(family)),
            Self::WaitForAddresses => Some("s_wait_xcnt 0".to_owned()),
            Self::Nops | Self::VectorNops | Self::VectorMove => None,
        }
    }
}

/// No hazard needs more wait states than this.
pub const MAX_REACH: u8 = 20;

/// Returns the most that any instruction after this one has to wait.
pub fn reach(first: &Instruction, family: Family) -> u8 {
    if family.has(Feature::Interlocks) {
        return interlocked::reach(first, family);
    }
    match first.class {
        Class::Matrix => match &first.matrix {
            Some(matrix) if matrix.unit == Unit::Double => 19,
            Some(matrix) => matrix.passes + 4,
            None => 0,
        },
        Class::Valu | Class::Transcendental if first.writes.has_scalars() => 5,
        Class::Valu | Class::Transcendental => 3,
        Class::VectorMemory | Class::Flat if wide_store_data(first).is_some() => 2,
        Class::VectorMemory | Class::Flat | Class::Lds if first.destinations > 0 => 2,
        Class::Salu if after_salu::set_register(first).is_some() => 2,
        Class::Salu if first.writes.overlaps(Registers::M0) => 1,
        _ => 0,
    }
}

/// Returns the wait states that an instruction gives.
pub fn wait_states(instruction: &Instruction) -> u8 {
    if instruction.class != Class::Nop {
        return 1;
    }
    let count = instruction.operands.first().and_then(Operand::integer);
    (count.unwrap_or(0) & 15) as u8 + 1
}

/// Adds to `found` each hazard of `second` after `first` that the gap between them leaves open.
pub fn between(
    first: &Instruction,
    second: &Instruction,
    gap: &Gap,
    family: Family,
    found: &mut Vec<Hazard>,
) {
    let mut pair = Pair {
        first,
        second,
        gap,
        family,
        found,
    };
    if family.has(Feature::Interlocks) {
        pair.with_interlocks();
    } else if first.is_lane_access() {
        pair.after_access();
    } else if first.class == Class::Salu {
        pair.after_salu();
    } else if let Some(matrix) = &first.matrix {
        pair.after_matrix(matrix);
    } else if pair.is_dependent() || first.writes.overlaps(Registers::EXEC) {
        pair.after_valu();
    }
}

/// Two instructions, and the hazards found between them so far.
struct Pair<'a> {
    first: &'a Instruction,
    second: &'a Instruction,
    gap: &'a Gap,
    family: Family,
    found: &'a mut Vec<Hazard>,
}

impl Pair<'_> {
    /// Notes a hazard from a guide, if there are registers that it goes through.
    fn need(&mut self, needed: u8, kind: Kind, registers: Option<Registers>) {
        self.need_by(Basis::Guide, needed, kind, registers);
    }

    fn need_by(&mut self, basis: Basis, needed: u8, kind: Kind, registers: Option<Registers>) {
        let Some(through) = registers else {
            return;
        };
        if kind == Kind::OverwritesSource || self.gap.fresh.overlaps(through) {
            self.note(basis, needed, kind, registers);
        } else if !self.gap.holds.replacing_mfma {
            // LLVM pads even where the result has been replaced, unless by another MFMA.
            self.note(Basis::Caution, needed, kind, registers);
        }
    }

    fn note(&mut self, basis: Basis, needed: u8, kind: Kind, registers: Option<Registers>) {
        if needed > self.gap.count {
            self.found.push(Hazard {
                needed,
                registers,
                kind,
                basis,
                remedy: self.remedy(),
            });
        }
    }

    fn remedy(&self) -> Remedy {
        if !self.family.has(Feature::Interlocks) {
            return Remedy::Nops;
        }
        interlocked::remedy(self.first, self.family)
    }

    fn is_dependent(&self) -> bool {
        let results = &self.first.writes;
        results.intersects(&self.second.reads) || results.intersects(&self.second.writes)
    }

    /// Finds one that the first wrote, and prefers one that nothing has written since.
    fn fresh_among(&self, candidates: impl IntoIterator<Item = Registers>) -> Option<Registers> {
        let mut replaced = None;
        for registers in candidates {
            if self.gap.fresh.overlaps(registers) {
                return Some(registers);
            }
            if self.first.writes.overlaps(registers) {
                replaced = Some(registers);
            }
        }
        replaced
    }

    /// Finds a fresh one among the second's operands with these indices.
    fn fresh_operand(&self, indices: impl IntoIterator<Item = usize>) -> Option<Registers> {
        let indices = indices.into_iter();
        self.fresh_among(indices.filter_map(|index| self.second.register_operand(index)))
    }

    fn fresh_exec(&self) -> Option<Registers> {
        self.fresh_among([Registers::EXEC])
    }

    /// Finds a fresh VGPR or accumulator that the second reads.
    fn fresh_vgpr_read(&self) -> Option<Registers> {
        let per_lane = self
            .second
            .named_registers()
            .filter(|named| named.is_per_lane());
        self.fresh_among(per_lane.filter(|&named| self.second.reads.overlaps(named)))
    }

    /// Finds a fresh VGPR or accumulator that the second writes.
    fn fresh_vgpr_written(&self) -> Option<Registers> {
        self.fresh_among(
            self.second
                .written_operands()
                .filter(|written| written.is_per_lane()),
        )
    }

    /// Finds a fresh one of which the second writes a part, so that it has to read the rest.
    fn fresh_vgpr_merged(&self) -> Option<Registers> {
        if !self.second.merges {
            return None;
        }
        self.fresh_vgpr_written()
    }

    /// Finds one of these VGPRs or accumulators that the second overwrites.
    fn overwritten(&self, sources: impl IntoIterator<Item = Registers>) -> Option<Registers> {
        let mut per_lane = sources.into_iter().filter(|source| source.is_per_lane());
        per_lane.find(|&source| self.second.writes.overlaps(source))
    }

    fn after_access(&mut self) {
        if self.second.is_dpp {
            self.before_dpp_by_llvm();
        }
        if !self.second.is_valu() || !self.first.is_vector_memory() {
            return;
        }
        let needed = if self.family.has(Feature::Cdna3Hazards) {
            2
        } else {
            1
        };
        let data = self.overwritten(wide_store_data(self.first));
        self.need(needed, Kind::OverwritesSource, data);
    }
}

fn is_sparse(instruction: &Instruction) -> bool {
    instruction.operation() == Operation::SparseMatrixMultiply
}

/// Returns the data of a store of more than 64 bits, which is read late.
fn wide_store_data(store: &Instruction) -> Option<Registers> {
    let has_data = store.operation() == Operation::Store || store.is_atomic();
    if !has_data || store.has(Trait::Image) {
        return None;
    }
    if store.registers_for(Role::Offset).is_some() {
        return None;
    }
    let data = store
        .registers_for(Role::Data)
        .or(store.registers_for(Role::Result))?;
    (data.count > 2 && data.is_per_lane()).then_some(data)
}
