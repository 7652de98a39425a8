//! The call graph and its strongly connected components.
//!
//! Functions and calls are recognized by [`Traits::FUNCTION`] and [`Traits::CALL`], so every dialect takes part.
//!
//! Invariants:
//! - The nodes are the root op and the functions nested in it. A call belongs to the innermost node around it.
//! - Only direct calls are edges. [`CallGraph::may_reenter`] also accounts for indirect calls.

use rustc_hash::FxHashSet;
use tenure_ir::graph::Graph;
use tenure_ir::{Attr, IdMap, Module, Op, SubtreeSummary, SymbolTables, Traits};

/// The functions under a root op and the calls between them.
#[derive(Default)]
pub(crate) struct CallGraph {
    nodes: Vec<Node>,
    node_indices: IdMap<Op, usize>,
    callees: IdMap<Op, Op>,
    address_taken: FxHashSet<Op>,
    components: Vec<Component>,
}

/// A maximal set of functions that call each other.
#[derive(Clone, Default)]
pub(crate) struct Component {
    /// The members. The root op is a member of one component even if it is not a function.
    pub(crate) functions: Vec<Op>,
    /// Whether the direct calls among the members form a cycle.
    pub(crate) is_recursive: bool,
}

struct Node {
    op: Op,
    /// The direct and indirect calls in the body, in program order.
    calls: Vec<Op>,
    /// The direct calls to this function.
    call_sites: Vec<Op>,
    is_recursive: bool,
    may_reenter: bool,
}

impl CallGraph {
    /// Builds the graph of `root`, which is a module or a function.
    pub(crate) fn new(ir: &Module, root: Op, symbols: &mut SymbolTables) -> Self {
        let mut graph = CallGraph::default();
        graph.add_node(root);
        let mut index = 0;
        while index < graph.nodes.len() {
            graph.visit_body(ir, index, symbols);
            index += 1;
        }
        let edges = graph.link_call_sites();
        graph.find_components(&edges);
        graph.find_indirect_cycles(ir, edges);
        graph
    }

    /// The strongly connected components, callees before their callers.
    pub(crate) fn components(&self) -> &[Component] {
        &self.components
    }

    /// The functions, declarations included. Outside of cycles, callees come before their callers.
    pub(crate) fn bottom_up_functions(&self, ir: &Module) -> Vec<Op> {
        let members = self.components.iter().flat_map(|component| &component.functions);
        members.copied().filter(|&op| ir.has_any_trait(op, Traits::FUNCTION)).collect()
    }

    /// The function that `call` names; `None` for an indirect call.
    pub(crate) fn callee(&self, call: Op) -> Option<Op> {
        self.callees.get(call).copied()
    }

    /// The direct and indirect calls in the body of `function`, in program order.
    pub(crate) fn calls_in(&self, function: Op) -> &[Op] {
        self.node(function).map_or(&[], |node| &node.calls)
    }

    /// The direct calls to `function`.
    pub(crate) fn call_sites(&self, function: Op) -> &[Op] {
        self.node(function).map_or(&[], |node| &node.call_sites)
    }

    /// Whether an op references `function` other than as the callee of a direct call.
    pub(crate) fn is_address_taken(&self, function: Op) -> bool {
        self.address_taken.contains(&function)
    }

    /// Whether `function` may have callers besides its [call sites](Self::call_sites).
    pub(crate) fn has_unknown_callers(&self, ir: &Module, function: Op) -> bool {
        ir.is_public(function) || self.is_address_taken(function)
    }

    /// Whether `function` is on a cycle of direct calls.
    pub(crate) fn is_recursive(&self, function: Op) -> bool {
        self.node(function).is_some_and(|node| node.is_recursive)
    }

    /// Whether `function` is recursive if each indirect or external call may reach each address-taken function.
    pub(crate) fn may_reenter(&self, function: Op) -> bool {
        self.node(function).is_some_and(|node| node.is_recursive || node.may_reenter)
    }

    /// The node that contains `call`.
    pub(crate) fn find_caller(ir: &Module, call: Op) -> Op {
        ir.ancestors(call).find(|&op| ir.has_any_trait(op, Traits::FUNCTION)).unwrap_or(ir.root())
    }

    /// Records a new function that takes over the unknown callers of `callee` and consists of one `call` to it.
    pub(crate) fn add_wrapper(&mut self, wrapper: Op, call: Op, callee: Op) {
        self.add_node(wrapper);
        self.nodes[self.node_indices[wrapper]].calls.push(call);
        self.nodes[self.node_indices[callee]].call_sites.push(call);
        self.callees.insert(call, callee);
        if self.address_taken.remove(&callee) {
            self.address_taken.insert(wrapper);
        }
    }

    fn node(&self, function: Op) -> Option<&Node> {
        self.node_indices.get(function).map(|&index| &self.nodes[index])
    }

    fn add_node(&mut self, op: Op) {
        self.node_indices.insert(op, self.nodes.len());
        self.nodes.push(Node {
            op,
            calls: Vec::new(),
            call_sites: Vec::new(),
            is_recursive: false,
            may_reenter: false,
        });
    }

    /// Records the calls and symbol references of one node, and adds a node for each function nested in it.
    fn visit_body(&mut self, ir: &Module, index: usize, symbols: &mut SymbolTables) {
        let owner = self.nodes[index].op;
        let relevant = SubtreeSummary::SYMBOLS | SubtreeSummary::CALLS | SubtreeSummary::SYMBOL_USES;
        let mut next = ir.next_containing(owner, owner, relevant);
        while let Some(op) = next {
            let mut callee = None;
            if ir.has_any_trait(op, Traits::CALL) {
                self.nodes[index].calls.push(op);
                callee = symbols.callee(ir, op);
                self.callees.extend(callee.map(|callee| (op, callee)));
            }
            if ir.may_contain(op, SubtreeSummary::SYMBOL_USES) {
                self.record_references(ir, op, callee, symbols);
            }
            if ir.has_any_trait(op, Traits::FUNCTION) {
                self.add_node(op);
                next = ir.next_outside(owner, op);
            } else {
                next = ir.next_containing(owner, op, relevant);
            }
        }
    }

    /// Marks the functions that `op` references as address-taken, except for one reference to `callee`.
    fn record_references(&mut self, ir: &Module, op: Op, mut callee: Option<Op>, symbols: &mut SymbolTables) {
        for symbol in referenced_symbols(ir, op, symbols) {
            if callee == Some(symbol) {
                callee = None;
            } else if ir.has_any_trait(symbol, Traits::FUNCTION) {
                self.address_taken.insert(symbol);
            }
        }
    }

    /// Fills in the call sites, and returns the edges from callers to callees.
    fn link_call_sites(&mut self) -> Vec<(usize, usize)> {
        let mut edges = Vec::new();
        for caller in 0..self.nodes.len() {
            for position in 0..self.nodes[caller].calls.len() {
                let call = self.nodes[caller].calls[position];
                if let Some(callee) = self.callee(call)
                    && let Some(&callee) = self.node_indices.get(callee)
                {
                    self.nodes[callee].call_sites.push(call);
                    edges.push((caller, callee));
                }
            }
        }
        edges
    }

    fn find_components(&mut self, edges: &[(usize, usize)]) {
        let numbers = Graph::new(self.nodes.len(), edges.iter().copied()).components();
        let count = numbers.iter().max().map_or(0, |last| last + 1);
        self.components = vec![Component::default(); count];
        for &(caller, callee) in edges {
            self.components[numbers[caller]].is_recursive |= numbers[caller] == numbers[callee];
        }
        for (node, &number) in self.nodes.iter_mut().zip(&numbers) {
            self.components[number].functions.push(node.op);
            node.is_recursive = self.components[number].is_recursive;
        }
        self.components.reverse();
    }

    /// Routes indirect and external calls through one extra node that calls every address-taken function.
    fn find_indirect_cycles(&mut self, ir: &Module, mut edges: Vec<(usize, usize)>) {
        if self.address_taken.is_empty() {
            return;
        }
        let unknown = self.nodes.len();
        for (index, node) in self.nodes.iter().enumerate() {
            let is_external =
                ir.has_any_trait(node.op, Traits::FUNCTION) && ir.function_entry(node.op).is_none();
            if is_external || node.calls.iter().any(|&call| self.callee(call).is_none()) {
                edges.push((index, unknown));
            }
            if self.is_address_taken(node.op) {
                edges.push((unknown, index));
            }
        }
        let on_cycles = Graph::new(unknown + 1, edges.into_iter()).on_cycles();
        for (node, is_on_cycle) in self.nodes.iter_mut().zip(on_cycles) {
            node.may_reenter = is_on_cycle;
        }
    }
}

/// The symbols that the properties and attributes of `op` reference, once per reference.
pub(crate) fn referenced_symbols(
    ir: &Module,
    op: Op,
    symbols: &mut SymbolTables,
) -> impl Iterator<Item = Op> {
    let properties = ir.properties(op).iter().flatten().copied();
    let attributes = ir.attributes(op).iter().map(|&(_, attribute)| attribute);
    properties.chain(attributes).filter_map(move |attribute| resolve_symbol(ir, op, attribute, symbols))
}

fn resolve_symbol(ir: &Module, user: Op, attribute: Attr, symbols: &mut SymbolTables) -> Option<Op> {
    let tenure_ir::AttrKind::SymbolRef { root, nested } = &ir.ctx()[attribute] else { return None };
    let outermost = symbols.resolve(ir, user, &ir.ctx()[*root])?;
    nested.iter().try_fold(outermost, |table, &name| symbols.find(ir, table, &ir.ctx()[name]))
}
