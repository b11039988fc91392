//! The files that a kernel brings in with `.include` and `.incbin`.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{IncludeFolder, Key, Stamp};
use crate::asm::{Include, Scan};
use crate::text::Source;

/// A file that the assembler asked for, and its stamp at that moment if it was there.
#[derive(Clone, Debug)]
pub struct OpenedFile {
    pub name: OsString,
    pub stamp: Option<Stamp>,
}

/// What a cached result remembers of an included file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    name: OsString,
    /// Absent if the file cannot be read.
    hash: Option<Key>,
}

impl IncludeFolder {
    /// Whether each file still holds what it did.
    pub fn still_holds(&self, dependencies: &[Dependency]) -> bool {
        dependencies
            .iter()
            .all(|known| super::hash(&self.locate(&known.name)) == known.hash)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Includes {
    dependencies: Vec<Dependency>,
    /// Every file that was asked for, as it was just before it was read.
    pub stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// The texts, under the names that `.include` gives them.
    pub sources: Vec<Include>,
    /// Whether these are known to be all that the assembler read, with the content that it saw.
    is_complete: bool,
    /// Whether a file is no longer what the assembler saw.
    pub is_outdated: bool,
}

/// Whether there is any way for this text to include a file. A directive that is not spelled out
/// takes a macro's parameter, which has a backslash unless `.altmacro` is on.
fn can_include(text: &str) -> bool {
    static MEANS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\|\.include|\.incbin|\.altmacro").expect("it is valid")
    });
    MEANS.is_match(text)
}

/// The names that stand in quotes after `.include` and `.incbin`.
pub fn spelled_names(source: &Source, scan: &Scan) -> Vec<OsString> {
    let mut names = Vec::new();
    for directive_name in [".include", ".incbin"] {
        for directive in scan.directives(source.text(), directive_name) {
            if let Some(name) = source.slice(directive.operands).split('"').nth(1) {
                names.push(name.into());
            }
        }
    }
    names
}

impl Includes {
    fn new(folder: &IncludeFolder) -> Self {
        Self {
            sources: Vec::from_iter(folder.preamble.clone()),
            is_complete: true,
            ..Self::default()
        }
    }

    /// The files that the assembler opened.
    pub fn as_opened(folder: &IncludeFolder, opened: &[OpenedFile]) -> Self {
        let mut includes = Self::new(folder);
        let mut seen = HashSet::new();
        for file in opened {
            if seen.insert(&file.name) {
                includes.add(folder, &file.name);
            }
            let path = folder.locate(&file.name);
            if path.exists() && !path.is_file() {
                // A device or a pipe may give something else each time.
                includes.is_complete = false;
            } else if Stamp::of(&path) != file.stamp {
                includes.is_complete = false;
                includes.is_outdated = true;
            }
        }
        includes
    }

    /// The files of a cached result. Absent if one of them has changed.
    pub fn as_cached(folder: &IncludeFolder, dependencies: &[Dependency]) -> Option<Self> {
        let mut includes = Self::new(folder);
        for dependency in dependencies {
            includes.add(folder, &dependency.name);
        }
        (includes.dependencies == dependencies).then_some(includes)
    }

    /// The files whose names the text spells out. This guess helps the editor until the assembler
    /// has run, and tells the target.
    pub fn as_spelled(folder: &IncludeFolder, source: &Source, scan: &Scan) -> Self {
        let mut includes = Self::new(folder);
        includes.is_complete = false;
        let mut waiting = spelled_names(source, scan);
        let mut seen = HashSet::new();
        while let Some(name) = waiting.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            if let Some(included) = includes.search(folder, &name) {
                waiting.extend(spelled_names(&included, &Scan::new(included.text())));
            }
        }
        includes
    }

    /// For an assembler whose reads cannot be seen.
    pub fn as_unseen(folder: &IncludeFolder, source: &Source, scan: &Scan) -> Self {
        Self {
            is_complete: !can_include(source.text()),
            ..Self::as_spelled(folder, source, scan)
        }
    }

    /// Tries the places for `name` in the assembler's order, up to the first that has a file.
    fn search(&mut self, folder: &IncludeFolder, name: &OsStr) -> Option<Arc<Source>> {
        let mut found = self.add(folder, name);
        for searched in &folder.searched {
            if self.dependencies.last()?.hash.is_some() {
                break;
            }
            found = self.add(folder, searched.join(name).as_os_str());
        }
        found
    }

    /// The name that `.include` gave a file which was opened as `opened`. The assembler tries a
    /// name in a searched folder only after it has missed it in the kernel's own.
    fn spelling_of<'a>(&'a self, folder: &IncludeFolder, opened: &'a OsStr) -> &'a OsStr {
        for missed in self.dependencies.iter().rev() {
            let leads_there = |searched: &PathBuf| searched.join(&missed.name) == Path::new(opened);
            if missed.hash.is_none() && folder.searched.iter().any(leads_there) {
                return &missed.name;
            }
        }
        opened
    }

    /// Reads a file, and returns it if it is text.
    fn add(&mut self, folder: &IncludeFolder, name: &OsStr) -> Option<Arc<Source>> {
        let path = folder.locate(name);
        self.stamps.push((path.clone(), Stamp::of(&path)));
        let bytes = super::read(&path).ok();
        self.dependencies.push(Dependency {
            name: name.to_owned(),
            hash: bytes.as_deref().map(Key::of_bytes),
        });

        let bytes = bytes?;
        let is_binary_data = bytes.contains(&0);
        if is_binary_data {
            return None;
        }
        let plain = |name: &OsStr| name.to_string_lossy().trim_start_matches("./").to_owned();
        let path_to_show: PathBuf = folder.folder.join(plain(name)).components().collect();
        let source = Arc::new(Source::new(path_to_show, String::from_utf8_lossy(&bytes)));
        let spelled = plain(self.spelling_of(folder, name));
        self.sources.push((spelled, source.clone()));
        Some(source)
    }

    /// As the kernel gives them.
    pub fn names(&self) -> Vec<String> {
        self.dependencies
            .iter()
            .map(|file| file.name.to_string_lossy().into_owned())
            .collect()
    }

    /// The files that were asked for, whether or not the assembler reads just those.
    pub fn asked_for(&self) -> &[Dependency] {
        &self.dependencies
    }

    /// What a result must be cached with. Absent if that is not known, and then it is not cached.
    pub fn dependencies(&self) -> Option<&[Dependency]> {
        self.is_complete.then_some(&self.dependencies)
    }
}
