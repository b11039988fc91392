//! The tab with the verdict of the kernel's test, its cases, and the map of a wrong result.

use std::collections::BTreeMap;

use ratatui::layout::{Position, Rect};

use super::{Searchable, Tab, TabKind, debug};
use crate::report::{self, CaseLink, VerdictPage};
use crate::text::Tone;
use crate::tui::actions::{Action, TESTING, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Hints, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::panes::Reader;
use crate::workspace::Version;

pub const SHOW: Action = Action::Own("test");

pub const TAB: TabKind = TabKind {
    title: "Test",
    task: TESTING,
    bindings: bindings! {
        SHOW, "test", ["6"], "whether it computes the right answer on the CPU";
    },
    own_keys: &[],
    keeps_config: false,
    is_about_kernel: true,
    new: || Box::<TestTab>::default(),
};

#[derive(Clone, Copy, PartialEq, Eq)]
struct MadeFor {
    /// The text that was tested.
    version: Version,
    is_current: bool,
}

#[derive(Default)]
struct TestTab {
    reader: Reader,
    made_for: Option<MadeFor>,
    /// The key is the index of a line of the page.
    cases: BTreeMap<usize, CaseLink>,
}

impl TestTab {
    fn show_message(&mut self, text: &str) {
        self.reader.show_message(text);
        self.made_for = None;
        self.cases.clear();
    }

    fn selected_case(&self) -> Option<&CaseLink> {
        self.cases.get(&self.reader.selected_line()?)
    }
}

impl Tab for TestTab {
    fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        if cx.has_focus(Focus::Tabs) {
            let has_case = self.selected_case().is_some();
            hints.add(
                Action::Open,
                if has_case {
                    "debug it"
                } else {
                    "to the source"
                },
            );
        }
    }

    fn as_searchable(&mut self) -> Option<&mut dyn Searchable> {
        Some(&mut self.reader)
    }
}

impl Component for TestTab {
    fn settle(&mut self, cx: &mut Context) {
        if !cx.is_on(&TAB) {
            return;
        }
        let Some(document) = cx.document() else {
            return self.show_message("There is no kernel to test.");
        };
        if document.has_all_results() && !document.has_code() {
            return self.show_message("There is no test, since this text gives no kernel.");
        }
        let Some((version, verdict)) = document.newest_verdict() else {
            return self.show_message("Testing…");
        };
        let made_for = MadeFor {
            version,
            is_current: version == document.version(),
        };
        if self.made_for == Some(made_for) {
            return;
        }
        self.made_for = Some(made_for);
        let VerdictPage { mut page, cases } = report::verdict_page(verdict);
        self.cases = cases;
        // The old page stays while the test runs, so that it does not flicker with each key.
        if !made_for.is_current {
            page.lines[0] = (
                Tone::Faint,
                "Testing… What follows is about an earlier text.".to_owned(),
            );
            page.links.clear();
        }
        self.reader.set(page);
    }
}

impl Pane for TestTab {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        if action == Action::Open
            && let Some(made_for) = self.made_for
        {
            match self.selected_case() {
                Some(case) => debug::open_case(case.clone(), cx),
                None => self.reader.follow_link(made_for.version, cx),
            }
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
