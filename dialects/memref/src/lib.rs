//! The `memref` dialect: buffers, the views of them, and access to their elements.

mod access;
mod allocation;
mod cast;
mod dma;
mod global;
mod metadata;
mod reshape;
mod view;

pub use access::{
    AtomicRMWOp, AtomicYieldOp, CopyOp, GenericAtomicRMWOp, LoadOp, PREFETCH_HINT, PrefetchOp, StoreOp,
};
pub use allocation::{AllocOp, AllocaOp, AllocaScopeOp, AllocaScopeReturnOp, DeallocOp, ReallocOp};
pub use cast::{AssumeAlignmentOp, CastOp, DistinctObjectsOp, MemorySpaceCastOp};
pub use dma::{DmaStartOp, DmaWaitOp};
pub use global::{GetGlobalOp, GlobalOp};
pub use metadata::{DimOp, ExtractAlignedPointerAsIndexOp, ExtractStridedMetadataOp, RankOp};
pub use reshape::{CollapseShapeOp, ExpandShapeOp, ReshapeOp};
use tenure_ir::def::TypeRule;
use tenure_ir::{Attr, Context, Module, Op, Result, Type, Value, ensure};
pub use view::{ReinterpretCastOp, SubViewOp, TransposeOp, ViewOp};

tenure_ir::dialect!("memref", ops: [
    access::OPS, allocation::OPS, cast::OPS, dma::OPS, global::OPS, metadata::OPS, reshape::OPS, view::OPS,
]);

const STRIDED: TypeRule = TypeRule::new("a strided memref", |ctx, ty| ty.strides_and_offset(ctx).is_some());

/// Whether a memref type is unranked or has the identity layout. As in MLIR, `strided<[1]>` counts as
/// that, and no other strided layout does.
pub fn has_identity_layout(ctx: &Context, ty: Type) -> bool {
    let is_unit = |layout: Attr| {
        layout.as_strided(ctx).is_some_and(|strided| strided.offset == 0 && strided.strides[..] == [1])
    };
    ty.as_memref(ctx).and_then(|memref| memref.layout).is_none_or(is_unit)
}

/// A memref type with the elements and the memory space of `like`, and the identity layout.
pub fn identity_type(ctx: &Context, like: Type, shape: &[i64]) -> Type {
    ctx.memref_type(shape, like.element_or_self(ctx), None, like.memory_space(ctx))
}

/// A memref type with the elements and the memory space of `like`, and a strided layout.
pub fn strided_type(ctx: &Context, like: Type, shape: &[i64], strides: &[i64], offset: i64) -> Type {
    let layout = ctx.strided_layout(strides, offset);
    ctx.memref_type(shape, like.element_or_self(ctx), Some(layout), like.memory_space(ctx))
}

fn verify_same_space(ir: &Module, op: Op, first: Value, second: Value) -> Result {
    let space = |value| ir.ty(value).memory_space(ir.ctx());
    ensure!(ir, op, space(first) == space(second), "cannot change the memory space");
    Ok(())
}

fn verify_identity_layouts(ir: &Module, op: Op, values: [Value; 2]) -> Result {
    let are_identity = ir.types(&values).all(|ty| has_identity_layout(ir.ctx(), ty));
    ensure!(ir, op, are_identity, "requires its source and its result to have the identity layout");
    Ok(())
}
