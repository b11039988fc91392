//! The tab with the kernel's occupancy, loops and hints, and the keys that use the analysis.

use ratatui::layout::{Position, Rect};

use super::{Searchable, Tab, TabKind};
use crate::analysis::PageOptions;
use crate::text::Page;
use crate::tui::actions::{Action, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Hints, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::overlays::Sheet;
use crate::tui::panes::Reader;
use crate::workspace::Version;

pub const SHOW: Action = Action::Own("analysis");

pub const TAB: TabKind = TabKind {
    title: "Analysis",
    bindings: bindings! {
        SHOW, "analysis", ["3"], "occupancy, loops, pressure, hints";
    },
    own_keys: &[],
    keeps_config: false,
    is_about_kernel: true,
    new: || Box::<AnalysisTab>::default(),
};

#[derive(Default)]
struct AnalysisTab {
    reader: Reader,
    /// The text that the page is about.
    made_for: Option<Version>,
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

fn show_free_registers(cx: &mut Context) {
    let Some(shown) = cx.shown() else { return };
    let document = shown.document;
    if let Some(newest) = document.analysis()
        && let Some(pressure) = &newest.analysis.pressure
    {
        let mut page = Page::new(format!("Free before line {}", shown.line()));
        pressure.add_free(&mut page, document.line_then(newest.version, shown.line()));
        cx.open(Sheet::at_cursor(page));
    } else if document.has_all_results() {
        cx.inform("it cannot be told which registers are free");
    } else {
        cx.deferred = Some(Action::FreeRegisters);
    }
}

impl AnalysisTab {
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
            Action::FreeRegisters => show_free_registers(cx),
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
        if self.made_for == Some(newest.version) {
            return;
        }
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
        }));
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

    fn fit(&mut self, area: Rect, _cx: &mut Context) {
        self.reader.fit(area);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        self.reader.draw(canvas, area, cx.has_focus(Focus::Tabs));
    }
}
