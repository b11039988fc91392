//! Makes a transform, and has the assembler and the rules judge what comes out.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::object::Object;
use super::placement::Placement;
use super::{Adoption, Driver, Loaded};
use crate::codeobj::CodeObject;
use crate::diagnostic::Diagnostic;
use crate::gemm::name;
use crate::isa::{Class, Opcode, Target};
use crate::jobs::blocking;
use crate::kernel::Kernel;
use crate::program::Decoded;
use crate::tensile::PROBLEM_TYPE;
use crate::text::{Edit, apply_edits, count};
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
    RenameSymbol {
        from: String,
        to: String,
    },
    /// Without lines, it is the whole file whose waits and nops are recomputed.
    Rewait(Option<RangeInclusive<usize>>),
    Adopt(Adoption),
}

#[derive(Clone, Debug, Default)]
pub struct Transformed {
    pub text: String,
    pub name: String,
    pub summary: String,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    /// The findings that the kernel did not have before.
    pub new_findings: Vec<Diagnostic>,
    /// A fault is left that the transform was asked to mend. A warning names it.
    pub is_incomplete: bool,
    /// These make the new text when they are made one after another. With none, all of it is new.
    pub edits: Vec<Edit>,
}

/// What it does to a kernel to name another target.
#[derive(Default)]
pub(super) struct RetargetEffects {
    pub new_findings: Vec<Diagnostic>,
    /// A warning that the new target reads 8-bit floats differently.
    pub changed_floats: Option<String>,
}

/// The names of the kernels that have code.
fn kernel_names(object: &Object) -> Vec<String> {
    let Ok(parsed) = CodeObject::parse(&object.bytes) else {
        return Vec::new();
    };
    let with_code = parsed
        .entries
        .into_iter()
        .filter(|entry| entry.start.is_some());
    with_code.map(|entry| entry.name).collect()
}

impl Driver {
    /// `destination` is the folder that the result will be written to, if that is not the kernel's
    /// own. The error says why the transform is refused.
    pub(super) async fn transform(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        transform: &Transform,
        destination: Option<&Path>,
    ) -> Result<Transformed> {
        if let Some(fault) = loaded.fault() {
            bail!("{fault}");
        }
        let placement = self.placement(loaded, destination)?;
        match transform {
            Transform::Lift => {
                let lifted = self.lift(loaded).await?;
                if let Some(folder) = destination {
                    let before = self.object_of(loaded).await?;
                    let placed = placement.load(&lifted.name, lifted.text.clone());
                    if let Err(cause) = self.verify_same_code(&before, &placed).await {
                        bail!("in {} {cause}", folder.display());
                    }
                }
                Ok(lifted)
            }
            Transform::Retarget { to, keeps_name } => {
                self.retarget(loaded, to, *keeps_name, &placement).await
            }
            Transform::RenameSymbol { from, to } => self.rename_symbol(loaded, from, to).await,
            Transform::Rewait(lines) => self.rewait(loaded, lines.as_ref()).await,
            Transform::Adopt(adoption) => self.adopt(loaded, adoption, &placement).await,
            Transform::Rename(name) => self.rename(loaded, name, &placement).await,
        }
    }

    /// Returns the object of `after`.
    async fn verify_same_code(&self, before: &Object, after: &Arc<Loaded>) -> Result<Object> {
        let object = self.object_of(after).await?;
        ensure!(object.code() == before.code(), "it assembles to other code");
        Ok(object)
    }

    /// Gives the kernel a new name. If it assembles, that must not change its code.
    pub(super) async fn with_name(
        &self,
        loaded: &Arc<Loaded>,
        name: &str,
        placement: &Placement,
    ) -> Result<Arc<Loaded>> {
        let Ok(before) = self.object_of(loaded).await else {
            let text = transform::renamed(&loaded.kernel, name, &loaded.includes.names())?;
            return Ok(placement.load(name, text));
        };
        let text = transform::renamed(&loaded.kernel, name, &before.loaded.includes.names())?;
        let renamed = placement.load(name, text);
        let after = self
            .verify_same_code(&before, &renamed)
            .await
            .map_err(|cause| anyhow!("with that name {cause}"))?;
        let has_new_name = kernel_names(&after).iter().any(|own| own == name);
        if !has_new_name && !kernel_names(&before).is_empty() {
            bail!("its kernel gets its name in a macro or an included file");
        }
        Ok(renamed)
    }

    async fn rename(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        name: &str,
        placement: &Placement,
    ) -> Result<Transformed> {
        let renamed = self.with_name(loaded, name, placement).await?;
        // Without an object, the rules have not seen the errors that the kernel has already.
        if self.object_of(loaded).await.is_ok() {
            let new_findings = self.new_findings(loaded, &renamed).await;
            if let Some(error) = new_findings.iter().find(|found| found.is_error()) {
                bail!(
                    "with that name it has an error on line {}: {}",
                    error.location.line,
                    error.message
                );
            }
        }
        let mut warnings = Vec::new();
        if loses_problem(&loaded.kernel, name) {
            warnings.push(
                "only the old name said what it multiplies, so `wavebench test` can no longer run \
                 it; `wavebench adopt` writes that into the config, under the old name"
                    .to_owned(),
            );
        }
        Ok(Transformed {
            text: renamed.kernel.text().to_owned(),
            name: name.to_owned(),
            summary: format!("{} is now {name}", loaded.kernel.name),
            warnings,
            ..Transformed::default()
        })
    }

    async fn rename_symbol(
        &self,
        loaded: &Arc<Loaded>,
        from: &str,
        to: &str,
    ) -> Result<Transformed> {
        let before = self.object_of(loaded).await?;
        let includes = &before.loaded.includes.sources;
        let edits = transform::with_symbol_renamed(&loaded.kernel, includes, from, to)?;
        let text = apply_edits(loaded.kernel.text(), &edits);
        self.verify_same_code(&before, &loaded.with_text(text.clone()))
            .await
            .map_err(|cause| anyhow!("with that name {cause}"))?;
        Ok(Transformed {
            text,
            name: loaded.kernel.name.clone(),
            summary: format!("{from} is now {to} in {}", count(edits.len(), "place")),
            edits,
            ..Transformed::default()
        })
    }

    /// What is found in `changed` and not in `original`. The two must have the same lines. The
    /// findings name the original, since only that file exists.
    async fn new_findings(
        self: &Arc<Self>,
        original: &Arc<Loaded>,
        changed: &Arc<Loaded>,
    ) -> Vec<Diagnostic> {
        let before = self.check(original).await.diagnostics;
        let mut new_findings = Vec::new();
        for mut found in self.check(changed).await.diagnostics {
            let was_there = before.iter().any(|old| {
                old.rule == found.rule
                    && old.location.line == found.location.line
                    && old.severity >= found.severity
            });
            if was_there {
                continue;
            }
            found.move_files(&|file| {
                if file == changed.path() {
                    original.path().to_owned()
                } else {
                    file.to_owned()
                }
            });
            new_findings.push(found);
        }
        new_findings
    }

    /// `copy` is `original` with `to` for its target.
    pub(super) async fn effects_of_retargeting(
        self: &Arc<Self>,
        original: &Arc<Loaded>,
        copy: &Arc<Loaded>,
        to: &Target,
    ) -> RetargetEffects {
        let mut effects = RetargetEffects::default();
        if let Ok((decoded, _)) = self.decode_kernel(original).await {
            if let Some(from) = original.kernel.target() {
                effects.changed_floats = transform::changed_floats(&decoded, &from.value, to);
            }
            effects.new_findings = self.changed_words(original.clone(), decoded, to).await;
        }
        // Once words mean something else, the rules would only report what follows from that.
        if effects.new_findings.is_empty() {
            effects.new_findings = self.new_findings(original, copy).await;
        }
        effects
    }

    /// Finds the raw words that are another instruction on the target `to`.
    async fn changed_words(
        &self,
        loaded: Arc<Loaded>,
        old: Decoded,
        to: &Target,
    ) -> Vec<Diagnostic> {
        let Ok(tools) = self.checking_tools(to).await else {
            return Vec::new();
        };
        let wave_size = tools.target.default_wave_size();
        let Ok(new) = self
            .decode_sections(old.object.clone(), &tools, wave_size)
            .await
        else {
            return Vec::new();
        };
        blocking(move || transform::changed_words(&loaded.kernel, &old, &new, &tools.target)).await
    }

    async fn wider_products(
        &self,
        loaded: &Arc<Loaded>,
        from: &Target,
        to: &Target,
    ) -> Vec<String> {
        let Ok((decoded, _)) = self.decode_kernel(loaded).await else {
            return Vec::new();
        };
        let old_mnemonics = self.mnemonics(from).await;
        let mut gained = self.mnemonics(to).await;
        // A name may be new for an instruction that is not.
        let had = |name: &String| {
            old_mnemonics
                .iter()
                .any(|old| Opcode::named(old) == Opcode::named(name))
        };
        gained.retain(|name| Opcode::named(name).class == Class::Matrix && !had(name));
        transform::wider_products(&decoded, &gained, to)
    }

    async fn retarget(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        to: &Target,
        keeps_name: bool,
        placement: &Placement,
    ) -> Result<Transformed> {
        let stated = loaded.kernel.target().context("it names no target")?;
        ensure!(
            !stated.is_included,
            "its target stands in an included file; change it there"
        );
        let from = stated.value;
        ensure!(
            to.features().is_empty(),
            "name a bare processor, such as {}",
            to.processor()
        );
        self.checking_tools(to).await?;

        let old_name = &loaded.kernel.name;
        let name = if keeps_name {
            old_name.clone()
        } else {
            old_name.replace(from.processor(), to.processor())
        };
        let mut copy = placement.load(old_name, transform::retargeted(&loaded.kernel, to));
        if name != *old_name {
            copy = match self.with_name(&copy, &name, placement).await {
                Ok(renamed) => renamed,
                Err(cause) => {
                    bail!("it cannot become {name}: {cause}; --keep-name leaves its name")
                }
            };
        }
        let effects = self.effects_of_retargeting(loaded, &copy, to).await;
        Ok(Transformed {
            text: copy.kernel.text().to_owned(),
            name,
            summary: format!("{} is now {to}", from.processor()),
            warnings: Vec::from_iter(effects.changed_floats),
            notes: self.wider_products(loaded, &from, to).await,
            new_findings: effects.new_findings,
            ..Transformed::default()
        })
    }
}

/// Whether the test takes the kernel's problem from its name, and could not from the new one.
fn loses_problem(kernel: &Kernel, new_name: &str) -> bool {
    let lacks_problem = kernel
        .config()
        .is_some_and(|config| config.get(PROBLEM_TYPE).is_none());
    lacks_problem && name::problem(&kernel.name).is_some() && name::problem(new_name).is_none()
}
