//! What this machine has. Each error says what is missing, and how to come by it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::jobs::{Exit, Invocation, find_program};

/// `advice` is the end of the error's message.
pub fn program(name: &Path, advice: &str) -> Result<PathBuf> {
    find_program(name).with_context(|| format!("{} was not found{advice}", name.display()))
}

/// The folder in which Tensile looks for ROCm.
pub fn rocm_root() -> PathBuf {
    let named = std::env::var_os("TENSILE_ROCM_PATH").or_else(|| std::env::var_os("ROCM_PATH"));
    PathBuf::from(named.unwrap_or("/opt/rocm".into()))
}

pub fn rocm_program(name: &str) -> Result<PathBuf> {
    let root = rocm_root();
    let path = root.join("bin").join(name);
    ensure!(
        path.is_file(),
        "ROCm was not found in {}: set ROCM_PATH",
        root.display()
    );
    Ok(path)
}

pub fn gpu() -> Result<()> {
    // WSL has /dev/dxg in place of /dev/kfd.
    ensure!(
        Path::new("/dev/kfd").exists() || Path::new("/dev/dxg").exists(),
        "no AMD GPU was found (there is no /dev/kfd): use a launcher such as srun to run elsewhere"
    );
    Ok(())
}

/// With `runs_here` the client is also started, which shows a missing library.
pub async fn prebuilt_client(path: &Path, runs_here: bool) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let refusal = |cause: &str| {
        anyhow!(
            "the prebuilt client {} cannot be used: {cause}",
            path.display()
        )
    };
    if !path.exists() {
        return Err(refusal("it is not there"));
    }
    if which::which(&path).is_err() {
        return Err(refusal("it is no executable file"));
    }
    if runs_here {
        let run = Invocation::new(&path).arg("--help").run().await;
        if let Exit::Broken(cause) = &run.exit {
            return Err(refusal(&cause.to_string()));
        }
        if run.exit == Exit::Refused && run.output.contains("error while loading") {
            return Err(refusal(run.output.trim()));
        }
    }
    Ok(path)
}
