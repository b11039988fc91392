//! The figures that are compared from one edit to the next.

use crate::analysis::resources::Amount;
use crate::analysis::{Analysis, Loop};

#[derive(Clone, Debug)]
pub struct Figures {
    pub(super) vgprs: Amount,
    pub(super) agprs: Option<Amount>,
    pub(super) sgprs: Amount,
    pub(super) lds_bytes: Amount,
    pub(super) waves: Option<u32>,
    main_cycles: Option<u32>,
    /// These are in the order of the loops.
    cycles: Vec<Option<u32>>,
}

impl Figures {
    /// The main loop is known again even if loops have been added before it.
    pub(super) fn cycles_of(&self, of: &Loop) -> Option<u32> {
        if of.is_main {
            return self.main_cycles;
        }
        *self.cycles.get(of.number)?
    }
}

impl Analysis {
    pub fn figures(&self) -> Figures {
        let cycles_of = |one: &Loop| Some(one.estimate.as_ref()?.cycles);
        Figures {
            vgprs: self.resources.vgprs,
            agprs: self.resources.agprs,
            sgprs: self.resources.sgprs,
            lds_bytes: self.resources.lds_bytes,
            waves: self.occupancy.waves_per_simd,
            main_cycles: self.main_loop().and_then(cycles_of),
            cycles: self.loops.iter().map(cycles_of).collect(),
        }
    }
}

/// Writes ` (+3)`, or nothing if the figure has not changed.
pub(super) fn change(now: u32, before: Option<u32>) -> String {
    match before {
        Some(before) if before != now => format!(" ({:+})", i64::from(now) - i64::from(before)),
        _ => String::new(),
    }
}
