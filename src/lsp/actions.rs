//! Code actions: the fixes of findings, and commands for the transforms, which take a while.

use lsp_types::{CodeAction, CodeActionKind, Command, Range, Uri, WorkspaceEdit};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::diagnostics::{diagnostic_of, findings_and_hints};
use super::positions::{lines_of, text_edits};
use crate::asm::is_raw;
use crate::text::{Buffer, Edit};
use crate::workspace::Document;

pub const REWAIT: &str = "wavebench.rewait";
pub const LIFT: &str = "wavebench.lift";

#[derive(Serialize, Deserialize)]
pub struct CommandArguments {
    pub uri: Uri,
    pub range: Option<Range>,
}

pub fn workspace_edit(uri: &Uri, text: &Buffer, edits: &[Edit]) -> WorkspaceEdit {
    WorkspaceEdit::new([(uri.clone(), text_edits(text, edits))].into())
}

pub fn actions_on(document: &Document, uri: &Uri, range: Range, kinds: &[CodeActionKind]) -> Value {
    let mut actions = fixes_on(document, uri, range);
    if document.has_code() {
        actions.extend(transforms_on(document, uri, range));
    }
    if !kinds.is_empty() {
        actions.retain(|action| {
            let own = action.kind.as_ref().map_or("", CodeActionKind::as_str);
            kinds.iter().any(|kind| own.starts_with(kind.as_str()))
        });
    }
    json!(actions)
}

fn fixes_on(document: &Document, uri: &Uri, range: Range) -> Vec<CodeAction> {
    let lines = lines_of(range);
    let mut actions = Vec::new();
    for finding in findings_and_hints(document) {
        let Some(fix) = &finding.fix else {
            continue;
        };
        if finding.location.file != document.path() || !lines.contains(&finding.location.line) {
            continue;
        }
        let mut title = fix.title.clone();
        if fix.changes_meaning {
            title += " (may change the meaning)";
        }
        actions.push(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic_of(&finding, document, uri)]),
            edit: Some(workspace_edit(uri, document.text(), &fix.edits)),
            is_preferred: Some(!fix.changes_meaning),
            ..CodeAction::default()
        });
    }
    actions
}

fn transforms_on(document: &Document, uri: &Uri, range: Range) -> Vec<CodeAction> {
    let action = |title: &str, command: &str, range| {
        let uri = uri.clone();
        let arguments = vec![json!(CommandArguments { uri, range })];
        CodeAction {
            title: title.to_owned(),
            kind: Some(CodeActionKind::REFACTOR_REWRITE),
            command: Some(Command::new(title.into(), command.into(), Some(arguments))),
            ..CodeAction::default()
        }
    };
    let first = *lines_of(range).start();
    if document
        .config_lines()
        .iter()
        .any(|lines| lines.contains(&first))
    {
        return Vec::new();
    }
    if is_raw(&document.text().line(first)) {
        return vec![action("Lift the kernel's raw words to text", LIFT, None)];
    }
    let mut actions = Vec::new();
    if range.start != range.end {
        actions.push(action(
            "Recompute the selection's waits and nops",
            REWAIT,
            Some(range),
        ));
    }
    actions.push(action(
        "Recompute the kernel's waits and nops",
        REWAIT,
        None,
    ));
    actions
}
