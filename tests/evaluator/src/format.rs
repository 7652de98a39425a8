//! Scalar formats. A scalar is stored as its bits, zero-extended to a `u64`.

use tenure_ir::{Context, FloatKind, Type, TypeKind};

use crate::{FaultKind, Result};

/// The interpretation of a scalar's bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Format {
    /// An integer of this width; `index` has 64 bits.
    Integer(u32),
    /// A floating-point number.
    Float(FloatKind),
}

impl Format {
    /// The format of a scalar type, or of the elements of a shaped type. Wider than 64 bits is unsupported.
    pub fn of(ctx: &Context, ty: Type) -> Result<Self> {
        match ctx[ty] {
            TypeKind::Index => Ok(Self::Integer(64)),
            TypeKind::Integer { width: width @ 1..=64, .. } => Ok(Self::Integer(width)),
            TypeKind::Float(kind) if kind.width() <= 64 => Ok(Self::Float(kind)),
            // A stored memref is represented by an index into `Machine::stored_memrefs`.
            _ if ty.element(ctx).is_some_and(|element| element.is_memref(ctx)) => Ok(Self::Integer(64)),
            _ => {
                let element = ty.element(ctx).filter(|element| element.is_scalar(ctx));
                Self::of(ctx, element.ok_or(FaultKind::Unsupported)?)
            }
        }
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        match self {
            Self::Integer(width) => width,
            Self::Float(kind) => kind.width(),
        }
    }

    /// The number of bytes that an element takes in memory.
    pub fn byte_size(self) -> usize {
        self.width().div_ceil(8).next_power_of_two() as usize
    }

    /// Clears the bits above the width.
    pub fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.width())
    }

    /// Interprets `bits` as a two's complement integer.
    pub fn sign_extend(self, bits: u64) -> i64 {
        let shift = 64 - self.width();
        (bits << shift).cast_signed() >> shift
    }

    /// Converts `bits` to the number that they represent.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Integer(_) => self.sign_extend(bits) as f64,
            Self::Float(FloatKind::F32) => f32::from_bits(bits as u32).into(),
            Self::Float(FloatKind::F64) => f64::from_bits(bits),
            Self::Float(kind) => kind.decode(bits.into()),
        }
    }

    /// Rounds `value` to the nearest float, or truncates it to an integer. Every NaN gets the same bits.
    pub fn encode(self, value: f64) -> u64 {
        let value = if value.is_nan() { f64::NAN } else { value };
        match self {
            Self::Integer(_) => self.truncate(value as i128 as u64),
            Self::Float(FloatKind::F32) => (value as f32).to_bits().into(),
            Self::Float(FloatKind::F64) => value.to_bits(),
            Self::Float(kind) => kind.encode(value) as u64,
        }
    }
}
