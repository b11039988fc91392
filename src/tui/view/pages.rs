//! Pages in panes: the Analysis and Diff tabs, and the resources.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::{View, foreign};
use crate::diagnostic::Severity;
use crate::highlight::YAML;
use crate::text::{Tone, elide_middle};
use crate::tui::panes::Reader;

/// The columns of figures before a [`Tone::Numbered`] line's assembly.
const FIGURES: usize = 23;

impl View<'_> {
    pub(super) fn toned(&self, tone: Tone, text: &str, width: usize) -> Vec<Span<'static>> {
        let style = match tone {
            Tone::Assembly => return self.assembly(text, width),
            Tone::Yaml => return self.highlighted(text, YAML.tokens(text), width),
            Tone::Numbered => {
                let (figures, code) = text.split_at(text.floor_char_boundary(FIGURES));
                return [
                    vec![foreign(figures, width, self.look.faint)],
                    self.assembly(code, width.saturating_sub(FIGURES)),
                ]
                .concat();
            }
            Tone::Path => return vec![foreign(&elide_middle(text, width), width, Style::new())],
            Tone::Heading => Style::new().bold(),
            Tone::Faint => self.look.faint,
            Tone::Added => self.look.success,
            Tone::Removed => self.look.severity(Severity::Error).1,
            Tone::Plain | Tone::Prose => Style::new(),
        };
        let of_char = |c: &char| match c {
            '│' | '·' => self.look.border,
            '▁'..='█' | '━' | '╸' => self.look.accent,
            _ => style,
        };
        let chars: Vec<char> = foreign(text, width, style).content.chars().collect();
        chars
            .chunk_by(|a, b| of_char(a) == of_char(b))
            .map(|run| Span::styled(String::from_iter(run), of_char(&run[0])))
            .collect()
    }

    /// Draws a row with the cursor's mark before it, if it has the cursor.
    pub(super) fn marked_row(
        &mut self,
        area: Rect,
        row: usize,
        pieces: [Vec<Span<'static>>; 2],
        is_current: bool,
        is_focused: bool,
    ) {
        if is_current && is_focused {
            self.buffer.set_style(
                area.rows().nth(row).unwrap_or_default(),
                self.look.current_line,
            );
        }
        let ([left, right], mark) = (
            pieces,
            if !is_current {
                " "
            } else if is_focused {
                "▶"
            } else {
                "▷"
            },
        );
        self.row(
            area,
            row,
            [vec![Span::styled(mark, self.look.accent)], left].concat(),
            right,
        );
    }

    pub(super) fn reader(&mut self, area: Rect, reader: &Reader, is_focused: bool) {
        for (row, (tone, text)) in reader
            .page
            .lines
            .iter()
            .skip(reader.scroll.top)
            .take(area.height.into())
            .enumerate()
        {
            let pieces = self.toned(*tone, text, usize::from(area.width).saturating_sub(1));
            self.marked_row(
                area,
                row,
                [pieces, Vec::new()],
                is_focused && reader.scroll.top + row == reader.scroll.cursor,
                true,
            );
        }
    }

    pub(super) fn resources(&mut self, area: Rect) {
        let Some(editor) = self.app.editor.as_ref().filter(|_| !area.is_empty()) else {
            return;
        };
        let (draft, known) = (&editor.draft, editor.draft.analysis());
        let is_outdated = known.is_some_and(|(version, ..)| version != draft.version());
        let inside = self.frame(
            area,
            None,
            vec![self.title("Resources", false)],
            if is_outdated {
                "of an earlier text"
            } else {
                ""
            },
        );
        let Some((version, analysis, before)) = known else {
            return self.placeholder(
                inside,
                if draft.is_studied() {
                    "This text gives no kernel."
                } else {
                    "Assembling…"
                },
            );
        };
        let line = draft.line_then(version, editor.text().line_of(editor.assembly.cursor));
        for (row, (tone, text)) in analysis
            .summary(before, line)
            .lines
            .iter()
            .take(inside.height.into())
            .enumerate()
        {
            let pieces = self.toned(*tone, text, usize::from(inside.width).saturating_sub(1));
            self.row(inside, row, [vec![" ".into()], pieces].concat(), Vec::new());
        }
    }
}
