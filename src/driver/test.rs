//! Tests GEMM kernels in the emulator, through the cache.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::check_cache::OWN_STAMP;
use super::object::{NoObject, Tools};
use super::test_job::{Job, not_run_because, untested};
use super::{Driver, Loaded, ShippedLaunches, assemble, is_built};
use crate::diagnostic::{self, Diagnostic, Location};
use crate::emulator::Cancel;
use crate::gemm::{Override, Request, ShippedLaunch, Verdict};
use crate::isa::Target;
use crate::jobs::{blocking, longest_first};
use crate::store::{self, Dependency, Key};
use crate::text::count;

/// Ends the launches of a job whose future is dropped.
#[derive(Default)]
pub(super) struct CancelOnDrop(pub Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.set();
    }
}

/// The paths in it are relative to the kernel's folder, so that a copy of the file shares it.
#[derive(Serialize, Deserialize)]
struct CachedVerdict {
    verdict: Verdict,
    dependencies: Vec<Dependency>,
}

fn key(loaded: &Arc<Loaded>, target: &Target, tools: &Tools, request: &Request) -> Key {
    let object = assemble::key(&loaded.as_checked(target), tools);
    let settings = &loaded.settings;
    Key::of(&(
        "verdict",
        object,
        target,
        loaded.path().file_name(),
        &settings.dialect.identity,
        Key::of_hashable(&settings.rules),
        request,
        *OWN_STAMP,
    ))
}

/// The verdicts for a file's targets, and what they depend on beside the file if that is known.
struct Tested {
    verdicts: Vec<Verdict>,
    dependencies: Option<Vec<Dependency>>,
}

impl Driver {
    /// Returns a verdict for each target of each file that `--arch` selects. `on_done` is called
    /// after each file.
    pub async fn test_files(
        self: &Arc<Self>,
        paths: &[PathBuf],
        request: &Request,
        shipped: &ShippedLaunches,
        on_done: impl Fn() + Clone + Send + 'static,
    ) -> Vec<Verdict> {
        let mut jobs = Vec::new();
        for path in paths {
            let driver = self.clone();
            let path = path.clone();
            let request = request.clone();
            let launches = shipped.get(&path).cloned().unwrap_or_default();
            let on_done = on_done.clone();
            jobs.push((store::size_of(&path), async move {
                let verdicts = if launches.is_empty() {
                    driver.test_file(&path, &request).await
                } else {
                    driver.test_launches(&path, &request, launches).await
                };
                on_done();
                verdicts
            }));
        }
        longest_first(self.kernels_at_once(), jobs).await.concat()
    }

    async fn test_launches(
        self: &Arc<Self>,
        path: &Path,
        request: &Request,
        launches: Vec<ShippedLaunch>,
    ) -> Vec<Verdict> {
        let mut by_target: Vec<Verdict> = Vec::new();
        for launch in launches {
            let mut earlier = std::mem::take(&mut by_target).into_iter();
            for verdict in self.test_as_shipped(path, request, launch).await {
                by_target.push(match earlier.next() {
                    Some(known) => known.and(verdict),
                    None => verdict,
                });
            }
        }
        by_target
    }

    async fn test_as_shipped(
        self: &Arc<Self>,
        path: &Path,
        request: &Request,
        launch: ShippedLaunch,
    ) -> Vec<Verdict> {
        let mut remark = format!(
            "it runs as in {} of logic files",
            count(launch.solutions.len(), "solution")
        );
        let sizes: usize = launch
            .solutions
            .iter()
            .map(|solution| solution.sizes.len())
            .sum();
        if sizes > 0 {
            remark += &format!(
                ", with {} from which whole tiles are dropped",
                count(sizes, "size")
            );
        }
        if !launch.overrides.is_empty() {
            let settings: Vec<String> = launch.overrides.iter().map(Override::setting).collect();
            remark += &format!("; the first has {}", settings.join(" "));
        }
        let shipped = Request {
            shipped: launch.solutions,
            shipped_overrides: launch.overrides,
            ..request.clone()
        };
        let mut verdicts = self.test_file(path, &shipped).await;
        for verdict in &mut verdicts {
            verdict.assumptions.push(remark.clone());
        }
        verdicts
    }

    async fn test_file(self: &Arc<Self>, path: &Path, request: &Request) -> Vec<Verdict> {
        if is_built(path) {
            let verdict = untested(&crate::kernel::name_of(path), path, None);
            let reason =
                "it is a built file; `wavebench lift` makes a source of one of its kernels"
                    .to_owned();
            return vec![not_run_because(verdict, Location::file(path), reason)];
        }
        let purpose = format!("test {}", Key::of(request).hex());
        if let Some(known) = self.cached_result(&purpose, path).await {
            return known;
        }
        let loaded = self.load(path).await;
        let tested = self.test_targets(&loaded, request).await;
        if let Some(dependencies) = &tested.dependencies
            && loaded.include_folder.still_holds(dependencies)
        {
            let targets: Vec<Target> = loaded.targets.iter().map(Target::as_checked).collect();
            self.cache_result(&purpose, &loaded, &targets, dependencies, &tested.verdicts)
                .await;
        }
        tested.verdicts
    }

    /// Tests a kernel whose text need not be saved, with cases of the test's choice.
    pub async fn test(self: &Arc<Self>, loaded: &Arc<Loaded>) -> Vec<Verdict> {
        self.test_as_asked(loaded, &Request::default()).await
    }

    pub async fn test_as_asked(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        request: &Request,
    ) -> Vec<Verdict> {
        self.test_targets(loaded, request).await.verdicts
    }

    async fn test_targets(self: &Arc<Self>, loaded: &Arc<Loaded>, request: &Request) -> Tested {
        let mut tested = Tested {
            verdicts: Vec::new(),
            dependencies: Some(Vec::new()),
        };
        if loaded.is_deselected() {
            return tested;
        }
        if let Err(cause) = loaded.first_target() {
            return Tested {
                verdicts: vec![self.without_object(loaded, None, &cause).await],
                dependencies: None,
            };
        }
        for target in &loaded.targets {
            let (mut verdict, dependencies) = self
                .test_target_through_cache(loaded, target, request)
                .await;
            loaded.apply_policy(&mut verdict.diagnostics);
            diagnostic::sort(&mut verdict.diagnostics);
            tested.verdicts.push(verdict);
            tested.dependencies = tested
                .dependencies
                .zip(dependencies)
                .map(|(known, more)| [known, more].concat());
        }
        tested
    }

    async fn test_target_through_cache(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        target: &Target,
        request: &Request,
    ) -> (Verdict, Option<Vec<Dependency>>) {
        let key = match self.checking_tools(target).await {
            Ok(tools) => key(loaded, target, &tools, request),
            Err(cause) => {
                return (
                    self.without_object(loaded, Some(target), &cause).await,
                    None,
                );
            }
        };
        if let Some((mut cached, _)) = self.cache.get::<CachedVerdict>(key)
            && loaded.include_folder.still_holds(&cached.dependencies)
        {
            cached.verdict.file = loaded.path().to_owned();
            for diagnostic in &mut cached.verdict.diagnostics {
                diagnostic.move_files(&|file| loaded.path_from_cache(file));
            }
            return (cached.verdict, Some(cached.dependencies));
        }
        let (verdict, dependencies) = self.test_target(loaded, target, request).await;
        if let Some(dependencies) = &dependencies
            && loaded.include_folder.still_holds(dependencies)
        {
            let mut cached = CachedVerdict {
                verdict: verdict.clone(),
                dependencies: dependencies.clone(),
            };
            for diagnostic in &mut cached.verdict.diagnostics {
                diagnostic.move_files(&|file| loaded.path_for_cache(file));
            }
            self.cache.put(key, &cached, &[]);
        }
        (verdict, dependencies)
    }

    async fn test_target(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        target: &Target,
        request: &Request,
    ) -> (Verdict, Option<Vec<Dependency>>) {
        let object = match self.object_for(loaded, target).await {
            Ok(object) => object,
            Err(cause) => {
                return (
                    self.without_object(loaded, Some(target), &cause).await,
                    None,
                );
            }
        };
        let prepared = async {
            anyhow::Ok((
                self.decode_with_lines(&object).await?,
                self.emulator_pool()?,
            ))
        };
        let (decoded, pool) = match prepared.await {
            Ok(prepared) => prepared,
            Err(cause) => {
                let verdict = untested(&loaded.kernel.name, loaded.path(), Some(target));
                return (
                    not_run_because(verdict, Location::file(loaded.path()), format!("{cause:#}")),
                    None,
                );
            }
        };
        let includes = &object.loaded.includes;
        let cancel = CancelOnDrop::default();
        let job = Job {
            loaded: loaded.with_includes(includes.clone()),
            target: target.clone(),
            decoded,
            request: request.clone(),
            pool,
            cancel: cancel.0.clone(),
        };
        (
            blocking(move || job.run()).await,
            includes.dependencies().map(<[_]>::to_vec),
        )
    }

    /// The errors are those that `check` gives, so that a kernel that does not build fails a gate.
    async fn without_object(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        target: Option<&Target>,
        cause: &NoObject,
    ) -> Verdict {
        let mut verdict = untested(&loaded.kernel.name, loaded.path(), target);
        verdict.diagnostics = self.check(loaded).await.diagnostics;
        verdict.diagnostics.retain(Diagnostic::is_error);
        if verdict.diagnostics.is_empty() {
            return not_run_because(verdict, Location::file(loaded.path()), cause.to_string());
        }
        verdict.reason = Some(cause.to_string());
        verdict
    }
}
