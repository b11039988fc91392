//! The figures that are compared from one edit to the next.

use crate::analysis::Analysis;
use crate::analysis::resources::Amount;

#[derive(Clone, Copy, Debug)]
pub struct Figures {
    pub(super) vgprs: Amount,
    pub(super) agprs: Option<Amount>,
    pub(super) sgprs: Amount,
    pub(super) lds_bytes: Amount,
    pub(super) waves: Option<u32>,
    pub(super) cycles: Option<u32>,
}

impl Analysis {
    pub fn figures(&self) -> Figures {
        let estimate = self.main_loop().and_then(|main| main.estimate.as_ref());
        Figures {
            vgprs: self.resources.vgprs,
            agprs: self.resources.agprs,
            sgprs: self.resources.sgprs,
            lds_bytes: self.resources.lds_bytes,
            waves: self.occupancy.waves_per_simd,
            cycles: estimate.map(|estimate| estimate.cycles),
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
