//! The files that a kernel brings in. Toolchains run in the kernel's folder, so names count from there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Key, read};
use crate::asm::Scan;
use crate::text::Source;

#[derive(Clone, Debug, Default)]
pub struct Includes {
    /// Every file named, whether or not it exists, with the hash of its content.
    pub files: Vec<(PathBuf, Option<Key>)>,
    /// The texts, under the names that `.include` gives them.
    pub sources: Vec<(String, Arc<Source>)>,
    /// A name is computed by a macro, so the list may be incomplete.
    pub has_computed_name: bool,
}

impl Includes {
    pub fn of(source: &Source, scan: &Scan) -> Self {
        let folder = source.path().parent().unwrap_or(Path::new(""));
        let mut includes = Self::default();
        includes.add(folder, source, scan);
        let mut next = 0;
        while let Some((_, included)) = includes.sources.get(next).cloned() {
            includes.add(folder, &included, &Scan::new(included.text()));
            next += 1;
        }
        includes
    }

    fn add(&mut self, folder: &Path, source: &Source, scan: &Scan) {
        for directive_name in [".include", ".incbin"] {
            for directive in scan.directives(source.text(), directive_name) {
                let quoted = source.slice(directive.operands).strip_prefix('"').and_then(|rest| rest.split('"').next());
                let Some(name) = quoted.filter(|name| !name.contains(['\\', '&'])) else {
                    self.has_computed_name = true;
                    continue;
                };
                let name = name.trim_start_matches("./");
                let path = folder.join(name);
                if self.files.iter().any(|(known, _)| *known == path) {
                    continue;
                }
                let bytes = read(&path).ok();
                self.files.push((path.clone(), bytes.as_deref().map(Key::of_bytes)));
                if let Some(bytes) = bytes.filter(|_| directive_name == ".include") {
                    self.sources.push((name.to_owned(), Arc::new(Source::new(path, String::from_utf8_lossy(&bytes)))));
                }
            }
        }
    }

    pub fn hashes(&self) -> Vec<Option<Key>> {
        self.files.iter().map(|&(_, hash)| hash).collect()
    }

    /// Whether the files are still what they were.
    pub fn are_unchanged(&self) -> bool {
        are_unchanged(&self.files)
    }
}

pub fn are_unchanged(files: &[(PathBuf, Option<Key>)]) -> bool {
    files.iter().all(|(path, hash)| super::hash(path) == *hash)
}
