//! Floating-point formats, and conversion between their bits and `f64`.
//!
//! MLIR reads every decimal literal as an `f64` and then rounds it to the format, so `f64` is the only
//! other format that a conversion needs. One routine serves all formats from a table of their fields.

/// Which bit patterns of a format are not finite numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NonFiniteEncoding {
    /// The top exponent holds the infinities and the NaNs.
    Ieee,
    /// No infinity; the largest magnitude is NaN.
    NanAllOnes,
    /// No infinity; the pattern of negative zero is NaN.
    NanNegativeZero,
    /// Every pattern is a finite number.
    Finite,
}

struct FloatLayout {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    non_finite: NonFiniteEncoding,
}

macro_rules! float_kinds {
    ($($kind:ident $name:literal $exponent:literal $fraction:literal $bias:literal $non_finite:ident;)*) => {
        /// A floating-point format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum FloatKind {
            $(#[doc = concat!("`", $name, "`")] $kind,)*
        }

        impl FloatKind {
            /// The format whose type is called `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$kind),)*
                    _ => None,
                }
            }

            /// The name of the type.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            fn layout(self) -> FloatLayout {
                match self {
                    $(Self::$kind => FloatLayout {
                        exponent_bits: $exponent,
                        fraction_bits: $fraction,
                        bias: $bias,
                        non_finite: NonFiniteEncoding::$non_finite,
                    },)*
                }
            }
        }
    };
}

float_kinds! {
    F4E2M1FN "f4E2M1FN" 2 1 1 Finite;
    F6E2M3FN "f6E2M3FN" 2 3 1 Finite;
    F6E3M2FN "f6E3M2FN" 3 2 3 Finite;
    F8E3M4 "f8E3M4" 3 4 3 Ieee;
    F8E4M3 "f8E4M3" 4 3 7 Ieee;
    F8E4M3FN "f8E4M3FN" 4 3 7 NanAllOnes;
    F8E4M3FNUZ "f8E4M3FNUZ" 4 3 8 NanNegativeZero;
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 4 3 11 NanNegativeZero;
    F8E5M2 "f8E5M2" 5 2 15 Ieee;
    F8E5M2FNUZ "f8E5M2FNUZ" 5 2 16 NanNegativeZero;
    F8E8M0FNU "f8E8M0FNU" 8 0 127 NanAllOnes;
    BF16 "bf16" 8 7 127 Ieee;
    F16 "f16" 5 10 15 Ieee;
    TF32 "tf32" 8 10 127 Ieee;
    F32 "f32" 8 23 127 Ieee;
    F64 "f64" 11 52 1023 Ieee;
    F80 "f80" 15 63 16383 Ieee;
    F128 "f128" 15 112 16383 Ieee;
}

impl FloatKind {
    /// The number of bits.
    pub fn width(self) -> u32 {
        let FloatLayout { exponent_bits, fraction_bits, .. } = self.layout();
        u32::from(self.is_signed()) + exponent_bits + u32::from(self == Self::F80) + fraction_bits
    }

    /// The one unsigned format is a bare exponent: it has no zero and no subnormals either.
    fn is_signed(self) -> bool {
        self != Self::F8E8M0FNU
    }

    /// The bits of the value nearest to `value`, with ties to even.
    pub fn encode(self, value: f64) -> u128 {
        let FloatLayout { exponent_bits, fraction_bits, non_finite, .. } = self.layout();
        let sign_bit = 1u128 << (exponent_bits + fraction_bits);
        let top_exponent = sign_bit - (1 << fraction_bits);
        let (max_finite, overflow) = match non_finite {
            NonFiniteEncoding::Ieee if value.is_nan() => (0, top_exponent | 1 << (fraction_bits - 1)),
            NonFiniteEncoding::Ieee => (top_exponent - 1, top_exponent),
            NonFiniteEncoding::NanAllOnes => (sign_bit - 2, sign_bit - 1),
            NonFiniteEncoding::NanNegativeZero => (sign_bit - 1, sign_bit),
            NonFiniteEncoding::Finite => (sign_bit - 1, sign_bit - 1),
        };
        let rounded = if value.is_finite() { self.round(value.abs()) } else { overflow };
        let mut bits = if rounded <= max_finite { rounded } else { overflow };
        let has_sign = match non_finite {
            NonFiniteEncoding::NanNegativeZero => bits != 0,
            // Even in the unsigned format MLIR keeps the sign of all but zero, so it goes above the width.
            _ => self.is_signed() || (bits != overflow && value != 0.0),
        };
        if value.is_sign_negative() && has_sign {
            bits |= sign_bit;
        }
        if self == Self::F80 {
            // This format stores the leading bit that the others imply.
            let leading = u128::from(bits & top_exponent != 0);
            bits = (bits >> 63) << 64 | leading << 63 | bits & low_bits(63);
        }
        bits
    }

    /// The exponent and fraction fields for a finite `magnitude`, as if the exponent had no upper bound.
    fn round(self, magnitude: f64) -> u128 {
        if magnitude == 0.0 {
            return 0;
        }
        let FloatLayout { fraction_bits, bias, .. } = self.layout();
        let (significand, scale) = Self::F64.decompose(magnitude.to_bits().into());
        let lowest_field = i32::from(self.is_signed());
        let field = (scale + significand.ilog2() as i32 + bias).max(lowest_field);
        let dropped = field - bias - fraction_bits as i32 - scale;
        let kept = if dropped <= 0 {
            significand << -dropped
        } else {
            let dropped = dropped.min(64);
            (significand + low_bits(dropped as u32 - 1) + (significand >> dropped & 1)) >> dropped
        };
        // Adding lets a carry out of the fraction raise the exponent.
        (((field as u128) << fraction_bits) + kept).saturating_sub(1 << fraction_bits)
    }

    /// Finite exponent and fraction fields as a significand and the power of two that scales it.
    fn decompose(self, magnitude: u128) -> (u128, i32) {
        let FloatLayout { fraction_bits, bias, .. } = self.layout();
        let field = (magnitude >> fraction_bits) as i32;
        let fraction = magnitude & low_bits(fraction_bits);
        let (field, leading) = if field == 0 && self.is_signed() { (1, 0) } else { (field, 1) };
        (leading << fraction_bits | fraction, field - bias - fraction_bits as i32)
    }

    /// The value of `bits`. It is exact unless the format is wider than `f64`.
    pub fn decode(self, mut bits: u128) -> f64 {
        if self == Self::F80 {
            bits = (bits >> 64) << 63 | bits & low_bits(63);
        }
        let FloatLayout { exponent_bits, fraction_bits, non_finite, .. } = self.layout();
        let sign_bit = 1u128 << (exponent_bits + fraction_bits);
        let top_exponent = sign_bit - (1 << fraction_bits);
        let magnitude = bits & (sign_bit - 1);
        let value = match non_finite {
            NonFiniteEncoding::Ieee if magnitude == top_exponent => f64::INFINITY,
            NonFiniteEncoding::Ieee if magnitude > top_exponent => f64::NAN,
            NonFiniteEncoding::NanAllOnes if magnitude == sign_bit - 1 => f64::NAN,
            NonFiniteEncoding::NanNegativeZero if bits == sign_bit => f64::NAN,
            _ => {
                // Two steps, since the whole power may not be an `f64` even when the product is.
                let (significand, scale) = self.decompose(magnitude);
                significand as f64 * power_of_two(scale / 2) * power_of_two(scale - scale / 2)
            }
        };
        if bits & sign_bit == 0 { value } else { -value }
    }
}

fn low_bits(count: u32) -> u128 {
    (1 << count) - 1
}

/// Two to the power of `exponent`, clamped to the normal numbers.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}
