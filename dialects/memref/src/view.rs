//! Views that choose their own offset, sizes and strides.

use tenure_ir::def::TypeRule;
use tenure_ir::shaped::{kept_dims, static_entries, static_product, static_sum};
use tenure_ir::text::Directive;
use tenure_ir::{
    AffineMap, Builder, Context, DYNAMIC, Module, Op, OpState, Result, Shape, Slice, Type, Value, ensure,
};

use crate::{STRIDED, strided_type, verify_same_space};

const BYTES: TypeRule = TypeRule::new("a memref of i8 and of rank one", |ctx, ty| {
    ty.as_memref(ctx).is_some_and(|memref| memref.shape.len() == 1 && memref.element == Type::I8)
});

tenure_ir::ops! {
    /// A slice of a memref, perhaps without some of its unit dimensions.
    SubViewOp = "memref.subview" {
        operands { source: One = STRIDED, offsets: Many = INDEX, sizes: Many = INDEX, strides: Many = INDEX }
        results { result: One = STRIDED }
        properties { static_offsets: I64Array, static_sizes: I64Array, static_strides: I64Array }
        traits: PURE,
        format: "$source@mixed(offsets, static_offsets) @mixed(sizes, static_sizes) \
                 @mixed(strides, static_strides) @attrs : #source to #result",
        verify: verify_subview,
    }

    /// A view of the same allocation with any offset, sizes and strides.
    ReinterpretCastOp = "memref.reinterpret_cast" {
        operands { source: One = MEMREF, offsets: Many = INDEX, sizes: Many = INDEX, strides: Many = INDEX }
        results { result: One = STRIDED }
        properties { static_offsets: I64Array, static_sizes: I64Array, static_strides: I64Array }
        traits: PURE,
        format: "$source to offset: @mixed(offsets, static_offsets), sizes: @mixed(sizes, static_sizes), \
                 strides: @mixed(strides, static_strides) @attrs : #source to #result",
        verify: verify_reinterpret_cast,
    }

    /// A view with the dimensions in another order.
    TransposeOp = "memref.transpose" {
        operands { source: One = STRIDED }
        results { result: One = STRIDED }
        properties { permutation: Map }
        traits: PURE,
        format: "$source @permutation @attrs : #source to #result",
        directives: &[Directive {
            name: "permutation",
            covers: &["permutation"],
            parse: |parser, parsed| parser.parse_affine_map_body().map(|map| parsed.set_property(0, map)),
            print: |printer, op| {
                if let Some(map) = TransposeOp(op).permutation(printer.ir()) {
                    printer.print_affine_map_body(map);
                }
            },
        }],
        verify: verify_transpose,
    }

    /// A typed view of part of a buffer of bytes.
    ViewOp = "memref.view" {
        operands { source: One = BYTES, byte_shift: One = INDEX, sizes: Many = INDEX }
        results { result: One = RANKED_MEMREF }
        traits: PURE,
        format: "$source[$byte_shift][$sizes] @attrs : #source to #result",
        verify: |ir, op| {
            let source = ir.operand(op, 0);
            let result = ir.result(op, 0);
            crate::verify_identity_layouts(ir, op, [source, result])?;
            verify_same_space(ir, op, source, result)?;
            ir.verify_dynamic_sizes(op, result, ViewOp(op).sizes(ir))
        },
    }
}

impl SubViewOp {
    /// The slice of a strided `source`, with all of its dimensions.
    pub fn build(b: &mut Builder, source: Value, slice: &Slice) -> Value {
        Self::build_reduced(b, source, slice, &slice.shape())
    }

    /// The slice of a strided `source`, without the unit dimensions that `shape` lacks.
    ///
    /// # Panics
    /// If [`Self::result_type`] gives no type.
    pub fn build_reduced(b: &mut Builder, source: Value, slice: &Slice, shape: &[i64]) -> Value {
        let ty = Self::result_type(b.ctx(), b.ty(source), slice, shape).expect("a slice of a strided memref");
        OpState::of::<Self>().operand(source).slice(b.ctx(), slice).result(ty).build_value(b)
    }

    /// The type of a slice of `source` that has this shape; `None` if `source` is not strided, or if `shape`
    /// is not the slice's own less some unit dimensions.
    pub fn result_type(ctx: &Context, source: Type, slice: &Slice, shape: &[i64]) -> Option<Type> {
        let (strides, offset) = slice_layout(ctx, source, slice)?;
        let strides: Shape = slice.kept_dims(shape)?.iter().map(|&dim| strides[dim]).collect();
        Some(strided_type(ctx, source, shape, &strides, offset))
    }
}

impl ReinterpretCastOp {
    /// A view of type `ty` of the allocation of `source`; `layout` has one offset.
    pub fn build(b: &mut Builder, source: Value, ty: Type, layout: &Slice) -> Value {
        OpState::of::<Self>().operand(source).slice(b.ctx(), layout).result(ty).build_value(b)
    }
}

impl ViewOp {
    /// A view of type `ty` that starts `byte_shift` bytes into `source`.
    pub fn build(
        b: &mut Builder,
        source: Value,
        byte_shift: Value,
        ty: Type,
        dynamic_sizes: &[Value],
    ) -> Value {
        OpState::of::<Self>()
            .operand(source)
            .operand(byte_shift)
            .operands(dynamic_sizes)
            .result(ty)
            .build_value(b)
    }
}

/// The strides and the offset of a slice of `source`, with no dimension dropped.
fn slice_layout(ctx: &Context, source: Type, slice: &Slice) -> Option<(Shape, i64)> {
    let (strides, offset) = source.strides_and_offset(ctx)?;
    let scaled = |list| {
        static_entries(list).into_iter().zip(&strides).map(|(entry, &stride)| static_product(entry, stride))
    };
    Some((scaled(&slice.strides).collect(), scaled(&slice.offsets).fold(offset, static_sum)))
}

fn verify_subview(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let source = ir.operand(op, 0);
    let result = ir.result(op, 0);
    let slice = ir.verify_slice(op, source, result)?;
    verify_same_space(ir, op, source, result)?;
    let (strides, offset) = slice_layout(ctx, ir.ty(source), &slice).unwrap_or_default();
    let (in_type, offset_in_type) = ir.ty(result).strides_and_offset(ctx).unwrap_or_default();
    let kept = kept_dims(&slice.shape(), ir.shape(result), |dim, reduced| strides[dim] == in_type[reduced]);
    let expected = || ctx.strided_layout(&strides, offset).display(ctx);
    ensure!(
        ir,
        op,
        kept.is_some() && offset == offset_in_type,
        "requires a result with the layout {}",
        expected()
    );
    Ok(())
}

fn verify_reinterpret_cast(ir: &Module, op: Op) -> Result {
    let source = ir.operand(op, 0);
    let result = ir.result(op, 0);
    let in_operands = ir.verify_slice_lists(op, 1, ir.shape(result).len())?;
    verify_same_space(ir, op, source, result)?;
    ir.verify_same_elements(op, source, result)?;
    let (strides, offset) = ir.ty(result).strides_and_offset(ir.ctx()).unwrap_or_default();
    for (name, in_type, in_operands) in [
        ("offset", &[offset][..], &in_operands.offsets),
        ("sizes", ir.shape(result), &in_operands.sizes),
        ("strides", &strides, &in_operands.strides),
    ] {
        let is_valid = in_type
            .iter()
            .zip(static_entries(in_operands))
            .all(|(&in_type, in_operands)| in_type == DYNAMIC || in_type == in_operands);
        ensure!(ir, op, is_valid, "requires the {name} of its result type");
    }
    Ok(())
}

fn verify_transpose(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let source = ir.operand(op, 0);
    let result = ir.result(op, 0);
    let is_permutation =
        |map: &&AffineMap| map.is_permutation() && map.results.len() == ir.shape(source).len();
    let Some(map) = TransposeOp(op).permutation(ir).filter(is_permutation) else {
        return Err(ir.error(op, "requires a permutation of the dimensions of its source"));
    };
    let permuted = |list: &[i64]| -> Shape {
        map.results.iter().filter_map(|dim| Some(list[dim.as_dim()? as usize])).collect()
    };
    let (strides, offset) = ir.ty(source).strides_and_offset(ctx).unwrap_or_default();
    let expected = strided_type(ctx, ir.ty(source), &permuted(ir.shape(source)), &permuted(&strides), offset);
    let normalize =
        |ty: Type| (ty.shape(ctx), ty.element(ctx), ty.memory_space(ctx), ty.strides_and_offset(ctx));
    ensure!(
        ir,
        op,
        normalize(expected) == normalize(ir.ty(result)),
        "requires a result type equivalent to {}",
        expected.display(ctx)
    );
    Ok(())
}
