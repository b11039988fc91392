//! One source of settings. docs/settings.md describes the keys.

use std::collections::BTreeMap;
use std::fmt;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::isa::Target;
use crate::rules::policy::{self, Levels};

const FORMAT: i64 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layer {
    /// The file's format; 1 if absent. It is looked at before the rest is read.
    #[serde(rename = "version")]
    pub _version: Option<i64>,
    pub dialect: Option<String>,
    pub arch: Option<Vec<Target>>,
    pub exclude: Option<Vec<String>>,
    pub toolchain: Option<String>,
    pub out: Option<PathBuf>,
    pub compress: Option<bool>,
    pub code_object_version: Option<CodeObjectVersion>,
    pub build_id: Option<BuildId>,
    pub debug_info: Option<bool>,
    pub jobs: Option<NonZeroUsize>,
    pub time_limit: Option<NonZeroU32>,
    /// In MiB.
    pub cache_limit: Option<u32>,
    pub theme: Option<String>,
    pub poll: Option<bool>,
    /// Patterns of kernel names, by the name of their code object.
    pub code_objects: Option<BTreeMap<String, Vec<String>>>,
    pub rules: Option<Levels>,
    #[serde(default)]
    pub embed: Embedding,
    #[serde(default)]
    pub client: super::Client,
    /// The workbench's keys, by the name of their command.
    pub keys: Option<BTreeMap<String, Vec<String>>>,
}

/// How code objects become a C++ source.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Embedding {
    /// With this, a build ends by writing it.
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

/// As opposed to a built-in or imported table's name.
pub fn names_a_file(dialect: &str) -> bool {
    dialect.contains('/') || dialect.ends_with(".json")
}

impl Layer {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            Self::parse(
                &String::from_utf8(crate::store::read(path)?)?,
                crate::store::folder_of(path),
            )
        };
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    /// A folder's own file, which may be a stranger's, so it names no program.
    pub fn read_project(path: &Path) -> Result<Self> {
        let layer = Self::read(path)?;
        if let Some(key) = layer
            .keys
            .as_ref()
            .map(|_| "keys")
            .or(layer.cache_limit.map(|_| "cache-limit"))
        {
            bail!(
                "cannot use {}: put `{key}` in your own config.toml, not in a folder's settings",
                path.display()
            );
        }
        if !layer.client.has_only_sizes() {
            bail!(
                "cannot use {}: a folder's [client] may hold only `sizes`; the rest belongs in your own config.toml",
                path.display()
            );
        }
        if layer
            .toolchain
            .as_ref()
            .is_some_and(|toolchain| toolchain != "builtin")
        {
            bail!(
                "cannot use {}: a folder's settings may not name a program to run; pass --toolchain, set \
                 WAVEBENCH_TOOLCHAIN, or put `toolchain` in your own config.toml",
                path.display()
            );
        }
        Ok(layer)
    }

    /// Relative paths count from `folder`.
    fn parse(text: &str, folder: &Path) -> Result<Self> {
        let version = text
            .parse::<toml::Table>()?
            .get("version")
            .and_then(toml::Value::as_integer);
        if let Some(version) = version.filter(|&version| version != FORMAT) {
            bail!("it has version {version}, and this wavebench reads {FORMAT}");
        }
        let mut layer: Self = toml::from_str(text)?;
        let anchored = |name: String| folder.join(name).to_string_lossy().into_owned();
        layer.out = layer.out.map(|out| folder.join(out));
        layer.client.anchor(folder);
        layer.embed.file = layer.embed.file.map(|file| folder.join(file));
        layer.embed.library = layer.embed.library.map(|file| folder.join(file));
        if layer
            .embed
            .file
            .as_ref()
            .is_some_and(|file| file.extension() != Some("cpp".as_ref()))
        {
            bail!("the `file` of [embed] must end in .cpp");
        }
        layer.dialect = layer.dialect.map(|name| {
            if names_a_file(&name) {
                anchored(name)
            } else {
                name
            }
        });
        layer.toolchain = layer.toolchain.map(|name| {
            if name.contains('/') {
                anchored(name)
            } else {
                name
            }
        });
        layer.theme = layer.theme.map(|name| {
            if name.ends_with(".tmTheme") {
                anchored(name)
            } else {
                name
            }
        });
        if let Some(name) = layer
            .code_objects
            .iter()
            .flat_map(BTreeMap::keys)
            .find(|name| name.is_empty() || name.contains('/'))
        {
            bail!("the code object `{name}` must be named like a file, without a folder");
        }
        if let Some(cause) = layer
            .rules
            .iter()
            .flat_map(Levels::keys)
            .find_map(|name| policy::refusal(name))
        {
            bail!(cause);
        }
        Ok(layer)
    }

    pub fn over(self, below: Self) -> Self {
        Self {
            _version: None,
            dialect: self.dialect.or(below.dialect),
            arch: self.arch.or(below.arch),
            exclude: self.exclude.or(below.exclude),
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
            rules: Some(
                below
                    .rules
                    .into_iter()
                    .chain(self.rules)
                    .flatten()
                    .collect(),
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct CodeObjectVersion(pub u8);

impl Default for CodeObjectVersion {
    fn default() -> Self {
        Self(4)
    }
}

impl FromStr for CodeObjectVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim_start_matches(['V', 'v']) {
            "4" | "default" => Ok(Self(4)),
            "5" => Ok(Self(5)),
            "6" => Ok(Self(6)),
            _ => Err(format!("the code-object version is 4, 5 or 6, not {text}")),
        }
    }
}

impl TryFrom<toml::Value> for CodeObjectVersion {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        value
            .as_str()
            .map_or_else(|| value.to_string().parse(), str::parse)
    }
}

/// What lld's `--build-id=` takes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct BuildId(String);

impl Default for BuildId {
    fn default() -> Self {
        Self("sha1".into())
    }
}

impl BuildId {
    pub fn is_random(&self) -> bool {
        self.0 == "uuid"
    }
}

impl FromStr for BuildId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_hex = |digits: &str| {
            !digits.is_empty()
                && digits.len().is_multiple_of(2)
                && digits.chars().all(|c| c.is_ascii_hexdigit())
        };
        if matches!(text, "sha1" | "md5" | "fast" | "uuid" | "none")
            || text.strip_prefix("0x").is_some_and(is_hex)
        {
            Ok(Self(text.to_owned()))
        } else {
            Err(format!(
                "the build-id kind is sha1, md5, fast, uuid, none or 0x and hex bytes, not {text}"
            ))
        }
    }
}

impl TryFrom<String> for BuildId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
