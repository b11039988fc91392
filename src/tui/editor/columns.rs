//! Where the characters of a line land on the screen.

use unicode_width::UnicodeWidthChar;

const TAB_STOP: usize = 8;

/// Text that is shown in a line and is not in the file.
pub struct Aside {
    /// The offset in the line that it stands before.
    pub byte: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// The offset in the line. A character of an aside has that of the one after it.
    pub byte: usize,
    pub column: usize,
    pub width: usize,
    pub glyph: char,
    pub is_aside: bool,
}

/// The last cell is a blank for the line's end. Cells are made as they are needed, since a line
/// can be far longer than the window.
pub fn cells<'a>(line: &'a str, asides: &'a [Aside]) -> impl Iterator<Item = Cell> + 'a {
    let characters = line.char_indices().chain([(line.len(), ' ')]);
    let with_asides = characters.flat_map(move |(byte, glyph)| {
        let asides_here = asides.iter().filter(move |aside| aside.byte == byte);
        let before = asides_here.flat_map(|aside| aside.text.chars());
        before
            .map(move |glyph| (byte, glyph, true))
            .chain([(byte, glyph, false)])
    });
    let mut next_column = 0;
    with_asides.map(move |(byte, glyph, is_aside)| {
        let column = next_column;
        let width = match glyph {
            '\t' => TAB_STOP - column % TAB_STOP,
            _ => glyph.width().unwrap_or(1),
        };
        next_column += width;
        Cell {
            byte,
            column,
            width,
            glyph,
            is_aside,
        }
    })
}

pub fn column_of(line: &str, asides: &[Aside], byte: usize) -> usize {
    let cell = cells(line, asides).find(|cell| cell.byte >= byte && !cell.is_aside);
    cell.map_or(0, |cell| cell.column)
}

pub fn byte_at(line: &str, asides: &[Aside], column: usize) -> usize {
    let cell = cells(line, asides).find(|cell| cell.column + cell.width > column);
    cell.map_or(line.len(), |cell| cell.byte)
}
