//! Builds the alias graph of a function in one walk, and records how each buffer escapes.

use std::iter::repeat_n;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tenure_core::{BufferViewFlowOpInterface, Lookup, Registry, ViewFlow};
use tenure_ir::def::{Edge, EffectKind};
use tenure_ir::{
    Block, IdMap, Module, Op, Region, SubtreeSummary, SymbolTables, Traits, Value, Values, with_stack,
};

use super::summary::{FunctionSummary, ResultKind, SummaryTable};
use super::{Buffer, Escapes, Origins, has_sequential_regions, sequential_region_edges};
use crate::analysis::call_graph::referenced_symbols;

/// The node with an edge to every value that introduces memory.
pub(super) const ROOT: Buffer = Buffer(0);

const MUTABLE_OUTSIDE: Origins = Origins::OUTSIDE.union(Origins::MUTABLE);

pub(super) struct Node {
    pub(super) value: Value,
    pub(super) origins: Origins,
    pub(super) escapes: Escapes,
    /// The preorder number of the region that defines the value.
    scope: u32,
}

/// A use after which a buffer is reachable other than through its aliases.
#[derive(Clone, Copy)]
pub(crate) struct Capture {
    pub(crate) op: Op,
    pub(crate) buffer: Buffer,
    pub(crate) kind: CaptureKind,
}

/// How an op captures a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CaptureKind {
    /// Code that the analysis cannot see may keep using the buffer.
    Exposed,
    /// The results of the op, or a memref of memrefs among its operands, refer to the buffer.
    Handle,
    /// As [`Self::Handle`], and integer results are addresses.
    Address,
    /// The op starts a transfer that ends with a wait on this tag.
    Tag(Buffer),
    /// The callee captures the argument with this index.
    Argument(usize),
    /// The callee has captured the allocation that it returns as the result with this index.
    Result(usize),
}

#[derive(Default)]
pub(super) struct AliasGraph {
    pub(super) buffers: IdMap<Value, Buffer>,
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<(Buffer, Buffer)>,
    pub(super) shifted_views: Vec<Buffer>,
    pub(super) captures: Vec<Capture>,
    pub(super) frees: Vec<(Op, Buffer)>,
    pub(super) freed_by_callees: Vec<Buffer>,
    pub(super) mutable_globals: Vec<(Buffer, Op)>,
    /// For each region, the number of the first later region that is not nested in it.
    scope_ends: Vec<u32>,
}

impl AliasGraph {
    pub(super) fn build(
        ir: &Module,
        registry: &Registry,
        summaries: &SummaryTable,
        symbols: &mut SymbolTables,
        function: Op,
    ) -> AliasGraph {
        let mut builder = GraphBuilder {
            ir,
            models: registry.table(),
            summaries,
            symbols,
            graph: AliasGraph::default(),
            detached_ops: Vec::new(),
            detached_uses: FxHashSet::default(),
        };
        builder.graph.add_node(Value::new(0));
        for &region in ir.regions(function) {
            if let Some(entry) = ir.entry_block(region) {
                for argument in filter_memrefs(ir, ir.arguments(entry)) {
                    builder.define(argument, Origins::ARGUMENT, &[]);
                }
            }
            builder.visit_region(region);
            for exit in ir.exits(region) {
                builder.add_escapes(ir.operands(exit), Escapes::RETURNED);
            }
        }
        builder.graph
    }

    /// Whether the region that defines `outer` is, or contains, the region that defines `inner`.
    pub(super) fn is_in_scope(&self, outer: Buffer, inner: Buffer) -> bool {
        let scope = self.nodes[outer.index()].scope;
        (scope..self.scope_ends[scope as usize]).contains(&self.nodes[inner.index()].scope)
    }

    fn add_node(&mut self, value: Value) -> Buffer {
        self.nodes.push(Node { value, origins: Origins::empty(), escapes: Escapes::empty(), scope: 0 });
        Buffer::new(self.nodes.len() - 1)
    }
}

/// An op whose regions may still run after the op has returned.
#[derive(Clone, Copy)]
struct DetachedOp {
    op: Op,
    /// The number of its first region.
    first_scope: u32,
    kind: CaptureKind,
}

struct GraphBuilder<'a, 'c> {
    ir: &'a Module<'c>,
    models: Lookup<'a, dyn BufferViewFlowOpInterface>,
    summaries: &'a SummaryTable,
    symbols: &'a mut SymbolTables,
    graph: AliasGraph,
    /// The detached ops around the current op, outermost first.
    detached_ops: Vec<DetachedOp>,
    detached_uses: FxHashSet<(Op, Buffer)>,
}

impl GraphBuilder<'_, '_> {
    fn get_buffer(&mut self, value: Value) -> Buffer {
        if let Some(&buffer) = self.graph.buffers.get(value) {
            return buffer;
        }
        let buffer = self.graph.add_node(value);
        self.graph.buffers.insert(value, buffer);
        buffer
    }

    /// Records that `value` may introduce memory of `origins`, or alias any memref among `sources`.
    fn define(&mut self, value: Value, origins: Origins, sources: &[Value]) -> Buffer {
        let buffer = self.get_buffer(value);
        if !origins.is_empty() {
            self.graph.nodes[buffer.index()].origins |= origins;
            self.graph.edges.push((ROOT, buffer));
        }
        for source in filter_memrefs(self.ir, sources) {
            let source = self.get_buffer(source);
            self.graph.edges.push((source, buffer));
        }
        buffer
    }

    fn forward(&mut self, operands: &[Value], inputs: &[Value]) {
        for (&operand, &input) in operands.iter().zip(inputs) {
            if self.ir.is_memref(input) {
                self.define(input, Origins::empty(), &[operand]);
            }
        }
    }

    fn add_escapes(&mut self, values: &[Value], escapes: Escapes) {
        for value in filter_memrefs(self.ir, values) {
            let buffer = self.get_buffer(value);
            self.graph.nodes[buffer.index()].escapes |= escapes;
        }
    }

    fn add_capture(&mut self, op: Op, value: Value, kind: CaptureKind) {
        let buffer = self.get_buffer(value);
        let escapes = if kind == CaptureKind::Exposed { Escapes::EXPOSED } else { Escapes::CAPTURED };
        self.graph.nodes[buffer.index()].escapes |= escapes;
        self.graph.captures.push(Capture { op, buffer, kind });
    }

    fn set_scope(&mut self, values: &[Value], scope: u32) {
        for value in filter_memrefs(self.ir, values) {
            let buffer = self.get_buffer(value);
            self.graph.nodes[buffer.index()].scope = scope;
        }
    }

    fn visit_region(&mut self, region: Region) {
        let ir = self.ir;
        let scope = self.graph.scope_ends.len() as u32;
        self.graph.scope_ends.push(0);
        for &block in ir.blocks(region) {
            self.set_scope(ir.arguments(block), scope);
            for op in ir.ops(block) {
                let is_relevant =
                    ir.may_contain(op, SubtreeSummary::MEMREFS) || !ir.successors(op).is_empty();
                if !is_relevant || ir.has_any_trait(op, Traits::FUNCTION) {
                    continue;
                }
                self.set_scope(ir.results(op), scope);
                self.visit_op(op);
                if !self.detached_ops.is_empty() {
                    self.capture_detached_uses(op);
                }
                if ir.regions_may_contain(op, SubtreeSummary::MEMREFS) {
                    with_stack(|| self.visit_regions_of(op));
                }
            }
        }
        self.graph.scope_ends[scope as usize] = self.graph.scope_ends.len() as u32;
    }

    fn visit_regions_of(&mut self, op: Op) {
        let ir = self.ir;
        let outer_count = self.detached_ops.len();
        let first_scope = self.graph.scope_ends.len() as u32;
        if is_asynchronous(ir, op) {
            self.detached_ops.push(DetachedOp { op, first_scope, kind: CaptureKind::Handle });
        } else if !has_sequential_regions(ir, op)
            && self.models.get(ir, op).is_none()
            && !has_known_effects(ir, op)
        {
            self.detached_ops.push(DetachedOp { op, first_scope, kind: CaptureKind::Exposed });
        }
        for &region in ir.regions(op) {
            self.visit_region(region);
        }
        self.detached_ops.truncate(outer_count);
    }

    /// Makes the detached ops around `user` capture those of its operands that are defined outside of them.
    fn capture_detached_uses(&mut self, user: Op) {
        for value in filter_memrefs(self.ir, self.ir.operands(user)) {
            let buffer = self.get_buffer(value);
            for index in (0..self.detached_ops.len()).rev() {
                let DetachedOp { op, first_scope, kind } = self.detached_ops[index];
                let is_defined_within = self.graph.nodes[buffer.index()].scope >= first_scope;
                if is_defined_within || !self.detached_uses.insert((op, buffer)) {
                    break;
                }
                self.add_capture(op, value, kind);
            }
        }
    }

    fn visit_op(&mut self, op: Op) {
        let ir = self.ir;
        if let Some(ranges) = ir.forwarded(op) {
            for (range, &block) in ranges.into_iter().zip(ir.successors(op)) {
                self.forward(&ir.operands(op)[range], ir.arguments(block));
            }
        } else if let Some(edges) = sequential_region_edges(ir, op) {
            for edge in edges.iter().filter(|edge| !edge.inputs(ir, op).is_empty()) {
                for sender in edge.senders(ir, op) {
                    self.forward(edge.sent(ir, sender), edge.inputs(ir, op));
                }
            }
            self.define_inputs_without_edge(op, &edges);
        } else if ir.has_any_trait(op, Traits::CALL) && self.models.get(ir, op).is_none() {
            self.visit_call(op);
        } else {
            for result in filter_memrefs(ir, ir.results(op)) {
                self.define_result(op, result);
            }
            if ir.regions_may_contain(op, SubtreeSummary::MEMREFS) {
                for block in ir.regions(op).iter().filter_map(|&region| ir.entry_block(region)) {
                    self.define_unknown_arguments(op, block);
                }
            }
            for &block in ir.successors(op) {
                self.define_unknown_arguments(op, block);
            }
            if filter_memrefs(ir, ir.operands(op)).next().is_some() {
                self.visit_operands(op);
            }
        }
    }

    /// Defines the region arguments and the results of `op` that none of its `edges` sets.
    fn define_inputs_without_edge(&mut self, op: Op, edges: &[Edge]) {
        let ir = self.ir;
        let region_count = ir.regions(op).len();
        let mut first_inputs = SmallVec::<usize, 4>::from_iter(repeat_n(usize::MAX, region_count + 1));
        for edge in edges {
            let first_input = &mut first_inputs[edge.to.unwrap_or(region_count)];
            *first_input = edge.first_input.min(*first_input);
        }
        for (to, first_input) in (0..region_count).map(Some).chain([None]).zip(first_inputs) {
            let inputs = Edge { from: None, first_operand: 0, to, first_input: 0 }.inputs(ir, op);
            for input in filter_memrefs(ir, &inputs[..first_input.min(inputs.len())]) {
                self.define_unknown(op, input);
            }
        }
    }

    fn define_unknown_arguments(&mut self, op: Op, block: Block) {
        for argument in filter_memrefs(self.ir, self.ir.arguments(block)) {
            self.define_unknown(op, argument);
        }
    }

    /// Defines `value` as any operand of `op`, anything that its regions yield, or outside memory.
    fn define_unknown(&mut self, op: Op, value: Value) {
        let ir = self.ir;
        let exits = ir.regions(op).iter().flat_map(|&region| ir.exits(region));
        let sources: Values =
            exits.chain([op]).flat_map(|user| filter_memrefs(ir, ir.operands(user))).collect();
        self.define(value, MUTABLE_OUTSIDE | Origins::UNKNOWN, &sources);
    }

    fn define_result(&mut self, op: Op, result: Value) {
        let ir = self.ir;
        match self.models.get(ir, op).map(|model| model.flow(ir, op, result)) {
            Some(ViewFlow::View(source)) => _ = self.define(result, Origins::empty(), &[source]),
            Some(ViewFlow::Shifted(source)) => {
                let view = self.define(result, Origins::empty(), &[source]);
                self.graph.shifted_views.push(view);
            }
            Some(ViewFlow::OneOf(sources)) => _ = self.define(result, Origins::empty(), &sources),
            Some(ViewFlow::Outside) => self.define_outside(op, result),
            Some(ViewFlow::Allocated) => _ = self.define(result, Origins::HEAP, &[]),
            None => self.define_from_effects(op, result),
        }
    }

    fn define_outside(&mut self, op: Op, result: Value) {
        let global = referenced_symbols(self.ir, op, self.symbols).next();
        if global.is_some_and(|global| self.ir.attribute(global, "constant").is_some()) {
            self.define(result, Origins::OUTSIDE, &[]);
        } else {
            let buffer = self.define(result, MUTABLE_OUTSIDE, &[]);
            self.graph.mutable_globals.extend(global.map(|global| (buffer, global)));
        }
    }

    fn define_from_effects(&mut self, op: Op, result: Value) {
        let mut kinds = EffectKind::empty();
        self.ir.effects_among(op, EffectKind::ALLOCATE | EffectKind::ALLOCATE_ON_STACK, |effect| {
            if effect.on == Some(result) {
                kinds |= effect.kind;
            }
        });
        if kinds.contains(EffectKind::ALLOCATE) {
            self.define(result, Origins::HEAP, &[]);
        } else if kinds.contains(EffectKind::ALLOCATE_ON_STACK) {
            self.define(result, Origins::STACK, &[]);
        } else {
            self.define_unknown(op, result);
        }
    }

    /// Records how the memref operands of an op without control flow escape.
    fn visit_operands(&mut self, op: Op) {
        let ir = self.ir;
        let has_known_effects = ir.effects_among(op, EffectKind::FREE, |effect| {
            if let Some(freed) = effect.on {
                self.add_escapes(&[freed], Escapes::FREED);
                let buffer = self.get_buffer(freed);
                self.graph.frees.push((op, buffer));
            }
        });
        let operands = filter_memrefs(ir, ir.operands(op));
        let Some(model) = self.models.get(ir, op) else {
            self.capture_by_types(op, operands.clone());
            if !has_known_effects {
                self.add_escapes(ir.operands(op), Escapes::PASSED);
                for operand in operands {
                    self.add_capture(op, operand, CaptureKind::Exposed);
                }
            }
            return;
        };
        if let Some(tag) = model.completion_tag(ir, op) {
            let tag_buffer = self.get_buffer(tag.buffer);
            let kind =
                if tag.is_awaited_in_block { CaptureKind::Exposed } else { CaptureKind::Tag(tag_buffer) };
            for operand in operands.filter(|&operand| operand != tag.buffer) {
                self.add_capture(op, operand, kind);
            }
        } else if model.captures(ir, op) {
            for operand in operands {
                self.add_capture(op, operand, CaptureKind::Address);
            }
        }
    }

    /// Captures each of `operands` if `op` has a result or an operand whose type can refer to it.
    fn capture_by_types(&mut self, op: Op, operands: impl Iterator<Item = Value>) {
        let ir = self.ir;
        let ctx = ir.ctx();
        let has_handle_result = ir.types(ir.results(op)).any(|ty| ty.is_tensor(ctx) || ty.is_dialect(ctx));
        let mut stored_types = SmallVec::<_, 2>::new();
        for ty in ir.types(ir.operands(op)).filter(|ty| ty.is_memref(ctx)) {
            let element = ty.element_or_self(ctx);
            if element.is_memref(ctx) && !stored_types.contains(&element) {
                stored_types.push(element);
            }
        }
        for operand in operands {
            if has_handle_result || stored_types.contains(&ir.ty(operand)) {
                self.add_capture(op, operand, CaptureKind::Handle);
            }
        }
    }

    fn visit_call(&mut self, call: Op) {
        let ir = self.ir;
        let summary = self.summaries.at_call(call);
        self.define_call_results(call, summary);
        self.add_escapes(ir.operands(call), Escapes::PASSED);
        let mut exposed = Values::new();
        for (index, &operand) in ir.operands(call).iter().enumerate() {
            if !ir.is_memref(operand) {
                continue;
            }
            let Some(argument) = summary.and_then(|summary| summary.arguments.get(index)) else {
                exposed.push(operand);
                continue;
            };
            if argument.is_freed {
                self.add_escapes(&[operand], Escapes::FREED);
                let buffer = self.get_buffer(operand);
                self.graph.freed_by_callees.push(buffer);
            }
            if !argument.destinations.is_empty() {
                self.add_capture(call, operand, CaptureKind::Argument(index));
            }
            if argument.is_exposed {
                exposed.push(operand);
            }
        }
        if !exposed.is_empty() && summary.is_none_or(|summary| summary.is_external) {
            self.capture_by_types(call, exposed.iter().copied());
        }
        for operand in exposed {
            self.add_capture(call, operand, CaptureKind::Exposed);
        }
    }

    fn define_call_results(&mut self, call: Op, summary: Option<&FunctionSummary>) {
        let ir = self.ir;
        // A dynamic result may be any operand or any earlier dynamic result. Chaining them keeps the graph linear.
        let mut previous_dynamic = None;
        for (index, &result) in ir.results(call).iter().enumerate() {
            if !ir.is_memref(result) {
                continue;
            }
            let described = self.summaries.result(summary, index);
            let sources: Values = match &described.kind {
                ResultKind::Argument(argument) => Values::from([ir.operand(call, *argument)]),
                ResultKind::SameAsResult(earlier) => Values::from([ir.result(call, *earlier)]),
                ResultKind::Owned { unless: arguments } | ResultKind::Borrowed { arguments } => {
                    arguments.iter().map(|&argument| ir.operand(call, argument)).collect()
                }
                ResultKind::Dynamic { .. } => match previous_dynamic.replace(result) {
                    Some(previous) => Values::from([previous]),
                    None => Values::from(ir.operands(call)),
                },
            };
            let buffer = self.define(result, described.origins, &sources);
            if !described.destinations.is_empty() {
                self.add_capture(call, result, CaptureKind::Result(index));
            }
            if described.is_shifted {
                self.graph.shifted_views.push(buffer);
            }
        }
    }
}

fn filter_memrefs<'a>(ir: &'a Module, values: &'a [Value]) -> impl Iterator<Item = Value> + Clone {
    values.iter().copied().filter(|&value| ir.is_memref(value))
}

/// Whether `op` declares its own effects.
pub(super) fn has_known_effects(ir: &Module, op: Op) -> bool {
    ir.effects_among(op, EffectKind::empty(), |_| {})
}

/// Whether `op` has regions without sequential control flow and a result that may be the token of their execution.
pub(super) fn is_asynchronous(ir: &Module, op: Op) -> bool {
    !ir.regions(op).is_empty()
        && !has_sequential_regions(ir, op)
        && ir.types(ir.results(op)).any(|ty| ty.is_dialect(ir.ctx()))
}
