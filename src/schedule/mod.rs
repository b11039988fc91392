//! When instructions may run: pending loads, hazards, timing, and where an instruction can be
//! added. Rules, analysis and transforms share it.

mod early_uses;
mod facts;
mod hazard_search;
mod insertion;
mod load;
mod load_paths;
mod order_doubts;
mod pending;
pub mod timing;
mod value_set;

pub use early_uses::{Conflict, EarlyUses};
pub use hazard_search::{HazardSearch, Shortfall};
pub use insertion::Insertion;
pub use load::Load;
pub use order_doubts::{Doubt, OrderDoubts};
pub use pending::Pending;
