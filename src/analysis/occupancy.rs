//! How many waves fit on a SIMD, and how far the kernel is from more or fewer.

use std::collections::BTreeMap;

use serde::Serialize;

use super::resources::{NAMEABLE_VGPRS, RESERVED_SGPRS};
use crate::isa::occupancy::{Capacity, Demand, Limit};
use crate::isa::{Family, Target};

/// How far one resource is from a step in occupancy.
#[derive(Debug, Serialize)]
pub struct Step {
    pub resource: Limit,
    /// It alone would allow this many waves.
    pub allows: u32,
    /// It has to shrink by this much to allow more waves than the kernel has now.
    pub to_gain: Option<u32>,
    /// It can grow by this much without a loss. There is no figure if it never causes one.
    pub to_spare: Option<u32>,
}

/// Every field is empty for a processor whose limits are not known.
#[derive(Debug, Default, Serialize)]
pub struct Occupancy {
    pub waves_per_simd: Option<u32>,
    pub max_waves_per_simd: Option<u32>,
    /// LDS comes in whole blocks, which LLVM's figure ignores. This is set if that costs a wave.
    pub waves_with_lds_blocks: Option<u32>,
    pub limited_by: Vec<Limit>,
    pub steps: Vec<Step>,
    /// The same demand gets this many waves on related processors.
    pub elsewhere: BTreeMap<Target, u32>,
}

impl Occupancy {
    pub(super) fn of(target: &Target, demand: &Demand) -> Self {
        let Some(capacity) = Capacity::of(target, demand) else {
            return Self::default();
        };
        let waves = capacity.waves(demand);
        let mut limited_by = Vec::new();
        for (limit, allowed) in capacity.allowed(demand) {
            // With all the waves that the hardware has, nothing else is a limit.
            if allowed == waves && (waves < capacity.most_waves() || limit == Limit::Hardware) {
                limited_by.push(limit);
            }
        }
        let lds_bytes = demand
            .lds_bytes
            .checked_next_multiple_of(target.lds_block());
        let in_blocks = Demand {
            lds_bytes: lds_bytes.unwrap_or(u32::MAX),
            ..*demand
        };
        let resources = resources(target, demand);
        Self {
            waves_per_simd: Some(waves),
            max_waves_per_simd: Some(capacity.most_waves()),
            waves_with_lds_blocks: Some(capacity.waves(&in_blocks)).filter(|&fewer| fewer < waves),
            limited_by,
            steps: resources
                .iter()
                .map(|resource| resource.step(&capacity, demand))
                .collect(),
            elsewhere: waves_elsewhere(target, demand),
        }
    }
}

/// Something of which a kernel can take more or less.
struct Resource {
    limit: Limit,
    taken: u32,
    highest: u32,
    /// Advice is given in multiples of this.
    granule: u32,
}

fn resources(target: &Target, demand: &Demand) -> [Resource; 3] {
    let vgpr_files = if target.family().has_unified_registers() {
        2
    } else {
        1
    };
    [
        Resource {
            limit: Limit::Vgprs,
            taken: demand.vgprs,
            highest: vgpr_files * NAMEABLE_VGPRS,
            granule: 1,
        },
        Resource {
            limit: Limit::Sgprs,
            taken: demand.sgprs,
            highest: target.addressable_sgprs() as u32 + RESERVED_SGPRS,
            granule: 1,
        },
        Resource {
            limit: Limit::Lds,
            taken: demand.lds_bytes,
            highest: target.lds_limit().unwrap_or(0),
            granule: target.lds_block(),
        },
    ]
}

impl Resource {
    fn step(&self, capacity: &Capacity, demand: &Demand) -> Step {
        let waves = capacity.waves(demand);
        let for_more = self.most_for(waves + 1, capacity, demand);
        let for_same = self.most_for(waves, capacity, demand);
        Step {
            resource: self.limit,
            allows: self.waves_with(self.taken, capacity, demand),
            to_gain: for_more
                .filter(|&most| most < self.taken)
                .map(|most| self.taken - most),
            to_spare: for_same
                .filter(|&most| most < self.highest)
                .map(|most| most.saturating_sub(self.taken)),
        }
    }

    /// Returns the waves that this resource alone allows, if the kernel takes `amount` of it.
    fn waves_with(&self, amount: u32, capacity: &Capacity, demand: &Demand) -> u32 {
        let changed = Demand {
            vgprs: amount,
            sgprs: amount,
            lds_bytes: amount,
            ..*demand
        };
        let (_, waves) = capacity.allowed(&changed)[self.limit as usize];
        waves
    }

    /// Finds the largest amount that allows this many waves, by bisection.
    fn most_for(&self, waves: u32, capacity: &Capacity, demand: &Demand) -> Option<u32> {
        if self.waves_with(0, capacity, demand) < waves {
            return None;
        }
        let mut fits = 0;
        let mut too_much = self.highest + 1;
        while too_much - fits > 1 {
            let middle = fits.midpoint(too_much);
            if self.waves_with(middle, capacity, demand) >= waves {
                fits = middle;
            } else {
                too_much = middle;
            }
        }
        Some(fits - fits % self.granule)
    }
}

fn waves_elsewhere(target: &Target, demand: &Demand) -> BTreeMap<Target, u32> {
    let related: &[&str] = match target.family() {
        Family::Gfx90a | Family::Gfx942 | Family::Gfx950 => &["gfx90a", "gfx942", "gfx950"],
        Family::Gfx11 | Family::Gfx115 | Family::Gfx12 => &["gfx1100", "gfx1102", "gfx1201"],
        _ => &[],
    };
    let mut waves = BTreeMap::new();
    for &name in related {
        if name != target.processor()
            && let Ok(other) = name.parse::<Target>()
            && let Some(capacity) = Capacity::of(&other, demand)
        {
            waves.insert(other, capacity.waves(demand));
        }
    }
    waves
}
