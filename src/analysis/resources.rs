use serde::Serialize;

use crate::isa::occupancy::{Capacity, Demand, Limit};
use crate::isa::{Family, File, Target};
use crate::program::Code;

/// vcc, flat_scratch and xnack_mask, which gfx9 allocates after the kernel's own SGPRs.
const RESERVED_SGPRS: u32 = 6;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Amount {
    /// Up to the highest that the code names. Absent for LDS, whose addresses are computed.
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

fn declared_vgprs(code: &Code<'_>) -> u32 {
    let allocated = code.descriptor.vgprs(code.family);
    code.declared(".amdhsa_next_free_vgpr")
        .unwrap_or(allocated)
        .min(allocated)
        .into()
}

pub fn demand_of(code: &Code<'_>) -> Demand {
    let allocated = u32::from(code.descriptor.sgprs(code.family).unwrap_or(0));
    let stated = code
        .declared(".amdhsa_next_free_sgpr")
        .map(|declared| u32::from(declared) + RESERVED_SGPRS);
    // A compiler's metadata has the count with just the reserved registers that it needs.
    let counted = code
        .metadata
        .and_then(|metadata| metadata.own()[".sgpr_count"].as_u64()?.try_into().ok());
    let sgprs = [counted.filter(|_| code.kernel.config().is_none()), stated]
        .into_iter()
        .flatten()
        .find(|count: &u32| count.div_ceil(8) * 8 == allocated);
    let wave_size = code.descriptor.wave_size();
    Demand {
        vgprs: declared_vgprs(code),
        sgprs: sgprs.unwrap_or(allocated),
        lds_bytes: code.descriptor.lds_bytes(),
        threads: code.metadata.map_or(wave_size, |metadata| {
            metadata.max_threads.clamp(1, 1024) as u32
        }),
        wave_size,
        spans_two_units: code.descriptor.uses_work_group_processor(),
    }
}

impl Resources {
    pub(super) fn of(code: &Code<'_>) -> Self {
        let (descriptor, demand) = (code.descriptor, demand_of(code));
        let used = |file: File| {
            let named = code
                .kinds
                .iter()
                .flat_map(|&index| code.program[index].named_registers());
            Some(
                named
                    .filter(|registers| registers.file() == file)
                    .map(|registers| registers.end().into())
                    .max()
                    .unwrap_or(0),
            )
        };
        let first_accumulator = descriptor.accum_offset(code.family).map(u32::from);
        let agprs = match first_accumulator {
            Some(offset) => Some(demand.vgprs.saturating_sub(offset)),
            None => (code.family == Family::Gfx908).then_some(demand.vgprs),
        };
        let addressable = code.target.addressable_sgprs() as u32;
        let allocated = descriptor
            .sgprs(code.family)
            .map_or(addressable, |count| u32::from(count).min(addressable));
        Self {
            vgprs: Amount {
                used: used(File::Vector),
                declared: first_accumulator.unwrap_or(demand.vgprs).min(demand.vgprs),
                available: (code.family != Family::Later).then_some(256),
            },
            agprs: agprs.map(|declared| Amount {
                used: used(File::Accumulator),
                declared,
                available: Some(256),
            }),
            sgprs: Amount {
                used: used(File::Scalar),
                declared: code
                    .declared(".amdhsa_next_free_sgpr")
                    .map_or(allocated, u32::from),
                available: Some(addressable),
            },
            lds_bytes: Amount {
                used: None,
                declared: demand.lds_bytes,
                available: code.target.lds_limit(),
            },
            scratch_bytes: descriptor.scratch_bytes(),
            code_bytes: code.entry.size,
            threads: demand.threads,
            wave_size: demand.wave_size,
        }
    }
}

/// How far one resource is from a step in occupancy.
#[derive(Debug, Serialize)]
pub struct Step {
    pub resource: Limit,
    /// The waves that it alone would allow.
    pub allows: u32,
    /// By how much it has to shrink to allow more than the kernel has now.
    pub to_gain: Option<u32>,
    /// By how much it can grow without a loss. Absent if it never causes one.
    pub to_spare: Option<u32>,
}

/// All is absent or empty for a processor whose limits are not known.
#[derive(Debug, Default, Serialize)]
pub struct Occupancy {
    pub waves_per_simd: Option<u32>,
    pub max_waves_per_simd: Option<u32>,
    /// Where rounding LDS up to whole blocks, which LLVM's figure does not, gives fewer.
    pub waves_with_lds_blocks: Option<u32>,
    pub limited_by: Vec<Limit>,
    pub steps: Vec<Step>,
    /// What the same demand gets on related processors.
    pub elsewhere: std::collections::BTreeMap<Target, u32>,
}

impl Occupancy {
    pub(super) fn of(target: &Target, demand: &Demand) -> Self {
        let Some(capacity) = Capacity::of(target, demand) else {
            return Self::default();
        };
        let (waves, most) = (capacity.waves(demand), capacity.most_waves());
        let step = |resource: Limit, now: u32, highest: u32| {
            let allows = |amount: u32| {
                capacity.allowed(&Demand {
                    vgprs: amount,
                    sgprs: amount,
                    lds_bytes: amount,
                    ..*demand
                })[resource as usize]
                    .1
            };
            let block = if resource == Limit::Lds {
                target.lds_block()
            } else {
                1
            };
            // The most that allows so many waves. Fewer are allowed as the amount grows.
            let most_for = |wanted: u32| {
                let bits = (0..20).rev().map(|bit| 1 << bit);
                (allows(0) >= wanted).then(|| {
                    let most = bits.fold(0, |known, bit| {
                        if known + bit <= highest && allows(known + bit) >= wanted {
                            known + bit
                        } else {
                            known
                        }
                    });
                    most - most % block
                })
            };
            let to_gain = most_for(waves + 1)
                .filter(|&amount| amount < now)
                .map(|amount| now - amount);
            let to_spare = most_for(waves)
                .filter(|&amount| amount < highest)
                .map(|amount| amount.saturating_sub(now));
            Step {
                resource,
                allows: allows(now),
                to_gain,
                to_spare,
            }
        };
        let is_unified = target.family().has_unified_registers();
        let steps = vec![
            step(
                Limit::Vgprs,
                demand.vgprs,
                if is_unified { 512 } else { 256 },
            ),
            step(
                Limit::Sgprs,
                demand.sgprs,
                target.addressable_sgprs() as u32 + RESERVED_SGPRS,
            ),
            step(
                Limit::Lds,
                demand.lds_bytes,
                target.lds_limit().unwrap_or(0),
            ),
        ];
        let binding = capacity
            .allowed(demand)
            .into_iter()
            .filter(|&(limit, allowed)| {
                allowed == waves && (waves < most || limit == Limit::Hardware)
            });
        let related: &[&str] = match target.family() {
            _ if is_unified => &["gfx90a", "gfx942", "gfx950"],
            Family::Gfx11 | Family::Gfx12 => &["gfx1100", "gfx1102", "gfx1201"],
            _ => &[],
        };
        let on = |name: &&str| {
            let other: Target = name.parse().ok().filter(|_| *name != target.processor())?;
            Some((other.clone(), Capacity::of(&other, demand)?.waves(demand)))
        };
        let (limited_by, elsewhere) = (
            binding.map(|(limit, _)| limit).collect(),
            related.iter().filter_map(on).collect(),
        );
        let lds_bytes = demand
            .lds_bytes
            .checked_next_multiple_of(target.lds_block())
            .unwrap_or(u32::MAX);
        let rounded = Demand {
            lds_bytes,
            ..*demand
        };
        let waves_with_lds_blocks = Some(capacity.waves(&rounded)).filter(|&fewer| fewer < waves);
        Self {
            waves_per_simd: Some(waves),
            waves_with_lds_blocks,
            max_waves_per_simd: Some(most),
            limited_by,
            steps,
            elsewhere,
        }
    }
}
