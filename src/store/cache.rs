//! Results by the hash of all that went into them. Any entry may be missing or corrupt at any time.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{frame, write_atomically};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Key([u8; 32]);

impl Key {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// Includes wavebench's version, since what it stores under a key may change.
    pub fn of(inputs: &impl Serialize) -> Self {
        Self::of_bytes(&frame::encode(inputs, env!("CARGO_PKG_VERSION").as_bytes()))
    }

    pub fn hex(&self) -> String {
        blake3::Hash::from_bytes(self.0).to_hex().to_string()
    }
}

#[derive(Clone, Debug)]
pub struct Cache {
    /// Absent when caching is off.
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder }
    }

    fn path(&self, key: Key) -> Option<PathBuf> {
        let name = key.hex();
        Some(self.folder.as_ref()?.join("results").join(&name[..2]).join(&name[2..]))
    }

    pub fn get<Head: DeserializeOwned>(&self, key: Key) -> Option<(Head, Vec<u8>)> {
        let stored = std::fs::read(self.path(key)?).ok()?;
        let (entry, checksum) = stored.split_last_chunk::<32>()?;
        let (head, body) = frame::decode(entry).filter(|_| blake3::keyed_hash(&key.0, entry) == *checksum)?;
        Some((head, body.to_vec()))
    }

    /// A cache that cannot be written only makes the next run slower.
    pub fn put(&self, key: Key, head: &impl Serialize, body: &[u8]) {
        if let Some(path) = self.path(key) {
            let mut entry = frame::encode(head, body);
            entry.extend(blake3::keyed_hash(&key.0, &entry).as_bytes());
            let _ = write_atomically(&path, &entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, key) = (Cache::new(Some(folder.path().to_owned())), Key::of(&"inputs"));
        cache.put(key, &7, b"body");
        assert_eq!(cache.get(key), Some((7, b"body".to_vec())));
        let path = cache.path(key).unwrap();
        let mut stored = std::fs::read(&path).unwrap();
        stored[3] ^= 1;
        std::fs::write(&path, stored).unwrap();
        assert_eq!(cache.get::<i32>(key), None);
    }
}
