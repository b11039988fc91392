//! The LLVM and lld that rustup installs with Rust. LLVM can abort or loop on bad input, so it runs in workers.

mod llvm;
mod pool;
mod worker;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use pool::Pool;
pub use worker::{WORKER_ARGUMENT, serve};

use super::{Assembler, Linker, Slots, Toolchain, processors_in};
use crate::jobs::{Exit, Invocation, Limits};
use crate::store::{Cache, Key, Stamp};

const SYSROOT_VARIABLE: &str = "WAVEBENCH_RUST_SYSROOT";

#[derive(Debug, Serialize, Deserialize)]
enum Request {
    /// Prints the version and the processors.
    Describe,
    /// The body is the source, and that of the answer the object.
    Assemble {
        /// As bytes, since a path need not be UTF-8.
        folder: Vec<u8>,
        /// What goes before an absolute name that is included.
        root: OsString,
        processor: String,
        features: String,
        code_object_version: u8,
    },
    /// The body is the code, and that of the answer a frame of the listing and its sequence.
    Disassemble {
        processor: String,
        features: String,
        boundaries: Vec<u64>,
        /// Offsets of words that LLVM has crashed on. With this list it prints each offset before it decodes there.
        fatal: Option<Vec<usize>>,
    },
}

pub struct Installation {
    library: PathBuf,
    pub linker: PathBuf,
}

fn installation_in(sysroot: &Path) -> Result<Installation, String> {
    let files = |folder: PathBuf| {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let is_llvm = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"libLLVM"))
    };
    // The smaller file of that name is a linker script.
    let library = files(sysroot.join("lib"))
        .filter(is_llvm)
        .max_by_key(|path| path.metadata().map_or(0, |m| m.len()));
    let linker = files(sysroot.join("lib/rustlib"))
        .map(|host| host.join("bin/rust-lld"))
        .find(|path| path.is_file());
    let missing = |what: &str| format!("the Rust toolchain in {} has no {what}", sysroot.display());
    Ok(Installation {
        library: library.ok_or_else(|| missing("libLLVM"))?,
        linker: linker.ok_or_else(|| missing("rust-lld"))?,
    })
}

/// The toolchain that the environment names, else the one that built wavebench, else the default one.
pub async fn find() -> Result<Installation, String> {
    if let Some(sysroot) = std::env::var_os(SYSROOT_VARIABLE).filter(|value| !value.is_empty()) {
        return installation_in(&std::path::absolute(sysroot).map_err(|error| error.to_string())?);
    }
    if let Ok(found) = installation_in(Path::new(env!("WAVEBENCH_BUILD_SYSROOT"))) {
        return Ok(found);
    }
    // Not in the working folder, where a rust-toolchain.toml could name any program.
    let asked = Invocation::new("rustc")
        .args(["--print", "sysroot"])
        .in_folder(Path::new("/"))
        .run()
        .await;
    match asked.exit {
        Exit::Success => {
            installation_in(Path::new(asked.output.lines().next().unwrap_or_default()))
        }
        _ => Err("no Rust toolchain was found".to_owned()),
    }
}

pub(super) async fn open(cache: &Cache, slots: Slots) -> Result<Toolchain, String> {
    let Installation { library, linker } = find().await?;
    let key = Key::of(&("builtin", Stamp::of(&library), Stamp::of(&linker)));
    let pool = Pool::new(library);
    let report: String = match cache.get(key) {
        Some((known, _)) => known,
        None => {
            let (exit, report, _) = pool
                .ask(
                    &Request::Describe,
                    &[],
                    Limits::new(Limits::DEFAULT_SECONDS, 0),
                    false,
                )
                .await;
            if exit != Exit::Success || processors_in(&report).is_empty() {
                let cause = report.lines().next().unwrap_or("it knows no AMD GPU");
                return Err(format!("cannot use {}: {cause}", pool.library.display()));
            }
            cache.put(key, &report, &[]);
            report
        }
    };
    Ok(Toolchain {
        label: format!("builtin {}", report.lines().next().unwrap_or_default()),
        identity: key.hex(),
        processors: processors_in(&report),
        assembler: Assembler::Builtin(pool),
        linker: Linker::RustLld(linker),
        bundler: None,
        slots,
    })
}
