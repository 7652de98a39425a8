//! Views of the same elements, in the same order, under another shape.

use std::iter::repeat_n;
use std::ops::Range;

use tenure_ir::shaped::{Reassociation, SIZE_LIST, static_product};
use tenure_ir::{Builder, Context, DYNAMIC, Mixed, Module, Op, OpState, Result, Shape, Type, Value, ensure};

use crate::{STRIDED, has_identity_layout, identity_type, strided_type};

tenure_ir::ops! {
    /// Splits dimensions.
    ExpandShapeOp = "memref.expand_shape" {
        operands { src: One = STRIDED, output_shape: Many = INDEX }
        results { result: One = STRIDED }
        properties { reassociation: Reassociation, static_output_shape: I64Array }
        traits: PURE,
        format: "$src $reassociation output_shape @mixed(output_shape, static_output_shape) @attrs \
                 : #src into #result",
        verify: |ir, op| {
            let src = ir.operand(op, 0);
            let result = ir.result(op, 0);
            let groups = ExpandShapeOp(op).reassociation(ir);
            ir.verify_reassociation(op, &groups, result, src)?;
            ir.verify_output_shape(op)?;
            let mut sizes = ir.shape(result).iter().zip(ExpandShapeOp(op).static_output_shape(ir));
            let sizes_match = sizes.all(|(&size, &output_size)| size == DYNAMIC || size == output_size);
            ensure!(ir, op, sizes_match, "has an output shape that is not that of its result");
            let expected = ExpandShapeOp::result_type(ir.ctx(), ir.ty(src), &groups, ir.shape(result));
            verify_result_type(ir, op, expected)
        },
    }

    /// Merges dimensions that are contiguous with each other.
    CollapseShapeOp = "memref.collapse_shape" {
        operands { src: One = STRIDED }
        results { result: One = STRIDED }
        properties { reassociation: Reassociation }
        traits: PURE,
        format: "$src $reassociation @attrs : #src into #result",
        verify: |ir, op| {
            let src = ir.operand(op, 0);
            let groups = CollapseShapeOp(op).reassociation(ir);
            ir.verify_reassociation(op, &groups, src, ir.result(op, 0))?;
            verify_result_type(ir, op, CollapseShapeOp::result_type(ir.ctx(), ir.ty(src), &groups))
        },
    }

    /// Gives a contiguous buffer the sizes that another buffer lists.
    ReshapeOp = "memref.reshape" {
        operands { source: One = MEMREF, shape: One = SIZE_LIST.read() }
        results { result: One = MEMREF }
        format: "$source($shape) @attrs : @signature",
        verify: |ir, op| {
            ensure!(ir, op, ir.is_memref(ReshapeOp(op).shape(ir)), "requires its shape to be a memref");
            crate::verify_identity_layouts(ir, op, [ir.operand(op, 0), ir.result(op, 0)])?;
            ir.verify_reshape_to_list(op)
        },
    }
}

impl ExpandShapeOp {
    /// A strided `src` expanded to the static `shape`, whose sizes are `sizes`.
    ///
    /// # Panics
    /// If `src` is not strided.
    pub fn build(
        b: &mut Builder,
        src: Value,
        groups: &Reassociation,
        shape: &[i64],
        sizes: &[Mixed],
    ) -> Value {
        let ctx = b.ctx();
        let ty = Self::result_type(ctx, b.ty(src), groups, shape).expect("a strided memref");
        let mut state = OpState::of::<Self>();
        state.operand(src).mixed_list(ctx, "static_output_shape", sizes);
        state.property("reassociation", groups.attr(ctx)).result(ty).build_value(b)
    }

    /// The type of `src` expanded to `shape`; `None` if it is not strided.
    pub fn result_type(ctx: &Context, src: Type, groups: &Reassociation, shape: &[i64]) -> Option<Type> {
        if has_identity_layout(ctx, src) {
            return Some(identity_type(ctx, src, shape));
        }
        let (outer, offset) = src.strides_and_offset(ctx)?;
        let mut strides = Shape::from_iter(repeat_n(1, shape.len()));
        for (group, mut stride) in groups.groups().zip(outer) {
            for dim in group.rev() {
                strides[dim] = stride;
                stride = static_product(stride, shape[dim]);
            }
        }
        Some(strided_type(ctx, src, shape, &strides, offset))
    }
}

impl CollapseShapeOp {
    /// `src` collapsed by `groups`.
    ///
    /// # Panics
    /// If [`Self::result_type`] gives no type.
    pub fn build(b: &mut Builder, src: Value, groups: &Reassociation) -> Value {
        let ty = Self::result_type(b.ctx(), b.ty(src), groups).expect("a collapsible memref");
        OpState::of::<Self>()
            .operand(src)
            .property("reassociation", groups.attr(b.ctx()))
            .result(ty)
            .build_value(b)
    }

    /// The type of `src` collapsed by `groups`; `None` if its type shows that it cannot be.
    pub fn result_type(ctx: &Context, src: Type, groups: &Reassociation) -> Option<Type> {
        let sizes = src.shape(ctx)?;
        if has_identity_layout(ctx, src) {
            return Some(identity_type(ctx, src, &groups.collapse(sizes)));
        }
        let (strides, offset) = src.strides_and_offset(ctx)?;
        let stride = |group: Range<usize>| {
            let inner = group.clone().rfind(|&dim| sizes[dim] != 1).unwrap_or(group.start);
            // A dynamic size may be one at run time, in which case its stride is arbitrary.
            let stride =
                if sizes[inner] == DYNAMIC && inner != group.start { DYNAMIC } else { strides[inner] };
            let may_be_equal =
                |(expected, found)| expected == found || expected == DYNAMIC || found == DYNAMIC;
            outer_strides(sizes, &strides, group.start..inner + 1, stride).all(may_be_equal).then_some(stride)
        };
        let collapsed: Shape = groups.groups().map(stride).collect::<Option<_>>()?;
        Some(strided_type(ctx, src, &groups.collapse(sizes), &collapsed, offset))
    }

    /// Whether every buffer of type `src` is contiguous within each group.
    pub fn is_always_valid(ctx: &Context, src: Type, groups: &Reassociation) -> bool {
        let (Some(sizes), Some((strides, _))) = (src.shape(ctx), src.strides_and_offset(ctx)) else {
            return false;
        };
        let contiguous = |group: Range<usize>| {
            group.clone().rfind(|&dim| sizes[dim] != 1).is_none_or(|inner| {
                outer_strides(sizes, &strides, group.start..inner + 1, strides[inner])
                    .all(|(expected, found)| expected == found && found != DYNAMIC)
            })
        };
        has_identity_layout(ctx, src) || groups.groups().all(contiguous)
    }
}

impl ReshapeOp {
    /// A contiguous `source` as a `ty`, with the sizes that `shape` holds.
    pub fn build(b: &mut Builder, source: Value, shape: Value, ty: Type) -> Value {
        OpState::of::<Self>().operand(source).operand(shape).result(ty).build_value(b)
    }
}

/// For each dimension of `dims` but the last, unit ones aside: the stride that makes it contiguous with those
/// after it if the last one has the stride `inner`, and the stride that it has.
fn outer_strides<'a>(
    sizes: &'a [i64],
    strides: &'a [i64],
    dims: Range<usize>,
    inner: i64,
) -> impl Iterator<Item = (i64, i64)> + 'a {
    let mut expected = inner;
    (dims.start..dims.end - 1).rev().filter_map(move |dim| {
        expected = static_product(expected, sizes[dim + 1]);
        (sizes[dim] != 1).then_some((expected, strides[dim]))
    })
}

fn verify_result_type(ir: &Module, op: Op, expected: Option<Type>) -> Result {
    let expected = expected.ok_or_else(|| ir.error(op, "merges dimensions that are not contiguous"))?;
    ir.verify_inferred_type(op, ir.result(op, 0), expected)
}
