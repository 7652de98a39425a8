//! Effect analysis: whether two ops may be reordered.
//!
//! Tensors have value semantics, but some are stored in *observable* memory, which the program can also reach
//! without the tensor: the result of `to_tensor`, a mutable global, a destination that must be written in place,
//! and every view and update of those. [`EffectAnalysis`] finds them by forward data flow, together with the
//! tensors that have an explicit memory space, and summarizes an op as [`Effects`]. [`Effects::can_reorder`] is
//! the one reordering query: every pass that moves an op, a read or a write asks it.
//!
//! Invariants:
//! - An op that does not declare its effects (a call, an unknown op, asynchronous work) has all of them.
//! - SSA dependences are not effects. The caller keeps definitions before their uses.

use smallvec::SmallVec;
use tenure_bufferization::attribute_names::WRITABLE;
use tenure_core::{BufferizableOpInterface, Facts, Lookup, Origin, Registry, Usage};
use tenure_ir::def::EffectKind;
use tenure_ir::function::Side;
use tenure_ir::{Attr, IdMap, Module, Op, SubtreeSummary, Traits, Use, Value, Values};

/// A query about a range of ops fails if the range has more ops than this, which keeps its callers linear.
const MAX_CROSSED_OPS: usize = 1024;

bitflags::bitflags! {
    /// The effects of an op, or of several ops, that constrain their order.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub(crate) struct Effects: u8 {
        /// Reads the elements of a tensor, observable or not.
        const READ_TENSOR = 1;
        /// Reads the elements of an observable tensor.
        const READ_OBSERVABLE = 1 << 1;
        /// Writes an observable tensor, a global or a destination that must be in place.
        const WRITE_OBSERVABLE = 1 << 2;
        /// Reads a memref.
        const READ_MEMORY = 1 << 3;
        /// Writes or frees a memref, or lets the buffer of a tensor escape.
        const WRITE_MEMORY = 1 << 4;
        /// Acts on something other than a buffer: prints, synchronizes, or asserts a condition.
        const SIDE_EFFECT = 1 << 5;
        /// Is undefined on some operands, which an earlier side effect may have excluded.
        const MAY_TRAP = 1 << 6;
    }
}

impl Effects {
    const READS: Effects = Effects::READ_OBSERVABLE.union(Effects::READ_MEMORY);
    const WRITES: Effects = Effects::WRITE_OBSERVABLE.union(Effects::WRITE_MEMORY);

    /// Whether an op with these effects may be exchanged with a following op that has the effects `later`.
    pub(crate) fn can_reorder(self, later: Effects) -> bool {
        let is_guard = self.contains(Effects::SIDE_EFFECT) && later.contains(Effects::MAY_TRAP);
        !is_guard && !self.interferes_with(later) && !later.interferes_with(self)
    }

    /// Whether these effects can change what an op with the effects `other` reads, writes or prints.
    fn interferes_with(self, other: Effects) -> bool {
        let accesses = Effects::READS | Effects::WRITES | Effects::SIDE_EFFECT;
        if self.intersects(Effects::WRITES) {
            // Any tensor may be stored in a destination that must be written in place.
            return other.intersects(accesses | Effects::READ_TENSOR);
        }
        self.contains(Effects::SIDE_EFFECT) && other.intersects(accesses)
    }

    /// The effects that the definition of `op` declares. Its tensors and its regions are not included.
    #[inline]
    pub(crate) fn from_declaration(ir: &Module, op: Op) -> Effects {
        let mut effects = Effects::empty();
        if ir.may_trap(op) {
            effects |= Effects::MAY_TRAP;
        }
        let is_declared = ir.effects(op, |effect| {
            effects |= Effects::MAY_TRAP;
            if effect.kind.contains(EffectKind::READ) {
                effects |= Effects::READ_MEMORY;
            }
            if effect.kind.intersects(EffectKind::WRITE | EffectKind::FREE) {
                if effect.on.is_some() {
                    effects |= Effects::WRITE_MEMORY;
                } else if !is_parallel_update(ir, op) {
                    effects |= Effects::SIDE_EFFECT;
                }
            }
        });
        if is_declared { effects } else { Effects::all() }
    }
}

/// Whether `op` updates a shared output from within the terminator of a parallel region. Such an op has no
/// result, so it declares a write, but only the result of the parallel op shows that write.
pub(crate) fn is_parallel_update(ir: &Module, op: Op) -> bool {
    // A reduction region is also in a terminator, but it holds ordinary code and ends with a terminator of its own.
    ir.parent_op(op).is_some_and(|parent| {
        ir.has_any_trait(parent, Traits::TERMINATOR) && ir.has_any_trait(parent, Traits::NO_TERMINATOR)
    })
}

/// What the program has fixed about the buffer of a tensor: a join semilattice.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Backing {
    /// The tensor that the buffer entered the function as, if there is only one. Two roots never alias.
    root: Option<Value>,
    is_observable: bool,
    has_memory_space: bool,
}

impl Backing {
    const ANY_MEMORY: Backing = Backing { root: None, is_observable: true, has_memory_space: false };

    fn join(self, other: Backing) -> Backing {
        Backing {
            root: if self.root == other.root { self.root } else { None },
            is_observable: self.is_observable || other.is_observable,
            has_memory_space: self.has_memory_space || other.has_memory_space,
        }
    }

    fn may_alias(self, other: Backing) -> bool {
        self.root.is_none() || other.root.is_none() || self.root == other.root
    }
}

/// The observable tensors of a module, and the effects that follow from them.
///
/// A pass that creates a view or an update of an observable tensor reports it with
/// [`record_alias`](Self::record_alias).
pub(crate) struct EffectAnalysis<'r> {
    models: Lookup<'r, dyn BufferizableOpInterface>,
    backings: IdMap<Value, Backing>,
    facts: Facts,
}

impl<'r> EffectAnalysis<'r> {
    pub(crate) fn new(ir: &Module, registry: &'r Registry) -> Self {
        let mut analysis =
            EffectAnalysis { models: registry.table(), backings: IdMap::default(), facts: Facts::default() };
        analysis.mark_all_roots(ir);
        analysis
    }

    /// Recomputes the analysis after a pass that added views and updates of tensors, but no new root.
    pub(crate) fn update(&mut self, ir: &Module) {
        if !self.backings.is_empty() {
            self.backings = IdMap::default();
            self.mark_all_roots(ir);
        }
    }

    fn mark_all_roots(&mut self, ir: &Module) {
        let has_memrefs = ir.may_contain(ir.root(), SubtreeSummary::MEMREFS);
        for op in ir.walk_containing(ir.root(), SubtreeSummary::TENSORS) {
            if ir.has_any_trait(op, Traits::PURE) {
                continue;
            }
            if ir.has_any_trait(op, Traits::FUNCTION | Traits::CALL) {
                // A function without memrefs and calls has no second way to reach the memory of a tensor.
                if has_memrefs && ir.may_contain(op, SubtreeSummary::MEMREFS | SubtreeSummary::CALLS) {
                    self.mark_call_boundary(ir, op);
                }
            } else if ir.bodies(op).is_empty() || ir.may_contain(op, SubtreeSummary::MEMREFS) {
                self.mark_roots(ir, op);
            }
        }
    }

    /// Whether `tensor` may be stored in memory that the program can reach without it.
    #[inline]
    pub(crate) fn is_observable(&self, tensor: Value) -> bool {
        self.get_backing(tensor).is_some_and(|backing| backing.is_observable)
    }

    /// Whether `tensor` may be stored in a memory space that the program chose.
    pub(crate) fn has_memory_space(&self, tensor: Value) -> bool {
        self.get_backing(tensor).is_some_and(|backing| backing.has_memory_space)
    }

    /// Whether `tensor` is observable or has a memory space. A pass must neither replace the buffer of such a
    /// tensor nor store another tensor in it.
    #[inline]
    pub(crate) fn is_pinned(&self, tensor: Value) -> bool {
        self.get_backing(tensor).is_some()
    }

    /// Records that `alias`, with its present users, is now stored in `buffer`, a tensor or a memref. The two may be
    /// the same tensor, which then has new users.
    pub(crate) fn record_alias(&mut self, ir: &Module, alias: Value, buffer: Value) {
        let backing = match self.get_backing(buffer) {
            Some(backing) => backing,
            None if ir.is_memref(buffer) => Backing { root: Some(alias), ..Backing::ANY_MEMORY },
            None => return,
        };
        let mut aliases = Values::new();
        for operand in ir.uses(alias) {
            self.collect_aliases(ir, operand, &mut aliases);
        }
        aliases.push(alias);
        for tensor in aliases {
            self.propagate(ir, tensor, backing);
        }
    }

    /// The effects of `op` and of the ops in its regions, in time linear in their number.
    pub(crate) fn get_effects(&mut self, ir: &Module, op: Op) -> Effects {
        let mut effects = self.get_own_effects(ir, op);
        for nested in ir.walk_containing(op, SubtreeSummary::EFFECTS | SubtreeSummary::TENSORS).skip(1) {
            effects |= self.get_own_effects(ir, nested);
        }
        effects
    }

    /// Whether an access with `effects` may move down from just after `first` to just before `end`, in one block.
    pub(crate) fn can_move_down(&mut self, ir: &Module, effects: Effects, first: Op, end: Op) -> bool {
        let Some(start) = ir.next_op(first) else { return true };
        self.all_crossed_ops(ir, start, end, |_, _, crossed| effects.can_reorder(crossed))
    }

    /// Whether an access with `effects` may move up from just before `end` to just before `start`, in one block.
    pub(crate) fn can_move_up(&mut self, ir: &Module, effects: Effects, start: Op, end: Op) -> bool {
        effects.is_empty()
            || self.all_crossed_ops(ir, start, end, |_, _, crossed| crossed.can_reorder(effects))
    }

    /// Whether the ops from `start` on may use `destination`, a tensor or a memref, as scratch space before `end`
    /// overwrites it. Reads through tensors do not prevent that: the in-place analysis sees them, and copies.
    pub(crate) fn can_write_early(&mut self, ir: &Module, destination: Value, start: Op, end: Op) -> bool {
        let backing = match self.get_backing(destination) {
            Some(backing) if backing.is_observable => backing,
            None if ir.is_memref(destination) => Backing::ANY_MEMORY,
            _ => return true,
        };
        self.all_crossed_ops(ir, start, end, |analysis, op, mut crossed| {
            crossed.remove(Effects::READ_TENSOR | Effects::READ_OBSERVABLE);
            if crossed.contains(Effects::WRITE_OBSERVABLE)
                && analysis.writes_only_other_roots(ir, op, backing)
            {
                crossed.remove(Effects::WRITE_OBSERVABLE | Effects::SIDE_EFFECT);
            }
            crossed.can_reorder(Effects::WRITE_OBSERVABLE)
        })
    }

    /// The effects of `op` on its tensor operands, given its `facts`, or `None` if it has no model.
    #[inline]
    pub(crate) fn get_tensor_effects(&self, ir: &Module, op: Op, facts: Option<&Facts>) -> Effects {
        let mut effects = Effects::empty();
        if facts.is_some_and(|facts| facts.overwritten_global.is_some()) {
            effects |= Effects::WRITE_OBSERVABLE;
        }
        for (index, &operand) in ir.operands(op).iter().enumerate() {
            if !ir.is_tensor(operand) {
                continue;
            }
            let usage = facts.map_or(Usage::READS, |facts| facts.operands[index].usage);
            let is_observable = self.is_observable(operand);
            if usage.contains(Usage::READS) {
                effects |= Effects::READ_TENSOR | Effects::MAY_TRAP;
                if is_observable {
                    effects |= Effects::READ_OBSERVABLE;
                }
            }
            if usage.contains(Usage::WRITES) {
                effects |= Effects::MAY_TRAP;
                if is_observable || usage.contains(Usage::MUST_BE_IN_PLACE) {
                    effects |= Effects::WRITE_OBSERVABLE;
                }
            }
            if usage.contains(Usage::ESCAPES) {
                effects |= Effects::WRITE_MEMORY;
            }
        }
        effects
    }

    /// The effects of `op` without those of the ops in its regions.
    fn get_own_effects(&mut self, ir: &Module, op: Op) -> Effects {
        let mut effects = Effects::from_declaration(ir, op);
        if !ir.regions(op).is_empty() {
            // The pure scalar ops in a region are not visited.
            effects |= Effects::MAY_TRAP;
        }
        if ir.may_contain(op, SubtreeSummary::TENSORS) {
            let has_model = self.gather_facts(ir, op);
            effects |= self.get_tensor_effects(ir, op, has_model.then_some(&self.facts));
        }
        effects
    }

    /// Whether `predicate` holds for the own effects of each op in `start..end` and in the regions of those ops.
    fn all_crossed_ops(
        &mut self,
        ir: &Module,
        start: Op,
        end: Op,
        mut predicate: impl FnMut(&Self, Op, Effects) -> bool,
    ) -> bool {
        let mut visited_count = 0;
        let mut next = Some(start);
        while let Some(outer) = next
            && outer != end
        {
            visited_count += 1;
            for op in ir.walk_containing(outer, SubtreeSummary::EFFECTS | SubtreeSummary::TENSORS) {
                visited_count += 1;
                let effects = self.get_own_effects(ir, op);
                if visited_count > MAX_CROSSED_OPS || !predicate(self, op, effects) {
                    log::trace!("an access cannot move across '{}' ({effects:?})", ir.name(op));
                    return false;
                }
            }
            if visited_count > MAX_CROSSED_OPS {
                return false;
            }
            next = ir.next_op(outer);
        }
        true
    }

    /// Whether `op` writes only through its results, and none of them can share memory with `backing`.
    fn writes_only_other_roots(&self, ir: &Module, op: Op, backing: Backing) -> bool {
        let may_alias =
            |&result: &Value| self.get_backing(result).is_none_or(|other| other.may_alias(backing));
        !ir.results(op).is_empty() && !ir.results(op).iter().any(may_alias)
    }

    #[inline]
    fn get_backing(&self, tensor: Value) -> Option<Backing> {
        if self.backings.is_empty() { None } else { self.backings.get(tensor).copied() }
    }

    /// Fills `self.facts` and returns `true` if `op` has a model.
    fn gather_facts(&mut self, ir: &Module, op: Op) -> bool {
        let Some(model) = self.models.get(ir, op) else { return false };
        self.facts.collect(model, ir, op);
        true
    }

    /// Marks the results of `op` whose buffer the program has chosen.
    fn mark_roots(&mut self, ir: &Module, op: Op) {
        if ir.def(op).has_flow() {
            return;
        }
        let memref = ir.operands(op).iter().copied().find(|&operand| ir.is_memref(operand));
        let has_model = self.gather_facts(ir, op);
        let mut roots = SmallVec::<(Value, Backing), 2>::new();
        for (index, &result) in ir.results(op).iter().enumerate() {
            let mut backing = Backing { root: Some(result), is_observable: false, has_memory_space: false };
            if !ir.is_tensor(result) {
                continue;
            } else if !has_model || matches!(self.facts.results[index], Origin::Global(_)) {
                backing = Backing::ANY_MEMORY;
            } else if let Some(&operand) = self.facts.results[index].operands().first() {
                backing.is_observable = self.facts.operands[operand].usage.contains(Usage::MUST_BE_IN_PLACE);
                backing.root = self.get_backing(ir.operand(op, operand)).map_or(Some(result), |old| old.root);
            } else {
                let memref_space = memref.and_then(|memref| ir.ty(memref).memory_space(ir.ctx()));
                backing.is_observable = memref.is_some();
                backing.has_memory_space = memref_space.or(self.facts.result_memory_space).is_some();
            }
            if backing.is_observable || backing.has_memory_space {
                roots.push((result, backing));
            }
        }
        for (result, backing) in roots {
            self.propagate(ir, result, backing);
        }
    }

    /// Marks the results of a call, or the arguments that a function may write, which may be any memref of the other
    /// side.
    fn mark_call_boundary(&mut self, ir: &Module, op: Op) {
        for &result in ir.results(op).iter().filter(|&&result| ir.is_tensor(result)) {
            self.propagate(ir, result, Backing::ANY_MEMORY);
        }
        let Some(entry_block) = ir.regions(op).first().and_then(|&region| ir.entry_block(region)) else {
            return;
        };
        for (index, &argument) in ir.arguments(entry_block).iter().enumerate() {
            let is_marked = ir.signature_attribute(op, Side::Arguments, index, WRITABLE) == Some(Attr::TRUE);
            if ir.is_tensor(argument) && (is_marked || !ir.is_public(op)) {
                self.propagate(ir, argument, Backing { root: Some(argument), ..Backing::ANY_MEMORY });
            }
        }
    }

    /// Joins `backing` into that of `tensor` and of all tensors that may be stored in its buffer.
    fn propagate(&mut self, ir: &Module, tensor: Value, backing: Backing) {
        let mut worklist = vec![(tensor, backing)];
        let mut aliases = Values::new();
        while let Some((tensor, backing)) = worklist.pop() {
            let old = self.get_backing(tensor);
            let joined = old.map_or(backing, |old| old.join(backing));
            if old == Some(joined) {
                continue;
            }
            self.backings.insert(tensor, joined);
            for operand in ir.uses(tensor) {
                self.collect_aliases(ir, operand, &mut aliases);
            }
            worklist.extend(aliases.drain(..).map(|alias| (alias, joined)));
        }
    }

    /// Appends the results and block arguments that may be stored in the buffer of `operand` to `aliases`.
    fn collect_aliases(&mut self, ir: &Module, operand: Use, aliases: &mut Values) {
        let user = ir.user(operand);
        let index = ir.use_position(operand);
        if let Some(ranges) = ir.forwarded(user) {
            for (range, &successor) in ranges.iter().zip(ir.successors(user)) {
                if range.contains(&index) {
                    aliases.extend(ir.arguments(successor).get(index - range.start).copied());
                }
            }
        } else if ir.has_any_trait(user, Traits::TERMINATOR) {
            let Some(region) = ir.parent_region(user) else { return };
            let Some(owner) = ir.region_owner(region) else { return };
            if ir.def(owner).has_flow() {
                collect_edge_targets(ir, owner, Some(ir.region_position(region)), index, aliases);
            } else {
                aliases.extend(ir.results(owner).get(index).copied());
            }
        } else if ir.def(user).has_flow() {
            collect_edge_targets(ir, user, None, index, aliases);
        } else if ir.has_any_trait(user, Traits::CALL) || !self.gather_facts(ir, user) {
            aliases.extend(ir.results(user).iter().copied().filter(|&result| ir.is_tensor(result)));
        } else {
            aliases.extend(self.facts.operands[index].shared_argument);
            for (origin, &result) in self.facts.results.iter().zip(ir.results(user)) {
                if origin.operands().contains(&index) {
                    aliases.push(result);
                }
            }
        }
    }
}

/// Appends the values that receive operand `index` along the edges of `owner` that start at `from`.
fn collect_edge_targets(ir: &Module, owner: Op, from: Option<usize>, index: usize, targets: &mut Values) {
    for edge in ir.flow(owner).unwrap_or_default() {
        if edge.from == from && index >= edge.first_operand {
            targets.extend(edge.inputs(ir, owner).get(index - edge.first_operand).copied());
        }
    }
}
