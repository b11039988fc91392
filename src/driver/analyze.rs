//! Analyzes sources and built files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use super::prebuilt::{move_to_built_file, stand_in};
use super::{Driver, Loaded, is_built};
use crate::analysis::Analysis;
use crate::diagnostic::Location;
use crate::inspect::BuiltKernel;
use crate::isa::Target;
use crate::jobs::{blocking, in_parallel};
use crate::program::{Decoded, Subject};
use crate::rules;
use crate::rules::policy::{self, Suppressions};

impl Loaded {
    /// Analyzes each kernel of `decoded`, which is this file's code for `target`.
    pub fn analyze(&self, target: &Target, decoded: &Decoded) -> Vec<Analysis> {
        let mut analyses = Analysis::all(&self.subject(target, decoded), &self.suppressions);
        for analysis in &mut analyses {
            self.apply_policy(&mut analysis.hints);
        }
        analyses
    }
}

fn render_all<T>(
    path: &Path,
    analyses: Result<Vec<Analysis>>,
    render: impl Fn(&Path, &Analysis) -> T,
) -> Result<Vec<T>> {
    let analyses = analyses.with_context(|| format!("cannot analyze {}", path.display()))?;
    Ok(analyses
        .iter()
        .map(|analysis| render(path, analysis))
        .collect())
}

impl Driver {
    /// Returns what `render` makes of each analysis, since those of a folder are too large to hold.
    pub async fn analyze_files<T: Send + 'static>(
        self: &Arc<Self>,
        paths: &[PathBuf],
        render: impl Fn(&Path, &Analysis) -> T + Copy + Send + Sync + 'static,
    ) -> Vec<Result<Vec<T>>> {
        let (built, sources): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| is_built(path));
        let analyze_source = move |driver: Arc<Self>, loaded: Arc<Loaded>| async move {
            render_all(loaded.path(), driver.analyze(&loaded).await, render)
        };
        let mut results = self.map_kernels(&sources, analyze_source).await;
        for path in built {
            let inspection = match self.inspect(&path).await {
                Ok(inspection) => inspection,
                Err(error) => {
                    results.push(Err(error));
                    continue;
                }
            };
            // The kernels of a damaged part would otherwise be left out in silence.
            for found in &inspection.findings {
                if found.rule == rules::file::RULE.name {
                    let path = path.display();
                    results.push(Err(anyhow!("in {path}, {}", found.message)));
                }
            }
            let mut jobs = Vec::new();
            for part in inspection.root.all() {
                let Some(kernel) = part.kernel() else {
                    continue;
                };
                let analyzing = self
                    .clone()
                    .analyze_built(kernel.clone(), inspection.location_of(part));
                let path = path.clone();
                jobs.push(async move { render_all(&path, analyzing.await, render) });
            }
            results.extend(in_parallel(self.settings.jobs, jobs).await);
        }
        results
    }

    /// Analyzes each kernel of the file for each of its targets.
    pub(super) async fn analyze(&self, loaded: &Arc<Loaded>) -> Result<Vec<Analysis>> {
        // This fails for a file that is unreadable or has no target, and says which.
        loaded.first_target()?;
        let mut analyses = Vec::new();
        for target in &loaded.targets {
            let object = self.object_for(loaded, target).await?;
            let decoded = self.decode_with_lines(&object).await?;
            let loaded = loaded.with_includes(object.loaded.includes.clone());
            let target = target.clone();
            analyses.extend(blocking(move || loaded.analyze(&target, &decoded)).await);
        }
        ensure!(
            !analyses.is_empty(),
            "it has no kernel with a descriptor and code"
        );
        Ok(analyses)
    }

    pub async fn analyze_built(
        self: Arc<Self>,
        kernel: BuiltKernel,
        location: Location,
    ) -> Result<Vec<Analysis>> {
        let settings = self.settings_for(&location.file);
        let decoded = self
            .decode_with_callees(&kernel)
            .await
            .with_context(|| kernel.name().to_owned())?;
        blocking(move || {
            let stand_in = stand_in(&kernel);
            let target = kernel.target().context("its processor is not known")?;
            let subject = Subject::new(&stand_in, &[], None, target, &decoded);
            let no_suppressions = Suppressions::default();
            let mut analyses = Analysis::all(&subject, &no_suppressions);
            for analysis in &mut analyses {
                move_to_built_file(&mut analysis.hints, &location);
                policy::apply(&mut analysis.hints, &settings.rules, &no_suppressions);
            }
            Ok(analyses)
        })
        .await
    }
}
