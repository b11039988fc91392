//! Finds each kernel's settings, and remembers them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::files::Section;
use super::{Layer, PROJECT_FILE, Settings, config_dir};
use crate::store::folder_of;

pub struct Resolver {
    /// What the flags and the environment say.
    given: Layer,
    /// What the user's `config.toml` says.
    user: SettingsFile,
    known: Mutex<Known>,
}

#[derive(Default)]
struct SettingsFile {
    /// This is absent where there is no such file.
    path: Option<PathBuf>,
    layer: Layer,
    sections: Vec<Section>,
}

#[derive(Default)]
struct Known {
    by_folder: HashMap<PathBuf, Arc<SettingsFile>>,
    settings: HashMap<Selection, Arc<Settings>>,
}

/// All that tells the settings of one kernel from those of another.
#[derive(PartialEq, Eq, Hash)]
struct Selection {
    project_file: Option<PathBuf>,
    project_sections: Vec<usize>,
    user_sections: Vec<usize>,
}

impl SettingsFile {
    fn read(path: Option<PathBuf>, read_layer: fn(&Path) -> Result<Layer>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self::default());
        };
        let mut layer = read_layer(&path)?;
        Ok(Self {
            sections: layer.take_sections(&path)?,
            layer,
            path: Some(path),
        })
    }

    /// The indices of the sections that hold for `file`.
    fn sections_for(&self, file: Option<&Path>) -> Vec<usize> {
        let Some(file) = file else {
            return Vec::new();
        };
        let indices = 0..self.sections.len();
        indices
            .filter(|&index| self.sections[index].matches(file))
            .collect()
    }

    /// A later section wins over an earlier one, and both over the rest of the file.
    fn layer_with(&self, sections: &[usize]) -> Layer {
        let mut layer = self.layer.clone();
        for &index in sections {
            layer = self.sections[index].layer.clone().over(layer);
        }
        layer
    }
}

impl Known {
    fn project_of(&mut self, folder: &Path) -> Result<Arc<SettingsFile>> {
        if let Some(project) = self.by_folder.get(folder) {
            return Ok(project.clone());
        }
        let path = nearest_project_file(folder);
        let project = match self.by_folder.values().find(|known| known.path == path) {
            Some(shared) => shared.clone(),
            None => Arc::new(SettingsFile::read(path, Layer::read_project)?),
        };
        self.by_folder.insert(folder.to_owned(), project.clone());
        Ok(project)
    }
}

impl Resolver {
    pub fn new(given: Layer) -> Result<Self> {
        let user_file = config_dir().map(|folder| folder.join("config.toml"));
        Ok(Self {
            given,
            user: SettingsFile::read(user_file.filter(|file| file.exists()), Layer::read)?,
            known: Mutex::default(),
        })
    }

    /// The settings of a folder, or those of a file with the `[[files]]` tables that match it.
    pub fn for_path(&self, path: &Path) -> Result<Arc<Settings>> {
        let (folder, file) = if path.is_dir() {
            (path, None)
        } else {
            (folder_of(path), Some(path))
        };
        let mut known = self.known();
        let project = known.project_of(folder)?;
        let selection = Selection {
            project_file: project.path.clone(),
            project_sections: project.sections_for(file),
            user_sections: self.user.sections_for(file),
        };
        if let Some(settings) = known.settings.get(&selection) {
            return Ok(settings.clone());
        }
        let settings = Arc::new(Settings::new(
            self.given.clone(),
            project.layer_with(&selection.project_sections),
            self.user.layer_with(&selection.user_sections),
            project.path.clone(),
        )?);
        known.settings.insert(selection, settings.clone());
        Ok(settings)
    }

    /// Makes later calls read the files again, as is needed after a `wavebench.toml` has changed.
    pub fn forget(&self) {
        *self.known() = Known::default();
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn nearest_project_file(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().unwrap_or_default();
    folder
        .ancestors()
        .map(|above| above.join(PROJECT_FILE))
        .find(|file| file.is_file())
}
