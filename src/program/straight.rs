//! Makes a program of some instructions, for tests.

use super::explorer::{OtherKernels, explore};
use super::{Flow, Program};
use crate::codeobj::Section;
use crate::isa::{Family, Instruction};

impl Program {
    /// The instructions must not branch, since they get no encoding.
    pub fn straight(instructions: Vec<Instruction>, family: Family, wave_size: u32) -> Self {
        let count = instructions.len() as u32;
        Self {
            family,
            wave_size,
            section: Section {
                name: String::new(),
                alignment: 4,
                bytes: Vec::new(),
                unresolved: Vec::new(),
            },
            distinct: instructions,
            sequence: (0..count).collect(),
            offsets: (0..=count).map(|index| 4 * index).collect(),
            first_unknown_bank: None,
        }
    }

    pub fn flow_from_start(&self) -> Flow<'_> {
        let alone = OtherKernels {
            starts: &[],
            own: 0,
        };
        explore(self, vec![0], None, alone)
    }
}
