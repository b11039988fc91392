//! Copies of unsaved text, which outlive a kill. docs/editing.md describes the format.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Key, frame, write_atomically};

const FORMAT: u64 = 1;
const EXTENSION: &str = "unsaved";

#[derive(Serialize, Deserialize)]
struct Head {
    format: u64,
    /// Percent-encoded, since a path need not be UTF-8.
    kernel: String,
    /// The BLAKE3 hash of the file that the text was made from.
    base: String,
}

/// Text that a workbench left behind.
#[derive(Debug)]
pub struct Record {
    pub file: PathBuf,
    /// Absolute.
    pub kernel: PathBuf,
    pub base: String,
    pub text: String,
}

/// The folder of one running workbench, which holds a lock on it.
pub struct Shelf {
    folder: PathBuf,
    _lock: File,
}

/// The same however the kernel's folder was reached. The kernel need not exist.
pub fn whole_path(kernel: &Path) -> PathBuf {
    let folder = super::folder_of(kernel).canonicalize();
    folder
        .map(|folder| folder.join(kernel.file_name().unwrap_or_default()))
        .or_else(|_| std::path::absolute(kernel))
        .unwrap_or_default()
}

impl Shelf {
    pub fn create(shelves: &Path) -> io::Result<Self> {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(shelves)?;
        let folder = tempfile::Builder::new()
            .prefix("run-")
            .tempdir_in(shelves)?
            .keep();
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    fn file_for(&self, kernel: &Path) -> PathBuf {
        self.folder
            .join(&Key::of_bytes(kernel.as_os_str().as_encoded_bytes()).hex()[..16])
            .with_extension(EXTENSION)
    }

    pub fn put(&self, kernel: &Path, base: Key, text: &str) -> io::Result<()> {
        const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'%');
        let whole = percent_encoding::percent_encode(
            whole_path(kernel).as_os_str().as_encoded_bytes(),
            ESCAPED,
        )
        .to_string();
        let head = Head {
            format: FORMAT,
            kernel: whole,
            base: base.hex(),
        };
        write_atomically(
            &self.file_for(kernel),
            &frame::encode(&head, text.as_bytes()),
        )
    }

    pub fn remove(&self, kernel: &Path) {
        let _ = fs::remove_file(self.file_for(kernel));
    }
}

impl Drop for Shelf {
    fn drop(&mut self) {
        remove_if_empty(&self.folder);
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn records_in(shelf: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(shelf).filter(|file| file.extension() == Some(EXTENSION.as_ref()))
}

fn remove_if_empty(shelf: &Path) {
    if records_in(shelf).next().is_none() {
        let _ = fs::remove_dir_all(shelf);
    }
}

/// Deletes a record that was left behind.
pub fn discard(file: &Path) {
    let _ = fs::remove_file(file);
    remove_if_empty(super::folder_of(file));
}

/// What workbenches that no longer run have left, the newest first. A file that cannot be read is an error, and stays.
pub fn abandoned(shelves: &Path) -> Vec<Result<Record, PathBuf>> {
    use std::os::unix::ffi::OsStringExt;
    let is_free = |shelf: &PathBuf| {
        File::options()
            .write(true)
            .open(shelf.join("lock"))
            .map_or(true, |lock| lock.try_lock().is_ok())
    };
    let mut files: Vec<PathBuf> = entries(shelves)
        .filter(is_free)
        .flat_map(|shelf| records_in(&shelf))
        .collect();
    files.sort_by_cached_key(|file| {
        std::cmp::Reverse(
            file.metadata()
                .and_then(|metadata| metadata.modified())
                .ok(),
        )
    });
    let read = |file: &Path| {
        let bytes = fs::read(file).ok()?;
        let (head, text) =
            frame::decode::<Head>(&bytes).filter(|(head, _)| head.format == FORMAT)?;
        let kernel = std::ffi::OsString::from_vec(
            percent_encoding::percent_decode_str(&head.kernel).collect(),
        )
        .into();
        Some(Record {
            file: file.to_owned(),
            kernel,
            base: head.base,
            text: str::from_utf8(text).ok()?.to_owned(),
        })
    };
    files
        .into_iter()
        .map(|file| read(&file).ok_or(file))
        .collect()
}
