//! Lifts a kernel's words to text, and has the assembler confirm that the code is the same.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::assemble::{assemble_copy, job_for_copy};
use super::object::{Object, code_of};
use super::{Driver, Loaded, Transformed};
use crate::asm::{Marked, messages};
use crate::codeobj::SectionOffset;
use crate::inspect::BuiltKernel;
use crate::isa::Class;
use crate::jobs::blocking;
use crate::program::Decoded;
use crate::text::{Source, count};
use crate::transform::{self, Distances, Layout};

/// Each instruction of a probe is padded to this many bytes, which is more than any takes.
const PROBE_SLOT: usize = 32;
const LINES_PER_SLOT: usize = 2;

/// An instruction as LLVM prints it, with the bytes that it was decoded from.
struct Spelling<'a> {
    text: &'a str,
    encoding: &'a [u8],
}

fn probe_of(spellings: &[Spelling<'_>]) -> String {
    let mut probe = String::new();
    for spelling in spellings {
        probe += &format!("{}\n.balign {PROBE_SLOT}\n", spelling.text);
    }
    probe
}

/// The instructions whose text LLVM refuses, or assembles to other words.
async fn unliftable(object: &Object, decoded: &Decoded) -> HashSet<String> {
    let mut seen = HashSet::new();
    let mut spellings = Vec::new();
    for program in decoded.programs.values() {
        for index in 0..program.len() {
            let encoding = program.encoding(index);
            if program[index].class != Class::Invalid && seen.insert(encoding) {
                spellings.push(Spelling {
                    text: &program[index].text,
                    encoding,
                });
            }
        }
    }

    let mut unliftable = HashSet::new();
    let job = job_for_copy(&object.loaded, &object.tools.target, probe_of(&spellings));
    let made = object.tools.toolchain.assemble(&job).await;
    for message in messages::from_assembler(&made.run.output) {
        if let Some(place) = message.place
            && let Some(refused) = spellings.get(place.line / LINES_PER_SLOT)
        {
            unliftable.insert(refused.text.to_owned());
        }
    }

    spellings.retain(|spelling| !unliftable.contains(spelling.text));
    let assembled = assemble_copy(&object.loaded, &object.tools, probe_of(&spellings)).await;
    let sections = assembled.and_then(|bytes| code_of(&bytes));
    let code = sections.unwrap_or_default().concat();
    for (spelling, slot) in spellings.iter().zip(code.chunks(PROBE_SLOT)) {
        if !slot.starts_with(spelling.encoding) {
            unliftable.insert(spelling.text.to_owned());
        }
    }
    unliftable
}

/// The instructions whose distance follows a label. To tell, a copy of the code is moved apart.
/// There is no answer if that copy does not assemble.
async fn labelled_distances(
    object: &Object,
    decoded: Arc<Decoded>,
) -> Option<BTreeSet<SectionOffset>> {
    let loaded = object.loaded.clone();
    let distances = blocking(move || Distances::of(&loaded.kernel, &decoded)).await;
    if distances.is_empty() {
        return Some(BTreeSet::new());
    }
    let loaded = object.loaded.clone();
    let marked =
        blocking(move || Marked::new(&loaded.kernel.source, &loaded.includes.sources)).await;
    let plain = layout_of(object, marked.text.clone()).await?;
    let padded = marked.padded_after(&distances.sites_to_pad(&plain));
    let spread = layout_of(object, padded).await?;
    distances.that_follow(&plain, &spread)
}

async fn layout_of(object: &Object, text: String) -> Option<Layout> {
    Layout::of(&assemble_copy(&object.loaded, &object.tools, text).await?)
}

/// What a lift starts from.
struct Original {
    loaded: Arc<Loaded>,
    decoded: Arc<Decoded>,
    code: Option<Vec<Vec<u8>>>,
    labelled: Option<BTreeSet<SectionOffset>>,
}

impl Driver {
    pub(super) async fn lift(&self, loaded: &Arc<Loaded>) -> Result<Transformed> {
        let object = self.object_of(loaded).await?;
        let decoded = Arc::new(self.decode_with_lines(&object).await?);
        let original = Arc::new(Original {
            loaded: loaded.clone(),
            decoded: decoded.clone(),
            code: object.code(),
            labelled: labelled_distances(&object, decoded.clone()).await,
        });
        // Nearly every kernel lifts whole, and is spared the search for what does not.
        if let Ok(lifted) = self.lift_all_but(&original, HashSet::new()).await {
            return Ok(lifted);
        }
        let kept = unliftable(&object, &decoded).await;
        self.lift_all_but(&original, kept).await
    }

    /// The instructions in `kept` stay as words.
    async fn lift_all_but(
        &self,
        original: &Arc<Original>,
        kept: HashSet<String>,
    ) -> Result<Transformed> {
        let from = original.clone();
        let lifted = blocking(move || {
            transform::lift(
                &from.loaded.kernel,
                &from.decoded,
                &kept,
                from.labelled.as_ref(),
            )
        })
        .await?;
        let as_text = original.loaded.with_text(lifted.text.clone());
        let object = self
            .object_of(&as_text)
            .await
            .map_err(|cause| anyhow::anyhow!("as text {cause}"))?;
        ensure!(
            object.code() == original.code,
            "as text it assembles to other code"
        );
        let summary = if lifted.instructions + lifted.labels == 0 {
            "it has nothing to lift".to_owned()
        } else {
            format!(
                "{} and {}; the code is identical",
                count(lifted.instructions, "instruction"),
                count(lifted.labels, "label")
            )
        };
        Ok(Transformed {
            text: lifted.text,
            name: original.loaded.kernel.name.clone(),
            summary,
            warnings: lifted.warnings,
            edits: lifted.edits.into_iter().rev().collect(),
            ..Transformed::default()
        })
    }

    /// Makes a complete source for a kernel of a code object, with the settings that count at
    /// `near`.
    pub async fn lift_built(&self, kernel: &BuiltKernel, near: &Path) -> Result<Transformed> {
        let path = near.with_file_name(format!("{}.s", kernel.name()));
        let source = Source::new(path, transform::raw_source_of(kernel)?);
        let raw = Arc::new(Loaded::new(source, None, self.settings_for(near)));
        let mut lifted = self.lift(&raw).await?;

        let rebuilt = self.kernels_of(&raw).await?;
        let directives = rebuilt
            .first()
            .context("its source gives no kernel")?
            .directives();
        for directive in kernel.directives() {
            if !directives.contains(&directive) {
                let (name, value) = directive;
                lifted.warnings.push(format!(
                    "the original's descriptor has {name} {value}, which this file does not give"
                ));
            }
        }
        Ok(lifted)
    }
}
