//! One-change faults of a clean kernel, each with the finding that expected.tsv asks for.

use serde_json::Value;

use super::{as_raw, findings_of};
use crate::project::Project;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/faults");

/// What the last column of expected.tsv comes to.
fn words(case: &str) -> &'static [&'static str] {
    match case {
        "config_no_version" => &["KernArgsVersion", "2"],
        "config_key_typo" => &["did you mean WavefrontSize"],
        "config_marker_space" => &["Tensile", "space"],
        "config_yaml_syntax" => &["closed"],
        "meta_missing_key" => &[".wavefront_size is missing"],
        "config_mi" => &["32x32x8", "16x16x16"],
        "label_typo" => &["did you mean label_Loop"],
        "label_twice" => &["line 25"],
        "branch_far" => &["33005 words", "32767"],
        "set_undef" => &["vgprOut", "UNDEF", "line"],
        "vgpr_odd_pair" => &["v[3:4]", "even"],
        "wait_range" => &["15"],
        "entry_label_typo" => &["no label has the kernel's name"],
        "name_not_file" => &["by its file name"],
        "symbol_mismatch" => &["no descriptor is named"],
        "target_gfx941" => &["retired", "write gfx942"],
        "xnack_mismatch" => &["bare -mcpu"],
        "cov_directive" => &["cannot be linked", "version 4"],
        "wave_mismatch" => &["gfx942 runs wave64 only"],
        "vgpr_over" => &["v40 is used", "12"],
        "vgpr_aliases_acc" => &["v8", "accum_offset", "acc0"],
        "sgpr_over" => &["s40 is used", "9"],
        "lds_small" => &["512", "256"],
        "lds_over_limit" => &["163840", "65536"],
        "kernarg_small" => &["byte 20", "16"],
        "kernarg_overlap" => &["count", "overlaps dst"],
        "kernarg_ptr_off" => &["s[0:1] is not the argument pointer"],
        "workitem_id_off" => &["Y", "not enabled"],
        "raw_branch_stale" => &["inside an instruction"],
        "raw_bad_opcode" => &["is reached and is no gfx942 instruction"],
        "no_endpgm" => &["runs off the end"],
        "wait_smem" => &["s[4:7]", "line 13", "lgkmcnt(0)"],
        "wait_vmem" => &["v[2:3]", "line 17", "vmcnt(0)"],
        "hazard_mfma_read" => &["3 wait states", "needs 7"],
        "hazard_gfx950_port" => &["7 wait states", "gfx950 needs 8"],
        "hazard_valu_sgpr" => &["0 wait states", "needs 5"],
        _ => panic!("{case} has no words"),
    }
}

/// A row of expected.tsv.
struct Case {
    name: String,
    /// This is `clean`, or the least severity that the finding may have.
    verdict: String,
    /// The finding may be on any of these lines.
    lines: Vec<u64>,
}

fn read(name: &str) -> String {
    std::fs::read_to_string(format!("{FOLDER}/{name}")).unwrap()
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for row in read("expected.tsv").lines().skip(1) {
        let columns: Vec<&str> = row.split('\t').collect();
        cases.push(Case {
            name: columns[0].to_owned(),
            verdict: columns[1].to_owned(),
            lines: columns[2].split(',').flat_map(str::parse).collect(),
        });
    }
    cases
}

impl Case {
    fn is_met_by(&self, findings: &[&Value]) -> bool {
        if self.verdict == "clean" {
            return findings.is_empty();
        }
        // The odd pair is written twice.
        let count = if self.name == "vgpr_odd_pair" { 2 } else { 1 };
        if findings.len() != count {
            return false;
        }
        let found = findings[0];
        let message = found["message"].as_str().unwrap();
        let is_grave_enough = found["severity"] == self.verdict || found["severity"] == "error";
        let is_on_its_line = self.lines.contains(&found["line"].as_u64().unwrap());
        let has_its_words = words(&self.name).iter().all(|word| message.contains(word));
        is_grave_enough && is_on_its_line && has_its_words
    }
}

/// There is one text for each case, unless the case has none in this form.
fn assert_all_are_met(cases: &[Case], texts: &[Option<String>]) {
    let project = Project::new();
    project.write("wavebench.toml", "[rules]\nduplicate-symbol = 'off'");
    let mut written = Vec::new();
    for (case, text) in cases.iter().zip(texts) {
        if let Some(text) = text {
            project.write(&format!("{}.s", case.name), text);
            written.push(case);
        }
    }
    assert!(written.len() > 20);
    let report = project.check(&[]).json();
    for case in written {
        let file = format!("{}.s", case.name);
        let findings: Vec<&Value> = findings_of(&report, &file).collect();
        assert!(case.is_met_by(&findings), "{file}: {findings:#?}");
    }
}

#[test]
fn every_row_of_the_table_is_found_in_text_and_in_raw_words() {
    let cases = cases();
    let mut kernels = Vec::new();
    let mut texts = Vec::new();
    for case in &cases {
        let text = read(&format!("{}.s", case.name));
        kernels.push((case.name.clone(), text.clone()));
        texts.push(Some(text));
    }
    assert_all_are_met(&cases, &texts);
    assert_all_are_met(&cases, &as_raw(&kernels));
}
