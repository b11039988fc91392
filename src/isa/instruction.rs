//! One decoded instruction. LLVM's disassembler says what it is, and the table what it does.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::counters::{self, Counter, Returns};
use super::matrix::Matrix;
use super::modifiers::Modifiers;
use super::opcode::DUAL_ISSUE;
use super::operand::HardwareField;
use super::roles::{OperandType, Role, operand_types};
use super::{
    AluCounter, Banks, Class, Condition, Control, Element, Family, Feature, Opcode, Operand,
    Operation, RegisterSet, Registers, Trait, effects, operand,
};

#[derive(Clone, Debug)]
pub struct Instruction {
    /// The text is as LLVM prints it.
    pub text: String,
    /// The name has no suffix for its encoding, such as `_e32` or `_dpp`. It is for messages:
    /// what an instruction does is in `opcode`.
    pub mnemonic: String,
    pub opcode: &'static Opcode,
    /// A dual-issue pair has its two instructions here.
    pub halves: Option<Box<[Instruction; 2]>>,

    /// This is the opcode's class, or `Invalid` if an operand is illegal.
    pub class: Class,
    pub control: Control,
    /// Those written come first. A dual-issue pair has both destinations, then all sources.
    pub operands: Vec<Operand>,
    /// There is one of these for each operand.
    pub types: Vec<OperandType>,
    /// This many of the operands are written.
    pub destinations: usize,
    pub modifiers: Modifiers,
    /// These include what is implicit: vcc, exec, scc, m0, and a destination that accumulates.
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    /// It writes a part of its destination and keeps the rest.
    pub merges: bool,
    pub is_dpp: bool,
    pub matrix: Option<Matrix>,
    /// It raises these counters.
    pub counts: Vec<(Counter, Returns)>,
    /// It waits until each of these counters is at most the number beside it.
    pub waits: Vec<(Counter, u8)>,
}

impl Instruction {
    /// `text` is the disassembler's for `encoding`, or empty if it has none.
    pub fn new(text: &str, encoding: &[u8], family: Family, wave_size: u32) -> Self {
        let text = &without_bank_remarks(text.trim());
        let (code, remark) = text.split_once("/*").unwrap_or((text, ""));
        let mut instruction = match code.split_once(" :: ") {
            Some((first, second)) => Self::pair(
                Self::single(first, family, wave_size),
                Self::single(second, family, wave_size),
            ),
            None => Self::single(code, family, wave_size),
        };
        // The disassembler prints what it can of a word with an illegal operand, and says so in a
        // comment. It does the same for a pattern of DPP that the target does not support.
        let remark = remark.to_ascii_lowercase();
        if text.is_empty() || remark.contains("invalid") || remark.contains("support") {
            instruction.class = Class::Invalid;
        }
        instruction.control = Control::of(&instruction, encoding);
        instruction.text = text.to_string();
        instruction
    }

    /// Returns what it is while these banks are chosen, unless one that it needs is not known.
    pub fn in_banks(&self, banks: Banks, wave_size: u32) -> Option<Self> {
        let mut moved = self.clone();
        if let Some([first, second]) = self.halves.as_deref() {
            moved = Self::pair(
                first.in_banks(banks, wave_size)?,
                second.in_banks(banks, wave_size)?,
            );
            moved.text.clone_from(&self.text);
            return Some(moved);
        }
        moved.operands = banks.operands_of(self)?;
        moved.reads = effects::reads(&moved, wave_size);
        moved.writes = effects::writes(&moved, wave_size);
        Some(moved)
    }

    /// Takes the suffix of its encoding off a name.
    pub fn mnemonic_of(mut name: &str) -> &str {
        for suffix in ["_dpp", "_sdwa", "_e32", "_e64"] {
            name = name.strip_suffix(suffix).unwrap_or(name);
        }
        name
    }

    fn single(text: &str, family: Family, wave_size: u32) -> Self {
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        let mnemonic = Self::mnemonic_of(name);
        let opcode = Opcode::named(mnemonic);
        let (operands, modifiers) = operand::split(rest);
        // LLVM gives the short form of a comparison no suffix.
        let is_dpp = name.ends_with("_dpp") || modifiers.dpp != Default::default();
        let mut instruction = Self {
            text: String::new(),
            mnemonic: mnemonic.to_owned(),
            opcode,
            halves: None,
            class: opcode.class,
            control: Control::Next,
            operands,
            types: Vec::new(),
            destinations: 0,
            modifiers,
            reads: RegisterSet::default(),
            writes: RegisterSet::default(),
            merges: false,
            is_dpp,
            matrix: None,
            counts: Vec::new(),
            waits: Vec::new(),
        };
        instruction.destinations = effects::destinations(&instruction, family);
        instruction.types = operand_types(&instruction);
        for (operand, OperandType { role, .. }) in
            instruction.operands.iter_mut().zip(&instruction.types)
        {
            // The fields of an encoding are printed in hex too, and are no literals.
            if let Operand::Literal(number) = *operand
                && *role != Role::Source
            {
                *operand = Operand::Integer(number);
            }
        }
        instruction.reads = effects::reads(&instruction, wave_size);
        instruction.writes = effects::writes(&instruction, wave_size);
        instruction.merges = effects::merges(&instruction);
        instruction.matrix = Matrix::of(&instruction, family);
        instruction.counts = counters::raised_by(&instruction, family);
        instruction.waits = counters::awaited_by(&instruction, family);
        instruction
    }

    fn pair(first: Self, second: Self) -> Self {
        // A pair is unknown if either half is.
        if first.operation() == Operation::Unknown {
            return first;
        }
        if second.operation() == Operation::Unknown {
            return second;
        }
        let mut pair = first.clone();
        pair.opcode = &DUAL_ISSUE;
        let splits = [first.destinations, second.destinations];
        pair.operands = results_first([&first.operands, &second.operands], splits);
        pair.types = results_first([&first.types, &second.types], splits);
        pair.destinations += second.destinations;
        pair.reads.add(&second.reads);
        pair.writes.add(&second.writes);
        pair.halves = Some(Box::new([first, second]));
        pair
    }

    pub fn operation(&self) -> Operation {
        self.opcode.operation
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.opcode.has(wanted)
    }

    /// Matrix and transcendental instructions count as VALU too.
    pub fn is_valu(&self) -> bool {
        matches!(
            self.class,
            Class::Valu | Class::Transcendental | Class::Matrix
        )
    }

    /// Whether it is a vector comparison that writes EXEC.
    pub fn is_cmpx(&self) -> bool {
        self.is_valu() && self.has(Trait::WritesExec)
    }

    pub fn is_vector_memory(&self) -> bool {
        matches!(self.class, Class::VectorMemory | Class::Flat)
    }

    /// Whether it moves VGPRs to or from memory, LDS or an export.
    pub fn is_lane_access(&self) -> bool {
        self.is_vector_memory() || matches!(self.class, Class::Lds | Class::Export)
    }

    /// Whether it issues only when all earlier VALU instructions have written their VGPRs. An
    /// access does so outside expert mode.
    pub fn waits_for_valu_results(&self) -> bool {
        self.is_lane_access() || AluCounter::VectorResults.awaited_by(self) == Some(0)
    }

    /// Whether it issues only once a running MFMA is done. LLVM says that of dot products and
    /// transcendentals too, but published measurements bear it out only for packed f32.
    pub fn waits_for_mfma(&self, family: Family) -> bool {
        let is_packed = self.class == Class::Valu && self.has(Trait::Packed);
        let is_on_f32 = self.opcode.element == Some(Element::Float(32));
        family.has(Feature::Cdna3Hazards) && is_packed && is_on_f32
    }

    /// Whether the wave may stand still here until others have come.
    pub fn is_barrier(&self) -> bool {
        matches!(
            self.operation(),
            Operation::Barrier | Operation::WaitAtBarrier
        )
    }

    /// Whether it changes what later vector instructions do, other than through their operands.
    pub fn sets_mode(&self) -> bool {
        matches!(
            self.operation(),
            Operation::SetHardwareRegister
                | Operation::SetRoundMode
                | Operation::SetDenormMode
                | Operation::SetVectorSkip
                | Operation::AllocateVgprs
                | Operation::LoadMatrixScale
        )
    }

    /// Whether it runs on the scalar ALU and takes no floats.
    pub fn is_scalar_integer(&self) -> bool {
        self.class == Class::Salu && !self.opcode.element.is_some_and(Element::is_float)
    }

    /// Whether it is a scalar load from the address in its first source.
    pub fn is_scalar_pointer_load(&self) -> bool {
        self.class == Class::ScalarMemory
            && self.operation() == Operation::Load
            && !self.has(Trait::Buffer)
            && !self.has(Trait::Scratch)
    }

    /// For a branch on SCC, returns the value with which it is taken.
    pub fn branches_if_scc_is(&self) -> Option<bool> {
        match self.operation() {
            Operation::BranchIf(Condition::SccSet) => Some(true),
            Operation::BranchIf(Condition::SccClear) => Some(false),
            _ => None,
        }
    }

    /// Whether it raises a counter, as every access to memory does.
    pub fn is_counted(&self) -> bool {
        !self.counts.is_empty()
    }

    /// Returns the count to which it waits for a counter to fall.
    pub fn awaited_count(&self, wanted: Counter) -> Option<u8> {
        let (_, count) = self.waits.iter().find(|(counter, _)| *counter == wanted)?;
        Some(*count)
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self.operation(), Operation::Atomic(_))
    }

    /// Whether it moves data between memory and LDS, past the registers.
    pub fn is_lds_dma(&self) -> bool {
        self.has(Trait::LdsDma) || (self.is_vector_memory() && self.modifiers.lds)
    }

    /// Returns the first operand that has this role.
    pub fn operand_for(&self, role: Role) -> Option<&Operand> {
        let index = self.types.iter().position(|one| one.role == role)?;
        self.operands.get(index)
    }

    pub fn registers_for(&self, role: Role) -> Option<Registers> {
        self.operand_for(role)?.registers()
    }

    pub fn register_operand(&self, index: usize) -> Option<Registers> {
        self.operands.get(index)?.registers()
    }

    /// Returns the registers that are written out as operands, destinations first.
    pub fn named_registers(&self) -> impl Iterator<Item = Registers> {
        self.operands.iter().filter_map(Operand::registers)
    }

    pub fn written_operands(&self) -> impl Iterator<Item = Registers> {
        self.operands
            .iter()
            .take(self.destinations)
            .filter_map(Operand::registers)
    }

    pub fn source_operands(&self) -> impl Iterator<Item = Registers> {
        self.operands
            .iter()
            .skip(self.destinations)
            .filter_map(Operand::registers)
    }

    /// Returns the bits that `s_setreg` or `s_getreg` names.
    pub fn hardware_field(&self) -> Option<HardwareField<'_>> {
        self.operands.iter().find_map(Operand::hardware_field)
    }

    pub fn written_hardware_field(&self) -> Option<HardwareField<'_>> {
        if self.operation() != Operation::SetHardwareRegister {
            return None;
        }
        self.hardware_field()
    }

    pub(super) fn has_named_operand(&self, name: &str) -> bool {
        self.operands
            .iter()
            .any(|operand| operand.name() == Some(name))
    }
}

/// llvm-objdump follows the banks of gfx1250 on its own, and writes `v1 /*v257*/`.
fn without_bank_remarks(text: &str) -> Cow<'_, str> {
    static REMARK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" /\*v[\[0-9][^*]*\*/").expect("the pattern is valid"));
    if !text.contains('*') {
        return Cow::Borrowed(text);
    }
    REMARK.replace_all(text, "")
}

/// Joins the lists of a pair's halves, each of which starts with this many results.
fn results_first<T: Clone>(halves: [&[T]; 2], results: [usize; 2]) -> Vec<T> {
    let (first_results, first_sources) = halves[0].split_at(results[0]);
    let (second_results, second_sources) = halves[1].split_at(results[1]);
    [first_results, second_results, first_sources, second_sources].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_gfx11(text: &str) -> Instruction {
        Instruction::new(text, &[0; 4], Family::Gfx11, 32)
    }

    #[test]
    fn a_pair_keeps_both_halves() {
        let pair = on_gfx11("v_dual_mov_b32 v0, v1 :: v_dual_fmac_f32 v3, v4, v5");
        assert_eq!(pair.operation(), Operation::DualIssue);
        let [first, second] = *pair.halves.unwrap();
        assert_eq!(first.operation(), Operation::Move);
        assert_eq!(second.operation(), Operation::FusedMultiplyAdd);
        assert_eq!(second.register_operand(0), Some(Registers::vector(3, 1)));
    }

    #[test]
    fn nothing_is_guessed_of_an_opcode_without_a_row() {
        for text in [
            "v_add_f128 v0, v1, v2",
            "v_dual_mov_b32 v0, v1 :: v_dual_new_f32 v3, v4",
        ] {
            let unknown = on_gfx11(text);
            assert_eq!(unknown.operation(), Operation::Unknown);
            assert_eq!(unknown.control, Control::Unknown);
            assert_eq!(unknown.reads.len() + unknown.writes.len(), 0);
        }
    }
}
