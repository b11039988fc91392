//! Draws lines of a document with their tokens, matches, problems and decoded words.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::Problems;
use super::schedule_gutter::ScheduleGutter;
use crate::analysis::profile::LineCosts;
use crate::asm::blank_comments;
use crate::diagnostic::Severity;
use crate::driver::Profiled;
use crate::text::{self, Tone, bar};
use crate::tui::canvas::{Canvas, Spans, clipped, width_of};
use crate::tui::editor::Window;
use crate::tui::editor::columns::{Aside, column_of};
use crate::tui::features::Scheduling;
use crate::tui::styled_text::{Highlight, coloured_part};
use crate::tui::styles::Mark;
use crate::workspace::{Document, Version};

/// A message is shown beside its line only if this many columns are free.
const ROOM_FOR_MESSAGE: usize = 16;
/// Decoded instructions start after this at the earliest.
const TWO_WORDS: &str = ".long 0x00000000, 0x00000000";
const PRESSURE_WIDTH: usize = 12;
const COSTS_WIDTH: usize = 26;

/// What is shown beside the text, on request.
#[derive(Clone, Copy, Default)]
pub struct Decorations {
    /// Each expression that names registers is followed by them.
    pub shows_values: bool,
    pub shows_pressure: bool,
    pub shows_costs: bool,
}

fn digits_of_last_line(document: &Document) -> usize {
    document.text().line_count().to_string().len()
}

impl Decorations {
    /// The columns of a problem's mark, the line number, a blank, the pressure and the costs.
    pub fn gutter_width(self, document: &Document) -> usize {
        let pressure = if self.shows_pressure {
            PRESSURE_WIDTH
        } else {
            0
        };
        let costs = if self.shows_costs { COSTS_WIDTH } else { 0 };
        1 + digits_of_last_line(document) + 1 + pressure + costs
    }

    pub fn asides(self, document: &Document, line: usize, text: &str) -> Vec<Aside> {
        let mut asides = Vec::new();
        if self.shows_values {
            for (byte, registers) in document.computed_registers(line, text) {
                asides.push(Aside {
                    byte,
                    text: format!("={registers}"),
                });
            }
        }
        asides
    }
}

/// Writes a count in at most four characters.
fn short(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{}k", count / 1000),
        1_000_000..1_000_000_000 => format!("{}M", count / 1_000_000),
        _ => format!("{}G", count / 1_000_000_000),
    }
}

/// How often a line ran, its lanes, its LDS cycles or its segments, and its stall.
fn costs_gutter(canvas: &Canvas<'_>, line: &LineCosts) -> Spans {
    let costly = canvas.styles.severity(Severity::Warning).style;
    let lanes = line
        .average_lanes()
        .map_or(String::new(), |lanes| format!("{lanes:.0}"));
    let amounts = [line.costs.lds_cycles, line.costs.segments].into_iter();
    let access = match amounts.max_by_key(|amount| (amount.excess(), amount.actual)) {
        Some(amount) if amount.actual > 0 => {
            let text = format!("{:>5}/{:<4}", short(amount.actual), short(amount.ideal));
            Span::styled(
                text,
                if amount.excess() > 0 {
                    costly
                } else {
                    canvas.styles.faint
                },
            )
        }
        _ => " ".repeat(10).into(),
    };
    let stalls = if line.stalls > 0 {
        format!("+{}", short(line.stalls))
    } else {
        String::new()
    };
    vec![
        canvas.faint(format!("{:>5} {lanes:>2}", short(line.executed))),
        access,
        Span::styled(format!("{stalls:>6}"), costly),
        Span::styled(" │", canvas.styles.border),
    ]
}

pub struct CodeLines<'a> {
    pub document: &'a Document,
    pub window: &'a Window,
    pub problems: &'a Problems,
    pub decorations: Decorations,
    pub schedule: Option<ScheduleGutter<'a>>,
    pub scheduling: &'a Scheduling,
    /// The newest profile, with the text that it is about.
    pub profile: Option<&'a (Version, Arc<Profiled>)>,
}

impl CodeLines<'_> {
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, has_focus: bool) {
        let scroll = self.window.scroll;
        let schedule_width = self.schedule.as_ref().map_or(0, ScheduleGutter::width);
        let gutter_width = self.decorations.gutter_width(self.document) + schedule_width;
        let width = usize::from(area.width).saturating_sub(gutter_width);
        let rows = (scroll.top..).take(area.height.into());
        let lines: Vec<usize> = rows.map_while(|row| self.window.line_at(row)).collect();
        let decoded_column = self.decoded_column(&lines, width);
        for (index, &line) in lines.iter().enumerate() {
            let is_current = scroll.top + index == scroll.cursor;
            let code = match &self.schedule {
                Some(schedule) if !is_current => self.short_code(canvas, schedule, line, width),
                _ => self.code(canvas, line, width, is_current, decoded_column),
            };
            let free = width.saturating_sub(width_of(&code) + 1);
            let mut spans = self.gutter(canvas, line, is_current);
            spans.extend(code);
            if free >= ROOM_FOR_MESSAGE
                && let Some((mark, text)) = self.message(canvas, line)
                && !text.is_empty()
            {
                let message = format!("{} {text}", mark.symbol);
                spans.extend([" ".into(), clipped(&message, free, mark.style)]);
            }
            if is_current && has_focus {
                canvas.shade_row(area, index, canvas.styles.current_line);
            }
            canvas.row(area, index, spans);
        }
    }

    /// The gravest problem of a line, or else a remark on it.
    fn message(&self, canvas: &Canvas<'_>, line: usize) -> Option<(Mark, &str)> {
        let remark = self.scheduling.remark_on(line, self.document);
        let gravest = self.problems.on_line(line).next();
        if let Some(problem) = gravest
            && remark
                .as_ref()
                .is_none_or(|remark| problem.severity >= remark.severity)
        {
            return Some((canvas.styles.severity(problem.severity), &problem.message));
        }
        let remark = remark?;
        Some((
            Mark::new(remark.symbol, canvas.styles.severity(remark.severity).style),
            remark.text,
        ))
    }

    /// All decoded instructions in view start at one column, after the longest line of raw words.
    /// A line that would leave them less than half of the room is cut.
    fn decoded_column(&self, lines: &[usize], width: usize) -> usize {
        let mut longest = TWO_WORDS.len();
        for &line in lines {
            let text = self.visible_text(line, width);
            if self.document.decoded(line, coloured_part(&text)).is_some() {
                longest =
                    longest.max(column_of(&text, &[], text.len()).saturating_sub(self.window.left));
            }
        }
        longest.min(TWO_WORDS.len().max(width / 2)) + 1
    }

    fn visible_text(&self, line: usize, width: usize) -> String {
        let buffer = self.document.text();
        let whole = buffer.line_span(line);
        // A character has at most four bytes, so this covers the window however long the line is.
        let end = whole.end.min(whole.start + 4 * (self.window.left + width));
        buffer.slice(text::Span::new(whole.start, end))
    }

    fn short_code(
        &self,
        canvas: &Canvas<'_>,
        schedule: &ScheduleGutter<'_>,
        line: usize,
        width: usize,
    ) -> Spans {
        let mut spans = match schedule.short_text(line) {
            Some(text) => canvas.assembly(text, width),
            None => canvas.assembly(
                blank_comments(&self.visible_text(line, width)).trim(),
                width,
            ),
        };
        let buffer = self.document.text();
        let whole = buffer.line_span(line);
        let selection = self.window.selection_on(line, buffer);
        if selection
            .is_some_and(|selection| selection.start < whole.end && whole.start < selection.end)
        {
            for span in &mut spans {
                span.style = span.style.patch(canvas.styles.selected);
            }
        }
        spans
    }

    fn gutter(&self, canvas: &Canvas<'_>, line: usize, is_current: bool) -> Spans {
        let styles = canvas.styles;
        let mark = match self.message(canvas, line) {
            Some((mark, _)) => mark.span(),
            None => " ".into(),
        };
        let reach = self.scheduling.reach.as_ref();
        let is_in_reach = reach.is_some_and(|reach| reach.lines.contains(&line));
        let digits = digits_of_last_line(self.document);
        let number_style = if is_current {
            styles.accent.bold()
        } else {
            styles.faint
        };
        let mut spans = vec![
            mark.patch_style(Style::new().bold()),
            Span::styled(format!("{line:>digits$}"), number_style),
            Span::styled(if is_in_reach { "▌" } else { " " }, styles.success),
        ];
        if self.decorations.shows_pressure {
            match self.pressure(line) {
                Some(text) => spans.extend(canvas.toned(Tone::Faint, &text, PRESSURE_WIDTH)),
                None => spans.push(" ".repeat(PRESSURE_WIDTH).into()),
            }
        }
        if self.decorations.shows_costs {
            match self.costs(line) {
                Some(costs) => spans.extend(costs_gutter(canvas, costs)),
                None => spans.push(" ".repeat(COSTS_WIDTH).into()),
            }
        }
        if let Some(schedule) = &self.schedule {
            spans.extend(schedule.spans(canvas, line));
        }
        spans
    }

    fn costs(&self, line: usize) -> Option<&LineCosts> {
        let (version, profiled) = self.profile?;
        // Once all else is about the present text, earlier lines can no longer be placed.
        if *version != self.document.version() && self.document.has_all_results() {
            return None;
        }
        profiled
            .profile
            .on_line(self.document.line_then(*version, line))
    }

    /// The live VGPRs as a figure and a bar, and the live SGPRs.
    fn pressure(&self, line: usize) -> Option<String> {
        let newest = self.document.analysis()?;
        let pressure = newest.analysis.pressure.as_ref()?;
        let live = pressure.live_on(self.document.line_then(newest.version, line))?;
        let bar = bar(live.vgprs.into(), pressure.declared_vgprs().into(), 4);
        Some(format!("{:>3}{bar}{:>3}s ", live.vgprs, live.sgprs))
    }

    fn code(
        &self,
        canvas: &Canvas<'_>,
        line: usize,
        width: usize,
        is_current: bool,
        decoded_column: usize,
    ) -> Spans {
        let buffer = self.document.text();
        let whole = buffer.line_span(line);
        let text = self.visible_text(line, width);
        let start = coloured_part(&text);

        let mut highlights = canvas.token_highlights(&self.document.tokens(line, start));
        highlights.extend(self.underlines(canvas, line, &text));
        highlights.extend(canvas.match_highlights(start));
        if let Some(selection) = self.window.selection_on(line, buffer) {
            let in_line = |offset: usize| offset.saturating_sub(whole.start);
            highlights.push(Highlight {
                bytes: text::Span::new(in_line(selection.start), in_line(selection.end)),
                style: canvas.styles.selected,
            });
        }
        let asides = self.decorations.asides(self.document, line, start);
        let Some(decoded) = self.document.decoded(line, start) else {
            return canvas.columns_of(&text, &asides, &highlights, self.window.left, width);
        };
        // The cursor may be anywhere in its line, so that is never cut.
        let room = if is_current {
            width
        } else {
            width.min(decoded_column - 1)
        };
        let mut spans = canvas.columns_of(&text, &asides, &highlights, self.window.left, room);
        let used = width_of(&spans);
        let column = decoded_column.max(used);
        spans.push(canvas.faint(" ".repeat(column - used) + "│ "));
        spans.extend(canvas.assembly(&decoded, width.saturating_sub(column + 2)));
        spans
    }

    fn underlines(&self, canvas: &Canvas<'_>, line: usize, text: &str) -> Vec<Highlight> {
        let byte_of = |column: usize| {
            text.char_indices()
                .nth(column - 1)
                .map_or(text.len(), |(byte, _)| byte)
        };
        let mut underlines = Vec::new();
        for problem in self.problems.on_line(line) {
            let column = problem.location.column;
            underlines.push(Highlight {
                bytes: text::Span::new(byte_of(column), byte_of(column + problem.location.width())),
                style: canvas.styles.severity(problem.severity).style.underlined(),
            });
        }
        // The gravest problem comes first, and must lie on top.
        underlines.reverse();
        underlines
    }
}
