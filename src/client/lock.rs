//! File locks that keep builds and runs out of each other's way.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Log;

const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// Waits for the `flock` that Tensile's `filelock` takes too. It is held until the file is dropped.
pub async fn take(path: &Path, log: &Log) -> Result<File> {
    let mut has_logged = false;
    loop {
        if let Some(file) =
            try_take(path).with_context(|| format!("cannot lock {}", path.display()))?
        {
            return Ok(file);
        }
        if !has_logged {
            log(&format!("waiting for the lock {}", path.display()));
            has_logged = true;
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}

fn try_take(path: &Path) -> io::Result<Option<File>> {
    std::fs::create_dir_all(crate::store::folder_of(path))?;
    let file = File::options().create(true).append(true).open(path)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(error)) => return Err(error),
    }
    // Its last holder may have deleted it, and a lock on that file would exclude nobody.
    let inode = file.metadata()?.ino();
    let is_still_there = path.metadata().is_ok_and(|now| now.ino() == inode);
    Ok(is_still_there.then_some(file))
}
