//! What an ELF's header and section table say.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use object::{LittleEndian, Object, ObjectKind, ObjectSection};

use super::elf::Elf;
use crate::isa::Target;

/// The processors from number 0x20 on, by the low byte of the flags.
const PROCESSORS: &str = "600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 908 909 90c 1010 1011 1012 1030 1031 \
    1032 1033 602 705 805 1035 1034 90a 940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950 - 9-generic \
    10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic 1251 - - - - 9-4-generic";
const AMDGPU: u16 = 224;

#[derive(Clone, Debug)]
pub struct Header {
    /// Absent for a processor that is not known.
    pub target: Option<Target>,
    pub code_object_version: u8,
    pub is_linked: bool,
    /// In the order of their indices, from 1 on.
    pub sections: Arc<[Placement]>,
}

#[derive(Clone, Debug)]
pub struct Placement {
    pub name: String,
    pub address: u64,
    pub in_file: Range<usize>,
}

fn target_of(flags: u32, code_object_version: u8) -> Option<Target> {
    let processor = PROCESSORS
        .split(' ')
        .nth((flags as usize & 0xff).checked_sub(0x20)?)?;
    // Before version 4 a feature had one bit, which cannot say "any".
    let feature = |(name, low): (&str, u32)| match flags >> low & 3 {
        2 if code_object_version >= 4 => format!(":{name}-"),
        3 if code_object_version >= 4 => format!(":{name}+"),
        _ => String::new(),
    };
    format!(
        "gfx{processor}{}",
        [("sramecc", 10), ("xnack", 8)].map(feature).concat()
    )
    .parse()
    .ok()
}

impl Header {
    pub(super) fn of(elf: &Elf<'_>) -> Result<Self> {
        let (header, length) = (elf.elf_header(), elf.data().len());
        ensure!(
            header.e_machine.get(LittleEndian).0 == AMDGPU,
            "the ELF is not for an AMD GPU"
        );
        let placement = |section: object::read::elf::ElfSection64<'_, '_, LittleEndian>| {
            let (name, (start, size)) = (
                crate::text::elide(section.name()?, 200),
                section.file_range().unwrap_or_default(),
            );
            ensure!(
                start.saturating_add(size) <= length as u64,
                "the section {name} passes the end of the ELF; is it cut off?"
            );
            Ok(Placement {
                name: name.into(),
                address: section.address(),
                in_file: start as usize..(start + size) as usize,
            })
        };
        let sections: Arc<[Placement]> = elf.sections().map(placement).collect::<Result<_>>()?;
        ensure!(
            sections
                .iter()
                .map(|section| section.in_file.len())
                .sum::<usize>()
                <= length,
            "the ELF's sections overlap"
        );
        let code_object_version = header.e_ident.abi_version.saturating_add(2);
        let target = target_of(header.e_flags.get(LittleEndian).0, code_object_version);
        Ok(Self {
            target,
            code_object_version,
            is_linked: elf.kind() != ObjectKind::Relocatable,
            sections,
        })
    }

    pub fn section(&self, index: usize) -> Option<&Placement> {
        self.sections.get(index.checked_sub(1)?)
    }
}
