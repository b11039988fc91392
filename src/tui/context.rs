//! What the components share, and their way to ask for things to happen.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use ratatui::layout::{Position, Rect};

use super::actions::Action;
use super::editor::{Clip, Editor, Part, Shown, View};
use super::features::Scheduling;
use super::features::vim::IN_TEXT;
use super::kernels::Kernels;
use super::keymap::Keymap;
use super::launching::Launching;
use super::layout::Sizes;
use super::overlays::Overlay;
use super::panes::Problems;
use super::requests::{Awaited, Requests};
use super::tabs::{self, TabKind};
use crate::diagnostic::Severity;
use crate::workspace::live::{Command, Matches, Request};
use crate::workspace::{Document, DocumentId, Documents, Version};

/// What only the event loop can do.
pub enum Effect {
    Live(Command),
    /// Puts text on the terminal's clipboard.
    Copy(String),
    /// Runs the user's own editor.
    Edit {
        path: PathBuf,
        line: usize,
    },
    Suspend,
    Quit,
}

/// What a component asks of the others. It happens as soon as that component returns.
pub enum Intent {
    Run {
        action: Action,
        arguments: Vec<String>,
    },
    Open(Box<dyn Overlay>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    List,
    Config,
    Tabs,
    Problems,
}

impl Focus {
    pub const ALL: [Self; 4] = [Self::List, Self::Config, Self::Tabs, Self::Problems];
}

pub struct ScreenState {
    pub area: Rect,
    pub focus: Focus,
    pub tab: &'static TabKind,
    pub is_zoomed: bool,
    /// Until the user chooses, the width decides.
    pub side_by_side: Option<bool>,
    pub sizes: Sizes,
    /// Where the text's cursor is, while it has the focus and is in view.
    pub cursor: Option<TextCursor>,
}

#[derive(Clone, Copy)]
pub struct TextCursor {
    pub position: Position,
    /// The inside of its pane.
    pub pane: Rect,
}

/// Where the focus goes once a kernel has been read.
#[derive(Clone, Copy)]
pub enum Destination {
    Cursor,
    Line(usize),
}

/// The kernel that is on its way to the screen.
#[derive(Default)]
pub struct Opening {
    /// The kernel that was last asked for.
    pub requested: Option<PathBuf>,
    pub destination: Option<Destination>,
    /// A kernel that was just written. It is selected once the list has it.
    pub new_kernel: Option<PathBuf>,
    /// The built file that the command line named, until the Object tab takes it.
    pub built_file: Option<PathBuf>,
}

/// It stands in place of the key hints until the next key.
pub struct Notice {
    pub severity: Severity,
    pub text: String,
}

pub struct Context {
    pub documents: Documents,
    views: HashMap<DocumentId, View>,
    shown: Option<DocumentId>,
    pub kernels: Kernels,
    pub opening: Opening,
    /// The findings of the shown document.
    pub problems: Problems,
    /// What the search has found in the shown document.
    pub matches: Option<Matches>,
    pub launching: Launching,
    pub screen: ScreenState,
    pub is_typing: bool,
    pub clip: Clip,
    pub scheduling: Scheduling,
    pub notice: Option<Notice>,
    /// This runs once all results for the shown text are there, unless a key comes first.
    pub deferred: Option<Action>,
    pub quits_when_saved: bool,
    pub keymap: Keymap,
    pub out_folder: PathBuf,
    pub requests: Requests,
    pub effects: Vec<Effect>,
    pub intents: VecDeque<Intent>,
}

impl Context {
    pub fn new(keymap: Keymap, out_folder: PathBuf) -> Self {
        Self {
            documents: Documents::default(),
            views: HashMap::new(),
            shown: None,
            kernels: Kernels::default(),
            opening: Opening::default(),
            problems: Problems::default(),
            matches: None,
            launching: Launching::default(),
            screen: ScreenState {
                area: Rect::default(),
                focus: Focus::List,
                tab: &tabs::assembly::TAB,
                is_zoomed: false,
                side_by_side: None,
                sizes: Sizes::default(),
                cursor: None,
            },
            is_typing: false,
            clip: Clip::default(),
            scheduling: Scheduling::default(),
            notice: None,
            deferred: None,
            quits_when_saved: false,
            keymap,
            out_folder,
            requests: Requests::default(),
            effects: Vec::new(),
            intents: VecDeque::new(),
        }
    }

    pub fn send(&mut self, command: Command) {
        self.effects.push(Effect::Live(command));
    }

    pub fn request(&mut self, request: Request) -> Awaited {
        let (id, awaited) = self.requests.start();
        self.send(Command::Request(id, request.into()));
        awaited
    }

    pub fn run(&mut self, action: Action) {
        self.run_with(action, Vec::new());
    }

    pub fn run_with(&mut self, action: Action, arguments: Vec<String>) {
        self.intents.push_back(Intent::Run { action, arguments });
    }

    pub fn open(&mut self, overlay: impl Overlay + 'static) {
        self.intents.push_back(Intent::Open(Box::new(overlay)));
    }

    pub fn inform(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice {
            severity: Severity::Note,
            text: text.into(),
        });
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice {
            severity: Severity::Warning,
            text: text.into(),
        });
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice {
            severity: Severity::Error,
            text: text.into(),
        });
    }

    /// The document on the screen.
    pub fn document(&self) -> Option<&Document> {
        self.documents.get(self.shown?)
    }

    /// The document on the screen, with its cursors.
    pub fn shown(&self) -> Option<Shown<'_>> {
        Some(Shown {
            document: self.document()?,
            view: self.views.get(&self.shown?)?,
        })
    }

    /// As [`Self::shown`], for changing them.
    pub fn editor(&mut self) -> Option<Editor<'_>> {
        self.editor_of(self.shown?)
    }

    pub fn editor_of(&mut self, id: DocumentId) -> Option<Editor<'_>> {
        let document = self.documents.get_mut(id)?;
        let view = self.views.entry(id).or_insert_with(|| View::new(document));
        Some(Editor { document, view })
    }

    /// Puts a document on the screen. The one that was there stays open if it has been edited.
    pub fn show(&mut self, id: Option<DocumentId>) {
        if id == self.shown {
            return;
        }
        if let Some(old) = self.shown {
            self.documents.hide(old);
        }
        self.views.retain(|&id, _| self.documents.get(id).is_some());
        self.shown = id;
        self.is_typing = false;
        if let Some(id) = id {
            self.documents.show(id);
        }
        if let Some(mut editor) = self.editor() {
            editor.divide();
        }
    }

    /// Whether the text on the screen is still this one.
    pub fn is_showing(&self, version: Version) -> bool {
        self.document()
            .is_some_and(|document| document.version() == version)
    }

    /// Whether another kernel is selected than the one on the screen.
    pub fn is_loading(&self) -> bool {
        self.opening.requested.as_deref() != self.document().map(Document::path)
    }

    pub fn has_focus(&self, focus: Focus) -> bool {
        self.screen.focus == focus
    }

    pub fn is_on(&self, tab: &TabKind) -> bool {
        self.screen.tab.title == tab.title
    }

    /// The title of the tab that has the focus, if it has keys of its own.
    pub fn own_keys(&self) -> Option<&'static str> {
        let tab = self.screen.tab;
        (self.has_focus(Focus::Tabs) && !tab.own_keys.is_empty()).then_some(tab.title)
    }

    /// Names the keys that come before the usual ones now.
    pub fn key_scope(&self) -> Option<&'static str> {
        if self.is_in_text() && !self.is_typing {
            return Some(IN_TEXT);
        }
        self.own_keys()
    }

    /// What to press for an action, where the focus is now.
    pub fn key_for(&self, action: Action) -> String {
        self.keymap.first_key(self.key_scope(), action)
    }

    pub fn show_tab(&mut self, tab: &'static TabKind) {
        self.screen.tab = tab;
        self.screen.focus = Focus::Tabs;
    }

    /// The part of the text that has the focus, if one has.
    pub fn focused_part(&self) -> Option<Part> {
        match self.screen.focus {
            Focus::Config => Some(Part::Config),
            Focus::Tabs if self.is_on(&tabs::assembly::TAB) => Some(Part::Assembly),
            _ => None,
        }
    }

    pub fn is_in_text(&self) -> bool {
        self.focused_part().is_some()
    }

    pub fn has_selection(&self) -> bool {
        self.is_in_text() && self.shown().is_some_and(|shown| shown.has_selection())
    }

    pub fn has_config(&self) -> bool {
        self.shown()
            .is_some_and(|shown| shown.view.config.rows() > 0)
    }

    /// The line that the user is at. Outside the text that is the selected problem's.
    pub fn current_line(&self) -> usize {
        if matches!(self.screen.focus, Focus::Problems | Focus::List)
            && let Some(problem) = self.problems.selected()
        {
            return problem.location.line;
        }
        self.shown().map_or(1, |shown| shown.line())
    }

    /// Gives the focus to the pane that has the text's cursor.
    pub fn focus_cursor(&mut self) {
        match self.shown().map(|shown| shown.view.part) {
            Some(Part::Config) => self.screen.focus = Focus::Config,
            Some(Part::Assembly) => self.show_tab(&tabs::assembly::TAB),
            None => {}
        }
    }

    pub fn go_to(&mut self, line: usize, column: usize) {
        if let Some(mut editor) = self.editor() {
            editor.go_to_line(line, column);
        }
        // The debugger shows the assembly too, and its cursor follows.
        let is_in_assembly = self
            .shown()
            .is_some_and(|shown| shown.view.part == Part::Assembly);
        if !(is_in_assembly && self.is_on(&tabs::debug::TAB) && self.has_focus(Focus::Tabs)) {
            self.focus_cursor();
        }
    }

    /// As [`Self::go_to`], but with a way back.
    pub fn jump_to(&mut self, line: usize, column: usize) {
        if let Some(mut editor) = self.editor() {
            editor.remember_cursor();
        }
        self.go_to(line, column);
    }

    pub fn open_kernel_at(&mut self, path: &Path, line: usize) {
        if self.opening.requested.as_deref() == Some(path) {
            return self.jump_to(line, 1);
        }
        self.kernels.select(path);
        self.opening.destination = Some(Destination::Line(line));
    }

    pub fn go_to_problem(&mut self) {
        if let Some(problem) = self.problems.selected() {
            self.go_to(problem.location.line, problem.location.column);
        }
    }

    /// Changes the shown text, and puts the focus where the cursor is then. Returns nothing if
    /// there is no text that can be edited.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Editor<'_>) -> T) -> Option<T> {
        if !self.document()?.is_editable() {
            self.complain("this file is not UTF-8 text, so it cannot be edited here");
            return None;
        }
        let result = change(&mut self.editor()?);
        self.focus_cursor();
        Some(result)
    }
}
