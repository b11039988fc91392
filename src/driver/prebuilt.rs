//! Kernels in code objects, which may come without a source: their code, and the rules' findings about it.

use std::sync::Arc;

use super::editor_support::Object;
use super::{Driver, Loaded, unobserved};
use crate::codeobj::CodeObject;
use crate::diagnostic::{Diagnostic, Location};
use crate::ide::MachineCode;
use crate::inspect::{BuiltKernel, Disassembly, Inspection};
use crate::jobs::{blocking, in_parallel};
use crate::kernel::Kernel;
use crate::program::{Decoded, Fault, Subject};
use crate::rules::code;
use crate::rules::policy::{self, Suppressions};
use crate::settings::Settings;
use crate::store::Key;
use crate::text::Source;

/// Whether it branches to code before or after its own.
fn reaches_out(decoded: &Decoded) -> bool {
    let leaves = |fault: Fault| matches!(fault, Fault::OutOfSection { .. });
    decoded
        .object
        .entries
        .iter()
        .filter_map(|entry| decoded.flow(entry))
        .any(|flow| {
            flow.all_faults()
                .into_iter()
                .any(|(_, fault)| leaves(fault))
        })
}

/// The rules read a kernel's config from its text, so one without a source gets its metadata as that.
pub(super) fn stand_in(kernel: &BuiltKernel) -> Kernel {
    Kernel::new(
        Arc::new(Source::new(
            format!("{}.s", kernel.name()),
            kernel.metadata_block(),
        )),
        false,
    )
}

/// Moves findings from a stand-in to the built file.
pub(super) fn attribute(found: &mut [Diagnostic], prefix: &str, at: &Location) {
    for one in found {
        one.message.insert_str(0, prefix);
        (one.location, one.related, one.fix) = (at.clone(), Vec::new(), None);
    }
}

impl Driver {
    /// A code object of this kernel alone, or its object if that does not link.
    pub async fn code_object_of(self: &Arc<Self>, loaded: &Arc<Loaded>) -> Result<Vec<u8>, String> {
        let Object {
            loaded,
            toolchain,
            bytes,
            ..
        } = self.object_of(loaded).await?;
        let linked = self
            .link_alone(&loaded, &toolchain, &bytes, &unobserved())
            .await
            .ok();
        Ok(linked
            .filter(|linked| linked.sizes.is_some())
            .map_or(bytes, |linked| linked.bytes))
    }

    pub async fn kernels_of(&self, loaded: &Arc<Loaded>) -> Result<Vec<BuiltKernel>, String> {
        let mut object = CodeObject::parse(&self.object_of(loaded).await?.bytes)
            .map_err(|error| format!("{error:#}"))?;
        // A retired target was assembled as its successor.
        object.header.target = loaded.targets.first().cloned();
        let object = Arc::new(object);
        Ok((0..object.entries.len())
            .map(|index| BuiltKernel::new(object.clone(), index))
            .collect())
    }

    pub(super) async fn decode_built(&self, object: CodeObject) -> Result<Decoded, String> {
        let stated = object
            .header
            .target
            .clone()
            .ok_or("its processor is not known")?;
        match self.checking_tools(Some(&stated)).await {
            Some((target, toolchain)) => {
                self.decode_object(object, &target, &toolchain, target.default_wave_size())
                    .await
            }
            None => Err(self.toolchains.explain_missing(&stated).await),
        }
    }

    pub async fn decode_alone(&self, kernel: &BuiltKernel) -> Result<Decoded, String> {
        self.decode_built(kernel.object.alone(kernel.entry())).await
    }

    /// With the lines of `source`, if that gives the same code.
    pub async fn disassemble(
        &self,
        kernel: &BuiltKernel,
        source: Option<&Arc<Loaded>>,
    ) -> Result<Disassembly, String> {
        let (decoded, kernel) = (self.decode_alone(kernel).await?, kernel.clone());
        let own = match source {
            Some(loaded) => self
                .decode_kernel(loaded)
                .await
                .ok()
                .map(|own| (own, loaded.kernel.source.clone())),
            None => None,
        };
        blocking(move || {
            let mut code = MachineCode::new(decoded).ok_or("it has no code")?;
            let source = own.and_then(|(own, source)| {
                let entry = own
                    .object
                    .entries
                    .iter()
                    .find(|entry| entry.name == kernel.name())?;
                let (start, map) = entry
                    .start
                    .zip(own.lines.as_ref())
                    .filter(|_| own.object.code_of(entry) == kernel.code())?;
                let section = &own.object.code.get(&start.section)?.name;
                code.set_lines(|offset| {
                    map.origin(section, start.offset + offset)
                        .map_or(0, |origin| origin.outer_line)
                });
                Some(source)
            });
            Ok(Disassembly { code, source })
        })
        .await
    }

    /// The kernel alone or, if it calls code beside it, within its whole section.
    pub async fn decode_in_reach(&self, kernel: &BuiltKernel) -> Result<Decoded, String> {
        let alone = self.decode_alone(kernel).await?;
        let (is_open, alone) = blocking(move || (reaches_out(&alone), alone)).await;
        if !is_open
            || kernel
                .object
                .code
                .values()
                .all(|section| section.bytes.len() == kernel.code().len())
        {
            return Ok(alone);
        }
        let whole = self.decode_built(CodeObject::clone(&kernel.object)).await?;
        Ok(Decoded {
            object: whole.object.narrowed_to(kernel.entry()),
            ..whole
        })
    }

    async fn check_kernel(
        self: Arc<Self>,
        kernel: BuiltKernel,
        at: Location,
        settings: Arc<Settings>,
    ) -> Vec<Diagnostic> {
        let decoded = self.decode_in_reach(&kernel).await;
        blocking(move || {
            let stand_in = stand_in(&kernel);
            let table = settings
                .dialect
                .table
                .as_deref()
                .filter(|_| stand_in.config().is_some());
            let mut found = match decoded.as_ref().map(|decoded| (decoded, kernel.target())) {
                Ok((decoded, Some(target))) => code::check(
                    &Subject::new(&stand_in, &[], table, target, decoded),
                    &Suppressions::default(),
                ),
                other => vec![code::not_decoded(
                    &stand_in,
                    other.err().map_or("", String::as_str),
                )],
            };
            attribute(&mut found, &format!("{}: ", kernel.name()), &at);
            found
        })
        .await
    }

    /// The findings about its wrapping and about each of its kernels.
    pub async fn check_built(self: &Arc<Self>, inspection: &Inspection) -> Vec<Diagnostic> {
        let settings = self.settings_for(&inspection.path);
        let inputs = (
            Key::of_bytes(&inspection.root.bytes),
            inspection.path.to_string_lossy(),
            &settings.dialect.identity,
        );
        let key = Key::of(&("built findings", inputs, *super::lint_object::OWN_STAMP));
        let mut found: Vec<Diagnostic> = match self.cache.get(key) {
            Some((known, _)) => known,
            None => {
                let parts = inspection.root.all().into_iter().filter_map(|part| {
                    Some((part.kernel()?.clone(), inspection.location_of(part)))
                });
                let jobs = parts
                    .map(|(kernel, at)| self.clone().check_kernel(kernel, at, settings.clone()))
                    .collect();
                let found = in_parallel(self.settings.jobs, jobs).await.concat();
                if !found.iter().any(code::is_not_decoded) {
                    self.cache.put(key, &found, &[]);
                }
                found
            }
        };
        found.splice(..0, inspection.findings.iter().cloned());
        policy::apply(&mut found, &settings.rules, &Suppressions::default());
        found
    }
}
