//! Searching the shown text. The background finds the lines, and finds them again after each edit.

use crate::asm::word_at;
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::overlays::Prompt;
use crate::tui::requests::Awaited;
use crate::tui::scroll::Direction;
use crate::workspace::live::{Answer, Matches, Request};
use crate::workspace::{Document, DocumentId, Version};

const SET_QUERY: Action = Action::Own("set-query");
const ACCEPT_QUERY: Action = Action::Own("accept-query");

#[derive(Default)]
pub struct Search {
    query: String,
    is_prompting: bool,
    /// The search began with `#`, so the next match is the one above.
    goes_up: bool,
    /// The line where the search began. While there is one, each answer moves the cursor.
    origin: Option<usize>,
    document: Option<DocumentId>,
    /// The text that was last sent to be searched.
    searched: Option<Searched>,
    answer: Awaited,
    /// The text whose lines the context's matches count in.
    found_in: Option<Version>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Searched {
    version: Version,
    /// Raw words match as their instructions only once they are decoded.
    was_decoded: bool,
}

impl Search {
    pub fn is_on(&self) -> bool {
        !self.query.is_empty()
    }

    pub fn forget_origin(&mut self) {
        self.origin = None;
    }

    fn clear(&mut self, cx: &mut Context) {
        *self = Self {
            document: self.document,
            ..Self::default()
        };
        cx.matches = None;
    }

    fn start(&mut self, cx: &mut Context) {
        self.clear(cx);
        self.origin = Some(cx.current_line());
        self.is_prompting = true;
        if let Some(mut editor) = cx.editor() {
            editor.remember_cursor();
        }
        cx.open(Prompt::search(SET_QUERY, ACCEPT_QUERY));
    }

    fn search_word(&mut self, direction: Direction, cx: &mut Context) {
        let Some(mut editor) = cx.editor() else {
            return;
        };
        let line = editor.line();
        let text = editor.text().line(line);
        let word = word_at(&text, editor.cursor() - editor.text().line_start(line));
        let word = text[word.range()].trim_start_matches('.');
        if word.is_empty() {
            return cx.inform("there is no word here");
        }
        editor.remember_cursor();
        self.clear(cx);
        self.query = format!(r"\b{}\b", regex::escape(word));
        self.goes_up = direction == Direction::Backwards;
        self.origin = Some(if self.goes_up { line } else { line + 1 });
    }

    fn set_query(&mut self, query: String, cx: &mut Context) {
        self.query = query;
        self.searched = None;
        self.answer = Awaited::default();
        if self.is_on() {
            return;
        }
        cx.matches = None;
        if let Some(origin) = self.origin {
            cx.go_to(origin, 1);
        }
    }

    fn accept_query(&mut self, cx: &Context) {
        self.is_prompting = false;
        if let Some(matches) = &cx.matches
            && matches.query == self.query
            && !matches.lines.is_empty()
        {
            self.origin = None;
        }
    }

    /// The nearest matching line after or before `from`, going round at the ends.
    fn next_line(&self, from: usize, direction: Direction, cx: &Context) -> Option<usize> {
        let document = cx.document()?;
        let found_in = self.found_in?;
        let lines = &cx.matches.as_ref()?.lines;
        let now = |line: usize| document.line_now(found_in, line);
        let line = match direction {
            Direction::Forwards => {
                let next = lines.partition_point(|&line| now(line) <= from);
                lines.get(next).or(lines.first())
            }
            Direction::Backwards => {
                let earlier = lines.partition_point(|&line| now(line) < from);
                lines[..earlier].last().or(lines.last())
            }
        };
        Some(now(*line?))
    }

    fn step(&self, is_onwards: bool, cx: &mut Context) {
        let direction = if is_onwards == self.goes_up {
            Direction::Backwards
        } else {
            Direction::Forwards
        };
        match self.next_line(cx.current_line(), direction, cx) {
            Some(line) => go_to_match_on(line, cx),
            None => cx.inform("no match"),
        }
    }

    fn take_matches(&mut self, matches: Matches, cx: &mut Context) {
        let Some(searched) = self.searched else {
            return;
        };
        let is_final = searched.was_decoded || !matches.lines.is_empty();
        self.found_in = Some(searched.version);
        cx.matches = Some(matches);
        let Some(origin) = self.origin else { return };
        let first = if self.goes_up {
            self.next_line(origin, Direction::Backwards, cx)
        } else {
            self.next_line(origin - 1, Direction::Forwards, cx)
        };
        match first {
            Some(line) => go_to_match_on(line, cx),
            None => cx.go_to(origin, 1),
        }
        if is_final && !self.is_prompting {
            self.origin = None;
        }
    }

    fn request_if_outdated(&mut self, cx: &mut Context) {
        let Some(document) = cx.document() else {
            return;
        };
        let current = Searched {
            version: document.version(),
            was_decoded: document.has_all_results(),
        };
        if self.is_on() && self.searched != Some(current) {
            self.searched = Some(current);
            self.answer = cx.request(Request::Search {
                snapshot: document.snapshot(),
                query: self.query.clone(),
            });
        }
    }
}

fn go_to_match_on(line: usize, cx: &mut Context) {
    let (Some(document), Some(matches)) = (cx.document(), &cx.matches) else {
        return;
    };
    let text = document.text().line(line);
    // A raw word that matched as its instruction has no match in its text.
    let start = matches.pattern.find(&text).map_or(0, |found| found.start());
    cx.go_to(line, text[..start].chars().count() + 1);
}

impl Component for Search {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::Find => self.start(cx),
            SET_QUERY => self.set_query(arguments.concat(), cx),
            ACCEPT_QUERY => self.accept_query(cx),
            Action::NextMatch => self.step(true, cx),
            Action::PreviousMatch => self.step(false, cx),
            Action::SearchWord(direction) => self.search_word(direction, cx),
            Action::Back if self.is_on() => self.clear(cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        let shown = cx.document().map(Document::id);
        if shown != self.document {
            // The query goes on to the next kernel, and all else was about the last one.
            *self = Self {
                query: std::mem::take(&mut self.query),
                is_prompting: self.is_prompting,
                document: shown,
                ..Self::default()
            };
            cx.matches = None;
        }
        match self.answer.take() {
            Some(Ok(Answer::Matches(matches))) => self.take_matches(matches, cx),
            Some(Err(error)) => cx.complain(error.to_string()),
            _ => {}
        }
        self.request_if_outdated(cx);
    }
}
