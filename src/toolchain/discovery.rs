//! Finds toolchains, and for each target picks the first that knows it.

use std::collections::HashSet;
use std::env;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde::Serialize;
use tokio::sync::OnceCell;

use super::{Slots, Toolchain, builtin, clang};
use crate::isa::Target;
use crate::store::Cache;

const ROCM_NAMES: [&str; 4] = ["amdclang++", "amdclang", "clang++", "clang"];

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Named,
    Rocm,
    Builtin,
    Path,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Named => "named by you",
            Self::Rocm => "ROCm",
            Self::Builtin => "from the Rust toolchain",
            Self::Path => "on PATH",
        })
    }
}

pub struct Candidate {
    pub origin: Origin,
    /// Absent for the built-in toolchain.
    pub program: Option<PathBuf>,
    /// Opening runs it, so that waits until a target needs it.
    opened: OnceCell<Result<Arc<Toolchain>, String>>,
}

pub struct Toolchains {
    preferred: Vec<Candidate>,
    /// Found by listing every folder of PATH, which is slow and seldom needed.
    others: OnceCell<Vec<Candidate>>,
    cache: Cache,
    slots: Slots,
}

impl Candidate {
    fn new(origin: Origin, program: Option<PathBuf>) -> Self {
        Self {
            origin,
            program,
            opened: OnceCell::new(),
        }
    }
}

impl Toolchains {
    /// `named` is `builtin`, a clang, or a folder that holds one. It is an error if that is not there.
    pub fn new(named: Option<&str>, cache: Cache, jobs: usize) -> Result<Self> {
        let rocm = find_in(&rocm_folders(), &ROCM_NAMES)
            .or_else(|| find_in(&path_folders(), &ROCM_NAMES[..2]));
        let rocm = rocm.map(|program| Candidate::new(Origin::Rocm, Some(program)));
        let builtin = Some(Candidate::new(Origin::Builtin, None));
        let preferred = match named {
            None => [rocm, builtin, None],
            Some("builtin") => [Some(Candidate::new(Origin::Named, None)), rocm, None],
            Some(name) => [
                Some(Candidate::new(Origin::Named, Some(find_named(name)?))),
                rocm,
                builtin,
            ],
        };
        Ok(Self {
            preferred: preferred.into_iter().flatten().collect(),
            others: OnceCell::new(),
            cache,
            slots: Slots::new(jobs),
        })
    }

    pub async fn open<'a>(&self, candidate: &'a Candidate) -> &'a Result<Arc<Toolchain>, String> {
        let opening = || async {
            // A named program may be a script, whose own stamp says nothing of the clang that it runs.
            let cache = if candidate.origin == Origin::Named {
                &Cache::default()
            } else {
                &self.cache
            };
            match &candidate.program {
                Some(program) => {
                    let spare_linker = builtin::find().await.ok().map(|found| found.linker);
                    clang::open(program, cache, spare_linker, self.slots.clone()).await
                }
                None => builtin::open(&self.cache, self.slots.clone()).await,
            }
            .map(Arc::new)
        };
        candidate.opened.get_or_init(opening).await
    }

    /// Fails if the user named a toolchain that does not work. Falling back would hide that.
    pub async fn verify_named(&self) -> Result<()> {
        for candidate in self
            .preferred
            .iter()
            .filter(|candidate| candidate.origin == Origin::Named)
        {
            let name = candidate
                .program
                .as_deref()
                .unwrap_or(Path::new("builtin"))
                .display();
            self.open(candidate)
                .await
                .as_ref()
                .map_err(|cause| anyhow!("cannot use the toolchain {name}: {cause}"))?;
        }
        Ok(())
    }

    async fn others(&self) -> &[Candidate] {
        let listing = || async {
            let mut seen: HashSet<PathBuf> = self
                .preferred
                .iter()
                .filter_map(|c| c.program.as_ref()?.canonicalize().ok())
                .collect();
            let unseen = clangs_on_path()
                .into_iter()
                .filter(|program| program.canonicalize().is_ok_and(|real| seen.insert(real)));
            unseen
                .map(|program| Candidate::new(Origin::Path, Some(program)))
                .collect()
        };
        self.others.get_or_init(listing).await
    }

    pub async fn candidates(&self) -> Vec<&Candidate> {
        self.preferred.iter().chain(self.others().await).collect()
    }

    pub async fn for_target(&self, target: &Target) -> Option<Arc<Toolchain>> {
        match self.first_knowing(&self.preferred, target).await {
            None => self.first_knowing(self.others().await, target).await,
            found => found,
        }
    }

    /// The built-in one where it can: a warm worker is much faster than llvm-objdump.
    pub async fn disassembler(
        &self,
        target: &Target,
        assembler: &Arc<Toolchain>,
    ) -> Arc<Toolchain> {
        let builtin = self
            .preferred
            .iter()
            .find(|candidate| candidate.program.is_none());
        self.first_knowing(builtin.map_or(&[], std::slice::from_ref), target)
            .await
            .unwrap_or_else(|| assembler.clone())
    }

    async fn first_knowing(
        &self,
        candidates: &[Candidate],
        target: &Target,
    ) -> Option<Arc<Toolchain>> {
        for candidate in candidates {
            if let Some(toolchain) = self
                .open(candidate)
                .await
                .as_ref()
                .ok()
                .filter(|toolchain| toolchain.knows(target))
            {
                return Some(toolchain.clone());
            }
        }
        None
    }

    /// Why there is no toolchain for `target`, and what to do.
    pub async fn explain_missing(&self, target: &Target) -> String {
        let (mut known, mut causes) = (Vec::new(), Vec::new());
        for candidate in self.candidates().await {
            match self.open(candidate).await {
                Ok(toolchain) => known.extend(toolchain.processors.iter().map(String::as_str)),
                Err(cause) => causes.push(cause.as_str()),
            }
        }
        let processor = target.processor();
        if known.is_empty() {
            format!(
                "no toolchain was found ({}); `wavebench doctor` shows how to get one",
                causes.join("; ")
            )
        } else if target.successor().is_some() {
            format!(
                "{processor} is retired, and no toolchain that was found knows it; {}",
                advice(target)
            )
        } else {
            let nearest = crate::text::nearest_name(processor, known)
                .map(|name| format!("the nearest is {name}, or "));
            format!(
                "no toolchain that was found knows {processor}; {}{}",
                nearest.unwrap_or_default(),
                advice(target)
            )
        }
    }
}

/// How to come by a toolchain for `target`.
pub fn advice(target: &Target) -> String {
    match target.successor() {
        Some(successor) => format!(
            "change the target to {}, leave it out with --arch, or install LLVM 19 (Debian: apt install clang-19)",
            successor.processor()
        ),
        None => "install a newer Rust with rustup, ROCm or clang".to_owned(),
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

/// Tensile's order.
fn rocm_folders() -> Vec<PathBuf> {
    let roots = folders_in("ROCM_PATH")
        .into_iter()
        .chain([PathBuf::from("/opt/rocm")]);
    roots
        .flat_map(|root| [root.join("bin"), root.join("lib/llvm/bin")])
        .collect()
}

fn find_in(folders: &[PathBuf], names: &[&str]) -> Option<PathBuf> {
    names
        .iter()
        .flat_map(|name| folders.iter().map(move |folder| folder.join(name)))
        .find(|path| path.is_file())
}

fn find_named(name: &str) -> Result<PathBuf> {
    let path = std::path::absolute(name)?;
    let found = if !name.contains('/') {
        find_in(&[rocm_folders(), path_folders()].concat(), &[name])
    } else if path.is_dir() {
        find_in(
            &[path.clone(), path.join("bin"), path.join("lib/llvm/bin")],
            &ROCM_NAMES,
        )
    } else {
        path.is_file().then_some(path)
    };
    found.ok_or_else(|| {
        anyhow!("the toolchain {name} was not found; name `builtin`, a clang, or a folder that holds one")
    })
}

/// `clang++` and `clang`, then `clang-N` from the newest down.
fn clangs_on_path() -> Vec<PathBuf> {
    let files = path_folders()
        .into_iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let rank = |name: &str| match name.strip_prefix("clang")? {
        "" | "++" => Some(u32::MAX),
        version => version.strip_prefix('-')?.parse().ok(),
    };
    let mut found: Vec<(u32, PathBuf)> = files
        .filter_map(|file| Some((rank(file.file_name().to_str()?)?, file.path())))
        .collect();
    found.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
    found.into_iter().map(|(_, program)| program).collect()
}
