//! Dead code elimination.
//!
//! One backward walk visits each op after all ops that can use its results, so a whole dead chain is erased at once.
//! The walk passes the effects of the surviving ops up to their parents, so it visits each op once at any depth.

use tenure_ir::def::EffectKind;
use tenure_ir::graph::Graph;
use tenure_ir::{Block, Module, Op, Region, Traits, Value, with_stack};

use crate::utils::dead_ops::is_in_fixed_body;

/// Erases the ops within `root` whose results are unused and that at most read or allocate. Returns their number.
pub fn erase_dead_code(ir: &mut Module, root: Op) -> usize {
    let mut eliminator = Eliminator { ir, erased_count: 0 };
    eliminator.visit_regions(root);
    eliminator.erased_count
}

/// The effects of `op` without those of its regions, leaving out effects on buffers that `includes_buffer` rejects.
pub(super) fn get_own_effects(ir: &Module, op: Op, includes_buffer: impl Fn(Value) -> bool) -> EffectKind {
    let mut kinds = EffectKind::empty();
    let is_declared = ir.effects(op, |effect| {
        if effect.on.is_none_or(&includes_buffer) {
            kinds |= effect.kind;
        }
    });
    if is_declared { kinds } else { EffectKind::all() }
}

/// Whether `op` may write or free, given the effects of the ops in its regions.
fn may_change_memory(ir: &Module, op: Op, nested_effects: EffectKind) -> bool {
    let kinds = EffectKind::WRITE | EffectKind::FREE;
    let mut has_effect = nested_effects.intersects(kinds);
    let is_declared = ir.effects_among(op, kinds, |_| has_effect = true);
    has_effect || !is_declared
}

/// Whether an op of `block` allocates `buffer`, so that accesses to it are no effect of the parent op.
fn is_allocated_in(ir: &Module, buffer: Value, block: Block) -> bool {
    let Some(defining_op) = ir.defining_op(buffer) else { return false };
    if ir.parent_block(defining_op) != Some(block) {
        return false;
    }
    let effects = get_own_effects(ir, defining_op, |value| value == buffer);
    effects == EffectKind::ALLOCATE || effects == EffectKind::ALLOCATE_ON_STACK
}

fn is_unused(ir: &Module, op: Op) -> bool {
    !ir.results(op).iter().any(|&result| ir.is_used(result))
        && !ir.has_any_trait(op, Traits::TERMINATOR | Traits::SYMBOL)
        && !is_in_fixed_body(ir, op)
}

struct Eliminator<'a, 'c> {
    ir: &'a mut Module<'c>,
    erased_count: usize,
}

impl Eliminator<'_, '_> {
    /// Returns the effects that `op` inherits from the surviving ops in its regions.
    #[inline]
    fn visit_regions(&mut self, op: Op) -> EffectKind {
        let inherits_effects = self.ir.has_any_trait(op, Traits::RECURSIVE_EFFECTS);
        let mut effects = EffectKind::empty();
        for region_index in 0..self.ir.regions(op).len() {
            let region = self.ir.regions(op)[region_index];
            effects |= with_stack(|| self.visit_region(region, inherits_effects));
        }
        effects
    }

    fn visit_region(&mut self, region: Region, collects_effects: bool) -> EffectKind {
        if let [block] = *self.ir.blocks(region) {
            return self.visit_block(block, collects_effects);
        }
        let graph = Graph::of_region(self.ir, region);
        let mut effects = EffectKind::empty();
        for block_index in graph.reverse_postorder(0..graph.len()).into_iter().rev() {
            effects |= self.visit_block(self.ir.blocks(region)[block_index], collects_effects);
        }
        effects
    }

    fn visit_block(&mut self, block: Block, collects_effects: bool) -> EffectKind {
        let mut effects = EffectKind::empty();
        let mut next = self.ir.last_op(block);
        while let Some(op) = next {
            next = self.ir.previous_op(op);
            let nested_effects = self.visit_regions(op);
            if is_unused(self.ir, op) && !may_change_memory(self.ir, op, nested_effects) {
                self.ir.erase_op(op);
                self.erased_count += 1;
            } else if collects_effects {
                effects |= nested_effects;
                effects |= get_own_effects(self.ir, op, |buffer| !is_allocated_in(self.ir, buffer, block));
            }
        }
        effects
    }
}
