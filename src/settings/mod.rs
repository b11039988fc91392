//! Settings: flags, then the environment, then `wavebench.toml`, then the user's config folder.

mod client;
mod files;
mod folders;
mod layer;
mod resolver;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use globset::{Glob, GlobSet, GlobSetBuilder};

pub use client::Client;
pub use folders::{cache_dir, config_dir, state_dir, table_path};
pub use layer::{Embedding, Layer, names_a_file};
pub use resolver::Resolver;
pub use values::{BuildId, CodeObjectVersion, Size};

use crate::asm::defsyms::Defsyms;
use crate::isa::Target;
use crate::jobs::Limits;
use crate::rules::policy::Levels;
use crate::store::Key;
use crate::store::output::ChosenBy;
use crate::tensile::{BUILT_IN_DIALECTS, Dialect, Table};
use crate::text::join_or;

pub const PROJECT_FILE: &str = "wavebench.toml";
const CACHE_MEBIBYTES: u32 = 1024;

/// What applies to one kernel. Most kernels of a folder share them.
#[derive(Debug)]
pub struct Settings {
    /// The `wavebench.toml` in force.
    pub file: Option<PathBuf>,
    /// A hash that changes whenever any setting does.
    pub identity: Key,
    pub dialect: Dialect,
    pub arch: Vec<Target>,
    pub include_dirs: Vec<PathBuf>,
    pub defsyms: Defsyms,
    pub cu_mode: bool,
    pub separate: bool,
    pub toolchain: Option<String>,
    pub out: Option<PathBuf>,
    pub out_chosen_by: ChosenBy,
    pub compress: bool,
    pub code_object_version: CodeObjectVersion,
    pub build_id: BuildId,
    pub debug_info: bool,
    pub jobs: usize,
    pub time_limit: u32,
    /// The limit is given in bytes.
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
        let dialect = load_dialect(layer.dialect.as_deref().unwrap_or(BUILT_IN_DIALECTS[0]))?;
        let identity = Key::of(&(Key::of_hashable(&layer), &dialect.identity));
        let exclude = glob_set(&layer.exclude.unwrap_or_default())?;
        let mut code_objects = BTreeMap::new();
        for (name, patterns) in layer.code_objects.unwrap_or_default() {
            code_objects.insert(name, glob_set(&patterns)?);
        }
        let jobs = match layer.jobs {
            Some(jobs) => jobs.get(),
            None => std::thread::available_parallelism().map_or(1, usize::from),
        };
        Ok(Self {
            file,
            identity,
            dialect,
            arch: layer.arch.unwrap_or_default(),
            include_dirs: layer.include_dirs,
            defsyms: layer.defsyms,
            cu_mode: layer.cu_mode.unwrap_or(false),
            separate: layer.separate.unwrap_or(false),
            toolchain: layer.toolchain,
            out: layer.out,
            out_chosen_by,
            compress: layer.compress.unwrap_or(true),
            code_object_version: layer.code_object_version.unwrap_or_default(),
            build_id: layer.build_id.unwrap_or_default(),
            debug_info: layer.debug_info.unwrap_or(false),
            jobs,
            time_limit: layer.time_limit.map_or(Limits::DEFAULT_SECONDS, u32::from),
            cache_limit: u64::from(layer.cache_limit.unwrap_or(CACHE_MEBIBYTES)) << 20,
            theme: layer.theme.unwrap_or_else(|| "terminal".into()),
            poll: layer.poll.unwrap_or(false),
            embed: layer.embed,
            embed_chosen_by,
            client: layer.client,
            rules: layer.rules.unwrap_or_default(),
            keys: layer.keys.unwrap_or_default(),
            exclude,
            code_objects,
        })
    }

    /// Whether the two agree in what is taken once at the start, and holds for the whole run.
    pub fn agrees_for_whole_run(&self, other: &Self) -> bool {
        self.out == other.out
            && self.embed == other.embed
            && self.toolchain == other.toolchain
            && self.jobs == other.jobs
            && self.theme == other.theme
            && self.poll == other.poll
    }

    /// Whether a search for kernels passes over this file or folder.
    pub fn excludes(&self, path: &Path) -> bool {
        if self.exclude.is_empty() {
            return false;
        }
        if let Some(name) = path.file_name()
            && self.exclude.is_match(name)
        {
            return true;
        }
        self.relative_to_project(path)
            .is_some_and(|relative| self.exclude.is_match(relative))
    }

    /// Spells `path` as seen from the folder of `wavebench.toml`.
    pub fn relative_to_project(&self, path: &Path) -> Option<PathBuf> {
        files::relative_to(self.file.as_ref()?.parent()?, path)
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

fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(Glob::new(pattern.trim_end_matches('/'))?);
    }
    Ok(set.build()?)
}

fn load_dialect(name: &str) -> Result<Dialect> {
    if let Some(dialect) = Dialect::built_in(name) {
        return Ok(dialect);
    }
    let path = if names_a_file(name) {
        PathBuf::from(name)
    } else if let Some(imported) = table_path(name)
        && imported.exists()
    {
        imported
    } else {
        let choices = BUILT_IN_DIALECTS
            .into_iter()
            .chain(["a table made by `wavebench params import`"]);
        bail!("there is no dialect `{name}`; use {}", join_or(choices));
    };
    read_dialect(&path)
        .with_context(|| format!("cannot read the parameter table {}", path.display()))
}

fn read_dialect(path: &Path) -> Result<Dialect> {
    let text = String::from_utf8(crate::store::read(path)?)?;
    let table = Table::from_json(&text)?;
    Ok(Dialect {
        table: Some(Arc::new(table)),
        identity: Key::of_bytes(text.as_bytes()).hex(),
    })
}
