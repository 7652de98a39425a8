//! Integer and floating-point literals.

use num_bigint::{BigInt, BigUint};

use super::{Parser, error_at};
use crate::limits::MAX_CONSTANT_WIDTH;
use crate::text::lexical::ByteClass;
use crate::{AttrKind, FloatKind, Result, Signedness, Type, TypeKind};

/// A literal whose type is not known yet.
#[derive(Clone, Copy)]
pub(super) struct Number<'s> {
    position: usize,
    negative: bool,
    form: Form,
    /// Without the sign or `0x`.
    digits: &'s str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Decimal,
    Hexadecimal,
    Float,
}

impl Number<'_> {
    /// The type of a literal that is written without one.
    pub(super) fn default_type(self) -> Type {
        if self.form == Form::Float { Type::F64 } else { Type::I64 }
    }

    fn radix(self) -> u32 {
        if self.form == Form::Hexadecimal { 16 } else { 10 }
    }

    /// The value of an integer literal, if its magnitude fits 64 bits.
    #[inline]
    fn small_value(self) -> Option<i128> {
        let magnitude = match self.form {
            Form::Hexadecimal => u64::from_str_radix(self.digits, 16),
            _ => self.digits.parse(),
        };
        let magnitude = i128::from(magnitude.ok()?);
        Some(if self.negative { -magnitude } else { magnitude })
    }

    fn float_bits(self, kind: FloatKind) -> std::result::Result<u128, &'static str> {
        match self.form {
            Form::Decimal => Err("a floating-point literal requires a decimal point"),
            Form::Hexadecimal if self.negative => {
                Err("a hexadecimal floating-point literal cannot have a minus sign")
            }
            Form::Hexadecimal => u128::from_str_radix(self.digits, 16)
                .ok()
                .filter(|bits| 128 - bits.leading_zeros() <= kind.width())
                .ok_or("the literal has more bits than the type"),
            Form::Float => {
                let magnitude: f64 = self.digits.parse().map_err(|_| "malformed floating-point literal")?;
                Ok(kind.encode(if self.negative { -magnitude } else { magnitude }))
            }
        }
    }
}

impl<'s> Parser<'_, 's> {
    #[inline(always)] // Its result is large, and most callers use only a part of it.
    pub(super) fn parse_number(&mut self) -> Result<Number<'s>> {
        let position = self.position;
        let negative = self.eat("-");
        if matches!(self.rest(), [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit()) {
            self.position += "0x".len();
            let digits = self.take_token(ByteClass::HEX_DIGIT);
            return Ok(Number { position, negative, form: Form::Hexadecimal, digits });
        }
        let digits = self.token_at(self.position, ByteClass::DIGIT);
        let end = self.position + digits.len();
        if digits.is_empty() {
            return Err(self.expected_error("a number"));
        }
        if self.byte_at(end) == b'.' {
            return Ok(Number { position, negative, form: Form::Float, digits: self.take_float(end + 1) });
        }
        self.rewind(end);
        Ok(Number { position, negative, form: Form::Decimal, digits })
    }

    /// Consumes a floating-point literal whose fraction starts at `fraction_start`.
    fn take_float(&mut self, fraction_start: usize) -> &'s str {
        let mut end = fraction_start + self.token_at(fraction_start, ByteClass::DIGIT).len();
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.text[end..]
        {
            end += 2 + self.token_at(end + 2, ByteClass::DIGIT).len();
        }
        let literal = ByteClass::FLOAT.match_prefix(&self.text[self.position..end]);
        self.rewind(end);
        literal
    }

    /// Parses an integer literal, perhaps negative, that fits 64 signed bits.
    pub fn parse_integer(&mut self) -> Result<i64> {
        self.parse_integer_as("a 64-bit integer")
    }

    /// Parses an integer literal that fits `T`, which `description` describes.
    pub(super) fn parse_integer_as<T: TryFrom<i128>>(&mut self, description: &str) -> Result<T> {
        if !matches!(self.peek(), b'0'..=b'9' | b'-') {
            return Err(self.expected_error(description));
        }
        let number = self.parse_number()?;
        let value = number.small_value().and_then(|value| T::try_from(value).ok());
        value.ok_or_else(|| error_at(number.position, format!("expected {description}")))
    }

    /// The integer or float attribute of type `ty` for the literal `number`.
    pub(super) fn convert_literal(&self, number: Number<'_>, ty: Type) -> Result<AttrKind> {
        let invalid_literal =
            |reason: &str| error_at(number.position, format!("invalid '{}': {reason}", ty.display(self.ctx)));
        let (width, signedness) = match self.ctx[ty] {
            TypeKind::Float(kind) => {
                return Ok(AttrKind::Float { ty, bits: number.float_bits(kind).map_err(invalid_literal)? });
            }
            TypeKind::Index => (64, Signedness::Signed),
            TypeKind::Integer { width, signedness } => (width, signedness),
            _ => return Err(invalid_literal("a number requires an integer, index or floating-point type")),
        };
        if number.form == Form::Float {
            return Err(invalid_literal("the literal is not an integer"));
        }
        if width > MAX_CONSTANT_WIDTH {
            return Err(invalid_literal(&format!("constants are limited to {MAX_CONSTANT_WIDTH} bits")));
        }
        let out_of_range = || invalid_literal("the literal is out of range");
        // Most literals are in range for every signedness and already normalized.
        if let Some(value) = number.small_value().and_then(|value| i64::try_from(value).ok())
            && 64 - value.unsigned_abs().leading_zeros() < width
            && (!number.negative || (value != 0 && signedness != Signedness::Unsigned))
        {
            return Ok(AttrKind::Integer { ty, value });
        }
        let magnitude = Some(number.digits)
            .filter(|digits| digits.trim_start_matches('0').len() <= width as usize)
            .and_then(|digits| BigUint::parse_bytes(digits.as_bytes(), number.radix()))
            .ok_or_else(out_of_range)?;
        let is_valid = match (number.negative, signedness) {
            (true, Signedness::Unsigned) => false,
            (true, _) => magnitude.bits() > 0 && (&magnitude - 1u8).bits() < width.into(),
            (false, Signedness::Signed) => magnitude.bits() < width.max(1).into(),
            (false, _) => magnitude.bits() <= width.into(),
        };
        if !is_valid {
            return Err(out_of_range());
        }
        let value = BigInt::from(magnitude);
        Ok(self.ctx[self.ctx.wide_int_attr(ty, if number.negative { -value } else { value })].clone())
    }

    /// Parses a number of type `ty`, or `true` or `false` if that has one bit.
    pub(super) fn parse_scalar_of_type(&mut self, ty: Type) -> Result<AttrKind> {
        if self.peek().is_ascii_alphabetic() && ty.bit_width(self.ctx) == Some(1) {
            for (keyword, value) in [("true", 1), ("false", 0)] {
                if self.eat_keyword(keyword) {
                    return Ok(self.ctx[self.ctx.int_attr(ty, value)].clone());
                }
            }
        }
        let number = self.parse_number()?;
        self.convert_literal(number, ty)
    }
}
