//! Makes a transform, and has the assembler and the rules judge what comes out.

use std::sync::Arc;

use super::insight::Object;
use super::{Builder, Loaded, unobserved};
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
    Some(CodeObject::parse(object).ok()?.code.into_values().map(|section| section.bytes).collect())
}

impl Builder {
    /// The error says why it is refused.
    pub async fn transform(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        transform: &Transform,
    ) -> Result<Transformed, String> {
        if let Some(fault) = loaded.fault() {
            return Err(fault.to_owned());
        }
        match transform {
            Transform::Lift => self.lift(loaded).await,
            Transform::Retarget { to, keeps_name } => self.retarget(loaded, to, *keeps_name).await,
            Transform::Rename(name) => self.rename(loaded, name).await,
        }
    }

    async fn rename(&self, loaded: &Arc<Loaded>, name: &str) -> Result<Transformed, String> {
        let text = transform::renamed(&loaded.kernel, name)?;
        if let Ok(before) = self.object_of(loaded).await {
            let after = self
                .object_of(&loaded.with_text(text.clone()))
                .await
                .map_err(|cause| format!("with that name {cause}"))?;
            if code_of(&before.bytes) != code_of(&after.bytes) {
                return Err("with that name it assembles to other code".into());
            }
            let has_kernel = |object: &Object, name: Option<&str>| {
                let entries = CodeObject::parse(&object.bytes).map(|object| object.entries).unwrap_or_default();
                entries.iter().any(|entry| entry.start.is_some() && name.is_none_or(|name| entry.name == name))
            };
            if has_kernel(&before, None) && !has_kernel(&after, Some(name)) {
                return Err("its kernel gets its name in a macro or an included file".into());
            }
        }
        Ok(Transformed {
            text,
            name: name.to_owned(),
            summary: format!("{} is now {name}", loaded.kernel.name),
            ..Transformed::default()
        })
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
            && let Ok(new) =
                self.decode_object(old.object.clone(), &target, &toolchain, target.default_wave_size()).await
        {
            let loaded = loaded.clone();
            words = blocking(move || transform::changed_words(&loaded.kernel, &old, &new, &target)).await;
        }
        if !words.is_empty() {
            return (words, floats);
        }
        let (before, mut after) = (
            self.check(loaded, false, &unobserved()).await.diagnostics,
            self.check(moved, false, &unobserved()).await.diagnostics,
        );
        after.retain(|now| {
            !before.iter().any(|then| {
                (&then.rule, then.location.line) == (&now.rule, now.location.line) && then.severity >= now.severity
            })
        });
        (after, floats)
    }

    async fn retarget(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        to: &Target,
        keeps_name: bool,
    ) -> Result<Transformed, String> {
        let from = loaded.kernel.target().ok_or("it names no target")?.value;
        if !to.features().is_empty() {
            return Err(format!("name a bare processor, such as {}", to.processor()));
        }
        if self.checking_tools(Some(to)).await.is_none() {
            return Err(self.toolchains.explain_missing(to).await);
        }
        let moved = loaded.with_text(transform::retargeted(&loaded.kernel, to));
        let ((breaks, floats), name) =
            (self.breaks(loaded, &moved, to).await, loaded.kernel.name.replace(from.processor(), to.processor()));
        let (text, name) = match keeps_name || name == loaded.kernel.name {
            true => (moved.kernel.text().to_owned(), loaded.kernel.name.clone()),
            false => (transform::renamed(&moved.kernel, &name)?, name),
        };
        Ok(Transformed {
            text,
            name,
            summary: format!("{} is now {to}", from.processor()),
            warnings: floats.into_iter().collect(),
            breaks,
            edits: Vec::new(),
        })
    }
}
