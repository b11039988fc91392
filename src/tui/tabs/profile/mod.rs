//! The tab with the profile of one launch, and the keys that use it beside the assembly.

use std::sync::Arc;

use ratatui::layout::{Position, Rect};

use super::{Searchable, Tab, TabKind, assembly};
use crate::analysis::profile::ProfileOptions;
use crate::driver::Profiled;
use crate::text::{Page, Tone};
use crate::tui::actions::{Action, TUNING, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Hints, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::launching::{MadeFor, Subject};
use crate::tui::panes::Reader;
use crate::tui::requests::Awaited;
use crate::workspace::Parsed;
use crate::workspace::live::{Answer, KernelFile, Request};

const SHOW: Action = Action::Own("profile");
const GUTTER: Action = Action::Own("costs");
const WORST: Action = Action::Own("worst");

pub const TAB: TabKind = TabKind {
    title: "Profile",
    task: TUNING,
    bindings: bindings! {
        SHOW, "profile", ["8"], "costs; :profile M,N,BATCH,K sets the case";
        GUTTER, "costs", ["g n"], "show the profile beside each line";
        WORST, "worst", ["g w"], "to the costliest line, and then the next";
    },
    own_keys: &[],
    keeps_config: false,
    is_about_kernel: true,
    new: || Box::<ProfileTab>::default(),
};

const LEGEND: &str = "runs, lanes, LDS cycles or memory segments as actual/ideal, modelled stall";

/// A profile that has been asked for.
struct Asked<Key> {
    key: Key,
    awaited: Awaited,
    /// The error says why there is no profile.
    answer: Option<Result<Arc<Profiled>, String>>,
}

impl<Key> Asked<Key> {
    fn new(key: Key, awaited: Awaited) -> Self {
        Self {
            key,
            awaited,
            answer: None,
        }
    }

    /// Returns whether the answer has just come.
    fn take_answer(&mut self) -> bool {
        match self.awaited.take() {
            Some(Ok(Answer::Profile(profiled))) => self.answer = Some(Ok(profiled)),
            Some(Err(error)) => self.answer = Some(Err(format!("It cannot be profiled: {error}"))),
            _ => return false,
        }
        true
    }

    fn profiled(&self) -> Option<&Arc<Profiled>> {
        self.answer.as_ref()?.as_ref().ok()
    }
}

#[derive(Default)]
struct ProfileTab {
    subject: Subject,
    present: Option<Asked<MadeFor>>,
    /// This is the profile of the file on disk, while the text has unsaved edits.
    saved: Option<Asked<Arc<Parsed>>>,
    reader: Reader,
    is_page_current: bool,
    /// The cursor goes to the worst line as soon as the profile is there.
    wants_worst: bool,
    /// The last such jump went to this line.
    visited_line: Option<usize>,
}

fn page_of(profiled: &Profiled, options: ProfileOptions<'_>) -> Page {
    let mut page = profiled.profile.page(options);
    if !profiled.diagnostics.is_empty() {
        page.add_heading("Problems in this launch");
    }
    for finding in &profiled.diagnostics {
        let text = format!("{}: {}", finding.severity, finding.message);
        page.add_linked(Tone::Prose, text, Some(finding.location.line));
    }
    if profiled
        .diagnostics
        .iter()
        .any(|finding| finding.is_error())
        || profiled.stop.is_some()
    {
        page.lines[0].1.insert_str(0, "It goes wrong. ");
    }
    page
}

impl ProfileTab {
    fn forget_profiles(&mut self, cx: &mut Context) {
        self.present = None;
        self.saved = None;
        self.reader.show_message("Profiling…");
        cx.launching.profile = None;
    }

    fn request_if_outdated(&mut self, cx: &mut Context) {
        let Some(ready) = self.subject.ready(cx) else {
            return;
        };
        if self.present.as_ref().is_none_or(|asked| asked.key != ready)
            && let Some(request) = self.subject.request(cx)
        {
            self.present = Some(Asked::new(ready, cx.request(Request::Profile(request))));
        }
        let edited = cx
            .document()
            .filter(|document| document.is_modified() && ready != MadeFor::Built);
        let Some(on_disk) = edited.map(|document| document.on_disk().clone()) else {
            self.is_page_current &= self.saved.take().is_none();
            return;
        };
        if self
            .saved
            .as_ref()
            .is_none_or(|asked| !Arc::ptr_eq(&asked.key, &on_disk))
            && let Some(mut request) = self.subject.request(cx)
        {
            request.file = KernelFile::Saved(on_disk.clone());
            self.saved = Some(Asked::new(on_disk, cx.request(Request::Profile(request))));
        }
    }

    fn take_answers(&mut self, cx: &mut Context) {
        if self.saved.as_mut().is_some_and(Asked::take_answer) {
            self.is_page_current = false;
        }
        let Some(present) = &mut self.present else {
            return;
        };
        if !present.take_answer() {
            return;
        }
        self.is_page_current = false;
        if let MadeFor::Text(version) = present.key {
            cx.launching.profile = present
                .profiled()
                .map(|profiled| (version, profiled.clone()));
        }
        let has_no_code = cx.document().is_some_and(|document| !document.has_code());
        if let Some(Err(trouble)) = &present.answer
            && !cx.is_on(&TAB)
            && (self.wants_worst || !has_no_code)
        {
            cx.complain(trouble);
            self.wants_worst = false;
        }
    }

    /// The old page stays while a new profile is made, so that it does not flicker with each key.
    fn make_page(&mut self, cx: &Context) {
        match self
            .present
            .as_ref()
            .and_then(|asked| asked.answer.as_ref())
        {
            Some(Ok(profiled)) => {
                let saved = self.saved.as_ref().and_then(Asked::profiled);
                let line = cx.shown().map(|shown| shown.assembly_line());
                let options = ProfileOptions {
                    before: saved.map(|saved| &saved.profile),
                    line: line.and_then(|line| profiled.profile.on_line(line)),
                    lists_all: false,
                };
                self.reader.set(page_of(profiled, options));
                self.is_page_current = true;
            }
            Some(Err(trouble)) => self.reader.show_message(trouble),
            None if self.subject.is_absent(cx) => {
                self.reader.show_message("There is no kernel to profile.")
            }
            None => {}
        }
    }

    /// From the line of the last jump it goes to the next.
    fn go_to_worst(&mut self, cx: &mut Context) {
        let Some((version, profiled)) = cx.launching.profile.clone() else {
            return;
        };
        if !cx.is_showing(version) {
            return;
        }
        self.wants_worst = false;
        let worst = Vec::from_iter(profiled.profile.worst_lines());
        let here = cx
            .shown()
            .filter(|_| cx.is_on(&assembly::TAB))
            .map(|shown| shown.assembly_line())
            .filter(|&line| self.visited_line == Some(line));
        let rank = worst
            .iter()
            .position(|one| here.is_some() && one.spot.line == here);
        let rank = rank.map_or(0, |rank| (rank + 1) % worst.len());
        match worst.get(rank).and_then(|one| one.spot.line) {
            Some(line) => {
                self.visited_line = Some(line);
                cx.jump_to(line, 1);
                cx.inform(format!(
                    "{} of {}: {}",
                    rank + 1,
                    worst.len(),
                    worst[rank].losses()
                ));
            }
            None => cx.inform("no line stalls, or has a conflict or a needless segment"),
        }
    }
}

impl Tab for ProfileTab {
    fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        if cx.has_focus(Focus::Tabs) {
            hints.add(Action::Open, "to the source");
            hints.add(WORST, "worst line");
        }
    }

    fn as_searchable(&mut self) -> Option<&mut dyn Searchable> {
        Some(&mut self.reader)
    }
}

impl Component for ProfileTab {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        if ![SHOW, GUTTER, WORST].contains(&action) {
            return Handled::No;
        }
        if action != SHOW && cx.document().is_none() {
            cx.inform("that needs a kernel's source");
            return Handled::Yes;
        }
        if !cx.is_on(&TAB) && self.subject.choose_kernel(cx) || self.present.is_none() {
            self.forget_profiles(cx);
        }
        match action {
            SHOW => {
                if !arguments.is_empty() && self.subject.choose_case(arguments.iter().copied(), cx)
                {
                    self.forget_profiles(cx);
                }
                cx.show_tab(&TAB);
            }
            GUTTER if cx.launching.shows_gutter => cx.launching.shows_gutter = false,
            GUTTER => {
                cx.launching.shows_gutter = true;
                cx.show_tab(&assembly::TAB);
                cx.inform(LEGEND);
            }
            _ => {
                cx.launching.shows_gutter = true;
                self.wants_worst = true;
            }
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        if self.subject.follow_document(cx) {
            self.forget_profiles(cx);
            self.wants_worst = false;
        }
        self.take_answers(cx);
        if self.wants_worst {
            self.go_to_worst(cx);
        }
        if cx.is_on(&TAB) || cx.launching.shows_gutter {
            self.request_if_outdated(cx);
        }
        if !cx.is_on(&TAB) {
            // The page depends on the cursor, so it is made again when the user comes back.
            self.is_page_current = false;
        } else if !self.is_page_current {
            self.make_page(cx);
        }
    }
}

impl Pane for ProfileTab {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        if action == Action::Open
            && let Some(MadeFor::Text(version)) = self.present.as_ref().map(|asked| asked.key)
        {
            cx.launching.shows_gutter = true;
            self.reader.follow_link(version, cx);
            return Handled::Yes;
        }
        Handled::No
    }

    fn move_by(&mut self, rows: isize, _cx: &mut Context) {
        self.reader.scroll.move_by(rows);
    }

    fn on_click(&mut self, at: Position, _cx: &mut Context) {
        self.reader.click(at);
    }

    fn fit(&mut self, area: Rect, _cx: &mut Context) {
        self.reader.fit(area);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        self.reader.draw(canvas, area, cx.has_focus(Focus::Tabs));
    }
}
