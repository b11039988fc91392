//! Writes a file that the user owns.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

use super::files::{check_writable, draft_for};
use super::{Key, describe, read};

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    /// The file no longer holds what the new text was made from.
    #[error("it changed on disk meanwhile")]
    Changed,
    #[error("{0}")]
    Failed(String),
}

impl From<io::Error> for SaveError {
    fn from(error: io::Error) -> Self {
        Self::Failed(describe(&error))
    }
}

/// Replaces the file if its content has the hash `expected`, or if it is gone. It keeps its mode,
/// owner and links.
pub fn save(path: &Path, expected: Option<Key>, bytes: &[u8]) -> Result<(), SaveError> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let existing = fs::metadata(&path).ok();
    check_writable(&path)?;
    let draft = draft_for(&path, bytes)?;
    draft.as_file().sync_all()?;
    if let Some(existing) = existing {
        if Some(Key::of_bytes(&read(&path)?)) != expected {
            return Err(SaveError::Changed);
        }
        let keeps_owner =
            fchown(draft.as_file(), Some(existing.uid()), Some(existing.gid())).is_ok();
        // A rename would part the file from its other names, or from its owner.
        if existing.nlink() > 1 || !keeps_owner {
            return overwrite(&path, bytes, draft);
        }
    }
    draft.persist(&path).map_err(io::Error::from)?;
    Ok(())
}

/// Writes into the file itself. That is not atomic, so `draft` stays on disk if it fails.
fn overwrite(path: &Path, bytes: &[u8], draft: NamedTempFile) -> Result<(), SaveError> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    let Err(error) = replace_content(&mut file, bytes) else {
        return Ok(());
    };
    let (_, kept) = draft.keep().map_err(io::Error::from)?;
    Err(SaveError::Failed(format!(
        "{}; the whole text is in {}",
        describe(&error),
        kept.display()
    )))
}

fn replace_content(file: &mut fs::File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Writes a file that is not there yet.
pub fn create(path: &Path, bytes: &[u8]) -> Result<(), SaveError> {
    let draft = draft_for(path, bytes)?;
    draft.persist_noclobber(path).map_err(io::Error::from)?;
    Ok(())
}

/// Moves a file whose content has the hash `expected` to a new name, with new content. The new file
/// is whole before the old one goes, so a kill in between leaves both.
pub fn save_as(from: &Path, to: &Path, expected: Key, bytes: &[u8]) -> Result<(), SaveError> {
    check_movable(from)?;
    if to.symlink_metadata().is_ok() {
        return Err(SaveError::Failed("a file of that name exists".into()));
    }
    let Ok(existing) = fs::metadata(from) else {
        return create(to, bytes);
    };
    check_writable(from)?;

    let draft = draft_for(from, bytes)?;
    // Only root can give a file away. Anybody else comes to own the new file, as with a copy.
    let _ = fchown(draft.as_file(), Some(existing.uid()), Some(existing.gid()));
    draft.as_file().sync_all()?;
    if Key::of_bytes(&read(from)?) != expected {
        return Err(SaveError::Changed);
    }
    draft.persist_noclobber(to).map_err(io::Error::from)?;
    if let Err(error) = fs::remove_file(from) {
        let _ = fs::remove_file(to);
        return Err(error.into());
    }
    Ok(())
}

/// A link cannot take a new name together with new text, since the file behind it would keep
/// its old name.
pub fn check_movable(path: &Path) -> Result<(), SaveError> {
    let Ok(target) = path.read_link() else {
        return Ok(());
    };
    let target = path.with_file_name(target);
    Err(SaveError::Failed(format!(
        "it is a link; change {} instead, and link to that again",
        target.display()
    )))
}
