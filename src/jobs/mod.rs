//! Background work. A job is a future, and dropping it cancels it and kills its processes.

mod exit;
mod group;
mod guard;
mod invocation;
mod limits;
mod memory;
mod priority;

use std::cmp::Reverse;
use std::path::PathBuf;

use tokio::task::{JoinError, JoinSet};

pub use exit::{Breakdown, Exit, Run};
pub use group::Group;
pub use guard::{GUARD_ARGUMENT, serve_as_guard};
pub use invocation::{Invocation, OUTPUT_LIMIT};
pub use limits::{LIMITED_ARGUMENT, Limits, serve_as_limited};
pub use memory::{give_back_memory, use_one_arena_for_each_core};
pub use priority::{put_keys_first, urgently};

/// The path of wavebench itself. On Linux it still runs after an upgrade has replaced the file.
pub fn own_program() -> std::io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    if path.exists() {
        Ok(path)
    } else {
        Ok("/proc/self/exe".into())
    }
}

/// Looks `name` up as a shell would, and returns an absolute path.
pub fn find_program(name: impl AsRef<std::ffi::OsStr>) -> Option<PathBuf> {
    std::path::absolute(which::which(name).ok()?).ok()
}

/// Runs whole-file work off the threads that wait for processes.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let lowered = || {
        priority::lower_thread();
        work()
    };
    finished(tokio::task::spawn_blocking(lowered).await).await
}

/// Starts threads for work that only computes. More than the host has cores would not help.
pub fn thread_pool(jobs: usize) -> Result<rayon::ThreadPool, rayon::ThreadPoolBuildError> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.min(cores))
        .start_handler(|_| priority::lower_thread())
        .build()
}

/// Returns the result of a task, or passes its panic on.
pub async fn finished<T>(joined: Result<T, JoinError>) -> T {
    match joined {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // A task is aborted only when all is shutting down, so nobody needs its result.
        Err(_) => std::future::pending().await,
    }
}

/// Runs the jobs, at most `limit` at once, and returns their results in order.
pub async fn in_parallel<T: Send + 'static>(
    limit: usize,
    jobs: Vec<impl Future<Output = T> + Send + 'static>,
) -> Vec<T> {
    longest_first(limit, jobs.into_iter().map(|job| (0, job)).collect()).await
}

/// Works like [`in_parallel`] on jobs that come with a guess at their length. The longest start
/// first, since a long one that came last would leave cores idle.
pub async fn longest_first<T: Send + 'static>(
    limit: usize,
    jobs: Vec<(u64, impl Future<Output = T> + Send + 'static)>,
) -> Vec<T> {
    let mut jobs: Vec<_> = jobs.into_iter().enumerate().collect();
    jobs.sort_by_key(|&(_, (length, _))| Reverse(length));
    let mut waiting = jobs.into_iter();
    let mut running = JoinSet::new();
    let mut results = Vec::new();
    loop {
        while running.len() < limit
            && let Some((index, (_, job))) = waiting.next()
        {
            running.spawn(async move { (index, job.await) });
        }
        let Some(joined) = running.join_next().await else {
            break;
        };
        results.push(finished(joined).await);
    }
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
