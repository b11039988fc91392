//! The `wavebench.toml` that fits a folder.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use toml::Value;
use walkdir::WalkDir;

use super::Seen;
use crate::isa::Target;
use crate::store::{as_listed, folder_of};
use crate::text::count;

/// A checkout of Tensile has its parameters in one of these.
const TABLE_FILES: [&str; 2] = ["Tensile/Common/ValidParameters.py", "Tensile/Common.py"];

pub(super) struct Proposed {
    pub kernels: usize,
    pub dialect: &'static str,
    pub targets: BTreeMap<Target, usize>,
    pub text: String,
    pub advice: Vec<String>,
}

/// `arch` is what the user says files without a target are for.
pub(super) fn propose(folder: &Path, mut seen: Vec<Seen>, arch: &[Target]) -> Proposed {
    let include_dirs = include_dirs(folder, &seen);
    let included: HashSet<PathBuf> = seen
        .iter()
        .flat_map(|file| &file.includes)
        .filter_map(|name| Some(name.file_name()?.into()))
        .collect();
    let is_part = |file: &mut Seen| {
        let name = file.path.file_name().unwrap_or_default();
        !file.has_descriptor && included.contains(Path::new(name))
    };
    let parts: Vec<Seen> = seen.extract_if(.., is_part).collect();

    let (dialect, reason) = dialect_of(&seen);
    let mut proposed = Proposed {
        kernels: seen.len(),
        dialect,
        targets: BTreeMap::new(),
        text: "version = 1\n".to_owned(),
        advice: Vec::new(),
    };
    proposed.add(&reason, "dialect", dialect.into());
    if !include_dirs.is_empty() {
        let reason = "Kernels include files from these folders.";
        proposed.add(reason, "include-dirs", Vec::from_iter(include_dirs).into());
    }
    if !parts.is_empty() {
        let reason = "Other files include these, and they have no kernel of their own.";
        proposed.add(reason, "exclude", patterns(folder, &parts));
    }
    let without_config: Vec<&Seen> = seen.iter().filter(|file| !file.has_config).collect();
    if dialect != "plain" && !without_config.is_empty() {
        let reason = "These have no custom.config; `wavebench adopt` can give them one.";
        proposed.add_table(
            reason,
            patterns(folder, without_config),
            "dialect",
            "plain".into(),
        );
    }
    proposed.add_targets(folder, &seen, arch);
    if dialect != "plain" {
        proposed.advice.extend(advice_to_import(folder));
    }
    proposed
}

fn dialect_of(seen: &[Seen]) -> (&'static str, String) {
    let number_of = |has: fn(&Seen) -> bool| seen.iter().filter(|file| has(file)).count();
    let with_block = number_of(|file| file.has_launch_block);
    if with_block > 0 {
        let reason = format!(
            "A CustomKernel block is in {}.",
            count(with_block, "kernel")
        );
        return ("tensilelite-next", reason);
    }
    match number_of(|file| file.has_config) {
        0 => ("plain", "No kernel has a custom.config.".to_owned()),
        number => (
            "tensilelite",
            format!("A custom.config is in {}.", count(number, "kernel")),
        ),
    }
}

fn relative(folder: &Path, path: &Path) -> String {
    let folder = as_listed(folder);
    let path = as_listed(path);
    path.strip_prefix(&folder)
        .unwrap_or(&path)
        .to_string_lossy()
        .into_owned()
}

fn patterns<'a>(folder: &Path, files: impl IntoIterator<Item = &'a Seen>) -> Value {
    let escaped = files
        .into_iter()
        .map(|file| globset::escape(&relative(folder, &file.path)));
    escaped.collect::<Vec<_>>().into()
}

/// Finds a folder for each included file that does not lie beside the kernel.
fn include_dirs(folder: &Path, seen: &[Seen]) -> BTreeSet<String> {
    let mut missing = BTreeSet::new();
    for file in seen {
        let is_missing = |name: &&PathBuf| !folder_of(&file.path).join(name).exists();
        missing.extend(file.includes.iter().filter(is_missing));
    }
    let mut found = BTreeSet::new();
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    for entry in
        walk.filter_entry(|entry| entry.file_type().is_dir() && entry.file_name() != ".git")
    {
        let (Ok(entry), false) = (entry, missing.is_empty()) else {
            break;
        };
        let before = missing.len();
        missing.retain(|name| !entry.path().join(name).exists());
        if missing.len() < before {
            let inner = relative(folder, entry.path());
            found.insert(if inner.is_empty() {
                ".".to_owned()
            } else {
                inner
            });
        }
    }
    found
}

/// An import runs the checkout's Python, so it is never done unasked.
fn advice_to_import(folder: &Path) -> Option<String> {
    let whole = folder.canonicalize().ok()?;
    let mut above = whole
        .ancestors()
        .flat_map(|top| [top.to_owned(), top.join("tensilelite")]);
    let checkout = above.find(|top| TABLE_FILES.iter().any(|file| top.join(file).is_file()))?;
    Some(format!(
        "Tensile's source is in {0}. To check against its own parameters, run `wavebench params \
         import {0} -o table.json` and set dialect = \"table.json\"",
        checkout.display()
    ))
}

fn target_in_path(path: &str) -> Option<Target> {
    static PROCESSOR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("gfx(?:1[0-9]|[6-9])[0-9][0-9a-f]").expect("it is valid"));
    PROCESSOR.find_iter(path).last()?.as_str().parse().ok()
}

impl Proposed {
    fn add(&mut self, reason: &str, key: &str, value: Value) {
        self.text += &format!("\n# {reason}\n{key} = {value}\n");
    }

    fn add_table(&mut self, reason: &str, patterns: Value, key: &str, value: Value) {
        self.text += &format!("\n# {reason}\n[[files]]\nmatch = {patterns}\n{key} = {value}\n");
    }

    /// `arch` at the top would also leave out the kernels for other targets, so it goes in tables.
    fn add_targets(&mut self, folder: &Path, seen: &[Seen], arch: &[Target]) {
        let mut by_targets: BTreeMap<Vec<Target>, Vec<&Seen>> = BTreeMap::new();
        for file in seen {
            if let Some(target) = &file.target {
                *self.targets.entry(target.clone()).or_default() += 1;
                continue;
            }
            let in_path = target_in_path(&relative(folder, &file.path));
            let targets = in_path.map_or(arch.to_vec(), |target| vec![target]);
            by_targets.entry(targets).or_default().push(file);
        }
        for (targets, files) in by_targets {
            if targets.is_empty() {
                self.advice.push(format!(
                    "no target is named in {}, such as {}; run init again with --arch GFX",
                    count(files.len(), "file"),
                    files[0].path.display()
                ));
                continue;
            }
            let names: Vec<String> = targets.iter().map(Target::to_string).collect();
            let reason = "The text of these names no target.";
            self.add_table(reason, patterns(folder, files), "arch", names.into());
        }
        for target in self.targets.keys() {
            if let Some(successor) = target.successor() {
                self.advice.push(format!(
                    "{target} is retired, and is checked as {successor}; `wavebench retarget` \
                     moves its kernels"
                ));
            }
        }
    }
}
