//! Background work. A job is a future, and dropping it cancels it and kills its processes.

mod guard;
mod limits;
mod memory;
mod priority;
mod process;

use std::future::Future;

use tokio::task::JoinSet;

pub use guard::{GUARD_ARGUMENT, serve_as_guard};
pub use limits::{LIMITED_ARGUMENT, Limits, serve_as_limited};
pub use memory::give_back_memory;
pub use priority::{put_keys_first, urgently};
pub use process::{Exit, Group, Invocation, OUTPUT_LIMIT, Run};

/// On Linux it can still be run after an upgrade has replaced its file.
pub fn own_program() -> std::io::Result<std::path::PathBuf> {
    let path = std::env::current_exe()?;
    Ok(if path.exists() {
        path
    } else {
        "/proc/self/exe".into()
    })
}

/// Runs whole-file work off the threads that wait for processes.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let lowered = || {
        priority::lower_thread();
        work()
    };
    finished(tokio::task::spawn_blocking(lowered).await).await
}

/// The result of a task. A task is aborted only when all is shutting down, so then there is none.
pub async fn finished<T>(joined: Result<T, tokio::task::JoinError>) -> T {
    match joined.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Runs the jobs, at most `limit` at once, and returns their results in order.
pub async fn in_parallel<T: Send + 'static>(
    limit: usize,
    jobs: Vec<impl Future<Output = T> + Send + 'static>,
) -> Vec<T> {
    longest_first(limit, jobs.into_iter().map(|job| (0, job)).collect()).await
}

/// As [`in_parallel`], for jobs with a guess at their length. A long one that came last would leave cores idle.
pub async fn longest_first<T: Send + 'static>(
    limit: usize,
    jobs: Vec<(u64, impl Future<Output = T> + Send + 'static)>,
) -> Vec<T> {
    let mut jobs: Vec<_> = jobs.into_iter().enumerate().collect();
    jobs.sort_by_key(|&(_, (length, _))| std::cmp::Reverse(length));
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
