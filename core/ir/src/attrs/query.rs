//! Queries on attributes.

use super::{Attr, AttrKind, DenseArray, DenseElements, LocationKind, StridedLayout};
use crate::{AffineMap, Context, Ident, IntegerSet, Type};

impl Attr {
    /// The value of an integer that fits 64 signed bits. `true` is 1.
    #[inline]
    pub fn as_int(self, ctx: &Context) -> Option<i64> {
        match &ctx[self] {
            AttrKind::Integer { value, .. } => Some(*value),
            _ => None,
        }
    }

    /// The value of a float, rounded if its type is wider than `f64`.
    #[inline]
    pub fn as_f64(self, ctx: &Context) -> Option<f64> {
        match &ctx[self] {
            AttrKind::Float { ty, bits } => Some(ty.as_float(ctx)?.decode(*bits)),
            _ => None,
        }
    }

    /// The bytes of a string.
    #[inline]
    pub fn as_bytes(self, ctx: &Context) -> Option<&[u8]> {
        match &ctx[self] {
            AttrKind::String { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    /// The type that a type attribute holds.
    #[inline]
    pub fn as_type(self, ctx: &Context) -> Option<Type> {
        match &ctx[self] {
            AttrKind::Type(ty) => Some(*ty),
            _ => None,
        }
    }

    /// The elements of `[...]`.
    #[inline]
    pub fn as_array(self, ctx: &Context) -> Option<&[Attr]> {
        match &ctx[self] {
            AttrKind::Array(elements) => Some(elements),
            _ => None,
        }
    }

    /// The entries of `{...}`, sorted by name.
    #[inline]
    pub fn as_dictionary(self, ctx: &Context) -> Option<&[(Ident, Attr)]> {
        match &ctx[self] {
            AttrKind::Dictionary(entries) => Some(entries),
            _ => None,
        }
    }

    /// The elements of `array<i64: ...>`.
    #[inline]
    pub fn as_i64_array(self, ctx: &Context) -> Option<&[i64]> {
        match &ctx[self] {
            AttrKind::DenseArray(DenseArray::I64(values)) => Some(values),
            _ => None,
        }
    }

    /// The elements of `array<i32: ...>`.
    #[inline]
    pub fn as_i32_array(self, ctx: &Context) -> Option<&[i32]> {
        match &ctx[self] {
            AttrKind::DenseArray(DenseArray::I32(values)) => Some(values),
            _ => None,
        }
    }

    /// The elements of `array<i1: ...>`.
    #[inline]
    pub fn as_bool_array(self, ctx: &Context) -> Option<&[bool]> {
        match &ctx[self] {
            AttrKind::DenseArray(DenseArray::Bool(values)) => Some(values),
            _ => None,
        }
    }

    /// The name in a reference such as `@f`, which has no nested part.
    #[inline]
    pub fn as_symbol(self, ctx: &Context) -> Option<Ident> {
        match &ctx[self] {
            AttrKind::SymbolRef { root, nested } if nested.is_empty() => Some(*root),
            _ => None,
        }
    }

    /// The map of `affine_map<...>`.
    #[inline]
    pub fn as_affine_map(self, ctx: &Context) -> Option<&AffineMap> {
        match &ctx[self] {
            AttrKind::AffineMap(map) => Some(map),
            _ => None,
        }
    }

    /// The set of `affine_set<...>`.
    #[inline]
    pub fn as_integer_set(self, ctx: &Context) -> Option<&IntegerSet> {
        match &ctx[self] {
            AttrKind::IntegerSet(set) => Some(set),
            _ => None,
        }
    }

    /// The layout of `strided<...>`.
    #[inline]
    pub fn as_strided(self, ctx: &Context) -> Option<&StridedLayout> {
        match &ctx[self] {
            AttrKind::Strided(layout) => Some(layout),
            _ => None,
        }
    }

    /// The numbers of `dense<...>`.
    #[inline]
    pub fn as_dense(self, ctx: &Context) -> Option<&DenseElements> {
        match &ctx[self] {
            AttrKind::DenseElements(dense) => Some(dense),
            _ => None,
        }
    }

    /// The location of `loc(...)`.
    #[inline]
    pub fn as_location(self, ctx: &Context) -> Option<&LocationKind> {
        match &ctx[self] {
            AttrKind::Location(location) => Some(location),
            _ => None,
        }
    }

    /// The text of a dialect attribute, after the `#`.
    #[inline]
    pub fn as_dialect(self, ctx: &Context) -> Option<&str> {
        match &ctx[self] {
            AttrKind::Dialect { text, .. } => Some(text),
            _ => None,
        }
    }

    /// The value of `true` or `false`.
    pub fn as_bool(self, ctx: &Context) -> Option<bool> {
        match ctx[self] {
            AttrKind::Integer { ty: Type::I1, value } => Some(value != 0),
            _ => None,
        }
    }

    /// The text of a string that is UTF-8.
    pub fn as_str(self, ctx: &Context) -> Option<&str> {
        str::from_utf8(self.as_bytes(ctx)?).ok()
    }

    /// The entry `name` of a dictionary.
    pub fn get(self, ctx: &Context, name: &str) -> Option<Attr> {
        let entries = self.as_dictionary(ctx)?;
        entries.binary_search_by(|&(key, _)| ctx[key].cmp(name)).ok().map(|index| entries[index].1)
    }

    /// The type of a typed attribute.
    pub fn value_type(self, ctx: &Context) -> Option<Type> {
        match ctx[self] {
            AttrKind::Integer { ty, .. }
            | AttrKind::WideInteger { ty, .. }
            | AttrKind::Float { ty, .. }
            | AttrKind::DenseElements(DenseElements { ty, .. })
            | AttrKind::DenseStrings { ty, .. }
            | AttrKind::SparseElements { ty, .. }
            | AttrKind::DenseResource { ty, .. } => Some(ty),
            AttrKind::String { ty, .. } => Some(ty.unwrap_or(Type::NONE)),
            AttrKind::Dialect { ty, .. } => ty,
            _ => None,
        }
    }

    /// Whether this gives the elements of a shaped type: `dense`, `sparse` or `dense_resource`.
    pub fn is_elements(self, ctx: &Context) -> bool {
        matches!(
            ctx[self],
            AttrKind::DenseElements(_)
                | AttrKind::DenseStrings { .. }
                | AttrKind::SparseElements { .. }
                | AttrKind::DenseResource { .. }
        )
    }

    /// The one value of a `dense<...>` whose elements are all equal.
    pub fn splat_value(self, ctx: &Context) -> Option<Attr> {
        self.as_dense(ctx).filter(|dense| dense.is_splat()).map(|dense| dense.element(ctx, 0))
    }
}
