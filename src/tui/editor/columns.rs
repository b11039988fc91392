//! Where the characters of a line land on the screen.

use unicode_width::UnicodeWidthChar;

const TAB_STOP: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// Within the line. A character of an aside has that of the one after it.
    pub byte: usize,
    pub column: usize,
    pub width: usize,
    pub glyph: char,
    pub is_aside: bool,
}

/// Text that is shown in a line and is not in the file, by the byte that it stands before.
pub type Asides = Vec<(usize, String)>;

/// With a blank one for the line's end.
pub fn cells<'a>(line: &'a str, asides: &'a [(usize, String)]) -> impl Iterator<Item = Cell> + 'a {
    let with_asides =
        line.char_indices()
            .chain([(line.len(), ' ')])
            .flat_map(move |(byte, glyph)| {
                let before = asides
                    .iter()
                    .filter(move |(at, _)| *at == byte)
                    .flat_map(|(_, text)| text.chars());
                before
                    .map(move |glyph| (byte, glyph, true))
                    .chain([(byte, glyph, false)])
            });
    with_asides.scan(0, |next: &mut usize, (byte, glyph, is_aside)| {
        let (column, width) = (
            *next,
            if glyph == '\t' {
                TAB_STOP - *next % TAB_STOP
            } else {
                glyph.width().unwrap_or(1)
            },
        );
        *next += width;
        Some(Cell {
            byte,
            column,
            width,
            glyph,
            is_aside,
        })
    })
}

pub fn column_of(line: &str, asides: &[(usize, String)], byte: usize) -> usize {
    cells(line, asides)
        .find(|cell| cell.byte >= byte && !cell.is_aside)
        .map_or(0, |cell| cell.column)
}

pub fn byte_at(line: &str, asides: &[(usize, String)], column: usize) -> usize {
    cells(line, asides)
        .find(|cell| cell.column + cell.width > column)
        .map_or(line.len(), |cell| cell.byte)
}
