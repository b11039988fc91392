//! Global memory. Each buffer lies alone in a region so large that no stray offset of 32 bits
//! reaches another, and so every address names the buffer that was meant.

use super::buffer::{Buffer, UNWRITTEN, Writes};
use super::pages::{PageHistory, Pages};

const REGION_BITS: u32 = 38;
const HALF_REGION: u64 = 1 << (REGION_BITS - 1);

/// Flat addresses reach LDS and scratch memory through these windows, above all regions.
pub const LDS_APERTURE: u64 = 1 << 48;
pub const SCRATCH_APERTURE: u64 = 2 << 48;
pub const APERTURE_SIZE: u64 = 1 << 32;

/// An access that a kernel must not make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stray {
    /// No buffer is anywhere near the address.
    Unmapped,
    /// The offset is negative before the buffer's start.
    Outside {
        buffer: String,
        offset: i64,
        buffer_size: u64,
    },
    IntoInput {
        buffer: String,
        offset: u64,
    },
    IntoPadding {
        buffer: String,
        offset: u64,
    },
}

#[derive(Clone, Default)]
pub struct Memory {
    buffers: Vec<Buffer>,
    /// Only a debugger keeps this.
    history: Option<Box<PageHistory>>,
}

fn region_of(address: u64) -> usize {
    // The first region stays empty, for null pointers.
    ((address >> REGION_BITS) as usize).wrapping_sub(1)
}

impl Memory {
    /// The regions fill the 48 bits of an address that a buffer descriptor holds. A launch needs
    /// a few of them for itself.
    pub const MAX_BUFFERS: usize = 1000;
    pub const MAX_BUFFER_SIZE: u64 = HALF_REGION;

    /// Returns the buffer's address.
    pub fn add(&mut self, buffer: Buffer) -> u64 {
        self.buffers.push(buffer);
        self.start_of(self.buffers.len() - 1)
    }

    fn start_of(&self, region: usize) -> u64 {
        ((region as u64 + 1) << REGION_BITS) + HALF_REGION - self.buffers[region].line_offset
    }

    /// The address must be one that [`Self::add`] returned.
    pub fn buffer(&self, address: u64) -> &Buffer {
        &self.buffers[region_of(address)]
    }

    /// Returns each buffer with its address.
    pub fn buffers(&self) -> impl Iterator<Item = (u64, &Buffer)> {
        let regions = self.buffers.iter().enumerate();
        regions.map(|(region, buffer)| (self.start_of(region), buffer))
    }

    /// Finds the buffer that is nearest to an address, and the address's offset from its start.
    pub fn nearest(&self, address: u64) -> Option<(&Buffer, i64)> {
        let region = region_of(address);
        let buffer = self.buffers.get(region)?;
        Some((buffer, address.wrapping_sub(self.start_of(region)) as i64))
    }

    /// From now on its states can be saved and restored.
    pub(super) fn keep_pages(&mut self) {
        self.history = Some(Box::default());
    }

    pub(super) fn save_pages(&mut self) -> Pages {
        self.history.get_or_insert_default().save(&self.buffers)
    }

    pub(super) fn restore_pages(&mut self, saved: &Pages) {
        self.history
            .get_or_insert_default()
            .restore(&mut self.buffers, saved);
    }

    fn write(&mut self, region: usize, offset: u64, source: &[u8]) {
        if let Some(history) = &mut self.history {
            history.note_write(&self.buffers, region, offset, source.len());
        }
        self.buffers[region].write(offset, source);
    }

    /// Empties the buffer that [`Self::add`] put at an address.
    pub fn take_bytes(&mut self, address: u64) -> Vec<u8> {
        self.buffers[region_of(address)].take_bytes()
    }

    /// Returns the region and the offset in its buffer.
    fn locate(&self, address: u64, size: usize) -> Result<(usize, u64), Stray> {
        let region = region_of(address);
        let buffer = self.buffers.get(region).ok_or(Stray::Unmapped)?;
        let offset = address.wrapping_sub(self.start_of(region));
        if offset.saturating_add(size as u64) > buffer.size() {
            return Err(Stray::Outside {
                buffer: buffer.name.clone(),
                offset: offset as i64,
                buffer_size: buffer.size(),
            });
        }
        Ok((region, offset))
    }

    /// Of a stray read, the bytes that lie within a buffer are still its own.
    pub fn read(&self, address: u64, target: &mut [u8]) -> Result<(), Stray> {
        let stray = match self.locate(address, target.len()) {
            Ok((region, offset)) => {
                self.buffers[region].read(offset, target);
                return Ok(());
            }
            Err(stray) => stray,
        };
        target.fill(UNWRITTEN);
        for (index, byte) in target.chunks_mut(1).enumerate() {
            if let Ok((region, offset)) = self.locate(address.wrapping_add(index as u64), 1) {
                self.buffers[region].read(offset, byte);
            }
        }
        Err(stray)
    }

    fn locate_write(&self, address: u64, size: usize) -> Result<(usize, u64), Stray> {
        let (region, offset) = self.locate(address, size)?;
        let buffer = &self.buffers[region];
        if buffer.writes.allow(offset, size as u64) {
            return Ok((region, offset));
        }
        let name = buffer.name.clone();
        Err(match buffer.writes {
            Writes::Nowhere => Stray::IntoInput {
                buffer: name,
                offset,
            },
            _ => Stray::IntoPadding {
                buffer: name,
                offset,
            },
        })
    }

    pub(super) fn apply(&mut self, journal: &Journal) {
        for write in &journal.writes {
            self.buffers[write.region].write(write.offset, &write.bytes[..write.size]);
        }
    }
}

struct Write {
    region: usize,
    offset: u64,
    size: usize,
    bytes: [u8; 16],
}

/// What a work-group did to memory while others ran beside it.
pub struct Journal {
    writes: Vec<Write>,
    /// These have one item for each buffer.
    was_read: Vec<bool>,
    was_written: Vec<bool>,
}

impl Journal {
    /// This allows a tile of 512x512 elements that are stored one by one, in 10 MiB.
    const MAX_WRITES: usize = 1 << 18;

    pub fn new(memory: &Memory) -> Self {
        let none = vec![false; memory.buffers.len()];
        Self {
            writes: Vec::new(),
            was_read: none.clone(),
            was_written: none,
        }
    }

    /// Whether it read a buffer that `other` wrote, and so may have missed a write.
    pub fn depends_on(&self, other: &Self) -> bool {
        self.was_read
            .iter()
            .zip(&other.was_written)
            .any(|(&read, &written)| read && written)
    }

    pub fn is_unusable(&self) -> bool {
        self.writes.len() > Self::MAX_WRITES || self.depends_on(self)
    }
}

/// How a work-group reaches memory.
pub enum View<'a> {
    Direct(&'a mut Memory),
    /// Memory stays as it is, and the writes are applied later.
    Journaled(&'a Memory, &'a mut Journal),
}

/// The bytes of one buffer, for many quick reads.
pub struct Window<'a> {
    start: u64,
    bytes: &'a [u8],
}

impl<'a> Window<'a> {
    #[inline(always)]
    pub fn get(&self, address: u64, size: usize) -> Option<&'a [u8]> {
        self.bytes
            .get(address.wrapping_sub(self.start) as usize..)?
            .get(..size)
    }
}

impl View<'_> {
    fn memory(&self) -> &Memory {
        match self {
            Self::Direct(memory) => memory,
            Self::Journaled(memory, _) => memory,
        }
    }

    fn note_read(&mut self, address: u64) {
        if let Self::Journaled(_, journal) = self
            && let Some(was_read) = journal.was_read.get_mut(region_of(address))
        {
            *was_read = true;
        }
    }

    pub fn is_writable(&self, address: u64) -> bool {
        let buffer = self.memory().buffers.get(region_of(address));
        buffer.is_some_and(|buffer| !matches!(buffer.writes, Writes::Nowhere))
    }

    /// Opens the buffer that is nearest to an address.
    pub fn window(&mut self, address: u64) -> Window<'_> {
        self.note_read(address);
        let memory = self.memory();
        let region = region_of(address);
        match memory.buffers.get(region) {
            Some(buffer) => Window {
                start: memory.start_of(region),
                bytes: buffer.held_bytes(),
            },
            None => Window {
                start: 0,
                bytes: &[],
            },
        }
    }

    pub fn read(&mut self, address: u64, target: &mut [u8]) -> Result<(), Stray> {
        self.note_read(address);
        self.memory().read(address, target)
    }

    /// Writes at most 16 bytes. A stray write changes nothing.
    pub fn write(&mut self, address: u64, source: &[u8]) -> Result<(), Stray> {
        let size = source.len();
        let (region, offset) = self.memory().locate_write(address, size)?;
        match self {
            Self::Direct(memory) => memory.write(region, offset, source),
            Self::Journaled(_, journal) => {
                let mut bytes = [0; 16];
                bytes[..size].copy_from_slice(source);
                journal.writes.push(Write {
                    region,
                    offset,
                    size,
                    bytes,
                });
                journal.was_written[region] = true;
            }
        }
        Ok(())
    }
}

/// Whether two addresses are nearest to the same buffer.
pub fn share_region(first: u64, second: u64) -> bool {
    region_of(first) == region_of(second)
}
