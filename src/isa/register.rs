use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Scalar,
    Vector,
    Accumulator,
    /// vcc, exec, scc, m0, the trap registers and their like.
    Special,
}

/// Consecutive registers. All files share one numbering, so that any set of registers is one bit set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Registers {
    first: u16,
    pub count: u16,
}

const SCALARS: u16 = 106;
const TRAP_BASE: u16 = 108;
const VECTOR_BASE: u16 = 256;
const ACCUMULATOR_BASE: u16 = 512;
const END: u16 = 768;

const NAMED: [(&str, Registers); 14] = [
    ("vcc", Registers::VCC),
    (
        "vcc_lo",
        Registers {
            first: 106,
            count: 1,
        },
    ),
    (
        "vcc_hi",
        Registers {
            first: 107,
            count: 1,
        },
    ),
    ("m0", Registers::M0),
    ("exec", Registers::EXEC),
    (
        "exec_lo",
        Registers {
            first: 126,
            count: 1,
        },
    ),
    (
        "exec_hi",
        Registers {
            first: 127,
            count: 1,
        },
    ),
    ("scc", Registers::SCC),
    (
        "flat_scratch",
        Registers {
            first: 130,
            count: 2,
        },
    ),
    (
        "flat_scratch_lo",
        Registers {
            first: 130,
            count: 1,
        },
    ),
    (
        "flat_scratch_hi",
        Registers {
            first: 131,
            count: 1,
        },
    ),
    (
        "xnack_mask",
        Registers {
            first: 132,
            count: 2,
        },
    ),
    (
        "xnack_mask_lo",
        Registers {
            first: 132,
            count: 1,
        },
    ),
    (
        "xnack_mask_hi",
        Registers {
            first: 133,
            count: 1,
        },
    ),
];

impl Registers {
    pub const VCC: Self = Self {
        first: 106,
        count: 2,
    };
    pub const M0: Self = Self {
        first: 124,
        count: 1,
    };
    pub const EXEC: Self = Self {
        first: 126,
        count: 2,
    };
    pub const SCC: Self = Self {
        first: 128,
        count: 1,
    };

    pub const fn scalar(index: u16, count: u16) -> Self {
        Self {
            first: index,
            count,
        }
    }

    pub const fn vector(index: u16, count: u16) -> Self {
        Self {
            first: VECTOR_BASE + index,
            count,
        }
    }

    pub const fn accumulator(index: u16, count: u16) -> Self {
        Self {
            first: ACCUMULATOR_BASE + index,
            count,
        }
    }

    pub const fn trap(index: u16) -> Self {
        Self {
            first: TRAP_BASE + index,
            count: 1,
        }
    }

    /// Reads `v4`, `s[0:1]`, `acc[0:3]` or `vcc`.
    pub fn parse(text: &str) -> Option<Self> {
        let Some(digits) = text
            .find(|c: char| c == '[' || c.is_ascii_digit())
            .filter(|_| text != "m0")
        else {
            return NAMED
                .iter()
                .find(|(name, _)| *name == text)
                .map(|&(_, registers)| registers);
        };
        let (base, size) = match &text[..digits] {
            "s" => (0, SCALARS),
            "v" => (VECTOR_BASE, 256),
            "a" | "acc" => (ACCUMULATOR_BASE, 256),
            "ttmp" => (TRAP_BASE, 16),
            _ => return None,
        };
        let range = text[digits..].trim_start_matches('[').trim_end_matches(']');
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
        (first <= last && last < size).then(|| Self {
            first: base + first,
            count: last - first + 1,
        })
    }

    pub fn file(self) -> File {
        match self.first {
            ..SCALARS => File::Scalar,
            ACCUMULATOR_BASE.. => File::Accumulator,
            VECTOR_BASE.. => File::Vector,
            _ => File::Special,
        }
    }

    /// Whether each lane has its own.
    pub fn is_per_lane(self) -> bool {
        self.first >= VECTOR_BASE
    }

    /// Of the first, within its file.
    pub fn index(self) -> u16 {
        self.first % 256
    }

    /// One past the last index.
    pub fn end(self) -> u16 {
        self.index() + self.count
    }

    pub fn nth(self, offset: u16) -> Self {
        Self {
            first: self.first + offset,
            count: 1,
        }
    }

    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |offset| self.nth(offset))
    }

    /// The part that can be cut into tuples of `size` that start on a multiple of that, or of 4 for larger ones.
    pub fn aligned_part(self, size: u16) -> Option<Self> {
        let skipped = self.index().next_multiple_of(size.min(4)) - self.index();
        Some(Self {
            first: self.first + skipped,
            count: self.count.checked_sub(skipped)? / size * size,
        })
        .filter(|part| part.count > 0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first < other.first + other.count && other.first < self.first + self.count
    }

    /// The lane mask's part of vcc or exec.
    pub fn for_wave(self, wave_size: u32) -> Self {
        Self {
            count: if wave_size == 32 { 1 } else { 2 },
            ..self
        }
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((name, _)) = NAMED.iter().find(|(_, registers)| registers == self) {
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; END as usize / 64]);

impl RegisterSet {
    pub const ALL: Self = Self([u64::MAX; _]);

    pub fn insert(&mut self, registers: Registers) {
        for bit in registers.first..(registers.first + registers.count).min(END) {
            self.0[usize::from(bit / 64)] |= 1 << (bit % 64);
        }
    }

    pub fn overlaps(&self, registers: Registers) -> bool {
        (registers.first..(registers.first + registers.count).min(END))
            .any(|bit| self.0[usize::from(bit / 64)] >> (bit % 64) & 1 == 1)
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.0
            .iter()
            .zip(&other.0)
            .fold(0, |found, (a, b)| found | (a & b))
            != 0
    }

    /// Returns whether the set grew.
    pub fn add(&mut self, other: &Self) -> bool {
        let before = *self;
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(own, more)| *own |= more);
        before != *self
    }

    /// Returns whether the set shrank.
    pub fn intersect(&mut self, other: &Self) -> bool {
        let before = *self;
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(own, kept)| *own &= kept);
        before != *self
    }

    pub fn subtract(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(own, less)| *own &= !less);
    }

    /// Whether it holds anything but VGPRs and accumulators.
    pub fn has_scalars(&self) -> bool {
        self.0[..usize::from(VECTOR_BASE / 64)]
            .iter()
            .any(|&word| word != 0)
    }

    /// As few runs as there can be.
    pub fn runs(&self) -> Vec<Registers> {
        let mut runs: Vec<Registers> = Vec::new();
        for one in (0..END)
            .map(|first| Registers { first, count: 1 })
            .filter(|&one| self.overlaps(one))
        {
            let joins = |run: &&mut Registers| {
                let longer = Registers {
                    count: run.count + 1,
                    ..**run
                };
                run.first + run.count == one.first
                    && run.file() == one.file()
                    && (one.file() != File::Special
                        || NAMED.iter().any(|(_, named)| *named == longer))
            };
            match runs.last_mut().filter(joins) {
                Some(run) => run.count += 1,
                None => runs.push(one),
            }
        }
        runs
    }

    /// How many SGPRs, VGPRs and accumulators it holds.
    pub fn counts(&self) -> [u16; 3] {
        let ones = |words: &[u64]| words.iter().map(|word| word.count_ones() as u16).sum();
        [
            ones(&[self.0[0], self.0[1] & ((1 << (SCALARS - 64)) - 1)]),
            ones(&self.0[4..8]),
            ones(&self.0[8..]),
        ]
    }

    /// Without its VGPRs and accumulators.
    pub fn scalars(mut self) -> Self {
        self.0[usize::from(VECTOR_BASE / 64)..].fill(0);
        self
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}

impl FromIterator<Registers> for RegisterSet {
    fn from_iter<Items: IntoIterator<Item = Registers>>(items: Items) -> Self {
        let mut set = Self::default();
        items
            .into_iter()
            .for_each(|registers| set.insert(registers));
        set
    }
}
