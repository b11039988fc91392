//! All findings of the folder's saved kernels: first by rule, and then those of one rule.

use std::cmp::Reverse;
use std::path::PathBuf;

use ratatui::style::Style;

use super::{Layer, Overlay, Response, above_footer, rows_of_key};
use crate::diagnostic::{Diagnostic, RuleStatistics, Severity, statistics};
use crate::rules;
use crate::text::count;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, Row, clipped, escaped};
use crate::tui::context::Context;
use crate::tui::features::offer_to_fix_rule;
use crate::tui::kernels::Entry;
use crate::tui::keymap::{Key, Lookup};
use crate::tui::layout::framed_height;
use crate::tui::scroll::moved_within;

const WIDTH: u16 = 160;
const RULE_WIDTH: usize = 23;
const NAME_WIDTH: usize = 44;

struct Finding {
    kernel: PathBuf,
    name: String,
    target: String,
    line: usize,
    severity: Severity,
    message: String,
}

/// The rule that the user has opened.
struct Group {
    rule: String,
    findings: Vec<Finding>,
    chosen: usize,
}

#[derive(Default)]
pub struct Triage {
    rules: Vec<RuleStatistics>,
    chosen: usize,
    group: Option<Group>,
    /// The rows show the kernels as they were after this many changes.
    made_after: Option<u64>,
}

fn severity_of(rule: &RuleStatistics) -> Severity {
    rule.tally.status().unwrap_or(Severity::Note)
}

fn findings_of(rule: &str, cx: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for entry in cx.kernels.entries() {
        for found in entry.findings().iter().filter(|found| found.rule == rule) {
            findings.push(Finding {
                kernel: entry.path.clone(),
                name: entry.short_name.fitted(NAME_WIDTH),
                target: entry
                    .target()
                    .map_or("", |target| target.processor())
                    .to_owned(),
                line: found.location.line,
                severity: found.severity,
                message: found.message.clone(),
            });
        }
    }
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}

impl Triage {
    fn chosen_rule(&self) -> Option<&str> {
        match &self.group {
            Some(group) => Some(&group.rule),
            None => Some(&self.rules.get(self.chosen)?.rule),
        }
    }

    fn catch_up(&mut self, cx: &Context) {
        let was_chosen = self.chosen_rule().map(str::to_owned);
        let all: Vec<&Diagnostic> = cx
            .kernels
            .entries()
            .iter()
            .flat_map(Entry::findings)
            .collect();
        self.rules = statistics(all);
        // Faults in code matter more than chores that are as grave.
        self.rules.sort_by_key(|one| {
            let severity = severity_of(one);
            (Reverse(severity), rules::is_chore(&one.rule, severity))
        });
        let mut rules = self.rules.iter();
        let is_at_top = self.chosen == 0 && self.group.is_none();
        let row = rules.position(|one| Some(&one.rule) == was_chosen.as_ref());
        self.chosen = row.filter(|_| !is_at_top).unwrap_or(0);
        if let Some(group) = &mut self.group {
            group.findings = findings_of(&group.rule, cx);
        }
        self.move_by(0);
    }

    fn move_by(&mut self, rows: isize) {
        match &mut self.group {
            Some(group) => group.chosen = moved_within(group.chosen, rows, group.findings.len()),
            None => self.chosen = moved_within(self.chosen, rows, self.rules.len()),
        }
    }

    fn open(&mut self, cx: &mut Context) -> Response {
        if let Some(group) = &self.group {
            if let Some(finding) = group.findings.get(group.chosen) {
                cx.open_kernel_at(&finding.kernel, finding.line);
            }
            return Response::Close;
        }
        self.group = self.chosen_rule().map(|rule| Group {
            rule: rule.to_owned(),
            findings: findings_of(rule, cx),
            chosen: 0,
        });
        Response::Used
    }

    fn corner(&self, cx: &Context) -> String {
        let open = if self.group.is_some() {
            "go there"
        } else {
            "list them"
        };
        let fix = cx.keymap.first_key(None, Action::Fix);
        let keys = format!("enter {open}  {fix} fix them all  esc back");
        match cx.kernels.progress() {
            Some(done) => format!("checked {done} so far  {keys}"),
            None => keys,
        }
    }
}

fn rule_row(one: &RuleStatistics, canvas: &Canvas<'_>) -> Row {
    let severity = severity_of(one);
    let mark = if rules::is_chore(&one.rule, severity) {
        canvas.styles.chore()
    } else {
        canvas.styles.severity(severity)
    };
    let findings = one.tally.errors + one.tally.warnings + one.tally.notes;
    let fixable = match one.fixable {
        0 => String::new(),
        fixable => format!("{fixable} fixable"),
    };
    let kernels = count(one.files, "kernel");
    let summary = rules::named(&one.rule).map_or("", |rule| rule.summary);
    let spans = vec![
        mark.span(),
        escaped(&format!(" {:RULE_WIDTH$}", one.rule), Style::new().bold()),
        format!("{findings:>5} in {kernels:<13}").into(),
        canvas.accent(format!("{fixable:<14}")),
        canvas.faint(summary),
    ];
    spans.into()
}

fn finding_row(finding: &Finding, canvas: &Canvas<'_>) -> Row {
    let name = format!(" {:NAME_WIDTH$}", finding.name);
    let spans = vec![
        canvas.styles.severity(finding.severity).span(),
        clipped(&name, NAME_WIDTH + 1, Style::new().bold()),
        canvas.faint(format!(" {:7}{:>7}  ", finding.target, finding.line)),
        escaped(&finding.message, Style::new()),
    ];
    spans.into()
}

impl Overlay for Triage {
    fn layer(&self) -> Layer {
        Layer::Prompt
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        if let Some(rows) = rows_of_key(key, cx) {
            return self.on_wheel(rows, cx);
        }
        let Lookup::Action(action) = cx.keymap.look_up(&key.name) else {
            return Response::Used;
        };
        match action {
            Action::Open => return self.open(cx),
            Action::Back if self.group.is_some() => self.group = None,
            Action::Back | Action::Quit | Action::Triage => return Response::Close,
            Action::Fix => {
                if let Some(rule) = self.chosen_rule() {
                    offer_to_fix_rule(rule, cx);
                }
            }
            _ => {}
        }
        Response::Used
    }

    fn on_wheel(&mut self, rows: isize, _cx: &mut Context) -> Response {
        self.move_by(rows);
        Response::Used
    }

    fn stays_open(&mut self, cx: &mut Context) -> bool {
        let changes = Some(cx.kernels.changes);
        if std::mem::replace(&mut self.made_after, changes) != changes {
            self.catch_up(cx);
        }
        true
    }

    fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        let screen = cx.screen.area;
        let (title, rows) = match &self.group {
            Some(group) => (group.rule.as_str(), group.findings.len()),
            None => ("Problems of all kernels", self.rules.len()),
        };
        let most = screen.height.saturating_sub(1).saturating_mul(2) / 3;
        let area = above_footer(screen, WIDTH, framed_height(rows.max(1), most));
        let inside = canvas.popup(area, title, &self.corner(cx));
        match &self.group {
            _ if rows == 0 => canvas.placeholder(inside, "None."),
            Some(group) => canvas.menu(inside, group.chosen, rows, |canvas, row| {
                finding_row(&group.findings[row], canvas)
            }),
            None => canvas.menu(inside, self.chosen, rows, |canvas, row| {
                rule_row(&self.rules[row], canvas)
            }),
        }
    }
}
