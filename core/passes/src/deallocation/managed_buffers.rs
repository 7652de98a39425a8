//! Decides which allocations of a function deallocation frees, and which the program frees itself.
//!
//! An allocation is *managed* unless it is *manual*: it has `bufferization.manual_deallocation` or no
//! `AllocationOpInterface`, or the program frees it in a way that cannot be replaced. A value is *tracked* if it may
//! refer to a managed allocation. A tracked value that is its own base is an *owner* and carries an ownership flag.
//!
//! Invariant: the operand of a free is either not tracked, so that the free stays, or refers to no manual allocation.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use tenure_bufferization::attribute_names::MANUAL_DEALLOCATION;
use tenure_core::{AllocationOpInterface, DEFAULT_HEAP, Registry};
use tenure_ir::{Diagnostic, Module, Op, Result, Traits, Value};

use super::captures::{CaptureResolution, ModuleFacts, find_ancestor_in_region, resolve_captures};
use super::deferred_frees::DeferredFree;
use crate::analysis::alias::indirect_uses::IndirectUses;
use crate::analysis::alias::summary::{FunctionSummary, ResultKind, ReturnedMemory, SummaryTable};
use crate::analysis::alias::{Buffer, BufferAliases, Class, Escapes, Origins};
use crate::utils::frees::is_plain_free;

bitflags::bitflags! {
    /// The kinds of memory to which a value may refer.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Memory: u8 {
        /// A managed allocation.
        const MANAGED = 1;
        /// Any other memory.
        const UNMANAGED = 1 << 1;
        /// A manual allocation, or an argument that the function frees.
        const MANUAL = 1 << 2;
        /// Memory that ends with the call and whose ownership cannot be passed to the caller.
        const TRANSIENT = 1 << 3;
    }
}

pub(super) struct ManagedBuffers<'r> {
    pub(super) function: Op,
    pub(super) aliases: BufferAliases,
    indirect_uses: IndirectUses,
    managed_allocations: EntitySet<Buffer>,
    /// Indexed by buffer.
    memory: Vec<Memory>,
    /// For each tracked value, the owner that it keeps live.
    owners: Vec<PackedOption<Buffer>>,
    /// The allocator of each class that has an allocation other than a call.
    allocators: SecondaryMap<Class, Option<&'r dyn AllocationOpInterface>>,
    /// For the representative of each free group, the other allocations of the group.
    free_groups: FxHashMap<Buffer, Vec<Buffer>>,
    /// The ops that an owner must outlast although they do not use it.
    pub(super) implicit_uses: Vec<(Buffer, Op)>,
    pub(super) deferred_frees: Vec<DeferredFree>,
    /// Why the function cannot be deallocated. A summary of a recursive callee that is still growing may cause one.
    error: Option<Diagnostic>,
}

impl<'r> ManagedBuffers<'r> {
    pub(super) fn new(
        ir: &Module,
        registry: &'r Registry,
        module: &ModuleFacts,
        table: &SummaryTable,
        aliases: BufferAliases,
        function: Op,
    ) -> Self {
        let mut managed = ManagedBuffers {
            function,
            indirect_uses: IndirectUses::new(ir, table, &aliases, function),
            aliases,
            managed_allocations: EntitySet::new(),
            memory: Vec::new(),
            owners: Vec::new(),
            allocators: SecondaryMap::new(),
            free_groups: FxHashMap::default(),
            implicit_uses: Vec::new(),
            deferred_frees: Vec::new(),
            error: None,
        };
        let mut resolution = CaptureResolution::default();
        managed.classify(ir, registry, &resolution);
        if !managed.aliases.capturing_uses().is_empty() {
            resolution = resolve_captures(ir, registry, module, table, &managed, &managed.indirect_uses);
            managed.classify(ir, registry, &resolution);
        }
        managed.owners = vec![None.into(); managed.aliases.capacity()];
        for buffer in managed.aliases.buffers() {
            let base = managed.aliases.base(buffer);
            if managed.is_tracked(base) {
                managed.owners[buffer.index()] = base.into();
            }
        }
        managed.implicit_uses = resolution.implicit_uses;
        managed.implicit_uses.retain(|&(buffer, _)| managed.memory[buffer.index()].contains(Memory::MANAGED));
        managed.deferred_frees = resolution.deferred_frees;
        managed.error = managed.error.take().or(resolution.error);
        managed
    }

    pub(super) fn take_error(&mut self) -> Result {
        self.error.take().map_or(Ok(()), Err)
    }

    fn classify(&mut self, ir: &Module, registry: &'r Registry, resolution: &CaptureResolution) {
        let aliases = &self.aliases;
        let models = registry.table::<dyn AllocationOpInterface>();
        let is_marked_manual = |buffer: Buffer| {
            let op = ir.defining_op(aliases.value(buffer));
            let has_no_free = |op| !ir.has_any_trait(op, Traits::CALL) && models.get(ir, op).is_none();
            op.is_none_or(|op| has_no_free(op) || ir.attribute(op, MANUAL_DEALLOCATION).is_some())
                || resolution.manual_allocations.contains(buffer)
        };
        let manual_classes = self.find_manual_classes(ir, is_marked_manual);

        let mut memory = vec![Memory::empty(); aliases.capacity()];
        let mut heaps = SecondaryMap::<Class, Option<&str>>::new();
        self.allocators.clear();
        self.managed_allocations.clear();
        self.error = None;
        for buffer in aliases.buffers() {
            let origins = aliases.own_origins(buffer);
            let class = aliases.class(buffer);
            let own = &mut memory[buffer.index()];
            own.set(Memory::UNMANAGED, !origins.difference(Origins::HEAP).is_empty());
            own.set(Memory::MANUAL, origins.contains(Origins::MANUAL));
            own.set(Memory::TRANSIENT, origins.contains(Origins::STACK));
            if !origins.contains(Origins::HEAP) {
                continue;
            }
            let is_freed_manually =
                aliases.derived_escapes(buffer).contains(Escapes::FREED) && manual_classes.contains(&class);
            if is_freed_manually || is_marked_manual(buffer) {
                *own |= Memory::UNMANAGED | Memory::MANUAL;
                continue;
            }
            let op = ir.defining_op(aliases.value(buffer)).expect("an allocation without an op is manual");
            let model = models.get(ir, op);
            let heap = model.map_or(DEFAULT_HEAP, |model| model.heap());
            if let Some(other) = heaps[class].replace(heap).filter(|&other| other != heap) {
                let message = format!(
                    "allocates from heap '{heap}' a buffer that may alias one from heap '{other}', so no single free suits both"
                );
                self.error.get_or_insert(ir.error(op, message));
            }
            self.allocators[class] = model.or(self.allocators[class]);
            if resolution.deferred_allocations.contains(buffer) {
                *own |= Memory::UNMANAGED | Memory::TRANSIENT;
            } else {
                self.managed_allocations.insert(buffer);
                *own |= Memory::MANAGED;
                own.set(Memory::TRANSIENT, heap != DEFAULT_HEAP);
            }
        }
        self.memory = aliases.propagate_to_derived(memory);
        self.classify_derived(resolution);
    }

    /// The classes with a free that must stay. Since it may free any alias, all frees of the class stay.
    fn find_manual_classes(
        &self,
        ir: &Module,
        is_marked_manual: impl Fn(Buffer) -> bool,
    ) -> FxHashSet<Class> {
        let aliases = &self.aliases;
        let mut classes =
            FxHashSet::from_iter(aliases.freed_by_callees().iter().map(|&buffer| aliases.class(buffer)));
        for &(free, buffer) in aliases.frees() {
            if ir.attribute(free, MANUAL_DEALLOCATION).is_some() || !is_plain_free(ir, free) {
                classes.insert(aliases.class(buffer));
            }
        }
        for buffer in
            aliases.buffers().filter(|&buffer| aliases.derived_escapes(buffer).contains(Escapes::FREED))
        {
            let origins = aliases.own_origins(buffer);
            if origins.contains(Origins::MANUAL)
                || origins.contains(Origins::HEAP) && is_marked_manual(buffer)
            {
                classes.insert(aliases.class(buffer));
            }
        }
        classes
    }

    /// Adds the kinds of memory that depend on which values are tracked.
    fn classify_derived(&mut self, resolution: &CaptureResolution) {
        let aliases = &self.aliases;
        let mut kept_frees = FxHashSet::from_iter(aliases.freed_by_callees().iter().copied());
        kept_frees.extend(
            aliases.frees().iter().map(|&(_, buffer)| buffer).filter(|&buffer| !self.is_tracked(buffer)),
        );
        let mut added =
            Vec::from_iter(resolution.copied_at_return.iter().map(|&buffer| (buffer, Memory::TRANSIENT)));
        let is_freed = if kept_frees.is_empty() {
            SecondaryMap::new()
        } else {
            aliases.min_over_derived(|buffer| kept_frees.contains(&buffer).then_some(()))
        };
        for buffer in aliases.buffers() {
            let origins = aliases.own_origins(buffer);
            if origins.contains(Origins::ARGUMENT) && is_freed[buffer].is_some() {
                added.push((buffer, Memory::MANUAL));
            } else if origins.contains(Origins::UNKNOWN) && self.is_tracked(buffer) {
                added.push((buffer, Memory::TRANSIENT));
            }
        }
        if !added.is_empty() {
            for (buffer, memory) in added {
                self.memory[buffer.index()] |= memory;
            }
            self.memory = aliases.propagate_to_derived(std::mem::take(&mut self.memory));
        }
    }

    /// For each value, a number that it shares with the values that may refer to the same managed allocation.
    pub(super) fn find_alias_components(&self) -> Vec<usize> {
        self.aliases.connected(|buffer| self.is_tracked(buffer))
    }

    /// Makes a *free group* of the alias component of each of `allocations`: one owner that stands for all its values.
    /// The allocations of a component must be in one block.
    pub(super) fn form_free_groups(&mut self, ir: &Module, allocations: &FxHashSet<Op>) {
        if allocations.is_empty() {
            return;
        }
        let components = self.find_alias_components();
        let mut representatives = FxHashMap::default();
        for buffer in self.managed_allocations.iter() {
            if ir.defining_op(self.aliases.value(buffer)).is_some_and(|op| allocations.contains(&op)) {
                let representative = *representatives.entry(components[buffer.index()]).or_insert(buffer);
                let members = self.free_groups.entry(representative).or_default();
                if buffer != representative {
                    members.push(buffer);
                }
            }
        }
        for buffer in self.aliases.buffers() {
            if let Some(&representative) = representatives.get(&components[buffer.index()])
                && self.is_tracked(buffer)
            {
                self.owners[buffer.index()] = representative.into();
                self.memory[buffer.index()] |= Memory::TRANSIENT;
            }
        }
        for (buffer, op) in &mut self.implicit_uses {
            *buffer = self.owners[buffer.index()].expand().unwrap_or(*buffer);
            *op = find_ancestor_in_region(ir, *op, self.aliases.definition(ir, *buffer).1).unwrap_or(*op);
        }
    }

    /// The allocations that are freed together with `buffer`; `None` unless it represents a free group.
    pub(super) fn free_group(&self, buffer: Buffer) -> Option<&[Buffer]> {
        self.free_groups.get(&buffer).map(Vec::as_slice)
    }

    /// The existing frees that the plan replaces.
    pub(super) fn replaced_frees(&self) -> impl Iterator<Item = (Op, Buffer)> {
        self.aliases.frees().iter().copied().filter(|&(_, buffer)| self.is_tracked(buffer))
    }

    /// Erases the replaced frees, except those of captured or exposed buffers. These count as uses until the plan is
    /// emitted, so that no free moves earlier past an access that the analysis cannot see.
    pub(super) fn erase_replaced_frees(&self, ir: &mut Module) {
        for (free, buffer) in self.replaced_frees() {
            if !self.aliases.escapes(buffer).intersects(Escapes::CAPTURED | Escapes::EXPOSED) {
                ir.erase_op(free);
            }
        }
    }

    pub(super) fn memory(&self, buffer: Buffer) -> Memory {
        self.memory[buffer.index()]
    }

    pub(super) fn is_tracked(&self, buffer: Buffer) -> bool {
        self.memory(buffer).contains(Memory::MANAGED)
    }

    pub(super) fn is_managed_allocation(&self, buffer: Buffer) -> bool {
        self.managed_allocations.contains(buffer)
    }

    /// The owner that `value` keeps live, if it is tracked.
    #[inline]
    pub(super) fn get_tracked(&self, ir: &Module, value: Value) -> Option<Buffer> {
        if ir.is_memref(value) { self.owners[self.aliases.buffer(value)?.index()].expand() } else { None }
    }

    /// The buffer of `value`, if it is an owner.
    #[inline]
    pub(super) fn get_owner(&self, ir: &Module, value: Value) -> Option<Buffer> {
        self.get_tracked(ir, value).filter(|&owner| self.aliases.value(owner) == value)
    }

    /// The model that frees `buffer`; `None` if all allocations of its class are calls.
    pub(super) fn allocator(&self, buffer: Buffer) -> Option<&'r dyn AllocationOpInterface> {
        self.allocators[self.aliases.class(buffer)]
    }

    /// The summary that the function has once it is deallocated.
    pub(super) fn infer_summary(&self, ir: &Module, table: &SummaryTable) -> FunctionSummary {
        let aliases = &self.aliases;
        let describe = |buffer| {
            let memory = self.memory(buffer);
            let mut origins = aliases.origins(buffer);
            origins.set(Origins::HEAP, memory.contains(Memory::MANAGED));
            origins.set(Origins::MANUAL, memory.contains(Memory::MANUAL));
            ReturnedMemory { origins, is_copied: memory.contains(Memory::TRANSIENT) }
        };
        let mut summary =
            FunctionSummary::infer(ir, table, self.function, aliases, &self.indirect_uses, describe);
        let arguments = ir.function_entry(self.function).map_or(&[][..], |entry| ir.arguments(entry));
        for (argument, &value) in summary.arguments.iter_mut().zip(arguments) {
            // A replaced free never frees an argument.
            if let Some(buffer) = aliases.buffer(value)
                && !aliases.derived_escapes(buffer).contains(Escapes::CAPTURED)
            {
                argument.is_freed &= self.memory(buffer).contains(Memory::MANUAL);
            }
        }
        for result in &mut summary.results {
            if matches!(result.kind, ResultKind::Owned { .. }) {
                result.origins = Origins::HEAP;
            }
        }
        summary
    }
}
