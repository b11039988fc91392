//! Tensile's client: building it with CMake, and running a kernel with it through the user's Tensile.

mod benchmark;
mod checkout;
mod cmake;
mod history;
mod lock;
mod machine;
mod results;
mod run;

pub use cmake::Construction;
pub use history::{Record, history_of};
pub use run::Plan;

/// Hears each line of a tool's output, and our own remarks.
pub type Log = dyn Fn(&str) + Send + Sync;

/// What stands in the way, each with how to come by it.
pub type Missing = std::collections::BTreeSet<String>;

/// Names all that is missing at once, so that the user need not find it out one by one.
pub fn require(missing: &Missing) -> anyhow::Result<()> {
    anyhow::ensure!(
        missing.is_empty(),
        missing.iter().cloned().collect::<Vec<_>>().join("\n")
    );
    Ok(())
}
