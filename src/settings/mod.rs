//! Settings: flags, then the environment, then `wavebench.toml`, then the user's config folder.

mod client;
mod layer;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, bail};
use etcetera::BaseStrategy;
use globset::{Glob, GlobSet};

pub use client::{Client, Size};
pub use layer::{BuildId, CodeObjectVersion, Embedding, Layer, names_a_file};

use crate::isa::Target;
use crate::jobs::Limits;
use crate::rules::policy::Levels;
use crate::store::output::ChosenBy;
use crate::store::{Key, folder_of};
use crate::tensile::{BUILT_IN_DIALECTS, Dialect, Table};
use crate::text::join_or;

pub const PROJECT_FILE: &str = "wavebench.toml";
const CACHE_MEBIBYTES: u32 = 1024;

fn folder(
    variable: &str,
    standard: fn(&etcetera::base_strategy::Xdg) -> PathBuf,
) -> Option<PathBuf> {
    let named = std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .and_then(|value| std::path::absolute(value).ok());
    named.or_else(|| Some(standard(&etcetera::base_strategy::Xdg::new().ok()?).join("wavebench")))
}

pub fn config_dir() -> Option<PathBuf> {
    folder("WAVEBENCH_CONFIG_DIR", BaseStrategy::config_dir)
}

pub fn cache_dir() -> Option<PathBuf> {
    folder("WAVEBENCH_CACHE_DIR", BaseStrategy::cache_dir)
}

/// For what must outlive the cache.
pub fn state_dir() -> Option<PathBuf> {
    folder("WAVEBENCH_STATE_DIR", |folders| {
        folders.state_dir().unwrap_or_else(|| folders.data_dir())
    })
}

/// Where `params import` stores the table of this name.
pub fn table_path(name: &str) -> Option<PathBuf> {
    Some(config_dir()?.join("tables").join(format!("{name}.json")))
}

/// What applies to the kernels of one folder.
#[derive(Debug)]
pub struct Settings {
    /// The `wavebench.toml` in force.
    pub file: Option<PathBuf>,
    /// Changes whenever anything here does.
    pub identity: Key,
    pub dialect: Dialect,
    pub arch: Vec<Target>,
    pub toolchain: Option<String>,
    pub out: Option<PathBuf>,
    pub out_chosen_by: ChosenBy,
    pub compress: bool,
    pub code_object_version: CodeObjectVersion,
    pub build_id: BuildId,
    pub debug_info: bool,
    pub jobs: usize,
    pub time_limit: u32,
    /// In bytes.
    pub cache_limit: u64,
    pub theme: String,
    pub poll: bool,
    pub rules: Levels,
    pub embed: Embedding,
    pub embed_chosen_by: ChosenBy,
    pub client: Client,
    pub keys: BTreeMap<String, Vec<String>>,
    exclude: GlobSet,
    code_objects: BTreeMap<String, GlobSet>,
}

impl Settings {
    /// `project` was read from `file`.
    fn new(given: Layer, project: Layer, user: Layer, file: Option<PathBuf>) -> Result<Self> {
        let out_chosen_by = chosen_by(&given.out, &project.out);
        let embed_chosen_by = chosen_by(&given.embed.file, &project.embed.file);
        let layer = given.over(project).over(user);
        let globs = |patterns: Vec<String>| -> Result<GlobSet> {
            Ok(GlobSet::new(
                patterns
                    .iter()
                    .map(|p| Glob::new(p.trim_end_matches('/')))
                    .collect::<Result<Vec<_>, _>>()?,
            )?)
        };
        let dialect = load_dialect(layer.dialect.as_deref().unwrap_or(BUILT_IN_DIALECTS[0]))?;
        let identity = Key::of(&(format!("{layer:?}"), &dialect.identity));
        let code_objects = layer.code_objects.unwrap_or_default().into_iter();
        Ok(Self {
            file,
            identity,
            dialect,
            arch: layer.arch.unwrap_or_default(),
            toolchain: layer.toolchain,
            out: layer.out,
            out_chosen_by,
            compress: layer.compress.unwrap_or(true),
            code_object_version: layer.code_object_version.unwrap_or_default(),
            build_id: layer.build_id.unwrap_or_default(),
            debug_info: layer.debug_info.unwrap_or(false),
            jobs: layer
                .jobs
                .or_else(|| std::thread::available_parallelism().ok())
                .map_or(1, usize::from),
            time_limit: layer.time_limit.map_or(Limits::DEFAULT_SECONDS, u32::from),
            cache_limit: u64::from(layer.cache_limit.unwrap_or(CACHE_MEBIBYTES)) << 20,
            theme: layer.theme.unwrap_or_else(|| "terminal".into()),
            poll: layer.poll.unwrap_or(false),
            embed: layer.embed,
            embed_chosen_by,
            client: layer.client,
            rules: layer.rules.unwrap_or_default(),
            keys: layer.keys.unwrap_or_default(),
            exclude: globs(layer.exclude.unwrap_or_default())?,
            code_objects: code_objects
                .map(|(name, patterns)| Ok((name, globs(patterns)?)))
                .collect::<Result<_>>()?,
        })
    }

    /// Whether a search for kernels passes over this file or folder.
    pub fn excludes(&self, path: &Path) -> bool {
        let from_settings_file = || {
            let whole = folder_of(path).canonicalize().ok()?.join(path.file_name()?);
            Some(
                whole
                    .strip_prefix(self.file.as_ref()?.parent()?)
                    .ok()?
                    .to_owned(),
            )
        };
        !self.exclude.is_empty()
            && (path
                .file_name()
                .is_some_and(|name| self.exclude.is_match(name))
                || from_settings_file().is_some_and(|relative| self.exclude.is_match(relative)))
    }

    /// The named code objects that take this kernel. With none it goes into its target's library.
    pub fn code_objects_of(&self, kernel: &str) -> Vec<&str> {
        self.code_objects
            .iter()
            .filter(|(_, globs)| globs.is_match(kernel))
            .map(|(name, _)| name.as_str())
            .collect()
    }

    pub fn selects(&self, target: &Target) -> bool {
        self.arch.is_empty()
            || self
                .arch
                .iter()
                .any(|wanted| wanted.processor() == target.processor())
    }

    /// `arch` supplies a target that the file leaves out, and otherwise selects.
    pub fn targets_for(&self, stated: Option<Target>) -> Vec<Target> {
        match stated {
            None => self.arch.clone(),
            Some(target) if self.selects(&target) => vec![target],
            Some(_) => Vec::new(),
        }
    }
}

fn chosen_by(given: &Option<PathBuf>, in_project: &Option<PathBuf>) -> ChosenBy {
    if given.is_none() && in_project.is_some() {
        ChosenBy::Folder
    } else {
        ChosenBy::User
    }
}

fn load_dialect(name: &str) -> Result<Dialect> {
    if let Some(dialect) = Dialect::built_in(name) {
        return Ok(dialect);
    }
    let path = if names_a_file(name) {
        Some(PathBuf::from(name))
    } else {
        table_path(name).filter(|path| path.exists())
    };
    let Some(path) = path else {
        let choices = BUILT_IN_DIALECTS
            .into_iter()
            .chain(["a table made by `wavebench params import`"]);
        bail!("there is no dialect `{name}`; use {}", join_or(choices));
    };
    let read = || -> Result<Dialect> {
        let text = String::from_utf8(crate::store::read(&path)?)?;
        let table = Table::from_json(&text)?;
        Ok(Dialect {
            table: Some(Arc::new(table)),
            identity: Key::of_bytes(text.as_bytes()).hex(),
        })
    };
    read().with_context(|| format!("cannot read the parameter table {}", path.display()))
}

/// Finds each folder's settings, and remembers them.
pub struct Resolver {
    /// Flags and the environment.
    given: Layer,
    user: Layer,
    by_folder: Mutex<HashMap<PathBuf, Arc<Settings>>>,
}

impl Resolver {
    pub fn new(given: Layer) -> Result<Self> {
        let user_file = config_dir()
            .map(|folder| folder.join("config.toml"))
            .filter(|path| path.exists());
        let user = user_file
            .map(|path| Layer::read(&path))
            .transpose()?
            .unwrap_or_default();
        Ok(Self {
            given,
            user,
            by_folder: Mutex::default(),
        })
    }

    /// The settings of a folder, or of the folder that a file is in.
    pub fn for_path(&self, path: &Path) -> Result<Arc<Settings>> {
        let folder = if path.is_dir() { path } else { folder_of(path) };
        let mut known = self
            .by_folder
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(settings) = known.get(folder) {
            return Ok(settings.clone());
        }
        let whole = folder.canonicalize().unwrap_or_default();
        let file = whole
            .ancestors()
            .map(|above| above.join(PROJECT_FILE))
            .find(|file| file.is_file());
        let settings = match known.values().find(|settings| settings.file == file) {
            Some(shared) => shared.clone(),
            None => {
                let project = file
                    .as_deref()
                    .map(Layer::read_project)
                    .transpose()?
                    .unwrap_or_default();
                Arc::new(Settings::new(
                    self.given.clone(),
                    project,
                    self.user.clone(),
                    file,
                )?)
            }
        };
        known.insert(folder.to_owned(), settings.clone());
        Ok(settings)
    }

    /// After a `wavebench.toml` has changed.
    pub fn forget(&self) {
        self.by_folder
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }
}
