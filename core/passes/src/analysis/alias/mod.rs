//! Flow-insensitive alias and escape analysis of the memref values of a function.
//!
//! The values are the nodes of a graph with an edge wherever one is derived from another: by a view, a select, a call
//! or a control-flow edge. A root node has an edge to each value that introduces memory. If `u` dominates `v` in this
//! graph, `v` always refers to the allocation of `u`, so the *base* of a value is its outermost dominator that is in
//! scope. That sees through views, and through loops and branches that only forward one buffer. The weakly connected
//! components of the graph are the alias *classes*.
//!
//! [`FunctionSummaries`] describes the calls. `indirect_uses` follows buffers through addresses, tokens, tensors and
//! memrefs of memrefs.
//!
//! Invariants:
//! - A value refers to the same allocation as its base, and the base is in scope wherever the value is.
//! - Values of different classes share no allocation of the function, unless one class is [`Escapes::CAPTURED`].
//!   Arguments and globals may overlap.
//! - Time and memory are near-linear in the size of the function.

mod builder;
pub(crate) mod indirect_uses;
pub(crate) mod summary;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap, entity_impl};
use tenure_ir::def::Edges;
use tenure_ir::graph::{Graph, Visit};
use tenure_ir::{Block, Module, Op, Region, Traits, Value};

use builder::{AliasGraph, ROOT};
pub(crate) use builder::{Capture, CaptureKind};
pub use summary::{FunctionSummaries, declared_alias};

/// A memref value of the function, numbered densely in program order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Buffer(u32);
entity_impl!(Buffer, "buffer");

/// A set of values that may alias each other, numbered below [`BufferAliases::capacity`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class(u32);
entity_impl!(Class, "class");

bitflags::bitflags! {
    /// Where memory comes from.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct Origins: u8 {
        /// An op or a callee allocated it on the heap.
        const HEAP = 1;
        /// An op allocated it on the stack.
        const STACK = 1 << 1;
        /// It is an argument of the function.
        const ARGUMENT = 1 << 2;
        /// Any other memory: a global, a loaded memref, the result of an unknown op.
        const OUTSIDE = 1 << 3;
        /// Accompanies [`Self::OUTSIDE`] unless the memory is a constant global.
        const MUTABLE = 1 << 4;
        /// Accompanies [`Self::OUTSIDE`] for an op without a model, whose result may point into any operand.
        const UNKNOWN = 1 << 5;
        /// A callee returned a heap allocation that the program frees itself. Only deallocation tells these apart.
        const MANUAL = 1 << 6;
    }

    /// What happens to a buffer besides reads and writes.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct Escapes: u8 {
        /// The function returns it.
        const RETURNED = 1;
        /// It is reachable other than through its aliases: through an address, a tensor, a memref of memrefs, or the
        /// token or tag of an asynchronous op. A callee may have captured it.
        const CAPTURED = 1 << 1;
        /// An op or a callee frees it.
        const FREED = 1 << 2;
        /// It is an operand of a call or of an op with unknown effects.
        const PASSED = 1 << 3;
        /// It is passed to an external function or to an op with unknown effects, which may keep using it.
        const EXPOSED = 1 << 4;
    }
}

/// The control-flow edges of an op whose regions run sequentially and can use the values around the op.
#[inline]
pub fn sequential_region_edges(ir: &Module, op: Op) -> Option<Edges> {
    if has_sequential_regions(ir, op) { ir.flow(op) } else { None }
}

/// Whether [`sequential_region_edges`] returns edges for `op`.
#[inline]
pub(crate) fn has_sequential_regions(ir: &Module, op: Op) -> bool {
    ir.def(op).has_flow() && !ir.has_any_trait(op, Traits::PARALLEL | Traits::ISOLATED)
}

/// The aliasing among the memref values of one function, as of the time of [`FunctionSummaries::analyze`].
pub struct BufferAliases {
    graph: AliasGraph,
    targets: Graph,
    sources: Graph,
    bases: Vec<Buffer>,
    origins: Vec<Origins>,
    classes: Vec<usize>,
    class_escapes: Vec<Escapes>,
    derived_escapes: Vec<Escapes>,
    shifted: EntitySet<Buffer>,
}

impl BufferAliases {
    fn from_graph(graph: AliasGraph) -> Self {
        let count = graph.nodes.len();
        let edges = graph.edges.iter().map(|&(from, to)| (from.index(), to.index()));
        let value_edges = edges.clone().filter(|&(from, _)| from != ROOT.index());
        let targets = Graph::new(count, edges);
        let sources = Graph::new(count, value_edges.clone().map(|(from, to)| (to, from)));
        let classes = Graph::connected_components(count, value_edges);
        let mut class_escapes = vec![Escapes::empty(); count];
        for (node, &class) in graph.nodes.iter().zip(&classes) {
            class_escapes[class] |= node.escapes;
        }
        let mut aliases = BufferAliases {
            shifted: EntitySet::new(),
            bases: find_bases(&graph, &targets),
            origins: propagate(&targets, graph.nodes.iter().map(|node| node.origins).collect()),
            derived_escapes: propagate(&sources, graph.nodes.iter().map(|node| node.escapes).collect()),
            graph,
            targets,
            sources,
            classes,
            class_escapes,
        };
        if !aliases.graph.shifted_views.is_empty() {
            aliases.shifted = aliases.derived_set(aliases.graph.shifted_views.iter().copied());
        }
        aliases
    }

    /// An upper bound on the index of every [`Buffer`] and [`Class`].
    pub fn capacity(&self) -> usize {
        self.bases.len()
    }

    /// Every memref value of the function.
    pub fn buffers(&self) -> impl Iterator<Item = Buffer> + Clone + use<> {
        (1..self.capacity()).map(Buffer::new)
    }

    /// The number of `value`; `None` if it is not a memref of this function.
    #[inline]
    pub fn buffer(&self, value: Value) -> Option<Buffer> {
        self.graph.buffers.get(value).copied()
    }

    /// The value that `buffer` numbers.
    #[inline]
    pub fn value(&self, buffer: Buffer) -> Value {
        self.graph.nodes[buffer.index()].value
    }

    /// The earliest value in scope that always refers to the same allocation. A base introduces memory or merges
    /// different allocations.
    #[inline]
    pub fn base(&self, buffer: Buffer) -> Buffer {
        self.bases[buffer.index()]
    }

    /// The base of `value`; `None` if it is not a memref of this function.
    #[inline]
    pub fn base_of(&self, value: Value) -> Option<Buffer> {
        self.buffer(value).map(|buffer| self.base(buffer))
    }

    /// The block and the region that define `buffer`.
    #[inline]
    pub(crate) fn definition(&self, ir: &Module, buffer: Buffer) -> (Block, Region) {
        let block = ir.defining_block(self.value(buffer)).expect("a buffer is defined in a block");
        (block, ir.block_region(block).expect("the block of a buffer is in a region"))
    }

    /// The values from which `buffer` is directly derived.
    pub fn sources(&self, buffer: Buffer) -> impl ExactSizeIterator<Item = Buffer> + Clone {
        self.sources.successors(buffer.index()).map(Buffer::new)
    }

    /// `roots` and all values that are transitively derived from them.
    pub fn derived(&self, roots: impl IntoIterator<Item = Buffer>) -> impl Iterator<Item = Buffer> {
        self.targets.depth_first(roots.into_iter().map(Buffer::index)).filter_map(|visit| match visit {
            Visit::Enter(node) => Some(Buffer::new(node)),
            Visit::Leave(_) => None,
        })
    }

    /// The set of the values [derived](Self::derived) from `roots`.
    pub(crate) fn derived_set(&self, roots: impl IntoIterator<Item = Buffer>) -> EntitySet<Buffer> {
        let mut set = EntitySet::with_capacity(self.capacity());
        set.extend(self.derived(roots));
        set
    }

    /// For each buffer, the minimum of `key` over the buffer and all aliases [derived](Self::derived) from it.
    /// Buffers without a key are skipped. Wrap the key in [`Reverse`](std::cmp::Reverse) for the maximum.
    pub fn min_over_derived<K: Ord + Copy>(
        &self,
        key: impl Fn(Buffer) -> Option<K>,
    ) -> SecondaryMap<Buffer, Option<K>> {
        let mut keyed = Vec::from_iter(self.buffers().filter_map(|buffer| Some((key(buffer)?, buffer))));
        keyed.sort_unstable();
        let mut minima = SecondaryMap::with_capacity(self.capacity());
        let mut worklist = Vec::new();
        for (key, buffer) in keyed {
            worklist.push(buffer);
            while let Some(buffer) = worklist.pop() {
                if let minimum @ None = &mut minima[buffer] {
                    *minimum = Some(key);
                    worklist.extend(self.sources(buffer));
                }
            }
        }
        minima
    }

    /// Replaces each entry of `flags`, which is indexed by buffer, by the union over the buffer's transitive sources.
    pub(crate) fn propagate_to_derived<F: bitflags::Flags + Copy>(&self, flags: Vec<F>) -> Vec<F> {
        propagate(&self.targets, flags)
    }

    /// For each buffer, the number of its connected component in the subgraph of the edges whose source `is_included`.
    pub fn connected(&self, is_included: impl Fn(Buffer) -> bool) -> Vec<usize> {
        let edges = self.graph.edges.iter().filter(|&&(from, _)| from != ROOT && is_included(from));
        Graph::connected_components(self.capacity(), edges.map(|&(from, to)| (from.index(), to.index())))
    }

    /// Whether the aligned pointer of `buffer` may differ from that of its allocation.
    pub fn is_shifted(&self, buffer: Buffer) -> bool {
        self.shifted.contains(buffer)
    }

    /// The memory that `buffer` introduces itself.
    pub fn own_origins(&self, buffer: Buffer) -> Origins {
        self.graph.nodes[buffer.index()].origins
    }

    /// All memory to which `buffer` may refer.
    pub fn origins(&self, buffer: Buffer) -> Origins {
        self.origins[buffer.index()]
    }

    /// The alias class of `buffer`.
    pub fn class(&self, buffer: Buffer) -> Class {
        Class::new(self.classes[buffer.index()])
    }

    /// What happens to any value in the class of `buffer`.
    pub fn escapes(&self, buffer: Buffer) -> Escapes {
        self.class_escapes[self.class(buffer).index()]
    }

    /// What happens to `buffer` and to the aliases [derived](Self::derived) from it.
    pub fn derived_escapes(&self, buffer: Buffer) -> Escapes {
        self.derived_escapes[buffer.index()]
    }

    /// The uses that capture or expose a buffer, in program order.
    pub(crate) fn capturing_uses(&self) -> &[Capture] {
        &self.graph.captures
    }

    /// Each op that frees a buffer by its own effect, with that buffer.
    pub fn frees(&self) -> &[(Op, Buffer)] {
        &self.graph.frees
    }

    /// The call operands that the callee frees.
    pub(crate) fn freed_by_callees(&self) -> &[Buffer] {
        &self.graph.freed_by_callees
    }

    /// Each buffer that an op obtains from a mutable global, with that global.
    pub(crate) fn mutable_globals(&self) -> &[(Buffer, Op)] {
        &self.graph.mutable_globals
    }
}

fn find_bases(graph: &AliasGraph, targets: &Graph) -> Vec<Buffer> {
    let mut bases: Vec<_> = (0..targets.len()).map(Buffer::new).collect();
    for (dominator, node) in targets.dominated() {
        if dominator != ROOT.index() && graph.is_in_scope(bases[dominator], Buffer::new(node)) {
            bases[node] = bases[dominator];
        }
    }
    bases
}

/// Adds the flags of each node to all nodes that it reaches. A node is revisited at most once per flag.
fn propagate<F: bitflags::Flags + Copy>(graph: &Graph, mut flags: Vec<F>) -> Vec<F> {
    let mut worklist = Vec::from_iter((0..flags.len()).filter(|&node| !flags[node].is_empty()));
    while let Some(from) = worklist.pop() {
        let arriving = flags[from];
        for to in graph.successors(from) {
            if !flags[to].contains(arriving) {
                flags[to].insert(arriving);
                worklist.push(to);
            }
        }
    }
    flags
}
