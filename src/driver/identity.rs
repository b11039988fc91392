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
        // The identity of the settings holds paths, which differ between two checkouts.
        let settings = self.resolver.for_path(kernel).ok()?;
        let of_file = settings.file.as_deref().and_then(store::hash);
        let of_kernel = Key::of_bytes(&bytes);
        Some(Key::of(&(of_kernel, of_file, &settings.dialect.identity)))
    }
}
