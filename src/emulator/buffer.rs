//! One buffer of global memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::layout::Layout;

/// Memory that nothing has written holds this byte, which makes a NaN of most float formats.
pub const UNWRITTEN: u8 = 0xff;

/// Where the elements of a tensor lie among its padding. All figures but `columns` count bytes.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub column_size: u64,
    pub column_stride: u64,
    pub columns: u64,
    pub batch_stride: u64,
}

impl Extent {
    fn holds(&self, offset: u64, size: u64) -> bool {
        let in_batch = offset % self.batch_stride;
        let column = in_batch / self.column_stride;
        column < self.columns && in_batch % self.column_stride + size <= self.column_size
    }
}

/// Where a kernel may write to a buffer.
#[derive(Clone, Copy, Debug)]
pub enum Writes {
    Nowhere,
    Anywhere,
    Elements(Extent),
}

impl Writes {
    pub(super) fn allow(&self, offset: u64, size: u64) -> bool {
        match self {
            Self::Nowhere => false,
            Self::Anywhere => true,
            Self::Elements(extent) => extent.holds(offset, size),
        }
    }
}

#[derive(Clone)]
enum Content {
    Held(Vec<u8>),
    OnDemand {
        size: u64,
        byte_at: Arc<dyn Fn(u64) -> u8 + Send + Sync>,
        written: BTreeMap<u64, u8>,
    },
}

#[derive(Clone)]
pub struct Buffer {
    pub name: String,
    pub writes: Writes,
    /// The byte at this offset gets an address that is a multiple of 4 GiB.
    pub line_offset: u64,
    /// Without this, its bytes are known only by their offsets.
    pub layout: Option<Layout>,
    content: Content,
}

impl Buffer {
    pub fn new(name: impl Into<String>, bytes: Vec<u8>, writes: Writes) -> Self {
        Self {
            name: name.into(),
            writes,
            line_offset: 0,
            layout: None,
            content: Content::Held(bytes),
        }
    }

    pub fn unwritten(name: impl Into<String>, size: usize, writes: Writes) -> Self {
        Self::new(name, vec![UNWRITTEN; size], writes)
    }

    /// Makes a buffer that holds only the bytes that are written, and so can have any size.
    pub fn on_demand(
        name: impl Into<String>,
        size: u64,
        writes: Writes,
        byte_at: impl Fn(u64) -> u8 + Send + Sync + 'static,
    ) -> Self {
        let content = Content::OnDemand {
            size,
            byte_at: Arc::new(byte_at),
            written: BTreeMap::new(),
        };
        Self {
            name: name.into(),
            writes,
            line_offset: 0,
            layout: None,
            content,
        }
    }

    pub fn size(&self) -> u64 {
        match &self.content {
            Content::Held(bytes) => bytes.len() as u64,
            Content::OnDemand { size, .. } => *size,
        }
    }

    /// A buffer that is made on demand has none.
    pub fn held_bytes(&self) -> &[u8] {
        match &self.content {
            Content::Held(bytes) => bytes,
            Content::OnDemand { .. } => &[],
        }
    }

    pub(super) fn take_bytes(&mut self) -> Vec<u8> {
        match &mut self.content {
            Content::Held(bytes) => std::mem::take(bytes),
            Content::OnDemand { .. } => Vec::new(),
        }
    }

    /// Lists the bytes that were written to a buffer that is made on demand.
    pub fn written_offsets(&self) -> Vec<u64> {
        match &self.content {
            Content::Held(_) => Vec::new(),
            Content::OnDemand { written, .. } => written.keys().copied().collect(),
        }
    }

    /// The range must lie within the buffer.
    pub fn read(&self, offset: u64, target: &mut [u8]) {
        match &self.content {
            Content::Held(bytes) => {
                target.copy_from_slice(&bytes[offset as usize..][..target.len()])
            }
            Content::OnDemand {
                byte_at, written, ..
            } => {
                for (offset, byte) in (offset..).zip(target) {
                    *byte = written
                        .get(&offset)
                        .copied()
                        .unwrap_or_else(|| byte_at(offset));
                }
            }
        }
    }

    /// The range must lie within the buffer.
    pub(super) fn write(&mut self, offset: u64, source: &[u8]) {
        match &mut self.content {
            Content::Held(bytes) => {
                bytes[offset as usize..][..source.len()].copy_from_slice(source)
            }
            Content::OnDemand { written, .. } => {
                written.extend((offset..).zip(source.iter().copied()))
            }
        }
    }
}
