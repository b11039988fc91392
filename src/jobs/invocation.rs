//! Starting a tool, and collecting what it prints.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::Command;

use super::exit::not_started;
use super::group::{GuardedGroup, OnCancel};
use super::{Breakdown, Exit, Limits, Run};

/// How long a tool may run that has no [`Limits`].
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// How many bytes are kept of each of a tool's two streams.
pub const OUTPUT_LIMIT: u64 = 4 << 20;
/// A streamed line with more bytes than this is passed on in pieces.
const LINE_LIMIT: u64 = 1 << 16;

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
        for argument in arguments {
            self.words.push(argument.as_ref().to_owned());
        }
        self
    }

    /// Puts a launcher such as `ccache` in front.
    pub fn launched_by(mut self, launcher: &[OsString]) -> Self {
        self.words.splice(..0, launcher.iter().cloned());
        // A launcher may start a server, such as sccache's, which would inherit the limits.
        if !launcher.is_empty() {
            self.limits = None;
        }
        self
    }

    pub fn in_folder(self, folder: &Path) -> Self {
        Self {
            folder: Some(folder.to_owned()),
            ..self
        }
    }

    /// The log does not show these variables, so they must not change what the tool makes.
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

    /// Use this for a tool that the user started by name, and can interrupt.
    pub fn without_time_limit(self) -> Self {
        Self {
            time_limit: Duration::MAX,
            ..self
        }
    }

    /// Use this for a tool whose output is its result.
    pub fn keeping_all_output(self) -> Self {
        Self {
            output_limit: u64::MAX,
            ..self
        }
    }

    /// The command line, quoted so that it can be pasted into a shell.
    pub fn shown(&self) -> String {
        let words: Vec<String> = self.words.iter().map(|word| quoted(word)).collect();
        let line = words.join(" ");
        match &self.folder {
            Some(folder) => format!("cd {} && {line}", quoted(folder.as_os_str())),
            None => line,
        }
    }

    pub async fn run(&self) -> Run {
        let started = Instant::now();
        let ended = tokio::time::timeout(self.time_limit, self.collect_output()).await;
        let (mut exit, output) = match ended {
            Ok(Ok(ended)) => ended,
            Ok(Err(error)) => (self.failure_to_start(&error), String::new()),
            Err(_) => (
                Exit::Broken(Breakdown::OutOfTime(self.time_limit)),
                String::new(),
            ),
        };
        if let Some(limits) = self.limits {
            exit = limits.explain(exit, &output);
        }
        Run {
            command: self.shown(),
            output,
            exit,
            took: started.elapsed(),
        }
    }

    /// Runs a long job without a time limit, and passes on each line as it is printed. If it is
    /// cancelled, the tool gets SIGTERM before SIGKILL.
    pub async fn stream(&self, on_line: &(dyn Fn(&str) + Sync)) -> Exit {
        match self.stream_output(on_line).await {
            Ok(exit) => exit,
            Err(error) => self.failure_to_start(&error),
        }
    }

    async fn collect_output(&self) -> io::Result<(Exit, String)> {
        let mut tool = self.start(OnCancel::Kill)?;
        let child = tool.child();
        let (stdout, stderr) = tokio::try_join!(
            read_limited(child.stdout.take(), self.output_limit),
            read_limited(child.stderr.take(), OUTPUT_LIMIT)
        )?;
        Ok((Exit::of(child.wait().await?), stdout + &stderr))
    }

    async fn stream_output(&self, on_line: &(dyn Fn(&str) + Sync)) -> io::Result<Exit> {
        let mut tool = self.start(OnCancel::Terminate)?;
        let child = tool.child();
        tokio::try_join!(
            read_lines(child.stdout.take(), on_line),
            read_lines(child.stderr.take(), on_line)
        )?;
        Ok(Exit::of(child.wait().await?))
    }

    fn start(&self, on_cancel: OnCancel) -> io::Result<GuardedGroup> {
        let mut words = match self.limits {
            Some(limits) => limits.launcher()?,
            None => Vec::new(),
        };
        words.extend_from_slice(&self.words);
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        GuardedGroup::spawn(&mut command, on_cancel)
    }

    fn failure_to_start(&self, error: &io::Error) -> Exit {
        Exit::broken(not_started(&self.words[0], error))
    }
}

fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+.,:/@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}

async fn read_lines(
    stream: Option<impl AsyncRead + Unpin>,
    on_line: &(dyn Fn(&str) + Sync),
) -> io::Result<()> {
    let Some(stream) = stream else {
        return Ok(());
    };
    let mut stream = BufReader::new(stream);
    let mut line = Vec::new();
    loop {
        line.clear();
        let mut limited = (&mut stream).take(LINE_LIMIT);
        if limited.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        on_line(String::from_utf8_lossy(&line).trim_end());
    }
}

async fn read_limited(stream: Option<impl AsyncRead + Unpin>, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(mut stream) = stream {
        (&mut stream).take(limit).read_to_end(&mut bytes).await?;
        // The rest is read too, or the tool would block on a full pipe.
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
