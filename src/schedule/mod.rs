//! When instructions may run: pending loads, hazards, timing, and where an instruction can be
//! added. Rules, analysis and transforms share it.

mod access;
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
mod long_nops;
mod order_doubts;
mod overlaps;
mod pending;
mod queues;
mod scalar_writes;
mod shortfall;
mod terms;
pub mod timing;
mod value_set;
mod wait_need;
mod wait_plan;

pub use access::{Access, Constraint, Touch, is_part_of_barrier};
pub use early_uses::{Conflict, EarlyUse, EarlyUses};
use hazard_search::HazardSearch;
pub use insertion::Insertion;
pub use lds_writes::UnfinishedWrite;
pub use load::{Fills, Load};
pub use long_nops::LongNop;
pub use order_doubts::{Doubt, OrderDoubts};
pub use overlaps::Overlap;
pub use pending::Pending;
pub use shortfall::{Cover, LONGEST_NOP, Shortfall, Shortfalls};
pub use wait_need::WaitNeed;
pub use wait_plan::{Advice, Wait, WaitPlan};
