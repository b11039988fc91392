//! Indices into an object's kernels and symbols, so that work on one kernel does not grow with their number.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::{CodeObject, Entry, KernelMetadata, SectionOffset};

/// Each index is made when it is first needed.
#[derive(Clone, Debug, Default)]
pub(super) struct Lookup {
    kernel_starts: OnceLock<Vec<SectionOffset>>,
    metadata_by_name: OnceLock<HashMap<String, usize>>,
    symbols_by_place: OnceLock<Vec<(SectionOffset, usize)>>,
}

impl CodeObject {
    /// Where the kernels of a section start, in order.
    pub fn kernel_starts(&self, section: usize) -> &[SectionOffset] {
        let starts = self.lookup.kernel_starts.get_or_init(|| {
            let mut starts: Vec<SectionOffset> = self
                .entries
                .iter()
                .filter_map(|entry| entry.start)
                .collect();
            starts.sort_unstable();
            starts.dedup();
            starts
        });
        let from = starts.partition_point(|start| start.section < section);
        let to = starts.partition_point(|start| start.section <= section);
        &starts[from..to]
    }

    pub fn metadata_of(&self, entry: &Entry) -> Option<&KernelMetadata> {
        let by_name = self.lookup.metadata_by_name.get_or_init(|| {
            let mut by_name = HashMap::new();
            for (index, metadata) in self.metadata.kernels.iter().enumerate() {
                if let Some(name) = metadata.symbol.strip_suffix(".kd") {
                    by_name.entry(name.to_owned()).or_insert(index);
                }
            }
            by_name
        });
        self.metadata.kernels.get(*by_name.get(&entry.name)?)
    }

    /// The symbols in a part of a section, as their places and their indices, in the order of place.
    pub(super) fn symbols_within(
        &self,
        section: usize,
        offsets: Range<u64>,
    ) -> &[(SectionOffset, usize)] {
        let placed = self.lookup.symbols_by_place.get_or_init(|| {
            let numbered = self.symbols.iter().enumerate();
            let mut placed: Vec<_> = numbered
                .filter_map(|(index, symbol)| Some((symbol.place?, index)))
                .collect();
            placed.sort_unstable();
            placed
        });
        let before = |offset: u64| {
            placed.partition_point(|&(place, _)| place < SectionOffset { section, offset })
        };
        &placed[before(offsets.start)..before(offsets.end)]
    }
}
