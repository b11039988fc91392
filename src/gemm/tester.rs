//! Tests one kernel: runs rounds of cases until one fails, and then finds out how.

use rayon::ThreadPool;
use rayon::prelude::*;

use super::case::{Case, Group};
use super::choice::Chooser;
use super::request::{Extent, Request};
use super::spec::Spec;
use super::trial::{Launcher, Symptom, Trial};
use super::verdict::Tried;
use crate::emulator::{Cancel, Executable, Finding, Site, Stop};

/// This many cases run at once, and then their results are looked at. It is fixed, so that the
/// number of threads changes nothing but the speed.
const ROUND: usize = 16;
/// The search for lines that have not run ends after this many instructions in all, about half a
/// second on one core.
const INSTRUCTION_BUDGET: u64 = 3_000_000;
const THOROUGH_BUDGET: u64 = 100_000_000;
const THOROUGH_CASES: usize = 400;
/// A logic file can pick one kernel for thousands of sizes.
const SHIPPED_CASES: usize = 4 * ROUND;

/// A failure, at the smallest case that was found to have it.
pub struct Failed {
    pub trial: Trial,
    pub flags: String,
    /// These are sentences about which cases fail.
    pub patterns: Vec<String>,
    /// The store that wrote the first wrong element.
    pub store: Option<Site>,
}

#[derive(Default)]
pub struct TestRun {
    /// These are the chosen cases, without those that served to shrink a failure.
    pub tried: Vec<Tried>,
    pub launches: u64,
    pub instructions: u64,
    /// Whether each instruction of the program ran.
    pub executed: Vec<bool>,
    /// What the sanitizer found in cases that passed, each with the flags of its case.
    pub warnings: Vec<(Finding, String)>,
    pub failed: Option<Failed>,
    /// The emulator could not go on here.
    pub unsupported: Option<Stop>,
    /// These say why some of the user's sizes were not launched.
    pub refusals: Vec<String>,
    /// In some case only the ends of the grid ran.
    pub was_sampled: bool,
}

pub struct Tester<'a> {
    launcher: Launcher<'a>,
    pub(super) spec: &'a Spec,
    pool: &'a ThreadPool,
    /// Says whether a finding fails a case, which depends on the rules and the user's settings.
    is_error: &'a mut dyn FnMut(&Finding) -> bool,
    /// These cases each reached an instruction that none had before.
    pioneers: Vec<Case>,
    extent: Extent,
    run: TestRun,
}

/// The test has its answer, and needs no more cases.
struct Settled;

impl<'a> Tester<'a> {
    pub fn new(
        executable: &'a Executable<'a>,
        spec: &'a Spec,
        pool: &'a ThreadPool,
        cancel: Cancel,
        is_error: &'a mut dyn FnMut(&Finding) -> bool,
    ) -> Self {
        Self {
            launcher: Launcher {
                executable,
                spec,
                sanitizes: true,
                cancel,
            },
            spec,
            pool,
            is_error,
            pioneers: Vec::new(),
            extent: Extent::default(),
            run: TestRun {
                executed: vec![false; executable.program.len()],
                ..TestRun::default()
            },
        }
    }

    pub fn test(mut self, request: &Request) -> TestRun {
        self.launcher.sanitizes = request.sanitizes;
        self.extent = request.extent.clone();
        // However it ends, the run has been told.
        let _ = if request.sizes.is_empty() {
            self.try_chosen(request.is_thorough)
                .and_then(|()| self.try_shipped(request))
        } else {
            self.try_given(&request.sizes)
        };
        self.run
    }

    fn try_given(&mut self, sizes: &[Group]) -> Result<(), Settled> {
        for group in sizes {
            match self.given_case(group) {
                Ok(case) => self.try_all(vec![case])?,
                Err(cause) => self.run.refusals.push(format!("size {group}: {cause}")),
            }
        }
        Ok(())
    }

    fn try_shipped(&mut self, request: &Request) -> Result<(), Settled> {
        let most = if request.is_thorough {
            THOROUGH_CASES
        } else {
            SHIPPED_CASES
        };
        let mut cases: Vec<Case> = Vec::new();
        let mut of_sizes = Vec::new();
        for solution in &request.shipped {
            let mut own = self.spec.shipped_cases(solution, &request.overrides);
            of_sizes.extend(own.split_off(1));
            cases.extend(own);
        }
        // Each solution gets its first case before any gets a second.
        for case in of_sizes {
            if cases.len() < most && !cases.contains(&case) {
                cases.push(case);
            }
        }
        cases.truncate(most);
        self.try_all(cases)
    }

    fn given_case(&self, group: &Group) -> anyhow::Result<Case> {
        let case = self.spec.case_for(group)?;
        if let Some(cause) = self.launcher.refusal(&case) {
            anyhow::bail!(cause);
        }
        Ok(case)
    }

    fn try_chosen(&mut self, is_thorough: bool) -> Result<(), Settled> {
        let mut chooser = Chooser::new(self.spec);
        let mut first = chooser.whole_tiles();
        // A kernel that never ends, or is always wrong, should cost only one launch.
        let rest = first.split_off(1);
        self.try_all(first)?;
        let chosen = [
            rest,
            chooser.plain_products(),
            chooser.each_store_path(),
            chooser.each_setting(),
            chooser.sweep(),
        ];
        self.try_all(chosen.concat())?;
        let budget = if is_thorough {
            THOROUGH_BUDGET
        } else {
            INSTRUCTION_BUDGET
        };
        let mut known_pioneers = 0;
        while self.pioneers.len() > known_pioneers && self.run.instructions < budget {
            known_pioneers = self.pioneers.len();
            let round = (0..ROUND).map(|_| chooser.near(&self.pioneers)).collect();
            self.try_all(round)?;
        }
        if is_thorough {
            self.try_all((0..THOROUGH_CASES).map(|_| chooser.random()).collect())?;
            self.try_all(chooser.huge())?;
        }
        if self.run.launches == 0 {
            self.run
                .refusals
                .push("its tiles are too large for any case to be launched".to_owned());
        }
        Ok(())
    }

    fn try_all(&mut self, mut cases: Vec<Case>) -> Result<(), Settled> {
        cases.retain(|case| self.can_run(case));
        if let Extent::Only(wanted) = &self.extent {
            cases.retain(|case| wanted.contains(&self.tried(case, true)));
        }
        for round in cases.chunks(ROUND) {
            for trial in self.launch_all(round) {
                self.take_in(trial)?;
            }
        }
        Ok(())
    }

    fn launch_all(&mut self, cases: &[Case]) -> Vec<Trial> {
        let launcher = &self.launcher;
        let trials: Vec<Trial> = self.pool.install(|| {
            cases
                .par_iter()
                .with_max_len(1)
                .map(|case| launcher.run(case, None))
                .collect()
        });
        self.run.launches += trials.len() as u64;
        self.run.instructions += trials
            .iter()
            .map(|trial| trial.outcome.instructions())
            .sum::<u64>();
        trials
    }

    /// Runs cases, and returns the trial of each that has the symptom.
    pub(super) fn probe(&mut self, cases: &[Case], symptom: Symptom) -> Vec<Option<Trial>> {
        let trials = self.launch_all(cases);
        trials
            .into_iter()
            .map(|trial| {
                trial
                    .symptoms(&mut *self.is_error)
                    .contains(&symptom)
                    .then_some(trial)
            })
            .collect()
    }

    pub(super) fn can_run(&self, case: &Case) -> bool {
        self.launcher.refusal(case).is_none()
    }

    fn tried(&self, case: &Case, has_passed: bool) -> Tried {
        Tried {
            size: Group(case.sizes.clone()).to_string(),
            settings: self.spec.settings_of(case),
            has_passed,
        }
    }

    fn take_in(&mut self, trial: Trial) -> Result<(), Settled> {
        let symptom = trial.symptoms(&mut *self.is_error).first().copied();
        let tried = self.tried(&trial.case, symptom.is_none());
        if symptom.is_some() && self.extent == Extent::PastFailures && !is_slow(&trial) {
            self.run.tried.push(tried);
            return Ok(());
        }
        let mut is_pioneer = false;
        for (has_run, &count) in self.run.executed.iter_mut().zip(&trial.outcome.executed) {
            is_pioneer |= count > 0 && !*has_run;
            *has_run |= count > 0;
        }
        if is_pioneer {
            self.pioneers.push(trial.case.clone());
        }
        if symptom.is_none() && trial.is_not_run() {
            self.run.unsupported = trial.outcome.stop;
            return Err(Settled);
        }
        self.run.was_sampled |= trial.is_sampled;
        self.run.tried.push(tried);
        if let Some(symptom) = symptom {
            self.run.failed = Some(self.explain(trial, symptom));
            return Err(Settled);
        }
        for finding in trial.outcome.findings {
            if !self
                .run
                .warnings
                .iter()
                .any(|(known, _)| known.repeats(&finding))
            {
                self.run
                    .warnings
                    .push((finding, self.spec.flags_of(&trial.case)));
            }
        }
        Ok(())
    }

    fn explain(&mut self, mut trial: Trial, symptom: Symptom) -> Failed {
        let mut patterns = Vec::new();
        if matches!(self.extent, Extent::Only(_)) {
            patterns.push("the earlier version passes this case, and fails others".to_owned());
        } else if !is_slow(&trial) {
            trial = self.shrink(trial, symptom);
            patterns = self.patterns(&trial.case, symptom);
        }
        let mut store = None;
        if let Some(mismatch) = &trial.mismatch {
            let launcher = &self.launcher;
            store = self
                .pool
                .install(|| launcher.run(&trial.case, Some(mismatch.address)))
                .outcome
                .watched_store;
            self.run.launches += 1;
        }
        Failed {
            flags: self.spec.flags_of(&trial.case),
            trial,
            patterns,
            store,
        }
    }
}

/// Each further launch of an endless or a huge case would take seconds.
fn is_slow(trial: &Trial) -> bool {
    trial.is_sampled || trial.outcome.stop.as_ref().is_some_and(Stop::is_endless)
}
