//! Matrix instructions on small whole numbers. The layouts are the formulas of the ISA guides.

use super::{Launch, default_lanes, kernel_with_arguments};

/// A lane has this many words for each of A, B and C. The sparse indices are A's last word.
const WORDS: usize = 32;

/// The product of the name `side`x`side`x`depth`, for each of `blocks`.
struct Product {
    code: String,
    side: usize,
    depth: usize,
    blocks: usize,
    factors: [&'static str; 2],
    result: &'static str,
}

fn bits_of(kind: &str) -> usize {
    kind.trim_start_matches(char::is_alphabetic)
        .parse()
        .unwrap()
}

/// `value` is ±1, ±2 or ±3 for a narrow float.
fn encode(value: i32, kind: &str, target: &str) -> u64 {
    let fnuz = u64::from(target == "gfx942");
    let (mantissa_bits, bias) = match kind {
        "f64" => return f64::from(value).to_bits(),
        "f32" => return (value as f32).to_bits().into(),
        "f16" => return half::f16::from_f32(value as f32).to_bits().into(),
        "bf16" => return half::bf16::from_f32(value as f32).to_bits().into(),
        "fp8" => (3, 7 + fnuz),
        "bf8" => (2, 15 + fnuz),
        "fp6" => (3, 1),
        "bf6" => (2, 3),
        "fp4" => (1, 1),
        _ => return value as u64,
    };
    let size = u64::from(value.unsigned_abs());
    let exponent = bias + size / 2;
    let sign = u64::from(value < 0) << (bits_of(kind) - 1);
    sign | exponent << mantissa_bits | u64::from(size == 3) << (mantissa_bits - 1)
}

/// An element's lane, and its number among that lane's elements.
struct Place {
    lane: usize,
    item: usize,
}

fn put(words: &mut [u32], place: &Place, bits: usize, value: u64) {
    for bit in 0..bits {
        let number = place.item * bits + bit;
        let word = &mut words[place.lane * WORDS + number / 32];
        *word |= ((value >> bit) as u32 & 1) << (number % 32);
    }
}

impl Product {
    fn is_sparse(&self) -> bool {
        self.code.contains("smfmac")
    }

    fn factor_places(
        &self,
        target: &str,
        kind: &str,
        block: usize,
        row: usize,
        k: usize,
    ) -> Vec<Place> {
        if target == "gfx1100" {
            return vec![
                Place { lane: row, item: k },
                Place {
                    lane: row + 16,
                    item: k,
                },
            ];
        }
        let groups = default_lanes(target) / (self.side * self.blocks);
        let items = self.depth / groups;
        // Beside a narrower type it shows that these come in two halves of K.
        let run = if self.code.contains("f8f6f4") && bits_of(kind) == 8 {
            16
        } else {
            items
        };
        let lane = row + self.side * (block + self.blocks * (k / run % groups));
        vec![Place {
            lane,
            item: k / (run * groups) * run + k % run,
        }]
    }

    fn result_place(&self, target: &str, block: usize, row: usize, column: usize) -> Place {
        let side = self.side;
        match target {
            "gfx1100" => {
                return Place {
                    lane: column + 16 * (row % 2),
                    item: row / 2 * 32 / bits_of(self.result),
                };
            }
            "gfx1201" => {
                return Place {
                    lane: column + 16 * (row / 8),
                    item: row % 8,
                };
            }
            _ if self.result == "f64" => {
                return Place {
                    lane: column + 16 * (row % 4) + 4 * block,
                    item: row / 4,
                };
            }
            _ => {}
        }
        let blocks_at_once = 64usize.div_ceil(side * side / 4);
        let rows_at_once = 64 / blocks_at_once / side;
        let row_groups = side / (4 * rows_at_once);
        Place {
            lane: column
                + side * (row / 4 % rows_at_once + rows_at_once * (block % blocks_at_once)),
            item: row % 4 + 4 * (row / (4 * rows_at_once) + row_groups * (block / blocks_at_once)),
        }
    }

    /// Returns the words of A, B and C, and those of D.
    fn words(&self, target: &str) -> (Vec<u32>, Vec<u32>) {
        let mut rng = fastrand::Rng::with_seed(5);
        let mut inputs = [(); 3].map(|()| vec![0; 64 * WORDS]);
        let mut result = vec![0; 64 * WORDS];
        for block in 0..self.blocks {
            let mut values = [(); 2].map(|()| vec![vec![0; self.depth]; self.side]);
            for (factor, kind) in self.factors.into_iter().enumerate() {
                for (row, values) in values[factor].iter_mut().enumerate() {
                    for (k, value) in values.iter_mut().enumerate() {
                        let is_packed = factor == 0 && self.is_sparse();
                        // Of each four the row keeps two: the even ones, or the odd ones.
                        if is_packed && (k + row + k / 4) % 2 == 1 {
                            continue;
                        }
                        *value = rng.i32(1..=3) * if rng.bool() { 1 } else { -1 };
                        for mut place in self.factor_places(target, kind, block, row, k) {
                            if is_packed {
                                place.item /= 2;
                                let index = Place {
                                    item: (WORDS - 1) * 16 + place.item,
                                    ..place
                                };
                                put(&mut inputs[0], &index, 2, k as u64 % 4);
                            }
                            put(
                                &mut inputs[factor],
                                &place,
                                bits_of(kind),
                                encode(*value, kind, target),
                            );
                        }
                    }
                }
            }
            for (row, a) in values[0].iter().enumerate() {
                for (column, b) in values[1].iter().enumerate() {
                    let addend = rng.i32(-9..=9);
                    let mut sum: i32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
                    if self.code.contains("scale") {
                        sum *= 8;
                    }
                    let place = self.result_place(target, block, row, column);
                    let bits = bits_of(self.result);
                    put(
                        &mut inputs[2],
                        &place,
                        bits,
                        encode(addend, self.result, target),
                    );
                    put(
                        &mut result,
                        &place,
                        bits,
                        encode(sum + addend, self.result, target),
                    );
                }
            }
        }
        (inputs.concat(), result)
    }

    /// `name` ends in the types of the factors, and `flags` in those of a mixed format.
    fn new(target: &str, name: &'static str, flags: &'static str) -> Self {
        let words: Vec<&str> = name.split('_').collect();
        let at = words
            .iter()
            .position(|word| word.matches('x').count() >= 2)
            .unwrap();
        let shape: Vec<usize> = words[at]
            .split('x')
            .map(|side| side.parse().unwrap())
            .collect();
        let blocks = words[at + 1]
            .strip_suffix('b')
            .map_or(1, |count| count.parse().unwrap());
        let mut kinds: Vec<&str> = words[at + 1 + usize::from(blocks > 1)..].to_vec();
        if let Some((_, named)) = flags.split_once("// ") {
            kinds = named.split(' ').collect();
        }
        let factors = [kinds[0], kinds[kinds.len() - 1]]
            .map(|kind| if kind == "xf32" { "f32" } else { kind });
        let mut product = Self {
            code: name.to_owned(),
            side: shape[0],
            depth: shape[2],
            blocks,
            factors,
            result: words[at - 1],
        };
        let lanes = default_lanes(target);
        let copies = if target == "gfx1100" { 2 } else { 1 };
        let mut factor_words = factors
            .map(|kind| copies * blocks * shape[0] * shape[2] * bits_of(kind) / (32 * lanes));
        let result_bits = bits_of(product.result).max(16 * copies);
        let result = format!(
            "v[32:{}]",
            31 + blocks * shape[0] * shape[1] * result_bits / (32 * lanes)
        );
        let mut last = result.as_str();
        if product.is_sparse() {
            factor_words[0] /= 2;
            last = "v7";
        }
        product.code = format!(
            "{name} {result}, v[8:{}], v[16:{}], {last}{flags}",
            7 + factor_words[0],
            15 + factor_words[1]
        );
        product
    }
}

#[track_caller]
fn assert_products(target: &str, instructions: &[(&'static str, &'static str)]) {
    let table_bytes = 4 * 64 * WORDS;
    let mut body = "v_lshlrev_b32 v1, 7, v0\nv_mov_b32 v5, 128\nv_mov_b32 v6, 129\n".to_owned();
    let mut src = Vec::new();
    let mut expected = Vec::new();
    for (name, flags) in instructions {
        let product = Product::new(target, name, flags);
        body += "global_load_dword v7, v1, s[4:5] offset:124\n";
        for (first, count) in [(8, 8), (16, 8), (32, WORDS)] {
            for word in (0..count).step_by(4) {
                let register = first + word;
                body += &format!(
                    "global_load_dwordx4 v[{register}:{}], v1, s[4:5] offset:{}\n",
                    register + 3,
                    4 * word
                );
            }
            body += &format!("wait\ns_add_u32 s4, s4, {table_bytes}\ns_addc_u32 s5, s5, 0\n");
        }
        body += &format!("{}\n", product.code);
        for word in (0..WORDS).step_by(4) {
            body += &format!(
                "global_store_dwordx4 v1, v[{}:{}], s[6:7] offset:{}\n",
                32 + word,
                35 + word,
                4 * word
            );
        }
        body += &format!("s_add_u32 s6, s6, {table_bytes}\ns_addc_u32 s7, s7, 0\n");
        let (inputs, result) = product.words(target);
        src.extend(inputs);
        expected.push((name, result));
    }
    let dst = vec![0; 64 * WORDS * instructions.len()];
    let launch = Launch {
        block: default_lanes(target),
        src,
        dst,
        ..Launch::default()
    };
    let words = launch.result(&kernel_with_arguments(target, &body), "");
    let mut wrong = Vec::new();
    for ((name, wanted), got) in expected.iter().zip(words.chunks(64 * WORDS)) {
        if wanted != got {
            wrong.push(name);
        }
    }
    assert!(wrong.is_empty(), "{target}: {wrong:?}");
}

fn plain(names: &'static str) -> Vec<(&'static str, &'static str)> {
    names.split_whitespace().map(|name| (name, "")).collect()
}

#[test]
fn gfx942() {
    let names = "
        v_mfma_f32_32x32x1_2b_f32 v_mfma_f32_16x16x1_4b_f32 v_mfma_f32_4x4x1_16b_f32
        v_mfma_f32_32x32x2_f32 v_mfma_f32_16x16x4_f32
        v_mfma_f32_16x16x8_xf32 v_mfma_f32_32x32x4_xf32
        v_mfma_f32_32x32x4_2b_f16 v_mfma_f32_16x16x4_4b_f16 v_mfma_f32_4x4x4_16b_f16
        v_mfma_f32_32x32x8_f16 v_mfma_f32_16x16x16_f16
        v_mfma_f32_32x32x4_2b_bf16 v_mfma_f32_16x16x4_4b_bf16 v_mfma_f32_4x4x4_16b_bf16
        v_mfma_f32_32x32x8_bf16 v_mfma_f32_16x16x16_bf16
        v_mfma_i32_32x32x4_2b_i8 v_mfma_i32_16x16x4_4b_i8 v_mfma_i32_4x4x4_16b_i8
        v_mfma_i32_32x32x16_i8 v_mfma_i32_16x16x32_i8
        v_mfma_f64_16x16x4_f64 v_mfma_f64_4x4x4_4b_f64
        v_mfma_f32_16x16x32_fp8_fp8 v_mfma_f32_16x16x32_fp8_bf8 v_mfma_f32_16x16x32_bf8_fp8
        v_mfma_f32_16x16x32_bf8_bf8 v_mfma_f32_32x32x16_fp8_fp8 v_mfma_f32_32x32x16_fp8_bf8
        v_mfma_f32_32x32x16_bf8_fp8 v_mfma_f32_32x32x16_bf8_bf8
        v_smfmac_f32_16x16x32_f16 v_smfmac_f32_32x32x16_f16
        v_smfmac_f32_16x16x32_bf16 v_smfmac_f32_32x32x16_bf16
        v_smfmac_i32_16x16x64_i8 v_smfmac_i32_32x32x32_i8
        v_smfmac_f32_16x16x64_fp8_fp8 v_smfmac_f32_16x16x64_fp8_bf8 v_smfmac_f32_16x16x64_bf8_fp8
        v_smfmac_f32_16x16x64_bf8_bf8 v_smfmac_f32_32x32x32_fp8_fp8 v_smfmac_f32_32x32x32_fp8_bf8
        v_smfmac_f32_32x32x32_bf8_fp8 v_smfmac_f32_32x32x32_bf8_bf8";
    assert_products("gfx942", &plain(names));
}

#[test]
fn gfx950() {
    let mut instructions = plain(
        "v_mfma_f32_16x16x32_f16 v_mfma_f32_32x32x16_f16 v_mfma_f32_16x16x32_bf16
        v_mfma_f32_32x32x16_bf16 v_mfma_i32_16x16x64_i8 v_mfma_i32_32x32x32_i8
        v_mfma_f32_16x16x32_fp8_bf8",
    );
    instructions.extend([
        ("v_mfma_f32_16x16x128_f8f6f4", " blgp:1 // fp8 bf8"),
        ("v_mfma_f32_16x16x128_f8f6f4", " cbsz:2 blgp:3 // fp6 bf6"),
        ("v_mfma_f32_32x32x64_f8f6f4", " cbsz:4 // fp4 fp8"),
        (
            "v_mfma_scale_f32_16x16x128_f8f6f4",
            ", v5, v6 cbsz:4 blgp:4 // fp4 fp4",
        ),
        ("v_mfma_scale_f32_32x32x64_f8f6f4", ", v5, v6 // fp8 fp8"),
    ]);
    assert_products("gfx950", &instructions);
}

#[test]
fn wmma() {
    let mut instructions = plain(
        "v_wmma_f32_16x16x16_f16 v_wmma_f32_16x16x16_bf16 v_wmma_f16_16x16x16_f16 \
         v_wmma_bf16_16x16x16_bf16",
    );
    instructions.extend([
        ("v_wmma_i32_16x16x16_iu8", " neg_lo:[1,1,0]"),
        ("v_wmma_i32_16x16x16_iu4", " neg_lo:[1,1,0]"),
    ]);
    assert_products("gfx1100", &instructions);
    instructions.pop();
    instructions.push(("v_wmma_i32_16x16x32_iu4", " neg_lo:[1,1,0]"));
    instructions.extend(plain(
        "v_wmma_f32_16x16x16_fp8_fp8 v_wmma_f32_16x16x16_fp8_bf8
        v_wmma_f32_16x16x16_bf8_fp8 v_wmma_f32_16x16x16_bf8_bf8",
    ));
    assert_products("gfx1201", &instructions);
}
