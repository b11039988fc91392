//! Decodes and checks the kernels of code objects, which may come without a source.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::check_cache::OWN_STAMP;
use super::{Driver, Loaded, inspect};
use crate::codeobj::CodeObject;
use crate::diagnostic::{self, Diagnostic, Location};
use crate::ide::MachineCode;
use crate::inspect::{BuiltKernel, Disassembly, Inspection};
use crate::jobs::{blocking, in_parallel};
use crate::kernel::Kernel;
use crate::program::{Decoded, Fault, Subject};
use crate::rules::policy::{self, Suppressions};
use crate::rules::{self, code};
use crate::settings::Settings;
use crate::store::Key;
use crate::text::Source;

fn branches_outside(decoded: &Decoded) -> bool {
    for entry in &decoded.object.entries {
        let Some(flow) = decoded.flow(entry) else {
            continue;
        };
        for (_, fault) in flow.all_faults() {
            if matches!(fault, Fault::OutOfSection { .. }) {
                return true;
            }
        }
    }
    false
}

/// The rules read a kernel's config from its text, so a built kernel's metadata stands in for that.
pub(super) fn stand_in(kernel: &BuiltKernel) -> Kernel {
    let source = Source::new(format!("{}.s", kernel.name()), kernel.metadata_block());
    Kernel::new(Arc::new(source), false)
}

/// Places in a stand-in mean nothing to the user, so all findings go to `location`.
pub(super) fn move_to_built_file(diagnostics: &mut [Diagnostic], location: &Location) {
    for diagnostic in diagnostics {
        diagnostic.location = location.clone();
        diagnostic.related.clear();
        diagnostic.fix = None;
    }
}

/// Gives `code` the lines of a source, if that gives the same bytes for `kernel`.
fn copy_lines(code: &mut MachineCode, kernel: &BuiltKernel, of_source: &Decoded) -> Option<()> {
    let object = &of_source.object;
    let entry = object
        .entries
        .iter()
        .find(|entry| entry.name == kernel.name())?;
    if object.code_of(entry) != kernel.code() {
        return None;
    }
    let start = entry.start?;
    let lines = of_source.lines.as_ref()?;
    let section = &object.code.get(&start.section)?.name;
    code.set_lines(|offset| {
        let origin = lines.origin(section, start.offset + offset);
        origin.map_or(0, |origin| origin.outer_line)
    });
    Some(())
}

fn lint_built(
    kernel: &BuiltKernel,
    decoded: Result<Decoded>,
    settings: &Settings,
) -> Vec<Diagnostic> {
    let stand_in = stand_in(kernel);
    let decoded = match decoded {
        Ok(decoded) => decoded,
        Err(cause) => return vec![code::not_decoded(&stand_in, &format!("{cause:#}"))],
    };
    let Some(target) = kernel.target() else {
        return vec![code::not_decoded(&stand_in, "its processor is not known")];
    };
    let table = match stand_in.config() {
        Some(_) => settings.dialect.table.as_deref(),
        None => None,
    };
    let subject = Subject::new(&stand_in, &[], table, target, &decoded);
    code::check(&subject, &Suppressions::default())
}

impl Driver {
    /// The kernels that a source assembles to.
    pub(super) async fn kernels_of(&self, loaded: &Arc<Loaded>) -> Result<Vec<BuiltKernel>> {
        let mut object = CodeObject::parse(&self.object_of(loaded).await?.bytes)?;
        // A retired target was assembled as its successor.
        object.header.target = loaded.targets.first().cloned();
        let object = Arc::new(object);
        let indices = 0..object.entries.len();
        Ok(indices
            .map(|index| BuiltKernel::new(object.clone(), index))
            .collect())
    }

    async fn decode_built(&self, object: CodeObject) -> Result<Decoded> {
        let target = object.header.target.as_ref();
        let tools = self
            .checking_tools(target.context("its processor is not known")?)
            .await?;
        self.decode_sections(object, &tools, tools.target.default_wave_size())
            .await
    }

    async fn decode_alone(&self, kernel: &BuiltKernel) -> Result<Decoded> {
        self.decode_built(kernel.object.alone(kernel.entry())).await
    }

    /// The result has the lines of `source`, if that gives the same code.
    pub async fn disassemble(
        &self,
        kernel: &BuiltKernel,
        source: Option<&Arc<Loaded>>,
    ) -> Result<Disassembly> {
        let decoded = self.decode_alone(kernel).await?;
        let mut of_source = None;
        if let Some(loaded) = source {
            of_source = self.decode_kernel(loaded).await.ok();
        }
        let kernel = kernel.clone();
        blocking(move || {
            let mut code = MachineCode::new(decoded.into()).context("it has no code")?;
            let mut source = None;
            if let Some((decoded, loaded)) = of_source
                && copy_lines(&mut code, &kernel, &decoded).is_some()
            {
                source = Some(loaded.kernel.source.clone());
            }
            Ok(Disassembly { code, source })
        })
        .await
    }

    /// Decodes the kernel alone or, if it calls code beside it, within its whole section.
    pub(super) async fn decode_with_callees(&self, kernel: &BuiltKernel) -> Result<Decoded> {
        let alone = self.decode_alone(kernel).await?;
        let mut sections = kernel.object.code.values();
        if sections.all(|section| section.bytes.len() == kernel.code().len()) {
            return Ok(alone);
        }
        let (has_callees, alone) = blocking(move || (branches_outside(&alone), alone)).await;
        if !has_callees {
            return Ok(alone);
        }
        self.decode_whole(kernel).await
    }

    /// Decodes all the code of the kernel's object, and keeps only its own entry.
    pub(super) async fn decode_whole(&self, kernel: &BuiltKernel) -> Result<Decoded> {
        let mut whole = self.decode_built(CodeObject::clone(&kernel.object)).await?;
        whole.object = whole.object.narrowed_to(kernel.entry());
        Ok(whole)
    }

    async fn check_built_kernel(
        self: Arc<Self>,
        kernel: BuiltKernel,
        location: Location,
        settings: Arc<Settings>,
    ) -> Vec<Diagnostic> {
        let decoded = self.decode_with_callees(&kernel).await;
        blocking(move || {
            let mut diagnostics = lint_built(&kernel, decoded, &settings);
            move_to_built_file(&mut diagnostics, &location);
            for diagnostic in &mut diagnostics {
                diagnostic.message = format!("{}: {}", kernel.name(), diagnostic.message);
            }
            diagnostics
        })
        .await
    }

    async fn check_built_kernels(
        self: &Arc<Self>,
        inspection: &Inspection,
        settings: &Arc<Settings>,
    ) -> Vec<Diagnostic> {
        let key = Key::of(&(
            "built findings",
            Key::of_bytes(&inspection.root.bytes),
            inspection.path.to_string_lossy(),
            &settings.dialect.identity,
            *OWN_STAMP,
        ));
        if let Some((known, _)) = self.cache.get(key) {
            return known;
        }
        let mut jobs = Vec::new();
        for part in inspection.root.all() {
            if let Some(kernel) = part.kernel() {
                let location = inspection.location_of(part);
                jobs.push(self.clone().check_built_kernel(
                    kernel.clone(),
                    location,
                    settings.clone(),
                ));
            }
        }
        let diagnostics = in_parallel(self.settings.jobs, jobs).await.concat();
        if !diagnostics.iter().any(code::is_not_decoded) {
            self.cache.put(key, &diagnostics, &[]);
        }
        diagnostics
    }

    /// Returns the findings about a built file's wrapping and about each of its kernels.
    pub(super) async fn check_built(self: &Arc<Self>, path: &Path) -> Vec<Diagnostic> {
        let file = path.to_owned();
        let inspection = match blocking(move || inspect::open(&file)).await {
            Ok(inspection) => inspection,
            Err(error) => return vec![rules::file::unreadable(path, format!("{error:#}"))],
        };
        let settings = self.settings_for(path);
        let mut diagnostics = inspection.findings.clone();
        diagnostics.extend(self.check_built_kernels(&inspection, &settings).await);
        policy::apply(&mut diagnostics, &settings.rules, &Suppressions::default());
        diagnostic::sort(&mut diagnostics);
        diagnostics
    }
}
