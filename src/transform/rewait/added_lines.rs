//! Tells the lines that earlier rounds have added from the author's.

use crate::text::{Edit, Span};

#[derive(Clone, Default)]
pub struct AddedLines {
    /// The instruction of each line starts at one of these.
    starts: Vec<usize>,
    /// This many of them have been removed again.
    pub withdrawn: usize,
}

impl AddedLines {
    pub fn has(&self, instruction: Span) -> bool {
        self.starts.contains(&instruction.start)
    }

    pub fn follow(&mut self, edit: &Edit) {
        let before = self.starts.len();
        if edit.text.is_empty() {
            self.starts.retain(|&start| !edit.span.contains(start));
        }
        self.withdrawn += before - self.starts.len();
        for start in &mut self.starts {
            *start = edit.moved(*start);
        }
        if edit.span.start == edit.span.end {
            for (offset, _) in edit.text.match_indices("s_wait") {
                self.starts.push(edit.span.start + offset);
            }
        }
    }
}
