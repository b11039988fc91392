//! Finds the two sides of a comparison, and compares their kernels.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{Driver, GitCheckout, LibraryId, Loaded, is_built};
use crate::dataflow::Dataflow;
use crate::inspect::{BuiltKernel, Comparison, KernelChange, pair_up};
use crate::jobs::{blocking, in_parallel};

/// What a kernel or a library is compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Baseline {
    #[default]
    Head,
    /// The newest code object in the output folder `out` that holds the kernel.
    LastBuild {
        out: PathBuf,
    },
    File(PathBuf),
}

#[derive(Default)]
struct Side {
    name: String,
    kernels: Vec<BuiltKernel>,
    source: Option<Arc<Loaded>>,
    file_bytes: Option<u64>,
}

impl Side {
    /// A source is compared with its own kernels in a library, and not with all of them.
    fn narrow_to(&mut self, source: &Self) {
        if self.kernels.len() > 1 {
            self.kernels
                .retain(|kernel| source.kernels.iter().any(|own| own.name() == kernel.name()));
        }
    }

    fn differs_outside_kernels(&self, other: &Self) -> bool {
        let hashes_of = |side: &Self| -> HashSet<_> {
            side.kernels
                .iter()
                .filter_map(|kernel| kernel.object.rest)
                .collect()
        };
        hashes_of(self) != hashes_of(other)
    }
}

impl Driver {
    /// With `only`, just the kernels whose names hold that text are compared.
    pub async fn compare_file(
        self: &Arc<Self>,
        baseline: &Baseline,
        path: &Path,
        only: Option<&str>,
    ) -> Result<Comparison> {
        let new = self.side(path).await?;
        self.compare(baseline, new, only).await
    }

    /// `name` is what the result calls the source.
    pub async fn compare_source(
        self: &Arc<Self>,
        baseline: &Baseline,
        loaded: Arc<Loaded>,
        name: String,
    ) -> Result<Comparison> {
        let new = self.source_side(loaded, name).await?;
        self.compare(baseline, new, None).await
    }

    /// The newest of the libraries in `out` that the kernel goes into.
    pub fn last_library_of(&self, loaded: &Loaded, out: &Path) -> Result<PathBuf> {
        let target = loaded.targets.first().context("it names no target")?;
        self.newest_built(loaded, &loaded.libraries(target), out)
    }

    /// As [`Self::last_library_of`], but a build of the kernel alone counts too.
    fn last_build_of(&self, loaded: &Loaded, out: &Path) -> Result<PathBuf> {
        let target = loaded.targets.first().context("it names no target")?;
        let mut libraries = loaded.libraries(target);
        libraries.push(LibraryId::named(target, &loaded.kernel.name));
        self.newest_built(loaded, &libraries, out)
    }

    fn newest_built(
        &self,
        loaded: &Loaded,
        libraries: &[LibraryId],
        out: &Path,
    ) -> Result<PathBuf> {
        let mut built = Vec::new();
        for id in libraries {
            let path = out.join(id.relative_path());
            if let Ok(time) = path.metadata().and_then(|metadata| metadata.modified()) {
                built.push((time, path));
            }
        }
        if let Some((_, newest)) = built.into_iter().max() {
            return Ok(newest);
        }
        let advice = match self.settings.out {
            Some(_) => "",
            None => "; --out names another folder",
        };
        bail!(
            "{} has not been built into {}{advice}",
            loaded.kernel.name,
            out.display()
        )
    }

    async fn source_side(&self, loaded: Arc<Loaded>, name: String) -> Result<Side> {
        let kernels = self
            .kernels_of(&loaded)
            .await
            .with_context(|| format!("cannot compare {name}"))?;
        ensure!(
            !kernels.is_empty(),
            "cannot compare {name}: it has no .amdhsa_kernel descriptor"
        );
        Ok(Side {
            name,
            kernels,
            source: Some(loaded),
            file_bytes: None,
        })
    }

    async fn side(self: &Arc<Self>, path: &Path) -> Result<Side> {
        let name = path.display().to_string();
        if !is_built(path) {
            return self.source_side(self.load(path).await, name).await;
        }
        let root = self.inspect(path).await?.root;
        Ok(Side {
            name,
            kernels: root.kernels().into_iter().cloned().collect(),
            source: None,
            file_bytes: Some(root.size()),
        })
    }

    /// Loads the kernel as git's HEAD holds it.
    pub async fn committed(self: &Arc<Self>, loaded: &Loaded) -> Result<Arc<Loaded>> {
        let paths = [loaded.path().to_owned()];
        let checkout = blocking(move || GitCheckout::of_head(&paths)).await?;
        let copy = checkout
            .roots()
            .pop()
            .context("git's HEAD does not hold it")?;
        Ok(self
            .load_from_git(checkout.tree, copy, loaded.settings.clone())
            .await)
    }

    async fn committed_side(self: &Arc<Self>, loaded: &Loaded) -> Result<Side> {
        let committed = self.committed(loaded).await?;
        let name = format!("{} in git's HEAD", loaded.path().display());
        self.source_side(committed, name).await
    }

    async fn compare(
        self: &Arc<Self>,
        baseline: &Baseline,
        new: Side,
        only: Option<&str>,
    ) -> Result<Comparison> {
        let old = match (baseline, &new.source) {
            (Baseline::File(path), _) => self.side(path).await?,
            (Baseline::LastBuild { out }, Some(loaded)) => {
                self.side(&self.last_build_of(loaded, out)?).await?
            }
            (Baseline::Head, Some(loaded)) => self.committed_side(loaded).await?,
            (_, None) => bail!(
                "{} is no source; name a second file to compare it with",
                new.name
            ),
        };
        self.compare_sides(old, new, only).await
    }

    /// A source that is absent has no kernels.
    pub(super) async fn compare_sources(
        self: &Arc<Self>,
        old: Option<&Arc<Loaded>>,
        new: Option<&Arc<Loaded>>,
    ) -> Result<Comparison> {
        let side = async |loaded: Option<&Arc<Loaded>>, name: &str| match loaded {
            Some(loaded) => self.source_side(loaded.clone(), name.to_owned()).await,
            None => Ok(Side::default()),
        };
        let new = side(new, "the new text").await?;
        let old = side(old, "the old text").await?;
        self.compare_sides(old, new, None).await
    }

    async fn compare_sides(
        self: &Arc<Self>,
        mut old: Side,
        mut new: Side,
        only: Option<&str>,
    ) -> Result<Comparison> {
        if let Some(part) = only {
            old.kernels.retain(|kernel| kernel.name().contains(part));
            new.kernels.retain(|kernel| kernel.name().contains(part));
        }
        if old.kernels.is_empty() && new.kernels.is_empty() {
            match only {
                Some(part) => bail!("neither side has a kernel with {part} in its name"),
                None => bail!("neither side has a kernel"),
            }
        }
        // What lies outside a library's kernels comes from all its sources, so it cannot be
        // compared with one of them.
        let mut differs_outside_kernels = false;
        match (&old.source, &new.source) {
            (Some(_), None) => new.narrow_to(&old),
            (None, Some(_)) => old.narrow_to(&new),
            _ => differs_outside_kernels = old.differs_outside_kernels(&new),
        }

        let sources = [old.source, new.source];
        let mut jobs = Vec::new();
        for pair in pair_up(old.kernels, new.kernels) {
            jobs.push(self.clone().compare_pair(pair, sources.clone()));
        }
        let mut comparison = Comparison {
            old: old.name,
            new: new.name,
            file_bytes: old.file_bytes.zip(new.file_bytes).map(Into::into),
            unchanged: 0,
            differs_outside_kernels,
            kernels: Vec::new(),
        };
        for change in in_parallel(self.settings.jobs, jobs).await {
            match change? {
                Some(change) => comparison.kernels.push(change),
                None => comparison.unchanged += 1,
            }
        }
        Ok(comparison)
    }

    async fn compare_pair(
        self: Arc<Self>,
        pair: [Option<BuiltKernel>; 2],
        [old_source, new_source]: [Option<Arc<Loaded>>; 2],
    ) -> Result<Option<KernelChange>> {
        let mut code = None;
        if let [Some(old), Some(new)] = &pair
            && old.code() != new.code()
        {
            let old_code = self.disassemble(old, old_source.as_ref());
            let new_code = self.disassemble(new, new_source.as_ref());
            let both = tokio::try_join!(old_code, new_code)
                .with_context(|| format!("cannot disassemble {}", new.name()))?;
            code = Some(both.into());
        }
        let dataflow = match &pair {
            [Some(old), Some(new)] => {
                self.dataflow_between([old, new], [old_source, new_source])
                    .await
            }
            _ => Dataflow::unknown("only one side has this kernel"),
        };
        Ok(blocking(move || KernelChange::new(&pair, code, dataflow)).await)
    }
}
