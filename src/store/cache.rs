//! Results by the hash of all that went into them. Any entry may be missing or corrupt at any time.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{frame, write_atomically};

/// What the smallest entry takes on a disk.
const BLOCK: u64 = 4096;
/// Has a byte for each block that any process has written since the last trim.
const TALLY: &str = "written";
/// A trim leaves this part of the limit free, and the next comes when that much has been written.
const SPARE_PART: u64 = 8;
/// An entry's time is that of its last use, to within this.
const USE_PRECISION: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key([u8; 32]);

impl Key {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// Includes wavebench's version, since what it stores under a key may change.
    pub fn of(inputs: &impl Serialize) -> Self {
        Self::of_bytes(&frame::encode(inputs, env!("CARGO_PKG_VERSION").as_bytes()))
    }

    pub(super) fn of_stream(stream: impl Read) -> io::Result<Self> {
        Ok(Self(
            blake3::Hasher::new()
                .update_reader(stream)?
                .finalize()
                .into(),
        ))
    }

    pub fn hex(&self) -> String {
        blake3::Hash::from_bytes(self.0).to_hex().to_string()
    }
}

/// The default keeps nothing.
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
        let (mut file, mut stored) = (File::open(self.path(key)?).ok()?, Vec::new());
        file.read_to_end(&mut stored).ok()?;
        let (entry, checksum) = stored.split_last_chunk::<32>()?;
        let (head, body) =
            frame::decode(entry).filter(|_| blake3::keyed_hash(&key.0, entry) == *checksum)?;
        if file
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok()?
            .elapsed()
            .is_ok_and(|age| age > USE_PRECISION)
        {
            let _ = file.set_modified(SystemTime::now());
        }
        Some((head, body.to_vec()))
    }

    /// A cache that cannot be written only makes the next run slower.
    pub fn put(&self, key: Key, head: &impl Serialize, body: &[u8]) {
        if let Some((path, folder)) = self.path(key).zip(self.folder.as_ref()) {
            let mut entry = frame::encode(head, body);
            entry.extend(blake3::keyed_hash(&key.0, &entry).as_bytes());
            let _ = write_atomically(&path, &entry)
                .and_then(|()| self.account_for(folder, entry.len() as u64));
        }
    }

    fn account_for(&self, folder: &Path, bytes: u64) -> io::Result<()> {
        let mut tally = File::options()
            .create(true)
            .append(true)
            .open(folder.join(TALLY))?;
        tally.write_all(&vec![0; bytes.div_ceil(BLOCK) as usize])?;
        if tally.metadata()?.len() * BLOCK > self.limit / SPARE_PART {
            tally.set_len(0)?;
            trim(folder, self.limit - self.limit / SPARE_PART);
        }
        Ok(())
    }
}

/// Keeps the entries that were used last.
fn trim(folder: &Path, mut room: u64) {
    let described = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((
            std::cmp::Reverse(metadata.modified().ok()?),
            metadata.len().next_multiple_of(BLOCK),
            entry.into_path(),
        ))
    };
    let mut entries: Vec<_> = WalkDir::new(folder)
        .min_depth(2)
        .into_iter()
        .flatten()
        .filter_map(described)
        .collect();
    entries.sort();
    for (_, size, path) in entries {
        match room.checked_sub(size) {
            Some(left) => room = left,
            None => _ = std::fs::remove_file(path),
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
        let (cache, key) = (
            Cache::new(Some(folder.path().to_owned()), 1 << 20),
            Key::of(&"inputs"),
        );
        cache.put(key, &7, b"body");
        assert_eq!(cache.get(key), Some((7, b"body".to_vec())));
        let path = cache.path(key).unwrap();
        let mut stored = std::fs::read(&path).unwrap();
        stored[3] ^= 1;
        std::fs::write(&path, stored).unwrap();
        assert_eq!(cache.get::<i32>(key), None);
    }
}
