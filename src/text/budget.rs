//! A limit on the memory that reading one file may take. A file's size says little about that,
//! because aliases, compression and parts that overlap all let a few bytes stand for many.

use super::byte_size;

/// About what the allocator adds to each block, with its rounding.
const BLOCK_OVERHEAD: usize = 24;

#[derive(Debug)]
pub struct Budget {
    limit: usize,
    used: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it expands to more than the limit of {} of memory", byte_size(*.limit as u64))]
pub struct OverBudget {
    limit: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: 0 }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// Once this has failed it always fails, so the rest of a file is refused without more work.
    pub fn take(&mut self, bytes: usize) -> Result<(), OverBudget> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.limit {
            return Err(OverBudget { limit: self.limit });
        }
        Ok(())
    }

    /// Takes what one allocation of `count` items needs.
    pub fn take_block<Item>(&mut self, count: usize) -> Result<(), OverBudget> {
        let overhead = if count == 0 { 0 } else { BLOCK_OVERHEAD };
        let bytes = count.saturating_mul(size_of::<Item>());
        self.take(bytes.saturating_add(overhead))
    }
}
