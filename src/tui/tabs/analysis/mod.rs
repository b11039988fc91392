//! The tab with the kernel's occupancy, loops and hints, and the keys that use the analysis.

use std::sync::Arc;

use ratatui::layout::{Position, Rect};

use super::{Searchable, Tab, TabKind, object};
use crate::analysis::{Analysis, PageOptions};
use crate::inspect::BuiltKernel;
use crate::tui::actions::{Action, TUNING, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Hints, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::panes::Reader;
use crate::tui::requests::Awaited;
use crate::workspace::Version;
use crate::workspace::live::{Answer, Request};

pub const SHOW: Action = Action::Own("analysis");

pub const TAB: TabKind = TabKind {
    title: "Analysis",
    task: TUNING,
    bindings: bindings! {
        SHOW, "analysis", ["3"], "occupancy, loops, pressure, hints";
    },
    own_keys: &[],
    keeps_config: false,
    is_about_kernel: true,
    new: || Box::<AnalysisTab>::default(),
};

struct Built {
    kernel: BuiltKernel,
    awaited: Awaited,
    analysis: Option<Arc<Analysis>>,
}

#[derive(Default)]
struct AnalysisTab {
    reader: Reader,
    /// The text that the page is about.
    made_for: Option<Version>,
    /// The page was made for this width.
    width: usize,
    /// This is there while the tab is about a kernel of a built file.
    built: Option<Built>,
}

fn go_to_main_loop(cx: &mut Context) {
    let Some(document) = cx.document() else {
        return;
    };
    let Some(newest) = document.analysis() else {
        if document.has_all_results() {
            cx.inform("that needs machine code, and this text has given none");
        } else {
            cx.deferred = Some(Action::MainLoop);
            cx.inform("assembling…");
        }
        return;
    };
    if let Some(main_loop) = newest.analysis.main_loop()
        && let Some(first) = main_loop.first.line
        && let Some(last) = main_loop.last.line
    {
        let first = document.line_now(newest.version, first);
        let last = document.line_now(newest.version, last);
        cx.jump_to(first, 1);
        cx.inform(format!("the main loop is lines {first} to {last}"));
    } else {
        cx.inform("there is no loop");
    }
}

impl AnalysisTab {
    /// Coming from a kernel of a built file, the tab takes that.
    fn choose_kernel(&mut self, cx: &mut Context) {
        let is_built = cx.document().is_none() || cx.is_on(&object::TAB);
        self.built = None;
        if is_built && let Some(kernel) = cx.launching.nearest_built.clone() {
            self.show_message("Decoding…");
            self.built = Some(Built {
                awaited: cx.request(Request::AnalyzeBuilt(kernel.clone())),
                kernel,
                analysis: None,
            });
        }
    }

    fn make_page(&mut self, cx: &Context) {
        if let Some(built) = &self.built {
            if let Some(analysis) = &built.analysis {
                self.reader.set(analysis.page(PageOptions {
                    chosen_loop: analysis.main_loop(),
                    has_timeline: true,
                    width: self.width,
                    ..PageOptions::default()
                }));
            }
            return;
        }
        let Some(shown) = cx.shown() else { return };
        let Some(newest) = shown.document.analysis() else {
            return;
        };
        self.made_for = Some(newest.version);
        let analysis = newest.analysis;
        let line = shown
            .document
            .line_then(newest.version, shown.assembly_line());
        self.reader.set(analysis.page(PageOptions {
            before: newest.saved,
            chosen_loop: analysis.loop_at(line).or(analysis.main_loop()),
            line: Some(line),
            has_timeline: true,
            width: self.width,
        }));
    }

    fn show_message(&mut self, text: &str) {
        self.reader.show_message(text);
        self.made_for = None;
    }
}

impl Tab for AnalysisTab {
    fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        if cx.has_focus(Focus::Tabs) {
            hints.add(Action::Open, "to the source");
        }
    }

    fn as_searchable(&mut self) -> Option<&mut dyn Searchable> {
        Some(&mut self.reader)
    }
}

impl Component for AnalysisTab {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::MainLoop => go_to_main_loop(cx),
            SHOW => {
                self.choose_kernel(cx);
                cx.show_tab(&TAB);
            }
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        if !cx.is_on(&TAB) {
            // The page depends on the cursor, so it is made again when the user comes back.
            self.made_for = None;
            return;
        }
        if cx.has_focus(Focus::List) && cx.document().is_some() {
            self.built = None;
        }
        if self.built.is_none() && cx.document().is_none() {
            self.choose_kernel(cx);
        }
        if let Some(built) = &mut self.built {
            match built.awaited.take() {
                Some(Ok(Answer::Analysis(analysis))) => built.analysis = Some(analysis),
                Some(Err(error)) => {
                    return self.show_message(&format!("There is no analysis: {error}"));
                }
                _ => return,
            }
            return self.make_page(cx);
        }
        let Some(shown) = cx.shown() else {
            self.show_message("There is no kernel to analyse.");
            return;
        };
        let Some(newest) = shown.document.analysis() else {
            if shown.document.has_all_results() {
                self.show_message("There is no analysis, since this text gives no kernel.");
            } else {
                self.show_message("Assembling…");
            }
            return;
        };
        if self.made_for != Some(newest.version) {
            self.make_page(cx);
        }
    }
}

impl Pane for AnalysisTab {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        if action == Action::Open
            && let Some(version) = self.made_for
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

    fn fit(&mut self, area: Rect, cx: &mut Context) {
        let width = Reader::text_width(area);
        if std::mem::replace(&mut self.width, width) != width && cx.is_on(&TAB) {
            self.make_page(cx);
        }
        self.reader.fit(area);
    }

    fn corner(&self, _cx: &Context) -> String {
        let name = self.built.as_ref().map(|built| built.kernel.name());
        name.unwrap_or_default().to_owned()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        self.reader.draw(canvas, area, cx.has_focus(Focus::Tabs));
    }
}
