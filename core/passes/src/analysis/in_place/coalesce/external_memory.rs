//! Tensors that are stored in external memory: a mutable global or a memref.
//!
//! Such a *load* aliases that memory. If an op may overwrite it while a value in it is live, the load becomes a
//! *snapshot*: it is copied at its definition.
//!
//! - A global may be written in place between a load and a store that always follows, if no older load is live.
//! - `restrict` promises that memref ops do not change the tensor, so only copies by tensor ops count there.
//! - In a partial run, a memref without `restrict` is the buffer of an earlier run. Only writes through its known
//!   aliases count.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tenure_ir::def::EffectKind;
use tenure_ir::{Ident, Op, Slice, Value};
use tenure_memref::SubViewOp;

use super::{BufferAssignment, BufferFlags, Coalescer};
use crate::analysis::alias::Class;
use crate::analysis::in_place::decision::{Cause, Decision};
use crate::analysis::in_place::linear_ir::{StoreTarget, TensorOp, UseId, ValueId, ValueOrigin};
use crate::analysis::in_place::memory_region::MemoryRegion;

/// If more loads of one storage outlive a write to it, the oldest become snapshots.
const MAX_PENDING_LOADS: usize = 256;
/// How many subviews of subviews are traced.
const MAX_SUBVIEW_DEPTH: usize = 8;

/// A set of external memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Global(Ident),
    AnyGlobal,
    /// An alias class of memrefs, which is `None` outside of functions.
    Memref {
        class: Option<Class>,
        is_restrict: bool,
    },
    /// The memrefs that code outside their class can write.
    SharedMemrefs,
}

/// A write to external memory.
#[derive(Clone, Copy, Default)]
struct ExternalWrite {
    /// The memref that is written, if it is known.
    target: Option<Value>,
    /// The tensor operand that is copied to the whole target.
    source: Option<UseId>,
}

#[derive(Default)]
pub(super) struct ExternalMemory {
    /// The loads that a later write may turn into snapshots.
    pending_loads: FxHashMap<Storage, Vec<ValueId>>,
    /// The globals that have an entry in `pending_loads`, in program order.
    loaded_globals: Vec<Ident>,
    /// For each root region that is a global which may be written in place, the load.
    writable_globals: FxHashMap<MemoryRegion, ValueId>,
}

impl Coalescer<'_, '_, '_> {
    pub(super) fn define_global_load(&mut self, load: ValueId, name: Ident) -> BufferAssignment {
        let is_writable = self.function.memory.overwriting_stores.contains_key(&load)
            && !self.has_live_load(Storage::Global(name))
            && !self.has_live_load(Storage::AnyGlobal);
        let mut buffer = self.add_buffer(load, BufferFlags::READ_ONLY | BufferFlags::VOLATILE);
        if is_writable {
            buffer.flags.remove(BufferFlags::READ_ONLY);
            self.external.writable_globals.insert(buffer.region, load);
        }
        if !self.external.pending_loads.contains_key(&Storage::Global(name)) {
            self.external.loaded_globals.push(name);
        }
        self.add_pending_load(Storage::Global(name), load);
        buffer
    }

    /// Records that `value`, the result of a call, may be stored in any global.
    pub(super) fn add_volatile_result(&mut self, value: ValueId) {
        self.add_pending_load(Storage::AnyGlobal, value);
    }

    /// Whether `buffer` is a global that nothing observes before a store overwrites it.
    pub(super) fn is_unobserved_global(&self, buffer: BufferAssignment) -> bool {
        let load = self.external.writable_globals.get(&self.regions.root(buffer.region));
        load.is_some_and(|load| self.loop_stack.point < self.function.memory.overwriting_stores[load])
    }

    pub(super) fn define_memref_load(
        &mut self,
        load: ValueId,
        memref: Value,
        is_writable: bool,
        is_restrict: bool,
    ) -> BufferAssignment {
        let mut flags = if is_writable { BufferFlags::OBSERVABLE } else { BufferFlags::READ_ONLY };
        if !is_restrict && !self.context.is_partial() {
            flags |= BufferFlags::VOLATILE;
            if !self.is_local_memref(memref) {
                self.add_pending_load(Storage::SharedMemrefs, load);
            }
            if self.is_in_nested_stack_frame(memref) {
                self.decisions.snapshots.insert(load);
            }
        }
        let mut buffer = self.add_buffer(load, flags);
        // An earlier run leaves such a tensor for a shared output. Copying it would race with other iterations.
        let may_be_shared_out =
            !is_restrict && self.context.is_partial() && self.loop_stack.parallel_loop_start().is_some();
        if self.function.memory.needs_memref_aliasing && !may_be_shared_out {
            self.add_pending_load(Storage::Memref { class: self.memref_class(memref), is_restrict }, load);
            let (base, subviews) = self.trace_subviews(memref);
            let root = self.regions.add_exclusive(self.ir.ty(base));
            buffer.region = self.add_subview_regions(root, &subviews);
        }
        buffer
    }

    fn add_pending_load(&mut self, storage: Storage, load: ValueId) {
        self.external.pending_loads.entry(storage).or_default().push(load);
    }

    fn memref_class(&self, memref: Value) -> Option<Class> {
        self.memref_aliasing?.class(memref)
    }

    fn is_local_memref(&self, memref: Value) -> bool {
        self.memref_aliasing.is_some_and(|aliasing| aliasing.is_local(memref))
    }

    /// Whether `memref` may be stack memory that ends before the function does.
    fn is_in_nested_stack_frame(&self, memref: Value) -> bool {
        let Some(aliasing) = self.memref_aliasing else { return true };
        let allocation = self.ir.defining_op(aliasing.base(memref));
        let is_in_function_frame = allocation.is_some_and(|op| {
            self.ir.regions(op).is_empty() && self.ir.parent_op(op) == Some(self.function.owner)
        });
        aliasing.may_be_on_stack(memref) && !is_in_function_frame
    }

    /// The source of the subviews that define `memref`, and those subviews from the innermost on.
    fn trace_subviews(&self, mut memref: Value) -> (Value, SmallVec<Op, 2>) {
        let mut subviews = SmallVec::new();
        while subviews.len() < MAX_SUBVIEW_DEPTH
            && let Some(subview) = self.ir.defined_by::<SubViewOp>(memref)
        {
            subviews.push(subview.0);
            memref = self.ir.operand(subview.0, 0);
        }
        (memref, subviews)
    }

    fn add_subview_regions(&mut self, root: MemoryRegion, subviews: &[Op]) -> MemoryRegion {
        let mut region = root;
        for &subview in subviews.iter().rev() {
            let ty = self.ir.ty(self.ir.result(subview, 0));
            region = self.regions.add_slice(self.ir, region, &Slice::of(self.ir, subview), Some(ty));
        }
        region
    }

    /// Handles an op that copies a tensor to a global or a memref.
    pub(super) fn visit_store(&mut self, op: &TensorOp, target: StoreTarget) {
        let source = op.uses.iter().next();
        match target {
            StoreTarget::Global(name) => {
                for storage in [Storage::Global(name), Storage::AnyGlobal] {
                    self.clobber(storage, ExternalWrite { target: None, source });
                }
            }
            StoreTarget::Memref(memref) => {
                let write = ExternalWrite { target: Some(memref), source };
                self.clobber(Storage::Memref { class: self.memref_class(memref), is_restrict: true }, write);
                self.clobber_memref(memref, write);
            }
        }
    }

    /// Handles a call that may store to any global.
    pub(super) fn visit_store_to_any_global(&mut self) {
        // Merging the lists keeps each call from visiting every global.
        for name in std::mem::take(&mut self.external.loaded_globals) {
            for load in self.external.pending_loads.remove(&Storage::Global(name)).unwrap_or_default() {
                self.add_pending_load(Storage::AnyGlobal, load);
            }
        }
        self.clobber(Storage::AnyGlobal, ExternalWrite::default());
    }

    /// Handles an op that may write or free memrefs.
    pub(super) fn visit_memory_write(&mut self, op: Op) {
        let ir = self.ir;
        let mut targets = SmallVec::<Value, 4>::new();
        let has_known_effects =
            ir.effects_among(op, EffectKind::WRITE | EffectKind::FREE, |effect| targets.extend(effect.on));
        if !has_known_effects {
            targets.extend(ir.operands(op).iter().copied().filter(|&operand| ir.is_memref(operand)));
            self.clobber(Storage::SharedMemrefs, ExternalWrite::default());
        }
        // A free, or an unknown op, reaches more than the view that it is given.
        let is_limited_to_view = has_known_effects && !ir.effect_kinds(op).contains(EffectKind::FREE);
        for memref in targets {
            self.clobber_memref(
                memref,
                ExternalWrite { target: is_limited_to_view.then_some(memref), source: None },
            );
        }
    }

    fn clobber_memref(&mut self, memref: Value, write: ExternalWrite) {
        self.clobber(Storage::Memref { class: self.memref_class(memref), is_restrict: false }, write);
        if !self.is_local_memref(memref) {
            self.clobber(Storage::SharedMemrefs, write);
        }
    }

    fn clobber(&mut self, storage: Storage, write: ExternalWrite) {
        let Some(loads) = self.external.pending_loads.get_mut(&storage) else { return };
        let mut loads = std::mem::take(loads);
        loads.retain(|&load| {
            let checkpoint = self.regions.checkpoint();
            let overlapping_source = self.clobber_load(load, storage, write);
            self.regions.restore(checkpoint);
            if let Some(source) = overlapping_source {
                self.move_out_of_place(source, Cause::NeededBy(self.function.uses[source].operand));
            }
            !self.decisions.snapshots.contains(load) && self.may_be_live(load)
        });
        for load in loads.drain(..loads.len().saturating_sub(MAX_PENDING_LOADS)) {
            self.decisions.snapshots.insert(load);
        }
        self.external.pending_loads.insert(storage, loads);
    }

    /// Makes `load` a snapshot if `write` overwrites elements that are read later. Otherwise returns the source of
    /// `write` if that overlaps its target, and so must be copied first.
    fn clobber_load(&mut self, load: ValueId, storage: Storage, write: ExternalWrite) -> Option<UseId> {
        if self.decisions.snapshots.contains(load) || self.is_allocated_after(write.target, load) {
            return None;
        }
        let buffer = self.assignment(load);
        let class = self.classes.find(buffer.class);
        let exact_region = self.find_written_region(load, storage, write.target);
        let written = exact_region.unwrap_or(self.regions.root(buffer.region));
        let mut overlapping_source = None;
        if let Some(source) = write.source
            && self.decisions.uses[source] == Decision::InPlace
        {
            let source_buffer = self.operand_buffer(source);
            if exact_region.is_some() && self.regions.has_same_elements(source_buffer.region, written) {
                self.decisions.redundant_copies.insert(source);
                return None;
            }
            // A view with as many elements as the load is that load, unless a stride reorders them.
            let overwrites_load = write.target.is_none()
                || (exact_region.is_some() && self.regions.has_same_elements(buffer.region, written));
            let may_be_shifted = !overwrites_load || self.classes.get_mut(class).has_strided_view;
            if may_be_shifted
                && self.classes.find(source_buffer.class) == class
                && self.regions.may_overlap(source_buffer.region, written)
            {
                overlapping_source = Some(source);
            }
        }
        self.fuel.start_query();
        if self.find_later_read(class, written).is_some() {
            log::trace!("the load at point {} is a snapshot", self.function.values[load].defined_at);
            self.decisions.snapshots.insert(load);
            return None;
        }
        overlapping_source
    }

    /// The region of a write to `target`, in terms of the root region of `load`, if that is known.
    fn find_written_region(
        &mut self,
        load: ValueId,
        storage: Storage,
        target: Option<Value>,
    ) -> Option<MemoryRegion> {
        let root = self.regions.root(self.assignment(load).region);
        let ValueOrigin::Memref { memref, .. } = self.function.values[load].origin else {
            return matches!(storage, Storage::Global(_)).then_some(root);
        };
        let (base, subviews) = self.trace_subviews(target?);
        (base == self.trace_subviews(memref).0).then(|| self.add_subview_regions(root, &subviews))
    }

    fn is_allocated_after(&self, memref: Option<Value>, load: ValueId) -> bool {
        let (Some(memref), Some(aliasing)) = (memref, self.memref_aliasing) else { return false };
        let allocation_point = self.function.memory.allocation_points.get(&aliasing.base(memref));
        allocation_point.is_some_and(|&point| point > self.function.values[load].defined_at)
    }

    /// Whether a value in the class of `load` may be live now, or at a join that the scan has not reached.
    fn may_be_live(&mut self, load: ValueId) -> bool {
        let class = self.classes.get_mut(self.assignment(load).class);
        !class.members.is_empty() || (class.was_forwarded && self.loop_stack.has_pending_transfers())
    }

    fn has_live_load(&mut self, storage: Storage) -> bool {
        let load_count = self.external.pending_loads.get(&storage).map_or(0, Vec::len);
        self.fuel.start_query();
        (0..load_count).rev().any(|index| {
            let buffer = self.assignment(self.external.pending_loads[&storage][index]);
            !self.fuel.try_consume() || self.find_later_read(buffer.class, buffer.region).is_some()
        })
    }

    /// Makes snapshots of the loads without `restrict` that outlive the function, unless it owns their memory.
    pub(super) fn snapshot_returned_loads(&mut self) {
        let function = self.function;
        if !function.memory.needs_memref_aliasing || self.context.is_partial() {
            return;
        }
        let returned_classes: FxHashSet<_> =
            function.results().map(|(_, value)| self.find_class(value)).collect();
        let may_return_escaped_buffer = function.exit.is_some() && self.may_retain_escaped_buffers();
        for (load, value) in function.values.iter() {
            let ValueOrigin::Memref { memref, is_restrict: false, .. } = value.origin else { continue };
            let is_owned = self
                .memref_aliasing
                .is_some_and(|aliasing| aliasing.is_local(memref) && !aliasing.may_be_on_stack(memref));
            let class = self.find_class(load);
            let has_escaped =
                may_return_escaped_buffer && self.classes.get_mut(class).escaping_operand.is_some();
            let outlives_function = has_escaped || returned_classes.contains(&class);
            if outlives_function && !is_owned && !self.decisions.split_values.contains_key(&load) {
                self.decisions.snapshots.insert(load);
            }
        }
    }
}
