//! The Object, Analysis and Diff tabs: what they show, and what keys do in them.

use std::collections::HashMap;
use std::path::PathBuf;

use super::app::{App, Pane, Tab};
use super::keymap::{Action, Motion};
use super::layout::{Areas, ObjectAreas, inner};
use super::panes::{Detail, ObjectTab, Reader};
use crate::driver::Baseline;
use crate::workspace::Version;
use crate::workspace::live::{Command, Delivery, Errand, ErrandKind};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Inspected {
    #[default]
    Kernel,
    Library,
    File(PathBuf),
}

#[derive(Default)]
pub struct Tabs {
    pub object: ObjectTab,
    pub analysis: Reader,
    pub diff: Reader,
    pub inspected: Inspected,
    pub baseline: Baseline,
    /// In place of the open kernel.
    pub compared: Option<PathBuf>,
    /// What was last looked for in them, in lower case.
    pub query: String,
    /// What each tab was last filled for: a text of the open kernel, if it is about that.
    filled: HashMap<Tab, Option<Version>>,
    tickets: HashMap<ErrandKind, u64>,
}

impl Tabs {
    pub fn forget(&mut self, tab: Tab) {
        self.filled.remove(&tab);
    }

    /// Returns whether the tab was filled for something else.
    fn is_due(&mut self, tab: Tab, about: Option<Version>) -> bool {
        self.filled.insert(tab, about) != Some(about)
    }
}

impl App {
    pub fn run_errand(&mut self, errand: Errand) {
        let ticket = *self
            .tabs
            .tickets
            .entry(errand.kind())
            .and_modify(|ticket| *ticket += 1)
            .or_default();
        self.send(Command::Run(ticket, errand.into()));
    }

    pub fn show_tab(&mut self, tab: Tab) {
        if tab == Tab::Object && self.tab != tab && self.tabs.inspected == Inspected::Kernel {
            self.tabs.object.wanted_line = self
                .editor
                .as_ref()
                .filter(|_| self.focus == Pane::Main)
                .map(|editor| editor.line());
        }
        if self.tab != tab && matches!(tab, Tab::Analysis | Tab::Diff) {
            self.tabs.forget(tab);
        }
        (self.tab, self.focus, self.problems_are_stale) = (tab, Pane::Main, true);
    }

    pub fn inspect(&mut self, inspected: Inspected) {
        self.tabs.inspected = inspected;
        self.tabs.object = ObjectTab::default();
        self.tabs.forget(Tab::Object);
        self.show_tab(Tab::Object);
    }

    pub fn compare(&mut self, baseline: Baseline, compared: Option<PathBuf>) {
        (self.tabs.baseline, self.tabs.compared, self.tabs.diff) =
            (baseline, compared, Reader::default());
        self.tabs.forget(Tab::Diff);
        self.show_tab(Tab::Diff);
    }

    /// Asks for what the tab on the screen lacks.
    pub fn settle_tab(&mut self) {
        // A text that has been checked has its object in the cache.
        let draft = self.editor.as_ref().map(|editor| &editor.draft);
        let (checked, tabs) = (draft.filter(|draft| draft.is_checked()), &mut self.tabs);
        let errand = match (
            self.tab,
            &tabs.inspected.clone(),
            &tabs.compared.clone(),
            checked,
        ) {
            (Tab::Object, Inspected::File(path), ..) => tabs
                .is_due(Tab::Object, None)
                .then(|| Errand::InspectFile(path.clone())),
            (Tab::Object, Inspected::Library, _, Some(draft)) => tabs
                .is_due(Tab::Object, None)
                .then(|| Errand::InspectLibrary(draft.snapshot())),
            (Tab::Object, _, _, Some(draft)) => tabs
                .is_due(Tab::Object, Some(draft.version()))
                .then(|| Errand::InspectDraft(draft.snapshot())),
            (Tab::Diff, _, Some(new), _) if let Baseline::File(old) = tabs.baseline.clone() => tabs
                .is_due(Tab::Diff, None)
                .then(|| Errand::CompareFiles(old, new.clone())),
            (Tab::Diff, _, _, Some(draft)) => tabs
                .is_due(Tab::Diff, Some(draft.version()))
                .then(|| Errand::CompareDraft(tabs.baseline.clone(), draft.snapshot())),
            _ => None,
        };
        match errand.as_ref().map(Errand::kind) {
            Some(ErrandKind::Object) => tabs.object.say("Opening…"),
            Some(_) => tabs.diff.say("Comparing…"),
            None => {}
        }
        errand
            .into_iter()
            .for_each(|errand| self.run_errand(errand));
        let main = inner(Areas::of(self).main);
        match self.tab {
            Tab::Object => self.settle_object(main),
            Tab::Analysis => self.settle_analysis(),
            _ => {}
        }
        self.reader()
            .into_iter()
            .for_each(|reader| reader.fit(main));
    }

    fn settle_object(&mut self, area: ratatui::layout::Rect) {
        if self.tabs.object.describe() {
            // What is on its way is another row's code.
            *self.tabs.tickets.entry(ErrandKind::Code).or_default() += 1;
            if let Some(kernel) = self
                .tabs
                .object
                .part()
                .and_then(|part| part.kernel())
                .cloned()
            {
                self.run_errand(Errand::Disassemble(
                    kernel,
                    self.editor.as_ref().map(|editor| editor.draft.snapshot()),
                ));
            }
        }
        let object = &mut self.tabs.object;
        if let Some((disassembly, line)) = object
            .code
            .as_ref()
            .and_then(|code| Some((code, object.wanted_line.take()?)))
        {
            let nearest = (line..line + 100).find_map(|line| disassembly.code.at_line(line).next());
            object.select_instruction(nearest.unwrap_or(0));
            object.in_detail = true;
        }
        let areas = ObjectAreas::of(object, area);
        object.fit(areas.tree, areas.detail);
    }

    fn settle_analysis(&mut self) {
        let Some(editor) = &self.editor else {
            return self.tabs.analysis.say("There is no kernel to analyse.");
        };
        let (draft, reader) = (&editor.draft, &mut self.tabs.analysis);
        let Some((version, analysis, before)) = draft.analysis() else {
            reader.say(if draft.is_studied() {
                "There is no analysis, since this text gives no kernel."
            } else {
                "Assembling…"
            });
            return self.tabs.forget(Tab::Analysis);
        };
        if self.tabs.is_due(Tab::Analysis, Some(version)) {
            let line = draft.line_then(version, editor.text().line_of(editor.assembly.cursor));
            self.tabs
                .analysis
                .set(analysis.page(crate::analysis::PageOptions {
                    before,
                    chosen_loop: analysis.loop_at(line).or(analysis.main_loop()),
                    line: Some(line),
                    has_timeline: true,
                }));
        }
    }

    pub fn delivered(&mut self, kind: ErrandKind, ticket: u64, delivery: Result<Delivery, String>) {
        match (delivery, kind) {
            _ if self.tabs.tickets.get(&kind) != Some(&ticket) => {}
            (Ok(Delivery::Inspection(inspection, names)), _) => {
                self.tabs.object.set(inspection, names)
            }
            (Ok(Delivery::Disassembly(disassembly)), _) => {
                self.tabs.object.code = Some(*disassembly)
            }
            (Ok(Delivery::Comparison(page)), _) => self.tabs.diff.set(page),
            (Ok(Delivery::Proposal(proposed)), _) => self.proposed(*proposed),
            (Ok(Delivery::Kernel(path)), _) => {
                self.inform(format!("wrote {}", path.display()));
                self.arriving = Some(path);
                self.select_arrived();
            }
            (Ok(Delivery::Done(text)), _) => self.inform(text),
            (Err(cause), ErrandKind::Object) => self.tabs.object.say(&cause),
            (Err(cause), ErrandKind::Code) => self
                .tabs
                .object
                .reader
                .say(&format!("There is no disassembly: {cause}")),
            (Err(cause), ErrandKind::Diff) => {
                let [head, built, mark] = [Action::CompareHead, Action::CompareBuild, Action::Mark]
                    .map(|action| self.keymap.first_key(action));
                self.tabs.diff.say(&format!("{cause}\n{head} compares with git's HEAD, {built} with the last build, and {mark} marks a kernel to compare others with."));
            }
            (Err(cause), ErrandKind::Change) => self.complain(cause),
        }
    }

    fn reader(&mut self) -> Option<&mut Reader> {
        match self.tab {
            Tab::Analysis => Some(&mut self.tabs.analysis),
            Tab::Diff => Some(&mut self.tabs.diff),
            _ => None,
        }
    }

    pub fn is_in_tab(&self) -> bool {
        self.focus == Pane::Main && matches!(self.tab, Tab::Object | Tab::Analysis | Tab::Diff)
    }

    pub fn scroll_tab(&mut self, rows: isize) {
        match self.reader() {
            Some(reader) => reader.scroll.move_by(rows),
            None => self.tabs.object.move_by(rows),
        }
    }

    /// Returns whether the move was the Object tab's own.
    pub fn move_sideways_in_object(&mut self, motion: Motion) -> bool {
        let object = &mut self.tabs.object;
        match (motion, object.in_detail && object.view() == Detail::Hex) {
            (Motion::Left, true) if !object.byte.is_multiple_of(super::panes::HEX_ROW) => {
                object.move_bytes(-1)
            }
            (Motion::Right, true) => object.move_bytes(1),
            (Motion::WordLeft, true) => object.move_bytes(-4),
            (Motion::WordRight, true) => object.move_bytes(4),
            (Motion::Left, _) => return object.go_out(),
            (Motion::Right, _) => object.go_in(),
            _ => return false,
        }
        true
    }

    /// Enter goes to the source of the row.
    pub fn open_in_tab(&mut self) {
        if let Some(link) = self.reader().map(|reader| reader.link()) {
            let then = self.tabs.filled.get(&self.tab).copied().flatten();
            let line = link
                .zip(then.zip(self.editor.as_ref()))
                .map(|(line, (then, editor))| editor.draft.line_now(then, line));
            return line.into_iter().for_each(|line| self.jump_to(line, 1));
        }
        let object = &mut self.tabs.object;
        let source = |(disassembly, index): (&crate::inspect::Disassembly, usize)| {
            Some((
                disassembly.source.as_ref()?.path().to_owned(),
                disassembly.line_of(index)?,
            ))
        };
        match object.instruction().and_then(source) {
            _ if !object.in_detail => object.go_in(),
            Some((path, line)) if self.requested.as_ref() == Some(&path) => self.jump_to(line, 1),
            Some((path, line)) => {
                self.list.select(&path);
                self.destination = Some(Some(line));
            }
            None if object.code.is_some() => {
                self.inform("no kernel of this folder gives this code")
            }
            None => {}
        }
    }

    pub fn follow_branch_in_object(&mut self) {
        let object = &mut self.tabs.object;
        match object.instruction().and_then(|(disassembly, index)| {
            disassembly.code.labels.targets(index).first().copied()
        }) {
            Some(target) => object.select_instruction(target),
            None => self.inform("there is no branch here"),
        }
    }

    pub fn find_in_tab(&mut self, forwards: bool) {
        let query = self.tabs.query.clone();
        if !self
            .reader()
            .map(|reader| reader.find(&query, forwards))
            .unwrap_or_else(|| self.tabs.object.find(&query, forwards))
        {
            self.inform("no match");
        }
    }

    pub fn click_in_tab(&mut self, at: ratatui::layout::Position, area: ratatui::layout::Rect) {
        if let Some(reader) = self.reader() {
            return reader.scroll.cursor = reader.scroll.top + usize::from(at.y - area.y);
        }
        let object = &mut self.tabs.object;
        let areas = ObjectAreas::of(object, area);
        let (within, scroll) = match object.view() {
            _ if areas.tree.contains(at) => (areas.tree, object.tree),
            _ if !areas.detail.contains(at) => return,
            Detail::Page => (areas.detail, object.reader.scroll),
            _ => (areas.detail, object.detail),
        };
        object.in_detail = within == areas.detail;
        object
            .move_by((scroll.top + usize::from(at.y - within.y)) as isize - scroll.cursor as isize);
    }

    pub fn go_to_main_loop(&mut self) {
        let Some(draft) = self.editor.as_ref().map(|editor| &editor.draft) else {
            return;
        };
        match draft.analysis().map(|(version, analysis, _)| {
            (
                version,
                analysis
                    .main_loop()
                    .and_then(|main| main.first.line.zip(main.last.line)),
            )
        }) {
            Some((version, Some((first, last)))) => {
                let [first, last] = [first, last].map(|line| draft.line_now(version, line));
                self.jump_to(first, 1);
                self.inform(format!("the main loop is lines {first} to {last}"));
            }
            Some(_) => self.inform("there is no loop"),
            None if draft.is_studied() => {
                self.inform("that needs machine code, and this text has given none")
            }
            None => {
                self.deferred = Some(Action::MainLoop);
                self.inform("assembling…");
            }
        }
    }

    pub fn show_free_registers(&mut self) {
        let Some(editor) = &self.editor else { return };
        match editor
            .draft
            .analysis()
            .and_then(|(version, analysis, _)| Some((version, analysis.pressure.as_ref()?)))
        {
            Some((version, pressure)) => {
                let mut page =
                    crate::text::Page::new(format!("Free before line {}", editor.line()));
                pressure.add_free(&mut page, editor.draft.line_then(version, editor.line()));
                self.sheet = Some(super::overlay::Sheet::new(page, true));
            }
            None if editor.draft.is_studied() => {
                self.inform("it cannot be told which registers are free")
            }
            None => self.deferred = Some(Action::FreeRegisters),
        }
    }
}
