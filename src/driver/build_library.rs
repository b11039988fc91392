//! The second half of a build: assemble the kernels of one library, link them and write the file.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::build::Build;
use super::build_plan::{Unit, UnitState};
use super::link::Member;
use super::object::Tools;
use super::{Event, LibraryId, LibraryReport, Outcome, Stage};
use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::jobs::{blocking, longest_first};
use crate::rules;
use crate::store::{self, Key, describe};
use crate::text::count;
use crate::toolchain::Toolchain;

fn linker_error(file: &Path, message: String) -> Diagnostic {
    Diagnostic::new(&rules::linker::RULE, Location::file(file), message)
}

/// The units are in name order, so two of one name are neighbours.
fn refuse_repeated_names(units: &mut [Unit], diagnostics: &mut Vec<Diagnostic>) {
    for index in 1..units.len() {
        let earlier = &units[index - 1];
        let unit = &units[index];
        if earlier.name != unit.name {
            continue;
        }
        let message = format!(
            "{} has the same name, and both go into {}.co",
            earlier.location.file.display(),
            unit.library.name
        );
        diagnostics.push(linker_error(&unit.location.file, message));
        units[index].state = UnitState::Faulty;
    }
}

impl Build {
    pub async fn make_library(
        self: Arc<Self>,
        id: LibraryId,
        units: Vec<Unit>,
    ) -> (LibraryReport, Vec<Diagnostic>) {
        let path = self.request.out.join(id.relative_path());
        let kernels: Vec<String> = units.iter().map(|unit| unit.name.clone()).collect();
        let toolchain = self.driver.toolchains.for_target(&id.target).await;
        let mut diagnostics = Vec::new();
        let outcome = match &toolchain {
            Some(toolchain) => {
                let members = self
                    .assemble_all(&id, units, toolchain, &mut diagnostics)
                    .await;
                match kernels.len() - members.len() {
                    0 => {
                        self.link_and_write(&id, &members, toolchain, &path, &mut diagnostics)
                            .await
                    }
                    faulty => Outcome::Failed(format!("{} failed", count(faulty, "kernel"))),
                }
            }
            None => {
                diagnostics.push(self.missing_toolchain(&id, &units).await);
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
        (report, diagnostics)
    }

    async fn missing_toolchain(&self, id: &LibraryId, units: &[Unit]) -> Diagnostic {
        let cause = self.driver.toolchains.explain_missing(&id.target).await;
        let kernels = count(units.len(), &format!("{} kernel", id.target));
        let message = format!("{kernels} cannot be built: {cause}");
        let location = units[0].location.clone();
        let mut missing = Diagnostic::new(&rules::target::NO_TOOLCHAIN, location, message);
        missing.severity = Severity::Error;
        missing
    }

    /// Returns the objects of the sound kernels. All are tried, so that every fault is reported.
    async fn assemble_all(
        self: &Arc<Self>,
        id: &LibraryId,
        mut units: Vec<Unit>,
        toolchain: &Arc<Toolchain>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<Member> {
        refuse_repeated_names(&mut units, diagnostics);
        let is_waiting = |unit: &Unit| matches!(unit.state, UnitState::Waiting);
        let total = units.len();
        let done = units.iter().filter(|unit| !is_waiting(unit)).count();
        (self.observer)(Event::Stage(id.clone(), Stage::Assembling { done, total }));

        let counter = Arc::new(AtomicUsize::new(done));
        let mut jobs = Vec::new();
        for mut unit in units {
            let size = store::size_of(&unit.location.file);
            let build = self.clone();
            let toolchain = toolchain.clone();
            let counter = counter.clone();
            jobs.push((size, async move {
                let mut found = Vec::new();
                if is_waiting(&unit) {
                    unit.state = build.assemble(&unit, toolchain, &mut found).await;
                    let done = counter.fetch_add(1, Ordering::Relaxed) + 1;
                    (build.observer)(Event::Stage(
                        unit.library,
                        Stage::Assembling { done, total },
                    ));
                }
                (unit.state, found)
            }));
        }

        let mut members = Vec::new();
        for (state, found) in longest_first(self.driver.kernels_at_once(), jobs).await {
            diagnostics.extend(found);
            if let UnitState::Assembled(member) = state {
                members.push(member);
            }
        }
        members
    }

    async fn assemble(
        &self,
        unit: &Unit,
        toolchain: Arc<Toolchain>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> UnitState {
        let path = &unit.location.file;
        let loaded = self.copy_for(&self.driver.load(path).await, &unit.target);
        if loaded.hash != unit.hash {
            let message = "the file changed during the build; build again";
            diagnostics.push(rules::file::unreadable(path, message));
            return UnitState::Faulty;
        }
        let tools = Tools {
            target: unit.target.clone(),
            toolchain,
        };
        let assembled = self.driver.assemble(&loaded, &tools, &self.observer).await;
        self.report_includes(path, &assembled.loaded.includes);
        diagnostics.extend(assembled.diagnostics);
        let Some(object) = assembled.object else {
            return UnitState::Faulty;
        };
        if loaded.diagnostics.iter().any(Diagnostic::is_error) {
            return UnitState::Faulty;
        }
        match self.write_member(path, &object) {
            Ok(member) => UnitState::Assembled(member),
            Err(error) => {
                let scratch = self.scratch.path().display();
                let message = format!("cannot write its object to {scratch}: {}", describe(&error));
                diagnostics.push(linker_error(path, message));
                UnitState::Faulty
            }
        }
    }

    async fn link_and_write(
        &self,
        id: &LibraryId,
        members: &[Member],
        toolchain: &Toolchain,
        path: &Path,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Outcome {
        let raw_name = format!("{}-{}.co.raw", self.next_scratch_number(), id.target);
        let raw = self.scratch.path().join(raw_name);
        let linked = self
            .driver
            .link(members, toolchain, Some(id), &raw, &self.observer)
            .await;
        diagnostics.extend(linked.diagnostics);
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
