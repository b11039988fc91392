//! What this machine has. Each error says what is missing, and how to come by it.

use std::path::{Path, PathBuf};

use crate::jobs::{Exit, Invocation};

pub fn program(name: &Path, advice: &str) -> Result<PathBuf, String> {
    let found = which::which(name)
        .ok()
        .and_then(|path| std::path::absolute(path).ok());
    found.ok_or_else(|| format!("{} was not found{advice}", name.display()))
}

/// By Tensile's rules.
pub fn rocm_root() -> PathBuf {
    ["TENSILE_ROCM_PATH", "ROCM_PATH"]
        .into_iter()
        .find_map(std::env::var_os)
        .unwrap_or("/opt/rocm".into())
        .into()
}

pub fn rocm_program(name: &str) -> Result<PathBuf, String> {
    let path = rocm_root().join("bin").join(name);
    path.is_file().then_some(path).ok_or_else(|| {
        format!(
            "ROCm was not found in {}: set ROCM_PATH",
            rocm_root().display()
        )
    })
}

pub fn gpu() -> Result<(), String> {
    // WSL has its own device.
    let has_driver = ["/dev/kfd", "/dev/dxg"]
        .iter()
        .any(|device| Path::new(device).exists());
    has_driver.then_some(()).ok_or(
        "no AMD GPU was found (there is no /dev/kfd): use a launcher such as srun to run elsewhere"
            .into(),
    )
}

/// With `runs_here` it is also started, which shows a missing library.
pub async fn prebuilt_client(path: &Path, runs_here: bool) -> Result<PathBuf, String> {
    let path = std::path::absolute(path).map_err(|error| error.to_string())?;
    let refusal = |cause: &str| {
        format!(
            "the prebuilt client {} cannot be used: {cause}",
            path.display()
        )
    };
    which::which(&path).map_err(|_| {
        refusal(if path.exists() {
            "it is no executable file"
        } else {
            "it is not there"
        })
    })?;
    if runs_here {
        let run = Invocation::new(&path).arg("--help").run().await;
        match run.exit {
            Exit::Broken(cause) => return Err(refusal(&cause)),
            Exit::Refused if run.output.contains("error while loading") => {
                return Err(refusal(run.output.trim()));
            }
            _ => {}
        }
    }
    Ok(path)
}
