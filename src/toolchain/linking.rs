//! The command lines that link objects into a code object, and bundle it.

use std::path::{Path, PathBuf};

use crate::isa::Target;
use crate::jobs::Invocation;
use crate::settings::BuildId;

/// A linker's command line longer than this goes into a response file. Every system allows more.
const MAX_COMMAND_BYTES: usize = 100_000;

#[derive(Clone, Debug)]
pub(super) enum Linker {
    /// The clang driver, which runs `ld.lld`.
    Clang(PathBuf),
    RustLld(PathBuf),
}

impl Linker {
    pub(super) fn program(&self) -> &Path {
        match self {
            Self::Clang(program) | Self::RustLld(program) => program,
        }
    }

    /// The command line up to its inputs.
    pub(super) fn invocation(&self, build_id: &BuildId) -> Invocation {
        let invocation = Invocation::new(self.program());
        let invocation = match self {
            Self::Clang(_) => invocation
                .arg(format!("--target={}", Target::TRIPLE))
                .arg("-Xlinker"),
            Self::RustLld(_) => invocation.args(["-flavor", "gnu", "--no-undefined", "-shared"]),
        };
        invocation.arg(format!("--build-id={build_id}"))
    }
}

pub(super) fn fit_on_command_line(objects: &[PathBuf]) -> bool {
    let lengths = objects.iter().map(|object| object.as_os_str().len() + 1);
    lengths.sum::<usize>() < MAX_COMMAND_BYTES
}

/// The text of a response file that names `objects`.
pub(super) fn response_file_text(objects: &[PathBuf]) -> String {
    let mut text = String::new();
    for object in objects {
        let escaped = object
            .to_string_lossy()
            .replace('\\', "\\\\")
            .replace('"', "\\\"");
        text += &format!("\"{escaped}\"\n");
    }
    text
}

/// Tensile's command line for `clang-offload-bundler`.
pub(super) fn bundling(bundler: &Path, processor: &str, input: &Path, output: &Path) -> Invocation {
    let device = format!("hipv4-{}-unknown-{processor}", Target::TRIPLE);
    Invocation::new(bundler)
        .args(["--compress", "--type=o", "--bundle-align=4096"])
        .arg(format!("--targets=host-x86_64-unknown-linux-gnu,{device}"))
        .arg("--input=/dev/null")
        .arg(format!("--input={}", input.display()))
        .arg(format!("--output={}", output.display()))
}
