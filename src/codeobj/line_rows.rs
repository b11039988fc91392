use object::{Object, ObjectSection, RelocationFlags};

use super::SectionOffset;
use super::elf::{Elf, target_of};

const ADDRESS: RelocationFlags = RelocationFlags::Elf {
    r_type: object::elf::RelocationType(3),
};

/// The rows of an object's DWARF line table, as the name of a section, an offset in it, and a line.
pub fn line_rows(bytes: &[u8]) -> anyhow::Result<Vec<(String, u64, u64)>> {
    let elf = Elf::parse(bytes)?;
    let Some(table) = elf.section_by_name(".debug_line") else {
        return Ok(Vec::new());
    };
    // Each sequence of rows starts with an address that is still to be relocated.
    let addresses = table
        .relocations()
        .filter(|(_, relocation)| relocation.flags() == ADDRESS);
    let mut starts = addresses.filter_map(|(_, relocation)| {
        target_of(&elf, &relocation).map(|place| SectionOffset {
            offset: place.offset.wrapping_add_signed(relocation.addend()),
            ..place
        })
    });
    let program = gimli::DebugLine::new(table.data()?, gimli::LittleEndian).program(
        gimli::DebugLineOffset(0),
        8,
        None,
        None,
    )?;
    let (mut rows, mut found, mut start) = (program.rows(), Vec::new(), starts.next());
    while let (Some((_, row)), Some(place)) = (rows.next_row()?, start) {
        if row.end_sequence() {
            start = starts.next();
        } else if let Some(line) = row.line() {
            let section = elf.section_by_index(object::SectionIndex(place.section))?;
            found.push((
                section.name()?.to_owned(),
                place.offset + row.address(),
                line.get(),
            ));
        }
    }
    Ok(found)
}
