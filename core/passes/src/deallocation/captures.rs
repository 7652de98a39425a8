//! Decides how long a captured or exposed managed buffer lives.
//!
//! The first rule that applies to a capture wins:
//!
//! 1. The program frees the buffer in its defining block, which ends its lifetime; or every exit returns the
//!    allocation, so that the caller resolves the capture.
//! 2. The program may free the buffer through a handle: the allocation is manual.
//! 3. All handles stay within the defining block, or within the region whose entry block that is: the buffer gets an
//!    implicit use after the last of them.
//! 4. The program frees the buffer elsewhere: the allocation is manual.
//! 5. The handles stay within a region in which at most one instance of the allocation is live: its free is deferred
//!    to that region.
//! 6. Otherwise no position for the free is provably right, which is an error.
//!
//! An exposed buffer lives until the last op with unknown effects in the block that exposes it.

use std::cell::{OnceCell, RefCell};

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};
use tenure_bufferization::attribute_names::MANUAL_DEALLOCATION;
use tenure_core::Registry;
use tenure_ir::graph::Graph;
use tenure_ir::{Block, Diagnostic, IdMap, Module, Op, Region, SubtreeSummary, Traits, Type, Value};

use super::deferred_frees::DeferredFree;
use super::managed_buffers::{ManagedBuffers, Memory};
use crate::analysis::alias::indirect_uses::{Destination, IndirectUses, Reach, find_initial_overwrite};
use crate::analysis::alias::summary::SummaryTable;
use crate::analysis::alias::{
    Buffer, BufferAliases, Capture, CaptureKind, Escapes, FunctionSummaries, Origins, has_sequential_regions,
};
use crate::analysis::call_graph::{CallGraph, referenced_symbols};
use crate::analysis::cfg::LoopForest;

/// The outcome of [`resolve_captures`].
#[derive(Default)]
pub(super) struct CaptureResolution {
    pub(super) implicit_uses: Vec<(Buffer, Op)>,
    pub(super) manual_allocations: EntitySet<Buffer>,
    pub(super) deferred_allocations: EntitySet<Buffer>,
    pub(super) deferred_frees: Vec<DeferredFree>,
    /// The returned values that may be handles of a buffer which the function frees.
    pub(super) copied_at_return: Vec<Buffer>,
    pub(super) error: Option<Diagnostic>,
}

/// Facts about the whole module, each computed when a capture first needs it.
#[derive(Default)]
pub(crate) struct ModuleFacts {
    loaded_and_freed: OnceCell<FxHashSet<(Type, LoadSource)>>,
    global_users: OnceCell<FxHashMap<Op, Vec<Op>>>,
    confined_globals: RefCell<FxHashMap<(Op, Op), bool>>,
}

/// The memory from which the program loads a buffer that it then frees.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LoadSource {
    Global(Op),
    /// A container that the freeing function allocates.
    LocalContainer,
    Unknown,
}

impl ModuleFacts {
    /// Whether some function may load one of the handles in `reach` and free it. The buffer has this `element` type.
    fn may_free_handle(&self, ir: &Module, registry: &Registry, element: Type, reach: &Reach) -> bool {
        let sources = self.loaded_and_freed.get_or_init(|| find_freed_loads(ir, registry));
        let is_freed_from = |source| sources.contains(&(element, source));
        is_freed_from(LoadSource::Unknown)
            || reach.destinations.iter().any(|&destination| match destination {
                Destination::Global(global) => is_freed_from(LoadSource::Global(global)),
                // If a loaded buffer is returned, every source is unknown.
                Destination::Result(_) => false,
                // Such a container may be any global, or belong to a caller.
                _ => sources.iter().any(|&(freed_element, _)| freed_element == element),
            })
    }

    /// Whether nothing reads what a call of `function` leaves in `global`: the global is private, only that function
    /// and its callees access it, and each call overwrites it first.
    pub(crate) fn is_confined(&self, ir: &Module, table: &SummaryTable, global: Op, function: Op) -> bool {
        *self.confined_globals.borrow_mut().entry((global, function)).or_insert_with(|| {
            let users = self.global_users.get_or_init(|| find_global_users(ir)).get(&global);
            !ir.is_public(global)
                && !table.call_graph.may_reenter(function)
                && are_only_called_from(ir, &table.call_graph, users.map_or(&[], Vec::as_slice), function)
                && find_initial_overwrite(ir, table, function, global).is_some()
        })
    }
}

/// The element type and the source of each buffer that a function loads from memory and frees.
fn find_freed_loads(ir: &Module, registry: &Registry) -> FxHashSet<(Type, LoadSource)> {
    let summaries = FunctionSummaries::default();
    let mut symbols = tenure_ir::SymbolTables::default();
    let mut loads = FxHashSet::default();
    // A handle moves between containers if it is loaded and captured again, or if a container is copied.
    let is_container =
        |&&value: &&Value| ir.is_memref(value) && ir.ty(value).element_or_self(ir.ctx()).is_memref(ir.ctx());
    let mut moves_handles =
        ir.walk(ir.root()).any(|op| ir.operands(op).iter().filter(is_container).count() > 1);
    // The result of a call is a loaded buffer only if some function returns one. Otherwise it is a global.
    let mut returns_loaded_buffer = false;
    let mut freed_result_elements = Vec::new();
    for function in ir.functions(ir.root()) {
        if ir.function_entry(function).is_none() {
            continue;
        }
        let aliases = summaries.analyze(ir, registry, function);
        let globals = FxHashSet::from_iter(aliases.mutable_globals().iter().map(|&(buffer, _)| buffer));
        for buffer in aliases.buffers() {
            if aliases.own_origins(buffer) != Origins::OUTSIDE | Origins::MUTABLE || globals.contains(&buffer)
            {
                continue;
            }
            let value = aliases.value(buffer);
            let element = ir.ty(value).element_or_self(ir.ctx());
            let escapes = aliases.derived_escapes(buffer);
            let call = ir.defining_op(value).filter(|&op| ir.has_any_trait(op, Traits::CALL));
            let callee = call.and_then(|call| symbols.callee(ir, call));
            if callee.is_some_and(|callee| ir.function_entry(callee).is_some()) {
                if escapes.contains(Escapes::FREED) {
                    freed_result_elements.push(element);
                }
                continue;
            }
            moves_handles |= escapes.contains(Escapes::CAPTURED);
            returns_loaded_buffer |= escapes.contains(Escapes::RETURNED);
            if escapes.contains(Escapes::FREED) {
                loads
                    .insert((element, find_load_source(ir, &aliases, buffer).unwrap_or(LoadSource::Unknown)));
            }
        }
    }
    if returns_loaded_buffer {
        loads.extend(freed_result_elements.into_iter().map(|element| (element, LoadSource::Unknown)));
    }
    // A caller may capture a returned handle.
    if moves_handles || returns_loaded_buffer {
        return loads.into_iter().map(|(element, _)| (element, LoadSource::Unknown)).collect();
    }
    loads
}

fn find_load_source(ir: &Module, aliases: &BufferAliases, loaded: Buffer) -> Option<LoadSource> {
    let load = ir.defining_op(aliases.value(loaded))?;
    let mut memrefs = ir.operands(load).iter().filter(|&&operand| ir.is_memref(operand));
    let container = aliases.base_of(*memrefs.next()?)?;
    if memrefs.next().is_some() || ir.has_any_trait(load, Traits::CALL) {
        return None;
    }
    if let Some(&(_, global)) = aliases.mutable_globals().iter().find(|&&(buffer, _)| buffer == container) {
        return Some(LoadSource::Global(global));
    }
    let is_local =
        aliases.origins(container) == Origins::HEAP || aliases.origins(container) == Origins::STACK;
    is_local.then_some(LoadSource::LocalContainer)
}

/// The functions that reference each symbol.
fn find_global_users(ir: &Module) -> FxHashMap<Op, Vec<Op>> {
    let mut symbols = tenure_ir::SymbolTables::default();
    let mut users = FxHashMap::<Op, Vec<Op>>::default();
    for op in ir.walk_containing(ir.root(), SubtreeSummary::SYMBOL_USES) {
        for symbol in referenced_symbols(ir, op, &mut symbols)
            .filter(|&symbol| !ir.has_any_trait(symbol, Traits::FUNCTION))
        {
            users.entry(symbol).or_default().push(CallGraph::find_caller(ir, op));
        }
    }
    users
}

/// Whether every chain of calls to one of `functions` passes through `dominator`.
fn are_only_called_from(ir: &Module, call_graph: &CallGraph, functions: &[Op], dominator: Op) -> bool {
    let mut visited = FxHashSet::from_iter([dominator]);
    let mut worklist = functions.to_vec();
    while let Some(function) = worklist.pop() {
        if !visited.insert(function) {
            continue;
        }
        if call_graph.has_unknown_callers(ir, function) {
            return false;
        }
        worklist.extend(call_graph.call_sites(function).iter().map(|&call| CallGraph::find_caller(ir, call)));
    }
    true
}

/// Applies the rules to all captures of tracked buffers.
pub(super) fn resolve_captures(
    ir: &Module,
    registry: &Registry,
    module: &ModuleFacts,
    table: &SummaryTable,
    managed: &ManagedBuffers,
    indirect_uses: &IndirectUses,
) -> CaptureResolution {
    let aliases = &managed.aliases;
    let mut resolver = CaptureResolver {
        ir,
        registry,
        module,
        table,
        function: managed.function,
        aliases,
        indirect_uses,
        last_unknown_ops: IdMap::default(),
        loop_forests: IdMap::default(),
        final_ops: IdMap::default(),
        live_throughout: EntitySet::new(),
        unresolved: FxHashMap::default(),
        resolution: CaptureResolution::default(),
    };
    let mut resolved = find_always_returned(ir, managed);
    for &(free, buffer) in aliases.frees() {
        let base = aliases.base(buffer);
        if ir.parent_block(free) == Some(aliases.definition(ir, base).0) {
            resolved.insert(base);
        }
    }
    for (index, capture) in aliases.capturing_uses().iter().enumerate() {
        let base = aliases.base(capture.buffer);
        if managed.is_tracked(base) && !resolved.contains(base) {
            resolver.resolve_capture(index, capture);
        }
    }
    if !resolver.unresolved.is_empty() {
        let unresolved = aliases.min_over_derived(|buffer| resolver.unresolved.get(&buffer).copied());
        for buffer in aliases.buffers().filter(|&buffer| managed.is_managed_allocation(buffer)) {
            if let Some(capture) = unresolved[buffer] {
                resolver.resolve_allocation(buffer, capture);
            }
        }
    }
    resolver.reject_observable_copy();
    resolver.resolution
}

/// The managed allocations that every exit of the function passes to the caller.
fn find_always_returned(ir: &Module, managed: &ManagedBuffers) -> EntitySet<Buffer> {
    let result_types = &ir.function_type(managed.function).results;
    let exits = Vec::from_iter(ir.exits(ir.regions(managed.function)[0]));
    let mut returned = EntitySet::new();
    for index in (0..result_types.len()).filter(|&index| result_types[index].is_memref(ir.ctx())) {
        let mut bases = exits.iter().map(|&exit| managed.aliases.base_of(*ir.operands(exit).get(index)?));
        if let Some(Some(base)) = bases.next()
            && managed.is_managed_allocation(base)
            && managed.memory(base) == Memory::MANAGED
            && bases.all(|other| other == Some(base))
        {
            returned.insert(base);
        }
    }
    returned
}

/// A capture that the lifetime of its base cannot cover. The order is that of precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unresolved {
    FreedThroughHandle,
    OutlivesDefinition(Op),
}

struct CaptureResolver<'a, 'c> {
    ir: &'a Module<'c>,
    registry: &'a Registry,
    module: &'a ModuleFacts,
    table: &'a SummaryTable,
    function: Op,
    aliases: &'a BufferAliases,
    indirect_uses: &'a IndirectUses,
    last_unknown_ops: IdMap<Block, Option<Op>>,
    loop_forests: IdMap<Region, LoopForest>,
    final_ops: IdMap<Region, Vec<Op>>,
    /// The bases that already have an implicit use at each final op of their region.
    live_throughout: EntitySet<Buffer>,
    unresolved: FxHashMap<Buffer, Unresolved>,
    resolution: CaptureResolution,
}

impl CaptureResolver<'_, '_> {
    fn resolve_capture(&mut self, index: usize, capture: &Capture) {
        let ir = self.ir;
        let base = self.aliases.base(capture.buffer);
        let (block, region) = self.aliases.definition(ir, base);
        if capture.kind == CaptureKind::Exposed {
            let op = find_ancestor_in_region(ir, capture.op, region);
            let last = op.map(|op| self.extend_past_unknown_effects(op));
            self.resolution.implicit_uses.extend(last.map(|last| (base, last)));
            return;
        }
        let reach = self.indirect_uses.of_capture(index);
        let element = ir.ty(self.aliases.value(capture.buffer)).element_or_self(ir.ctx());
        let leaves_function = reach.crosses_call || !reach.destinations.is_empty();
        if reach.is_freed
            || reach.is_carried
                && leaves_function
                && self.module.may_free_handle(ir, self.registry, element, reach)
        {
            self.unresolved.insert(base, Unresolved::FreedThroughHandle);
            return;
        }
        let escapes = self.find_escape(reach).is_some();
        if !escapes && let Some(last) = self.find_last_op(block, reach) {
            self.resolution.implicit_uses.push((base, last));
        } else if !escapes && ir.entry_block(region) == Some(block) && self.region_contains(region, reach) {
            let final_ops = self.final_ops.get_or_insert_with(region, || find_final_ops(ir, region));
            if self.live_throughout.insert(base) {
                self.resolution.implicit_uses.extend(final_ops.iter().map(|&op| (base, op)));
            }
        } else {
            self.unresolved.entry(base).or_insert(Unresolved::OutlivesDefinition(capture.op));
            return;
        }
        self.copy_returned_handles(reach);
    }

    fn resolve_allocation(&mut self, allocation: Buffer, unresolved: Unresolved) {
        let ir = self.ir;
        let capture = match unresolved {
            Unresolved::OutlivesDefinition(capture)
                if !self.aliases.derived_escapes(allocation).contains(Escapes::FREED) =>
            {
                capture
            }
            _ => {
                self.resolution.manual_allocations.insert(allocation);
                return;
            }
        };
        let op =
            ir.defining_op(self.aliases.value(allocation)).expect("a managed allocation is an op result");
        match self.defer_free(op, allocation) {
            Ok(deferred) => {
                log::debug!("deferring the free of a captured '{}' to an enclosing region", ir.name(op));
                self.resolution.deferred_allocations.insert(allocation);
                self.resolution.deferred_frees.push(deferred);
            }
            Err(cause) => {
                let message = format!(
                    "allocates a buffer that cannot be freed automatically: {cause}; \
                     free it in the program and mark the allocation with '{MANUAL_DEALLOCATION}'"
                );
                let error =
                    ir.error(op, message).with_note(ir.location(capture), "the buffer is captured here");
                self.resolution.error.get_or_insert(error);
            }
        }
    }

    /// Finds the innermost region that contains all aliases and handles of `allocation`, or says why none will do.
    fn defer_free(&mut self, allocation_op: Op, allocation: Buffer) -> Result<DeferredFree, &'static str> {
        let ir = self.ir;
        let reach = self.indirect_uses.of_class(self.aliases.class(allocation));
        if let Some(cause) = self.find_escape(reach) {
            return Err(cause);
        }
        if self.aliases.own_origins(allocation) != Origins::HEAP || self.aliases.sources(allocation).len() > 0
        {
            return Err(
                "it is captured beyond its block, and whether it is a new allocation is decided at run time",
            );
        }
        let mut op = allocation_op;
        loop {
            let block = ir.parent_block(op).expect("an op of a function is in a block");
            let region = ir.block_region(block).expect("a block of a function is in a region");
            let parent = ir.region_owner(region).expect("a region of a function is in an op");
            if let Some(last_use) = self.find_last_op(block, reach) {
                self.copy_returned_handles(reach);
                return Ok(DeferredFree { allocation, region, last_use: Some(last_use), is_repeated: false });
            }
            let is_repeated = self.is_in_loop(region, block);
            if self.region_contains(region, reach) && !(is_repeated && reach.is_carried) {
                self.copy_returned_handles(reach);
                return Ok(DeferredFree { allocation, region, last_use: None, is_repeated });
            }
            if is_repeated || ir.has_inter_region_edge(parent) {
                return Err("it is captured beyond the loop iteration that allocates it");
            }
            if !has_sequential_regions(ir, parent) {
                return Err("it is captured beyond a parallel or unknown region that allocates it");
            }
            op = parent;
        }
    }

    /// Why a handle outlives the call of the function, if one does.
    fn find_escape(&self, reach: &Reach) -> Option<&'static str> {
        let ir = self.ir;
        let result_types = &ir.function_type(self.function).results;
        reach.destinations.iter().find_map(|&destination| match destination {
            Destination::Result(index)
                if result_types.get(index).is_some_and(|ty| ty.is_memref(ir.ctx())) =>
            {
                None
            }
            Destination::Global(global) if self.module.is_confined(ir, self.table, global, self.function) => {
                None
            }
            Destination::Result(_) | Destination::ResultContents(_) => {
                Some("a result of the function may refer to it")
            }
            Destination::ArgumentContents(_) => {
                Some("an argument of the function may refer to it after the return")
            }
            Destination::Global(_) => Some("a global may refer to it after the function returns"),
            Destination::UnknownMemory => Some("memory outside the function may refer to it"),
        })
    }

    fn copy_returned_handles(&mut self, reach: &Reach) {
        let ir = self.ir;
        for &destination in &reach.destinations {
            let Destination::Result(index) = destination else { continue };
            for exit in ir.exits(ir.regions(self.function)[0]) {
                let returned = ir.operands(exit).get(index).and_then(|&value| self.aliases.base_of(value));
                self.resolution.copied_at_return.extend(returned);
            }
        }
    }

    /// A copy at the return is observable if the handle may instead refer to memory that a caller also accesses.
    fn reject_observable_copy(&mut self) {
        if self.resolution.copied_at_return.is_empty()
            || self.table.call_graph.call_sites(self.function).is_empty()
        {
            return;
        }
        for (index, capture) in self.aliases.capturing_uses().iter().enumerate() {
            let may_be_borrowed =
                self.aliases.origins(capture.buffer).intersects(Origins::ARGUMENT | Origins::MUTABLE);
            if capture.kind == CaptureKind::Exposed || !may_be_borrowed {
                continue;
            }
            let destinations = &self.indirect_uses.of_capture(index).destinations;
            if destinations.iter().any(|destination| matches!(destination, Destination::Result(_))) {
                let message = format!(
                    "captures a buffer of the caller, and the function may return either it or one that it must free; \
                     free that one in the program and mark its allocation with '{MANUAL_DEALLOCATION}'"
                );
                self.resolution.error.get_or_insert(self.ir.error(capture.op, message));
                return;
            }
        }
    }

    /// The last op of `block` that may use a handle; `None` unless the block contains `reach`.
    fn find_last_op(&mut self, block: Block, reach: &Reach) -> Option<Op> {
        let ir = self.ir;
        let region = ir.block_region(block)?;
        let contains = if ir.blocks(region).len() == 1 {
            self.region_contains(region, reach)
        } else {
            self.indirect_uses.contains(ir, ir.first_op(block)?, ir.last_op(block)?, reach)
        };
        let last = ir.ancestor_in(self.indirect_uses.op_at(reach.last), block).filter(|_| contains)?;
        Some(if reach.is_exposed { self.extend_past_unknown_effects(last) } else { last })
    }

    fn region_contains(&self, region: Region, reach: &Reach) -> bool {
        let ir = self.ir;
        let first = ir.blocks(region).first().and_then(|&block| ir.first_op(block));
        let last = ir.blocks(region).last().and_then(|&block| ir.last_op(block));
        ir.region_owner(region) == Some(self.function)
            || first
                .zip(last)
                .is_some_and(|(first, last)| self.indirect_uses.contains(ir, first, last, reach))
    }

    /// The later of `op` and the last op of its block that has unknown effects.
    fn extend_past_unknown_effects(&mut self, op: Op) -> Op {
        let ir = self.ir;
        let block = ir.parent_block(op).expect("an op of a function is in a block");
        let find_last = || ir.ops_reversed(block).find(|&op| ir.effect_kinds(op).is_all());
        match *self.last_unknown_ops.get_or_insert_with(block, find_last) {
            Some(last) if last != op && ir.is_before(op, last) => last,
            _ => op,
        }
    }

    fn is_in_loop(&mut self, region: Region, block: Block) -> bool {
        let ir = self.ir;
        let forest =
            self.loop_forests.get_or_insert_with(region, || LoopForest::new(Graph::of_region(ir, region)));
        forest.is_in_loop(ir.block_position(block))
    }
}

/// The exits of `region`, and the terminators of the blocks that lead to no exit, such as traps and endless loops.
fn find_final_ops(ir: &Module, region: Region) -> Vec<Op> {
    let blocks = ir.blocks(region);
    let exits = (0..blocks.len()).filter(|&position| ir.exit(blocks[position]).is_some());
    let returning = FxHashSet::from_iter(Graph::of_region(ir, region).reversed().reverse_postorder(exits));
    let non_returning = (0..blocks.len()).filter(|position| !returning.contains(position));
    ir.exits(region).chain(non_returning.filter_map(|position| ir.last_op(blocks[position]))).collect()
}

/// `op` or its ancestor that is directly in `region`.
pub(super) fn find_ancestor_in_region(ir: &Module, op: Op, region: Region) -> Option<Op> {
    std::iter::once(op).chain(ir.ancestors(op)).find(|&op| ir.parent_region(op) == Some(region))
}
