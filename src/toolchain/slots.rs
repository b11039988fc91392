//! Limits how many tools run at once.
//!
//! A job that held a slot while it waited for another could wait for ever. So slots are private to
//! this module's parent, and only `Toolchain`'s own methods take one, each around a single tool.
//! What runs inside is an assembler, a linker or a bundler, which is given no `Toolchain` and so
//! cannot ask for a second slot.

use std::sync::Arc;

use tokio::sync::Semaphore;

/// Clones share their slots, so that all toolchains together keep to `--jobs`.
#[derive(Clone)]
pub(super) struct Slots(Arc<Semaphore>);

impl Slots {
    pub(super) fn new(jobs: usize) -> Self {
        Self(Arc::new(Semaphore::new(jobs.min(Semaphore::MAX_PERMITS))))
    }

    /// Starts `tool` when a slot is free.
    pub(super) async fn run<T>(&self, tool: impl Future<Output = T>) -> T {
        let _slot = self.0.acquire().await;
        tool.await
    }
}
