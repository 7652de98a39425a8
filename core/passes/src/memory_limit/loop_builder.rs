//! Replaces the ops of a fusion group by a loop over their tiles.

use rustc_hash::FxHashMap;
use tenure_arith::{self as arith, clamp, materialize};
use tenure_core::{Registry, TensorBuilder};
use tenure_ir::{Builder, InsertPoint, Mixed, Module, Op, Use, Value, Values};
use tenure_scf::{ForOp, YieldOp};

use super::range::TileRange;
use super::tile_builder::{Interval, TileBuilder};
use super::tileable::TileableOp;

/// An op that runs in the loop, and the iterations along `dim` that each of its tiles covers.
pub(super) struct PlannedOp {
    pub(super) op: Op,
    pub(super) dim: usize,
    pub(super) range: TileRange,
}

/// A result that the loop carries.
#[derive(Clone, Copy)]
pub(super) struct LoopOutput {
    pub(super) value: Value,
    /// The dimension along which its tiles are inserted; `None` for the accumulator of a reduction.
    pub(super) tiled_dim: Option<usize>,
    /// The initial accumulator, or the input that the tiles overwrite; `None` for an empty tensor.
    pub(super) init: Option<Value>,
}

/// A loop to build.
pub(super) struct LoopPlan {
    /// In block order.
    pub(super) ops: Vec<PlannedOp>,
    /// These ops, and the ops between them that depend on them, in block order.
    pub(super) moved_ops: Vec<Op>,
    pub(super) outputs: Vec<LoopOutput>,
    /// `None` for one tile for each index of a dynamic dimension.
    pub(super) tile_count: Option<i64>,
    pub(super) extra_operations: u64,
}

impl LoopPlan {
    /// Builds the loop after the last op of the plan. The original ops move behind it, where all are dead except for
    /// views of its outputs.
    pub(super) fn build_loop(&self, ir: &mut Module, registry: &Registry, tensors: &dyn TensorBuilder) -> Op {
        let last_op = self.ops.last().expect("a plan has an op").op;
        let anchor = ir.next_op(last_op).expect("a block ends in a terminator");
        let b = &mut ir.builder(InsertPoint::Before(anchor), ir.location(last_op));
        let zero = arith::index(b, 0);
        let one = arith::index(b, 1);
        let size_anchor = b.defining_op(zero).expect("a constant is a result");
        let mut tiles = TileBuilder::new(registry, tensors, size_anchor);
        let mut tileables = Vec::new();
        for planned in &self.ops {
            let tileable = TileableOp::new(b, registry, planned.op).expect("a planned op is tileable");
            tiles.tiled_ops.insert(planned.op, tileable.clone());
            tileables.push(tileable);
        }

        let tile_count = match self.tile_count {
            Some(count) => Mixed::Static(count),
            None => get_dynamic_size(b, &mut tiles, &tileables[0], self.ops[0].dim),
        };
        let tile_count = materialize(b, tile_count);
        let inits: Values = self
            .outputs
            .iter()
            .map(|output| output.init.unwrap_or_else(|| tiles.build_empty(b, output.value)))
            .collect();
        let tile_loop = ForOp::build_empty(b, [zero, tile_count, one], &inits);
        let body_end = InsertPoint::End(tile_loop.body(b));
        self.build_body(&mut b.at(body_end), tile_loop, &mut tiles, &tileables);

        for &op in &self.moved_ops {
            ir.move_op(op, InsertPoint::Before(anchor));
        }
        for (index, output) in self.outputs.iter().enumerate() {
            ir.replace_all_uses(output.value, ir.result(tile_loop.into(), index));
        }
        tile_loop.into()
    }

    fn build_body(
        &self,
        b: &mut Builder,
        tile_loop: ForOp,
        tiles: &mut TileBuilder,
        tileables: &[TileableOp],
    ) {
        let mut intervals = Intervals {
            tile_index: tile_loop.induction_variable(b),
            tile_count: self.tile_count,
            starts: FxHashMap::default(),
        };
        let mut carried = Values::from(tile_loop.iter_args(b));
        for (output, &argument) in self.outputs.iter().zip(&carried) {
            let Some(dim) = output.tiled_dim else { continue };
            let interval = intervals.build_partition(b, b.shape(output.value)[dim]);
            let first_write = self.find_first_write(b, output, tileables);
            if output.init.is_some() || first_write.is_some() {
                let tile = tiles.build_extract(b, argument, output.value, dim, interval);
                if let Some(input) = output.init {
                    tiles.record_tile(input, tile, interval);
                }
                tiles.destinations.extend(first_write.map(|operand| (operand, tile)));
            }
        }

        for (planned, tileable) in self.ops.iter().zip(tileables) {
            b.location = b.location(planned.op);
            let is_accumulator = |output: &LoopOutput| {
                output.tiled_dim.is_none() && b.defining_op(output.value) == Some(planned.op)
            };
            let accumulator_indices: Vec<_> =
                (0..self.outputs.len()).filter(|&index| is_accumulator(&self.outputs[index])).collect();
            let accumulators: Values = accumulator_indices.iter().map(|&index| carried[index]).collect();
            let iterations = intervals.build(b, planned.range, tileable.iteration_space[planned.dim]);
            let tiled = tiles.build_op_tile(b, tileable, planned.dim, iterations, &accumulators);
            for (result_index, &index) in accumulator_indices.iter().enumerate() {
                carried[index] = b.result(tiled, result_index);
            }
        }

        for (output, value) in self.outputs.iter().zip(&mut carried) {
            if let Some(dim) = output.tiled_dim {
                b.location = b.value_location(output.value);
                let interval = intervals.build_partition(b, b.shape(output.value)[dim]);
                *value = tiles.build_insert(b, output.value, *value, dim, interval);
            }
        }
        YieldOp::build(b, &carried);
    }

    /// The destination at which the chain of in-place writes that computes `output` starts, if the tile of the
    /// carried tensor can take its place.
    fn find_first_write(&self, ir: &Module, output: &LoopOutput, tileables: &[TileableOp]) -> Option<Use> {
        let mut value = output.value;
        loop {
            let index = self.ops.iter().position(|planned| ir.defining_op(value) == Some(planned.op))?;
            let PlannedOp { op, dim, range } = self.ops[index];
            let destination = tileables[index].destinations[ir.position(value)]?;
            if !range.is_partition() {
                return None;
            }
            if !tileables[index].needs_operand(dim, destination) {
                let reads_input = |later: &PlannedOp| {
                    output.init.is_some_and(|input| ir.operands(later.op).contains(&input))
                };
                return (!self.ops[index + 1..].iter().any(reads_input))
                    .then(|| ir.operand_use(op, destination));
            }
            value = ir.operand(op, destination);
            ir.only_use(value)?;
        }
    }
}

/// The size of the dynamic dimension `dim` of the iteration space of `tileable`.
fn get_dynamic_size(ir: &mut Module, tiles: &mut TileBuilder, tileable: &TileableOp, dim: usize) -> Mixed {
    let accesses = tileable.get_accesses(dim).expect("the op is tileable along `dim`");
    let operands = accesses.operands.iter().zip(ir.operands(tileable.op));
    let results = accesses.results.iter().zip(ir.results(tileable.op));
    let (window, tensor) = operands
        .chain(results)
        .find_map(|(window, &tensor)| Some(((*window)?, tensor)))
        .expect("a tensor has the size of each dimension of the iteration space");
    tiles.get_sizes(ir, tensor)[window.dim]
}

/// Computes the interval of each [`TileRange`] in the loop body, once. The in-place analysis then sees equal offsets.
struct Intervals {
    tile_index: Value,
    tile_count: Option<i64>,
    starts: FxHashMap<(i64, i64, Option<i64>), Mixed>,
}

impl Intervals {
    fn build(&mut self, b: &mut Builder, range: TileRange, dim_size: i64) -> Interval {
        let is_shifted =
            self.tile_count.is_some_and(|count| range.offset < 0 || range.overshoots(dim_size, count));
        let max_start = is_shifted.then(|| dim_size - range.size);
        let start = *self.starts.entry((range.step, range.offset, max_start)).or_insert_with(|| {
            let scaled = arith::mul(b, self.tile_index.into(), Mixed::Static(range.step));
            let start = arith::add(b, scaled, Mixed::Static(range.offset));
            max_start.map_or(start, |max_start| clamp(b, start, 0, max_start))
        });
        Interval { start, size: range.size }
    }

    fn build_partition(&mut self, b: &mut Builder, dim_size: i64) -> Interval {
        let size = self.tile_count.map_or(1, |count| dim_size / count);
        self.build(b, TileRange { step: size, offset: 0, size }, dim_size)
    }
}
