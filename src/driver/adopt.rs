//! Makes a custom kernel of other assembly, and has the test find the sizes that it can take.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use super::logic::read_logic;
use super::placement::Placement;
use super::{Driver, Loaded, Transformed};
use crate::diagnostic::new_since;
use crate::gemm::{Override, Request, Status};
use crate::program::Code;
use crate::tensile::SIZE_MULTIPLES;
use crate::text::count;
use crate::transform::adopt::{Draft, Section, custom_name, draft_config, solution_for};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adoption {
    pub name: Option<String>,
    pub logic: Option<PathBuf>,
    pub solution: Option<i64>,
}

/// A size multiple that nothing has told.
#[derive(Clone)]
struct Multiple {
    key: &'static str,
    /// These are the values that Tensile allows, the least first.
    allowed: Vec<i64>,
    value: i64,
}

impl Driver {
    pub(super) async fn adopt(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        adoption: &Adoption,
        placement: &Placement,
    ) -> Result<Transformed> {
        let table = placement
            .table()
            .context("the dialect plain has no config to write")?;
        let logic = adoption.logic.as_deref().map(read_logic).transpose();
        let logic = logic.map_err(|found| anyhow!("{}: {}", found.location, found.message))?;
        let (decoded, original) = self.decode_kernel(loaded).await?;
        let target = original.first_target()?.as_checked();
        let (mut draft, symbol) = {
            let subject = original.subject(&target, &decoded);
            let kernels = Code::all(&subject);
            ensure!(
                kernels.len() == 1,
                "it has {}, and a custom kernel's file holds one",
                count(kernels.len(), "kernel")
            );
            let code = &kernels[0];
            let mut solution = None;
            if let Some(logic) = &logic {
                solution = Some((logic, solution_for(code, logic, adoption.solution)?));
            }
            let empty = Draft::new(table, &target, original.kernel.config());
            (draft_config(empty, code, solution), code.entry.name.clone())
        };

        let stem = &original.kernel.name;
        let name = adoption
            .name
            .clone()
            .unwrap_or_else(|| custom_name(&symbol, stem));
        let adopted = async |draft: &Draft<'_>| {
            let with_config = original.with_text(draft.text_of(&original.kernel)?);
            self.with_name(&with_config, &name, placement).await
        };
        let mut result = adopted(&draft).await?;
        if draft.get(Section::Top, "DepthU").is_some() {
            self.find_version(&mut draft, &result).await;
            result = adopted(&draft).await?;
            self.find_multiples(&mut draft, &result).await;
            result = adopted(&draft).await?;
        }

        let before = self.check(&original).await.diagnostics;
        let mut summary = format!("adopted as {name}");
        let mut warnings = draft.doubts();
        if let Some(verdict) = self.test(&result).await.into_iter().next() {
            if let Some(failure) = verdict.failure {
                let mut sentences =
                    vec![format!("it fails `wavebench test` with {}", failure.flags)];
                sentences.extend(failure.patterns);
                warnings.push(sentences.join("; "));
            } else if let Some(reason) = verdict.reason {
                warnings.push(format!("it was not tested: {reason}"));
            } else {
                summary += ", which passes `wavebench test`";
            }
        }
        Ok(Transformed {
            text: result.kernel.text().to_owned(),
            name,
            summary,
            warnings,
            new_findings: new_since(&before, &self.check(&result).await.diagnostics),
            ..Transformed::default()
        })
    }

    /// Versions 1 and 2 of the arguments look alike, so only the test can tell them apart.
    async fn find_version(self: &Arc<Self>, draft: &mut Draft<'_>, kernel: &Arc<Loaded>) {
        const KEY: &str = "KernArgsVersion";
        if !draft.is_assumed(KEY) || draft.get(Section::Support, KEY) != Some(2.into()) {
            return;
        }
        let mut overrides = overrides_of(&open_multiples(draft));
        if self.passes_with(kernel, overrides.clone()).await {
            return;
        }
        overrides.push(Override {
            key: KEY.to_owned(),
            value: 1.0,
        });
        if self.passes_with(kernel, overrides).await {
            draft.assume_instead(KEY, 1, "wavebench test passes with it, and fails with 2");
        }
    }

    /// Starts from the strictest multiples, and loosens each as far as the test passes.
    async fn find_multiples(self: &Arc<Self>, draft: &mut Draft<'_>, kernel: &Arc<Loaded>) {
        let mut multiples = open_multiples(draft);
        if multiples.is_empty() {
            return;
        }
        let mut doubt = "the least with which wavebench test passes";
        let mut loosest = multiples.clone();
        for multiple in &mut loosest {
            multiple.value = multiple.allowed[0];
        }
        if self.passes_with(kernel, overrides_of(&loosest)).await {
            multiples = loosest;
        } else if self.passes_with(kernel, overrides_of(&multiples)).await {
            for index in 0..multiples.len() {
                for value in multiples[index].allowed.clone() {
                    multiples[index].value = value;
                    if self.passes_with(kernel, overrides_of(&multiples)).await {
                        break;
                    }
                }
            }
        } else {
            doubt = "the strictest, since wavebench test could confirm none";
        }
        for multiple in multiples {
            draft.assume(Section::Top, multiple.key, multiple.value, doubt);
        }
    }

    async fn passes_with(self: &Arc<Self>, kernel: &Arc<Loaded>, overrides: Vec<Override>) -> bool {
        let request = Request {
            overrides,
            ..Request::default()
        };
        let verdicts = self.test_as_asked(kernel, &request).await;
        verdicts
            .first()
            .is_some_and(|verdict| verdict.status == Status::Pass)
    }
}

fn overrides_of(multiples: &[Multiple]) -> Vec<Override> {
    let mut overrides = Vec::new();
    for multiple in multiples {
        overrides.push(Override {
            key: multiple.key.to_owned(),
            value: multiple.value as f64,
        });
    }
    overrides
}

/// Each starts at its strictest.
fn open_multiples(draft: &Draft<'_>) -> Vec<Multiple> {
    let keys = SIZE_MULTIPLES.iter();
    keys.filter_map(|key| open_multiple(draft, key)).collect()
}

fn open_multiple(draft: &Draft<'_>, key: &'static str) -> Option<Multiple> {
    if draft.get(Section::Top, key).is_some() {
        return None;
    }
    let choices = draft.table.parameters.get(key)?.values()?.choices();
    let mut allowed: Vec<i64> = choices
        .iter()
        .filter_map(|text| text.parse().ok())
        .collect();
    allowed.sort_unstable();
    Some(Multiple {
        key,
        value: *allowed.last()?,
        allowed,
    })
}
