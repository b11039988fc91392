//! The parent's side: warm workers, one request at a time each.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, ChildStdout, Command};

use super::llvm::Llvm;
use super::{Request, WORKER_ARGUMENT};
use crate::asm::messages::MAIN_FILE;
use crate::asm::with_line_table;
use crate::jobs::{Exit, Group, Limits, OUTPUT_LIMIT, Run};
use crate::program::Listing;
use crate::store::{describe, frame};
use crate::toolchain::{Assembly, Decoding, Made, decoding, trace};

/// A worker keeps the memory that it has used, so one that had more input or output than this is ended.
const HEAVY_BYTES: usize = 16 << 20;
/// Bytes of text that take as long to assemble as a byte of code to decode.
const DECODING_WEIGHT: usize = 16;
/// LLVM frees all that one kernel took and asks for it again for the next. Keeping it saves a twelfth of the time.
const ALLOCATOR: &str = "glibc.malloc.tcache_count=2000:glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x4000000";
const MAX_FATAL_WORDS: usize = 32;

pub struct Pool {
    pub library: PathBuf,
    /// The ordinary ones, and those kept for urgent jobs.
    idle: [Mutex<Vec<Worker>>; 2],
}

struct Worker {
    process: Group,
    requests: ChildStdin,
    answers: ChildStdout,
    /// Its stderr. LLVM prints some errors there and nowhere else, and a file is complete when the answer comes.
    printed: File,
}

impl Worker {
    fn start(library: &Path, is_urgent: bool) -> io::Result<Self> {
        // In memory, so that a full disk loses no message.
        #[cfg(target_os = "linux")]
        let printed = File::from(rustix::fs::memfd_create(
            "printed",
            rustix::fs::MemfdFlags::CLOEXEC,
        )?);
        #[cfg(not(target_os = "linux"))]
        let printed = tempfile::tempfile()?;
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
            Group::spawn_urgent(&mut command)
        } else {
            Group::spawn(&mut command)
        }?;
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (requests, answers) =
            pipes.ok_or_else(|| io::Error::other("the worker has no pipes"))?;
        Ok(Self {
            process,
            requests,
            answers,
            printed,
        })
    }

    async fn exchange(&mut self, request: &[u8]) -> io::Result<(bool, Vec<u8>)> {
        self.requests.write_u64_le(request.len() as u64).await?;
        self.requests.write_all(request).await?;
        let mut answer = vec![0; self.answers.read_u64_le().await? as usize];
        self.answers.read_exact(&mut answer).await?;
        let (succeeded, body) =
            frame::decode(&answer).ok_or_else(|| io::Error::other("the answer is malformed"))?;
        Ok((succeeded, body.to_vec()))
    }

    fn take_printed(&self) -> io::Result<String> {
        let mut bytes = vec![0; self.printed.metadata()?.len().min(OUTPUT_LIMIT) as usize];
        self.printed.read_exact_at(&mut bytes, 0)?;
        self.printed.set_len(0)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Pool {
    pub fn new(library: PathBuf) -> Self {
        Self {
            library,
            idle: Default::default(),
        }
    }

    fn idle(&self, is_urgent: bool) -> MutexGuard<'_, Vec<Worker>> {
        self.idle[usize::from(is_urgent)]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn take_idle(&self, is_urgent: bool) -> Option<Worker> {
        let mut idle = self.idle(is_urgent);
        idle.retain_mut(|worker| matches!(worker.process.child.try_wait(), Ok(None)));
        idle.pop()
    }

    /// How it ended, what the worker printed, and the answer's body. A cancelled request kills its worker.
    pub(super) async fn ask(
        &self,
        request: &Request,
        body: &[u8],
        limits: Limits,
        is_urgent: bool,
    ) -> (Exit, String, Vec<u8>) {
        let mut worker = match self
            .take_idle(is_urgent)
            .map_or_else(|| Worker::start(&self.library, is_urgent), Ok)
        {
            Ok(worker) => worker,
            Err(error) => {
                return (
                    Exit::Broken(format!("cannot start a worker: {}", describe(&error))),
                    String::new(),
                    Vec::new(),
                );
            }
        };
        let (request, waiting_time) = (
            frame::encode(&(limits, request), body),
            limits.waiting_time(),
        );
        let exit = match tokio::time::timeout(waiting_time, worker.exchange(&request)).await {
            Ok(Ok((succeeded, answer))) => {
                let printed = worker.take_printed().unwrap_or_default();
                self.idle(is_urgent)
                    .extend((body.len() + answer.len() < HEAVY_BYTES).then_some(worker));
                return (
                    if succeeded {
                        Exit::Success
                    } else {
                        Exit::Refused
                    },
                    printed,
                    answer,
                );
            }
            Ok(Err(_)) => match worker.process.child.wait().await.map(Exit::of) {
                Ok(broken @ Exit::Broken(_)) => broken,
                _ => Exit::Refused,
            },
            Err(_) => Exit::out_of_time(waiting_time),
        };
        let printed = worker.take_printed().unwrap_or_default();
        (limits.explain(exit, &printed), printed, Vec::new())
    }

    /// Some words that are no instruction crash LLVM. They are found one by one, and left out.
    pub async fn disassemble(&self, job: &Decoding<'_>) -> Result<Listing, String> {
        let mut fatal: Option<Vec<usize>> = None;
        let limits = Limits::new(Limits::DEFAULT_SECONDS, DECODING_WEIGHT * job.code.len());
        loop {
            let (processor, boundaries) =
                (job.target.processor().to_owned(), job.boundaries.clone());
            let request = Request::Disassemble {
                processor,
                features: job.features(),
                boundaries,
                fatal: fatal.clone(),
            };
            let (exit, printed, answer) = self.ask(&request, job.code, limits, false).await;
            if let Some((listing, sequence)) = frame::decode::<Listing>(&answer) {
                return Ok(Listing {
                    sequence: sequence
                        .as_chunks()
                        .0
                        .iter()
                        .copied()
                        .map(u32::from_le_bytes)
                        .collect(),
                    ..listing
                });
            }
            match (
                &mut fatal,
                printed.lines().rev().find_map(|line| line.parse().ok()),
            ) {
                (None, _) if exit != Exit::out_of_time(limits.waiting_time()) => {
                    fatal = Some(Vec::new())
                }
                (Some(known), Some(at)) if known.len() < MAX_FATAL_WORDS => known.push(at),
                _ => return Err(decoding::failure(&exit, &printed)),
            }
        }
    }

    pub async fn assemble(&self, job: &Assembly, label: &str) -> Made {
        let flag = |feature: &String| {
            feature.strip_suffix('+').map_or_else(
                || format!("-{}", feature.trim_end_matches('-')),
                |name| format!("+{name}"),
            )
        };
        let mut features: Vec<String> = job.target.features().iter().map(flag).collect();
        features.extend((job.wave_size == 64).then(|| "+wavefrontsize64".to_owned()));
        features.extend(
            job.target
                .has_register_halves()
                .then(|| "+real-true16".to_owned()),
        );
        let (processor, features, version) = (
            job.target.processor().to_owned(),
            features.join(","),
            job.code_object_version.0,
        );
        let path = std::path::absolute(job.source.path()).unwrap_or_default();
        let debug = if job.debug_info { " -g" } else { "" };
        let command = format!(
            "({label}) assemble -mcpu={processor} -mattr={features} -mcode-object-version={version}{debug} {}",
            path.display()
        );
        let folder = path
            .parent()
            .unwrap_or(&path)
            .to_owned()
            .into_os_string()
            .into_vec();
        let root = job.root.clone().unwrap_or_default().into_os_string();
        let request = Request::Assemble {
            folder,
            root,
            processor,
            features,
            code_object_version: version,
        };

        let started = Instant::now();
        // The file's own text goes first even for debug info, so that messages have its line numbers.
        let (mut exit, mut output, mut object) = self
            .ask(
                &request,
                job.source.text().as_bytes(),
                job.limits(),
                job.is_urgent,
            )
            .await;
        let mut opened = trace::take_records(&mut output);
        if job.debug_info
            && exit == Exit::Success
            && let Some(marked) = with_line_table(job.source.text(), &path.to_string_lossy())
        {
            let mut printed;
            (exit, printed, object) = self
                .ask(&request, marked.as_bytes(), job.limits(), false)
                .await;
            opened = trace::take_records(&mut printed);
            if exit != Exit::Success {
                (exit, output) = (
                    Exit::Broken("it cannot add debug info to this file; use a clang".into()),
                    printed,
                );
            }
        }
        let output = output.replace(Llvm::INLINE_NAME, MAIN_FILE);
        Made {
            bytes: (exit == Exit::Success).then_some(object),
            run: Run {
                command,
                output,
                exit,
                took: started.elapsed(),
            },
            opened,
        }
    }
}
