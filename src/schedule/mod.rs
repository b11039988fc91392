//! When instructions may run: pending loads, hazards, timing, and where an instruction can be
//! added. Rules, analysis and transforms share it.

#[cfg(all(test, feature = "external-tests"))]
mod against_llvm;
mod clauses;
mod early_uses;
mod facts;
mod forwarding;
mod hazard_search;
mod in_flight;
mod insertion;
mod lds_writes;
mod load;
mod load_paths;
mod order_doubts;
mod pending;
mod scalar_writes;
mod shortfall;
pub mod timing;
mod value_set;

pub use early_uses::{Conflict, EarlyUses};
pub use hazard_search::HazardSearch;
pub use insertion::Insertion;
pub use lds_writes::UnfinishedWrite;
pub use load::{Fills, Load};
pub use order_doubts::{Doubt, OrderDoubts};
pub use pending::Pending;
pub use shortfall::{Cover, LONGEST_NOP, Shortfall, Shortfalls};
