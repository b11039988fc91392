//! Says which toolchains this machine has, and how to get the missing ones.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Driver;
use crate::isa::Target;
use crate::settings;
use crate::tensile::Dialect;
use crate::toolchain::{Candidate, Origin, advice};

const NO_BUILT_IN: &str = "The built-in toolchain needs Rust as rustup installs it \
    (https://rustup.rs); WAVEBENCH_RUST_SYSROOT names another.";
const NO_ROCM: &str = "ROCm was not found in ROCM_PATH, /opt/rocm or PATH. \
    It is not needed; if present, it is preferred.";

/// Tensile has dropped these targets, but kernels for them still exist.
const RETIRED_TARGETS: [&str; 2] = ["gfx940", "gfx941"];

/// What was found on this machine.
#[derive(Debug, Serialize)]
pub struct Diagnosis {
    /// The preferred one is first.
    pub toolchains: Vec<FoundToolchain>,
    pub targets: Vec<Coverage>,
    /// How to get what is missing.
    pub advice: Vec<String>,
    pub folders: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Serialize)]
pub struct FoundToolchain {
    pub name: String,
    pub origin: Origin,
    /// Why it cannot be used.
    pub problem: Option<String>,
    pub parts: serde_json::Map<String, serde_json::Value>,
    pub targets: Vec<Target>,
}

#[derive(Debug, Serialize)]
pub struct Coverage {
    pub target: Target,
    pub toolchain: Option<String>,
}

/// One sentence for each way to get a toolchain, with the targets that need it.
fn advice_for_missing(coverage: &[Coverage]) -> Vec<String> {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for Coverage { target, toolchain } in coverage {
        if toolchain.is_some() {
            continue;
        }
        let advice = advice(target);
        match groups.iter_mut().find(|(known, _)| *known == advice) {
            Some((_, names)) => names.push(target.to_string()),
            None => groups.push((advice, vec![target.to_string()])),
        }
    }
    groups
        .iter()
        .map(|(advice, names)| format!("For {}: {advice}.", names.join(", ")))
        .collect()
}

impl Driver {
    pub async fn diagnose(&self) -> Diagnosis {
        let mut toolchains = Vec::new();
        let mut advice = Vec::new();
        for candidate in self.toolchains.candidates().await {
            let found = self.try_toolchain(candidate).await;
            if found.problem.is_some() && candidate.program.is_none() {
                advice.push(NO_BUILT_IN.to_owned());
            }
            toolchains.push(found);
        }

        let mut targets = Vec::new();
        for target in self.tensile_targets() {
            let toolchain = self.toolchains.for_target(&target).await;
            targets.push(Coverage {
                target,
                toolchain: toolchain.map(|toolchain| toolchain.label.clone()),
            });
        }
        advice.extend(advice_for_missing(&targets));
        if toolchains.iter().all(|found| found.origin != Origin::Rocm) {
            advice.push(NO_ROCM.to_owned());
        }

        let places = [
            ("settings", self.settings.file.clone()),
            ("config", settings::config_dir()),
            ("cache", settings::cache_dir()),
        ];
        let mut folders = serde_json::Map::new();
        for (role, path) in places {
            let shown = path.map(|path| path.display().to_string());
            folders.insert(role.to_owned(), shown.into());
        }
        Diagnosis {
            toolchains,
            targets,
            advice,
            folders,
        }
    }

    async fn try_toolchain(&self, candidate: &Candidate) -> FoundToolchain {
        let mut found = FoundToolchain {
            name: match &candidate.program {
                Some(program) => program.display().to_string(),
                None => "builtin".to_owned(),
            },
            origin: candidate.origin,
            problem: None,
            parts: serde_json::Map::new(),
            targets: Vec::new(),
        };
        let toolchain = match self.toolchains.open(candidate).await {
            Ok(toolchain) => toolchain,
            Err(cause) => {
                found.problem = Some(cause.to_string());
                return found;
            }
        };
        found.name = toolchain.label.clone();
        for (role, part) in toolchain.parts() {
            found.parts.insert(role.to_owned(), part.into());
        }
        found.targets = toolchain
            .processors
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect();
        found.targets.sort();
        found
    }

    fn tensile_targets(&self) -> BTreeSet<Target> {
        let own_table = self.settings.dialect.table.clone();
        let table = own_table.or_else(|| Dialect::built_in("tensilelite")?.table);
        let mut names = RETIRED_TARGETS.to_vec();
        if let Some(table) = &table {
            names.extend(table.targets.iter().map(String::as_str));
        }
        names.iter().filter_map(|name| name.parse().ok()).collect()
    }
}
