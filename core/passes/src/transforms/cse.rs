//! Common subexpression elimination, by dominator-based value numbering.
//!
//! One walk down the dominator tree keeps the latest op with each signature in a hash table. An entry is valid only
//! while its block dominates the walk, so no entry is ever removed. The key also holds a *generation*, which stands
//! for what else the results depend on: the enclosing isolated op, the enclosing region, or the state of memory.
//!
//! Invariant: an op is only replaced by one that dominates it, so nothing is speculated.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use tenure_core::{BufferizableOpInterface, Facts, Lookup, Origin, Pass, Registry, Usage};
use tenure_ir::builtin::UnregisteredOp;
use tenure_ir::def::EffectKind;
use tenure_ir::graph::{Graph, Visit};
use tenure_ir::{Block, EntitySet, Module, Op, Region, SubtreeSummary, Traits, Values, with_stack};

use super::dce::{erase_dead_code, get_own_effects};
use crate::utils::speculation::is_context_dependent;

tenure_core::pass! {
    static CSE = Pass {
        name: "cse",
        summary: "Merges ops that compute the same values, and erases dead ones.",
        options: &[],
        run: |ir, _, session| {
            session.count("num-cse'd", eliminate_common_subexpressions(ir, session.registry, ir.root()));
            session.count("num-dce'd", erase_dead_code(ir, ir.root()));
            Ok(())
        },
    };
}

/// Replaces each op within `root` that is equivalent to an op that dominates it. Returns their number.
pub fn eliminate_common_subexpressions(ir: &mut Module, registry: &Registry, root: Op) -> usize {
    let mut eliminator = Eliminator {
        ir,
        models: registry.table(),
        facts: Facts::default(),
        available_ops: FxHashMap::default(),
        dominating_blocks: EntitySet::new(),
        generation: 0,
        replaced_count: 0,
    };
    eliminator.visit_regions(root, 0);
    eliminator.replaced_count
}

/// The generations at which the walk entered the enclosing isolated op and the enclosing region.
#[derive(Clone, Copy)]
struct ScopeGenerations {
    isolated_op: u32,
    region: u32,
}

struct Eliminator<'a, 'c> {
    ir: &'a mut Module<'c>,
    models: Lookup<'a, dyn BufferizableOpInterface>,
    facts: Facts,
    /// Keyed by the hash of an op's signature, and its generation.
    available_ops: FxHashMap<(u64, u32), Op>,
    dominating_blocks: EntitySet<Block>,
    /// Advances at each region, each block, and each op that may change memory.
    generation: u32,
    replaced_count: usize,
}

impl Eliminator<'_, '_> {
    fn visit_regions(&mut self, op: Op, outer_isolated_generation: u32) {
        if self.ir.has_any_trait(op, Traits::FIXED_BODY) {
            self.generation += 1;
            return;
        }
        let may_be_isolated = self.ir.has_any_trait(op, Traits::ISOLATED) || self.ir.is::<UnregisteredOp>(op);
        for region_index in 0..self.ir.regions(op).len() {
            self.generation += 1;
            let isolated_op = if may_be_isolated { self.generation } else { outer_isolated_generation };
            let scope = ScopeGenerations { isolated_op, region: self.generation };
            with_stack(|| self.visit_region(self.ir.regions(op)[region_index], scope));
            self.generation += 1;
        }
    }

    fn visit_region(&mut self, region: Region, scope: ScopeGenerations) {
        if let [block] = *self.ir.blocks(region) {
            self.visit_block(block, scope);
            self.dominating_blocks.remove(block);
            return;
        }
        let tree = Graph::of_region(self.ir, region).dominator_tree();
        for visit in tree.depth_first((0..tree.len()).take(1)) {
            match visit {
                Visit::Enter(index) => self.visit_block(self.ir.blocks(region)[index], scope),
                Visit::Leave(index) => _ = self.dominating_blocks.remove(self.ir.blocks(region)[index]),
            }
        }
    }

    fn visit_block(&mut self, block: Block, scope: ScopeGenerations) {
        self.dominating_blocks.insert(block);
        self.generation += 1;
        let mut next = self.ir.first_op(block);
        while let Some(op) = next {
            next = self.ir.next_op(op);
            let effects = get_own_effects(self.ir, op, |_| true);
            if effects.intersects(EffectKind::WRITE | EffectKind::FREE) {
                self.generation += 1;
            }
            if !self.ir.regions(op).is_empty() {
                self.visit_regions(op, scope.isolated_op);
            } else if let Some(generation) = self.get_generation(op, effects, scope) {
                self.replace_if_available(op, generation);
            }
        }
    }

    /// The generation within which equivalent ops have equal results, or `None` if `op` must not be replaced.
    fn get_generation(&mut self, op: Op, effects: EffectKind, scope: ScopeGenerations) -> Option<u32> {
        if self.ir.results(op).is_empty() || self.promises_distinct_buffer(op) {
            None
        } else if effects == EffectKind::READ {
            Some(self.generation)
        } else if !effects.is_empty() {
            None
        } else if is_context_dependent(self.ir, op) {
            Some(scope.region)
        } else {
            Some(scope.isolated_op)
        }
    }

    /// Whether `op` gives the program a writable buffer for a tensor, or allocates a tensor explicitly. Effects do
    /// not show that, since they refer only to memrefs.
    fn promises_distinct_buffer(&mut self, op: Op) -> bool {
        let ir = &*self.ir;
        if !ir.may_contain(op, SubtreeSummary::TENSORS) {
            return false;
        }
        let Some(model) = self.models.get(ir, op) else { return false };
        self.facts.collect(model, ir, op);
        if self.facts.operands.iter().any(|access| access.usage.contains(Usage::ESCAPES | Usage::WRITES)) {
            return true;
        }
        let mut results = ir.results(op).iter().zip(&self.facts.results);
        !ir.has_any_trait(op, Traits::PURE)
            && results.any(|(&result, origin)| {
                ir.is_tensor(result) && matches!(origin, Origin::Fresh | Origin::Undefined)
            })
    }

    fn replace_if_available(&mut self, op: Op, generation: u32) {
        let ir = &*self.ir;
        let mut hasher = FxHasher::default();
        get_signature(ir, op).hash(&mut hasher);
        for ty in ir.types(ir.results(op)) {
            ty.hash(&mut hasher);
        }
        let available = self.available_ops.entry((hasher.finish(), generation)).or_insert(op);
        let is_redundant = *available != op
            && ir.parent_block(*available).is_some_and(|block| self.dominating_blocks.contains(block))
            && get_signature(ir, *available) == get_signature(ir, op)
            && ir.types(ir.results(*available)).eq(ir.types(ir.results(op)));
        if is_redundant {
            let results = Values::from(ir.results(*available));
            self.ir.replace_op(op, &results);
            self.replaced_count += 1;
        } else {
            *available = op;
        }
    }
}

/// All that identifies the computation of an op without regions, except its result types.
fn get_signature<'a>(ir: &'a Module, op: Op) -> impl Hash + Eq + use<'a> {
    (ir.def(op).kind(), ir.operands(op), ir.group_sizes(op), ir.properties(op), ir.attribute_dictionary(op))
}
