//! Compares the disk with what was last seen of it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::kernel::name_of;
use crate::settings::PROJECT_FILE;
use crate::store::{Stamp, folder_of};
use crate::workspace::{ShortName, Workspace, cannot_open};

/// Files, each with the stamp that it had when it was looked at.
pub type Inputs = Vec<(PathBuf, Option<Stamp>)>;

#[derive(Clone, Default)]
pub struct Seen {
    pub kernels: Vec<PathBuf>,
    /// The files that each kernel's result depends on. Its own is the first.
    pub inputs: HashMap<PathBuf, Inputs>,
    settings_files: Inputs,
}

impl Seen {
    pub fn record(&mut self, kernels: Vec<PathBuf>, changed: &Inputs, settings_files: Inputs) {
        let present: HashSet<&PathBuf> = kernels.iter().collect();
        self.inputs.retain(|path, _| present.contains(path));
        for (path, stamp) in changed {
            self.inputs
                .insert(path.clone(), vec![(path.clone(), *stamp)]);
        }
        self.kernels = kernels;
        self.settings_files = settings_files;
    }

    /// The kernels that are gone, and whose file is now one of `changed`.
    fn renames(&self, kernels: &[PathBuf], changed: &Inputs) -> Vec<(PathBuf, PathBuf)> {
        let present: HashSet<&PathBuf> = kernels.iter().collect();
        let mut renames = Vec::new();
        for from in &self.kernels {
            if present.contains(from) {
                continue;
            }
            let Some((_, Some(old))) = self.inputs.get(from).and_then(|inputs| inputs.first())
            else {
                continue;
            };
            let is_same_file =
                |stamp: &Option<Stamp>| stamp.is_some_and(|stamp| stamp.is_same_file(old));
            if let Some((to, _)) = changed.iter().find(|(_, stamp)| is_same_file(stamp)) {
                renames.push((from.clone(), to.clone()));
            }
        }
        renames
    }
}

pub struct Rescan {
    pub kernels: Vec<PathBuf>,
    /// The short name of each kernel, if kernels came or went.
    pub names: Option<Vec<ShortName>>,
    /// The kernels that are new, or whose result no longer holds.
    pub changed: Inputs,
    /// Those of them that include a file that has changed.
    pub with_changed_includes: Vec<PathBuf>,
    /// The old and the new path of each renamed kernel.
    pub renamed: Vec<(PathBuf, PathBuf)>,
    pub settings_files: Inputs,
    /// The folders that need watching.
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

pub fn rescan(workspace: &Workspace, seen: Option<&Seen>) -> Rescan {
    let first = look(workspace, seen);
    let mut accounted_for: HashSet<&PathBuf> = first.kernels.iter().collect();
    accounted_for.extend(first.renamed.iter().map(|(from, _)| from));
    let is_one_gone = seen.is_some_and(|seen| {
        seen.kernels
            .iter()
            .any(|path| !accounted_for.contains(path))
    });
    let went_during_look = first.changed.iter().any(|(_, stamp)| stamp.is_none());
    // A file that is renamed during a look is under neither name, so a second look must tell.
    if is_one_gone || went_during_look {
        return look(workspace, seen);
    }
    first
}

fn look(workspace: &Workspace, seen: Option<&Seen>) -> Rescan {
    let is_first = seen.is_none();
    let nothing = Seen::default();
    let seen = seen.unwrap_or(&nothing);
    let settings_changed = have_changed(&seen.settings_files);
    if settings_changed {
        workspace.driver.resolver.forget();
    }

    let found = workspace.find(&workspace.roots);
    let mut troubles = Vec::from_iter(found.note());
    for (path, cause) in &found.unreadable {
        troubles.push(cannot_open(path, cause));
    }
    let mut kernels = found.kernels;
    // A root that was deleted is not a kernel that cannot be read.
    kernels.retain(|path| path.symlink_metadata().is_ok());

    let mut changed = Inputs::new();
    let mut with_changed_includes = Vec::new();
    for path in &kernels {
        let inputs = seen.inputs.get(path);
        if !settings_changed && inputs.is_some_and(|inputs| !have_changed(inputs)) {
            continue;
        }
        changed.push((path.clone(), Stamp::of(path)));
        if inputs.is_some_and(|inputs| have_changed(&inputs[1..])) {
            with_changed_includes.push(path.clone());
        }
    }

    let mut names = None;
    if is_first || seen.kernels != kernels {
        let full_names: Vec<String> = kernels.iter().map(|path| name_of(path)).collect();
        names = Some(ShortName::for_all(&full_names));
    }

    let mut folders: HashSet<PathBuf> = found.folders.into_iter().collect();
    let mut settings_files: HashSet<PathBuf> = folders
        .iter()
        .map(|folder| folder.join(PROJECT_FILE))
        .collect();
    settings_files.extend(workspace.settings().file.clone());
    let mut other_files: Vec<&PathBuf> = settings_files.iter().collect();
    for inputs in seen.inputs.values() {
        other_files.extend(inputs[1..].iter().map(|(included, _)| included));
    }
    other_files.extend(kernels.iter().filter(|path| path.is_symlink()));
    // A root's parent sees the root being replaced, as a checkout of another branch may do.
    other_files.extend(workspace.roots.iter().filter(|root| !root.exists()));
    for file in other_files {
        folders.extend(folders_that_see(file));
    }

    Rescan {
        names,
        renamed: seen.renames(&kernels, &changed),
        settings_files: settings_files
            .iter()
            .map(|path| (path.clone(), Stamp::of(path)))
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
    fn a_rename_in_the_middle_of_a_rescan_is_still_a_rename() {
        let folder = tempfile::tempdir().unwrap();
        let workspace =
            Workspace::open(vec![folder.path().to_owned()], Default::default(), false).unwrap();
        let name = |number: u32| folder.path().join(format!("{number}.s"));
        std::fs::write(name(0), "").unwrap();
        for number in 0..1000 {
            let from = name(number);
            let to = name(number + 1);
            let mut seen = Seen::default();
            seen.record(
                vec![from.clone()],
                &vec![(from.clone(), Stamp::of(&from))],
                Vec::new(),
            );
            let new_list = std::thread::scope(|scope| {
                scope.spawn(|| std::fs::rename(&from, &to).unwrap());
                loop {
                    let found = rescan(&workspace, Some(&seen));
                    if found.names.is_some() {
                        break found;
                    }
                    // A rename can first show as a new stamp under the old name.
                    seen.record(found.kernels, &found.changed, Vec::new());
                }
            });
            assert_eq!(new_list.renamed, [(from, to)]);
        }
    }
}
