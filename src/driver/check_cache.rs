//! Caches what was found for a file under the hash of its bytes, so that a file that has not
//! changed is not even parsed.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Driver, Loaded, assemble};
use crate::isa::Target;
use crate::jobs::blocking;
use crate::settings::Settings;
use crate::store::{self, Dependency, IncludeFolder, Key, Stamp};

/// Rules change from one build of wavebench to the next, even within a version.
pub(super) static OWN_STAMP: LazyLock<Option<Stamp>> =
    LazyLock::new(|| Stamp::of(&std::env::current_exe().ok()?));

#[derive(Serialize, Deserialize)]
struct Record<T> {
    result: T,
    dependencies: Vec<Dependency>,
    /// The identity of the toolchain that each target had.
    toolchains: Vec<(Target, Option<String>)>,
}

/// A path that is not text has no key, since a record could not hold it.
fn key(
    purpose: &str,
    path: &Path,
    hash: Key,
    settings: &Settings,
    folder: &IncludeFolder,
) -> Option<Key> {
    Some(Key::of(&(
        purpose,
        path.to_str()?,
        assemble::path_in_debug_info(path, settings.debug_info),
        hash,
        settings.identity,
        Key::of_hashable(&folder.searched),
        *OWN_STAMP,
    )))
}

impl Driver {
    async fn toolchain_identity(&self, target: &Target) -> Option<String> {
        let toolchain = self.toolchains.for_target(target).await?;
        Some(toolchain.identity.clone())
    }

    fn read_record<T: DeserializeOwned>(&self, purpose: &str, path: &Path) -> Option<Record<T>> {
        let settings = self.resolver.for_path(path).ok()?;
        let folder = self.include_folder(path);
        let key = key(purpose, path, store::hash(path)?, &settings, &folder)?;
        let (record, _) = self.cache.get::<Record<T>>(key)?;
        let is_current = folder.still_holds(&record.dependencies);
        is_current.then_some(record)
    }

    pub(super) async fn cached_result<T: DeserializeOwned + Send + 'static>(
        self: &Arc<Self>,
        purpose: &str,
        path: &Path,
    ) -> Option<T> {
        if !self.cache.is_on() {
            return None;
        }
        let driver = self.clone();
        let path = path.to_owned();
        let purpose = purpose.to_owned();
        let record = blocking(move || driver.read_record::<T>(&purpose, &path)).await?;
        for (target, identity) in &record.toolchains {
            if self.toolchain_identity(target).await != *identity {
                return None;
            }
        }
        Some(record.result)
    }

    /// `result` must follow from the file, its settings, `dependencies` and the toolchains of
    /// `targets`.
    pub(super) async fn cache_result(
        &self,
        purpose: &str,
        loaded: &Loaded,
        targets: &[Target],
        dependencies: &[Dependency],
        result: &impl Serialize,
    ) {
        if !loaded.is_readable {
            return;
        }
        let Some(key) = key(
            purpose,
            loaded.path(),
            loaded.hash,
            &loaded.settings,
            &loaded.include_folder,
        ) else {
            return;
        };
        let mut toolchains = Vec::new();
        for target in targets {
            toolchains.push((target.clone(), self.toolchain_identity(target).await));
        }
        let record = Record {
            result,
            // The target may have come from one of the includes that the text spells out.
            dependencies: [dependencies, loaded.includes.asked_for()].concat(),
            toolchains,
        };
        self.cache.put(key, &record, &[]);
    }
}
