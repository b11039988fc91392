//! Loads, stores and atomics in each address space. Each lane has a cell of 16 bytes there.

use super::rows::{Lane, Table, low, signed};
use super::{default_lanes, is_gfx12};
use crate::code::{ALL, CDNA};

const SPACES: [&str; 5] = ["global", "flat", "buffer", "scratch", "ds"];

/// The names in memory and in LDS, the bits that are moved, and whether they have a sign.
const LOADS: [(&str, &str, u32, bool); 8] = [
    ("ubyte", "u8", 8, false),
    ("sbyte", "i8", 8, true),
    ("ushort", "u16", 16, false),
    ("sshort", "i16", 16, true),
    ("dword", "b32", 32, false),
    ("dwordx2", "b64", 64, false),
    ("dwordx3", "b96", 96, false),
    ("dwordx4", "b128", 128, false),
];

fn registers(first: u32, bits: u32) -> String {
    format!("v[{first}:{}]", first + bits.div_ceil(32) - 1)
}

fn spaces_of(target: &str) -> impl Iterator<Item = &'static str> {
    // The scratch memory of gfx90a needs a set-up that compiled code is tested with.
    SPACES
        .into_iter()
        .filter(move |&space| space != "scratch" || target != "gfx90a")
}

fn load(space: &str, name: &str, lds_name: &str, into: &str) -> String {
    match space {
        "global" => format!("global_load_{name} {into}, v2, s[10:11]"),
        "flat" => format!("flat_load_{name} {into}, v[16:17]"),
        "buffer" => format!("buffer_load_{name} {into}, v2, s[12:15], s16 offen"),
        "scratch" => format!("scratch_load_{name} {into}, off, s16 offset:16"),
        _ => format!("ds_read_{lds_name} {into}, v2"),
    }
}

fn store(space: &str, name: &str, lds_name: &str, from: &str) -> String {
    match space {
        "global" => format!("global_store_{name} v2, {from}, s[10:11]"),
        "flat" => format!("flat_store_{name} v[16:17], {from}"),
        "buffer" => format!("buffer_store_{name} {from}, v2, s[12:15], s16 offen"),
        "scratch" => format!("scratch_store_{name} off, {from}, s16 offset:16"),
        _ => format!("ds_write_{lds_name} v2, {from}"),
    }
}

/// Fills the cell before `code`, and reads it back afterwards.
fn on_cell(space: &str, code: &str) -> String {
    let fill = store(space, "dwordx4", "b128", "v[12:15]");
    let read = load(space, "dwordx4", "b128", "v[12:15]");
    format!("{fill}\nwait\n{code}\nwait\n{read}")
}

fn table_with_addresses(target: &'static str) -> Table {
    let mut table = Table::new(target, default_lanes(target));
    let flags = if CDNA.contains(&target) {
        0x20000
    } else {
        0x3100_4000
    };
    let set_up = format!(
        "v_add_nc_u32 v16, s10, v2
        v_mov_b32 v17, s11
        s_mov_b64 s[12:13], s[10:11]
        s_mov_b32 s14, 1024
        s_mov_b32 s15, {flags}
        s_mov_b32 s16, 0"
    );
    let add = if CDNA.contains(&target) {
        "v_add_u32"
    } else {
        "v_add_nc_u32"
    };
    table.add(&set_up.replace("v_add_nc_u32", add), |lane, all| all[lane]);
    table
}

fn extended(cell: u128, bits: u32, has_sign: bool) -> u128 {
    if has_sign {
        signed(cell, bits) as u128
    } else {
        low(cell, bits)
    }
}

fn add_loads(table: &mut Table, space: &str) {
    for (name, lds_name, bits, has_sign) in LOADS {
        let code = load(space, name, lds_name, &registers(4, bits));
        table.add(&on_cell(space, &code), |lane, all| {
            all[lane].with_result(extended(all[lane].cell, bits, has_sign), bits.max(32))
        });
    }
    // With ECC in its registers a GPU writes whole words, as LLVM's `d16PreservesUnusedBits` says.
    let keeps_other_half = !CDNA.contains(&table.target);
    for (name, lds_name, bits, has_sign) in [LOADS[0], LOADS[1], ("short", "u16", 16, false)] {
        for (half, shift) in [("d16", 0), ("d16_hi", 16)] {
            let code = load(
                space,
                &format!("{name}_{half}"),
                &format!("{lds_name}_{half}"),
                "v4",
            );
            table.add(&on_cell(space, &code), |lane, all| {
                let own = all[lane];
                let loaded = low(extended(own.cell, bits, has_sign), 16) << shift;
                let kept = if keeps_other_half {
                    own.result & 0xffff_0000 >> shift
                } else {
                    0
                };
                own.with_result(loaded | kept, 32)
            });
        }
    }
}

fn add_stores(table: &mut Table, space: &str) {
    for (name, bits) in [
        ("byte", 8),
        ("short", 16),
        ("dword", 32),
        ("dwordx2", 64),
        ("dwordx3", 96),
        ("dwordx4", 128),
    ] {
        let code = store(space, name, &format!("b{bits}"), &registers(8, bits));
        table.add(&on_cell(space, &code), |lane, all| {
            all[lane].with_cell(all[lane].data, bits)
        });
        if bits < 32 {
            let code = store(
                space,
                &format!("{name}_d16_hi"),
                &format!("b{bits}_d16_hi"),
                "v8",
            );
            table.add(&on_cell(space, &code), |lane, all| {
                all[lane].with_cell(all[lane].data >> 16, bits)
            });
        }
    }
}

#[test]
fn loads_and_stores() {
    for target in ALL {
        let mut table = table_with_addresses(target);
        for space in spaces_of(target) {
            add_loads(&mut table, space);
            add_stores(&mut table, space);
        }
        table.assert();
    }
}

#[test]
fn accesses_with_two_addresses_and_scalar_loads() {
    for target in ALL {
        let mut table = table_with_addresses(target);
        let swapped = |value: u128| value.rotate_left(64);
        table.add(
            &on_cell("ds", "ds_read2_b64 v[4:7], v2 offset0:1"),
            |lane, all| all[lane].with_result(swapped(all[lane].cell), 128),
        );
        table.add(
            &on_cell("ds", "ds_read2_b32 v[4:5], v2 offset0:2 offset1:3"),
            |lane, all| all[lane].with_result(all[lane].cell >> 64, 64),
        );
        table.add(
            &on_cell("ds", "ds_write2_b64 v2, v[8:9], v[10:11] offset0:1"),
            |lane, all| all[lane].with_cell(swapped(all[lane].data), 128),
        );
        table.add(
            "ds_write2st64_b32 v2, v8, v9 offset0:4 offset1:8
            ds_read_b32 v4, v2 offset:1024
            ds_read2st64_b32 v[6:7], v2 offset0:4 offset1:8
            ds_read_b32 v5, v2 offset:2048",
            |lane, all| {
                all[lane].with_result(low(all[lane].data, 64) << 64 | low(all[lane].data, 64), 128)
            },
        );
        for (name, last) in [
            ("dword", 32),
            ("dwordx2", 33),
            ("dwordx4", 35),
            ("dwordx8", 39),
            ("dwordx16", 47),
        ] {
            let code =
                format!("s_load_{name} s[32:{last}], s[4:5], 48\nwait\nv_mov_b32 v4, s{last}");
            table.add(&code, |lane, all| {
                let parts = [all[1].result, all[1].data, all[1].cell, all[2].result];
                let word = last - 32;
                all[lane].with_result(parts[word / 4] >> (word % 4 * 32), 32)
            });
        }
        table.assert();
    }
}

#[test]
fn a_buffer_is_checked_by_word_with_its_scalar_offset() {
    for target in CDNA {
        let mut table = table_with_addresses(target);
        let code = "s_mov_b32 s14, 42\ns_mov_b32 s17, 16
            buffer_load_dwordx4 v[4:7], v2, s[12:15], s17 offen";
        table.add(&on_cell("global", code), |lane, all| {
            let result = match lane {
                0 => all[1].cell,
                1 => low(all[2].cell, 64),
                _ => 0,
            };
            all[lane].with_result(result, 128)
        });
        table.assert();
    }
}

fn updated(name: &str, old: u128, data: u128, second: u128, bits: u32) -> u128 {
    let by_sign = |value: &u128| signed(*value, bits);
    match name {
        "add" => old + data,
        "sub" => old.wrapping_sub(data),
        "rsub" => data.wrapping_sub(old),
        "inc" if old >= data => 0,
        "inc" => old + 1,
        "dec" if old == 0 || old > data => data,
        "dec" => old - 1,
        "smin" => std::cmp::min_by_key(old, data, by_sign),
        "smax" => std::cmp::max_by_key(old, data, by_sign),
        "umin" => old.min(data),
        "umax" => old.max(data),
        "and" => old & data,
        "or" => old | data,
        "xor" => old ^ data,
        "mskor" => old & !data | second,
        "swap" => data,
        "cmpswap" | "cmpstore" if old == second => data,
        "cmpst" if old == data => second,
        _ => old,
    }
}

fn after_atomic(name: &str, own: Lane, bits: u32) -> Lane {
    let [old, data, second] = [own.cell, own.data, own.data >> bits].map(|value| low(value, bits));
    own.with_cell(updated(name, old, data, second, bits), bits)
}

fn add_memory_atomics(table: &mut Table, bits: u32) {
    let returning = match table.target {
        "gfx942" | "gfx950" => "sc0",
        target if is_gfx12(target) => "th:TH_ATOMIC_RETURN",
        _ => "glc",
    };
    let result = registers(4, bits);
    for name in "add sub inc dec smin smax umin umax and or xor swap cmpswap".split(' ') {
        let data = registers(8, if name == "cmpswap" { 2 * bits } else { bits });
        let atomic = format!("atomic_{name}{}", if bits == 64 { "_x2" } else { "" });
        for code in [
            format!("global_{atomic} {result}, v2, {data}, s[10:11] {returning}"),
            format!("flat_{atomic} {result}, v[16:17], {data} {returning}"),
        ] {
            table.add(&on_cell("global", &code), |lane, all| {
                after_atomic(name, all[lane], bits).with_result(all[lane].cell, bits)
            });
        }
        let code = format!("buffer_{atomic} {data}, v2, s[12:15], s16 offen");
        table.add(&on_cell("global", &code), |lane, all| {
            after_atomic(name, all[lane], bits)
        });
    }
}

fn add_lds_atomics(table: &mut Table, bits: u32) {
    let compare = if CDNA.contains(&table.target) {
        "cmpst"
    } else {
        "cmpstore"
    };
    let [result, data, second] = [4, 8, 8 + bits / 32].map(|first| registers(first, bits));
    for name in "add sub rsub inc dec smin smax umin umax and or xor mskor swap"
        .split(' ')
        .chain([compare])
    {
        let (stem, kind) = match name {
            "smin" | "smax" => (&name[1..], 'i'),
            "umin" | "umax" => (&name[1..], 'u'),
            "add" | "sub" | "rsub" | "inc" | "dec" => (name, 'u'),
            "swap" => ("wrxchg", 'b'),
            _ => (name, 'b'),
        };
        let mut operands = format!("v2, {data}");
        if name == compare || name == "mskor" {
            operands += &format!(", {second}");
        }
        let code = format!("ds_{stem}_rtn_{kind}{bits} {result}, {operands}");
        table.add(&on_cell("ds", &code), |lane, all| {
            after_atomic(name, all[lane], bits).with_result(all[lane].cell, bits)
        });
        if name != "swap" {
            let code = format!("ds_{stem}_{kind}{bits} {operands}");
            table.add(&on_cell("ds", &code), |lane, all| {
                after_atomic(name, all[lane], bits)
            });
        }
    }
}

#[test]
fn integer_atomics() {
    for target in ALL {
        let mut table = table_with_addresses(target);
        for bits in [32, 64] {
            add_memory_atomics(&mut table, bits);
            add_lds_atomics(&mut table, bits);
        }
        table.assert();
    }
}

/// Random bits would give NaNs, whose payloads the host treats differently.
fn with_plain_floats(table: &mut Table, encode: impl Fn(f64) -> u128, bits: u32) {
    for (number, lane) in table.inputs.iter_mut().enumerate() {
        let pair = |value: f64| encode(value) | encode(value * 2.0) << bits;
        lane.cell = pair(number as f64 - 7.0);
        lane.data = pair(3.5 - number as f64 / 2.0);
    }
}

#[test]
fn float_atomics() {
    type Encode = fn(f64) -> u128;
    let kinds: [(&str, u32, Encode); 4] = [
        ("f32", 32, |value| (value as f32).to_bits().into()),
        ("f64", 64, |value| value.to_bits().into()),
        ("f16", 16, |value| {
            half::f16::from_f64(value).to_bits().into()
        }),
        ("bf16", 16, |value| {
            half::bf16::from_f64(value).to_bits().into()
        }),
    ];
    for (kind, bits, encode) in kinds {
        let mut table = Table::new("gfx942", 64);
        with_plain_floats(&mut table, encode, bits);
        let data = registers(8, bits);
        for name in ["add", "min", "max", "pk_add"] {
            if (name == "pk_add") != (bits == 16) {
                continue;
            }
            let expected = |lane: usize, all: &[Lane]| {
                let [old, new] = [lane as f64 - 7.0, 3.5 - lane as f64 / 2.0];
                let value = match name {
                    "min" => old.min(new),
                    "max" => old.max(new),
                    _ => old + new,
                };
                all[lane].with_cell(encode(value) | encode(value * 2.0) << bits, bits.max(32))
            };
            table.add(
                &on_cell("ds", &format!("ds_{name}_{kind} v2, {data}")),
                expected,
            );
            if kind != "f32" || name == "add" {
                let code = format!("global_atomic_{name}_{kind} v2, {data}, s[10:11]");
                table.add(&on_cell("global", &code), expected);
            }
        }
        table.assert();
    }
}

#[test]
fn loads_into_lds_go_to_m0_and_the_lane() {
    for target in CDNA {
        let mut table = table_with_addresses(target);
        let mut loads = vec!["buffer_load_dword v2, s[12:15], s16 offen lds"];
        if *target != "gfx90a" {
            loads.push("global_load_lds_dword v2, s[10:11]");
        }
        for (index, load) in loads.into_iter().enumerate() {
            let start = 1024 * (index + 1);
            let code =
                format!("s_mov_b32 m0, {start}\n{load}\nwait\nds_read_b32 v4, v1 offset:{start}");
            table.add(&on_cell("global", &code), |lane, all| {
                all[lane].with_result(all[lane].cell, 32)
            });
        }
        table.assert();
    }
}
