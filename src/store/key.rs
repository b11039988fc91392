//! BLAKE3 hashes, which name cache entries and tell contents apart.

use std::hash::{Hash, Hasher};
use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use super::frame;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key([u8; 32]);

impl Key {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// Hashes wavebench's version too, since what it stores under a key may change.
    pub fn of(inputs: &impl Serialize) -> Self {
        Self::of_bytes(&frame::encode(inputs, env!("CARGO_PKG_VERSION").as_bytes()))
    }

    /// Hashes a value that JSON cannot hold, such as a path that is not UTF-8. The result may
    /// differ between builds of wavebench, so it is only good for a cache.
    pub fn of_hashable(value: &impl Hash) -> Self {
        let mut collected = CollectedBytes::default();
        value.hash(&mut collected);
        Self::of_bytes(&collected.0)
    }

    pub(super) fn of_stream(stream: impl Read) -> io::Result<Self> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(stream)?;
        Ok(Self(hasher.finalize().into()))
    }

    pub fn hex(&self) -> String {
        blake3::Hash::from_bytes(self.0).to_hex().to_string()
    }

    /// The first 16 hex digits, which are enough to name a file.
    pub fn short_hex(&self) -> String {
        self.hex()[..16].to_owned()
    }

    /// A checksum of `bytes` that holds only under this key.
    pub(super) fn checksum(&self, bytes: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(&self.0, bytes).into()
    }
}

/// Keeps all that a [`Hash`] writes, since the 64 bits of [`Hasher::finish`] are too few for a key.
#[derive(Default)]
struct CollectedBytes(Vec<u8>);

impl Hasher for CollectedBytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        let [a, b, c, d, e, f, g, h, ..] = Key::of_bytes(&self.0).0;
        u64::from_le_bytes([a, b, c, d, e, f, g, h])
    }
}
