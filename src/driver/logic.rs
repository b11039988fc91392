//! Reads library-logic files, finds the kernels that they name, and compares the two.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Driver, Loaded};
use crate::diagnostic::{self, Diagnostic, Location};
use crate::gemm::ShippedLaunch;
use crate::jobs::{blocking, in_parallel};
use crate::kernel::name_of;
use crate::rules;
use crate::rules::logic::{Naming, missing_kernel, not_checked};
use crate::rules::policy::{self, Suppressions};
use crate::store::{self, describe, folder_of};
use crate::tensile::{Logic, Solution};
use crate::text::Source;
use crate::yaml::Node;

/// From some folder above a logic file, one of these leads to the kernels in a checkout.
const KERNEL_FOLDERS: [&str; 3] = [
    "CustomKernels",
    "Tensile/CustomKernels",
    "tensilelite/Tensile/CustomKernels",
];

/// The distinct ways in which logic files have each kernel launched.
pub type ShippedLaunches = BTreeMap<PathBuf, Vec<ShippedLaunch>>;

pub(super) fn read_logic(path: &Path) -> Result<Logic, Box<Diagnostic>> {
    let unreadable = |cause: String| Box::new(rules::file::unreadable(path, cause));
    let bytes = store::read(path)
        .map_err(|error| unreadable(format!("cannot read the file: {}", describe(&error))))?;
    let text = String::from_utf8(bytes)
        .map_err(|error| unreadable(format!("it is not UTF-8: {}", error.utf8_error())))?;
    // PyYAML passes over a byte order mark.
    let source = Source::new(path, text.trim_start_matches('\u{feff}'));
    Logic::read(source).map_err(|(source, problem)| {
        let mut finding = unreadable(problem.message);
        finding.location = Location::new(&source, problem.span);
        finding
    })
}

/// The kernels that a logic file can name: those given, and then those that lie near them or it.
fn kernels_by_name(logic_file: &Path, given: &[PathBuf]) -> BTreeMap<String, PathBuf> {
    let mut folders: Vec<PathBuf> = given
        .iter()
        .map(|path| folder_of(path).to_owned())
        .collect();
    folders.sort();
    folders.dedup();
    folders.push(folder_of(logic_file).to_owned());
    let whole = std::path::absolute(logic_file).unwrap_or_default();
    let mut above = whole
        .ancestors()
        .flat_map(|folder| KERNEL_FOLDERS.map(|end| folder.join(end)));
    folders.extend(above.find(|folder| folder.is_dir()));

    let mut by_name = BTreeMap::new();
    let near = folders.iter().flat_map(|folder| store::entries_of(folder));
    for path in given.iter().cloned().chain(near) {
        if path.extension() == Some("s".as_ref()) {
            by_name
                .entry(name_of(&path))
                .or_insert(store::as_listed(&path));
        }
    }
    by_name
}

/// A logic file, with the kernels that it can name.
struct Opened {
    logic: Logic,
    kernels: BTreeMap<String, PathBuf>,
}

impl Opened {
    fn namings(&self) -> impl Iterator<Item = (&Solution, &Node)> {
        let solutions = self.logic.solutions.iter();
        solutions.filter_map(|solution| Some((solution, solution.custom_kernel()?)))
    }

    fn path_of(&self, name: &Node) -> Option<&PathBuf> {
        self.kernels.get(name.as_str()?)
    }

    /// Many solutions can name one kernel, whose file then need be read only once.
    fn namings_by_kernel(&self) -> BTreeMap<&PathBuf, Vec<(&Solution, &Node)>> {
        let mut by_kernel: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (solution, name) in self.namings() {
            if let Some(path) = self.path_of(name) {
                by_kernel.entry(path).or_default().push((solution, name));
            }
        }
        by_kernel
    }
}

impl Driver {
    /// There is none if `--arch` leaves the file out.
    async fn open_logic(
        &self,
        path: &Path,
        kernels: &Arc<[PathBuf]>,
    ) -> Result<Option<Opened>, Box<Diagnostic>> {
        let settings = self.settings_for(path);
        let path = path.to_owned();
        let kernels = kernels.clone();
        blocking(move || {
            let logic = read_logic(&path)?;
            if logic
                .target
                .as_ref()
                .is_some_and(|target| !settings.selects(target))
            {
                return Ok(None);
            }
            let kernels = kernels_by_name(&path, &kernels);
            Ok(Some(Opened { logic, kernels }))
        })
        .await
    }

    /// Returns the findings of each file that `--arch` selects.
    pub async fn check_logic_files(
        self: &Arc<Self>,
        files: &[PathBuf],
        kernels: &[PathBuf],
    ) -> Vec<Vec<Diagnostic>> {
        let kernels: Arc<[PathBuf]> = kernels.into();
        let mut jobs = Vec::new();
        for path in files {
            let path = path.clone();
            let driver = self.clone();
            let kernels = kernels.clone();
            jobs.push(async move {
                let mut findings = match driver.open_logic(&path, &kernels).await {
                    Ok(opened) => driver.check_logic(&opened?).await,
                    Err(finding) => vec![*finding],
                };
                let levels = &driver.settings_for(&path).rules;
                policy::apply(&mut findings, levels, &Suppressions::default());
                diagnostic::sort(&mut findings);
                Some(findings)
            });
        }
        in_parallel(self.settings.jobs, jobs)
            .await
            .into_iter()
            .flatten()
            .collect()
    }

    async fn check_logic(self: &Arc<Self>, opened: &Opened) -> Vec<Diagnostic> {
        let logic = &opened.logic;
        let mut findings = Vec::new();
        for (_, name) in opened.namings() {
            if opened.kernels.is_empty() {
                let reason = "no kernels were found near this file; name their folder too";
                return vec![not_checked(logic, name, reason)];
            }
            if opened.path_of(name).is_none() {
                let known = opened.kernels.keys().map(String::as_str);
                findings.push(missing_kernel(logic, name, known));
            }
        }
        for (path, namings) in opened.namings_by_kernel() {
            let loaded = self.load(path).await;
            for (solution, name) in namings {
                findings.extend(compare(logic, solution, name, &loaded));
            }
        }
        // Several solutions can name one kernel.
        findings.sort_by(|a, b| (a.location.span, &a.message).cmp(&(b.location.span, &b.message)));
        findings.dedup_by(|a, b| a.location == b.location && a.message == b.message);
        findings
    }

    /// The error is the finding about a file that cannot be read.
    pub async fn shipped_launches(
        self: &Arc<Self>,
        files: &[PathBuf],
        kernels: &[PathBuf],
    ) -> Result<ShippedLaunches, Box<Diagnostic>> {
        let kernels: Arc<[PathBuf]> = kernels.into();
        let mut by_kernel = ShippedLaunches::new();
        for file in files {
            let Some(opened) = self.open_logic(file, &kernels).await? else {
                continue;
            };
            for (path, namings) in opened.namings_by_kernel() {
                let loaded = self.load(path).await;
                let launches = by_kernel.entry(path.clone()).or_default();
                let Some(table) = loaded.table() else {
                    continue;
                };
                for (solution, _) in namings {
                    let launch = ShippedLaunch::of(&opened.logic, solution, &loaded.kernel, table);
                    match launches.iter_mut().find(|known| known.can_join(&launch)) {
                        Some(known) => known.solutions.extend(launch.solutions),
                        None => launches.push(launch),
                    }
                }
            }
        }
        Ok(by_kernel)
    }
}

fn compare(logic: &Logic, solution: &Solution, name: &Node, loaded: &Loaded) -> Vec<Diagnostic> {
    if let Some(fault) = loaded.fault() {
        return vec![not_checked(logic, name, fault)];
    }
    let Some(table) = loaded.table() else {
        return vec![not_checked(logic, name, "its dialect is plain")];
    };
    let naming = Naming {
        logic,
        solution,
        name,
        kernel: &loaded.kernel,
        table,
    };
    naming.check()
}
