//! Answers what another editor asks about many lines at once.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::Answer;
use super::requests::Answerer;
use crate::driver::{ProposalError, Transform};
use crate::highlight::Token;
use crate::ide::Inlays;
use crate::jobs::blocking;
use crate::text::{Span, edits_between};
use crate::workspace::{Parsed, Snapshot};

/// The rest of a longer line gets no colour. Real lines have up to 300 bytes.
const MAX_COLOURED_BYTES: usize = 2000;

impl Answerer {
    pub(super) async fn tokens(&self, snapshot: Snapshot, lines: RangeInclusive<usize>) -> Answer {
        let driver = self.workspace.driver.clone();
        Answer::Tokens(blocking(move || tokens_on(&snapshot.parse(&driver), lines)).await)
    }

    pub(super) async fn inlays(&self, snapshot: Snapshot, lines: RangeInclusive<usize>) -> Answer {
        let loaded = self.load(&snapshot).await;
        let find = move || {
            let Some(index) = &snapshot.index else {
                return Vec::new();
            };
            let inlays = Inlays {
                source: &loaded.kernel.source,
                index,
                code: snapshot.code.as_deref(),
                analysis: snapshot.analysis.as_deref(),
            };
            inlays.on(lines)
        };
        Answer::Inlays(blocking(find).await)
    }

    pub(super) async fn rewrite(
        &self,
        snapshot: &Snapshot,
        transform: &Transform,
    ) -> Result<Answer, ProposalError> {
        let loaded = self.load(snapshot).await;
        let driver = &self.workspace.driver;
        let result = driver
            .propose(loaded.clone(), transform, None)
            .await?
            .result;
        let with_edits = move || Answer::Rewritten {
            edits: edits_between(loaded.kernel.text(), &result.text),
            result: result.into(),
        };
        Ok(blocking(with_edits).await)
    }
}

fn tokens_on(parsed: &Parsed, lines: RangeInclusive<usize>) -> Vec<Token> {
    let source = parsed.source();
    let mut tokens = Vec::new();
    for line in *lines.start()..=source.line_count().min(*lines.end()) {
        let start = source.line_span(line).start;
        let text = source.line(line);
        let text = &text[..text.floor_char_boundary(MAX_COLOURED_BYTES)];
        for token in parsed.tokens(line, text) {
            let end = token.span.end.min(text.len());
            if token.span.start < end {
                let span = Span::new(start + token.span.start, start + end);
                tokens.push(Token { span, ..token });
            }
        }
    }
    tokens
}
