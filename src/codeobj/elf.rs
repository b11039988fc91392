//! An object, linked or not: its code, symbols, kernels and metadata.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Context;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionKind, SymbolSection,
};

use super::lookup::Lookup;
use super::metadata::Metadata;
use super::{Descriptor, Header};
use crate::text::Budget;

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;

const MAX_NAME_BYTES: usize = 256 << 20;
const METADATA_NOTE: u32 = 32;
const RELATIVE_LOW: u32 = 10;
const RELATIVE_HIGH: u32 = 11;
const RELATIVE_BRANCH: u32 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SectionOffset {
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
    pub place: Option<SectionOffset>,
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
    pub descriptor_place: SectionOffset,
    pub descriptor_alignment: u64,
    pub is_exported: bool,
    /// Absent if no label has the kernel's name.
    pub start: Option<SectionOffset>,
    /// Of its code: its symbol's size, or else up to the next kernel, less the linker's padding.
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct CodeObject {
    pub header: Header,
    /// The executable ones, by index.
    pub code: BTreeMap<usize, Section>,
    pub symbols: Vec<Symbol>,
    /// Symbols that are used and not defined.
    pub undefined: Vec<String>,
    pub entries: Vec<Entry>,
    pub metadata: Metadata,
    /// Of the functions and data that belong to no kernel. Absent if there are none.
    pub rest: Option<blake3::Hash>,
    pub(super) lookup: Lookup,
}

fn place_of<'a>(elf: &Elf<'_>, symbol: &impl ObjectSymbol<'a>) -> Option<SectionOffset> {
    let section = elf.section_by_index(symbol.section_index()?).ok()?;
    Some(SectionOffset {
        section: section.index().0,
        offset: symbol.address().checked_sub(section.address())?,
    })
}

/// Where a relocation points, without its addend.
pub fn target_of(elf: &Elf<'_>, relocation: &object::Relocation) -> Option<SectionOffset> {
    match relocation.target() {
        RelocationTarget::Symbol(index) => place_of(elf, &elf.symbol_by_index(index).ok()?),
        _ => None,
    }
}

fn relocated<'a>(elf: &Elf<'a>, section: &impl ObjectSection<'a>) -> object::Result<Section> {
    let (mut bytes, mut unresolved) = (section.data()?.to_vec(), Vec::new());
    for (at, relocation) in section.relocations() {
        let target =
            target_of(elf, &relocation).filter(|target| target.section == section.index().0);
        let distance = target.map(|target| {
            (target.offset as i64)
                .wrapping_add(relocation.addend())
                .wrapping_sub(at as i64)
        });
        let RelocationFlags::Elf { r_type } = relocation.flags() else {
            continue;
        };
        let field = match (r_type.0, distance) {
            (RELATIVE_LOW, Some(distance)) => distance.to_le_bytes()[..4].to_vec(),
            (RELATIVE_HIGH, Some(distance)) => distance.to_le_bytes()[4..].to_vec(),
            (RELATIVE_BRANCH, Some(distance)) => {
                (distance.wrapping_sub(4) / 4).to_le_bytes()[..2].to_vec()
            }
            _ => Vec::new(),
        };
        match bytes
            .get_mut(at as usize..)
            .and_then(|rest| rest.get_mut(..field.len()))
            .filter(|_| !field.is_empty())
        {
            Some(place) => place.copy_from_slice(&field),
            None => unresolved.push(at),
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

/// By the place of a descriptor in an object that is not linked: where it says that its code starts.
fn relocated_starts(elf: &Elf<'_>) -> BTreeMap<SectionOffset, SectionOffset> {
    let mut starts = BTreeMap::new();
    for section in elf.sections() {
        for (at, relocation) in section.relocations() {
            let Some(descriptor) = at.checked_sub(Descriptor::ENTRY_FIELD) else {
                continue;
            };
            let Some(target) = target_of(elf, &relocation) else {
                continue;
            };
            // The field counts from the descriptor's start, which the addend makes up for.
            let offset = target
                .offset
                .wrapping_add_signed(relocation.addend())
                .wrapping_sub(Descriptor::ENTRY_FIELD);
            starts
                .entry(SectionOffset {
                    section: section.index().0,
                    offset: descriptor,
                })
                .or_insert(SectionOffset { offset, ..target });
        }
    }
    starts
}

/// The place of the first symbol of each name, if it has one.
fn places_by_name<'a>(elf: &Elf<'a>) -> HashMap<&'a str, Option<SectionOffset>> {
    let mut places = HashMap::new();
    for symbol in elf.symbols() {
        if let Ok(name) = symbol.name() {
            places.entry(name).or_insert_with(|| place_of(elf, &symbol));
        }
    }
    places
}

impl CodeObject {
    pub fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        Self::parse_within(bytes, &mut super::file_budget())
    }

    /// For one of several objects in a file.
    pub fn parse_within(bytes: &[u8], budget: &mut Budget) -> anyhow::Result<Self> {
        let elf = Elf::parse(bytes).context("the ELF is damaged or cut off")?;
        let mut object = Self {
            header: Header::of(&elf)?,
            code: BTreeMap::new(),
            symbols: Vec::new(),
            undefined: Vec::new(),
            entries: Vec::new(),
            metadata: Metadata::default(),
            rest: None,
            lookup: Lookup::default(),
        };
        let mut undefined = BTreeSet::new();
        for section in elf.sections() {
            if section.kind() == SectionKind::Text {
                budget.take(section.data()?.len())?;
                object
                    .code
                    .insert(section.index().0, relocated(&elf, &section)?);
            }
            // The linker lets debug info name what is not defined.
            let is_debug_info = section.name().is_ok_and(|name| name.starts_with(".debug"));
            for (_, relocation) in section.relocations().take_while(|_| !is_debug_info) {
                if let RelocationTarget::Symbol(index) = relocation.target()
                    && let Some(symbol) = Some(elf.symbol_by_index(index)?)
                        .filter(|symbol| symbol.is_undefined() && !symbol.is_weak())
                {
                    undefined.insert(symbol.index().0);
                }
            }
            let mut notes = section.elf_section_header().notes(LittleEndian, bytes)?;
            while let Some(note) = notes
                .as_mut()
                .map(|notes| notes.next())
                .transpose()?
                .flatten()
            {
                if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == METADATA_NOTE {
                    object
                        .metadata
                        .add(note.desc(), budget)
                        .context("the metadata note cannot be read")?;
                }
            }
        }
        for index in undefined {
            let name = elf.symbol_by_index(object::SymbolIndex(index))?.name()?;
            budget.take(name.len())?;
            object.undefined.push(name.to_owned());
        }
        object.undefined.sort();
        object.undefined.dedup();
        let mut sizes = BTreeMap::new();
        // A stripped file has only the symbols that the loader needs.
        let symbols = if elf.symbol_table().is_some() {
            elf.symbols()
        } else {
            elf.dynamic_symbols()
        };
        let mut name_bytes = 0;
        let relocated_starts = relocated_starts(&elf);
        let code_by_address = object.code_by_address();
        let labels = LazyCell::new(|| places_by_name(&elf));
        for symbol in symbols.filter(|symbol| symbol.kind() != object::SymbolKind::Section) {
            let (name, place) = (symbol.name()?, place_of(&elf, &symbol));
            budget.take(size_of::<Symbol>() + name.len())?;
            name_bytes += name.len();
            anyhow::ensure!(
                name_bytes <= MAX_NAME_BYTES,
                "its symbols' names pass the limit of {MAX_NAME_BYTES} bytes"
            );
            sizes.extend(
                place
                    .filter(|_| symbol.size() > 0)
                    .map(|place| (place, symbol.size())),
            );
            if let Some((name, place)) = name.strip_suffix(".kd").zip(place) {
                let section = elf.section_by_index(object::SectionIndex(place.section))?;
                if let Some(descriptor) = section
                    .data()?
                    .get(place.offset as usize..)
                    .and_then(Descriptor::new)
                {
                    let start = if object.header.is_linked {
                        let address = section.address().wrapping_add(place.offset);
                        object.code_at(
                            &code_by_address,
                            address.wrapping_add_signed(descriptor.entry_distance()),
                        )
                    } else {
                        relocated_starts.get(&place).copied()
                    };
                    object.entries.push(Entry {
                        name: name.to_owned(),
                        descriptor,
                        descriptor_place: place,
                        descriptor_alignment: section.align(),
                        is_exported: symbol.is_global(),
                        start: start.or_else(|| *labels.get(name)?),
                        size: 0,
                    });
                }
            }
            object.symbols.push(Symbol {
                name: name.to_owned(),
                place,
                constant: (symbol.section() == SymbolSection::Absolute)
                    .then(|| symbol.address() as i64),
                is_global: symbol.is_global(),
                is_weak: symbol.is_weak(),
                is_function: symbol.kind() == object::SymbolKind::Text,
            });
        }
        object.measure_kernels(&sizes);
        object.rest = super::rest::hash(&elf, &object);
        Ok(object)
    }

    /// The sections of code that are not empty, by their address.
    fn code_by_address(&self) -> BTreeMap<u64, usize> {
        let filled = self.code.iter().filter(|(_, code)| !code.bytes.is_empty());
        filled
            .filter_map(|(&section, _)| Some((self.header.section(section)?.address, section)))
            .collect()
    }

    fn code_at(
        &self,
        code_by_address: &BTreeMap<u64, usize>,
        address: u64,
    ) -> Option<SectionOffset> {
        let (start, &section) = code_by_address.range(..=address).next_back()?;
        let offset = address - start;
        (offset < self.code[&section].bytes.len() as u64)
            .then_some(SectionOffset { section, offset })
    }

    fn measure_kernels(&mut self, stated: &BTreeMap<SectionOffset, u64>) {
        let starts: BTreeSet<SectionOffset> = self
            .entries
            .iter()
            .filter_map(|entry| entry.start)
            .collect();
        let size = |start: SectionOffset| {
            let code = self
                .code
                .get(&start.section)?
                .bytes
                .get(start.offset as usize..)?;
            let next = starts
                .range(start..)
                .nth(1)
                .filter(|next| next.section == start.section);
            let code = next
                .and_then(|next| code.get(..(next.offset - start.offset) as usize))
                .unwrap_or(code);
            let padding = code
                .iter()
                .rev()
                .take(255)
                .take_while(|&&byte| byte == 0 && next.is_some())
                .count()
                / 4
                * 4;
            Some(
                stated
                    .get(&start)
                    .map_or(code.len() - padding, |&size| code.len().min(size as usize))
                    as u64,
            )
        };
        self.entries
            .iter_mut()
            .for_each(|entry| entry.size = entry.start.and_then(size).unwrap_or(0));
    }

    pub fn code_of(&self, entry: &Entry) -> &[u8] {
        let code = |start: SectionOffset| {
            self.code
                .get(&start.section)?
                .bytes
                .get(start.offset as usize..)?
                .get(..entry.size as usize)
        };
        entry.start.and_then(code).unwrap_or_default()
    }

    /// As if it held only this kernel, so that work on one kernel of a library does not grow with the library.
    pub fn alone(&self, entry: &Entry) -> Self {
        let start = entry
            .start
            .map(|start| SectionOffset { offset: 0, ..start });
        let mut alone = self.without_code(Entry {
            start,
            ..entry.clone()
        });
        if let Some(start) = entry.start {
            alone.symbols = self.symbols_from(start, entry.size);
            if let Some(section) = self.section_from(start, self.code_of(entry)) {
                alone.code.insert(start.section, section);
            }
        }
        alone
    }

    /// As if this were its only kernel, with all of the code still there for it to call.
    pub fn narrowed_to(self, entry: &Entry) -> Self {
        let narrowed = self.without_code(entry.clone());
        Self {
            code: self.code,
            undefined: self.undefined,
            rest: self.rest,
            ..narrowed
        }
    }

    fn without_code(&self, entry: Entry) -> Self {
        Self {
            header: self.header.clone(),
            code: BTreeMap::new(),
            symbols: Vec::new(),
            undefined: Vec::new(),
            metadata: Metadata {
                kernels: self.metadata_of(&entry).cloned().into_iter().collect(),
            },
            entries: vec![entry],
            rest: None,
            lookup: Lookup::default(),
        }
    }

    /// A section of just `bytes`, which stand at `start`.
    fn section_from(&self, start: SectionOffset, bytes: &[u8]) -> Option<Section> {
        let whole = self.code.get(&start.section)?;
        let later = &whole.unresolved[whole
            .unresolved
            .partition_point(|&offset| offset < start.offset)..];
        let moved = later.iter().map(|offset| offset - start.offset);
        Some(Section {
            name: whole.name.clone(),
            alignment: whole
                .alignment
                .min(1 << start.offset.trailing_zeros().min(32)),
            bytes: bytes.to_vec(),
            unresolved: moved
                .take_while(|&offset| offset < bytes.len() as u64)
                .collect(),
        })
    }

    /// The symbols in `size` bytes from `start`, in the table's order and with offsets that count from there.
    fn symbols_from(&self, start: SectionOffset, size: u64) -> Vec<Symbol> {
        let mut within = self
            .symbols_within(
                start.section,
                start.offset..start.offset.saturating_add(size),
            )
            .to_vec();
        within.sort_unstable_by_key(|&(_, index)| index);
        let moved = |(place, index): (SectionOffset, usize)| Symbol {
            place: Some(SectionOffset {
                offset: place.offset - start.offset,
                ..place
            }),
            ..self.symbols[index].clone()
        };
        within.into_iter().map(moved).collect()
    }

    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
    }

    /// The sorted offsets in a section at which a label stands or a kernel starts.
    pub fn labels(&self, section: usize) -> Vec<u64> {
        let symbols = self
            .symbols_within(section, 0..u64::MAX)
            .iter()
            .map(|(place, _)| place);
        let offsets: BTreeSet<u64> = symbols
            .chain(self.kernel_starts(section))
            .map(|place| place.offset)
            .collect();
        offsets.into_iter().collect()
    }
}
