//! The kernels that new ones start from.

use std::sync::Arc;

use super::{renamed, retargeted};
use crate::isa::{Family, Feature, Target};
use crate::kernel::Kernel;
use crate::text::Source;

macro_rules! demo {
    ($name:literal) => {
        include_str!(concat!("../../demo/Custom_Cijk_Alik_Bljk_", $name, ".s"))
    };
}

const GEMM_HEADER: &str =
    "// D = alpha * A^T B + beta * C, from wavebench's template. It has not been run on a GPU.\n";

/// A small GEMM where the demo has one for the family, and else a kernel that stores one number.
pub fn template(name: &str, target: &Target, is_minimal: bool) -> anyhow::Result<String> {
    let text = match demo_gemm(target) {
        Some(gemm) if !is_minimal => retargeted(&kernel_of(format!("{GEMM_HEADER}{gemm}")), target),
        _ => minimal(target),
    };
    renamed(&kernel_of(text), name, &[])
}

fn kernel_of(text: String) -> Kernel {
    Kernel::new(Arc::new(Source::new("", text)), false)
}

/// The demo's GEMM for the target's family, without the comment at its top.
fn demo_gemm(target: &Target) -> Option<&'static str> {
    let file = match target.family() {
        Family::Gfx90a => demo!("HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx90a"),
        Family::Gfx942 => demo!("HHS_BH_MT128x64x32_MI16x16x1_MIWT4_2_gfx942"),
        Family::Gfx950 => demo!("HHS_BH_MT128x128x32_MI16x16x1_MIWT4_4_gfx950"),
        Family::Gfx11 | Family::Gfx115 => demo!("HSS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx1100"),
        Family::Gfx12 => demo!("HSS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx1201"),
        _ => return None,
    };
    let (_, code) = file.split_once("*/\n")?;
    Some(code)
}

fn minimal(target: &Target) -> String {
    let family = target.family();
    let lanes = target.default_wave_size();
    let (load, store) = if family.has(Feature::AccessNamesInBits) {
        ("s_load_b64", "flat_store_b32")
    } else {
        ("s_load_dwordx2", "flat_store_dword")
    };
    let wait = if family.has(Feature::SplitCounters) {
        "s_wait_kmcnt 0"
    } else {
        "s_waitcnt lgkmcnt(0)"
    };
    let own_directive = if family.has_unified_registers() {
        "\n  .amdhsa_accum_offset 4"
    } else if lanes == 32 {
        "\n  .amdhsa_wavefront_size32 1"
    } else {
        ""
    };
    include_str!("minimal.s.in")
        .replace("TARGET", target.processor())
        .replace("LOAD", load)
        .replace("STORE", store)
        .replace("WAIT", wait)
        .replace("\n  OWN", own_directive)
        .replace("LANES", &lanes.to_string())
}
