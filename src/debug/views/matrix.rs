//! A matrix instruction's operands as the tiles that they are, side by side.

use super::grid::{Cell, List, Sheet, Spot};
use crate::debug::datum::Datum;
use crate::debug::scene::Scene;
use crate::emulator::{Field, RegisterFile, Sum};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tile {
    A,
    B,
    C,
    D,
}

/// A column of the sheet.
#[derive(Clone, Copy)]
enum Column {
    /// It stands between two tiles, with their operation.
    Border(&'static str),
    Of(Tile, usize),
}

struct Tiles<'a> {
    scene: &'a Scene<'a>,
    title: String,
    sums: Vec<Sum<'a>>,
    side: usize,
    depth: usize,
    columns: Vec<Column>,
    /// The registers as the instruction will leave them, if it is the next to run.
    after: Option<RegisterFile>,
}

/// Takes the instruction at the code's cursor, or else the last of those before it that the wave
/// has run. That one has the tile of accumulators that an epilogue reads.
fn chosen_instruction(scene: &Scene<'_>) -> Option<usize> {
    let session = scene.session;
    let program = session.code.program;
    let line = session.viewer.line;
    let is_matrix = |&index: &usize| program.get(index).is_some_and(|one| one.matrix.is_some());
    if let Some(next) = scene.index.filter(is_matrix)
        && session.listing.is_on(line, next)
    {
        return Some(next);
    }
    if let Some(&start) = session.listing.starts_of(line).first()
        && let Some(index) = (start..program.len())
            .take_while(|&index| session.listing.is_on(line, index))
            .find(is_matrix)
    {
        return Some(index);
    }
    let reads = scene
        .instruction()
        .map(|next| next.reads)
        .unwrap_or_default();
    let ran = scene.wave.runs.keys().copied().filter(is_matrix);
    ran.max_by_key(|&index| {
        (
            program[index].writes.intersects(&reads),
            session.listing.line_of(index) <= line,
            index,
        )
    })
}

pub fn tiles<'a>(scene: &'a Scene<'a>) -> Box<dyn Sheet + 'a> {
    let session = scene.session;
    let executable = session.timeline.executable;
    let index = chosen_instruction(scene);
    let Some((index, product)) =
        index.and_then(|index| Some((index, executable.matrix_product(index)?)))
    else {
        return Box::new(List::saying(
            "Put the code's cursor on a matrix instruction to see its tiles.",
        ));
    };
    let mut after = None;
    if scene.index == Some(index) {
        after = executable.registers_after(index, &scene.wave.file);
    }
    let (side, depth) = (product.side(), product.depth());
    let mut parts = vec![
        ("", Tile::A, depth),
        ("×", Tile::B, side),
        ("+", Tile::C, side),
    ];
    if after.is_some() {
        parts.push(("=", Tile::D, side));
    }
    let mut columns = Vec::new();
    for (sign, tile, width) in parts {
        if tile != Tile::A {
            columns.push(Column::Border(sign));
        }
        columns.extend((0..width).map(|column| Column::Of(tile, column)));
    }
    let place = session.listing.place(session.listing.line_of(index));
    Box::new(Tiles {
        scene,
        title: format!("{place}: {}", executable.program[index].text),
        sums: product.sums(),
        side,
        depth,
        columns,
        after,
    })
}

impl Tiles<'_> {
    /// Each block has this many rows. They are the rows of A, and K for B.
    fn block_height(&self) -> usize {
        self.side.max(self.depth)
    }

    fn field(&self, tile: Tile, at: Spot) -> Option<Field> {
        let block = at.row / self.block_height();
        let row = at.row % self.block_height();
        let sum =
            |row: usize, column: usize| &self.sums[(block * self.side + row) * self.side + column];
        let file = &self.scene.wave.file;
        match tile {
            Tile::B if row < self.depth => sum(0, at.column).b(row, file),
            Tile::A if row < self.side => sum(row, 0).a(at.column, file),
            Tile::C if row < self.side => sum(row, at.column).addend(),
            Tile::D if row < self.side => Some(sum(row, at.column).result()),
            _ => None,
        }
    }
}

impl Sheet for Tiles<'_> {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn size(&self) -> Spot {
        let blocks = self.sums.len() / (self.side * self.side);
        Spot {
            row: blocks * self.block_height(),
            column: self.columns.len(),
        }
    }

    fn heading(&self, column: usize) -> Option<String> {
        Some(match self.columns[column] {
            Column::Border(sign) => sign.to_owned(),
            Column::Of(_, column) => column.to_string(),
        })
    }

    fn label(&self, row: usize) -> String {
        if self.size().row == self.block_height() {
            return format!("{row:2}");
        }
        format!(
            "block {} {:2}",
            row / self.block_height(),
            row % self.block_height()
        )
    }

    fn cell(&self, at: Spot) -> Cell {
        let Column::Of(tile, column) = self.columns[at.column] else {
            return Cell::plain("│");
        };
        let Some(field) = self.field(tile, Spot { column, ..at }) else {
            return Cell::default();
        };
        let datum = Datum::of_field(field);
        match &self.after {
            Some(after) if tile == Tile::D => {
                Cell::plain(datum.brief(datum.read_in(after).unwrap_or_default()))
            }
            _ => self.scene.cell(datum),
        }
    }
}
