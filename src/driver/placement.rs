//! A transformed kernel as it will lie: under its new name, in the folder that it is written to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use tempfile::TempDir;

use super::{Driver, Loaded};
use crate::settings::Settings;
use crate::store::{describe, folder_of};
use crate::tensile::Table;
use crate::text::Source;

pub(super) struct Placement {
    folder: PathBuf,
    settings: Arc<Settings>,
    /// Takes the place of a folder that is not there yet, so that `..` leads where it will.
    _stand_in: Option<TempDir>,
}

impl Placement {
    pub(super) fn table(&self) -> Option<&Table> {
        self.settings.dialect.table.as_deref()
    }

    pub(super) fn load(&self, name: &str, text: String) -> Arc<Loaded> {
        let source = Source::new(self.folder.join(format!("{name}.s")), text);
        // `--arch` has selected the kernel by its old target.
        Arc::new(Loaded::new(source, None, self.settings.clone())).for_own_target()
    }
}

impl Driver {
    /// Without a `destination`, the kernel stays in its folder.
    pub(super) fn placement(
        &self,
        loaded: &Loaded,
        destination: Option<&Path>,
    ) -> Result<Placement> {
        let Some(destination) = destination else {
            let folder = loaded.folder().to_owned();
            return Ok(Placement {
                folder,
                settings: loaded.settings.clone(),
                _stand_in: None,
            });
        };

        let mut existing = destination;
        let mut missing_levels = 0;
        while !existing.exists() && existing != folder_of(existing) {
            existing = folder_of(existing);
            missing_levels += 1;
        }
        let file_name = loaded.path().file_name().unwrap_or_default();
        let there = self.settings_for(&existing.join(file_name));
        let settings = if there.file.is_some() {
            there
        } else {
            loaded.settings.clone()
        };
        if missing_levels == 0 {
            return Ok(Placement {
                folder: destination.to_owned(),
                settings,
                _stand_in: None,
            });
        }

        let cannot_write = |error| {
            anyhow!(
                "cannot write in {}: {}",
                existing.display(),
                describe(&error)
            )
        };
        let stand_in = tempfile::Builder::new()
            .prefix(".wavebench-")
            .tempdir_in(existing)
            .map_err(cannot_write)?;
        let mut folder = stand_in.path().to_owned();
        for _ in 1..missing_levels {
            folder.push("inner");
        }
        std::fs::create_dir_all(&folder).map_err(cannot_write)?;
        Ok(Placement {
            folder,
            settings,
            _stand_in: Some(stand_in),
        })
    }
}
