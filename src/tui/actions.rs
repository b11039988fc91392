//! What the user's actions do to the state.

use super::app::{App, Effect, Pane, Prompt, Tab};
use super::keymap::{Action, Editing, Motion};
use super::layout::{Areas, inner};
use super::tabs::Inspected;
use crate::diagnostic::{Severity, Tally};
use crate::driver::Baseline;
use crate::ide::Question;
use crate::workspace::live::{Command, Scope};

impl App {
    pub fn has_selection(&self) -> bool {
        self.is_in_code()
            && self
                .editor
                .as_ref()
                .is_some_and(|editor| !editor.selected().is_empty())
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Move(motion) => self.move_by(motion, false),
            Action::Edit(editing) => self.edit(editing),
            Action::NextPane => self.cycle_focus(1),
            Action::PreviousPane => self.cycle_focus(Pane::ALL.len() - 1),
            Action::Open if self.focus == Pane::List => self.show_tab(if self.tab == Tab::Log {
                Tab::Assembly
            } else {
                self.tab
            }),
            Action::Open if self.focus == Pane::Problems => self.go_to_problem(),
            Action::Open if self.is_in_tab() => self.open_in_tab(),
            Action::Definition if self.is_in_tab() && self.tab == Tab::Object => {
                self.follow_branch_in_object()
            }
            Action::Find if self.is_in_tab() => self.prompt = Some((Prompt::Locate, String::new())),
            Action::NextMatch | Action::PreviousMatch if self.is_in_tab() => {
                self.find_in_tab(action == Action::NextMatch)
            }
            Action::Open if !self.is_in_code() => {}
            Action::Open if self.focus == Pane::Config => self.ask(Question::Explain),
            Action::Open | Action::Definition => self.ask(Question::Definition),
            Action::Back => self.back(),
            Action::NextKernel => self.list.move_by(1),
            Action::PreviousKernel => self.list.move_by(-1),
            Action::Find if self.focus == Pane::List => {
                self.prompt = Some((Prompt::Filter, self.list.filter().to_owned()))
            }
            Action::Find => {
                self.search.start_from(self.current_line());
                self.editor
                    .iter_mut()
                    .for_each(|editor| editor.jumps.push(editor.cursor()));
                self.prompt = Some((Prompt::Search, String::new()));
            }
            Action::NextMatch | Action::PreviousMatch => {
                self.step_match(action == Action::NextMatch)
            }
            Action::Replace => {
                let pattern = self
                    .search
                    .matches()
                    .map(|found| found.pattern.as_str().replace('/', "\\/") + "/")
                    .unwrap_or_default();
                self.prompt = Some((
                    Prompt::Palette(0),
                    format!("{}s/{pattern}", if self.has_selection() { "" } else { "%" }),
                ));
            }
            Action::NextProblem | Action::PreviousProblem => {
                self.step_problem(action == Action::NextProblem)
            }
            Action::Sort => self.list.next_order(),
            Action::Reverse => self.list.reverse(),
            Action::Explain => self.ask(Question::Explain),
            Action::Uses => self.ask(Question::Uses(None)),
            Action::Outline => self.ask(Question::Outline),
            Action::Expansion => self.ask(Question::Expansion),
            Action::JumpBack => self.jump_back(),
            Action::Values => self.shows_values = !self.shows_values,
            Action::Effective => self.show_effective_config(),
            Action::Changes => self.show_changes(),
            Action::Save | Action::SaveAll => self.save(action == Action::SaveAll),
            Action::Build => self
                .requested
                .clone()
                .into_iter()
                .for_each(|path| self.send(Command::Build(Scope::Kernel(path)))),
            Action::BuildAll => self.send(Command::Build(Scope::All)),
            Action::Cancel if self.has_selection() => self.edit(Editing::Copy),
            Action::Cancel if self.is_typing => self.is_typing = false,
            Action::Cancel if self.libraries.is_building() => self.send(Command::CancelBuild),
            Action::Cancel if self.client_job.is_some() => self.cancel_client(),
            Action::BuildClient => self.build_client(),
            Action::Run => self.run_kernel(&[]),
            Action::Results => self.show_results(),
            Action::Cancel => self.inform(format!(
                "no build is running; {} quits",
                self.keymap.first_key(Action::Quit)
            )),
            Action::Editor => self.open_outside(None),
            Action::Log => self.show_tab(if self.tab == Tab::Log {
                Tab::Assembly
            } else {
                Tab::Log
            }),
            Action::Show(Tab::Object)
                if self.tabs.inspected != Inspected::Kernel
                    && self.editor.is_some()
                    && self.tab == Tab::Object =>
            {
                self.inspect(Inspected::Kernel)
            }
            Action::Show(tab) => self.show_tab(tab),
            Action::Library => self.inspect(Inspected::Library),
            Action::Hex => {
                self.tabs.object.shows_hex = self.tab != Tab::Object || !self.tabs.object.shows_hex;
                self.show_tab(Tab::Object);
            }
            Action::CompareHead => self.compare(Baseline::Head, None),
            Action::CompareBuild => self.compare(
                Baseline::LastBuild {
                    out: self.out.clone(),
                },
                None,
            ),
            Action::Mark => {
                if let Some(path) = self.requested.clone() {
                    self.compare(Baseline::File(path), None);
                    self.focus = Pane::List;
                    self.inform("marked; select the kernel to compare with it");
                }
            }
            Action::MainLoop => self.go_to_main_loop(),
            Action::Pressure => self.shows_pressure = !self.shows_pressure,
            Action::FreeRegisters => self.show_free_registers(),
            Action::Hints => {
                (self.shows_hints, self.problems_are_stale) = (!self.shows_hints, true)
            }
            Action::Lift => self.lift(),
            Action::Inspect | Action::Extract | Action::Retarget | Action::Rename | Action::New => {
                self.ask_for_argument(action)
            }
            Action::Split => self.side_by_side = Some(!Areas::of(self).is_side_by_side()),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Palette => self.prompt = Some((Prompt::Palette(0), String::new())),
            Action::Help => self.help = Some(0),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Quit => self.quit(),
        }
    }

    pub fn move_by(&mut self, motion: Motion, selects: bool) {
        let page = inner(Areas::of(self).pane(self.focus))
            .height
            .saturating_sub(1)
            .max(1) as isize;
        if self.is_in_code() {
            return self
                .editor
                .iter_mut()
                .for_each(|editor| editor.move_by(motion, page, selects));
        }
        if self.is_in_tab() && self.tab == Tab::Object && self.move_sideways_in_object(motion) {
            return;
        }
        let rows = match motion {
            Motion::Left => return self.focus = Pane::List,
            Motion::Right => return self.act(Action::Open),
            Motion::LineStart => isize::MIN,
            Motion::LineEnd => isize::MAX,
            _ => motion.rows(page).unwrap_or(0),
        };
        match self.focus {
            Pane::List => self.list.move_by(rows),
            Pane::Problems => {
                self.problems.move_by(rows);
                self.show_problem();
            }
            _ if self.tab == Tab::Log => self.log.scroll_by(rows),
            _ => self.scroll_tab(rows),
        }
    }

    fn cycle_focus(&mut self, steps: usize) {
        self.focus = Pane::ALL[(self.focus as usize + steps) % Pane::ALL.len()];
        if self.focus == Pane::Config
            && self
                .editor
                .as_ref()
                .is_none_or(|editor| editor.config.is_empty())
        {
            self.cycle_focus(steps);
        }
    }

    fn back(&mut self) {
        if self
            .editor
            .as_mut()
            .and_then(|editor| editor.code_mut().anchor.take())
            .is_some()
        {
            self.notice = None;
        } else if self.is_in_tab() && self.tab == Tab::Object && self.tabs.object.in_detail {
            self.tabs.object.in_detail = false;
        } else if self.search.is_on() {
            self.search = Default::default();
        } else if self.zoomed {
            self.zoomed = false;
        } else if self.focus == Pane::List {
            self.list.set_filter("");
        } else {
            self.focus = Pane::List;
        }
    }

    /// Moves the code to the selected problem, and leaves the focus.
    pub fn show_problem(&mut self) {
        let focus = self.focus;
        self.go_to_problem();
        self.focus = focus;
    }

    pub fn go_to_problem(&mut self) {
        if let Some((line, column)) = self
            .problems
            .selected()
            .map(|found| (found.location.line, found.location.column))
        {
            self.go_to(line, column);
        }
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
