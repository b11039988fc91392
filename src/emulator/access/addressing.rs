//! Works out which bytes each lane of an access reaches.

use crate::emulator::alu::{Source, scalar_source};
use crate::emulator::finding::StopCause;
use crate::emulator::memory::{APERTURE_SIZE, LDS_APERTURE, SCRATCH_APERTURE};
use crate::emulator::numbers::{Number, low_bits};
use crate::emulator::registers::{LANES, Lanes, RegisterFile, lanes_of};
use crate::emulator::simd::vectorized;
use crate::isa::{Class, Family, Feature, Instruction, Role, Trait};

/// The sizes of a work-group's LDS, and of a lane's scratch memory.
#[derive(Clone, Copy)]
pub struct Limits {
    pub lds: u64,
    pub scratch: u64,
}

pub struct Places {
    /// Those in LDS and scratch memory count from its start.
    pub addresses: [u64; LANES],
    /// This many bytes of each lane's access are within range. The rest read zero and write
    /// nothing.
    pub sizes: [u8; LANES],
    /// The size of an access that is wholly within range.
    pub size: u8,
    pub active: u64,
    /// These part the active lanes by where they go.
    pub global: u64,
    pub lds: u64,
    pub scratch: u64,
}

/// The range is checked for each word, and one that straddles the limit is outside.
#[inline(always)]
pub fn size_within(offset: u64, size: u8, limit: u64) -> u8 {
    // Offsets have fewer than 63 bits, and hosts compare signed numbers faster.
    let room = limit as i64 - offset as i64;
    if room >= i64::from(size) {
        size
    } else {
        (room.max(0) & !3) as u8
    }
}

impl Places {
    #[inline(always)]
    fn new(active: u64, size: u8) -> Self {
        Self {
            addresses: [0; LANES],
            sizes: [size; LANES],
            size,
            active,
            global: 0,
            lds: 0,
            scratch: 0,
        }
    }

    #[inline(always)]
    fn in_lds(active: u64, size: u8, limit: u64, address_of: impl Fn(usize) -> u32) -> Self {
        let mut places = Self {
            lds: active,
            ..Self::new(active, size)
        };
        for lane in 0..LANES {
            places.addresses[lane] = address_of(lane).into();
            places.sizes[lane] = size_within(places.addresses[lane], size, limit);
        }
        places
    }

    /// Where a load into LDS puts its data: each lane's after that of the lane before.
    pub fn after_m0(file: &RegisterFile, offset: i64, size: u8, limit: u64) -> Self {
        let start = (file.m0() & low_bits(18) as u32).wrapping_add(offset as u32);
        let stride = if size > 4 { 16 } else { 4 };
        Self::in_lds(file.exec(), size.max(4), limit, |lane| {
            start.wrapping_add(stride * lane as u32)
        })
    }

    fn put_in_scratch(&mut self, lane: usize, offset: u32, limits: Limits) {
        self.scratch |= 1 << lane;
        self.addresses[lane] = lane as u64 * limits.scratch + u64::from(offset);
        self.sizes[lane] = size_within(offset.into(), self.size, limits.scratch);
    }

    /// Returns the first lane that reaches other bytes than it does in `other`.
    pub fn first_difference(&self, other: &Self) -> Option<usize> {
        let reach = |places: &Self, lane: usize| {
            let is_used = places.active >> lane & 1 == 1 && places.sizes[lane] > 0;
            is_used.then_some((places.addresses[lane], places.sizes[lane]))
        };
        (0..LANES).find(|&lane| reach(self, lane) != reach(other, lane))
    }
}

/// The fields of the four SGPRs that describe a buffer.
pub struct BufferDescriptor {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    pub is_swizzled: bool,
    pub adds_lane_id: bool,
    range_check: u32,
}

impl BufferDescriptor {
    pub fn read(file: &RegisterFile, first: usize) -> Self {
        let [low, high] = [file.pair(first), file.pair(first + 2)];
        Self {
            base: low & low_bits(48),
            stride: low >> 48 & low_bits(14),
            records: high & low_bits(32),
            is_swizzled: low >> 63 == 1,
            adds_lane_id: high >> 55 & 1 == 1,
            range_check: (high >> 60 & 3) as u32,
        }
    }
}

pub struct BufferOperands {
    descriptor: usize,
    indices: Option<usize>,
    offsets: Option<usize>,
    scalar_offset: Source,
    has_check_modes: bool,
}

/// The numbers are those of registers.
pub enum Addressing {
    Buffer(BufferOperands),
    /// With a base the lanes' registers hold offsets, and without it addresses.
    Global {
        lanes: usize,
        base: Option<usize>,
    },
    Flat {
        addresses: usize,
    },
    Scratch {
        offsets: Option<usize>,
        base: Option<usize>,
    },
    /// Without addresses, each lane takes the next word after M0.
    Lds {
        addresses: Option<usize>,
    },
}

impl Addressing {
    pub fn of(instruction: &Instruction, family: Family) -> Option<Self> {
        let lanes = instruction
            .registers_for(Role::Address)
            .filter(|one| one.is_per_lane());
        let base = instruction
            .registers_for(Role::Base)
            .filter(|one| !one.is_per_lane());
        let with_count = |count| {
            lanes
                .filter(|one| one.count == count)
                .map(|one| one.number())
        };
        let base = base.map(|one| one.number());
        Some(match instruction.class {
            Class::Lds if instruction.has(Trait::AddsLaneId) => Self::Lds { addresses: None },
            Class::Lds => Self::Lds {
                addresses: Some(with_count(1)?),
            },
            Class::Flat => Self::Flat {
                addresses: with_count(2)?,
            },
            _ if instruction.has(Trait::AddsLaneId) => return None,
            _ if instruction.has(Trait::Scratch) => Self::Scratch {
                offsets: with_count(1),
                base,
            },
            _ if instruction.has(Trait::Buffer) => {
                let modifiers = &instruction.modifiers;
                let count = u16::from(modifiers.idxen) + u16::from(modifiers.offen);
                let first = if count > 0 { with_count(count)? } else { 0 };
                let descriptor = instruction
                    .registers_for(Role::Descriptor)
                    .filter(|one| !one.is_per_lane())?;
                Self::Buffer(BufferOperands {
                    descriptor: descriptor.number(),
                    indices: modifiers.idxen.then_some(first),
                    offsets: modifiers
                        .offen
                        .then_some(first + usize::from(modifiers.idxen)),
                    scalar_offset: scalar_source(
                        instruction.operand_for(Role::Offset)?,
                        Number::WORD,
                    )?,
                    has_check_modes: family.has(Feature::RangeCheckModes),
                })
            }
            _ => Self::Global {
                lanes: with_count(if base.is_some() { 1 } else { 2 })?,
                base,
            },
        })
    }

    pub fn places(
        &self,
        file: &RegisterFile,
        offset: i64,
        size: u8,
        limits: Limits,
    ) -> Result<Places, StopCause> {
        vectorized(
            #[inline(always)]
            || {
                let active = file.exec();
                Ok(match *self {
                    Self::Buffer(ref operands) => {
                        operands.places(file, offset as u32, size, limits)?
                    }
                    Self::Lds {
                        addresses: Some(addresses),
                    } => {
                        let addresses = file.vector(addresses);
                        Places::in_lds(
                            active,
                            size,
                            limits.lds,
                            #[inline(always)]
                            |lane| addresses[lane].wrapping_add(offset as u32),
                        )
                    }
                    Self::Lds { addresses: None } => {
                        let start = (file.m0() & 0xffff) + offset as u32;
                        Places::in_lds(active, size, limits.lds, |lane| start + 4 * lane as u32)
                    }
                    Self::Global { lanes, base } => global_places(file, lanes, base, offset, size),
                    Self::Flat { addresses } => through_apertures(
                        global_places(file, addresses, None, offset, size),
                        limits,
                    ),
                    Self::Scratch { offsets, base } => {
                        let start = base
                            .map_or(0, |base| file.scalars[base])
                            .wrapping_add(offset as u32);
                        in_scratch(active, size, start, lanes_or_zeros(file, offsets), limits)
                    }
                })
            },
        )
    }
}

#[inline(always)]
fn lanes_or_zeros(file: &RegisterFile, register: Option<usize>) -> &Lanes {
    register.map_or(&[0; LANES], |register| file.vector(register))
}

#[inline(always)]
fn global_places(
    file: &RegisterFile,
    lanes: usize,
    base: Option<usize>,
    offset: i64,
    size: u8,
) -> Places {
    let active = file.exec();
    let mut places = Places {
        global: active,
        ..Places::new(active, size)
    };
    let start = base
        .map_or(0, |base| file.pair(base))
        .wrapping_add_signed(offset);
    let low = file.vector(lanes);
    let high = lanes_or_zeros(file, base.is_none().then_some(lanes + 1));
    for lane in 0..LANES {
        places.addresses[lane] =
            start.wrapping_add(u64::from(high[lane]) << 32 | u64::from(low[lane]));
    }
    places
}

fn through_apertures(mut places: Places, limits: Limits) -> Places {
    for lane in lanes_of(places.active) {
        let offset = places.addresses[lane] % APERTURE_SIZE;
        match places.addresses[lane] - offset {
            LDS_APERTURE => {
                places.lds |= 1 << lane;
                places.addresses[lane] = offset;
                places.sizes[lane] = size_within(offset, places.size, limits.lds);
            }
            SCRATCH_APERTURE => places.put_in_scratch(lane, offset as u32, limits),
            _ => {}
        }
    }
    places.global &= !(places.lds | places.scratch);
    places
}

fn in_scratch(active: u64, size: u8, start: u32, offsets: &Lanes, limits: Limits) -> Places {
    let mut places = Places::new(active, size);
    for lane in lanes_of(active) {
        places.put_in_scratch(lane, start.wrapping_add(offsets[lane]), limits);
    }
    places
}

/// How a buffer access is checked against its descriptor's number of records.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RangeCheck {
    IndexAndOffset,
    Index,
    NotEmpty,
    Bytes,
}

impl BufferOperands {
    fn range_check(&self, descriptor: &BufferDescriptor) -> RangeCheck {
        if self.has_check_modes {
            return [
                RangeCheck::IndexAndOffset,
                RangeCheck::Index,
                RangeCheck::NotEmpty,
                RangeCheck::Bytes,
            ][descriptor.range_check as usize];
        }
        if descriptor.stride != 0 && self.indices.is_some() {
            RangeCheck::Index
        } else {
            RangeCheck::Bytes
        }
    }

    #[inline(always)]
    fn places(
        &self,
        file: &RegisterFile,
        offset: u32,
        size: u8,
        limits: Limits,
    ) -> Result<Places, StopCause> {
        let descriptor = BufferDescriptor::read(file, self.descriptor);
        let scalar_offset = self.scalar_offset.read_scalar(file);
        let offsets = lanes_or_zeros(file, self.offsets);
        let active = file.exec();
        if descriptor.adds_lane_id && descriptor.is_swizzled && descriptor.base < APERTURE_SIZE {
            // This is the launch's descriptor of scratch memory. Its base and the scalar offset
            // count the bytes of all lanes.
            let start = (descriptor.base + scalar_offset) / u64::from(file.wave_size);
            return Ok(in_scratch(
                active,
                size,
                offset.wrapping_add(start as u32),
                offsets,
                limits,
            ));
        }
        if descriptor.stride != 0 && (descriptor.is_swizzled || descriptor.adds_lane_id) {
            return Err(StopCause::Unsupported(Some("a swizzled buffer")));
        }
        let mut places = Places {
            global: active,
            ..Places::new(active, size)
        };
        let shared = scalar_offset + u64::from(offset);
        for (lane, &offset) in offsets.iter().enumerate() {
            let own = u64::from(offset) + shared;
            places.addresses[lane] = descriptor.base + own;
            places.sizes[lane] = size_within(own, size, descriptor.records);
        }
        let check = self.range_check(&descriptor);
        if self.indices.is_none() && check == RangeCheck::Bytes {
            return Ok(places);
        }
        let indices = lanes_or_zeros(file, self.indices);
        for lane in lanes_of(active) {
            let index = u64::from(indices[lane]);
            places.addresses[lane] += index * descriptor.stride;
            places.sizes[lane] = match check {
                RangeCheck::Bytes => places.sizes[lane],
                RangeCheck::NotEmpty if descriptor.records > 0 => size,
                _ if index >= descriptor.records => 0,
                RangeCheck::IndexAndOffset => size_within(
                    u64::from(offsets[lane]) + u64::from(offset),
                    size,
                    descriptor.stride,
                ),
                RangeCheck::Index | RangeCheck::NotEmpty => size,
            };
        }
        Ok(places)
    }
}
