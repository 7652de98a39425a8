//! Transfers, gathers and scatters take a memref where they took a tensor.
//!
//! A write keeps every element that it does not reach. It may ignore the old elements of its slice only if
//! no mask can disable a lane. Gathers and scatters use linear offsets from their base, which must be dense.

use std::iter::repeat_n;

use tenure_core::{BufferizableOpInterface, Facts, RegistryBuilder};
use tenure_ir::{Mixed, MixedList, Module, Op, Slice};
use tenure_vector::{GatherOp, MaskOp, ScatterOp, Transfer, TransferReadOp, TransferWriteOp};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<TransferReadOp, dyn BufferizableOpInterface>(Box::new(Read));
    registry.add::<TransferWriteOp, dyn BufferizableOpInterface>(Box::new(Write));
    registry.add::<GatherOp, dyn BufferizableOpInterface>(Box::new(describe_gather));
    registry.add::<ScatterOp, dyn BufferizableOpInterface>(Box::new(describe_scatter));
    registry.add::<MaskOp, dyn BufferizableOpInterface>(Box::new(Mask));
}

fn describe_gather(_: &Module, _: Op, facts: &mut Facts) {
    facts.operand(0).requires_dense();
}

fn describe_scatter(ir: &Module, op: Op, facts: &mut Facts) {
    facts.operand(0).requires_dense();
    match ScatterOp(op).result(ir) {
        Some(_) => facts.updates(0, 0),
        None => facts.operand(0).written(),
    };
}

struct Read;

impl BufferizableOpInterface for Read {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.operand(0).on_subset();
    }

    fn subset(&self, ir: &Module, op: Op, _: usize) -> Option<Slice> {
        get_transfer_slice(ir, op)
    }
}

struct Write;

impl BufferizableOpInterface for Write {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        const BASE: usize = 1;
        let write = TransferWriteOp(op);
        if write.result(ir).is_none() {
            return;
        }
        let is_masked =
            write.mask(ir).is_some() || ir.parent_op(op).is_some_and(|parent| ir.is::<MaskOp>(parent));
        let slice = if is_masked { None } else { get_transfer_slice(ir, op) };
        match slice {
            Some(slice) if covers_shape(&slice, ir.shape(write.base(ir))) => facts.overwrites(BASE, 0),
            Some(slice) if !is_shifted_whole(ir, op, &slice) => facts.overwrites(BASE, 0).on_subset(),
            _ => facts.updates(BASE, 0).on_subset(),
        };
    }

    fn subset(&self, ir: &Module, op: Op, _: usize) -> Option<Slice> {
        get_transfer_slice(ir, op)
    }
}

/// The region holds one op, so a copy for that op goes before the mask.
struct Mask;

impl BufferizableOpInterface for Mask {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn forbids_insertion(&self) -> bool {
        true
    }
}

/// The slice of the base that a transfer's lanes map to, if each lane is one element and their number is known.
/// It may extend past the end of the base.
fn get_transfer_slice(ir: &Module, op: Op) -> Option<Slice> {
    let ctx = ir.ctx();
    let transfer = Transfer::of(ir, op)?;
    let vector = ir.ty(transfer.vector).as_vector(ctx)?;
    if vector.is_scalable() || ir.ty(transfer.base).element(ctx) != Some(vector.element) {
        return None;
    }
    let mut sizes: MixedList = repeat_n(Mixed::Static(1), transfer.indices.len()).collect();
    for (result, &size) in transfer.map.results.iter().zip(&vector.shape) {
        if let Some(dim) = result.as_dim() {
            sizes[dim as usize] = Mixed::Static(size);
        }
    }
    let offsets = transfer.indices.iter().map(|&index| Mixed::Dynamic(index).folded(ir)).collect();
    Some(Slice::contiguous(offsets, sizes))
}

/// Whether `slice` may have the sizes of its base and extend past the end. The analysis would take it for the
/// whole base, and may know sizes that the type does not show.
fn is_shifted_whole(ir: &Module, op: Op, slice: &Slice) -> bool {
    let Some(transfer) = Transfer::of(ir, op) else { return false };
    transfer.in_bounds.contains(&false)
        && slice.offsets.iter().any(|&offset| offset != Mixed::Static(0))
        && tenure_ir::are_shapes_compatible(&slice.shape(), ir.shape(transfer.base))
}

fn covers_shape(slice: &Slice, shape: &[i64]) -> bool {
    let covers_dim = |(size, &dim_size): (&Mixed, &i64)| {
        size.as_static().is_some_and(|size| (0..=size).contains(&dim_size))
    };
    slice.offsets.iter().all(|&offset| offset == Mixed::Static(0))
        && slice.sizes.iter().zip(shape).all(covers_dim)
}
