//! LDS and scratch memory.

use super::buffer::UNWRITTEN;

#[derive(Clone)]
pub struct Local {
    pub bytes: Vec<u8>,
    /// The sanitizer's copy differs where a value depends on something that nothing wrote. It is
    /// empty without the sanitizer.
    pub twin: Vec<u8>,
}

impl Local {
    pub fn new(size: usize, has_twin: bool) -> Self {
        let twin_size = if has_twin { size } else { 0 };
        Self {
            bytes: vec![UNWRITTEN; size],
            twin: vec![!UNWRITTEN; twin_size],
        }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}
