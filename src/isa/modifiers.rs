//! The modifiers that follow an instruction's operands, such as `glc` and `offset:16`.

use super::operand::integer;

/// A modifier that LLVM does not print has its default here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    /// This is added to the address, in bytes.
    pub offset: i64,
    /// An LDS access with two addresses adds one of these to each, in elements.
    pub offset0: u8,
    pub offset1: u8,
    /// The address operand of a buffer access holds an offset.
    pub offen: bool,
    /// The address operand of a buffer access holds an index.
    pub idxen: bool,
    /// A buffer load goes to LDS.
    pub lds: bool,
    /// The access goes to the global data share.
    pub gds: bool,
    pub cache: CacheBits,

    pub clamp: bool,
    /// The result is multiplied by two to this power.
    pub omod: i8,
    pub op_sel: Option<BitList>,
    pub op_sel_hi: Option<BitList>,
    pub neg_lo: Option<BitList>,
    pub neg_hi: Option<BitList>,
    pub sdwa: Sdwa,
    pub dpp: Dpp,

    pub cbsz: u8,
    pub abid: u8,
    pub blgp: u8,
    /// This picks a part of the indices of a sparse WMMA.
    pub index_key: u8,
    /// The truth table of `v_bitop3`.
    pub bitop3: u8,
    /// The byte that a conversion of gfx12 reads or writes.
    pub byte_sel: u8,
    /// `v_interp` waits until the export counter is this low.
    pub wait_exp: u8,

    /// There is a modifier that has no field here, or whose value was not understood.
    pub has_others: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheBits {
    /// CDNA 3 calls this `sc0`. An atomic that has it returns the old value, so it also stands
    /// for the `th:` hints of gfx12 that ask for that.
    pub glc: bool,
    /// CDNA 3 calls this `nt`.
    pub slc: bool,
    pub dlc: bool,
    /// gfx90a calls this `scc`.
    pub sc1: bool,
}

/// A list such as `[0,1,1]`, with one bit for each operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitList {
    /// The first of the list is the lowest bit.
    pub bits: u8,
    pub length: u8,
}

impl BitList {
    fn parse(text: &str) -> Option<Self> {
        let length = u8::try_from(text.split(',').count()).ok()?;
        Some(Self {
            bits: u8::try_from(packed_list(text, 1)?).ok()?,
            length,
        })
    }

    pub fn get(self, index: usize) -> bool {
        index < 8 && self.bits >> index & 1 == 1
    }

    pub fn last(self) -> bool {
        u32::from(self.bits) >> (self.length - 1) == 1
    }
}

/// Which parts of its registers an SDWA instruction uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sdwa {
    pub dst_sel: Part,
    pub dst_unused: Unused,
    pub src0_sel: Part,
    pub src1_sel: Part,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Part {
    Byte(u8),
    Word(u8),
    #[default]
    Dword,
}

impl Part {
    fn parse(text: &str) -> Option<Self> {
        match text.split_once('_') {
            Some(("BYTE", index)) => Some(Self::Byte(index.parse().ok()?)),
            Some(("WORD", index)) => Some(Self::Word(index.parse().ok()?)),
            None if text == "DWORD" => Some(Self::Dword),
            _ => None,
        }
    }
}

/// What becomes of the bits of a destination that are not selected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

impl Unused {
    fn parse(text: &str) -> Option<Self> {
        match text {
            "UNUSED_PAD" => Some(Self::Pad),
            "UNUSED_SEXT" => Some(Self::SignExtend),
            "UNUSED_PRESERVE" => Some(Self::Preserve),
            _ => None,
        }
    }
}

/// How a DPP instruction takes its first source from other lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dpp {
    pub pattern: Option<LanePattern>,
    pub row_mask: Option<u8>,
    pub bank_mask: Option<u8>,
    pub bound_ctrl: bool,
    pub fetches_inactive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LanePattern {
    /// Two bits for each lane of four name its source, the first lane's lowest.
    Quad(u32),
    /// Three bits for each lane of eight name its source, the first lane's lowest.
    Eight(u32),
    RowShiftLeft(u8),
    RowShiftRight(u8),
    RowRotateRight(u8),
    RowMirror,
    RowHalfMirror,
    RowBroadcast(u8),
    RowShare(u8),
    RowXor(u8),
    WaveShiftLeft,
    WaveShiftRight,
    WaveRotateLeft,
    WaveRotateRight,
}

impl LanePattern {
    fn parse(name: &str, value: &str) -> Option<Self> {
        Some(match name {
            "quad_perm" => Self::Quad(packed_list(value, 2)?),
            "dpp8" => Self::Eight(packed_list(value, 3)?),
            "row_shl" => Self::RowShiftLeft(byte(value)?),
            "row_shr" => Self::RowShiftRight(byte(value)?),
            "row_ror" => Self::RowRotateRight(byte(value)?),
            "row_mirror" => Self::RowMirror,
            "row_half_mirror" => Self::RowHalfMirror,
            "row_bcast" => Self::RowBroadcast(byte(value)?),
            "row_share" | "row_newbcast" => Self::RowShare(byte(value)?),
            "row_xmask" => Self::RowXor(byte(value)?),
            "wave_shl" => Self::WaveShiftLeft,
            "wave_shr" => Self::WaveShiftRight,
            "wave_rol" => Self::WaveRotateLeft,
            "wave_ror" => Self::WaveRotateRight,
            _ => return None,
        })
    }
}

impl Modifiers {
    /// Takes in `name:value`. A flag has an empty value.
    pub(super) fn add(&mut self, name: &str, value: &str) {
        if self.set(name, value).is_none() {
            self.has_others = true;
        }
    }

    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        match name {
            "offset" => self.offset = integer(value)?,
            "offset0" => self.offset0 = byte(value)?,
            "offset1" => self.offset1 = byte(value)?,
            "offen" => self.offen = true,
            "idxen" => self.idxen = true,
            "lds" => self.lds = true,
            "gds" => self.gds = true,
            "glc" | "sc0" => self.cache.glc = true,
            "th" if value.ends_with("RETURN") => self.cache.glc = true,
            // These say only how caches are used.
            "th" | "scope" | "nv" => {}
            "slc" | "nt" => self.cache.slc = true,
            "dlc" => self.cache.dlc = true,
            "sc1" | "scc" => self.cache.sc1 = true,
            "clamp" => self.clamp = true,
            "mul" if value == "2" => self.omod = 1,
            "mul" if value == "4" => self.omod = 2,
            "div" if value == "2" => self.omod = -1,
            "op_sel" => self.op_sel = Some(BitList::parse(value)?),
            "op_sel_hi" => self.op_sel_hi = Some(BitList::parse(value)?),
            "neg_lo" => self.neg_lo = Some(BitList::parse(value)?),
            "neg_hi" => self.neg_hi = Some(BitList::parse(value)?),
            "dst_sel" => self.sdwa.dst_sel = Part::parse(value)?,
            "dst_unused" => self.sdwa.dst_unused = Unused::parse(value)?,
            "src0_sel" => self.sdwa.src0_sel = Part::parse(value)?,
            "src1_sel" => self.sdwa.src1_sel = Part::parse(value)?,
            "row_mask" => self.dpp.row_mask = Some(byte(value)?),
            "bank_mask" => self.dpp.bank_mask = Some(byte(value)?),
            "bound_ctrl" => self.dpp.bound_ctrl = true,
            "fi" => self.dpp.fetches_inactive = true,
            "cbsz" => self.cbsz = byte(value)?,
            "abid" => self.abid = byte(value)?,
            "blgp" => self.blgp = byte(value)?,
            // gfx1250 names the formats that gfx950 numbers.
            "matrix_a_fmt" => self.cbsz = matrix_format(value)?,
            "matrix_b_fmt" => self.blgp = matrix_format(value)?,
            "index_key" => self.index_key = byte(value)?,
            // The f64 MFMA of CDNA 3 has this in the place of `blgp`.
            "neg" => self.neg_lo = Some(BitList::parse(value)?),
            "bitop3" => self.bitop3 = byte(value)?,
            "byte_sel" => self.byte_sel = byte(value)?,
            "wait_exp" => self.wait_exp = byte(value)?,
            _ => self.dpp.pattern = Some(LanePattern::parse(name, value)?),
        }
        Some(())
    }
}

fn matrix_format(text: &str) -> Option<u8> {
    let name = text.strip_prefix("MATRIX_FMT_")?;
    let formats = ["FP8", "BF8", "FP6", "BF6", "FP4"];
    Some(formats.iter().position(|&format| format == name)? as u8)
}

fn byte(text: &str) -> Option<u8> {
    u8::try_from(integer(text)?).ok()
}

/// Reads a list of at most eight numbers into fields of `width` bits, the first lowest.
fn packed_list(text: &str, width: usize) -> Option<u32> {
    let items = text.strip_prefix('[')?.strip_suffix(']')?;
    let mut packed = 0;
    for (index, item) in items.split(',').enumerate() {
        if index >= 8 {
            return None;
        }
        packed |= u32::from(byte(item)?) << (index * width);
    }
    Some(packed)
}

#[cfg(test)]
mod tests {
    use super::super::operand::split;
    use super::*;

    fn of(modifiers: &str) -> Modifiers {
        split(&format!("v0, v1 {modifiers}")).1
    }

    #[test]
    fn those_of_an_access_are_read() {
        let access = of("offen offset:-0x10 sc0 nt lds");
        assert_eq!(access.offset, -16);
        assert!(access.offen && access.lds && access.cache.glc && access.cache.slc);
        assert!(!access.idxen && !access.cache.sc1 && !access.has_others);
    }

    #[test]
    fn those_of_the_vector_alu_are_read() {
        let plain = of("op_sel:[1,0,1] clamp div:2");
        assert_eq!(
            plain.op_sel,
            Some(BitList {
                bits: 0b101,
                length: 3
            })
        );
        assert!(plain.clamp);
        assert_eq!(plain.omod, -1);

        let sdwa = of("dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2").sdwa;
        assert_eq!(sdwa.dst_sel, Part::Word(1));
        assert_eq!(sdwa.dst_unused, Unused::Preserve);
        assert_eq!(sdwa.src0_sel, Part::Byte(2));

        // The ISA guides give 0xE4 as the pattern that leaves each lane where it is.
        let dpp = of("quad_perm:[0,1,2,3] row_mask:0xa bank_mask:0xf").dpp;
        assert_eq!(dpp.pattern, Some(LanePattern::Quad(0xE4)));
        assert_eq!(dpp.row_mask, Some(10));
    }

    #[test]
    fn one_that_is_not_understood_is_noted() {
        for text in [
            "dmask:0xf",
            "offset:swizzle(SWAP,16)",
            "op_sel:[0,0,0,0,0,0,0,0,1]",
        ] {
            assert!(of(text).has_others, "{text}");
        }
    }
}
