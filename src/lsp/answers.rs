//! The background's answers as the protocol's results.

use lsp_types::{
    CompletionItem, CompletionList, FoldingRange, MessageType, Position, SymbolKind, TextEdit, Uri,
};
use serde_json::{Value, json};

use super::actions::workspace_edit;
use super::diagnostics::location_of;
use super::positions::{offset_of, position_of, range_of};
use super::questions::Question;
use super::requests::Pending;
use super::{Server, tokens};
use crate::driver::Transformed;
use crate::ide::{self, Inlay, Place, PlaceList};
use crate::report;
use crate::text::{Buffer, Span};
use crate::workspace::Document;
use crate::workspace::live::Answer;

/// The editor asks again with each key, so a longer list would only cost time.
const MAX_COMPLETIONS: usize = 300;

impl Server {
    pub(super) fn result_of(&mut self, pending: &Pending, answer: Answer) -> Option<Value> {
        let document = self.documents.get(pending.document)?;
        let uri = &self.files.get(&pending.document)?.uri;
        let text = document.text();
        match answer {
            Answer::Ide(answer) => ide_result(answer, document, uri),
            Answer::Tokens(tokens) => Some(json!({"data": tokens::encoded(text, &tokens)})),
            Answer::Inlays(inlays) => {
                Some(inlays.iter().map(|one| inlay_hint(text, one)).collect())
            }
            Answer::Folds(folds) => {
                let mut ranges = Vec::new();
                for lines in folds {
                    ranges.push(FoldingRange {
                        start_line: *lines.start() as u32 - 1,
                        end_line: *lines.end() as u32 - 1,
                        ..FoldingRange::default()
                    });
                }
                Some(json!(ranges))
            }
            Answer::Rewritten { edits, result } => {
                let edit = json!(workspace_edit(uri, text, &edits));
                if matches!(pending.question, Question::Rename(..)) {
                    return Some(edit);
                }
                if !edits.is_empty() {
                    let params = json!({"label": result.summary, "edit": edit});
                    self.client.request("workspace/applyEdit", params);
                }
                self.tell_outcome(*result);
                None
            }
            _ => None,
        }
    }

    fn tell_outcome(&self, result: Transformed) {
        self.client.show(MessageType::INFO, result.summary);
        for warning in result.warnings {
            self.client.show(MessageType::WARNING, warning);
        }
    }
}

fn ide_result(answer: ide::Answer, document: &Document, uri: &Uri) -> Option<Value> {
    match answer {
        ide::Answer::Hover(hover) => {
            let value = report::markdown::page(&report::ide::hover_page(&hover));
            Some(json!({"contents": {"kind": "markdown", "value": value}}))
        }
        ide::Answer::GoTo(location) => Some(json!([location_of(&location, document, uri)?])),
        ide::Answer::Places {
            list: PlaceList::Outline,
            places,
        } => Some(outline(document.text(), &places)),
        ide::Answer::Places { places, .. } => {
            let mut locations = Vec::new();
            for place in &places {
                locations.extend(location_of(&place.location, document, uri));
            }
            Some(json!(locations))
        }
        ide::Answer::Expansion(_) | ide::Answer::Nothing(_) => None,
    }
}

/// Each symbol reaches to the next, so that an editor can say which one the cursor is in.
fn outline(text: &Buffer, places: &[Place]) -> Value {
    let mut symbols = Vec::new();
    for (index, place) in places.iter().enumerate() {
        let (name, kind) = match place.text.strip_prefix(".macro ") {
            Some(name) => (name, SymbolKind::FUNCTION),
            None => (
                place.text.split(':').next().unwrap_or_default(),
                SymbolKind::KEY,
            ),
        };
        let line = place.location.line;
        let last_line = match places.get(index + 1) {
            Some(next) => line.max(next.location.line - 1),
            None => text.line_count(),
        };
        let whole = Span::new(text.line_start(line), text.line_span(last_line).end);
        symbols.push(json!({
            "name": name,
            "kind": kind,
            "range": range_of(text, whole),
            "selectionRange": range_of(text, place.location.span),
        }));
    }
    symbols.into()
}

fn inlay_hint(text: &Buffer, inlay: &Inlay) -> Value {
    json!({"position": position_of(text, inlay.offset), "label": inlay.text, "paddingLeft": true})
}

pub fn completions(document: &Document, position: Position, mnemonics: &[String]) -> Value {
    let text = document.text();
    let cursor = offset_of(text, position);
    let completion = document.completion(cursor, mnemonics);
    let typed = range_of(text, Span::new(cursor - completion.typed, cursor));
    let mut items = Vec::new();
    for (rank, choice) in completion
        .choices
        .into_iter()
        .take(MAX_COMPLETIONS)
        .enumerate()
    {
        let description = crate::isa::Opcode::named(&choice.text).description();
        items.push(CompletionItem {
            label: choice.text.trim_end().to_owned(),
            detail: Some(description.unwrap_or(choice.detail)),
            sort_text: Some(format!("{rank:04}")),
            text_edit: Some(TextEdit::new(typed, choice.text).into()),
            ..CompletionItem::default()
        });
    }
    json!(CompletionList {
        is_incomplete: true,
        items,
    })
}
