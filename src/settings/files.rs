//! The `[[files]]` tables, whose settings hold for the files that match a pattern.

use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::GlobSet;
use serde::Deserialize;

use super::{CodeObjectVersion, Layer, glob_set};
use crate::asm::defsyms::Defsyms;
use crate::isa::Target;
use crate::rules::policy::Levels;
use crate::store::folder_of;

/// It has only the keys that can differ from one kernel to the next. None of them names a program.
#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Files {
    #[serde(rename = "match")]
    patterns: Vec<String>,
    dialect: Option<String>,
    arch: Option<Vec<Target>>,
    #[serde(default)]
    include_dirs: Vec<PathBuf>,
    #[serde(default)]
    defsyms: Defsyms,
    code_object_version: Option<CodeObjectVersion>,
    cu_mode: Option<bool>,
    separate: Option<bool>,
    rules: Option<Levels>,
}

/// A table that is ready to be matched.
#[derive(Clone)]
pub(super) struct Section {
    patterns: GlobSet,
    /// The folder of the settings file, from which the patterns count.
    folder: PathBuf,
    pub layer: Layer,
}

impl Section {
    pub(super) fn new(files: Files, folder: &Path) -> Result<Self> {
        Ok(Self {
            patterns: glob_set(&files.patterns)?,
            folder: folder.to_owned(),
            layer: Layer {
                dialect: files.dialect,
                arch: files.arch,
                include_dirs: files.include_dirs,
                defsyms: files.defsyms,
                code_object_version: files.code_object_version,
                cu_mode: files.cu_mode,
                separate: files.separate,
                rules: files.rules,
                ..Layer::default()
            },
        })
    }

    /// As in `exclude`, a pattern stands for a name or a path, and a folder for all that it holds.
    pub(super) fn matches(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default();
        let relative = relative_to(&self.folder, file).unwrap_or_else(|| name.into());
        for path in relative.ancestors() {
            if let Some(name) = path.file_name()
                && (self.patterns.is_match(name) || self.patterns.is_match(path))
            {
                return true;
            }
        }
        false
    }
}

/// Spells `path` as seen from `folder`, which has no links in it.
pub(super) fn relative_to(folder: &Path, path: &Path) -> Option<PathBuf> {
    let absolute = folder_of(path).canonicalize().ok()?.join(path.file_name()?);
    Some(absolute.strip_prefix(folder).ok()?.to_owned())
}
