//! When instructions may run: pending loads, and where an instruction can be added.

mod early_uses;
mod facts;
mod insertion;
mod pending;

pub use early_uses::{Conflict, early_uses};
pub use insertion::{Insertion, names_its_target};
pub use pending::{Load, Pending};
