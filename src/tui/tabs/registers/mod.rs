//! The tab with the map of who lives in which registers, and the key for what is free.

use std::ops::RangeInclusive;

use ratatui::layout::{Position, Rect};

use super::{Searchable, Tab, TabKind};
use crate::analysis::RegisterMap;
use crate::text::Page;
use crate::tui::actions::{Action, TUNING, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Hints, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::editor::Shown;
use crate::tui::overlays::Sheet;
use crate::tui::panes::Reader;
use crate::tui::requests::Awaited;
use crate::workspace::Version;
use crate::workspace::live::{Answer, Request};

pub const TAB: TabKind = TabKind {
    title: "Registers",
    task: TUNING,
    bindings: bindings! {
        Action::Own("registers"), "registers", ["9"], "who lives where, in the loop or selection";
    },
    own_keys: &[],
    keeps_config: false,
    is_about_kernel: true,
    new: || Box::<RegistersTab>::default(),
};

#[derive(Default)]
struct RegistersTab {
    reader: Reader,
    /// The text that the map is about, or will be once the answer has come.
    made_for: Option<Version>,
    awaited_map: Awaited,
    map: Option<RegisterMap>,
    /// The map was drawn for this width.
    drawn_width: Option<usize>,
    awaited_free: Awaited,
}

/// The selection, or else the loop at the cursor, the main loop or the whole file.
fn lines_to_map(shown: Shown<'_>) -> RangeInclusive<usize> {
    let of_loop = || {
        let analysis = shown.document.analysis()?.analysis;
        let chosen = analysis
            .loop_at(shown.assembly_line())
            .or(analysis.main_loop())?;
        Some(chosen.first.line?..=chosen.last.line?)
    };
    shown
        .selected_lines()
        .or_else(of_loop)
        .unwrap_or(1..=shown.text().line_count())
}

impl RegistersTab {
    fn show_free_registers(&mut self, cx: &mut Context) {
        let Some(shown) = cx.shown() else { return };
        let document = shown.document;
        if let Some(lines) = shown.selected_lines() {
            self.awaited_free = cx.request(Request::RegisterMap(document.snapshot(), lines));
        } else if let Some(newest) = document.analysis()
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

    fn show_message(&mut self, text: &str) {
        self.reader.show_message(text);
        self.map = None;
    }

    fn take_answers(&mut self, cx: &mut Context) {
        match self.awaited_free.take() {
            Some(Ok(Answer::RegisterMap(map))) => {
                let mut page = Page::new(map.title_of_free());
                map.free.add_to(&mut page);
                cx.open(Sheet::at_cursor(page));
            }
            Some(Err(error)) => cx.complain(error.to_string()),
            _ => {}
        }
        match self.awaited_map.take() {
            Some(Ok(Answer::RegisterMap(map))) => {
                self.map = Some(*map);
                self.drawn_width = None;
            }
            Some(Err(error)) => self.show_message(&format!("There is no map: {error}")),
            _ => {}
        }
    }
}

impl Tab for RegistersTab {
    fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        if cx.has_focus(Focus::Tabs) {
            hints.add(Action::Open, "to its first use");
        }
    }

    fn as_searchable(&mut self) -> Option<&mut dyn Searchable> {
        Some(&mut self.reader)
    }
}

impl Component for RegistersTab {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        if action != Action::FreeRegisters {
            return Handled::No;
        }
        self.show_free_registers(cx);
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        self.take_answers(cx);
        if !cx.is_on(&TAB) {
            // The map depends on the cursor, so it is made again when the user comes back.
            self.made_for = None;
            return;
        }
        let Some(shown) = cx.shown() else {
            return self.show_message("There is no kernel with a source.");
        };
        let document = shown.document;
        if self.made_for == Some(document.version()) {
            return;
        }
        self.show_message("Assembling…");
        let is_analysed = document
            .analysis()
            .is_some_and(|newest| newest.version == document.version());
        if is_analysed || document.has_all_results() {
            self.made_for = Some(document.version());
            self.awaited_map = cx.request(Request::RegisterMap(
                document.snapshot(),
                lines_to_map(shown),
            ));
        }
    }
}

impl Pane for RegistersTab {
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
        if let Some(map) = &self.map
            && cx.is_on(&TAB)
            && self.drawn_width.replace(width) != Some(width)
        {
            self.reader.set(map.page(width));
        }
        self.reader.fit(area);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        self.reader.draw(canvas, area, cx.has_focus(Focus::Tabs));
    }
}
