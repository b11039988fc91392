//! Decoded machine code and its control flow. Rules work on this, whether the code came from text or from words.

mod addresses;
mod blocks;
mod context;
mod earlier_values;
mod flow;
mod labels;
mod listing;
mod liveness;
mod paged;
mod source_map;
mod values;

use std::collections::BTreeMap;

pub use addresses::Address;
pub use blocks::{Blocks, Cycle};
pub use context::{Code, Subject, WRITTEN_HERE};
pub use earlier_values::EarlierValues;
use flow::OtherKernels;
pub use flow::{Fault, Flow, Routine};
pub use labels::Labels;
pub use listing::Listing;
pub use liveness::Liveness;
pub use paged::Paged;
pub use source_map::{Origin, SourceMap};

use crate::codeobj::{CodeObject, Descriptor, Entry, Section, SectionOffset};
use crate::isa::{Control, Family, Instruction};

/// An object with its code decoded.
pub struct Decoded {
    pub object: CodeObject,
    /// By the index of their section.
    pub programs: BTreeMap<usize, Program>,
    pub lines: Option<SourceMap>,
}

impl Decoded {
    /// Absent if the kernel has no label in a section of code.
    pub fn flow(&self, entry: &Entry) -> Option<Flow<'_>> {
        let start = entry.start?;
        let program = self.programs.get(&start.section)?;
        let preloaded =
            (entry.descriptor.preload().1 > 0).then_some(start.offset + Descriptor::PRELOAD_SKIP);
        let entries = [start.offset]
            .into_iter()
            .chain(preloaded)
            .filter_map(|offset| program.at(offset)?.ok())
            .collect();
        Some(Flow::new(
            program,
            entries,
            entry.descriptor.kernarg_pointer(),
            self.kernels_beside(start),
        ))
    }

    /// For code that is called from elsewhere.
    pub fn flow_from(&self, start: SectionOffset) -> Option<Flow<'_>> {
        let program = self.programs.get(&start.section)?;
        Some(Flow::new(
            program,
            vec![program.at(start.offset)?.ok()?],
            None,
            self.kernels_beside(start),
        ))
    }

    fn kernels_beside(&self, start: SectionOffset) -> OtherKernels<'_> {
        OtherKernels {
            starts: self.object.kernel_starts(start.section),
            own: start.offset,
        }
    }
}

/// The instructions of one section, which are known by their index.
pub struct Program {
    pub family: Family,
    distinct: Vec<Instruction>,
    sequence: Vec<u32>,
    /// With one more for the section's end.
    offsets: Vec<u32>,
    pub section: Section,
}

impl Program {
    pub fn new(section: Section, listing: Listing, family: Family, wave_size: u32) -> Self {
        let mut offsets = vec![0];
        let mut first_seen = vec![None; listing.distinct.len()];
        for &which in &listing.sequence {
            let offset = offsets[offsets.len() - 1];
            first_seen[which as usize].get_or_insert(offset as usize);
            offsets.push(offset + u32::from(listing.distinct[which as usize].1));
        }
        let decode = |((text, size), at): (&(String, u8), Option<usize>)| {
            let encoding = at.and_then(|at| section.bytes.get(at..at + usize::from(*size)));
            Instruction::new(text, encoding.unwrap_or_default(), family, wave_size)
        };
        let distinct = listing
            .distinct
            .iter()
            .zip(first_seen)
            .map(decode)
            .collect();
        Self {
            family,
            distinct,
            sequence: listing.sequence,
            offsets,
            section,
        }
    }

    pub fn len(&self) -> usize {
        self.sequence.len()
    }

    pub fn offset(&self, index: usize) -> u64 {
        self.offsets[index].into()
    }

    /// The instruction that starts at `offset`, or as the error the one that it falls into.
    pub fn at(&self, offset: u64) -> Option<Result<usize, usize>> {
        let index = self
            .offsets
            .partition_point(|&start| u64::from(start) <= offset)
            .checked_sub(1)
            .filter(|&index| index < self.len())?;
        Some(if self.offset(index) == offset {
            Ok(index)
        } else {
            Err(index)
        })
    }

    /// The instruction that a branch or a call with a distance goes to.
    pub fn direct_target(&self, index: usize) -> Option<usize> {
        let (Control::Branch { distance, .. } | Control::Call { distance }) = self[index].control
        else {
            return None;
        };
        self.at(self.offset(index + 1).checked_add_signed(distance)?)?
            .ok()
            .filter(|_| !self.is_unresolved(index))
    }

    pub fn encoding(&self, index: usize) -> &[u8] {
        self.section
            .bytes
            .get(self.offsets[index] as usize..self.offsets[index + 1] as usize)
            .unwrap_or_default()
    }

    /// As `.long` takes them: `0xD3D84028, 0x18000108`.
    pub fn words(&self, index: usize) -> Vec<String> {
        let word = |bytes: &[u8]| {
            format!(
                "0x{}",
                bytes
                    .iter()
                    .rev()
                    .map(|byte| format!("{byte:02X}"))
                    .collect::<String>()
            )
        };
        self.encoding(index).chunks(4).map(word).collect()
    }

    /// Whether the linker has yet to fill a field of it in.
    pub fn is_unresolved(&self, index: usize) -> bool {
        let unresolved = &self.section.unresolved;
        unresolved
            .get(unresolved.partition_point(|&at| at < self.offset(index)))
            .is_some_and(|&at| at < self.offset(index + 1))
    }

    /// The same for every instruction with one encoding, and below [`Self::distinct`]'s length.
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
