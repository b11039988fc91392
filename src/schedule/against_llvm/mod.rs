//! Compares our waits and wait states with those of LLVM's passes SIInsertWaitcnts,
//! GCNHazardRecognizer and AMDGPUWaitSGPRHazards. Both must put the same at the same place, so
//! nothing is missed, nothing is invented, and a fix satisfies LLVM.
//!
//! Every opcode is paired with one instruction of each class, in both orders and through each
//! operand. A seeded share of those pairs is run, or all with `WAVEBENCH_ALL_PAIRS=1`.

mod differences;
mod forms;
mod mir;
mod padding;
mod setup;

use std::collections::BTreeMap;

use forms::{Side, shared_file};
use mir::Form;
use setup::Setup;

/// By default one in this many opcodes is taken, and one in as many of their pairs.
const SHARE: usize = 6;
const CASES_AT_ONCE: usize = 4000;
const RUNS: usize = 1500;

/// One instruction of each class of producer and consumer, in the spelling of each target.
const CLASSES: &[&str] = &[
    "v_add_f32_e32 v0, s0, v0",
    "v_fma_f64 v[0:1], v[0:1], v[0:1], v[0:1]",
    "v_exp_f32_e32 v0, v0",
    "v_mov_b32_dpp v0, v0 quad_perm:[1,0,3,2]",
    "v_mov_b32_sdwa v0, v0 dst_sel:WORD_1 dst_unused:UNUSED_PAD",
    "v_mov_b16_e32 v0.h, v0.h",
    "v_dot4_u32_u8 v0, v0, v0, v0",
    "v_cmp_eq_u32_e32 vcc_lo, v0, v0",
    "v_cmpx_eq_u32_e32 vcc, v0, v0",
    "v_cmpx_eq_u32_e32 v0, v0",
    "v_cndmask_b32_e32 v0, v0, v0, vcc_lo",
    "v_readlane_b32 s0, v0, s0",
    "v_permlane16_b32 v0, v0, s0, 0",
    "v_permlane32_swap_b32_e32 v0, v0",
    "v_accvgpr_read_b32 v0, a0",
    "v_accvgpr_write_b32 a0, v0",
    "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[0:1], a[0:3]",
    "v_mfma_f32_32x32x2f32 a[0:15], a0, v0, a[0:15]",
    "v_mfma_f64_4x4x4f64 a[0:1], v[0:1], v[0:1], a[0:1]",
    "v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[0:3], v0",
    "v_wmma_f32_16x16x16_f16 v[0:7], v[0:7], v[0:7], v[0:7]",
    "v_wmma_f32_16x16x16_f16 v[0:7], v[0:3], v[0:3], v[0:7]",
    "v_wmma_f32_16x16x32_f16 v[0:7], v[0:7], v[0:7], v[0:7]",
    "s_mov_b32 s0, s0",
    "s_mov_b32 m0, 0",
    "s_setreg_b32 hwreg(1, 4, 2), s0",
    "s_getreg_b32 s0, hwreg(1, 4, 2)",
    "s_denorm_mode 0",
    "s_load_dword s0, s[0:1], 0",
    "ds_read_b32 v0, v0",
    "ds_write_b32 v0, a0",
    "global_load_dword v0, v0, s[0:1]",
    "global_load_short_d16 v0, v0, s[0:1]",
    "global_store_dwordx4 v0, v[0:3], s[0:1]",
    "flat_load_dword v0, v[0:1]",
    "buffer_load_dword v0, s[0:3], 0 offen lds",
];

/// Runs of these, in a seeded order, meet the hazards that take more than two instructions.
const PARTS_OF_RUNS: &[&str] = &[
    "v_add_f32_e32 v0, v1, v2",
    "v_add_f32_e32 v1, v2, v3",
    "v_add_f32_e32 v2, s0, v0",
    "v_add_f32_e32 v3, v0, v1",
    "v_add_f32_e32 v4, v5, v6",
    "v_add_f32_e32 v5, s2, v7",
    "v_exp_f32_e32 v0, v4",
    "v_exp_f32_e32 v9, v8",
    "v_nop",
    "v_cmp_eq_u32_e64 s[0:1], v1, v2",
    "v_cmp_eq_u32_e64 s0, v1, v2",
    "v_cmp_eq_u32_e32 vcc, v1, v2",
    "v_cmp_eq_u32_e32 vcc_lo, v1, v2",
    "v_cmpx_eq_u32_e32 v8, v8",
    "v_cndmask_b32_e64 v6, v7, v7, s[0:1]",
    "v_cndmask_b32_e64 v6, v7, v7, s0",
    "v_cndmask_b32_e32 v6, v7, v7, vcc",
    "v_cndmask_b32_e32 v6, v7, v7, vcc_lo",
    "v_permlane16_b32 v10, v10, 0, 0",
    "v_accvgpr_write_b32 a8, v8",
    "v_mfma_f64_4x4x4f64 a[0:1], v[20:21], v[20:21], a[2:3]",
    "v_wmma_f32_16x16x32_f16 v[0:7], v[16:23], v[16:23], v[24:31]",
    "s_mov_b64 exec, -1",
    "s_mov_b64 s[0:1], 0",
    "s_mov_b32 s2, s0",
    "s_mov_b32 s8, vcc_lo",
    "s_mov_b64 vcc, 0",
    "s_load_dword s12, s[10:11], 0",
    "s_load_dword s10, s[14:15], 0",
    "ds_write_b32 v8, v0",
    "ds_read_b32 v1, v8",
    "global_load_dword v2, v8, s[10:11]",
    "global_load_dword v8, v11, s[14:15]",
    "global_store_dword v8, v3, s[10:11]",
    "buffer_store_dword v4, off, s[16:19], 0",
];

fn compare(processor: &str) {
    let takes_all = std::env::var_os("WAVEBENCH_ALL_PAIRS").is_some();
    let share = if takes_all { 1 } else { SHARE };
    let mut wrong = BTreeMap::new();
    for setup in Setup::all_of(processor) {
        let classes =
            [Side::First, Side::Second].map(|side| forms::of_texts(&setup, side, CLASSES));
        let mut random = fastrand::Rng::with_seed(14);
        let mut samples = forms::every_opcode(&setup);
        samples.retain(|_| random.usize(..share) == 0);
        let opcodes =
            [Side::First, Side::Second].map(|side| forms::of_samples(&setup, side, &samples));
        let parts: Vec<String> = PARTS_OF_RUNS.iter().map(|&text| text.to_owned()).collect();
        let parts = mir::assemble(&setup, &parts);

        let mut cases = pairs(&opcodes[0], &classes[1]);
        cases.extend(pairs(&classes[0], &opcodes[1]));
        cases.retain(|_| random.usize(..share) == 0);
        cases.extend(pairs(&classes[0], &classes[1]));
        for _ in 0..RUNS {
            let length = random.usize(3..10);
            cases.push(
                (0..length)
                    .map(|_| &parts[random.usize(..parts.len())])
                    .collect(),
            );
        }
        cases.retain(|case| {
            case.iter()
                .all(|form| differences::is_checked(&form.ours, &setup))
        });

        let mut padded = 0;
        for some in cases.chunks(CASES_AT_ONCE) {
            for (case, theirs) in some.iter().zip(padding::llvms(&setup, some)) {
                let ours = padding::ours(&setup, case);
                padded += usize::from(!theirs.items.is_empty());
                if ours != theirs && !differences::is_known(&setup, case, &ours, &theirs) {
                    let end = 2.max(ours.before.max(theirs.before) + 1);
                    let texts: Vec<&str> =
                        case[..end].iter().map(|form| &*form.ours.text).collect();
                    let difference = format!("{setup}: ours {ours:?}, LLVM's {theirs:?}");
                    wrong.insert(texts.join(" / "), difference);
                }
            }
        }
        println!(
            "{setup}: {} cases, of which LLVM pads {padded}",
            cases.len()
        );
        assert!(padded > 300, "{setup}");
    }
    for (code, difference) in &wrong {
        println!("{difference}: {code}");
    }
    assert_eq!(wrong.len(), 0);
}

/// Pairs those that share an operand, and those that can meet only through VCC, EXEC or M0.
fn pairs<'a>(firsts: &'a [Form], seconds: &'a [Form]) -> Vec<Vec<&'a Form>> {
    let files: Vec<_> = seconds.iter().map(shared_file).collect();
    let mut pairs = Vec::new();
    for first in firsts {
        let file = shared_file(first);
        for (second, &other_file) in seconds.iter().zip(&files) {
            if file == other_file {
                pairs.push(vec![first, second]);
            }
        }
    }
    pairs
}

macro_rules! on_each {
    ($($processor:ident)*) => {
        $(#[test]
        fn $processor() {
            compare(stringify!($processor));
        })*
    };
}

on_each!(gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1151 gfx1200 gfx1250);
