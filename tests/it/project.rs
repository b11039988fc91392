//! A folder of kernels with a cache and a config folder of its own, and no clang in reach.

use std::ffi::OsString;
use std::fs;
use std::io::{Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::terminal::Terminal;

pub const WAVEBENCH: &str = env!("CARGO_BIN_EXE_wavebench");
pub const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/demo");

/// A clean gfx942 kernel of this name.
pub fn kernel(name: &str) -> String {
    let mut text = include_str!("../fixtures/kernel.s").to_owned();
    for before in [
        ".globl ",
        ".type ",
        "\n",
        ".amdhsa_kernel ",
        ".name: ",
        ".symbol: ",
    ] {
        text = text.replace(&format!("{before}kernel"), &format!("{before}{name}"));
    }
    text
}

/// The number of the first line that holds `part`.
pub fn line_of(text: &str, part: &str) -> u64 {
    match text.lines().position(|line| line.contains(part)) {
        Some(index) => index as u64 + 1,
        None => panic!("no line has {part}"),
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Project {
    home: tempfile::TempDir,
    pub environment: Vec<(OsString, OsString)>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// One field of each item of a list in the JSON.
    #[track_caller]
    pub fn each(&self, list: &str, field: &str) -> Vec<Value> {
        self.json()[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item[field].clone())
            .collect()
    }
}

impl Project {
    pub fn new() -> Self {
        let mut project = Self {
            home: tempfile::tempdir().unwrap(),
            environment: Vec::new(),
        };
        for (variable, folder) in [
            ("WAVEBENCH_CACHE_DIR", "cache"),
            ("WAVEBENCH_CONFIG_DIR", "config"),
            ("WAVEBENCH_STATE_DIR", "state"),
            ("PATH", "bin"),
            ("TMPDIR", "tmp"),
        ] {
            fs::create_dir(project.home(folder)).unwrap();
            project.set(variable, project.home(folder));
        }
        project.set("WAVEBENCH_TOOLCHAIN", "builtin");
        fs::create_dir(project.path("")).unwrap();
        project
    }

    pub fn with(names: &[&str]) -> Self {
        let project = Self::new();
        for name in names {
            project.write(&format!("{name}.s"), kernel(name));
        }
        project
    }

    pub fn set(&mut self, variable: &str, value: impl Into<OsString>) {
        self.unset(variable);
        self.environment.push((variable.into(), value.into()));
    }

    pub fn unset(&mut self, variable: &str) {
        self.environment.retain(|(known, _)| known != variable);
    }

    pub fn home(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home("my kernels").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Puts a shell script on the project's PATH.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let draft = self.home("draft");
        let path = self.home("bin").join(name);
        fs::write(&draft, format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n")).unwrap();
        // A child of another test could inherit the open file, which then could not be run.
        let copied = Command::new("cp").arg(&draft).arg(&path).status().unwrap();
        assert!(copied.success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// A stand-in for clang that knows `processors` and runs `body` when asked to assemble.
    pub fn fake_clang(&self, name: &str, processors: &str, body: &str) -> PathBuf {
        let probe = format!(
            "*--print-supported-cpus*) echo 'clang version 1.2.3'; printf '%s\\n' {processors};;"
        );
        self.script(
            name,
            &format!("case \"$*\" in\n{probe}\n*'-###'*) ;;\n*) {body};;\nesac"),
        )
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(WAVEBENCH);
        command
            .args(arguments)
            .current_dir(self.path(""))
            .env_clear()
            .envs(self.environment.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.run_on(arguments, b"")
    }

    pub fn run_on(&self, arguments: &[&str], stdin: &[u8]) -> Ran {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(stdin).unwrap();
        input.rewind().unwrap();
        let output = self.command(arguments).stdin(input).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn check(&self, more: &[&str]) -> Ran {
        self.run(&[&["check", "--format", "json"], more].concat())
    }

    pub fn build(&self, more: &[&str]) -> Ran {
        self.run(&[&["build", "--out", "out", "--format", "json"], more].concat())
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn json(&self, arguments: &[&str]) -> Ran {
        self.run(&[arguments, &["--format", "json"]].concat())
    }

    pub fn library(&self, target: &str) -> Vec<u8> {
        self.read(&format!("out/{target}/TensileLibrary_{target}.co"))
    }
}

impl Terminal {
    /// Starts the workbench, and waits until it has the terminal.
    pub fn open(project: &Project, arguments: &[&str], size: (u16, u16)) -> Self {
        let terminal = Self::spawn(&project.command(arguments), size);
        terminal.until("it has taken the terminal", vt100::Screen::alternate_screen);
        terminal
    }
}

/// The files at any depth under a folder.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(walkdir::DirEntry::into_path).collect()
}

/// Whether the process whose id is in this file still runs.
pub fn is_running(pid_file: &Path) -> bool {
    let pid = fs::read_to_string(pid_file).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    status.is_ok_and(|status| !status.contains(") Z "))
}
