//! The tab with the kernel's assembly.

use ratatui::layout::{Position, Rect};

use super::{Tab, TabKind};
use crate::asm::{keyword, word_at};
use crate::text::byte_size;
use crate::tui::actions::{Action, bindings};
use crate::tui::canvas::Canvas;
use crate::tui::component::{Component, Handled, Pane};
use crate::tui::context::Context;
use crate::tui::editor::Shown;
use crate::tui::panes::CodePane;
use crate::workspace::Document;

pub const TAB: TabKind = TabKind {
    title: "Assembly",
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

impl Tab for AssemblyTab {}

impl Component for AssemblyTab {
    fn on_command(&mut self, action: Action, _arguments: &[&str], _cx: &mut Context) -> Handled {
        let decorations = &mut self.0.decorations;
        match action {
            Action::Values => decorations.shows_values = !decorations.shows_values,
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
