//! What the table says of one opcode.

use super::{Comparison, Operation, table};

/// The part of the hardware that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Salu,
    ScalarMemory,
    Valu,
    Transcendental,
    Matrix,
    Lds,
    /// Buffer, global, scratch and image accesses.
    VectorMemory,
    /// The access goes to LDS or to memory, by its address.
    Flat,
    Export,
    Branch,
    Wait,
    Nop,
    /// Barriers, messages, modes and the like, and opcodes that have no row.
    Other,
    /// The word is no instruction of this target.
    Invalid,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Salu => "SALU",
            Self::ScalarMemory => "scalar memory",
            Self::Valu => "VALU",
            Self::Transcendental => "transcendental",
            Self::Matrix => "matrix",
            Self::Lds => "LDS",
            Self::VectorMemory => "vector memory",
            Self::Flat => "flat memory",
            Self::Export => "export",
            Self::Branch => "branch",
            Self::Wait => "wait",
            Self::Nop => "nop",
            Self::Other => "control",
            Self::Invalid => "invalid",
        }
    }
}

/// The type of a value, with its width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Bits(u16),
    Unsigned(u16),
    Signed(u16),
    /// A modifier says whether the integer has a sign.
    EitherSign(u16),
    /// An IEEE float, or fp8, fp6 or fp4.
    Float(u16),
    /// A float with a wider exponent: bf16, bf8 or bf6.
    BrainFloat(u16),
}

impl Element {
    pub fn bits(self) -> u16 {
        match self {
            Self::Bits(bits)
            | Self::Unsigned(bits)
            | Self::Signed(bits)
            | Self::EitherSign(bits)
            | Self::Float(bits)
            | Self::BrainFloat(bits) => bits,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_) | Self::BrainFloat(_))
    }
}

/// Something that is true of an opcode, beside its operation and its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    // These name the registers that are used without being operands.
    ReadsScc,
    WritesScc,
    ReadsVcc,
    ReadsM0,
    /// A scalar instruction reads EXEC. Those that run for each lane do so without this trait.
    ReadsExec,
    WritesExec,
    /// It runs on the vector ALU whatever EXEC holds.
    IgnoresExec,
    /// It picks registers at run time, or makes later instructions do so.
    IndexesRegisters,

    // These say how the operands are used.
    /// It reads its destinations too.
    Accumulates,
    /// It writes a part of its destination and keeps the rest.
    Merges,
    /// It loads or stores 16-bit halves of registers.
    HalfRegister,
    /// The half of a register that it writes or stores is the high one.
    HighHalf,
    /// Each operand holds two elements.
    Packed,
    /// Its first two values come in the opposite order.
    Reversed,
    /// Its last operand is a carry or a condition, with one bit for each lane.
    TakesLaneMask,
    /// On gfx8 this name has a second destination, for the carry.
    CarriesOnGfx8,
    /// `cbsz` and `blgp` give the formats of matrices A and B.
    ChoosesFormats,
    /// A NaN among its sources is its result.
    PropagatesNan,
    /// Its result of 16 bits clears the high half, although it has three sources.
    ClearsHighHalf,
    /// It keeps the other half beside its result of 16 bits, although it has two sources.
    KeepsOtherHalf,
    /// It reads lanes that EXEC leaves out.
    FetchesInactive,
    /// Zero times anything is zero.
    ZeroWins,

    // These describe an access to memory or LDS.
    Buffer,
    Scratch,
    Image,
    /// It converts from or to the format in its descriptor.
    Formatted,
    /// It moves data between memory and LDS, past the registers.
    LdsDma,
    /// An atomic returns the old value in its data operand, and has no other for it.
    ReturnsInPlace,
    TwoAddresses,
    /// Its two offsets count in steps of 64 elements.
    Stride64,
    /// Each lane's address follows from its number.
    AddsLaneId,
    Transposes,
    /// It moves those of 32 registers that M0 selects.
    Block,

    // These name a counter that does not follow from the class and the operation.
    CountsAsScalar,
    CountsAsSample,
    CountsAsBvh,
    CountsAsExport,
    Uncounted,

    // These matter for hazards and scheduling.
    /// It is one of the `v_permlane` instructions.
    PermutesLanes,
    /// Its `op_sel` and `op_sel_hi` choose halves of its sources, and never move its result.
    SelectsHalves,
    /// It changes when instructions issue, and nothing else.
    OnlySchedules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Traits(u64);

impl FromIterator<Trait> for Traits {
    fn from_iter<Items: IntoIterator<Item = Trait>>(items: Items) -> Self {
        let mut bits = 0;
        for item in items {
            bits |= 1 << item as u32;
        }
        Self(bits)
    }
}

/// The shape of a matrix instruction, and the type of its factors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Product {
    pub m: i64,
    pub n: i64,
    pub k: i64,
    /// The mnemonic's name for the type, such as `f16` or `fp8_bf8`.
    pub input: String,
}

/// One name's share of a row of the table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opcode {
    pub operation: Operation,
    pub class: Class,
    /// The type of the result, of what is compared, or of the data that an access moves.
    pub element: Option<Element>,
    /// The type of the sources. It differs from `element` in conversions and widening operations.
    pub source_element: Option<Element>,
    pub(super) first_source_element: Option<Element>,
    /// The test that `Compare` and `CompareShort` make.
    pub comparison: Option<Comparison>,
    pub(super) product: Option<Product>,
    /// How many operands are written, unless a modifier or the target takes one away.
    pub(super) results: u8,
    pub(super) traits: Traits,
}

static UNKNOWN: Opcode = Opcode::new(Operation::Unknown, Class::Other);
pub(super) static DUAL_ISSUE: Opcode = Opcode::new(Operation::DualIssue, Class::Valu);

impl Opcode {
    pub(super) const fn new(operation: Operation, class: Class) -> Self {
        Self {
            operation,
            class,
            element: None,
            source_element: None,
            first_source_element: None,
            comparison: None,
            product: None,
            results: 0,
            traits: Traits(0),
        }
    }

    /// Looks up a mnemonic. One without a row has [`Operation::Unknown`].
    pub fn named(mnemonic: &str) -> &'static Self {
        table::find(mnemonic).unwrap_or(&UNKNOWN)
    }

    /// The types of the two factors of a dot or matrix product. They differ only for 8-bit floats.
    pub fn factor_elements(&self) -> Option<[Element; 2]> {
        Some([self.first_source_element?, self.source_element?])
    }

    /// Whether its name gives fp8 or bf8 as the type of a source or of the result.
    pub fn uses_8_bit_floats(&self) -> bool {
        let mut elements = [self.element, self.source_element].into_iter().flatten();
        elements.any(|element| element.is_float() && element.bits() == 8)
    }

    /// For a matrix instruction that does what `other` does on more of K, this gives both lengths.
    pub fn deeper_product_than(&self, other: &Self) -> Option<[i64; 2]> {
        let own = self.product.as_ref()?;
        let old = other.product.as_ref()?;
        let takes_its_inputs = self.factor_elements() == other.factor_elements()
            || (self.has(Trait::ChoosesFormats) && other.uses_8_bit_floats());
        let is_alike = self.operation == other.operation
            && self.element == other.element
            && (own.m, own.n) == (old.m, old.n);
        (is_alike && takes_its_inputs && own.k > old.k).then_some([old.k, own.k])
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.0 & (1 << wanted as u32) != 0
    }
}
