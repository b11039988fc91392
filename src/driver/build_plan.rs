//! The first half of a build: validate each kernel, and see which libraries it goes into.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::assemble::{self, CachedRun};
use super::build::Build;
use super::link::Member;
use super::object::Tools;
use super::{LibraryId, Loaded};
use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::isa::Target;
use crate::rules;
use crate::store::{Includes, Key};

/// One kernel in one library.
#[derive(Serialize, Deserialize)]
pub(super) struct Unit {
    pub library: LibraryId,
    pub name: String,
    pub target: Target,
    /// Where the file names its target.
    pub location: Location,
    /// The hash of the text that was validated.
    pub hash: Key,
    /// Where the cache would have its object. A kernel whose config has an error has no key.
    object_key: Option<Key>,
    is_broken: bool,
    #[serde(skip)]
    pub state: UnitState,
}

#[derive(Default)]
pub(super) enum UnitState {
    #[default]
    Waiting,
    Assembled(Member),
    Faulty,
}

/// What a build does with one file.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Plan {
    pub units: Vec<Unit>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Build {
    /// Validates a kernel and takes its objects from the cache. Its text is not kept.
    pub async fn plan(self: Arc<Self>, path: PathBuf) -> Plan {
        let mut plan = if self.request.retarget.is_empty() {
            self.plan_as_it_is(&path).await
        } else {
            self.plan_copies(&path).await
        };
        for unit in &mut plan.units {
            if unit.is_broken {
                unit.state = UnitState::Faulty;
            } else if let Some(member) = self.cached_member(unit) {
                unit.state = UnitState::Assembled(member);
            }
        }
        plan
    }

    fn cached_member(&self, unit: &Unit) -> Option<Member> {
        let (run, object) = self.driver.cache.get::<CachedRun>(unit.object_key?)?;
        // The assembler's messages can only be placed in the text, which must be read for that.
        if !run.output.is_empty() {
            return None;
        }
        let kernel = &unit.location.file;
        let includes = Includes::as_cached(&self.driver.include_folder(kernel), &run.dependencies)?;
        self.report_includes(kernel, &includes);
        self.write_member(kernel, &object).ok()
    }

    async fn plan_as_it_is(&self, path: &Path) -> Plan {
        let purpose = if self.request.alone {
            "build alone"
        } else {
            "build"
        };
        if let Some(known) = self.driver.cached_result(purpose, path).await {
            return known;
        }
        let loaded = self.driver.load(path).await;
        let plan = self.plan_text(&loaded, Vec::new()).await;
        self.driver
            .cache_result(purpose, &loaded, &loaded.targets, &[], &plan)
            .await;
        plan
    }

    async fn plan_copies(&self, path: &Path) -> Plan {
        let loaded = self.driver.load(path).await;
        if !loaded.is_readable {
            return self.plan_text(&loaded, Vec::new()).await;
        }
        let mut plan = Plan::default();
        for target in &self.request.retarget {
            let copy = loaded.retargeted(target);
            let mut new_findings = Vec::new();
            if copy.hash != loaded.hash {
                let original = loaded.for_own_target();
                let effects = self
                    .driver
                    .effects_of_retargeting(&original, &copy, target)
                    .await;
                new_findings = effects.new_findings;
            }
            let of_copy = self.plan_text(&copy, new_findings).await;
            plan.units.extend(of_copy.units);
            plan.diagnostics.extend(of_copy.diagnostics);
        }
        plan
    }

    /// `diagnostics` holds what retargeting has done to the text.
    async fn plan_text(&self, loaded: &Loaded, mut diagnostics: Vec<Diagnostic>) -> Plan {
        if loaded.is_deselected() {
            return Plan::default();
        }
        let is_broken = !loaded.is_readable || diagnostics.iter().any(Diagnostic::is_error);
        diagnostics.extend(loaded.diagnostics.iter().cloned());
        if loaded.targets.is_empty() && loaded.is_readable {
            let mut missing = rules::target::missing(&loaded.kernel);
            missing.severity = Severity::Error;
            diagnostics.push(missing);
        }
        let mut units = Vec::new();
        for target in &loaded.targets {
            let object_key = self.object_key(loaded, target).await;
            for library in self.libraries_of(loaded, target) {
                units.push(Unit {
                    library,
                    name: loaded.kernel.name.clone(),
                    target: target.clone(),
                    location: rules::target::location(&loaded.kernel),
                    hash: loaded.hash,
                    object_key,
                    is_broken,
                    state: UnitState::Waiting,
                });
            }
        }
        Plan { units, diagnostics }
    }

    async fn object_key(&self, loaded: &Loaded, target: &Target) -> Option<Key> {
        if loaded.diagnostics.iter().any(Diagnostic::is_error) {
            return None;
        }
        let toolchain = self.driver.toolchains.for_target(target).await?;
        let target = target.clone();
        Some(assemble::key(loaded, &Tools { target, toolchain }))
    }

    fn libraries_of(&self, loaded: &Loaded, target: &Target) -> Vec<LibraryId> {
        if self.request.alone {
            vec![LibraryId::named(target, &loaded.kernel.name)]
        } else {
            loaded.libraries(target)
        }
    }
}
