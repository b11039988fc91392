//! Reads the DWARF line table of an object that is not linked.

use object::{Object, ObjectSection, RelocationFlags, SectionIndex};

use super::elf::Elf;
use super::relocations::target_of;

/// LLVM calls this R_AMDGPU_ABS64.
const ADDRESS: RelocationFlags = RelocationFlags::Elf {
    r_type: object::elf::RelocationType(3),
};
const ADDRESS_BYTES: u8 = 8;

/// The code at `offset` in the section of this name comes from `line`.
pub struct LineRow {
    pub section: String,
    pub offset: u64,
    pub line: u64,
    /// It is 0 where the table has none.
    pub column: u64,
    pub discriminator: u64,
}

pub fn line_rows(bytes: &[u8]) -> anyhow::Result<Vec<LineRow>> {
    let elf = Elf::parse(bytes)?;
    let Some(table) = elf.section_by_name(".debug_line") else {
        return Ok(Vec::new());
    };
    // Each sequence of rows starts with an address that is still to be relocated.
    let mut sequence_starts = table
        .relocations()
        .filter(|(_, relocation)| relocation.flags() == ADDRESS)
        .filter_map(|(_, relocation)| target_of(&elf, &relocation));
    let debug_line = gimli::DebugLine::new(table.data()?, gimli::LittleEndian);
    let program = debug_line.program(gimli::DebugLineOffset(0), ADDRESS_BYTES, None, None)?;
    let mut rows = program.rows();
    let mut sequence_start = sequence_starts.next();
    let mut found = Vec::new();
    while let Some((_, row)) = rows.next_row()?
        && let Some(start) = sequence_start
    {
        if row.end_sequence() {
            sequence_start = sequence_starts.next();
        } else if let Some(line) = row.line() {
            let section = elf.section_by_index(SectionIndex(start.section))?;
            let column = match row.column() {
                gimli::ColumnType::LeftEdge => 0,
                gimli::ColumnType::Column(column) => column.get(),
            };
            found.push(LineRow {
                section: section.name()?.to_owned(),
                offset: start.offset + row.address(),
                line: line.get(),
                column,
                discriminator: row.discriminator(),
            });
        }
    }
    Ok(found)
}
