//! An assembled object: its code, symbols, kernels and metadata.

use std::collections::BTreeMap;

use object::read::elf::{ElfFile64, SectionHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind, SymbolSection,
};

use super::Descriptor;
use super::metadata::{KernelMetadata, Metadata};

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;

const METADATA_NOTE: u32 = 32;
const RELATIVE_LOW: u32 = 10;
const RELATIVE_HIGH: u32 = 11;
const RELATIVE_BRANCH: u32 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub section: usize,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub alignment: u64,
    /// With the references within the section filled in, as the linker would.
    pub bytes: Vec<u8>,
    /// Offsets of the fields that only the linker can fill in.
    pub unresolved: Vec<u64>,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    /// Absent for a constant, and for a symbol that is not defined.
    pub place: Option<Place>,
    pub constant: Option<i64>,
    pub is_global: bool,
    pub is_weak: bool,
    pub is_function: bool,
}

/// A kernel as its descriptor defines it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The descriptor's symbol, less `.kd`.
    pub name: String,
    pub descriptor: Descriptor,
    pub descriptor_place: Place,
    pub descriptor_alignment: u64,
    pub is_exported: bool,
    /// Absent if no label has the kernel's name.
    pub start: Option<Place>,
}

#[derive(Clone, Debug)]
pub struct CodeObject {
    /// The executable ones, by index.
    pub code: BTreeMap<usize, Section>,
    pub symbols: Vec<Symbol>,
    /// Symbols that are used and not defined.
    pub undefined: Vec<String>,
    pub entries: Vec<Entry>,
    pub metadata: Metadata,
}

fn place_of<'a>(symbol: &impl ObjectSymbol<'a>) -> Option<Place> {
    symbol.section_index().map(|section| Place { section: section.0, offset: symbol.address() })
}

/// Where a relocation points, without its addend.
pub fn target_of(elf: &Elf<'_>, relocation: &object::Relocation) -> Option<Place> {
    match relocation.target() {
        RelocationTarget::Symbol(index) => place_of(&elf.symbol_by_index(index).ok()?),
        _ => None,
    }
}

fn relocated<'a>(elf: &Elf<'a>, section: &impl ObjectSection<'a>) -> object::Result<Section> {
    let (mut bytes, mut unresolved) = (section.data()?.to_vec(), Vec::new());
    for (at, relocation) in section.relocations() {
        let target = target_of(elf, &relocation).filter(|target| target.section == section.index().0);
        let distance =
            target.map(|target| (target.offset as i64).wrapping_add(relocation.addend()).wrapping_sub(at as i64));
        let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
        let field = match (r_type.0, distance) {
            (RELATIVE_LOW, Some(distance)) => distance.to_le_bytes()[..4].to_vec(),
            (RELATIVE_HIGH, Some(distance)) => distance.to_le_bytes()[4..].to_vec(),
            (RELATIVE_BRANCH, Some(distance)) => (distance.wrapping_sub(4) / 4).to_le_bytes()[..2].to_vec(),
            _ => Vec::new(),
        };
        match bytes.get_mut(at as usize..).and_then(|rest| rest.get_mut(..field.len())).filter(|_| !field.is_empty()) {
            Some(place) => place.copy_from_slice(&field),
            None => unresolved.push(at),
        }
    }
    unresolved.sort_unstable();
    Ok(Section { name: section.name()?.to_owned(), alignment: section.align(), bytes, unresolved })
}

impl CodeObject {
    pub fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        let elf = Elf::parse(bytes)?;
        let mut object = Self {
            code: BTreeMap::new(),
            symbols: Vec::new(),
            undefined: Vec::new(),
            entries: Vec::new(),
            metadata: Metadata::default(),
        };
        for section in elf.sections() {
            if section.kind() == SectionKind::Text {
                object.code.insert(section.index().0, relocated(&elf, &section)?);
            }
            for (_, relocation) in section.relocations() {
                if let RelocationTarget::Symbol(index) = relocation.target()
                    && let Some(symbol) =
                        Some(elf.symbol_by_index(index)?).filter(|symbol| symbol.is_undefined() && !symbol.is_weak())
                {
                    object.undefined.push(symbol.name()?.to_owned());
                }
            }
            let mut notes = section.elf_section_header().notes(LittleEndian, bytes)?;
            while let Some(note) = notes.as_mut().map(|notes| notes.next()).transpose()?.flatten() {
                if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == METADATA_NOTE {
                    object.metadata.add(note.desc())?;
                }
            }
        }
        object.undefined.sort();
        object.undefined.dedup();
        for symbol in elf.symbols().filter(|symbol| symbol.kind() != object::SymbolKind::Section) {
            let (name, place) = (symbol.name()?, place_of(&symbol));
            if let Some((name, place)) = name.strip_suffix(".kd").zip(place) {
                let section = elf.section_by_index(object::SectionIndex(place.section))?;
                let entry_field = section.relocations().find(|&(at, _)| at == place.offset + Descriptor::ENTRY_FIELD);
                // The field counts from the descriptor's start, which the addend makes up for.
                let start = entry_field.and_then(|(_, relocation)| {
                    let target = target_of(&elf, &relocation)?;
                    Some(Place {
                        offset: target
                            .offset
                            .wrapping_add_signed(relocation.addend())
                            .wrapping_sub(Descriptor::ENTRY_FIELD),
                        ..target
                    })
                });
                let labelled = || elf.symbol_by_name(name).as_ref().and_then(place_of);
                object.entries.extend(section.data()?.get(place.offset as usize..).and_then(Descriptor::new).map(
                    |descriptor| Entry {
                        name: name.to_owned(),
                        descriptor,
                        descriptor_place: place,
                        descriptor_alignment: section.align(),
                        is_exported: symbol.is_global(),
                        start: start.or_else(labelled),
                    },
                ));
            }
            object.symbols.push(Symbol {
                name: name.to_owned(),
                place,
                constant: (symbol.section() == SymbolSection::Absolute).then(|| symbol.address() as i64),
                is_global: symbol.is_global(),
                is_weak: symbol.is_weak(),
                is_function: symbol.kind() == object::SymbolKind::Text,
            });
        }
        Ok(object)
    }

    pub fn metadata_of(&self, entry: &Entry) -> Option<&KernelMetadata> {
        self.metadata.kernels.iter().find(|metadata| metadata.symbol.strip_suffix(".kd") == Some(&entry.name))
    }

    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
    }

    /// The sorted offsets in a section at which a label stands or a kernel starts.
    pub fn labels(&self, section: usize) -> Vec<u64> {
        let all = self
            .symbols
            .iter()
            .filter_map(|symbol| symbol.place)
            .chain(self.entries.iter().filter_map(|entry| entry.start));
        let offsets: std::collections::BTreeSet<u64> =
            all.filter(|place| place.section == section).map(|place| place.offset).collect();
        offsets.into_iter().collect()
    }
}
