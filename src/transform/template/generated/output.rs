//! How a lane's four results meet C, and get into D.

use super::registers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Half,
    Brain,
    Single,
}

const RESULTS: u64 = 4;

fn result(index: u64) -> String {
    registers("Out", index, 1)
}

impl Output {
    pub fn log2_bytes(self) -> u64 {
        if self == Self::Single { 2 } else { 1 }
    }

    /// The four results take this many registers in memory's form.
    fn words(self) -> u64 {
        1 << self.log2_bytes()
    }

    pub fn add_c(self) -> Vec<String> {
        let words = self.words();
        let mut lines = vec![
            format!(
                "  global_load_dwordx{words} {}, v[vgprOffsetC], s[sgprAddressC:sgprAddressC+1]",
                registers("OldC", 0, words)
            ),
            "  s_waitcnt vmcnt(0)".to_owned(),
        ];
        for index in 0..RESULTS {
            let sum = result(index);
            let old = registers("OldC", index * words / RESULTS, 1);
            let half = index % 2;
            match self {
                Self::Single => lines.push(format!("  v_fmac_f32 {sum}, s[sgprBeta], {old}")),
                Self::Half => lines.push(format!(
                    "  v_fma_mix_f32 {sum}, s[sgprBeta], {old}, {sum} op_sel:[0,{half},0] op_sel_hi:[0,1,0]"
                )),
                Self::Brain => {
                    lines.push(match half {
                        0 => format!("  v_lshlrev_b32 v[vgprTmp], 16, {old}"),
                        _ => format!("  v_and_b32 v[vgprTmp], 0xffff0000, {old}"),
                    });
                    lines.push(format!("  v_fmac_f32 {sum}, s[sgprBeta], v[vgprTmp]"));
                }
            }
        }
        lines
    }

    /// Leaves a result in the low half of its register.
    fn narrowed(self, value: &str) -> Vec<String> {
        match self {
            Self::Single => Vec::new(),
            Self::Half => vec![format!("  v_cvt_f16_f32 {value}, {value}")],
            Self::Brain => vec![
                format!("  v_cmp_u_f32 vcc, {value}, {value}"),
                format!("  v_bfe_u32 v[vgprTmp], {value}, 16, 1 // ties go to the even one"),
                "  v_add_u32 v[vgprTmp], 0x7fff, v[vgprTmp]".to_owned(),
                format!("  v_add_u32 v[vgprTmp], {value}, v[vgprTmp]"),
                format!(
                    "  v_cndmask_b32 {value}, v[vgprTmp], {value}, vcc // a NaN is not rounded"
                ),
                format!("  v_lshrrev_b32 {value}, 16, {value}"),
            ],
        }
    }

    pub fn store_d(self) -> Vec<String> {
        let mut lines = Vec::new();
        for index in 0..RESULTS {
            lines.extend(self.narrowed(&result(index)));
        }
        let words = self.words();
        if words < RESULTS {
            for word in 0..words {
                let [packed, low, high] = [word, 2 * word, 2 * word + 1].map(result);
                lines.push(match self {
                    Self::Half => format!("  v_pack_b32_f16 {packed}, {low}, {high}"),
                    _ => format!("  v_lshl_or_b32 {packed}, {high}, 16, {low}"),
                });
            }
        }
        lines.push(format!(
            "  global_store_dwordx{words} v[vgprOffsetD], {}, s[sgprAddressD:sgprAddressD+1]",
            registers("Out", 0, words)
        ));
        lines
    }
}
