//! Memory effects of ops.

use super::{Group, Traits};
use crate::{Module, Op, SubtreeSummary, Value};

pub(crate) type EffectsFn = fn(&Module, Op, &mut dyn FnMut(Effect));

bitflags::bitflags! {
    /// A set of kinds of memory effect.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct EffectKind: u8 {
        /// Reads memory.
        const READ = 1;
        /// Writes memory.
        const WRITE = 1 << 1;
        /// Allocates heap memory.
        const ALLOCATE = 1 << 2;
        /// Allocates memory that lives until the nearest [`Traits::ALLOCATION_SCOPE`] ends.
        const ALLOCATE_ON_STACK = 1 << 3;
        /// Frees memory.
        const FREE = 1 << 4;
    }
}

/// One effect of an op.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Effect {
    /// The kind of effect.
    pub kind: EffectKind,
    /// The affected buffer, or `None` for any other resource, such as a global or I/O.
    pub on: Option<Value>,
}

impl Effect {
    /// The `effects` of an op that writes to something other than its operands and results, as printing does.
    pub fn writes_outside(_: &Module, _: Op, report: &mut dyn FnMut(Effect)) {
        report(Effect { kind: EffectKind::WRITE, on: None });
    }
}

impl Module<'_> {
    /// Reports the effects of the op itself, excluding the ops in its regions. Returns `false` if the op does not
    /// declare its effects, in which case it may have any.
    #[inline]
    pub fn effects(&self, op: Op, report: impl FnMut(Effect)) -> bool {
        self.effects_among(op, EffectKind::all(), report)
    }

    /// As [`Self::effects`], but reports only effects of the given `kinds`.
    #[inline]
    pub fn effects_among(&self, op: Op, kinds: EffectKind, mut report: impl FnMut(Effect)) -> bool {
        let def = self.def(op);
        if def.traits.contains(Traits::PURE) {
            return true;
        }
        let declared = def.operands.effects | def.results.effects;
        if declared.intersects(kinds) {
            let mut report_on = |group: &Group, values: &[Value]| {
                for &value in values.iter().filter(|&&value| self.is_memref(value)) {
                    report(Effect { kind: group.rule.effects, on: Some(value) });
                }
            };
            let is_requested = |(_, group): &(usize, &Group)| group.rule.effects.intersects(kinds);
            for (index, group) in def.operands.iter().enumerate().filter(is_requested) {
                report_on(group, self.operand_group(op, index));
            }
            for (index, group) in def.results.iter().enumerate().filter(is_requested) {
                report_on(group, self.result_group(op, index));
            }
        }
        if let Some(effects) = def.effects {
            effects(self, op, &mut |effect| {
                if effect.kind.intersects(kinds) {
                    report(effect);
                }
            });
        }
        !declared.is_empty() || def.effects.is_some() || def.traits.contains(Traits::RECURSIVE_EFFECTS)
    }

    /// All kinds of effect that the op and the ops within it may have.
    pub fn effect_kinds(&self, root: Op) -> EffectKind {
        let mut kinds = EffectKind::empty();
        let mut next = Some(root);
        while let Some(op) = next {
            if !self.effects(op, |effect| kinds |= effect.kind) {
                return EffectKind::all();
            }
            let descend = self.has_any_trait(op, Traits::RECURSIVE_EFFECTS)
                && self.regions_may_contain(op, SubtreeSummary::EFFECTS);
            next = if descend { self.next_in_walk(root, op) } else { self.next_outside(root, op) };
        }
        kinds
    }

    /// Whether the op itself has undefined behavior on some operand values, as a division has on zero, or may not
    /// terminate. The ops in its [regions](Self::regions) and its memory effects are not considered.
    #[inline]
    pub fn may_trap(&self, op: Op) -> bool {
        let def = self.def(op);
        match def.traps_if {
            Some(traps_if) => traps_if(self, op),
            None if def.traits.contains(Traits::MAY_TRAP) => true,
            // No walk enters an implied region, so its ops count as the op itself.
            None => self.implied(op).is_some_and(|region| {
                self.blocks(region)
                    .iter()
                    .flat_map(|&block| self.ops(block))
                    .any(|inner| self.may_trap(inner))
            }),
        }
    }

    /// The [`traps_if`](super::OpDef::traps_if) of an integer division or remainder whose divisor is operand 1.
    /// A positive divisor excludes both division by zero and signed overflow.
    pub fn division_may_trap(&self, op: Op) -> bool {
        let divisor = self.operand(op, 1);
        // The constant `true` is -1 as a signed `i1`.
        self.ty(divisor) == crate::Type::I1 || self.constant_int(divisor).is_none_or(|divisor| divisor <= 0)
    }

    /// Whether erasing the op changes nothing: its results are unused and it only reads or allocates.
    pub fn is_dead(&self, op: Op) -> bool {
        !self.results(op).iter().any(|&result| self.is_used(result))
            && !self.has_any_trait(op, Traits::TERMINATOR | Traits::SYMBOL)
            && !self.effect_kinds(op).intersects(EffectKind::WRITE | EffectKind::FREE)
    }
}
