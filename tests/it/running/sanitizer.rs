//! What the sanitizer finds. Each faulty kernel has a twin that differs in one place and is clean.

use super::{Launch, default_lanes, kernel_with_arguments, run_line};
use crate::code::{ALL, CDNA, mismatch};
use crate::project::Project;

/// The `// <-` comments of the body are all that may be found. The twin has `mended` for `faulty`.
pub struct Case {
    targets: &'static [&'static str],
    pub body: &'static str,
    faulty: &'static str,
    mended: &'static str,
}

/// The next trip overwrites a slot that the other wave may not have read.
const REUSED_SLOT: Case = Case {
    targets: ALL,
    body: "v_xor_b32 v2, 256, v1
        v_mov_b32 v3, v0
        again:
        ds_write_b32 v1, v3 // <- error lds-race: reads at line
        wait
        barrier
        ds_read_b32 v3, v2
        wait
        s_nop 0
        s_sub_u32 s8, s8, 1
        s_cmp_lg_u32 s8, 0
        s_cbranch_scc1 again
        global_store_dword v1, v3, s[6:7]",
    faulty: "s_nop 0",
    mended: "barrier",
};

const PENDING_AT_BARRIER: Case = Case {
    targets: ALL,
    body: "v_xor_b32 v2, 256, v1
        ds_write_b32 v1, v0
        s_nop 0
        barrier
        ds_read_b32 v3, v2 // <- error lds-race: does not wait for that before the barrier",
    faulty: "s_nop 0",
    mended: "wait",
};

const PENDING_LOAD_INTO_LDS: Case = Case {
    targets: &["gfx942", "gfx950"],
    body: "v_readfirstlane_b32 s9, v1
        s_mov_b32 m0, s9
        global_load_lds_dword v1, s[4:5]
        s_waitcnt lgkmcnt(0)
        ds_read_b32 v3, v1 // <- error lds-race: nothing has waited for that",
    faulty: "s_waitcnt lgkmcnt(0)",
    mended: "s_waitcnt vmcnt(0)",
};

const SKIPPED_BARRIER: Case = Case {
    targets: CDNA,
    body: "v_readfirstlane_b32 s9, v0
        s_cmp_eq_u32 s9, 64
        s_cbranch_scc1 past
        s_barrier // <- warning missed-barrier: wave 1 has ended
        past:",
    faulty: "s9, 64",
    mended: "s9, 65",
};

/// A loop without a tail takes four rows a trip, and so reads eight where there are five.
const LOOP_WITHOUT_TAIL: Case = Case {
    targets: ALL,
    body: "s_mov_b32 s8, 5
        again:
        global_load_dword v2, v1, s[4:5] offset:1536 // <- error out-of-bounds: which has 2048
        wait
        s_add_u32 s4, s4, 2048
        s_addc_u32 s5, s5, 0
        s_sub_i32 s8, s8, 4
        s_cmp_gt_i32 s8, 0
        s_cbranch_scc1 again",
    faulty: "s8, 5",
    mended: "s8, 4",
};

/// A product of 24 bits with a sign goes wrong from 2^23 on.
const SIGNED_24_BIT_OFFSET: Case = Case {
    targets: ALL,
    body: "v_mov_b32 v2, 0x800000
        v_mul_i32_i24 v2, 4, v2
        s_sub_u32 s4, s4, 0x2000000
        s_subb_u32 s5, s5, 0
        global_load_dword v3, v2, s[4:5] // <- error out-of-bounds: this reads 4 bytes",
    faulty: "v_mul_i32_i24",
    mended: "v_mul_u32_u24",
};

const PAST_LDS: Case = Case {
    targets: ALL,
    body: "ds_write_b32 v1, v0 offset:2048 // <- error out-of-bounds: this writes LDS at 0x800",
    faulty: "ds_write_b32 v1, v0",
    mended: "ds_read_b32 v0, v1",
};

pub const UNWRITTEN_REGISTER: Case = Case {
    targets: ALL,
    body: "v_or_b32 v3, 1, v9
        global_store_dword v1, v3, s[6:7] // <- error uninitialized-value: depends on v9",
    faulty: "v_or_b32 v3, 1",
    mended: "v_and_b32 v3, 0",
};

const UNWRITTEN_LANE: Case = Case {
    targets: ALL,
    body: "s_mov_b64 exec, -2
        v_mov_b32 v3, 0
        s_mov_b64 exec, -1
        global_store_dword v1, v3, s[6:7] // <- error uninitialized-value: wave 0, lane 0",
    faulty: "exec, -1",
    mended: "exec, -4",
};

const UNWRITTEN_LDS: Case = Case {
    targets: ALL,
    body: "ds_write_b32 v1, v0
        ds_read_b32 v3, v1 offset:512
        wait
        global_store_dword v1, v3, s[6:7] // <- error uninitialized-value: LDS",
    faulty: "offset:512",
    mended: "",
};

/// The address is unwritten only in lanes that are off, so it is not to blame.
const UNWRITTEN_LDS_IN_SOME_LANES: Case = Case {
    targets: CDNA,
    body: "s_mov_b64 exec, 15
        v_mov_b32 v2, v1
        s_nop 0
        ds_read_b32 v3, v1
        wait
        global_store_dword v2, v3, s[6:7] // <- error uninitialized-value: LDS",
    faulty: "s_nop 0",
    mended: "ds_write_b32 v1, v0",
};

const UNWRITTEN_CONDITION: Case = Case {
    targets: ALL,
    body: "s_cmp_eq_u32 s20, 0
        s_cbranch_scc1 past // <- error uninitialized-value: this branch depends on s20
        s_nop 0
        past:",
    faulty: "s20, 0",
    mended: "s8, 0",
};

const USE_BEFORE_WAIT: Case = Case {
    targets: ALL,
    body: "global_load_dword v3, v1, s[4:5]
        s_nop 0
        global_store_dword v1, v3, s[6:7] // <- error missing-wait: v3",
    faulty: "s_nop 0",
    mended: "wait",
};

const ENDLESS_LOOP: Case = Case {
    targets: ALL,
    body: "again:
        s_sub_u32 s8, s8, 4
        s_cmp_lg_u32 s8, 0
        s_cbranch_scc1 again // <- error never-ends: is still running after 50000 instructions",
    faulty: "s8, s8, 4",
    mended: "s8, s8, 2",
};

const UNSIGNALLED_BARRIER: Case = Case {
    targets: &["gfx1201"],
    body: "s_nop 0
        s_barrier_wait -1 // <- error never-ends: this barrier never opens",
    faulty: "s_nop 0",
    mended: "s_barrier_signal -1",
};

const ABORT: Case = Case {
    targets: ALL,
    body: "s_trap 2 // <- error trap: aborts",
    faulty: "s_trap 2",
    mended: "s_nop 2",
};

pub const LACKING_INSTRUCTION: Case = Case {
    targets: ALL,
    body: "v_cubeid_f32 v3, v0, v0, v0 // <- warning not-run: lacks `v_cubeid_f32",
    faulty: "v_cubeid_f32",
    mended: "v_fma_f32",
};

/// This is a comparison with `row_bcast:15`, which RDNA lacks. The twin has `row_mirror`.
const ILLEGAL_DPP: Case = Case {
    targets: &["gfx1100"],
    body: ".long 0x7c9400fa, 0xff094200 // <- error invalid-instruction: no instruction",
    faulty: "0xff094200",
    mended: "0xff094000",
};

fn mismatch_of(target: &str, body: &str) -> Option<String> {
    let project = Project::new();
    let kernel = kernel_with_arguments(target, body);
    let line = Launch::default().prepare(&project, &kernel);
    let report = run_line(&project, &format!("{line} --format json")).json();
    mismatch(&kernel, &report, "k.s").map(|wrong| format!("{target}: {wrong}"))
}

#[track_caller]
fn assert_found_and_twin_clean(cases: &[Case]) {
    let mut wrong = Vec::new();
    for case in cases {
        assert!(case.body.contains(case.faulty), "{}", case.faulty);
        let twin = case
            .body
            .replace(case.faulty, case.mended)
            .replace("// <-", "//");
        for target in case.targets {
            wrong.extend(mismatch_of(target, case.body));
            wrong.extend(mismatch_of(target, &twin));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn races_and_barriers() {
    assert_found_and_twin_clean(&[
        REUSED_SLOT,
        PENDING_AT_BARRIER,
        PENDING_LOAD_INTO_LDS,
        SKIPPED_BARRIER,
    ]);
}

#[test]
fn accesses_outside() {
    assert_found_and_twin_clean(&[LOOP_WITHOUT_TAIL, SIGNED_24_BIT_OFFSET, PAST_LDS]);
}

#[test]
fn values_that_are_not_there() {
    assert_found_and_twin_clean(&[
        UNWRITTEN_REGISTER,
        UNWRITTEN_LANE,
        UNWRITTEN_LDS,
        UNWRITTEN_LDS_IN_SOME_LANES,
        UNWRITTEN_CONDITION,
        USE_BEFORE_WAIT,
    ]);
}

#[test]
fn runs_that_stop() {
    assert_found_and_twin_clean(&[
        ENDLESS_LOOP,
        UNSIGNALLED_BARRIER,
        ABORT,
        ILLEGAL_DPP,
        LACKING_INSTRUCTION,
    ]);
}

#[test]
fn waves_that_write_one_value_or_use_atomics_do_not_race() {
    for target in ALL {
        let body = "v_mov_b32 v2, 0
            v_mov_b32 v3, 1
            ds_write_b32 v2, v2
            wait
            barrier
            ds_add_u32 v2, v3
            wait
            barrier
            ds_read_b32 v3, v2
            wait
            global_store_dword v1, v3, s[6:7]";
        let block = 3 * default_lanes(target);
        let launch = Launch {
            block,
            ..Launch::default()
        };
        let result = launch.result(&kernel_with_arguments(target, body), "");
        assert_eq!(result[..block], vec![block as u32; block]);
    }
}
