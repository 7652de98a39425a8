//! The builtin attributes, and their constructors.

mod dense;
mod query;

use num_bigint::BigInt;

pub use dense::{Blob, DenseElements};
pub(crate) use dense::{push_scalar, storage_bytes};

use crate::interner::{TAG_SHIFT, handle, id_at};
use crate::{AffineMap, Context, FloatKind, Ident, IntegerSet, Shape, Type};

handle! {
    /// An interned attribute. `ctx[attr]` is its [`AttrKind`].
    Attr
}

impl Attr {
    /// `unit`
    pub const UNIT: Self = Self(id_at(0));
    /// `true`
    pub const TRUE: Self = Self(id_at(1));
    /// `false`
    pub const FALSE: Self = Self(id_at(2));

    /// Whether it refers to a symbol. That is the tag of its handle, so the answer needs no look-up.
    #[inline]
    pub(crate) fn is_symbol_reference(self) -> bool {
        self.0.get() >> TAG_SHIFT != 0
    }

    pub(crate) const PREDEFINED: [(Self, AttrKind); 3] = [
        (Self::UNIT, AttrKind::Unit),
        (Self::TRUE, AttrKind::Integer { ty: Type::I1, value: 1 }),
        (Self::FALSE, AttrKind::Integer { ty: Type::I1, value: 0 }),
    ];
}

/// What an [`Attr`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind {
    /// `unit`
    Unit,
    /// `42 : i32`, `true`
    Integer {
        /// An integer type or `index`.
        ty: Type,
        /// Zero-extended if the type is unsigned or `i1`, and sign-extended otherwise.
        value: i64,
    },
    /// An integer that does not fit an `i64`.
    WideInteger {
        /// An integer type.
        ty: Type,
        /// Extended as in [`Self::Integer`].
        value: BigInt,
    },
    /// `1.0 : f32`
    Float {
        /// A floating-point type.
        ty: Type,
        /// The value in that type's format.
        bits: u128,
    },
    /// `"text"`
    String {
        /// The content, with escapes resolved.
        bytes: Box<[u8]>,
        /// The type written after it.
        ty: Option<Type>,
    },
    /// A type used as an attribute.
    Type(Type),
    /// `[a, b]`
    Array(Box<[Attr]>),
    /// `{name = value}`, sorted by name.
    Dictionary(Box<[(Ident, Attr)]>),
    /// `@root::@nested`
    SymbolRef {
        /// The outermost name.
        root: Ident,
        /// The names inside it.
        nested: Box<[Ident]>,
    },
    /// `array<i64: 1, 2>`
    DenseArray(DenseArray),
    /// `dense<[1, 2]> : tensor<2xi32>`
    DenseElements(DenseElements),
    /// `dense<["a", "b"]> : tensor<2x!tf.string>`
    DenseStrings {
        /// A statically shaped type.
        ty: Type,
        /// A string attribute for each element, or one for all.
        values: Box<[Attr]>,
    },
    /// `sparse<[[0]], [1.0]> : tensor<4xf32>`
    SparseElements {
        /// A statically shaped type.
        ty: Type,
        /// The dense coordinates of the elements that are given.
        indices: Attr,
        /// Their dense values.
        values: Attr,
    },
    /// `dense_resource<name> : tensor<4xf32>`
    DenseResource {
        /// A shaped type.
        ty: Type,
        /// The key of a blob among the file's resources.
        name: Ident,
    },
    /// `affine_map<(d0) -> (d0)>`
    AffineMap(AffineMap),
    /// `affine_set<(d0) : (d0 >= 0)>`
    IntegerSet(IntegerSet),
    /// `strided<[4, 1], offset: ?>`
    Strided(StridedLayout),
    /// `distinct[0]<unit>`
    Distinct {
        /// The id that distinguishes it from others in the same file.
        id: u64,
        /// The attribute inside.
        referenced: Attr,
    },
    /// `loc(...)`
    Location(LocationKind),
    /// An attribute of another dialect.
    Dialect {
        /// Its text after the `#`, with aliases expanded.
        text: Box<str>,
        /// The type written after it.
        ty: Option<Type>,
    },
}

/// The content of `array<type: ...>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DenseArray {
    /// Of `i1`.
    Bool(Box<[bool]>),
    /// Of `i32`.
    I32(Box<[i32]>),
    /// Of `i64`.
    I64(Box<[i64]>),
    /// Of any other integer or float type, with a scalar attribute for each element.
    Other(Type, Box<[Attr]>),
}

/// A memref layout given as strides and an offset, in elements. Each may be [`DYNAMIC`](crate::DYNAMIC).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StridedLayout {
    /// The stride of each dimension.
    pub strides: Shape,
    /// The position of the first element.
    pub offset: i64,
}

/// The content of `loc(...)`. Names are string attributes, and parts are location attributes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LocationKind {
    /// `unknown`
    Unknown,
    /// `"file":1:2 to 3:4`
    File {
        /// The file's name.
        name: Attr,
        /// The first line and column.
        start: (u32, u32),
        /// The last line and column; equal to `start` for a point.
        end: (u32, u32),
    },
    /// `"name"(child)`
    Name {
        /// The name.
        name: Attr,
        /// The location that is named, unless it is unknown.
        child: Option<Attr>,
    },
    /// `callsite(callee at caller)`
    CallSite {
        /// The location inside the callee.
        callee: Attr,
        /// The location of the call.
        caller: Attr,
    },
    /// `fused<metadata>[a, b]`
    Fused {
        /// Any attribute.
        metadata: Option<Attr>,
        /// The locations that were merged.
        parts: Box<[Attr]>,
    },
    /// A forward reference to a location alias. None remains after parsing.
    Deferred(Ident),
}

impl Context {
    /// An integer of type `ty`. The value wraps to the type's width.
    pub fn int_attr(&self, ty: Type, value: i64) -> Attr {
        let unsigned = ty == Type::I1 || ty.is_unsigned_integer(self);
        let value = match ty.bit_width(self).unwrap_or(64) {
            0 => 0,
            width @ 1..64 if unsigned => value & (i64::MAX >> (63 - width)),
            width @ 1..64 => value << (64 - width) >> (64 - width),
            _ if unsigned && value < 0 => return self.wide_int_attr(ty, value.into()),
            _ => value,
        };
        self.intern_attr(AttrKind::Integer { ty, value })
    }

    /// An integer of type `ty` and any size. The value wraps to the type's width.
    pub fn wide_int_attr(&self, ty: Type, value: BigInt) -> Attr {
        let width = ty.bit_width(self).unwrap_or(64);
        let modulus = BigInt::from(1) << width;
        let mut value: BigInt = value & (&modulus - 1);
        if !ty.is_unsigned_integer(self) && value.bits() == u64::from(width) {
            value -= modulus;
        }
        match i64::try_from(&value) {
            Ok(value) => self.int_attr(ty, value),
            Err(_) => self.intern_attr(AttrKind::WideInteger { ty, value }),
        }
    }

    /// `true` or `false`.
    pub fn bool_attr(&self, value: bool) -> Attr {
        if value { Attr::TRUE } else { Attr::FALSE }
    }

    /// The value of the floating-point type `ty` that is nearest to `value`.
    pub fn float_attr(&self, ty: Type, value: f64) -> Attr {
        self.intern_attr(AttrKind::Float {
            ty,
            bits: ty.as_float(self).unwrap_or(FloatKind::F64).encode(value),
        })
    }

    /// A string.
    pub fn string_attr(&self, text: &str) -> Attr {
        self.bytes_attr(text.as_bytes())
    }

    /// A string of any bytes.
    pub fn bytes_attr(&self, bytes: &[u8]) -> Attr {
        self.intern_attr(AttrKind::String { bytes: bytes.into(), ty: None })
    }

    /// A type as an attribute.
    pub fn type_attr(&self, ty: Type) -> Attr {
        self.intern_attr(AttrKind::Type(ty))
    }

    /// `[a, b]`
    pub fn array_attr(&self, elements: &[Attr]) -> Attr {
        self.intern_attr(AttrKind::Array(elements.into()))
    }

    /// A dictionary. Of entries with the same name, the last one counts.
    pub fn dictionary_attr(&self, entries: impl IntoIterator<Item = (Ident, Attr)>) -> Attr {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.reverse();
        entries.sort_by_key(|&(name, _)| &self[name]);
        entries.dedup_by_key(|&mut (name, _)| name);
        self.intern_attr(AttrKind::Dictionary(entries.into()))
    }

    /// `array<i64: ...>`
    pub fn i64_array(&self, values: &[i64]) -> Attr {
        self.intern_attr(AttrKind::DenseArray(DenseArray::I64(values.into())))
    }

    /// `array<i32: ...>`
    pub fn i32_array(&self, values: &[i32]) -> Attr {
        self.intern_attr(AttrKind::DenseArray(DenseArray::I32(values.into())))
    }

    /// `array<i1: ...>`
    pub fn bool_array(&self, values: &[bool]) -> Attr {
        self.intern_attr(AttrKind::DenseArray(DenseArray::Bool(values.into())))
    }

    /// `@name`
    pub fn symbol_attr(&self, name: Ident) -> Attr {
        self.intern_attr(AttrKind::SymbolRef { root: name, nested: Box::default() })
    }

    /// `affine_map<...>`
    pub fn affine_map_attr(&self, map: AffineMap) -> Attr {
        self.intern_attr(AttrKind::AffineMap(map))
    }

    /// `affine_set<...>`
    pub fn integer_set_attr(&self, set: IntegerSet) -> Attr {
        self.intern_attr(AttrKind::IntegerSet(set))
    }

    /// `strided<[...], offset: ...>`
    pub fn strided_layout(&self, strides: &[i64], offset: i64) -> Attr {
        self.intern_attr(AttrKind::Strided(StridedLayout { strides: Shape::from(strides), offset }))
    }

    /// The dialect attribute with the syntax `#text`.
    pub fn dialect_attr(&self, text: &str) -> Attr {
        self.intern_attr(AttrKind::Dialect { text: text.into(), ty: None })
    }
}
