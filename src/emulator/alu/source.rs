//! Reads a source operand, with its modifiers.

use std::sync::Arc;

use super::dpp::LaneMap;
use super::{Field, Values, flushed, update_each};
use crate::emulator::numbers::{Number, low_bits, sign_extend};
use crate::emulator::registers::{LANES, Mode, RegisterFile};
use crate::emulator::simd::vectorized;
use crate::isa::Registers;

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Constant(u64),
    Field(Field),
    /// Each lane gets its own bit of the mask in this register.
    LaneBit(usize),
    LaneNumber,
    /// It is 1 if the lane mask in this register is empty, as `src_vccz` is.
    IsEmpty(usize),
}

#[derive(Clone)]
pub struct Source {
    pub(super) place: Place,
    pub(super) number: Number,
    /// The place has this many bits, whose sign is extended. Only SDWA asks for that.
    pub(super) sign_extends_from: Option<u32>,
    pub(super) negated: bool,
    pub(super) absolute: bool,
    pub(super) lane_map: Option<Arc<LaneMap>>,
}

impl Source {
    pub(super) fn new(place: Place, number: Number) -> Self {
        Self {
            place,
            number,
            sign_extends_from: None,
            negated: false,
            absolute: false,
            lane_map: None,
        }
    }

    pub(super) fn register(register: Registers, number: Number) -> Self {
        Self::new(
            Place::Field(Field::at(register.number(), 0, number.bits())),
            number,
        )
    }

    pub(super) fn lane_bit(mask: Registers) -> Self {
        Self::new(Place::LaneBit(mask.number()), Number::WORD)
    }

    /// A place that differs between lanes gives the first lane's value.
    #[inline(always)]
    fn shared_bits(&self, file: &RegisterFile) -> u64 {
        match self.place {
            Place::Constant(bits) => bits,
            Place::Field(field) if field.register < Registers::FIRST_PER_LANE => {
                file.pair(field.register) >> field.low_bit & low_bits(field.bits)
            }
            Place::Field(field) => u64::from(file.vector(field.register)[0]),
            Place::LaneBit(register) => file.mask(register) & 1,
            Place::LaneNumber => 0,
            Place::IsEmpty(register) => u64::from(file.mask(register) == 0),
        }
    }

    #[inline(always)]
    pub(super) fn has_modifiers(&self) -> bool {
        self.sign_extends_from.is_some() || self.negated || self.absolute
    }

    #[inline(always)]
    fn modified(&self, mut bits: u64) -> u64 {
        if let Some(count) = self.sign_extends_from {
            bits = sign_extend(bits, count) as u64;
        }
        let sign = 1 << (self.number.bits() - 1);
        let cleared = if self.absolute { sign } else { 0 };
        let flipped = if self.negated { sign } else { 0 };
        (bits & !cleared) ^ flipped
    }

    #[inline(always)]
    pub fn read_scalar(&self, file: &RegisterFile) -> u64 {
        let mut bits = self.shared_bits(file);
        if self.has_modifiers() {
            bits = self.modified(bits);
        }
        match self.number {
            Number::Unsigned(count) => bits & low_bits(count),
            Number::Signed(count) => sign_extend(bits, count) as u64,
            float if file.mode.flushes_sources(float) => {
                flushed(float.decode(bits).to_bits(), float.smallest_normal())
            }
            float => float.decode(bits).to_bits(),
        }
    }

    /// Returns the lanes that got a value. Only DPP leaves some without.
    pub(super) fn read_lanes(&self, file: &RegisterFile, values: &mut Values) -> u64 {
        vectorized(
            #[inline(always)]
            || {
                match self.place {
                    Place::Field(field) if field.register >= Registers::FIRST_PER_LANE => {
                        read_field(file, field, values)
                    }
                    Place::LaneBit(register) => {
                        let mask = file.mask(register);
                        *values = std::array::from_fn(|lane| mask >> lane & 1);
                        return u64::MAX;
                    }
                    Place::LaneNumber => {
                        *values = std::array::from_fn(|lane| lane as u64);
                        return u64::MAX;
                    }
                    _ => {
                        values.fill(self.read_scalar(file));
                        return u64::MAX;
                    }
                }
                let mut lanes = u64::MAX;
                if let Some(map) = &self.lane_map {
                    lanes = map.apply(values, file.exec());
                }
                if self.has_modifiers() {
                    update_each(
                        values,
                        #[inline(always)]
                        |bits| self.modified(bits),
                    );
                }
                decode_each(values, self.number, file.mode);
                lanes
            },
        )
    }
}

#[inline(always)]
fn read_field(file: &RegisterFile, field: Field, values: &mut Values) {
    let low = file.vector(field.register);
    let mask = low_bits(field.bits);
    if field.spans_two_registers() {
        let high = file.vector(field.register + 1);
        for lane in 0..LANES {
            let pair = u64::from(low[lane]) | u64::from(high[lane]) << 32;
            values[lane] = pair >> field.low_bit & mask;
        }
        return;
    }
    for lane in 0..LANES {
        values[lane] = u64::from(low[lane]) >> field.low_bit & mask;
    }
}

/// Each kind of number has a loop of its own, so that the loop has no choice to make.
#[inline(always)]
fn decode_each(values: &mut Values, number: Number, mode: Mode) {
    match number {
        Number::Unsigned(count) => update_each(
            values,
            #[inline(always)]
            |bits| bits & low_bits(count),
        ),
        Number::Signed(count) => update_each(
            values,
            #[inline(always)]
            |bits| sign_extend(bits, count) as u64,
        ),
        Number::Narrow(format) => update_each(
            values,
            #[inline(always)]
            |bits| f64::from(format.decode(bits as u32)).to_bits(),
        ),
        Number::Single => update_each(
            values,
            #[inline(always)]
            |bits| Number::Single.decode(bits).to_bits(),
        ),
        Number::Double => {}
    }
    if mode.flushes_sources(number) {
        let smallest_normal = number.smallest_normal();
        update_each(
            values,
            #[inline(always)]
            |value| flushed(value, smallest_normal),
        );
    }
}
