//! What the tools can tell an editor while the user types.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::{Driver, Loaded, assemble, wave_size};
use crate::asm::excerpt;
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::{Instruction, PROBE_SIZE, Target, opcode_probes};
use crate::jobs::{Exit, urgently};
use crate::store::Key;
use crate::toolchain::{Assembly, Decoding};

impl Driver {
    /// What the assembler says of some lines without the code around them. A run on the whole file
    /// may say otherwise.
    pub async fn check_lines(
        &self,
        loaded: &Arc<Loaded>,
        lines: &[Range<usize>],
    ) -> Vec<Diagnostic> {
        let Ok(target) = loaded.first_target() else {
            return Vec::new();
        };
        let Ok(tools) = self.checking_tools(target).await else {
            return Vec::new();
        };
        let excerpt = Arc::new(Excerpt {
            loaded: loaded.clone(),
            target: tools.target,
            lines: lines.to_vec(),
        });
        let shared = excerpt.clone();
        let mut job = urgently(move || shared.job()).await;
        let mut made = tools.toolchain.assemble(&job).await;
        if made.bytes.is_none()
            && let Some(size) = wave_size::other_size(loaded, &job.target)
            && wave_size::is_open(loaded)
        {
            job.wave_size = size;
            let other = tools.toolchain.assemble(&job).await;
            if wave_size::has_fewer_messages(&other.run, &made.run) {
                made = other;
            }
        }
        urgently(move || excerpt.diagnostics(&made.run.output)).await
    }

    /// The target's mnemonics, sorted. There are none if no disassembler knows the target.
    pub async fn mnemonics(&self, target: &Target) -> Vec<String> {
        let Ok(tools) = self.checking_tools(target).await else {
            return Vec::new();
        };
        let target = &tools.target;
        let disassembler = self.toolchains.disassembler(target, &tools.toolchain).await;
        let key = Key::of(&("mnemonics", target, &disassembler.identity));
        if let Some((known, _)) = self.cache.get(key) {
            return known;
        }
        let code = opcode_probes();
        let job = Decoding {
            code: &code,
            boundaries: (0..code.len() as u64).step_by(PROBE_SIZE).collect(),
            target,
            wave_size: target.default_wave_size(),
        };
        let Ok(listing) = disassembler.disassemble(&job).await else {
            return Vec::new();
        };
        let mut names = BTreeSet::new();
        for listed in &listing.distinct {
            if let Some(first_word) = listed.text.split_whitespace().next() {
                names.insert(Instruction::mnemonic_of(first_word).to_owned());
            }
        }
        let names = Vec::from_iter(names);
        self.cache.put(key, &names, &[]);
        names
    }
}

/// Some lines of a kernel, to be assembled alone.
struct Excerpt {
    loaded: Arc<Loaded>,
    target: Target,
    lines: Vec<Range<usize>>,
}

impl Excerpt {
    fn job(&self) -> Assembly {
        let text = excerpt(
            self.loaded.kernel.text(),
            &self.loaded.includes.sources,
            &self.lines,
        );
        Assembly {
            is_urgent: true,
            ..assemble::job_for_copy(&self.loaded, &self.target, text)
        }
    }

    fn holds(&self, location: &Location) -> bool {
        location.file == self.loaded.path()
            && self
                .lines
                .iter()
                .any(|lines| lines.contains(&location.line))
    }

    fn diagnostics(&self, output: &str) -> Vec<Diagnostic> {
        let mut diagnostics =
            assemble::diagnostics(&self.loaded, &self.target, output, &Exit::Success, None);
        diagnostics.retain(|found| {
            self.holds(&found.location)
                || found
                    .related
                    .iter()
                    .any(|inner| self.holds(&inner.location))
        });
        diagnostics
    }
}
