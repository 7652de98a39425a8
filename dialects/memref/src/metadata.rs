//! Queries of the rank, sizes, strides and address of a memref.

use std::iter::repeat_n;

use tenure_ir::def::TypeRule;
use tenure_ir::{Builder, Context, DYNAMIC, Mixed, MixedList, Module, OpState, Type, Types, Value, ensure};

const NON_ZERO_RANK: TypeRule =
    TypeRule::new("a memref with a dimension", |ctx, ty| ty.is_memref(ctx) && ty.rank(ctx) != Some(0));

tenure_ir::ops! {
    /// The size of one dimension.
    DimOp = "memref.dim" {
        operands { source: One = NON_ZERO_RANK, index: One = INDEX }
        results { result: One = INDEX }
        traits: PURE | MAY_TRAP,
        format: "@attrs $source, $index : #source",
    }

    /// The number of dimensions.
    RankOp = "memref.rank" {
        operands { memref: One = MEMREF }
        results { result: One = INDEX }
        traits: PURE,
        format: "$memref @attrs : #memref",
    }

    /// The address of the allocation that a memref views.
    ExtractAlignedPointerAsIndexOp = "memref.extract_aligned_pointer_as_index" {
        operands { source: One = MEMREF }
        results { aligned_pointer: One = INDEX }
        traits: PURE,
        format: "$source : #source -> #aligned_pointer @attrs",
    }

    /// The allocation that a memref views, its offset, and then its sizes and its strides.
    ExtractStridedMetadataOp = "memref.extract_strided_metadata" {
        operands { source: One = crate::STRIDED }
        results { base_buffer: One = RANKED_MEMREF, offset: One = INDEX, sizes_and_strides: Many = INDEX }
        traits: PURE,
        format: "$source : #source -> #base_buffer, #offset{, #sizes_and_strides} @attrs",
        verify: |ir, op| {
            let expected = ExtractStridedMetadataOp::result_types(ir.ctx(), ir.ty(ir.operand(op, 0)));
            ensure!(ir, op, ir.results(op).len() == expected.len(), "requires {} results", expected.len());
            ir.verify_inferred_type(op, ir.result(op, 0), expected[0])
        },
    }
}

impl DimOp {
    /// The size of the dimension `index` of `source`.
    pub fn build(b: &mut Builder, source: Value, index: Value) -> Value {
        OpState::of::<Self>().operand(source).operand(index).result(Type::INDEX).build_value(b)
    }

    /// The size of one dimension; it builds ops only if the type does not state it.
    pub fn size(b: &mut Builder, source: Value, dim: usize) -> Mixed {
        match b.shape(source).get(dim) {
            Some(&size) if size != DYNAMIC => Mixed::Static(size),
            _ => {
                let index = tenure_arith::index(b, dim as i64);
                Self::build(b, source, index).into()
            }
        }
    }

    /// The size of a dimension, if the buffer's type or the operands of its defining op determine it.
    pub fn known_size(ir: &Module, buffer: Value, dim: usize) -> Option<Mixed> {
        let shape = ir.shape(buffer);
        if *shape.get(dim)? != DYNAMIC {
            return Some(Mixed::Static(shape[dim]));
        }
        let defining_op = ir.defining_op(buffer)?;
        if ir.is::<crate::AllocOp>(defining_op) || ir.is::<crate::AllocaOp>(defining_op) {
            Some(Mixed::join(shape, ir.operand_group(defining_op, "dynamic_sizes"))[dim])
        } else if ir.is::<crate::ExpandShapeOp>(defining_op) {
            ir.mixed_list(defining_op, "output_shape", "static_output_shape").get(dim).copied()
        } else {
            let slice = tenure_ir::Slice::of(ir, ir.cast::<crate::SubViewOp>(defining_op)?.0);
            Some(slice.sizes[slice.kept_dims(shape)?[dim]])
        }
    }

    /// The sizes of all dimensions of a ranked memref.
    pub fn sizes(b: &mut Builder, source: Value) -> MixedList {
        (0..b.shape(source).len()).map(|dim| Self::size(b, source, dim)).collect()
    }

    /// The sizes of the dynamic dimensions of a ranked memref, as an allocation takes them.
    pub fn dynamic_sizes(b: &mut Builder, source: Value) -> tenure_ir::Values {
        Mixed::split(&Self::sizes(b, source)).1
    }
}

impl RankOp {
    /// The rank of `memref`.
    pub fn build(b: &mut Builder, memref: Value) -> Value {
        OpState::of::<Self>().operand(memref).result(Type::INDEX).build_value(b)
    }
}

impl ExtractAlignedPointerAsIndexOp {
    /// The address of the allocation that `source` views.
    pub fn build(b: &mut Builder, source: Value) -> Value {
        OpState::of::<Self>().operand(source).result(Type::INDEX).build_value(b)
    }
}

impl ExtractStridedMetadataOp {
    /// Extracts the metadata of a strided memref.
    pub fn build(b: &mut Builder, source: Value) -> Self {
        let types = Self::result_types(b.ctx(), b.ty(source));
        Self(OpState::of::<Self>().operand(source).results(&types).build(b))
    }

    /// The results that are sizes.
    pub fn sizes<'a>(self, ir: &'a Module) -> &'a [Value] {
        &self.sizes_and_strides(ir)[..ir.shape(self.source(ir)).len()]
    }

    /// The results that are strides.
    pub fn strides<'a>(self, ir: &'a Module) -> &'a [Value] {
        &self.sizes_and_strides(ir)[ir.shape(self.source(ir)).len()..]
    }

    fn result_types(ctx: &Context, source: Type) -> Types {
        let mut types = Types::from_iter(repeat_n(Type::INDEX, 2 + 2 * source.rank(ctx).unwrap_or(0)));
        types[0] = crate::identity_type(ctx, source, &[]);
        types
    }
}
