//! Reads a [`CodeObject`] from an ELF file, within a budget.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64, SectionHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SectionKind,
    SymbolIndex, SymbolKind, SymbolSection,
};

use super::code_object::Symbol;
use super::constants::Constants;
use super::relocations::{relocated, starts_by_descriptor};
use super::{CodeObject, Descriptor, Entry, Header, SectionOffset};
use crate::text::Budget;

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;
pub type ElfSection<'a, 'file> = ElfSection64<'a, 'file, LittleEndian>;
type ElfSymbol<'a, 'file> = ElfSymbol64<'a, 'file, LittleEndian>;

const MAX_NAME_BYTES: usize = 256 << 20;
const METADATA_NOTE: u32 = 32;
/// The linker aligns kernels to 256 bytes, so it puts fewer zeros than that between two.
const MAX_PADDING: usize = 255;

pub fn place_of(elf: &Elf<'_>, symbol: &ElfSymbol<'_, '_>) -> Option<SectionOffset> {
    let section = elf.section_by_index(symbol.section_index()?).ok()?;
    Some(SectionOffset {
        section: section.index().0,
        offset: symbol.address().checked_sub(section.address())?,
    })
}

impl CodeObject {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::parse_within(bytes, &mut super::file_budget())
    }

    /// Reads one of several objects of a file, which share `budget`.
    pub fn parse_within(bytes: &[u8], budget: &mut Budget) -> Result<Self> {
        let elf = Elf::parse(bytes).context("the ELF is damaged or cut off")?;
        let mut object = Self::empty(Header::of(&elf)?);
        let mut undefined = BTreeSet::new();
        for section in elf.sections() {
            if section.kind() == SectionKind::Text {
                budget.take(section.data()?.len())?;
                object
                    .code
                    .insert(section.index().0, relocated(&elf, &section)?);
            }
            collect_undefined(&elf, &section, &mut undefined)?;
            object.read_notes(&elf, &section, budget)?;
        }
        object.constants = Arc::new(if object.header.is_linked {
            Constants::of_linked(&elf, budget)?
        } else {
            Constants::of_unlinked(&elf, budget)?
        });
        object.undefined = sorted_names(&elf, &undefined, budget)?;
        object.read_symbols(&elf, budget)?;
        object.rest = super::rest::hash(&elf, &object);
        Ok(object)
    }

    fn read_notes(
        &mut self,
        elf: &Elf<'_>,
        section: &ElfSection<'_, '_>,
        budget: &mut Budget,
    ) -> Result<()> {
        let header = section.elf_section_header();
        let Some(mut notes) = header.notes(LittleEndian, elf.data())? else {
            return Ok(());
        };
        while let Some(note) = notes.next()? {
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == METADATA_NOTE {
                self.metadata
                    .add(note.desc(), budget)
                    .context("the metadata note cannot be read")?;
            }
        }
        Ok(())
    }

    /// Reads the symbols, and the kernels that the `.kd` symbols among them define.
    fn read_symbols(&mut self, elf: &Elf<'_>, budget: &mut Budget) -> Result<()> {
        // A stripped file has only the symbols that the loader needs.
        let symbols = if elf.symbol_table().is_some() {
            elf.symbols()
        } else {
            elf.dynamic_symbols()
        };
        let kernel_reader = KernelReader::new(elf, self);
        let mut stated_sizes = BTreeMap::new();
        let mut name_bytes = 0;
        for symbol in symbols.filter(|symbol| symbol.kind() != SymbolKind::Section) {
            let name = symbol.name()?;
            budget.take(size_of::<Symbol>() + name.len())?;
            name_bytes += name.len();
            ensure!(
                name_bytes <= MAX_NAME_BYTES,
                "its symbols' names pass the limit of {MAX_NAME_BYTES} bytes"
            );
            let place = place_of(elf, &symbol);
            if let Some(place) = place {
                if symbol.size() > 0 {
                    stated_sizes.insert(place, symbol.size());
                }
                if let Some(kernel) = name.strip_suffix(".kd")
                    && let Some(entry) = kernel_reader.read(kernel, place, symbol.is_global())?
                {
                    self.entries.push(entry);
                }
            }
            let is_constant = symbol.section() == SymbolSection::Absolute;
            self.symbols.push(Symbol {
                name: name.to_owned(),
                place,
                constant: is_constant.then(|| symbol.address() as i64),
                is_global: symbol.is_global(),
                is_weak: symbol.is_weak(),
                is_function: symbol.kind() == SymbolKind::Text,
            });
        }
        self.measure_kernels(&stated_sizes);
        Ok(())
    }

    fn measure_kernels(&mut self, stated_sizes: &BTreeMap<SectionOffset, u64>) {
        let starts: BTreeSet<_> = self
            .entries
            .iter()
            .filter_map(|entry| entry.start)
            .collect();
        for index in 0..self.entries.len() {
            let Some(start) = self.entries[index].start else {
                continue;
            };
            let code = self.code_from(start).unwrap_or_default();
            let next = starts.range(start..).nth(1);
            let next = next.filter(|next| next.section == start.section);
            let distance_to_next = next.map(|next| (next.offset - start.offset) as usize);
            let size = kernel_size(code, distance_to_next, stated_sizes.get(&start).copied());
            self.entries[index].size = size as u64;
        }
    }
}

/// `code` runs from the kernel's start to the end of its section.
fn kernel_size(mut code: &[u8], distance_to_next: Option<usize>, stated: Option<u64>) -> usize {
    if let Some(distance) = distance_to_next {
        code = &code[..distance.min(code.len())];
    }
    if let Some(stated) = stated {
        return code.len().min(stated as usize);
    }
    if distance_to_next.is_none() {
        return code.len();
    }
    let last_bytes = code.iter().rev().take(MAX_PADDING);
    let zeros = last_bytes.take_while(|&&byte| byte == 0).count();
    let padding_words = zeros / 4;
    code.len() - 4 * padding_words
}

/// Adds the indices of the symbols that a section refers to and that nothing defines.
fn collect_undefined(
    elf: &Elf<'_>,
    section: &ElfSection<'_, '_>,
    undefined: &mut BTreeSet<usize>,
) -> Result<()> {
    // The linker lets debug info name what is not defined.
    if section.name().is_ok_and(|name| name.starts_with(".debug")) {
        return Ok(());
    }
    for (_, relocation) in section.relocations() {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            continue;
        };
        let symbol = elf.symbol_by_index(index)?;
        if symbol.is_undefined() && !symbol.is_weak() {
            undefined.insert(index.0);
        }
    }
    Ok(())
}

fn sorted_names(
    elf: &Elf<'_>,
    symbols: &BTreeSet<usize>,
    budget: &mut Budget,
) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for &index in symbols {
        let name = elf.symbol_by_index(SymbolIndex(index))?.name()?;
        budget.take(name.len())?;
        names.push(name.to_owned());
    }
    names.sort();
    names.dedup();
    Ok(names)
}

/// Reads descriptors, and finds the code that each points at.
struct KernelReader<'a> {
    elf: &'a Elf<'a>,
    is_linked: bool,
    /// A linked descriptor gives an address, which these sections resolve. None of them is empty.
    code_by_address: BTreeMap<u64, CodeExtent>,
    /// A descriptor that is not linked has a relocation instead.
    starts_by_descriptor: BTreeMap<SectionOffset, SectionOffset>,
    /// Where neither helps, the label of the kernel's name does. That is rare, so this is lazy.
    places_by_name: OnceCell<HashMap<&'a str, Option<SectionOffset>>>,
}

struct CodeExtent {
    section: usize,
    size: u64,
}

impl<'a> KernelReader<'a> {
    fn new(elf: &'a Elf<'a>, object: &CodeObject) -> Self {
        let mut code_by_address = BTreeMap::new();
        for (&section, code) in &object.code {
            let size = code.bytes.len() as u64;
            if size > 0
                && let Some(placement) = object.header.section(section)
            {
                code_by_address.insert(placement.address, CodeExtent { section, size });
            }
        }
        Self {
            elf,
            is_linked: object.header.is_linked,
            code_by_address,
            starts_by_descriptor: starts_by_descriptor(elf),
            places_by_name: OnceCell::new(),
        }
    }

    /// Returns `None` if the section ends before the descriptor does. The size is left at 0.
    fn read(&self, name: &str, place: SectionOffset, is_exported: bool) -> Result<Option<Entry>> {
        let section = self.elf.section_by_index(SectionIndex(place.section))?;
        let bytes = section.data()?.get(place.offset as usize..);
        let Some(descriptor) = bytes.and_then(Descriptor::new) else {
            return Ok(None);
        };
        let start = if self.is_linked {
            let address = section.address().wrapping_add(place.offset);
            self.code_at(address.wrapping_add_signed(descriptor.entry_distance()))
        } else {
            self.starts_by_descriptor.get(&place).copied()
        };
        Ok(Some(Entry {
            name: name.to_owned(),
            descriptor,
            descriptor_place: place,
            descriptor_alignment: section.align(),
            is_exported,
            start: start.or_else(|| self.label(name)),
            size: 0,
        }))
    }

    fn code_at(&self, address: u64) -> Option<SectionOffset> {
        let (start, extent) = self.code_by_address.range(..=address).next_back()?;
        let offset = address - start;
        let section = extent.section;
        (offset < extent.size).then_some(SectionOffset { section, offset })
    }

    fn label(&self, name: &str) -> Option<SectionOffset> {
        let places = self.places_by_name.get_or_init(|| places_by_name(self.elf));
        *places.get(name)?
    }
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
