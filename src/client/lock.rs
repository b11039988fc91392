use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Log;

const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// The `flock` that Tensile's `filelock` takes too. It is held until the file is dropped.
pub async fn take(path: &Path, log: &Log) -> Result<File> {
    let attempt = || -> std::io::Result<Option<File>> {
        std::fs::create_dir_all(crate::store::folder_of(path))?;
        let file = File::options().create(true).append(true).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
            // Its last holder may have deleted it, and a lock on that file would exclude nobody.
            Ok(()) => Ok((path.metadata().ok().map(|now| now.ino())
                == Some(file.metadata()?.ino()))
            .then_some(file)),
        }
    };
    let mut has_said_so = false;
    loop {
        if let Some(file) = attempt().with_context(|| format!("cannot lock {}", path.display()))? {
            return Ok(file);
        }
        if !std::mem::replace(&mut has_said_so, true) {
            log(&format!("waiting for the lock {}", path.display()));
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}
