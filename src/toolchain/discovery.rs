//! Finds toolchains, and for each target picks the first that knows it.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;
use tokio::sync::OnceCell;

use super::{Slots, Toolchain, builtin, clang, search};
use crate::isa::Target;
use crate::store::Cache;
use crate::text::nearest_name;

/// How a toolchain was found. The variants are in order of preference.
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
    /// The clang to run. The built-in toolchain has none.
    pub program: Option<PathBuf>,
    /// Opening runs it, so that waits until a target needs it.
    opened: OnceCell<Result<Arc<Toolchain>>>,
}

pub struct Toolchains {
    preferred: Vec<Candidate>,
    /// These are found by listing every folder of PATH, which is slow and seldom needed.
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
    /// `named` is `builtin`, a clang, or a folder that holds one. It is an error if that is not
    /// there.
    pub fn new(named: Option<&str>, cache: Cache, jobs: usize) -> Result<Self> {
        let mut preferred = Vec::new();
        if let Some(name) = named {
            let program = match name {
                "builtin" => None,
                _ => Some(search::named_clang(name)?),
            };
            preferred.push(Candidate::new(Origin::Named, program));
        }
        if let Some(program) = search::rocm_clang() {
            preferred.push(Candidate::new(Origin::Rocm, Some(program)));
        }
        if named != Some("builtin") {
            preferred.push(Candidate::new(Origin::Builtin, None));
        }
        Ok(Self {
            preferred,
            others: OnceCell::new(),
            cache,
            slots: Slots::new(jobs),
        })
    }

    pub async fn open<'a>(&self, candidate: &'a Candidate) -> &'a Result<Arc<Toolchain>> {
        let opening = || async { self.open_anew(candidate).await.map(Arc::new) };
        candidate.opened.get_or_init(opening).await
    }

    async fn open_anew(&self, candidate: &Candidate) -> Result<Toolchain> {
        let Some(program) = &candidate.program else {
            return builtin::open(&self.cache, self.slots.clone()).await;
        };
        // A named program may be a script, whose own stamp says nothing of the clang that it runs.
        let cache = match candidate.origin {
            Origin::Named => &Cache::default(),
            _ => &self.cache,
        };
        let spare_linker = builtin::find().await.ok().map(|found| found.linker);
        clang::open(program, cache, spare_linker, self.slots.clone()).await
    }

    /// Fails if the user named a toolchain that does not work. Falling back would hide that.
    pub async fn verify_named(&self) -> Result<()> {
        for candidate in &self.preferred {
            if candidate.origin == Origin::Named
                && let Err(cause) = self.open(candidate).await
            {
                let name = candidate.program.as_deref().unwrap_or(Path::new("builtin"));
                bail!("cannot use the toolchain {}: {cause}", name.display());
            }
        }
        Ok(())
    }

    async fn others(&self) -> &[Candidate] {
        self.others
            .get_or_init(|| async { self.find_others() })
            .await
    }

    /// Finds the clangs on PATH, each once however many links lead to it.
    fn find_others(&self) -> Vec<Candidate> {
        let mut seen: HashSet<PathBuf> = self
            .preferred
            .iter()
            .filter_map(|candidate| candidate.program.as_ref()?.canonicalize().ok())
            .collect();
        let mut others = Vec::new();
        for program in search::clangs_on_path() {
            if let Ok(real) = program.canonicalize()
                && seen.insert(real)
            {
                others.push(Candidate::new(Origin::Path, Some(program)));
            }
        }
        others
    }

    pub async fn candidates(&self) -> Vec<&Candidate> {
        self.preferred.iter().chain(self.others().await).collect()
    }

    pub async fn for_target(&self, target: &Target) -> Option<Arc<Toolchain>> {
        if let Some(toolchain) = self.first_knowing(&self.preferred, target).await {
            return Some(toolchain);
        }
        self.first_knowing(self.others().await, target).await
    }

    /// Prefers the built-in toolchain, since a warm worker is much faster than llvm-objdump.
    pub async fn disassembler(
        &self,
        target: &Target,
        assembler: &Arc<Toolchain>,
    ) -> Arc<Toolchain> {
        for candidate in &self.preferred {
            if candidate.program.is_none()
                && let Some(builtin) = self.open_for(candidate, target).await
            {
                return builtin;
            }
        }
        assembler.clone()
    }

    async fn first_knowing(
        &self,
        candidates: &[Candidate],
        target: &Target,
    ) -> Option<Arc<Toolchain>> {
        for candidate in candidates {
            if let Some(toolchain) = self.open_for(candidate, target).await {
                return Some(toolchain);
            }
        }
        None
    }

    /// The candidate's toolchain, if it works and knows `target`.
    async fn open_for(&self, candidate: &Candidate, target: &Target) -> Option<Arc<Toolchain>> {
        match self.open(candidate).await {
            Ok(toolchain) if toolchain.knows(target) => Some(toolchain.clone()),
            _ => None,
        }
    }

    /// Why there is no toolchain for `target`, and what to do.
    pub async fn explain_missing(&self, target: &Target) -> String {
        let mut known = Vec::new();
        let mut causes = Vec::new();
        for candidate in self.candidates().await {
            match self.open(candidate).await {
                Ok(toolchain) => known.extend(toolchain.processors.iter().map(String::as_str)),
                Err(cause) => causes.push(cause.to_string()),
            }
        }
        if known.is_empty() {
            return format!(
                "no toolchain was found ({}); `wavebench doctor` shows how to get one",
                causes.join("; ")
            );
        }
        let processor = target.processor();
        let advice = advice(target);
        if target.successor().is_some() {
            return format!(
                "{processor} is retired, and no toolchain that was found knows it; {advice}"
            );
        }
        let nearest = match nearest_name(processor, known) {
            Some(name) => format!("the nearest is {name}, or "),
            None => String::new(),
        };
        format!("no toolchain that was found knows {processor}; {nearest}{advice}")
    }
}

/// How to come by a toolchain for `target`.
pub fn advice(target: &Target) -> String {
    match target.successor() {
        Some(successor) => format!(
            "change the target to {}, leave it out with --arch, or install LLVM 19 \
             (Debian: apt install clang-19)",
            successor.processor()
        ),
        None => "install a newer Rust with rustup, ROCm or clang".to_owned(),
    }
}
