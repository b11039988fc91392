//! The lines that the schedule view shows: those of one loop that have code.

use std::ops::Range;

use crate::analysis::Loop;
use crate::asm::blank_comments;
use crate::text::Span;
use crate::workspace::{Document, Version};

pub struct Schedule {
    /// This is the loop's index among those of the analysis.
    number: usize,
    /// These are all the loop's lines.
    whole: Range<usize>,
    with_code: Vec<Range<usize>>,
    /// The lines were worked out for these versions of the text and of the analysis.
    made_for: Option<[Version; 2]>,
}

impl Schedule {
    pub fn of(shown_loop: &Loop) -> Self {
        Self {
            number: shown_loop.number,
            whole: 0..0,
            with_code: Vec::new(),
            made_for: None,
        }
    }

    pub fn shown_loop<'a>(&self, document: &'a Document) -> Option<&'a Loop> {
        document.analysis()?.analysis.loops.get(self.number)
    }

    /// The cursor's line is never folded away. Returns `None` once the cursor has left the loop, or
    /// the loop is gone.
    pub(super) fn lines(
        &mut self,
        document: &Document,
        cursor_line: usize,
    ) -> Option<Vec<Range<usize>>> {
        let versions = [document.version(), document.analysis()?.version];
        if self.made_for != Some(versions) {
            self.fold(document, versions[1])?;
            self.made_for = Some(versions);
        }
        if !self.whole.contains(&cursor_line) {
            return None;
        }
        let mut lines = self.with_code.clone();
        let position = lines.partition_point(|run| run.end <= cursor_line);
        if !lines
            .get(position)
            .is_some_and(|run| run.contains(&cursor_line))
        {
            lines.insert(position, cursor_line..cursor_line + 1);
        }
        Some(lines)
    }

    fn fold(&mut self, document: &Document, analysed: Version) -> Option<()> {
        let shown_loop = self.shown_loop(document)?;
        let first = document.line_now(analysed, shown_loop.first.line?);
        let last = document.line_now(analysed, shown_loop.last.line?);
        self.whole = first..last + 1;
        self.with_code.clear();
        let text = document.text();
        let span = Span::new(text.line_start(first), text.line_start(last + 1));
        for (line, code) in (first..).zip(blank_comments(&text.slice(span)).lines()) {
            match self.with_code.last_mut() {
                _ if code.trim().is_empty() => {}
                Some(run) if run.end == line => run.end += 1,
                _ => self.with_code.push(line..line + 1),
            }
        }
        Some(())
    }
}
