//! Everything that can be said of one kernel alone.

use std::sync::Arc;

use super::library::Member;
use super::{Builder, Loaded, Observer};
use crate::diagnostic::{self, Diagnostic, Location};
use crate::isa::Target;
use crate::rules;
use crate::text::{Source, Span, apply_edits};

#[derive(Clone, Debug, Default)]
pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    /// Of a code object that holds this kernel alone, for its first target, if that was asked for.
    pub size: Option<u64>,
}

impl Builder {
    /// With `measure` it is also linked, which gives its size.
    pub async fn check(self: &Arc<Self>, loaded: &Loaded, measure: bool, observer: &Observer) -> Checked {
        let mut checked = Checked { diagnostics: loaded.diagnostics.clone(), size: None };
        if !loaded.is_readable || loaded.is_deselected() {
            return checked;
        }
        if loaded.targets.is_empty() {
            checked.diagnostics.push(rules::target::missing(&loaded.kernel));
        }
        for target in &loaded.targets {
            let found = match target.successor() {
                Some(successor) => self.check_retired(loaded, target, &successor, measure, observer).await,
                None => self.check_for(loaded, target, measure, observer).await,
            };
            checked.size = checked.size.or(found.size);
            checked.diagnostics.extend(found.diagnostics);
        }
        diagnostic::sort(&mut checked.diagnostics);
        checked
    }

    async fn check_retired(
        self: &Arc<Self>,
        loaded: &Loaded,
        target: &Target,
        successor: &Target,
        measure: bool,
        observer: &Observer,
    ) -> Checked {
        // Both names have the same length, so every place in the copy is the same place in the file.
        let edits = rules::target::retargeting(&loaded.kernel, target, successor);
        let copy = Loaded::new(
            Source::new(loaded.path(), apply_edits(loaded.kernel.text(), &edits)),
            None,
            loaded.settings.clone(),
        );
        let mut checked = self.check_for(&copy, successor, measure, observer).await;
        checked.diagnostics.push(rules::target::retired(&loaded.kernel, target, successor));
        checked
    }

    async fn check_for(
        self: &Arc<Self>,
        loaded: &Loaded,
        target: &Target,
        measure: bool,
        observer: &Observer,
    ) -> Checked {
        let Some(toolchain) = self.toolchains.for_target(target).await else {
            let message = format!("the assembly was not checked: {}", self.toolchains.explain_missing(target).await);
            let diagnostic =
                Diagnostic::new(&rules::target::NO_TOOLCHAIN, rules::target::location(&loaded.kernel), message);
            return Checked { diagnostics: vec![diagnostic], size: None };
        };
        let assembled = self.assemble(loaded, target, &toolchain, observer).await;
        let mut checked = Checked { diagnostics: assembled.diagnostics, size: None };
        if let Some(object) = assembled.object.filter(|_| measure) {
            let measured = async {
                let scratch = super::scratch_folder()?;
                let member = Member::stage(scratch.path(), 0, loaded, &object)?;
                std::io::Result::Ok(
                    self.link(&[member], &toolchain, None, &scratch.path().join("alone.co"), observer).await,
                )
            };
            match measured.await {
                Ok(linked) => {
                    checked.size = linked.sizes.map(|sizes| sizes.raw);
                    // Another kernel of its library may define what it lacks alone.
                    let milder = |found: Diagnostic| Diagnostic {
                        severity: found.severity.min(diagnostic::Severity::Warning),
                        ..found
                    };
                    checked.diagnostics.extend(linked.diagnostics.into_iter().map(milder));
                }
                Err(error) => {
                    let location = Location::new(&loaded.kernel.source, Span::default());
                    checked.diagnostics.push(Diagnostic::new(
                        &rules::linker::RULE,
                        location,
                        format!("no scratch file: {error}"),
                    ));
                }
            }
        }
        checked
    }
}
