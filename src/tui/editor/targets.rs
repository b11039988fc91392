//! Where vim's motions lead.

use super::Editor;
use crate::tui::scroll::Direction;

/// The character that `f`, `F`, `t` or `T` looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Find {
    pub character: char,
    pub direction: Direction,
    pub stops_short: bool,
    /// It goes on past a character that the cursor has just stopped short of.
    pub is_repeat: bool,
}

/// A big word is anything between blanks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextMotion {
    Rows(isize),
    Left,
    Right,
    FirstColumn,
    FirstNonBlank,
    LineEnd,
    Word {
        is_big: bool,
    },
    WordBack {
        is_big: bool,
    },
    WordEnd {
        is_big: bool,
    },
    Paragraph(Direction),
    /// With a count, these two go to that line.
    FirstLine,
    LastLine,
    Match,
    Find(Find),
    Mark {
        name: char,
        is_exact: bool,
    },
}

/// How much an operator takes of the way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    UpToTarget,
    WithTarget,
    WholeLines,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Blank,
    Word,
    Punctuation,
}

impl TextMotion {
    pub fn reach(self) -> Reach {
        match self {
            Self::Rows(_)
            | Self::FirstLine
            | Self::LastLine
            | Self::Mark {
                is_exact: false, ..
            } => Reach::WholeLines,
            Self::WordEnd { .. } | Self::Match => Reach::WithTarget,
            Self::Find(find) if find.direction == Direction::Forwards => Reach::WithTarget,
            _ => Reach::UpToTarget,
        }
    }

    /// Whether it can go far, so that the user wants a way back.
    pub fn is_jump(self) -> bool {
        matches!(
            self,
            Self::FirstLine | Self::LastLine | Self::Match | Self::Mark { .. }
        )
    }
}

impl Editor<'_> {
    /// Returns `None` if the motion cannot be made.
    pub fn target(&self, motion: TextMotion, count: Option<usize>) -> Option<usize> {
        let text = self.text();
        let window = self.view.active();
        let times = count.unwrap_or(1);
        let line = text.line_span(self.line());
        let repeated = |step: &dyn Fn(usize) -> usize| Some(repeat(self.cursor(), times, step));
        match motion {
            TextMotion::Rows(rows) => {
                let row = window
                    .scroll
                    .cursor
                    .saturating_add_signed(rows.saturating_mul(times as isize));
                let row = row.min(window.rows().saturating_sub(1));
                (row != window.scroll.cursor).then_some(text.line_start(window.line_at(row)?))
            }
            TextMotion::Left => repeated(&|offset| text.before(offset).max(line.start)),
            TextMotion::Right => repeated(&|offset| text.after(offset).min(line.end)),
            TextMotion::FirstColumn => Some(line.start),
            TextMotion::FirstNonBlank => Some(self.first_non_blank(self.line())),
            TextMotion::LineEnd => Some(
                text.line_span((self.line() + times - 1).min(text.line_count()))
                    .end
                    .max(line.end),
            ),
            TextMotion::Word { is_big } => repeated(&|offset| self.next_word(offset, is_big)),
            TextMotion::WordBack { is_big } => {
                repeated(&|offset| self.previous_word(offset, is_big))
            }
            TextMotion::WordEnd { is_big } => repeated(&|offset| self.word_end(offset, is_big)),
            TextMotion::Paragraph(direction) => {
                repeated(&|offset| self.paragraph_edge(offset, direction))
            }
            TextMotion::FirstLine | TextMotion::LastLine => {
                let row = if motion == TextMotion::FirstLine {
                    0
                } else {
                    window.rows().saturating_sub(1)
                };
                Some(self.first_non_blank(count.or(window.line_at(row))?.min(text.line_count())))
            }
            TextMotion::Match => self.matching_bracket(),
            TextMotion::Find(find) => self.found_in_line(find, times),
            TextMotion::Mark { name, is_exact } => {
                let offset = text.snapped(*self.view.marks.get(&name)?);
                Some(if is_exact {
                    offset
                } else {
                    self.first_non_blank(text.line_of(offset))
                })
            }
        }
    }

    pub fn first_non_blank(&self, line: usize) -> usize {
        self.text().line_span(line).end - self.text().line(line).trim_start().len()
    }

    /// The lines of the other window count as blanks.
    pub(super) fn class_at(&self, offset: usize, is_big: bool) -> Class {
        match self.text().char_at(offset) {
            Some(character)
                if !character.is_whitespace()
                    && self.view.active().holds(self.text().line_of(offset)) =>
            {
                if is_big || character.is_alphanumeric() || character == '_' {
                    Class::Word
                } else {
                    Class::Punctuation
                }
            }
            _ => Class::Blank,
        }
    }

    /// Returns the end of the run of characters that have this class, from `offset` on.
    pub(super) fn end_of_run(&self, mut offset: usize, class: Class, is_big: bool) -> usize {
        while offset < self.text().len() && self.class_at(offset, is_big) == class {
            offset = self.text().after(offset);
        }
        offset
    }

    pub(super) fn start_of_run(&self, mut offset: usize, class: Class, is_big: bool) -> usize {
        while offset > 0 && self.class_at(self.text().before(offset), is_big) == class {
            offset = self.text().before(offset);
        }
        offset
    }

    fn next_word(&self, from: usize, is_big: bool) -> usize {
        let after_word = match self.class_at(from, is_big) {
            Class::Blank => from,
            class => self.end_of_run(from, class, is_big),
        };
        let next = self.end_of_run(after_word, Class::Blank, is_big);
        if next == self.text().len() {
            after_word
        } else {
            next
        }
    }

    fn previous_word(&self, from: usize, is_big: bool) -> usize {
        let end = self.start_of_run(from, Class::Blank, is_big);
        if end == 0 {
            return from;
        }
        self.start_of_run(end, self.class_at(self.text().before(end), is_big), is_big)
    }

    fn word_end(&self, from: usize, is_big: bool) -> usize {
        let start = self.end_of_run(self.text().after(from), Class::Blank, is_big);
        match self.class_at(start, is_big) {
            Class::Blank => from,
            class => self.text().before(self.end_of_run(start, class, is_big)),
        }
    }

    /// Returns the end of `times` words, of which the first is the one at the cursor.
    pub fn end_of_words(&self, times: usize, is_big: bool) -> Option<usize> {
        let class = self.class_at(self.cursor(), is_big);
        if class == Class::Blank {
            return None;
        }
        let first_end = self
            .text()
            .before(self.end_of_run(self.cursor(), class, is_big));
        Some(self.text().after(repeat(first_end, times - 1, &|offset| {
            self.word_end(offset, is_big)
        })))
    }

    pub(super) fn is_blank_line(&self, line: usize) -> bool {
        self.text().line(line).trim().is_empty()
    }

    /// Returns the next blank line beyond some that are not, or else the window's edge.
    fn paragraph_edge(&self, from: usize, direction: Direction) -> usize {
        let text = self.text();
        let mut line = text.line_of(from);
        let mut has_passed_text = !self.is_blank_line(line);
        loop {
            let next = if direction == Direction::Forwards {
                line + 1
            } else {
                line - 1
            };
            if !self.view.active().holds(next) {
                let edge = text.line_span(line);
                return if direction == Direction::Forwards {
                    edge.end
                } else {
                    edge.start
                };
            }
            line = next;
            let is_blank = self.is_blank_line(line);
            if is_blank && has_passed_text {
                return text.line_start(line);
            }
            has_passed_text |= !is_blank;
        }
    }

    fn found_in_line(&self, find: Find, times: usize) -> Option<usize> {
        let text = self.text();
        let start = text.line_start(self.line());
        let content = text.line(self.line());
        let places = content
            .match_indices(find.character)
            .map(|(at, _)| start + at);
        let skips_neighbour = find.stops_short && find.is_repeat;
        if find.direction == Direction::Forwards {
            let from = if skips_neighbour {
                text.after(self.cursor())
            } else {
                self.cursor()
            };
            let found = places.filter(|&at| at > from).nth(times - 1)?;
            Some(if find.stops_short {
                text.before(found)
            } else {
                found
            })
        } else {
            let from = if skips_neighbour {
                text.before(self.cursor())
            } else {
                self.cursor()
            };
            let found = places.rev().filter(|&at| at < from).nth(times - 1)?;
            Some(if find.stops_short {
                text.after(found)
            } else {
                found
            })
        }
    }
}

/// Takes a step this many times, or until it goes no further.
fn repeat(mut offset: usize, times: usize, step: &dyn Fn(usize) -> usize) -> usize {
    for _ in 0..times {
        let next = step(offset);
        if next == offset {
            break;
        }
        offset = next;
    }
    offset
}
