//! Looks for clangs on this machine.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::store::entries_of;

const CLANG_NAMES: [&str; 4] = ["amdclang++", "amdclang", "clang++", "clang"];
/// On PATH, only these names show that a clang is ROCm's.
const ROCM_NAMES: [&str; 2] = ["amdclang++", "amdclang"];

pub(super) fn rocm_clang() -> Option<PathBuf> {
    find_in(&rocm_folders(), &CLANG_NAMES).or_else(|| find_in(&path_folders(), &ROCM_NAMES))
}

/// `name` is a program's name, its path, or a folder that holds a clang.
pub(super) fn named_clang(name: &str) -> Result<PathBuf> {
    let path = std::path::absolute(name)?;
    let found = if !name.contains('/') {
        find_in(&[rocm_folders(), path_folders()].concat(), &[name])
    } else if path.is_dir() {
        let folders = [path.clone(), path.join("bin"), path.join("lib/llvm/bin")];
        find_in(&folders, &CLANG_NAMES)
    } else {
        path.is_file().then_some(path)
    };
    found.with_context(|| {
        format!(
            "the toolchain {name} was not found; name `builtin`, a clang, or a folder that holds \
             one"
        )
    })
}

/// Lists `clang++` and `clang`, then `clang-N` from the newest down.
pub(super) fn clangs_on_path() -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in path_folders() {
        let files = entries_of(&folder).into_iter();
        found.extend(files.filter(|file| clang_rank(file).is_some()));
    }
    found.sort_by_key(|program| Reverse(clang_rank(program)));
    found
}

/// A higher rank is preferred. A file that is no clang has none.
fn clang_rank(file: &Path) -> Option<u32> {
    match file.file_name()?.to_str()?.strip_prefix("clang")? {
        "" | "++" => Some(u32::MAX),
        suffix => suffix.strip_prefix('-')?.parse().ok(),
    }
}

fn folders_in(variable: &str) -> Vec<PathBuf> {
    // A relative entry would make the folder being opened decide what runs.
    env::split_paths(&env::var_os(variable).unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect()
}

fn path_folders() -> Vec<PathBuf> {
    folders_in("PATH")
}

/// The folders are in the order in which Tensile tries them.
fn rocm_folders() -> Vec<PathBuf> {
    let mut roots = folders_in("ROCM_PATH");
    roots.push("/opt/rocm".into());
    roots
        .iter()
        .flat_map(|root| [root.join("bin"), root.join("lib/llvm/bin")])
        .collect()
}

fn find_in(folders: &[PathBuf], names: &[&str]) -> Option<PathBuf> {
    for name in names {
        for folder in folders {
            let path = folder.join(name);
            if path.is_file() {
                return Some(path);
            }
        }
    }
    None
}
