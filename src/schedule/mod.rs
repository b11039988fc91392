//! When instructions may run: pending loads, hazards, timing, and where an instruction can be
//! added. Rules, analysis and transforms share it.

mod early_uses;
mod facts;
mod hazard_search;
mod insertion;
mod load;
mod load_paths;
mod pending;
mod readings;
pub mod timing;
mod value_set;

pub use early_uses::{Conflict, EarlyUses};
pub use hazard_search::{HazardSearch, Shortfall};
pub use insertion::Insertion;
pub use load::Load;
pub use pending::Pending;
pub use readings::{Doubt, Readings};
