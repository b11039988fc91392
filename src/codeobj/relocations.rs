//! Follows the relocations of an object that is not linked.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, Relocation, RelocationFlags, RelocationTarget};

use super::elf::{Elf, ElfSection, place_of};
use super::{Descriptor, Section, SectionOffset};

// LLVM calls these R_AMDGPU_REL32_LO, R_AMDGPU_REL32_HI and R_AMDGPU_REL16.
const RELATIVE_LOW: u32 = 10;
const RELATIVE_HIGH: u32 = 11;
const RELATIVE_BRANCH: u32 = 14;

/// Where a relocation points, with its addend.
pub fn target_of(elf: &Elf<'_>, relocation: &Relocation) -> Option<SectionOffset> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        return None;
    };
    let mut target = place_of(elf, &elf.symbol_by_index(index).ok()?)?;
    target.offset = target.offset.wrapping_add_signed(relocation.addend());
    Some(target)
}

/// Copies a section, and fills in its references to itself.
pub fn relocated(elf: &Elf<'_>, section: &ElfSection<'_, '_>) -> object::Result<Section> {
    let mut bytes = section.data()?.to_vec();
    let mut unresolved = Vec::new();
    for (at, relocation) in section.relocations() {
        let RelocationFlags::Elf { r_type } = relocation.flags() else {
            continue;
        };
        if let Some(target) = target_of(elf, &relocation)
            && target.section == section.index().0
            && let Some(value) = field_value(r_type.0, target.offset.wrapping_sub(at) as i64)
            && let Some(rest) = bytes.get_mut(at as usize..)
            && let Some(field) = rest.get_mut(..value.len())
        {
            field.copy_from_slice(&value);
        } else {
            unresolved.push(at);
        }
    }
    unresolved.sort_unstable();
    Ok(Section {
        name: section.name()?.to_owned(),
        alignment: section.align(),
        bytes,
        unresolved,
    })
}

/// The bytes that the linker writes for a target that lies `distance` bytes after the field.
pub fn field_value(relocation_type: u32, distance: i64) -> Option<Vec<u8>> {
    match relocation_type {
        RELATIVE_LOW => Some(distance.to_le_bytes()[..4].to_vec()),
        RELATIVE_HIGH => Some(distance.to_le_bytes()[4..].to_vec()),
        RELATIVE_BRANCH => {
            // A branch counts words from the instruction after it.
            let words = distance.wrapping_sub(4) / 4;
            Some(words.to_le_bytes()[..2].to_vec())
        }
        _ => None,
    }
}

/// Maps each place at which a descriptor could stand to where it would say that its code starts.
pub fn starts_by_descriptor(elf: &Elf<'_>) -> BTreeMap<SectionOffset, SectionOffset> {
    let mut starts = BTreeMap::new();
    for section in elf.sections() {
        for (at, relocation) in section.relocations() {
            let Some(offset) = at.checked_sub(Descriptor::ENTRY_FIELD) else {
                continue;
            };
            let Some(mut start) = target_of(elf, &relocation) else {
                continue;
            };
            // The field counts from the descriptor's start, which the addend makes up for.
            start.offset = start.offset.wrapping_sub(Descriptor::ENTRY_FIELD);
            let descriptor = SectionOffset {
                section: section.index().0,
                offset,
            };
            starts.entry(descriptor).or_insert(start);
        }
    }
    starts
}
