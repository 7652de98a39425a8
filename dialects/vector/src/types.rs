//! Vector types as lists of dimensions, and the type rules that several ops share.

use smallvec::SmallVec;
use tenure_ir::def::TypeRule;
use tenure_ir::{Context, Module, Type, TypeKind, Value, VectorType};

/// One dimension of a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dim {
    pub(crate) size: i64,
    pub(crate) scalable: bool,
}

impl Dim {
    pub(crate) const UNIT: Dim = Dim::fixed(1);

    pub(crate) const fn fixed(size: i64) -> Dim {
        Dim { size, scalable: false }
    }
}

pub(crate) type Dims = SmallVec<Dim, 4>;

/// The dimensions of a vector; none for any other type.
pub(crate) fn dims_of(ctx: &Context, ty: Type) -> Dims {
    let Some(vector) = ty.as_vector(ctx) else { return Dims::new() };
    vector.shape.iter().zip(&vector.scalable).map(|(&size, &scalable)| Dim { size, scalable }).collect()
}

/// The dimensions of a value's type.
pub(crate) fn get_dims(ir: &Module, value: Value) -> Dims {
    dims_of(ir.ctx(), ir.ty(value))
}

pub(crate) fn vector_of(ctx: &Context, dims: &[Dim], element: Type) -> Type {
    let (shape, scalable) = dims.iter().map(|dim| (dim.size, dim.scalable)).unzip();
    ctx.intern_type(TypeKind::Vector(VectorType { shape, scalable, element }))
}

/// A vector, or the bare element if there are no dimensions.
pub(crate) fn vector_or_scalar(ctx: &Context, dims: &[Dim], element: Type) -> Type {
    if dims.is_empty() { element } else { vector_of(ctx, dims, element) }
}

fn has_dims(ctx: &Context, ty: Type) -> bool {
    ty.as_vector(ctx).is_some_and(|vector| !vector.shape.is_empty())
}

pub(crate) const ND_VECTOR: TypeRule = TypeRule::new("a vector of at least one dimension", has_dims);
pub(crate) const FIXED_VECTOR: TypeRule = TypeRule::new("a vector of fixed size", |ctx, ty| {
    ty.as_vector(ctx).is_some_and(|vector| !vector.is_scalable())
});
pub(crate) const ANY_MASK: TypeRule =
    TypeRule::new("a vector of i1", |ctx, ty| ty.is_vector(ctx) && ty.element(ctx) == Some(Type::I1));
pub(crate) const MASK: TypeRule = TypeRule::new("a vector of i1 of at least one dimension", |ctx, ty| {
    has_dims(ctx, ty) && ty.element(ctx) == Some(Type::I1)
});
pub(crate) const TENSOR_OR_MEMREF: TypeRule = TypeRule::new("a ranked tensor or memref", |ctx, ty| {
    ty.as_tensor(ctx).is_some() || ty.as_memref(ctx).is_some()
});
