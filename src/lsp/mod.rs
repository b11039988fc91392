//! The language server. It mirrors the editor's texts in the document store, and translates.

mod actions;
mod answers;
mod diagnostics;
mod files;
mod positions;
mod questions;
mod requests;
mod tokens;
mod transport;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, mpsc};

use anyhow::{Result, bail};
use lsp_server::{ErrorCode, Message, Notification};
use lsp_types::{CancelParams, MessageType, NumberOrString};
use serde_json::{from_value, json};

use crate::isa::Target;
use crate::workspace::live::{Live, RequestId, Update};
use crate::workspace::{DocumentId, Documents, Runtime, Workspace};
use files::OpenFile;
use requests::Pending;
use transport::{Client, Received};

enum Event {
    Client(Received),
    Update(Box<Update>),
    Signal(u8),
}

pub enum End {
    /// The editor asked for a shutdown before it went.
    Orderly,
    Abrupt,
    Signal(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server {
    workspace: Workspace,
    live: Live,
    client: Client,
    phase: Phase,
    documents: Documents,
    files: HashMap<DocumentId, OpenFile>,
    /// These requests of the editor have no response yet.
    pending: Vec<Pending>,
    requests_so_far: u64,
    mnemonics: HashMap<Target, Vec<String>>,
    targets_asked_about: HashSet<Target>,
    can_refresh_inlays: bool,
}

/// Serves the editor on stdin and stdout until it leaves.
pub fn serve(workspace: Workspace, runtime: &Runtime) -> Result<End> {
    let (sender, events) = mpsc::channel();
    let for_updates = sender.clone();
    let listener = move |update| _ = for_updates.send(Event::Update(Box::new(update)));
    let for_signals = sender.clone();
    runtime.on_signal(move |number| _ = for_signals.send(Event::Signal(number)))?;
    transport::read_in_background(move |received| _ = sender.send(Event::Client(received)));

    let mut server = Server {
        live: Live::start(workspace.clone(), runtime, Arc::new(listener)),
        workspace,
        client: Client::default(),
        phase: Phase::Starting,
        documents: Documents::default(),
        files: HashMap::new(),
        pending: Vec::new(),
        requests_so_far: 0,
        mnemonics: HashMap::new(),
        targets_asked_about: HashSet::new(),
        can_refresh_inlays: false,
    };
    loop {
        // Keys that have piled up cost one check, and not one each.
        for event in std::iter::once(events.recv()?).chain(events.try_iter()) {
            if let Some(end) = server.handle(event)? {
                return Ok(end);
            }
        }
        server.settle();
    }
}

impl Server {
    fn handle(&mut self, event: Event) -> Result<Option<End>> {
        let received = match event {
            Event::Client(received) => received,
            Event::Signal(number) => return Ok(Some(End::Signal(number))),
            Event::Update(update) => {
                self.on_update(*update);
                return Ok(None);
            }
        };
        match received {
            Received::Message(Message::Notification(exit)) if exit.method == "exit" => {
                return Ok(Some(self.end()));
            }
            Received::Message(Message::Notification(notification)) => {
                let method = notification.method.clone();
                if let Err(cause) = self.on_notification(notification) {
                    self.client
                        .show(MessageType::ERROR, format!("{method}: {cause}"));
                }
            }
            Received::Message(Message::Request(request)) => self.on_request(request),
            Received::Message(Message::Response(_)) => {}
            Received::Unreadable(cause) => self.client.refuse_unreadable(&cause),
            Received::End => return Ok(Some(self.end())),
            Received::Broken(cause) => bail!("cannot read the editor's messages: {cause}"),
        }
        Ok(None)
    }

    fn end(&self) -> End {
        if self.phase == Phase::ShutDown {
            End::Orderly
        } else {
            End::Abrupt
        }
    }

    fn on_notification(&mut self, notification: Notification) -> Result<()> {
        if self.phase != Phase::Serving {
            return Ok(());
        }
        let params = notification.params;
        match notification.method.as_str() {
            "textDocument/didOpen" => self.open(from_value(params)?),
            "textDocument/didChange" => self.change(from_value(params)?),
            "textDocument/didClose" => self.close(from_value(params)?),
            "$/cancelRequest" => {
                let id = match from_value::<CancelParams>(params)?.id {
                    NumberOrString::Number(number) => number.into(),
                    NumberOrString::String(text) => text.into(),
                };
                self.drop_requests(ErrorCode::RequestCanceled, |pending| pending.id == id);
            }
            _ => {}
        }
        Ok(())
    }

    fn on_update(&mut self, update: Update) {
        match update {
            Update::Draft {
                document,
                version,
                result,
            } => self.add_result(document, version, result),
            Update::IncludesChanged(path) => self.check_again(&path),
            Update::Summarized(summary) => self.follow_settings(&summary.file),
            Update::Answered(id, answer) => self.on_answer(id, answer),
            Update::Trouble(text) => {
                let params = json!({"type": MessageType::WARNING, "message": text});
                self.client.notify("window/logMessage", params);
            }
            _ => {}
        }
    }

    fn next_request_id(&mut self) -> RequestId {
        self.requests_so_far += 1;
        RequestId(self.requests_so_far)
    }

    fn settle(&mut self) {
        for command in self.documents.take_commands() {
            self.live.send(command);
        }
        self.ask_for_mnemonics();
        self.publish_diagnostics();
        self.start_ready_requests();
    }
}
