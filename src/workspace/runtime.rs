//! The threads that background jobs run on, and the signals that end them.

use std::io;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

const ENDING_SIGNALS: [SignalKind; 4] = [
    SignalKind::interrupt(),
    SignalKind::terminate(),
    SignalKind::hangup(),
    SignalKind::quit(),
];

/// The rules keep their thread while they wait for line numbers, which take another thread. With a
/// limit, enough jobs would all wait for each other. `--jobs` already bounds the threads.
const UNLIMITED_THREADS: usize = usize::MAX / 2;

/// Dropping it cancels every job, which kills their processes and removes their scratch files.
pub struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    pub fn start() -> io::Result<Self> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.enable_all().max_blocking_threads(UNLIMITED_THREADS);
        let runtime = Self(Some(builder.build()?));
        // Once caught, a limit on file size fails the write and no longer ends the process.
        let file_too_large = SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw());
        let _signals = runtime
            .handle()
            .block_on(async { signal(file_too_large) })?;
        Ok(runtime)
    }

    pub(super) fn handle(&self) -> &tokio::runtime::Handle {
        self.0
            .as_ref()
            .expect("it is taken only when dropped")
            .handle()
    }

    /// Calls `handler` with the number of each signal that would otherwise end the process at once.
    pub fn on_signal(&self, handler: impl Fn(u8) + Clone + Send + 'static) -> io::Result<()> {
        let _inside = self.handle().enter();
        for kind in ENDING_SIGNALS {
            let mut signals = signal(kind)?;
            let handler = handler.clone();
            tokio::spawn(async move {
                while signals.recv().await.is_some() {
                    handler(kind.as_raw_value() as u8);
                }
            });
        }
        Ok(())
    }

    /// The job's result, or the signal that came first. Tools have process groups of their own, so
    /// Ctrl-C does not reach them: they end because the job is dropped.
    pub fn run<T>(&self, job: impl Future<Output = T>) -> io::Result<Result<T, u8>> {
        let (sender, mut signals) = tokio::sync::mpsc::unbounded_channel();
        self.on_signal(move |number| _ = sender.send(number))?;
        Ok(self.handle().block_on(async {
            tokio::select! {
                result = job => Ok(result),
                Some(number) = signals.recv() => Err(number),
            }
        }))
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            // A read from a dead network mount must not keep the process alive.
            runtime.shutdown_timeout(Duration::from_secs(2));
        }
    }
}
