//! The `[client]` table of the settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Size;

/// How Tensile's client is built and run. docs/client.md describes the keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Client {
    pub source: Option<PathBuf>,
    pub build_dir: Option<PathBuf>,
    pub prebuilt: Option<PathBuf>,
    pub cxx: Option<PathBuf>,
    pub cc: Option<PathBuf>,
    pub defines: BTreeMap<String, String>,
    pub lock: Option<PathBuf>,
    pub python: Option<PathBuf>,
    pub launcher: Option<String>,
    pub work_dir: Option<PathBuf>,
    /// Each value is YAML.
    pub globals: BTreeMap<String, String>,
    pub sizes: Vec<Size>,
}

impl Client {
    /// Only sizes are safe to take from a stranger. All else decides what is run, or reaches
    /// Tensile's shell script.
    pub(super) fn has_only_sizes(&self) -> bool {
        let only_sizes = Self {
            sizes: self.sizes.clone(),
            ..Self::default()
        };
        *self == only_sizes
    }

    /// Makes relative paths count from `folder`.
    pub(super) fn anchor(&mut self, folder: &Path) {
        let programs = [&mut self.cxx, &mut self.cc, &mut self.python];
        for program in programs.into_iter().flatten() {
            // A bare name is looked up on PATH.
            if program.components().count() > 1 {
                *program = folder.join(&program);
            }
        }
        let paths = [
            &mut self.source,
            &mut self.build_dir,
            &mut self.prebuilt,
            &mut self.lock,
            &mut self.work_dir,
        ];
        for path in paths.into_iter().flatten() {
            *path = folder.join(&path);
        }
    }

    pub(super) fn over(self, below: Self) -> Self {
        Self {
            source: self.source.or(below.source),
            build_dir: self.build_dir.or(below.build_dir),
            prebuilt: self.prebuilt.or(below.prebuilt),
            cxx: self.cxx.or(below.cxx),
            cc: self.cc.or(below.cc),
            defines: below.defines.into_iter().chain(self.defines).collect(),
            lock: self.lock.or(below.lock),
            python: self.python.or(below.python),
            launcher: self.launcher.or(below.launcher),
            work_dir: self.work_dir.or(below.work_dir),
            globals: below.globals.into_iter().chain(self.globals).collect(),
            sizes: if self.sizes.is_empty() {
                below.sizes
            } else {
                self.sizes
            },
        }
    }
}
