//! What was found for a file, under the hash of its bytes. A file that has not changed is then not parsed at all.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::lint_object::OWN_STAMP;
use super::{Driver, Loaded, assemble};
use crate::isa::Target;
use crate::jobs::blocking;
use crate::settings::Settings;
use crate::store::{self, Dependency, Key};

#[derive(Serialize, Deserialize)]
struct Record<T> {
    found: T,
    dependencies: Vec<Dependency>,
    /// The identity of the toolchain that each target had.
    toolchains: Vec<(Target, Option<String>)>,
}

/// Absent for a path that is not text, which a record could not hold.
fn key(purpose: &str, path: &Path, hash: Key, settings: &Settings) -> Option<Key> {
    let whole = assemble::path_in_debug_info(path, settings.debug_info);
    Some(Key::of(&(
        purpose,
        path.to_str()?,
        whole,
        hash,
        settings.identity,
        *OWN_STAMP,
    )))
}

impl Driver {
    async fn identities(&self, targets: Vec<Target>) -> Vec<(Target, Option<String>)> {
        let mut all = Vec::new();
        for target in targets {
            let identity = self
                .toolchains
                .for_target(&target)
                .await
                .map(|toolchain| toolchain.identity.clone());
            all.push((target, identity));
        }
        all
    }

    pub(super) async fn recall<T: DeserializeOwned + Send + 'static>(
        self: &Arc<Self>,
        purpose: &'static str,
        path: &Path,
    ) -> Option<T> {
        let (driver, path) = self
            .cache
            .is_on()
            .then(|| (self.clone(), path.to_owned()))?;
        let Record {
            found, toolchains, ..
        } = blocking(move || {
            let key = key(
                purpose,
                &path,
                store::hash(&path)?,
                &*driver.resolver.for_path(&path).ok()?,
            )?;
            let (record, _) = driver.cache.get::<Record<T>>(key)?;
            driver
                .include_folder(&path)
                .still_holds(&record.dependencies)
                .then_some(record)
        })
        .await?;
        (self
            .identities(
                toolchains
                    .iter()
                    .map(|(target, _)| target.clone())
                    .collect(),
            )
            .await
            == toolchains)
            .then_some(found)
    }

    /// `found` must follow from the file, its settings, `dependencies` and the toolchains of `targets`.
    pub(super) async fn remember(
        &self,
        purpose: &str,
        loaded: &Loaded,
        targets: Vec<Target>,
        dependencies: &[Dependency],
        found: &impl Serialize,
    ) {
        if loaded.is_readable
            && let Some(key) = key(purpose, loaded.path(), loaded.hash, &loaded.settings)
        {
            let toolchains = self.identities(targets).await;
            let record = Record {
                found,
                dependencies: dependencies.to_vec(),
                toolchains,
            };
            self.cache.put(key, &record, &[]);
        }
    }
}
