//! What the server offers, and the editor's requests in the terms of the document.

use std::ops::RangeInclusive;

use lsp_types::{
    CodeActionKind, CodeActionParams, ExecuteCommandParams, Position, Range, RenameParams,
    TextDocumentIdentifier, TextDocumentPositionParams, Uri,
};
use serde::Deserialize;
use serde_json::{Value, from_value, json};

use super::actions::{self, CommandArguments};
use super::positions::lines_of;
use super::tokens;
use crate::driver::Transform;

pub fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL},
        "hoverProvider": true,
        "completionProvider": {"triggerCharacters": [".", "["]},
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "inlayHintProvider": true,
        "semanticTokensProvider": {"legend": tokens::legend(), "full": true, "range": true},
        "codeActionProvider": {
            "codeActionKinds": [CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR_REWRITE],
        },
        "executeCommandProvider": {"commands": [actions::REWAIT, actions::LIFT]},
    })
}

#[derive(Clone)]
pub enum Question {
    Hover(Position),
    Completion(Position),
    Definition(Position),
    References(Position),
    Rename(Position, String),
    Outline,
    Folds,
    Tokens(RangeInclusive<usize>),
    Inlays(RangeInclusive<usize>),
    /// Only these kinds of action are wanted, or all if there is none.
    Actions(Range, Vec<CodeActionKind>),
    Command(Transform),
}

/// The parameters of a request about a range or, without one, about the whole document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stretch {
    text_document: TextDocumentIdentifier,
    range: Option<Range>,
}

pub struct Asked {
    pub uri: Uri,
    pub question: Question,
}

impl Asked {
    /// Returns `None` for a method that the server does not have.
    pub fn read(method: &str, params: Value) -> Option<anyhow::Result<Self>> {
        Some(match method {
            "textDocument/hover" => Self::at_position(params, Question::Hover),
            "textDocument/completion" => Self::at_position(params, Question::Completion),
            "textDocument/definition" => Self::at_position(params, Question::Definition),
            "textDocument/references" => Self::at_position(params, Question::References),
            "textDocument/documentSymbol" => Self::on_lines(params, |_| Question::Outline),
            "textDocument/foldingRange" => Self::on_lines(params, |_| Question::Folds),
            "textDocument/inlayHint" => Self::on_lines(params, Question::Inlays),
            "textDocument/semanticTokens/full" | "textDocument/semanticTokens/range" => {
                Self::on_lines(params, Question::Tokens)
            }
            "textDocument/rename" => Self::for_rename(params),
            "textDocument/codeAction" => Self::for_actions(params),
            "workspace/executeCommand" => Self::for_command(params),
            _ => return None,
        })
    }

    fn at_position(params: Value, question: fn(Position) -> Question) -> anyhow::Result<Self> {
        let params: TextDocumentPositionParams = from_value(params)?;
        Ok(Self {
            uri: params.text_document.uri,
            question: question(params.position),
        })
    }

    fn on_lines(
        params: Value,
        question: fn(RangeInclusive<usize>) -> Question,
    ) -> anyhow::Result<Self> {
        let params: Stretch = from_value(params)?;
        Ok(Self {
            uri: params.text_document.uri,
            question: question(params.range.map_or(1..=usize::MAX, lines_of)),
        })
    }

    fn for_rename(params: Value) -> anyhow::Result<Self> {
        let params: RenameParams = from_value(params)?;
        let place = params.text_document_position;
        Ok(Self {
            uri: place.text_document.uri,
            question: Question::Rename(place.position, params.new_name),
        })
    }

    fn for_actions(params: Value) -> anyhow::Result<Self> {
        let params: CodeActionParams = from_value(params)?;
        Ok(Self {
            uri: params.text_document.uri,
            question: Question::Actions(params.range, params.context.only.unwrap_or_default()),
        })
    }

    fn for_command(params: Value) -> anyhow::Result<Self> {
        let params: ExecuteCommandParams = from_value(params)?;
        let first = params.arguments.into_iter().next().unwrap_or_default();
        let arguments: CommandArguments = from_value(first)?;
        let transform = match params.command.as_str() {
            actions::REWAIT => Transform::Rewait(arguments.range.map(lines_of)),
            actions::LIFT => Transform::Lift,
            other => anyhow::bail!("there is no command {other}"),
        };
        Ok(Self {
            uri: arguments.uri,
            question: Question::Command(transform),
        })
    }
}
