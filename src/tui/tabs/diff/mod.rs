//! The tab that compares the kernel with git's HEAD, with the last build or with another file.

use std::path::PathBuf;

use ratatui::layout::{Position, Rect};

use super::{Searchable, Tab, TabKind};
use crate::driver::Baseline;
use crate::tui::actions::{Action, INSPECTING, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Hints, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::overlays::ask_for_arguments;
use crate::tui::panes::Reader;
use crate::tui::requests::Awaited;
use crate::workspace::Version;
use crate::workspace::live::{Answer, Request, RequestError, Update};

const SHOW: Action = Action::Own("diff");
const WITH_HEAD: Action = Action::Own("diff-head");
const WITH_BUILD: Action = Action::Own("diff-build");
const MARK: Action = Action::Own("mark");

pub const TAB: TabKind = TabKind {
    title: "Diff",
    task: INSPECTING,
    bindings: bindings! {
        SHOW, "diff", ["4"], "compare; :diff OLD [NEW] takes files";
        WITH_HEAD, "diff-head", ["g h"], "compare with git's HEAD";
        WITH_BUILD, "diff-build", ["g b"], "compare with the last build";
        MARK, "mark", ["m"], "compare other kernels with this one";
    },
    own_keys: &[],
    keeps_config: false,
    is_about_kernel: true,
    new: || Box::<DiffTab>::default(),
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Compared {
    File,
    Text(Version),
}

#[derive(Default)]
struct DiffTab {
    baseline: Baseline,
    /// This file is compared in place of the shown kernel.
    file: Option<PathBuf>,
    /// What the page is about, or will be once the answer has come.
    compared: Option<Compared>,
    comparison: Awaited,
    reader: Reader,
}

impl DiffTab {
    fn compare(&mut self, baseline: Baseline, file: Option<PathBuf>, cx: &mut Context) {
        *self = Self {
            baseline,
            file,
            ..Self::default()
        };
        cx.show_tab(&TAB);
    }

    fn mark(&mut self, cx: &mut Context) {
        let Some(path) = cx.opening.requested.clone() else {
            return;
        };
        self.compare(Baseline::File(path), None, cx);
        cx.screen.focus = Focus::List;
        cx.inform("marked; select the kernel to compare with it");
    }

    fn request_if_outdated(&mut self, cx: &mut Context) {
        let baseline = self.baseline.clone();
        let request = if let Some(file) = &self.file {
            if self.compared.replace(Compared::File).is_some() {
                return;
            }
            Request::CompareFile(baseline, file.clone())
        } else {
            // A text that has been checked has its object in the cache.
            let Some(document) = cx.document().filter(|document| document.is_checked()) else {
                return;
            };
            let text = Compared::Text(document.version());
            if self.compared.replace(text) == Some(text) {
                return;
            }
            Request::CompareDraft(baseline, document.snapshot())
        };
        self.reader.show_message("Comparing…");
        self.comparison = cx.request(request);
    }

    fn explain_failure(&mut self, error: &RequestError, cx: &Context) {
        let head = cx.key_for(WITH_HEAD);
        let build = cx.key_for(WITH_BUILD);
        let mark = cx.key_for(MARK);
        self.reader.show_message(&format!(
            "{error}\n{head} compares with git's HEAD, {build} with the last build, and {mark} \
             marks a kernel to compare others with."
        ));
    }
}

impl Tab for DiffTab {
    fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        if cx.has_focus(Focus::Tabs) {
            hints.add(Action::Open, "to the source");
        }
        if cx.document().is_some() {
            hints.add(WITH_HEAD, "with HEAD");
            hints.add(WITH_BUILD, "with build");
            hints.add(MARK, "mark");
        }
    }

    fn as_searchable(&mut self) -> Option<&mut dyn Searchable> {
        Some(&mut self.reader)
    }
}

impl Component for DiffTab {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match (action, arguments) {
            (SHOW, []) => cx.show_tab(&TAB),
            (SHOW, [old]) => self.compare(Baseline::File(old.into()), None, cx),
            (SHOW, [old, new]) => self.compare(Baseline::File(old.into()), Some(new.into()), cx),
            (SHOW, _) => ask_for_arguments(SHOW, "", cx),
            (WITH_HEAD, _) => self.compare(Baseline::Head, None, cx),
            (WITH_BUILD, _) => {
                let out = cx.out_folder.clone();
                self.compare(Baseline::LastBuild { out }, None, cx);
            }
            (MARK, _) => self.mark(cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn on_update(&mut self, update: &Update, _cx: &mut Context) {
        if let Update::BuildEnded(Some(_)) = update {
            self.compared = None;
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        if !cx.is_on(&TAB) {
            // The other side may change meanwhile, as HEAD does with a commit.
            self.compared = None;
            return;
        }
        self.request_if_outdated(cx);
        match self.comparison.take() {
            Some(Ok(Answer::Difference(page))) => self.reader.set(page),
            Some(Err(error)) => self.explain_failure(&error, cx),
            _ => {}
        }
    }
}

impl Pane for DiffTab {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        if action == Action::Open
            && let Some(Compared::Text(version)) = self.compared
        {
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
