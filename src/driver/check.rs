//! Finds everything that can be said of one kernel alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::assemble::assemble_copy;
use super::lint_object::ObjectFindings;
use super::object::{Object, Tools};
use super::{Driver, LibraryId, Loaded, Observer, unobserved};
use crate::codeobj::CodeObject;
use crate::diagnostic::{self, Diagnostic, Location, Severity};
use crate::isa::Target;
use crate::rules;
use crate::store::{Dependency, Includes, Stamp};

/// A symbol that a kernel brings into a library.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Export {
    pub library: LibraryId,
    pub symbol: String,
    /// What to report if another kernel has the symbol too, unless that rule is turned off.
    pub clash: Option<Diagnostic>,
    pub location: Location,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    /// The size of a code object that holds this kernel alone, if it was linked.
    pub size: Option<u64>,
    /// The size of its machine code.
    pub code_bytes: Option<u64>,
    pub exports: Vec<Export>,
    /// A tool failed. It may work the next time, so this result is not cached.
    pub is_unfinished: bool,
    /// The files that the assembler asked for, as they were then.
    #[serde(skip)]
    pub included: Vec<(PathBuf, Option<Stamp>)>,
    /// What the findings depend on beside the kernel, if that is known.
    #[serde(skip)]
    pub dependencies: Option<Vec<Dependency>>,
}

/// What is found for one of a kernel's targets.
#[derive(Default)]
struct TargetCheck {
    findings: ObjectFindings,
    size: Option<u64>,
    includes: Includes,
}

/// How far a check takes the kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LastStep {
    Assemble,
    Link,
}

impl Checked {
    fn add(&mut self, loaded: &Loaded, target: &Target, check: TargetCheck) {
        self.included.extend_from_slice(&check.includes.stamps);
        match (&mut self.dependencies, check.includes.dependencies()) {
            (Some(known), Some(more)) => known.extend_from_slice(more),
            _ => self.dependencies = None,
        }
        self.diagnostics.extend(check.findings.diagnostics);
        self.is_unfinished |= check.findings.code_bytes.is_none();
        self.size = self.size.or(check.size);
        self.code_bytes = self.code_bytes.or(check.findings.code_bytes);

        if loaded.settings.separate {
            return;
        }
        for (symbol, location) in check.findings.exports {
            let mut clash = vec![rules::duplicate_symbol::unfinished(&location)];
            loaded.apply_policy(&mut clash);
            for library in loaded.libraries(target) {
                self.exports.push(Export {
                    library,
                    symbol: symbol.clone(),
                    clash: clash.first().cloned(),
                    location: location.clone(),
                });
            }
        }
    }

    pub fn without(mut self, known: &[Diagnostic]) -> Self {
        self.diagnostics.retain(|found| !known.contains(found));
        self
    }
}

impl Driver {
    /// Checks a file through the cache. There is no result if `--arch` leaves it out.
    pub(super) async fn check_file(self: &Arc<Self>, path: &Path) -> Option<Checked> {
        const PURPOSE: &str = "check";
        if let Some(known) = self.cached_result(PURPOSE, path).await {
            return known;
        }
        let loaded = self.load(path).await;
        if loaded.is_deselected() {
            self.cache_result(PURPOSE, &loaded, &[], &[], &None::<Checked>)
                .await;
            return None;
        }
        let checked = self.check(&loaded).await;
        if !checked.is_unfinished
            && let Some(dependencies) = &checked.dependencies
        {
            let targets: Vec<Target> = loaded.targets.iter().map(Target::as_checked).collect();
            self.cache_result(PURPOSE, &loaded, &targets, dependencies, &Some(&checked))
                .await;
        }
        Some(checked)
    }

    pub async fn check(self: &Arc<Self>, loaded: &Arc<Loaded>) -> Checked {
        self.check_up_to(LastStep::Assemble, loaded, &unobserved())
            .await
    }

    /// Checks the kernel and also links it, which gives its size.
    pub async fn check_and_link(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        observer: &Observer,
    ) -> Checked {
        self.check_up_to(LastStep::Link, loaded, observer).await
    }

    async fn check_up_to(
        self: &Arc<Self>,
        last_step: LastStep,
        loaded: &Arc<Loaded>,
        observer: &Observer,
    ) -> Checked {
        let mut checked = Checked {
            diagnostics: loaded.diagnostics.clone(),
            dependencies: Some(Vec::new()),
            ..Checked::default()
        };
        if !loaded.is_readable || loaded.is_deselected() {
            return checked;
        }
        let kernel = &loaded.kernel;
        if loaded.targets.is_empty() {
            checked.diagnostics.push(rules::target::missing(kernel));
        }
        let version = loaded.settings.code_object_version.0;
        for target in &loaded.targets {
            let stated = rules::stated::check(kernel, loaded.table(), target, version);
            checked.diagnostics.extend(stated);
            if let Some(successor) = target.successor() {
                let retired = rules::target::retired(kernel, target, &successor);
                checked.diagnostics.push(retired);
            }
            let check = self
                .check_target(last_step, &loaded.as_checked(target), target, observer)
                .await;
            checked.add(loaded, target, check);
        }
        loaded.apply_policy(&mut checked.diagnostics);
        diagnostic::sort(&mut checked.diagnostics);
        checked
    }

    async fn check_target(
        self: &Arc<Self>,
        last_step: LastStep,
        loaded: &Arc<Loaded>,
        target: &Target,
        observer: &Observer,
    ) -> TargetCheck {
        let tools = match self.checking_tools(target).await {
            Ok(tools) => tools,
            Err(cause) => {
                let message = format!("the assembly was not checked: {cause}");
                let location = rules::target::location(&loaded.kernel);
                let missing = Diagnostic::new(&rules::target::NO_TOOLCHAIN, location, message);
                return TargetCheck {
                    findings: ObjectFindings::without_code(vec![missing]),
                    ..TargetCheck::default()
                };
            }
        };
        if last_step == LastStep::Assemble
            && let Some((findings, includes)) = self.cached_findings(loaded, &tools)
        {
            return TargetCheck {
                findings,
                size: None,
                includes,
            };
        }

        let assembled = self.assemble(loaded, &tools, observer).await;
        let loaded = assembled.loaded;
        let includes = loaded.includes.clone();
        let mut diagnostics = assembled.diagnostics;
        let Some(bytes) = assembled.object else {
            measure_far_branches(&loaded, &tools, &mut diagnostics).await;
            return TargetCheck {
                findings: ObjectFindings::without_code(diagnostics),
                size: None,
                includes,
            };
        };

        let object = Object {
            loaded,
            tools,
            bytes,
        };
        let mut findings = match self.cached_findings(&object.loaded, &object.tools) {
            Some((findings, _)) => findings,
            None => self.lint_object(&object, diagnostics).await,
        };
        let size = match last_step {
            LastStep::Assemble => None,
            LastStep::Link => {
                self.linked_size(&object, observer, &mut findings.diagnostics)
                    .await
            }
        };
        TargetCheck {
            findings,
            size,
            includes,
        }
    }

    async fn linked_size(
        self: &Arc<Self>,
        object: &Object,
        observer: &Observer,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<u64> {
        let linked = match self.link_alone(object, observer).await {
            Ok(linked) => linked,
            Err(error) => {
                let location = Location::file(object.loaded.path());
                let message = format!("no scratch file: {error}");
                let mut failure = Diagnostic::new(&rules::linker::RULE, location, message);
                failure.severity = Severity::Warning;
                diagnostics.push(failure);
                return None;
            }
        };
        for mut found in linked.diagnostics {
            // The rules say the same of an undefined symbol, and say it better.
            if !rules::linker::is_about_undefined_symbol(&found) {
                found.severity = found.severity.min(Severity::Warning);
                diagnostics.push(found);
            }
        }
        Some(linked.sizes?.raw)
    }
}

/// Adds to each error about a branch that is too long how far it goes.
async fn measure_far_branches(loaded: &Loaded, tools: &Tools, diagnostics: &mut [Diagnostic]) {
    if let Some(probe) = rules::assembler::far_branch::probe(&loaded.kernel, diagnostics)
        && let Some(bytes) = assemble_copy(loaded, tools, probe).await
        && let Ok(object) = CodeObject::parse(&bytes)
    {
        rules::assembler::far_branch::add_distances(diagnostics, &object);
    }
}
