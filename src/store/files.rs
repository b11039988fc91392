use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use serde::Serialize;

use super::Key;
use crate::text::byte_size;

/// The largest real kernel has 3.6 MB.
const MAX_FILE_SIZE: u64 = 256 << 20;

/// An I/O error without its number.
pub fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error")
        .next()
        .unwrap_or_default()
        .to_owned()
}

/// The folder of a file, which for a bare name is `.`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, size) = open(path)?;
    let mut bytes = Vec::with_capacity(size + 1);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Of what [`read`] would give, without holding it.
pub fn hash(path: &Path) -> Option<Key> {
    Key::of_stream(open(path).ok()?.0).ok()
}

/// A regular file and its size. A pipe or a device would never end.
fn open(path: &Path) -> io::Result<(io::Take<File>, usize)> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_SIZE {
        let (size, limit) = (byte_size(metadata.len()), byte_size(MAX_FILE_SIZE));
        return Err(io::Error::other(format!(
            "it has {size}, and the limit is {limit}"
        )));
    }
    Ok((
        File::open(path)?.take(MAX_FILE_SIZE),
        metadata.len() as usize,
    ))
}

/// Readers see the old file or the new one. A link is written through, and an existing mode is kept.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_with(path, |file| file.write_all(bytes))
}

/// As [`write_atomically`], for what is too large to hold.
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

pub fn size_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// The first bytes of a regular file.
pub fn read_start(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = path
        .is_file()
        .then(|| File::open(path)?.take(64).read_to_end(&mut start));
    start
}

/// A hidden file beside `path`, ready to take its place.
pub(super) fn draft_for(path: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    let mode = fs::metadata(path)
        .map(|existing| existing.permissions())
        .ok();
    let mut builder = tempfile::Builder::new();
    let mut file = builder
        .prefix(".wavebench-")
        .permissions(mode.clone().unwrap_or(Permissions::from_mode(0o666)))
        .tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    // The umask has had its say on the first try.
    mode.map_or(Ok(()), |mode| file.as_file().set_permissions(mode))?;
    Ok(file)
}

/// Changes whenever the file does.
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
        (self.inode, self.size, self.modified) == (other.inode, other.size, other.modified)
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
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write_atomically(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(
            (
                fs::read(&file).unwrap(),
                fs::metadata(&file).unwrap().mode() & 0o777
            ),
            (b"new".to_vec(), 0o640)
        );
    }
}
