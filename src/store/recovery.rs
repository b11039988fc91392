//! Copies of unsaved text, which outlive a kill. docs/editing.md describes the format.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

use super::{Key, entries_of, folder_of, frame, write_atomically};

const FORMAT: u64 = 1;
const EXTENSION: &str = "unsaved";
const LOCK_FILE: &str = "lock";
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

#[derive(Serialize, Deserialize)]
struct Head {
    format: u64,
    /// The path is percent-encoded, since it need not be UTF-8.
    kernel: String,
    /// The BLAKE3 hash of the file that the text was made from.
    base: String,
}

/// Text that a workbench left behind.
#[derive(Debug)]
pub struct Record {
    pub file: PathBuf,
    /// The absolute path of the kernel.
    pub kernel: PathBuf,
    pub base: String,
    pub text: String,
}

impl Record {
    fn read(file: &Path) -> Option<Self> {
        let bytes = fs::read(file).ok()?;
        let (head, text) = frame::decode::<Head>(&bytes)?;
        if head.format != FORMAT {
            return None;
        }
        let kernel = OsString::from_vec(percent_decode_str(&head.kernel).collect());
        Some(Self {
            file: file.to_owned(),
            kernel: kernel.into(),
            base: head.base,
            text: str::from_utf8(text).ok()?.to_owned(),
        })
    }
}

/// The folder in which one running workbench keeps its unsaved texts. It holds a lock on it.
pub struct RecoveryFolder {
    path: PathBuf,
    _lock: File,
}

impl RecoveryFolder {
    /// Makes a new folder inside `parent`.
    pub fn create(parent: &Path) -> io::Result<Self> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(parent)?;
        let path = tempfile::Builder::new()
            .prefix("run-")
            .tempdir_in(parent)?
            .keep();
        let lock = File::create(path.join(LOCK_FILE))?;
        lock.lock()?;
        Ok(Self { path, _lock: lock })
    }

    pub fn put(&self, kernel: &Path, base: Key, text: &str) -> io::Result<()> {
        let absolute = whole_path(kernel);
        let head = Head {
            format: FORMAT,
            kernel: percent_encode(absolute.as_os_str().as_encoded_bytes(), ESCAPED).to_string(),
            base: base.hex(),
        };
        let record = frame::encode(&head, text.as_bytes());
        write_atomically(&self.file_for(kernel), &record)
    }

    pub fn remove(&self, kernel: &Path) {
        let _ = fs::remove_file(self.file_for(kernel));
    }

    fn file_for(&self, kernel: &Path) -> PathBuf {
        let name = Key::of_bytes(kernel.as_os_str().as_encoded_bytes()).short_hex();
        self.path.join(name).with_extension(EXTENSION)
    }
}

impl Drop for RecoveryFolder {
    fn drop(&mut self) {
        remove_if_empty(&self.path);
    }
}

/// An absolute path that is the same however the kernel's folder was reached. The kernel need not
/// exist.
pub fn whole_path(kernel: &Path) -> PathBuf {
    match folder_of(kernel).canonicalize() {
        Ok(folder) => folder.join(kernel.file_name().unwrap_or_default()),
        Err(_) => std::path::absolute(kernel).unwrap_or_default(),
    }
}

/// What workbenches that no longer run have left in `parent`, the newest first. A file that cannot
/// be read is an error, and stays.
pub fn abandoned(parent: &Path) -> Vec<Result<Record, PathBuf>> {
    let mut files = Vec::new();
    for folder in entries_of(parent) {
        if !is_in_use(&folder) {
            files.extend(records_in(&folder));
        }
    }
    files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|m| m.modified()).ok()));
    files
        .into_iter()
        .map(|file| Record::read(&file).ok_or(file))
        .collect()
}

/// Deletes a record that was left behind.
pub fn discard(file: &Path) {
    let _ = fs::remove_file(file);
    remove_if_empty(folder_of(file));
}

fn is_in_use(folder: &Path) -> bool {
    let lock = File::options().write(true).open(folder.join(LOCK_FILE));
    lock.is_ok_and(|lock| lock.try_lock().is_err())
}

fn records_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = entries_of(folder);
    files.retain(|file| file.extension() == Some(EXTENSION.as_ref()));
    files
}

fn remove_if_empty(folder: &Path) {
    if records_in(folder).is_empty() {
        let _ = fs::remove_dir_all(folder);
    }
}
