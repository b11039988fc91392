//! The workbench's state.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};

use crossterm::event::Event;
use ratatui::layout::Rect;

use super::editor::{Clip, Editor};
use super::keymap::{Action, Keymap};
use super::layout::{Areas, inner};
use super::overlay::{Dialog, Picker, Sheet};
use super::panes::{KernelList, Libraries, Log, Problems, Search};
use super::tabs::Tabs;
use crate::diagnostic::{Diagnostic, Severity};
use crate::driver::Proposal;
use crate::ide::{Completion, Question};
use crate::isa::Target;
use crate::workspace::Version;
use crate::workspace::live::{Command, Query, Recovered, Recovery};

pub enum Effect {
    Live(Command),
    Keep(Recovery),
    /// To the terminal's clipboard.
    Copy(String),
    Edit {
        path: PathBuf,
        line: usize,
    },
    Suspend,
    Quit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    List,
    Config,
    Main,
    Problems,
}

impl Pane {
    pub const ALL: [Self; 4] = [Self::List, Self::Config, Self::Main, Self::Problems];
}

/// What the main pane shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tab {
    #[default]
    Assembly,
    Object,
    Analysis,
    Diff,
    Log,
}

impl Tab {
    pub const ALL: [(Self, &str); 5] = [
        (Self::Assembly, "Assembly"),
        (Self::Object, "Object"),
        (Self::Analysis, "Analysis"),
        (Self::Diff, "Diff"),
        (Self::Log, "Log"),
    ];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prompt {
    Filter,
    Search,
    /// Searches a tab that is not the text.
    Locate,
    /// With the index of the chosen command.
    Palette(usize),
    /// Narrows the picker.
    Pick,
}

#[derive(Default)]
pub struct App {
    pub title: String,
    pub out: PathBuf,
    pub screen: Rect,
    pub focus: Pane,
    pub tab: Tab,
    pub tabs: Tabs,
    pub shows_pressure: bool,
    pub shows_hints: bool,
    /// Waits until the open kernel has been analysed.
    pub deferred: Option<Action>,
    /// The transform that the dialog shows, with the text that it was made from.
    pub proposal: Option<(Proposal, Version)>,
    /// The fix that the dialog shows.
    pub previewed_fix: Option<super::fixing::ChosenFix>,
    /// A kernel that was just written, and is opened once it is listed.
    pub arriving: Option<PathBuf>,
    pub zoomed: bool,
    /// Absent until the user chooses; the width decides.
    pub side_by_side: Option<bool>,
    pub list: KernelList,
    pub libraries: Libraries,
    /// The kernel on the screen.
    pub editor: Option<Editor>,
    /// The others that have been edited.
    pub parked: BTreeMap<PathBuf, Editor>,
    pub is_typing: bool,
    pub shows_values: bool,
    pub clip: Clip,
    /// With the index of the chosen one, and whether the user chose it.
    pub completion: Option<(Completion, usize, bool)>,
    /// The last key asked for completions, or typed a word that may have some.
    pub completes: Option<bool>,
    pub mnemonics: HashMap<Target, Vec<String>>,
    /// Waits until the machine code of this version is known.
    pub question: Option<(Version, Question, usize)>,
    pub sheet: Option<Sheet>,
    pub picker: Picker,
    pub dialog: Option<Dialog>,
    pub recovered: VecDeque<Recovered>,
    pub quits_when_saved: bool,
    /// Keys for a kernel that is still being read.
    pub early_events: Vec<Event>,
    pub last_click: Option<(ratatui::layout::Position, std::time::Instant)>,
    pub keymap: Keymap,
    pub effects: Vec<Effect>,
    pub problems: Problems,
    pub log: Log,
    pub search: Search,
    pub prompt: Option<(Prompt, String)>,
    /// The first row shown, while the help is open.
    pub help: Option<usize>,
    /// The keys of an unfinished sequence.
    pub pending_keys: String,
    /// Shown in place of the key hints until the next key.
    pub notice: Option<(Severity, String)>,
    /// What the client's job is doing, while there is one.
    pub client_job: Option<&'static str>,
    pub toolchain: Option<String>,
    pub spinner: usize,
    /// The kernel that was last asked for.
    pub requested: Option<PathBuf>,
    /// Where to go when it arrives: into its text, at a line if there is one.
    pub destination: Option<Option<usize>>,
    /// What only a whole build finds, such as a symbol in two kernels.
    pub build_findings: Vec<Diagnostic>,
    pub problems_are_stale: bool,
}

impl App {
    pub fn new(
        title: String,
        out: PathBuf,
        destination: Option<Option<usize>>,
        keymap: Keymap,
    ) -> Self {
        Self {
            title,
            out,
            destination,
            keymap,
            ..Self::default()
        }
    }

    pub fn send(&mut self, command: Command) {
        self.effects.push(Effect::Live(command));
    }

    pub fn is_busy(&self) -> bool {
        self.libraries.is_building() || self.client_job.is_some() || self.list.progress().is_some()
    }

    pub fn inform(&mut self, text: impl Into<String>) {
        self.notice = Some((Severity::Note, text.into()));
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some((Severity::Error, text.into()));
    }

    pub fn editors(&self) -> impl Iterator<Item = &Editor> {
        self.editor.iter().chain(self.parked.values())
    }

    pub fn editor_of(&self, path: &Path) -> Option<&Editor> {
        self.editor
            .as_ref()
            .filter(|shown| shown.draft.is_of(path))
            .or_else(|| self.parked.get(path))
    }

    pub fn editor_of_mut(&mut self, path: &Path) -> Option<&mut Editor> {
        self.editor
            .as_mut()
            .filter(|shown| shown.draft.is_of(path))
            .or_else(|| self.parked.get_mut(path))
    }

    pub fn is_in_code(&self) -> bool {
        self.focus == Pane::Config || (self.focus == Pane::Main && self.tab == Tab::Assembly)
    }

    /// Whether another kernel is selected than the one on the screen.
    pub fn is_loading(&self) -> bool {
        self.requested.as_ref() != self.editor.as_ref().map(|shown| &shown.draft.path)
    }

    /// The line that the user is at.
    pub fn current_line(&self) -> usize {
        match self
            .problems
            .selected()
            .filter(|_| matches!(self.focus, Pane::Problems | Pane::List))
        {
            Some(problem) => problem.location.line,
            None => self.editor.as_ref().map_or(1, Editor::line),
        }
    }

    /// Gives the focus to the pane that has the cursor.
    pub fn focus_cursor(&mut self) {
        self.focus = self.editor.as_ref().map_or(self.focus, Editor::pane);
        if self.focus == Pane::Main {
            self.tab = Tab::Assembly;
        }
    }

    pub fn go_to(&mut self, line: usize, column: usize) {
        self.editor
            .iter_mut()
            .for_each(|editor| editor.go_to_line(line, column));
        self.focus_cursor();
    }

    /// As [`Self::go_to`], with a way back.
    pub fn jump_to(&mut self, line: usize, column: usize) {
        self.editor
            .iter_mut()
            .for_each(|editor| editor.jumps.push(editor.cursor()));
        self.go_to(line, column);
    }

    /// Puts an editor on the screen. The one that was there is kept if it has been edited.
    pub fn show(&mut self, editor: Option<Editor>) {
        if let Some(mut old) =
            std::mem::replace(&mut self.editor, editor).filter(|old| old.draft.has_history())
        {
            old.draft.shed();
            old.followed = None;
            self.parked.insert(old.draft.path.clone(), old);
        }
        (self.is_typing, self.completion, self.problems_are_stale) = (false, None, true);
        (self.search.origin, self.search.found) = (None, None);
    }

    /// Shows the selected kernel at once if it has been edited before.
    pub fn unpark(&mut self) {
        if let Some(parked) = self
            .requested
            .as_ref()
            .and_then(|path| self.parked.remove(path))
        {
            self.show(Some(parked));
        }
    }

    /// Brings all that follows from the last changes up to date. It runs after each event and before each frame.
    pub fn settle(&mut self) {
        self.list.arrange();
        let selected = self.list.selected().map(|entry| entry.path.clone());
        if selected != self.requested {
            self.requested = selected.clone();
            self.destination.take_if(|_| selected.is_none());
            match selected {
                Some(path) => self.send(Command::Open(path)),
                None => self.show(None),
            }
        }
        self.unpark();
        if self.focus == Pane::Config
            && self
                .editor
                .as_ref()
                .is_some_and(|editor| editor.config.is_empty())
        {
            self.focus = Pane::Main;
        }
        self.is_typing &= self.is_in_code();
        self.completion.take_if(|_| !self.is_typing);
        if let Some(action) = self.deferred.take_if(|_| {
            self.editor
                .as_ref()
                .is_some_and(|editor| editor.draft.is_studied())
        }) {
            self.act(action);
        }
        self.settle_files();
        self.tell_background();
        if std::mem::take(&mut self.problems_are_stale) {
            self.problems
                .set(self.findings(), self.focus == Pane::Problems);
        }
        let (areas, is_in_code) = (Areas::of(self), self.is_in_code());
        self.list.fit(inner(areas.list).height);
        if let Some(editor) = &mut self.editor {
            editor.in_config = if is_in_code {
                self.focus == Pane::Config
            } else {
                editor.in_config
            };
            editor.shows_pressure = self.shows_pressure;
            editor.fit([areas.config, areas.main].map(inner), self.shows_values);
        }
        self.settle_tab();
        self.problems.fit(inner(areas.problems));
        if self.tab == Tab::Log {
            self.log.fit(inner(areas.main));
        }
    }

    /// Hands the text on the screen to whatever has not yet seen it.
    fn tell_background(&mut self) {
        let Some(editor) = &mut self.editor else {
            return;
        };
        let (draft, version) = (&editor.draft, editor.draft.version());
        // A text that is as it was opened is checked with the folder first, which leaves its object in the cache.
        if (draft.has_history() || draft.is_checked())
            && editor.followed.replace(version) != Some(version)
        {
            self.effects
                .retain(|effect| !matches!(effect, Effect::Live(Command::Follow(_))));
            self.effects
                .push(Effect::Live(Command::Follow(draft.snapshot())));
            self.problems_are_stale = true;
        }
        let searched = Some((version, draft.is_studied()));
        if self.search.is_on() && std::mem::replace(&mut self.search.asked, searched) != searched {
            self.effects.push(Effect::Live(Command::Search(
                draft.snapshot(),
                self.search.query.clone(),
            )));
        }
        if let Some((asked, question, offset)) = self
            .question
            .take_if(|(asked, ..)| *asked != version || draft.is_studied())
        {
            self.effects.extend((asked == version).then(|| {
                Effect::Live(Command::Ask(draft.snapshot(), Query::Ask(question, offset)))
            }));
            self.notice = None;
        }
    }

    fn findings(&self) -> Vec<Diagnostic> {
        let Some(Editor { draft, .. }) = &self.editor else {
            return Vec::new();
        };
        let mut findings = draft.findings();
        for found in self
            .build_findings
            .iter()
            .filter(|found| draft.is_of(&found.location.file) && !draft.is_modified())
        {
            findings.retain(|own| own.location != found.location || own.rule != found.rule);
            findings.push(found.clone());
        }
        findings.extend(draft.hints().iter().filter(|_| self.shows_hints).cloned());
        findings
    }
}
