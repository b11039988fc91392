//! The references for integer instructions, computed exactly in 128 bits.

use super::{Expected, Inputs, width};

/// The value of some bits as a type such as `i24` or `u16`.
pub fn integer(bits: u64, kind: &str) -> i128 {
    let unused = 128 - width(kind);
    let high = u128::from(bits) << unused;
    if kind.starts_with('i') {
        high as i128 >> unused
    } else {
        (high >> unused) as i128
    }
}

pub fn holds<T: PartialOrd>(test: &str, a: T, b: T) -> Option<bool> {
    let order = a.partial_cmp(&b);
    Some(match test {
        "f" => false,
        "t" | "tru" => true,
        "eq" => a == b,
        "ne" | "neq" => a != b,
        "lg" => order.is_some_and(|order| order.is_ne()),
        "lt" => a < b,
        "le" => a <= b,
        "gt" => a > b,
        "ge" => a >= b,
        "o" => order.is_some(),
        "u" => order.is_none(),
        _ => !holds(test.strip_prefix('n')?, a, b)?,
    })
}

fn logic(name: &str, a: i128, b: i128) -> Option<i128> {
    Some(match name {
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "nand" => !(a & b),
        "nor" => !(a | b),
        "xnor" => !(a ^ b),
        "andn1" | "and_not0" => !a & b,
        "andn2" | "and_not1" => a & !b,
        "orn1" | "or_not0" => !a | b,
        "orn2" | "or_not1" => a | !b,
        _ => return None,
    })
}

pub fn reference(stem: &str, types: &[&str], inputs: &Inputs) -> Option<Expected> {
    let kind = *types.last().unwrap_or(&"b32");
    let result = match *types.first().unwrap_or(&"b32") {
        _ if matches!(stem, "flbit" | "cls") => "i32",
        first => first,
    };
    let stem = stem.replace("_nc", "").replace("_legacy", "");
    let [a, b] = [0, 1].map(|index| integer(inputs.source(index), kind));
    if let Some(test) = ["cmp_", "cmpx_"]
        .iter()
        .find_map(|prefix| stem.strip_prefix(prefix))
    {
        return holds(test, a, b).map(Expected::flag);
    }
    if let Some(test) = stem.strip_prefix("cmpk_") {
        return holds(
            test,
            a,
            integer(inputs.source(1), &kind.replace("32", "16")),
        )
        .map(Expected::flag);
    }
    if let Some(bit) = stem.strip_prefix("bitcmp") {
        return Some(Expected::flag(
            (a >> (inputs.source(1) as u32 % width(kind)) & 1).to_string() == bit,
        ));
    }
    if let Some(name) = stem
        .strip_suffix("_saveexec")
        .or(stem.strip_suffix("_wrexec"))
    {
        let old = integer(inputs.exec, kind);
        let new = integer(logic(name, a, old)? as u64, kind);
        let saved = if stem.ends_with("_wrexec") { new } else { old };
        return Some(Expected {
            flag: Some(new != 0),
            exec: Some(inputs.exec ^ (old ^ new) as u64),
            ..Expected::bits(saved as u64, width(kind))
        });
    }
    let exact = arithmetic(&stem, kind, result, inputs).or_else(|| on_bits(&stem, kind, inputs))?;
    let kept = integer(exact as u64, result);
    let scc = |flag| inputs.is_scalar.then_some(flag);
    let flag = match stem.as_str() {
        "add" | "sub" if width(kind) == 64 => None,
        "add" | "sub" | "addk" | "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
            scc(kept != exact)
        }
        "mad" | "mad_co" if width(result) == 64 => Some(exact >> 64 & 1 == 1),
        _ if stem.contains("_co") || ["addc", "subb"].contains(&stem.as_str()) => {
            Some(kept != exact)
        }
        "min" => scc(a < b),
        "max" => scc(a >= b),
        "not" | "lshl" | "lshr" | "ashr" | "bfe" | "abs" | "absdiff" | "bcnt0" | "bcnt1"
        | "wqm" | "quadmask" => scc(kept != 0),
        _ => logic(&stem, a, b).and_then(|_| scc(kept != 0)),
    };
    Some(Expected {
        flag,
        ..Expected::bits(exact as u64, width(result))
    })
}

fn arithmetic(stem: &str, kind: &str, result: &str, inputs: &Inputs) -> Option<i128> {
    let [a, b, c] = [0, 1, 2].map(|index| integer(inputs.source(index), kind));
    let old = integer(inputs.old, kind);
    let short = integer(inputs.source(0), "i16");
    let flag = i128::from(inputs.flag);
    let choose = |if_set, if_clear| if inputs.flag { if_set } else { if_clear };
    let mut sorted = [a, b, c];
    sorted.sort_unstable();
    Some(match stem {
        "mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" | "sext" => a,
        "movk" => short,
        "cmov" => choose(a, old),
        "cmovk" => choose(short, old),
        "cselect" => choose(a, b),
        "cndmask" => choose(b, a),
        "add" | "add_co" => a + b,
        "addk" | "addk_co" => old + short,
        "addc" | "addc_co" | "add_co_ci" => a + b + flag,
        "sub" | "sub_co" => a - b,
        "subrev" | "subrev_co" => b - a,
        "subb" | "subb_co" | "sub_co_ci" => a - b - flag,
        "subbrev_co" | "subrev_co_ci" => b - a - flag,
        "mul" | "mul_lo" => a.wrapping_mul(b),
        "mulk" => old * short,
        "mul_hi" => (a * b) >> 32,
        "mad" | "mad_co" => a * b + integer(inputs.source(2), result),
        "add3" => a + b + c,
        "xad" => (a ^ b) + c,
        "add_lshl" => (a + b) << (c & 31),
        "lshl_add" => (a << (b & if width(kind) == 64 { 7 } else { 31 })) + c,
        "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
            (a << stem[4..5].parse::<u32>().ok()?) + b
        }
        "abs" => a.abs(),
        "absdiff" => integer((a - b) as u64, kind).abs(),
        "min" => a.min(b),
        "max" => a.max(b),
        "min3" => sorted[0],
        "med3" => sorted[1],
        "max3" => sorted[2],
        "minmax" => a.min(b).max(c),
        "maxmin" => a.max(b).min(c),
        _ if stem.starts_with("dot") => {
            let kind = kind.replace("iu", "u");
            let part = |source, shift| integer(inputs.source(source) >> shift, &kind);
            let products: i128 = (0..32)
                .step_by(width(&kind) as usize)
                .map(|shift| part(0, shift) * part(1, shift))
                .sum();
            products
                + i128::from(if stem.ends_with('c') {
                    inputs.old
                } else {
                    inputs.source(2)
                })
        }
        _ => return None,
    })
}

fn on_bits(stem: &str, kind: &str, inputs: &Inputs) -> Option<i128> {
    let [a, b, c] = [0, 1, 2].map(|index| integer(inputs.source(index), kind));
    let old = integer(inputs.old, kind);
    let bits = i128::from(width(kind));
    let count = |source: usize| i128::from(inputs.source(source) as u32) % bits;
    let bit = |number: i128| a >> number & 1;
    let from_bits = |length: i128, bit_at: &dyn Fn(i128) -> bool| {
        (0..length)
            .map(|number| i128::from(bit_at(number)) << number)
            .sum::<i128>()
    };
    let first_where =
        |found: &dyn Fn(i128) -> bool| (0..bits).find(|&number| found(number)).unwrap_or(-1);
    let extract = |offset: i128, length: i128| match length.min(bits) {
        0 => 0,
        length => integer((a >> offset) as u64, &format!("{}{length}", &kind[..1])),
    };
    Some(match stem {
        "not" => !a,
        "or3" => a | b | c,
        "xor3" => a ^ b ^ c,
        "and_or" => a & b | c,
        "bfi" => a & b | !a & c,
        "bitop3" => from_bits(bits, &|number| {
            0x6c >> (4 * bit(number) + 2 * (b >> number & 1) + (c >> number & 1)) & 1 == 1
        }),
        "lshl" => a << count(1),
        "lshr" | "ashr" => a >> count(1),
        "lshlrev" => b << count(0),
        "lshrrev" | "ashrrev" => b >> count(0),
        "lshl_or" => a << count(1) | c,
        "alignbit" => (a << 32 | b) >> (c & 31),
        "alignbyte" => (a << 32 | b) >> (8 * (c & 3)),
        "bfe" if inputs.is_scalar => extract(count(1), i128::from(inputs.source(1) >> 16 & 127)),
        "bfe" => extract(count(1), count(2)),
        "bfm" => ((1 << count(0)) - 1) << count(1),
        "brev" | "bfrev" => from_bits(bits, &|number| bit(bits - 1 - number) == 1),
        "bitreplicate" => from_bits(64, &|number| bit(number / 2) == 1),
        "bitset0" => old & !(1 << count(0)),
        "bitset1" => old | 1 << count(0),
        "wqm" => from_bits(bits, &|number| a >> (number / 4 * 4) & 15 != 0),
        "quadmask" => from_bits(bits / 4, &|number| a >> (4 * number) & 15 != 0),
        "bcnt0" => bits - i128::from(a.count_ones()),
        "bcnt1" | "bcnt" => i128::from(a.count_ones()) + b,
        "ff0" => first_where(&|number| bit(number) == 0),
        "ff1" | "ffbl" | "ctz" => first_where(&|number| bit(number) == 1),
        // With a sign these count the bits that repeat it, and without one the zeros.
        "flbit" | "ffbh" | "clz" | "cls" => {
            first_where(&|number| bit(bits - 1 - number) != i128::from(a < 0))
        }
        "mbcnt_lo" => {
            b + (0..inputs.lane.min(32))
                .map(|lane| bit(lane.into()))
                .sum::<i128>()
        }
        "mbcnt_hi" => {
            b + (32..inputs.lane.max(32))
                .map(|lane| bit((lane - 32).into()))
                .sum::<i128>()
        }
        "perm" => from_bits(32, &|number| match c >> (number / 8 * 8) & 255 {
            selector @ 0..8 => (a << 32 | b) >> (8 * selector + number % 8) & 1 == 1,
            selector @ 8..12 => (a << 32 | b) >> (16 * (selector - 8) + 15) & 1 == 1,
            selector => selector > 12,
        }),
        "pack_ll" | "pack_lh" | "pack_hl" | "pack_hh" => {
            let half = |source: usize| {
                inputs.source(source)
                    >> if &stem[5 + source..][..1] == "h" {
                        16
                    } else {
                        0
                    }
                    & 0xffff
            };
            (half(0) | half(1) << 16).into()
        }
        _ => logic(stem, a, b)?,
    })
}
