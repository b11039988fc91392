//! The dependencies that the hardware does not wait for, from the ISA guides' tables. The numbers are tested
//! against LLVM's hazard recognizer.

use super::matrix::{Matrix, Unit};
use super::{Class, Family, Instruction, Operand, RegisterSet, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    /// Wait states or, from gfx10 on, VALU instructions.
    pub needed: u8,
    /// Through which the second instruction depends on the first.
    pub registers: Option<Registers>,
    /// What the second instruction does, as in "reads it as an address".
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Reads,
    Overwrites,
    /// Overwrites what the first has yet to read.
    OverwritesSource,
    /// Uses the same hardware register.
    Mode,
    /// LLVM pads for it, and the ISA guide does not ask for that, or the second is too slow to do harm.
    Doubtful,
}

/// The most that any instruction after this one has to wait.
pub fn reach(first: &Instruction, family: Family) -> u8 {
    if family >= Family::Gfx10 {
        return match first.class {
            Class::Transcendental if family == Family::Gfx11 => 6,
            _ => u8::from(first.class == Class::Matrix || first.is(&["v_cmpx"])),
        };
    }
    match first.class {
        Class::Matrix => first.matrix.as_ref().map_or(0, |matrix| {
            if matrix.unit == Unit::Double {
                19
            } else {
                matrix.passes + 4
            }
        }),
        _ if first.is_valu() && first.writes.has_scalars() => 5,
        _ if first.is_valu() => 3,
        Class::VectorMemory | Class::Flat => 2 * u8::from(wide_store_data(first).is_some()),
        Class::Salu if first.is(&["s_setreg", "s_setvskip"]) => 2,
        Class::Salu => first.writes.overlaps(Registers::M0).into(),
        _ => 0,
    }
}

/// How far an instruction in between brings the wait.
pub fn covers(between: &Instruction, family: Family) -> u8 {
    match between.class {
        _ if family >= Family::Gfx10 => between.is_valu().into(),
        Class::Nop => between
            .operands
            .first()
            .and_then(Operand::integer)
            .map_or(1, |count| (count & 15) as u8 + 1),
        _ => 1,
    }
}

/// Whether an instruction in between ends a hazard whatever the count.
pub fn ends_wait(first: &Instruction, between: &Instruction, family: Family) -> bool {
    let waits_for_valu = |operand: &Operand| {
        operand.name() == Some("depctr_va_vdst(0)")
            || operand.integer().is_some_and(|bits| bits >> 12 & 15 == 0)
    };
    family >= Family::Gfx10
        && first.class == Class::Transcendental
        && (between.is_vector_memory()
            || matches!(between.class, Class::Lds | Class::Export)
            || (between.is(&["s_waitcnt_depctr", "s_wait_alu"])
                && between.operands.iter().any(waits_for_valu)))
}

/// The data of a store of more than 64 bits, which is read late.
fn wide_store_data(store: &Instruction) -> Option<Registers> {
    let is_buffer = store.is(&["buffer_", "tbuffer_"]);
    let has_offset_register = || store.operands.last().and_then(Operand::registers).is_some();
    if !(store.mnemonic.contains("_store") || store.mnemonic.contains("_atomic"))
        || store.is(&["image_"])
        || (is_buffer && has_offset_register())
    {
        return None;
    }
    store
        .register_operand(if is_buffer { 0 } else { store.destinations + 1 })
        .filter(|data| data.count > 2 && data.is_per_lane())
}

struct Pair<'a> {
    first: &'a Instruction,
    second: &'a Instruction,
    /// What the first wrote and nothing has written since.
    fresh: &'a RegisterSet,
    family: Family,
    worst: Option<Hazard>,
}

/// The longest wait that `second` needs after `first`.
pub fn between(
    first: &Instruction,
    second: &Instruction,
    fresh: &RegisterSet,
    family: Family,
) -> Option<Hazard> {
    let mut pair = Pair {
        first,
        second,
        fresh,
        family,
        worst: None,
    };
    let is_dependent = fresh.intersects(&second.reads) || fresh.intersects(&second.writes);
    match (first.class, &first.matrix) {
        _ if family >= Family::Gfx10 => pair.on_rdna(),
        (Class::VectorMemory | Class::Flat, _) => pair.after_store(),
        (Class::Salu, _) => pair.after_salu(),
        (_, Some(matrix))
            if family.has_unified_registers()
                && (is_dependent || first.reads.intersects(&second.writes)) =>
        {
            pair.after_matrix(matrix)
        }
        (_, None) if is_dependent || fresh.overlaps(Registers::EXEC) => pair.after_valu(),
        _ => {}
    }
    pair.worst
}

impl Pair<'_> {
    fn need(&mut self, needed: u8, kind: Kind, registers: Option<Registers>) {
        let rank = |hazard: &Hazard| (hazard.kind != Kind::Doubtful, hazard.needed);
        let hazard = Hazard {
            needed,
            registers,
            kind,
        };
        if needed > 0
            && (registers.is_some() || kind == Kind::Mode)
            && self.worst.is_none_or(|worst| rank(&worst) < rank(&hazard))
        {
            self.worst = Some(hazard);
        }
    }

    fn fresh_among(&self, candidates: impl IntoIterator<Item = Registers>) -> Option<Registers> {
        candidates
            .into_iter()
            .find(|&registers| self.fresh.overlaps(registers))
    }

    /// A fresh VGPR or accumulator that the second reads.
    fn lanes_read(&self) -> Option<Registers> {
        let is_read = |registers: &Registers| {
            registers.is_per_lane() && self.second.reads.overlaps(*registers)
        };
        self.fresh_among(self.second.named_registers().filter(is_read))
    }

    fn lanes_written(&self) -> Option<Registers> {
        self.fresh_among(
            self.second
                .written_operands()
                .filter(|registers| registers.is_per_lane()),
        )
    }

    fn is_cdna3(&self) -> bool {
        matches!(self.family, Family::Gfx942 | Family::Gfx950)
    }

    fn after_store(&mut self) {
        let data = wide_store_data(self.first)
            .filter(|&data| self.second.is_valu() && self.second.writes.overlaps(data));
        self.need(1 + u8::from(self.is_cdna3()), Kind::OverwritesSource, data);
    }

    fn after_salu(&mut self) {
        fn hardware_register(instruction: &Instruction) -> Option<&str> {
            let named = instruction
                .operands
                .iter()
                .find_map(|operand| operand.name()?.strip_prefix("hwreg("));
            named
                .and_then(|fields| fields.split([',', ')']).next())
                .or(instruction.is(&["s_setvskip"]).then_some("HW_REG_MODE"))
        }
        let (first, second) = (self.first, self.second);
        if first.is(&["s_setreg", "s_setvskip"])
            && second.is(&["s_setreg", "s_getreg"])
            && hardware_register(first) == hardware_register(second)
        {
            self.need(2, Kind::Mode, None);
        }
        let names_m0 = second
            .named_registers()
            .any(|registers| registers == Registers::M0);
        if second.reads.overlaps(Registers::M0)
            && !names_m0
            && !second.is(&["v_movrel", "v_swaprel"])
        {
            // The guides do not list a buffer load, and shipped kernels leave no room before one.
            let kind = if second.is(&["buffer_load"]) {
                Kind::Doubtful
            } else {
                Kind::Reads
            };
            self.need(1, kind, self.fresh_among([Registers::M0]));
        }
    }

    fn after_valu(&mut self) {
        let (first, second, family) = (self.first, self.second, self.family);
        let scalar_read = self.fresh_among(
            second
                .source_operands()
                .filter(|registers| !registers.is_per_lane()),
        );
        let (vcc, exec) = (
            self.fresh_among([Registers::VCC]),
            self.fresh_among([Registers::EXEC]),
        );
        let (read, written) = (self.lanes_read(), self.lanes_written());
        let selects_lane = second.is(&["v_readlane", "v_writelane"]);
        let names = |source: &str| {
            second
                .operands
                .iter()
                .any(|operand| operand.name() == Some(source))
        };

        if second.is_vector_memory() {
            self.need(5, Kind::Reads, scalar_read);
            self.need(5, Kind::Doubtful, exec);
        }
        if first.is(&["v_dot"]) && family.has_unified_registers() {
            let accumulator =
                if second.reads.intersects(&second.writes) && second.operands.len() == 3 {
                    0
                } else {
                    3
                };
            let factors = (0..second.operands.len())
                .skip(1)
                .filter(|&index| index != accumulator)
                .filter_map(|index| second.register_operand(index));
            let is_same = first.mnemonic == second.mnemonic;
            self.need(
                3,
                Kind::Reads,
                if is_same {
                    self.fresh_among(factors)
                } else {
                    read
                },
            );
            self.need(
                3,
                Kind::Overwrites,
                written.filter(|_| !is_same && second.is_valu()),
            );
        }
        if !second.is_valu() {
            return;
        }
        self.need(
            4,
            Kind::Reads,
            self.fresh_among(second.register_operand(2).filter(|_| selects_lane)),
        );
        self.need(4, Kind::Reads, vcc.filter(|_| second.is(&["v_div_fmas"])));
        self.need(
            5,
            Kind::Reads,
            vcc.filter(|_| names("src_vccz"))
                .or(exec.filter(|_| names("src_execz"))),
        );
        if second.is_dpp {
            // Only the first source goes across lanes.
            self.need(
                2,
                Kind::Reads,
                self.fresh_among(
                    second
                        .source_operands()
                        .take(1)
                        .filter(|source| source.is_per_lane()),
                ),
            );
            self.need(2, Kind::Doubtful, read.or(written));
            self.need(5, Kind::Reads, exec);
        }
        if second.class == Class::Matrix && family >= Family::Gfx908 {
            self.need(2, Kind::Reads, read);
            self.need(4, Kind::Reads, exec);
        }
        if !self.is_cdna3() {
            return;
        }
        // The guide asks for no wait before a carry or a lane mask, though LLVM pads there too.
        let mask = second
            .is(&["v_cndmask", "v_addc", "v_subb"])
            .then(|| second.operands.last()?.registers())
            .flatten();
        self.need(
            2,
            Kind::Reads,
            self.fresh_among(
                second
                    .source_operands()
                    .filter(|&registers| !registers.is_per_lane() && Some(registers) != mask),
            ),
        );
        if selects_lane || second.is(&["v_readfirstlane"]) {
            self.need(4, Kind::Reads, exec);
            self.need(
                1,
                Kind::Reads,
                read.filter(|_| !second.is(&["v_writelane"])),
            );
        }
        if first.class == Class::Transcendental && second.class != Class::Transcendental {
            self.need(1, Kind::Reads, read);
        }
        if moves_result(first) {
            self.need(1, Kind::Reads, read);
            self.need(1, Kind::Doubtful, written);
        }
        if second.is(&["v_permlane"]) {
            self.need(2, Kind::Reads, read);
            self.need(4, Kind::Reads, exec);
        }
    }

    fn after_matrix(&mut self, matrix: &Matrix) {
        let (first, second, passes) = (self.first, self.second, matrix.passes);
        let (is_cdna3, is_gfx950) = (self.is_cdna3(), self.family == Family::Gfx950);
        let is_memory =
            second.is_vector_memory() || matches!(second.class, Class::Lds | Class::Export);
        let result_ready = match matrix.unit {
            Unit::Double if matrix.shape[0] == 4 => 6,
            Unit::Double => {
                if is_gfx950 {
                    19
                } else {
                    11
                }
            }
            Unit::Single if is_cdna3 => passes + 2,
            _ => passes + 3 + u8::from(is_gfx950 && passes > 2),
        };
        let Some(next) = &second.matrix else {
            let ready = match matrix.unit {
                Unit::Double if is_memory => {
                    if matrix.shape[0] == 4 {
                        9
                    } else {
                        18
                    }
                }
                _ => result_ready,
            };
            self.need(ready, Kind::Reads, self.lanes_read());
            // A load takes far longer than any matrix instruction.
            let kind = |certain: Kind| if is_memory { Kind::Doubtful } else { certain };
            self.need(
                if matrix.unit == Unit::Double {
                    result_ready.min(11)
                } else {
                    result_ready
                },
                kind(Kind::Overwrites),
                self.lanes_written(),
            );
            if matrix.unit == Unit::Xdl || (matrix.unit == Unit::Single && !is_cdna3) {
                let addend = addend(first).filter(|&addend| second.writes.overlaps(addend));
                self.need(passes - 1, kind(Kind::OverwritesSource), addend);
            }
            return;
        };

        let addend = addend(second).filter(|&addend| self.fresh.overlaps(addend));
        let factors = second
            .operands
            .iter()
            .enumerate()
            .skip(1)
            .filter(|&(index, _)| index != 3 || second.is(&["v_smfmac"]));
        self.need(
            result_ready,
            Kind::Reads,
            self.fresh_among(factors.filter_map(|(_, operand)| operand.registers())),
        );
        let is_small_double = |matrix: &Matrix| matrix.unit == Unit::Double && matrix.shape[0] == 4;
        let before_addend = match matrix.unit {
            // The same registers are forwarded.
            _ if addend == first.register_operand(0) => {
                match is_small_double(matrix) && is_small_double(next) {
                    true => 4,
                    false => 2 * u8::from(is_cdna3 && passes == 2),
                }
            }
            Unit::Double if next.unit == Unit::Xdl || (!is_cdna3 && next.unit != Unit::Double) => 0,
            Unit::Double if is_small_double(matrix) => 4,
            Unit::Double => {
                if is_gfx950 {
                    17
                } else {
                    9
                }
            }
            _ if !is_cdna3 => passes + u8::from(next.unit == Unit::Double),
            Unit::Single => {
                if next.unit == Unit::Xdl {
                    0
                } else {
                    passes
                }
            }
            _ => passes + 1 + u8::from(is_gfx950 && (next.unit == Unit::Xdl || passes > 2)),
        };
        self.need(before_addend, Kind::Reads, addend);
    }

    fn on_rdna(&mut self) {
        let (first, second) = (self.first, self.second);
        match first.class {
            Class::Matrix if second.class == Class::Matrix => {
                let inputs = if second.is(&["v_swmmac"]) { 1..4 } else { 1..3 };
                self.need(
                    1,
                    Kind::Reads,
                    self.fresh_among(inputs.filter_map(|index| second.register_operand(index))),
                );
            }
            Class::Transcendental if second.is_valu() => {
                self.need(6, Kind::Doubtful, self.lanes_read())
            }
            Class::Valu if second.is(&["v_permlane"]) && self.family <= Family::Gfx11 => {
                self.need(1, Kind::Doubtful, self.fresh_among([Registers::EXEC]));
            }
            _ => {}
        }
    }
}

/// Matrix C.
fn addend(instruction: &Instruction) -> Option<Registers> {
    instruction.register_operand(if instruction.is(&["v_smfmac"]) { 0 } else { 3 })
}

/// Whether SDWA or `op_sel` puts the result in other bits than the lowest.
fn moves_result(instruction: &Instruction) -> bool {
    let selects_high = instruction
        .modifier("op_sel")
        .is_some_and(|bits| bits.ends_with("1]"));
    instruction
        .modifier("dst_sel")
        .is_some_and(|part| part != "DWORD")
        || (selects_high
            && !instruction.is(&[
                "v_pk_",
                "v_dot",
                "v_fma_mix",
                "v_mad_mix",
                "v_cvt_f32_",
                "v_cvt_scalef32_f32",
                "v_cvt_scalef32_pk_f",
            ]))
        || instruction.is(&["v_fma_mixhi", "v_mad_mixhi"])
}
