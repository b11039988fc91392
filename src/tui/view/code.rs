//! Lines of the open kernel, with their tokens, matches, problems and what their words decode to.

use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span as Piece;

use super::{View, foreign};
use crate::highlight::{ASSEMBLY, Token};
use crate::text::{Span, Tone, bar, printable};
use crate::tui::editor::columns::cells;
use crate::tui::editor::{Editor, PRESSURE_WIDTH};
use crate::tui::panes::Code;

/// A message is shown beside its line only if this many columns are free.
const ROOM_FOR_MESSAGE: usize = 16;
/// A line is drawn without colour from here on.
const MAX_COLOURED_BYTES: usize = 2048;
/// Decoded instructions start at a multiple of this, so that they line up.
const DECODED_STOP: usize = 4;
const TWO_WORDS: &str = ".long 0x00000000, 0x00000000";

/// The scope of a token that is drawn as the cursor.
pub const SELECTED: &str = "wavebench.selected";

type Layers = Vec<(Span, Style)>;

fn width_of(pieces: &[Piece<'_>]) -> usize {
    pieces.iter().map(Piece::width).sum()
}

/// Where a pane's cursor is on the screen, if it is in view.
pub fn cursor_position(editor: &Editor, area: Rect, shows_values: bool) -> Option<Position> {
    let code = editor.code();
    let x = editor.gutter(editor.in_config)
        + editor
            .cursor_column(code, shows_values)
            .checked_sub(code.left)?;
    let y = code.scroll.cursor.checked_sub(code.scroll.top)?;
    Some(Position::new(
        area.x.checked_add(x.try_into().ok()?)?,
        area.y.checked_add(y.try_into().ok()?)?,
    ))
    .filter(|at| area.contains(*at))
}

impl View<'_> {
    pub(super) fn code(&mut self, area: Rect, in_config: bool, is_focused: bool) {
        let Some(editor) = &self.app.editor else {
            return;
        };
        let (code, digits) = (
            if in_config {
                &editor.config
            } else {
                &editor.assembly
            },
            editor.digits(),
        );
        for row in 0..usize::from(area.height) {
            let Some(line) = code.line_at(code.scroll.top + row) else {
                break;
            };
            let is_current = code.scroll.top + row == code.scroll.cursor;
            let gravest = self.app.problems.on_line(line).next();
            let (mark, mark_style) = gravest.map_or((" ", Style::new()), |found| {
                self.look.severity(found.severity)
            });
            let number_style = if is_current {
                self.look.accent.bold()
            } else {
                self.look.faint
            };
            let mut gutter = vec![
                Piece::styled(mark, mark_style.bold()),
                Piece::styled(format!("{line:>digits$}"), number_style),
                " ".into(),
            ];
            if editor.shows_pressure && !in_config {
                gutter.extend(self.pressure(editor, line));
            }
            let width = usize::from(area.width).saturating_sub(editor.gutter(in_config));
            let mut pieces = self.line(editor, code, line, width, is_focused);
            let free = width.saturating_sub(width_of(&pieces) + 1);
            if let Some(found) = gravest.filter(|_| free >= ROOM_FOR_MESSAGE) {
                pieces.extend([
                    " ".into(),
                    foreign(&format!("{mark} {}", found.message), free, mark_style),
                ]);
            }
            if is_current && is_focused {
                self.buffer.set_style(
                    area.rows().nth(row).unwrap_or_default(),
                    self.look.current_line,
                );
            }
            self.row(area, row, [gutter, pieces].concat(), Vec::new());
        }
    }

    /// The live VGPRs as a figure and a bar, and the live SGPRs.
    fn pressure(&self, editor: &Editor, line: usize) -> Vec<Piece<'static>> {
        let known = editor.draft.analysis().and_then(|(version, analysis, _)| {
            let pressure = analysis.pressure.as_ref()?;
            Some((
                pressure.live_on(editor.draft.line_then(version, line))?,
                pressure.declared_vgprs(),
            ))
        });
        let Some((live, declared)) = known else {
            return vec![" ".repeat(PRESSURE_WIDTH).into()];
        };
        let scalars = live.sgprs;
        let vectors = live.vgprs;
        self.toned(
            Tone::Faint,
            &format!(
                "{vectors:>3}{}{scalars:>3}s ",
                bar(vectors.into(), declared.into(), 4)
            ),
            PRESSURE_WIDTH,
        )
    }

    fn coloured(&self, tokens: Vec<Token>) -> Layers {
        let style = |scope: &str| {
            if scope == SELECTED {
                self.look.cursor
            } else {
                self.look.scope(scope)
            }
        };
        tokens
            .iter()
            .map(|token| (token.span, style(token.scope)))
            .collect()
    }

    fn matches_in(&self, text: &str) -> Layers {
        let found = self
            .app
            .search
            .matches()
            .into_iter()
            .flat_map(|matches| matches.pattern.find_iter(text));
        found
            .map(|found| (Span::at(found.start(), found.len()), self.look.matched))
            .collect()
    }

    /// Assembly that is not of the file.
    pub(super) fn assembly(&self, text: &str, width: usize) -> Vec<Piece<'static>> {
        self.highlighted(
            text,
            ASSEMBLY.tokens(&text[..text.floor_char_boundary(MAX_COLOURED_BYTES)]),
            width,
        )
    }

    pub(super) fn highlighted(
        &self,
        text: &str,
        tokens: Vec<Token>,
        width: usize,
    ) -> Vec<Piece<'static>> {
        self.pieces(
            text,
            &[],
            &[self.coloured(tokens), self.matches_in(text)].concat(),
            0,
            width,
        )
    }

    fn line(
        &self,
        editor: &Editor,
        code: &Code,
        line: usize,
        width: usize,
        is_focused: bool,
    ) -> Vec<Piece<'static>> {
        let (draft, whole) = (&editor.draft, editor.text().line_span(line));
        // A character has at most four bytes, so this covers the window however long the line is.
        let text = editor.text().slice(Span::new(
            whole.start,
            whole.end.min(whole.start + 4 * (code.left + width)),
        ));
        let start = &text[..text.floor_char_boundary(MAX_COLOURED_BYTES)];
        let mut layers = self.coloured(draft.tokens(line, start));
        for found in self
            .app
            .problems
            .on_line(line)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let byte = |column: usize| {
                text.char_indices()
                    .nth(column - 1)
                    .map_or(text.len(), |(at, _)| at)
            };
            let marked = Span::new(
                byte(found.location.column),
                byte(found.location.column + found.location.width()),
            );
            layers.push((marked, self.look.severity(found.severity).1.underlined()));
        }
        layers.extend(self.matches_in(start));
        let within = |span: Span| {
            Span::new(
                span.start.saturating_sub(whole.start),
                span.end.saturating_sub(whole.start),
            )
        };
        layers.extend(
            code.selection(editor.text())
                .map(|span| (within(span), self.look.selected)),
        );
        if is_focused && !self.app.is_typing && self.app.prompt.is_none() {
            layers.push((within(Span::at(code.cursor, 1)), self.look.cursor));
        }
        let mut pieces = self.pieces(
            &text,
            &editor.asides(line, start, self.app.shows_values),
            &layers,
            code.left,
            width,
        );
        if let Some(decoded) = draft.decoded(line, start) {
            let used = width_of(&pieces);
            let column = used.max(TWO_WORDS.len()).next_multiple_of(DECODED_STOP);
            pieces.push(Piece::styled(
                format!("{:>1$}", "│ ", column - used + 2),
                self.look.faint,
            ));
            pieces.extend(self.assembly(&decoded, width.saturating_sub(column + 2)));
        }
        pieces
    }

    /// The columns `left..left + width` of a line.
    fn pieces(
        &self,
        text: &str,
        asides: &[(usize, String)],
        layers: &Layers,
        left: usize,
        width: usize,
    ) -> Vec<Piece<'static>> {
        let mut pieces: Vec<Piece<'static>> = Vec::new();
        for cell in cells(text, asides)
            .take_while(|cell| cell.column < left + width)
            .filter(|cell| cell.column + cell.width > left)
        {
            let shown = (cell.column + cell.width).min(left + width) - cell.column.max(left);
            let covering = layers.iter().filter(|(span, _)| span.contains(cell.byte));
            let style = if cell.is_aside {
                self.look.faint.italic()
            } else {
                covering.fold(Style::new(), |style, (_, layer)| style.patch(*layer))
            };
            let glyph = if cell.glyph == '\t' || shown < cell.width {
                " ".repeat(shown)
            } else {
                printable(&cell.glyph.to_string()).into_owned()
            };
            match pieces.last_mut().filter(|last| last.style == style) {
                Some(last) => last.content.to_mut().push_str(&glyph),
                None => pieces.push(Piece::styled(glyph, style)),
            }
        }
        pieces
    }
}
