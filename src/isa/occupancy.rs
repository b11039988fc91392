//! How many waves fit on a SIMD. The figures are tested against the compiler's own.

use serde::Serialize;

use super::{Family, Feature, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Vgprs,
    Sgprs,
    Lds,
    WorkGroups,
    Hardware,
}

impl Limit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vgprs => "VGPRs",
            Self::Sgprs => "SGPRs",
            Self::Lds => "LDS",
            Self::WorkGroups => "work-group size",
            Self::Hardware => "wave slots",
        }
    }
}

/// What a kernel asks for.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// This includes the accumulators, where they share the file.
    pub vgprs: u32,
    /// This includes the reserved ones.
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub threads: u32,
    pub wave_size: u32,
    pub spans_two_units: bool,
}

impl Demand {
    fn waves_per_group(&self) -> u32 {
        self.threads.div_ceil(self.wave_size).max(1)
    }
}

/// What one SIMD holds. From gfx10 on, the VGPRs are those of waves of 32 lanes.
struct Simd {
    waves: u32,
    vgprs: u32,
    vgpr_granule: u32,
}

const LARGE_REGISTER_FILES: [&str; 5] = ["gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201"];

impl Simd {
    fn for_waves_of(mut self, wave_size: u32, family: Family) -> Self {
        if family.has(Feature::Wave32) && wave_size == 64 {
            self.vgprs /= 2;
            self.vgpr_granule /= 2;
        }
        self
    }

    fn of(target: &Target) -> Option<Self> {
        let [major, ..] = target.isa()?;
        let has_large_file = LARGE_REGISTER_FILES.contains(&target.processor());
        let simd = |waves, vgprs, vgpr_granule| {
            Some(Self {
                waves,
                vgprs,
                vgpr_granule,
            })
        };
        match target.family() {
            Family::Gcn if major < 8 => None,
            Family::Gcn | Family::Gfx908 => simd(10, 256, 4),
            Family::Gfx90a | Family::Gfx942 | Family::Gfx950 => simd(8, 512, 8),
            Family::Gfx10 => simd(20, 1024, 8),
            _ if has_large_file => simd(16, 1536, 24),
            Family::Gfx103 | Family::Gfx11 | Family::Gfx115 | Family::Gfx12 => simd(16, 1024, 16),
            Family::Gfx1250 | Family::Later => None,
        }
    }
}

/// Returns the size of the blocks in which the hardware gives VGPRs to a wave. From gfx1030 on they
/// are larger than the steps in which a descriptor counts.
pub fn vgpr_block(target: &Target, wave_size: u32) -> Option<u32> {
    Some(
        Simd::of(target)?
            .for_waves_of(wave_size, target.family())
            .vgpr_granule,
    )
}

/// A compute unit, or the pair of them that a work-group may spread over.
pub struct Capacity {
    simd: Simd,
    simds_per_unit: u32,
    units: u32,
    lds_bytes_per_unit: u32,
    counts_sgprs: bool,
}

const BARRIERS_PER_UNIT: u32 = 16;

impl Capacity {
    /// Returns `None` for a target whose figures are not known.
    pub fn of(target: &Target, demand: &Demand) -> Option<Self> {
        let family = target.family();
        let simd = Simd::of(target)?.for_waves_of(demand.wave_size, family);
        let has_pairs = family.has(Feature::WorkGroupProcessors);
        Some(Self {
            simd,
            simds_per_unit: if has_pairs { 2 } else { 4 },
            units: if has_pairs && demand.spans_two_units {
                2
            } else {
                1
            },
            lds_bytes_per_unit: target.lds_limit()?,
            counts_sgprs: !family.has(Feature::FixedSgprs),
        })
    }

    /// Returns the waves on the fullest SIMD that each limit alone allows.
    pub fn allowed(&self, demand: &Demand) -> [(Limit, u32); 5] {
        let vgprs = demand.vgprs.max(1).next_multiple_of(self.simd.vgpr_granule);
        let groups_in_lds = self.lds_bytes_per_unit * self.units / demand.lds_bytes.max(1);
        let allowed = [
            (Limit::Vgprs, self.simd.vgprs / vgprs),
            (Limit::Sgprs, self.waves_by_sgprs(demand)),
            (Limit::Lds, self.waves_in(groups_in_lds, demand)),
            (
                Limit::WorkGroups,
                self.waves_in(self.most_groups(demand), demand),
            ),
            (Limit::Hardware, self.simd.waves),
        ];
        allowed.map(|(limit, waves)| (limit, waves.min(self.simd.waves)))
    }

    fn simds(&self) -> u32 {
        self.simds_per_unit * self.units
    }

    /// Returns the waves that this many work-groups put on the fullest SIMD.
    fn waves_in(&self, groups: u32, demand: &Demand) -> u32 {
        groups
            .saturating_mul(demand.waves_per_group())
            .div_ceil(self.simds())
    }

    fn waves_by_sgprs(&self, demand: &Demand) -> u32 {
        if !self.counts_sgprs {
            return self.simd.waves;
        }
        match demand.sgprs {
            ..=80 => 10,
            81..=88 => 9,
            89..=100 => 8,
            _ => 7,
        }
    }

    fn most_groups(&self, demand: &Demand) -> u32 {
        let slots = self.simd.waves * self.simds() / demand.waves_per_group();
        // A work-group of one wave needs no barrier.
        if demand.waves_per_group() == 1 {
            return slots;
        }
        slots.min(BARRIERS_PER_UNIT * self.units)
    }

    pub fn waves(&self, demand: &Demand) -> u32 {
        let mut fewest = self.simd.waves;
        for (_, waves) in self.allowed(demand) {
            fewest = fewest.min(waves);
        }
        fewest
    }

    pub fn most_waves(&self) -> u32 {
        self.simd.waves
    }

    /// Returns how many SIMDs of one compute unit a work-group keeps busy. They share its LDS and
    /// its way to memory.
    pub fn sharers(&self, demand: &Demand) -> u32 {
        demand.waves_per_group().min(self.simds_per_unit)
    }
}
