//! Says in one sentence what an opcode does.

use std::fmt;

use super::{Class, Comparison, Condition, Element, Logic, Opcode, Operation, Trait, Update};

impl Opcode {
    /// An opcode without a row has no description.
    pub fn description(&self) -> Option<String> {
        let mut sentence = self.action()?;
        sentence += &self.types();
        for (wanted, remark) in REMARKS {
            if self.has(wanted) {
                sentence += remark;
            }
        }
        Some(sentence + ".")
    }

    fn types(&self) -> String {
        match (self.source_element, self.element) {
            (Some(from), Some(to)) if from != to => format!(" ({from} to {to})"),
            (_, Some(element)) => format!(" ({element})"),
            (_, None) => String::new(),
        }
    }

    fn action(&self) -> Option<String> {
        use Operation::*;
        let place = self.place();
        Some(match self.operation {
            ShiftLeftByAndAdd(bits) => {
                format!("Shifts the first source left by {bits}, and adds the second")
            }
            Compare | CompareShort => format!("Tests {}", test_of(self.comparison?)),
            Dot(count) => format!("Adds {count} products of packed elements to a sum"),
            MatrixMultiply | SparseMatrixMultiply => self.product_action()?,
            Bitwise(logic) => format!("Computes {} bit by bit", formula_of(logic, "a", "b")),
            SaveExec(logic) => {
                let formula = formula_of(logic, "its source", "EXEC");
                format!("Saves EXEC, and then sets it to {formula}")
            }
            WriteExec(logic) => {
                let formula = formula_of(logic, "its source", "EXEC");
                format!("Sets EXEC and its destination to {formula}")
            }
            ConvertByte(index) => format!("Converts byte {index} of its source"),
            ConvertScaled(count) => format!("Scales and converts {count} elements"),
            ConvertScaledRandomly(count) => {
                format!("Scales and converts {count} elements, with stochastic rounding")
            }
            SwapLanes(count) => format!("Swaps groups of {count} lanes between two registers"),
            Load if self.has(Trait::LdsDma) => format!("Copies from {place} straight into LDS"),
            Store if self.has(Trait::LdsDma) => format!("Copies from LDS straight to {place}"),
            Load => format!("Loads from {place}"),
            Store => format!("Stores to {place}"),
            Atomic(update) => format!("Atomically {} in {place}", verb_of(update)),
            BranchIf(condition) => format!("Jumps if {}", clause_of(condition)),
            other => plain_action(other)?.to_owned(),
        })
    }

    fn product_action(&self) -> Option<String> {
        let product = self.product.as_ref()?;
        let kind = if self.operation == Operation::SparseMatrixMultiply {
            "sparse "
        } else {
            ""
        };
        Some(format!(
            "Multiplies a {kind}{m}x{k} matrix by a {k}x{n} one, and adds the product to a {m}x{n} \
             tile that is spread over the wave",
            m = product.m,
            n = product.n,
            k = product.k
        ))
    }

    fn place(&self) -> &'static str {
        if self.has(Trait::Image) {
            return "an image";
        }
        if self.has(Trait::Scratch) {
            return "scratch memory";
        }
        if self.has(Trait::Buffer) {
            return "a buffer, within its descriptor's range";
        }
        match self.class {
            Class::Lds => "LDS",
            Class::Flat => "memory or LDS, as the address says",
            Class::ScalarMemory => "memory, once for the wave",
            _ => "global memory",
        }
    }
}

const REMARKS: [(Trait, &str); 9] = [
    (Trait::Reversed, ", with its first two sources exchanged"),
    (Trait::Packed, ", on two elements at once"),
    (Trait::TwoAddresses, ", at two addresses"),
    (Trait::Transposes, ", transposed across lanes"),
    (Trait::HighHalf, ", in the register's high half"),
    (Trait::ZeroWins, "; zero times anything is zero"),
    (Trait::Accumulates, "; it reads its destination too"),
    (Trait::WritesScc, "; it sets SCC"),
    (Trait::WritesExec, "; it changes which lanes are active"),
];

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.bits();
        match self {
            Self::Bits(_) => write!(f, "{bits} bits"),
            Self::Unsigned(_) => write!(f, "u{bits}"),
            Self::Signed(_) => write!(f, "i{bits}"),
            Self::EitherSign(_) => write!(f, "i{bits} or u{bits}"),
            Self::Float(_) => write!(f, "f{bits}"),
            Self::BrainFloat(_) => write!(f, "bf{bits}"),
        }
    }
}

fn formula_of(logic: Logic, a: &str, b: &str) -> String {
    match logic {
        Logic::And => format!("{a} AND {b}"),
        Logic::Or => format!("{a} OR {b}"),
        Logic::Xor => format!("{a} XOR {b}"),
        Logic::Nand => format!("NOT ({a} AND {b})"),
        Logic::Nor => format!("NOT ({a} OR {b})"),
        Logic::Xnor => format!("NOT ({a} XOR {b})"),
        Logic::AndNotFirst => format!("(NOT {a}) AND {b}"),
        Logic::AndNotSecond => format!("{a} AND NOT {b}"),
        Logic::OrNotFirst => format!("(NOT {a}) OR {b}"),
        Logic::OrNotSecond => format!("{a} OR NOT {b}"),
    }
}

fn test_of(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Never => "nothing, and gives false",
        Comparison::Always => "nothing, and gives true",
        Comparison::Equal => "whether a = b",
        Comparison::LessOrGreater => "whether a < b or a > b",
        Comparison::Less => "whether a < b",
        Comparison::LessOrEqual => "whether a ≤ b",
        Comparison::Greater => "whether a > b",
        Comparison::GreaterOrEqual => "whether a ≥ b",
        Comparison::Ordered => "whether neither source is NaN",
        Comparison::Unordered => "whether a source is NaN",
        Comparison::NotEqual => "whether a ≠ b or a source is NaN",
        Comparison::NotLessOrGreater => "whether a = b or a source is NaN",
        Comparison::NotLess => "whether a ≥ b or a source is NaN",
        Comparison::NotLessOrEqual => "whether a > b or a source is NaN",
        Comparison::NotGreater => "whether a ≤ b or a source is NaN",
        Comparison::NotGreaterOrEqual => "whether a < b or a source is NaN",
    }
}

fn clause_of(condition: Condition) -> &'static str {
    match condition {
        Condition::SccClear => "SCC is 0",
        Condition::SccSet => "SCC is 1",
        Condition::VccZero => "VCC is 0 in all lanes",
        Condition::VccNotZero => "VCC is 1 in some lane",
        Condition::ExecZero => "no lane is active",
        Condition::ExecNotZero => "some lane is active",
        Condition::Debugging => "a debugger has set its flag",
    }
}

fn verb_of(update: Update) -> &'static str {
    match update {
        Update::Swap => "replaces a value",
        Update::CompareAndSwap => "replaces a value, if it is the expected one,",
        Update::SwapIfFlagged => "replaces the words whose new value has its flag set,",
        Update::Add => "adds to a value",
        Update::AddInOrder => "adds to a value, when it is this wave's turn,",
        Update::Subtract => "subtracts from a value",
        Update::SubtractOrKeep => "subtracts from a value, unless that would go below zero,",
        Update::SubtractOrZero => "subtracts from a value, stopping at zero,",
        Update::Increment => "counts up, wrapping at a limit,",
        Update::Decrement => "counts down, wrapping to a limit,",
        Update::Wrap => "subtracts from a value, or adds if that would go below zero,",
        Update::Min => "keeps the lesser value",
        Update::Max => "keeps the greater value",
        Update::And => "ANDs into a value",
        Update::Or => "ORs into a value",
        Update::Xor => "XORs into a value",
        Update::MaskedOr => "clears some bits and sets others",
        Update::ArriveAtBarrier => "arrives at a barrier",
        Update::FromLds => "combines two values",
    }
}

/// Gives the action of an operation whose words do not depend on the opcode.
fn plain_action(operation: Operation) -> Option<&'static str> {
    let (_, action) = super::actions::ACTIONS
        .iter()
        .find(|(known, _)| std::mem::discriminant(known) == std::mem::discriminant(&operation))?;
    Some(action)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_with_a_row_has_a_description() {
        for (name, opcode) in crate::isa::table::every_opcode() {
            assert!(opcode.description().is_some(), "{name}");
        }
        assert_eq!(Opcode::named("v_unheard_of").description(), None);
    }

    #[test]
    fn a_description_has_the_action_the_types_and_the_side_effects() {
        for (name, expected) in [
            ("s_add_u32", "Adds two values (u32); it sets SCC."),
            ("v_cvt_f16_f32", "Converts a value (f32 to f16)."),
            (
                "ds_read2_b64",
                "Loads from LDS (64 bits), at two addresses.",
            ),
            (
                "v_lshlrev_b32",
                "Shifts the first source left by the second (32 bits), with its first two sources \
                 exchanged.",
            ),
        ] {
            assert_eq!(Opcode::named(name).description().unwrap(), expected);
        }
    }
}
