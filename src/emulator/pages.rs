//! Saves the pages of memory that a launch has written, so that a debugger can go back to them.
//! Saved states share the pages that are the same in both.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::buffer::Buffer;

const PAGE_SIZE: u64 = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Page {
    region: usize,
    offset: u64,
}

/// The content of each page that had been written by some time.
#[derive(Clone, Default)]
pub struct Pages(Arc<BTreeMap<Page, Arc<[u8]>>>);

#[derive(Clone, Default)]
pub struct PageHistory {
    /// This is how each page was before anything wrote to it.
    originals: BTreeMap<Page, Arc<[u8]>>,
    /// Memory is as this has it, but for the pages in `written`.
    base: Pages,
    written: BTreeSet<Page>,
}

impl Page {
    fn read(self, buffers: &[Buffer]) -> Arc<[u8]> {
        let buffer = &buffers[self.region];
        let mut bytes = vec![0; PAGE_SIZE.min(buffer.size() - self.offset) as usize];
        buffer.read(self.offset, &mut bytes);
        bytes.into()
    }
}

impl PageHistory {
    /// Call this before a write, which must have at least one byte.
    pub fn note_write(&mut self, buffers: &[Buffer], region: usize, offset: u64, size: usize) {
        for byte in [offset, offset + size as u64 - 1] {
            let offset = byte - byte % PAGE_SIZE;
            let page = Page { region, offset };
            if self.written.insert(page) {
                self.originals
                    .entry(page)
                    .or_insert_with(|| page.read(buffers));
            }
        }
    }

    pub fn save(&mut self, buffers: &[Buffer]) -> Pages {
        for page in std::mem::take(&mut self.written) {
            Arc::make_mut(&mut self.base.0).insert(page, page.read(buffers));
        }
        self.base.clone()
    }

    pub fn restore(&mut self, buffers: &mut [Buffer], saved: &Pages) {
        for (page, original) in &self.originals {
            let wanted = saved.0.get(page).unwrap_or(original);
            let present = self.base.0.get(page).unwrap_or(original);
            if self.written.contains(page) || !Arc::ptr_eq(wanted, present) {
                buffers[page.region].write(page.offset, wanted);
            }
        }
        self.base = saved.clone();
        self.written.clear();
    }
}
