//! Finds the two sides of a comparison.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use super::{Mirror, Workspace, is_built};
use crate::driver::{Driver, LibraryId, Loaded};
use crate::inspect::{BuiltKernel, Comparison, KernelChange, pair_up};
use crate::jobs::{blocking, in_parallel};

/// What a kernel or a library is compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Baseline {
    #[default]
    Head,
    LastBuild,
    File(PathBuf),
}

pub(super) struct Side {
    name: String,
    kernels: Vec<BuiltKernel>,
    source: Option<Arc<Loaded>>,
    file_bytes: Option<u64>,
}

async fn compare_pair(
    driver: Arc<Driver>,
    pair: [Option<BuiltKernel>; 2],
    sources: [Option<Arc<Loaded>>; 2],
) -> Result<Option<KernelChange>> {
    let code = match &pair {
        [Some(old), Some(new)] if old.code() != new.code() => {
            let both = tokio::try_join!(
                driver.disassemble(old, sources[0].as_ref()),
                driver.disassemble(new, sources[1].as_ref())
            );
            Some(
                both.map_err(|cause| anyhow!("cannot disassemble {}: {cause}", new.name()))?
                    .into(),
            )
        }
        _ => None,
    };
    Ok(blocking(move || KernelChange::new(&pair, code)).await)
}

impl Workspace {
    pub(super) async fn source_side(&self, loaded: Arc<Loaded>, name: String) -> Result<Side> {
        let kernels = self
            .driver
            .kernels_of(&loaded)
            .await
            .map_err(|cause| anyhow!("cannot compare {name}: {cause}"))?;
        if kernels.is_empty() {
            bail!("cannot compare {name}: it has no .amdhsa_kernel descriptor");
        }
        Ok(Side {
            name,
            kernels,
            source: Some(loaded),
            file_bytes: None,
        })
    }

    async fn side(&self, path: &Path) -> Result<Side> {
        let name = path.display().to_string();
        if !is_built(path) {
            return self.source_side(self.driver.load(path).await, name).await;
        }
        let root = self.inspect(path).await?.root;
        Ok(Side {
            name,
            kernels: root.kernels().into_iter().cloned().collect(),
            source: None,
            file_bytes: Some(root.size()),
        })
    }

    /// The newest code object in the output folder that a kernel goes into.
    pub(super) fn last_build_of(&self, loaded: &Loaded, counts_alone: bool) -> Result<PathBuf> {
        let target = loaded.targets.first().context("it names no target")?;
        let alone = counts_alone.then(|| LibraryId::named(target, &loaded.kernel.name));
        let paths = loaded
            .libraries(target)
            .into_iter()
            .chain(alone)
            .map(|id| self.out_folder().join(id.relative_path()));
        let newest = paths
            .filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
            .max();
        let advice = if self.settings().out.is_none() {
            "; --out names another folder"
        } else {
            ""
        };
        let missing = || {
            format!(
                "{} has not been built into {}{advice}",
                loaded.kernel.name,
                self.out_folder().display()
            )
        };
        Ok(newest.with_context(missing)?.1)
    }

    /// With `only`, just the kernels whose names hold that.
    pub async fn compare(
        &self,
        baseline: &Baseline,
        new: &Path,
        only: Option<&str>,
    ) -> Result<Comparison> {
        self.compare_side(baseline, self.side(new).await?, only)
            .await
    }

    pub(super) async fn compare_side(
        &self,
        baseline: &Baseline,
        mut new: Side,
        only: Option<&str>,
    ) -> Result<Comparison> {
        let mut old = match (baseline, &new.source) {
            (Baseline::File(path), _) => self.side(path).await?,
            (Baseline::LastBuild, Some(loaded)) => {
                self.side(&self.last_build_of(loaded, true)?).await?
            }
            (Baseline::Head, Some(loaded)) => {
                let paths = [loaded.path().to_owned()];
                let mirror = blocking(move || Mirror::of_head(&paths)).await?;
                let copy = mirror
                    .roots()
                    .pop()
                    .context("git's HEAD does not hold it")?;
                let committed = self
                    .driver
                    .load_from_git(mirror.tree, copy, loaded.settings.clone())
                    .await;
                self.source_side(
                    committed,
                    format!("{} in git's HEAD", loaded.path().display()),
                )
                .await?
            }
            (_, None) => bail!(
                "{} is no source; name a second file to compare it with",
                new.name
            ),
        };
        for side in [&mut old, &mut new] {
            side.kernels
                .retain(|kernel| only.is_none_or(|part| kernel.name().contains(part)));
        }
        if old.kernels.is_empty() && new.kernels.is_empty() {
            bail!(
                "neither side has a kernel{}",
                only.map(|part| format!(" with {part} in its name"))
                    .unwrap_or_default()
            );
        }
        // A source is compared with its own kernel in a library.
        let is_mixed = old.source.is_some() != new.source.is_some();
        let (source, library) = if old.source.is_some() {
            (&old, &mut new)
        } else {
            (&new, &mut old)
        };
        if is_mixed && library.kernels.len() > 1 {
            library
                .kernels
                .retain(|kernel| source.kernels.iter().any(|own| own.name() == kernel.name()));
        }
        let rest = |side: &Side| -> HashSet<_> {
            side.kernels
                .iter()
                .filter_map(|kernel| kernel.object.rest)
                .collect()
        };
        // A library's rest is that of all its sources.
        let differs_outside_kernels = !is_mixed && rest(&old) != rest(&new);
        let (sources, file_bytes) = (
            [old.source, new.source],
            old.file_bytes.zip(new.file_bytes).map(Into::into),
        );
        let jobs = pair_up(old.kernels, new.kernels)
            .into_iter()
            .map(|pair| compare_pair(self.driver.clone(), pair, sources.clone()));
        let changes = in_parallel(self.settings().jobs, jobs.collect())
            .await
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let unchanged = changes.iter().filter(|change| change.is_none()).count();
        Ok(Comparison {
            old: old.name,
            new: new.name,
            file_bytes,
            unchanged,
            differs_outside_kernels,
            kernels: changes.into_iter().flatten().collect(),
        })
    }
}
