//! Keeps results under the hash of all that went into them. Any entry may be missing or corrupt at
//! any time.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::{Key, frame, write_atomically};

/// The bytes that the smallest entry takes on a disk.
const BLOCK: u64 = 4096;
/// This file has a byte for each block that any process has written since the last trim.
const TALLY: &str = "written";
/// A trim leaves this part of the limit free, and the next comes when that much has been written.
const SPARE_PART: u64 = 8;
/// An entry's time is that of its last use, to within this.
const USE_PRECISION: Duration = Duration::from_secs(3600);

/// The default cache keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    limit: u64,
}

impl Cache {
    /// `limit` is in bytes.
    pub fn new(folder: Option<PathBuf>, limit: u64) -> Self {
        Self {
            folder: folder.map(|folder| folder.join("results")),
            limit,
        }
    }

    pub fn is_on(&self) -> bool {
        self.folder.is_some()
    }

    fn path(&self, key: Key) -> Option<PathBuf> {
        let name = key.hex();
        Some(self.folder.as_ref()?.join(&name[..2]).join(&name[2..]))
    }

    pub fn get<Head: DeserializeOwned>(&self, key: Key) -> Option<(Head, Vec<u8>)> {
        let mut file = File::open(self.path(key)?).ok()?;
        let mut stored = Vec::new();
        file.read_to_end(&mut stored).ok()?;
        let (entry, checksum) = stored.split_last_chunk::<32>()?;
        if key.checksum(entry) != *checksum {
            return None;
        }
        let (head, body) = frame::decode(entry)?;
        let last_use = file.metadata().ok()?.modified().ok()?;
        if last_use.elapsed().is_ok_and(|age| age > USE_PRECISION) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some((head, body.to_vec()))
    }

    /// Errors are ignored, since a cache that cannot be written only makes the next run slower.
    pub fn put(&self, key: Key, head: &impl Serialize, body: &[u8]) {
        let Some(path) = self.path(key) else {
            return;
        };
        let mut entry = frame::encode(head, body);
        entry.extend(key.checksum(&entry));
        if write_atomically(&path, &entry).is_ok() {
            let _ = self.account_for(entry.len() as u64);
        }
    }

    /// Adds a new entry to the tally, and trims the cache if that is due.
    fn account_for(&self, bytes: u64) -> io::Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let mut tally = File::options()
            .create(true)
            .append(true)
            .open(folder.join(TALLY))?;
        tally.write_all(&vec![0; bytes.div_ceil(BLOCK) as usize])?;
        let spare = self.limit / SPARE_PART;
        if tally.metadata()?.len() * BLOCK > spare {
            tally.set_len(0)?;
            trim(folder, self.limit - spare);
        }
        Ok(())
    }
}

struct StoredEntry {
    path: PathBuf,
    last_use: SystemTime,
    size_on_disk: u64,
}

impl StoredEntry {
    fn of(entry: walkdir::DirEntry) -> Option<Self> {
        let metadata = entry.metadata().ok()?;
        Some(Self {
            path: entry.into_path(),
            last_use: metadata.modified().ok()?,
            size_on_disk: metadata.len().next_multiple_of(BLOCK),
        })
    }
}

/// Keeps as many of the most recently used entries as fit into `room` bytes.
fn trim(folder: &Path, mut room: u64) {
    let files = WalkDir::new(folder).min_depth(2).into_iter().flatten();
    let mut entries: Vec<_> = files.filter_map(StoredEntry::of).collect();
    entries.sort_by_key(|entry| (Reverse(entry.last_use), entry.size_on_disk));
    for entry in entries {
        if entry.size_on_disk <= room {
            room -= entry.size_on_disk;
        } else {
            let _ = std::fs::remove_file(entry.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_within_its_limit_and_keeps_what_is_used() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(folder.path().to_owned()), 40 * BLOCK);
        let entries = || {
            WalkDir::new(folder.path())
                .min_depth(3)
                .into_iter()
                .flatten()
        };
        for number in 0..100 {
            cache.put(Key::of(&number), &number, b"body");
            assert!(entries().count() <= 40);
            for file in entries().map(|entry| File::open(entry.path()).unwrap()) {
                file.set_modified(file.metadata().unwrap().modified().unwrap() - 2 * USE_PRECISION)
                    .unwrap();
            }
            assert!(cache.get::<i32>(Key::of(&0)).is_some());
        }
        assert_eq!(
            [1, 70, 99].map(|number| cache.get::<i32>(Key::of(&number)).is_some()),
            [false, true, true]
        );
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(folder.path().to_owned()), 1 << 20);
        let key = Key::of(&"inputs");
        cache.put(key, &7, b"body");
        assert_eq!(cache.get(key), Some((7, b"body".to_vec())));
        let path = cache.path(key).unwrap();
        let mut stored = std::fs::read(&path).unwrap();
        stored[3] ^= 1;
        std::fs::write(&path, stored).unwrap();
        assert_eq!(cache.get::<i32>(key), None);
    }
}
