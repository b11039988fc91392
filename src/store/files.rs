//! Reading files within limits, and replacing them atomically.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Key;
use crate::text::byte_size;

/// The largest real kernel has 3.6 MB.
const MAX_FILE_SIZE: u64 = 256 << 20;

/// An I/O error without its number.
pub fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.to_owned(),
        None => text,
    }
}

/// The folder of a file, which for a bare name is `.`.
pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// The paths in a folder. What cannot be listed is left out.
pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_up_to(path, MAX_FILE_SIZE)
}

/// Refuses a file of more than `limit` bytes.
pub fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (mut file, size) = open(path, limit)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size + 1)?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Hashes what [`read`] would return, without holding it in memory.
pub fn hash(path: &Path) -> Option<Key> {
    let (file, _) = open(path, MAX_FILE_SIZE).ok()?;
    Key::of_stream(file).ok()
}

/// Opens a regular file, and returns its size too. A pipe or a device would never end.
fn open(path: &Path, limit: u64) -> io::Result<(io::Take<File>, usize)> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::Error::other("it is a folder, and not a regular file"));
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        let size = byte_size(metadata.len());
        let limit = byte_size(limit);
        return Err(io::Error::other(format!(
            "it has {size}, and the limit is {limit}"
        )));
    }
    let file = File::open(path)?.take(limit);
    Ok((file, metadata.len() as usize))
}

/// Readers see the old file or the new one. A link is written through, and an existing mode is
/// kept.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_with(path, |file| file.write_all(bytes))
}

/// Works like [`write_atomically`], for content that is too large to hold in memory.
pub fn replace_with(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    check_writable(&path)?;
    let mut draft = draft_for(&path, &[])?;
    write(draft.as_file_mut())?;
    draft.persist(&path)?;
    Ok(())
}

/// A rename would replace a file whatever its own mode says, so the mode is looked at first.
pub(super) fn check_writable(path: &Path) -> io::Result<()> {
    let Ok(existing) = path.metadata() else {
        return Ok(());
    };
    if existing.permissions().readonly()
        || rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err()
    {
        return Err(io::Error::other("the file is read-only"));
    }
    Ok(())
}

pub fn read_stdin() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_FILE_SIZE + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        let limit = crate::text::byte_size(MAX_FILE_SIZE);
        return Err(io::Error::other(format!(
            "it has more than the limit of {limit}"
        )));
    }
    Ok(bytes)
}

pub fn size_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// The first bytes of a regular file.
pub fn read_start(path: &Path) -> Vec<u8> {
    read_first(path, 64)
}

pub(super) fn read_first(path: &Path, count: u64) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file()
        && let Ok(file) = File::open(path)
    {
        let _ = file.take(count).read_to_end(&mut start);
    }
    start
}

/// A hidden file beside `path`, ready to take its place.
pub(super) fn draft_for(path: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    let old_mode = fs::metadata(path).ok().map(|old| old.permissions());
    let mut file = tempfile::Builder::new()
        .prefix(".wavebench-")
        .permissions(old_mode.clone().unwrap_or(Permissions::from_mode(0o666)))
        .tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    // The umask may have cleared some bits when the file was created.
    if let Some(mode) = old_mode {
        file.as_file().set_permissions(mode)?;
    }
    Ok(file)
}

/// The part of a file's metadata that changes whenever the file does. Each time is a pair of
/// seconds and nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// Whether this is the file of `other`, untouched but perhaps renamed.
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.inode == other.inode && self.size == other.size && self.modified == other.modified
    }

    /// Reads the six numbers in the order of the fields, with a blank between each two.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(' ');
        Some(Self {
            inode: numbers.next()?.parse().ok()?,
            size: numbers.next()?.parse().ok()?,
            modified: (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?),
            changed: (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?),
        })
    }

    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            inode: metadata.ino(),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_keeps_the_link_and_the_mode() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let link = folder.path().join("link");
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write_atomically(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().mode() & 0o777, 0o640);
    }
}
