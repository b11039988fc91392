//! The checks that run beside a kernel.

mod outstanding;
mod races;
mod twin;

pub use races::{LdsAccess, Races};
pub use twin::Twin;

use crate::isa::RegisterSet;
use outstanding::Outstanding;

/// What the sanitizer keeps for one wave.
#[derive(Clone)]
pub struct Checks {
    pub twin: Twin,
    pub outstanding: Outstanding,
    /// The barrier that the wave has signalled does not order these accesses before those that
    /// follow it.
    pub unordered_lds: Vec<LdsAccess>,
}

impl Checks {
    /// `written` are the registers that start with a value.
    pub fn new(wave_size: u32, written: &RegisterSet) -> Self {
        Self {
            twin: Twin::new(wave_size, written),
            outstanding: Outstanding::default(),
            unordered_lds: Vec::new(),
        }
    }
}
