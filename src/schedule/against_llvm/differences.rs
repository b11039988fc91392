//! Where we differ from LLVM on purpose. docs/hazards.md names each of these.

use super::mir::Form;
use super::padding::Padding;
use super::setup::Setup;
use crate::isa::{Class, Family, Feature, Instruction, Operation, Registers, Trait, Update};

/// Whether the docs promise that its waits are checked.
pub fn is_checked(instruction: &Instruction, setup: &Setup) -> bool {
    let is_gfx1250 = setup.family() == Family::Gfx1250;
    let is_left_out = match instruction.operation() {
        Operation::Export | Operation::Interpolate | Operation::LoadParameter => true,
        Operation::RayStack | Operation::SynchronizeWaves | Operation::QueryImage => true,
        Operation::InvalidateCache | Operation::WriteBackCache | Operation::Prefetch => true,
        Operation::SetIndexing | Operation::Atomic(Update::ArriveAtBarrier) => true,
        // The guide asks for a wait after this, and LLVM never uses it.
        Operation::SetVectorSkip => true,
        // LLVM does not know that one of these reads its destination.
        Operation::PackIntoByte => instruction.has(Trait::Accumulates),
        // The guide asks for waits after every `v_cmpx`, and LLVM overlooks one that it never uses.
        Operation::Classify => instruction.has(Trait::WritesExec),
        // LLVM takes each of these to read its destination.
        Operation::Load if instruction.has(Trait::Formatted) => instruction.merges,
        // LLVM overlooks that the first reads its destination, and that the second writes two.
        Operation::FusedMultiplyAdd => {
            instruction.has(Trait::Packed) && instruction.has(Trait::Accumulates)
        }
        Operation::SwapLanes(_) => is_gfx1250,
        // LLVM checks M0 for this store, and then forgets the accumulators' moves.
        Operation::Store if setup.family() == Family::Gfx908 => instruction.has(Trait::AddsLaneId),
        _ => {
            is_gfx1250
                && instruction.is_vector_memory()
                && instruction.reads.overlaps(Registers::M0)
        }
    };
    !is_left_out && !instruction.modifiers.gds && instruction.class != Class::Invalid
}

/// Whether each difference has a reason. We never pad earlier than LLVM.
pub fn is_known(setup: &Setup, case: &[&Form], ours: &Padding, theirs: &Padding) -> bool {
    let are_ours_first = !ours.items.is_empty() && ours.before < theirs.before;
    if theirs.items.is_empty() || are_ours_first {
        return false;
    }
    let place = Place {
        setup,
        earlier: &case[..theirs.before],
        user: &case[theirs.before].ours,
        has_wait: theirs.items.keys().any(|name| is_counter(name)),
    };
    let nothing = Padding::default();
    let ours = if ours.before == theirs.before {
        ours
    } else {
        &nothing
    };
    let mut names = ours.items.keys().chain(theirs.items.keys());
    names.all(|name| place.explains(name, ours.items.get(name), theirs.items.get(name)))
}

fn is_counter(name: &str) -> bool {
    name.ends_with("cnt") && name != "xcnt"
}

/// Where LLVM pads.
struct Place<'a> {
    setup: &'a Setup,
    earlier: &'a [&'a Form],
    user: &'a Instruction,
    has_wait: bool,
}

impl Place<'_> {
    fn explains(&self, name: &str, ours: Option<&u8>, theirs: Option<&u8>) -> bool {
        match name {
            _ if ours == theirs => true,
            // LLVM adds its waits first. Each is a wait state, and shows that sources were read.
            "s_nop" | "xcnt" | "AccessSources" if self.has_wait => true,
            // Where a counter has accesses of several kinds, LLVM gives up on their order.
            _ if is_counter(name) && ours.is_some() => theirs == Some(&0),
            "loadcnt" => self.writes_half_by_op_sel(),
            // A transcendental has read its SGPR by the time that another instruction issues.
            "v_nop" => ours.is_none() && self.overwrites_only_sgprs(),
            "lgkmcnt" | "dscnt" => self.overwrites_lds_read(),
            "SgprsFromSalu" | "SgprsFromValu" | "VccFromValu" => {
                ours.is_none() && self.is_before_reader()
            }
            _ => false,
        }
    }

    /// LDS answers in order, so one read from it may overwrite another without a wait.
    fn overwrites_lds_read(&self) -> bool {
        let mut reads = self
            .earlier
            .iter()
            .filter(|form| form.ours.class == Class::Lds);
        self.user.class == Class::Lds
            && reads.any(|form| form.ours.writes.intersects(&self.user.writes))
    }

    /// The assembler gives these LLVM's opcode for whole registers, which waits for either half.
    fn writes_half_by_op_sel(&self) -> bool {
        let has_half_load = self
            .earlier
            .iter()
            .any(|form| form.ours.has(Trait::HalfRegister));
        let is_gfx1250 = self.setup.family() == Family::Gfx1250;
        is_gfx1250 && has_half_load && self.user.modifiers.op_sel.is_some()
    }

    fn overwrites_only_sgprs(&self) -> bool {
        let producer = &self.earlier[self.earlier.len() - 1].ours;
        producer.class == Class::Transcendental
            && producer.reads.intersects(&self.user.writes.scalars())
            && !producer.writes.intersects(&self.user.reads)
    }

    /// On gfx11 LLVM waits straight after the write to a lane mask, and we before its reader.
    fn is_before_reader(&self) -> bool {
        let writer = &self.earlier[self.earlier.len() - 1].ours;
        let can_be_early =
            self.user.is_valu() || (self.user.class == Class::Salu && !writer.is_valu());
        let is_read = writer
            .written_operands()
            .any(|written| self.user.reads.overlaps(written));
        self.setup.family().has(Feature::MaskWriteHazard) && !(can_be_early && is_read)
    }
}
