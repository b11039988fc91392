//! Runs many short pieces of code in one launch, each on the same random registers.

use super::{Launch, kernel_with_arguments};

/// What a lane has in v[4:7], v[8:11] and v[12:15].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lane {
    pub result: u128,
    pub data: u128,
    pub cell: u128,
}

impl Lane {
    /// Replaces `bits` bits of the result from its lowest up.
    pub fn with_result(self, value: u128, bits: u32) -> Self {
        Self {
            result: spliced(self.result, value, bits),
            ..self
        }
    }

    pub fn with_cell(self, value: u128, bits: u32) -> Self {
        Self {
            cell: spliced(self.cell, value, bits),
            ..self
        }
    }
}

pub fn low(value: u128, bits: u32) -> u128 {
    value & u128::MAX >> (128 - bits)
}

pub fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

fn spliced(old: u128, new: u128, bits: u32) -> u128 {
    old ^ low(old ^ new, bits)
}

/// The code has 16 times the lane's number in v2, and 1 KiB of memory of its own at s[10:11].
pub struct Table {
    pub target: &'static str,
    pub inputs: Vec<Lane>,
    code: Vec<String>,
    expected: Vec<Vec<Lane>>,
}

const ROW_WORDS: usize = 64 * 12;

impl Table {
    pub fn new(target: &'static str, lanes: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut inputs = Vec::new();
        for lane in 0..lanes {
            let [result, data, mut cell] = [(); 3].map(|()| rng.u128(..));
            // A comparison must sometimes find its operands equal.
            match lane % 8 {
                0 => cell = data,
                1 => cell = data >> 32,
                2 => cell = data >> 64,
                3 => cell = 0,
                _ => {}
            }
            inputs.push(Lane { result, data, cell });
        }
        Self {
            target,
            inputs,
            code: Vec::new(),
            expected: Vec::new(),
        }
    }

    /// `expected` gives a lane's registers afterwards, from its number and those of all before.
    pub fn add(&mut self, code: &str, expected: impl Fn(usize, &[Lane]) -> Lane) {
        let lanes = 0..self.inputs.len();
        self.expected
            .push(lanes.map(|lane| expected(lane, &self.inputs)).collect());
        self.code.push(code.to_owned());
    }

    fn kernel(&self) -> String {
        let lanes = self.inputs.len();
        let mut body = format!(
            ".amdhsa_group_segment_fixed_size 4096
            v_lshlrev_b32 v2, 4, v0
            v_mul_u32_u24 v3, 48, v0
            s_add_u32 s10, s4, {}
            s_addc_u32 s11, s5, 0
            .amdhsa_private_segment_fixed_size 32
            .wavefront_size: {lanes}\n",
            4 * ROW_WORDS
        );
        if self.target.starts_with("gfx1") {
            body += &format!(".amdhsa_wavefront_size32 {}\n", u8::from(lanes == 32));
        }
        if self.target != "gfx90a" {
            body += ".amdhsa_enable_private_segment 1\n";
        }
        for code in &self.code {
            body += &format!(
                "global_load_dwordx4 v[4:7], v3, s[4:5]
                global_load_dwordx4 v[8:11], v3, s[4:5] offset:16
                global_load_dwordx4 v[12:15], v3, s[4:5] offset:32
                wait
                {code}
                wait
                s_mov_b64 exec, -1
                global_store_dwordx4 v3, v[4:7], s[6:7]
                global_store_dwordx4 v3, v[8:11], s[6:7] offset:16
                global_store_dwordx4 v3, v[12:15], s[6:7] offset:32
                s_add_u32 s6, s6, {}
                s_addc_u32 s7, s7, 0\n",
                4 * ROW_WORDS
            );
        }
        kernel_with_arguments(self.target, &body)
    }

    #[track_caller]
    pub fn assert(self) {
        let mut src = Vec::new();
        for lane in &self.inputs {
            for value in [lane.result, lane.data, lane.cell] {
                src.extend([0, 32, 64, 96].map(|shift| (value >> shift) as u32));
            }
        }
        src.resize(ROW_WORDS + 256, 0);
        let dst = vec![0; ROW_WORDS * self.code.len()];
        let launch = Launch {
            block: self.inputs.len(),
            src,
            dst,
            ..Launch::default()
        };
        let words = launch.result(&self.kernel(), "");
        let mut faults = Vec::new();
        for (index, row) in words.chunks(ROW_WORDS).enumerate() {
            let wanted = &self.expected[index];
            let got: Vec<Lane> = row.chunks(12).map(lane_of).collect();
            if let Some(lane) = (0..wanted.len()).find(|&lane| got[lane] != wanted[lane]) {
                let code = &self.code[index];
                faults.push(format!(
                    "{code}\nlane {lane}: {:x?}\nand not {:x?}",
                    got[lane], wanted[lane]
                ));
            }
        }
        assert!(
            faults.is_empty(),
            "{}:\n{}",
            self.target,
            faults.join("\n\n")
        );
    }
}

fn lane_of(words: &[u32]) -> Lane {
    let joined = |words: &[u32]| {
        words
            .iter()
            .rev()
            .fold(0, |all, &word| all << 32 | u128::from(word))
    };
    Lane {
        result: joined(&words[..4]),
        data: joined(&words[4..8]),
        cell: joined(&words[8..]),
    }
}
