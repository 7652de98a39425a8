//! Classifying the copies that the rewriter builds, for their [remarks](crate::bufferize::remarks).

use tenure_bufferization::AllocTensorOp;
use tenure_core::Usage;
use tenure_ir::{Module, Op, Type, Value};

use super::rewriter::Rewriter;
use crate::analysis::in_place::linear_ir::{OpRole, StoreTarget, TensorOp, UseId, ValueId, ValueOrigin};
use crate::analysis::in_place::{Cause, SplitCause};
use crate::bufferize::redirect_writes::SavedDestinations;
use crate::bufferize::remarks::{
    CopyKind, LayoutReceiver, ReadOnlyKind, Reason, SnapshotKind, build_copy_remark,
};

/// Why the rewriter builds a copy. It is refined to a [`Reason`] only if remarks are requested.
#[derive(Clone, Copy)]
pub(super) enum CopyTrigger {
    /// The analysis decided this use out of place.
    Decision(UseId, Cause),
    /// This value is copied at its definition.
    Definition(ValueId),
    /// A buffer is converted to this type.
    Conversion(Type),
    /// The op's model asked for the copy.
    Model,
}

impl Rewriter<'_, '_> {
    /// Records the remark for `copy`, an op that copies `source`.
    pub(super) fn explain_copy(&mut self, ir: &Module, copy: Op, source: Value, trigger: CopyTrigger) {
        let Some(op) = self.current_op else { return };
        let reason = match trigger {
            CopyTrigger::Decision(_, Cause::ReadOnly(value)) => {
                Reason::ReadOnly(value, self.classify_read_only(value))
            }
            CopyTrigger::Decision(use_id, Cause::NeededBy(read))
                if read == self.function.uses[use_id].operand =>
            {
                if op.store_target.is_some() {
                    Reason::Overlap
                } else {
                    Reason::Conflict(Cause::NeededBy(read))
                }
            }
            CopyTrigger::Decision(_, cause) => Reason::Conflict(cause),
            CopyTrigger::Definition(value) => self.classify_copy_at_definition(value),
            CopyTrigger::Conversion(ty)
                if ty.memory_space(ir.ctx()) != ir.ty(source).memory_space(ir.ctx()) =>
            {
                Reason::MemorySpace
            }
            CopyTrigger::Conversion(_) => Reason::Layout(self.classify_receiver(ir, op)),
            CopyTrigger::Model => Reason::ExplicitCopy(self.classify_explicit_copy(ir, op)),
        };
        self.session.copies.push((copy, build_copy_remark(ir, op.op, source, reason)));
    }

    fn classify_read_only(&mut self, value: Value) -> ReadOnlyKind {
        let function = self.function;
        let origins = self.origins.get_or_insert_with(|| {
            function
                .values
                .values()
                .filter_map(|value| Some((value.ir_value.expand()?, value.origin)))
                .collect()
        });
        match origins.get(&value) {
            Some(ValueOrigin::Argument { .. }) => ReadOnlyKind::Argument,
            Some(ValueOrigin::Global(_)) => ReadOnlyKind::Global,
            Some(ValueOrigin::Memref { .. }) => ReadOnlyKind::Memref,
            _ => ReadOnlyKind::Other,
        }
    }

    fn classify_copy_at_definition(&self, value: ValueId) -> Reason {
        if let Some(&SplitCause::Conflict(cause)) = self.decisions.split_values.get(&value) {
            return Reason::SplitView(cause);
        }
        Reason::Snapshot(match self.function.values[value].origin {
            ValueOrigin::Global(_) => SnapshotKind::Global,
            ValueOrigin::MayAlias(set) if self.function.may_alias_sets[set].is_volatile => {
                SnapshotKind::Global
            }
            ValueOrigin::Memref { .. } => SnapshotKind::Memref,
            _ => SnapshotKind::SharedOutput,
        })
    }

    fn classify_receiver(&self, ir: &Module, op: &TensorOp) -> LayoutReceiver {
        if matches!(op.role, OpRole::Call(_)) {
            LayoutReceiver::Callee
        } else if !op.uses.iter().any(|use_id| self.function.uses[use_id].is_forwarded) {
            LayoutReceiver::Op
        } else if op.role == OpRole::Forwarding && ir.parent_op(op.op) == Some(self.function.owner) {
            LayoutReceiver::Caller
        } else {
            LayoutReceiver::Phi
        }
    }

    fn classify_explicit_copy(&mut self, ir: &Module, op: &TensorOp) -> CopyKind {
        let copying_write = op.uses.iter().find(|&use_id| self.function.copy_source(use_id).is_some());
        match (op.store_target, copying_write) {
            (Some(StoreTarget::Global(_)), _) => CopyKind::StoreToGlobal,
            (Some(StoreTarget::Memref(_)), _) => CopyKind::StoreToMemref,
            (None, Some(write)) if self.function.uses[write].usage.contains(Usage::SUBSET) => {
                CopyKind::Insertion
            }
            (None, Some(_)) => CopyKind::Materialization,
            _ if self.session.state::<SavedDestinations>().0.contains(&op.op) => CopyKind::SavedDestination,
            _ if ir.is::<AllocTensorOp>(op.op) => CopyKind::Clone,
            _ => CopyKind::Assembly,
        }
    }
}
