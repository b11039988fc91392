//! Recomputes waits and nops, with a run of the assembler after each round of edits.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::{Assembly, Driver, Loaded, Transformed};
use crate::dataflow::Verdict;
use crate::jobs::blocking;
use crate::program::Code;
use crate::text::{Span, apply_edits};
use crate::transform::{AddedLines, Changes, Rewait, Tally};

/// A round makes one kind of change in one kernel. There are four kinds, so this leaves room
/// for each to come ten times.
pub(super) const MAX_ROUNDS: usize = 40;

impl Assembly {
    fn check_that_it_can_be_rewaited(&self) -> Result<usize> {
        ensure!(
            self.decoded.lines.is_some(),
            "its instructions cannot be traced to their lines"
        );
        self.with_kernels(|kernels| {
            ensure!(
                !kernels.is_empty(),
                "it has no kernel with a descriptor and code"
            );
            for code in kernels {
                ensure!(
                    code.program.is_modelled(),
                    "{} is not modelled",
                    code.target.processor()
                );
                ensure!(!is_mostly_raw(code), "its code is raw words; lift it first");
            }
            Ok(kernels.len())
        })
    }
}

fn is_mostly_raw(code: &Code<'_>) -> bool {
    let raw = code.kinds.iter().filter(|&&index| code.is_raw(index));
    2 * raw.count() > code.kinds.len()
}

fn span_of(loaded: &Loaded, lines: Option<&RangeInclusive<usize>>) -> Result<Span> {
    let source = &loaded.kernel.source;
    let Some(lines) = lines else {
        return Ok(Span::new(0, source.text().len()));
    };
    let line_count = source.line_count();
    ensure!(
        *lines.start() <= line_count,
        "it has only {line_count} lines"
    );
    Ok(Span::new(
        source.line_span(*lines.start()).start,
        source.line_span(*lines.end()).end,
    ))
}

impl Driver {
    pub(super) async fn rewait(
        &self,
        loaded: &Arc<Loaded>,
        lines: Option<&RangeInclusive<usize>>,
    ) -> Result<Transformed> {
        let mut scope = span_of(loaded, lines)?;
        let original = self.assembly_of(loaded).await?;
        let kernel_count = original.check_that_it_can_be_rewaited()?;
        let mut current = original.clone();
        let mut tally = Tally::default();
        let mut edits = Vec::new();
        let mut added = AddedLines::default();
        for _ in 0..MAX_ROUNDS * kernel_count {
            let changes = next_round(current.clone(), scope, added.clone()).await;
            if changes.edits.is_empty() {
                tally.withdraw(added.withdrawn);
                let mut result = Transformed {
                    text: current.loaded.kernel.text().to_owned(),
                    name: loaded.kernel.name.clone(),
                    summary: tally.to_string(),
                    warnings: warnings(&current, &changes),
                    is_incomplete: !changes.unmended_lines.is_empty(),
                    edits,
                    ..Transformed::default()
                };
                if !result.edits.is_empty() {
                    result.warnings.extend(verify(original, current).await?);
                }
                return Ok(result);
            }
            let text = apply_edits(current.loaded.kernel.text(), &changes.edits);
            current = self.assembly_of(&loaded.with_text(text)).await?;
            for edit in &changes.edits {
                scope.end = edit.moved(scope.end);
                added.follow(edit);
            }
            tally.add(changes.tally);
            edits.extend(changes.edits);
        }
        bail!("its waits do not settle")
    }
}

async fn next_round(assembly: Assembly, scope: Span, added: AddedLines) -> Changes {
    blocking(move || {
        assembly.with_kernels(|kernels| {
            let rewait = Rewait {
                kernels,
                scope,
                suppressions: &assembly.loaded.suppressions,
                added: &added,
            };
            rewait.next_round()
        })
    })
    .await
}

fn warnings(assembly: &Assembly, last_round: &Changes) -> Vec<String> {
    let mut warnings = Vec::from_iter(last_round.warning());
    if !assembly.with_kernels(|kernels| kernels.iter().all(|code| code.flow.is_complete())) {
        warnings.push("nothing was loosened, since a jump or a word cannot be followed".to_owned());
    }
    warnings
}

/// The comparison of dataflow shares little with the planning of waits, and so checks it.
async fn verify(original: Assembly, result: Assembly) -> Result<Option<String>> {
    let dataflow = blocking(move || result.dataflow_since(&original)).await;
    match dataflow.verdict {
        Verdict::Same => Ok(None),
        Verdict::Unknown => Ok(Some(format!("the dataflow is {dataflow}"))),
        Verdict::Differs => bail!("with other waits its dataflow {dataflow}"),
    }
}
