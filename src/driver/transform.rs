//! Makes a transform, and has the assembler and the rules judge what comes out.

use std::path::Path;
use std::sync::Arc;

use super::editor_support::Object;
use super::placement::Placement;
use super::{Driver, Loaded, unobserved};
use crate::codeobj::CodeObject;
use crate::diagnostic::Diagnostic;
use crate::isa::Target;
use crate::jobs::blocking;
use crate::text::Edit;
use crate::transform;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transform {
    Lift,
    /// A name that holds the old target gets the new one, unless it is kept.
    Retarget {
        to: Target,
        keeps_name: bool,
    },
    Rename(String),
}

#[derive(Clone, Debug, Default)]
pub struct Transformed {
    pub text: String,
    pub name: String,
    pub summary: String,
    pub warnings: Vec<String>,
    /// Findings that the kernel did not have before.
    pub breaks: Vec<Diagnostic>,
    /// In order, where they move lines, so that a cursor can follow.
    pub edits: Vec<Edit>,
}

pub(super) fn code_of(object: &[u8]) -> Option<Vec<Vec<u8>>> {
    Some(
        CodeObject::parse(object)
            .ok()?
            .code
            .into_values()
            .map(|section| section.bytes)
            .collect(),
    )
}

/// Whether an object has code for a kernel that `is_meant`.
fn has_kernel(object: &Object, is_meant: impl Fn(&str) -> bool) -> bool {
    let entries = CodeObject::parse(&object.bytes)
        .map(|object| object.entries)
        .unwrap_or_default();
    entries
        .iter()
        .any(|entry| entry.start.is_some() && is_meant(&entry.name))
}

impl Driver {
    /// `destination` is the folder that the result will be written to, if that is not the kernel's own.
    /// The error says why it is refused.
    pub async fn transform(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        transform: &Transform,
        destination: Option<&Path>,
    ) -> Result<Transformed, String> {
        if let Some(fault) = loaded.fault() {
            return Err(fault.to_owned());
        }
        let placement = self.placement(loaded, destination)?;
        match transform {
            Transform::Lift => {
                let lifted = self.lift(loaded).await?;
                if let Some(folder) = destination {
                    let placed = placement.load(&lifted.name, lifted.text.clone());
                    let same = self
                        .verify_same_code(&self.object_of(loaded).await?, &placed)
                        .await;
                    same.map_err(|cause| format!("in {} {cause}", folder.display()))?;
                }
                Ok(lifted)
            }
            Transform::Retarget { to, keeps_name } => {
                self.retarget(loaded, to, *keeps_name, &placement).await
            }
            Transform::Rename(name) => self.rename(loaded, name, &placement).await,
        }
    }

    /// Returns the object of `after`.
    async fn verify_same_code(
        &self,
        before: &Object,
        after: &Arc<Loaded>,
    ) -> Result<Object, String> {
        let object = self.object_of(after).await?;
        if code_of(&before.bytes) != code_of(&object.bytes) {
            return Err("it assembles to other code".into());
        }
        Ok(object)
    }

    /// The kernel under a new name. If it assembles, that must not change its code.
    async fn with_name(
        &self,
        loaded: &Arc<Loaded>,
        name: &str,
        placement: &Placement,
    ) -> Result<Arc<Loaded>, String> {
        let Ok(before) = self.object_of(loaded).await else {
            let text = transform::renamed(&loaded.kernel, name, &loaded.includes.names())
                .map_err(|error| error.to_string())?;
            return Ok(placement.load(name, text));
        };
        let text = transform::renamed(&loaded.kernel, name, &before.loaded.includes.names())
            .map_err(|error| error.to_string())?;
        let renamed = placement.load(name, text);
        let after = self
            .verify_same_code(&before, &renamed)
            .await
            .map_err(|cause| format!("with that name {cause}"))?;
        if has_kernel(&before, |_| true) && !has_kernel(&after, |own| own == name) {
            return Err("its kernel gets its name in a macro or an included file".into());
        }
        Ok(renamed)
    }

    async fn rename(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        name: &str,
        placement: &Placement,
    ) -> Result<Transformed, String> {
        let renamed = self.with_name(loaded, name, placement).await?;
        // Without an object, the rules have not seen the errors that it has now.
        if self.object_of(loaded).await.is_ok() {
            let found = self.new_findings(loaded, &renamed).await;
            if let Some(error) = found.iter().find(|one| one.is_error()) {
                return Err(format!(
                    "with that name it has an error on line {}: {}",
                    error.location.line, error.message
                ));
            }
        }
        Ok(Transformed {
            text: renamed.kernel.text().to_owned(),
            name: name.to_owned(),
            summary: format!("{} is now {name}", loaded.kernel.name),
            ..Transformed::default()
        })
    }

    /// What is found in `changed` and not in `loaded`, whose lines it has. They are shown in the file that exists.
    async fn new_findings(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        changed: &Arc<Loaded>,
    ) -> Vec<Diagnostic> {
        let before = self.check(loaded, false, &unobserved()).await.diagnostics;
        let mut after = self.check(changed, false, &unobserved()).await.diagnostics;
        after.retain(|now| {
            let is_the_same = |then: &Diagnostic| {
                then.rule == now.rule && then.location.line == now.location.line
            };
            !before
                .iter()
                .any(|then| is_the_same(then) && then.severity >= now.severity)
        });
        for diagnostic in &mut after {
            diagnostic.move_files(|file| {
                if file == changed.path() {
                    loaded.path()
                } else {
                    file
                }
                .to_owned()
            });
        }
        after
    }

    /// What is found in `moved` and not in `loaded`, which is the same kernel for another target. The second is a
    /// warning about 8-bit floats.
    pub(super) async fn breaks(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        moved: &Arc<Loaded>,
        to: &Target,
    ) -> (Vec<Diagnostic>, Option<String>) {
        let (old, mut words) = (self.decode_kernel(loaded).await.ok(), Vec::new());
        let floats = old
            .as_ref()
            .zip(loaded.kernel.target())
            .and_then(|(old, from)| transform::changed_floats(old, &from.value, to));
        if let (Some(old), Some((target, toolchain))) = (old, self.checking_tools(Some(to)).await)
            && let Ok(new) = self
                .decode_object(
                    old.object.clone(),
                    &target,
                    &toolchain,
                    target.default_wave_size(),
                )
                .await
        {
            let loaded = loaded.clone();
            words = blocking(move || transform::changed_words(&loaded.kernel, &old, &new, &target))
                .await;
        }
        if !words.is_empty() {
            return (words, floats);
        }
        (self.new_findings(loaded, moved).await, floats)
    }

    async fn retarget(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        to: &Target,
        keeps_name: bool,
        placement: &Placement,
    ) -> Result<Transformed, String> {
        let from = loaded.kernel.target().ok_or("it names no target")?.value;
        if !to.features().is_empty() {
            return Err(format!("name a bare processor, such as {}", to.processor()));
        }
        if self.checking_tools(Some(to)).await.is_none() {
            return Err(self.toolchains.explain_missing(to).await);
        }
        let mut moved = placement.load(
            &loaded.kernel.name,
            transform::retargeted(&loaded.kernel, to),
        );
        let mut name = loaded.kernel.name.clone();
        if !keeps_name {
            name = name.replace(from.processor(), to.processor());
        }
        if name != loaded.kernel.name {
            let renamed = self.with_name(&moved, &name, placement).await;
            moved = renamed.map_err(|cause| {
                format!("it cannot become {name}: {cause}; --keep-name leaves its name")
            })?;
        }
        let (breaks, floats) = self.breaks(loaded, &moved, to).await;
        Ok(Transformed {
            text: moved.kernel.text().to_owned(),
            name,
            summary: format!("{} is now {to}", from.processor()),
            warnings: floats.into_iter().collect(),
            breaks,
            edits: Vec::new(),
        })
    }
}
