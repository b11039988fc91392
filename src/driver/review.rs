//! Reviews the kernels that differ between two sets of sources.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{Baseline, Driver, LaunchChoice, Loaded, is_built};
use crate::dataflow::Dataflow;
use crate::diagnostic::{Diagnostic, new_since};
use crate::gemm::{Extent, Request, Status, Verdict};
use crate::inspect::{ChangeStatus, Comparison, KernelChange, Measures, Review};
use crate::rules;
use crate::rules::running::not_run;

/// One version of a file. It may lie in a scratch folder.
#[derive(Clone)]
pub struct ReviewedFile {
    pub loaded: Arc<Loaded>,
    pub shown: PathBuf,
}

impl ReviewedFile {
    fn move_back(&self, findings: &mut [Diagnostic]) {
        let shown = |path: &Path| {
            if path == self.loaded.path() {
                return self.shown.clone();
            }
            self.shown.with_file_name(self.loaded.path_for_cache(path))
        };
        for finding in findings {
            finding.move_files(&shown);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Nothing is launched.
    Read,
    Run,
}

#[derive(Default)]
pub struct FileReview {
    pub kernels: Vec<KernelChange>,
    pub unchanged: usize,
    pub differs_outside_kernels: bool,
}

/// What is found out about one version.
#[derive(Default)]
struct Examined {
    findings: Vec<Diagnostic>,
    /// Each kernel of the file is here with its name. The one that Tensile launches is first.
    measures: Vec<(String, Measures)>,
    verdict: Option<Verdict>,
}

impl Examined {
    fn has_failed(&self) -> bool {
        self.verdict
            .as_ref()
            .is_some_and(|verdict| verdict.status == Status::Fail)
    }

    /// A lone kernel may have had another name.
    fn measures_of(&self, name: &str) -> Measures {
        let is_lone = self.measures.len() == 1;
        let found = self.measures.iter().find(|(own, _)| is_lone || own == name);
        found
            .map(|(_, measures)| measures.clone())
            .unwrap_or_default()
    }
}

impl Driver {
    /// As [`Self::compare_file`], with a review if both sides are sources.
    pub async fn review_file(
        self: &Arc<Self>,
        baseline: &Baseline,
        path: &Path,
        only: Option<&str>,
        effort: Effort,
    ) -> Result<Comparison> {
        let mut comparison = self.compare_file(baseline, path, only).await?;
        if comparison.kernels.is_empty() || is_built(path) {
            return Ok(comparison);
        }
        let loaded = self.load(path).await;
        let (old_loaded, old_path) = match baseline {
            Baseline::Head => (self.committed(&loaded).await?, path),
            Baseline::File(old) if !is_built(old) => (self.load(old).await, old.as_path()),
            Baseline::File(_) | Baseline::LastBuild { .. } => return Ok(comparison),
        };
        let old = ReviewedFile {
            loaded: old_loaded,
            shown: old_path.to_owned(),
        };
        let new = ReviewedFile {
            loaded,
            shown: path.to_owned(),
        };
        self.add_reviews(&mut comparison.kernels, Some(&old), Some(&new), effort)
            .await;
        Ok(comparison)
    }

    /// This never fails: a text that does not assemble is reviewed for its findings.
    pub async fn review_pair(
        self: &Arc<Self>,
        old: Option<&ReviewedFile>,
        new: Option<&ReviewedFile>,
        effort: Effort,
    ) -> FileReview {
        let Some(named) = new.or(old) else {
            return FileReview::default();
        };
        let name = &named.loaded.kernel.name;
        let status = match (old, new) {
            (None, _) => ChangeStatus::Added,
            (_, None) => ChangeStatus::Removed,
            _ => ChangeStatus::Changed,
        };
        let [old_loaded, new_loaded] = [old, new].map(|file| Some(&file?.loaded));
        let mut result = FileReview::default();
        match self.compare_sources(old_loaded, new_loaded).await {
            Ok(comparison) => {
                result.kernels = comparison.kernels;
                result.unchanged = comparison.unchanged;
                result.differs_outside_kernels =
                    comparison.differs_outside_kernels && status == ChangeStatus::Changed;
            }
            Err(_) if old_loaded.map(|old| old.hash) == new_loaded.map(|new| new.hash) => {}
            Err(cause) => {
                let dataflow = Dataflow::unknown(format!("{cause:#}"));
                result
                    .kernels
                    .push(KernelChange::without_code(name, status, dataflow));
            }
        }
        if !result.kernels.is_empty() {
            self.add_reviews(&mut result.kernels, old, new, effort)
                .await;
            return result;
        }

        // The same code may have a new name or other findings, and need not be run for that.
        let mut same = [KernelChange::without_code(name, status, Dataflow::SAME)];
        self.add_reviews(&mut same, old, new, Effort::Read).await;
        if let Some(review) = &same[0].review
            && (review.is_renamed()
                || !review.new_findings.is_empty()
                || !review.mended_findings.is_empty())
        {
            result.unchanged = result.unchanged.saturating_sub(1);
            result.kernels.extend(same);
        }
        result
    }

    /// The findings are those of the whole file, and go with the first of its kernels.
    async fn add_reviews(
        self: &Arc<Self>,
        kernels: &mut [KernelChange],
        old: Option<&ReviewedFile>,
        new: Option<&ReviewedFile>,
        effort: Effort,
    ) {
        let Some(new) = new else {
            for kernel in kernels {
                kernel.review = Some(Review {
                    old_file: old.map(|file| file.shown.clone()),
                    ..Review::default()
                });
            }
            return;
        };
        let before = match old {
            Some(old) => self.examine(old, effort).await,
            None => Examined::default(),
        };
        let after = self.examine(new, effort).await;
        let mut new_findings = new_since(&before.findings, &after.findings);
        let mut mended_findings = Vec::new();
        // Without code, most rules have seen nothing.
        if !after.measures.is_empty() {
            mended_findings = new_since(&after.findings, &before.findings);
        }
        let is_of_test = |found: &Diagnostic| found.is_of_any(rules::running::RULES);
        // The test ends at its first failure, and so has not seen whether an old one is gone.
        if after.has_failed() {
            mended_findings.retain(|found| !is_of_test(found));
        }
        if let Some(old) = old
            && before.has_failed()
            && after.has_failed()
            && !new_findings.iter().any(is_of_test)
        {
            new_findings.extend(self.hidden_failure(old, new).await);
        }
        if let Some(verdict) = &after.verdict {
            let mut notes = note_on_changes(kernels, &new.loaded, verdict);
            new.move_back(&mut notes);
            new_findings.extend(notes);
        }
        for kernel in kernels {
            kernel.review = Some(Review {
                old_file: old.map(|file| file.shown.clone()),
                file: Some(new.shown.clone()),
                old: before.measures_of(&kernel.name),
                new: after.measures_of(&kernel.name),
                new_findings: std::mem::take(&mut new_findings),
                mended_findings: std::mem::take(&mut mended_findings),
            });
        }
    }

    /// Returns a note if the code has changed where no case ran. `verdict` is that of `new`.
    pub async fn untested_change(
        self: &Arc<Self>,
        old: &Arc<Loaded>,
        new: &Arc<Loaded>,
        verdict: &Verdict,
    ) -> Vec<Diagnostic> {
        let coverage = verdict.coverage.as_ref();
        if coverage.is_none_or(|coverage| coverage.never_ran.is_empty()) {
            return Vec::new();
        }
        match self.compare_sources(Some(old), Some(new)).await {
            Ok(comparison) => note_on_changes(&comparison.kernels, new, verdict),
            // An old text that does not assemble has no code to compare with.
            Err(_) => Vec::new(),
        }
    }

    /// Returns the errors of the first case that only `old` passes.
    async fn hidden_failure(
        self: &Arc<Self>,
        old: &ReviewedFile,
        new: &ReviewedFile,
    ) -> Vec<Diagnostic> {
        let request = |extent| Request {
            extent,
            ..Request::default()
        };
        let all_cases = request(Extent::PastFailures);
        let before = self.test_as_asked(&old.loaded, &all_cases).await;
        let passed_cases = request(Extent::passed_in(&before));
        let now = self.test_as_asked(&new.loaded, &passed_cases).await;
        let Some(verdict) = now.into_iter().next() else {
            return Vec::new();
        };
        let mut errors = verdict.diagnostics;
        errors.retain(Diagnostic::is_error);
        new.move_back(&mut errors);
        errors
    }

    async fn examine(self: &Arc<Self>, file: &ReviewedFile, effort: Effort) -> Examined {
        let loaded = &file.loaded;
        let mut examined = Examined {
            findings: self.check(loaded).await.diagnostics,
            ..Examined::default()
        };
        for analysis in self.analyze(loaded).await.unwrap_or_default() {
            examined
                .measures
                .push((analysis.name.clone(), Measures::of(&analysis)));
        }
        if effort == Effort::Run
            && let Some((name, measures)) = examined.measures.first_mut()
        {
            if let Ok(runnable) = self.runnable_text(loaded, Some(name)).await
                && let Ok(profiled) = runnable.profile(LaunchChoice::default(), false).await
                && profiled.stop.is_none()
            {
                measures.add_profile(&profiled.profile);
            }
            if let Some(verdict) = self.test(loaded).await.into_iter().next() {
                measures.test = Some(verdict.status);
                // A wait that the check has missed already stands once.
                let mut errors = verdict.diagnostics.clone();
                let is_known = |found: &Diagnostic| {
                    let mut known = examined.findings.iter();
                    known.any(|one| one.rule == found.rule && one.location == found.location)
                };
                errors.retain(|found| found.is_error() && !is_known(found));
                examined.findings.extend(errors);
                examined.verdict = Some(verdict);
            }
        }
        file.move_back(&mut examined.findings);
        examined
    }
}

/// A pass says nothing of changed code that no case has run.
fn note_on_changes(kernels: &[KernelChange], new: &Loaded, verdict: &Verdict) -> Vec<Diagnostic> {
    let Some(coverage) = &verdict.coverage else {
        return Vec::new();
    };
    let mut changed = Vec::new();
    for kernel in kernels {
        if kernel.status == ChangeStatus::Changed {
            changed.extend(kernel.changed_lines());
        }
    }
    let note = not_run::of_change(&new.kernel.source, &changed, &coverage.never_ran);
    let mut notes = Vec::from_iter(note);
    new.apply_policy(&mut notes);
    notes
}
