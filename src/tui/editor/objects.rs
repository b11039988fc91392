//! Vim's text objects: `iw`, `a[` and their like.

use super::brackets::{BRACKETS, unmatched};
use super::targets::Class;
use super::{Anchor, Editor, Selecting};
use crate::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    /// This is the key after `i` or `a`.
    pub kind: char,
    /// It comes with the blanks or the brackets around it.
    pub is_around: bool,
}

impl Editor<'_> {
    /// Returns whether there is such an object at the cursor.
    pub fn select_object(&mut self, object: Object) -> bool {
        let span = match object.kind {
            'w' | 'W' => Some(self.word_object(object)),
            'p' => Some(self.paragraph_object(object)),
            'b' => self.bracket_object('(', object),
            bracket => self.bracket_object(bracket, object),
        };
        let Some(span) = span.filter(|span| span.len() > 0) else {
            return false;
        };
        let last = self.text().before(span.end);
        let window = self.view.active_mut();
        window.anchor = Some(Anchor {
            offset: span.start,
            kind: if object.kind == 'p' {
                Selecting::Lines
            } else {
                Selecting::Characters
            },
        });
        window.set_cursor(last);
        true
    }

    fn word_object(&self, object: Object) -> Span {
        let is_big = object.kind == 'W';
        let line = self.text().line_span(self.line());
        let class = self.class_at(self.cursor(), is_big);
        let start = self
            .start_of_run(self.cursor(), class, is_big)
            .max(line.start);
        let end = self.end_of_run(self.cursor(), class, is_big).min(line.end);
        if !object.is_around {
            return Span::new(start, end);
        }
        let after_blanks = self.end_of_run(end, Class::Blank, is_big).min(line.end);
        if after_blanks > end {
            return Span::new(start, after_blanks);
        }
        Span::new(
            self.start_of_run(start, Class::Blank, is_big)
                .max(line.start),
            end,
        )
    }

    fn paragraph_object(&self, object: Object) -> Span {
        let is_like = |line: usize, is_blank: bool| {
            self.view.active().holds(line) && self.is_blank_line(line) == is_blank
        };
        let is_blank = self.is_blank_line(self.line());
        let mut first = self.line();
        let mut last = first;
        while is_like(first - 1, is_blank) {
            first -= 1;
        }
        while is_like(last + 1, is_blank) {
            last += 1;
        }
        while object.is_around && is_like(last + 1, !is_blank) {
            last += 1;
        }
        Span::new(
            self.text().line_start(first),
            self.text().line_start(last + 1),
        )
    }

    /// Takes the pair around the cursor, or else the next one of the line.
    fn bracket_object(&self, bracket: char, object: Object) -> Option<Span> {
        let [opening, closing] = BRACKETS.into_iter().find(|pair| pair.contains(&bracket))?;
        let start = self.text().line_start(self.line());
        let content = self.text().line(self.line());
        let (before, after) = content.split_at((self.cursor() - start).min(content.len()));
        let next = after.find(opening).map(|at| before.len() + at);
        let first = if after.starts_with(opening) {
            next?
        } else {
            unmatched(before.char_indices().rev(), [closing, opening]).or(next)?
        };
        let last = first + 1 + unmatched(content[first + 1..].char_indices(), [opening, closing])?;
        let margin = usize::from(!object.is_around);
        Some(Span::new(start + first + margin, start + last + 1 - margin))
    }
}
