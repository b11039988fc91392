//! The parent's side: warm workers, one request at a time each.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, ChildStdout, Command};

use super::WORKER_ARGUMENT;
use super::llvm::Llvm;
use super::protocol::Request;
use crate::jobs::{Breakdown, Exit, Group, Limits, OUTPUT_LIMIT};
use crate::store::{describe, frame};
use crate::toolchain::trace;

/// A worker keeps the memory that it has used, so one that had more input and output than this is
/// ended.
const HEAVY_BYTES: usize = 16 << 20;
/// LLVM frees all that one kernel took and asks for it again for the next. These settings make
/// glibc keep it, which saves a twelfth of the time.
const ALLOCATOR: &str = "glibc.malloc.tcache_count=2000:\
                         glibc.malloc.mmap_threshold=0x2000000:\
                         glibc.malloc.trim_threshold=0x4000000";

pub struct Pool {
    pub library: PathBuf,
    idle: Mutex<Vec<Worker>>,
    /// These workers are kept for urgent jobs.
    idle_urgent: Mutex<Vec<Worker>>,
}

pub(super) struct Answer {
    pub exit: Exit,
    /// What the worker wrote to stderr.
    pub printed: String,
    pub body: Vec<u8>,
}

struct Worker {
    process: Group,
    requests: ChildStdin,
    answers: ChildStdout,
    /// The worker's stderr, where LLVM prints some errors and nowhere else. Unlike a pipe, a file
    /// is known to be complete when the answer comes.
    printed: File,
}

impl Worker {
    fn start(library: &Path, is_urgent: bool) -> io::Result<Self> {
        let printed = unnamed_file()?;
        rustix::fs::fcntl_setfl(&printed, rustix::fs::OFlags::APPEND)?;
        let mut command = Command::new(crate::jobs::own_program()?);
        command
            .arg(WORKER_ARGUMENT)
            .arg(library)
            .env("GLIBC_TUNABLES", ALLOCATOR)
            .envs(trace::environment(Path::new(Llvm::INLINE_NAME)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(printed.try_clone()?);
        let mut process = if is_urgent {
            Group::spawn_urgent(&mut command)?
        } else {
            Group::spawn(&mut command)?
        };
        let no_pipes = || io::Error::other("the worker has no pipes");
        let requests = process.child.stdin.take().ok_or_else(no_pipes)?;
        let answers = process.child.stdout.take().ok_or_else(no_pipes)?;
        Ok(Self {
            process,
            requests,
            answers,
            printed,
        })
    }

    async fn exchange(&mut self, request: &[u8]) -> io::Result<Answer> {
        self.requests.write_u64_le(request.len() as u64).await?;
        self.requests.write_all(request).await?;
        let mut answer = vec![0; self.answers.read_u64_le().await? as usize];
        self.answers.read_exact(&mut answer).await?;
        let (succeeded, body) =
            frame::decode(&answer).ok_or_else(|| io::Error::other("the answer is malformed"))?;
        Ok(Answer {
            exit: if succeeded {
                Exit::Success
            } else {
                Exit::Refused
            },
            printed: self.take_printed().unwrap_or_default(),
            body: body.to_vec(),
        })
    }

    /// Waits for a worker that has closed its pipes without an answer.
    async fn wait_for_end(&mut self) -> Exit {
        match self.process.child.wait().await.map(Exit::of) {
            Ok(broken @ Exit::Broken(_)) => broken,
            _ => Exit::Refused,
        }
    }

    fn is_alive(&mut self) -> bool {
        matches!(self.process.child.try_wait(), Ok(None))
    }

    fn take_printed(&self) -> io::Result<String> {
        let mut bytes = vec![0; self.printed.metadata()?.len().min(OUTPUT_LIMIT) as usize];
        self.printed.read_exact_at(&mut bytes, 0)?;
        self.printed.set_len(0)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// The file is in memory, so that a full disk loses no message.
#[cfg(target_os = "linux")]
fn unnamed_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("printed", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn unnamed_file() -> io::Result<File> {
    tempfile::tempfile()
}

impl Pool {
    pub fn new(library: PathBuf) -> Self {
        Self {
            library,
            idle: Mutex::default(),
            idle_urgent: Mutex::default(),
        }
    }

    fn idle(&self, is_urgent: bool) -> MutexGuard<'_, Vec<Worker>> {
        let workers = if is_urgent {
            &self.idle_urgent
        } else {
            &self.idle
        };
        workers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_worker(&self, is_urgent: bool) -> io::Result<Worker> {
        let mut idle = self.idle(is_urgent);
        idle.retain_mut(Worker::is_alive);
        if let Some(worker) = idle.pop() {
            return Ok(worker);
        }
        drop(idle);
        Worker::start(&self.library, is_urgent)
    }

    /// Sends a request to a free worker. A cancelled request kills its worker.
    pub(super) async fn ask(
        &self,
        request: &Request,
        body: &[u8],
        limits: Limits,
        is_urgent: bool,
    ) -> Answer {
        let mut worker = match self.take_worker(is_urgent) {
            Ok(worker) => worker,
            Err(error) => {
                return Answer {
                    exit: Exit::broken(format!("cannot start a worker: {}", describe(&error))),
                    printed: String::new(),
                    body: Vec::new(),
                };
            }
        };
        let request = frame::encode(&(limits, request), body);
        let waiting_time = limits.waiting_time();
        let exit = match tokio::time::timeout(waiting_time, worker.exchange(&request)).await {
            Ok(Ok(answer)) => {
                if body.len() + answer.body.len() < HEAVY_BYTES {
                    self.idle(is_urgent).push(worker);
                }
                return answer;
            }
            Ok(Err(_)) => worker.wait_for_end().await,
            Err(_) => Exit::Broken(Breakdown::OutOfTime(waiting_time)),
        };
        let printed = worker.take_printed().unwrap_or_default();
        Answer {
            exit: limits.explain(exit, &printed),
            printed,
            body: Vec::new(),
        }
    }
}
