//! Derives the report from the IR.

use rustc_hash::FxHashMap;
use tenure_bufferization::attribute_names::WORKSPACE;
use tenure_core::{ArenaOpInterface, BufferCopy, CopyOpInterface, IndexOp, Registry, Session};
use tenure_ir::def::EffectKind;
use tenure_ir::function::Side;
use tenure_ir::{Diagnostic, Module, Op, SecondaryMap, SymbolTables, Traits, Value};
use tenure_memref::ViewOp;

use super::expression::{format_peak, format_size};
use super::lower_bound::compute_data_intervals;
use super::{AllocationKind, AllocationReport, BufferReport, CopyReport, FunctionReport, Origin};
use crate::analysis::alias::{Buffer, BufferAliases, FunctionSummaries, Origins};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::live_intervals::{
    Interval, LifetimeEnd, OpNumbering, compute_heap_lifetimes, compute_loads, compute_use_intervals,
    defined_functions,
};
use crate::analysis::symbolic_size::{ArgumentBounds, Size};
use crate::analysis::trip_count::{constant_trip_count, induction_variables};
use crate::utils::frees::is_plain_free;

pub(super) fn describe_functions(ir: &Module, session: &Session) -> Vec<FunctionReport> {
    let registry = session.registry;
    let remarks = session.copies.iter().map(|(op, remark)| (*op, remark)).collect();
    let summaries = FunctionSummaries::default();
    let call_graph = CallGraph::new(ir, ir.root(), &mut SymbolTables::default());
    let mut numbering = OpNumbering::default();
    let mut reports = FxHashMap::<Op, FunctionReport>::default();
    for function in call_graph.bottom_up_functions(ir) {
        let Some(entry) = ir.function_entry(function) else { continue };
        numbering.number_function(ir, function);
        let aliases = summaries.analyze(ir, registry, function);
        let report = FunctionReport {
            name: ir.symbol_name(function).unwrap_or_default().to_owned(),
            exact: true,
            duration: numbering.ops().len() as u32,
            ..Default::default()
        };
        let bounds = ArgumentBounds::new(ir, registry, &aliases, entry);
        let mut collector = Collector {
            ir,
            registry,
            numbering: &numbering,
            aliases: &aliases,
            remarks: &remarks,
            bounds,
            report,
        };
        let loads = collector.collect_allocations();
        collector.collect_copies();

        let mut report = collector.report;
        report.peak_with_callees_bytes = report.peak_bytes;
        for &call in call_graph.calls_in(function) {
            let Some(callee) = call_graph.callee(call).and_then(|callee| reports.get(&callee)) else {
                continue;
            };
            // The callee's peak includes its results and its workspace, which the caller counts too.
            let is_counted = |allocation: &&AllocationReport| {
                matches!(allocation.kind, AllocationKind::Result | AllocationKind::Workspace)
            };
            let shared = callee
                .blocks
                .iter()
                .filter(is_counted)
                .filter_map(|allocation| allocation.bytes)
                .fold(0, u64::saturating_add);
            let load = loads[numbering.interval(call).start as usize].unsigned_abs();
            let peak = load.saturating_add(callee.peak_with_callees_bytes.saturating_sub(shared));
            report.peak_with_callees_bytes = report.peak_with_callees_bytes.max(peak);
        }
        reports.insert(function, report);
    }
    defined_functions(ir).iter().filter_map(|function| reports.remove(function)).collect()
}

struct Collector<'a, 'c> {
    ir: &'a Module<'c>,
    registry: &'a Registry,
    numbering: &'a OpNumbering,
    aliases: &'a BufferAliases,
    remarks: &'a FxHashMap<Op, &'a Diagnostic>,
    bounds: ArgumentBounds<'a, 'c>,
    report: FunctionReport,
}

/// How often an op runs in one call, if each branch is taken.
#[derive(Clone, Copy)]
struct ExecutionCount {
    /// The count if each loop of unknown length runs once.
    estimate: u64,
    is_exact: bool,
    /// An upper bound in terms of the arguments.
    bound: Option<Size>,
}

impl Collector<'_, '_> {
    /// Fills in the allocations and the peak. Returns the bytes of static size that are allocated at each time.
    fn collect_allocations(&mut self) -> Vec<i64> {
        let ir = self.ir;
        let roots = self.find_roots();
        let use_intervals = compute_use_intervals(
            ir,
            self.numbering,
            self.aliases,
            |buffer| roots[buffer],
            |op| !is_plain_free(ir, op),
        );
        let mut views = SecondaryMap::<Buffer, Vec<Value>>::new();
        for buffer in self.aliases.buffers() {
            views[roots[buffer]].push(self.aliases.value(buffer));
        }

        let mut data_sizes = Vec::new();
        let mut symbolic_sizes = Vec::new();
        for (value, mut kind, interval) in self.find_allocations() {
            let mut members = self.find_arena_members(value);
            if kind == AllocationKind::Heap && !members.is_empty() {
                kind = AllocationKind::Arena;
            } else if !kind.is_shared() {
                members = vec![(value, Some(0))];
            }
            let mut buffers = Vec::new();
            for (member, offset) in members {
                let Some(buffer) = self.aliases.buffer(member) else { continue };
                let bytes = self.get_static_bytes(member);
                let data_intervals = compute_data_intervals(ir, self.numbering, member, &views[buffer]);
                data_sizes.extend(data_intervals.into_iter().map(|interval| (interval, bytes)));
                let Interval { start, end } = use_intervals[buffer];
                let origin = Origin::new(ir, ir.value_location(member));
                buffers.push(BufferReport {
                    ty: self.format_type(member),
                    origin,
                    offset,
                    bytes,
                    start,
                    end,
                });
            }
            buffers.sort_by_key(|buffer| buffer.start);

            let get_alignment =
                |op| self.registry.table::<dyn ArenaOpInterface>().get(ir, op)?.request(ir, op)?.alignment;
            let padding = ir.defining_op(value).and_then(get_alignment).unwrap_or(0);
            let bytes =
                self.get_static_bytes(value).map(|bytes| bytes.saturating_add(padding.unsigned_abs()));
            let bound = self.get_max_bytes(value);
            symbolic_sizes.push(
                bound.map(|bound| (interval, self.bounds.sizes.algebra.add(bound, Size::Constant(padding)))),
            );
            self.report.blocks.push(AllocationReport {
                kind,
                bytes,
                start: interval.start,
                end: interval.end,
                buffers,
            });
        }

        let report = &mut self.report;
        let get_extent = |allocation: &AllocationReport| {
            (Interval { start: allocation.start, end: allocation.end }, allocation.bytes)
        };
        let loads = compute_byte_loads(report.duration, report.blocks.iter().map(get_extent));
        let data_loads = compute_byte_loads(report.duration, data_sizes.iter().copied());
        let peak_time =
            (0..loads.len()).rev().max_by_key(|&time| (loads[time], data_loads[time])).unwrap_or(0);
        report.peak_time = peak_time as u32;
        report.peak_bytes = loads[peak_time].unsigned_abs();
        if data_sizes.iter().all(|(_, bytes)| bytes.is_some()) {
            report.totals.lower_bound_bytes = data_loads.iter().max().map(|load| load.unsigned_abs());
        }
        if report.blocks.iter().all(|allocation| allocation.bytes.is_some()) {
            report.totals.peak_bytes = Some(report.peak_bytes);
        } else {
            report.exact = false;
            if let Some(sizes) = symbolic_sizes.into_iter().collect::<Option<Vec<_>>>() {
                report.totals.peak_expression = format_peak(ir, &mut self.bounds.sizes.algebra, &sizes);
            }
        }
        loads
    }

    /// The heap allocations, the stack allocations and the workspace, ordered by start.
    fn find_allocations(&mut self) -> Vec<(Value, AllocationKind, Interval)> {
        let ir = self.ir;
        let function = self.numbering.function();
        let mut allocations = Vec::new();
        for lifetime in compute_heap_lifetimes(ir, self.numbering, self.aliases) {
            self.report.exact &= lifetime.end != LifetimeEnd::PathDependent;
            let kind = if lifetime.end == LifetimeEnd::Returned {
                AllocationKind::Result
            } else {
                AllocationKind::Heap
            };
            allocations.push((lifetime.value, kind, lifetime.interval));
        }
        for buffer in self.aliases.buffers() {
            let value = self.aliases.value(buffer);
            let origins = self.aliases.own_origins(buffer);
            let mut interval = self.numbering.interval(function);
            if origins.contains(Origins::STACK) {
                interval.start = ir.defining_op(value).map_or(0, |op| self.numbering.interval(op).start);
                allocations.push((value, AllocationKind::Stack, interval));
            } else if origins.contains(Origins::ARGUMENT)
                && ir.signature_attribute(function, Side::Arguments, ir.position(value), WORKSPACE).is_some()
            {
                allocations.push((value, AllocationKind::Workspace, interval));
            }
        }
        allocations.sort_by_key(|(_, _, interval)| interval.start);
        allocations
    }

    /// The byte views of `allocation`, each with its offset if that is static.
    fn find_arena_members(&self, allocation: Value) -> Vec<(Value, Option<u64>)> {
        let ir = self.ir;
        let views = ir.users(allocation).filter_map(|user| ir.cast::<ViewOp>(user));
        let get_offset = |view: ViewOp| u64::try_from(ir.constant_int(view.byte_shift(ir))?).ok();
        views.map(|view| (view.result(ir), get_offset(view))).collect()
    }

    /// For each buffer, the allocation or the byte view that it is an alias of.
    fn find_roots(&self) -> SecondaryMap<Buffer, Buffer> {
        use tenure_ir::EntityRef;
        let aliases = self.aliases;
        let mut roots = SecondaryMap::with_default(Buffer::new(0));
        // Buffers are numbered in program order, so the first source of a buffer precedes it, except on a back edge.
        for buffer in aliases.buffers() {
            let is_root = aliases.base(buffer) == buffer
                || self.ir.defined_by::<ViewOp>(aliases.value(buffer)).is_some();
            roots[buffer] = match aliases.sources(buffer).min() {
                Some(source) if !is_root && source < buffer => roots[source],
                _ => buffer,
            };
        }
        roots
    }

    /// Fills in the copies and the number of allocations.
    fn collect_copies(&mut self) {
        let ir = self.ir;
        let copy_models = self.registry.table::<dyn CopyOpInterface>();
        let once = ExecutionCount { estimate: 1, is_exact: true, bound: Some(Size::ONE) };
        // For each time, the execution count of the regions of that op.
        let mut body_counts = vec![once; self.numbering.ops().len()];
        let mut copied = Some(Size::ZERO);
        let mut cycles = FxHashMap::default();
        for (time, &op) in self.numbering.ops().iter().enumerate().skip(1) {
            let (Some(parent), Some(block), Some(region)) =
                (ir.parent_op(op), ir.parent_block(op), ir.parent_region(op))
            else {
                continue;
            };
            let mut count = body_counts[self.numbering.interval(parent).start as usize];
            if ir.block_position(block) > 0 {
                count.is_exact = false;
                let on_cycles = cycles
                    .entry(region)
                    .or_insert_with(|| tenure_ir::graph::Graph::of_region(ir, region).on_cycles());
                if on_cycles[ir.block_position(block)] {
                    count.bound = None;
                }
            }
            if self.numbering.interval(op).end > time as u32 {
                body_counts[time] = self.get_body_count(op, count);
            }
            self.report.exact &= !ir.has_any_trait(op, Traits::CALL);
            ir.effects_among(op, EffectKind::ALLOCATE, |_| {
                self.report.allocations = self.report.allocations.saturating_add(count.estimate);
                self.report.exact &= count.is_exact;
            });
            if let Some(copy) = copy_models.get(ir, op).and_then(|model| model.as_copy(ir, op)) {
                let bytes = self.add_copy(op, copy, count);
                let algebra = &mut self.bounds.sizes.algebra;
                copied = copied.zip(bytes).zip(count.bound).map(|((sum, bytes), count)| {
                    let product = algebra.mul(bytes, count);
                    algebra.add(sum, product)
                });
            }
        }
        match copied {
            Some(Size::Constant(bytes)) => self.report.totals.copied_bytes = Some(bytes.unsigned_abs()),
            Some(size) => {
                self.report.totals.copied_expression = format_size(ir, &self.bounds.sizes.algebra, size)
            }
            None => {}
        }
    }

    /// The execution count of the regions of `op`, which itself has `count`.
    fn get_body_count(&mut self, op: Op, count: ExecutionCount) -> ExecutionCount {
        let ir = self.ir;
        let trip_count = constant_trip_count(ir, self.registry, op);
        let mut bound = count.bound;
        match induction_variables(ir, self.registry, op) {
            Some(variables) => {
                for variable in variables {
                    let sizes = &mut self.bounds.sizes;
                    let [lower, upper, step] = [&variable.lower, &variable.upper, &variable.step]
                        .map(|expr| sizes.resolve_expr(ir, expr));
                    let distance = sizes.algebra.sub(upper, lower);
                    let trips = sizes.algebra.apply(IndexOp::CeilDiv, distance, step);
                    let max_trips = self.bounds.get_upper_bound(trips).ok();
                    let algebra = &mut self.bounds.sizes.algebra;
                    bound = bound.zip(max_trips).map(|(bound, max_trips)| {
                        let max_trips = algebra.max(max_trips, Size::ZERO);
                        algebra.mul(bound, max_trips)
                    });
                }
            }
            None if ir.has_inter_region_edge(op)
                || ir.has_any_trait(op, Traits::PARALLEL)
                || !ir.def(op).has_flow() =>
            {
                bound = None
            }
            None => {}
        }
        ExecutionCount {
            estimate: count.estimate.saturating_mul(trip_count.unwrap_or(1)),
            is_exact: count.is_exact && trip_count.is_some(),
            bound,
        }
    }

    /// Adds a copy to the report. Returns an upper bound on the bytes of one execution.
    fn add_copy(&mut self, op: Op, copy: BufferCopy, count: ExecutionCount) -> Option<Size> {
        let ir = self.ir;
        let mut reasons = Vec::new();
        if let Some(remark) = self.remarks.get(&op) {
            reasons.push(remark.message().to_owned());
            reasons.extend(
                remark
                    .notes()
                    .iter()
                    .map(|(location, note)| format!("{}: {note}", Origin::new(ir, *location))),
            );
        }
        let bytes = self.get_static_bytes(copy.source).or(self.get_static_bytes(copy.target));
        self.report.copied_bytes =
            self.report.copied_bytes.saturating_add(bytes.unwrap_or(0).saturating_mul(count.estimate));
        self.report.exact &= count.is_exact && bytes.is_some();
        self.report.copies.push(CopyReport {
            ty: self.format_type(copy.source),
            origin: Origin::new(ir, ir.location(op)),
            bytes,
            runs: count.is_exact.then_some(count.estimate),
            time: self.numbering.interval(op).start,
            reasons,
        });
        match bytes {
            Some(bytes) => Some(Size::Constant(bytes as i64)),
            None => self.get_max_bytes(copy.source).or_else(|| self.get_max_bytes(copy.target)),
        }
    }

    fn get_static_bytes(&self, buffer: Value) -> Option<u64> {
        self.ir.ty(buffer).byte_size(self.ir.ctx())?.try_into().ok()
    }

    /// An upper bound on the size of `buffer` in terms of the arguments.
    fn get_max_bytes(&mut self, buffer: Value) -> Option<Size> {
        let ctx = self.ir.ctx();
        let element_bytes = self.ir.ty(buffer).as_memref(ctx)?.element.byte_size(ctx)?;
        let element_count = self.bounds.get_max_element_count(buffer).ok()?;
        Some(self.bounds.sizes.algebra.mul(element_count, Size::Constant(element_bytes)))
    }

    fn format_type(&self, value: Value) -> String {
        self.ir.ty(value).display(self.ir.ctx()).to_string()
    }
}

/// For each time, the sum of the static sizes whose interval contains it.
fn compute_byte_loads(duration: u32, sizes: impl Iterator<Item = (Interval, Option<u64>)>) -> Vec<i64> {
    let amounts = sizes.map(|(interval, bytes)| {
        (
            interval.start as usize..interval.end as usize + 1,
            bytes.unwrap_or(0).try_into().unwrap_or(i64::MAX),
        )
    });
    compute_loads(duration as usize, amounts)
}
