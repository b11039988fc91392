use serde_json::{Value, json};

use crate::code::wrapped;
use crate::project::{Project, kernel, line_of};

fn analysed(target: &str, body: &str, more: &[&str]) -> (String, Value) {
    let project = Project::new();
    let text = wrapped("k", target, body);
    project.write("k.s", &text);
    (
        text,
        project
            .json(&[&["analyze", "k.s", "--dialect", "plain"], more].concat())
            .exits(0)
            .json()["kernels"][0]
            .take(),
    )
}

const MFMA: &str = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]\n";

#[test]
fn occupancy_says_what_limits_it_and_how_far_the_next_step_is() {
    let (_, found) = analysed("gfx942", ".amdhsa_next_free_vgpr 130\ns_endpgm", &[]);
    assert_eq!(found["occupancy"]["waves_per_simd"], json!(3));
    assert_eq!(found["occupancy"]["limited_by"], json!(["vgprs"]));
    assert_eq!(
        found["occupancy"]["steps"][0],
        json!({"resource": "vgprs", "allows": 3, "to_gain": 2, "to_spare": 38})
    );
    let (_, found) = analysed(
        "gfx942",
        ".amdhsa_group_segment_fixed_size 33000\n.max_flat_workgroup_size: 256\ns_endpgm",
        &[],
    );
    assert_eq!(
        found["occupancy"]["steps"][2],
        json!({"resource": "lds", "allows": 1, "to_gain": 232, "to_spare": null})
    );
    assert_eq!(found["occupancy"]["elsewhere"]["gfx950"], 4);
}

#[test]
fn the_main_loop_is_the_inner_one_and_its_estimate_follows_the_model() {
    let inner = format!(
        "inner:\n// work\n{}ds_read_b128 v[4:7], v8\ns_cbranch_scc1 inner\n",
        MFMA.repeat(8)
    );
    let (text, found) = analysed(
        "gfx942",
        &format!(
            "outer:\ns_nop 0\n{inner}{}s_cbranch_vccz outer\ns_endpgm",
            MFMA.repeat(20)
        ),
        &[],
    );
    let [outer, inner] = [&found["loops"][0], &found["loops"][1]];
    assert_eq!(outer["is_main"], json!(false));
    assert_eq!(outer["mix"]["matrix"], json!(28));
    assert_eq!(outer["estimate"], Value::Null);
    assert_eq!(inner["is_main"], json!(true));
    assert_eq!(inner["depth"], json!(1));
    assert_eq!(inner["first"]["line"], json!(line_of(&text, "inner:")));
    assert_eq!(inner["flops"], json!(8 * 2 * 16 * 16 * 16));
    assert_eq!(inner["lds_bytes"], json!(1024));
    assert_eq!(inner["estimate"]["matrix_cycles"], json!(128));
    let (_, found) = analysed(
        "gfx942",
        "again:\nglobal_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)\ns_cbranch_scc1 again\n\
         s_endpgm",
        &["--timeline"],
    );
    let wait = &found["loops"][0]["estimate"]["timeline"][1];
    assert_eq!(wait["cause"], json!("memory"));
    assert_eq!(wait["stall"], json!(500));
}

#[test]
fn a_register_is_free_unless_a_path_or_a_masked_lane_still_needs_it() {
    let free = |body: &str| {
        let body = format!(
            ".amdhsa_accum_offset 4\n.amdhsa_next_free_vgpr 4\n{body}\n\
             global_store_dword v0, v1, s[0:1]\ns_endpgm"
        );
        let line = line_of(&wrapped("k", "gfx942", &body), "// here").to_string();
        analysed("gfx942", &body, &["--line", &line]).1["free"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .clone()
    };
    assert_eq!(free("v_mov_b32 v1, 1\nv_mov_b32 v1, 2 // here"), "v[1:3]");
    assert_eq!(
        free("v_mov_b32 v1, 1\ns_cbranch_scc1 over // here\nv_mov_b32 v1, 2\nover:"),
        "v[2:3]"
    );
    assert_eq!(
        free("v_mov_b32 v1, 1\ns_and_saveexec_b64 s[4:5], vcc\nv_mov_b32 v1, 2 // here"),
        "v[2:3]"
    );
    assert_eq!(
        free(
            "v_mov_b32 v1, 1\ns_and_saveexec_b64 s[4:5], vcc\ns_or_b64 exec, exec, s[4:5]\n\
             v_mov_b32 v1, 2 // here"
        ),
        "v[1:3]"
    );
}

#[test]
fn hints_stand_on_the_marked_lines_and_nowhere_else() {
    let loads = "global_load_dword v1, v0, s[0:1]\nglobal_load_dword v2, v0, s[0:1]\n";
    let store = "global_store_dword v0, v3, s[0:1]\ns_endpgm";
    let add = "v_add_f32 v3, v1, v1\ns_waitcnt vmcnt(0)\nv_add_f32 v3, v3, v2\n";
    for body in [
        format!("{loads}s_waitcnt vmcnt(0) // <- strict-wait\n{add}{store}"),
        format!("{loads}s_waitcnt vmcnt(1)\n{add}{store}"),
        format!("{loads}s_waitcnt vmcnt(0)\ns_barrier\n{add}{store}"),
        format!("{MFMA}s_nop 6\nv_accvgpr_read_b32 v3, a0\n{store}"),
        format!("{MFMA}s_nop 7 // <- needless-nop\nv_accvgpr_read_b32 v3, a0\n{store}"),
        format!("{MFMA}s_nop 6 // <- needless-nop\ns_nop 6\nv_accvgpr_read_b32 v3, a0\n{store}"),
        format!(
            "s_mov_b32 s4, 7\nv_mov_b32 v3, s4\ns_mov_b32 s4, 7 // <- repeated-move\n\
             v_add_f32 v3, s4, v3\n{store}"
        ),
        format!("v_mov_b32 v3, 1 // <- dead-write\nv_mov_b32 v3, 2\n{store}"),
        "s_branch end\nv_mov_b32 v3, 1 // <- unreachable-code\nend:\ns_endpgm\ns_endpgm".to_owned(),
    ] {
        let (text, found) = analysed("gfx942", &body, &[]);
        let marks: Vec<_> = text
            .lines()
            .zip(1..)
            .filter_map(|(line, number)| Some(json!([number, line.split_once("<- ")?.1])))
            .collect();
        let hints: Vec<_> = found["hints"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hint| json!([hint["line"], hint["rule"]]))
            .collect();
        assert_eq!(hints, marks, "{body}");
    }
}

#[test]
fn a_missing_delay_is_inserted_once() {
    for target in ["gfx1100", "gfx1201"] {
        let project = Project::new();
        let body = "v_mov_b32 v1, 1\nv_mov_b32 v2, 2\nv_add_f32 v3, v1, v0\nv_rcp_f32 v4, v0\n\
            v_mul_f32 v3, v4, v4\ns_endpgm";
        project.write("k.s", wrapped("k", target, body));
        project
            .run(&["analyze", "--fix", "--dialect", "plain"])
            .exits(0)
            .says("fixed 2");
        let wanted = body
            .replace("v_add", "s_delay_alu instid0(VALU_DEP_2)\nv_add")
            .replace("v_mul", "s_delay_alu instid0(TRANS32_DEP_1)\nv_mul");
        assert_eq!(project.text("k.s"), wrapped("k", target, &wanted));
    }
}

#[test]
fn a_built_file_is_analysed_and_a_broken_kernel_does_not_stop_the_others() {
    let project = Project::with(&["a"]);
    project.build(&[]).exits(0);
    project.write("b.s", kernel("b").replace("s_nop 3", "nonsense"));
    let ran = project
        .json(&["analyze", ".", crate::inspect::LIBRARY])
        .exits(1)
        .says("b.s: it does not assemble");
    assert_eq!(ran.each("kernels", "name"), ["a", "a"]);
    assert_eq!(
        ran.json()["kernels"][0]["occupancy"]["waves_per_simd"],
        ran.json()["kernels"][1]["occupancy"]["waves_per_simd"]
    );
}

#[test]
fn advice_about_lds_counts_in_the_hardwares_blocks() {
    let occupancy = |target: &str| {
        let body = ".amdhsa_group_segment_fixed_size 32768\n.max_flat_workgroup_size: 256\n\
            .amdhsa_next_free_vgpr 64\ns_endpgm";
        analysed(target, body, &[]).1["occupancy"].take()
    };
    assert_eq!(occupancy("gfx942")["steps"][2]["to_gain"], 32768 - 42 * 512);
    let gfx950 = occupancy("gfx950");
    assert_eq!(gfx950["waves_per_simd"], json!(5));
    assert_eq!(gfx950["waves_with_lds_blocks"], json!(4));
}

#[test]
fn a_move_is_known_as_repeated_however_many_others_come_between() {
    let mut body = String::from("s_mov_b32 s4, 7\n");
    for register in 0..64 {
        body += &format!("v_mov_b32 v{register}, s4\nv_accvgpr_write_b32 a{register}, 0\n");
    }
    body += "s_mov_b32 s4, 7 // again\ns_endpgm";
    let (text, found) = analysed("gfx942", &body, &[]);
    let hints = found["hints"].as_array().unwrap();
    let repeated = hints
        .iter()
        .find(|hint| hint["rule"] == "repeated-move")
        .unwrap();
    assert_eq!(repeated["line"], line_of(&text, "// again"));
}
