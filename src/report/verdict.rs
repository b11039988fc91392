//! The verdicts of `wavebench test` as text, a page, JSON and JUnit XML.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use super::{concise, one_line, without_log_commands};
use crate::diagnostic::Diagnostic;
use crate::gemm::{Coverage, Mismatch, Sighting, Status, Verdict};
use crate::rules::running::wrong_result;
use crate::text::{Page, Tone, count, printable};

/// This many runs of lines that never ran are named, the longest.
const SHOWN_RUNS: usize = 4;

fn launches(verdict: &Verdict) -> String {
    match verdict.launches {
        1 => "1 launch".to_owned(),
        launches => format!("{launches} launches"),
    }
}

fn share_that_ran(coverage: &Coverage) -> String {
    format!(
        "{}% of the reachable instructions ran",
        100 * coverage.executed / coverage.reachable.max(1)
    )
}

fn run_of_lines([first, last]: [usize; 2]) -> String {
    if first == last {
        first.to_string()
    } else {
        format!("{first}-{last}")
    }
}

fn never_ran(coverage: &Coverage) -> Option<String> {
    let mut runs = coverage.never_ran.clone();
    runs.sort_by_key(|[first, last]| std::cmp::Reverse(last - first));
    let hidden = runs.len().checked_sub(1)?.saturating_sub(SHOWN_RUNS - 1);
    runs.truncate(SHOWN_RUNS);
    runs.sort_unstable();
    let shown: Vec<String> = runs.into_iter().map(run_of_lines).collect();
    let more = if hidden > 0 {
        format!(", and {}", count(hidden, "shorter run"))
    } else {
        String::new()
    };
    Some(format!("never ran: lines {}{more}", shown.join(", ")))
}

/// A heading, and then the map's rows with the first M of each.
fn map_lines(mismatch: &Mismatch) -> Vec<String> {
    if mismatch.map.is_empty() {
        return Vec::new();
    }
    let [rows, columns] = mismatch.map_cell;
    let mut lines = vec![format!(
        "M goes down and N across, in cells of {rows}x{columns}: # all wrong, x some, . none"
    )];
    for (index, row) in (0..).zip(&mismatch.map) {
        lines.push(format!("{:>6} {row}", index * rows));
    }
    lines
}

fn details(verdict: &Verdict) -> Vec<String> {
    let mut lines = Vec::from_iter(verdict.reason.clone());
    if let Some(failure) = &verdict.failure {
        lines.extend(failure.patterns.iter().cloned());
        lines.extend(failure.mismatch.iter().flat_map(map_lines));
        lines.extend(
            verdict
                .command()
                .map(|command| format!("repeat: {command}")),
        );
    }
    lines.extend(verdict.coverage.as_ref().and_then(never_ran));
    lines.extend(
        verdict
            .assumptions
            .iter()
            .map(|assumption| format!("assumed: {assumption}")),
    );
    lines
}

/// The failures come last, where a terminal shows them.
pub fn verdicts(verdicts: &[Verdict]) -> String {
    let mut sorted: Vec<&Verdict> = verdicts.iter().collect();
    sorted.sort_by_key(|verdict| verdict.status);
    let mut text = String::new();
    for verdict in sorted {
        let mut heading = format!("{:8}{}", verdict.status, verdict.name);
        if verdict.launches > 0 {
            heading += &format!(": {}", launches(verdict));
        }
        if let Some(coverage) = &verdict.coverage {
            heading += &format!(", {}", share_that_ran(coverage));
        }
        text += &format!("{}\n", one_line(&heading));
        for line in details(verdict) {
            text += &format!("        {}\n", one_line(&line));
        }
    }
    without_log_commands(&text)
}

/// A case that the debugger can open.
#[derive(Clone)]
pub struct CaseLink {
    pub flags: String,
    /// The debugger stops at this finding.
    pub finding: Option<Sighting>,
}

impl CaseLink {
    pub fn of_finding(verdict: &Verdict, finding: &Diagnostic) -> Option<Self> {
        let sighting = verdict.sighting_of(finding)?;
        Some(Self {
            flags: sighting.flags.clone(),
            finding: Some(sighting.clone()),
        })
    }

    /// It leads to the wrong result, or else to the first error.
    pub fn of_failure(verdict: &Verdict) -> Option<Self> {
        let errors = verdict
            .diagnostics
            .iter()
            .filter(|finding| finding.is_error());
        let first = errors.min_by_key(|finding| finding.rule != wrong_result::RULE.name)?;
        Self::of_finding(verdict, first)
    }
}

pub struct VerdictPage {
    pub page: Page,
    /// The key is the index of one of the page's lines.
    pub cases: BTreeMap<usize, CaseLink>,
}

/// Its first line is the verdict. Findings and cases lead to the debugger, and the lines that never
/// ran to the source.
pub fn verdict_page(verdict: &Verdict) -> VerdictPage {
    let mut page = Page::default();
    let mut cases = BTreeMap::new();
    page.add(
        Tone::Heading,
        match verdict.status {
            Status::Pass => format!("It passes, in {} on the CPU", launches(verdict)),
            Status::Fail => "It fails on the CPU".to_owned(),
            Status::NotRun => "It was not run".to_owned(),
        },
    );
    for finding in &verdict.diagnostics {
        let line = finding.location.line;
        cases.extend(CaseLink::of_finding(verdict, finding).map(|link| (page.lines.len(), link)));
        page.add_linked(
            Tone::Prose,
            format!("line {line}  {}: {}", finding.severity, finding.message),
            Some(line),
        );
    }
    let after_findings = page.lines.len();
    if let Some(failure) = &verdict.failure {
        for pattern in &failure.patterns {
            page.add(Tone::Prose, pattern);
        }
        if let Some((legend, rows)) = failure
            .mismatch
            .as_ref()
            .map(map_lines)
            .unwrap_or_default()
            .split_first()
        {
            page.add_heading("Wrong elements");
            page.add(Tone::Prose, legend);
            page.add_all(Tone::Plain, &rows.join("\n"));
        }
    }
    let failure = CaseLink::of_failure(verdict);
    for line in std::iter::once(0).chain(after_findings..page.lines.len()) {
        cases.extend(failure.clone().map(|link| (line, link)));
    }
    if !verdict.assumptions.is_empty() {
        page.add_heading("Assumed");
        page.add_all(Tone::Prose, &verdict.assumptions.join("\n"));
    }
    if let Some(coverage) = &verdict.coverage {
        page.add_heading(share_that_ran(coverage));
        for &run in &coverage.never_ran {
            page.add_linked(
                Tone::Plain,
                format!("never ran: {}", run_of_lines(run)),
                Some(run[0]),
            );
        }
    }
    if !verdict.cases.is_empty() {
        page.add_heading("Cases, as M,N,BATCH,K");
    }
    // A failure is the last case, and should be seen first.
    for case in verdict.cases.iter().rev() {
        let own = CaseLink {
            flags: format!("{} {}", case.size, case.settings.join(" ")),
            finding: None,
        };
        let link = failure.clone().filter(|_| !case.has_passed).unwrap_or(own);
        cases.insert(page.lines.len(), link);
        let mark = if case.has_passed { "✓" } else { "✗" };
        page.add(
            Tone::Prose,
            format!("{mark} {:16}  {}", case.size, case.settings.join(" ")).trim_end(),
        );
    }
    VerdictPage { page, cases }
}

pub fn verdict_json(verdict: &Verdict) -> Value {
    let mut failure = json!(verdict.failure);
    if let Some(command) = verdict.command() {
        failure["command"] = json!(command);
    }
    json!({
        "name": verdict.name,
        "file": verdict.file.to_string_lossy(),
        "target": verdict.target,
        "status": verdict.status,
        "launches": verdict.launches,
        "instructions": verdict.instructions,
        "reason": verdict.reason,
        "assumptions": verdict.assumptions,
        "coverage": verdict.coverage,
        "failure": failure,
    })
}

pub fn junit(verdicts: &[Verdict]) -> anyhow::Result<String> {
    let mut suite = TestSuite::new("wavebench test");
    for verdict in verdicts {
        let error = verdict
            .diagnostics
            .iter()
            .find(|found| Diagnostic::is_error(found));
        let mut status = match (verdict.status, error) {
            (Status::Pass, _) => TestCaseStatus::success(),
            (Status::Fail, _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
            (Status::NotRun, Some(_)) => TestCaseStatus::non_success(NonSuccessKind::Error),
            (Status::NotRun, None) => TestCaseStatus::skipped(),
        };
        if let Some(message) = error
            .map(|error| &error.message)
            .or(verdict.reason.as_ref())
        {
            status.set_message(one_line(message));
        }
        let mut case = TestCase::new(one_line(&verdict.name), status);
        case.set_classname(one_line(&verdict.file.to_string_lossy()));
        case.set_system_out(
            concise(&verdict.diagnostics) + &printable(&details(verdict).join("\n")),
        );
        suite.add_test_case(case);
    }
    let mut report = Report::new("wavebench");
    report.add_test_suite(suite);
    // CI runners obey `##[` anywhere in a line, and a character reference keeps its value.
    Ok(report.to_string()?.replace("##[", "#&#35;["))
}
