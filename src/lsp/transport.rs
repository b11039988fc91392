//! Messages on stdin and stdout.

use std::io::{self, BufRead, Read, Write};

use anyhow::{Context, Result, ensure};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::MessageType;
use serde_json::{Value, json};

use crate::text::byte_size;

/// This is twice the largest file that wavebench reads, which leaves room for JSON's escapes.
const MAX_MESSAGE_BYTES: u64 = 512 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

pub enum Received {
    Message(Message),
    /// This is no message, but the next can still be read.
    Unreadable(String),
    End,
    /// It is not known where the next message starts.
    Broken(anyhow::Error),
}

pub fn read_in_background(deliver: impl Fn(Received) + Send + 'static) {
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            match read_body(&mut input) {
                Ok(Some(body)) => deliver(match serde_json::from_slice(&body) {
                    Ok(message) => Received::Message(message),
                    Err(cause) => Received::Unreadable(cause.to_string()),
                }),
                Ok(None) => return deliver(Received::End),
                Err(cause) => return deliver(Received::Broken(cause)),
            }
        }
    });
}

/// lsp-server's own reader takes as much memory as a header says, and ends at the first bad body.
fn read_body(input: &mut impl BufRead) -> Result<Option<Vec<u8>>> {
    let mut length: Option<u64> = None;
    let mut header = input.take(MAX_HEADER_BYTES);
    loop {
        let mut line = String::new();
        if header.read_line(&mut line)? == 0 {
            ensure!(header.limit() > 0, "a header has no end");
            return Ok(None);
        }
        let Some((name, value)) = line.split_once(':') else {
            break;
        };
        if name.eq_ignore_ascii_case("Content-Length") {
            length = value.trim().parse().ok();
        }
    }
    let length = length.context("a message has no Content-Length")?;
    ensure!(
        length <= MAX_MESSAGE_BYTES,
        "a message is larger than the limit of {}",
        byte_size(MAX_MESSAGE_BYTES)
    );
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(body))
}

/// A write that fails is ignored, since the editor has then gone, and stdin ends too.
#[derive(Default)]
pub struct Client {
    requests_so_far: i32,
}

impl Client {
    fn send(&self, message: impl Into<Message>) {
        let _ = message.into().write(&mut io::stdout().lock());
    }

    pub fn respond(&self, id: RequestId, result: Value) {
        self.send(Response::new_ok(id, result));
    }

    pub fn refuse(&self, id: RequestId, code: ErrorCode, message: impl Into<String>) {
        self.send(Response::new_err(id, code as i32, message.into()));
    }

    /// The response has no id, which lsp-server's type cannot say.
    pub fn refuse_unreadable(&self, cause: &str) {
        let error = json!({"code": ErrorCode::ParseError as i32, "message": cause});
        let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
        let mut output = io::stdout().lock();
        let _ = write!(output, "Content-Length: {}\r\n\r\n{body}", body.len());
        let _ = output.flush();
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params));
    }

    /// Nothing waits for the response.
    pub fn request(&mut self, method: &str, params: Value) {
        self.requests_so_far = self.requests_so_far.wrapping_add(1);
        let id = self.requests_so_far.into();
        self.send(Request::new(id, method.to_owned(), params));
    }

    pub fn show(&self, kind: MessageType, message: String) {
        self.notify(
            "window/showMessage",
            json!({"type": kind, "message": message}),
        );
    }
}
