use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;

/// M, N, batch and K.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Size(pub [u32; 4]);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<Vec<u32>> = text
            .split(',')
            .map(|number| number.trim().parse().ok().filter(|&number| number > 0))
            .collect();
        numbers
            .and_then(|numbers| numbers.try_into().ok())
            .map(Self)
            .ok_or(format!(
                "`{text}` is no size; write M,N,BATCH,K, such as 4096,4096,1,4096"
            ))
    }
}

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// How Tensile's client is built and run. docs/client.md describes the keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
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
    /// All else decides what is run, or reaches Tensile's shell script.
    pub(super) fn has_only_sizes(&self) -> bool {
        *self
            == Self {
                sizes: self.sizes.clone(),
                ..Self::default()
            }
    }

    pub(super) fn anchor(&mut self, folder: &Path) {
        let programs = [&mut self.cxx, &mut self.cc, &mut self.python]
            .into_iter()
            .flatten()
            .filter(|program| program.components().count() > 1);
        let others = [
            &mut self.source,
            &mut self.build_dir,
            &mut self.prebuilt,
            &mut self.lock,
            &mut self.work_dir,
        ]
        .into_iter()
        .flatten();
        programs
            .chain(others)
            .for_each(|path| *path = folder.join(&path));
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
