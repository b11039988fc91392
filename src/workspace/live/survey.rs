//! Compares the disk with what was last seen of it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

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
    pub renamed: Vec<(PathBuf, PathBuf)>,
    pub settings_files: Inputs,
    pub folders: Vec<PathBuf>,
    pub troubles: Vec<String>,
    /// A setting has changed that is read only at the start.
    pub needs_restart: bool,
}

fn have_changed(inputs: &Inputs) -> bool {
    inputs.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
}

/// A file that is renamed during a look is under neither name, so one that has vanished calls for a second look.
pub fn survey(workspace: &Workspace, seen: Option<&Seen>) -> Survey {
    let first = look(workspace, seen);
    let renamed = first.renamed.iter().map(|(from, _)| from);
    let accounted_for: HashSet<&PathBuf> = first.kernels.iter().chain(renamed).collect();
    let has_vanished = seen.iter().flat_map(|seen| &seen.kernels).any(|path| !accounted_for.contains(path))
        || first.changed.iter().any(|(_, stamp)| stamp.is_none());
    if has_vanished { look(workspace, seen) } else { first }
}

fn look(workspace: &Workspace, seen: Option<&Seen>) -> Survey {
    let settings_changed = seen.is_some_and(|seen| have_changed(&seen.settings_files));
    if settings_changed {
        workspace.builder.resolver.forget();
    }
    let found = workspace.find(&workspace.roots);
    let mut kernels = found.kernels;
    // A folder that was deleted is not a kernel that cannot be read.
    kernels.retain(|path| path.symlink_metadata().is_ok());
    let inputs_of = |path: &PathBuf| seen?.inputs.get(path);
    let is_changed = |path: &&PathBuf| settings_changed || inputs_of(path).is_none_or(have_changed);
    let changed: Vec<_> = kernels.iter().filter(is_changed).map(|path| (path.clone(), Stamp::of(path))).collect();

    let present: HashSet<&PathBuf> = kernels.iter().collect();
    let gone = seen.iter().flat_map(|seen| &seen.kernels).filter(|path| !present.contains(path));
    let new_name = |from: &PathBuf| {
        let old = inputs_of(from)?.first()?.1?;
        let (to, _) = changed.iter().find(|(_, stamp)| stamp.is_some_and(|stamp| stamp.is_same_file(&old)))?;
        Some((from.clone(), to.clone()))
    };

    let mut folders: HashSet<PathBuf> = found.folders.into_iter().collect();
    let mut settings_files: HashSet<PathBuf> = folders.iter().map(|folder| folder.join(PROJECT_FILE)).collect();
    settings_files.extend(workspace.settings().file.clone());
    let included = seen
        .iter()
        .flat_map(|seen| seen.inputs.values())
        .flat_map(|inputs| inputs.iter().skip(1))
        .map(|(path, _)| path.clone());
    let linked = kernels.iter().filter(|path| path.is_symlink()).filter_map(|path| path.canonicalize().ok());
    // A root's parent sees the root being replaced, as a checkout of another branch may do.
    let missing_roots = workspace.roots.iter().filter(|root| !root.exists()).cloned();
    folders.extend(
        included
            .chain(linked)
            .chain(settings_files.iter().cloned())
            .chain(missing_roots)
            .map(|path| folder_of(&path).to_owned()),
    );

    let names = || ShortName::for_all(&kernels.iter().map(|path| crate::kernel::name_of(path)).collect::<Vec<_>>());
    Survey {
        names: seen.is_none_or(|seen| seen.kernels != kernels).then(names),
        renamed: gone.filter_map(new_name).collect(),
        settings_files: settings_files.into_iter().map(|path| (path.clone(), Stamp::of(&path))).collect(),
        folders: folders.into_iter().collect(),
        troubles: found.unreadable.iter().map(|(path, cause)| crate::workspace::cannot_open(path, cause)).collect(),
        needs_restart: settings_changed && workspace.has_outdated_settings(),
        changed,
        kernels,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_in_the_middle_of_a_survey_is_still_a_rename() {
        let folder = tempfile::tempdir().unwrap();
        let workspace = Workspace::open(vec![folder.path().to_owned()], Default::default(), false).unwrap();
        let name = |number: u32| folder.path().join(format!("{number}.s"));
        std::fs::write(name(0), "").unwrap();
        for number in 0..1000 {
            let (from, to) = (name(number), name(number + 1));
            let inputs = [(from.clone(), vec![(from.clone(), Stamp::of(&from))])].into();
            let mut seen = Seen { kernels: vec![from.clone()], inputs, settings_files: Vec::new() };
            let new_list = std::thread::scope(|scope| {
                scope.spawn(|| std::fs::rename(&from, &to).unwrap());
                loop {
                    let found = survey(&workspace, Some(&seen));
                    if found.names.is_some() {
                        break found;
                    }
                    // As the session does. A rename can first show as a new stamp under the old name.
                    seen.inputs
                        .extend(found.changed.into_iter().map(|(path, stamp)| (path.clone(), vec![(path, stamp)])));
                }
            });
            assert_eq!(new_list.renamed, [(from, to)]);
        }
    }
}
