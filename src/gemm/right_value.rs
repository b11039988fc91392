//! What one element of D should be, with the terms that make it.

use std::fmt;

/// Where a row of A or a column of B lies in memory.
#[derive(Clone, Copy)]
pub struct Factors {
    pub first_address: u64,
    /// This many bytes lie between one K and the next.
    pub step: u64,
    pub count: u64,
}

impl Factors {
    fn k_at(self, address: u64) -> Option<u64> {
        let offset = address.checked_sub(self.first_address)?;
        let k = offset / self.step;
        (offset.is_multiple_of(self.step) && k < self.count).then_some(k)
    }
}

#[derive(Clone)]
pub struct RightValue {
    /// These are its row of A and its column of B.
    pub factors: [Factors; 2],
    pub value: f64,
    /// This is the sum of the products along K.
    pub sum: f64,
    /// This is alpha with all scales.
    pub factor: f64,
    pub beta: f64,
    pub c: f64,
    pub bias: f64,
    /// The activation or the scale of D changes the total.
    pub is_activated: bool,
}

impl RightValue {
    /// If an address holds one of its factors, returns 0 for A or 1 for B, and the K.
    pub fn factor_at(&self, address: u64) -> Option<(usize, u64)> {
        (0..2).find_map(|input| Some((input, self.factors[input].k_at(address)?)))
    }
}

impl fmt::Display for RightValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [value, sum, factor, beta, c, bias] = [
            self.value,
            self.sum,
            self.factor,
            self.beta,
            self.c,
            self.bias,
        ]
        .map(|term| term as f32);
        write!(f, "{value}: A·B is {sum}")?;
        if factor != 1.0 {
            write!(f, ", times {factor}")?;
        }
        if beta != 0.0 {
            write!(f, ", plus beta {beta} times C {c}")?;
        }
        if bias != 0.0 {
            write!(f, ", plus bias {bias}")?;
        }
        if self.is_activated {
            write!(f, ", then the activation")?;
        }
        Ok(())
    }
}
