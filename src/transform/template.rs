//! The kernels that new ones start from.

use std::sync::Arc;

use super::{renamed, retargeted};
use crate::isa::{Family, Target};
use crate::kernel::Kernel;
use crate::text::Source;

macro_rules! demo {
    ($name:literal) => {
        include_str!(concat!("../../demo/Custom_Cijk_Alik_Bljk_", $name, ".s"))
    };
}

/// A small GEMM where the demo has one for the family, and else a kernel that stores one number.
pub fn template(name: &str, target: &Target, is_minimal: bool) -> Result<String, String> {
    let kernel = |text: String| Kernel::new(Arc::new(Source::new("", text)), false);
    let gemm = match target.family() {
        _ if is_minimal => None,
        Family::Gfx90a => Some(demo!("HHS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx90a")),
        Family::Gfx942 => Some(demo!("HHS_BH_MT128x64x32_MI16x16x1_MIWT4_2_gfx942")),
        Family::Gfx950 => Some(demo!("HHS_BH_MT128x128x32_MI16x16x1_MIWT4_4_gfx950")),
        Family::Gfx11 => Some(demo!("HSS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx1100")),
        Family::Gfx12 => Some(demo!("HSS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx1201")),
        _ => None,
    };
    let text = match gemm.and_then(|text| text.split_once("*/\n")) {
        Some((_, text)) => retargeted(
            &kernel(format!(
                "// D = alpha * A^T B + beta * C, from wavebench's template. It has not been run on a GPU.\n{text}"
            )),
            target,
        ),
        None => minimal(target),
    };
    renamed(&kernel(text), name, &[])
}

fn minimal(target: &Target) -> String {
    let (family, lanes) = (target.family(), target.default_wave_size());
    let (load, store) = if family >= Family::Gfx11 {
        ("s_load_b64", "flat_store_b32")
    } else {
        ("s_load_dwordx2", "flat_store_dword")
    };
    let wait = if family >= Family::Gfx12 {
        "s_wait_kmcnt 0"
    } else {
        "s_waitcnt lgkmcnt(0)"
    };
    let own = match family {
        _ if family.has_unified_registers() => "\n  .amdhsa_accum_offset 4",
        _ if lanes == 32 => "\n  .amdhsa_wavefront_size32 1",
        _ => "",
    };
    let fields = [
        ("TARGET", target.processor()),
        ("LOAD", load),
        ("STORE", store),
        ("WAIT", wait),
        ("\n  OWN", own),
        ("LANES", &lanes.to_string()),
    ];
    fields.iter().fold(
        include_str!("minimal.s.in").to_owned(),
        |text, (field, value)| text.replace(field, value),
    )
}
