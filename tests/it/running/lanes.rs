//! Moves between lanes, and the modifiers of vector instructions.

use super::rows::{Lane, Table, signed};
use super::{Launch, default_lanes, kernel_with_arguments};
use crate::code::{ALL, CDNA};

/// v4 gets the v8 of the lane that `source` gives. A lane without a source keeps its v4.
fn add_move(table: &mut Table, code: &str, source: impl Fn(usize) -> Option<usize>) {
    table.add(code, |lane, all| match source(lane) {
        Some(source) => all[lane].with_result(all[source].data, 32),
        None => all[lane],
    });
}

fn add_dpp(table: &mut Table, control: &str, source: impl Fn(usize) -> Option<usize>) {
    add_move(table, &format!("v_mov_b32_dpp v4, v8 {control}"), source);
}

fn tables() -> Vec<Table> {
    let mut tables = vec![Table::new("gfx1100", 64), Table::new("gfx1201", 64)];
    tables.extend(
        ALL.iter()
            .map(|target| Table::new(target, default_lanes(target))),
    );
    tables
}

#[test]
fn dpp() {
    for mut table in tables() {
        let is_cdna = CDNA.contains(&table.target);
        let rows = &mut table;
        add_dpp(rows, "quad_perm:[2,0,3,3]", |lane| {
            Some(lane & !3 | [2, 0, 3, 3][lane % 4])
        });
        add_dpp(rows, "row_shl:3", |lane| {
            (lane % 16 < 13).then_some(lane + 3)
        });
        add_dpp(rows, "row_shr:3", |lane| (lane % 16 >= 3).then(|| lane - 3));
        add_dpp(rows, "row_ror:5", |lane| {
            Some(lane & !15 | ((lane + 11) % 16))
        });
        add_dpp(rows, "row_mirror", |lane| Some(lane ^ 15));
        add_dpp(rows, "row_half_mirror", |lane| Some(lane ^ 7));
        add_dpp(rows, "row_mirror row_mask:0x2 bank_mask:0x5", |lane| {
            (lane / 16 == 1 && lane / 4 % 2 == 0).then_some(lane ^ 15)
        });
        rows.add(
            "v_xor_b32_dpp v4, v8, v12 row_shr:1 bound_ctrl:1",
            |lane, all| {
                let moved = if lane % 16 == 0 {
                    0
                } else {
                    all[lane - 1].data
                };
                all[lane].with_result(moved ^ all[lane].cell, 32)
            },
        );
        if is_cdna {
            add_dpp(rows, "wave_shl:1", |lane| (lane < 63).then_some(lane + 1));
            add_dpp(rows, "wave_shr:1", |lane| lane.checked_sub(1));
            add_dpp(rows, "wave_rol:1", |lane| Some((lane + 1) % 64));
            add_dpp(rows, "wave_ror:1", |lane| Some((lane + 63) % 64));
            add_dpp(rows, "row_bcast:15 row_mask:0xa", |lane| {
                (lane / 16 % 2 == 1).then(|| (lane & !15) - 1)
            });
            add_dpp(rows, "row_bcast:31 row_mask:0xc", |lane| {
                (lane >= 32).then_some(31)
            });
            add_dpp(rows, "row_newbcast:9", |lane| Some(lane & !15 | 9));
        } else {
            add_dpp(rows, "row_share:9", |lane| Some(lane & !15 | 9));
            let vcc = if rows.inputs.len() == 32 {
                "vcc_lo"
            } else {
                "vcc"
            };
            let compare =
                format!("v_cmp_lt_u32 {vcc}, v8, v12 row_mirror\nv_cndmask_b32 v4, 0, 1, {vcc}");
            rows.add(&compare, |lane, all| {
                let is_less = (all[lane ^ 15].data as u32) < all[lane].cell as u32;
                all[lane].with_result(is_less.into(), 32)
            });
            add_dpp(rows, "row_xmask:6", |lane| Some(lane ^ 6));
            add_dpp(rows, "dpp8:[7,6,5,4,3,2,1,0]", |lane| Some(lane ^ 7));
        }
        table.assert();
    }
}

#[test]
fn lane_operations() {
    for mut table in tables() {
        let lanes = table.inputs.len();
        let is_cdna = CDNA.contains(&table.target);
        let rows = &mut table;
        add_move(
            rows,
            "v_readlane_b32 s20, v8, 19\nv_mov_b32 v4, s20",
            |_| Some(19),
        );
        add_move(
            rows,
            "v_readlane_b32 s20, v8, 3\nv_writelane_b32 v4, s20, 30",
            |lane| (lane == 30).then_some(3),
        );
        add_move(
            rows,
            "s_mov_b64 exec, 48\nv_readfirstlane_b32 s20, v8\nv_mov_b32 v4, s20",
            |lane| (lane == 4 || lane == 5).then_some(4),
        );
        add_move(
            rows,
            "v_xor_b32 v16, 20, v1\nds_bpermute_b32 v4, v16, v8",
            |lane| Some(lane ^ 5),
        );
        add_move(
            rows,
            "v_xor_b32 v16, 20, v1\nds_permute_b32 v4, v16, v8",
            |lane| Some(lane ^ 5),
        );
        add_move(
            rows,
            "ds_swizzle_b32 v4, v8 offset:swizzle(SWAP,4)",
            |lane| Some(lane ^ 4),
        );
        add_move(
            rows,
            "ds_swizzle_b32 v4, v8 offset:swizzle(BROADCAST,8,2)",
            |lane| Some(lane & !7 | 2),
        );
        add_move(
            rows,
            "ds_swizzle_b32 v4, v8 offset:swizzle(QUAD_PERM,1,1,0,2)",
            |lane| Some(lane & !3 | [1, 1, 0, 2][lane % 4]),
        );
        rows.add("v_swap_b32 v4, v12", |lane, all| {
            all[lane]
                .with_result(all[lane].cell, 32)
                .with_cell(all[lane].result, 32)
        });
        if is_cdna {
            add_move(rows, "ds_bpermute_b32 v4, v1, v8 offset:4", |lane| {
                Some((lane + 1) % 64)
            });
            add_move(
                rows,
                "s_mov_b32 s20, 2\ns_set_gpr_idx_on s20, gpr_idx(SRC0)\nv_mov_b32 v4, \
                 v6\ns_set_gpr_idx_off",
                Some,
            );
        } else {
            let selectors = "s_mov_b32 s20, 0x89abcdef\ns_mov_b32 s21, 0x01234567";
            add_move(
                rows,
                &format!("{selectors}\nv_permlane16_b32 v4, v8, s20, s21"),
                |lane| Some(lane ^ 15),
            );
            add_move(
                rows,
                &format!("{selectors}\nv_permlanex16_b32 v4, v8, s20, s21"),
                |lane| Some(lane ^ 31),
            );
            add_move(rows, "v_permlane64_b32 v4, v8", |lane| {
                (lanes == 64).then_some(lane ^ 32)
            });
            add_move(rows, "s_mov_b32 m0, 2\nv_movrels_b32 v4, v6", Some);
            add_move(rows, "s_mov_b32 m0, 2\nv_movreld_b32 v2, v8", Some);
        }
        if rows.target == "gfx950" {
            for size in [16, 32] {
                rows.add(
                    &format!("v_permlane{size}_swap_b32 v4, v12"),
                    |lane, all| {
                        if lane & size == 0 {
                            all[lane].with_cell(all[lane + size].result, 32)
                        } else {
                            all[lane].with_result(all[lane - size].cell, 32)
                        }
                    },
                );
            }
        }
        table.assert();
    }
}

#[test]
fn sdwa() {
    let mut table = Table::new("gfx942", 64);
    let code = "v_add_u32_sdwa v4, sext(v8), v12 dst_sel:DWORD src0_sel:BYTE_2 src1_sel:WORD_1";
    table.add(code, |lane, all| {
        let own = all[lane];
        let sum = signed(own.data >> 16, 8) + (own.cell >> 16 & 0xffff) as i128;
        own.with_result(sum as u128, 32)
    });
    type Placed = fn(Lane) -> u128;
    let placings: [(&str, Placed); 3] = [
        ("PAD", |own| (own.data & 0xff) << 8),
        ("SEXT", |own| (signed(own.data, 8) << 8) as u128),
        ("PRESERVE", |own| {
            own.result & !0xff00 | (own.data & 0xff) << 8
        }),
    ];
    for (unused, placed) in placings {
        let code = format!("v_mov_b32_sdwa v4, v8 dst_sel:BYTE_1 dst_unused:UNUSED_{unused}");
        table.add(&code, |lane, all| {
            all[lane].with_result(placed(all[lane]), 32)
        });
    }
    table.assert();
}

#[test]
fn modifiers() {
    for target in ALL {
        let mut table = Table::new(target, default_lanes(target));
        let a = |lane: usize| lane as f32 / 8.0 - 2.0;
        let b = |lane: usize| 1.5 - lane as f32 / 4.0;
        let single = |value: f32| u128::from(value.to_bits());
        let halves = |values: [f32; 2]| {
            let [low, high] = values.map(|value| u128::from(half::f16::from_f32(value).to_bits()));
            high << 16 | low
        };
        for (number, lane) in table.inputs.iter_mut().enumerate() {
            lane.data =
                halves([a(number), b(number)]) << 64 | single(b(number)) << 32 | single(a(number));
        }
        let mut add = |code: &str, word: &dyn Fn(f32, f32) -> u128| {
            table.add(code, |lane, all| {
                all[lane].with_result(word(a(lane), b(lane)), 32)
            });
        };
        add("v_add_f32 v4, -|v8|, |v9|", &|a, b| {
            single(b.abs() - a.abs())
        });
        add("v_sub_f32 v4, v8, v9 clamp", &|a, b| {
            single((a - b).clamp(0.0, 1.0))
        });
        add(
            "v_pk_add_f16 v4, v10, v10 op_sel:[1,0] op_sel_hi:[0,0] neg_lo:[0,1]",
            &|a, b| halves([b - a, a + a]),
        );
        add(
            "v_fma_mix_f32 v4, v10, v8, v10 op_sel:[1,0,0] op_sel_hi:[1,0,1]",
            &|a, b| single(b.mul_add(a, a)),
        );
        let subtract = if CDNA.contains(target) {
            "v_sub_u32"
        } else {
            "v_sub_nc_u32"
        };
        add(&format!("{subtract} v4, v8, v9 clamp"), &|a, b| {
            single(a).saturating_sub(single(b))
        });
        if !CDNA.contains(target) {
            // Both halves of a pair read their sources before either writes.
            table.add(
                "v_dual_mov_b32 v4, v5 :: v_dual_mov_b32 v5, v4",
                |lane, all| {
                    all[lane].with_result((all[lane].result as u64).rotate_left(32).into(), 64)
                },
            );
        }
        table.assert();
    }
}

/// LLVM folds a factor into `omod` only under these conditions, for this reason.
#[test]
fn omod_counts_only_without_ieee_mode_and_denormals() {
    for (ieee_mode, denormals, wanted) in [(0, 0, 6.0_f32), (1, 0, 3.0), (0, 3, 3.0)] {
        let body = format!(
            ".amdhsa_ieee_mode {ieee_mode}
            .amdhsa_float_denorm_mode_32 {denormals}
            v_add_f32 v2, 1.0, 2.0 mul:2
            global_store_dword v1, v2, s[6:7]"
        );
        let result = Launch::default().result(&kernel_with_arguments("gfx942", &body), "");
        assert_eq!(result[0], wanted.to_bits(), "{body}");
    }
}
