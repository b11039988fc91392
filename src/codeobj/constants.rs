//! The read-only data that code reaches by its distance, as a loader would place it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use object::{Object, ObjectSection, RelocationFlags, SectionIndex, SectionKind};

use super::SectionOffset;
use super::elf::{Elf, ElfSection};
use super::relocations::{field_value, target_of};
use crate::text::Budget;

/// LLVM calls this R_AMDGPU_REL64. A kernel's descriptor has one, and code does not read it.
const DESCRIPTOR_ENTRY: u32 = 5;
/// Sections of an object that is not linked are placed at multiples of this, as kernels are.
const ALIGNMENT: usize = 256;

#[derive(Debug, Default)]
pub struct Constants {
    /// In an object that is not linked, each section of code is at 0 and the data ends there.
    pub address: i64,
    pub bytes: Vec<u8>,
    /// These are the values of the fields of code that refer to the data and are not yet filled in.
    pub literals: BTreeMap<SectionOffset, u32>,
}

/// Data that holds addresses is left out, so that no kernel reads it with zeros in their place.
fn is_constant(section: &ElfSection<'_, '_>) -> bool {
    let is_complete = section.relocations().all(|(_, relocation)| {
        let flags = relocation.flags();
        matches!(flags, RelocationFlags::Elf { r_type } if r_type.0 == DESCRIPTOR_ENTRY)
    });
    is_complete
        && matches!(
            section.kind(),
            SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
        )
}

impl Constants {
    pub(super) fn of_linked(elf: &Elf<'_>, budget: &mut Budget) -> Result<Self> {
        let Some(section) = elf.section_by_name(".rodata") else {
            return Ok(Self::default());
        };
        budget.take(section.data()?.len())?;
        Ok(Self {
            address: section.address() as i64,
            bytes: section.data()?.to_vec(),
            literals: BTreeMap::new(),
        })
    }

    /// Takes only the sections that code refers to.
    pub(super) fn of_unlinked(elf: &Elf<'_>, budget: &mut Budget) -> Result<Self> {
        let mut constants = Self::default();
        let mut addresses: BTreeMap<usize, Option<i64>> = BTreeMap::new();
        let mut sections = Vec::new();
        for code in elf
            .sections()
            .filter(|section| section.kind() == SectionKind::Text)
        {
            for (offset, relocation) in code.relocations() {
                let (Some(target), RelocationFlags::Elf { r_type }) =
                    (target_of(elf, &relocation), relocation.flags())
                else {
                    continue;
                };
                if let Entry::Vacant(unseen) = addresses.entry(target.section) {
                    let section = elf.section_by_index(SectionIndex(target.section))?;
                    let address = unseen.insert(None);
                    if is_constant(&section) {
                        let size = section.data()?.len().next_multiple_of(ALIGNMENT);
                        budget.take(size)?;
                        constants.address -= size as i64;
                        *address = Some(constants.address);
                        sections.push(section.data()?);
                    }
                }
                let Some(start) = addresses[&target.section] else {
                    continue;
                };
                let distance = start.wrapping_add(target.offset.wrapping_sub(offset) as i64);
                if let Some(value) = field_value(r_type.0, distance)
                    && let Ok(word) = value.try_into()
                {
                    let field = SectionOffset {
                        section: code.index().0,
                        offset,
                    };
                    constants.literals.insert(field, u32::from_le_bytes(word));
                }
            }
        }
        for bytes in sections.into_iter().rev() {
            constants.bytes.extend(bytes);
            constants
                .bytes
                .resize(constants.bytes.len().next_multiple_of(ALIGNMENT), 0);
        }
        Ok(constants)
    }
}
