//! Large and swelling files get the right answer, or a refusal that names a limit, within a cap on
//! memory.

mod shapes;

use std::process::Command;

use serde_json::json;
use shapes::{KERNEL, WAIT, conditional, many_kernels, repeated, with_code};

use crate::project::{Project, Ran, WAVEBENCH, line_of};

const GLOBAL_LOAD: &str = "global_load_dword v7, v1, s[4:5]";

/// Runs a command for JSON, with 2 GB of address space.
fn capped(project: &Project, arguments: &[&str]) -> Ran {
    let output = Command::new("/bin/sh")
        .args([
            "-c",
            "ulimit -v 2000000 && exec \"$0\" \"$@\" --format json",
            WAVEBENCH,
        ])
        .args(arguments)
        .current_dir(project.path(""))
        .env_clear()
        .envs(project.environment.iter().cloned())
        // glibc reserves 64 MB for each thread, which would make the cap depend on the number of
        // cores.
        .env("MALLOC_ARENA_MAX", "2")
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap_or(-1),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn run_on(command: &str, name: &str, content: impl AsRef<[u8]>) -> Ran {
    let project = Project::new();
    project.write(name, content);
    capped(&project, &[command, name])
}

fn check(text: &str) -> Ran {
    run_on("check", "kernel.s", text)
}

#[track_caller]
fn assert_clean(ran: Ran) {
    assert_eq!(ran.exits(0).each("diagnostics", "message"), [""; 0]);
}

fn with_yaml(yaml: &str) -> String {
    KERNEL.replace("custom.config:", &format!("{yaml}\ncustom.config:"))
}

/// YAML in which 400,000 aliases, fewer than the limit of values, stand for `anchored`.
fn aliases_of(anchored: &str) -> String {
    format!(
        "a: &a {anchored}\nb: &b [{}]\nc: [{}]",
        "*a,".repeat(200),
        "*b,".repeat(400)
    )
}

#[test]
fn a_config_counts_the_bytes_that_aliases_copy() {
    let long = "x".repeat(100_000);
    let long_key = format!("{{? {long} : 1}}");
    let merged = format!("a: &a {long_key}\nb: [{}]", "{<<: *a},".repeat(40_000));
    let nested_anchors = format!(
        "a: {}{}{}",
        repeated("&a{n} [", 60),
        "1,".repeat(100_000),
        "]".repeat(60)
    );
    for yaml in [
        aliases_of(&long),
        aliases_of(&long_key),
        merged,
        nested_anchors,
    ] {
        check(&with_yaml(&yaml))
            .exits(1)
            .says("the limit of 128 MiB of memory");
    }
}

#[test]
fn the_metadata_blocks_of_a_file_share_one_limit() {
    let block = format!(
        ".amdgpu_metadata\n{}\n.end_amdgpu_metadata\n",
        aliases_of("[1, 1, 1]")
    );
    let listed = run_on("list", "kernel.s", format!("{KERNEL}{}", block.repeat(300)));
    assert_eq!(listed.each("kernels", "target"), ["gfx942"]);
}

#[test]
fn comments_that_need_another_parse_have_a_limit() {
    let with_comments = |count: usize| {
        with_yaml(&format!(
            "a:\n{}",
            format!("  - [{}]# c\n", "x".repeat(1000)).repeat(count)
        ))
    };
    run_on("list", "kernel.s", with_comments(20)).exits(0);
    check(&with_comments(1000))
        .exits(1)
        .says("no space before their `#`");
}

#[test]
fn only_the_first_of_thousands_of_unknown_keys_are_reported() {
    let keys = repeated("  Key{n}: 1\n", 3000);
    let ran = check(&KERNEL.replace("  WavefrontSize", &format!("{keys}  WavefrontSize"))).exits(1);
    assert_eq!(
        ran.says("later ones are not reported")
            .each("diagnostics", "rule")
            .len(),
        1000
    );
}

#[test]
fn a_master_library_counts_what_aliases_copy() {
    let many_values = format!("[{}]", "1,".repeat(10_000));
    for anchored in [many_values, "x".repeat(100_000)] {
        run_on("inspect", "m.yaml", aliases_of(&anchored))
            .exits(2)
            .says("the limit of 128 MiB of memory");
    }
    let shared = "solutions:\n- &first {name: one}\n- *first\n- {name: two}\n";
    assert_eq!(
        run_on("inspect", "m.yaml", shared).json()["tree"]["kernels"],
        json!(["one", "two"])
    );
}

/// The header of a msgpack list.
fn list_of(length: u32) -> Vec<u8> {
    [&[0xdd], &length.to_be_bytes()[..]].concat()
}

#[test]
fn msgpack_of_one_byte_items_is_refused() {
    let start = b"\x81\xa9solutions".as_slice();
    let flat = [start, &list_of(90 << 20), &vec![1; 90 << 20]].concat();
    let row = [list_of(10 << 20), vec![1; 10 << 20]].concat();
    let in_rows = [start, &list_of(9), &row.repeat(9)].concat();
    for bytes in [flat, in_rows] {
        run_on("inspect", "m.dat", bytes)
            .exits(2)
            .says("the limit of 1.0 GiB of memory");
    }
    let lying = [start, &list_of(u32::MAX)].concat();
    run_on("inspect", "m.dat", lying).exits(2).says("cut off");
}

#[test]
fn a_master_library_of_the_largest_real_size_opens() {
    let solution = |number: usize| {
        let parameters = (0..150).map(|key| (format!("parameter{key}").into(), key.into()));
        rmpv::Value::Map(
            [("name".into(), format!("k{number}").into())]
                .into_iter()
                .chain(parameters)
                .collect(),
        )
    };
    let mut bytes = [b"\x81\xa9solutions".as_slice(), &list_of(24_000)].concat();
    for number in 0..24_000 {
        rmpv::encode::write_value(&mut bytes, &solution(number)).unwrap();
    }
    assert!(bytes.len() > 45 << 20);
    let inspected = run_on("inspect", "m.dat", bytes).exits(0).json();
    assert_eq!(
        inspected["tree"]["kernels"].as_array().unwrap().len(),
        24_000
    );
}

#[test]
fn a_metadata_note_has_limits() {
    let with_note = |items: u32| {
        let note = format!(
            ".section .note.more,\"a\",@note\n.long 7, {}, 32\n.asciz \"AMDGPU\"\n.p2align 2\n\
             .byte 0x81, 0xae\n.ascii \"amdhsa.kernels\"\n.byte 0x91, 0xdd, {}\n\
             .fill {items}, 1, 1\n.p2align 2\n",
            items + 22,
            items.to_be_bytes().map(|byte| byte.to_string()).join(", ")
        );
        format!("{KERNEL}{note}")
    };
    run_on("inspect", "kernel.s", with_note(40 << 20))
        .exits(2)
        .says("the limit of 1.0 GiB of memory");
    run_on("inspect", "kernel.s", with_note(1 << 20))
        .exits(2)
        .says("of one kernel passes the limit of 16.0 MiB");
}

#[test]
fn a_long_key_is_not_repeated_for_each_value_below_it() {
    let project = Project::new();
    let nested = format!(
        "    .more:\n      ? {}\n      :\n{}",
        "x".repeat(500_000),
        repeated("        k{n}: 1\n", 5000)
    );
    let text = KERNEL.replace("    .vgpr_count", &format!("{nested}    .vgpr_count"));
    project.write("old/kernel.s", &text);
    project.write("new/kernel.s", text.replace("k77: 1", "k77: 2"));
    let changes =
        capped(&project, &["diff", "old/kernel.s", "new/kernel.s"]).each("kernels", "changes");
    assert_eq!(changes[0].as_array().unwrap().len(), 1);
    assert!(changes[0][0]["key"].as_str().unwrap().ends_with(".k77"));
}

#[test]
fn thousands_of_conditional_loads_are_proven_clean() {
    let global = conditional(GLOBAL_LOAD, 12_000);
    let shapes = [
        format!("{global}{WAIT}"),
        format!(
            "again:\n{}s_cbranch_vccz again\n{WAIT}",
            conditional(GLOBAL_LOAD, 9_000)
        ),
        conditional("ds_read_b32 v7, v1", 12_000) + WAIT,
        conditional("global_load_dword {v}, v1, s[4:5]", 12_000) + WAIT,
    ];
    for code in shapes {
        assert_clean(check(&with_code(&code)));
    }
    run_on("analyze", "kernel.s", with_code(&(global + WAIT))).exits(0);
}

#[test]
fn a_missing_wait_is_found_among_thousands_of_loads() {
    let lone_load = "global_load_dword v100, v1, s[4:5]\n";
    let global = conditional(GLOBAL_LOAD, 3000);
    // Any of the conditional loads can be the last one issued, and all of them can be skipped.
    let cases = [
        (
            format!("{global}s_waitcnt vmcnt(1)\nv_mov_b32 v99, v7\n"),
            "v7 is read",
        ),
        (
            format!("{lone_load}{global}s_waitcnt vmcnt(1)\nv_mov_b32 v99, v100\n"),
            "v100 is read",
        ),
    ];
    for (code, message) in cases {
        let text = with_code(&(code + WAIT));
        let ran = check(&text)
            .says(message)
            .says("it needs s_waitcnt vmcnt(0)");
        assert!(
            ran.each("diagnostics", "line")
                .contains(&line_of(&text, "v_mov_b32 v99").into())
        );
    }
}

#[test]
fn loads_that_were_not_all_followed_are_said_to_be_not_checked() {
    // Scalar loads return in any order, so each can overtake those before it.
    let code = conditional("s_load_dword s9, s[0:1], 0", 3000) + WAIT;
    check(&with_code(&code))
        .exits(1)
        .says("s9 is overwritten")
        .says("not all were checked for a missing wait");
}

#[test]
fn each_of_many_kernels_is_judged_by_its_own_code_and_descriptor() {
    let mut text = many_kernels(300);
    let mut spoil = |label: &str, right: &str, wrong: &str| {
        let start = text.find(label).unwrap();
        let at = start + text[start..].find(right).unwrap();
        text.replace_range(at..at + right.len(), wrong);
    };
    spoil("\ncopy100:", "next_free_sgpr 9", "next_free_sgpr 1");
    spoil("\ncopy200:", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)");
    let project = Project::new();
    project.write("kernel.s", &text);
    let checked = capped(&project, &["check", "kernel.s"]).exits(1);
    assert_eq!(
        checked.each("diagnostics", "rule"),
        ["register-count", "missing-wait"]
    );
    assert_eq!(
        checked.each("diagnostics", "line")[1],
        line_of(&text, "vmcnt(1)") + 1
    );
    assert_eq!(
        capped(&project, &["analyze", "kernel.s"])
            .each("kernels", "name")
            .len(),
        300
    );

    project.build(&[]).exits(0);
    let library = "out/gfx942/TensileLibrary_gfx942.co";
    capped(&project, &["check", library])
        .exits(1)
        .says("copy200: ");
    project.write("right/kernel.s", many_kernels(300));
    let differing = capped(&project, &["diff", "right/kernel.s", library]).each("kernels", "name");
    assert_eq!(differing, ["copy100", "copy200"]);
}

#[test]
fn a_long_run_of_nops_keeps_the_wait_states_that_are_needed() {
    // A matrix instruction of 4 passes needs 7 wait states before the VALU reads its result.
    let matrix = "v_mfma_f32_16x16x16_f16 acc[0:3], v[2:3], v[2:3], 0\n";
    let code = format!(
        "{}{matrix}{}v_accvgpr_read_b32 v6, acc0\n",
        "s_mov_b32 s9, 0\n".repeat(20),
        "s_nop 0\n".repeat(20_000)
    );
    let more_places = 20_000 - 7 - 1;
    run_on("analyze", "kernel.s", with_code(&code))
        .exits(0)
        .says(&format!(
            "no known dependency needs this s_nop 0 (and in {more_places} more places)"
        ));
}
