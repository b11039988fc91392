//! Removes what LLVM's code generator adds around inline assembly, leaving what its assembler would write.

use object::LittleEndian;
use object::build::elf::{Builder, SectionData};
use object::elf::SectionType;

/// Appended to the source, so that the object tells where the kernel's own `.text` ends.
pub const END_MARK_SOURCE: &str = "\n.text\nwavebench.text_end:\n";
const END_MARK: &[u8] = b"wavebench.text_end";
const ADDED_SECTIONS: [&[u8]; 2] = [b".AMDGPU.gpr_maximums", b".note.GNU-stack"];
/// From `.addrsig`. It numbers the symbols, which the rewriter renumbers, and only a link that folds code reads it.
const ADDRESS_TABLE: u32 = 0x6fff_4c03;
/// The padding raises the section's alignment to a cache line, which is at most this.
const PADDING_ALIGNMENT: u64 = 128;

/// `own_alignment` gives the alignment that the source asks for, which the padding may have hidden.
pub fn to_assembler_output(
    object: &[u8],
    own_alignment: impl Fn() -> u64,
) -> Result<Vec<u8>, object::build::Error> {
    let (object, own_types) = with_plain_section_types(object)?;
    let mut elf = Builder::read(&*object)?;
    for (section, own_type) in elf.sections.iter_mut().zip(&own_types[1..]) {
        section.sh_type = *own_type;
    }
    let mut end = None;
    for symbol in elf
        .symbols
        .iter_mut()
        .filter(|symbol| &*symbol.name == END_MARK)
    {
        symbol.delete = true;
        end = symbol.section.zip(usize::try_from(symbol.st_value).ok());
    }
    for section in &mut elf.sections {
        let id = section.id();
        match (&mut section.data, end) {
            (SectionData::Data(code), Some((text, end))) if id == text && end < code.len() => {
                code.to_mut().truncate(end);
                if section.sh_addralign <= PADDING_ALIGNMENT {
                    section.sh_addralign = section.sh_addralign.min(own_alignment());
                }
            }
            (SectionData::Data(data), _) => {
                section.delete = section.sh_type.0 == ADDRESS_TABLE
                    || (data.is_empty() && ADDED_SECTIONS.contains(&&*section.name))
            }
            (SectionData::Note(notes), _) if &*section.name == b".note" => {
                let own = start_of_last_note(notes);
                notes.to_mut().truncate(own);
                section.delete = own == 0;
            }
            _ => {}
        }
    }
    // LLVM keeps section names in the symbols' string table, and the writer wants one of their own.
    let names = elf.sections.add();
    (names.name, names.sh_type, names.sh_addralign) =
        (".shstrtab".into(), object::elf::SHT_STRTAB, 1);
    names.data = SectionData::SectionString;
    let mut trimmed = Vec::with_capacity(object.len());
    elf.write(&mut trimmed)?;
    Ok(trimmed)
}

/// The rewriter refuses LLVM's own types of section, so it gets them as plain data. Returns the true types too.
fn with_plain_section_types(object: &[u8]) -> object::Result<(Vec<u8>, Vec<SectionType>)> {
    let (elf, mut plain) = (super::elf::Elf::parse(object)?, object.to_vec());
    let types: Vec<SectionType> = elf
        .elf_section_table()
        .iter()
        .map(|header| header.sh_type.get(LittleEndian))
        .collect();
    let table = elf.elf_header().e_shoff.get(LittleEndian) as usize;
    for index in (0..types.len()).filter(|&index| types[index].0 >> 8 == ADDRESS_TABLE >> 8) {
        plain[table + 64 * index + 4..][..4]
            .copy_from_slice(&object::elf::SHT_PROGBITS.0.to_le_bytes());
    }
    Ok((plain, types))
}

/// The last note is the generator's: metadata without kernels.
fn start_of_last_note(notes: &[u8]) -> usize {
    let padded = |at: usize| {
        Some((u32::from_le_bytes(*notes.get(at..)?.first_chunk()?) as usize).next_multiple_of(4))
    };
    let next = |&start: &usize| {
        Some(start + 12 + padded(start)? + padded(start + 4)?).filter(|&next| next < notes.len())
    };
    std::iter::successors(Some(0), next).last().unwrap_or(0)
}
