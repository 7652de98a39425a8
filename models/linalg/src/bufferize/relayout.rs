//! Pack and unpack exist only on tensors, so each becomes a `linalg.generic` that gathers its destination.

use tenure_arith::{self as arith, AddIOp, AndIOp, CmpIOp, CmpIPredicate, DivUIOp, MulIOp, RemUIOp};
use tenure_core::{BufferizableOpInterface, Buffers, Facts};
use tenure_ir::{AffineMap, Builder, DYNAMIC, Mixed, Module, Op, Result, Value, Values};
use tenure_linalg::{GenericOp, IndexOp, IteratorType, PackOp, Tiling};
use tenure_memref::{DimOp, LoadOp};
use tenure_scf::IfOp;

const SOURCE: usize = 0;
const DEST: usize = 1;

/// The model of a pack or an unpack, given the function that builds the destination element at some indices.
pub(super) struct Relayout(pub(super) fn(&mut Builder, Op, &Tiling, &[Value]) -> Value);

impl BufferizableOpInterface for Relayout {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.overwrites(DEST, 0);
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let tiling = Tiling::of(b, op);
        let dest = b.operand(op, DEST);
        let rank = b.shape(dest).len();
        let map = AffineMap::identity(rank as u32);
        let iterators = vec![IteratorType::Parallel; rank];
        GenericOp::build(b, &[], &[dest], &[map], &iterators, |b, _| {
            let indices: Values = (0..rank).map(|dim| IndexOp::build(b, dim)).collect();
            Values::from([self.0(b, op, &tiling, &indices)])
        });
        buffers.replace(b, op, &[dest])
    }
}

/// The element that a pack writes at `indices`.
pub(super) fn build_packed_element(b: &mut Builder, op: Op, tiling: &Tiling, indices: &[Value]) -> Value {
    let source = b.operand(op, SOURCE);
    let padding = PackOp(op).padding_value(b);
    let (outer_indices, inner_indices) = indices.split_at(tiling.outer_dims_perm.len());
    let mut source_indices = Values::from(outer_indices);
    for (&dim, &index) in tiling.outer_dims_perm.iter().zip(outer_indices) {
        source_indices[dim as usize] = index;
    }
    let mut is_in_bounds = None;
    for ((&dim, &tile_size), &inner_index) in
        tiling.inner_dims_pos.iter().zip(&tiling.tiles).zip(inner_indices)
    {
        let dim = dim as usize;
        let tile_size_value = arith::materialize(b, tile_size);
        let tile_start = MulIOp::build(b, source_indices[dim], tile_size_value);
        source_indices[dim] = AddIOp::build(b, tile_start, inner_index);
        if padding.is_some() && !is_multiple(b.shape(source)[dim], tile_size) {
            let size = DimOp::size(b, source, dim);
            let size = arith::materialize(b, size);
            let is_below = CmpIOp::build(b, CmpIPredicate::Ult, source_indices[dim], size);
            is_in_bounds =
                Some(is_in_bounds.map_or(is_below, |previous| AndIOp::build(b, previous, is_below)));
        }
    }
    let (Some(is_in_bounds), Some(padding)) = (is_in_bounds, padding) else {
        return LoadOp::build(b, source, &source_indices);
    };
    let build_load = |b: &mut Builder| Values::from([LoadOp::build(b, source, &source_indices)]);
    let conditional = IfOp::build(b, is_in_bounds, build_load, |_| Values::from([padding]));
    b.result(conditional.0, 0)
}

/// Whether `size` is statically a multiple of `tile_size`.
fn is_multiple(size: i64, tile_size: Mixed) -> bool {
    size != DYNAMIC && tile_size.as_static().is_some_and(|tile_size| size % tile_size == 0)
}

/// The element that an unpack writes at `indices`.
pub(super) fn build_unpacked_element(b: &mut Builder, op: Op, tiling: &Tiling, indices: &[Value]) -> Value {
    let mut outer_indices = Values::from(indices);
    let mut inner_indices = Values::new();
    for (&dim, &tile_size) in tiling.inner_dims_pos.iter().zip(&tiling.tiles) {
        let index = indices[dim as usize];
        let tile_size = arith::materialize(b, tile_size);
        outer_indices[dim as usize] = DivUIOp::build(b, index, tile_size);
        inner_indices.push(RemUIOp::build(b, index, tile_size));
    }
    let permuted = tiling.outer_dims_perm.iter().map(|&dim| outer_indices[dim as usize]);
    let source_indices: Values = permuted.chain(inner_indices).collect();
    let source = b.operand(op, SOURCE);
    LoadOp::build(b, source, &source_indices)
}
