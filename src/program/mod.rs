//! Decoded machine code and its control flow. Rules work on this, whether the code came from text
//! or from words.

mod addresses;
mod banks;
mod blocks;
mod code;
mod decoded;
mod earlier_values;
mod explorer;
mod fixed_point;
mod flow;
mod labels;
mod listing;
mod liveness;
mod names;
mod needed;
mod paged;
mod pinned;
mod routine;
mod source_map;
#[cfg(all(test, feature = "external-tests"))]
mod straight;
mod subject;
mod thin_lines;
mod values;

pub use addresses::{Address, UnknownAddress};
pub use blocks::{Blocks, Cycle};
pub use code::{Code, WRITTEN_HERE};
pub use decoded::Decoded;
pub use earlier_values::EarlierValues;
pub use fixed_point::{FlowState, Solution};
pub use flow::{Fault, Flow};
pub use labels::Labels;
pub use listing::Listing;
pub use liveness::{Liveness, with_all_lanes};
pub use names::NamedOperand;
pub use needed::needed_instructions;
pub use paged::Paged;
pub use pinned::names_its_target;
pub use routine::Routine;
pub use source_map::{Origin, SourceMap};
pub use subject::Subject;

use crate::codeobj::Section;
use crate::isa::{Control, Family, Feature, Instruction};

/// The instructions of one section. Each is known by its index.
pub struct Program {
    pub family: Family,
    pub wave_size: u32,
    pub section: Section,
    /// Each encoding is decoded once, however often it occurs.
    distinct: Vec<Instruction>,
    /// These are indices into `distinct`.
    sequence: Vec<u32>,
    /// This has one more item than `sequence`, for the end of the section.
    offsets: Vec<u32>,
    /// It is not known which VGPRs this instruction uses, since paths choose different banks.
    pub first_unknown_bank: Option<usize>,
}

impl Program {
    pub fn new(section: Section, listing: Listing, family: Family, wave_size: u32) -> Self {
        let mut offsets = Vec::with_capacity(listing.sequence.len() + 1);
        let mut encodings: Vec<&[u8]> = vec![&[]; listing.distinct.len()];
        let mut offset = 0;
        for &kind in &listing.sequence {
            let kind = kind as usize;
            let end = offset + usize::from(listing.distinct[kind].size);
            encodings[kind] = section.bytes.get(offset..end).unwrap_or_default();
            offsets.push(offset as u32);
            offset = end;
        }
        offsets.push(offset as u32);

        let mut distinct = Vec::with_capacity(encodings.len());
        for (listed, encoding) in listing.distinct.iter().zip(encodings) {
            distinct.push(Instruction::new(&listed.text, encoding, family, wave_size));
        }
        let mut program = Self {
            family,
            wave_size,
            section,
            distinct,
            sequence: listing.sequence,
            offsets,
            first_unknown_bank: None,
        };
        if family.has(Feature::VgprBanks) {
            program.apply_banks();
        }
        program
    }

    /// Whether enough is known of its registers to check them, their waits and their wait states.
    pub fn is_modelled(&self) -> bool {
        self.family.has(Feature::Modelled) && self.first_unknown_bank.is_none()
    }

    pub fn len(&self) -> usize {
        self.sequence.len()
    }

    pub fn get(&self, index: usize) -> Option<&Instruction> {
        let kind = *self.sequence.get(index)?;
        Some(&self.distinct[kind as usize])
    }

    pub fn offset(&self, index: usize) -> u64 {
        self.offsets[index].into()
    }

    /// Finds the instruction that the byte at `offset` belongs to.
    pub fn index_holding(&self, offset: u64) -> Option<usize> {
        let started = self
            .offsets
            .partition_point(|&start| u64::from(start) <= offset);
        started.checked_sub(1).filter(|&index| index < self.len())
    }

    /// Finds the instruction that starts at `offset`.
    pub fn index_at(&self, offset: u64) -> Option<usize> {
        self.index_holding(offset)
            .filter(|&index| self.offset(index) == offset)
    }

    /// Finds the instruction that a branch or a call with a distance goes to.
    pub fn direct_target(&self, index: usize) -> Option<usize> {
        let (Control::Branch { distance, .. } | Control::Call { distance }) = self[index].control
        else {
            return None;
        };
        if self.is_unresolved(index) {
            return None;
        }
        self.index_at(self.offset(index + 1).checked_add_signed(distance)?)
    }

    pub fn encoding(&self, index: usize) -> &[u8] {
        let start = self.offsets[index] as usize;
        let end = self.offsets[index + 1] as usize;
        self.section.bytes.get(start..end).unwrap_or_default()
    }

    /// Writes the encoding as `.long` takes it: `0xD3D84028`, `0x18000108`.
    pub fn words(&self, index: usize) -> Vec<String> {
        let mut words = Vec::new();
        for bytes in self.encoding(index).chunks(4) {
            let mut word = "0x".to_owned();
            for byte in bytes.iter().rev() {
                word += &format!("{byte:02X}");
            }
            words.push(word);
        }
        words
    }

    /// Whether the linker has yet to fill in a field of the instruction.
    pub fn is_unresolved(&self, index: usize) -> bool {
        let fields = &self.section.unresolved;
        let earlier = fields.partition_point(|&field| field < self.offset(index));
        fields
            .get(earlier)
            .is_some_and(|&field| field < self.offset(index + 1))
    }

    /// Returns the instruction's index in [`Self::distinct`], which equal encodings share.
    pub fn kind(&self, index: usize) -> usize {
        self.sequence[index] as usize
    }

    pub fn distinct(&self) -> &[Instruction] {
        &self.distinct
    }
}

impl std::ops::Index<usize> for Program {
    type Output = Instruction;

    fn index(&self, index: usize) -> &Instruction {
        &self.distinct[self.kind(index)]
    }
}
