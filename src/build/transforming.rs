//! Makes a transform, and has the assembler and the rules judge what comes out.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::examine::assemble_copy;
use super::insight::Object;
use super::{Builder, Loaded, assemble, unobserved};
use crate::asm::messages;
use crate::codeobj::CodeObject;
use crate::diagnostic::Diagnostic;
use crate::inspect::BuiltKernel;
use crate::isa::{Class, Target};
use crate::jobs::blocking;
use crate::program::Decoded;
use crate::text::{Edit, Source, count};
use crate::toolchain::Assembly;
use crate::transform;

/// More than any instruction takes.
const PROBE_SLOT: usize = 32;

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

fn code_of(object: &[u8]) -> Option<Vec<Vec<u8>>> {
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

    /// The instructions whose text LLVM refuses, or assembles to other words.
    async fn stubborn(&self, Object { loaded, target, toolchain, .. }: &Object, decoded: &Decoded) -> HashSet<String> {
        let all = decoded
            .programs
            .values()
            .flat_map(|program| (0..program.len()).map(move |index| (&program[index], program.encoding(index))));
        let mut seen = HashSet::new();
        let mut tried: Vec<(&str, &[u8])> = all
            .filter(|(one, words)| one.class != Class::Invalid && seen.insert(*words))
            .map(|(one, words)| (one.text.as_str(), words))
            .collect();
        let probe = |tried: &[(&str, &[u8])]| {
            tried.iter().map(|(text, _)| format!("{text}\n.balign {PROBE_SLOT}\n")).collect::<String>()
        };
        let job = Assembly {
            source: Arc::new(Source::new(loaded.path(), probe(&tried))),
            debug_info: false,
            ..assemble::job(loaded, target)
        };
        let refused = messages::from_assembler(&toolchain.assemble(&job).await.run.output)
            .into_iter()
            .filter_map(|message| message.place);
        let mut stubborn: HashSet<String> =
            refused.filter_map(|place| Some(tried.get(place.line / 2)?.0.to_owned())).collect();
        tried.retain(|(text, _)| !stubborn.contains(*text));
        let code = assemble_copy(loaded, target, toolchain, probe(&tried))
            .await
            .and_then(|object| code_of(&object))
            .unwrap_or_default()
            .concat();
        stubborn.extend(
            tried
                .iter()
                .zip(code.chunks(PROBE_SLOT))
                .filter(|((_, words), made)| !made.starts_with(words))
                .map(|((text, _), _)| (*text).to_owned()),
        );
        stubborn
    }

    async fn lift(&self, loaded: &Arc<Loaded>) -> Result<Transformed, String> {
        let object = self.object_of(loaded).await?;
        let decoded = Arc::new(self.decode_object_of(&object).await?);
        let (mut stubborn, mut cause) = (HashSet::new(), String::new());
        for is_second_try in [false, true] {
            if is_second_try {
                stubborn = self.stubborn(&object, &decoded).await;
            }
            let (own, decoded, stubborn) = (loaded.clone(), decoded.clone(), stubborn.clone());
            let lifted = blocking(move || transform::lift(&own.kernel, &decoded, &stubborn)).await?;
            match self.object_of(&loaded.with_text(lifted.text.clone())).await {
                Ok(made) if code_of(&made.bytes) == code_of(&object.bytes) => {
                    let summary = format!(
                        "{} and {}; the code is identical",
                        count(lifted.instructions, "instruction"),
                        count(lifted.labels, "label")
                    );
                    return Ok(Transformed {
                        text: lifted.text,
                        name: loaded.kernel.name.clone(),
                        summary,
                        warnings: lifted.warnings,
                        breaks: Vec::new(),
                        edits: lifted.edits,
                    });
                }
                Ok(_) => cause = "as text it assembles to other code".into(),
                Err(error) => cause = format!("as text {error}"),
            }
        }
        Err(cause)
    }

    /// A complete source for a kernel of a code object. `near` is a path whose settings count.
    pub async fn lift_built(&self, kernel: &BuiltKernel, near: &Path) -> Result<Transformed, String> {
        let raw = Source::new(near.with_file_name(format!("{}.s", kernel.name())), transform::raw_source_of(kernel)?);
        let raw = Arc::new(Loaded::new(raw, None, self.settings_for(near)));
        let mut lifted = self.lift(&raw).await?;
        let made = self.kernels_of(&raw).await?;
        let (own, theirs) = (made.first().map(BuiltKernel::directives).unwrap_or_default(), kernel.directives());
        let differing = theirs.iter().filter(|directive| !own.contains(directive));
        lifted.warnings.extend(differing.map(|(name, value)| {
            format!("the original's descriptor has {name} {value}, which this file does not give")
        }));
        Ok(lifted)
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
