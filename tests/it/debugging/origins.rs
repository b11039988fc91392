//! Where values come from, and what they are copies of.

use std::path::Path;

use super::{Debugging, ENTER};
use crate::project::{DEMO, Project, files_under};
use crate::running::Launch;

/// Whatever the target's layout is, a sum of D[m, n] has the products A[m, k] times B[k, n].
#[test]
fn each_product_of_an_element_has_its_row_of_a_and_its_column_of_b() {
    let mut kernels = files_under(Path::new(DEMO));
    kernels.retain(|path| {
        path.parent() == Some(Path::new(DEMO)) && path.extension() == Some("s".as_ref())
    });
    assert!(kernels.len() > 5);
    let products =
        regex::Regex::new(r"product \d+ +-?\d +A\[45, (\d+)\] +-?\d +B\[(\d+), 22\]").unwrap();
    for kernel in kernels {
        let project = Project::new();
        let name = kernel.file_name().unwrap().to_str().unwrap();
        project.write(name, std::fs::read(&kernel).unwrap());
        let mut debugging = Debugging::open(
            project,
            &format!("debug {name} --size 64,64,1,32 --set Beta=0"),
        );
        debugging
            .sees("step 0 of")
            .command("show D[45, 22]")
            .press(ENTER)
            .shows("D[45, 22] becomes");
        // Each key follows the one input that has been computed, as far as the matrix instruction.
        for _ in 0..8 {
            if debugging.settled_screen().contains("product 0") {
                break;
            }
            debugging.press(ENTER);
        }
        let screen = debugging.settled_screen();
        let mut depths = Vec::new();
        for (_, [of_a, of_b]) in products.captures_iter(&screen).map(|found| found.extract()) {
            assert_eq!(of_a, of_b, "{name}");
            depths.push(of_a);
        }
        depths.sort_unstable();
        depths.dedup();
        assert!(depths.len() >= 16, "{name}:\n{screen}");

        // The tile of A has its row 45 as its row 13.
        debugging
            .command("show matrix")
            .press(&"j".repeat(13))
            .sees(r"it is A\[45, \d+\]");
    }
}

#[test]
fn a_copy_is_followed_across_lanes_halves_and_conversions() {
    let body = "global_load_dword v2, v1, s[4:5]
        wait
        v_mov_b32 v3, v2 row_ror:1
        v_xor_b32 v4, 20, v1
        ds_bpermute_b32 v4, v4, v2
        v_readlane_b32 s9, v2, 7
        v_mov_b32 v5, 0
        s_nop 4
        v_writelane_b32 v5, s9, 3
        v_lshrrev_b32 v6, 16, v2
        v_lshlrev_b32 v7, 16, v2
        v_alignbit_b32 v7, v6, v7, 16
        v_cvt_f32_u32 v8, v2
        v_mul_f32 v9, 2.0, v8
        v_add_u32 v10, 0x100, v2
        v_mov_b32 v11, 0
        v_add_f32 v11, v11, v8
        wait
        s_nop 0 // all done";
    let launch = Launch {
        block: 64,
        ..Launch::default()
    };
    let mut debugging = Debugging::of_body(body, &launch);
    debugging
        .go_to("all done")
        .press("r")
        .is_at("all done")
        .command("focus lane 3");
    for (register, label) in [
        ("v3", "; it is src.npy[2]"),
        ("v4", "; it is src.npy[6]"),
        ("v5", "; it is src.npy[7]"),
        ("v7", "; it is src.npy[3]"),
        ("v8", "; it is src.npy[3], converted"),
        ("v9", "; it is src.npy[3], converted and scaled"),
        ("v10", ""),
        ("v11", ""),
    ] {
        let label = regex::escape(label);
        debugging
            .command(&format!("show {register}"))
            .sees(&format!(
                "{register} lane 3 = [^;]*; it has changed{label} *┃"
            ));
    }
    // A write to another lane is passed over.
    debugging
        .command("show v5")
        .press("l")
        .press(ENTER)
        .is_at("v_mov_b32 v5")
        .shows("lane 4");
}

#[test]
fn a_load_shows_its_descriptor_and_the_lanes_out_of_range() {
    let body = "s_mov_b64 s[12:13], s[4:5]
        s_add_u32 s12, s12, 8
        s_mov_b32 s14, 12
        s_mov_b32 s15, 0x20000
        v_cmpx_ne_u32 vcc, 1, v0
        buffer_load_dword v2, v1, s[12:15], 0 offen
        wait
        s_nop 0 // all done";
    let launch = Launch {
        block: 64,
        ..Launch::default()
    };
    let mut debugging = Debugging::of_body(body, &launch);
    debugging
        .go_to("buffer_load")
        .press("r")
        .command("show access");
    debugging
        .sees(r"s\[12:15\] describes a buffer of 12 bytes at 0x[0-9a-f]+, which is src.npy\[2\]");
    debugging
        .sees(r"lane +1 +off +~")
        .sees(r"lane +2 +offset 8 +src.npy\[4\]")
        .sees("lane +3 +offset 12 +out of range");
    debugging
        .press("nn")
        .command("show v2")
        .sees(r"lane +0 +2 +\?~ +4 +0 ");
    debugging
        .press("l")
        .press(ENTER)
        .shows("no instruction has written v2 lane 1");
    debugging
        .press("ll")
        .press(ENTER)
        .shows("0, since the offset 12 is out of range for the limit 12");
    debugging.press("j").press(ENTER).is_at("s_add_u32 s12");
    debugging
        .command("show v0")
        .press(ENTER)
        .shows("the wave starts with this value in v0");
}

#[test]
fn a_packed_result_comes_from_its_own_elements() {
    let body = "v_cvt_f32_u32 v2, v0
        v_cvt_f32_u32 v3, v1
        v_pk_add_f32 v[4:5], v[2:3], v[2:3]
        s_nop 0 // all done";
    let mut debugging = Debugging::of_body(body, &Launch::default());
    debugging.go_to("all done").press("r").is_at("all done");
    debugging.command("focus lane 3").command("show v5");
    debugging.press(ENTER).is_at("v_pk_add_f32");
    debugging.press(ENTER).is_at("v_cvt_f32_u32 v3");
}
