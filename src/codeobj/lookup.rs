//! Indices into an object's kernels and symbols, so that work on one kernel does not grow with
//! their number.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::{CodeObject, Entry, KernelMetadata, SectionOffset};

/// Each index is made when it is first needed.
#[derive(Clone, Debug, Default)]
pub(super) struct Lookup {
    kernel_starts: OnceLock<Vec<SectionOffset>>,
    metadata_by_name: OnceLock<HashMap<String, usize>>,
    symbols_by_place: OnceLock<Vec<PlacedSymbol>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PlacedSymbol {
    pub place: SectionOffset,
    /// Its index in [`CodeObject::symbols`].
    pub index: usize,
}

impl CodeObject {
    /// Where the kernels of a section start, in order.
    pub fn kernel_starts(&self, section: usize) -> &[SectionOffset] {
        let starts = self
            .lookup
            .kernel_starts
            .get_or_init(|| self.index_starts());
        let from = starts.partition_point(|start| start.section < section);
        let to = starts.partition_point(|start| start.section <= section);
        &starts[from..to]
    }

    fn index_starts(&self) -> Vec<SectionOffset> {
        let mut starts: Vec<_> = self
            .entries
            .iter()
            .filter_map(|entry| entry.start)
            .collect();
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    pub fn metadata_of(&self, entry: &Entry) -> Option<&KernelMetadata> {
        let by_name = self
            .lookup
            .metadata_by_name
            .get_or_init(|| self.index_metadata());
        self.metadata.kernels.get(*by_name.get(&entry.name)?)
    }

    fn index_metadata(&self) -> HashMap<String, usize> {
        let mut by_name = HashMap::new();
        for (index, metadata) in self.metadata.kernels.iter().enumerate() {
            if let Some(name) = metadata.symbol.strip_suffix(".kd") {
                by_name.entry(name.to_owned()).or_insert(index);
            }
        }
        by_name
    }

    /// The symbols in a part of a section, in the order of their offsets.
    pub(super) fn symbols_within(&self, section: usize, offsets: Range<u64>) -> &[PlacedSymbol] {
        let symbols = self
            .lookup
            .symbols_by_place
            .get_or_init(|| self.index_symbols());
        let count_before = |offset: u64| {
            let place = SectionOffset { section, offset };
            symbols.partition_point(|symbol| symbol.place < place)
        };
        &symbols[count_before(offsets.start)..count_before(offsets.end)]
    }

    fn index_symbols(&self) -> Vec<PlacedSymbol> {
        let mut placed = Vec::new();
        for (index, symbol) in self.symbols.iter().enumerate() {
            if let Some(place) = symbol.place {
                placed.push(PlacedSymbol { place, index });
            }
        }
        placed.sort_unstable();
        placed
    }
}
