//! The findings of the shown document, and the pane that lists them.

use std::cmp::Reverse;

use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use crate::diagnostic::{Diagnostic, Severity, Tally};
use crate::report::CaseLink;
use crate::text::{printable, wrap};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, Spans, clipped};
use crate::tui::component::{Component, Handled, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::features::{go_to_location, go_to_related};
use crate::tui::scroll::{Direction, moved_within, rows_round_from};
use crate::tui::tabs::debug;
use crate::workspace::live::Update;
use crate::workspace::{Document, Version};

/// The columns of `line:column`.
const PLACE_WIDTH: usize = 9;
/// The columns before a message: the pointer, the mark, and the place between blanks.
const INDENT: usize = PLACE_WIDTH + 4;

#[derive(Default)]
pub struct Problems {
    /// Those that the saved text lacks come first, then the gravest, and then they are in file
    /// order.
    list: Vec<Diagnostic>,
    /// This many of them are new.
    new_count: usize,
    selected: usize,
}

pub struct ProblemRow {
    /// The index of the problem.
    problem: usize,
    kind: RowKind,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RowKind {
    First,
    MoreOfMessage,
    /// This is the index of a related place, or a greater one for a line of the help.
    Remark(usize),
}

fn remarks_of(problem: &Diagnostic) -> Vec<String> {
    let mut remarks = Vec::new();
    for related in &problem.related {
        let location = &related.location;
        let place = if location.file == problem.location.file {
            format!("line {}", location.line)
        } else {
            format!("{}:{}", location.file.display(), location.line)
        };
        remarks.push(format!("{place}: {}", related.message));
    }
    if let Some(help) = &problem.help {
        remarks.extend(help.lines().map(str::to_owned));
    }
    remarks
}

impl Problems {
    pub fn selected(&self) -> Option<&Diagnostic> {
        self.list.get(self.selected)
    }

    pub fn on_line(&self, line: usize) -> impl Iterator<Item = &Diagnostic> {
        self.list
            .iter()
            .filter(move |problem| problem.location.line == line)
    }

    /// The selected problem gets as many rows as it takes, and each other gets one.
    pub fn rows(&self, width: u16) -> Vec<ProblemRow> {
        let width = usize::from(width).saturating_sub(INDENT).max(10);
        let mut rows = Vec::new();
        for (index, problem) in self.list.iter().enumerate() {
            let mut add = |kind, text| {
                rows.push(ProblemRow {
                    problem: index,
                    kind,
                    text,
                })
            };
            let message = printable(&problem.message);
            if index != self.selected {
                add(RowKind::First, message.into_owned());
                continue;
            }
            let mut kind = RowKind::First;
            for line in wrap(&message, width) {
                add(kind, line);
                kind = RowKind::MoreOfMessage;
            }
            for (number, remark) in remarks_of(problem).into_iter().enumerate() {
                let remark = printable(&remark);
                // A remark may be a row of a table, whose blanks wrapping would join.
                if remark.chars().count() <= width {
                    add(RowKind::Remark(number), remark.into_owned());
                    continue;
                }
                for line in wrap(&remark, width) {
                    add(RowKind::Remark(number), line);
                }
            }
        }
        rows
    }

    /// Unless the user is among them, a problem that ranks higher than any before takes the
    /// selection.
    fn set(
        &mut self,
        mut list: Vec<Diagnostic>,
        is_new: impl Fn(&Diagnostic) -> bool,
        has_focus: bool,
    ) {
        // A new note is not worth more than an old error.
        let is_new = |problem: &Diagnostic| problem.severity > Severity::Note && is_new(problem);
        list.sort_by_cached_key(|problem| {
            (
                !is_new(problem),
                Reverse(problem.severity),
                problem.location.span.start,
            )
        });
        let is_same = |problem: &Diagnostic| {
            self.selected().is_some_and(|selected| {
                selected.rule == problem.rule
                    && selected.location.line == problem.location.line
                    && selected.message == problem.message
            })
        };
        let same = list.iter().position(is_same);
        let highest_before = self.rank(0);
        self.new_count = list.iter().take_while(|problem| is_new(problem)).count();
        self.list = list;
        let keeps_selection = has_focus || self.rank(0) <= highest_before;
        self.selected = if keeps_selection {
            same.unwrap_or(0)
        } else {
            0
        };
    }

    fn rank(&self, index: usize) -> Option<(bool, Severity)> {
        Some((index < self.new_count, self.list.get(index)?.severity))
    }

    /// From the selected problem's line, this steps through the list. From anywhere else it takes
    /// the nearest of those that rank highest.
    fn select_next(&mut self, from: usize, direction: Direction) {
        let count = self.list.len();
        let is_elsewhere = |index: &usize| self.list[*index].location.line != from;
        if !is_elsewhere(&self.selected) {
            let mut others = rows_round_from(self.selected, count, direction);
            self.selected = others.find(is_elsewhere).unwrap_or(self.selected);
            return;
        }
        let distance = |&index: &usize| {
            let line = self.list[index].location.line;
            // Wrapping makes the lines on the other side the farthest.
            match direction {
                Direction::Forwards => line.wrapping_sub(from + 1),
                Direction::Backwards => from.wrapping_sub(line + 1),
            }
        };
        let highest = (0..count).take_while(|&index| self.rank(index) == self.rank(0));
        self.selected = highest.min_by_key(distance).unwrap_or(0);
    }
}

#[derive(Default)]
pub struct ProblemsPane {
    top: usize,
    area: Rect,
    shows_hints: bool,
    /// What only a whole build finds, such as a symbol in two kernels.
    build_errors: Vec<Diagnostic>,
    /// The text that the list was made for. It is absent when the list must be made again.
    listed_for: Option<Version>,
}

impl ProblemsPane {
    fn findings(&self, document: &Document) -> Vec<Diagnostic> {
        let mut findings = document.findings();
        for error in &self.build_errors {
            if error.location.file == document.path() && !document.is_modified() {
                findings.retain(|own| own.location != error.location || own.rule != error.rule);
                findings.push(error.clone());
            }
        }
        if self.shows_hints {
            findings.extend_from_slice(document.hints());
        }
        findings
    }
}

/// Moves the code to the selected problem, but leaves the focus where it is.
fn reveal_selected(cx: &mut Context) {
    let focus = cx.screen.focus;
    cx.go_to_problem();
    cx.screen.focus = focus;
}

fn go_to_next(direction: Direction, cx: &mut Context) -> Handled {
    if cx.problems.list.is_empty() {
        return Handled::No;
    }
    // From the other panes, the first step goes to the selected problem.
    if matches!(cx.screen.focus, Focus::Config | Focus::Tabs) {
        cx.problems.select_next(cx.current_line(), direction);
    }
    cx.go_to_problem();
    Handled::Yes
}

impl Component for ProblemsPane {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::NextProblem => go_to_next(Direction::Forwards, cx),
            Action::PreviousProblem => go_to_next(Direction::Backwards, cx),
            Action::Related(direction) => {
                go_to_related(direction, cx);
                Handled::Yes
            }
            Action::Hints => {
                self.shows_hints = !self.shows_hints;
                self.listed_for = None;
                Handled::Yes
            }
            _ => Handled::No,
        }
    }

    fn on_update(&mut self, update: &Update, cx: &mut Context) {
        self.listed_for = None;
        match update {
            Update::Summarized(summary) => {
                let old = cx
                    .kernels
                    .get(&summary.file)
                    .and_then(|entry| entry.revision());
                if old != Some(summary.revision) {
                    self.build_errors
                        .retain(|error| error.location.file != summary.file);
                }
            }
            Update::BuildEnded(Some(report)) => {
                let errors = report.diagnostics.iter().filter(|found| found.is_error());
                self.build_errors = errors.cloned().collect();
            }
            _ => {}
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        let Some(document) = cx.document() else {
            cx.problems = Problems::default();
            self.listed_for = None;
            return;
        };
        if self.listed_for != Some(document.version()) {
            self.listed_for = Some(document.version());
            let findings = self.findings(document);
            let mut problems = std::mem::take(&mut cx.problems);
            if let Some(document) = cx.document() {
                problems.set(
                    findings,
                    |finding| document.is_new(finding),
                    cx.has_focus(Focus::Problems),
                );
            }
            cx.problems = problems;
        }
    }
}

/// The test's case in which the selected problem shows, if there is one.
pub fn case_of_selected(cx: &Context) -> Option<CaseLink> {
    let verdict = cx.document()?.verdict()?;
    let problem = cx.problems.selected()?;
    // Of a finding that comes from the check, the user wants to see the line.
    if !verdict.diagnostics.contains(problem) {
        return None;
    }
    CaseLink::of_finding(verdict, problem)
}

impl Pane for ProblemsPane {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        if action != Action::Open {
            return Handled::No;
        }
        match case_of_selected(cx) {
            Some(case) => debug::open_case(case, cx),
            None => cx.go_to_problem(),
        }
        Handled::Yes
    }

    fn move_by(&mut self, rows: isize, cx: &mut Context) {
        cx.problems.selected = moved_within(cx.problems.selected, rows, cx.problems.list.len());
        reveal_selected(cx);
    }

    fn on_wheel(&mut self, rows: isize, cx: &mut Context) {
        let problems = &mut cx.problems;
        problems.selected = moved_within(problems.selected, rows.signum(), problems.list.len());
    }

    fn on_click(&mut self, at: Position, cx: &mut Context) {
        let rows = cx.problems.rows(self.area.width);
        if let Some(row) = rows.get(self.top + usize::from(at.y - self.area.y)) {
            cx.problems.selected = row.problem;
            if let RowKind::Remark(number) = row.kind
                && let Some(related) = cx.problems.list[row.problem].related.get(number)
            {
                return go_to_location(&related.location.clone(), cx);
            }
        }
        reveal_selected(cx);
    }

    fn fit(&mut self, area: Rect, cx: &mut Context) {
        self.area = area;
        let rows = cx.problems.rows(area.width);
        let height = usize::from(area.height);
        // Every problem before the selected one has one row, so its index is its first row.
        let first_row = cx.problems.selected;
        let end_row = rows.partition_point(|row| row.problem <= first_row);
        let last_page = rows.len().saturating_sub(height);
        self.top = self
            .top
            .max(end_row.saturating_sub(height))
            .min(first_row)
            .min(last_page);
    }

    fn title(&self, canvas: &Canvas<'_>, cx: &Context) -> Spans {
        let mut title = vec![canvas.title("Problems", cx.has_focus(Focus::Problems))];
        if !cx.problems.list.is_empty() {
            title.push(canvas.faint(format!("{} ", Tally::of(&cx.problems.list))));
        }
        title
    }

    fn corner(&self, cx: &Context) -> String {
        let selected = cx.problems.selected();
        selected
            .map(|problem| problem.rule.to_string())
            .unwrap_or_default()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        let problems = &cx.problems;
        if problems.list.is_empty()
            && let Some(document) = cx.document()
        {
            canvas.placeholder(
                area,
                if document.is_checked() {
                    "None."
                } else {
                    "Checking…"
                },
            );
        }
        let width = usize::from(area.width).saturating_sub(INDENT);
        let rows = problems.rows(area.width);
        for (index, row) in rows
            .iter()
            .skip(self.top)
            .take(area.height.into())
            .enumerate()
        {
            let problem = &problems.list[row.problem];
            let is_selected = row.problem == problems.selected;
            let mut spans = vec![" ".repeat(INDENT).into()];
            if row.kind == RowKind::First {
                let mark = canvas.styles.severity(problem.severity).span();
                let place = format!("{}:{}", problem.location.line, problem.location.column);
                spans = vec![
                    canvas.pointer(is_selected),
                    mark.patch_style(Style::new().bold()),
                    canvas.faint(format!(" {place:<PLACE_WIDTH$} ")),
                ];
            }
            let style = if matches!(row.kind, RowKind::Remark(_)) {
                canvas.styles.faint
            } else {
                Style::new()
            };
            spans.push(clipped(&row.text, width, style));
            canvas.row(area, index, spans);
            if is_selected && cx.has_focus(Focus::Problems) {
                canvas.shade_row(area, index, canvas.styles.selected);
            }
        }
    }
}
