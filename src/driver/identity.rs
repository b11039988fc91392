//! Tells whether two copies of a kernel must give the same results.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Driver;
use crate::store::{self, Key};

impl Driver {
    /// Hashes a kernel with its settings. There is no hash for one that may depend on other files.
    pub fn identity_of(&self, kernel: &Path) -> Option<Key> {
        static INCLUDES: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i-u)\.include|\.incbin").expect("it is valid"));

        let bytes = store::read(kernel).ok()?;
        if INCLUDES.is_match(&bytes) {
            return None;
        }
        // The other settings hold paths, which differ between two checkouts, or change no result.
        let settings = self.resolver.for_path(kernel).ok()?;
        Some(Key::of(&(
            Key::of_bytes(&bytes),
            &settings.dialect.identity,
            &settings.arch,
            &settings.defsyms,
            settings.cu_mode,
            settings.code_object_version.0,
            Key::of_hashable(&settings.rules),
        )))
    }
}
