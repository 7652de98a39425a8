//! The numbers of `dense<...>`.
//!
//! They are stored as hexadecimal text, the form in which large weights are parsed and printed, so that a span of
//! the input serves as storage. Each scalar is little-endian and occupies whole bytes; a complex number is two
//! scalars. A splat stores one element.

use std::hash::{Hash, Hasher};

use num_bigint::{BigInt, Sign};

use super::{Attr, AttrKind};
use crate::{Context, Source, Span, Type};

/// Bytes, stored as hexadecimal digits. Equality ignores the case of the digits.
#[derive(Clone, Debug)]
pub struct Blob(Span);

impl Blob {
    /// Encodes `bytes`.
    pub fn new(bytes: &[u8]) -> Self {
        Self(Source::new("", const_hex::encode_upper(bytes)).span(0..bytes.len() * 2))
    }

    /// Wraps `digits` without copying, if it is an even number of hexadecimal digits.
    pub fn from_digits(digits: Span) -> Option<Self> {
        (digits.bytes().len().is_multiple_of(2) && const_hex::check_raw(digits.bytes()))
            .then_some(Self(digits))
    }

    /// The digits, two for each byte.
    pub fn digits(&self) -> &Span {
        &self.0
    }

    /// The number of bytes.
    pub fn byte_count(&self) -> usize {
        self.0.bytes().len() / 2
    }

    /// Decodes `count` bytes, starting at byte offset `start`.
    pub fn decode(&self, start: usize, count: usize) -> Vec<u8> {
        const_hex::decode(&self.0.bytes()[2 * start..2 * (start + count)]).expect("a blob holds only digits")
    }

    /// Whether the content is a repetition of its first `period` bytes.
    fn is_periodic(&self, period: usize) -> bool {
        let digits = self.0.bytes();
        digits[2 * period..].eq_ignore_ascii_case(&digits[..digits.len() - 2 * period])
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.0.bytes().eq_ignore_ascii_case(other.0.bytes())
    }
}

impl Eq for Blob {}

impl Hash for Blob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        const LOWER_CASE: u8 = 0x20;
        let mut folded = [0; 512];
        for digits in self.0.bytes().chunks(folded.len()) {
            for (folded, digit) in folded.iter_mut().zip(digits) {
                *folded = digit | LOWER_CASE;
            }
            state.write(&folded[..digits.len()]);
        }
    }
}

/// The integers, floats or complex numbers of a statically shaped type, in row-major order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DenseElements {
    pub(super) ty: Type,
    splat: bool,
    data: Blob,
}

impl DenseElements {
    /// The shaped type.
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// Whether all elements are equal, so that only one is stored.
    pub fn is_splat(&self) -> bool {
        self.splat
    }

    /// The stored elements.
    pub fn data(&self) -> &Blob {
        &self.data
    }

    /// The bytes of the `index`th element, least significant first. The index must be in range.
    pub fn element_bytes(&self, ctx: &Context, index: usize) -> Vec<u8> {
        let size = storage_bytes(ctx, self.ty.element_or_self(ctx)).unwrap_or(0);
        self.data.decode(if self.splat { 0 } else { index * size }, size)
    }

    /// The low 128 bits of the `index`th element. The real part of a complex number is the lower one.
    pub fn bits(&self, ctx: &Context, index: usize) -> u128 {
        low_bits(&self.element_bytes(ctx, index))
    }

    /// The `index`th element as an integer, a float, or for a complex number an array of two.
    pub fn element(&self, ctx: &Context, index: usize) -> Attr {
        let ty = self.ty.element_or_self(ctx);
        let bytes = self.element_bytes(ctx, index);
        let Some(part) = ty.as_complex(ctx) else { return read_scalar(ctx, ty, &bytes) };
        let (real, imaginary) = bytes.split_at(bytes.len() / 2);
        ctx.array_attr(&[read_scalar(ctx, part, real), read_scalar(ctx, part, imaginary)])
    }
}

/// The storage size in bytes of one element of type `ty`, if that is a numeric type.
pub(crate) fn storage_bytes(ctx: &Context, ty: Type) -> Option<usize> {
    let (scalar, parts) = ty.as_complex(ctx).map_or((ty, 1), |part| (part, 2));
    Some(scalar.bit_width(ctx)?.div_ceil(8).max(1) as usize * parts)
}

fn low_bits(bytes: &[u8]) -> u128 {
    bytes.iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

fn read_scalar(ctx: &Context, ty: Type, bytes: &[u8]) -> Attr {
    match ty.as_float(ctx) {
        Some(kind) => ctx
            .intern_attr(AttrKind::Float { ty, bits: low_bits(bytes) & (u128::MAX >> (128 - kind.width())) }),
        None if bytes.len() <= 8 => ctx.int_attr(ty, low_bits(bytes) as i64),
        None => ctx.wide_int_attr(ty, BigInt::from_bytes_le(Sign::Plus, bytes)),
    }
}

/// Appends the stored form of an integer or a float, or of both parts of a complex number.
pub(crate) fn push_scalar(ctx: &Context, scalar: &AttrKind, out: &mut Vec<u8>) {
    let mut push = |ty: Type, bytes: &[u8], negative: bool| {
        let width = ty.bit_width(ctx).unwrap_or(0);
        let extended = bytes.iter().copied().chain(std::iter::repeat(if negative { 0xFF } else { 0 }));
        out.extend(extended.take(width.div_ceil(8).max(1) as usize));
        if let (Some(last), used @ 1..) = (out.last_mut(), width % 8) {
            *last &= (1 << used) - 1;
        }
    };
    match scalar {
        AttrKind::Integer { ty, value } => push(*ty, &value.to_le_bytes(), *value < 0),
        AttrKind::WideInteger { ty, value } => {
            push(*ty, &value.to_signed_bytes_le(), value.sign() == Sign::Minus)
        }
        AttrKind::Float { ty, bits } => push(*ty, &bits.to_le_bytes(), false),
        AttrKind::Array(parts) => {
            for &part in parts {
                push_scalar(ctx, &ctx[part], out);
            }
        }
        _ => {}
    }
}

impl Context {
    /// `dense<...> : ty` from stored elements: one for each of the type's, or one for all.
    pub fn dense_from_blob(&self, ty: Type, mut data: Blob) -> Attr {
        let size = storage_bytes(self, ty.element_or_self(self)).unwrap_or(1);
        let splat = data.byte_count() >= size && data.is_periodic(size);
        if splat && data.byte_count() > size {
            data = Blob::new(&data.decode(0, size));
        }
        self.intern_attr(AttrKind::DenseElements(DenseElements { ty, splat, data }))
    }

    /// `dense<...> : ty` from attributes of the element type: one for each element, or one for all.
    pub fn dense_attr(&self, ty: Type, elements: &[Attr]) -> Attr {
        let mut bytes = Vec::new();
        for &element in elements.iter() {
            push_scalar(self, &self[element], &mut bytes);
        }
        self.dense_from_blob(ty, Blob::new(&bytes))
    }
}
