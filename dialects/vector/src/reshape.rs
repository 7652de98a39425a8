//! Ops that rearrange or reinterpret elements.

use tenure_ir::text::{Directive, OpParser, ParsedOp};
use tenure_ir::{Context, Module, Op, Result, Type, ensure};

use crate::elements::POISON;
use crate::types::{Dim, Dims, FIXED_VECTOR, ND_VECTOR, dims_of, get_dims, vector_of};

tenure_ir::ops! {
    /// Repeats a scalar or a vector along new and unit dimensions.
    BroadcastOp = "vector.broadcast" {
        operands { source: One = ANY }
        results { vector: One = VECTOR }
        traits: PURE,
        format: "$source @attrs : #source to #vector",
        verify: verify_broadcast,
    }

    /// Picks rows of two vectors.
    ShuffleOp = "vector.shuffle" {
        operands { v1: One = FIXED_VECTOR, v2: One = FIXED_VECTOR }
        results { vector: One = ND_VECTOR }
        properties { mask: I64Array }
        traits: PURE,
        format: "$v1, $v2 $mask @attrs : #v1, #v2@shuffled",
        directives: &[Directive { name: "shuffled", covers: &[], parse: infer_shuffled, print: |_, _| {} }],
        verify: verify_shuffle,
    }

    /// Takes elements from two vectors in turn.
    InterleaveOp = "vector.interleave" {
        operands { lhs: One = VECTOR, rhs: One = same_as("lhs") }
        results { result: One = derived("lhs", |ctx, ty| with_row_length(ctx, ty, |length| length.checked_mul(2))) }
        traits: PURE,
        format: "$lhs, $rhs @attrs : #lhs -> #result",
    }

    /// The elements at even and at odd positions.
    DeinterleaveOp = "vector.deinterleave" {
        operands { source: One = ND_VECTOR }
        results {
            res1: One = derived("source", |ctx, ty| with_row_length(ctx, ty, |length| (length % 2 == 0).then_some(length / 2))),
            res2: One = same_as("res1"),
        }
        traits: PURE,
        format: "$source @attrs : #source -> #res1",
    }

    /// The same elements in another shape.
    ShapeCastOp = "vector.shape_cast" {
        operands { source: One = VECTOR }
        results { result: One = VECTOR }
        traits: PURE,
        format: "$source @attrs : #source to #result",
        verify: verify_shape_cast,
    }

    /// The same bits as rows of another element type.
    BitCastOp = "vector.bitcast" {
        operands { source: One = VECTOR }
        results { result: One = VECTOR }
        traits: PURE,
        format: "$source @attrs : #source to #result",
        verify: verify_bit_cast,
    }

    /// Permutes dimensions.
    TransposeOp = "vector.transpose" {
        operands { vector: One = VECTOR }
        results { result: One = VECTOR }
        properties { permutation: I64Array }
        traits: PURE,
        format: "$vector, $permutation @attrs : #vector to #result",
        verify: verify_transpose,
    }
}

fn with_row_length(ctx: &Context, ty: Type, length: fn(i64) -> Option<i64>) -> Option<Type> {
    let mut dims = dims_of(ctx, ty);
    let row = dims.pop().unwrap_or(Dim::UNIT);
    dims.push(Dim { size: length(row.size)?, ..row });
    Some(vector_of(ctx, &dims, ty.as_vector(ctx)?.element))
}

fn verify_broadcast(ir: &Module, op: Op) -> Result {
    let source = ir.operand(op, 0);
    let result = ir.result(op, 0);
    let from = get_dims(ir, source);
    let to = get_dims(ir, result);
    let is_broadcastable =
        from.iter().rev().zip(to.iter().rev()).all(|(&from, &to)| from == to || from == Dim::UNIT);
    let is_valid_source = !ir.is_tensor(source) && !ir.is_memref(source);
    ensure!(
        ir,
        op,
        is_valid_source && from.len() <= to.len() && is_broadcastable,
        "can only add dimensions and stretch those of size 1"
    );
    ir.verify_same_elements(op, source, result)
}

/// The type of `rows` rows of a vector.
fn shuffled(ctx: &Context, source: Type, rows: usize) -> Type {
    let inner = dims_of(ctx, source).into_iter().skip(1);
    let dims: Dims = std::iter::once(Dim::fixed(rows as i64)).chain(inner).collect();
    vector_of(ctx, &dims, source.element_or_self(ctx))
}

fn infer_shuffled(parser: &mut OpParser, parsed: &mut ParsedOp) -> Result {
    let rows =
        parsed.property("mask").and_then(|mask| mask.as_i64_array(parser.ctx())).map_or(0, <[i64]>::len);
    let result = shuffled(parser.ctx(), parsed.operand_types("v1")[0], rows);
    parsed.result_types(0).push(result);
    Ok(())
}

fn verify_shuffle(ir: &Module, op: Op) -> Result {
    let shuffle = ShuffleOp(op);
    let first = ir.operand(op, 0);
    let second = ir.operand(op, 1);
    ensure!(
        ir,
        op,
        ir.shape(first).get(1..) == ir.shape(second).get(1..),
        "requires operands with rows of one shape"
    );
    let rows = |vector| ir.shape(vector).first().copied().unwrap_or(1);
    let mask = shuffle.mask(ir);
    let rows = rows(first).saturating_add(rows(second));
    let is_in_bounds = !mask.is_empty() && mask.iter().all(|row| (POISON..rows).contains(row));
    ensure!(ir, op, is_in_bounds, "requires a mask that picks from its {rows} rows");
    ir.verify_same_elements(op, first, second)?;
    ir.verify_inferred_type(op, shuffle.vector(ir), shuffled(ir.ctx(), ir.ty(first), mask.len()))
}

fn verify_shape_cast(ir: &Module, op: Op) -> Result {
    let source = ir.operand(op, 0);
    let result = ir.result(op, 0);
    let size = |value| {
        (ir.ty(value).element_count(ir.ctx()), get_dims(ir, value).iter().filter(|dim| dim.scalable).count())
    };
    ensure!(
        ir,
        op,
        size(source) == size(result),
        "must keep the number of elements and of scalable dimensions"
    );
    ir.verify_same_elements(op, source, result)
}

fn verify_bit_cast(ir: &Module, op: Op) -> Result {
    let rows = |value| {
        let (length, outer) =
            ir.shape(value).split_last().map_or((1, None), |(&length, outer)| (length, Some(outer)));
        (
            outer,
            ir.element_type(value).bit_width(ir.ctx()).map(|width| i128::from(width) * i128::from(length)),
        )
    };
    ensure!(
        ir,
        op,
        rows(ir.operand(op, 0)) == rows(ir.result(op, 0)),
        "must keep the rows and the bits in each"
    );
    Ok(())
}

fn verify_transpose(ir: &Module, op: Op) -> Result {
    let source = ir.operand(op, 0);
    let result = ir.result(op, 0);
    let permutation = TransposeOp(op).permutation(ir);
    let mut unused: Vec<_> = ir.shape(source).iter().map(Some).collect();
    let sizes = permutation.iter().map(|&from| unused.get_mut(usize::try_from(from).ok()?)?.take());
    let is_valid = sizes.eq(ir.shape(result).iter().map(Some)) && permutation.len() == unused.len();
    ensure!(ir, op, is_valid, "requires a permutation that takes the operand's shape to the result's");
    ir.verify_same_elements(op, source, result)
}
