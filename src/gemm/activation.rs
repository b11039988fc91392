//! The functions that a kernel can apply to its results.

/// The values are those of the host's `ActivationType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    None = 0,
    Abs = 1,
    ClippedRelu = 2,
    Gelu = 3,
    LeakyRelu = 4,
    Relu = 5,
    Sigmoid = 6,
    Tanh = 7,
    GeluScaling = 9,
    Silu = 10,
}

impl Activation {
    /// The names are Tensile's.
    pub const NAMED: [(&str, Self); 10] = [
        ("none", Self::None),
        ("abs", Self::Abs),
        ("clippedrelu", Self::ClippedRelu),
        ("gelu", Self::Gelu),
        ("leakyrelu", Self::LeakyRelu),
        ("relu", Self::Relu),
        ("sigmoid", Self::Sigmoid),
        ("tanh", Self::Tanh),
        ("geluscaling", Self::GeluScaling),
        ("silu", Self::Silu),
    ];

    pub fn numbered(number: f64) -> Self {
        let mut all = Self::NAMED.into_iter().map(|(_, activation)| activation);
        all.find(|&activation| activation.number() == number)
            .unwrap_or(Self::None)
    }

    pub fn number(self) -> f64 {
        f64::from(self as u8)
    }

    /// Whether a kernel's result can be compared bit for bit.
    pub fn is_exact(self) -> bool {
        matches!(
            self,
            Self::None | Self::Abs | Self::ClippedRelu | Self::LeakyRelu | Self::Relu
        )
    }

    /// The two parameters that the test passes with it. They are whole, so that they serve
    /// integers too.
    pub fn parameters(self) -> [f64; 2] {
        match self {
            Self::ClippedRelu => [2.0, 24.0],
            _ => [2.0, 4.0],
        }
    }

    #[inline]
    pub fn apply(self, x: f64) -> f64 {
        let [first, second] = self.parameters();
        let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
        // This is the usual approximation by tanh, written with the sigmoid.
        let gelu =
            |x: f64| x * sigmoid((8.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x * x * x));
        match self {
            Self::None => x,
            Self::Abs => x.abs(),
            Self::ClippedRelu if x > first => x.min(second),
            Self::ClippedRelu => 0.0,
            Self::Gelu => gelu(x),
            Self::LeakyRelu if x > 0.0 => x,
            Self::LeakyRelu => x * first,
            Self::Relu => x.max(0.0),
            Self::Sigmoid => sigmoid(x),
            Self::Tanh => (x * first).tanh() * second,
            Self::GeluScaling => gelu(x) * first,
            Self::Silu => x * sigmoid(x),
        }
    }
}
