//! Runs the rules about machine code on an object, through the cache.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::check_cache::OWN_STAMP;
use super::lines::map_lines;
use super::object::{Object, Tools};
use super::{Driver, Loaded, assemble};
use crate::diagnostic::{Diagnostic, Location};
use crate::jobs::blocking;
use crate::program::Decoded;
use crate::rules::code;
use crate::store::{Dependency, Includes, Key};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ObjectFindings {
    pub diagnostics: Vec<Diagnostic>,
    /// The symbols that no other kernel of its library may define.
    pub exports: Vec<(String, Location)>,
    pub code_bytes: Option<u64>,
}

impl ObjectFindings {
    pub fn without_code(diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            diagnostics,
            ..Self::default()
        }
    }

    fn move_files(&mut self, new_path: impl Fn(&Path) -> PathBuf) {
        for diagnostic in &mut self.diagnostics {
            diagnostic.move_files(&new_path);
        }
        for (_, location) in &mut self.exports {
            location.file = new_path(&location.file);
        }
    }
}

/// The paths in it are relative to the kernel's folder, so that a copy of the file shares it.
#[derive(Serialize, Deserialize)]
struct CachedFindings {
    findings: ObjectFindings,
    dependencies: Vec<Dependency>,
}

fn key(loaded: &Loaded, tools: &Tools) -> Key {
    Key::of(&(
        "findings",
        assemble::key(loaded, tools),
        loaded.path().file_name(),
        &loaded.settings.dialect.identity,
        *OWN_STAMP,
    ))
}

/// Lines cost a second run of the assembler, so they are worked out only when a rule asks for them.
async fn run_rules(object: &Object, decoded: Arc<Decoded>) -> ObjectFindings {
    let (ask, asked) = oneshot::channel();
    let (answer, answered) = oneshot::channel();
    let wait_for_lines = move || {
        ask.send(()).ok()?;
        answered.blocking_recv().ok()?
    };
    let supply_lines = async {
        if asked.await.is_ok() {
            let _ = answer.send(map_lines(object, &decoded).await);
        }
    };

    let loaded = object.loaded.clone();
    let target = object.tools.target.clone();
    let shared = decoded.clone();
    let rules = blocking(move || {
        let subject = loaded
            .subject(&target, &shared)
            .with_late_lines(wait_for_lines);
        let sections = shared.object.code.values();
        ObjectFindings {
            diagnostics: code::check(&subject, &loaded.suppressions),
            exports: code::exports(&subject),
            code_bytes: Some(sections.map(|section| section.bytes.len() as u64).sum()),
        }
    });
    let (findings, ()) = tokio::join!(rules, supply_lines);
    findings
}

impl Driver {
    pub(super) fn cached_findings(
        &self,
        loaded: &Loaded,
        tools: &Tools,
    ) -> Option<(ObjectFindings, Includes)> {
        let (cached, _) = self.cache.get::<CachedFindings>(key(loaded, tools))?;
        let includes = Includes::as_cached(&loaded.include_folder, &cached.dependencies)?;
        let mut findings = cached.findings;
        findings.move_files(|file| loaded.path_from_cache(file));
        Some((findings, includes))
    }

    /// What the assembler said is cached together with the findings of the rules.
    pub(super) async fn lint_object(
        &self,
        object: &Object,
        mut from_assembler: Vec<Diagnostic>,
    ) -> ObjectFindings {
        let loaded = &object.loaded;
        let decoded = match self.decode_without_lines(object).await {
            Ok(decoded) => Arc::new(decoded),
            Err(cause) => {
                from_assembler.push(code::not_decoded(&loaded.kernel, &format!("{cause:#}")));
                return ObjectFindings::without_code(from_assembler);
            }
        };
        let mut findings = run_rules(object, decoded).await;
        findings.diagnostics.extend(from_assembler);

        // The run for the lines has read the included files again, and they may have changed.
        if let Some(dependencies) = loaded.includes.dependencies()
            && loaded.include_folder.still_holds(dependencies)
        {
            let mut relative = findings.clone();
            relative.move_files(|file| loaded.path_for_cache(file));
            let cached = CachedFindings {
                findings: relative,
                dependencies: dependencies.to_vec(),
            };
            self.cache.put(key(loaded, &object.tools), &cached, &[]);
        }
        findings
    }
}
