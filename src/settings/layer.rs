//! One source of settings. docs/settings.md describes the keys.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::files::{Files, Section};
use super::{BuildId, Client, CodeObjectVersion};
use crate::asm::defsyms::{self, Defsyms};
use crate::isa::Target;
use crate::rules::policy::{self, Levels};
use crate::store;

const FORMAT: i64 = 1;

#[derive(Clone, Debug, Default, Hash, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layer {
    /// The file's format, which is 1 if absent. It is checked before the rest is read.
    #[serde(rename = "version")]
    pub _version: Option<i64>,
    pub dialect: Option<String>,
    pub arch: Option<Vec<Target>>,
    pub exclude: Option<Vec<String>>,
    /// These are searched in order, after the kernel's own folder.
    #[serde(default)]
    pub include_dirs: Vec<PathBuf>,
    #[serde(default)]
    pub defsyms: Defsyms,
    pub cu_mode: Option<bool>,
    /// Whether each kernel gets a code object of its own.
    pub separate: Option<bool>,
    #[serde(default)]
    pub files: Vec<Files>,
    pub toolchain: Option<String>,
    pub out: Option<PathBuf>,
    pub compress: Option<bool>,
    pub code_object_version: Option<CodeObjectVersion>,
    pub build_id: Option<BuildId>,
    pub debug_info: Option<bool>,
    pub jobs: Option<NonZeroUsize>,
    pub time_limit: Option<NonZeroU32>,
    /// The limit is given in MiB.
    pub cache_limit: Option<u32>,
    pub theme: Option<String>,
    pub poll: Option<bool>,
    /// Patterns of kernel names, by the name of their code object.
    pub code_objects: Option<BTreeMap<String, Vec<String>>>,
    pub rules: Option<Levels>,
    #[serde(default)]
    pub embed: Embedding,
    #[serde(default)]
    pub client: Client,
    /// The workbench's keys, by the name of their command.
    pub keys: Option<BTreeMap<String, Vec<String>>>,
}

/// How code objects become a C++ source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Embedding {
    /// If this is set, a build ends by writing the source there.
    pub file: Option<PathBuf>,
    pub library: Option<PathBuf>,
    pub key: Option<String>,
    pub class: Option<String>,
    pub namespace: Option<String>,
}

impl Embedding {
    fn over(self, below: Self) -> Self {
        Self {
            file: self.file.or(below.file),
            library: self.library.or(below.library),
            key: self.key.or(below.key),
            class: self.class.or(below.class),
            namespace: self.namespace.or(below.namespace),
        }
    }
}

/// Whether `dialect` is a path, and not the name of a built-in or imported table.
pub fn names_a_file(dialect: &str) -> bool {
    dialect.contains('/') || dialect.ends_with(".json")
}

impl Layer {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse_file(path).with_context(|| format!("cannot use {}", path.display()))
    }

    /// Reads a folder's own file. That may be a stranger's, so it may name no program.
    pub fn read_project(path: &Path) -> Result<Self> {
        let layer = Self::read(path)?;
        if let Err(cause) = layer.check_fit_for_folder() {
            bail!("cannot use {}: {cause}", path.display());
        }
        Ok(layer)
    }

    /// Takes the `[[files]]` tables out of a layer that was read from `path`.
    pub(super) fn take_sections(&mut self, path: &Path) -> Result<Vec<Section>> {
        let folder = store::folder_of(path);
        let mut sections = Vec::new();
        for files in std::mem::take(&mut self.files) {
            let cannot_use = || format!("cannot use {}", path.display());
            let mut section = Section::new(files, folder).with_context(cannot_use)?;
            section.layer.anchor(folder);
            section.layer.check_values().with_context(cannot_use)?;
            sections.push(section);
        }
        Ok(sections)
    }

    fn parse_file(path: &Path) -> Result<Self> {
        let text = String::from_utf8(store::read(path)?)?;
        let table: toml::Table = text.parse()?;
        if let Some(version) = table.get("version").and_then(toml::Value::as_integer)
            && version != FORMAT
        {
            bail!("it has version {version}, and this wavebench reads {FORMAT}");
        }
        let mut layer: Self = toml::from_str(&text)?;
        layer.anchor(store::folder_of(path));
        layer.check_values()?;
        Ok(layer)
    }

    /// Makes relative paths count from `folder`.
    fn anchor(&mut self, folder: &Path) {
        let paths = [&mut self.out, &mut self.embed.file, &mut self.embed.library];
        for path in paths.into_iter().flatten().chain(&mut self.include_dirs) {
            *path = folder.join(&path);
        }
        anchor_if(&mut self.dialect, folder, names_a_file);
        anchor_if(&mut self.toolchain, folder, |name| name.contains('/'));
        anchor_if(&mut self.theme, folder, |name| name.ends_with(".tmTheme"));
        self.client.anchor(folder);
    }

    fn check_values(&self) -> Result<()> {
        if let Some(file) = &self.embed.file
            && file.extension() != Some("cpp".as_ref())
        {
            bail!("the `file` of [embed] must end in .cpp");
        }
        for name in self.code_objects.iter().flat_map(BTreeMap::keys) {
            if name.is_empty() || name.contains('/') {
                bail!("the code object `{name}` must be named like a file, without a folder");
            }
        }
        for name in self.defsyms.keys() {
            defsyms::check_name(name)?;
        }
        for name in self.rules.iter().flat_map(Levels::keys) {
            if let Some(cause) = policy::refusal(name) {
                bail!(cause);
            }
        }
        Ok(())
    }

    /// Refuses the keys that only the user may set.
    fn check_fit_for_folder(&self) -> Result<()> {
        if self.keys.is_some() {
            bail!("put `keys` in your own config.toml, not in a folder's settings");
        }
        if self.cache_limit.is_some() {
            bail!("put `cache-limit` in your own config.toml, not in a folder's settings");
        }
        if !self.client.has_only_sizes() {
            bail!(
                "a folder's [client] may hold only `sizes`; the rest belongs in your own \
                 config.toml"
            );
        }
        if let Some(toolchain) = &self.toolchain
            && toolchain != "builtin"
        {
            bail!(
                "a folder's settings may not name a program to run; pass --toolchain, set \
                 WAVEBENCH_TOOLCHAIN, or put `toolchain` in your own config.toml"
            );
        }
        Ok(())
    }

    /// Merges two layers. Where both have a value, this one wins.
    pub fn over(self, below: Self) -> Self {
        let mut rules = below.rules.unwrap_or_default();
        rules.extend(self.rules.unwrap_or_default());
        let mut defsyms = below.defsyms;
        defsyms.extend(self.defsyms);
        Self {
            _version: None,
            dialect: self.dialect.or(below.dialect),
            arch: self.arch.or(below.arch),
            exclude: self.exclude.or(below.exclude),
            include_dirs: [self.include_dirs, below.include_dirs].concat(),
            defsyms,
            cu_mode: self.cu_mode.or(below.cu_mode),
            separate: self.separate.or(below.separate),
            files: [below.files, self.files].concat(),
            toolchain: self.toolchain.or(below.toolchain),
            out: self.out.or(below.out),
            compress: self.compress.or(below.compress),
            code_object_version: self.code_object_version.or(below.code_object_version),
            build_id: self.build_id.or(below.build_id),
            debug_info: self.debug_info.or(below.debug_info),
            jobs: self.jobs.or(below.jobs),
            time_limit: self.time_limit.or(below.time_limit),
            cache_limit: self.cache_limit.or(below.cache_limit),
            theme: self.theme.or(below.theme),
            poll: self.poll.or(below.poll),
            code_objects: self.code_objects.or(below.code_objects),
            keys: self.keys.or(below.keys),
            embed: self.embed.over(below.embed),
            client: self.client.over(below.client),
            rules: Some(rules),
        }
    }
}

/// Makes a value that can be a name or a path count from `folder`, if it is a path.
fn anchor_if(value: &mut Option<String>, folder: &Path, is_path: fn(&str) -> bool) {
    if let Some(value) = value
        && is_path(value)
    {
        *value = folder.join(&value).to_string_lossy().into_owned();
    }
}
