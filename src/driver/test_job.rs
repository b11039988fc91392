//! Tests one kernel for one target, and turns what happened into a verdict.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rayon::ThreadPool;

use super::Loaded;
use crate::diagnostic::{Diagnostic, Location};
use crate::emulator::{Cancel, Executable, Finding};
use crate::gemm::{Coverage, Failure, Request, Sighting, Spec, Status, TestRun, Tester, Verdict};
use crate::isa::Target;
use crate::program::{Code, Decoded};
use crate::rules::running::{Findings, not_run, wrong_result};

pub fn untested(name: &str, file: &Path, target: Option<&Target>) -> Verdict {
    Verdict {
        name: name.to_owned(),
        file: file.to_owned(),
        target: target.cloned(),
        status: Status::NotRun,
        launches: 0,
        instructions: 0,
        reason: None,
        assumptions: Vec::new(),
        coverage: None,
        failure: None,
        cases: Vec::new(),
        diagnostics: Vec::new(),
        sightings: Vec::new(),
    }
}

pub fn not_run_because(mut verdict: Verdict, location: Location, reason: String) -> Verdict {
    verdict
        .diagnostics
        .push(not_run::of_kernel(location, &reason));
    verdict.reason = Some(reason);
    verdict
}

/// It owns all that it needs, so that it can run on a thread of its own.
pub struct Job {
    pub loaded: Arc<Loaded>,
    pub target: Target,
    pub decoded: Decoded,
    pub request: Request,
    pub pool: Arc<ThreadPool>,
    pub cancel: Cancel,
}

impl Job {
    pub fn run(&self) -> Verdict {
        let loaded = &self.loaded;
        let name = &loaded.kernel.name;
        let mut verdict = untested(name, loaded.path(), Some(&self.target));
        let run_as = self.target.as_checked();
        let subject = loaded.subject(&run_as, &self.decoded);
        let entry = match self.decoded.object.entries.as_slice() {
            [only] => Some(only),
            entries => entries.iter().find(|entry| entry.name == *name),
        };
        let Some(code) = entry.and_then(|entry| Code::new(&subject, entry)) else {
            let reason = "it has no kernel with the file's name, a descriptor and code".to_owned();
            return not_run_because(verdict, Location::file(loaded.path()), reason);
        };
        let label = code.definition_of(&code.entry.name);
        let executable = match Executable::new(&self.decoded, code.entry, &run_as) {
            Ok(executable) => executable,
            Err(cause) => return not_run_because(verdict, label, cause.to_string()),
        };
        let overrides = [&self.request.shipped_overrides[..], &self.request.overrides].concat();
        let spec = match Spec::of(&code, &overrides) {
            Ok(spec) => spec,
            Err(cause) => return not_run_because(verdict, label, cause.to_string()),
        };
        verdict.assumptions = spec.assumptions.clone();
        if let Some(successor) = self.target.successor() {
            verdict.assumptions.push(format!(
                "{} is retired, so it ran as {successor}",
                self.target
            ));
        }

        let findings = Findings::new(&code);
        let mut judged = HashMap::new();
        let mut is_error = |finding: &Finding| {
            *judged.entry(finding.identity()).or_insert_with(|| {
                let mut diagnostics = vec![findings.of_fault(finding)];
                loaded.apply_policy(&mut diagnostics);
                diagnostics.iter().any(Diagnostic::is_error)
            })
        };
        let run = Tester::new(
            &executable,
            &spec,
            &self.pool,
            self.cancel.clone(),
            &mut is_error,
        )
        .test(&self.request);
        self.conclude(verdict, &code, &findings, run)
    }

    fn conclude(
        &self,
        mut verdict: Verdict,
        code: &Code<'_>,
        findings: &Findings<'_>,
        run: TestRun,
    ) -> Verdict {
        verdict.launches = run.launches;
        verdict.instructions = run.instructions;
        if run.was_sampled {
            let remark = "where the tensors have more than 1 GiB, the first and last two \
                work-groups stand for all";
            verdict.assumptions.push(remark.to_owned());
        }
        verdict.diagnostics = self.diagnostics_of(code, findings, &run, &mut verdict.sightings);
        if let Some(failed) = run.failed {
            verdict.status = Status::Fail;
            verdict.failure = Some(Failure {
                flags: failed.flags,
                patterns: failed.patterns,
                mismatch: failed.trial.mismatch,
            });
        } else if let Some(stop) = &run.unsupported {
            let diagnostic = findings.of_stop(stop);
            verdict.reason = Some(format!(
                "{}: {}",
                code.place(stop.site.index),
                diagnostic.message
            ));
            verdict.diagnostics.push(diagnostic);
        } else if !run.refusals.is_empty() {
            verdict = not_run_because(
                verdict,
                code.definition_of(&code.entry.name),
                run.refusals.join("; "),
            );
        } else {
            verdict.status = Status::Pass;
            verdict.coverage = Some(coverage(code, &run.executed));
        }
        verdict.cases = run.tried;
        verdict
    }

    /// Each message ends with the flags of the case in which it was found.
    fn diagnostics_of(
        &self,
        code: &Code<'_>,
        findings: &Findings<'_>,
        run: &TestRun,
        sightings: &mut Vec<Sighting>,
    ) -> Vec<Diagnostic> {
        let mut in_case = |mut diagnostic: Diagnostic, flags: &str| {
            sightings.push(Sighting {
                rule: diagnostic.rule.to_string(),
                line: diagnostic.location.line,
                flags: flags.to_owned(),
            });
            diagnostic.message += &format!(", with {flags}");
            diagnostic
        };
        let mut faults = Vec::new();
        let mut diagnostics = Vec::new();
        if let Some(failed) = &run.failed {
            let trial = &failed.trial;
            for finding in &trial.outcome.findings {
                faults.push((finding, in_case(findings.of_fault(finding), &failed.flags)));
            }
            if let Some(stop) = &trial.outcome.stop {
                diagnostics.push(in_case(findings.of_stop(stop), &failed.flags));
            }
            if let Some(mismatch) = &trial.mismatch {
                let mut diagnostic = in_case(
                    wrong_result::finding(code, mismatch, failed.store, trial.case.sizes.len() > 1),
                    &failed.flags,
                );
                if !failed.patterns.is_empty() {
                    diagnostic.help(failed.patterns.join("; "));
                }
                diagnostics.push(diagnostic);
            }
        }
        for (finding, flags) in &run.warnings {
            if !faults.iter().any(|(known, _)| known.repeats(finding)) {
                faults.push((finding, in_case(findings.of_fault(finding), flags)));
            }
        }
        diagnostics.extend(findings.folded(faults, &self.loaded.suppressions));
        diagnostics
    }
}

fn coverage(code: &Code<'_>, executed: &[bool]) -> Coverage {
    let mut coverage = Coverage {
        reachable: 0,
        executed: 0,
        never_ran: Vec::new(),
    };
    let mut continues_run = false;
    for index in code.flow.reached() {
        coverage.reachable += 1;
        if executed[index] {
            coverage.executed += 1;
            continues_run = false;
            continue;
        }
        let Some(origin) = code.origin(index) else {
            continue;
        };
        let line = origin.outer_line;
        match coverage.never_ran.last_mut() {
            Some([_, last]) if continues_run && line >= *last => *last = line,
            _ => coverage.never_ran.push([line, line]),
        }
        continues_run = true;
    }
    coverage
}
