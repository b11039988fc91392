//! Finds symbols that two kernels of one library both define.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Checked, Export, LibraryId};
use crate::diagnostic::{self, Diagnostic};
use crate::kernel::name_of;
use crate::rules::duplicate_symbol;

/// Gives each file at most one finding, since its label and its descriptor clash for one cause.
pub(super) fn find_clashes<'a>(
    exports: impl IntoIterator<Item = &'a Export>,
) -> HashMap<PathBuf, Diagnostic> {
    let mut by_symbol: BTreeMap<(&LibraryId, &str), Vec<&Export>> = BTreeMap::new();
    for export in exports {
        let key = (&export.library, export.symbol.as_str());
        by_symbol.entry(key).or_default().push(export);
    }
    let mut clashes = HashMap::new();
    for ((library, symbol), mut exports) in by_symbol {
        // The symbol belongs to the file that is named after it, or else to the first.
        let has_its_name = |file: &Path| name_of(file) == symbol.trim_end_matches(".kd");
        exports.sort_by_key(|export| (!has_its_name(&export.location.file), &export.location.file));
        let owner = &exports[0].location;
        for export in &exports {
            let file = &export.location.file;
            if *file == owner.file || clashes.contains_key(file) {
                continue;
            }
            if let Some(clash) = export.clash.clone() {
                let finished = duplicate_symbol::finish(clash, symbol, &library.name, owner);
                clashes.insert(file.clone(), finished);
            }
        }
    }
    clashes
}

pub(super) fn with_clash(mut checked: Checked, clash: Option<Diagnostic>) -> Checked {
    checked.diagnostics.extend(clash);
    diagnostic::sort(&mut checked.diagnostics);
    checked
}

fn symbols_of(checked: &Checked) -> impl Iterator<Item = (LibraryId, String)> {
    checked
        .exports
        .iter()
        .map(|export| (export.library.clone(), export.symbol.clone()))
}

/// The results for a folder whose kernels change one at a time.
#[derive(Default)]
pub struct FolderResults {
    alone: HashMap<PathBuf, Checked>,
    clashes: HashMap<PathBuf, Diagnostic>,
    /// All that the kernels export. A kernel that shares none of it is not compared with the rest.
    symbols: HashSet<(LibraryId, String)>,
}

impl FolderResults {
    /// Returns the results that are now different, this kernel's among them.
    pub fn insert(&mut self, path: PathBuf, checked: Checked) -> Vec<(PathBuf, Checked)> {
        let mut shares_symbol = false;
        for symbol in symbols_of(&checked) {
            shares_symbol |= !self.symbols.insert(symbol);
        }
        let is_new = self.alone.insert(path.clone(), checked.clone()).is_none();
        if is_new && !shares_symbol {
            return vec![(path, checked)];
        }
        self.update_clashes(Some(&path))
    }

    /// Drops the results that no longer hold, and returns those that are different without them.
    pub fn retain(&mut self, still_holds: impl Fn(&Path) -> bool) -> Vec<(PathBuf, Checked)> {
        self.alone.retain(|path, _| still_holds(path));
        self.symbols = self.alone.values().flat_map(symbols_of).collect();
        self.update_clashes(None)
    }

    fn update_clashes(&mut self, changed: Option<&PathBuf>) -> Vec<(PathBuf, Checked)> {
        let clashes = find_clashes(self.alone.values().flat_map(|checked| &checked.exports));
        let mut different = Vec::new();
        for (path, checked) in &self.alone {
            let clash = clashes.get(path);
            if Some(path) == changed || clash != self.clashes.get(path) {
                different.push((path.clone(), with_clash(checked.clone(), clash.cloned())));
            }
        }
        self.clashes = clashes;
        different
    }
}
