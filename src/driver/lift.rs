//! Lifts a kernel's words to text, and has the assembler confirm that the code is the same.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::editor_support::Object;
use super::lint_object::assemble_copy;
use super::transform::code_of;
use super::{Driver, Loaded, Transformed, assemble};
use crate::asm::{Marked, messages};
use crate::codeobj::SectionOffset;
use crate::inspect::BuiltKernel;
use crate::isa::Class;
use crate::jobs::blocking;
use crate::program::Decoded;
use crate::text::{Source, count};
use crate::toolchain::Assembly;
use crate::transform::{self, Distances, Layout};

/// More than any instruction takes.
const PROBE_SLOT: usize = 32;

impl Driver {
    /// The instructions whose text LLVM refuses, or assembles to other words.
    async fn stubborn(
        &self,
        Object {
            loaded,
            target,
            toolchain,
            ..
        }: &Object,
        decoded: &Decoded,
    ) -> HashSet<String> {
        let all = decoded.programs.values().flat_map(|program| {
            (0..program.len()).map(move |index| (&program[index], program.encoding(index)))
        });
        let mut seen = HashSet::new();
        let mut tried: Vec<(&str, &[u8])> = all
            .filter(|(one, words)| one.class != Class::Invalid && seen.insert(*words))
            .map(|(one, words)| (one.text.as_str(), words))
            .collect();
        let probe = |tried: &[(&str, &[u8])]| {
            tried
                .iter()
                .map(|(text, _)| format!("{text}\n.balign {PROBE_SLOT}\n"))
                .collect::<String>()
        };
        let job = Assembly {
            source: Arc::new(Source::new(loaded.path(), probe(&tried))),
            debug_info: false,
            ..assemble::job(loaded, target)
        };
        let refused = messages::from_assembler(&toolchain.assemble(&job).await.run.output)
            .into_iter()
            .filter_map(|message| message.place);
        let mut stubborn: HashSet<String> = refused
            .filter_map(|place| Some(tried.get(place.line / 2)?.0.to_owned()))
            .collect();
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

    /// The instructions whose distance follows a label. Absent if the code cannot be moved apart to tell.
    async fn labelled(
        &self,
        object: &Object,
        decoded: &Arc<Decoded>,
    ) -> Option<BTreeSet<SectionOffset>> {
        let Object {
            loaded,
            target,
            toolchain,
            ..
        } = object;
        let own = loaded.clone();
        let decoded = decoded.clone();
        let distances = blocking(move || Distances::of(&own.kernel, &decoded)).await;
        if distances.is_empty() {
            return Some(BTreeSet::new());
        }
        let own = loaded.clone();
        let marked = blocking(move || Marked::new(&own.kernel.source, &own.includes.sources)).await;
        let plain =
            Layout::of(&assemble_copy(loaded, target, toolchain, marked.text.clone()).await?)?;
        let padded = marked.padded_after(&distances.sites_to_pad(&plain));
        let spread = Layout::of(&assemble_copy(loaded, target, toolchain, padded).await?)?;
        distances.that_follow(&plain, &spread)
    }

    pub(super) async fn lift(&self, loaded: &Arc<Loaded>) -> Result<Transformed, String> {
        let object = self.object_of(loaded).await?;
        let decoded = Arc::new(self.decode_object_of(&object).await?);
        let labelled = self.labelled(&object, &decoded).await;
        let mut stubborn = HashSet::new();
        let mut cause = String::new();
        for is_second_try in [false, true] {
            if is_second_try {
                stubborn = self.stubborn(&object, &decoded).await;
            }
            let own = loaded.clone();
            let decoded = decoded.clone();
            let stubborn = stubborn.clone();
            let labelled = labelled.clone();
            let lifted = blocking(move || {
                transform::lift(&own.kernel, &decoded, &stubborn, labelled.as_ref())
            })
            .await
            .map_err(|error| error.to_string())?;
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
    pub async fn lift_built(
        &self,
        kernel: &BuiltKernel,
        near: &Path,
    ) -> Result<Transformed, String> {
        let raw = Source::new(
            near.with_file_name(format!("{}.s", kernel.name())),
            transform::raw_source_of(kernel).map_err(|error| error.to_string())?,
        );
        let raw = Arc::new(Loaded::new(raw, None, self.settings_for(near)));
        let mut lifted = self.lift(&raw).await?;
        let made = self.kernels_of(&raw).await?;
        let (own, theirs) = (
            made.first()
                .map(BuiltKernel::directives)
                .unwrap_or_default(),
            kernel.directives(),
        );
        let differing = theirs.iter().filter(|directive| !own.contains(directive));
        lifted.warnings.extend(differing.map(|(name, value)| {
            format!("the original's descriptor has {name} {value}, which this file does not give")
        }));
        Ok(lifted)
    }
}
