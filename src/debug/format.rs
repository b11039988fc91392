//! The types in which bits are shown.

use anyhow::{Result, bail};

use crate::emulator::{Number, low_bits, sign_extend};
use crate::isa::{Element, Family};
use crate::text::join_or;

/// A float that takes more characters than this is rounded in a grid.
const BRIEF_LENGTH: usize = 8;

/// The user goes through these in turn. The bits of `Bits` are shown in hex.
const TYPES: [(&str, Element); 18] = [
    ("hex", Element::Bits(32)),
    ("u32", Element::Unsigned(32)),
    ("i32", Element::Signed(32)),
    ("f32", Element::Float(32)),
    ("f16", Element::Float(16)),
    ("bf16", Element::BrainFloat(16)),
    ("fp8", Element::Float(8)),
    ("bf8", Element::BrainFloat(8)),
    ("fp4", Element::Float(4)),
    ("u16", Element::Unsigned(16)),
    ("i16", Element::Signed(16)),
    ("u8", Element::Unsigned(8)),
    ("i8", Element::Signed(8)),
    ("hex8", Element::Bits(8)),
    ("f64", Element::Float(64)),
    ("u64", Element::Unsigned(64)),
    ("i64", Element::Signed(64)),
    ("hex64", Element::Bits(64)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Hex(u32),
    Number(Number),
    /// Its type is not known. A small value is most likely a count, and a large one a pattern.
    Word,
}

impl Format {
    fn of_type(element: Element, family: Family) -> Option<Self> {
        match element {
            Element::Bits(bits) => Some(Self::Hex(bits.into())),
            _ => Number::of(element, family).map(Self::Number),
        }
    }

    /// The format for an operand of an instruction. Only floats and signs say more than a word.
    pub fn of_operand(element: Option<Element>, family: Family) -> Self {
        match element {
            Some(element) if element.is_float() || element == Element::Signed(32) => {
                Self::of_type(element, family).unwrap_or(Self::Word)
            }
            _ => Self::Word,
        }
    }

    pub fn named(name: &str, family: Family) -> Option<Self> {
        let (_, element) = TYPES.into_iter().find(|&(own, _)| own == name)?;
        Self::of_type(element, family)
    }

    pub fn parse(name: &str, family: Family) -> Result<Self> {
        match Self::named(name, family) {
            Some(format) => Ok(format),
            None => bail!(
                "{name} is no type; write {}",
                join_or(TYPES.map(|(name, _)| name))
            ),
        }
    }

    fn place_in_types(self, family: Family) -> Option<usize> {
        TYPES
            .iter()
            .position(|&(_, element)| Self::of_type(element, family) == Some(self))
    }

    pub fn name(self, family: Family) -> &'static str {
        self.place_in_types(family)
            .map_or("", |place| TYPES[place].0)
    }

    /// Goes round the types. `None` comes before the first, and leaves the choice to the view.
    pub fn after(format: Option<Self>, steps: isize, family: Family) -> Option<Self> {
        let place = format
            .and_then(|format| format.place_in_types(family))
            .unwrap_or(TYPES.len());
        let next = (place as isize + steps).rem_euclid(TYPES.len() as isize + 1);
        Self::of_type(TYPES.get(next as usize)?.1, family)
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Hex(bits) => bits,
            Self::Number(number) => number.bits(),
            Self::Word => 32,
        }
    }

    /// Writes one element, with all its digits.
    pub fn exact(self, bits: u64) -> String {
        let bits = bits & low_bits(self.bits());
        match self {
            Self::Word if bits < 1 << 24 => bits.to_string(),
            Self::Word => format!("{bits:#010x}"),
            Self::Hex(count) => format!("{bits:0digits$x}", digits = count.div_ceil(4) as usize),
            Self::Number(Number::Unsigned(_)) => bits.to_string(),
            Self::Number(Number::Signed(count)) => sign_extend(bits, count).to_string(),
            Self::Number(Number::Double) => without_point(format!("{:?}", f64::from_bits(bits))),
            Self::Number(number) => without_point(format!("{:?}", number.decode(bits) as f32)),
        }
    }

    pub fn brief(self, bits: u64) -> String {
        let exact = self.exact(bits);
        match self {
            Self::Number(number) if number.is_float() && exact.len() > BRIEF_LENGTH => {
                let value = number.decode(bits);
                if (0.01..1000.0).contains(&value.abs()) {
                    format!("{value:.3}")
                } else {
                    format!("{value:.2e}")
                }
            }
            _ => exact,
        }
    }
}

fn without_point(text: String) -> String {
    text.strip_suffix(".0").map_or(text.clone(), str::to_owned)
}
