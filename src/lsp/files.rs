//! Keeps the documents in step with the editor's texts, and with the settings and includes on disk.

use std::path::Path;
use std::sync::Arc;

use lsp_server::ErrorCode;
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    MessageType, Uri,
};
use serde_json::{Value, json};

use super::Server;
use super::positions::{path_of, span_of};
use crate::text::{Edit, Span};
use crate::workspace::live::{Command, Request};
use crate::workspace::{DocumentId, DraftResult, Parsed, Version};

pub struct OpenFile {
    pub uri: Uri,
    /// The editor has its own numbers for versions.
    pub version: i32,
    /// The settings exclude it, so its findings are not shown.
    pub is_excluded: bool,
    pub has_been_indexed: bool,
    pub has_new_results: bool,
    pub published: Option<Vec<lsp_types::Diagnostic>>,
}

impl Server {
    pub(super) fn document_at(&self, uri: &Uri) -> Option<DocumentId> {
        Some(self.documents.find(&path_of(uri)?)?.id())
    }

    pub(super) fn open(&mut self, params: DidOpenTextDocumentParams) {
        let opened = params.text_document;
        let Some(path) = path_of(&opened.uri) else {
            return;
        };
        if let Some(earlier) = self.document_at(&opened.uri) {
            self.forget(earlier);
        }
        self.tell_of_broken_settings(&path);
        let loaded = self.workspace.driver.load_text(&path, opened.text);
        let file = OpenFile {
            uri: opened.uri,
            version: opened.version,
            is_excluded: path.ancestors().any(|part| loaded.settings.excludes(part)),
            has_been_indexed: false,
            has_new_results: true,
            published: None,
        };
        let id = self.documents.mirror(Arc::new(Parsed::new(loaded)));
        self.documents.show(id);
        self.files.insert(id, file);
        // The session then watches the file's settings and includes.
        self.live.send(Command::Add(path));
    }

    pub(super) fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some(id) = self.document_at(&params.text_document.uri) else {
            return;
        };
        self.drop_requests(ErrorCode::ContentModified, |pending| pending.document == id);
        let (Some(document), Some(file)) = (self.documents.get_mut(id), self.files.get_mut(&id))
        else {
            return;
        };
        file.version = params.text_document.version;
        for change in params.content_changes {
            let span = match change.range {
                Some(range) => span_of(document.text(), range),
                None => Span::new(0, document.text().len()),
            };
            document.apply(&[Edit::replace(span, change.text)]);
        }
    }

    pub(super) fn close(&mut self, params: DidCloseTextDocumentParams) {
        let uri = params.text_document.uri;
        if let Some(id) = self.document_at(&uri) {
            self.forget(id);
            let nothing = json!({"uri": uri, "diagnostics": []});
            self.client
                .notify("textDocument/publishDiagnostics", nothing);
        }
    }

    fn forget(&mut self, id: DocumentId) {
        self.drop_requests(ErrorCode::ContentModified, |pending| pending.document == id);
        if let Some(document) = self.documents.get(id) {
            self.live.send(Command::Remove(document.path().to_owned()));
        }
        self.documents.hide(id);
        self.files.remove(&id);
    }

    pub(super) fn add_result(&mut self, id: DocumentId, version: Version, result: DraftResult) {
        let (Some(document), Some(file)) = (self.documents.get_mut(id), self.files.get_mut(&id))
        else {
            return;
        };
        file.has_been_indexed |= matches!(result, DraftResult::Indexed(_));
        file.has_new_results |= version == document.version();
        document.add_result(version, result);
    }

    pub(super) fn check_again(&mut self, path: &Path) {
        let Some(document) = self.documents.find_mut(path) else {
            return;
        };
        document.invalidate_results();
        if self.can_refresh_inlays {
            self.client
                .request("workspace/inlayHint/refresh", Value::Null);
        }
    }

    /// The file has been read again, which a change of its settings also causes.
    pub(super) fn follow_settings(&mut self, path: &Path) {
        let Some(document) = self.documents.find(path) else {
            return;
        };
        let settings = self.workspace.driver.settings_for(path);
        if !Arc::ptr_eq(&settings, &document.parsed().loaded.settings) {
            self.tell_of_broken_settings(path);
            self.check_again(path);
        }
    }

    fn tell_of_broken_settings(&self, path: &Path) {
        if let Err(cause) = self.workspace.driver.resolver.for_path(path) {
            self.client.show(MessageType::ERROR, format!("{cause:#}"));
        }
    }

    pub(super) fn ask_for_mnemonics(&mut self) {
        let ids: Vec<DocumentId> = self.files.keys().copied().collect();
        for id in ids {
            let Some(document) = self.documents.get(id) else {
                continue;
            };
            let parsed = document.parsed().clone();
            if let Some(target) = parsed.loaded.targets.first().cloned()
                && self.targets_asked_about.insert(target.clone())
            {
                let id = self.next_request_id();
                let request = Request::Mnemonics(parsed, target);
                self.live.send(Command::Request(id, request.into()));
            }
        }
    }
}
