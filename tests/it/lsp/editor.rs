//! An editor as far as the protocol sees one.

use std::collections::HashMap;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::Message;
use serde_json::{Value, json};

use crate::project::Project;

pub struct Editor {
    pub server: Child,
    input: ChildStdin,
    output: Receiver<Value>,
    folder: String,
    pub texts: HashMap<String, String>,
    versions: i32,
    requests: i32,
    /// These are the messages so far that were no awaited response.
    pub others: Vec<Value>,
}

/// The position at which `part` first stands.
pub fn position(text: &str, part: &str) -> Value {
    let before = &text[..text.find(part).unwrap()];
    let line = before.rsplit('\n').next().unwrap();
    json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()})
}

pub fn range(text: &str, part: &str) -> Value {
    let end = text.find(part).unwrap() + part.len();
    let marked = format!("{}\0", &text[..end]);
    json!({"start": position(text, part), "end": position(&marked, "\0")})
}

fn offset(text: &str, position: &Value) -> usize {
    let lines = text.split_inclusive('\n');
    let start: usize = lines
        .take(position["line"].as_u64().unwrap() as usize)
        .map(str::len)
        .sum();
    let units = position["character"].as_u64().unwrap() as usize;
    let before: Vec<u16> = text[start..].encode_utf16().take(units).collect();
    start + String::from_utf16(&before).unwrap().len()
}

impl Editor {
    pub fn start(project: &Project) -> Self {
        let mut command = project.command(&["lsp"]);
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdout = BufReader::new(server.stdout.take().unwrap());
        let (sender, output) = channel();
        std::thread::spawn(move || {
            loop {
                let _ = match Message::read(&mut stdout) {
                    Ok(Some(message)) => sender.send(json!(message)),
                    Ok(None) => return,
                    Err(cause) => sender.send(json!({"unreadable": cause.to_string()})),
                };
            }
        });
        let mut editor = Self {
            input: server.stdin.take().unwrap(),
            server,
            output,
            folder: format!("file://{}", project.path("").display()).replace(' ', "%20"),
            texts: HashMap::new(),
            versions: 0,
            requests: 0,
            others: Vec::new(),
        };
        editor.request("initialize", json!({"capabilities": {}}));
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub fn send(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn begin(&mut self, method: &str, params: Value) -> i32 {
        self.requests += 1;
        let id = self.requests;
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send(&message.to_string());
        id
    }

    /// Takes the first message that fits, which may have come already.
    #[track_caller]
    pub fn until(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.others.iter().position(&fits) {
                return self.others.remove(index);
            }
            match self.output.recv_timeout(Duration::from_secs(60)) {
                Ok(message) => self.others.push(message),
                Err(cause) => panic!("{cause} after {:#?}", self.others.last()),
            }
        }
    }

    #[track_caller]
    pub fn response(&mut self, id: i32) -> Value {
        self.until(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let response = self.response(id);
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    }

    /// The parameters of a request about the place where `part` stands.
    pub fn at(&self, name: &str, part: &str) -> Value {
        let text = &self.texts[name];
        json!({
            "textDocument": {"uri": self.uri(name)},
            "position": position(text, part),
            "range": range(text, part),
            "context": {"diagnostics": [], "includeDeclaration": true},
        })
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, name: &str, part: &str) -> Value {
        self.request(&format!("textDocument/{method}"), self.at(name, part))
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.texts.insert(name.to_owned(), text.to_owned());
        self.versions += 1;
        let (uri, version) = (self.uri(name), self.versions);
        let document = json!({"uri": uri, "languageId": "asm", "version": version, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn replace(&mut self, name: &str, from: &str, to: &str) {
        let edit = json!({"range": range(&self.texts[name], from), "newText": to});
        self.apply(name, &json!({"changes": {self.uri(name): [edit]}}));
    }

    pub fn apply(&mut self, name: &str, workspace_edit: &Value) {
        let uri = self.uri(name);
        let text = self.texts.get_mut(name).unwrap();
        let mut changes = Vec::new();
        for edit in workspace_edit["changes"][&uri]
            .as_array()
            .unwrap()
            .iter()
            .rev()
        {
            let span = offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
            text.replace_range(span, edit["newText"].as_str().unwrap());
            changes.push(json!({"range": edit["range"], "text": edit["newText"]}));
        }
        self.versions += 1;
        let document = json!({"uri": uri, "version": self.versions});
        let params = json!({"textDocument": document, "contentChanges": changes});
        self.notify("textDocument/didChange", params);
    }

    /// Waits until a file's diagnostics have this rule, and returns that one.
    #[track_caller]
    pub fn finding(&mut self, name: &str, rule: &str) -> Value {
        let uri = self.uri(name);
        let of_rule = |message: &Value| {
            let all = message["params"]["diagnostics"].as_array()?;
            all.iter().find(|one| one["code"] == rule).cloned()
        };
        let found = self.until(|one| one["params"]["uri"] == uri && of_rule(one).is_some());
        self.others.retain(|one| one["params"]["uri"] != uri);
        of_rule(&found).unwrap()
    }

    #[track_caller]
    pub fn until_without(&mut self, name: &str, rule: &str) {
        let uri = self.uri(name);
        self.until(|message| {
            let Some(all) = message["params"]["diagnostics"].as_array() else {
                return false;
            };
            message["params"]["uri"] == uri && all.iter().all(|one| one["code"] != rule)
        });
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
