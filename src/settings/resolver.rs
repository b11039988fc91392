//! Finds each folder's settings, and remembers them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::{Layer, PROJECT_FILE, Settings, config_dir};
use crate::store::folder_of;

pub struct Resolver {
    /// What the flags and the environment say.
    given: Layer,
    /// What the user's `config.toml` says.
    user: Layer,
    by_folder: Mutex<HashMap<PathBuf, Arc<Settings>>>,
}

impl Resolver {
    pub fn new(given: Layer) -> Result<Self> {
        let user = match config_dir().map(|folder| folder.join("config.toml")) {
            Some(file) if file.exists() => Layer::read(&file)?,
            _ => Layer::default(),
        };
        Ok(Self {
            given,
            user,
            by_folder: Mutex::default(),
        })
    }

    /// The settings of a folder, or of the folder that a file is in.
    pub fn for_path(&self, path: &Path) -> Result<Arc<Settings>> {
        let folder = if path.is_dir() { path } else { folder_of(path) };
        let mut known = self.known();
        if let Some(settings) = known.get(folder) {
            return Ok(settings.clone());
        }
        let file = nearest_project_file(folder);
        let settings = match known.values().find(|settings| settings.file == file) {
            Some(shared) => shared.clone(),
            None => Arc::new(self.read(file)?),
        };
        known.insert(folder.to_owned(), settings.clone());
        Ok(settings)
    }

    /// Makes later calls read the files again, as is needed after a `wavebench.toml` has changed.
    pub fn forget(&self) {
        self.known().clear();
    }

    fn known(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<Settings>>> {
        self.by_folder
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, project_file: Option<PathBuf>) -> Result<Settings> {
        let project = match &project_file {
            Some(file) => Layer::read_project(file)?,
            None => Layer::default(),
        };
        Settings::new(self.given.clone(), project, self.user.clone(), project_file)
    }
}

fn nearest_project_file(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().unwrap_or_default();
    folder
        .ancestors()
        .map(|above| above.join(PROJECT_FILE))
        .find(|file| file.is_file())
}
