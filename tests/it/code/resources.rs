use super::{ALL, BEFORE_GFX12, CDNA, assert_cases};
use crate::project::{DEMO, Project, kernel};

#[test]
fn registers_and_inputs() {
    let preload = ".amdhsa_user_sgpr_count 16\n.amdhsa_user_sgpr_kernarg_preload_length 14\n\
        s_branch main\n.p2align 8\nmain:\ns_endpgm\n";
    assert_cases(&[
        (
            ALL,
            "v_mov_b32 v200, 0 // <- error register-count: v200 is used\ns_endpgm",
        ),
        (
            &["gfx1100", "gfx1201"],
            ".amdhsa_next_free_vgpr 10\n\
             v_mov_b32 v10, 0 // <- warning register-count: the hardware gives 24\ns_endpgm",
        ),
        (
            CDNA,
            "v_accvgpr_write_b32 a64, 0 // <- error register-count: acc64\ns_endpgm",
        ),
        (
            CDNA,
            "v_accvgpr_write_b32 a1, 0\n\
             v_mov_b32 v65, 0 // <- error register-count: overlaps acc1\ns_endpgm",
        ),
        (
            CDNA,
            "s_mov_b32 s90, 0 // <- error register-count: s90 is used\ns_endpgm",
        ),
        (
            CDNA,
            "s_mov_b32 s64, 0 // <- warning register-count: s64 is used\ns_endpgm",
        ),
        (CDNA, &format!("{preload}.amdhsa_next_free_sgpr 17")),
        (
            &["gfx942"],
            &format!(
                "{preload}.amdhsa_next_free_sgpr 2 // <- warning register-count: 14 preloaded"
            ),
        ),
        (
            ALL,
            ".amdhsa_user_sgpr_kernarg_segment_ptr 0\ns_load_dword s4, s[0:1], 0 // <- warning \
             unset-input: not the argument pointer\ns_endpgm",
        ),
        (
            BEFORE_GFX12,
            "s_mov_b32 s8, s2\ns_mov_b32 s8, s3 // <- warning unset-input: s3 is read before\n\
             s_endpgm",
        ),
        (
            &["gfx1201"],
            "s_mov_b32 s8, ttmp9\ns_mov_b32 s8, ttmp7 // <- warning unset-input: Y and Z\ns_endpgm",
        ),
        (
            &["gfx1100"],
            "s_mov_b32 s8, ttmp9 // <- warning unset-input: only from gfx12 on\ns_endpgm",
        ),
        (
            ALL,
            "v_bfe_u32 v1, v0, 20, 10 // <- warning unset-input: Z work-item id\n\
             ds_write_b32 v1, v0\ns_endpgm",
        ),
        (
            ALL,
            ".amdhsa_system_vgpr_workitem_id 2\nv_bfe_u32 v1, v0, 20, 10\n\
             ds_write_b32 v1, v0\ns_endpgm",
        ),
        (
            &["gfx906"],
            "v_mov_b32 v3, v1 // <- warning unset-input: Y work-item id\n\
             ds_write_b32 v3, v0\ns_endpgm",
        ),
    ]);
}

#[test]
fn lds_and_arguments() {
    assert_cases(&[
        (ALL, "ds_write_b32 v0, v0 offset:1020\ns_endpgm"),
        (
            ALL,
            "ds_write_b32 v0, v0 offset:1024 // <- warning lds-size: 1024 bytes allocated\n\
             s_endpgm",
        ),
        (
            ALL,
            "ds_write2st64_b32 v0, v0, v0 offset1:4 // <- warning lds-size: offset 1024\ns_endpgm",
        ),
        (
            &["gfx90a", "gfx942", "gfx1100", "gfx1201"],
            ".amdhsa_group_segment_fixed_size 65540 // <- error lds-size: has 65536\ns_endpgm",
        ),
        (
            &["gfx950"],
            ".amdhsa_group_segment_fixed_size 163840\ns_endpgm",
        ),
        (
            ALL,
            "s_load_dwordx4 s[4:7], s[0:1], 56\ns_waitcnt lgkmcnt(0)\ns_mov_b32 s8, s5\ns_endpgm",
        ),
        (
            ALL,
            "s_add_u32 s0, s0, 16\n\
             s_load_dwordx4 s[4:7], s[0:1], 40 // <- error argument-layout: byte 64\n\
             s_waitcnt lgkmcnt(0)\ns_mov_b32 s8, s6\ns_endpgm",
        ),
    ]);
}

#[track_caller]
fn assert_edits_give(name: &str, text: &str, cases: &[(&str, &str, &str)]) {
    let project = Project::new();
    for &(from, to, rule) in cases {
        assert!(text.contains(from), "{from}");
        project.write(&format!("{name}.s"), text.replacen(from, to, 1));
        let rules = project.check(&[]).each("diagnostics", "rule");
        assert!(rules.contains(&rule.into()), "{to}: {rules:?}");
    }
}

#[test]
fn what_is_stated_twice_must_agree() {
    assert_edits_give(
        "k",
        &kernel("k"),
        &[
            (".globl k\n", "", "kernel-name"),
            ("\nk:", "\ns_nop 0\nk:", "entry-alignment"),
            (".p2align 6", ".long 0", "entry-alignment"),
            (
                "amdhsa.version",
                "amdhsa.target: amdgcn-amd-amdhsa--gfx90a\namdhsa.version",
                "target-mismatch",
            ),
            ("  WavefrontSize: 64", "  ISA: [9, 5, 0]", "target-mismatch"),
            ("WavefrontSize: 64", "WavefrontSize: 32", "wave-size"),
            (
                "  WavefrontSize: 64",
                "  WorkGroup: [16, 16, 1]",
                "work-group-size",
            ),
            ("s_barrier", "s_mov_b32 s8, missing", "undefined-symbol"),
        ],
    );
    let name = "Custom_Cijk_Alik_Bljk_HSS_BH_MT64x64x32_MI16x16x1_MIWT2_2_gfx1100";
    let text = std::fs::read_to_string(format!("{DEMO}/{name}.s")).unwrap();
    assert_edits_give(
        name,
        &text,
        &[
            (".wavefront_size: 32", ".wavefront_size: 64", "wave-size"),
            ("DataType: h", "DataType: b", "matrix-mismatch"),
            ("MIWaveTile: [2, 2]", "MIWaveTile: [4, 2]", "macro-tile"),
            ("KernArgsVersion: 0", "KernArgsVersion: 2", "host-arguments"),
        ],
    );
}

#[test]
fn a_symbol_in_two_kernels_of_one_library_is_an_error() {
    let project = Project::with(&["a", "b"]);
    project.write(
        "b.s",
        kernel("b").replace("label_Loop:", ".globl a\na:\nlabel_Loop:"),
    );
    assert_eq!(
        project
            .check(&[])
            .exits(1)
            .says("a.s also defines a")
            .each("diagnostics", "file"),
        ["b.s"]
    );
    project.write("wavebench.toml", "[code-objects]\nother = ['b']");
    project.check(&[]).exits(0);
}

#[test]
fn a_fix_makes_room_for_one_more_register_beside_the_accumulators() {
    let cases = [
        (
            "v_accvgpr_write_b32 a63, 0\nv_accvgpr_write_b32 a0, 0\nv_mov_b32 v64, 0",
            68,
            132,
        ),
        ("v_accvgpr_write_b32 a64, 0", 64, 129),
        ("v_mov_b32 v200, 0", 204, 201),
    ];
    for (body, offset, total) in cases {
        let project = Project::new();
        project.write(
            "k.s",
            super::wrapped("k", "gfx942", &format!("{body}\ns_endpgm")),
        );
        project
            .check(&["--dialect", "plain", "--fix"])
            .exits(1)
            .says("would make room");
        project
            .check(&[
                "--dialect",
                "plain",
                "--fix",
                "--change-meaning",
                "--strict",
            ])
            .exits(0)
            .says("1 file: register-count");
        assert!(project.text("k.s").contains(&format!(
            "accum_offset {offset}\n.amdhsa_next_free_vgpr {total}\n"
        )));
    }
}

#[test]
fn an_undefined_name_is_found_where_it_is_a_symbol_and_no_numbered_label_is_guessed() {
    let project = Project::new();
    let text = super::wrapped(
        "k",
        "gfx942",
        "v_lshlrev_b64 v[2:3], 1, v[2:3]\nv_mov_b32 v1, v\ns_endpgm",
    );
    project.write("k.s", &text);
    let found = project
        .check(&["--dialect", "plain"])
        .exits(1)
        .says("v is never defined");
    assert_eq!(
        found.each("diagnostics", "line"),
        [crate::project::line_of(&text, "v1, v")]
    );
    for (missing, has_fix) in [("L_1094", false), ("M_1294", true)] {
        project.write(
            "k.s",
            super::wrapped(
                "k",
                "gfx942",
                &format!("L_1294:\ns_cbranch_scc1 {missing}\ns_endpgm"),
            ),
        );
        assert_eq!(
            project
                .check(&["--dialect", "plain"])
                .exits(1)
                .each("diagnostics", "fix")[0]
                .is_object(),
            has_fix
        );
    }
}
