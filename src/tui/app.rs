//! The workbench's state.

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::layout::{Areas, inner};
use super::panes::{Code, KernelList, Libraries, Log, Problems, Search};
use crate::diagnostic::{Diagnostic, Severity};
use crate::workspace::Document;
use crate::workspace::live::Command;

pub enum Effect {
    Live(Command),
    Edit { path: PathBuf, line: usize },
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Assembly,
    Log,
}

impl Tab {
    pub const ALL: [(Self, &str); 2] = [(Self::Assembly, "Assembly"), (Self::Log, "Log")];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prompt {
    Filter,
    Search,
    /// With the index of the chosen command.
    Palette(usize),
}

#[derive(Default)]
pub struct App {
    pub title: String,
    pub out: PathBuf,
    pub screen: Rect,
    pub focus: Pane,
    pub tab: Tab,
    pub zoomed: bool,
    /// Absent until the user chooses; the width decides.
    pub side_by_side: Option<bool>,
    pub list: KernelList,
    pub libraries: Libraries,
    pub document: Option<Arc<Document>>,
    pub config: Code,
    pub assembly: Code,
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
    pub fn new(title: String, out: PathBuf, destination: Option<Option<usize>>) -> Self {
        Self { title, out, destination, ..Self::default() }
    }

    pub fn is_busy(&self) -> bool {
        self.libraries.is_building() || self.list.progress().is_some()
    }

    pub fn inform(&mut self, text: impl Into<String>) {
        self.notice = Some((Severity::Note, text.into()));
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some((Severity::Error, text.into()));
    }

    pub fn code_mut(&mut self, pane: Pane) -> Option<&mut Code> {
        match (pane, self.tab) {
            (Pane::Config, _) => Some(&mut self.config),
            (Pane::Main, Tab::Assembly) => Some(&mut self.assembly),
            _ => None,
        }
    }

    /// The line that the user is at.
    pub fn current_line(&self) -> usize {
        match self.focus {
            Pane::Config => self.config.line(),
            Pane::Problems | Pane::List if let Some(problem) = self.problems.selected() => problem.location.line,
            _ => self.assembly.line(),
        }
    }

    /// Puts the cursor of the pane that holds `line` on it, and returns that pane.
    pub fn show_line(&mut self, line: usize) -> Pane {
        let pane = if self.config.holds(line) { Pane::Config } else { Pane::Main };
        if pane == Pane::Main {
            self.tab = Tab::Assembly;
        }
        self.code_mut(pane).into_iter().for_each(|code| code.go_to(line));
        pane
    }

    /// Brings all that follows from the last changes up to date. It runs once before each frame.
    pub fn settle(&mut self) -> Vec<Effect> {
        self.list.arrange();
        let mut effects = Vec::new();
        let selected = self.list.selected().map(|entry| entry.path.clone());
        if selected != self.requested {
            effects.extend(selected.clone().map(|path| Effect::Live(Command::Open(path))));
            if selected.is_none() {
                (self.document, self.config, self.assembly, self.problems_are_stale) =
                    (None, Code::default(), Code::default(), true);
            }
            self.requested = selected;
        }
        if std::mem::take(&mut self.problems_are_stale) {
            self.problems.set(self.findings());
        }
        if self.focus == Pane::Config && self.config.is_empty() {
            self.focus = Pane::Main;
        }
        let areas = Areas::of(self);
        self.list.fit(inner(areas.list).height);
        self.config.fit(inner(areas.config).height);
        self.assembly.fit(inner(areas.main).height);
        self.problems.fit(inner(areas.problems));
        if self.tab == Tab::Log {
            self.log.fit(inner(areas.main));
        }
        effects
    }

    /// About the text on the screen, and no other revision of it.
    fn findings(&self) -> Vec<Diagnostic> {
        let Some(document) = &self.document else { return Vec::new() };
        let entry = self.list.get(document.path()).filter(|entry| entry.revision() == Some(document.summary.revision));
        let mut findings = entry.map_or(&document.summary.diagnostics[..], |entry| entry.diagnostics()).to_vec();
        for found in self.build_findings.iter().filter(|found| found.location.file == document.path()) {
            findings.retain(|own| own.location != found.location || own.rule != found.rule);
            findings.push(found.clone());
        }
        findings
    }
}
