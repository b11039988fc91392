//! The tab with the kernel's assembly.

use ratatui::layout::{Position, Rect};

use super::{Tab, TabKind};
use crate::asm::{keyword, word_at};
use crate::text::byte_size;
use crate::tui::actions::{ARRANGING, Action, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Hints, Pane};
use crate::tui::context::Context;
use crate::tui::editor::{Schedule, Shown};
use crate::tui::panes::CodePane;
use crate::tui::scroll::Direction;
use crate::workspace::Document;

pub const TAB: TabKind = TabKind {
    title: "Assembly",
    task: ARRANGING,
    bindings: bindings! {
        Action::Own("assembly"), "assembly", ["1"], "the assembly";
    },
    own_keys: &[],
    keeps_config: true,
    is_about_kernel: true,
    new: || Box::new(AssemblyTab(CodePane::for_assembly())),
};

/// The columns of the corner that are blanks, the mark for unsaved edits, or part of the frame.
const CORNER_PADDING: usize = 6;

struct AssemblyTab(CodePane);

/// The value of the symbol under the cursor, unless this is the line that sets it.
fn value_at_cursor(shown: Shown<'_>) -> Option<String> {
    let line = shown.assembly_line();
    let text = shown.text().line(line);
    if keyword(&text) == ".set" {
        return None;
    }
    let cursor = shown.view.assembly.cursor - shown.text().line_start(line);
    let word = &text[word_at(&text, cursor).range()];
    let value = shown.document.value_of(word, line)?;
    Some(format!("{word} = {value}  "))
}

fn code_size(document: &Document) -> Option<String> {
    let size = document.code_size()?;
    let bytes = byte_size(size.bytes);
    Some(match size.growth {
        Some(growth) => format!("code {bytes} ({growth:+} B)  "),
        None => format!("code {bytes}  "),
    })
}

/// Shows the loop at the cursor or else the main one, or goes back to the whole text.
fn toggle_schedule(cx: &mut Context) {
    let is_in_assembly = cx.is_on(&TAB);
    let Some(mut editor) = cx.editor() else {
        return;
    };
    if is_in_assembly && editor.view.schedule.take().is_some() {
        return editor.go_to(editor.view.assembly.cursor);
    }
    let Some(newest) = editor.document.analysis() else {
        if editor.document.has_all_results() {
            return cx.inform("that needs machine code, and this text has given none");
        }
        cx.deferred = Some(Action::Schedule);
        return cx.inform("assembling…");
    };
    let line = editor
        .document
        .line_then(newest.version, editor.shown().assembly_line());
    let around_cursor = newest
        .analysis
        .loop_at(line)
        .filter(|found| found.estimate.is_some());
    let Some(chosen) = around_cursor.or(newest.analysis.main_loop()) else {
        return cx.inform("there is no loop");
    };
    let (Some(first), Some(_)) = (chosen.first.line, &chosen.estimate) else {
        return cx.inform("this loop has no estimate, since it holds a call or another loop");
    };
    let schedule = Schedule::of(chosen);
    let target = match around_cursor {
        Some(_) => editor.view.assembly.cursor,
        None => editor
            .text()
            .line_start(editor.document.line_now(newest.version, first)),
    };
    editor.view.assembly.set_cursor(target);
    editor.view.schedule = Some(schedule);
    editor.go_to(target);
    cx.notice = None;
    cx.show_tab(&TAB);
}

impl Tab for AssemblyTab {
    fn add_hints(&self, hints: &mut Hints, cx: &Context) {
        if cx.is_in_text()
            && cx
                .shown()
                .is_some_and(|shown| shown.view.schedule.is_some())
        {
            hints.add(Action::MoveLines(Direction::Backwards), "move");
            hints.add(Action::Rewait, "rewait");
            hints.add(Action::Dataflow, "dataflow");
        }
    }
}

impl Component for AssemblyTab {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        let decorations = &mut self.0.decorations;
        match action {
            Action::Values => decorations.shows_values = !decorations.shows_values,
            Action::Schedule => toggle_schedule(cx),
            Action::Pressure => decorations.shows_pressure = !decorations.shows_pressure,
            _ => return Handled::No,
        }
        Handled::Yes
    }
}

impl Pane for AssemblyTab {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        self.0.on_action(action, cx)
    }

    fn move_by(&mut self, rows: isize, cx: &mut Context) {
        self.0.move_by(rows, cx);
    }

    fn on_click(&mut self, at: Position, cx: &mut Context) {
        self.0.on_click(at, cx);
    }

    fn on_drag(&mut self, at: Position, cx: &mut Context) {
        self.0.on_drag(at, cx);
    }

    fn fit(&mut self, area: Rect, cx: &mut Context) {
        self.0.decorations.shows_costs = cx.launching.shows_gutter;
        self.0.fit(area, cx);
    }

    fn corner(&self, cx: &Context) -> String {
        let Some(shown) = cx.shown() else {
            return String::new();
        };
        let document = shown.document;
        let value = value_at_cursor(shown).unwrap_or_default();
        let unsaved = if document.is_modified() { "● " } else { "" };
        let size = code_size(document).unwrap_or_default();
        let place = format!(
            "  {size}{}/{}",
            shown.assembly_line(),
            shown.text().line_count()
        );
        let room = self
            .0
            .width()
            .saturating_sub(value.len() + place.len() + CORNER_PADDING);
        let name = match cx.kernels.get(document.path()) {
            Some(entry) => entry.short_name.fitted(room),
            None => String::new(),
        };
        format!("{value}{unsaved}{name}{place}")
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        self.0.draw(canvas, area, cx);
    }
}
