//! What an ELF's header and section table say.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use object::{LittleEndian, Object, ObjectKind, ObjectSection};

use super::elf::{Elf, ElfSection};
use crate::isa::Target;

/// The processors from number 0x20 on, by the low byte of the flags.
const PROCESSORS: &str = "600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 908 909 \
    90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a 940 1100 1013 1150 1103 1036 \
    1101 1102 1200 1250 1151 941 942 - 1201 950 - 9-generic 10-1-generic 10-3-generic 11-generic \
    1152 - - 1153 12-generic 1251 - - - - 9-4-generic";
const FIRST_PROCESSOR: usize = 0x20;
/// Each feature has two bits of the flags, from this one up.
const FEATURES: [(&str, u32); 2] = [("sramecc", 10), ("xnack", 8)];
pub(super) const AMDGPU: u16 = 224;
/// A longer name of a section is cut, because it is shown in messages.
const MAX_NAME_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub struct Header {
    /// This is `None` for a processor that is not known.
    pub target: Option<Target>,
    pub code_object_version: u8,
    pub is_linked: bool,
    /// The sections are in the order of their indices, which start at 1.
    pub sections: Arc<[Placement]>,
}

#[derive(Clone, Debug)]
pub struct Placement {
    pub name: String,
    pub address: u64,
    pub in_file: Range<usize>,
}

impl Placement {
    fn of(section: &ElfSection<'_, '_>, file_size: usize) -> Result<Self> {
        let name = crate::text::elide(section.name()?, MAX_NAME_CHARS);
        let (start, size) = section.file_range().unwrap_or_default();
        ensure!(
            start.saturating_add(size) <= file_size as u64,
            "the section {name} passes the end of the ELF; is it cut off?"
        );
        Ok(Self {
            name: name.into(),
            address: section.address(),
            in_file: start as usize..(start + size) as usize,
        })
    }
}

fn target_of(flags: u32, code_object_version: u8) -> Option<Target> {
    let index = (flags as usize & 0xff).checked_sub(FIRST_PROCESSOR)?;
    let processor = PROCESSORS.split(' ').nth(index)?;
    let mut id = format!("gfx{processor}");
    // Before version 4 a feature had one bit, which cannot say "any".
    if code_object_version >= 4 {
        for (feature, low_bit) in FEATURES {
            match (flags >> low_bit) & 3 {
                2 => id += &format!(":{feature}-"),
                3 => id += &format!(":{feature}+"),
                _ => {}
            }
        }
    }
    id.parse().ok()
}

impl Header {
    pub(super) fn of(elf: &Elf<'_>) -> Result<Self> {
        let header = elf.elf_header();
        ensure!(
            header.e_machine.get(LittleEndian).0 == AMDGPU,
            "the ELF is not for an AMD GPU"
        );
        let file_size = elf.data().len();
        let mut sections = Vec::new();
        for section in elf.sections() {
            sections.push(Placement::of(&section, file_size)?);
        }
        let total_size: usize = sections.iter().map(|section| section.in_file.len()).sum();
        ensure!(total_size <= file_size, "the ELF's sections overlap");
        let code_object_version = header.e_ident.abi_version.saturating_add(2);
        Ok(Self {
            target: target_of(header.e_flags.get(LittleEndian).0, code_object_version),
            code_object_version,
            is_linked: elf.kind() != ObjectKind::Relocatable,
            sections: sections.into(),
        })
    }

    pub fn section(&self, index: usize) -> Option<&Placement> {
        self.sections.get(index.checked_sub(1)?)
    }
}
