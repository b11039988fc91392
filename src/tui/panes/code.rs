//! The pane for the config or the assembly of the shown document.

use std::time::{Duration, Instant};

use ratatui::layout::{Position, Rect};

use super::code_lines::{CodeLines, Decorations};
use super::schedule_gutter::ScheduleGutter;
use crate::asm::word_at;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, Spans};
use crate::tui::component::{Component, Handled, Pane};
use crate::tui::context::{Context, TextCursor};
use crate::tui::editor::columns::{byte_at, column_of};
use crate::tui::editor::{Part, Selecting, Shown};

const DOUBLE_CLICK: Duration = Duration::from_millis(400);
/// This many columns stay visible beyond the cursor.
const SIDE_MARGIN: usize = 4;

/// The default is the pane for the config.
#[derive(Default)]
pub struct CodePane {
    part: Part,
    pub decorations: Decorations,
    area: Rect,
    last_click: Option<Click>,
}

struct Click {
    at: Position,
    time: Instant,
    /// Where the pane started then.
    origin: Position,
}

impl CodePane {
    pub fn for_assembly() -> Self {
        Self {
            part: Part::Assembly,
            ..Self::default()
        }
    }

    pub fn width(&self) -> usize {
        self.area.width.into()
    }

    fn schedule<'a>(&self, shown: Shown<'a>) -> Option<ScheduleGutter<'a>> {
        match self.part {
            Part::Assembly => ScheduleGutter::of(shown),
            Part::Config => None,
        }
    }

    fn gutter_width(&self, shown: Shown<'_>) -> usize {
        let schedule = self.schedule(shown).map_or(0, |schedule| schedule.width());
        self.decorations.gutter_width(shown.document) + schedule
    }

    fn has_focus(&self, cx: &Context) -> bool {
        cx.focused_part() == Some(self.part)
    }

    /// The pane may have moved as it got the focus. A drag or a second click would then select
    /// what was not meant, so that click does not count.
    fn last_click(&self) -> Option<&Click> {
        let origin = self.area.as_position();
        self.last_click
            .as_ref()
            .filter(|click| click.origin == origin)
    }

    /// The offset in the text that is shown at a position, which may lie outside the pane.
    fn offset_at(&self, at: Position, shown: Shown<'_>) -> Option<usize> {
        let window = shown.view.window(self.part);
        let rows_down = at.y as isize - self.area.y as isize;
        let row = window.scroll.top.saturating_add_signed(rows_down);
        let line = window.line_at(row.min(window.rows().saturating_sub(1)))?;
        let text = shown.text().line(line);
        let asides = self.decorations.asides(shown.document, line, &text);
        let gutter = self.gutter_width(shown);
        let column = usize::from(at.x.saturating_sub(self.area.x)).saturating_sub(gutter);
        Some(shown.text().line_start(line) + byte_at(&text, &asides, window.left + column))
    }

    /// The cursor's column before any are scrolled away.
    fn cursor_column(&self, shown: Shown<'_>) -> usize {
        let cursor = shown.view.window(self.part).cursor;
        let line = shown.text().line_of(cursor);
        let text = shown.text().line(line);
        let asides = self.decorations.asides(shown.document, line, &text);
        column_of(&text, &asides, cursor - shown.text().line_start(line))
    }
}

/// How many columns to scroll away so that `column` is in view, given how many are now.
fn scrolled_sideways(left: usize, column: usize, width: usize) -> usize {
    let least = (column + SIDE_MARGIN.min(width / 4) + 1).saturating_sub(width);
    if least == 0 {
        return 0;
    }
    left.min(column.saturating_sub(SIDE_MARGIN)).max(least)
}

/// The first row of the schedule view names its columns.
fn below_heading(area: Rect, has_heading: bool) -> Rect {
    let heading = u16::from(has_heading).min(area.height);
    Rect {
        y: area.y + heading,
        height: area.height - heading,
        ..area
    }
}

impl Component for CodePane {}

impl Pane for CodePane {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        let Some(mut editor) = cx.editor() else {
            return Handled::No;
        };
        match action {
            Action::Move(motion) => editor.move_cursor(motion),
            Action::SelectTo(motion) => editor.select_to(motion),
            Action::Open if self.part == Part::Config => cx.run(Action::Explain),
            Action::Open => cx.run(Action::Definition),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    /// Keys move the cursor in [`Self::on_action`]. This is for the wheel, which moves the window.
    fn move_by(&mut self, rows: isize, cx: &mut Context) {
        let Some(editor) = cx.editor() else { return };
        let window = editor.view.window_mut(self.part);
        let row = window.scroll.move_window(rows, window.rows());
        window.go_to_row(row, editor.document.text());
    }

    fn on_click(&mut self, at: Position, cx: &mut Context) {
        let is_second = self
            .last_click()
            .is_some_and(|click| click.at == at && click.time.elapsed() < DOUBLE_CLICK);
        self.last_click = Some(Click {
            at,
            time: Instant::now(),
            origin: self.area.as_position(),
        });
        let Some(editor) = cx.editor() else { return };
        let Some(offset) = self.offset_at(at, editor.shown()) else {
            return;
        };
        editor.document.end_step();
        let window = editor.view.window_mut(self.part);
        window.anchor = None;
        window.set_cursor(offset);
        if is_second {
            let text = editor.document.text();
            let line = text.line_of(offset);
            let line_start = text.line_start(line);
            let word = word_at(&text.line(line), offset - line_start);
            window.set_cursor(line_start + word.start);
            window.start_selection(Selecting::Held);
            window.set_cursor(line_start + word.end);
        }
    }

    fn on_drag(&mut self, at: Position, cx: &mut Context) {
        if self.last_click().is_some()
            && let Some(editor) = cx.editor()
            && let Some(offset) = self.offset_at(at, editor.shown())
        {
            let window = editor.view.window_mut(self.part);
            window.hold_selection();
            window.set_cursor(offset);
        }
    }

    fn fit(&mut self, area: Rect, cx: &mut Context) {
        self.area = area;
        let has_focus = self.has_focus(cx);
        let Some(mut editor) = cx.editor() else {
            return;
        };
        if has_focus {
            editor.view.part = self.part;
        }
        editor.divide();
        let area = below_heading(area, self.schedule(editor.shown()).is_some());
        self.area = area;
        let column = self.cursor_column(editor.shown());
        let gutter = self.gutter_width(editor.shown());
        let window = editor.view.window_mut(self.part);
        window.scroll.fit(window.rows(), area.height);
        let width = self.width().saturating_sub(gutter).max(1);
        window.left = scrolled_sideways(window.left, column, width);

        let x = gutter + column.saturating_sub(window.left);
        let y = window.scroll.cursor.saturating_sub(window.scroll.top);
        if has_focus && x < self.width() && y < area.height.into() {
            cx.screen.cursor = Some(TextCursor {
                position: Position::new(area.x + x as u16, area.y + y as u16),
                pane: area,
            });
        }
    }

    fn title(&self, canvas: &Canvas<'_>, cx: &Context) -> Spans {
        vec![canvas.title("Config", self.has_focus(cx))]
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        let Some(shown) = cx.shown() else { return };
        let schedule = self.schedule(shown);
        if let Some(schedule) = &schedule {
            let indent = self.decorations.gutter_width(shown.document);
            canvas.row(
                area,
                0,
                vec![canvas.faint(format!("{:indent$}{}", "", schedule.heading()))],
            );
        }
        let area = below_heading(area, schedule.is_some());
        let lines = CodeLines {
            schedule,
            scheduling: &cx.scheduling,
            document: shown.document,
            window: shown.view.window(self.part),
            problems: &cx.problems,
            decorations: self.decorations,
            profile: cx.launching.profile.as_ref(),
        };
        lines.draw(canvas, area, self.has_focus(cx));
    }
}
