//! Ops that give the same buffer another type, or state a fact about it.

use tenure_ir::shaped::have_compatible_shapes;
use tenure_ir::text::Directive;
use tenure_ir::{Builder, Context, DYNAMIC, OpState, Type, Value, ensure};

tenure_ir::ops! {
    /// Erases or asserts the rank, sizes, strides or offset of a memref.
    CastOp = "memref.cast" {
        operands { source: One = MEMREF }
        results { dest: One = MEMREF }
        traits: PURE,
        format: "$source @attrs : #source to #dest",
        verify: |ir, op| {
            let ctx = ir.ctx();
            let from = ir.ty(ir.operand(op, 0));
            let to = ir.ty(ir.result(op, 0));
            let is_valid = CastOp::is_compatible(ctx, from, to);
            ensure!(ir, op, is_valid, "cannot cast {} to {}", from.display(ctx), to.display(ctx));
            Ok(())
        },
    }

    /// Views a buffer through another memory space.
    MemorySpaceCastOp = "memref.memory_space_cast" {
        operands { source: One = MEMREF }
        results { dest: One = MEMREF }
        traits: PURE,
        format: "$source @attrs : #source to #dest",
        verify: |ir, op| {
            let source = ir.operand(op, 0);
            let dest = ir.result(op, 0);
            let shape_and_layout = |value| ir.ty(value).as_memref(ir.ctx()).map(|memref| (&memref.shape, memref.layout));
            ensure!(ir, op, shape_and_layout(source) == shape_and_layout(dest), "cannot change the shape or the layout");
            ir.verify_same_elements(op, source, dest)
        },
    }

    /// Asserts that a buffer starts at a multiple of so many bytes.
    AssumeAlignmentOp = "memref.assume_alignment" {
        operands { memref: One = RANKED_MEMREF }
        results { result: One = same_as("memref") }
        properties { alignment: I32 }
        traits: PURE,
        format: "$memref, $alignment @attrs : #memref",
        verify: |ir, op| {
            let bytes = AssumeAlignmentOp(op).alignment(ir);
            ensure!(ir, op, bytes > 0 && bytes.count_ones() == 1, "requires an alignment that is a power of two");
            Ok(())
        },
    }

    /// Asserts that no two of the buffers overlap.
    DistinctObjectsOp = "memref.distinct_objects" {
        operands { operands: Many = RANKED_MEMREF }
        results { results: Many = RANKED_MEMREF }
        traits: PURE,
        format: "$operands @attrs : #operands@same_results",
        directives: &[Directive {
            name: "same_results",
            covers: &[],
            parse: |_, parsed| {
                *parsed.result_types(0) = parsed.operand_types(0).clone();
                Ok(())
            },
            print: |_, _| {},
        }],
        verify: |ir, op| {
            ensure!(ir, op, !ir.operands(op).is_empty(), "requires an operand");
            let is_valid = ir.types(ir.operands(op)).eq(ir.types(ir.results(op)));
            ensure!(ir, op, is_valid, "requires results of the types of its operands");
            Ok(())
        },
    }
}

impl CastOp {
    /// `source` as a `ty`: itself if it is one already.
    pub fn build(b: &mut Builder, source: Value, ty: Type) -> Value {
        if b.ty(source) == ty {
            source
        } else {
            OpState::of::<Self>().operand(source).result(ty).build_value(b)
        }
    }

    /// What `value` was cast from, if it is the result of a cast.
    pub fn source_of(ir: &tenure_ir::Module, value: Value) -> Option<Value> {
        ir.defined_by::<Self>(value).map(|cast| ir.operand(cast.0, 0))
    }

    /// Whether the verifier accepts the cast: nothing that both types state differs.
    pub fn is_compatible(ctx: &Context, from: Type, to: Type) -> bool {
        let may_be_equal = |from, to| from == to || from == DYNAMIC || to == DYNAMIC;
        (from.rank(ctx).is_some() || to.rank(ctx).is_some())
            && have_compatible_contents(ctx, from, to)
            && are_layouts_compatible(ctx, from, to, may_be_equal)
    }

    /// Whether the cast succeeds for every buffer of type `from`, because that type implies the layout of `to`.
    /// Sizes only have to be compatible, since the program guarantees them.
    pub fn is_always_valid(ctx: &Context, from: Type, to: Type) -> bool {
        let implied = |from, to| from == to || to == DYNAMIC;
        let is_valid = match (from.rank(ctx), to.strides_and_offset(ctx)) {
            (None, Some((strides, offset))) => {
                offset == DYNAMIC
                    && strides.iter().all(|&stride| stride == DYNAMIC)
                    && !crate::has_identity_layout(ctx, to)
            }
            (None, None) => from == to,
            _ if crate::has_identity_layout(ctx, from) && crate::has_identity_layout(ctx, to) => true,
            _ => are_layouts_compatible(ctx, from, to, implied) && !has_implicit_strides(ctx, to),
        };
        is_valid && have_compatible_contents(ctx, from, to)
    }
}

impl MemorySpaceCastOp {
    /// `source` as a `ty`, which differs from its type in the memory space alone.
    pub fn build(b: &mut Builder, source: Value, ty: Type) -> Value {
        OpState::of::<Self>().operand(source).result(ty).build_value(b)
    }
}

/// Whether the type fixes strides that are not static, as the identity layout of a dynamic shape does.
fn has_implicit_strides(ctx: &Context, ty: Type) -> bool {
    ty.as_memref(ctx)
        .is_some_and(|memref| memref.layout.is_none() && memref.shape.iter().skip(1).any(|&size| size <= 0))
}

fn have_compatible_contents(ctx: &Context, from: Type, to: Type) -> bool {
    from.is_memref(ctx)
        && to.is_memref(ctx)
        && from.element(ctx) == to.element(ctx)
        && from.memory_space(ctx) == to.memory_space(ctx)
        && have_compatible_shapes(ctx, from, to)
}

/// Whether `is_compatible` is true for the offsets and for each pair of strides.
fn are_layouts_compatible(
    ctx: &Context,
    from: Type,
    to: Type,
    is_compatible: impl Fn(i64, i64) -> bool,
) -> bool {
    let (Some(source), Some(dest)) = (from.as_memref(ctx), to.as_memref(ctx)) else { return true };
    if source.layout == dest.layout {
        return true;
    }
    let (Some(from), Some(to)) = (from.strides_and_offset(ctx), to.strides_and_offset(ctx)) else {
        return false;
    };

    from.0.len() == to.0.len()
        && is_compatible(from.1, to.1)
        && from.0.iter().zip(&to.0).all(|(&from, &to)| is_compatible(from, to))
}
