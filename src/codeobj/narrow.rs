//! Cuts an object down to one of its kernels.

use super::code_object::Symbol;
use super::{CodeObject, Entry, Section, SectionOffset};

impl CodeObject {
    /// Returns an object that holds only this kernel, at offset 0, so that work on one kernel of a
    /// library does not grow with the library.
    pub fn alone(&self, entry: &Entry) -> Self {
        let mut alone = self.without_code(entry);
        let Some(start) = entry.start else {
            return alone;
        };
        alone.entries[0].start = Some(SectionOffset { offset: 0, ..start });
        alone.symbols = self.symbols_from(start, entry.size);
        if let Some(section) = self.section_from(start, self.code_of(entry)) {
            alone.code.insert(start.section, section);
        }
        alone
    }

    /// Makes this the object's only kernel, and keeps all of the code for it to call.
    pub fn narrowed_to(self, entry: &Entry) -> Self {
        let narrowed = self.without_code(entry);
        Self {
            code: self.code,
            constants: self.constants,
            undefined: self.undefined,
            rest: self.rest,
            ..narrowed
        }
    }

    fn without_code(&self, entry: &Entry) -> Self {
        let mut object = Self::empty(self.header.clone());
        object.entries.push(entry.clone());
        if let Some(metadata) = self.metadata_of(entry) {
            object.metadata.kernels.push(metadata.clone());
        }
        object
    }

    /// Makes a section of just `bytes`, which stand at `start`.
    fn section_from(&self, start: SectionOffset, bytes: &[u8]) -> Option<Section> {
        let whole = self.code.get(&start.section)?;
        let first = whole
            .unresolved
            .partition_point(|&offset| offset < start.offset);
        let unresolved = whole.unresolved[first..]
            .iter()
            .map(|offset| offset - start.offset)
            .take_while(|&offset| offset < bytes.len() as u64)
            .collect();
        let alignment_of_start = 1 << start.offset.trailing_zeros().min(32);
        Some(Section {
            name: whole.name.clone(),
            alignment: whole.alignment.min(alignment_of_start),
            bytes: bytes.to_vec(),
            unresolved,
        })
    }

    /// Copies the symbols in `size` bytes from `start`. They keep the table's order, and their
    /// offsets count from `start`.
    fn symbols_from(&self, start: SectionOffset, size: u64) -> Vec<Symbol> {
        let offsets = start.offset..start.offset.saturating_add(size);
        let mut within = self.symbols_within(start.section, offsets).to_vec();
        within.sort_unstable_by_key(|placed| placed.index);
        let mut symbols = Vec::with_capacity(within.len());
        for placed in within {
            let offset = placed.place.offset - start.offset;
            symbols.push(Symbol {
                place: Some(SectionOffset { offset, ..start }),
                ..self.symbols[placed.index].clone()
            });
        }
        symbols
    }
}
