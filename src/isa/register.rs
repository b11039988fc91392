//! Registers, in one numbering for all files.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Scalar,
    Vector,
    Accumulator,
    /// This holds vcc, exec, scc, m0, the trap registers and their like.
    Special,
}

/// Consecutive registers. All files share one numbering, so that any set of registers is one bit
/// set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Registers {
    pub(super) first: u16,
    pub count: u16,
}

pub(super) const SCALARS: u16 = 106;
const TRAPS: u16 = 16;
/// An operand can name this many VGPRs, which are one bank.
const BANK: u16 = 256;
/// Only gfx1250 has more than the first.
const BANKS: u16 = 4;
const ACCUMULATORS: u16 = 256;

const TRAP_BASE: u16 = 108;
pub(super) const ACCUMULATOR_BASE: u16 = 256;
pub(super) const VECTOR_BASE: u16 = ACCUMULATOR_BASE + ACCUMULATORS;
pub(super) const END: u16 = VECTOR_BASE + BANKS * BANK;

const FLAT_SCRATCH: Registers = Registers::numbered(130, 2);
const XNACK_MASK: Registers = Registers::numbered(132, 2);

const NAMED: [(&str, Registers); 14] = [
    ("vcc", Registers::VCC),
    ("vcc_lo", Registers::VCC.nth(0)),
    ("vcc_hi", Registers::VCC.nth(1)),
    ("m0", Registers::M0),
    ("exec", Registers::EXEC),
    ("exec_lo", Registers::EXEC.nth(0)),
    ("exec_hi", Registers::EXEC.nth(1)),
    ("scc", Registers::SCC),
    ("flat_scratch", FLAT_SCRATCH),
    ("flat_scratch_lo", FLAT_SCRATCH.nth(0)),
    ("flat_scratch_hi", FLAT_SCRATCH.nth(1)),
    ("xnack_mask", XNACK_MASK),
    ("xnack_mask_lo", XNACK_MASK.nth(0)),
    ("xnack_mask_hi", XNACK_MASK.nth(1)),
];

impl Registers {
    /// Registers with a lower number than this are shared by all lanes.
    pub const FIRST_PER_LANE: usize = ACCUMULATOR_BASE as usize;
    /// Every register but the VGPRs of the higher banks has a lower number than this.
    pub const UNBANKED_END: usize = (VECTOR_BASE + BANK) as usize;

    pub const NONE: Self = Self::numbered(0, 0);
    pub const VCC: Self = Self::numbered(106, 2);
    pub const M0: Self = Self::numbered(124, 1);
    pub const EXEC: Self = Self::numbered(126, 2);
    pub const SCC: Self = Self::numbered(128, 1);

    pub(super) const fn numbered(first: u16, count: u16) -> Self {
        Self { first, count }
    }

    pub const fn scalar(index: u16, count: u16) -> Self {
        Self::numbered(index, count)
    }

    pub const fn vector(index: u16, count: u16) -> Self {
        Self::numbered(VECTOR_BASE + index, count)
    }

    pub const fn accumulator(index: u16, count: u16) -> Self {
        Self::numbered(ACCUMULATOR_BASE + index, count)
    }

    pub const fn trap(index: u16) -> Self {
        Self::numbered(TRAP_BASE + index, 1)
    }

    /// Returns the one register that has this [`Self::number`].
    pub const fn with_number(number: usize) -> Self {
        Self::numbered(number as u16, 1)
    }

    /// Reads `v4`, `s[0:1]`, `acc[0:3]` or `vcc`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(registers) = Self::parse_indexed(text) {
            return Some(registers);
        }
        let (_, registers) = NAMED.iter().find(|(name, _)| *name == text)?;
        Some(*registers)
    }

    fn parse_indexed(text: &str) -> Option<Self> {
        let (prefix, range) = text.split_at(text.find(|c: char| c == '[' || c.is_ascii_digit())?);
        let file = match prefix {
            "s" => Self::scalar(0, SCALARS),
            "v" => Self::vector(0, BANK),
            "a" | "acc" => Self::accumulator(0, ACCUMULATORS),
            "ttmp" => Self::numbered(TRAP_BASE, TRAPS),
            _ => return None,
        };
        let range = range.trim_start_matches('[').trim_end_matches(']');
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let first: u16 = first.parse().ok()?;
        let last: u16 = last.parse().ok()?;
        if first > last || last >= file.count {
            return None;
        }
        Some(Self::numbered(file.first + first, last - first + 1))
    }

    /// Returns the name of special registers that have one, such as `vcc`.
    pub(super) fn name(self) -> Option<&'static str> {
        let (name, _) = NAMED.iter().find(|(_, registers)| *registers == self)?;
        Some(name)
    }

    pub fn file(self) -> File {
        match self.first {
            ..SCALARS => File::Scalar,
            VECTOR_BASE.. => File::Vector,
            ACCUMULATOR_BASE.. => File::Accumulator,
            _ => File::Special,
        }
    }

    /// Returns the first one's place in the numbering that all files share.
    pub fn number(self) -> usize {
        self.first.into()
    }

    /// Whether each lane has its own.
    pub fn is_per_lane(self) -> bool {
        self.first >= ACCUMULATOR_BASE
    }

    /// Returns the index of the first within its file.
    pub fn index(self) -> u16 {
        match self.file() {
            File::Scalar | File::Special => self.first,
            File::Vector => self.first - VECTOR_BASE,
            File::Accumulator => self.first - ACCUMULATOR_BASE,
        }
    }

    /// Returns the index after the last.
    pub fn end(self) -> u16 {
        self.index() + self.count
    }

    pub const fn nth(self, offset: u16) -> Self {
        Self::numbered(self.first + offset, 1)
    }

    /// Returns as many registers, `distance` further on, if their file has them.
    pub fn moved_by(self, distance: u32) -> Option<Self> {
        let moved = Self::numbered(
            self.first.checked_add(distance.try_into().ok()?)?,
            self.count,
        );
        let end = moved.first.checked_add(self.count)?;
        let is_within = usize::from(end) <= Self::UNBANKED_END
            && Self::numbered(end - 1, 1).file() == self.file();
        is_within.then_some(moved)
    }

    /// Returns the VGPRs that this operand names while its bank is `bank`.
    pub(super) fn in_bank(self, bank: u8) -> Self {
        Self::numbered(self.first + u16::from(bank) * BANK, self.count)
    }

    /// Returns the aligned pair that holds the first.
    pub fn pair(self) -> Self {
        Self::numbered(self.first & !1, 2)
    }

    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |offset| self.nth(offset))
    }

    /// Returns the part that can be cut into tuples of `size`. Those start on a multiple of their
    /// size, or of 4 if they are larger.
    pub fn aligned_part(self, size: u16) -> Option<Self> {
        let skipped = self.index().next_multiple_of(size.min(4)) - self.index();
        let tuples = self.count.checked_sub(skipped)? / size;
        if tuples == 0 {
            return None;
        }
        Some(Self::numbered(self.first + skipped, tuples * size))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first < other.first + other.count && other.first < self.first + self.count
    }

    /// Returns the part of vcc or exec that holds the lane mask.
    pub fn for_wave(self, wave_size: u32) -> Self {
        let count = if wave_size == 32 { 1 } else { 2 };
        Self::numbered(self.first, count)
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name() {
            return f.write_str(name);
        }
        let (prefix, first) = match self.file() {
            File::Scalar => ("s", self.index()),
            File::Vector => ("v", self.index()),
            File::Accumulator => ("acc", self.index()),
            File::Special => ("ttmp", self.first.saturating_sub(TRAP_BASE)),
        };
        if self.count == 1 {
            write!(f, "{prefix}{first}")
        } else {
            write!(f, "{prefix}[{first}:{}]", first + self.count - 1)
        }
    }
}
