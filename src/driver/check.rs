//! Everything that can be said of one kernel alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::assemble::Assembled;
use super::lint_object::{Examined, assemble_copy};
use super::{Driver, LibraryId, Loaded, Observer, unobserved};
use crate::codeobj::CodeObject;
use crate::diagnostic::{self, Diagnostic, Location, Severity};
use crate::isa::Target;
use crate::rules;
use crate::store::{Dependency, Includes, Stamp};
use crate::toolchain::Toolchain;

/// A symbol that a kernel brings into a library.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Export {
    pub library: LibraryId,
    pub symbol: String,
    /// What to report if another kernel has it too. Absent if the user does not want to hear.
    pub clash: Option<Diagnostic>,
    pub location: Location,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    /// Of a code object that holds this kernel alone, for its first target, if that was asked for.
    pub size: Option<u64>,
    /// Of its machine code alone.
    pub code_bytes: Option<u64>,
    pub exports: Vec<Export>,
    /// A tool failed, which it may not do again.
    pub is_unfinished: bool,
    /// The files that the assembler asked for, as they were then.
    #[serde(skip)]
    pub included: Vec<(PathBuf, Option<Stamp>)>,
    /// What the findings depend on beside the kernel. Absent if that is not known.
    #[serde(skip)]
    pub dependencies: Option<Vec<Dependency>>,
}

/// What is found for one of a kernel's targets.
#[derive(Default)]
struct TargetCheck {
    examined: Examined,
    size: Option<u64>,
    includes: Includes,
}

impl Checked {
    fn add_includes(&mut self, includes: &Includes) {
        self.included.extend_from_slice(&includes.stamps);
        match (&mut self.dependencies, includes.dependencies()) {
            (Some(known), Some(more)) => known.extend_from_slice(more),
            _ => self.dependencies = None,
        }
    }

    pub fn without(mut self, known: &[Diagnostic]) -> Self {
        self.diagnostics.retain(|found| !known.contains(found));
        self
    }
}

impl Driver {
    /// Absent if `--arch` leaves it out.
    pub async fn check_file(self: &Arc<Self>, path: &Path) -> Option<Checked> {
        if let Some(known) = self.recall("check", path).await {
            return known;
        }
        let loaded = self.load(path).await;
        if loaded.is_deselected() {
            self.remember("check", &loaded, Vec::new(), &[], &None::<Checked>)
                .await;
            return None;
        }
        let checked = self.check(&loaded, false, &unobserved()).await;
        if !checked.is_unfinished
            && let Some(dependencies) = &checked.dependencies
        {
            let targets = loaded.targets.iter().map(Target::as_checked).collect();
            self.remember("check", &loaded, targets, dependencies, &Some(&checked))
                .await;
        }
        Some(checked)
    }

    /// With `measure` it is also linked, which gives its size.
    pub async fn check(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        measure: bool,
        observer: &Observer,
    ) -> Checked {
        let diagnostics = loaded.diagnostics.clone();
        let mut checked = Checked {
            diagnostics,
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
        for target in &loaded.targets {
            let table = loaded.settings.dialect.table.as_deref();
            let version = loaded.settings.code_object_version.0;
            checked
                .diagnostics
                .extend(rules::stated::check(kernel, table, target, version));
            if let Some(successor) = target.successor() {
                checked
                    .diagnostics
                    .push(rules::target::retired(kernel, target, &successor));
            }
            let (current, current_target) = loaded.as_checked(target);
            let TargetCheck {
                examined,
                size,
                includes,
            } = self
                .check_for(&current, &current_target, measure, observer)
                .await;
            checked.add_includes(&includes);
            checked.diagnostics.extend(examined.diagnostics);
            checked.is_unfinished |= examined.code_bytes.is_none();
            checked.size = checked.size.or(size);
            checked.code_bytes = checked.code_bytes.or(examined.code_bytes);
            for (symbol, location) in examined.exports {
                let mut clash = vec![rules::duplicate_symbol::unfinished(&location)];
                loaded.apply_policy(&mut clash);
                checked
                    .exports
                    .extend(loaded.libraries(target).into_iter().map(|library| Export {
                        library,
                        symbol: symbol.clone(),
                        clash: clash.first().cloned(),
                        location: location.clone(),
                    }));
            }
        }
        loaded.apply_policy(&mut checked.diagnostics);
        diagnostic::sort(&mut checked.diagnostics);
        checked
    }

    async fn check_for(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        target: &Target,
        measure: bool,
        observer: &Observer,
    ) -> TargetCheck {
        let Some(toolchain) = self.toolchains.for_target(target).await else {
            let message = format!(
                "the assembly was not checked: {}",
                self.toolchains.explain_missing(target).await
            );
            let location = rules::target::location(&loaded.kernel);
            let diagnostics = vec![Diagnostic::new(
                &rules::target::NO_TOOLCHAIN,
                location,
                message,
            )];
            return TargetCheck {
                examined: Examined {
                    diagnostics,
                    ..Examined::default()
                },
                ..TargetCheck::default()
            };
        };
        if !measure
            && let Some((examined, includes)) = self.cached_findings(loaded, target, &toolchain)
        {
            return TargetCheck {
                examined,
                size: None,
                includes,
            };
        }

        let Assembled {
            loaded,
            object,
            mut diagnostics,
        } = self.assemble(loaded, target, &toolchain, observer).await;
        let includes = loaded.includes.clone();
        let Some(object) = object else {
            self.measure_far_branches(&loaded, target, &toolchain, &mut diagnostics)
                .await;
            return TargetCheck {
                examined: Examined {
                    diagnostics,
                    ..Examined::default()
                },
                size: None,
                includes,
            };
        };
        let mut examined = match self.cached_findings(&loaded, target, &toolchain) {
            Some((examined, _)) => examined,
            None => {
                self.examine(&loaded, target, &toolchain, &object, diagnostics)
                    .await
            }
        };
        let mut size = None;
        if measure {
            size = self
                .size_alone(&loaded, &toolchain, &object, observer, &mut examined)
                .await;
        }
        TargetCheck {
            examined,
            size,
            includes,
        }
    }

    async fn measure_far_branches(
        &self,
        loaded: &Loaded,
        target: &Target,
        toolchain: &Toolchain,
        found: &mut [Diagnostic],
    ) {
        if let Some(probe) = rules::assembler::far_branch::probe(&loaded.kernel, found)
            && let Some(bytes) = assemble_copy(loaded, target, toolchain, probe).await
            && let Ok(object) = CodeObject::parse(&bytes)
        {
            rules::assembler::far_branch::add_distances(found, &object);
        }
    }

    async fn size_alone(
        self: &Arc<Self>,
        loaded: &Loaded,
        toolchain: &Toolchain,
        object: &[u8],
        observer: &Observer,
        examined: &mut Examined,
    ) -> Option<u64> {
        let (sizes, mut found) = match self.link_alone(loaded, toolchain, object, observer).await {
            Ok(linked) => (linked.sizes, linked.diagnostics),
            Err(error) => {
                let message = format!("no scratch file: {error}");
                (
                    None,
                    vec![Diagnostic::new(
                        &rules::linker::RULE,
                        Location::file(loaded.path()),
                        message,
                    )],
                )
            }
        };
        // The rules say the same of an undefined symbol, and better.
        found.retain(|diagnostic| !diagnostic.message.starts_with("undefined "));
        found.iter_mut().for_each(|diagnostic| {
            diagnostic.severity = diagnostic.severity.min(Severity::Warning)
        });
        examined.diagnostics.extend(found);
        sizes.map(|sizes| sizes.raw)
    }
}
