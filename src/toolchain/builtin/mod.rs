//! The LLVM and lld that rustup installs with Rust. LLVM can abort or loop on bad input, so it runs
//! in workers.

mod directives;
mod llvm;
mod pool;
mod protocol;
mod requests;
mod worker;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub use pool::Pool;
pub use worker::{WORKER_ARGUMENT, serve};

use super::{Assembler, Linker, Slots, Toolchain, processors_in};
use crate::jobs::{Exit, Invocation, Limits};
use crate::store::{Cache, Key, Stamp, entries_of, size_of};
use protocol::Request;

const SYSROOT_VARIABLE: &str = "WAVEBENCH_RUST_SYSROOT";

pub struct Installation {
    library: PathBuf,
    pub linker: PathBuf,
}

fn installation_in(sysroot: &Path) -> Result<Installation> {
    // The smaller file of that name is a linker script.
    let library = entries_of(&sysroot.join("lib"))
        .into_iter()
        .filter(|path| is_named_like_llvm(path))
        .max_by_key(|path| size_of(path));
    let linker = entries_of(&sysroot.join("lib/rustlib"))
        .into_iter()
        .map(|host| host.join("bin/rust-lld"))
        .find(|path| path.is_file());
    let missing = |what: &str| format!("the Rust toolchain in {} has no {what}", sysroot.display());
    Ok(Installation {
        library: library.with_context(|| missing("libLLVM"))?,
        linker: linker.with_context(|| missing("rust-lld"))?,
    })
}

fn is_named_like_llvm(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b"libLLVM")
}

/// Finds the toolchain that the environment names, else the one that built wavebench, else the
/// default one.
pub async fn find() -> Result<Installation> {
    if let Some(sysroot) = std::env::var_os(SYSROOT_VARIABLE)
        && !sysroot.is_empty()
    {
        return installation_in(&std::path::absolute(sysroot)?);
    }
    if let Ok(found) = installation_in(Path::new(env!("WAVEBENCH_BUILD_SYSROOT"))) {
        return Ok(found);
    }
    // It must not run in the working folder, where a rust-toolchain.toml could name any program.
    let rustc = Invocation::new("rustc")
        .args(["--print", "sysroot"])
        .in_folder(Path::new("/"))
        .run()
        .await;
    ensure!(rustc.exit == Exit::Success, "no Rust toolchain was found");
    installation_in(Path::new(rustc.output.lines().next().unwrap_or_default()))
}

/// Asks LLVM for its version, which is the first line, and its processors.
async fn describe(pool: &Pool) -> Result<String> {
    let limits = Limits::new(Limits::DEFAULT_SECONDS, 0);
    let answer = pool.ask(&Request::Describe, &[], limits, false).await;
    if answer.exit != Exit::Success || processors_in(&answer.printed).is_empty() {
        let cause = answer
            .printed
            .lines()
            .next()
            .unwrap_or("it knows no AMD GPU");
        bail!("cannot use {}: {cause}", pool.library.display());
    }
    Ok(answer.printed)
}

pub(super) async fn open(cache: &Cache, slots: Slots) -> Result<Toolchain> {
    let Installation { library, linker } = find().await?;
    let key = Key::of(&("builtin", Stamp::of(&library), Stamp::of(&linker)));
    let pool = Pool::new(library);
    let report: String = match cache.get(key) {
        Some((known, _)) => known,
        None => {
            let report = describe(&pool).await?;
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
