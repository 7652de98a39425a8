//! Escape analysis: the ops that may access a buffer after it has been [captured](super::Capture).
//!
//! A *handle* is anything other than an alias through which a buffer can be reached: an address, a tensor, the token of
//! an asynchronous op, a memref loaded from a memref of memrefs, or the contents of such a container. Handles are the
//! nodes of a graph with an edge wherever one is computed from, stored in or loaded from another. The [`Reach`] of a
//! handle is the join of the uses of all handles that it leads to, computed over the strongly connected components.
//!
//! Only the handles that captures lead to are visited, so a function without captures costs nothing.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_ir::def::EffectKind;
use tenure_ir::graph::Graph;
use tenure_ir::{IdMap, Module, Op, Traits, Type, Use, Value, with_stack};

use super::builder::{has_known_effects, is_asynchronous};
use super::summary::{SummaryTable, insert_sorted};
use super::{Buffer, BufferAliases, Capture, CaptureKind, Class, Escapes, Origins, sequential_region_edges};
use crate::utils::frees::is_plain_free;

/// A location outside the function in which a handle is left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Destination {
    /// The result with this index is a handle.
    Result(usize),
    /// The contents of the memref result with this index.
    ResultContents(usize),
    /// The contents of the memref argument with this index.
    ArgumentContents(usize),
    /// The contents of this global.
    Global(Op),
    /// The contents of any other memory that the function did not allocate.
    UnknownMemory,
}

/// Where a set of handles is defined and used. Positions are preorder indices of ops; the function has position 0.
#[derive(Clone, Debug)]
pub(crate) struct Reach {
    /// The first position at which a handle is defined or used. A block argument has that of the op around it.
    pub(crate) first: u32,
    /// The last such position.
    pub(crate) last: u32,
    /// Whether a handle is in memory or in a block argument, where it can outlive the next execution of the capture.
    pub(crate) is_carried: bool,
    /// Whether code that the analysis cannot see gets a handle.
    pub(crate) is_exposed: bool,
    /// Whether the buffer is freed through a handle.
    pub(crate) is_freed: bool,
    /// Whether a callee gets a handle.
    pub(crate) crosses_call: bool,
    /// Sorted.
    pub(crate) destinations: SmallVec<Destination, 1>,
}

impl Default for Reach {
    fn default() -> Self {
        Reach {
            first: u32::MAX,
            last: 0,
            is_carried: false,
            is_exposed: false,
            is_freed: false,
            crosses_call: false,
            destinations: SmallVec::new(),
        }
    }
}

impl Reach {
    pub(crate) fn join(&mut self, other: &Reach) {
        self.first = self.first.min(other.first);
        self.last = self.last.max(other.last);
        self.is_carried |= other.is_carried;
        self.is_exposed |= other.is_exposed;
        self.is_freed |= other.is_freed;
        self.crosses_call |= other.crosses_call;
        if !other.destinations.is_empty() {
            insert_sorted(&mut self.destinations, &other.destinations);
        }
    }

    fn add_position(&mut self, position: u32) {
        self.first = self.first.min(position);
        self.last = self.last.max(position);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Handle {
    /// What the capture with this index produces.
    Capture(usize),
    /// What the captures of any member of a class produce.
    ClassCaptures(Class),
    /// A value that is not a memref.
    Value(Value),
    /// The members of a class.
    Aliases(Class),
    /// The elements of the members of a class.
    SubtreeSummary(Class),
    /// The elements of this type of all memrefs that were themselves loaded from memory.
    LoadedContents(Type),
    /// The elements of a global.
    Global(Op),
}

/// The reach of each capture of a function.
#[derive(Default)]
pub(crate) struct IndirectUses {
    /// The ops of the function by position.
    ops: Vec<Op>,
    positions: IdMap<Op, u32>,
    nodes: FxHashMap<Handle, usize>,
    components: Vec<usize>,
    /// Indexed by component.
    reaches: Vec<Reach>,
}

impl IndirectUses {
    pub(crate) fn new(ir: &Module, table: &SummaryTable, aliases: &BufferAliases, function: Op) -> Self {
        if aliases.capturing_uses().iter().all(|capture| capture.kind == CaptureKind::Exposed) {
            return IndirectUses::default();
        }
        let ops = Vec::from_iter(ir.walk(function));
        let positions = ops.iter().copied().zip(0..).collect();
        let mut builder = HandleGraphBuilder {
            ir,
            table,
            aliases,
            function,
            has_asynchronous_ops: ops.iter().any(|&op| is_asynchronous(ir, op)),
            result: IndirectUses { ops, positions, ..IndirectUses::default() },
            members: FxHashMap::default(),
            captures: FxHashMap::default(),
            globals: FxHashMap::default(),
            global_of: aliases.mutable_globals().iter().copied().collect(),
            handles: Vec::new(),
            edges: Vec::new(),
            current: 0,
            reach: Reach::default(),
        };
        builder.index_function();
        builder.solve()
    }

    /// The reach of the capture with this index in [`BufferAliases::capturing_uses`], which is not an exposure.
    pub(crate) fn of_capture(&self, index: usize) -> &Reach {
        self.get_reach(Handle::Capture(index))
    }

    /// The join of the reaches of the captures of a [captured](Escapes::CAPTURED) class.
    pub(crate) fn of_class_captures(&self, class: Class) -> &Reach {
        self.get_reach(Handle::ClassCaptures(class))
    }

    /// As [`Self::of_class_captures`], with the definitions and uses of the members of the class.
    pub(crate) fn of_class(&self, class: Class) -> &Reach {
        self.get_reach(Handle::Aliases(class))
    }

    pub(crate) fn op_at(&self, position: u32) -> Op {
        self.ops[position as usize]
    }

    /// Whether the ops from `first` to `last`, with the ops nested in them, contain all positions of `reach`.
    pub(crate) fn contains(&self, ir: &Module, first: Op, last: Op, reach: &Reach) -> bool {
        let end = ir.next_outside(self.ops[0], last).map_or(u32::MAX, |next| self.positions[next]);
        self.positions[first] <= reach.first && reach.last < end
    }

    fn get_reach(&self, handle: Handle) -> &Reach {
        &self.reaches[self.components[self.nodes[&handle]]]
    }
}

/// Whether the elements of `memref` can be handles.
pub(super) fn can_store_handles(ir: &Module, memref: Value) -> bool {
    let ctx = ir.ctx();
    let element = ir.ty(memref).element_or_self(ctx);
    element.is_memref(ctx) || element.is_dialect(ctx) || is_address_type(ir, element)
}

fn is_address_type(ir: &Module, ty: Type) -> bool {
    let ctx = ir.ctx();
    let element = if ty.is_vector(ctx) { ty.element_or_self(ctx) } else { ty };
    element == Type::INDEX || element.is_integer(ctx) && element.bit_width(ctx) == Some(64)
}

/// Whether `op` overwrites all of `memref`, which has one element, without reading it.
fn overwrites_element(ir: &Module, op: Op, memref: Value) -> bool {
    ir.ty(memref).element_count(ir.ctx()) == Some(1)
        && get_effects_on(ir, op, memref) == Some(EffectKind::WRITE)
}

/// The effects of `op` on `memref`; `None` if they are unknown.
fn get_effects_on(ir: &Module, op: Op, memref: Value) -> Option<EffectKind> {
    let mut kinds = EffectKind::empty();
    let is_known = ir.effects(op, |effect| {
        if effect.on == Some(memref) {
            kinds |= effect.kind;
        }
    });
    is_known.then_some(kinds)
}

/// The first op of `function` that accesses `global`, if that overwrites it and all other accesses follow it in its
/// block. The previous contents of the global are then dead on entry to the function.
pub(crate) fn find_initial_overwrite(
    ir: &Module,
    table: &SummaryTable,
    function: Op,
    global: Op,
) -> Option<Op> {
    let name = ir.symbol_name(global)?;
    let is_reference = |value: Value| {
        let properties = ir.defining_op(value).map_or(&[][..], |op| ir.properties(op));
        let mut symbols = properties.iter().flatten().filter_map(|property| property.as_symbol(ir.ctx()));
        ir.is_memref(value) && symbols.any(|symbol| &ir.ctx()[symbol] == name)
    };
    let mut accesses = ir.walk(function).filter(|&op| {
        ir.operands(op).iter().any(|&operand| is_reference(operand))
            || ir.has_any_trait(op, Traits::CALL)
                && table.at_call(op).is_some_and(|callee| callee.globals.contains(&global))
    });
    let first = accesses.next()?;
    let overwrites = match table.call_graph.callee(first) {
        Some(callee) if table.call_graph.is_recursive(callee) => false,
        Some(callee) => {
            let overwrite = with_stack(|| find_initial_overwrite(ir, table, callee, global));
            overwrite.is_some_and(|op| ir.parent_block(op) == ir.function_entry(callee))
                && !ir.operands(first).iter().any(|&operand| is_reference(operand))
        }
        None => ir
            .operands(first)
            .iter()
            .any(|&value| is_reference(value) && overwrites_element(ir, first, value)),
    };
    let dominates_others = accesses.last().is_none_or(|last| dominates_in_block(ir, function, first, last));
    (overwrites && dominates_others).then_some(first)
}

/// Whether `first` dominates all ops up to `last`, which follows it in a walk of `function`.
fn dominates_in_block(ir: &Module, function: Op, first: Op, last: Op) -> bool {
    ir.parent_block(first).is_some_and(|block| {
        Some(block) == ir.function_entry(function) || ir.ancestor_in(last, block).is_some()
    })
}

struct HandleGraphBuilder<'a, 'c> {
    ir: &'a Module<'c>,
    table: &'a SummaryTable,
    aliases: &'a BufferAliases,
    function: Op,
    has_asynchronous_ops: bool,
    result: IndirectUses,
    members: FxHashMap<Class, Vec<Buffer>>,
    /// The indices of the captures of each class.
    captures: FxHashMap<Class, Vec<usize>>,
    globals: FxHashMap<Op, GlobalAccesses>,
    global_of: FxHashMap<Buffer, Op>,
    /// Indexed by node.
    handles: Vec<Handle>,
    edges: Vec<(usize, usize)>,
    /// The node that is being visited, and its own reach.
    current: usize,
    reach: Reach,
}

#[derive(Default)]
struct GlobalAccesses {
    buffers: Vec<Buffer>,
    calls: Vec<Op>,
}

impl HandleGraphBuilder<'_, '_> {
    fn index_function(&mut self) {
        let aliases = self.aliases;
        for buffer in aliases.buffers() {
            self.members.entry(aliases.class(buffer)).or_default().push(buffer);
        }
        for (index, capture) in aliases.capturing_uses().iter().enumerate() {
            if capture.kind != CaptureKind::Exposed {
                self.captures.entry(aliases.class(capture.buffer)).or_default().push(index);
                self.get_node(Handle::Aliases(aliases.class(capture.buffer)));
            }
        }
        for &(buffer, global) in aliases.mutable_globals() {
            self.globals.entry(global).or_default().buffers.push(buffer);
        }
        for &call in self.table.call_graph.calls_in(self.function) {
            for &global in self.table.at_call(call).map_or(&[][..], |callee| &callee.globals) {
                self.globals.entry(global).or_default().calls.push(call);
            }
        }
    }

    fn solve(mut self) -> IndirectUses {
        let mut own_reaches = Vec::new();
        while let Some(&handle) = self.handles.get(self.current) {
            self.visit_handle(handle);
            own_reaches.push(std::mem::take(&mut self.reach));
            self.current += 1;
        }
        let graph = Graph::new(self.handles.len(), self.edges.iter().copied());
        let components = graph.components();
        let mut reaches = vec![Reach::default(); graph.len()];
        let mut order = Vec::from_iter(0..graph.len());
        order.sort_by_key(|&node| std::cmp::Reverse(components[node]));
        for node in order {
            let mut reach = std::mem::take(&mut own_reaches[node]);
            for successor in graph.successors(node) {
                reach.join(&reaches[components[successor]]);
            }
            reaches[components[node]].join(&reach);
        }
        IndirectUses { components, reaches, ..self.result }
    }

    fn get_node(&mut self, handle: Handle) -> usize {
        *self.result.nodes.entry(handle).or_insert_with(|| {
            self.handles.push(handle);
            self.handles.len() - 1
        })
    }

    fn add_edge(&mut self, target: Handle) {
        let target = self.get_node(target);
        self.edges.push((self.current, target));
    }

    fn add_edge_to_value(&mut self, value: Value) {
        match self.aliases.buffer(value) {
            Some(buffer) => self.add_edge(Handle::Aliases(self.aliases.class(buffer))),
            None => self.add_edge(Handle::Value(value)),
        }
    }

    fn add_edge_to_contents(&mut self, memref: Value) {
        if let Some(buffer) = self.aliases.buffer(memref) {
            self.add_edge(Handle::SubtreeSummary(self.aliases.class(buffer)));
        }
    }

    fn add_destination(&mut self, destination: Destination) {
        insert_sorted(&mut self.reach.destinations, &[destination]);
    }

    fn add_op(&mut self, op: Op) {
        self.reach.add_position(self.result.positions[op]);
    }

    /// The op that defines `value`, or the op around the block whose argument it is.
    fn get_defining_op(&self, value: Value) -> Op {
        let ir = self.ir;
        ir.defining_op(value).or_else(|| ir.block_owner(ir.defining_block(value)?)).unwrap_or(self.function)
    }

    fn add_definition(&mut self, value: Value) {
        self.reach.is_carried |= self.ir.defining_op(value).is_none();
        self.add_op(self.get_defining_op(value));
    }

    /// Records a use of `value`. The token of each asynchronous op between its definition and `user` is a handle too.
    fn add_use(&mut self, value: Value, user: Op) {
        let ir = self.ir;
        // Freeing a container does not access its elements.
        if is_plain_free(ir, user) {
            return;
        }
        self.add_op(user);
        if !self.has_asynchronous_ops {
            return;
        }
        let definition = self.result.positions[self.get_defining_op(value)];
        for ancestor in ir.ancestors(user) {
            if self.result.positions.get(ancestor).is_none_or(|&position| position <= definition) {
                break;
            }
            if is_asynchronous(ir, ancestor) {
                self.flow_to_results(ancestor, false);
            }
        }
    }

    fn visit_handle(&mut self, handle: Handle) {
        match handle {
            Handle::Capture(index) => self.visit_capture(self.aliases.capturing_uses()[index]),
            Handle::ClassCaptures(class) => {
                for index in self.captures.get(&class).cloned().unwrap_or_default() {
                    self.add_edge(Handle::Capture(index));
                }
            }
            Handle::Value(value) => {
                self.add_definition(value);
                for operand in self.ir.uses(value) {
                    self.visit_value_use(value, operand);
                }
            }
            Handle::Aliases(class) => self.visit_aliases(class),
            Handle::SubtreeSummary(class) => self.visit_contents(class),
            Handle::LoadedContents(element) => self.visit_loaded_contents(element),
            Handle::Global(global) => self.visit_global(global),
        }
    }

    fn visit_capture(&mut self, Capture { op, buffer, kind }: Capture) {
        let ir = self.ir;
        self.add_op(op);
        match kind {
            CaptureKind::Exposed => self.reach.is_exposed = true,
            CaptureKind::Handle | CaptureKind::Address => {
                // An op such as a device synchronization completes asynchronous work without naming its token.
                self.reach.is_exposed |= ir.types(ir.results(op)).any(|ty| ty.is_dialect(ir.ctx()));
                self.flow_to_results(op, kind == CaptureKind::Address);
                self.flow_to_containers(op, ir.ty(self.aliases.value(buffer)));
            }
            CaptureKind::Tag(tag) => self.add_edge(Handle::SubtreeSummary(self.aliases.class(tag))),
            CaptureKind::Argument(index) => {
                let callee = self.table.at_call(op).expect("a capturing callee has a summary");
                self.flow_to_destinations(op, &callee.arguments[index].destinations);
            }
            CaptureKind::Result(index) => {
                let callee = self.table.at_call(op).expect("a capturing callee has a summary");
                self.flow_to_destinations(op, &callee.results[index].destinations);
            }
        }
    }

    /// Maps the `destinations` in which a callee leaves handles to the values of `call`.
    fn flow_to_destinations(&mut self, call: Op, destinations: &[Destination]) {
        let ir = self.ir;
        self.reach.crosses_call = true;
        for &destination in destinations {
            match destination {
                Destination::Result(index) => self.add_edge_to_value(ir.result(call, index)),
                Destination::ResultContents(index) => self.add_edge_to_contents(ir.result(call, index)),
                Destination::ArgumentContents(index) => self.add_edge_to_contents(ir.operand(call, index)),
                Destination::Global(global) => self.add_edge(Handle::Global(global)),
                Destination::UnknownMemory => self.add_destination(destination),
            }
        }
    }

    fn visit_aliases(&mut self, class: Class) {
        let ir = self.ir;
        self.add_edge(Handle::ClassCaptures(class));
        for buffer in self.members[&class].clone() {
            let value = self.aliases.value(buffer);
            let escapes = self.aliases.escapes(buffer);
            self.reach.is_exposed |= escapes.contains(Escapes::EXPOSED);
            self.reach.is_freed |= escapes.contains(Escapes::FREED);
            self.add_definition(value);
            for operand in ir.uses(value) {
                self.add_use(value, ir.user(operand));
                if self.is_function_exit(ir.user(operand)) {
                    self.add_destination(Destination::Result(ir.use_position(operand)));
                }
            }
        }
    }

    fn visit_contents(&mut self, class: Class) {
        let ir = self.ir;
        self.reach.is_carried = true;
        self.add_edge(Handle::ClassCaptures(class));
        let members = self.members[&class].clone();
        if self.captures.contains_key(&class) {
            let container_type = ir.ty(self.aliases.value(members[0]));
            self.add_edge(Handle::LoadedContents(container_type.element_or_self(ir.ctx())));
        }
        for &buffer in &members {
            let value = self.aliases.value(buffer);
            let origins = self.aliases.own_origins(buffer);
            self.reach.is_exposed |= self.aliases.escapes(buffer).contains(Escapes::EXPOSED);
            if let Some(&global) = self.global_of.get(&buffer) {
                self.add_edge(Handle::Global(global));
            } else if origins.contains(Origins::ARGUMENT) {
                self.add_destination(Destination::ArgumentContents(ir.position(value)));
            } else if origins.intersects(Origins::MUTABLE | Origins::MANUAL) {
                self.add_destination(Destination::UnknownMemory);
            }
            for operand in ir.uses(value) {
                self.visit_container_use(value, operand);
            }
        }
        // Unless the contents are overwritten before each read, they persist from the definition of the container.
        let is_overwritten_first = matches!(members[..], [only] if self.is_overwritten_first(only));
        for buffer in members {
            if !is_overwritten_first && !self.global_of.contains_key(&buffer) {
                self.add_definition(self.aliases.value(buffer));
            }
        }
    }

    /// A container that is captured itself may come back as any loaded memref with its `element` type.
    fn visit_loaded_contents(&mut self, element: Type) {
        let ir = self.ir;
        for buffer in self.aliases.buffers() {
            let value = self.aliases.value(buffer);
            if self.aliases.origins(buffer).contains(Origins::MUTABLE)
                && !self.global_of.contains_key(&self.aliases.base(buffer))
                && ir.ty(value).element(ir.ctx()) == Some(element)
            {
                for operand in ir.uses(value) {
                    self.visit_container_use(value, operand);
                }
            }
        }
    }

    /// Whether the first use of `container` overwrites it and dominates the others, which the current reach holds.
    fn is_overwritten_first(&self, container: Buffer) -> bool {
        let first = self.result.ops.get(self.reach.first as usize);
        first.is_some_and(|&first| {
            overwrites_element(self.ir, first, self.aliases.value(container))
                && dominates_in_block(self.ir, self.function, first, self.result.op_at(self.reach.last))
        })
    }

    fn visit_global(&mut self, global: Op) {
        self.reach.is_carried = true;
        self.reach.crosses_call = true;
        self.add_destination(Destination::Global(global));
        if find_initial_overwrite(self.ir, self.table, self.function, global).is_none() {
            self.add_op(self.function);
        }
        let accesses = self.globals.remove(&global).unwrap_or_default();
        for buffer in accesses.buffers {
            self.add_edge(Handle::SubtreeSummary(self.aliases.class(buffer)));
        }
        let ctx = self.ir.ctx();
        let element = self.ir.attribute(global, "type").and_then(|ty| ty.as_type(ctx)?.element(ctx));
        for call in accesses.calls {
            self.add_op(call);
            self.flow_through_call(call, element.unwrap_or(Type::INDEX));
        }
    }

    fn visit_container_use(&mut self, container: Value, operand: Use) {
        let ir = self.ir;
        let user = ir.user(operand);
        self.add_use(container, user);
        if self.is_function_exit(user) {
            self.add_destination(Destination::ResultContents(ir.use_position(operand)));
        }
        let effects = get_effects_on(ir, user, container);
        let may_read = effects.is_none_or(|effects| effects.contains(EffectKind::READ));
        if !may_read || !can_store_handles(ir, container) {
            return;
        }
        let element = ir.ty(container).element_or_self(ir.ctx());
        if ir.has_any_trait(user, Traits::CALL) {
            self.flow_through_call(user, element);
        } else {
            self.flow_to_results(user, effects.is_some() && is_address_type(ir, element));
            self.flow_to_containers(user, element);
            self.flow_to_region_arguments(user, element);
        }
    }

    fn visit_value_use(&mut self, value: Value, operand: Use) {
        let ir = self.ir;
        let user = ir.user(operand);
        let index = ir.use_position(operand);
        let ty = ir.ty(value);
        self.add_use(value, user);
        if self.is_function_exit(user) {
            self.add_destination(Destination::Result(index));
        } else if let Some(ranges) = ir.forwarded(user) {
            for (range, &successor) in ranges.into_iter().zip(ir.successors(user)) {
                if range.contains(&index) {
                    self.add_edge_to_value(ir.arguments(successor)[index - range.start]);
                }
            }
        } else if ir.has_any_trait(user, Traits::CALL) {
            self.flow_through_call(user, ty);
        } else if !self.flow_along_edges(user, index) {
            let is_exit = ir.parent_block(user).and_then(|block| ir.exit(block)) == Some(user);
            for op in [Some(user), ir.parent_op(user).filter(|_| is_exit)].into_iter().flatten() {
                self.add_op(op);
                self.reach.is_exposed |= !has_known_effects(ir, op);
                let computes_address =
                    ir.has_any_trait(op, Traits::PURE | Traits::RECURSIVE_EFFECTS) && !ty.is_tensor(ir.ctx());
                self.flow_to_results(op, computes_address);
                self.flow_to_containers(op, ty);
            }
            self.flow_to_region_arguments(user, ty);
        }
    }

    fn is_function_exit(&self, op: Op) -> bool {
        self.ir.parent_op(op) == Some(self.function)
            && self.ir.parent_block(op).and_then(|block| self.ir.exit(block)) == Some(op)
    }

    /// Follows operand `index` of an op with sequential regions, or of one of its terminators. Returns whether `sender`
    /// is such an op.
    fn flow_along_edges(&mut self, sender: Op, index: usize) -> bool {
        let ir = self.ir;
        let (op, from) = match ir.parent_op(sender).zip(ir.parent_region(sender)) {
            Some((parent, region)) if ir.has_any_trait(sender, Traits::TERMINATOR) => {
                (parent, Some(ir.region_position(region)))
            }
            _ => (sender, None),
        };
        let Some(edges) = sequential_region_edges(ir, op) else { return false };
        for edge in edges.iter().filter(|edge| edge.from == from && edge.first_operand <= index) {
            if let Some(&input) = edge.inputs(ir, op).get(index - edge.first_operand) {
                self.add_edge_to_value(input);
            }
        }
        true
    }

    /// A callee that gets a handle of type `ty` may return it or store it. What an external one does is an exposure.
    fn flow_through_call(&mut self, call: Op, ty: Type) {
        let ir = self.ir;
        let ctx = ir.ctx();
        let callee = self.table.at_call(call).filter(|callee| !callee.is_external);
        self.reach.crosses_call = true;
        self.reach.is_exposed = true;
        self.flow_to_results(call, callee.is_some() && is_address_type(ir, ty));
        let Some(callee) = callee else { return };
        self.flow_to_containers(call, ty);
        for &global in &callee.globals {
            if ir
                .attribute(global, "type")
                .and_then(|ty| ty.as_type(ctx)?.element(ctx))
                .is_none_or(|element| element == ty)
            {
                self.add_edge(Handle::Global(global));
            }
        }
    }

    /// Makes the results of `op` handles if their types allow it. Integers only count with `includes_addresses`.
    fn flow_to_results(&mut self, op: Op, includes_addresses: bool) {
        let ir = self.ir;
        let ctx = ir.ctx();
        for &result in ir.results(op) {
            let ty = ir.ty(result);
            let is_handle = match self.aliases.buffer(result) {
                Some(buffer) => self.aliases.own_origins(buffer).contains(Origins::MUTABLE),
                None => {
                    ty.is_tensor(ctx) || ty.is_dialect(ctx) || includes_addresses && is_address_type(ir, ty)
                }
            };
            if is_handle {
                self.add_edge_to_value(result);
            }
        }
    }

    /// Makes the contents of each operand that `op` may store a value of type `ty` in a handle.
    fn flow_to_containers(&mut self, op: Op, ty: Type) {
        let ir = self.ir;
        let ctx = ir.ctx();
        let element = if ty.is_vector(ctx) { ty.element_or_self(ctx) } else { ty };
        for &operand in ir.operands(op) {
            if ir.is_memref(operand)
                && ir.ty(operand).element(ctx) == Some(element)
                && get_effects_on(ir, op, operand).is_none_or(|effects| effects.contains(EffectKind::WRITE))
            {
                self.add_edge_to_contents(operand);
            }
        }
    }

    fn flow_to_region_arguments(&mut self, op: Op, ty: Type) {
        let ir = self.ir;
        for block in ir.regions(op).iter().filter_map(|&region| ir.entry_block(region)) {
            for &argument in ir.arguments(block).iter().filter(|&&argument| ir.ty(argument) == ty) {
                self.add_edge_to_value(argument);
            }
        }
    }
}
