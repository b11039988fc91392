//! A program, a library or an object for the host, which carries its GPU code in one section.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};

use super::header::AMDGPU;

pub const SECTION: &str = ".hip_fatbin";
/// The machine stands at this offset in every class of ELF.
const MACHINE_FIELD: usize = 18;

/// Whether `start` begins an ELF for another machine than an AMD GPU.
pub fn is_host_elf(start: &[u8]) -> bool {
    let machine = start.get(MACHINE_FIELD..MACHINE_FIELD + 2);
    start.starts_with(&object::elf::ELFMAG)
        && machine.is_some_and(|machine| machine != AMDGPU.to_le_bytes())
}

/// Where the bundles lie in the file.
pub fn fat_binary_in(bytes: &[u8]) -> Result<Range<usize>> {
    let elf = object::File::parse(bytes).context("the ELF is damaged or cut off")?;
    let section = elf.section_by_name(SECTION).with_context(|| {
        format!("the ELF is not for an AMD GPU, and has no {SECTION} section with code for one")
    })?;
    let (start, size) = section.file_range().unwrap_or_default();
    ensure!(
        size > 0,
        "its {SECTION} section has no content in this file"
    );
    let end = start.saturating_add(size);
    ensure!(
        end <= bytes.len() as u64,
        "the section {SECTION} passes the end of the ELF; is it cut off?"
    );
    Ok(start as usize..end as usize)
}
