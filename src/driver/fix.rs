//! Applies the fixes that findings carry, until none is left.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Driver, Loaded};
use crate::diagnostic::{Diagnostic, Rule};
use crate::jobs::blocking;
use crate::rules;
use crate::store;
use crate::text::{Edit, apply_edits, count};

/// One fix can bring the next finding to light, and only so many of a rule are shown at once.
const MAX_ROUNDS: usize = 40;

/// Which fixes are applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixes {
    Safe,
    /// This includes the fixes after which the kernel may mean something else.
    All,
    Hints,
}

/// What came of fixing some files.
#[derive(Debug, Default)]
pub struct Fixed {
    /// The rule of each fix that was written.
    rules: Vec<String>,
    files: usize,
    pub failures: Vec<anyhow::Error>,
}

impl Fixed {
    pub fn summary(&self) -> String {
        let findings = count(self.rules.len(), "finding");
        let mut summary = format!("fixed {findings} in {}", count(self.files, "file"));
        let mut rules = self.rules.clone();
        rules.sort();
        rules.dedup();
        if !rules.is_empty() {
            summary += &format!(": {}", rules.join(", "));
        }
        summary
    }
}

/// Fixes that can be made together, since none touches another.
#[derive(Default)]
struct Round {
    /// The rule of each fix.
    rules: Vec<String>,
    edits: Vec<Edit>,
}

impl Round {
    fn of(diagnostics: &[Diagnostic], which: Fixes, rules: &[&Rule]) -> Self {
        let mut round = Self::default();
        for diagnostic in diagnostics {
            let Some(fix) = &diagnostic.fix else { continue };
            let is_allowed = which == Fixes::All || !fix.changes_meaning;
            if is_allowed
                && diagnostic.is_of_any(rules)
                && !fix.edits.is_empty()
                && !fix.edits.iter().any(|edit| round.touches(edit))
            {
                round.rules.push(diagnostic.rule.to_string());
                round.edits.extend(fix.edits.iter().cloned());
            }
        }
        round
    }

    fn touches(&self, edit: &Edit) -> bool {
        self.edits.iter().any(|other| {
            let overlaps = edit.span.start < other.span.end && other.span.start < edit.span.end;
            overlaps || edit.span.start == other.span.start
        })
    }
}

/// Whether the assembler or the YAML reader refuses the text.
fn is_broken(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|found| {
        let is_syntax =
            found.rule == rules::assembler::RULE.name || rules::config::is_about_yaml(found);
        is_syntax && found.is_error()
    })
}

impl Driver {
    /// With no `rules`, all count.
    pub async fn fix_files(
        self: &Arc<Self>,
        kernels: &[PathBuf],
        which: Fixes,
        rules: &[&'static Rule],
    ) -> Fixed {
        let rules = rules.to_vec();
        let outcomes = self.map_kernels(kernels, move |driver, loaded| {
            driver.fix_file(loaded, which, rules.clone())
        });
        let mut fixed = Fixed::default();
        for outcome in outcomes.await {
            match outcome {
                Ok(applied) if applied.is_empty() => {}
                Ok(applied) => {
                    fixed.files += 1;
                    fixed.rules.extend(applied);
                }
                Err(error) => fixed.failures.push(error),
            }
        }
        fixed
    }

    async fn fix_file(
        self: Arc<Self>,
        original: Arc<Loaded>,
        which: Fixes,
        rules: Vec<&'static Rule>,
    ) -> Result<Vec<String>> {
        let mut applied = Vec::new();
        if !original.is_readable {
            return Ok(applied);
        }
        let mut current = original.clone();
        let mut findings = self.findings_to_fix(&current, which).await;
        for _ in 0..MAX_ROUNDS {
            let round = Round::of(&findings, which, &rules);
            if round.edits.is_empty() {
                break;
            }
            let next = current.with_text(apply_edits(current.kernel.text(), &round.edits));
            let next_findings = self.findings_to_fix(&next, which).await;
            if is_broken(&next_findings) && !is_broken(&findings) {
                break;
            }
            applied.extend(round.rules);
            current = next;
            findings = next_findings;
        }
        if !applied.is_empty() {
            blocking(move || {
                let path = original.path();
                store::save(path, Some(original.hash), current.kernel.text().as_bytes())
                    .with_context(|| format!("{} was not fixed", path.display()))
            })
            .await?;
        }
        Ok(applied)
    }

    async fn findings_to_fix(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        which: Fixes,
    ) -> Vec<Diagnostic> {
        let mut findings = self.check(loaded).await.diagnostics;
        if which == Fixes::Hints {
            // The other findings stay, since they tell whether a fix has broken the text.
            for found in &mut findings {
                found.fix = None;
            }
            for analysis in self.analyze(loaded).await.unwrap_or_default() {
                findings.extend(analysis.hints);
            }
        }
        findings
    }
}
