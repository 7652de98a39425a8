//! Builds the tile of one op from slices of its operands.

use rustc_hash::FxHashMap;
use tenure_arith::{self as arith, clamp};
use tenure_core::{IndexExpr, IndexOp, Registry, SizeOpInterface, TensorBuilder, Tile, Window};
use tenure_ir::{Builder, DYNAMIC, Mixed, MixedList, Module, Op, Slice, Type, Types, Use, Value, Values};

use super::tileable::TileableOp;

/// The `size` indices of a dimension from `start` on.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub(super) start: Mixed,
    pub(super) size: i64,
}

/// Builds tiles, and remembers which tensors are available as tiles.
pub(super) struct TileBuilder<'r> {
    registry: &'r Registry,
    tensors: &'r dyn TensorBuilder,
    /// The op before which dynamic sizes are computed.
    size_anchor: Op,
    /// The ops that are replaced by tiles. Their sizes are derived from their operands.
    pub(super) tiled_ops: FxHashMap<Op, TileableOp<'r>>,
    /// The tiles that replace overwritten destinations, which otherwise get empty tensors.
    pub(super) destinations: FxHashMap<Use, Value>,
    /// The tile that replaces a tensor, and the part of the tensor that it holds.
    tiles: FxHashMap<Value, (Value, Interval)>,
    sizes: FxHashMap<Value, MixedList>,
}

impl<'r> TileBuilder<'r> {
    pub(super) fn new(registry: &'r Registry, tensors: &'r dyn TensorBuilder, size_anchor: Op) -> Self {
        TileBuilder {
            registry,
            tensors,
            size_anchor,
            tiled_ops: FxHashMap::default(),
            destinations: FxHashMap::default(),
            tiles: FxHashMap::default(),
            sizes: FxHashMap::default(),
        }
    }

    /// Records that `tile` holds the `interval` of `tensor`.
    pub(super) fn record_tile(&mut self, tensor: Value, tile: Value, interval: Interval) {
        self.tiles.insert(tensor, (tile, interval));
    }

    /// The sizes of the untiled `tensor`.
    pub(super) fn get_sizes(&mut self, ir: &mut Module, tensor: Value) -> MixedList {
        if ir.ty(tensor).has_static_shape(ir.ctx()) {
            return Mixed::join(ir.shape(tensor), &[]);
        } else if let Some(sizes) = self.sizes.get(&tensor) {
            return sizes.clone();
        }
        let producer = ir.defining_op(tensor).and_then(|op| self.tiled_ops.get(&op));
        let sizes = match producer.map(|producer| (producer.op, producer.destinations[ir.position(tensor)])) {
            None => self.tensors.sizes(&mut ir.before(self.size_anchor), tensor),
            Some((op, Some(destination))) => self.get_sizes(ir, ir.operand(op, destination)),
            Some((op, None)) => {
                (0..ir.shape(tensor).len()).map(|dim| self.build_result_size(ir, op, tensor, dim)).collect()
            }
        };
        self.sizes.insert(tensor, sizes.clone());
        sizes
    }

    fn build_result_size(&mut self, ir: &mut Module, op: Op, result: Value, dim: usize) -> Mixed {
        if ir.shape(result)[dim] != DYNAMIC {
            return Mixed::Static(ir.shape(result)[dim]);
        }
        let model = self.registry.table::<dyn SizeOpInterface>().get(ir, op);
        let size = model.and_then(|model| model.result_dim(ir, op, result, dim));
        self.build_size(ir, &size.expect("a tileable op states its dynamic sizes"))
    }

    fn build_size(&mut self, ir: &mut Module, size: &IndexExpr) -> Mixed {
        match size {
            &IndexExpr::Constant(constant) => Mixed::Static(constant),
            &IndexExpr::Value(value) => value.into(),
            &IndexExpr::Dim(tensor, dim) => self.get_sizes(ir, tensor)[dim],
            IndexExpr::Binary(op, operands) => {
                let lhs = self.build_size(ir, &operands[0]);
                let rhs = self.build_size(ir, &operands[1]);
                let build = if *op == IndexOp::Mul { arith::mul } else { arith::add };
                build(&mut ir.before(self.size_anchor), lhs, rhs)
            }
            IndexExpr::SelectIfLess(_) => unreachable!("the sizes of a tileable op are polynomials"),
        }
    }

    /// The slice of `tensor` that has `interval` along `dim`. A size is dynamic exactly where the type of `tensor` is.
    fn get_slice(&mut self, b: &mut Builder, tensor: Value, dim: usize, interval: Interval) -> Slice {
        let mut slice = Slice::whole(&self.get_sizes(b, tensor));
        for (size, &static_size) in slice.sizes.iter_mut().zip(b.shape(tensor)) {
            if static_size == DYNAMIC {
                *size = arith::materialize(b, *size).into();
            }
        }
        slice.offsets[dim] = interval.start;
        slice.sizes[dim] = Mixed::Static(interval.size);
        slice
    }

    /// An empty tensor of the type and the sizes of `tensor`.
    pub(super) fn build_empty(&mut self, ir: &mut Module, tensor: Value) -> Value {
        let sizes = self.get_sizes(ir, tensor);
        let ty = ir.ty(tensor);
        self.tensors.empty(&mut ir.before(self.size_anchor), ty, &sizes)
    }

    /// The `interval` along `dim` of `source`, which has the sizes of `like` in the other dimensions.
    pub(super) fn build_extract(
        &mut self,
        b: &mut Builder,
        source: Value,
        like: Value,
        dim: usize,
        interval: Interval,
    ) -> Value {
        let slice = self.get_slice(b, like, dim, interval);
        let ty = get_tile_type(b, like, dim, interval.size);
        self.tensors.extract_slice(b, source, &slice, ty)
    }

    /// Inserts the `interval` along `dim` of `tensor` into `destination`, which has the sizes of `tensor`.
    pub(super) fn build_insert(
        &mut self,
        b: &mut Builder,
        tensor: Value,
        destination: Value,
        dim: usize,
        interval: Interval,
    ) -> Value {
        let tile = self.build_tile_of(b, tensor, dim, interval);
        let slice = self.get_slice(b, tensor, dim, interval);
        self.tensors.insert_slice(b, tile, destination, &slice)
    }

    /// The `interval` along `dim` of `tensor`, taken from its recorded tile if it has one, which must contain it.
    fn build_tile_of(&mut self, b: &mut Builder, tensor: Value, dim: usize, interval: Interval) -> Value {
        match self.tiles.get(&tensor).copied() {
            Some((tile, held)) if held.size == interval.size => tile,
            Some((tile, held)) => {
                let start = arith::sub(b, interval.start, held.start);
                self.build_extract(b, tile, tensor, dim, Interval { start, ..interval })
            }
            None => self.build_extract(b, tensor, tensor, dim, interval),
        }
    }

    /// Builds the `iterations` along `dim` of `tileable`, and records the tiles of its results. A reduction takes its
    /// destinations from `accumulators`, one for each result.
    pub(super) fn build_op_tile(
        &mut self,
        b: &mut Builder,
        tileable: &TileableOp,
        dim: usize,
        iterations: Interval,
        accumulators: &[Value],
    ) -> Op {
        let op = tileable.op;
        let accesses = tileable.get_accesses(dim).expect("the op is tileable along `dim`");
        let mut operands = Values::from(b.operands(op));
        let mut operand_offsets = vec![Mixed::Static(0); operands.len()];
        for (index, operand) in operands.iter_mut().enumerate() {
            let Some(window) = accesses.operands[index] else { continue };
            let interval = build_accessed_interval(
                b,
                window,
                iterations,
                tileable.iteration_space[dim],
                b.shape(*operand)[window.dim],
            );
            operand_offsets[index] = interval.start;
            *operand = if tileable.needs_operand(dim, index) {
                self.build_tile_of(b, *operand, window.dim, interval)
            } else if let Some(&destination) = self.destinations.get(&b.operand_use(op, index)) {
                destination
            } else {
                let slice = self.get_slice(b, *operand, window.dim, interval);
                let ty = get_tile_type(b, *operand, window.dim, interval.size);
                self.tensors.empty(b, ty, &slice.sizes)
            };
        }
        for (destination, &accumulator) in tileable.destinations.iter().zip(accumulators) {
            operands[destination.expect("a reduction has destinations")] = accumulator;
        }
        let mut result_types = Types::new();
        for (&result, window) in b.results(op).iter().zip(&accesses.results) {
            result_types.push(window.map_or(b.ty(result), |window| {
                get_tile_type(b, result, window.dim, window.get_span(iterations.size))
            }));
        }

        let tile = Tile {
            dim,
            offset: iterations.start,
            size: iterations.size,
            operands: &operands,
            operand_offsets: &operand_offsets,
            result_types: &result_types,
        };
        let tiled = tileable.model.build_tile(b, op, &tile);
        for (index, window) in accesses.results.iter().enumerate() {
            if let Some(window) = window {
                let start = arith::mul(b, iterations.start, Mixed::Static(window.stride));
                self.record_tile(
                    b.result(op, index),
                    b.result(tiled, index),
                    Interval { start, size: window.get_span(iterations.size) },
                );
            }
        }
        tiled
    }
}

fn get_tile_type(ir: &Module, tensor: Value, dim: usize, size: i64) -> Type {
    let mut shape = tenure_ir::Shape::from(ir.shape(tensor));
    shape[dim] = size;
    ir.ty(tensor).with_shape(ir.ctx(), &shape)
}

/// The elements that `iterations` access through `window`, shifted into the bounds of the tensor.
fn build_accessed_interval(
    b: &mut Builder,
    window: Window,
    iterations: Interval,
    iteration_count: i64,
    tensor_size: i64,
) -> Interval {
    if iteration_count == DYNAMIC {
        return iterations;
    }
    let size = window.get_span(iterations.size).min(tensor_size);
    let scaled = arith::mul(b, iterations.start, Mixed::Static(window.stride));
    let mut start = arith::add(b, scaled, Mixed::Static(window.offset));
    if window.offset < 0 || window.offset + window.get_span(iteration_count) > tensor_size {
        start = clamp(b, start, 0, tensor_size - size);
    }
    Interval { start, size }
}
