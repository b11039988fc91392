//! One kernel of a source or a built file, decoded so that the emulator can run it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rayon::ThreadPool;

use super::prebuilt::{move_to_built_file, stand_in};
use super::{Driver, Loaded, is_built};
use crate::diagnostic::{self, Diagnostic, Location};
use crate::emulator::Executable;
use crate::inspect::BuiltKernel;
use crate::isa::Target;
use crate::kernel::Kernel;
use crate::program::{Code, Decoded, Subject};
use crate::rules::policy::{self, Suppressions};
use crate::settings::Settings;
use crate::text::{did_you_mean, join_or, nearest_name};

enum Origin {
    Source(Arc<Loaded>),
    Built {
        stand_in: Box<Kernel>,
        location: Location,
        settings: Arc<Settings>,
    },
}

/// It owns all that it needs, so that it can run on a thread of its own.
pub struct Runnable {
    origin: Origin,
    target: Target,
    decoded: Decoded,
    /// This is the index of the kernel among the object's entries.
    entry: usize,
    pub(super) pool: Arc<ThreadPool>,
}

impl Runnable {
    /// Hands the kernel's code to `work`, with the same code ready to be launched.
    pub(super) fn with_code<T>(
        &self,
        work: impl FnOnce(&Code<'_>, &Executable<'_>) -> Result<T>,
    ) -> Result<T> {
        let subject = match &self.origin {
            Origin::Source(loaded) => loaded.subject(&self.target, &self.decoded),
            Origin::Built {
                stand_in, settings, ..
            } => {
                let table = settings.dialect.table.as_deref();
                Subject::new(stand_in, &[], table, &self.target, &self.decoded)
            }
        };
        let entry = &self.decoded.object.entries[self.entry];
        let executable = Executable::new(&self.decoded, entry, &self.target)?;
        let code = Code::new(&subject, entry).context("it has no code")?;
        work(&code, &executable)
    }

    pub(super) fn suppressions(&self) -> Arc<Suppressions> {
        match &self.origin {
            Origin::Source(loaded) => loaded.suppressions.clone(),
            Origin::Built { .. } => Arc::default(),
        }
    }

    /// Places findings in the user's file, applies the user's settings to them, and sorts them.
    pub(super) fn finish(&self, diagnostics: &mut Vec<Diagnostic>) {
        match &self.origin {
            Origin::Source(loaded) => loaded.apply_policy(diagnostics),
            Origin::Built {
                location, settings, ..
            } => {
                move_to_built_file(diagnostics, location);
                policy::apply(diagnostics, &settings.rules, &Suppressions::default());
            }
        }
        diagnostic::sort(diagnostics);
    }
}

/// Returns the index of the kernel to run.
fn choose(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let Some(wanted) = wanted else {
        ensure!(
            !names.is_empty(),
            "it has no kernel with a descriptor and code"
        );
        let more = if names.len() > 3 {
            ", or one of the others that `wavebench inspect` lists"
        } else {
            ""
        };
        ensure!(
            names.len() == 1,
            "it has {} kernels; pass --kernel with {}{more}",
            names.len(),
            join_or(names.iter().take(3))
        );
        return Ok(0);
    };
    match names.iter().position(|&name| name == wanted) {
        Some(index) => Ok(index),
        None => bail!(
            "it has no kernel {wanted}{}",
            did_you_mean(nearest_name(wanted, names.iter().copied()))
        ),
    }
}

impl Driver {
    /// `name` picks the kernel, if the file has several.
    pub async fn runnable(self: &Arc<Self>, path: &Path, name: Option<&str>) -> Result<Runnable> {
        if !is_built(path) {
            return self.runnable_text(&self.load(path).await, name).await;
        }
        let inspection = self.inspect(path).await?;
        let settings = self.settings_for(path);
        let mut kernels = Vec::new();
        for part in inspection.root.all() {
            let Some(kernel) = part.kernel() else {
                continue;
            };
            let is_for = |wanted: &Target| {
                kernel
                    .target()
                    .is_some_and(|own| own.processor() == wanted.processor())
            };
            if settings.arch.is_empty() || settings.arch.iter().any(is_for) {
                kernels.push((kernel.clone(), inspection.location_of(part)));
            }
        }
        let names: Vec<&str> = kernels.iter().map(|(kernel, _)| kernel.name()).collect();
        let (kernel, location) = kernels.swap_remove(choose(&names, name)?);
        self.runnable_built(&kernel, location).await
    }

    /// The text need not be saved.
    pub async fn runnable_text(
        &self,
        loaded: &Arc<Loaded>,
        name: Option<&str>,
    ) -> Result<Runnable> {
        ensure!(
            !loaded.is_deselected(),
            "it is for none of the targets of --arch"
        );
        let (decoded, loaded) = self.decode_kernel(loaded).await?;
        let entries = &decoded.object.entries;
        let names: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
        Ok(Runnable {
            entry: choose(&names, name)?,
            target: loaded.first_target()?.as_checked(),
            origin: Origin::Source(loaded),
            decoded,
            pool: self.emulator_pool()?,
        })
    }

    /// Its findings go to `location`.
    pub async fn runnable_built(
        &self,
        kernel: &BuiltKernel,
        location: Location,
    ) -> Result<Runnable> {
        let target = kernel.target().context("its processor is not known")?;
        Ok(Runnable {
            origin: Origin::Built {
                stand_in: stand_in(kernel).into(),
                settings: self.settings_for(&location.file),
                location,
            },
            target: target.as_checked(),
            decoded: self.decode_whole(kernel).await?,
            entry: 0,
            pool: self.emulator_pool()?,
        })
    }
}
