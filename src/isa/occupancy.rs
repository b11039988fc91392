//! How many waves fit on a SIMD. The figures are tested against those in the compiler's own output.

use serde::Serialize;

use super::{Family, Target};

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
        ["VGPRs", "SGPRs", "LDS", "work-group size", "wave slots"][self as usize]
    }
}

/// What a kernel asks for.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// With the accumulators, where they share the file.
    pub vgprs: u32,
    /// With the reserved ones.
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub threads: u32,
    pub wave_size: u32,
    pub spans_two_units: bool,
}

/// A compute unit, or the pair of them that a work-group may spread over.
pub struct Capacity {
    simds: u32,
    waves: u32,
    vgprs: u32,
    vgpr_granule: u32,
    lds_bytes: u32,
    barriers: u32,
    counts_sgprs: bool,
}

impl Capacity {
    /// Absent where it is not known.
    pub fn of(target: &Target, demand: &Demand) -> Option<Self> {
        let (family, [major, minor, _]) = (target.family(), target.isa()?);
        let has_large_file =
            ["gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201"].contains(&target.processor());
        let (waves, vgprs, vgpr_granule) = match family {
            _ if major < 8 || family == Family::Later => return None,
            Family::Gcn | Family::Gfx908 => (10, 256, 4),
            Family::Gfx90a | Family::Gfx942 | Family::Gfx950 => (8, 512, 8),
            Family::Gfx10 if minor < 3 => (20, 1024, 8),
            _ if has_large_file => (16, 1536, 24),
            _ => (16, 1024, 16),
        };
        let is_rdna = family >= Family::Gfx10;
        let (width, units) = if is_rdna {
            (demand.wave_size / 32, 1 + u32::from(demand.spans_two_units))
        } else {
            (1, 1)
        };
        Some(Self {
            simds: if is_rdna { 2 * units } else { 4 },
            waves,
            vgprs: vgprs / width,
            vgpr_granule: vgpr_granule / width,
            lds_bytes: target.lds_limit()? * units,
            barriers: 16 * units,
            counts_sgprs: !is_rdna,
        })
    }

    /// The waves on the fullest SIMD that each limit alone allows.
    pub fn allowed(&self, demand: &Demand) -> [(Limit, u32); 5] {
        let group = demand.threads.div_ceil(demand.wave_size).max(1);
        let in_groups = |groups: u32| groups.saturating_mul(group).div_ceil(self.simds);
        let by_sgprs = match demand.sgprs {
            _ if !self.counts_sgprs => self.waves,
            ..=80 => 10,
            81..=88 => 9,
            89..=100 => 8,
            _ => 7,
        };
        let slots = self.waves * self.simds / group;
        [
            (
                Limit::Vgprs,
                self.vgprs / demand.vgprs.max(1).next_multiple_of(self.vgpr_granule),
            ),
            (Limit::Sgprs, by_sgprs),
            (
                Limit::Lds,
                in_groups(self.lds_bytes / demand.lds_bytes.max(1)),
            ),
            // A work-group of one wave needs no barrier.
            (
                Limit::WorkGroups,
                in_groups(if group == 1 {
                    slots
                } else {
                    slots.min(self.barriers)
                }),
            ),
            (Limit::Hardware, self.waves),
        ]
        .map(|(limit, waves)| (limit, waves.min(self.waves)))
    }

    pub fn waves(&self, demand: &Demand) -> u32 {
        self.allowed(demand)
            .map(|(_, waves)| waves)
            .into_iter()
            .fold(self.waves, u32::min)
    }

    pub fn most_waves(&self) -> u32 {
        self.waves
    }

    /// How many SIMDs of one compute unit a work-group keeps busy. They share its LDS and its way to memory.
    pub fn sharers(&self, demand: &Demand) -> u32 {
        demand
            .threads
            .div_ceil(demand.wave_size)
            .clamp(1, if self.counts_sgprs { 4 } else { 2 })
    }
}
