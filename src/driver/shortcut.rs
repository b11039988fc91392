//! Gets the code of an edited text from that of an earlier one, for feedback while the user types.
//! Nothing that is built or cached comes this way.

use std::sync::Arc;

use super::assemble::job_for_copy;
use super::{Assembly, Driver, Loaded};
use crate::asm::Marked;
use crate::codeobj::{CodeObject, line_rows};
use crate::diagnostic::Diagnostic;
use crate::jobs::blocking;
use crate::program::{SourceMap, Subject};
use crate::rules::code;
use crate::rules::policy::Suppressions;
use crate::text::Source;
use crate::transform::Frozen;

pub struct Shortcut {
    base: Arc<Loaded>,
    frozen: Frozen,
}

/// An edited text, ready for the assembler.
pub struct Prepared {
    base: Arc<Loaded>,
    edited: Arc<Loaded>,
    /// This is its frozen copy, and `marked` is made from that.
    copy: Arc<Source>,
    marked: Marked,
}

impl std::fmt::Debug for Shortcut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Shortcut").finish_non_exhaustive()
    }
}

impl Shortcut {
    /// There is none for a kernel with several targets, or with a retired one.
    pub fn new(base: &Assembly) -> Option<Self> {
        let loaded = &base.loaded;
        let [target] = loaded.targets.as_slice() else {
            return None;
        };
        if target.successor().is_some() {
            return None;
        }
        Some(Self {
            frozen: Frozen::new(&loaded.kernel, &loaded.includes.sources, &base.decoded)?,
            base: loaded.clone(),
        })
    }

    /// Returns `None` if the edits are of another kind than instructions and labels.
    pub fn prepare(&self, edited: Arc<Loaded>) -> Option<Prepared> {
        let base = self.base.clone();
        if !Arc::ptr_eq(&base.settings, &edited.settings) || base.targets != edited.targets {
            return None;
        }
        let copy = Arc::new(Source::new(
            edited.path(),
            self.frozen.with_edits(&edited.kernel)?,
        ));
        Some(Prepared {
            marked: Marked::new(&copy, &base.includes.sources),
            base,
            edited,
            copy,
        })
    }
}

impl Assembly {
    /// Returns what the rules about machine code find.
    pub async fn code_findings(&self) -> Vec<Diagnostic> {
        let run = |check: fn(&Subject<'_>, &Suppressions) -> Vec<Diagnostic>| {
            let Self { loaded, decoded } = self.clone();
            blocking(move || {
                check(
                    &loaded.subject(&loaded.targets[0], &decoded),
                    &loaded.suppressions,
                )
            })
        };
        let (mut findings, others) = tokio::join!(
            run(code::check_wait_states),
            run(code::check_all_but_wait_states)
        );
        findings.extend(others);
        self.loaded.apply_policy(&mut findings);
        findings
    }
}

impl Driver {
    /// Returns `None` if the text does not assemble.
    pub async fn assemble_prepared(&self, prepared: Prepared) -> Option<Assembly> {
        let Prepared {
            base,
            edited,
            copy,
            mut marked,
        } = prepared;
        let tools = self.checking_tools(&base.targets[0]).await.ok()?;
        let mut job = job_for_copy(&base, &tools.target, std::mem::take(&mut marked.text));
        job.is_urgent = true;
        let bytes = tools.toolchain.assemble(&job).await.bytes?;
        let object = CodeObject::parse(&bytes).ok()?;

        let source = edited.kernel.source.clone();
        let map_lines = blocking(move || {
            let mut lines = SourceMap::new(marked, line_rows(&bytes).ok()?);
            lines.replace_source(&copy, &source);
            Some(lines)
        });
        let (lines, decoded) = tokio::join!(
            map_lines,
            self.decode_sections(object, &tools, job.wave_size)
        );
        let mut decoded = decoded.ok()?;
        decoded.lines = Some(lines?);
        Some(Assembly {
            loaded: edited
                .with_includes(base.includes.clone())
                .with_wave_size(base.wave_size),
            decoded: Arc::new(decoded),
        })
    }

    /// Takes the shortcut if there is one, and if it leads there.
    pub async fn assemble_soonest(
        &self,
        shortcut: Option<&Arc<Shortcut>>,
        loaded: &Arc<Loaded>,
    ) -> anyhow::Result<Assembly> {
        let edited = loaded.clone();
        if let Some(shortcut) = shortcut.cloned()
            && let Some(prepared) = blocking(move || shortcut.prepare(edited)).await
            && let Some(assembly) = self.assemble_prepared(prepared).await
        {
            return Ok(assembly);
        }
        self.assembly_of(loaded).await
    }

    /// Whether the assembler makes the same code of the text itself.
    pub async fn confirms(&self, assembly: &Assembly) -> bool {
        let Ok(object) = self.object_of(&assembly.loaded).await else {
            return false;
        };
        let own_code = assembly.decoded.object.code.values();
        CodeObject::parse(&object.bytes).is_ok_and(|real| real.code.values().eq(own_code))
    }
}
