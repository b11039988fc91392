use crate::code::{ALL, as_raw, wrapped};
use crate::inspect::LIBRARY;
use crate::project::{Project, kernel};

const FORWARD: &str = "s_getpc_b64 s[4:5]\ns_add_i32 s6, far, 4\ns_add_u32 s4, s4, s6\n\
    s_addc_u32 s5, s5, 0\ns_setpc_b64 s[4:5]";
const BACKWARD: &str = "s_getpc_b64 s[4:5]\ns_add_i32 s6, back, 4\ns_abs_i32 s6, s6\n\
    s_sub_u32 s4, s4, s6\ns_subb_u32 s5, s5, 0\ns_setpc_b64 s[4:5]";

pub fn raw(target: &str, body: &str) -> String {
    let text = as_raw(&[("k".into(), wrapped("k", target, body))])
        .remove(0)
        .unwrap();
    text.lines()
        .filter(|line| !line.ends_with(':') || line.contains('.') || *line == "k:")
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

fn plain() -> Project {
    let project = Project::new();
    project.write("wavebench.toml", "dialect = 'plain'");
    project
}

#[test]
fn after_a_lift_a_nop_can_go_anywhere() {
    let project = plain();
    let body = format!(
        "s_cbranch_scc0 back\n{FORWARD}\nback:\ns_call_b64 s[8:9], routine\ns_endpgm\nfar:\n\
         v_mov_b32 v1, 0x12345\n{BACKWARD}\nroutine:\ns_setpc_b64 s[8:9]"
    );
    let original = raw("gfx942", &body)
        .replace(", 0x", "\n.long 0x")
        .replace('\n', "\r\n");
    project.write("k.s", &original);
    let lifted = project.run(&["lift", "k.s"]).exits(0).stdout;
    assert!(
        !lifted.contains(".long") && lifted.matches('\n').count() == lifted.matches("\r\n").count(),
        "{lifted}"
    );
    assert_eq!(project.text("k.s"), original);
    project.run(&["lift", "k.s", "--in-place"]).exits(0);
    assert_eq!(project.text("k.s"), lifted);
    project.write("old.s", original);
    project.run(&["diff", "old.s", "k.s"]).exits(0);
    let places = lifted
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .filter(|&at| at > lifted.find("k:").unwrap() && at <= lifted.find(".rodata").unwrap());
    for at in places {
        project.write(
            "k.s",
            [&lifted[..at], "s_nop 9\r\n", &lifted[at..]].concat(),
        );
        project
            .run(&["diff", "old.s", "k.s"])
            .says("0 removed, 1 added");
    }
}

#[test]
fn a_lift_keeps_what_it_cannot_write_and_refuses_what_is_broken() {
    let project = plain();
    // s_nop with bits in a field that it does not have would be lost as text.
    project.write(
        "k.s",
        wrapped(
            "k",
            "gfx942",
            ".long 0x7E000001 // odd\n.long 0xBF800001 // kept\ns_branch 1\n.long 0xFFFFFFFF\n\
             s_endpgm",
        ),
    );
    project
        .run(&["lift", "k.s"])
        .exits(0)
        .says("s_nop 1 // kept")
        .says("s_branch L_0010\n  .long 0xFFFFFFFF\nL_0010:\ns_endpgm")
        .says("kept as .long");
    project.write("k.s", wrapped("k", "gfx942", ".long 0xBF820040\ns_endpgm"));
    project
        .run(&["lift", "k.s", "-o", "new.s"])
        .exits(1)
        .says("lands on no instruction");
    assert!(!project.path("new.s").exists());
}

#[test]
fn a_missing_wait_in_words_gets_its_fix_only_after_a_lift() {
    let project = plain();
    project.write(
        "k.s",
        raw(
            "gfx942",
            "again:\nglobal_load_dword v1, v0, s[0:1]\nv_mov_b32 v2, v1\n\
            s_cbranch_scc1 again\ns_endpgm",
        ),
    );
    project
        .run(&["check", "--fix"])
        .exits(1)
        .says("`lift` the kernel")
        .says("fixed 0");
    project.run(&["lift", "-i", "k.s"]).exits(0);
    project.run(&["check", "--fix"]).exits(0).says("fixed 1");
}

#[test]
fn a_kernel_of_a_library_becomes_a_source_that_gives_the_same() {
    let project = Project::with(&["a"]);
    project.write(
        "b.s",
        kernel("b").replace("  WavefrontSize", "  NoReject: True\n  WavefrontSize"),
    );
    project.build(&[]).exits(0);
    project.run(&["lift", LIBRARY]).exits(2).says("--kernel");
    project
        .run(&["lift", LIBRARY, "--kernel", "b", "-o", "new"])
        .exits(0);
    project.run(&["check", "new", "--strict"]).exits(0);
    project.run(&["diff", "b.s", "new/b.s"]).exits(0);
}

#[test]
fn retarget_moves_a_kernel_or_names_the_words_that_break() {
    let project = Project::new();
    project.write("k_gfx941.s", kernel("k_gfx941").replace("gfx942", "gfx941"));
    project.build(&["--retarget", "--arch", "gfx942"]).exits(0);
    project
        .build(&["--retarget", "--arch", "gfx950"])
        .exits(1)
        .says("gfx950 needs 8");
    project
        .run(&["retarget", "k_gfx941.s", "--to", "gfx942", "--dry-run"])
        .exits(0)
        .says("+.globl k_gfx942");
    project
        .run(&["retarget", "k_gfx941.s", "--to", "gfx942"])
        .exits(0);
    assert!(
        project.text("k_gfx942.s") == kernel("k_gfx942") && !project.path("k_gfx941.s").exists()
    );
    project
        .run(&["retarget", "k_gfx942.s", "--to", "gfx950"])
        .exits(1)
        .says("gfx950 needs 8");
    assert!(project.path("k_gfx942.s").exists());
    let project = plain();
    let words = raw("gfx942", "v_mov_b64 v[0:1], 0\ns_endpgm");
    project.write("k.s", &words);
    project
        .run(&["retarget", "k.s", "--to", "gfx90a"])
        .exits(1)
        .says("0x7E007080 is `v_mov_b64");
    project
        .build(&["--retarget", "--arch", "gfx90a"])
        .exits(1)
        .says("0x7E007080");
    assert_eq!(project.text("k.s"), words);
    project.write("k.s", raw("gfx942", "v_cvt_f32_fp8 v1, v0\ns_endpgm"));
    project
        .run(&["retarget", "k.s", "--to", "gfx950"])
        .exits(0)
        .says("FNUZ 8-bit floats on gfx942, but in the OCP");
}

#[test]
fn rename_changes_the_file_and_its_symbols_and_nothing_else() {
    let project = Project::with(&["src", "taken"]);
    project
        .run(&["rename", "src.s", "taken"])
        .exits(2)
        .says("exists");
    project
        .run(&["rename", "src.s", "label_Loop"])
        .exits(1)
        .says("already stands");
    for name in ["a b", "v1", "no", "../x"] {
        project
            .run(&["rename", "src.s", name])
            .exits(1)
            .says("cannot be a kernel's name");
    }
    project.run(&["rename", "src.s", "fresh"]).exits(0);
    assert!(project.text("fresh.s") == kernel("fresh") && !project.path("src.s").exists());
    project.write("copy.s", kernel("fresh"));
    project.run(&["rename", "copy.s", "copy"]).exits(0);
    assert_eq!(project.text("copy.s"), kernel("copy"));
}

#[test]
fn every_template_is_clean_and_builds() {
    let project = Project::new();
    for target in ALL.iter().chain(&[
        "gfx803", "gfx906", "gfx908", "gfx1030", "gfx1151", "gfx1200", "gfx1250",
    ]) {
        project
            .run(&["new", &format!("gemm_{target}"), "--arch", target])
            .exits(0);
        project
            .run(&[
                "new",
                &format!("small_{target}.s"),
                "--arch",
                target,
                "--minimal",
            ])
            .exits(0);
    }
    project.check(&["--strict"]).exits(0);
    project.build(&[]).exits(0);
    project
        .run(&["new", "gemm_gfx942", "--arch", "gfx90a"])
        .exits(2)
        .says("exists");
    project.run(&["new", "other"]).exits(2).says("--arch");
}

#[test]
fn no_fix_is_inserted_into_a_jump_table_or_a_clause() {
    let load = "global_load_dword v1, v0, s[0:1]";
    let entries = "table:\nv_mov_b32 v2, v1\ns_branch end\nend:\ns_endpgm";
    let jump = "s_getpc_b64 s[4:5]\nfrom:\ns_add_u32 s4, s4, table-from\ns_addc_u32 s5, s5, 0\n\
        s_add_u32 s4, s4, s2\ns_setpc_b64 s[4:5]";
    let clause = "s_load_b64 s[4:5], s[0:1], 0\ns_clause 1\nglobal_load_b32 v1, v0, s[0:1]\n\
        global_load_b32 v2, v0, s[4:5]\ns_endpgm";
    for (target, body) in [
        (
            "gfx942",
            format!("{load}\ns_cbranch_scc1 table\n{jump}\n{entries}"),
        ),
        ("gfx1100", clause.to_owned()),
    ] {
        let project = plain();
        project.write("k.s", wrapped("k", target, &body));
        project
            .run(&["check", "--fix"])
            .exits(1)
            .says("missing-wait")
            .says("fixed 0");
    }
}

#[test]
fn no_source_is_overwritten_under_a_name_that_nobody_gave() {
    let project = Project::with(&["a"]);
    project.build(&[]).exits(0);
    let lift = |more: &[&str]| project.run(&[&["lift", LIBRARY, "-o", "new"], more].concat());
    lift(&[]).exits(0);
    lift(&[]).exits(0);
    project.write("new/a.s", "edited");
    lift(&[]).exits(2).says("--overwrite");
    project
        .run(&["embed", LIBRARY, "-o", "new/a.s"])
        .exits(2)
        .says("is a kernel's source");
    project
        .run(&["embed", "a.s", "-o", "e.cpp"])
        .exits(2)
        .says("is a kernel's source");
    assert_eq!(project.text("new/a.s"), "edited");
    lift(&["--overwrite"]).exits(0);
    assert_ne!(project.text("new/a.s"), "edited");
}

#[test]
fn rename_refuses_a_label_that_it_cannot_reach() {
    let project = Project::new();
    project.write(
        "old.s",
        kernel("old").replace("\nold:", "\n.include \"label.inc\""),
    );
    project.write("label.inc", "old:\n");
    project
        .run(&["rename", "old.s", "fresh"])
        .exits(1)
        .says("an included file");
}

#[test]
fn diff_sees_a_change_outside_the_kernels() {
    let project = Project::new();
    for (name, value) in [("a/k.s", "1, 0, 2"), ("b/k.s", "1, 2, 0")] {
        project.write(
            name,
            format!("{}\n.rodata\ntable: .long {value}\n", kernel("k")),
        );
    }
    project
        .run(&["diff", "a/k.s", "b/k.s"])
        .exits(1)
        .says("outside the kernels");
    project.run(&["diff", "a/k.s", "a/k.s"]).exits(0);
}

#[test]
fn a_symbol_that_only_debug_info_names_is_no_error() {
    let project = Project::new();
    project.write(
        "k.s",
        format!(
            "{}\n.section .debug_addr,\"\",@progbits\n.quad gone\n",
            kernel("k")
        ),
    );
    project.check(&["--strict"]).exits(0);
    project.build(&[]).exits(0);
}

#[test]
fn retargeting_points_out_a_wider_matrix_instruction() {
    for (from, used, to, wider) in [
        (
            "gfx942",
            "v_mfma_f32_16x16x16_f16",
            "gfx950",
            Some("v_mfma_f32_16x16x32_f16"),
        ),
        (
            "gfx942",
            "v_mfma_f32_16x16x32_fp8_fp8",
            "gfx950",
            Some("v_mfma_f32_16x16x128_f8f6f4"),
        ),
        ("gfx90a", "v_mfma_f32_16x16x16f16", "gfx942", None),
    ] {
        let project = Project::new();
        let body = format!("{used} a[0:3], v[0:1], v[2:3], 0\ns_endpgm");
        project.write("k.s", crate::code::wrapped("k", from, &body));
        let answer = project
            .json(&["retarget", "k.s", "--to", to, "--dry-run"])
            .json();
        let note = answer["kernels"][0]["notes"][0].as_str();
        assert_eq!(
            note.and_then(|note| note.split([' ', ',']).nth(2)),
            wider,
            "{answer}"
        );
    }
}
