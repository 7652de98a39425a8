//! The effects of ops on the memory outside of tensors: globals and memrefs.

use rustc_hash::FxHashMap;
use tenure_ir::def::EffectKind;
use tenure_ir::{Block, Ident, Op, SubtreeSummary, Traits, Value};

use super::{Inst, LinearFunctionBuilder, OpRole, ProgramPoint, StoreTarget, ValueId};
use crate::analysis::in_place::function_summary::FunctionSummary;

/// What a function does to globals and memrefs.
#[derive(Default)]
pub(crate) struct MemoryEffects {
    pub may_load_globals: bool,
    pub may_store_globals: bool,
    /// For a load of a global, the point of a store that always overwrites the global before anything else
    /// accesses it. Until then, the contents of the global cannot be observed.
    pub overwriting_stores: FxHashMap<ValueId, ProgramPoint>,
    /// Whether a tensor is stored in a memref.
    pub has_memref_loads: bool,
    /// Whether that memref may change while the tensor is live, or is the target of a copy.
    pub needs_memref_aliasing: bool,
    /// The point of each allocation that follows such a tensor.
    pub allocation_points: FxHashMap<Value, ProgramPoint>,
}

/// For each global, its latest access if that is a load, and the block of that load.
pub(super) type LatestLoads = FxHashMap<Ident, (ValueId, Option<Block>)>;

impl LinearFunctionBuilder<'_, '_> {
    pub(super) fn record_global_load(&mut self, op: Op, name: Ident, value: ValueId) {
        self.function.memory.may_load_globals = true;
        self.latest_loads.insert(name, (value, self.ir.parent_block(op)));
    }

    /// From the first memref without `restrict` on, every op with effects is visited.
    pub(super) fn record_memref_load(&mut self, is_restrict: bool) {
        self.function.memory.has_memref_loads = true;
        if !is_restrict {
            self.function.memory.needs_memref_aliasing = true;
            self.relevant_contents |= SubtreeSummary::EFFECTS;
        }
    }

    /// Appends the instructions that precede `BeginOp`, so that the operands of `op` are live across them. Returns
    /// the memory that `op` copies its first tensor operand to.
    pub(super) fn append_clobbers(
        &mut self,
        op: Op,
        role: OpRole,
        summary: Option<&FunctionSummary>,
    ) -> Option<StoreTarget> {
        let callee = if self.ir.has_any_trait(op, Traits::CALL) { summary } else { None };
        let may_load = callee.is_some_and(|callee| callee.may_load_globals);
        let may_store = callee.is_some_and(|callee| callee.may_store_globals);
        self.function.memory.may_load_globals |= may_load || role == OpRole::RemainsOnTensors;
        if may_store {
            self.function.memory.may_store_globals = true;
            self.function.insts.push(Inst::StoreAnyGlobal);
        }
        if (may_load || may_store || role == OpRole::RemainsOnTensors) && !self.latest_loads.is_empty() {
            self.latest_loads = LatestLoads::default();
        }

        if let Some(name) = self.facts.overwritten_global {
            self.function.memory.may_store_globals = true;
            if let Some((load, block)) = self.latest_loads.remove(&name)
                && block == self.ir.parent_block(op)
            {
                let point = self.next_point();
                self.function.memory.overwriting_stores.insert(load, point);
            }
            return Some(StoreTarget::Global(name));
        }
        if let Some(index) = self.facts.overwritten_memref {
            self.function.memory.needs_memref_aliasing |= self.function.memory.has_memref_loads;
            return self.ir.operands(op).get(index).map(|&memref| StoreTarget::Memref(memref));
        }
        self.append_memory_write(op);
        None
    }

    /// Appends `WriteMemory` if `op` may write or free a memref that an earlier tensor is stored in.
    #[inline]
    pub(super) fn append_memory_write(&mut self, op: Op) {
        if !self.relevant_contents.contains(SubtreeSummary::EFFECTS) {
            return;
        }
        let point = self.next_point();
        let mut may_write = false;
        let has_known_effects = self.ir.effects(op, |effect| {
            let Some(memref) = effect.on else { return };
            may_write |= effect.kind.intersects(EffectKind::WRITE | EffectKind::FREE);
            if effect.kind.intersects(EffectKind::ALLOCATE | EffectKind::ALLOCATE_ON_STACK) {
                self.function.memory.allocation_points.insert(memref, point);
            }
        });
        if may_write || !has_known_effects {
            self.function.insts.push(Inst::WriteMemory(op));
        }
    }
}
