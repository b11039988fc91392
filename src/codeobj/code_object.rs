//! An object, linked or not: its code, symbols, kernels and metadata.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Descriptor;
use super::constants::Constants;
use super::header::Header;
use super::lookup::Lookup;
use super::metadata::Metadata;

/// A byte of an object, given by the index of its section and its offset in that section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SectionOffset {
    pub section: usize,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub alignment: u64,
    /// The references within the section are filled in, as the linker would fill them.
    pub bytes: Vec<u8>,
    /// The sorted offsets of the fields that only the linker can fill in.
    pub unresolved: Vec<u64>,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    /// A constant has no place, nor has a symbol that is not defined.
    pub place: Option<SectionOffset>,
    pub constant: Option<i64>,
    pub is_global: bool,
    pub is_weak: bool,
    pub is_function: bool,
}

/// A kernel as its descriptor defines it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The name of the descriptor's symbol, without `.kd`.
    pub name: String,
    pub descriptor: Descriptor,
    pub descriptor_place: SectionOffset,
    pub descriptor_alignment: u64,
    pub is_exported: bool,
    /// This is `None` if the descriptor points at no code and no label has the kernel's name.
    pub start: Option<SectionOffset>,
    /// The size of the code is that of its symbol. Without one, the code runs up to the next
    /// kernel, less the linker's padding.
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct CodeObject {
    pub header: Header,
    /// The executable sections, by their index.
    pub code: BTreeMap<usize, Section>,
    pub constants: Arc<Constants>,
    pub symbols: Vec<Symbol>,
    /// The symbols that are used and not defined.
    pub undefined: Vec<String>,
    pub entries: Vec<Entry>,
    pub metadata: Metadata,
    /// A hash of the functions and data that belong to no kernel, if there are any.
    pub rest: Option<blake3::Hash>,
    pub(super) lookup: Lookup,
}

impl CodeObject {
    pub(super) fn empty(header: Header) -> Self {
        Self {
            header,
            code: BTreeMap::new(),
            constants: Arc::default(),
            symbols: Vec::new(),
            undefined: Vec::new(),
            entries: Vec::new(),
            metadata: Metadata::default(),
            rest: None,
            lookup: Lookup::default(),
        }
    }

    /// The code from `start` to the end of its section.
    pub(super) fn code_from(&self, start: SectionOffset) -> Option<&[u8]> {
        let section = self.code.get(&start.section)?;
        section.bytes.get(start.offset as usize..)
    }

    pub fn code_of(&self, entry: &Entry) -> &[u8] {
        let Some(code) = entry.start.and_then(|start| self.code_from(start)) else {
            return &[];
        };
        code.get(..entry.size as usize).unwrap_or_default()
    }

    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
    }

    /// The sorted offsets in a section at which a label stands or a kernel starts.
    pub fn labels(&self, section: usize) -> Vec<u64> {
        let symbols = self.symbols_within(section, 0..u64::MAX).iter();
        let symbols = symbols.map(|symbol| symbol.place.offset);
        let kernels = self.kernel_starts(section).iter().map(|start| start.offset);
        let offsets: BTreeSet<u64> = symbols.chain(kernels).collect();
        offsets.into_iter().collect()
    }
}
