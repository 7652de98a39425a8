//! The one way in which passes allocate, copy and free buffers.
//!
//! The rewrite stores its builder in the session. Every later pass of that session takes it from there, so all
//! buffers of a program get the same alignment and come from the same allocator.

use smallvec::SmallVec;
use tenure_arith::{MulIOp, add, index, materialize, mul};
use tenure_core::{AllocateFn, CopyFn, Options, Session};
use tenure_ir::{Builder, DYNAMIC, Diagnostic, EntityRef, Mixed, MixedList, Op, Result, Slice, Type, Value};
use tenure_memref::{
    AllocOp, AllocaOp, CastOp, CopyOp, DeallocOp, DimOp, RankOp, ReinterpretCastOp, ReshapeOp, StoreOp,
    identity_type,
};
use tenure_scf::ForOp;

/// Builds allocations, copies and frees on the default heap. The default builds plain `memref` ops with no alignment.
#[derive(Clone, Default)]
pub(crate) struct BufferBuilder {
    alignment: Option<i64>,
    allocate: Option<AllocateFn>,
    copy: Option<CopyFn>,
    free: Option<fn(&mut Builder, Value)>,
}

impl BufferBuilder {
    /// A builder with the alignment and the callbacks of `options`, which the later passes of `session` also get.
    pub(crate) fn install(session: &mut Session, options: &Options) -> Self {
        let builder = BufferBuilder {
            alignment: (options.alignment > 0).then_some(options.alignment as i64),
            allocate: options.allocate.clone(),
            copy: options.copy.clone(),
            free: None,
        };
        *session.state::<Self>() = builder.clone();
        builder
    }

    /// The builder that was last [installed](Self::install) in `session`, or else the default.
    pub(crate) fn from_session(session: &mut Session) -> Self {
        session.state::<Self>().clone()
    }

    /// The same builder, with a callback that replaces `memref.dealloc`.
    pub(crate) fn with_free(self, free: Option<fn(&mut Builder, Value)>) -> Self {
        BufferBuilder { free, ..self }
    }

    /// The same builder, with an alignment of at least `alignment` bytes.
    pub(crate) fn with_min_alignment(self, alignment: Option<i64>) -> Self {
        BufferBuilder { alignment: self.alignment.max(alignment), ..self }
    }

    /// Allocates a buffer of type `ty`, given one size for each dynamic dimension.
    pub(crate) fn allocate(&self, b: &mut Builder, ty: Type, dynamic_sizes: &[Value]) -> Result<Value> {
        if let Some(allocate) = &self.allocate {
            return allocate(b, ty, dynamic_sizes);
        }
        let ctx = b.ctx();
        let cause = if ty.as_memref(ctx).is_none() {
            "it is not a ranked memref"
        } else if ty.layout_symbol_count(ctx) > 0 {
            "its layout has symbols"
        } else {
            return Ok(AllocOp::build(b, ty, dynamic_sizes, self.alignment));
        };
        let message = format!("cannot allocate a buffer of type {}: {cause}", ty.display(ctx));
        Err(Diagnostic::error(b.location, message))
    }

    /// Allocates a buffer of the memref type `ty` with the sizes of the memref `source`. Both may be unranked.
    ///
    /// MLIR lowers only allocations with the identity layout, so for any other strided layout the result is a
    /// view of such an allocation.
    pub(crate) fn allocate_like(&self, b: &mut Builder, source: Value, ty: Type) -> Result<Value> {
        let ctx = b.ctx();
        let Some(shape) = ty.shape(ctx) else {
            return self.allocate_unranked(b, source, ty);
        };
        let mut sizes = MixedList::new();
        for (dim, &size) in shape.iter().enumerate() {
            if size == DYNAMIC {
                let size = DimOp::size(b, source, dim);
                sizes.push(materialize(b, size).into());
            } else {
                sizes.push(Mixed::Static(size));
            }
        }
        let (_, dynamic_sizes) = Mixed::split(&sizes);
        let dense_type = identity_type(ctx, ty, shape);
        if dense_type == ty {
            return self.allocate(b, ty, &dynamic_sizes);
        }
        let Some((strides, offset)) = ty.strides_and_offset(ctx) else {
            return self.allocate(b, ty, &dynamic_sizes);
        };
        if !CastOp::is_always_valid(ctx, dense_type, ty) {
            return self.allocate_strided(b, ty, sizes, &strides, offset);
        }
        let buffer = self.allocate(b, dense_type, &dynamic_sizes)?;
        Ok(CastOp::build(b, buffer, ty))
    }

    /// Copies the elements of `source` into `target`. Returns the last op that it built, to which a remark can refer.
    pub(crate) fn copy(&self, b: &mut Builder, source: Value, target: Value) -> Result<Op> {
        let Some(copy) = &self.copy else {
            return Ok(CopyOp::build(b, source, target));
        };
        copy(b, source, target)?;
        Ok(Op::new(b.op_capacity() - 1))
    }

    /// A new buffer of type `ty` with the elements of `source`, and the op that [copies](Self::copy) them.
    pub(crate) fn clone_buffer(&self, b: &mut Builder, source: Value, ty: Type) -> Result<(Value, Op)> {
        let target = self.allocate_like(b, source, ty)?;
        let copy = self.copy(b, source, target)?;
        Ok((target, copy))
    }

    /// Frees an allocation of the default heap.
    pub(crate) fn free(&self, b: &mut Builder, buffer: Value) {
        match self.free {
            Some(free) => free(b, buffer),
            None => _ = DeallocOp::build(b, buffer),
        }
    }

    /// A view of a flat allocation that covers the static strides. Dynamic strides are chosen beyond that extent.
    fn allocate_strided(
        &self,
        b: &mut Builder,
        ty: Type,
        sizes: MixedList,
        static_strides: &[i64],
        static_offset: i64,
    ) -> Result<Value> {
        let mut extent = Mixed::Static(1);
        for (&size, &stride) in sizes.iter().zip(static_strides) {
            if stride != DYNAMIC {
                let dim_extent = mul(b, size, Mixed::Static(stride.abs()));
                extent = add(b, extent, dim_extent);
            }
        }
        let has_negative_stride = static_strides.iter().any(|&stride| stride != DYNAMIC && stride < 0);
        let offset = match static_offset {
            DYNAMIC if has_negative_stride => materialize(b, extent).into(),
            DYNAMIC => index(b, 0).into(),
            offset => Mixed::Static(offset),
        };
        let mut strides: MixedList = static_strides.iter().map(|&stride| Mixed::Static(stride)).collect();
        for dim in (0..strides.len()).rev() {
            if static_strides[dim] == DYNAMIC {
                strides[dim] = materialize(b, extent).into();
                extent = mul(b, extent, sizes[dim]);
            }
        }
        let element_count = add(b, extent, offset);
        let flat = self.allocate_flat(b, ty, element_count)?;
        let layout = Slice { offsets: SmallVec::from([offset]), sizes, strides };
        Ok(ReinterpretCastOp::build(b, flat, ty, &layout))
    }

    /// A flat allocation with as many elements as `source`, reshaped to its sizes.
    fn allocate_unranked(&self, b: &mut Builder, source: Value, ty: Type) -> Result<Value> {
        let rank = RankOp::build(b, source);
        let zero = index(b, 0);
        let one = index(b, 1);
        let shape_type = b.ctx().memref_type(&[DYNAMIC], Type::INDEX, None, None);
        let shape = AllocaOp::build(b, shape_type, &[rank], None);
        let product_loop = ForOp::build(b, [zero, rank, one], &[one], |b, dim, product| {
            let size = DimOp::build(b, source, dim);
            StoreOp::build(b, size, shape, &[dim]);
            SmallVec::from([MulIOp::build(b, product[0], size)])
        });
        let element_count = b.result(product_loop.into(), 0);
        let flat = self.allocate_flat(b, ty, element_count.into())?;
        Ok(ReshapeOp::build(b, flat, shape, ty))
    }

    /// A one-dimensional allocation with the element type and the memory space of `ty`.
    fn allocate_flat(&self, b: &mut Builder, ty: Type, element_count: Mixed) -> Result<Value> {
        let element_count =
            element_count.as_static().map_or(element_count, |count| Mixed::Static(count.max(0)));
        let (shape, dynamic_sizes) = Mixed::split(&[element_count]);
        self.allocate(b, identity_type(b.ctx(), ty, &shape), &dynamic_sizes)
    }
}
