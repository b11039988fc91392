//! The language server, through its protocol.

pub mod editor;
#[cfg(feature = "external-tests")]
mod external;

use serde_json::{Value, json};

use crate::code::wrapped;
use crate::project::{Project, files_under};
use crate::running::verdicts::{LOST_BARRIER, NO_FAULT, kernel_with};
use editor::{Editor, position, range};

const BODY: &str = ".set vgprA, 0+1\ntop:\n/* é😀 */ ds_read_b32 v[vgprA], v0\n\
    s_waitcnt lgkmcnt(0)\nv_mov_b32 v2, v[vgprA]\n.long 0xbf800001\ns_endpgm";

fn plain_project() -> Project {
    let project = Project::new();
    project.write("wavebench.toml", "dialect = 'plain'");
    project
}

fn editor_with(project: &Project, text: &str) -> Editor {
    let mut editor = Editor::start(project);
    editor.open("k.s", text);
    editor
}

fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

#[test]
fn a_finding_follows_a_key_with_its_related_line_and_its_fix_mends_it() {
    for ending in ["\n", "\r\n"] {
        let project = plain_project();
        let text = wrapped("k", "gfx942", BODY).replace('\n', ending);
        let mut editor = editor_with(&project, &text);
        editor.replace("k.s", "s_waitcnt lgkmcnt(0)", "s_waitcnt lgkmcnt(1)");
        let finding = editor.finding("k.s", "missing-wait");
        assert_eq!(finding["severity"], 1);
        assert_eq!(finding["range"]["start"], position(&text, "v_mov_b32"));
        let related = each(&finding["relatedInformation"], "location");
        let load = position(&text, "ds_read")["line"].clone();
        assert!(
            related
                .iter()
                .any(|one| one["range"]["start"]["line"] == load)
        );

        let actions = editor.ask("codeAction", "k.s", "v_mov_b32");
        editor.apply("k.s", &actions[0]["edit"]);
        assert!(editor.texts["k.s"].contains("lgkmcnt(0)"));
        editor.until_without("k.s", "missing-wait");
        // The editor owns the file, so nothing is written or kept for recovery.
        assert!(!project.path("k.s").exists());
        assert!(files_under(&project.home("state")).is_empty());
    }
}

#[test]
fn positions_count_in_utf_16_both_ways() {
    let project = plain_project();
    let mut editor = editor_with(&project, &wrapped("k", "gfx942", BODY));
    editor.replace("k.s", "ds_read_b32", "ds_reed_b32");
    let finding = editor.finding("k.s", "assembler");
    assert_eq!(
        finding["range"]["start"],
        position(&editor.texts["k.s"], "ds_reed")
    );
}

#[test]
fn names_are_explained_found_and_renamed() {
    let project = plain_project();
    let text = wrapped("k", "gfx942", BODY);
    let mut editor = editor_with(&project, &text);
    let hover = editor.ask("hover", "k.s", "vgprA], v0")["contents"]["value"].to_string();
    assert!(
        hover.contains("vgprA = 1") && hover.contains("Loads from LDS"),
        "{hover}"
    );

    let definition = editor.ask("definition", "k.s", "vgprA], v0");
    assert_eq!(definition[0]["range"]["start"], position(&text, "vgprA, "));
    let uses = editor.ask("references", "k.s", "vgprA], v0");
    assert_eq!(uses.as_array().unwrap().len(), 3);
    assert_eq!(uses[1]["range"]["start"], position(&text, "vgprA], v0"));
    assert_eq!(
        each(&editor.ask("documentSymbol", "k.s", "top"), "name"),
        ["k", "top"]
    );
    let folds = editor.ask("foldingRange", "k.s", "top");
    assert!(each(&folds, "startLine").contains(&position(&text, "top:")["line"]));

    let mut params = editor.at("k.s", "vgprA], v0");
    params["newName"] = "top".into();
    let refused = editor.begin("textDocument/rename", params.clone());
    assert!(
        editor.response(refused)["error"]["message"]
            .to_string()
            .contains("top is in use")
    );
    params["newName"] = "vgprLoaded".into();
    let edit = editor.request("textDocument/rename", params);
    editor.apply("k.s", &edit);
    assert_eq!(editor.texts["k.s"], text.replace("vgprA", "vgprLoaded"));
}

#[test]
fn tokens_and_inlay_hints_stand_at_their_words() {
    let project = plain_project();
    let text = wrapped("k", "gfx942", BODY);
    let mut editor = editor_with(&project, &text);
    let hints = editor.ask("inlayHint", "k.s", BODY);
    assert_eq!(each(&hints, "label"), ["= 1", "v1", "v1", "s_nop 1"]);
    assert_eq!(
        hints[1]["position"],
        range(&text, "ds_read_b32 v[vgprA]")["end"]
    );

    let data = editor.ask("semanticTokens/range", "k.s", "ds_read")["data"].clone();
    let data: Vec<u64> = serde_json::from_value(data).unwrap();
    assert_eq!(data[0], position(&text, "ds_read")["line"]);
    // The comment has 9 units, and the mnemonic starts 10 after it.
    assert_eq!(
        [data[1], data[2], data[5], data[6], data[7]],
        [0, 9, 0, 10, 11]
    );
}

#[test]
fn mnemonics_and_parameters_are_completed() {
    let project = Project::new();
    let mut editor = editor_with(&project, &kernel_with(&NO_FAULT));
    let mnemonics = editor.ask("completion", "k.s", "dpgm");
    assert_eq!(mnemonics["items"][0]["label"], "s_endpgm");
    assert_eq!(mnemonics["items"][0]["detail"], "Ends the wave.");
    let keys = editor.ask("completion", "k.s", "erU: 0");
    assert_eq!(keys["items"][0]["textEdit"]["newText"], "StaggerU: ");
}

#[test]
fn a_loop_has_its_cycles_and_rewait_comes_as_an_edit() {
    let project = Project::new();
    let text = kernel_with(&NO_FAULT);
    let mut editor = editor_with(&project, &text.replace("vmcnt(1)", "vmcnt(0)"));
    let hints = editor.ask("inlayHint", "k.s", "s_barrier");
    assert!(
        hints[0]["label"]
            .as_str()
            .unwrap()
            .starts_with("cycle 0 of "),
        "{hints}"
    );

    let actions = editor.ask("codeAction", "k.s", "s_waitcnt vmcnt(0)");
    let mut commands = each(&actions, "command");
    commands.retain(|command| !command.is_null());
    editor.request("workspace/executeCommand", commands[0].clone());
    let request = editor.until(|message| message["method"] == "workspace/applyEdit");
    editor.apply("k.s", &request["params"]["edit"]);
    assert_eq!(editor.texts["k.s"], text);
}

#[test]
fn each_document_has_its_own_findings_and_a_failed_test_is_one() {
    let project = Project::new();
    let mut editor = editor_with(&project, &kernel_with(&LOST_BARRIER));
    editor.open("other.s", &kernel_with(&NO_FAULT));
    editor.finding("other.s", "kernel-name");
    let race = editor.finding("k.s", "lds-race");
    assert!(race["message"].to_string().contains("--size"));
    editor.notify("textDocument/didClose", editor.at("k.s", "s_endpgm"));
    editor.until_without("k.s", "lds-race");
    assert!(editor.ask("hover", "k.s", "s_endpgm").is_null());
    assert!(!editor.ask("hover", "other.s", "s_endpgm").is_null());
}

#[test]
fn a_change_of_an_include_or_the_settings_checks_again() {
    let project = plain_project();
    let text = wrapped("k", "gfx942", ".include \"part.inc\"\ns_endpgm");
    project.write("k.s", &text);
    project.write("part.inc", "s_nope 0\n");
    let mut editor = editor_with(&project, &text);
    let finding = editor.finding("k.s", "assembler");
    assert_eq!(
        finding["relatedInformation"][0]["location"]["uri"],
        editor.uri("part.inc")
    );
    project.write("part.inc", "s_nop 0\n");
    editor.until_without("k.s", "assembler");
    project.write("wavebench.toml", "dialect = 'tensilelite'");
    editor.finding("k.s", "config-block");
}

#[test]
fn every_request_gets_one_response_and_a_bad_message_ends_nothing() {
    let mut project = plain_project();
    // The stand-in never ends, so the requests wait for results that cannot come.
    let clang = project.fake_clang("clang", "gfx942", "sleep 60");
    project.set("WAVEBENCH_TOOLCHAIN", clang);
    let mut editor = editor_with(&project, &wrapped("k", "gfx942", BODY));
    let cancelled = editor.begin("textDocument/hover", editor.at("k.s", "top"));
    let outdated = editor.begin("textDocument/hover", editor.at("k.s", "top"));
    editor.notify("$/cancelRequest", json!({"id": cancelled}));
    assert_eq!(editor.response(cancelled)["error"]["code"], -32800);
    editor.replace("k.s", "top", "start");
    assert_eq!(editor.response(outdated)["error"]["code"], -32801);

    editor.send("{no json");
    editor.until(|message| message["unreadable"].to_string().contains("-32700"));
    let unknown = editor.begin("textDocument/moniker", json!({}));
    assert_eq!(editor.response(unknown)["error"]["code"], -32601);
    let malformed = editor.begin("textDocument/hover", json!({"position": 1}));
    assert_eq!(editor.response(malformed)["error"]["code"], -32602);

    editor.request("shutdown", Value::Null);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[test]
fn a_message_past_the_limit_is_refused_before_it_is_read() {
    let project = plain_project();
    let mut editor = Editor::start(&project);
    editor.send_bytes(b"Content-Length: 99999999999999\r\n\r\n");
    assert_eq!(editor.server.wait().unwrap().code(), Some(2));
}
