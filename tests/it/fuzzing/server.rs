//! Random messages to the language server.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{cases, odd_word, seeded};
use crate::lsp::editor::Editor;
use crate::project::{Project, kernel};

const QUESTIONS: [&str; 11] = [
    "hover",
    "completion",
    "definition",
    "references",
    "documentSymbol",
    "foldingRange",
    "inlayHint",
    "semanticTokens/full",
    "semanticTokens/range",
    "rename",
    "codeAction",
];
const TEXTS: [&str; 8] = ["", "\n", "\r", "é😀", "/*", ".macro m\n", "v[", "\0"];

fn position(rng: &mut Rng) -> Value {
    if rng.u8(..5) == 0 {
        return json!({"line": odd_word(rng), "character": odd_word(rng)});
    }
    json!({"line": rng.u32(..70), "character": rng.u32(..30)})
}

/// Puts a value of another kind somewhere into `value`.
fn damage(value: &mut Value, rng: &mut Rng) {
    let children: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(child) = rng.choice(children)
        && rng.u8(..5) > 0
    {
        return damage(child, rng);
    }
    let odd = json!([null, -1, 1e300, u64::MAX, "", "file:", "untitled:%", [], {}]);
    *value = odd[rng.usize(..9)].clone();
}

#[test]
fn each_random_request_gets_a_response_and_the_server_goes_on() {
    let project = Project::with(&["k"]);
    let mut editor = Editor::start(&project);
    editor.open("k.s", &kernel("k"));
    let mut rng = seeded();
    for case in 0..cases(300) {
        let range = json!({"start": position(&mut rng), "end": position(&mut rng)});
        let text = rng.choice(TEXTS).unwrap();
        let mut params = json!({
            "textDocument": {"uri": editor.uri("k.s"), "version": case + 2},
            "position": range["start"],
            "range": range,
            "newName": text,
            "context": {"diagnostics": [], "includeDeclaration": true},
            "contentChanges": [{"range": range, "text": text}],
        });
        if rng.u8(..3) == 0 {
            damage(&mut params, &mut rng);
        }
        match rng.u8(..20) {
            0 => editor.notify("textDocument/didClose", params),
            1 | 2 => editor.open("k.s", &kernel("k")),
            3..=5 => editor.notify("textDocument/didChange", params),
            _ => {
                let question = rng.choice(QUESTIONS).unwrap();
                let id = editor.begin(&format!("textDocument/{question}"), params);
                editor.response(id);
            }
        }
    }
    editor.open("k.s", &kernel("k").replace("s_barrier", "v_mov_b32 v40, 0"));
    editor.finding("k.s", "register-count");
    editor.request("shutdown", Value::Null);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}
