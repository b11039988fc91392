//! A whole build: sort the kernels into libraries, then make each library that has no faulty kernel.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::assemble::{self, Assembled, CachedRun};
use super::library::Member;
use super::{
    BuildReport, Driver, Event, LibraryId, LibraryReport, Loaded, Observer, Outcome, Stage,
};
use crate::diagnostic::{self, Diagnostic, Location, Severity};
use crate::isa::Target;
use crate::jobs::{blocking, in_parallel, longest_first};
use crate::rules;
use crate::store::{self, Includes, Key, describe};
use crate::text::count;
use crate::toolchain::Toolchain;

#[derive(Clone, Debug)]
pub struct Request {
    /// In name order.
    pub kernels: Vec<PathBuf>,
    pub out: PathBuf,
    /// Each kernel gets a code object of its own name, and no library is touched.
    pub alone: bool,
    /// Each kernel is built for all of these, from a copy that names them.
    pub retarget: Vec<Target>,
}

/// A kernel in a library.
#[derive(Serialize, Deserialize)]
struct Unit {
    name: String,
    target: Target,
    /// Where the file names its target.
    location: Location,
    /// Of the text that was validated.
    hash: Key,
    /// Where the cache would have its object. Absent if the config has an error, which makes it of no use.
    object: Option<Key>,
    is_broken: bool,
    #[serde(skip)]
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Waiting,
    Assembled(Member),
    Faulty,
}

type Findings = Vec<Diagnostic>;
type Plan = (Vec<(LibraryId, Unit)>, Findings);

struct Build {
    driver: Arc<Driver>,
    request: Request,
    observer: Observer,
    scratch: tempfile::TempDir,
    scratch_files: AtomicUsize,
}

impl Driver {
    pub async fn build(
        self: &Arc<Self>,
        request: Request,
        observer: Observer,
    ) -> Result<BuildReport> {
        let scratch = super::scratch_folder().context("cannot make a scratch folder")?;
        let build = Arc::new(Build {
            driver: self.clone(),
            request,
            observer,
            scratch,
            scratch_files: AtomicUsize::new(0),
        });
        let mut report = BuildReport::default();
        let mut libraries: BTreeMap<LibraryId, Vec<Unit>> = BTreeMap::new();
        let planning = build
            .request
            .kernels
            .iter()
            .map(|path| build.clone().plan(path.clone()))
            .collect();
        for (units, findings) in in_parallel(self.settings.jobs, planning).await {
            report.diagnostics.extend(findings);
            for (id, unit) in units {
                libraries.entry(id).or_default().push(unit);
            }
        }
        let making = libraries
            .into_iter()
            .map(|(id, units)| build.clone().make(id, units))
            .collect();
        for (library, findings) in in_parallel(usize::MAX, making).await {
            report.libraries.push(library);
            report.diagnostics.extend(findings);
        }
        diagnostic::sort(&mut report.diagnostics);
        let embedding = self.settings.embed.clone();
        if let Some(file) = embedding
            .file
            .clone()
            .filter(|_| !build.request.alone && !report.libraries.is_empty() && report.succeeded())
        {
            let code_objects: Vec<PathBuf> = report
                .libraries
                .iter()
                .map(|library| library.path.clone())
                .collect();
            let chosen_by = self.settings.embed_chosen_by;
            let embed = move || {
                super::embed_files(&code_objects, &embedding, &file, chosen_by).map(|_| file)
            };
            let embedded = blocking(embed).await;
            report.embedded = Some(embedded.map_err(|error| format!("{error:#}")));
        }
        Ok(report)
    }
}

impl Build {
    fn libraries_of(&self, loaded: &Loaded, target: &Target) -> Vec<LibraryId> {
        if self.request.alone {
            vec![LibraryId::named(target, &loaded.kernel.name)]
        } else {
            loaded.libraries(target)
        }
    }

    /// Validates a kernel and takes what the cache has. Its text is not kept.
    async fn plan(self: Arc<Self>, path: PathBuf) -> Plan {
        let (mut units, findings) = if self.request.retarget.is_empty() {
            self.plan_as_it_is(&path).await
        } else {
            self.plan_copies(&path).await
        };
        for (_, unit) in &mut units {
            if unit.is_broken {
                unit.state = State::Faulty;
            } else if let Some(member) = self.cached_member(unit) {
                unit.state = State::Assembled(member);
            }
        }
        (units, findings)
    }

    fn cached_member(&self, unit: &Unit) -> Option<Member> {
        let (run, object) = self.driver.cache.get::<CachedRun>(unit.object?)?;
        // An object that came with messages takes the long way, which places them.
        if !run.output.is_empty() {
            return None;
        }
        let kernel = &unit.location.file;
        let includes = Includes::as_cached(&self.driver.include_folder(kernel), &run.dependencies)?;
        self.report_includes(kernel, &includes);
        self.member(kernel, &object).ok()
    }

    fn report_includes(&self, kernel: &Path, includes: &Includes) {
        if !includes.stamps.is_empty() {
            (self.observer)(Event::Included {
                kernel: kernel.to_owned(),
                files: includes.stamps.clone(),
            });
        }
    }

    async fn plan_as_it_is(&self, path: &Path) -> Plan {
        let purpose = if self.request.alone {
            "build alone"
        } else {
            "build"
        };
        if let Some(known) = self.driver.recall(purpose, path).await {
            return known;
        }
        let loaded = self.driver.load(path).await;
        let plan = self.plan_one(&loaded, Vec::new()).await;
        self.driver
            .remember(purpose, &loaded, loaded.targets.clone(), &[], &plan)
            .await;
        plan
    }

    async fn plan_copies(&self, path: &Path) -> Plan {
        let loaded = self.driver.load(path).await;
        if !loaded.is_readable {
            return self.plan_one(&loaded, Vec::new()).await;
        }
        let (mut units, mut findings) = (Vec::new(), Vec::new());
        for target in &self.request.retarget {
            let (original, moved) = (loaded.for_own_target(), self.copy_for(&loaded, target));
            let breaks = if moved.hash == loaded.hash {
                Vec::new()
            } else {
                self.driver.breaks(&original, &moved, target).await.0
            };
            let (more, found) = self.plan_one(&moved, breaks).await;
            units.extend(more);
            findings.extend(found);
        }
        (units, findings)
    }

    fn copy_for(&self, loaded: &Arc<Loaded>, target: &Target) -> Arc<Loaded> {
        if self.request.retarget.is_empty() {
            loaded.clone()
        } else {
            loaded.retargeted(target)
        }
    }

    async fn plan_one(&self, loaded: &Loaded, mut findings: Findings) -> Plan {
        if loaded.is_deselected() {
            return Default::default();
        }
        let is_broken = !loaded.is_readable || findings.iter().any(Diagnostic::is_error);
        findings.extend(loaded.diagnostics.iter().cloned());
        if loaded.targets.is_empty() && loaded.is_readable {
            findings
                .push_mut(rules::target::missing(&loaded.kernel))
                .severity(Severity::Error);
        }
        let mut units = Vec::new();
        for target in &loaded.targets {
            let toolchain = self.driver.toolchains.for_target(target).await;
            let object = toolchain
                .filter(|_| !loaded.diagnostics.iter().any(Diagnostic::is_error))
                .map(|toolchain| assemble::key(loaded, target, &toolchain));
            for id in self.libraries_of(loaded, target) {
                let (name, location) = (
                    loaded.kernel.name.clone(),
                    rules::target::location(&loaded.kernel),
                );
                let (target, hash, state) = (target.clone(), loaded.hash, State::Waiting);
                units.push((
                    id,
                    Unit {
                        name,
                        target,
                        location,
                        hash,
                        object,
                        is_broken,
                        state,
                    },
                ));
            }
        }
        (units, findings)
    }

    fn scratch_number(&self) -> usize {
        self.scratch_files.fetch_add(1, Ordering::Relaxed)
    }

    fn member(&self, source: &Path, object: &[u8]) -> std::io::Result<Member> {
        Member::stage(self.scratch.path(), self.scratch_number(), source, object)
    }

    fn stage(&self, assembled: Assembled, findings: &mut Findings) -> State {
        let loaded = assembled.loaded;
        self.report_includes(loaded.path(), &loaded.includes);
        findings.extend(assembled.diagnostics);
        let Some(object) = assembled
            .object
            .filter(|_| !loaded.diagnostics.iter().any(Diagnostic::is_error))
        else {
            return State::Faulty;
        };
        self.member(loaded.path(), &object)
            .map(State::Assembled)
            .unwrap_or_else(|error| {
                let message = format!(
                    "cannot write its object to {}: {}",
                    self.scratch.path().display(),
                    describe(&error)
                );
                findings.push(Diagnostic::new(
                    &rules::linker::RULE,
                    Location::file(loaded.path()),
                    message,
                ));
                State::Faulty
            })
    }

    async fn assemble(&self, unit: &mut Unit, toolchain: &Toolchain) -> Findings {
        let loaded = self.copy_for(&self.driver.load(&unit.location.file).await, &unit.target);
        let mut findings = Vec::new();
        unit.state = if loaded.hash == unit.hash {
            let assembled = self
                .driver
                .assemble(&loaded, &unit.target, toolchain, &self.observer)
                .await;
            self.stage(assembled, &mut findings)
        } else {
            findings.push(rules::file::unreadable(
                loaded.path(),
                "the file changed during the build; build again",
            ));
            State::Faulty
        };
        findings
    }

    async fn make(self: Arc<Self>, id: LibraryId, units: Vec<Unit>) -> (LibraryReport, Findings) {
        let path = self.request.out.join(id.relative_path());
        let kernels: Vec<String> = units.iter().map(|unit| unit.name.clone()).collect();
        let toolchain = self.driver.toolchains.for_target(&id.target).await;
        let mut findings = Vec::new();
        let outcome = match &toolchain {
            Some(toolchain) => match self
                .assemble_all(&id, units, toolchain, &mut findings)
                .await
            {
                Ok(members) => {
                    self.link_and_write(&id, &members, toolchain, &path, &mut findings)
                        .await
                }
                Err(faulty) => Outcome::Failed(format!("{} failed", count(faulty, "kernel"))),
            },
            None => {
                let cause = self.driver.toolchains.explain_missing(&id.target).await;
                let message = format!(
                    "{} cannot be built: {cause}",
                    count(units.len(), &format!("{} kernel", id.target))
                );
                findings
                    .push_mut(Diagnostic::new(
                        &rules::target::NO_TOOLCHAIN,
                        units[0].location.clone(),
                        message,
                    ))
                    .severity(Severity::Error);
                Outcome::Failed("no toolchain".into())
            }
        };
        let report = LibraryReport {
            id,
            path,
            kernels,
            toolchain: toolchain.map(|toolchain| toolchain.label.clone()),
            outcome,
        };
        (self.observer)(Event::Finished(report.clone()));
        (report, findings)
    }

    /// The objects, or the number of kernels that failed. All are tried, so that every fault is reported.
    async fn assemble_all(
        self: &Arc<Self>,
        id: &LibraryId,
        mut units: Vec<Unit>,
        toolchain: &Arc<Toolchain>,
        findings: &mut Findings,
    ) -> Result<Vec<Member>, usize> {
        for index in 1..units.len() {
            if let [earlier, unit] = &mut units[index - 1..=index]
                && earlier.name == unit.name
            {
                let message = format!(
                    "{} has the same name, and both go into {}.co",
                    earlier.location.file.display(),
                    id.name
                );
                findings.push(Diagnostic::new(
                    &rules::linker::RULE,
                    Location::file(&unit.location.file),
                    message,
                ));
                unit.state = State::Faulty;
            }
        }
        let total = units.len();
        let done = Arc::new(AtomicUsize::new(
            units
                .iter()
                .filter(|unit| !matches!(unit.state, State::Waiting))
                .count(),
        ));
        (self.observer)(Event::Stage(
            id.clone(),
            Stage::Assembling {
                done: done.load(Ordering::Relaxed),
                total,
            },
        ));
        let assembling = units.into_iter().map(|mut unit| {
            let (build, id, toolchain, done) =
                (self.clone(), id.clone(), toolchain.clone(), done.clone());
            (store::size_of(&unit.location.file), async move {
                let mut findings = Vec::new();
                if let State::Waiting = unit.state {
                    findings = build.assemble(&mut unit, &toolchain).await;
                    (build.observer)(Event::Stage(
                        id,
                        Stage::Assembling {
                            done: done.fetch_add(1, Ordering::Relaxed) + 1,
                            total,
                        },
                    ));
                }
                (unit.state, findings)
            })
        });
        let mut members = Vec::new();
        // One more than can run, so that the next file is read while the assemblers work.
        for (state, found) in longest_first(
            self.driver.settings.jobs.saturating_add(1),
            assembling.collect(),
        )
        .await
        {
            findings.extend(found);
            if let State::Assembled(member) = state {
                members.push(member);
            }
        }
        if members.len() == total {
            Ok(members)
        } else {
            Err(total - members.len())
        }
    }

    async fn link_and_write(
        &self,
        id: &LibraryId,
        members: &[Member],
        toolchain: &Toolchain,
        path: &Path,
        findings: &mut Findings,
    ) -> Outcome {
        let raw =
            self.scratch
                .path()
                .join(format!("{}-{}.co.raw", self.scratch_number(), id.target));
        let linked = self
            .driver
            .link(members, toolchain, Some(id), &raw, &self.observer)
            .await;
        findings.extend(linked.diagnostics);
        let Some(sizes) = linked.sizes else {
            return Outcome::Failed("the link failed".into());
        };
        let destination = path.to_owned();
        let has_default_name = id.is_default();
        let chosen_by = self.driver.settings.out_chosen_by;
        let write = move || {
            // An unchanged file keeps its time, so that what depends on it is not built again.
            if store::hash(&destination) == Some(Key::of_bytes(&linked.bytes)) {
                return Ok(());
            }
            store::output::check_library_path(&destination, has_default_name, chosen_by)?;
            store::write_atomically(&destination, &linked.bytes)
        };
        match blocking(write).await {
            Ok(()) => Outcome::Built {
                sizes,
                was_cached: linked.was_cached,
            },
            Err(error) => Outcome::Failed(format!("cannot write it: {}", describe(&error))),
        }
    }
}
