//! Removes what LLVM's code generator adds around inline assembly, leaving what its assembler would
//! write.

use object::LittleEndian;
use object::build::elf::{Builder, SectionData, SectionId};
use object::elf::SectionType;

use super::groups::{self, Numbering};

/// This is appended to the source, so that the object tells where the kernel's own `.text` ends.
const END_MARK_SOURCE: &str = "\n.text\nwavebench.text_end:\n";
const END_MARK: &[u8] = b"wavebench.text_end";
/// A compiler sets symbols with this prefix, from which the descriptor of a kernel with indirect
/// calls takes its register counts. The generator would set them to 0.
const MAXIMUMS: &str = "amdgpu.max_num_";
/// It has the same length, so that columns stay as they are.
const HIDDEN_MAXIMUMS: &str = "amdgpu.max$num_";
const ADDED_SECTIONS: [&[u8]; 2] = [b".AMDGPU.gpr_maximums", b".note.GNU-stack"];
/// This type of section comes from `.addrsig`. It numbers the symbols, which the rewriter
/// renumbers, and only a link that folds code reads it.
const ADDRESS_TABLE: u32 = 0x6fff_4c03;
/// The padding raises the section's alignment to a cache line, which is at most this.
const PADDING_ALIGNMENT: u64 = 128;
const SECTION_HEADER_SIZE: usize = 64;
/// The type of a section stands at this offset of its header.
const SECTION_TYPE_FIELD: usize = 4;
/// A note starts with three words: the sizes of its name and of its content, and its type.
const NOTE_HEADER_SIZE: usize = 12;

/// The text to give the generator, so that [`to_assembler_output`] can undo what it does.
pub fn to_generator_input(source: &str) -> String {
    source.replace(MAXIMUMS, HIDDEN_MAXIMUMS) + END_MARK_SOURCE
}

/// `own_alignment` gives the alignment that `source` asks for, which the padding may have hidden.
pub fn to_assembler_output(
    object: &[u8],
    source: &str,
    own_alignment: impl Fn() -> u64,
) -> Result<Vec<u8>, object::build::Error> {
    let (object, own_types) = with_plain_section_types(object)?;
    let mut elf = Builder::read(&*object)?;
    for (section, own_type) in elf.sections.iter_mut().zip(&own_types[1..]) {
        section.sh_type = *own_type;
    }
    let numbering = Numbering::of(&elf);
    let text_end = remove_end_mark(&mut elf);
    restore_maximums(&mut elf);
    for section in &mut elf.sections {
        let id = section.id();
        match &mut section.data {
            SectionData::Data(data) => {
                if let Some(end) = &text_end
                    && end.section == id
                    && end.offset < data.len()
                {
                    data.to_mut().truncate(end.offset);
                    if section.sh_addralign <= PADDING_ALIGNMENT {
                        section.sh_addralign = section.sh_addralign.min(own_alignment());
                    }
                } else {
                    let is_added = data.is_empty() && is_from_generator(&section.name, source);
                    section.delete = is_added || section.sh_type.0 == ADDRESS_TABLE;
                }
            }
            SectionData::Note(notes) if &*section.name == b".note" => {
                // The last note is the generator's: metadata without kernels.
                let own_size = start_of_last_note(notes);
                notes.to_mut().truncate(own_size);
                section.delete = own_size == 0;
            }
            _ => {}
        }
    }
    groups::renumber(&mut elf, &numbering);
    // LLVM keeps section names in the symbols' string table, and the writer wants one of their own.
    let names = elf.sections.add();
    names.name = ".shstrtab".into();
    names.sh_type = object::elf::SHT_STRTAB;
    names.sh_addralign = 1;
    names.data = SectionData::SectionString;
    let mut trimmed = Vec::with_capacity(object.len());
    elf.write(&mut trimmed)?;
    Ok(trimmed)
}

fn restore_maximums(elf: &mut Builder<'_>) {
    for symbol in &mut elf.symbols {
        if let Some(rest) = symbol.name.strip_prefix(HIDDEN_MAXIMUMS.as_bytes()) {
            symbol.name = [MAXIMUMS.as_bytes(), rest].concat().into();
        }
    }
}

/// A compiler's output names these sections itself, and then the assembler writes them too.
fn is_from_generator(section: &[u8], source: &str) -> bool {
    ADDED_SECTIONS.contains(&section) && memchr::memmem::find(source.as_bytes(), section).is_none()
}

/// Where the kernel's own `.text` ends.
struct TextEnd {
    section: SectionId,
    offset: usize,
}

fn remove_end_mark(elf: &mut Builder<'_>) -> Option<TextEnd> {
    let mark = elf
        .symbols
        .iter_mut()
        .find(|symbol| &*symbol.name == END_MARK)?;
    mark.delete = true;
    Some(TextEnd {
        section: mark.section?,
        offset: usize::try_from(mark.st_value).ok()?,
    })
}

/// The rewriter refuses groups and LLVM's own types of section, so it gets them as plain data. This
/// returns the changed object and the true type of each section.
fn with_plain_section_types(object: &[u8]) -> object::Result<(Vec<u8>, Vec<SectionType>)> {
    let elf = super::elf::Elf::parse(object)?;
    let table = elf.elf_header().e_shoff.get(LittleEndian) as usize;
    let mut plain = object.to_vec();
    let mut own_types = Vec::new();
    for (index, header) in elf.elf_section_table().iter().enumerate() {
        let own_type = header.sh_type.get(LittleEndian);
        // LLVM's types differ from each other only in their last byte.
        let is_of_llvm = own_type.0 >> 8 == ADDRESS_TABLE >> 8;
        if is_of_llvm || own_type == object::elf::SHT_GROUP {
            let field = table + index * SECTION_HEADER_SIZE + SECTION_TYPE_FIELD;
            plain[field..field + 4].copy_from_slice(&object::elf::SHT_PROGBITS.0.to_le_bytes());
        }
        own_types.push(own_type);
    }
    Ok((plain, own_types))
}

/// Returns 0 if there is only one note, or none.
fn start_of_last_note(notes: &[u8]) -> usize {
    let mut start = 0;
    while let Some(size) = note_size(&notes[start..])
        && start + size < notes.len()
    {
        start += size;
    }
    start
}

fn note_size(note: &[u8]) -> Option<usize> {
    let (name_size, rest) = note.split_first_chunk()?;
    let content_size = rest.first_chunk()?;
    let padded = |size: &[u8; 4]| (u32::from_le_bytes(*size) as usize).next_multiple_of(4);
    Some(NOTE_HEADER_SIZE + padded(name_size) + padded(content_size))
}
