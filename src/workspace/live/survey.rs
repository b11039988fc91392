//! Compares the disk with what was last seen of it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::settings::PROJECT_FILE;
use crate::store::{Stamp, folder_of};
use crate::workspace::{ShortName, Workspace};

/// The files that a result depends on, each as it was then. The kernel's own is first.
pub type Inputs = Vec<(PathBuf, Option<Stamp>)>;

#[derive(Clone, Default)]
pub struct Seen {
    pub kernels: Vec<PathBuf>,
    pub inputs: HashMap<PathBuf, Inputs>,
    pub settings_files: Inputs,
}

pub struct Survey {
    pub kernels: Vec<PathBuf>,
    /// If kernels came or went.
    pub names: Option<Vec<ShortName>>,
    /// New and changed kernels, with their stamps.
    pub changed: Vec<(PathBuf, Option<Stamp>)>,
    /// Those of them that include a file that has changed.
    pub with_changed_includes: Vec<PathBuf>,
    pub renamed: Vec<(PathBuf, PathBuf)>,
    pub settings_files: Inputs,
    pub folders: Vec<PathBuf>,
    pub troubles: Vec<String>,
    /// A setting has changed that is read only at the start.
    pub needs_restart: bool,
}

fn have_changed(inputs: &[(PathBuf, Option<Stamp>)]) -> bool {
    inputs.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
}

/// The folders that get an event when this file changes, appears or comes to mean another file.
fn folders_that_see(file: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let mut nearest = folder_of(file);
    while !nearest.is_dir() && nearest != folder_of(nearest) && nearest.parent().is_some() {
        nearest = folder_of(nearest);
    }
    folders.push(nearest.to_owned());
    for link in file.ancestors().filter(|above| above.is_symlink()) {
        folders.push(folder_of(link).to_owned());
    }
    if let Ok(target) = file.canonicalize() {
        folders.push(folder_of(&target).to_owned());
    }
    folders
}

/// A file that is renamed during a look is under neither name, so one that has vanished calls for a second look.
pub fn survey(workspace: &Workspace, seen: Option<&Seen>) -> Survey {
    let first = look(workspace, seen);
    let renamed = first.renamed.iter().map(|(from, _)| from);
    let accounted_for: HashSet<&PathBuf> = first.kernels.iter().chain(renamed).collect();
    let has_vanished = seen
        .iter()
        .flat_map(|seen| &seen.kernels)
        .any(|path| !accounted_for.contains(path))
        || first.changed.iter().any(|(_, stamp)| stamp.is_none());
    if has_vanished {
        look(workspace, seen)
    } else {
        first
    }
}

fn look(workspace: &Workspace, seen: Option<&Seen>) -> Survey {
    let settings_changed = seen.is_some_and(|seen| have_changed(&seen.settings_files));
    if settings_changed {
        workspace.driver.resolver.forget();
    }
    let found = workspace.find(&workspace.roots);
    let mut troubles = Vec::from_iter(found.note());
    for (path, cause) in &found.unreadable {
        troubles.push(crate::workspace::cannot_open(path, cause));
    }
    let mut kernels = found.kernels;
    // A folder that was deleted is not a kernel that cannot be read.
    kernels.retain(|path| path.symlink_metadata().is_ok());
    let inputs_of = |path: &PathBuf| seen?.inputs.get(path);
    let is_changed = |path: &&PathBuf| {
        settings_changed || inputs_of(path).is_none_or(|inputs| have_changed(inputs))
    };
    let changed: Vec<_> = kernels
        .iter()
        .filter(is_changed)
        .map(|path| (path.clone(), Stamp::of(path)))
        .collect();

    let mut with_changed_includes = Vec::new();
    for (path, _) in &changed {
        if inputs_of(path).is_some_and(|inputs| have_changed(&inputs[1..])) {
            with_changed_includes.push(path.clone());
        }
    }

    let present: HashSet<&PathBuf> = kernels.iter().collect();
    let gone = seen
        .iter()
        .flat_map(|seen| &seen.kernels)
        .filter(|path| !present.contains(path));
    let new_name = |from: &PathBuf| {
        let old = inputs_of(from)?.first()?.1?;
        let (to, _) = changed
            .iter()
            .find(|(_, stamp)| stamp.is_some_and(|stamp| stamp.is_same_file(&old)))?;
        Some((from.clone(), to.clone()))
    };

    let mut folders: HashSet<PathBuf> = found.folders.into_iter().collect();
    let mut settings_files: HashSet<PathBuf> = folders
        .iter()
        .map(|folder| folder.join(PROJECT_FILE))
        .collect();
    settings_files.extend(workspace.settings().file.clone());
    let mut files: Vec<&PathBuf> = settings_files.iter().collect();
    for inputs in seen.iter().flat_map(|seen| seen.inputs.values()) {
        files.extend(inputs.iter().skip(1).map(|(included, _)| included));
    }
    files.extend(kernels.iter().filter(|path| path.is_symlink()));
    // A root's parent sees the root being replaced, as a checkout of another branch may do.
    files.extend(workspace.roots.iter().filter(|root| !root.exists()));
    for file in files {
        folders.extend(folders_that_see(file));
    }

    let names = || {
        ShortName::for_all(
            &kernels
                .iter()
                .map(|path| crate::kernel::name_of(path))
                .collect::<Vec<_>>(),
        )
    };
    Survey {
        names: seen.is_none_or(|seen| seen.kernels != kernels).then(names),
        renamed: gone.filter_map(new_name).collect(),
        settings_files: settings_files
            .into_iter()
            .map(|path| (path.clone(), Stamp::of(&path)))
            .collect(),
        folders: folders.into_iter().collect(),
        troubles,
        needs_restart: settings_changed && workspace.has_outdated_settings(),
        changed,
        with_changed_includes,
        kernels,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_in_the_middle_of_a_survey_is_still_a_rename() {
        let folder = tempfile::tempdir().unwrap();
        let workspace =
            Workspace::open(vec![folder.path().to_owned()], Default::default(), false).unwrap();
        let name = |number: u32| folder.path().join(format!("{number}.s"));
        std::fs::write(name(0), "").unwrap();
        for number in 0..1000 {
            let (from, to) = (name(number), name(number + 1));
            let inputs = [(from.clone(), vec![(from.clone(), Stamp::of(&from))])].into();
            let mut seen = Seen {
                kernels: vec![from.clone()],
                inputs,
                settings_files: Vec::new(),
            };
            let new_list = std::thread::scope(|scope| {
                scope.spawn(|| std::fs::rename(&from, &to).unwrap());
                loop {
                    let found = survey(&workspace, Some(&seen));
                    if found.names.is_some() {
                        break found;
                    }
                    // As the session does. A rename can first show as a new stamp under the old name.
                    seen.inputs.extend(
                        found
                            .changed
                            .into_iter()
                            .map(|(path, stamp)| (path.clone(), vec![(path, stamp)])),
                    );
                }
            });
            assert_eq!(new_list.renamed, [(from, to)]);
        }
    }
}
