//! Assigns each allocation of a function a range of its workspace.
//!
//! The function is a *scope*, and so is each parallel loop. The items of a scope are packed by their live intervals
//! and by upper bounds on their sizes. A parallel loop is one item of the enclosing scope, with one copy of its own
//! packing for each iteration. A buffer with `k` [loop-carried aliases](super::carried) gets `k + 1` slots, one of
//! which is always free. All sizes are in units of the workspace's alignment.

use rustc_hash::FxHashSet;
use tenure_arith::{add, mul};
use tenure_core::{IndexOp, Registry};
use tenure_ir::def::EffectKind;
use tenure_ir::{Diagnostic, InsertPoint, Mixed, Module, Op, Result, SecondaryMap, Traits, Value, Values};

use super::address::{LoopDimension, build_free_slot_offset, build_iteration_index};
use super::captures::CaptureLifetimes;
use super::carried::CarriedAliases;
use super::create_workspace_error;
use super::offsets::{MAX_UNITS, assign_offsets};
use super::results::ResultPlan;
use crate::analysis::alias::{Buffer, BufferAliases, Escapes, Origins, has_sequential_regions};
use crate::analysis::live_intervals::{Interval, OpNumbering, compute_live_intervals};
use crate::analysis::symbolic_size::{ArgumentBounds, Size};
use crate::analysis::trip_count::induction_variables;
use crate::buffer_opt::get_default_heap_request;
use crate::memory_planning::arena::{MIN_ALIGNMENT, get_arena_alignment, replace_by_view};
use crate::utils::frees::is_plain_free;
use crate::utils::size_builder::SizeBuilder;

/// The code that selects a slot grows with the square of this.
const MAX_CARRIED_ALIASES: usize = 32;
const UNIT_BYTES: Size = Size::Constant(MIN_ALIGNMENT);

enum WorkspaceItem {
    Buffer { allocation: Op, carried: Values, slot_bytes: Size },
    ParallelLoop { scope_index: usize },
}

struct Scope {
    op: Op,
    parent_index: usize,
    dimensions: Vec<LoopDimension<Size>>,
    items: Vec<WorkspaceItem>,
    /// The live interval and the size in units of each item.
    requests: Vec<(Interval, Size)>,
    byte_offsets: Vec<Size>,
    /// The size of one iteration.
    bytes: Size,
}

impl Scope {
    fn new(op: Op, parent_index: usize) -> Scope {
        Scope {
            op,
            parent_index,
            dimensions: Vec::new(),
            items: Vec::new(),
            requests: Vec::new(),
            byte_offsets: Vec::new(),
            bytes: Size::ZERO,
        }
    }
}

pub(super) struct WorkspaceLayout {
    /// Each scope follows its parent. The first is the function.
    scopes: Vec<Scope>,
    /// The program's own frees of buffers in the workspace.
    frees: Vec<Op>,
}

impl WorkspaceLayout {
    pub(super) fn new<'a, 'c>(
        captures: CaptureLifetimes<'a, 'c>,
        bounds: &mut ArgumentBounds<'a, 'c>,
        results: &ResultPlan,
    ) -> Result<Self> {
        let CaptureLifetimes { ir, registry, numbering, aliases, .. } = captures;
        let mut planner = LayoutPlanner {
            ir,
            registry,
            numbering,
            aliases,
            bounds,
            intervals: compute_live_intervals(ir, numbering, aliases),
            free_times: find_free_times(ir, numbering, aliases),
            captures,
            carried: CarriedAliases::new(ir, numbering, aliases),
            scopes: vec![Scope::new(numbering.function(), 0)],
        };
        let mut buffers = Vec::new();
        let mut scope_index = 0;
        for &op in &numbering.ops()[1..] {
            while !numbering.interval(planner.scopes[scope_index].op).contains(numbering.interval(op)) {
                scope_index = planner.scopes[scope_index].parent_index;
            }
            if allocates_on_heap(ir, op) && !results.replaces(op) {
                buffers.push(planner.add_allocation(scope_index, op)?);
            } else if !ir.regions(op).is_empty() && !has_sequential_regions(ir, op) {
                planner.scopes.push(Scope::new(op, scope_index));
                scope_index = planner.scopes.len() - 1;
            }
        }
        for scope_index in (0..planner.scopes.len()).rev() {
            planner.pack_scope(scope_index)?;
        }
        Ok(WorkspaceLayout { scopes: planner.scopes, frees: find_obsolete_frees(ir, aliases, buffers)? })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.scopes[0].items.is_empty()
    }

    pub(super) fn bytes(&self) -> Size {
        self.scopes[0].bytes
    }

    /// Replaces the allocations by views of `workspace`. Dynamic offsets are computed on entry to the function.
    pub(super) fn apply(self, ir: &mut Module, mut sizes: SizeBuilder, workspace: Value) {
        let function = self.scopes[0].op;
        let Some(first_op) = ir.function_entry(function).and_then(|entry| ir.first_op(entry)) else { return };
        let mut build_size = |ir: &mut Module, size| {
            sizes.build(&mut ir.builder(InsertPoint::Before(first_op), ir.location(function)), size)
        };
        let mut scope_offsets = vec![Mixed::Static(0); self.scopes.len()];
        let mut replacements = Vec::new();
        for (scope_index, scope) in
            self.scopes.iter().enumerate().filter(|(_, scope)| !scope.items.is_empty())
        {
            let mut base = scope_offsets[scope_index];
            if scope_index > 0
                && let Some(body) = ir.entry_block(ir.regions(scope.op)[0])
            {
                let mut dimensions = Vec::new();
                for &LoopDimension { induction_variable, lower, step, max_trip_count } in &scope.dimensions {
                    dimensions.push(LoopDimension {
                        induction_variable,
                        lower,
                        step,
                        max_trip_count: build_size(ir, max_trip_count),
                    });
                }
                let iteration_bytes = build_size(ir, scope.bytes);
                let b = &mut ir.builder(InsertPoint::Start(body), ir.location(scope.op));
                let iteration = build_iteration_index(b, &dimensions);
                let distance = mul(b, iteration, iteration_bytes);
                base = add(b, base, distance);
            }
            for (item, &offset) in scope.items.iter().zip(&scope.byte_offsets) {
                let offset = build_size(ir, offset);
                match item {
                    &WorkspaceItem::ParallelLoop { scope_index } => {
                        scope_offsets[scope_index] =
                            add(&mut ir.before(self.scopes[scope_index].op), base, offset);
                    }
                    WorkspaceItem::Buffer { allocation, carried, slot_bytes } => {
                        let slot_bytes =
                            if carried.is_empty() { Mixed::Static(0) } else { build_size(ir, *slot_bytes) };
                        let b = &mut ir.before(*allocation);
                        let first_offset = add(b, base, offset);
                        replacements.push((*allocation, first_offset, slot_bytes, carried));
                    }
                }
            }
        }
        // `first_op` may be an allocation, so nothing is erased until all sizes are built.
        for (allocation, first_offset, slot_bytes, carried) in replacements {
            let offset = build_free_slot_offset(
                &mut ir.before(allocation),
                workspace,
                first_offset,
                slot_bytes,
                carried,
            );
            replace_by_view(ir, allocation, workspace, offset);
        }
        for free in self.frees {
            ir.erase_op(free);
        }
    }
}

struct LayoutPlanner<'p, 'a, 'c> {
    ir: &'a Module<'c>,
    registry: &'a Registry,
    numbering: &'a OpNumbering,
    aliases: &'a BufferAliases,
    bounds: &'p mut ArgumentBounds<'a, 'c>,
    intervals: SecondaryMap<Buffer, Interval>,
    free_times: SecondaryMap<Buffer, Option<u32>>,
    captures: CaptureLifetimes<'a, 'c>,
    carried: CarriedAliases<'a, 'c>,
    scopes: Vec<Scope>,
}

impl LayoutPlanner<'_, '_, '_> {
    fn add_allocation(&mut self, scope_index: usize, op: Op) -> Result<Buffer> {
        let ir = self.ir;
        let (buffer, slot_units) = self.get_slot_units(op)?;
        let interval = self.get_live_interval(op, buffer)?;
        if !self.numbering.interval(self.scopes[scope_index].op).contains(interval) {
            return Err(create_workspace_error(
                ir,
                op,
                "the buffer outlives the parallel iteration that allocates it",
            ));
        }
        let carried =
            self.carried.find_aliases(op, self.aliases.class(buffer), interval.start, MAX_CARRIED_ALIASES);
        let Some(carried) = carried else {
            let cause = format!("more than {MAX_CARRIED_ALIASES} loop-carried values may alias the buffer");
            return Err(create_workspace_error(ir, op, &cause));
        };
        let algebra = &mut self.bounds.sizes.algebra;
        let units = algebra.mul(slot_units, Size::Constant(carried.len() as i64 + 1));
        let item = WorkspaceItem::Buffer {
            allocation: op,
            carried,
            slot_bytes: algebra.mul(slot_units, UNIT_BYTES),
        };
        self.add_item(scope_index, op, item, interval, units)?;
        Ok(buffer)
    }

    /// The buffer that `op` allocates, and an upper bound on its size.
    fn get_slot_units(&mut self, op: Op) -> Result<(Buffer, Size)> {
        let ir = self.ir;
        let create_error = |cause| create_workspace_error(ir, op, cause);
        let request = get_default_heap_request(ir, self.registry, op);
        let request = request
            .ok_or_else(|| create_error("only a plain allocation from the default heap can be replaced"))?;
        let value = ir.result(op, 0);
        let element_bytes = ir.ty(value).element_or_self(ir.ctx()).byte_size(ir.ctx());
        let (Some(buffer), Some(element_bytes), Some(MIN_ALIGNMENT), None) = (
            self.aliases.buffer(value),
            element_bytes,
            get_arena_alignment(ir, op, &request),
            ir.ty(value).memory_space(ir.ctx()),
        ) else {
            return Err(create_error(
                "the buffer has a layout, a memory space, or an alignment above 64 bytes",
            ));
        };
        let element_count = self.bounds.get_max_element_count(value);
        let element_count =
            element_count.map_err(|cause| create_unbounded_error(ir, op, "the size of the buffer", cause))?;
        let algebra = &mut self.bounds.sizes.algebra;
        let bytes = algebra.mul(element_count, Size::Constant(element_bytes));
        if ir.ty(value).has_static_shape(ir.ctx()) && bytes.as_constant().is_none() {
            return Err(create_error("the size of the buffer overflows"));
        }
        Ok((buffer, algebra.apply(IndexOp::CeilDiv, bytes, UNIT_BYTES)))
    }

    /// SSA uses do not bound the accesses to a buffer that escapes. It is live until its free, if it has one.
    fn get_live_interval(&mut self, op: Op, buffer: Buffer) -> Result<Interval> {
        let ir = self.ir;
        let mut interval = self.intervals[buffer];
        let escapes = self.aliases.derived_escapes(buffer);
        if !escapes.intersects(Escapes::CAPTURED | Escapes::EXPOSED) {
            return Ok(interval);
        }
        if let Some(free_time) = self.free_times[buffer] {
            return Ok(Interval { start: interval.start, end: interval.end.max(free_time) });
        }
        if escapes.contains(Escapes::CAPTURED) {
            let accesses = self.captures.find_interval(op, self.aliases.class(buffer));
            interval = interval.hull(accesses.map_err(|cause| create_workspace_error(ir, op, cause))?);
        }
        // An external function may use the buffer until the end of the block that contains all its aliases.
        if escapes.contains(Escapes::EXPOSED) || self.captures.is_handle_exposed(self.aliases.class(buffer)) {
            let ops =
                std::iter::once(op).chain(ir.ancestors(op)).take_while(|&op| op != self.numbering.function());
            let mut ends =
                ops.filter_map(|op| Some(self.numbering.block_interval(ir, ir.parent_block(op)?).end));
            interval.end = ends.find(|&end| end >= interval.end).unwrap_or(interval.end);
        }
        Ok(interval)
    }

    fn add_item(
        &mut self,
        scope_index: usize,
        op: Op,
        item: WorkspaceItem,
        interval: Interval,
        units: Size,
    ) -> Result {
        self.check_size(op, units)?;
        self.scopes[scope_index].items.push(item);
        self.scopes[scope_index].requests.push((interval, units));
        Ok(())
    }

    fn check_size(&self, op: Op, units: Size) -> Result {
        if units.as_constant().is_some_and(|units| units > MAX_UNITS) {
            let cause = format!("it needs more than {} bytes", MAX_UNITS * MIN_ALIGNMENT);
            return Err(create_workspace_error(self.ir, op, &cause));
        }
        Ok(())
    }

    /// Packs a scope whose nested scopes are packed, and adds it to its parent.
    fn pack_scope(&mut self, scope_index: usize) -> Result {
        let scope = &mut self.scopes[scope_index];
        if scope.items.is_empty() {
            return Ok(());
        }
        let algebra = &mut self.bounds.sizes.algebra;
        let (offsets, mut units) = assign_offsets(algebra, &scope.requests);
        scope.byte_offsets = offsets.into_iter().map(|offset| algebra.mul(offset, UNIT_BYTES)).collect();
        scope.bytes = algebra.mul(units, UNIT_BYTES);
        let op = scope.op;
        if scope_index == 0 {
            return self.check_size(op, units);
        }
        let dimensions = self.get_loop_dimensions(op)?;
        for dimension in &dimensions {
            units = self.bounds.sizes.algebra.mul(units, dimension.max_trip_count);
        }
        self.scopes[scope_index].dimensions = dimensions;
        let item = WorkspaceItem::ParallelLoop { scope_index };
        self.add_item(self.scopes[scope_index].parent_index, op, item, self.numbering.interval(op), units)
    }

    fn get_loop_dimensions(&mut self, op: Op) -> Result<Vec<LoopDimension<Size>>> {
        let ir = self.ir;
        let create_error = || {
            let cause =
                "it contains allocations but is not a counted parallel loop, so their number is unbounded";
            create_workspace_error(ir, op, cause)
        };
        if !ir.has_any_trait(op, Traits::PARALLEL) || ir.has_any_trait(op, Traits::ISOLATED) {
            return Err(create_error());
        }
        let mut dimensions = Vec::new();
        for variable in induction_variables(ir, self.registry, op).ok_or_else(create_error)? {
            let sizes = &mut self.bounds.sizes;
            let [lower, upper, step] =
                [&variable.lower, &variable.upper, &variable.step].map(|expr| sizes.resolve_expr(ir, expr));
            let distance = sizes.algebra.sub(upper, lower);
            let trip_count = sizes.algebra.apply(IndexOp::CeilDiv, distance, step);
            // The step is positive, so the distance also bounds the trip count.
            let bound =
                self.bounds.get_upper_bound(trip_count).or_else(|_| self.bounds.get_upper_bound(distance));
            let bound = bound.map_err(|cause| {
                create_unbounded_error(ir, op, "each iteration needs buffers, and the trip count", cause)
            })?;
            dimensions.push(LoopDimension {
                induction_variable: variable.value,
                lower: variable.lower.to_mixed(ir).ok_or_else(create_error)?,
                step: variable.step.to_mixed(ir).ok_or_else(create_error)?,
                max_trip_count: self.bounds.sizes.algebra.max(bound, Size::ZERO),
            });
        }
        Ok(dimensions)
    }
}

fn create_unbounded_error(ir: &Module, op: Op, subject: &str, cause: Value) -> Diagnostic {
    let message =
        format!("{subject} depends on data, so the shapes and scalars of the arguments do not bound it");
    create_workspace_error(ir, op, &message).with_note(ir.value_location(cause), "it depends on this value")
}

fn allocates_on_heap(ir: &Module, op: Op) -> bool {
    let mut allocates = false;
    ir.effects_among(op, EffectKind::ALLOCATE, |_| allocates = true);
    allocates
}

/// For each allocation that is freed in its own block, the time of that free.
fn find_free_times(
    ir: &Module,
    numbering: &OpNumbering,
    aliases: &BufferAliases,
) -> SecondaryMap<Buffer, Option<u32>> {
    let mut times = SecondaryMap::new();
    for &(free, buffer) in aliases.frees() {
        let base = aliases.base(buffer);
        if ir.parent_block(free) == ir.defining_block(aliases.value(base)) {
            times[base] = Some(numbering.interval(free).end);
        }
    }
    times
}

/// The ops that free one of `buffers`. It is an error if such an op does anything else, or may free other memory.
fn find_obsolete_frees(ir: &Module, aliases: &BufferAliases, buffers: Vec<Buffer>) -> Result<Vec<Op>> {
    let is_any_captured =
        buffers.iter().any(|&buffer| aliases.derived_escapes(buffer).contains(Escapes::CAPTURED));
    let derived = FxHashSet::from_iter(aliases.derived(buffers));
    let mut frees = Vec::new();
    for &(op, buffer) in aliases.frees() {
        if !derived.contains(&buffer) {
            if aliases.origins(buffer).contains(Origins::OUTSIDE) && is_any_captured {
                return Err(create_workspace_error(ir, op, "it may free a captured buffer of the workspace"));
            }
            continue;
        }
        if !is_plain_free(ir, op) || aliases.origins(buffer) != Origins::HEAP {
            let cause =
                "it may free a buffer of the workspace, and it is not a plain free of such a buffer alone";
            return Err(create_workspace_error(ir, op, cause));
        }
        frees.push(op);
    }
    Ok(frees)
}
