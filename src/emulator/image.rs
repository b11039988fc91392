//! A kernel's code and its constant data, as they lie in memory.

use std::collections::BTreeMap;

use super::step::Prepared;
use crate::codeobj::{CodeObject, SectionOffset};
use crate::isa::Operand;
use crate::program::Program;

/// The linker leaves at most a page between the data and the code, and pages are no larger.
const MAX_GAP: usize = 64 << 10;
/// A literal follows an instruction of one word.
const LITERAL_OFFSET: u64 = 4;

pub struct Image {
    pub bytes: Vec<u8>,
    pub code_offset: u64,
    /// The instructions that refer to the data run with their literals filled in, by their index.
    pub relocated: BTreeMap<usize, Prepared>,
}

impl Image {
    pub fn new(object: &CodeObject, section: usize, program: &Program, wave_size: u32) -> Self {
        let constants = &object.constants;
        let code_address = object
            .header
            .section(section)
            .map_or(0, |code| code.address);
        let distance = code_address.wrapping_sub(constants.address as u64) as usize;
        let gap = distance.checked_sub(constants.bytes.len());
        let mut image = Self {
            bytes: Vec::new(),
            code_offset: 0,
            relocated: BTreeMap::new(),
        };
        if gap.is_some_and(|gap| gap <= MAX_GAP) {
            image.bytes.extend(&constants.bytes);
            image.bytes.resize(distance, 0);
            image.code_offset = distance as u64;
            for (field, &literal) in &constants.literals {
                if field.section == section {
                    image.relocate(program, *field, literal, wave_size);
                }
            }
        }
        image.bytes.extend(&program.section.bytes);
        image
    }

    fn relocate(&mut self, program: &Program, field: SectionOffset, literal: u32, wave_size: u32) {
        let Some(index) = program.index_at(field.offset.wrapping_sub(LITERAL_OFFSET)) else {
            return;
        };
        let mut instruction = program[index].clone();
        let Some(operand @ (Operand::Literal(0) | Operand::Integer(0))) =
            instruction.operands.last_mut()
        else {
            return;
        };
        *operand = Operand::Literal(literal.into());
        let prepared = Prepared::of(
            &instruction,
            program.encoding(index),
            program.family,
            wave_size,
        );
        self.relocated.insert(index, prepared);
    }
}
