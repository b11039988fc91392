//! The kernels that new ones start from.

mod generated;
mod wish;

use std::sync::Arc;

use anyhow::{Result, ensure};

pub use wish::{Wish, parse_tile, parse_transposes};

use super::{renamed, retargeted};
use crate::isa::{Family, Feature, Target};
use crate::kernel::Kernel;
use crate::text::Source;

macro_rules! demo {
    ($name:literal) => {
        include_str!(concat!("../../../demo/Custom_Cijk_Alik_Bljk_", $name, ".s"))
    };
}

const GEMM_HEADER: &str =
    "// D = alpha * A^T B + beta * C, from wavebench's template. It has not been run on a GPU.\n";

/// Gives the demo's GEMM for the family if that is what is wished for, or else a generated one.
/// Without a wish, a family that has no GEMM gets a kernel that stores one number.
pub fn template(name: &str, target: &Target, wish: &Wish) -> Result<String> {
    if wish.is_minimal {
        ensure!(
            !wish.names_a_gemm(),
            "a minimal kernel has no types, transposes or tile"
        );
        return renamed(&kernel_of(minimal(target)), name, &[]);
    }
    let wish = wish.with_name(name)?;
    let text = match demo_gemm(target) {
        Some(demo) => {
            let own =
                Wish::default().with_name(kernel_of(demo.to_owned()).descriptor_names()[0])?;
            let own = own.gemm().expect("the demo's names say it all");
            let wanted = wish.gemm_over(&own);
            if wanted == own {
                retargeted(&kernel_of(format!("{GEMM_HEADER}{demo}")), target)
            } else {
                generated::gemm(&wanted, &own, target)?
            }
        }
        None => {
            ensure!(
                !wish.names_a_gemm(),
                "there is no GEMM for {target}; --minimal makes a few lines"
            );
            minimal(target)
        }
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
