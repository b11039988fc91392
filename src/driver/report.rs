//! What a build tells while it runs, and when it ends.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::isa::Target;
use crate::jobs::Run;
use crate::store::Stamp;
use crate::text::byte_size;

/// One output file: `<target>/<name>.co`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LibraryId {
    /// The target has no features.
    pub target: Target,
    pub name: String,
}

impl LibraryId {
    pub fn default_for(target: &Target) -> Self {
        Self::named(target, &format!("TensileLibrary_{}", target.processor()))
    }

    pub fn named(target: &Target, name: &str) -> Self {
        Self {
            target: target.without_features(),
            name: name.to_owned(),
        }
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default_for(&self.target)
    }

    pub fn relative_path(&self) -> PathBuf {
        PathBuf::from(self.target.processor()).join(format!("{}.co", self.name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    pub raw: u64,
    pub compressed: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    Assembling { done: usize, total: usize },
    Linking,
    Bundling { raw: u64 },
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Assembling { done, total } => write!(f, "assembling {done}/{total}"),
            Self::Linking => f.write_str("linking"),
            Self::Bundling { raw } => write!(f, "bundling {}", byte_size(*raw)),
        }
    }
}

impl std::fmt::Display for Sizes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&byte_size(self.raw))?;
        if let Some(compressed) = self.compressed {
            write!(f, " → {}", byte_size(compressed))?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Built {
        sizes: Sizes,
        was_cached: bool,
    },
    /// The file stays as it was. The text is a few words; the diagnostics say the rest.
    Failed(String),
}

#[derive(Clone, Debug)]
pub struct LibraryReport {
    pub id: LibraryId,
    pub path: PathBuf,
    /// The names are in link order.
    pub kernels: Vec<String>,
    pub toolchain: Option<String>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug)]
pub enum Event {
    Stage(LibraryId, Stage),
    Finished(LibraryReport),
    Ran(Run),
    /// The files that the assembler asked for, as they were then.
    Included {
        kernel: PathBuf,
        files: Vec<(PathBuf, Option<Stamp>)>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct BuildReport {
    pub libraries: Vec<LibraryReport>,
    pub diagnostics: Vec<Diagnostic>,
    /// This is absent unless the settings ask for C++ source and the libraries were built.
    pub embedded: Option<Embedded>,
}

#[derive(Clone, Debug)]
pub enum Embedded {
    Written(PathBuf),
    Failed { cause: String },
}

impl BuildReport {
    pub fn succeeded(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
            && !matches!(self.embedded, Some(Embedded::Failed { .. }))
            && self
                .libraries
                .iter()
                .all(|library| matches!(library.outcome, Outcome::Built { .. }))
    }
}
