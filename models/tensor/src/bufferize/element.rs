//! Ops that query a tensor's shape, or read and write single elements.

use std::iter::repeat_n;

use tenure_core::{BufferizableOpInterface, Buffers, Facts};
use tenure_ir::{Builder, Mixed, MixedList, Module, Op, Result, Slice, Type, Value, Values};
use tenure_memref::{DimOp, LoadOp, RankOp, StoreOp};
use tenure_tensor::{ExtractOp, GatherOp, InsertOp, ScatterOp};

use super::{build_loop_nest, replace_with_generated};

pub(super) struct Dim;

impl BufferizableOpInterface for Dim {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.operand(0).without_read();
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let size = DimOp::build(b, b.operand(op, 0), b.operand(op, 1));
        buffers.replace(b, op, &[size])
    }
}

pub(super) struct Rank;

impl BufferizableOpInterface for Rank {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.operand(0).without_read();
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let rank = RankOp::build(b, b.operand(op, 0));
        buffers.replace(b, op, &[rank])
    }
}

/// The slice that holds only the element at `indices`.
fn get_element_slice(indices: &[Value]) -> Slice {
    let offsets = indices.iter().map(|&index| index.into()).collect();
    Slice::contiguous(offsets, MixedList::from_iter(repeat_n(Mixed::Static(1), indices.len())))
}

pub(super) struct Extract;

impl BufferizableOpInterface for Extract {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.operand(0).on_subset();
    }

    fn subset(&self, ir: &Module, op: Op, _: usize) -> Option<Slice> {
        Some(get_element_slice(ExtractOp(op).indices(ir)))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let indices = Values::from(ExtractOp(op).indices(b));
        let element = LoadOp::build(b, ExtractOp(op).tensor(b), &indices);
        buffers.replace(b, op, &[element])
    }
}

pub(super) struct Insert;

impl BufferizableOpInterface for Insert {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.overwrites(1, 0).on_subset();
    }

    fn subset(&self, ir: &Module, op: Op, _: usize) -> Option<Slice> {
        Some(get_element_slice(InsertOp(op).indices(ir)))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let dest = InsertOp(op).dest(b);
        let indices = Values::from(InsertOp(op).indices(b));
        StoreOp::build(b, InsertOp(op).scalar(b), dest, &indices);
        buffers.replace(b, op, &[dest])
    }
}

/// The index mapping of a gather or a scatter, from its batch of slices to the indexed tensor.
struct IndexMapping<'c> {
    /// The coordinates of each slice, along the last dimension.
    coordinates: Value,
    /// The dimensions of `indexed` that the coordinates select, in ascending order.
    indexed_dims: &'c [i64],
    indexed: Value,
    /// Whether the slices keep the indexed dimensions, with a size of one.
    keeps_dims: bool,
}

impl<'c> IndexMapping<'c> {
    fn new(ir: &Module, coordinates: Value, indexed_dims: &'c [i64], indexed: Value, slices: Value) -> Self {
        let keeps_dims = ir.shape(slices).len() + 1 == ir.shape(coordinates).len() + ir.shape(indexed).len();
        IndexMapping { coordinates, indexed_dims, indexed, keeps_dims }
    }

    /// The index of the coordinate that selects along `dim`, if one does.
    fn find_coordinate(&self, dim: usize) -> Option<usize> {
        self.indexed_dims.binary_search(&(dim as i64)).ok()
    }

    /// The sizes of the batch of slices.
    fn build_sizes(&self, b: &mut Builder) -> MixedList {
        let mut sizes = DimOp::sizes(b, self.coordinates);
        sizes.pop();
        for dim in 0..b.shape(self.indexed).len() {
            if self.find_coordinate(dim).is_none() {
                sizes.push(DimOp::size(b, self.indexed, dim));
            } else if self.keeps_dims {
                sizes.push(Mixed::Static(1));
            }
        }
        sizes
    }

    /// Maps `indices` into the batch of slices to indices into the indexed tensor.
    fn map_indices(&self, b: &mut Builder, indices: &[Value]) -> Values {
        let (batch_indices, slice_indices) = indices.split_at(b.shape(self.coordinates).len() - 1);
        let mut slice_dim = 0;
        let mut mapped = Values::new();
        for dim in 0..b.shape(self.indexed).len() {
            if let Some(coordinate_index) = self.find_coordinate(dim) {
                mapped.push(self.load_coordinate(b, batch_indices, coordinate_index));
                slice_dim += usize::from(self.keeps_dims);
            } else {
                mapped.push(slice_indices[slice_dim]);
                slice_dim += 1;
            }
        }
        mapped
    }

    fn load_coordinate(&self, b: &mut Builder, batch_indices: &[Value], coordinate_index: usize) -> Value {
        let indices = [batch_indices, &[tenure_arith::index(b, coordinate_index as i64)]].concat();
        let coordinate = LoadOp::build(b, self.coordinates, &indices);
        if b.ty(coordinate) == Type::INDEX {
            return coordinate;
        }
        tenure_arith::IndexCastOp::build(b, coordinate, Type::INDEX)
    }
}

pub(super) struct Gather;

impl BufferizableOpInterface for Gather {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let gather = GatherOp(op);
        let source = gather.source(b);
        let mapping =
            IndexMapping::new(b, gather.indices(b), gather.gather_dims(b), source, gather.result(b));
        let sizes = mapping.build_sizes(b);
        replace_with_generated(b, op, &sizes, buffers, |b, indices| {
            let source_indices = mapping.map_indices(b, indices);
            LoadOp::build(b, source, &source_indices)
        })
    }
}

pub(super) struct Scatter;

impl BufferizableOpInterface for Scatter {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.updates(1, 0);
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let scatter = ScatterOp(op);
        let source = scatter.source(b);
        let dest = scatter.dest(b);
        let mapping = IndexMapping::new(b, scatter.indices(b), scatter.scatter_dims(b), dest, source);
        let sizes = mapping.build_sizes(b);
        build_loop_nest(b, &sizes, |b, indices| {
            let element = LoadOp::build(b, source, indices);
            let dest_indices = mapping.map_indices(b, indices);
            StoreOp::build(b, element, dest, &dest_indices);
        });
        buffers.replace(b, op, &[dest])
    }
}
