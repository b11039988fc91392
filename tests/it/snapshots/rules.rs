//! The examples of the rules. The wrong one raises its rule, and that finding is a snapshot. The
//! right one raises neither its rule nor any error.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::assert_snapshot;
use crate::code::wrapped;
use crate::logic::LOGIC;
use crate::project::{DEMO, Project, kernel};
use crate::running::{Launch, kernel_with_arguments, run_line, verdicts};

const GEMM: &str = "Custom_Cijk_Alik_Bljk_HSS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx1100.s";
/// A bundle of version 2 has 16 bytes of magic, version, method and sizes, and then its hash.
const BUNDLE_HASH: std::ops::Range<usize> = 16..24;

#[derive(Deserialize)]
struct Example {
    #[serde(rename = "in")]
    sample: Option<String>,
    replaces: Option<String>,
    command: Option<String>,
    wrong: String,
    right: String,
}

fn examples() -> BTreeMap<String, Example> {
    toml::from_str(include_str!("../../../src/rules/examples.toml")).unwrap()
}

impl Example {
    /// Puts `lines` into `text`, indented like the lines that they replace.
    fn edited(&self, text: &str, lines: &str) -> String {
        let old = self.replaces.as_ref().unwrap_or(&self.right);
        let first = old.lines().next().unwrap();
        let mut found = text.lines().filter(|line| line.trim().starts_with(first));
        let line = found.next().expect(first);
        let indent = format!("\n{}", &line[..line.len() - line.trim_start().len()]);
        let old = format!("\n{old}").replace('\n', &indent);
        let new = format!("\n{lines}").replace('\n', &indent);
        let text = format!("\n{text}");
        assert!(text.contains(&old), "{old}");
        text.replacen(&old, &new, 1)[1..].replace("<byte-order mark>", "\u{feff}")
    }

    /// Writes the sample with `lines` in it, and returns the command that judges it.
    fn prepare(&self, project: &Project, lines: &str) -> String {
        let command = self.command.as_deref().unwrap_or("check");
        let tested_gemm = verdicts::kernel_with(&verdicts::NO_FAULT);
        match self.sample.as_deref() {
            None => project.write("k.s", self.edited(&kernel("k"), lines)),
            Some("kernel beside another") => {
                project.write("k.s", self.edited(&kernel("k"), lines));
                project.write("other.s", kernel("other"));
            }
            Some("gemm") => {
                let text = std::fs::read_to_string(format!("{DEMO}/{GEMM}")).unwrap();
                project.write(GEMM, self.edited(&text, lines));
            }
            Some("tested gemm") => project.write("k.s", self.edited(&tested_gemm, lines)),
            Some("logic") => {
                project.write("k.s", tested_gemm);
                project.write("logic.yaml", self.edited(LOGIC, lines));
                return "check logic.yaml".into();
            }
            Some(target @ ("gfx942" | "gfx1100" | "gfx1201")) => {
                let body = format!(".amdhsa_system_sgpr_workgroup_id_z 1\n{lines}\ns_endpgm");
                project.write("k.s", wrapped("k", target, &body));
                return format!("{command} --dialect plain");
            }
            Some("launch") => {
                let text = kernel_with_arguments("gfx942", lines);
                return Launch::default().prepare(project, &text);
            }
            Some("file names") => {
                for file in lines.lines() {
                    project.write(file, kernel(&file["a/".len()..file.len() - ".s".len()]));
                }
                return "build --out out".into();
            }
            Some(built) => return self.prepare_built(project, built, lines),
        }
        command.into()
    }

    fn prepare_built(&self, project: &Project, sample: &str, lines: &str) -> String {
        project.write("k.s", kernel("k"));
        project.build(&[]).exits(0);
        let mut bundle = project.library("gfx942");
        match sample {
            "bundle header" if lines == self.wrong => bundle[BUNDLE_HASH].fill(0x11),
            "bundle header" => {}
            "bundle label" => {
                bundle = zstd::decode_all(&bundle[BUNDLE_HASH.end..]).unwrap();
                let start = memchr::memmem::find(&bundle, self.right.as_bytes()).unwrap();
                bundle[start..][..lines.len()].copy_from_slice(lines.as_bytes());
            }
            "master library" => {
                let master = format!("solutions:\n{lines}\nlibrary: {{}}\n");
                project.write("library.yaml", master);
                project.write("library.co", bundle);
                return "check library.yaml".into();
            }
            _ => panic!("there is no sample {sample}"),
        }
        project.write("library.co", bundle);
        "check library.co".into()
    }
}

fn findings(project: &Project, line: &str) -> Vec<Value> {
    let report = run_line(project, &format!("{line} --format json")).json();
    let list = if line.starts_with("analyze") {
        &report["kernels"][0]["hints"]
    } else {
        &report["diagnostics"]
    };
    list.as_array().unwrap().clone()
}

#[test]
fn each_wrong_example_raises_its_rule() {
    let mut silent = Vec::new();
    for (rule, example) in examples() {
        let project = Project::new();
        let line = example.prepare(&project, &example.wrong);
        let mut own = findings(&project, &line);
        own.retain(|found| found["rule"] == rule);
        if own.is_empty() {
            silent.push(rule);
            continue;
        }
        let mut text = String::new();
        // What these two print for people is mostly not about the finding.
        if !line.starts_with("analyze") && !line.starts_with("build") {
            text += &run_line(&project, &line).stdout;
        }
        text += &serde_json::to_string_pretty(&own).unwrap();
        assert_snapshot(&format!("rules/{rule}"), &(text + "\n"));
    }
    assert_eq!(silent, [""; 0]);
}

#[test]
fn each_right_example_is_clean() {
    let mut raised = Vec::new();
    for (rule, example) in examples() {
        let project = Project::new();
        let line = example.prepare(&project, &example.right);
        for found in findings(&project, &line) {
            if found["rule"] == rule || found["severity"] == "error" {
                raised.push(format!("{rule}: {}", found["message"]));
            }
        }
    }
    assert!(raised.is_empty(), "{raised:#?}");
}

#[test]
fn explain_shows_the_examples_of_every_rule() {
    let project = Project::new();
    let examples = examples();
    let listed = project.json(&["explain"]).json();
    let listed = listed["rules"].as_array().unwrap();
    assert_eq!(listed.len(), examples.len());
    for rule in listed {
        let example = &examples[rule["name"].as_str().unwrap()];
        assert_eq!(rule["example"]["wrong"], example.wrong);
    }
    let page = project.run(&["explain", "assembler"]);
    page.says("Wrong:\n\n    s_barier\n\nRight:\n\n    s_barrier\n");
}
