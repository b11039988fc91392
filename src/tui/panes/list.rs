//! The list of kernels, with its filter and its order.

use std::cmp::Reverse;

use ratatui::layout::{Position, Rect};

use super::list_rows::{Widths, draw_rows};
use super::{list_filter, list_labels};
use crate::diagnostic::Tally;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, Spans, clipped};
use crate::tui::component::{Component, Handled, Pane};
use crate::tui::context::{Context, Focus};
use crate::tui::kernels::{Entry, Standing};
use crate::tui::overlays::Prompt;
use crate::tui::scroll::{Direction, Scroll, rows_round_from};
use crate::tui::tabs;

const SET_FILTER: Action = Action::Own("set-filter");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Order {
    /// Under a filter, the best matches come first.
    #[default]
    Name,
    Status,
    Target,
    Size,
}

impl Order {
    fn next(self) -> Self {
        match self {
            Self::Name => Self::Status,
            Self::Status => Self::Target,
            Self::Target => Self::Size,
            Self::Size => Self::Name,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Status => "status",
            Self::Target => "target",
            Self::Size => "size",
        }
    }
}

#[derive(Default)]
pub struct KernelList {
    /// The indices of the kernels that pass the filter, as they are shown.
    rows: Vec<usize>,
    /// The count of changes to the kernels that `rows` was made for.
    arranged_for: Option<u64>,
    scroll: Scroll,
    area: Rect,
    filter: String,
    order: Order,
    is_reversed: bool,
    widths: Widths,
    /// There is one of these for each kernel of the folder.
    labels: Vec<String>,
    /// The labels were made for these widths, and for the list with this number.
    labelled_for: Option<(Widths, u64)>,
}

impl KernelList {
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn is_outdated(&self, cx: &Context) -> bool {
        self.arranged_for != Some(cx.kernels.changes)
    }

    /// Filters and sorts if anything has changed, and keeps the selection on a row.
    pub fn arrange(&mut self, cx: &mut Context) {
        if !self.is_outdated(cx) {
            return;
        }
        self.arranged_for = Some(cx.kernels.changes);
        self.rows = self.sorted_rows(cx.kernels.entries());
        if std::mem::take(&mut cx.kernels.must_reveal_selection) && self.selected_row(cx).is_none()
        {
            self.filter.clear();
            self.rows = self.sorted_rows(cx.kernels.entries());
        }
        self.select_row(self.selected_row(cx).unwrap_or(self.scroll.cursor), cx);
    }

    fn sorted_rows(&self, entries: &[Entry]) -> Vec<usize> {
        let mut scored = list_filter::matching(entries, &self.filter);
        scored.retain(|&(index, _)| !entries[index].is_deselected());
        match self.order {
            Order::Name => scored.sort_by_key(|&(_, score)| Reverse(score)),
            Order::Status => scored.sort_by_cached_key(|&(index, _)| {
                Reverse((entries[index].standing(), entries[index].tally()))
            }),
            Order::Target => scored.sort_by_key(|&(index, _)| entries[index].target()),
            Order::Size => scored.sort_by_key(|&(index, _)| Reverse(entries[index].size())),
        }
        if self.is_reversed {
            scored.reverse();
        }
        scored.into_iter().map(|(index, _)| index).collect()
    }

    fn entry_at<'a>(&self, row: usize, cx: &'a Context) -> Option<&'a Entry> {
        cx.kernels.entries().get(*self.rows.get(row)?)
    }

    fn selected_row(&self, cx: &Context) -> Option<usize> {
        let selected = cx.kernels.selected.as_ref()?;
        let entries = cx.kernels.entries();
        self.rows
            .iter()
            .position(|&index| entries[index].path == *selected)
    }

    fn select_row(&mut self, row: usize, cx: &mut Context) {
        self.scroll.cursor = row.min(self.rows.len().saturating_sub(1));
        let entry = self.entry_at(self.scroll.cursor, cx);
        cx.kernels.selected = entry.map(|entry| entry.path.clone());
    }

    /// With a filter, the selection goes to the best match.
    pub fn set_filter(&mut self, filter: &str, cx: &mut Context) {
        if !filter.is_empty() {
            cx.kernels.selected = None;
            self.scroll.cursor = 0;
        }
        self.filter = filter.to_owned();
        self.arranged_for = None;
    }

    fn select_next_with_problem(&mut self, direction: Direction, cx: &mut Context) {
        let cursor = self.scroll.cursor;
        for row in rows_round_from(cursor, self.rows.len(), direction) {
            let standing = self.entry_at(row, cx).map(Entry::standing);
            if row != cursor && standing > Some(Standing::Clean) {
                self.select_row(row, cx);
                cx.inform("moved to the next kernel with a problem");
                return;
            }
        }
        cx.inform(Tally::default().to_string());
    }

    fn why_empty(&self, cx: &Context) -> &'static str {
        if !cx.kernels.is_loaded() {
            ""
        } else if cx.kernels.entries().is_empty() {
            "There is no .s file here. One that is added will appear."
        } else if self.filter.is_empty() {
            "No kernel is for the targets that --arch selects."
        } else {
            "No kernel matches. Esc clears the filter."
        }
    }
}

impl Component for KernelList {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::NextKernel => self.move_by(1, cx),
            Action::PreviousKernel => self.move_by(-1, cx),
            // The Problems pane leaves these alone when the shown kernel has no problem.
            Action::NextProblem => self.select_next_with_problem(Direction::Forwards, cx),
            Action::PreviousProblem => self.select_next_with_problem(Direction::Backwards, cx),
            Action::Sort => {
                self.order = self.order.next();
                self.is_reversed = false;
                self.arranged_for = None;
            }
            Action::Reverse => {
                self.is_reversed = !self.is_reversed;
                self.arranged_for = None;
            }
            SET_FILTER => self.set_filter(&arguments.concat(), cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }
}

impl Pane for KernelList {
    fn on_action(&mut self, action: Action, cx: &mut Context) -> Handled {
        match action {
            Action::Open if cx.screen.tab.is_about_kernel => cx.show_tab(cx.screen.tab),
            Action::Open => cx.show_tab(&tabs::assembly::TAB),
            Action::Find => cx.open(Prompt::filter(&self.filter, SET_FILTER)),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn move_by(&mut self, rows: isize, cx: &mut Context) {
        self.select_row(self.scroll.cursor.saturating_add_signed(rows), cx);
    }

    fn on_wheel(&mut self, rows: isize, cx: &mut Context) {
        self.move_by(rows.signum(), cx);
    }

    fn on_click(&mut self, at: Position, cx: &mut Context) {
        self.select_row(self.scroll.top + usize::from(at.y - self.area.y), cx);
    }

    fn fit(&mut self, area: Rect, cx: &mut Context) {
        self.area = area;
        self.widths = Widths::of(area, cx);
        let wanted = Some((self.widths, cx.kernels.name_changes));
        if !area.is_empty() && self.labelled_for != wanted {
            self.labelled_for = wanted;
            self.labels = list_labels::labels(
                cx.kernels.entries(),
                self.widths.name,
                self.widths.target > 0,
            );
        }
        self.scroll.fit(self.rows.len(), area.height);
    }

    fn title(&self, canvas: &Canvas<'_>, cx: &Context) -> Spans {
        let mut title = vec![canvas.title("Kernels", cx.has_focus(Focus::List))];
        if !self.filter.is_empty() {
            title.push(clipped(
                &format!("/{} ", self.filter),
                24,
                canvas.styles.accent,
            ));
        }
        title
    }

    fn corner(&self, _cx: &Context) -> String {
        let count = self.rows.len();
        let position = format!("{}/{count}", count.min(self.scroll.cursor + 1));
        let order = self.order.name();
        if self.is_reversed {
            format!("by {order}, reversed  {position}")
        } else if self.order == Order::Name {
            position
        } else {
            format!("by {order}  {position}")
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
        if area.is_empty() {
            return;
        }
        if self.rows.is_empty() {
            canvas.placeholder(area, self.why_empty(cx));
        }
        let visible = self.scroll.visible().take(area.height.into());
        let mut rows = Vec::new();
        for &index in visible.filter_map(|row| self.rows.get(row)) {
            rows.push((&cx.kernels.entries()[index], self.labels[index].as_str()));
        }
        draw_rows(canvas, area, &rows, self.widths, cx);
    }
}
