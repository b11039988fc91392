//! A function of one lane's sources, which can be applied to all lanes at once.

use std::marker::PhantomData;
use std::sync::Arc;

use super::Values;
use crate::emulator::registers::{LANES, Lanes};
use crate::emulator::simd::vectorized;

pub const MAX_SOURCES: usize = 4;

/// Which of a function's values are floats.
pub struct Signature {
    pub takes_float: [bool; MAX_SOURCES],
    pub gives_float: bool,
}

pub trait LaneFunction: Send + Sync {
    fn of_one(&self, sources: [u64; MAX_SOURCES]) -> u64;

    fn of_each(&self, sources: &[Values; MAX_SOURCES], results: &mut Values);

    /// The words are integers of 32 bits or f32s, as the signature says.
    fn of_words(
        &self,
        sources: [&Lanes; MAX_SOURCES],
        are_signed: [bool; MAX_SOURCES],
        results: &mut Lanes,
    );

    fn signature(&self) -> Signature;
}

pub type Function = Arc<dyn LaneFunction>;

struct Typed<F, Types> {
    function: F,
    types: PhantomData<fn() -> Types>,
}

impl<F, A, B, C, D, R> LaneFunction for Typed<F, (A, B, C, D, R)>
where
    F: Fn(A, B, C, D) -> R + Send + Sync,
    A: Value,
    B: Value,
    C: Value,
    D: Value,
    R: Value,
{
    #[inline(always)]
    fn of_one(&self, [a, b, c, d]: [u64; MAX_SOURCES]) -> u64 {
        (self.function)(
            A::from_bits(a),
            B::from_bits(b),
            C::from_bits(c),
            D::from_bits(d),
        )
        .to_bits()
    }

    fn of_each(&self, [a, b, c, d]: &[Values; MAX_SOURCES], results: &mut Values) {
        vectorized(
            #[inline(always)]
            || {
                for lane in 0..LANES {
                    results[lane] = self.of_one([a[lane], b[lane], c[lane], d[lane]]);
                }
            },
        );
    }

    fn of_words(
        &self,
        [a, b, c, d]: [&Lanes; MAX_SOURCES],
        are_signed: [bool; MAX_SOURCES],
        results: &mut Lanes,
    ) {
        vectorized(
            #[inline(always)]
            || {
                // An array of its own cannot overlap the sources, which lets the loop use vectors.
                let mut words = [0; LANES];
                for lane in 0..LANES {
                    let result = (self.function)(
                        A::from_word(a[lane], are_signed[0]),
                        B::from_word(b[lane], are_signed[1]),
                        C::from_word(c[lane], are_signed[2]),
                        D::from_word(d[lane], are_signed[3]),
                    );
                    words[lane] = result.to_word();
                }
                *results = words;
            },
        );
    }

    fn signature(&self) -> Signature {
        Signature {
            takes_float: [A::IS_FLOAT, B::IS_FLOAT, C::IS_FLOAT, D::IS_FLOAT],
            gives_float: R::IS_FLOAT,
        }
    }
}

/// What a function can take or give.
pub trait Value: Sized + 'static {
    const IS_FLOAT: bool = false;

    fn from_bits(bits: u64) -> Self;

    fn to_bits(self) -> u64;

    #[inline(always)]
    fn from_word(word: u32, is_signed: bool) -> Self {
        let kept = if is_signed { u64::MAX } else { u32::MAX.into() };
        Self::from_bits(i64::from(word as i32) as u64 & kept)
    }

    #[inline(always)]
    fn to_word(self) -> u32 {
        self.to_bits() as u32
    }
}

impl Value for u64 {
    fn from_bits(bits: u64) -> Self {
        bits
    }

    fn to_bits(self) -> u64 {
        self
    }
}

impl Value for i64 {
    fn from_bits(bits: u64) -> Self {
        bits as Self
    }

    fn to_bits(self) -> u64 {
        self as u64
    }
}

impl Value for f64 {
    const IS_FLOAT: bool = true;

    fn from_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    fn to_bits(self) -> u64 {
        Self::to_bits(self)
    }

    fn from_word(word: u32, _: bool) -> Self {
        f32::from_bits(word).into()
    }

    fn to_word(self) -> u32 {
        (self as f32).to_bits()
    }
}

impl Value for bool {
    fn from_bits(bits: u64) -> Self {
        bits != 0
    }

    fn to_bits(self) -> u64 {
        self.into()
    }
}

pub fn identity() -> Function {
    unary(|value: u64| value)
}

pub fn unary<A: Value, R: Value>(function: impl Fn(A) -> R + Send + Sync + 'static) -> Function {
    quaternary(
        #[inline(always)]
        move |a, _: u64, _: u64, _: u64| function(a),
    )
}

pub fn binary<A: Value, B: Value, R: Value>(
    function: impl Fn(A, B) -> R + Send + Sync + 'static,
) -> Function {
    quaternary(
        #[inline(always)]
        move |a, b, _: u64, _: u64| function(a, b),
    )
}

pub fn ternary<A: Value, B: Value, C: Value, R: Value>(
    function: impl Fn(A, B, C) -> R + Send + Sync + 'static,
) -> Function {
    quaternary(
        #[inline(always)]
        move |a, b, c, _: u64| function(a, b, c),
    )
}

pub fn quaternary<A: Value, B: Value, C: Value, D: Value, R: Value>(
    function: impl Fn(A, B, C, D) -> R + Send + Sync + 'static,
) -> Function {
    Arc::new(Typed {
        function,
        types: PhantomData,
    })
}
