//! Reading and replacing elements by their indices.

use tenure_ir::def::TypeRule;
use tenure_ir::def::rules::INTEGER_OR_INDEX;
use tenure_ir::{Builder, Module, Op, OpState, Result, Shape, Value, ensure};

const COORDINATES: TypeRule = TypeRule::new("a ranked tensor of signless integers or indices", |ctx, ty| {
    ty.as_tensor(ctx).is_some_and(|tensor| INTEGER_OR_INDEX.accepts(ctx, tensor.element))
});

tenure_ir::ops! {
    /// One element.
    ExtractOp = "tensor.extract" {
        operands { tensor: One = RANKED_TENSOR, indices: Many = INDEX }
        results { result: One = element_of("tensor") }
        traits: PURE | MAY_TRAP,
        format: "$tensor[$indices] @attrs : #tensor",
        verify: |ir, op| ir.verify_indices(op, ExtractOp(op).tensor(ir), ExtractOp(op).indices(ir)),
    }

    /// A tensor with one element replaced.
    InsertOp = "tensor.insert" {
        operands { scalar: One = element_of("dest"), dest: One = RANKED_TENSOR, indices: Many = INDEX }
        results { result: One = same_as("dest") }
        traits: PURE | MAY_TRAP,
        format: "$scalar into $dest[$indices] @attrs : #dest",
        verify: |ir, op| ir.verify_indices(op, InsertOp(op).dest(ir), InsertOp(op).indices(ir)),
    }

    /// The slices of a tensor at a list of coordinates in some of its dimensions.
    GatherOp = "tensor.gather" {
        operands { source: One = RANKED_TENSOR, indices: One = COORDINATES }
        results { result: One = RANKED_TENSOR }
        properties { gather_dims: I64Array, unique: Flag }
        traits: PURE | MAY_TRAP,
        format: "$source[$indices] gather_dims($gather_dims) {unique$unique} @attrs : @signature",
        verify: |ir, op| {
            let gather = GatherOp(op);
            verify_coordinates(ir, op, gather.source(ir), gather.indices(ir), gather.gather_dims(ir), gather.result(ir))
        },
    }

    /// A tensor with the slices at a list of coordinates replaced.
    ScatterOp = "tensor.scatter" {
        operands { source: One = RANKED_TENSOR, dest: One = RANKED_TENSOR, indices: One = COORDINATES }
        results { result: One = same_as("dest") }
        properties { scatter_dims: I64Array, unique: Flag }
        traits: PURE | MAY_TRAP,
        format: "$source into $dest[$indices] scatter_dims($scatter_dims) {unique$unique} @attrs : @signature",
        verify: |ir, op| {
            let scatter = ScatterOp(op);
            ensure!(ir, op, scatter.unique(ir), "requires 'unique'");
            verify_coordinates(ir, op, scatter.dest(ir), scatter.indices(ir), scatter.scatter_dims(ir), scatter.source(ir))
        },
    }
}

impl ExtractOp {
    /// The element of `tensor` at `indices`.
    pub fn build(b: &mut Builder, tensor: Value, indices: &[Value]) -> Value {
        OpState::of::<Self>().operand(tensor).operands(indices).result(b.element_type(tensor)).build_value(b)
    }
}

impl InsertOp {
    /// `dest` with `scalar` at `indices`.
    pub fn build(b: &mut Builder, scalar: Value, dest: Value, indices: &[Value]) -> Value {
        OpState::of::<Self>()
            .operand(scalar)
            .operand(dest)
            .operands(indices)
            .result(b.ty(dest))
            .build_value(b)
    }
}

/// Verifies that `parts` holds one slice of `whole` for each coordinate, with or without the indexed dimensions.
fn verify_coordinates(
    ir: &Module,
    op: Op,
    whole: Value,
    indices: Value,
    dims: &[i64],
    parts: Value,
) -> Result {
    let sizes = ir.shape(whole);
    let is_increasing = !dims.is_empty() && dims.is_sorted_by(|previous, next| previous < next);
    let is_in_range = dims.iter().all(|dim| (0..sizes.len() as i64).contains(dim));
    ensure!(
        ir,
        op,
        is_increasing && is_in_range,
        "requires a increasing list of dimensions of the tensor that it indexes"
    );
    let Some(batch) = ir.shape(indices).strip_suffix(&[dims.len() as i64]) else {
        return Err(
            ir.error(op, "requires indices whose last dimension has one entry for each listed dimension")
        );
    };
    let shape = |indexed: Option<i64>| -> Shape {
        let size = |(dim, &size)| if dims.binary_search(&dim).is_ok() { indexed } else { Some(size) };
        batch.iter().copied().chain((0..).zip(sizes).filter_map(size)).collect()
    };
    let is_valid = [Some(1), None]
        .into_iter()
        .any(|indexed| ir.ty(whole).with_shape(ir.ctx(), &shape(indexed)) == ir.ty(parts));
    ensure!(ir, op, is_valid, "requires one slice for each coordinate");
    Ok(())
}
