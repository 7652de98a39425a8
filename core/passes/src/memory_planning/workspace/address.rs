//! Workspace offsets that depend on the current iteration.

use tenure_arith::{AndIOp, CmpIOp, CmpIPredicate, DivUIOp, SelectOp, SubIOp, add, materialize, mul, sub};
use tenure_ir::{Builder, Mixed, Value, Values};
use tenure_memref::ExtractAlignedPointerAsIndexOp;

/// One dimension of a parallel loop.
#[derive(Clone, Copy)]
pub(super) struct LoopDimension<T> {
    pub(super) induction_variable: Value,
    pub(super) lower: Mixed,
    pub(super) step: Mixed,
    pub(super) max_trip_count: T,
}

/// The index of the current iteration in row-major order.
pub(super) fn build_iteration_index(b: &mut Builder, dimensions: &[LoopDimension<Mixed>]) -> Mixed {
    let mut iteration = Mixed::Static(0);
    for dimension in dimensions {
        let mut index = sub(b, dimension.induction_variable.into(), dimension.lower);
        if dimension.step != Mixed::Static(1) {
            let [distance, step] = [index, dimension.step].map(|operand| materialize(b, operand));
            index = DivUIOp::build(b, distance, step).into();
        }
        let outer = mul(b, iteration, dimension.max_trip_count);
        iteration = add(b, outer, index);
    }
    iteration
}

/// The offset of a slot that none of `carried` points into.
///
/// There are `carried.len() + 1` consecutive slots of `slot_bytes` bytes, the first of which is at `first_offset`.
pub(super) fn build_free_slot_offset(
    b: &mut Builder,
    workspace: Value,
    first_offset: Mixed,
    slot_bytes: Mixed,
    carried: &[Value],
) -> Value {
    let build_slot_offset = |b: &mut Builder, slot: usize| {
        let distance = mul(b, slot_bytes, Mixed::Static(slot as i64));
        let offset = add(b, first_offset, distance);
        materialize(b, offset)
    };
    let mut selected = build_slot_offset(b, carried.len());
    if carried.is_empty() {
        return selected;
    }
    let workspace_address = ExtractAlignedPointerAsIndexOp::build(b, workspace);
    let slot_size = materialize(b, slot_bytes);
    let mut carried_offsets = Values::new();
    for &buffer in carried {
        let address = ExtractAlignedPointerAsIndexOp::build(b, buffer);
        carried_offsets.push(SubIOp::build(b, address, workspace_address));
    }
    for slot in 0..carried.len() {
        let offset = build_slot_offset(b, slot);
        let mut is_free = None;
        for &carried_offset in &carried_offsets {
            // For an address below the slot, the unsigned difference wraps around to a large value.
            let distance = SubIOp::build(b, carried_offset, offset);
            let is_outside = CmpIOp::build(b, CmpIPredicate::Uge, distance, slot_size);
            is_free = Some(is_free.map_or(is_outside, |previous| AndIOp::build(b, previous, is_outside)));
        }
        if let Some(is_free) = is_free {
            selected = SelectOp::build(b, is_free, offset, selected);
        }
    }
    selected
}
