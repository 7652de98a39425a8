//! Updates in place a tensor that is split into slices, updated, and concatenated again, as a key-value cache is.
//!
//! The sources of a concatenation cover its result, so any tensor of the result's shape can be its destination.
//! The *base* that a source was sliced from, at the same offsets, is the best one: inserting that source into it
//! copies nothing.

use tenure_core::{IndexExpr, Origin, SizeOpInterface};
use tenure_ir::{Block, DYNAMIC, Mixed, Module, Op, Shape, Slice, Value};

use super::candidates::{Candidate, ConcatGroup};
use super::concat::get_source_slice;
use super::propagator::DestinationPropagator;
use super::slices::has_unit_strides;
use crate::analysis::dependence_graph::Storage;

/// The maximum number of ops between a slice and the source that is computed in it.
const MAX_CHAIN_OPS: usize = 64;
/// The maximum number of uses of a base, for each source.
const MAX_USES_PER_SOURCE: usize = 8;

/// The slice of `base` that a source is stored in, if all its updates are in place.
struct SourceSlice {
    base: Value,
    slice: Slice,
}

impl DestinationPropagator<'_> {
    /// Rewrites the concatenations among `candidates` that rejoin slices. Returns whether there was one.
    pub(super) fn rejoin_slices(&mut self, ir: &mut Module, block: Block, candidates: &[Candidate]) -> bool {
        let mut has_changed = false;
        for candidate in candidates {
            if let Candidate::Concat(group) = candidate
                && let [op] = group.members[..]
                && self.models.concat_like.get(ir, op).is_some_and(|model| model.sources_cover_result())
            {
                has_changed |= self.try_rejoin(ir, block, group);
            }
        }
        has_changed
    }

    fn try_rejoin(&mut self, ir: &mut Module, block: Block, group: &ConcatGroup) -> bool {
        let op = group.last();
        let result = ir.result(op, 0);
        let sources = group.get_sources(ir, op).to_vec();
        let origins: Vec<_> = sources.iter().map(|&source| self.find_source_slice(ir, source)).collect();
        let is_in_place = |index: usize| {
            origins[index].as_ref().is_some_and(|origin| {
                ir.ty(origin.base) == ir.ty(result)
                    && self.is_slice_at(ir, origin, sources[index], &group.offsets[index])
            })
        };
        let Some(first) =
            (0..sources.len()).find(|&index| is_in_place(index)).and_then(|index| origins[index].as_ref())
        else {
            return false;
        };
        let base = first.base;
        let mut overwrites_base = false;
        for (index, origin) in origins.iter().enumerate() {
            if origin.as_ref().is_none_or(|origin| origin.base != base) {
                overwrites_base = true;
            } else if !is_in_place(index) {
                log::trace!("source #{index} of '{}' moves within its base", ir.name(op));
                return false;
            }
        }
        if !self.can_update_base(ir, block, op, base, overwrites_base) {
            return false;
        }

        let b = &mut ir.before(op);
        let mut destination = base;
        for (index, &source) in sources.iter().enumerate() {
            let slice = match &origins[index] {
                Some(origin) if origin.base == base => origin.slice.clone(),
                _ => get_source_slice(b, source, &group.offsets[index], &first.slice.sizes),
            };
            destination = self.tensors.insert_slice(b, source, destination, &slice);
        }
        self.get_pressure(ir, block).record_alias(destination, base);
        ir.replace_op(op, &[destination]);
        true
    }

    /// Follows `source` back through in-place updates and reshapes to a slice.
    fn find_source_slice(&mut self, ir: &Module, source: Value) -> Option<SourceSlice> {
        let mut value = source;
        for _ in 0..MAX_CHAIN_OPS {
            let op = ir.defining_op(value)?;
            let result_index = ir.position(value);
            let operand_index = match self.models.get_facts(ir, op)?.results[result_index] {
                Origin::Slice(index) => {
                    let slice = self.models.get_subset(ir, ir.operand_use(op, index))?;
                    return Some(SourceSlice { base: ir.operand(op, index), slice });
                }
                Origin::Operand(index) => index,
                // A reshape or a loop may change a dynamic shape.
                _ if !ir.ty(source).has_static_shape(ir.ctx()) => return None,
                Origin::Reshape(index) => index,
                _ => ir.tied_operand(op, result_index)?,
            };
            value = ir.operand(op, operand_index);
        }
        None
    }

    /// Whether `origin` is the slice with the shape of `source` at `offsets`, and spans each dynamic dimension.
    fn is_slice_at(&self, ir: &Module, origin: &SourceSlice, source: Value, offsets: &Shape) -> bool {
        let slice = origin.slice.clone().folded(ir);
        let size_ops = self.registry.table::<dyn SizeOpInterface>();
        let is_base_size = |size: Mixed, dim: usize| {
            let op = size.as_value().and_then(|size| ir.defining_op(size));
            let expression = op.and_then(|op| size_ops.get(ir, op)?.result_value(ir, op));
            matches!(expression, Some(IndexExpr::Dim(tensor, other_dim)) if tensor == origin.base && other_dim == dim)
        };
        has_unit_strides(&slice)
            && ir.shape(source).iter().enumerate().all(|(dim, &size)| {
                slice.offsets[dim] == Mixed::Static(offsets[dim])
                    && if size == DYNAMIC {
                        is_base_size(slice.sizes[dim], dim)
                    } else {
                        slice.sizes[dim] == Mixed::Static(size)
                    }
            })
    }

    /// Whether `base` is writable and dead after `op`. Unless `op` `overwrites_base` with other tensors, the slices
    /// of `base` may be live longer.
    fn can_update_base(
        &mut self,
        ir: &Module,
        block: Block,
        op: Op,
        base: Value,
        overwrites_base: bool,
    ) -> bool {
        let is_before_op = |user| ir.ancestor_in(user, block).is_some_and(|user| ir.is_before(user, op));
        if self.effects.is_pinned(base)
            || ir.users(base).nth(MAX_USES_PER_SOURCE * ir.operands(op).len()).is_some()
            || !ir.users(base).all(is_before_op)
        {
            return false;
        }
        let pressure = self.get_pressure(ir, block);
        let time = pressure.get_time(ir, op);
        let id = pressure.find_allocation(base);
        let allocation = pressure.allocation(id);
        matches!(allocation.storage, Storage::Local | Storage::Writable | Storage::CallerOwned)
            && (!overwrites_base || allocation.interval.end <= time)
    }
}
