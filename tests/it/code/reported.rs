//! Small kernels with the faults that LLVM, the guides and public reports know, and their mended
//! twins. Each has the finding that is listed here, or else no error and no warning.

use serde_json::Value;

use super::findings_of;
use crate::project::{Project, files_under, line_of};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/verdicts");

/// Each row has the kernel, the severity and rule, and parts of the line and of the message.
const EXPECTED: &[[&str; 4]] = &[
    [
        "barrier_between",
        "warning wait-states",
        "v_max_f32_dpp",
        "the barrier between",
    ],
    [
        "carry_lost",
        "warning lost-carry",
        "s_add_u32 s4",
        "without a carry into s5",
    ],
    [
        "cmpx_permlane",
        "warning wait-states",
        "v_permlane16",
        "other than v_nop",
    ],
    [
        "cmpx_vnop_permlane",
        "warning wait-states",
        "v_permlane16",
        "after 0 VALU",
    ],
    [
        "cvt_scale_fp8",
        "error wait-states",
        "v_add_f32",
        "gfx950 needs 1",
    ],
    [
        "cvt_sr_byte1",
        "error wait-states",
        "v_add_u32",
        "gfx942 needs 1",
    ],
    [
        "d16_other_half",
        "warning missing-wait",
        "v_mov_b16",
        "different halves",
    ],
    [
        "dgemm_fma64",
        "warning wait-states",
        "v_fma_f64",
        "LLVM leaves 2 on gfx90a",
    ],
    [
        "expert_wait_alu",
        "error wait-states",
        "global_load_b32",
        "depctr_va_vdst(0)",
    ],
    [
        "expert_wait_alu",
        "error wait-states",
        "v_mov_b32",
        "depctr_vm_vsrc(0)",
    ],
    [
        "expert_wait_alu",
        "error wait-states",
        "global_store_b32",
        "depctr_va_vdst(0)",
    ],
    [
        "fix_changes_value",
        "error missing-wait",
        "v_mov_b32",
        "lgkmcnt(0)",
    ],
    ["flat_waw", "error missing-wait", "v[8:9]", "overwritten"],
    [
        "mask_write",
        "warning wait-states",
        "s_mov_b32 s4",
        "depctr_sa_sdst(0)",
    ],
    [
        "scc_clobbered",
        "warning replaced-condition",
        "s_cselect_b32 s9",
        "s_cmp_eq_u32",
    ],
    [
        "sgpr_under_vcc",
        "error register-count",
        "s_mov_b32 s15",
        "are VCC",
    ],
    [
        "srd_base_unset",
        "warning unset-register",
        "buffer_load_dword",
        "s[12:13]",
    ],
    [
        "ttmp7_unmasked",
        "warning packed-ids",
        "s_lshl_b32",
        "a copy of ttmp7",
    ],
    [
        "vgpr_granule",
        "warning register-count",
        "v_mov_b32 v20",
        "gives 24",
    ],
    [
        "wmma_valu_gfx1250",
        "error wait-states",
        "v_add_f32",
        "gfx1250 needs 4",
    ],
];

/// These take registers that they never set as data or as an address.
const USE_UNSET: [&str; 4] = [
    "flat_waw",
    "cvt_scale_fp8",
    "cvt_scale_fp8_nop",
    "dgemm_fma64_nop",
];

fn project() -> (Project, Vec<String>) {
    let project = Project::new();
    project.write("wavebench.toml", "dialect = 'plain'");
    let mut names = Vec::new();
    for path in files_under(FOLDER.as_ref()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut text = std::fs::read_to_string(&path).unwrap();
        if USE_UNSET.contains(&name.as_str()) {
            text += "// wavebench: allow-file(unset-register)\n";
        }
        project.write(&format!("{name}.s"), text);
        names.push(name);
    }
    (project, names)
}

fn severity_and_rule(found: &Value) -> String {
    let text = |field: &str| found[field].as_str().unwrap();
    format!("{} {}", text("severity"), text("rule"))
}

#[test]
fn each_has_its_findings_and_no_other() {
    let (project, names) = project();
    let report = project.check(&[]).json();
    assert_eq!(names.len(), 32);
    for name in names {
        let file = format!("{name}.s");
        let mut found: Vec<&Value> = findings_of(&report, &file).collect();
        found.retain(|found| found["severity"] != "note");
        let rows: Vec<_> = EXPECTED.iter().filter(|row| row[0] == name).collect();
        assert_eq!(found.len(), rows.len(), "{name}: {found:#?}");
        for (found, [_, kind, line, words]) in found.into_iter().zip(rows) {
            assert_eq!(severity_and_rule(found), *kind, "{name}");
            assert_eq!(found["line"], line_of(&project.text(&file), line), "{name}");
            let message = found["message"].as_str().unwrap();
            assert!(message.contains(words), "{name}: {message}");
        }
    }
}

#[test]
fn the_safe_fixes_mend_every_wait_but_one_that_would_change_a_value() {
    let (project, _) = project();
    let report = project.check(&["--fix"]).json();
    let mut left = Vec::new();
    for found in report["diagnostics"].as_array().unwrap() {
        if found["rule"] == "wait-states" || found["rule"] == "missing-wait" {
            left.push(found["file"].as_str().unwrap());
        }
    }
    assert_eq!(left, ["fix_changes_value.s"]);
    assert!(
        project
            .text("cmpx_vnop_permlane.s")
            .contains("v_mov_b32 v5, v5\n  v_permlane16")
    );
}

#[test]
fn a_needed_nop_gets_no_hint() {
    let (project, _) = project();
    for file in ["cvt_scale_fp8_nop.s", "dgemm_fma64_nop.s"] {
        let report = project.json(&["analyze", file]).json();
        let hints = report["kernels"][0]["hints"].as_array().unwrap();
        let rules: Vec<&Value> = hints.iter().map(|hint| &hint["rule"]).collect();
        assert!(!rules.contains(&&"needless-nop".into()), "{file}");
        if file.starts_with("cvt") {
            assert!(!rules.contains(&&"dead-write".into()), "{file}");
        }
    }
}

#[test]
fn rdna_gives_lds_in_blocks_of_1024_bytes() {
    let (project, _) = project();
    let report = project.json(&["analyze", "lds_block_gfx1100.s"]).json();
    assert_eq!(
        report["kernels"][0]["occupancy"]["waves_with_lds_blocks"], 7,
        "{report:#}"
    );
}
