//! Shared outputs: destinations that all iterations of a parallel region insert into.
//!
//! Each iteration sees the destination's old elements while other iterations already overwrite them. So an
//! iteration may read the shared buffer only within the slice that it inserts itself. Any other use is redirected
//! to the op's operand, which keeps that operand live and so gives the region a buffer of its own.

use tenure_core::{Facts, Usage};
use tenure_ir::{Op, Result, Slice, Use, Value};

use super::{IdRange, LinearFunctionBuilder, UseId, ValueId, ValueOrigin};
use crate::analysis::in_place::context::is_within_terminator;
use crate::analysis::in_place::memory_region::MemoryRegion;

/// A use of a shared output that is not an ordinary use of the block argument.
pub(super) enum SharedOutUse {
    /// The destination of a parallel insertion.
    Insertion,
    /// A use that gets this operand of the parallel op instead.
    Redirected(Value),
}

enum SharedOutAccess {
    /// Inserts into this slice, or anywhere.
    Insertion(Option<Slice>),
    /// May read this slice, or any element.
    Read(Option<Slice>),
    /// Is the source of an insertion.
    InsertionSource,
    /// Reads no element.
    ShapeOnly,
}

impl LinearFunctionBuilder<'_, '_> {
    /// Defines the block arguments for the shared outputs among `uses`, the uses of `op`.
    pub(super) fn define_shared_outs(
        &mut self,
        op: Op,
        uses: IdRange<UseId>,
        remains_tensor: bool,
    ) -> Result<IdRange<ValueId>> {
        let start = self.function.values.next_key();
        if self.ir.regions(op).is_empty() {
            return Ok(IdRange { start, end: start });
        }
        for use_id in uses.iter() {
            let operand_index = self.ir.use_position(self.function.uses[use_id].operand);
            let Some(argument) = self.facts.operands[operand_index].shared_argument else { continue };
            let id = self.define_value(argument, ValueOrigin::SharedOut(use_id), remains_tensor)?;
            self.function.values[id].defined_at += 1;
            let initial_value = self.function.used_value(use_id).ir_value.expand().unwrap_or(argument);
            self.classify_shared_out_uses(argument, initial_value);
        }
        Ok(IdRange { start, end: self.function.values.next_key() })
    }

    fn classify_shared_out_uses(&mut self, argument: Value, initial_value: Value) {
        let ir = self.ir;
        let mut facts = Facts::default();
        let accesses: Vec<_> =
            ir.uses(argument).map(|operand| (operand, self.classify_access(operand, &mut facts))).collect();
        self.regions.clear();
        let whole = self.regions.add_exclusive(ir.ty(argument));
        let mut inserted_regions = Vec::new();
        for (_, access) in &accesses {
            if let SharedOutAccess::Insertion(slice) = access {
                inserted_regions.push(self.add_accessed_region(whole, slice.as_ref()));
            }
        }
        let own_region = if let [region] = inserted_regions[..] { Some(region) } else { None };
        for (operand, access) in &accesses {
            let is_safe = match access {
                SharedOutAccess::Insertion(_) => {
                    self.shared_out_uses.insert(*operand, SharedOutUse::Insertion);
                    continue;
                }
                SharedOutAccess::InsertionSource => false,
                SharedOutAccess::ShapeOnly => own_region.is_some(),
                SharedOutAccess::Read(slice) => {
                    let read_region = self.add_accessed_region(whole, slice.as_ref());
                    own_region.is_some_and(|own_region| self.regions.contains(own_region, read_region))
                }
            };
            if !is_safe {
                self.shared_out_uses.insert(*operand, SharedOutUse::Redirected(initial_value));
            }
        }
    }

    fn add_accessed_region(&mut self, whole: MemoryRegion, slice: Option<&Slice>) -> MemoryRegion {
        match slice {
            Some(slice) => self.regions.add_slice(self.ir, whole, slice, None),
            None => whole,
        }
    }

    fn classify_access(&self, operand: Use, facts: &mut Facts) -> SharedOutAccess {
        let ir = self.ir;
        let op = ir.user(operand);
        let index = ir.use_position(operand);
        if ir.def(op).has_flow() || !ir.successors(op).is_empty() {
            return SharedOutAccess::Read(None);
        }
        let Some(model) = self.context.models.get(ir, op) else { return SharedOutAccess::Read(None) };
        facts.collect(model, ir, op);
        let usage = facts.operands[index].usage;
        let subset = if usage.contains(Usage::SUBSET) { model.subset(ir, op, index) } else { None };
        let has_aliasing_result = facts.results.iter().any(|origin| origin.operands().contains(&index));
        let reads = usage.intersects(Usage::READS | Usage::ESCAPES);
        if !usage.contains(Usage::WRITES) {
            if !reads && !has_aliasing_result {
                SharedOutAccess::ShapeOnly
            } else if is_within_terminator(ir, op) {
                SharedOutAccess::InsertionSource
            } else {
                SharedOutAccess::Read(subset)
            }
        } else if !reads && !has_aliasing_result {
            SharedOutAccess::Insertion(subset)
        } else if !reads && !usage.contains(Usage::SUBSET) {
            SharedOutAccess::ShapeOnly
        } else if usage.contains(Usage::ESCAPES) {
            SharedOutAccess::Insertion(None)
        } else {
            SharedOutAccess::Read(None)
        }
    }
}
