use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};

use super::Limits;
use super::guard::{self, Order};
use crate::store::describe;

pub(super) const NOT_STARTED: &str = "cannot run";
/// For one run of a tool that has no [`Limits`].
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// Of each of a tool's two streams.
pub const OUTPUT_LIMIT: u64 = 4 << 20;

/// A child in a process group of its own, all of which dies when this is dropped.
/// Tokio's `kill_on_drop` would miss what a compiler driver or a launcher has started.
pub struct Group {
    pub child: Child,
    is_left_to_guard: bool,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::spawn_urgent(command).inspect(|group| {
            group
                .leader()
                .into_iter()
                .for_each(super::priority::lower_group)
        })
    }

    /// For work that a key is waiting for.
    pub fn spawn_urgent(command: &mut Command) -> io::Result<Self> {
        command.process_group(0).spawn().map(|child| Self {
            child,
            is_left_to_guard: false,
        })
    }

    fn leader(&self) -> Option<Pid> {
        Pid::from_raw(self.child.id()?.try_into().ok()?)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.leader().filter(|_| !self.is_left_to_guard) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    /// The tool refused its input, and says why in its output.
    Refused,
    /// The tool did not start, crashed or ran out of time.
    Broken(String),
}

impl Exit {
    pub fn of(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::by_signal(signal),
            None if status.success() => Self::Success,
            None => Self::Refused,
        }
    }

    pub(super) fn by_signal(number: i32) -> Self {
        Self::Broken(format!("it was stopped by signal {number}"))
    }

    pub fn out_of_time(limit: Duration) -> Self {
        Self::Broken(format!(
            "it was stopped at the time limit of {} s",
            limit.as_secs()
        ))
    }
}

/// One run of a tool, as the log shows it.
#[derive(Clone, Debug)]
pub struct Run {
    pub command: String,
    pub output: String,
    pub exit: Exit,
    pub took: Duration,
}

/// A program and its arguments. No shell ever sees them.
#[derive(Clone, Debug)]
pub struct Invocation {
    words: Vec<OsString>,
    folder: Option<PathBuf>,
    environment: Vec<(&'static str, OsString)>,
    time_limit: Duration,
    output_limit: u64,
    limits: Option<Limits>,
}

impl Invocation {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            words: vec![program.as_ref().to_owned()],
            folder: None,
            environment: Vec::new(),
            time_limit: TIME_LIMIT,
            output_limit: OUTPUT_LIMIT,
            limits: None,
        }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.words.extend(
            arguments
                .into_iter()
                .map(|argument| argument.as_ref().to_owned()),
        );
        self
    }

    /// Puts a launcher such as `ccache` in front.
    pub fn launched_by(mut self, launcher: &[OsString]) -> Self {
        self.words.splice(..0, launcher.iter().cloned());
        // It may start a server, such as sccache's, which would inherit them.
        self.limits.take_if(|_| !launcher.is_empty());
        self
    }

    pub fn in_folder(self, folder: &Path) -> Self {
        Self {
            folder: Some(folder.to_owned()),
            ..self
        }
    }

    /// For variables that do not change what the tool makes, since the log does not show them.
    pub fn with_environment(self, environment: Vec<(&'static str, OsString)>) -> Self {
        Self {
            environment,
            ..self
        }
    }

    pub fn limited_to(self, limits: Limits) -> Self {
        Self {
            time_limit: limits.waiting_time(),
            limits: Some(limits),
            ..self
        }
    }

    /// For what the user started by name, and can interrupt.
    pub fn without_time_limit(self) -> Self {
        Self {
            time_limit: Duration::MAX,
            ..self
        }
    }

    /// For a tool whose output is its result.
    pub fn keeping_all_output(self) -> Self {
        Self {
            output_limit: u64::MAX,
            ..self
        }
    }

    /// Quoted so that it can be pasted into a shell.
    pub fn shown(&self) -> String {
        let quoted = |word: &OsStr| {
            let word = word.to_string_lossy();
            let is_plain = !word.is_empty()
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_=+.,:/@".contains(c));
            if is_plain {
                word.into_owned()
            } else {
                shlex::try_quote(&word).unwrap_or_default().into_owned()
            }
        };
        let line = self
            .words
            .iter()
            .map(|word| quoted(word))
            .collect::<Vec<_>>()
            .join(" ");
        self.folder.as_ref().map_or_else(
            || line.clone(),
            |folder| format!("cd {} && {line}", quoted(folder.as_os_str())),
        )
    }

    pub async fn run(&self) -> Run {
        let started = Instant::now();
        let (exit, output) = match tokio::time::timeout(self.time_limit, self.wait()).await {
            Ok(Ok(ended)) => ended,
            Ok(Err(error)) => (
                Exit::Broken(not_started(&self.words[0], &error)),
                String::new(),
            ),
            Err(_) => (Exit::out_of_time(self.time_limit), String::new()),
        };
        let exit = self
            .limits
            .map_or(exit.clone(), |limits| limits.explain(exit, &output));
        Run {
            command: self.shown(),
            output,
            exit,
            took: started.elapsed(),
        }
    }

    fn start(&self) -> io::Result<Guarded> {
        let words = [
            self.limits
                .map(Limits::launcher)
                .transpose()?
                .unwrap_or_default(),
            self.words.clone(),
        ]
        .concat();
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.envs(self.environment.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let group = Group::spawn(&mut command)?;
        let leader = group
            .leader()
            .inspect(|&leader| guard::tell(Order::Watch, leader));
        Ok(Guarded {
            group,
            leader,
            is_polite: false,
        })
    }

    async fn wait(&self) -> io::Result<(Exit, String)> {
        let mut tool = self.start()?;
        let (stdout, stderr) = (
            tool.group.child.stdout.take(),
            tool.group.child.stderr.take(),
        );
        let (stdout, stderr) = tokio::try_join!(
            read_limited(stdout, self.output_limit),
            read_limited(stderr, OUTPUT_LIMIT)
        )?;
        Ok((Exit::of(tool.group.child.wait().await?), stdout + &stderr))
    }

    /// For a long job: no limits, and each line as it is printed. If cancelled it gets SIGTERM before SIGKILL.
    pub async fn stream(&self, on_line: &(dyn Fn(&str) + Sync)) -> Exit {
        let streaming = async {
            let mut tool = self.start()?;
            tool.is_polite = true;
            tokio::try_join!(
                read_lines(tool.group.child.stdout.take(), on_line),
                read_lines(tool.group.child.stderr.take(), on_line)
            )?;
            tool.group.child.wait().await
        };
        streaming.await.map_or_else(
            |error| Exit::Broken(not_started(&self.words[0], &error)),
            Exit::of,
        )
    }
}

pub(super) fn not_started(program: &OsStr, error: &io::Error) -> String {
    format!(
        "{NOT_STARTED} {}: {}",
        Path::new(program).display(),
        describe(error)
    )
}

/// A tool that the guard knows of. A worker needs none, since it ends when its pipe does.
struct Guarded {
    group: Group,
    leader: Option<Pid>,
    is_polite: bool,
}

impl Drop for Guarded {
    fn drop(&mut self) {
        let is_left_to_guard = self.is_polite && self.group.leader().is_some();
        self.group.is_left_to_guard = is_left_to_guard;
        self.leader.into_iter().for_each(|leader| {
            guard::tell(
                if is_left_to_guard {
                    Order::End
                } else {
                    Order::Forget
                },
                leader,
            )
        });
    }
}

async fn read_lines(
    stream: Option<impl AsyncRead + Unpin>,
    on_line: &(dyn Fn(&str) + Sync),
) -> io::Result<()> {
    const LINE_LIMIT: u64 = 1 << 16;
    let (Some(mut stream), mut line) = (stream.map(BufReader::new), Vec::new()) else {
        return Ok(());
    };
    while (&mut stream)
        .take(LINE_LIMIT)
        .read_until(b'\n', &mut line)
        .await?
        > 0
    {
        on_line(String::from_utf8_lossy(&line).trim_end());
        line.clear();
    }
    Ok(())
}

async fn read_limited(stream: Option<impl AsyncRead + Unpin>, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(mut stream) = stream {
        (&mut stream).take(limit).read_to_end(&mut bytes).await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
