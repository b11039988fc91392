//! The life of a request. It waits for the results that it needs, runs in the background, and gets
//! exactly one response.

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use super::actions::actions_on;
use super::answers::completions;
use super::positions::offset_of;
use super::questions::{Asked, Question, capabilities};
use super::{Phase, Server};
use crate::asm::word_at;
use crate::driver::Transform;
use crate::ide;
use crate::text::Buffer;
use crate::workspace::live::{Answer, Command, Request, RequestError, RequestId};
use crate::workspace::{Document, DocumentId};

pub struct Pending {
    pub id: lsp_server::RequestId,
    pub document: DocumentId,
    pub question: Question,
    /// This is there once the background works on it.
    job: Option<RequestId>,
}

enum Start {
    Respond(Value),
    InBackground(Box<Request>),
}

impl Server {
    pub(super) fn on_request(&mut self, request: lsp_server::Request) {
        let id = request.id;
        match (self.phase, request.method.as_str()) {
            (Phase::Starting, "initialize") => self.initialize(id, &request.params),
            (Phase::Starting, _) => {
                let code = ErrorCode::ServerNotInitialized;
                self.client.refuse(id, code, "send initialize first");
            }
            (Phase::ShutDown, _) | (_, "initialize") => {
                let code = ErrorCode::InvalidRequest;
                self.client.refuse(id, code, "it is too late for that");
            }
            (Phase::Serving, "shutdown") => {
                self.drop_requests(ErrorCode::RequestCanceled, |_| true);
                self.phase = Phase::ShutDown;
                self.client.respond(id, Value::Null);
            }
            (Phase::Serving, method) => match Asked::read(method, request.params) {
                Some(Ok(asked)) => self.accept(id, asked),
                Some(Err(cause)) => {
                    self.client
                        .refuse(id, ErrorCode::InvalidParams, cause.to_string());
                }
                None => {
                    let message = format!("there is no method {method}");
                    self.client.refuse(id, ErrorCode::MethodNotFound, message);
                }
            },
        }
    }

    fn initialize(&mut self, id: lsp_server::RequestId, params: &Value) {
        self.phase = Phase::Serving;
        self.can_refresh_inlays =
            params["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true;
        let about = json!({"name": "wavebench", "version": env!("CARGO_PKG_VERSION")});
        let result = json!({"capabilities": capabilities(), "serverInfo": about});
        self.client.respond(id, result);
    }

    fn accept(&mut self, id: lsp_server::RequestId, asked: Asked) {
        let Some(document) = self.document_at(&asked.uri) else {
            return self.client.respond(id, Value::Null);
        };
        let pending = Pending {
            id,
            document,
            question: asked.question,
            job: None,
        };
        self.advance(pending);
    }

    pub(super) fn drop_requests(&mut self, code: ErrorCode, is_dropped: impl Fn(&Pending) -> bool) {
        for pending in self.pending.extract_if(.., |pending| is_dropped(pending)) {
            if let Some(job) = pending.job {
                self.live.send(Command::Cancel(job));
            }
            self.client
                .refuse(pending.id, code, "the answer is no longer wanted");
        }
    }

    pub(super) fn start_ready_requests(&mut self) {
        for pending in std::mem::take(&mut self.pending) {
            self.advance(pending);
        }
    }

    fn advance(&mut self, mut pending: Pending) {
        if pending.job.is_some() {
            return self.pending.push(pending);
        }
        match self.start(&pending) {
            Some(Start::Respond(result)) => return self.client.respond(pending.id, result),
            Some(Start::InBackground(request)) => {
                let job = self.next_request_id();
                pending.job = Some(job);
                self.live.send(Command::Request(job, request));
            }
            None => {}
        }
        self.pending.push(pending);
    }

    /// Returns `None` while the results that the request needs have not come.
    fn start(&self, pending: &Pending) -> Option<Start> {
        let document = self.documents.get(pending.document)?;
        let file = self.files.get(&pending.document)?;
        let text = document.text();
        let snapshot = || document.snapshot();
        let ask = |question, position| Request::Ask {
            snapshot: snapshot(),
            question,
            offset: offset_of(text, position),
        };
        let request = match pending.question.clone() {
            Question::Completion(position) => {
                if !file.has_been_indexed {
                    return None;
                }
                let mnemonics = self.mnemonics_for(document)?;
                return Some(Start::Respond(completions(document, position, mnemonics)));
            }
            Question::Tokens(lines) => Request::Tokens(snapshot(), lines),
            Question::Folds => Request::Folds(snapshot()),
            Question::Command(transform) => Request::Rewrite(snapshot(), transform),
            Question::Rename(position, to) => {
                let from = word_of(text, offset_of(text, position));
                Request::Rewrite(snapshot(), Transform::RenameSymbol { from, to })
            }
            _ if !document.has_all_results() => return None,
            Question::Actions(range, kinds) => {
                return Some(Start::Respond(actions_on(
                    document, &file.uri, range, &kinds,
                )));
            }
            Question::Hover(position) => ask(ide::Question::Explain, position),
            Question::Definition(position) => ask(ide::Question::Definition, position),
            Question::References(position) => ask(ide::Question::Uses(None), position),
            Question::Outline => ask(ide::Question::Outline, Default::default()),
            Question::Inlays(lines) => Request::Inlays(snapshot(), lines),
        };
        Some(Start::InBackground(request.into()))
    }

    fn mnemonics_for(&self, document: &Document) -> Option<&[String]> {
        match document.parsed().loaded.targets.first() {
            Some(target) => Some(self.mnemonics.get(target)?),
            None => Some(&[]),
        }
    }

    pub(super) fn on_answer(&mut self, job: RequestId, answer: Result<Answer, RequestError>) {
        if let Ok(Answer::Mnemonics(target, mnemonics)) = answer {
            self.mnemonics.insert(target, mnemonics);
            return;
        }
        let Some(index) = self.pending.iter().position(|one| one.job == Some(job)) else {
            return;
        };
        let pending = self.pending.remove(index);
        match answer {
            Ok(answer) => {
                let result = self.result_of(&pending, answer).unwrap_or_default();
                self.client.respond(pending.id, result);
            }
            Err(cause) => {
                self.client
                    .refuse(pending.id, ErrorCode::RequestFailed, cause.to_string());
            }
        }
    }
}

fn word_of(text: &Buffer, offset: usize) -> String {
    let span = text.line_span(text.line_of(offset));
    let line = text.slice(span);
    line[word_at(&line, offset - span.start).range()].to_owned()
}
