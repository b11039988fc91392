//! What the tools can tell an editor: a quick verdict, the decoded code, and a target's instructions.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::lint_object::map_lines;
use super::{Driver, Loaded, assemble, unobserved};
use crate::asm::excerpt;
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::{Instruction, PROBE_SIZE, Target, opcode_probes};
use crate::jobs::urgently;
use crate::program::Decoded;
use crate::store::Key;
use crate::text::Source;
use crate::toolchain::{Assembly, Decoding, Toolchain};

pub(super) struct Object {
    pub loaded: Arc<Loaded>,
    pub target: Target,
    pub toolchain: Arc<Toolchain>,
    pub bytes: Vec<u8>,
}

impl Driver {
    pub(super) async fn checking_tools(
        &self,
        target: Option<&Target>,
    ) -> Option<(Target, Arc<Toolchain>)> {
        let target = target?.successor().or(target.cloned())?;
        Some((target.clone(), self.toolchains.for_target(&target).await?))
    }

    /// What the assembler says of some lines, without the code around them. A whole run may say otherwise.
    pub async fn verdict_on(
        &self,
        loaded: &Arc<Loaded>,
        lines: Vec<Range<usize>>,
    ) -> Vec<Diagnostic> {
        let tools = self
            .checking_tools(loaded.targets.first().filter(|_| loaded.is_readable))
            .await;
        let Some((target, toolchain)) = tools else {
            return Vec::new();
        };
        let (snapshot, wanted, job_target) = (loaded.clone(), lines.clone(), target.clone());
        let job = urgently(move || {
            let text = excerpt(snapshot.kernel.text(), &snapshot.includes.sources, &wanted);
            let source = Arc::new(Source::new(snapshot.path(), text));
            Assembly {
                source,
                debug_info: false,
                is_urgent: true,
                ..assemble::job(&snapshot, &job_target)
            }
        });
        let (run, loaded) = (toolchain.assemble(&job.await).await.run, loaded.clone());
        urgently(move || {
            let is_wanted = |at: &Location| {
                at.file == loaded.path() && lines.iter().any(|lines| lines.contains(&at.line))
            };
            let mut found =
                assemble::diagnostics(&loaded, &target, &run.output, &crate::jobs::Exit::Success);
            found.retain(|one| {
                is_wanted(&one.location)
                    || one.related.iter().any(|inner| is_wanted(&inner.location))
            });
            found
        })
        .await
    }

    /// The kernel as it is checked for its first target, and its object. The error says why there is none.
    pub(super) async fn object_of(&self, loaded: &Arc<Loaded>) -> Result<Object, String> {
        self.object_for(loaded, loaded.targets.first()).await
    }

    pub(super) async fn object_for(
        &self,
        loaded: &Arc<Loaded>,
        target: Option<&Target>,
    ) -> Result<Object, String> {
        let first_error = |found: &[Diagnostic]| {
            found
                .iter()
                .find(|one| one.is_error())
                .map_or_else(String::new, |one| {
                    format!("line {}: {}", one.location.line, one.message)
                })
        };
        if !loaded.is_readable {
            return Err(loaded
                .diagnostics
                .first()
                .map(|fault| fault.message.clone())
                .unwrap_or_default());
        }
        let (loaded, target) = loaded.as_checked(target.ok_or("it names no target; pass --arch")?);
        let Some(toolchain) = self.toolchains.for_target(&target).await else {
            return Err(self.toolchains.explain_missing(&target).await);
        };
        let assembled = self
            .assemble(&loaded, &target, &toolchain, &unobserved())
            .await;
        let bytes = assembled.object.ok_or_else(|| {
            format!(
                "it does not assemble: {}",
                first_error(&assembled.diagnostics)
            )
        })?;
        Ok(Object {
            loaded: assembled.loaded,
            target,
            toolchain,
            bytes,
        })
    }

    /// Its code for its first target, with lines where they can be had.
    pub async fn decode_kernel(&self, loaded: &Arc<Loaded>) -> Result<Decoded, String> {
        self.decode_object_of(&self.object_of(loaded).await?).await
    }

    /// As [`Self::decode_kernel`], and the kernel with the includes that the assembler read.
    pub async fn decode_with_includes(
        &self,
        loaded: &Arc<Loaded>,
    ) -> Result<(Decoded, Arc<Loaded>), String> {
        let object = self.object_of(loaded).await?;
        let decoded = self.decode_object_of(&object).await?;
        Ok((
            decoded,
            loaded.with_includes(object.loaded.includes.clone()),
        ))
    }

    pub(super) async fn decode_object_of(
        &self,
        Object {
            loaded,
            target,
            toolchain,
            bytes,
        }: &Object,
    ) -> Result<Decoded, String> {
        let decoded = self.decode(loaded, target, toolchain, bytes).await?;
        Ok(Decoded {
            lines: map_lines(loaded, target, toolchain, &decoded.object).await,
            ..decoded
        })
    }

    /// Sorted. Empty without a disassembler for the target.
    pub async fn mnemonics(&self, target: &Target) -> Vec<String> {
        let Some((target, toolchain)) = self.checking_tools(Some(target)).await else {
            return Vec::new();
        };
        let disassembler = self.toolchains.disassembler(&target, &toolchain).await;
        let key = Key::of(&("mnemonics", &target, &disassembler.identity));
        if let Some((known, _)) = self.cache.get(key) {
            return known;
        }
        let (code, wave_size) = (opcode_probes(), target.default_wave_size());
        let boundaries = (0..code.len() as u64).step_by(PROBE_SIZE).collect();
        let Ok(listing) = disassembler
            .disassemble(&Decoding {
                code: &code,
                boundaries,
                target: &target,
                wave_size,
            })
            .await
        else {
            return Vec::new();
        };
        let names: BTreeSet<&str> = listing
            .distinct
            .iter()
            .filter_map(|listed| listed.text.split_whitespace().next())
            .map(Instruction::mnemonic_of)
            .collect();
        let names: Vec<String> = names.into_iter().map(str::to_owned).collect();
        self.cache.put(key, &names, &[]);
        names
    }
}
