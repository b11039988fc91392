//! Writes a plain GEMM for CDNA, with the types, transposes and tile that are asked for.

mod input;
mod output;

use anyhow::{Result, bail, ensure};

use super::wish::Gemm;
use crate::isa::{Family, Target};
use crate::text::byte_size;
use input::Input;

/// All 256 threads together load this many rows, and this much of K, with one instruction.
const STRIP: u64 = 64;
const CHUNK: u64 = 32;
/// Two waves lie along each side, and a matrix instruction makes 16x16 results.
const WAVES_A_SIDE: u64 = 2;
const MATRIX_SIDE: u64 = 16;
/// An offset of an LDS instruction has 16 bits.
const MAX_LDS_BYTES: u64 = 1 << 16;
const MAX_LGKM_COUNT: u64 = 15;

struct Plan {
    inputs: [Input; 2],
    depth: u64,
    /// One matrix instruction takes this much of K.
    step: u64,
    mnemonic: &'static str,
    output: output::Output,
}

/// `demo` is the one GEMM that every family has.
pub fn gemm(wanted: &Gemm, demo: &Gemm, target: &Target) -> Result<String> {
    let plan = Plan::new(wanted, demo, target)?;
    let [a, b] = &plan.inputs;
    let (vgpr_names, vgprs) = plan.vgpr_names();
    let accumulators = 4 * a.tiles() * b.tiles();
    let input_type = wanted.types[..1].to_lowercase();
    let values = [
        ("processor", target.processor().to_owned()),
        (
            "a_name",
            if wanted.transposes[0] { "A^T" } else { "A" }.to_owned(),
        ),
        (
            "b_name",
            if wanted.transposes[1] { "B^T" } else { "B" }.to_owned(),
        ),
        ("transpose_a", wanted.transposes[0].to_string()),
        ("transpose_b", wanted.transposes[1].to_string()),
        (
            "is_bf16_1k",
            (input_type == "b" && plan.step == 16).to_string(),
        ),
        ("input", input_type),
        ("output", wanted.types[1..2].to_lowercase()),
        ("m", a.length.to_string()),
        ("n", b.length.to_string()),
        ("k", plan.depth.to_string()),
        ("log2_k", plan.depth.ilog2().to_string()),
        ("step", plan.step.to_string()),
        ("per_lane", (plan.step / 4).to_string()),
        ("log2_lane_bytes", (plan.step / 2).ilog2().to_string()),
        ("tiles_m", a.tiles().to_string()),
        ("tiles_n", b.tiles().to_string()),
        // A lane stores four rows at once.
        ("multiple_m", a.multiple().max(4).to_string()),
        ("multiple_n", b.multiple().to_string()),
        ("lds_bytes", lds_bytes(wanted.tile).to_string()),
        ("vgprs", vgprs.to_string()),
        ("all_vgprs", (vgprs + accumulators).to_string()),
        ("accumulators", accumulators.to_string()),
        ("vgpr_names", vgpr_names),
        (
            "addresses",
            [a.addresses(), b.addresses()].concat().join("\n"),
        ),
        (
            "global_loads",
            [a.global_loads(), b.global_loads()].concat().join("\n"),
        ),
        (
            "lds_writes",
            [a.lds_writes(b.loads()), b.lds_writes(0)]
                .concat()
                .join("\n"),
        ),
        ("first_lds_reads", plan.lds_reads(0).join("\n")),
        ("products", plan.products().join("\n")),
        ("log2_output_bytes", plan.output.log2_bytes().to_string()),
        ("add_c", plan.output.add_c().join("\n")),
        ("store_d", plan.output.store_d().join("\n")),
        ("stores", plan.stores().join("\n")),
    ];
    let mut text = include_str!("gemm.s.in").to_owned();
    for (key, value) in values {
        text = text.replace(&format!("{{{key}}}"), &value);
    }
    Ok(text)
}

/// A row has its elements of K, and 16 bytes against bank conflicts.
fn lds_bytes([m, n, k]: [u64; 3]) -> u64 {
    (m + n) * (2 * k + 16)
}

/// Spells registers that start `offset` after a symbol.
fn registers(name: &str, offset: u64, count: u64) -> String {
    let nth = |offset| match offset {
        0 => format!("vgpr{name}"),
        _ => format!("vgpr{name}+{offset}"),
    };
    if count == 1 {
        return format!("v[{}]", nth(offset));
    }
    format!("v[{}:{}]", nth(offset), nth(offset + count - 1))
}

impl Plan {
    fn new(wanted: &Gemm, demo: &Gemm, target: &Target) -> Result<Self> {
        let (step, mnemonics) = match target.family() {
            Family::Gfx90a => (16, ["v_mfma_f32_16x16x16f16", "v_mfma_f32_16x16x16bf16_1k"]),
            Family::Gfx942 => (16, ["v_mfma_f32_16x16x16_f16", "v_mfma_f32_16x16x16_bf16"]),
            Family::Gfx950 => (32, ["v_mfma_f32_16x16x32_f16", "v_mfma_f32_16x16x32_bf16"]),
            _ => bail!("it is asked for {wanted}, and for {target} there is only {demo}"),
        };
        let (mnemonic, output) = match wanted.types.as_str() {
            "HHS" => (mnemonics[0], output::Output::Half),
            "HSS" => (mnemonics[0], output::Output::Single),
            "BBS" => (mnemonics[1], output::Output::Brain),
            "BSS" => (mnemonics[1], output::Output::Single),
            other => bail!("it is asked for the types {other}, and can make HHS, HSS, BBS or BSS"),
        };
        let [m, n, k] = wanted.tile;
        let is_side = |length: u64| length.is_multiple_of(STRIP) && (1..=256).contains(&length);
        ensure!(
            is_side(m) && is_side(n) && [32, 64, 128].contains(&k),
            "it is asked for the tile {m}x{n}x{k}, and can make sides of 64, 128, 192 or 256, with \
             a depth of 32, 64 or 128"
        );
        ensure!(
            lds_bytes(wanted.tile) <= MAX_LDS_BYTES,
            "the tile {m}x{n}x{k} would take {} of LDS, and the template reaches 64 KiB",
            byte_size(lds_bytes(wanted.tile))
        );
        let [a_is_transposed, b_is_transposed] = wanted.transposes;
        Ok(Self {
            inputs: [
                Input::a(m, k, a_is_transposed),
                Input::b(n, k, !b_is_transposed),
            ],
            depth: k,
            step,
            mnemonic,
            output,
        })
    }

    /// A lane's share of one operand of a matrix instruction takes this many registers.
    fn operand_registers(&self) -> u64 {
        self.step / 8
    }

    fn steps(&self) -> u64 {
        self.depth / self.step
    }

    /// Also returns how many registers they take.
    fn vgpr_names(&self) -> (String, u64) {
        let [a, b] = &self.inputs;
        let singles = "Serial Wave Lane Group LocalWriteA LocalWriteB LocalReadA LocalReadB \
            CoordI CoordJ OffsetC OffsetD";
        let mut counts: Vec<(&str, u64)> = singles.split(' ').map(|name| (name, 1)).collect();
        // One step's operands are read while those of the step before are multiplied.
        let per_tile = self.steps().min(2) * self.operand_registers();
        counts.extend([
            ("Out", 4),
            ("OldC", 4),
            ("G2LA", 4 * a.loads()),
            ("G2LB", 4 * b.loads()),
            ("ValuA", per_tile * a.tiles()),
            ("ValuB", per_tile * b.tiles()),
            ("Tmp", 2),
            ("GlobalA", a.loads()),
            ("GlobalB", b.loads()),
        ]);
        let mut lines = Vec::new();
        let mut next = 0;
        for (name, count) in counts {
            lines.push(format!(".set vgpr{name}, {next}"));
            next += count;
        }
        (lines.join("\n"), u64::next_multiple_of(next, 4))
    }

    fn operand(&self, input: &Input, step: u64, tile: u64) -> String {
        let count = self.operand_registers();
        let offset = (step % 2 * input.tiles() + tile) * count;
        registers(&format!("Valu{}", input.letter), offset, count)
    }

    fn lds_reads(&self, step: u64) -> Vec<String> {
        let bits = 32 * self.operand_registers();
        let mut lines = Vec::new();
        for input in &self.inputs {
            let letter = input.letter;
            for tile in 0..input.tiles() {
                lines.push(format!(
                    "  ds_read_b{bits} {}, v[vgprLocalRead{letter}] offset:LdsOffset{letter}+{}*LdsRow+{}",
                    self.operand(input, step, tile),
                    MATRIX_SIDE * tile,
                    2 * self.step * step
                ));
            }
        }
        lines
    }

    fn products(&self) -> Vec<String> {
        let [a, b] = &self.inputs;
        let mut lines = Vec::new();
        for step in 0..self.steps() {
            let mut next_reads = Vec::new();
            if step + 1 < self.steps() {
                next_reads = self.lds_reads(step + 1);
            }
            let may_be_pending = MAX_LGKM_COUNT.min(next_reads.len() as u64);
            lines.extend(next_reads);
            let first = self.step * step;
            let last = first + self.step - 1;
            lines.push(format!(
                "  s_waitcnt lgkmcnt({may_be_pending}) // K {first} to {last}"
            ));
            for column in 0..b.tiles() {
                for row in 0..a.tiles() {
                    let start = 4 * (column * a.tiles() + row);
                    let sums = format!("acc[{start}:{}]", start + 3);
                    let factors = [self.operand(a, step, row), self.operand(b, step, column)];
                    lines.push(format!(
                        "  {} {sums}, {}, {sums}",
                        self.mnemonic,
                        factors.join(", ")
                    ));
                }
            }
        }
        lines
    }

    fn stores(&self) -> Vec<String> {
        let [a, b] = &self.inputs;
        let mut lines = Vec::new();
        for column in 0..b.tiles() {
            for row in 0..a.tiles() {
                let tile = lines.len();
                lines.push(format!(
                    "  STORE_TILE {tile}, {}, {}",
                    MATRIX_SIDE * row,
                    MATRIX_SIDE * column
                ));
            }
        }
        lines
    }
}
