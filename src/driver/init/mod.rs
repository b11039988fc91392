//! Looks at a folder, and proposes the files that set wavebench up for it.

mod hook;
mod settings;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Driver, Loaded};
use crate::isa::Target;
use crate::settings::PROJECT_FILE;
use crate::store;

#[derive(Serialize)]
pub struct SetUp {
    pub kernels: usize,
    pub dialect: &'static str,
    /// This says how many kernels name each target.
    pub targets: BTreeMap<Target, usize>,
    pub files: Vec<ProposedFile>,
    /// These are sentences about what is left to the user.
    pub advice: Vec<String>,
}

#[derive(Serialize)]
pub struct ProposedFile {
    #[serde(serialize_with = "crate::text::serialize_path")]
    pub file: PathBuf,
    pub text: String,
    /// The file is there already, and the text is for the user to add.
    pub exists: bool,
    #[serde(skip)]
    is_program: bool,
}

impl ProposedFile {
    fn new(file: PathBuf, text: String, is_program: bool) -> Self {
        Self {
            exists: file.symlink_metadata().is_ok(),
            file: store::as_listed(&file),
            text,
            is_program,
        }
    }

    pub fn create(&self) -> Result<()> {
        let write = || {
            fs::create_dir_all(store::folder_of(&self.file))?;
            store::create(&self.file, self.text.as_bytes())?;
            if self.is_program {
                fs::set_permissions(&self.file, fs::Permissions::from_mode(0o755))?;
            }
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.file.display()))
    }
}

/// What `init` needs to know of one `.s` file.
struct Seen {
    path: PathBuf,
    target: Option<Target>,
    has_descriptor: bool,
    has_config: bool,
    has_launch_block: bool,
    includes: Vec<PathBuf>,
}

impl Seen {
    fn of(loaded: &Loaded) -> Self {
        let kernel = &loaded.kernel;
        let includes = store::spelled_names(&kernel.source, &kernel.scan);
        Self {
            path: loaded.path().to_owned(),
            target: kernel.target().map(|stated| stated.value),
            has_descriptor: !kernel.descriptor_names().is_empty(),
            has_config: kernel.config_entry().is_some(),
            has_launch_block: kernel
                .config()
                .is_some_and(|config| config.get("CustomKernel").is_some()),
            includes: includes.into_iter().map(PathBuf::from).collect(),
        }
    }
}

impl Driver {
    pub async fn propose_set_up(self: &Arc<Self>, folder: &Path, sources: &[PathBuf]) -> SetUp {
        let seen = self
            .map_kernels(sources, |_, loaded| async move { Seen::of(&loaded) })
            .await;
        let proposed = settings::propose(folder, seen, &self.settings.arch);
        let mut set_up = SetUp {
            kernels: proposed.kernels,
            dialect: proposed.dialect,
            targets: proposed.targets,
            files: vec![ProposedFile::new(
                folder.join(PROJECT_FILE),
                proposed.text,
                false,
            )],
            advice: proposed.advice,
        };
        match hook::propose(folder, set_up.dialect != "plain") {
            Ok(file) => set_up.files.push(file),
            Err(cause) => set_up
                .advice
                .push(format!("there is no hook to propose: {cause:#}")),
        }
        set_up
    }
}
