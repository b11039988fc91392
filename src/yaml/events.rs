//! The parser's events with their spans in the file, and its errors in our words.

use std::collections::HashSet;
use std::ops::Range;

use granit_parser::{
    ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, StrInput, StructureStyle,
};

use super::allowance::too_deep;
use super::{Document, Problem, refusals};
use crate::text::Span;

pub struct Step<'a> {
    pub event: Event<'a>,
    /// Where the event stands in the file.
    pub span: Span,
}

pub struct Events<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    to_file_offset: &'a dyn Fn(usize) -> usize,
    anchor_names: HashSet<String>,
    /// Where the quoted and block scalars so far stand in `text`.
    verbatim: Vec<Span>,
    /// Where the latest event stands in `text`.
    latest: Range<usize>,
    open_brackets: usize,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str, to_file_offset: &'a dyn Fn(usize) -> usize) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);
        options.emit_anchor_events = true;
        Self {
            text,
            parser: Parser::new_from_str_with_options(text, options),
            to_file_offset,
            anchor_names: HashSet::new(),
            verbatim: Vec::new(),
            latest: 0..0,
            open_brackets: 0,
        }
    }

    /// Gives the next event that is no anchor. Problems that reading can go on after, and the
    /// places of plain scalars, are noted in `document`.
    pub fn next(&mut self, document: &mut Document) -> Result<Step<'a>, Problem> {
        loop {
            let Some(parsed) = self.parser.next_event() else {
                let end = self.in_file(self.text.len()..self.text.len());
                return Err(Problem::new(end, "the YAML ends early"));
            };
            let (event, span) = parsed.map_err(|error| self.syntax_problem(&error))?;
            let range = span.byte_range().unwrap_or_default();
            let span = self.in_file(range.clone());
            match &event {
                Event::Anchor { name, .. } => {
                    if !self.anchor_names.insert(name.to_string()) {
                        let message = format!("the anchor &{name} is defined twice");
                        document.problems.push(Problem::new(span, message));
                    }
                    continue;
                }
                Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                    self.open_brackets += usize::from(matches!(style, StructureStyle::Flow));
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    self.open_brackets = self.open_brackets.saturating_sub(1);
                }
                Event::Scalar {
                    style: ScalarStyle::Plain { .. },
                    value,
                    ..
                } => {
                    self.note_plain_scalar(value, span, document);
                }
                Event::Scalar { .. } => self.verbatim.push(Span::new(range.start, range.end)),
                _ => {}
            }
            self.latest = range;
            return Ok(Step { event, span });
        }
    }

    fn note_plain_scalar(&self, text: &str, span: Span, document: &mut Document) {
        if self.open_brackets > 0 && (text.contains('?') || text.starts_with(':')) {
            let message =
                "inside brackets PyYAML takes `?` and a leading `:` for syntax; quote this";
            document.problems.push(Problem::new(span, message));
        }
        document.plain_scalars.push(span);
    }

    /// Why PyYAML would refuse the latest event as a key, if it would.
    pub fn key_flaw(&self) -> Option<&'static str> {
        refusals::key_flaw(self.text, self.latest.clone())
    }

    /// The characters that PyYAML refuses. Their spans are in the text, and not in the file.
    pub fn refused_characters(&self) -> Vec<Problem> {
        refusals::characters(self.text, &self.verbatim)
    }

    fn in_file(&self, range: Range<usize>) -> Span {
        let start = (self.to_file_offset)(range.start);
        let end = (self.to_file_offset)(range.end);
        Span::new(start, end.max(start))
    }

    fn problem_at(&self, offset: usize, message: impl Into<String>) -> Problem {
        Problem::new(Span::at((self.to_file_offset)(offset), 1), message)
    }

    fn offset_of(&self, error: &ScanError) -> usize {
        let marker = error.marker();
        if let Some(offset) = marker.byte_offset() {
            return offset;
        }
        let character = self.text.char_indices().nth(marker.index());
        character.map_or(self.text.len(), |(offset, _)| offset)
    }

    fn syntax_problem(&self, error: &ScanError) -> Problem {
        let at = self.offset_of(error);
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return self.problem_at(at, too_deep());
        }
        if let Some(bracket) = refusals::unclosed_bracket(self.text, &self.verbatim)
            && bracket.offset <= at
        {
            let message = if bracket.is_list {
                "this list is not closed: `]` is missing"
            } else {
                "this mapping is not closed: `}` is missing"
            };
            return self.problem_at(bracket.offset, message);
        }
        let message = match error.kind() {
            ErrorKind::MappingValueNotAllowed => {
                "`:` is not allowed here; check the indentation of this line and the one above"
            }
            ErrorKind::ExpectedBlockMappingKey | ErrorKind::InvalidIndentation => {
                "this line does not line up with the keys above it"
            }
            ErrorKind::SimpleKeyExpected => "`key: value` is expected here",
            _ => &error.info(),
        };
        self.problem_at(at, message)
    }
}
