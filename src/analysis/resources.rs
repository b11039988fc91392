//! The registers and the memory that a kernel uses, declares and could have.

use serde::Serialize;

use crate::isa::occupancy::Demand;
use crate::isa::{Feature, File};
use crate::program::Code;

/// On gfx9 these follow the kernel's own SGPRs: vcc, flat_scratch and xnack_mask.
pub const RESERVED_SGPRS: u32 = 6;
/// An operand can name this many VGPRs, and as many accumulators.
pub const NAMEABLE_VGPRS: u32 = 256;
/// The descriptor counts SGPRs in steps of this many.
const SGPR_GRANULE: u32 = 8;
const MAX_THREADS: u64 = 1024;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Amount {
    /// This counts up to the highest register that the code names. LDS has no such figure, because
    /// its addresses are computed.
    pub used: Option<u32>,
    pub declared: u32,
    pub available: Option<u32>,
}

#[derive(Debug, Serialize)]
pub struct Resources {
    pub vgprs: Amount,
    pub agprs: Option<Amount>,
    pub sgprs: Amount,
    pub lds_bytes: Amount,
    pub scratch_bytes: u32,
    pub code_bytes: u64,
    pub threads: u32,
    pub wave_size: u32,
}

impl Resources {
    pub(super) fn of(code: &Code<'_>, demand: &Demand) -> Self {
        Self {
            vgprs: vgprs(code, demand),
            agprs: agprs(code, demand),
            sgprs: sgprs(code),
            lds_bytes: Amount {
                used: None,
                declared: demand.lds_bytes,
                available: code.target.lds_limit(),
            },
            scratch_bytes: code.descriptor.scratch_bytes(),
            code_bytes: code.entry.size,
            threads: demand.threads,
            wave_size: demand.wave_size,
        }
    }
}

fn vgprs(code: &Code<'_>, demand: &Demand) -> Amount {
    let declared = match code.descriptor.accum_offset(code.family) {
        Some(first_accumulator) => demand.vgprs.min(first_accumulator.into()),
        None => demand.vgprs,
    };
    let available = if code.family.has(Feature::VgprBanks) {
        None
    } else {
        Some(NAMEABLE_VGPRS)
    };
    Amount {
        used: Some(used(code, File::Vector)),
        declared,
        available,
    }
}

fn agprs(code: &Code<'_>, demand: &Demand) -> Option<Amount> {
    let declared = if code.family.has(Feature::SeparateAccumulators) {
        demand.vgprs
    } else {
        let first_accumulator = code.descriptor.accum_offset(code.family)?;
        demand.vgprs.saturating_sub(first_accumulator.into())
    };
    Some(Amount {
        used: Some(used(code, File::Accumulator)),
        declared,
        available: Some(NAMEABLE_VGPRS),
    })
}

fn sgprs(code: &Code<'_>) -> Amount {
    let available = code.target.addressable_sgprs() as u32;
    let allocated = match code.descriptor.sgprs(code.family) {
        Some(count) => available.min(count.into()),
        None => available,
    };
    Amount {
        used: Some(used(code, File::Scalar)),
        declared: code
            .declared(".amdhsa_next_free_sgpr")
            .map_or(allocated, u32::from),
        available: Some(available),
    }
}

fn used(code: &Code<'_>, file: File) -> u32 {
    let mut end = 0;
    for &index in &code.kinds {
        for registers in code.program[index].named_registers() {
            if registers.file() == file {
                end = end.max(registers.end());
            }
        }
    }
    end.into()
}

/// Returns what the kernel asks of a compute unit.
pub fn demand_of(code: &Code<'_>) -> Demand {
    let allocated_vgprs = code.descriptor.vgprs(code.family);
    let declared_vgprs = code
        .declared(".amdhsa_next_free_vgpr")
        .unwrap_or(allocated_vgprs);
    let wave_size = code.descriptor.wave_size();
    let threads = match code.metadata {
        Some(metadata) => metadata.max_threads.clamp(1, MAX_THREADS) as u32,
        None => wave_size,
    };
    Demand {
        vgprs: declared_vgprs.min(allocated_vgprs).into(),
        sgprs: demanded_sgprs(code),
        lds_bytes: code.descriptor.lds_bytes(),
        threads,
        wave_size,
        spans_two_units: code.descriptor.uses_work_group_processor(),
    }
}

/// The descriptor's count is rounded, so an exact one is taken if it rounds to the same.
fn demanded_sgprs(code: &Code<'_>) -> u32 {
    let allocated = u32::from(code.descriptor.sgprs(code.family).unwrap_or(0));
    let declared = code.declared(".amdhsa_next_free_sgpr");
    let with_reserved = declared.map(|declared| u32::from(declared) + RESERVED_SGPRS);
    for exact in [compilers_sgprs(code), with_reserved].into_iter().flatten() {
        if exact.checked_next_multiple_of(SGPR_GRANULE) == Some(allocated) {
            return exact;
        }
    }
    allocated
}

/// A compiler's metadata counts just the reserved SGPRs that it needs. Tensile's does not.
fn compilers_sgprs(code: &Code<'_>) -> Option<u32> {
    if code.kernel.config().is_some() {
        return None;
    }
    code.metadata?.own()[".sgpr_count"]
        .as_u64()?
        .try_into()
        .ok()
}
