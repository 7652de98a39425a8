//! Sinking of ops that only move data, such as the transposition of a weight, to their uses.
//!
//! The inputs of such a producer are memory that the block does not allocate, so running it again costs no arithmetic
//! and keeps nothing live. A slice that a loop takes of its result is computed in that loop, which fuses the producer
//! into a program that is already tiled. Each other user gets a clone, with which it can later share a tile loop.

use std::cmp::Reverse;

use tenure_core::{BufferizableOpInterface, Facts, Origin, Registry, TensorBuilder, Window};
use tenure_ir::{Mapping, Mixed, Module, Op, Slice, Use, Value};

use super::profile::BlockProfile;
use super::tile_builder::{Interval, TileBuilder};
use super::tileable::TileableOp;
use crate::analysis::dependence_graph::{NodeId, Storage};

/// A producer, and the uses of its result that its tiles and clones replace.
pub(super) struct Sinking {
    pub(super) producer: Op,
    slices: Vec<(Op, Slice)>,
    direct_uses: Vec<Use>,
}

/// The producers to sink, among those whose result is live where the pressure exceeds `target_bytes`.
pub(super) fn plan_sinkings(profile: &BlockProfile, registry: &Registry, target_bytes: u64) -> Vec<Sinking> {
    let mut hot_nodes = profile.find_hot_nodes(target_bytes);
    hot_nodes.sort_unstable();
    let mut sinkings = Vec::new();
    for node in profile.graph.node_ids() {
        let definitions = profile.graph.node(node).definitions.clone();
        let next_hot_node = hot_nodes.get(hot_nodes.partition_point(|&hot_node| hot_node < node));
        if definitions.len() == 1
            && profile.buffer(definitions.start).owned_bytes > 0
            && next_hot_node.is_some_and(|&hot_node| hot_node <= profile.buffer(definitions.start).end)
        {
            sinkings.extend(plan_sinking(profile, registry, node));
        }
    }
    sinkings
}

fn plan_sinking(profile: &BlockProfile, registry: &Registry, node: NodeId) -> Option<Sinking> {
    let ir = profile.ir;
    let producer = profile.op(node);
    let &[result] = ir.results(producer) else { return None };
    let (mut direct_uses, nested_uses): (Vec<_>, Vec<_>) =
        ir.uses(result).partition(|&operand| profile.get_node(ir.user(operand)).is_some());
    // The first user keeps the original.
    direct_uses.sort_by_key(|&operand| Reverse(profile.get_node(ir.user(operand))));
    let first_user = direct_uses.last().map(|&operand| ir.user(operand));
    direct_uses.retain(|&operand| Some(ir.user(operand)) != first_user);
    if direct_uses.is_empty() && nested_uses.is_empty() {
        return None;
    }
    let tileable = profile.get_tileable(node)?;
    let is_immutable = |(index, &operand): (usize, &Value)| {
        let storage = profile.get_buffer(operand).map(|buffer| profile.graph.buffer(buffer).storage);
        !ir.is_tensor(operand)
            || tileable.is_overwritten[index]
            || (matches!(storage, Some(Storage::ReadOnly | Storage::CallerOwned | Storage::External))
                && !profile.effects.is_observable(operand))
    };
    if tileable.operation_count > 0
        || !tileable.captured_tensors.is_empty()
        || !ir.ty(result).has_static_shape(ir.ctx())
        || !ir.operands(producer).iter().enumerate().all(is_immutable)
    {
        return None;
    }
    let mut slices = Vec::new();
    for user in nested_uses.into_iter().map(|operand| ir.user(operand)) {
        let slice = get_contiguous_slice(ir, registry, user)?;
        let tiled_dims = get_tiled_dims(ir, result, &slice);
        if tiled_dims.is_empty()
            || !tiled_dims.iter().all(|&(dim, _)| find_iteration_dim(tileable, dim).is_some())
        {
            return None;
        }
        slices.push((user, slice));
    }
    Some(Sinking { producer, slices, direct_uses })
}

/// The slice that `op` extracts from its first operand, if it has unit strides, static sizes and full rank.
fn get_contiguous_slice(ir: &Module, registry: &Registry, op: Op) -> Option<Slice> {
    let model = registry.table::<dyn BufferizableOpInterface>().get(ir, op)?;
    let mut facts = Facts::default();
    facts.collect(model, ir, op);
    let [Origin::Slice(0)] = facts.results[..] else { return None };
    let slice = model.subset(ir, op, 0)?;
    let shape = ir.shape(ir.result(op, 0));
    let is_contiguous = slice.strides.iter().all(|&stride| stride == Mixed::Static(1))
        && shape.iter().all(|&size| size > 0)
        && slice.shape()[..] == *shape;
    is_contiguous.then_some(slice)
}

/// The dimensions of `tensor` that `slice` does not cover, with its interval along them.
fn get_tiled_dims(ir: &Module, tensor: Value, slice: &Slice) -> Vec<(usize, Interval)> {
    let mut dims = Vec::new();
    for (dim, (&size, &tensor_size)) in slice.shape().iter().zip(ir.shape(tensor)).enumerate() {
        if size != tensor_size {
            dims.push((dim, Interval { start: slice.offsets[dim], size }));
        }
    }
    dims
}

fn find_iteration_dim(tileable: &TileableOp, result_dim: usize) -> Option<usize> {
    let mut dims = tileable.tileable_dims();
    dims.find(|(_, accesses)| accesses.results[0] == Some(Window::identity(result_dim))).map(|(dim, _)| dim)
}

impl Sinking {
    pub(super) fn has_tiles(&self) -> bool {
        !self.slices.is_empty()
    }

    /// Replaces the uses by tiles and clones of the producer, and appends the ops that may now be dead to `dead_ops`.
    pub(super) fn apply(
        &self,
        ir: &mut Module,
        registry: &Registry,
        tensors: &dyn TensorBuilder,
        dead_ops: &mut Vec<Op>,
    ) {
        for &operand in &self.direct_uses {
            let clone = ir.before(ir.user(operand)).clone_op(self.producer, &mut Mapping::default());
            ir.set_use(operand, ir.result(clone, 0));
        }
        for (slice_op, slice) in &self.slices {
            if let Some(tile) = self.build_tile(ir, registry, tensors, *slice_op, slice, dead_ops) {
                ir.replace_all_uses(ir.result(*slice_op, 0), tile);
                dead_ops.push(*slice_op);
            }
        }
    }

    /// Tiles the producer along one dimension after the other, before `slice_op`.
    fn build_tile(
        &self,
        ir: &mut Module,
        registry: &Registry,
        tensors: &dyn TensorBuilder,
        slice_op: Op,
        slice: &Slice,
        dead_ops: &mut Vec<Op>,
    ) -> Option<Value> {
        let mut op = self.producer;
        let mut tiles = TileBuilder::new(registry, tensors, slice_op);
        for (result_dim, interval) in get_tiled_dims(ir, ir.result(op, 0), slice) {
            let tileable = TileableOp::new(ir, registry, op)?;
            let dim = find_iteration_dim(&tileable, result_dim)?;
            let b = &mut ir.before(slice_op);
            b.location = b.location(op);
            op = tiles.build_op_tile(b, &tileable, dim, interval, &[]);
            dead_ops.push(op);
        }
        Some(ir.result(op, 0))
    }
}
