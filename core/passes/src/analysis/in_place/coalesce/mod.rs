//! Coalescing: the forward scan that decides each write.
//!
//! Every tensor gets a [`BufferAssignment`]: an alias class, and a memory region within it. A class lists its
//! members that may still be live, so a write visits only those and never enumerates pairs.
//!
//! Invariant: while a tensor is live, the part of its region that is still read holds its elements.

mod alias_classes;
mod conflicts;
mod external_memory;
mod interference;
mod loop_stack;
mod phis;
mod summarize;

pub(crate) use alias_classes::AliasClass;
use alias_classes::AliasClasses;
use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use external_memory::ExternalMemory;
use interference::Fuel;
use loop_stack::LoopStack;
use phis::LoopCarriedValue;
use rustc_hash::FxHashMap;
use tenure_core::Usage;
use tenure_ir::{IdMap, Mixed, Module, Result, Slice, Use};

use super::context::BufferizationContext;
use super::decision::{Cause, Decision};
use super::function_summary::FunctionSummary;
use super::linear_ir::{Inst, LinearFunction, OpId, ProgramPoint, UseId, ValueId, ValueOrigin};
use super::memory_region::{MemoryRegion, MemoryRegions};
use super::memref_aliasing::MemrefAliasing;

/// Why a value is split from its source.
#[derive(Clone, Copy)]
pub(crate) enum SplitCause {
    /// Splitting avoids a copy with this cause.
    Conflict(Cause),
    /// An earlier scan found the value to be a snapshot.
    Snapshot,
}

/// The decisions for one function.
#[derive(Default)]
pub(crate) struct InPlaceDecisions {
    pub uses: SecondaryMap<UseId, Decision>,
    /// The copying writes whose source is already stored at their destination.
    pub redundant_copies: EntitySet<UseId>,
    /// The values that are copied at their definition, because a write to external memory or a parallel insertion
    /// overwrites their memory while they are live.
    pub snapshots: EntitySet<ValueId>,
    /// The values that were known before the scan to be copied at their definition, and so have their own buffers.
    pub split_values: FxHashMap<ValueId, SplitCause>,
    /// The ops that would need a buffer although their results are unused. They are erased instead.
    pub dead_ops: EntitySet<OpId>,
    /// For a write that is not in place, the live value that it interferes with.
    pub interfering_values: FxHashMap<UseId, ValueId>,
    pub classes: PrimaryMap<ValueId, AliasClass>,
}

impl InPlaceDecisions {
    pub(crate) fn is_copied_at_definition(&self, value: ValueId) -> bool {
        self.snapshots.contains(value) || self.split_values.contains_key(&value)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    struct BufferFlags: u8 {
        const READ_ONLY = 1;
        /// Carried by a loop that only borrows it, so that it must not be written either.
        const BORROWED = 1 << 1;
        /// May be a mutable global, or a memref that other ops may write.
        const VOLATILE = 1 << 2;
        /// Its elements are undefined, so it is live only where a read of them could race with a write.
        const UNDEFINED = 1 << 3;
        /// May be a writable memref.
        const OBSERVABLE = 1 << 4;
    }
}

/// The memory that a tensor is stored in.
#[derive(Clone, Copy, Debug)]
struct BufferAssignment {
    class: AliasClass,
    region: MemoryRegion,
    /// The point at which the oldest buffer that it may be was allocated, or taken over by a loop.
    allocated_at: ProgramPoint,
    /// The start of the latest loop that carried it; zero if none did.
    carried_since: ProgramPoint,
    flags: BufferFlags,
}

/// The assignment of a value that is not yet defined.
impl Default for BufferAssignment {
    fn default() -> Self {
        BufferAssignment {
            class: AliasClass::reserved_value(),
            region: MemoryRegion::reserved_value(),
            allocated_at: 0,
            carried_since: 0,
            flags: BufferFlags::empty(),
        }
    }
}

/// The state of one scan of one function.
pub(super) struct Coalescer<'a, 'c, 'r> {
    ir: &'a Module<'c>,
    context: BufferizationContext<'a>,
    function: &'a LinearFunction,
    regions: &'a mut MemoryRegions<'r>,
    classes: AliasClasses,
    loop_stack: LoopStack<'a>,
    decisions: InPlaceDecisions,
    assignments: SecondaryMap<ValueId, BufferAssignment>,
    /// The new buffers of the uses that are not in place.
    out_of_place_buffers: IdMap<UseId, BufferAssignment>,
    /// The values that stay live until the function ends, and the operand through which each escaped.
    escaped_values: FxHashMap<ValueId, Use>,
    /// The values that loops carry, by their regions.
    carried_values: IdMap<MemoryRegion, LoopCarriedValue>,
    /// For each loop that owns a buffer on entry, in order: its start, and the allocation point of that buffer.
    loop_entries: Vec<(ProgramPoint, ProgramPoint)>,
    external: ExternalMemory,
    /// Present if the function [needs it](super::linear_ir::LinearFunction::memory).
    memref_aliasing: Option<&'a MemrefAliasing>,
    /// The roots of the regions that were written.
    written_roots: EntitySet<MemoryRegion>,
    /// The regions of shared outputs that the current parallel iteration has inserted into.
    parallel_insertions: FxHashMap<AliasClass, Vec<MemoryRegion>>,
    copies_before_write: bool,
    fuel: Fuel,
}

impl<'a, 'c, 'r> Coalescer<'a, 'c, 'r> {
    pub(super) fn new(
        ir: &'a Module<'c>,
        context: BufferizationContext<'a>,
        function: &'a LinearFunction,
        regions: &'a mut MemoryRegions<'r>,
        memref_aliasing: Option<&'a MemrefAliasing>,
        split_values: FxHashMap<ValueId, SplitCause>,
    ) -> Self {
        let options = context.options;
        let is_unanalyzed =
            options.unanalyzed_functions.iter().any(|name| ir.symbol_name(function.owner) == Some(name));
        regions.clear();
        Coalescer {
            ir,
            context,
            function,
            regions,
            classes: AliasClasses::default(),
            loop_stack: LoopStack::new(function),
            decisions: InPlaceDecisions { split_values, ..InPlaceDecisions::default() },
            assignments: tenure_ir::side_table(function.values.len()),
            out_of_place_buffers: IdMap::default(),
            escaped_values: FxHashMap::default(),
            carried_values: IdMap::default(),
            loop_entries: Vec::new(),
            external: ExternalMemory::default(),
            memref_aliasing,
            written_roots: EntitySet::new(),
            parallel_insertions: FxHashMap::default(),
            copies_before_write: options.copy_before_write || is_unanalyzed,
            fuel: Fuel::new(),
        }
    }

    pub(super) fn run(mut self) -> Result<(InPlaceDecisions, Option<FunctionSummary>)> {
        let function = self.function;
        for &value in &function.live_ins {
            self.define_value(value);
        }
        for (point, &inst) in (0..).zip(&function.insts) {
            let parallel_start = self.loop_stack.parallel_loop_start();
            self.loop_stack.advance(point, inst);
            match inst {
                Inst::BeginOp(id) => {
                    let op = &function.ops[id];
                    self.decide_operands(id)?;
                    if let Some(target) = op.store_target {
                        self.visit_store(op, target);
                    }
                    let defined_values = if op.shared_outs.is_empty() { op.results } else { op.shared_outs };
                    for value in defined_values.iter() {
                        self.define_value(value);
                    }
                }
                Inst::EndOp(id) if !function.ops[id].shared_outs.is_empty() => {
                    for value in function.ops[id].results.iter() {
                        self.define_value(value);
                    }
                }
                Inst::LeaveLoop if self.loop_stack.parallel_loop_start() != parallel_start => {
                    self.parallel_insertions = FxHashMap::default();
                }
                Inst::StoreAnyGlobal => self.visit_store_to_any_global(),
                Inst::WriteMemory(op) => self.visit_memory_write(op),
                Inst::Transfer(transfer) => self.visit_transfer(transfer),
                Inst::Join(join) => self.visit_join(join),
                _ => {}
            }
        }
        self.snapshot_returned_loads();
        let summary = function.exit.map(|_| self.summarize());
        self.decisions.classes = function.values.keys().map(|value| self.find_class(value)).collect();
        Ok((self.decisions, summary))
    }

    fn define_value(&mut self, id: ValueId) {
        let value = &self.function.values[id];
        if self.decisions.split_values.contains_key(&id) {
            let source_flags = value.origin.aliased_use().map(|source| self.operand_buffer(source).flags);
            let buffer = self.add_buffer(id, source_flags.unwrap_or_default() & BufferFlags::UNDEFINED);
            return self.assign_buffer(id, buffer);
        }
        let assignment = match value.origin {
            ValueOrigin::Fresh | ValueOrigin::Phi | ValueOrigin::Argument { is_writable: true } => {
                self.add_buffer(id, BufferFlags::empty())
            }
            ValueOrigin::Undefined => self.add_buffer(id, BufferFlags::UNDEFINED),
            ValueOrigin::ReadOnly | ValueOrigin::Argument { is_writable: false } => {
                self.add_buffer(id, BufferFlags::READ_ONLY)
            }
            ValueOrigin::Global(name) => self.define_global_load(id, name),
            ValueOrigin::Memref { memref, is_writable, is_restrict } => {
                self.define_memref_load(id, memref, is_writable, is_restrict)
            }
            ValueOrigin::Same(source) => self.buffer_after_op(source),
            ValueOrigin::SharedOut(source) => {
                BufferAssignment { allocated_at: value.defined_at, ..self.buffer_after_op(source) }
            }
            ValueOrigin::Reshape(source) => {
                let buffer = self.buffer_after_op(source);
                BufferAssignment { region: self.regions.add_reshape(buffer.region, value.ty), ..buffer }
            }
            ValueOrigin::Slice(source) => {
                let buffer = self.buffer_after_op(source);
                let region = match self.subset(source) {
                    Some(slice) => {
                        if slice.strides.iter().any(|&stride| stride != Mixed::Static(1)) {
                            self.classes.get_mut(buffer.class).has_strided_view = true;
                        }
                        self.regions.add_slice(self.ir, buffer.region, &slice, Some(value.ty))
                    }
                    None => self.regions.add_part(buffer.region, value.ty),
                };
                BufferAssignment { region, ..buffer }
            }
            ValueOrigin::MayAlias(set) => self.merge_may_alias_set(id, set),
        };
        self.assign_buffer(id, assignment);
    }

    fn assign_buffer(&mut self, id: ValueId, assignment: BufferAssignment) {
        self.assignments[id] = assignment;
        let value = &self.function.values[id];
        let is_undefined = assignment.flags.contains(BufferFlags::UNDEFINED);
        if value.has_live_contents && (!is_undefined || value.is_read_in_parallel_region) {
            self.classes.get_mut(assignment.class).members.push(id);
        }
    }

    /// A new buffer with the shape of `value`.
    fn add_buffer(&mut self, value: ValueId, flags: BufferFlags) -> BufferAssignment {
        let value = &self.function.values[value];
        let point = self.loop_stack.point;
        let read_only_value =
            if flags.contains(BufferFlags::READ_ONLY) { value.ir_value.expand() } else { None };
        BufferAssignment {
            class: self.classes.add(point, read_only_value),
            region: self.regions.add_exclusive(value.ty),
            allocated_at: point,
            carried_since: 0,
            flags,
        }
    }

    fn assignment(&self, value: ValueId) -> BufferAssignment {
        let assignment = self.assignments[value];
        assert!(!assignment.class.is_reserved_value(), "the linear form defines each value before its uses");
        assignment
    }

    fn find_class(&mut self, value: ValueId) -> AliasClass {
        self.classes.find(self.assignment(value).class)
    }

    /// The buffer that the op gets for `use_id`.
    fn operand_buffer(&self, use_id: UseId) -> BufferAssignment {
        match self.decisions.uses[use_id] {
            Decision::InPlace => self.assignment(self.function.uses[use_id].value),
            _ => self.out_of_place_buffers[use_id],
        }
    }

    /// The buffer of `use_id` once the op has run.
    fn buffer_after_op(&self, use_id: UseId) -> BufferAssignment {
        let mut buffer = self.operand_buffer(use_id);
        if self.function.uses[use_id].usage.contains(Usage::WRITES) {
            buffer.flags.remove(BufferFlags::UNDEFINED);
        }
        buffer
    }

    fn subset(&self, use_id: UseId) -> Option<Slice> {
        self.function.uses[use_id].subset(self.ir, self.context)
    }
}
