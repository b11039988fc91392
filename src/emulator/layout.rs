//! How the bytes of a buffer make a vector or matrices, so that its elements have names.

use super::numbers::Number;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub row: u64,
    pub column: u64,
    pub batch: u64,
}

/// The strides count elements.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub number: Number,
    pub rows: u64,
    pub columns: u64,
    pub batches: u64,
    /// A row's elements lie side by side. Otherwise a column's do.
    pub is_row_major: bool,
    /// This goes from one such row or column to the next.
    pub stride: u64,
    pub batch_stride: u64,
    /// It has one column, and its elements have one index.
    pub is_vector: bool,
}

impl Layout {
    /// Of an array with more than two axes, the two whose elements lie closest are the matrices.
    pub fn of_array(number: Number, shape: &[u64], is_row_major: bool) -> Self {
        let (rows, columns) = match *shape {
            [] => (1, 1),
            [length] => (length, 1),
            [.., rows, columns] if is_row_major => (rows, columns),
            [rows, columns, ..] => (rows, columns),
        };
        let batch_stride = rows.saturating_mul(columns).max(1);
        let elements = shape
            .iter()
            .fold(1, |count: u64, &length| count.saturating_mul(length));
        Self {
            number,
            rows,
            columns,
            batches: elements / batch_stride,
            is_row_major,
            stride: if is_row_major { columns } else { rows }.max(1),
            batch_stride,
            is_vector: shape.len() < 2,
        }
    }

    pub fn element_size(&self) -> u64 {
        u64::from(self.number.bits() / 8)
    }

    pub fn holds(&self, position: Position) -> bool {
        position.row < self.rows && position.column < self.columns && position.batch < self.batches
    }

    #[inline]
    pub fn offset_of(&self, position: Position) -> u64 {
        let Position { row, column, batch } = position;
        let (outer, inner) = if self.is_row_major {
            (row, column)
        } else {
            (column, row)
        };
        (batch * self.batch_stride + outer * self.stride + inner) * self.element_size()
    }

    /// Returns the element that a byte belongs to, unless it is padding.
    pub fn position_of(&self, offset: u64) -> Option<Position> {
        let index = offset / self.element_size();
        let outer = index % self.batch_stride / self.stride;
        let inner = index % self.batch_stride % self.stride;
        let (row, column) = if self.is_row_major {
            (outer, inner)
        } else {
            (inner, outer)
        };
        let batch = index / self.batch_stride;
        let position = Position { row, column, batch };
        self.holds(position).then_some(position)
    }
}
