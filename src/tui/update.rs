//! What results from the background, and the user's actions, do to the state.

use std::sync::Arc;

use super::app::{App, Effect, Pane, Prompt, Tab};
use super::keymap::Action;
use super::layout::{Areas, inner};
use super::panes::Code;
use crate::diagnostic::{Severity, Tally};
use crate::text::count;
use crate::workspace::live::{Command, Scope, Update};
use crate::workspace::{BuildReport, Document, Event, Outcome};

const SIDEWAYS_STEP: isize = 8;

impl App {
    pub fn on_update(&mut self, update: Update) -> Vec<Effect> {
        match update {
            Update::Listed(kernels) => self.list.set(kernels),
            Update::Renamed { from, to } => self.list.follow_rename(&from, to),
            Update::Summarized(summary) => {
                if self.list.get(&summary.file).and_then(|entry| entry.revision()) != Some(summary.revision) {
                    self.build_findings.retain(|found| found.location.file != summary.file);
                }
                self.list.summarized(summary);
                self.problems_are_stale = true;
            }
            Update::Checking(path) => self.list.checking(&path),
            Update::Checked(path, checked) => {
                self.list.checked(&path, checked);
                self.problems_are_stale = true;
            }
            Update::Opened(document) => return self.opened(document),
            Update::Found { pattern, lines } => {
                if let Some(line) = self.search.found(&pattern, lines) {
                    self.focus = self.show_line(line);
                }
            }
            Update::Toolchain(label) => self.toolchain = Some(label),
            Update::BuildStarted(scope) => self.libraries.start(&scope),
            Update::Progress(Event::Stage(id, stage)) => self.libraries.enter(id, stage),
            Update::Progress(Event::Finished(library)) => {
                self.log.add_library(&library);
                self.libraries.finish(library);
            }
            Update::Progress(Event::Ran(run)) => self.log.add_run(&run),
            Update::BuildEnded(report) => self.build_ended(report),
            Update::Trouble(text) => {
                self.log.add_trouble(&text);
                self.complain(text);
            }
        }
        Vec::new()
    }

    fn opened(&mut self, document: Arc<Document>) -> Vec<Effect> {
        if self.requested.as_deref() != Some(document.path()) {
            return Vec::new();
        }
        let is_reload = self.document.as_ref().is_some_and(|shown| shown.path() == document.path());
        let (mut config, mut assembly) = Code::split(&document);
        if is_reload {
            config.keep_place_of(&self.config);
            assembly.keep_place_of(&self.assembly);
        }
        (self.config, self.assembly, self.document, self.problems_are_stale) = (config, assembly, Some(document), true);
        if let Some(line) = self.destination.take() {
            self.focus = line.map_or(Pane::Main, |line| self.show_line(line));
        }
        self.search.origin = None;
        self.search_again()
    }

    pub fn search_again(&mut self) -> Vec<Effect> {
        self.search.lines = None;
        let wanted = self.document.clone().zip(self.search.pattern.clone());
        wanted.map(|(document, pattern)| Effect::Live(Command::Search(document, pattern))).into_iter().collect()
    }

    fn build_ended(&mut self, report: Option<BuildReport>) {
        self.libraries.end();
        let Some(report) = report else { return self.inform("the build was cancelled; no file was left half written") };
        let failed = report.libraries.iter().filter(|library| matches!(library.outcome, Outcome::Failed(_))).count();
        let first_error = report.diagnostics.iter().find(|found| found.is_error());
        match (report.libraries.as_slice(), first_error) {
            (_, Some(error)) => {
                let which = if failed > 0 {
                    format!("{} not written", count(failed, "code object"))
                } else {
                    "a kernel was left out".into()
                };
                self.complain(format!("{which}: {} ({})", error.message, crate::kernel::name_of(&error.location.file)));
            }
            _ if failed > 0 => self.complain(format!("{} not written; the log says why", count(failed, "code object"))),
            ([], _) => self.inform("there is nothing to build"),
            ([one], _) => self.inform(format!("built {}", one.path.display())),
            (several, _) => {
                self.inform(format!("built {} in {}", count(several.len(), "code object"), self.out.display()))
            }
        }
        self.build_findings = report.diagnostics.into_iter().filter(|found| found.is_error()).collect();
        self.build_findings
            .iter()
            .for_each(|found| self.log.add_trouble(&format!("{}: {}", found.location, found.message)));
        self.list.mark_failed(&self.build_findings);
        self.problems_are_stale = true;
    }

    pub fn act(&mut self, action: Action) -> Vec<Effect> {
        let areas = Areas::of(self);
        let page = inner(areas.pane(self.focus)).height.saturating_sub(1).max(1) as isize;
        let live = |command: Command| vec![Effect::Live(command)];
        match action {
            Action::Up => self.move_by(-1),
            Action::Down => self.move_by(1),
            Action::PageUp => self.move_by(-page),
            Action::PageDown => self.move_by(page),
            Action::Top => self.move_by(isize::MIN),
            Action::Bottom => self.move_by(isize::MAX),
            Action::Left => match self.code_mut(self.focus).filter(|code| code.left > 0) {
                Some(code) => code.pan(-SIDEWAYS_STEP),
                None => self.focus = Pane::List,
            },
            Action::Right => match self.code_mut(self.focus) {
                Some(code) => code.pan(SIDEWAYS_STEP),
                None => return self.act(Action::Open),
            },
            Action::NextPane => self.cycle_focus(1),
            Action::PreviousPane => self.cycle_focus(Pane::ALL.len() - 1),
            Action::Open if self.focus == Pane::List => (self.focus, self.tab) = (Pane::Main, Tab::Assembly),
            Action::Open if self.focus == Pane::Problems => self.go_to_problem(),
            Action::Open => {}
            Action::Back => self.back(),
            Action::NextKernel => self.list.move_by(1),
            Action::PreviousKernel => self.list.move_by(-1),
            Action::Find if self.focus == Pane::List => {
                self.prompt = Some((Prompt::Filter, self.list.filter().to_owned()))
            }
            Action::Find => {
                self.search.start_from(self.current_line());
                self.prompt = Some((Prompt::Search, String::new()));
            }
            Action::NextMatch | Action::PreviousMatch => {
                match self.search.next(self.current_line(), action == Action::NextMatch) {
                    Some(line) => self.focus = self.show_line(line),
                    None => self.inform("no match"),
                }
            }
            Action::NextProblem | Action::PreviousProblem => self.step_problem(action == Action::NextProblem),
            Action::Sort => self.list.next_order(),
            Action::Reverse => self.list.reverse(),
            Action::Build => {
                return self
                    .list
                    .selected()
                    .map_or_else(Vec::new, |entry| live(Command::Build(Scope::Kernel(entry.path.clone()))));
            }
            Action::BuildAll => return live(Command::Build(Scope::All)),
            Action::Cancel if self.libraries.is_building() => return live(Command::CancelBuild),
            Action::Cancel => self.inform("no build is running; q quits"),
            Action::Editor => {
                let line = self.current_line();
                return self
                    .document
                    .iter()
                    .map(|document| Effect::Edit { path: document.path().to_owned(), line })
                    .collect();
            }
            Action::Log => {
                (self.tab, self.focus) = (if self.tab == Tab::Log { Tab::Assembly } else { Tab::Log }, Pane::Main)
            }
            Action::Split => self.side_by_side = Some(!areas.is_side_by_side()),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Palette => self.prompt = Some((Prompt::Palette(0), String::new())),
            Action::Help => self.help = Some(0),
            Action::Suspend => return vec![Effect::Suspend],
            Action::Quit => return vec![Effect::Quit],
        }
        Vec::new()
    }

    fn move_by(&mut self, rows: isize) {
        match self.focus {
            Pane::List => self.list.move_by(rows),
            Pane::Problems => {
                self.problems.move_by(rows);
                self.show_problem();
            }
            pane => match self.code_mut(pane) {
                Some(code) => code.move_by(rows),
                None => self.log.scroll_by(rows),
            },
        }
    }

    fn cycle_focus(&mut self, steps: usize) {
        self.focus = Pane::ALL[(self.focus as usize + steps) % Pane::ALL.len()];
        if self.focus == Pane::Config && self.config.is_empty() {
            self.cycle_focus(steps);
        }
    }

    fn back(&mut self) {
        if self.search.pattern.is_some() {
            self.search = Default::default();
        } else if self.zoomed {
            self.zoomed = false;
        } else if self.focus == Pane::List {
            self.list.set_filter("");
        } else {
            self.focus = Pane::List;
        }
    }

    /// Moves the code to the selected problem, and returns the pane that it is in.
    pub fn show_problem(&mut self) -> Option<Pane> {
        let line = self.problems.selected()?.location.line;
        Some(self.show_line(line))
    }

    pub fn go_to_problem(&mut self) {
        self.focus = self.show_problem().unwrap_or(self.focus);
    }

    fn step_problem(&mut self, forwards: bool) {
        let from = matches!(self.focus, Pane::Config | Pane::Main).then(|| self.current_line());
        if self.problems.step(from, forwards) {
            self.go_to_problem();
        } else if self.list.select_next_with(Severity::Warning, forwards) {
            self.inform("moved to the next kernel with a problem");
        } else {
            self.inform(Tally::default().to_string());
        }
    }
}
