//! Draws the state. Nothing here changes it, does I/O, or looks at more than the window.

mod bars;
mod code;
mod list;
mod object;
mod overlays;
mod pages;
mod results;
mod sheets;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

pub use overlays::help_overflow;
pub use sheets::{buttons, sheet_area};

use super::app::{App, Pane, Tab};
use super::editor::Editor;
use super::layout::{Areas, inner};
use super::look::Look;
use crate::asm::word_at;
use crate::text::{byte_size, elide, printable};

struct View<'a> {
    app: &'a App,
    look: &'a Look,
    buffer: &'a mut Buffer,
}

pub fn draw(app: &App, look: &Look, frame: &mut Frame<'_>) {
    // The terminal may have changed size since the last event.
    if frame.area() != app.screen {
        return;
    }
    let areas = Areas::of(app);
    let mut view = View {
        app,
        look,
        buffer: frame.buffer_mut(),
    };
    view.buffer.set_style(app.screen, look.text);
    view.header(areas.header);
    view.list(areas.list);
    view.libraries(areas.libraries);
    view.config(areas.config);
    view.resources(areas.resources);
    view.main(areas.main);
    view.problems(areas.problems);
    let cursor = view.footer(areas.footer);
    view.palette(areas.footer);
    view.picker(areas.footer);
    view.completions();
    view.help();
    view.sheets();
    let typing = || sheets::cursor_of(app).filter(|_| app.is_typing);
    if let Some(position) = cursor.or_else(typing).filter(|_| app.dialog.is_none()) {
        frame.set_cursor_position(position);
    }
}

/// The tab whose name is at this column of the main pane's top border.
pub fn tab_at(column: u16) -> Option<Tab> {
    let mut end = 1;
    let holds_column = |(_, name): &(Tab, &str)| {
        end += name.len() + 3;
        usize::from(column) < end
    };
    Tab::ALL.into_iter().find(holds_column).map(|(tab, _)| tab)
}

/// Text from a file or a tool, made safe and cut to `width`.
fn foreign(text: &str, width: usize, style: Style) -> Span<'static> {
    Span::styled(
        printable(&elide(text, width)).replace(['\t', '\n'], " "),
        style,
    )
}

impl View<'_> {
    fn title(&self, text: &str, is_focused: bool) -> Span<'static> {
        Span::styled(
            format!(" {} ", printable(text)),
            if is_focused {
                self.look.accent.bold()
            } else {
                Style::new().bold().patch(self.look.text)
            },
        )
    }

    /// Draws a border, thick for the pane with the focus, and returns the room inside.
    fn frame(
        &mut self,
        area: Rect,
        pane: Option<Pane>,
        title: Vec<Span<'_>>,
        corner: &str,
    ) -> Rect {
        let (kind, style) = match pane == Some(self.app.focus) {
            true => (BorderType::Thick, self.look.accent),
            false => (BorderType::Rounded, self.look.border),
        };
        let corner = Line::from_iter((!corner.is_empty()).then(|| {
            foreign(
                &format!(" {corner} "),
                area.width.saturating_sub(4).into(),
                self.look.faint,
            )
        }));
        Block::bordered()
            .border_type(kind)
            .border_style(style)
            .title(title)
            .title_bottom(corner.right_aligned())
            .render(area, self.buffer);
        inner(area)
    }

    /// Draws `left` and `right` at the two ends of a row of `area`, and returns that row.
    fn row(&mut self, area: Rect, row: usize, left: Vec<Span<'_>>, right: Vec<Span<'_>>) -> Rect {
        let row = area.rows().nth(row).unwrap_or_default();
        let right = Line::from(right).right_aligned();
        Line::from(left).render(
            Rect {
                width: row.width.saturating_sub(right.width() as u16),
                ..row
            },
            self.buffer,
        );
        right.render(row, self.buffer);
        row
    }

    fn placeholder(&mut self, area: Rect, text: &str) {
        for (row, line) in crate::text::wrap(text, area.width.saturating_sub(2).into())
            .iter()
            .enumerate()
        {
            self.row(
                area,
                row,
                vec![" ".into(), foreign(line, usize::MAX, self.look.faint)],
                Vec::new(),
            );
        }
    }

    fn config(&mut self, area: Rect) {
        let title = self.title("Config", self.app.focus == Pane::Config);
        let inside = self.frame(area, Some(Pane::Config), vec![title], "");
        self.code(inside, true, self.app.focus == Pane::Config);
    }

    /// The value at the cursor, the name, the size and the line.
    fn status_of(&self, editor: &Editor, width: u16) -> String {
        let (draft, text) = (&editor.draft, editor.text());
        let line = text.line_of(editor.assembly.cursor);
        let written = text.line(line);
        let word =
            &written[word_at(&written, editor.assembly.cursor - text.line_start(line)).range()];
        let value = draft
            .value_of(word, line)
            .filter(|_| crate::asm::keyword(&written) != ".set")
            .map(|value| format!("{word} = {value}  "));
        let size = draft.code_bytes().map(|(bytes, growth)| {
            format!(
                "code {}{}  ",
                byte_size(bytes),
                growth
                    .map(|growth| format!(" ({growth:+} B)"))
                    .unwrap_or_default()
            )
        });
        let unsaved = if draft.is_modified() { "● " } else { "" };
        let (value, place) = (
            value.unwrap_or_default(),
            format!("  {}{line}/{}", size.unwrap_or_default(), text.line_count()),
        );
        let room = usize::from(width).saturating_sub(value.len() + place.len() + 8);
        let name = self
            .app
            .list
            .get(&draft.path)
            .map(|entry| entry.short_name.fitted(room))
            .unwrap_or_default();
        format!("{value}{unsaved}{name}{place}")
    }

    fn main(&mut self, area: Rect) {
        let (app, is_focused) = (self.app, self.app.focus == Pane::Main);
        let tab = |(tab, name): (Tab, &str)| match tab == app.tab {
            true => [self.title(name, is_focused), " ".into()],
            false => [
                Span::styled(format!(" {name} "), self.look.faint),
                " ".into(),
            ],
        };
        let mut tabs: Vec<Span<'_>> = Tab::ALL.into_iter().flat_map(tab).collect();
        tabs.pop();
        let place = match (app.tab, &app.editor, app.tabs.object.part()) {
            (Tab::Assembly, Some(editor), _) => self.status_of(editor, area.width),
            (Tab::Object, _, Some(part)) => [part.kind(), &part.remark()]
                .join(": ")
                .trim_end_matches(": ")
                .to_owned(),
            _ => String::new(),
        };
        let inside = self.frame(area, Some(Pane::Main), tabs, &place);
        match app.tab {
            Tab::Assembly => self.code(inside, false, is_focused),
            Tab::Object => self.object(inside, is_focused),
            Tab::Analysis => self.reader(inside, &app.tabs.analysis, is_focused),
            Tab::Diff => self.reader(inside, &app.tabs.diff, is_focused),
            Tab::Log => self.log(inside),
        }
    }
}
