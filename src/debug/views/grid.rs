//! A view is a sheet of cells, of which a window becomes a [`Grid`]. Only the cells in the window
//! are ever made, so a sheet may be as large as a tensor.

use std::collections::VecDeque;

use unicode_width::UnicodeWidthStr;

use crate::debug::datum::Datum;
use crate::debug::order::Room;
use crate::text::wrap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spot {
    pub row: usize,
    pub column: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    None,
    /// It differs from what the user last saw.
    Changed,
    Inactive,
    /// A load has been issued for it, and not waited for.
    Pending,
    /// The launch leaves a wrong value in it.
    Wrong,
    /// The next instruction reads or writes it.
    Accessed,
}

impl Mark {
    /// It follows the cell's text.
    pub fn symbol(self) -> char {
        match self {
            Self::None => ' ',
            Self::Changed => '*',
            Self::Inactive => '~',
            Self::Pending => '…',
            Self::Wrong => '!',
            Self::Accessed => '<',
        }
    }
}

/// What a cell is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Datum(Datum),
    Line(usize),
    Note(usize),
    Breakpoint(usize),
    Watchpoint(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: String,
    pub mark: Mark,
    pub(in crate::debug) link: Option<Link>,
}

impl Cell {
    pub(in crate::debug) fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub(in crate::debug) fn linked(text: impl Into<String>, link: Link) -> Self {
        Self {
            link: Some(link),
            ..Self::plain(text)
        }
    }
}

pub trait Sheet {
    fn title(&self) -> String {
        String::new()
    }

    /// These sentences stand above the cells.
    fn notes(&self) -> &[String] {
        &[]
    }

    /// The number of rows and of columns.
    fn size(&self) -> Spot;

    /// A sheet of numbers has headings. One without is a list, and is aligned to the left.
    fn heading(&self, _column: usize) -> Option<String> {
        None
    }

    fn label(&self, row: usize) -> String;

    fn cell(&self, at: Spot) -> Cell;

    /// Finds the cell of an address, in a sheet of bytes.
    fn spot_of(&self, _address: u64) -> Option<Spot> {
        None
    }
}

/// A sheet that is small enough to be made whole.
#[derive(Default)]
pub struct List {
    pub title: String,
    pub notes: Vec<String>,
    /// Each has its label.
    pub rows: Vec<(String, Vec<Cell>)>,
}

impl List {
    pub fn saying(text: &str) -> Self {
        Self {
            notes: vec![text.to_owned()],
            ..Self::default()
        }
    }
}

impl Sheet for List {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn size(&self) -> Spot {
        let columns = self.rows.iter().map(|(_, cells)| cells.len());
        Spot {
            row: self.rows.len(),
            column: columns.max().unwrap_or(0),
        }
    }

    fn label(&self, row: usize) -> String {
        self.rows[row].0.clone()
    }

    fn cell(&self, at: Spot) -> Cell {
        let (_, cells) = &self.rows[at.row];
        cells.get(at.column).cloned().unwrap_or_default()
    }
}

#[derive(Debug, Default)]
pub struct Column {
    pub heading: String,
    /// This leaves out the mark that follows each cell.
    pub width: usize,
    pub cells: Vec<Cell>,
}

/// The part of a sheet that fits a pane.
#[derive(Debug, Default)]
pub struct Grid {
    pub title: String,
    /// They are wrapped to the pane.
    pub notes: Vec<String>,
    /// Its cells are aligned to the right, under a row of headings.
    pub has_headings: bool,
    pub label_width: usize,
    pub labels: Vec<String>,
    pub columns: Vec<Column>,
    /// These three are of the whole sheet.
    pub first: Spot,
    pub cursor: Spot,
    pub size: Spot,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub cursor: Spot,
    first: Spot,
}

/// A blank and a mark stand between two cells.
const CELL_PADDING: usize = 2;

fn column_of(sheet: &dyn Sheet, column: usize, rows: std::ops::Range<usize>) -> Column {
    let heading = sheet.heading(column).unwrap_or_default();
    let cells: Vec<Cell> = rows.map(|row| sheet.cell(Spot { row, column })).collect();
    let widths = cells.iter().map(|cell| cell.text.width());
    Column {
        width: widths.max().unwrap_or(0).max(heading.width()),
        heading,
        cells,
    }
}

impl Window {
    pub fn clamp(&mut self, size: Spot) {
        self.cursor.row = self.cursor.row.min(size.row.saturating_sub(1));
        self.cursor.column = self.cursor.column.min(size.column.saturating_sub(1));
    }

    /// Returns the rows that are in view. A cursor that has jumped is put in the middle.
    fn fit_rows(&mut self, count: usize, height: usize) -> std::ops::Range<usize> {
        let row = self.cursor.row;
        let mut top = self.first.row;
        if row + height < top || row >= top + 2 * height {
            top = row.saturating_sub(height / 2);
        }
        top = top.min(row).max((row + 1).saturating_sub(height));
        top = top.min(count.saturating_sub(height));
        self.first.row = top;
        top..count.min(top + height)
    }

    /// Scrolls as little as brings the cursor into view, and makes the cells there.
    pub fn grid(&mut self, sheet: &dyn Sheet, room: Room) -> Grid {
        let size = sheet.size();
        self.clamp(size);
        let has_headings = size.column > 0 && sheet.heading(0).is_some();
        let mut notes: Vec<String> = sheet
            .notes()
            .iter()
            .flat_map(|note| wrap(note, room.width.max(10)))
            .collect();
        if size.row > 0 {
            notes.truncate(room.height / 2);
        }
        let height = room
            .height
            .saturating_sub(notes.len() + usize::from(has_headings));
        let rows = self.fit_rows(size.row, height.max(1));
        let labels: Vec<String> = rows.clone().map(|row| sheet.label(row)).collect();
        let label_width = labels.iter().map(|label| label.width()).max().unwrap_or(0);

        let mut free = room.width.saturating_sub(label_width) as isize;
        let mut columns = VecDeque::new();
        let mut first = size.column.min(self.cursor.column + 1);
        while first > self.first.column.min(self.cursor.column) {
            let column = column_of(sheet, first - 1, rows.clone());
            let needed = (column.width + CELL_PADDING) as isize;
            if needed > free && !columns.is_empty() {
                break;
            }
            free -= needed;
            columns.push_front(column);
            first -= 1;
        }
        self.first.column = first;
        while free > 0 && first + columns.len() < size.column {
            let column = column_of(sheet, first + columns.len(), rows.clone());
            free -= (column.width + CELL_PADDING) as isize;
            // A part of a number would mislead, and a part of a sentence does not.
            if free >= 0 || !has_headings {
                columns.push_back(column);
            }
        }
        Grid {
            title: sheet.title(),
            notes,
            has_headings,
            label_width,
            labels,
            columns: columns.into(),
            first: self.first,
            cursor: self.cursor,
            size,
        }
    }
}

impl Grid {
    /// Finds the cell at a place that counts from the grid's corner.
    pub fn spot_at(&self, x: usize, y: usize) -> Option<Spot> {
        let row = y.checked_sub(self.notes.len() + usize::from(self.has_headings))?;
        let mut end = self.label_width;
        let column = self.columns.iter().position(|column| {
            end += column.width + CELL_PADDING;
            x < end
        })?;
        (row < self.labels.len()).then_some(Spot {
            row: self.first.row + row,
            column: self.first.column + column,
        })
    }
}
