//! Turns lines of code and of pages into styled spans.

use ratatui::style::Style;
use ratatui::text::Span;

use super::canvas::{Canvas, Spans, clipped};
use super::editor::columns::{Aside, cells};
use crate::highlight::{ASSEMBLY, Token, YAML};
use crate::text::{self, Tone, elide_middle, printable};

/// A line is drawn without colour from here on.
const MAX_COLOURED_BYTES: usize = 2048;
/// The columns of figures before the assembly of a [`Tone::Numbered`] line.
const FIGURES_WIDTH: usize = 23;

/// A style for some bytes of a line. A later one lies over the earlier ones.
pub struct Highlight {
    pub bytes: text::Span,
    pub style: Style,
}

/// The start of a line, as far as it is coloured.
pub fn coloured_part(line: &str) -> &str {
    &line[..line.floor_char_boundary(MAX_COLOURED_BYTES)]
}

impl Canvas<'_> {
    pub fn token_highlights(&self, tokens: &[Token]) -> Vec<Highlight> {
        let highlight_of = |token: &Token| Highlight {
            bytes: token.span,
            style: self.styles.scope(token.scope),
        };
        tokens.iter().map(highlight_of).collect()
    }

    pub fn match_highlights(&self, line: &str) -> Vec<Highlight> {
        let Some(pattern) = self.search else {
            return Vec::new();
        };
        let mut highlights = Vec::new();
        for found in pattern.find_iter(line) {
            highlights.push(Highlight {
                bytes: text::Span::at(found.start(), found.len()),
                style: self.styles.matched,
            });
        }
        highlights
    }

    /// Highlights assembly that is not of the open file.
    pub fn assembly(&self, line: &str, width: usize) -> Spans {
        let tokens = ASSEMBLY.tokens(coloured_part(line));
        self.highlighted(line, self.token_highlights(&tokens), width)
    }

    pub fn highlighted(&self, line: &str, mut highlights: Vec<Highlight>, width: usize) -> Spans {
        highlights.extend(self.match_highlights(line));
        self.columns_of(line, &[], &highlights, 0, width)
    }

    /// The `width` columns of a line from the column `left` on.
    pub fn columns_of(
        &self,
        line: &str,
        asides: &[Aside],
        highlights: &[Highlight],
        left: usize,
        width: usize,
    ) -> Spans {
        let right = left + width;
        let mut spans = Spans::new();
        for cell in cells(line, asides) {
            let end = cell.column + cell.width;
            if cell.column >= right {
                break;
            }
            if end <= left {
                continue;
            }
            let mut style = Style::new();
            for highlight in highlights {
                if highlight.bytes.contains(cell.byte) {
                    style = style.patch(highlight.style);
                }
            }
            if cell.is_aside {
                style = self.styles.faint.italic();
            }
            let visible_width = end.min(right) - cell.column.max(left);
            let glyph = if cell.glyph == '\t' || visible_width < cell.width {
                " ".repeat(visible_width)
            } else {
                printable(&cell.glyph.to_string()).into_owned()
            };
            append(&mut spans, &glyph, style);
        }
        spans
    }

    /// A line of a page.
    pub fn toned(&self, tone: Tone, line: &str, width: usize) -> Spans {
        let style = match tone {
            Tone::Assembly => return self.assembly(line, width),
            Tone::Yaml => {
                return self.highlighted(line, self.token_highlights(&YAML.tokens(line)), width);
            }
            Tone::Numbered => return self.numbered(line, width),
            Tone::Path => return vec![clipped(&elide_middle(line, width), width, Style::new())],
            Tone::Heading => Style::new().bold(),
            Tone::Faint => self.styles.faint,
            Tone::Added => self.styles.success,
            Tone::Removed => self.styles.error,
            Tone::Plain | Tone::Prose | Tone::Strip(_) => Style::new(),
        };
        let bars = match tone {
            Tone::Strip(colour) => self.styles.strip(colour),
            _ => self.styles.accent,
        };
        let mut spans = Spans::new();
        for character in clipped(line, width, style).content.chars() {
            // Rules and bars have their own colours in any line.
            let style = match character {
                '│' | '·' => self.styles.border,
                '▁'..='█' | '━' | '╸' => bars,
                _ => style,
            };
            append(&mut spans, character.encode_utf8(&mut [0; 4]), style);
        }
        spans
    }

    fn numbered(&self, line: &str, width: usize) -> Spans {
        let (figures, code) = line.split_at(line.floor_char_boundary(FIGURES_WIDTH));
        let mut spans = vec![clipped(figures, width, self.styles.faint)];
        spans.extend(self.assembly(code, width.saturating_sub(FIGURES_WIDTH)));
        spans
    }
}

fn append(spans: &mut Spans, text: &str, style: Style) {
    match spans.last_mut() {
        Some(last) if last.style == style => last.content.to_mut().push_str(text),
        _ => spans.push(Span::styled(text.to_owned(), style)),
    }
}
