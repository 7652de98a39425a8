//! Queries on types.

use super::{
    DYNAMIC, FloatKind, FunctionType, MemRefType, Shape, Signedness, TensorType, Type, TypeKind, VectorType,
};
use crate::interner::TAG_SHIFT;
use crate::{Attr, Context};

/// The coarse kind of a type. It is stored in the tag of the handle, so these frequent queries need no look-up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Other,
    Tensor,
    MemRef,
    Dialect,
}

impl TypeKind {
    pub(crate) fn family(&self) -> Family {
        match self {
            TypeKind::Tensor(_) | TypeKind::UnrankedTensor(_) => Family::Tensor,
            TypeKind::MemRef(_) | TypeKind::UnrankedMemRef { .. } => Family::MemRef,
            TypeKind::Dialect(_) => Family::Dialect,
            _ => Family::Other,
        }
    }
}

impl Type {
    /// Whether this is a tensor, ranked or not.
    #[inline]
    pub fn is_tensor(self, ctx: &Context) -> bool {
        self.has_family(ctx, Family::Tensor)
    }

    /// Whether this is a memref, ranked or not.
    #[inline]
    pub fn is_memref(self, ctx: &Context) -> bool {
        self.has_family(ctx, Family::MemRef)
    }

    /// Whether this is a type of a dialect.
    #[inline]
    pub fn is_dialect(self, ctx: &Context) -> bool {
        self.has_family(ctx, Family::Dialect)
    }

    #[inline]
    fn has_family(self, ctx: &Context, family: Family) -> bool {
        debug_assert!(self.family() == ctx[self].family());
        self.family() == family
    }

    #[inline]
    pub(crate) fn family(self) -> Family {
        match self.0.get() >> TAG_SHIFT {
            0 => Family::Other,
            1 => Family::Tensor,
            2 => Family::MemRef,
            _ => Family::Dialect,
        }
    }

    /// Whether this is a vector.
    #[inline]
    pub fn is_vector(self, ctx: &Context) -> bool {
        matches!(ctx[self], TypeKind::Vector(_))
    }

    /// Whether this is a floating-point type.
    #[inline]
    pub fn is_float(self, ctx: &Context) -> bool {
        matches!(ctx[self], TypeKind::Float(_))
    }

    /// Whether this is an integer of any signedness; `index` is not one.
    #[inline]
    pub fn is_integer(self, ctx: &Context) -> bool {
        matches!(ctx[self], TypeKind::Integer { .. })
    }

    /// Whether this is a signless integer; `index` is not one.
    #[inline]
    pub fn is_signless_integer(self, ctx: &Context) -> bool {
        matches!(ctx[self], TypeKind::Integer { signedness: Signedness::Signless, .. })
    }

    /// Whether this is an unsigned integer.
    #[inline]
    pub fn is_unsigned_integer(self, ctx: &Context) -> bool {
        matches!(ctx[self], TypeKind::Integer { signedness: Signedness::Unsigned, .. })
    }

    /// Whether this is an integer, `index` or a float.
    #[inline]
    pub fn is_scalar(self, ctx: &Context) -> bool {
        matches!(ctx[self], TypeKind::Integer { .. } | TypeKind::Index | TypeKind::Float(_))
    }

    /// The parts of a ranked tensor type.
    #[inline]
    pub fn as_tensor(self, ctx: &Context) -> Option<&TensorType> {
        match &ctx[self] {
            TypeKind::Tensor(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// The parts of a ranked memref type.
    #[inline]
    pub fn as_memref(self, ctx: &Context) -> Option<&MemRefType> {
        match &ctx[self] {
            TypeKind::MemRef(memref) => Some(memref),
            _ => None,
        }
    }

    /// The parts of a vector type.
    #[inline]
    pub fn as_vector(self, ctx: &Context) -> Option<&VectorType> {
        match &ctx[self] {
            TypeKind::Vector(vector) => Some(vector),
            _ => None,
        }
    }

    /// The parts of a function type.
    #[inline]
    pub fn as_function(self, ctx: &Context) -> Option<&FunctionType> {
        match &ctx[self] {
            TypeKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The format of a floating-point type.
    #[inline]
    pub fn as_float(self, ctx: &Context) -> Option<FloatKind> {
        match &ctx[self] {
            TypeKind::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    /// The type of either part of a complex number.
    #[inline]
    pub fn as_complex(self, ctx: &Context) -> Option<Type> {
        match &ctx[self] {
            TypeKind::Complex(part) => Some(*part),
            _ => None,
        }
    }

    /// The text of a dialect type, after the `!`.
    #[inline]
    pub fn as_dialect(self, ctx: &Context) -> Option<&str> {
        match &ctx[self] {
            TypeKind::Dialect(text) => Some(text),
            _ => None,
        }
    }

    /// The sizes of a ranked tensor, a ranked memref or a vector.
    #[inline]
    pub fn shape(self, ctx: &Context) -> Option<&[i64]> {
        match &ctx[self] {
            TypeKind::Tensor(TensorType { shape, .. })
            | TypeKind::MemRef(MemRefType { shape, .. })
            | TypeKind::Vector(VectorType { shape, .. }) => Some(shape),
            _ => None,
        }
    }

    /// The number of dimensions of a type that has a [shape](Self::shape).
    pub fn rank(self, ctx: &Context) -> Option<usize> {
        self.shape(ctx).map(<[i64]>::len)
    }

    /// The element type of a tensor, a memref or a vector.
    #[inline]
    pub fn element(self, ctx: &Context) -> Option<Type> {
        match ctx[self] {
            TypeKind::Tensor(TensorType { element, .. })
            | TypeKind::UnrankedTensor(element)
            | TypeKind::MemRef(MemRefType { element, .. })
            | TypeKind::UnrankedMemRef { element, .. }
            | TypeKind::Vector(VectorType { element, .. }) => Some(element),
            _ => None,
        }
    }

    /// The element type if there is one, or else the type itself.
    pub fn element_or_self(self, ctx: &Context) -> Type {
        self.element(ctx).unwrap_or(self)
    }

    /// Whether this is ranked and has no `?` among its sizes.
    pub fn has_static_shape(self, ctx: &Context) -> bool {
        self.shape(ctx).is_some_and(|shape| !shape.contains(&DYNAMIC))
    }

    /// The product of the sizes, if they are static and it fits.
    pub fn element_count(self, ctx: &Context) -> Option<i64> {
        let shape = self.shape(ctx).filter(|shape| !shape.contains(&DYNAMIC))?;
        if shape.contains(&0) {
            return Some(0);
        }
        shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size))
    }

    /// The size in bytes of a value, or of the densely packed elements of a shaped type, if it is static and fits.
    ///
    /// Scalars and the rows of vectors round up to a power of two, as they do in memory on 64-bit targets.
    pub fn byte_size(self, ctx: &Context) -> Option<i64> {
        let padded = |bytes: i64| i64::try_from(bytes.unsigned_abs().checked_next_power_of_two()?).ok();
        match &ctx[self] {
            TypeKind::Complex(part) => part.byte_size(ctx)?.checked_mul(2),
            TypeKind::Vector(vector) if vector.is_scalable() => None,
            TypeKind::Vector(vector) => {
                let row = vector.shape.last().copied().unwrap_or(1);
                let row_bytes = padded(row.checked_mul(vector.element.byte_size(ctx)?)?)?;
                self.element_count(ctx)?.checked_div(row)?.checked_mul(row_bytes)
            }
            TypeKind::Tensor(TensorType { element, .. }) | TypeKind::MemRef(MemRefType { element, .. }) => {
                // A memref element is a descriptor, whose size depends on the target.
                let element = Some(element).filter(|element| !element.is_memref(ctx))?;
                self.element_count(ctx)?.checked_mul(element.byte_size(ctx)?)
            }
            _ => padded(self.bit_width(ctx)?.div_ceil(8).into()),
        }
    }

    /// The bits of an integer or a float. `index` counts as 64.
    pub fn bit_width(self, ctx: &Context) -> Option<u32> {
        match ctx[self] {
            TypeKind::Index => Some(64),
            TypeKind::Integer { width, .. } => Some(width),
            TypeKind::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// The memory space of a memref, unless it is the default one.
    pub fn memory_space(self, ctx: &Context) -> Option<Attr> {
        match ctx[self] {
            TypeKind::MemRef(MemRefType { space, .. }) | TypeKind::UnrankedMemRef { space, .. } => space,
            _ => None,
        }
    }

    /// The same container of another element type; for a type that is no container, `element` itself.
    #[must_use]
    pub fn with_element(self, ctx: &Context, element: Type) -> Type {
        ctx.intern_type(match ctx[self].clone() {
            TypeKind::Tensor(tensor) => TypeKind::Tensor(TensorType { element, ..tensor }),
            TypeKind::UnrankedTensor(_) => TypeKind::UnrankedTensor(element),
            TypeKind::MemRef(memref) => TypeKind::MemRef(MemRefType { element, ..memref }),
            TypeKind::UnrankedMemRef { space, .. } => TypeKind::UnrankedMemRef { element, space },
            TypeKind::Vector(vector) => TypeKind::Vector(VectorType { element, ..vector }),
            _ => return element,
        })
    }

    /// The same container with other sizes; a type that is no container stays as it is.
    ///
    /// A layout and scalable dimensions are kept only if the rank is.
    #[must_use]
    pub fn with_shape(self, ctx: &Context, sizes: &[i64]) -> Type {
        let same_rank = self.rank(ctx) == Some(sizes.len());
        let shape = Shape::from(sizes);
        match ctx[self].clone() {
            TypeKind::Tensor(tensor) => ctx.intern_type(TypeKind::Tensor(TensorType { shape, ..tensor })),
            TypeKind::UnrankedTensor(element) => ctx.tensor_type(sizes, element),
            TypeKind::MemRef(MemRefType { element, layout, space, .. }) => {
                ctx.memref_type(sizes, element, if same_rank { layout } else { None }, space)
            }
            TypeKind::UnrankedMemRef { element, space } => ctx.memref_type(sizes, element, None, space),
            TypeKind::Vector(vector) if same_rank => {
                ctx.intern_type(TypeKind::Vector(VectorType { shape, ..vector }))
            }
            TypeKind::Vector(vector) => ctx.vector_type(sizes, vector.element),
            _ => self,
        }
    }
}
