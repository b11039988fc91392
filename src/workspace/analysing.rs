use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::{Workspace, is_built};
use crate::analysis::Analysis;
use crate::driver::{Driver, Loaded};
use crate::jobs::in_parallel;

impl Workspace {
    /// What `keep` makes of each kernel's analysis, which is too large to hold for a whole folder.
    pub async fn analyse<T: Send + 'static>(
        &self,
        paths: &[PathBuf],
        keep: impl Fn(&Path, &Analysis) -> T + Clone + Send + Sync + 'static,
    ) -> Vec<Result<Vec<T>>> {
        let kept = move |path: &Path, all: Result<Vec<Analysis>, String>| {
            let all = all.map_err(|cause| anyhow!("cannot analyze {}: {cause}", path.display()))?;
            Ok(all.iter().map(|analysis| keep(path, analysis)).collect())
        };
        let (built, sources): (Vec<PathBuf>, Vec<PathBuf>) =
            paths.iter().cloned().partition(|path| is_built(path));
        let of_source = kept.clone();
        let analyse = move |driver: Arc<Driver>, loaded: Arc<Loaded>| {
            let kept = of_source.clone();
            async move { kept(loaded.path(), driver.analyse(&loaded).await) }
        };
        let mut results = self.for_each(&sources, analyse).await;
        for path in built {
            match self.inspect(&path).await {
                Ok(inspection) => {
                    let job = |part: &crate::inspect::Part| {
                        let (analysing, kept, path) = (
                            self.driver.clone().analyse_built(
                                part.kernel()?.clone(),
                                inspection.location_of(part),
                            ),
                            kept.clone(),
                            path.clone(),
                        );
                        Some(async move { kept(&path, analysing.await) })
                    };
                    results.extend(
                        in_parallel(
                            self.settings().jobs,
                            inspection.root.all().into_iter().filter_map(job).collect(),
                        )
                        .await,
                    );
                }
                Err(error) => results.push(Err(error)),
            }
        }
        results
    }
}
