//! A kernel that is ready to be launched.

use std::sync::OnceLock;

use super::image::Image;
use super::step::Prepared;
use crate::codeobj::{Descriptor, Entry};
use crate::isa::{Feature, Target};
use crate::program::{Decoded, Program};

/// The hardware gives a lane less scratch memory than this, and the emulator holds all of it.
const MAX_SCRATCH_SIZE: u32 = 256 << 10;
/// A kernel with a dynamic stack gets this much more, as the runtime gives it by default.
const DYNAMIC_STACK_SIZE: u32 = 16 << 10;

#[derive(Debug, thiserror::Error)]
pub enum NotRunnable {
    #[error("the emulator runs gfx90a, gfx942, gfx950, gfx11 and gfx12, and not {0}")]
    Target(String),
    #[error("no instruction stands where its descriptor points")]
    NoCode,
    #[error("it asks for {0} bytes of LDS, which is more than its target has")]
    TooMuchLds(u32),
    #[error(
        "it asks for {0} bytes of scratch memory for each lane; the limit is {MAX_SCRATCH_SIZE}"
    )]
    TooMuchScratch(u32),
}

pub struct Executable<'a> {
    pub program: &'a Program,
    pub descriptor: &'a Descriptor,
    pub(super) image: Image,
    pub(super) wave_size: u32,
    pub(super) entry: usize,
    /// Firmware that preloads arguments enters here.
    pub(super) preload_entry: Option<usize>,
    pub(super) lds_block: u32,
    pub(super) lds_limit: u32,
    /// This counts the bytes of one lane.
    pub(super) scratch_size: usize,
    /// Each distinct encoding is prepared once, when it first runs.
    steps: Vec<OnceLock<Prepared>>,
}

impl<'a> Executable<'a> {
    pub fn new(
        decoded: &'a Decoded,
        entry: &'a Entry,
        target: &Target,
    ) -> Result<Self, NotRunnable> {
        let lds_limit = match target.lds_limit() {
            Some(limit) if target.family().has(Feature::Emulated) => limit,
            _ => return Err(NotRunnable::Target(target.processor().to_owned())),
        };
        let start = entry.start.ok_or(NotRunnable::NoCode)?;
        let program = decoded
            .programs
            .get(&start.section)
            .ok_or(NotRunnable::NoCode)?;
        let descriptor = &entry.descriptor;
        if descriptor.lds_bytes() > lds_limit {
            return Err(NotRunnable::TooMuchLds(descriptor.lds_bytes()));
        }
        let mut scratch_size = descriptor.scratch_bytes();
        if scratch_size > MAX_SCRATCH_SIZE {
            return Err(NotRunnable::TooMuchScratch(scratch_size));
        }
        if descriptor.uses_dynamic_stack() {
            scratch_size += DYNAMIC_STACK_SIZE;
        }
        let mut preload_entry = None;
        if descriptor.preload().words > 0 {
            let index = program.index_at(start.offset + Descriptor::PRELOAD_SKIP);
            preload_entry = Some(index.ok_or(NotRunnable::NoCode)?);
        }
        let wave_size = if target.family().has(Feature::Wave32) {
            descriptor.wave_size()
        } else {
            64
        };
        Ok(Self {
            program,
            descriptor,
            image: Image::new(&decoded.object, start.section, program, wave_size),
            wave_size,
            entry: program.index_at(start.offset).ok_or(NotRunnable::NoCode)?,
            preload_entry,
            lds_block: target.lds_block(),
            lds_limit,
            scratch_size: scratch_size as usize,
            steps: program.distinct().iter().map(|_| OnceLock::new()).collect(),
        })
    }

    /// The bytes of LDS that a launch can add to the descriptor's.
    pub fn spare_lds(&self) -> u32 {
        self.lds_limit - self.descriptor.lds_bytes()
    }

    /// Returns `None` for an instruction with a field that only the linker can fill in.
    #[inline]
    pub(super) fn prepared(&self, index: usize) -> Option<&Prepared> {
        let program = self.program;
        if program.is_unresolved(index) {
            return self.image.relocated.get(&index);
        }
        Some(self.steps[program.kind(index)].get_or_init(|| {
            Prepared::of(
                &program[index],
                program.encoding(index),
                program.family,
                self.wave_size,
            )
        }))
    }
}
