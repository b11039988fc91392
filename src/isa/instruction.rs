//! One decoded instruction. LLVM's disassembler says what it is; this says what it does.

use super::counters::{self, Counter, Returns};
use super::matrix::Matrix;
use super::operand::{self, Modifier};
use super::{Family, Operand, RegisterSet, Registers, effects};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Salu,
    ScalarMemory,
    Valu,
    Transcendental,
    Matrix,
    Lds,
    /// Buffer, global, scratch and image accesses.
    VectorMemory,
    /// Goes to LDS or to memory, by its address.
    Flat,
    Export,
    Branch,
    Wait,
    Nop,
    /// Barriers, messages, modes and the like.
    Other,
    /// The word is no instruction of this target.
    Invalid,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Salu => "SALU",
            Self::ScalarMemory => "scalar memory",
            Self::Valu => "VALU",
            Self::Transcendental => "transcendental",
            Self::Matrix => "matrix",
            Self::Lds => "LDS",
            Self::VectorMemory => "vector memory",
            Self::Flat => "flat memory",
            Self::Export => "export",
            Self::Branch => "branch",
            Self::Wait => "wait",
            Self::Nop => "nop",
            Self::Other => "control",
            Self::Invalid => "invalid",
        }
    }
}

/// Where execution goes next. Distances are in bytes from the end of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Next,
    Branch {
        distance: i64,
        is_conditional: bool,
    },
    Call {
        distance: i64,
    },
    /// To the address in a register pair.
    JumpTo(Registers),
    CallTo(Registers),
    End,
    /// In a way that is not modelled.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// As LLVM prints it.
    pub text: String,
    /// Without the suffix of its encoding, such as `_e32` or `_dpp`.
    pub mnemonic: String,

    pub class: Class,
    pub control: Control,
    /// Those written come first. A dual-issue pair has both destinations, then all sources.
    pub operands: Vec<Operand>,
    /// How many of the operands are written.
    pub destinations: usize,
    pub modifiers: Vec<Modifier>,
    /// With what is implicit: vcc, exec, scc, m0, and a destination that accumulates.
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    /// It writes a part of its destination and keeps the rest.
    pub merges: bool,
    pub is_dpp: bool,
    pub matrix: Option<Matrix>,
    /// The counters that it raises.
    pub counts: Vec<(Counter, Returns)>,
    /// What it waits for: a counter, and the most that may then be outstanding.
    pub waits: Vec<(Counter, u8)>,
}

/// Inlined, so that each prefix is compared as a constant.
#[inline(always)]
pub(super) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

fn class_of(mnemonic: &str) -> Class {
    const TRANSCENDENTAL: [&str; 9] = [
        "v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_", "v_tanh_", "v_s_",
    ];
    const SCALAR_MEMORY: [&str; 11] = [
        "s_load_",
        "s_store_",
        "s_buffer_",
        "s_scratch_",
        "s_atomic_",
        "s_dcache_",
        "s_memtime",
        "s_memrealtime",
        "s_atc_",
        "s_gl1_",
        "s_prefetch_",
    ];
    const OTHER: [&str; 19] = [
        "s_barrier",
        "s_sendmsg",
        "s_setprio",
        "s_sleep",
        "s_trap",
        "s_sethalt",
        "s_setkill",
        "s_icache",
        "s_ttrace",
        "s_clause",
        "s_delay_alu",
        "s_wakeup",
        "s_incperf",
        "s_decperf",
        "s_code_end",
        "s_round_mode",
        "s_denorm_mode",
        "s_inst_prefetch",
        "s_set_inst",
    ];
    let is = |prefixes: &[&str]| starts_with_any(mnemonic, prefixes);
    match mnemonic.split('_').next().unwrap_or_default() {
        "v" if is(&["v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"])
            && !is(&["v_mfma_ld_scale"]) =>
        {
            Class::Matrix
        }
        "v" if is(&TRANSCENDENTAL) => Class::Transcendental,
        "v" if is(&["v_illegal"]) => Class::Invalid,
        "v" => Class::Valu,
        "ds" | "lds" => Class::Lds,
        "buffer" | "tbuffer" | "global" | "scratch" | "image" => Class::VectorMemory,
        "flat" => Class::Flat,
        "exp" | "export" => Class::Export,
        "s" if is(&SCALAR_MEMORY) => Class::ScalarMemory,
        "s" if is(&[
            "s_branch",
            "s_cbranch_",
            "s_setpc",
            "s_swappc",
            "s_call_",
            "s_endpgm",
            "s_rfe",
        ]) =>
        {
            Class::Branch
        }
        "s" if is(&["s_wait"]) => Class::Wait,
        "s" if is(&["s_nop"]) => Class::Nop,
        "s" if !is(&OTHER) => Class::Salu,
        _ => Class::Other,
    }
}

impl Instruction {
    /// `text` is the disassembler's for `encoding`, or empty if it has none.
    pub fn new(text: &str, encoding: &[u8], family: Family, wave_size: u32) -> Self {
        let text = text.trim();
        let (code, remark) = text.split_once("/*").unwrap_or((text, ""));
        let (first, second) = code.split_once(" :: ").unwrap_or((code, ""));
        let mut instruction = Self::single(first, family, wave_size);
        if !second.is_empty() {
            let mut other = Self::single(second, family, wave_size);
            instruction.reads.add(&other.reads);
            instruction.writes.add(&other.writes);
            instruction.operands.splice(
                instruction.destinations..instruction.destinations,
                other.operands.drain(..other.destinations),
            );
            instruction.operands.append(&mut other.operands);
            instruction.destinations += other.destinations;
        }
        // The disassembler prints what it can of a word with an illegal operand, and says so in a comment.
        if text.is_empty() || remark.to_ascii_lowercase().contains("invalid") {
            instruction.class = Class::Invalid;
        }
        let words = encoding
            .first_chunk()
            .map_or(0, |&low| i16::from_le_bytes(low));
        instruction.control = instruction.control_with(i64::from(words) * 4);
        Self {
            text: text.to_owned(),
            ..instruction
        }
    }

    /// A name without the suffix of its encoding.
    pub fn mnemonic_of(name: &str) -> &str {
        ["_dpp", "_sdwa", "_e32", "_e64"]
            .iter()
            .fold(name, |name, suffix| name.trim_end_matches(suffix))
    }

    fn single(text: &str, family: Family, wave_size: u32) -> Self {
        let (full_name, rest) = text.split_once(' ').unwrap_or((text, ""));
        let mnemonic = Self::mnemonic_of(full_name);
        let (operands, modifiers) = operand::split(rest);
        let mut instruction = Self {
            text: String::new(),
            mnemonic: mnemonic.to_owned(),

            class: class_of(mnemonic),
            control: Control::Next,
            operands,
            destinations: 0,
            modifiers,
            reads: RegisterSet::default(),
            writes: RegisterSet::default(),
            merges: false,
            is_dpp: full_name.ends_with("_dpp"),
            matrix: None,
            counts: Vec::new(),
            waits: Vec::new(),
        };
        effects::fill_in(&mut instruction, family, wave_size);
        instruction.matrix = Matrix::of(&instruction, family);
        instruction.counts = counters::raised_by(&instruction, family);
        instruction.waits = counters::awaited_by(&instruction, family);
        instruction
    }

    fn control_with(&self, distance: i64) -> Control {
        let pair = |index: usize| self.register_operand(index);
        match self.mnemonic.as_str() {
            _ if self.class == Class::Invalid => Control::End,
            // Trap 2 is abort; the others come back.
            "s_trap" if self.operands.first() == Some(&Operand::Integer(2)) => Control::End,
            "s_code_end" => Control::End,
            "s_add_pc_i64" | "s_set_pc_i64" | "s_swap_pc_i64" => Control::Unknown,
            name if name.starts_with("s_subvector_loop") => Control::Branch {
                distance,
                is_conditional: true,
            },
            _ if self.class != Class::Branch => Control::Next,
            "s_branch" => Control::Branch {
                distance,
                is_conditional: false,
            },
            "s_call_b64" | "s_call_i64" => Control::Call { distance },
            "s_setpc_b64" => pair(0).map_or(Control::Unknown, Control::JumpTo),
            "s_swappc_b64" => pair(1).map_or(Control::Unknown, Control::CallTo),
            name if name.starts_with("s_endpgm") => Control::End,
            name if name.ends_with("_fork")
                || name.ends_with("_join")
                || name.starts_with("s_rfe") =>
            {
                Control::Unknown
            }
            _ => Control::Branch {
                distance,
                is_conditional: true,
            },
        }
    }

    #[inline(always)]
    pub fn is(&self, prefixes: &[&str]) -> bool {
        starts_with_any(&self.mnemonic, prefixes)
    }

    /// Matrix and transcendental instructions included.
    pub fn is_valu(&self) -> bool {
        matches!(
            self.class,
            Class::Valu | Class::Transcendental | Class::Matrix
        )
    }

    pub fn is_vector_memory(&self) -> bool {
        matches!(self.class, Class::VectorMemory | Class::Flat)
    }

    pub fn register_operand(&self, index: usize) -> Option<Registers> {
        self.operands.get(index)?.registers()
    }

    /// The registers that are written out as operands, destinations first.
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

    pub fn modifier(&self, name: &str) -> Option<&str> {
        self.modifiers
            .iter()
            .find(|modifier| modifier.name == name)
            .map(|modifier| modifier.value.as_str())
    }

    /// The value of a modifier such as `offset:16`, which is 0 when it is not printed.
    pub fn number(&self, name: &str) -> i64 {
        self.modifier(name).and_then(operand::integer).unwrap_or(0)
    }

    /// The furthest bytes of LDS that it accesses when its address register is 0.
    pub fn lds_extent(&self) -> Option<std::ops::Range<u64>> {
        let name = self.mnemonic.as_str();
        let is_access = self.is(&["ds_"])
            && self.modifier("gds").is_none()
            && !["permute", "swizzle", "gws", "param", "direct", "bvh"]
                .iter()
                .any(|part| name.contains(part));
        let bits = name
            .split('_')
            .filter(|_| is_access)
            .find_map(|part| part.strip_prefix(['b', 'u', 'i', 'f'])?.parse::<u64>().ok())?;
        let step = bits / 8
            * if name.contains("st64") || name.contains("stride64") {
                64
            } else {
                1
            };
        let start = self.number("offset") as u64
            + self.number("offset0").max(self.number("offset1")) as u64 * step;
        Some(start..start + bits / 8)
    }

    /// The fewest cycles before its wave can issue the next instruction. On gfx9 a wave gets a turn every fourth.
    pub fn least_cycles(&self, family: Family) -> u32 {
        match self.class {
            _ if family >= Family::Gfx10 => 1,
            Class::Nop => 4 * u32::from(super::hazards::covers(self, family)),
            _ => 4,
        }
    }

    /// Whether it loads from memory straight into LDS.
    pub fn is_lds_dma(&self) -> bool {
        self.is_vector_memory()
            && (self.modifier("lds").is_some() || self.mnemonic.contains("_lds"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn effects(family: Family, text: &str) -> String {
        let instruction = Instruction::new(
            text,
            &[0; 4],
            family,
            if family >= Family::Gfx10 { 32 } else { 64 },
        );
        let all = [
            "s[0:105]", "vcc", "m0", "exec", "scc", "v[0:255]", "a[0:255]",
        ]
        .map(|name| Registers::parse(name).unwrap());
        let names = |set: &RegisterSet| {
            all.iter()
                .flat_map(|file| file.each())
                .filter(|&one| set.overlaps(one))
                .map(|one| one.to_string())
                .collect::<Vec<_>>()
                .join(" ")
        };
        format!(
            "{} <- {}",
            names(&instruction.writes),
            names(&instruction.reads)
        )
        .replace("exec_lo exec_hi", "exec")
        .replace("vcc_lo vcc_hi", "vcc")
    }

    #[test]
    fn implicit_registers_are_read_and_written() {
        use Family::{Gfx11, Gfx12, Gfx942};
        let cases = [
            (Gfx942, "s_addc_u32 s1, s1, 0", "s1 scc <- s1 scc"),
            (Gfx942, "s_mul_i32 s1, s2, s3", "s1 <- s2 s3"),
            (Gfx942, "s_cmp_eq_u32 s1, 0", "scc <- s1"),
            (Gfx942, "s_addk_i32 s1, 0x10", "s1 scc <- s1"),
            (
                Gfx942,
                "s_and_saveexec_b64 s[0:1], vcc",
                "s0 s1 exec scc <- vcc exec",
            ),
            (Gfx942, "s_cbranch_vccz 3", " <- vcc"),
            (
                Gfx942,
                "v_addc_co_u32_e32 v1, vcc, v2, v3, vcc",
                "vcc v1 <- vcc exec v2 v3",
            ),
            (
                Gfx942,
                "v_fmac_f32_e64 v1, -|v2|, s0",
                "v1 <- s0 exec v1 v2",
            ),
            (
                Gfx942,
                "v_cmpx_lt_u32_e32 vcc, s0, v1",
                "vcc exec <- s0 exec v1",
            ),
            (
                Gfx942,
                "v_div_fmas_f32 v0, v1, v2, v3",
                "v0 <- vcc exec v1 v2 v3",
            ),
            (
                Gfx942,
                "v_smfmac_f32_16x16x32_f16 a[0:1], v0, v1, v2",
                "acc0 acc1 <- exec v0 v1 v2 acc0 acc1",
            ),
            (
                Gfx942,
                "buffer_load_dword v1, s[4:7], 0 offen lds",
                " <- s4 s5 s6 s7 m0 exec v1",
            ),
            (
                Gfx942,
                "buffer_atomic_add v1, off, s[4:7], 0 sc0",
                "v1 <- s4 s5 s6 s7 exec v1",
            ),
            (
                Gfx942,
                "global_atomic_add v1, v2, s[0:1] sc1",
                " <- s0 s1 exec v1 v2",
            ),
            (
                Gfx942,
                "ds_bpermute_b32 v0, v1, v2 offset:4",
                "v0 <- exec v1 v2",
            ),
            (
                Gfx11,
                "v_cmpx_lt_u32_e32 s0, v1",
                "exec_lo <- s0 exec_lo v1",
            ),
            (
                Gfx11,
                "v_dual_cndmask_b32 v0, v1, v2 :: v_dual_fmac_f32 v3, v4, v5",
                "v0 v3 <- vcc_lo exec_lo v1 v2 v3 v4 v5",
            ),
            (
                Gfx12,
                "global_atomic_add_u32 v0, v1, v2, s[0:1] th:TH_ATOMIC_RETURN",
                "v0 <- s0 s1 exec_lo v1 v2",
            ),
            (
                Gfx12,
                "v_mad_co_u64_u32 v[0:1], null, v2.h, s0, 0",
                "v0 v1 <- s0 exec_lo v2",
            ),
        ];
        for (family, text, expected) in cases {
            assert_eq!(effects(family, text), expected, "{text}");
        }
    }
}
