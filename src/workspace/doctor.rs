use serde::Serialize;

use super::Workspace;
use crate::isa::Target;
use crate::settings;
use crate::tensile::Dialect;
use crate::toolchain::{Origin, advice};

/// What was found on this machine.
#[derive(Debug, Serialize)]
pub struct Diagnosis {
    /// In order of preference.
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

impl Workspace {
    pub async fn diagnose(&self) -> Diagnosis {
        let toolchains = &self.driver.toolchains;
        let mut found = Vec::new();
        let mut hints = Vec::new();
        for candidate in toolchains.candidates().await {
            let origin = candidate.origin;
            found.push(match toolchains.open(candidate).await {
                Ok(toolchain) => {
                    let mut targets: Vec<Target> = toolchain.processors.iter().filter_map(|name| name.parse().ok()).collect();
                    targets.sort();
                    let parts = toolchain.parts().into_iter().map(|(role, part)| (role.to_owned(), part.into())).collect();
                    FoundToolchain { name: toolchain.label.clone(), origin, problem: None, parts, targets }
                }
                Err(cause) => {
                    let name = candidate.program.as_ref().map_or("builtin".into(), |program| program.display().to_string());
                    if candidate.program.is_none() {
                        let hint = "The built-in toolchain needs Rust as rustup installs it (https://rustup.rs); WAVEBENCH_RUST_SYSROOT names another.";
                        hints.push(hint.to_owned());
                    }
                    FoundToolchain { name, origin, problem: Some(cause.to_string()), parts: Default::default(), targets: Vec::new() }
                }
            });
        }

        let table = self
            .settings()
            .dialect
            .table
            .clone()
            .or(Dialect::built_in("tensilelite").and_then(|dialect| dialect.table));
        let names = table
            .iter()
            .flat_map(|table| &table.targets)
            .map(String::as_str)
            .chain(["gfx940", "gfx941"]);
        let wanted: std::collections::BTreeSet<Target> =
            names.filter_map(|name| name.parse().ok()).collect();
        let mut targets = Vec::new();
        let mut missing: Vec<(String, Vec<String>)> = Vec::new();
        for target in wanted {
            let toolchain = toolchains
                .for_target(&target)
                .await
                .map(|toolchain| toolchain.label.clone());
            if toolchain.is_none() {
                let advice = advice(&target);
                match missing.iter_mut().find(|(known, _)| *known == advice) {
                    Some((_, names)) => names.push(target.to_string()),
                    None => missing.push((advice, vec![target.to_string()])),
                }
            }
            targets.push(Coverage { target, toolchain });
        }
        hints.extend(
            missing
                .into_iter()
                .map(|(advice, names)| format!("For {}: {advice}.", names.join(", "))),
        );
        if found
            .iter()
            .all(|toolchain| toolchain.origin != Origin::Rocm)
        {
            hints.push(
                "ROCm was not found in ROCM_PATH, /opt/rocm or PATH. It is not needed; if present, it is preferred."
                    .into(),
            );
        }

        let places = [
            ("settings", self.settings().file.clone()),
            ("config", settings::config_dir()),
            ("cache", settings::cache_dir()),
        ];
        let folders = places.into_iter().map(|(role, path)| {
            (
                role.to_owned(),
                path.map(|path| path.display().to_string()).into(),
            )
        });
        Diagnosis {
            toolchains: found,
            targets,
            advice: hints,
            folders: folders.collect(),
        }
    }
}
