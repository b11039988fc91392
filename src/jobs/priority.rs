//! In the workbench, background work gives way to the screen and to the answer that a key is
//! waiting for.

use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, setpriority_pgrp, setpriority_process};

static KEYS_COME_FIRST: AtomicBool = AtomicBool::new(false);
const LOWEST_PRIORITY: i32 = 19;

pub fn put_keys_first() {
    KEYS_COME_FIRST.store(true, Ordering::Relaxed);
}

pub(super) fn lower_group(leader: Pid) {
    if KEYS_COME_FIRST.load(Ordering::Relaxed) {
        let _ = setpriority_pgrp(Some(leader), LOWEST_PRIORITY);
    }
}

/// Only Linux gives each thread a priority of its own.
pub(super) fn lower_thread() {
    if cfg!(target_os = "linux") && KEYS_COME_FIRST.load(Ordering::Relaxed) {
        let _ = setpriority_process(None, LOWEST_PRIORITY);
    }
}

/// Runs whole-file work that a key is waiting for. It gets a new thread, since a lowered one
/// cannot be raised again.
pub async fn urgently<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, result) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(work()).is_ok());
    result.await.expect("the work does not panic")
}
