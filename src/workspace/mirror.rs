//! A copy of what git holds, in a scratch folder, so that it is checked exactly as files are.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::asm::Scan;
use crate::diagnostic::Diagnostic;
use crate::settings::{Layer, PROJECT_FILE, names_a_file};
use crate::store::git::{Snapshot, normalized, top_of};
use crate::store::{self, Includes, folder_of};
use crate::text::Source;

/// Each file lies at its absolute path below the scratch folder, so that relative names keep their meaning.
pub struct Mirror {
    scratch: tempfile::TempDir,
    /// The included files.
    copied: HashSet<PathBuf>,
    /// Of the last path's repository.
    snapshot: Option<Snapshot>,
    /// The copies of the paths that were given, if git holds a kernel there.
    pub roots: Vec<PathBuf>,
    /// Each path as it was given, with its absolute form.
    given: Vec<(PathBuf, PathBuf)>,
}

/// With the links in its folders resolved, as git names it. It need not exist.
fn whole(path: &Path) -> Result<PathBuf> {
    let path = normalized(&std::path::absolute(path)?);
    let folder = path.ancestors().find(|above| above.is_dir()).context("there is no root folder")?;
    Ok(normalized(&folder.canonicalize()?.join(path.strip_prefix(folder)?)))
}

impl Mirror {
    /// The kernels that the index holds under `paths`, with what they include and their settings.
    pub fn of_index(paths: &[PathBuf]) -> Result<Self> {
        Self::new(paths, "index", Snapshot::of_index)
    }

    pub fn of_head(paths: &[PathBuf]) -> Result<Self> {
        Self::new(paths, "HEAD", Snapshot::of_head)
    }

    fn new(paths: &[PathBuf], name: &str, take: fn(PathBuf) -> Result<Snapshot>) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("wavebench-").tempdir()?;
        let mut mirror = Self { scratch, copied: HashSet::new(), snapshot: None, roots: Vec::new(), given: Vec::new() };
        let mut latest: Option<Snapshot> = None;
        for path in paths {
            let root = whole(path)?;
            let top = top_of(root.ancestors().find(|above| above.is_dir()).unwrap_or(&root))?;
            let snapshot = match latest.take().filter(|snapshot| snapshot.top == top) {
                Some(snapshot) => latest.insert(snapshot),
                None => latest.insert(take(top)?),
            };
            let is_kernel = |held: &&PathBuf| **held == root || (held.starts_with(&root) && store::is_kernel(held));
            let kernels: Vec<PathBuf> = snapshot.paths().filter(is_kernel).cloned().collect();
            if kernels.is_empty() && !root.is_dir() {
                bail!("git's {name} does not hold {}", path.display());
            }
            kernels.iter().try_for_each(|kernel| mirror.copy_kernel(snapshot, kernel))?;
            let folders: BTreeSet<&Path> = kernels.iter().flat_map(|kernel| kernel.ancestors().skip(1)).collect();
            folders.into_iter().try_for_each(|folder| mirror.copy_settings(snapshot, &folder.join(PROJECT_FILE)))?;
            mirror.roots.extend((!kernels.is_empty()).then(|| mirror.place_of(&root)));
            mirror.given.push((path.clone(), root));
        }
        Ok(Self { snapshot: latest, ..mirror })
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        self.scratch.path().join(normalized(path).components().skip(1).collect::<PathBuf>())
    }

    fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(copy.strip_prefix(self.scratch.path()).ok()?))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let place = self.place_of(path);
        std::fs::create_dir_all(folder_of(&place))?;
        std::fs::write(&place, bytes).with_context(|| format!("cannot write {}", place.display()))
    }

    fn copy_kernel(&mut self, snapshot: &mut Snapshot, kernel: &Path) -> Result<()> {
        let bytes = snapshot
            .read(kernel)?
            .with_context(|| format!("{} is a link to a file that git does not hold", kernel.display()))?;
        self.write(kernel, &bytes)?;
        let source = Source::new(self.place_of(kernel), String::from_utf8_lossy(&bytes));
        let scan = Scan::new(source.text());
        // Each round brings in the files that those of the last one name.
        loop {
            let mut named: Vec<PathBuf> =
                Includes::as_spelled(&store::IncludeFolder::of(source.path()), &source, &scan)
                    .stamps
                    .iter()
                    .filter_map(|(copy, _)| self.original_of(copy))
                    .collect();
            named.retain(|path| self.copied.insert(path.clone()));
            if named.is_empty() {
                return Ok(());
            }
            for path in named {
                snapshot.read(&path)?.map_or(Ok(()), |bytes| self.write(&path, &bytes))?;
            }
        }
    }

    /// Settings that git does not hold are the user's own, and count as they do without `--staged`.
    fn copy_settings(&self, snapshot: &mut Snapshot, file: &Path) -> Result<()> {
        let mut copy = |path: &Path| {
            snapshot.read(path)?.or_else(|| store::read(path).ok()).map_or(Ok(()), |bytes| self.write(path, &bytes))
        };
        copy(file)?;
        let table =
            Layer::read(&self.place_of(file)).ok().and_then(|layer| layer.dialect).filter(|name| names_a_file(name));
        table.and_then(|table| self.original_of(Path::new(&table))).map_or(Ok(()), |table| copy(&table))
    }

    /// The name that the file has without `--staged`.
    fn shown(&self, copy: &Path) -> PathBuf {
        let Some(original) = self.original_of(copy) else { return copy.to_owned() };
        let as_given = |(given, root): &(PathBuf, PathBuf)| {
            Some(given.join(original.strip_prefix(root).ok()?).components().collect())
        };
        let shown: PathBuf = self.given.iter().find_map(as_given).unwrap_or(original.clone());
        shown.strip_prefix(".").map_or(shown.clone(), Path::to_owned)
    }

    /// The files, by their shown names, that are as in HEAD. None is if settings or an included file have changed.
    pub fn untouched(&self) -> HashSet<PathBuf> {
        let Some((index, head)) =
            self.snapshot.as_ref().and_then(|own| Some((own, Snapshot::of_head(own.top.clone()).ok()?)))
        else {
            return HashSet::new();
        };
        let (same, changed): (Vec<&PathBuf>, Vec<&PathBuf>) = index
            .paths()
            .filter(|path| self.place_of(path).exists())
            .partition(|path| index.has_the_same_file(&head, path));
        let affects_others = changed.iter().any(|&path| !store::is_kernel(path) || self.copied.contains(path));
        same.into_iter().filter(|_| !affects_others).map(|path| self.shown(&self.place_of(path))).collect()
    }

    pub fn without_scratch_folder(&self, text: &str) -> String {
        text.replace(&*self.scratch.path().to_string_lossy(), "")
    }

    pub fn move_back(&self, diagnostic: &mut Diagnostic) {
        diagnostic.move_files(|copy| self.shown(copy));
        diagnostic.message = self.without_scratch_folder(&diagnostic.message);
    }
}
