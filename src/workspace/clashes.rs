//! What can be found only by comparing kernels.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::diagnostic::{self, Diagnostic};
use crate::driver::{Checked, Export, LibraryId};
use crate::kernel::name_of;
use crate::rules::duplicate_symbol;

/// At most one finding for each kernel: its label and its descriptor clash for one cause.
pub fn clashes<'a>(exports: impl IntoIterator<Item = &'a Export>) -> HashMap<&'a Path, Diagnostic> {
    let mut by_symbol: HashMap<(&LibraryId, &str), Vec<&Export>> = HashMap::new();
    for export in exports {
        by_symbol
            .entry((&export.library, &export.symbol))
            .or_default()
            .push(export);
    }
    let mut shared: Vec<_> = by_symbol
        .into_iter()
        .filter(|(_, all)| all.len() > 1)
        .collect();
    shared.sort_by_key(|&(key, _)| key);
    let mut found = HashMap::new();
    for ((library, symbol), mut all) in shared {
        let is_named_so = |file: &Path| name_of(file) == symbol.trim_end_matches(".kd");
        all.sort_by_key(|export| (!is_named_so(&export.location.file), &export.location.file));
        let owner = &all[0].location;
        for export in all
            .iter()
            .filter(|export| export.location.file != owner.file)
        {
            if let Some(clash) = export.clash.clone() {
                let finished = || duplicate_symbol::finish(clash, symbol, &library.name, owner);
                found
                    .entry(export.location.file.as_path())
                    .or_insert_with(finished);
            }
        }
    }
    found
}

pub fn with_clash(checked: &Checked, clash: Option<Diagnostic>) -> Checked {
    let mut whole = checked.clone();
    whole.diagnostics.extend(clash);
    diagnostic::sort(&mut whole.diagnostics);
    whole
}

fn symbols_of(checked: &Checked) -> impl Iterator<Item = (LibraryId, String)> {
    checked
        .exports
        .iter()
        .map(|export| (export.library.clone(), export.symbol.clone()))
}

/// The results for a folder whose kernels change one at a time.
#[derive(Default)]
pub struct Results {
    alone: HashMap<PathBuf, Checked>,
    clashes: HashMap<PathBuf, Diagnostic>,
    /// All that the kernels export, so that one which shares nothing need not be compared with the rest.
    symbols: HashSet<(LibraryId, String)>,
}

impl Results {
    /// Returns the results that are now different, this kernel's among them.
    pub fn insert(&mut self, path: PathBuf, checked: Checked) -> Vec<(PathBuf, Checked)> {
        let before = self.symbols.len();
        self.symbols.extend(symbols_of(&checked));
        let is_apart = self.symbols.len() == before + checked.exports.len();
        match self.alone.insert(path.clone(), checked.clone()) {
            None if is_apart => vec![(path, checked)],
            _ => self.compare(Some(&path)),
        }
    }

    pub fn retain(&mut self, still_holds: impl Fn(&Path) -> bool) -> Vec<(PathBuf, Checked)> {
        self.alone.retain(|path, _| still_holds(path));
        self.symbols = self.alone.values().flat_map(symbols_of).collect();
        self.compare(None)
    }

    fn compare(&mut self, changed: Option<&PathBuf>) -> Vec<(PathBuf, Checked)> {
        let now = clashes(self.alone.values().flat_map(|checked| &checked.exports));
        let before = std::mem::replace(
            &mut self.clashes,
            now.into_iter()
                .map(|(path, clash)| (path.to_owned(), clash))
                .collect(),
        );
        let different = self.alone.iter().filter(|&(path, _)| {
            Some(path) == changed || before.get(path) != self.clashes.get(path)
        });
        different
            .map(|(path, checked)| {
                (
                    path.clone(),
                    with_clash(checked, self.clashes.get(path).cloned()),
                )
            })
            .collect()
    }
}
