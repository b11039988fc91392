//! One finding of each rule, as people and as programs get it.

use std::collections::BTreeSet;

use super::assert_snapshot;
use crate::project::{DEMO, Project, kernel};
use crate::running::{Launch, kernel_with_arguments, sanitizer, verdicts};

/// A rule, and the replacement in the clean kernel that raises it.
struct Case {
    rule: &'static str,
    from: &'static str,
    to: &'static str,
}

const fn case(rule: &'static str, from: &'static str, to: &'static str) -> Case {
    Case { rule, from, to }
}

const TARGET: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n";
const LAST_KEY: &str = "  WavefrontSize: 64\n";

const CHECKED: &[Case] = &[
    case("unreadable-file", "// One", "\u{feff}// One"),
    case("missing-target", TARGET, ""),
    case("retired-target", "gfx942", "gfx941"),
    case("no-toolchain", "gfx942", "gfx999"),
    case("assembler", "s_barrier", "s_barier"),
    case(
        "overlapping-names",
        "  s_barrier\n",
        ".set vgprA, 7\n.set vgprB, 7\n  v_mov_b32 v[vgprA], 1\n  v_mov_b32 v[vgprB], 2\n  \
         v_add_f32 v2, v[vgprA], v[vgprB]\n",
    ),
    case(
        "bad-suppression",
        "s_barrier",
        "s_barrier // wavebench: allow(missing-wiat)",
    ),
    case("config-block", "---\n", "--- \n"),
    case("yaml-syntax", "16, 1]", "16, 1"),
    case("yaml-readers-disagree", LAST_KEY, "  DepthU: 64 // tuned\n"),
    case("missing-key", "KernArgsVersion: 2", "SupportUserGSU: true"),
    case("unknown-parameter", "WavefrontSize", "WaveFrontSize"),
    case("invalid-value", LAST_KEY, "  StaggerU: 5\n"),
    case("wrong-type", LAST_KEY, "  DirectToLds: true\n"),
    case("integer-for-boolean", LAST_KEY, "  NoReject: 1\n"),
    case(
        "unsupported-gemm-type",
        LAST_KEY,
        "  ProblemType: {DataType: b}\n",
    ),
    case(
        "changed-data-type",
        LAST_KEY,
        "  ProblemType: {DataType: f8, DestDataType: s}\n",
    ),
    case("matrix-instruction", "16, 16, 16, 1", "16, 16, 15, 1"),
    case("matrix-derived-key", LAST_KEY, "  MIInputPerThread: 8\n"),
    case(
        "legacy-config",
        "16, 16, 16, 1",
        "16, 16, 16, 1, 1, 1, 1, 1, 1",
    ),
    case("kernel-name", ".globl k\n", ""),
    case("undefined-symbol", "s_barrier", "s_mov_b32 s8, missing"),
    case("entry-alignment", "\nk:", "\ns_nop 0\nk:"),
    case(
        "duplicate-symbol",
        "label_Loop:",
        ".globl other\nother:\nlabel_Loop:",
    ),
    case("target-mismatch", LAST_KEY, "  ISA: [9, 5, 0]\n"),
    case("target-features", "gfx942", "gfx942:xnack+"),
    case(
        "code-object-version",
        ".text\n",
        ".amdhsa_code_object_version 5\n.text\n",
    ),
    case("wave-size", "WavefrontSize: 64", "WavefrontSize: 32"),
    case("register-count", "s_barrier", "v_mov_b32 v40, 0"),
    case("unset-input", "s_barrier", "v_bfe_u32 v1, v0, 20, 10"),
    case("unset-register", "s_barrier", "v_add_u32 v1, v1, v7"),
    case(
        "replaced-condition",
        "  s_cbranch_scc1",
        "  s_add_u32 s4, s4, 4\n  s_cbranch_scc1",
    ),
    case("lost-carry", "s_barrier", "s_add_u32 s6, s6, 256"),
    case(
        "pending-at-barrier",
        "  s_waitcnt lgkmcnt(0) // LDS write\n",
        "",
    ),
    case("lds-size", "offset:512", "offset:2048"),
    case("argument-layout", ".offset: 16", ".offset: 12"),
    case("matrix-mismatch", "16, 16, 16, 1", "32, 32, 8, 1"),
    case("work-group-size", LAST_KEY, "  WorkGroup: [16, 16, 1]\n"),
    case("invalid-instruction", "s_barrier", ".long 0xBFFF0000"),
    case(
        "branch-target",
        "s_cbranch_scc1 label_Loop",
        "s_cbranch_scc1 -4",
    ),
    case("runs-off-end", "  s_endpgm\n", ""),
    case("missing-wait", "  s_waitcnt vmcnt(0)\n", ""),
    case("wait-states", "s_nop 3", "s_nop 1"),
    case("not-checked", "s_endpgm", "s_setpc_b64 s[4:5]"),
];

const HINTED: &[Case] = &[
    case(
        "strict-wait",
        "  s_waitcnt vmcnt(0)\n",
        "  global_load_dword v7, v1, s[4:5]\n  s_waitcnt vmcnt(0)\n  v_add_f32 v2, v2, v2\n  \
         s_waitcnt vmcnt(0)\n",
    ),
    case(
        "repeated-move",
        "  s_barrier\n",
        "  s_mov_b32 s4, 7\n  v_add_f32 v2, s4, v2\n  s_mov_b32 s4, 7\n",
    ),
    case("dead-write", "s_barrier", "v_mov_b32 v7, 1"),
    case(
        "unreachable-code",
        "  s_barrier\n",
        "  s_branch over\n  v_mov_b32 v7, 1\nover:\n",
    ),
];

/// These need the config and the arguments of a whole GEMM.
const IN_A_GEMM: &[Case] = &[
    case("host-arguments", "KernArgsVersion: 0", "KernArgsVersion: 2"),
    case("assumed-problem", "    TransposeB: false\n", ""),
    case("macro-tile", "MIWaveTile: [2, 2]", "MIWaveTile: [4, 2]"),
];

const WITH_TESTS_OF_THEIR_OWN: &[&str] = &[
    "linker",
    "custom-kernel-block",
    "needless-nop",
    "missing-delay",
    "packed-ids",
    "bundle-hash",
    "bundle-label",
    "missing-kernel",
    "logic-kernel",
    "logic-problem",
    "logic-sizes",
    "wrong-result",
    "stray-write",
];

const IN_A_RUN: &[(&str, sanitizer::Case)] = &[
    ("lds-race", sanitizer::REUSED_SLOT),
    ("missed-barrier", sanitizer::SKIPPED_BARRIER),
    ("out-of-bounds", sanitizer::LOOP_WITHOUT_TAIL),
    ("uninitialized-value", sanitizer::UNWRITTEN_REGISTER),
    ("never-ends", sanitizer::ENDLESS_LOOP),
    ("trap", sanitizer::ABORT),
    ("not-run", sanitizer::LACKING_INSTRUCTION),
];

fn edited(text: &str, case: &Case) -> String {
    assert!(text.contains(case.from), "{}", case.rule);
    text.replacen(case.from, case.to, 1)
}

fn assert_rule(rule: &str, project: &Project, arguments: &[&str]) {
    let json = project.json(arguments).json();
    let all = if arguments[0] == "analyze" {
        &json["kernels"][0]["hints"]
    } else {
        &json["diagnostics"]
    };
    let own: Vec<_> = all
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["rule"] == rule)
        .collect();
    assert!(!own.is_empty(), "{rule} is not among {all:#}");

    let mut text = String::new();
    // What the other commands print for people is mostly not about the finding.
    if ["check", "test", "emulate"].contains(&arguments[0]) {
        text += &project.run(arguments).stdout;
    }
    text += &serde_json::to_string_pretty(&own).unwrap();
    assert_snapshot(&format!("rules/{rule}"), &(text + "\n"));
}

#[test]
fn findings() {
    for case in CHECKED {
        let project = Project::with(&["other"]);
        project.write("k.s", edited(&kernel("k"), case));
        assert_rule(case.rule, &project, &["check"]);
    }
}

#[test]
fn hints() {
    for case in HINTED {
        let project = Project::new();
        project.write("k.s", edited(&kernel("k"), case));
        assert_rule(case.rule, &project, &["analyze"]);
    }
    let project = Project::new();
    let body = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0\ns_nop 7\n\
        v_accvgpr_read_b32 v3, a0\ns_endpgm";
    project.write("k.s", crate::code::wrapped("k", "gfx942", body));
    assert_rule("needless-nop", &project, &["analyze", "--dialect", "plain"]);
    project.write(
        "k.s",
        crate::code::wrapped(
            "k",
            "gfx1100",
            "v_mov_b32 v1, 1\nv_add_f32 v3, v1, v0\ns_endpgm",
        ),
    );
    assert_rule(
        "missing-delay",
        &project,
        &["analyze", "--dialect", "plain"],
    );
}

#[test]
fn findings_in_a_gemm() {
    let name = "Custom_Cijk_Alik_Bljk_HSS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx1100.s";
    let text = std::fs::read_to_string(format!("{DEMO}/{name}")).unwrap();
    for case in IN_A_GEMM {
        let project = Project::new();
        project.write(name, edited(&text, case));
        assert_rule(case.rule, &project, &["check"]);
    }
}

#[test]
fn findings_on_gfx12() {
    let project = Project::new();
    let body = ".amdhsa_system_sgpr_workgroup_id_z 1\ns_mul_i32 s8, ttmp7, 96\ns_endpgm";
    project.write("k.s", crate::code::wrapped("k", "gfx1201", body));
    assert_rule("packed-ids", &project, &["check", "--dialect", "plain"]);
}

#[test]
fn findings_of_the_next_dialect() {
    let project = Project::new();
    project.write(
        "k.s",
        kernel("k").replace(LAST_KEY, "  CustomKernel:\n    threads: 256\n"),
    );
    assert_rule(
        "custom-kernel-block",
        &project,
        &["check", "--dialect", "tensilelite-next"],
    );
}

#[test]
fn findings_of_the_linker() {
    let project = Project::new();
    project.write("a/k.s", kernel("k"));
    project.write("b/k.s", kernel("k"));
    assert_rule("linker", &project, &["build", "--out", "out"]);
}

#[test]
fn findings_in_built_files() {
    let project = Project::with(&["k"]);
    project.build(&[]).exits(0);
    let compressed = project.library("gfx942");
    // A bundle of version 2 has 16 bytes of magic, version, method and sizes, then 8 of the hash.
    let (header, payload) = compressed.split_at(24);

    let mut plain = zstd::decode_all(payload).unwrap();
    let label = memchr::memmem::find(&plain, b"gfx942").unwrap();
    plain[label..label + 6].copy_from_slice(b"gfx90a");
    project.write("label.co", plain);
    assert_rule("bundle-label", &project, &["check", "label.co"]);

    project.write("hash.co", [&header[..16], b"12345678", payload].concat());
    assert_rule("bundle-hash", &project, &["check", "hash.co"]);

    project.write("master.co", &compressed);
    project.write(
        "master.yaml",
        "solutions:\n- {name: gone, kernelName: gone}\nlibrary: {}\n",
    );
    assert_rule("missing-kernel", &project, &["check", "master.yaml"]);
}

#[test]
fn findings_in_logic_files() {
    let project = verdicts::project_with(&verdicts::NO_FAULT);
    for case in [
        case("logic-kernel", "Name: k", "Name: kk"),
        case("logic-problem", "UseBias: 0", "UseBias: 1"),
        case("logic-sizes", "[4100,", "[4101,"),
    ] {
        project.write("logic.yaml", edited(crate::logic::LOGIC, &case));
        assert_rule(case.rule, &project, &["check", "logic.yaml"]);
    }
}

#[test]
fn findings_of_the_emulator() {
    for (rule, case) in IN_A_RUN {
        let project = Project::new();
        let line = Launch::default().prepare(&project, &kernel_with_arguments("gfx942", case.body));
        assert_rule(rule, &project, &line.split(' ').collect::<Vec<_>>());
    }
    let project = verdicts::project_with(&verdicts::ANY_K);
    assert_rule("wrong-result", &project, &["test", "--size", "8,3,1,16"]);
    let project = verdicts::project_with(&verdicts::STORE_TO_C);
    let line = "test --size 4,1,1,32";
    assert_rule(
        "stray-write",
        &project,
        &line.split(' ').collect::<Vec<_>>(),
    );
}

#[test]
fn no_rule_is_left_out() {
    let listed = Project::new().json(&["explain"]).each("rules", "name");
    let known: BTreeSet<&str> = listed.iter().map(|name| name.as_str().unwrap()).collect();
    let mut covered = BTreeSet::from_iter(WITH_TESTS_OF_THEIR_OWN.iter().copied());
    for case in CHECKED.iter().chain(HINTED).chain(IN_A_GEMM) {
        covered.insert(case.rule);
    }
    covered.extend(IN_A_RUN.iter().map(|(rule, _)| rule));
    assert_eq!(known, covered);
}
