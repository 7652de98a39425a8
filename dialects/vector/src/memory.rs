//! Loads and stores of vectors, other than transfers.

use tenure_ir::def::TypeRule;
use tenure_ir::shaped::Alignment;
use tenure_ir::{Module, Op, Result, Type, Value, ensure};

use crate::types::{Dim, MASK, ND_VECTOR, TENSOR_OR_MEMREF, get_dims};

tenure_ir::ops! {
    /// Reads an n-D slice of a memref.
    LoadOp = "vector.load" {
        operands { base: One = RANKED_MEMREF.read(), indices: Many = INDEX }
        results { result: One = VECTOR }
        properties { nontemporal: Option<Bool>, alignment: Option<Alignment> }
        format: "$base[$indices] {24: alignment = $alignment | nontemporal = $nontemporal} \
                 @attrs : #base, #result",
        verify: |ir, op| verify_contiguous_access(ir, op, ir.result(op, 0)),
    }

    /// Writes an n-D slice of a memref.
    StoreOp = "vector.store" {
        operands { value_to_store: One = VECTOR, base: One = RANKED_MEMREF.written(), indices: Many = INDEX }
        properties { nontemporal: Option<Bool>, alignment: Option<Alignment> }
        format: "$value_to_store, $base[$indices] {24: alignment = $alignment | nontemporal = $nontemporal} \
                 @attrs : #base, #value_to_store",
        verify: |ir, op| verify_contiguous_access(ir, op, ir.operand(op, 0)),
    }

    /// Reads the elements that the mask enables; the rest come from `pass_thru`.
    MaskedLoadOp = "vector.maskedload" {
        operands { base: One = RANKED_MEMREF.read(), indices: Many = INDEX, mask: One = MASK, pass_thru: One = ND_VECTOR }
        results { result: One = same_as("pass_thru") }
        properties { alignment: Option<Alignment> }
        format: MASKED_LOAD,
        verify: |ir, op| verify_masked(ir, op, "indices", usize::MAX),
    }

    /// Writes the elements that the mask enables.
    MaskedStoreOp = "vector.maskedstore" {
        operands {
            base: One = RANKED_MEMREF.written(), indices: Many = INDEX, mask: One = MASK, value_to_store: One = ND_VECTOR,
        }
        properties { alignment: Option<Alignment> }
        format: MASKED_STORE,
        verify: |ir, op| verify_masked(ir, op, "indices", usize::MAX),
    }

    /// Spreads consecutive elements over the lanes that the mask enables.
    ExpandLoadOp = "vector.expandload" {
        operands { base: One = RANKED_MEMREF.read(), indices: Many = INDEX, mask: One = MASK, pass_thru: One = ND_VECTOR }
        results { result: One = same_as("pass_thru") }
        properties { alignment: Option<Alignment> }
        format: MASKED_LOAD,
        verify: verify_packed,
    }

    /// Writes the lanes that the mask enables to consecutive elements.
    CompressStoreOp = "vector.compressstore" {
        operands {
            base: One = RANKED_MEMREF.written(), indices: Many = INDEX, mask: One = MASK, value_to_store: One = ND_VECTOR,
        }
        properties { alignment: Option<Alignment> }
        format: MASKED_STORE,
        verify: verify_packed,
    }

    /// Reads each lane that the mask enables from its own index.
    GatherOp = "vector.gather" {
        operands {
            base: One = TENSOR_OR_MEMREF.read(),
            offsets: Many = INDEX,
            indices: One = INTEGER_VECTOR,
            mask: One = MASK,
            pass_thru: One = ND_VECTOR,
        }
        results { result: One = same_as("pass_thru") }
        properties { alignment: Option<Alignment> }
        traits: MAY_TRAP,
        format: "$base[$offsets] [$indices], $mask, $pass_thru {24: alignment = $alignment} \
                 @attrs : #base, #indices, #mask, #pass_thru into #result",
        verify: verify_indexed,
    }

    /// Writes each lane that the mask enables to its own index.
    ScatterOp = "vector.scatter" {
        operands {
            base: One = TENSOR_OR_MEMREF.written(),
            offsets: Many = INDEX,
            indices: One = INTEGER_VECTOR,
            mask: One = MASK,
            value_to_store: One = ND_VECTOR,
        }
        results { result: Optional = same_as("base") }
        properties { alignment: Option<Alignment> }
        traits: MAY_TRAP,
        format: "$base[$offsets] [$indices], $mask, $value_to_store {24: alignment = $alignment} \
                 @attrs : #base, #indices, #mask, #value_to_store {-> #result}",
        verify: |ir, op| {
            ensure!(ir, op, ir.is_tensor(ir.operand(op, 0)) || ir.results(op).is_empty(), "has no result on a memref");
            verify_indexed(ir, op)
        },
    }

    /// Views the inner dimensions of a memref as vectors.
    TypeCastOp = "vector.type_cast" {
        operands { memref: One = RANKED_MEMREF }
        results { result: One = RANKED_MEMREF }
        traits: PURE,
        format: "$memref @attrs : #memref to #result",
        verify: verify_type_cast,
    }
}

const MASKED_LOAD: &str = "$base[$indices], $mask, $pass_thru {24: alignment = $alignment} \
                 @attrs : #base, #mask, #pass_thru into #result";
const MASKED_STORE: &str = "$base[$indices], $mask, $value_to_store {24: alignment = $alignment} \
                 @attrs : #base, #mask, #value_to_store";

const INTEGER_VECTOR: TypeRule = TypeRule::new("a vector of integers or index", |ctx, ty| {
    ty.as_vector(ctx).is_some_and(|vector| vector.element == Type::INDEX || vector.element.is_integer(ctx))
});

/// Verifies that the group `indices` names one element of the op's base, and returns the base.
pub(crate) fn verify_base(ir: &Module, op: Op, indices: &str) -> Result<Value> {
    let base = ir.operand_group(op, "base")[0];
    ir.verify_indices(op, base, ir.operand_group(op, indices))?;
    Ok(base)
}

fn verify_contiguous_access(ir: &Module, op: Op, vector: Value) -> Result {
    let ctx = ir.ctx();
    let base = verify_base(ir, op, "indices")?;
    let is_single_element = get_dims(ir, vector).iter().all(|&dim| dim == Dim::UNIT);
    let has_unit_stride = || {
        ir.ty(base)
            .strides_and_offset(ctx)
            .is_some_and(|(strides, _)| strides.last().is_none_or(|&last| last == 1))
    };
    ensure!(ir, op, is_single_element || has_unit_stride(), "requires the innermost stride to be 1");
    if ir.element_type(base) == ir.ty(vector) {
        return Ok(());
    }
    ensure!(
        ir,
        op,
        ir.shape(base).len() >= ir.shape(vector).len(),
        "has a vector of higher rank than its base"
    );
    ir.verify_same_elements(op, base, vector)
}

/// Checks an op whose last operand is its vector, of which the mask must match the first `matched` sizes.
fn verify_masked(ir: &Module, op: Op, indices: &str, matched: usize) -> Result {
    let base = verify_base(ir, op, indices)?;
    let vector = ir.operand(op, ir.operands(op).len() - 1);
    let sizes = |value| ir.shape(value).iter().take(matched);
    ensure!(
        ir,
        op,
        sizes(ir.operand_group(op, "mask")[0]).eq(sizes(vector)),
        "requires a mask of the vector's shape"
    );
    ir.verify_same_elements(op, base, vector)
}

fn verify_packed(ir: &Module, op: Op) -> Result {
    let is_fixed_size = get_dims(ir, ir.operand_group(op, "mask")[0]).iter().all(|dim| !dim.scalable);
    ensure!(ir, op, is_fixed_size, "requires a mask of fixed size");
    verify_masked(ir, op, "indices", 1)
}

fn verify_indexed(ir: &Module, op: Op) -> Result {
    let shape = |group| ir.shape(ir.operand_group(op, group)[0]);
    ensure!(ir, op, shape("indices") == shape("mask"), "requires one index for each lane");
    verify_masked(ir, op, "offsets", usize::MAX)
}

fn verify_type_cast(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let source = ir.operand(op, 0);
    let result = ir.result(op, 0);
    ensure!(ir, op, ir.ty(source).has_static_shape(ctx), "requires an operand of static shape");
    for memref in [source, result] {
        let identity = ctx.memref_type(ir.shape(memref), ir.element_type(memref), None, None);
        let is_contiguous = ir.ty(memref).strides_and_offset(ctx) == identity.strides_and_offset(ctx);
        ensure!(ir, op, is_contiguous, "requires memrefs of the identity layout");
    }
    let flattened = |memref| {
        let element = ir.element_type(memref);
        let space = ir.ty(memref).memory_space(ctx);
        (
            [ir.shape(memref), element.shape(ctx).unwrap_or_default()].concat(),
            element.element_or_self(ctx),
            space,
        )
    };
    ensure!(
        ir,
        op,
        flattened(source) == flattened(result),
        "must keep the sizes, the scalars and the memory space"
    );
    Ok(())
}
