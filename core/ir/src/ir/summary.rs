//! Conservative summaries of what each op and block contains, which let a walk skip irrelevant subtrees.
//!
//! Most ops of a model are scalar arithmetic in the bodies of a few others, which no pass on tensors or buffers has
//! to visit.
//!
//! Invariant: a summary is a superset of the contents of its subtree. It never shrinks, so an edit propagates to
//! the ancestors only until it reaches a summary that already has its bits, which takes amortized constant time.

use super::{Block, HeaderParts, Module, Op, Value, ValueDef};
use crate::def::{EffectKind, Traits};
use crate::types::Family;
use crate::{Attr, Context, Type};

bitflags::bitflags! {
    /// A set of kinds of values and ops that a subtree of the IR may contain.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct SubtreeSummary: u8 {
        /// Operands, results or arguments of a tensor type or a dialect type, which may be tensor-like.
        const TENSORS = 1;
        /// Operands, results or arguments that are memrefs.
        const MEMREFS = 1 << 1;
        /// Ops that are not [pure](Traits::PURE).
        const EFFECTS = 1 << 2;
        /// [Symbols](Traits::SYMBOL), functions among them.
        const SYMBOLS = 1 << 3;
        /// [Calls](Traits::CALL).
        const CALLS = 1 << 4;
        /// Ops with a property or an attribute that is a reference to a symbol.
        const SYMBOL_USES = 1 << 5;
        /// Ops whose declared effects may include [`EffectKind::FREE`].
        const FREES = 1 << 6;
    }
}

impl SubtreeSummary {
    pub(super) fn of_header(ctx: &Context, parts: &HeaderParts) -> SubtreeSummary {
        let def = parts.def;
        let mut contents = SubtreeSummary::empty();
        let attributes = parts.attributes.and_then(|all| all.as_dictionary(ctx)).unwrap_or_default();
        let mut values =
            parts.properties.iter().flatten().copied().chain(attributes.iter().map(|entry| entry.1));
        contents.set(SubtreeSummary::SYMBOL_USES, values.any(Attr::is_symbol_reference));
        contents.set(SubtreeSummary::EFFECTS, !def.traits.contains(Traits::PURE));
        contents.set(SubtreeSummary::SYMBOLS, def.traits.intersects(Traits::SYMBOL | Traits::FUNCTION));
        contents.set(SubtreeSummary::CALLS, def.traits.contains(Traits::CALL));
        contents.set(
            SubtreeSummary::FREES,
            def.operands.effects.contains(EffectKind::FREE) || def.effects.is_some(),
        );
        contents
    }

    #[inline]
    pub(super) fn of_type(ty: Type) -> SubtreeSummary {
        match ty.family() {
            Family::Other => SubtreeSummary::empty(),
            Family::Tensor | Family::Dialect => SubtreeSummary::TENSORS,
            Family::MemRef => SubtreeSummary::MEMREFS,
        }
    }
}

impl Module<'_> {
    /// Whether `op` or its regions may contain any of `contents`.
    #[inline]
    pub fn may_contain(&self, op: Op, contents: SubtreeSummary) -> bool {
        self.ops[op].summary().intersects(contents)
    }

    /// Whether the regions of `op` may contain any of `contents`.
    #[inline]
    pub fn regions_may_contain(&self, op: Op, contents: SubtreeSummary) -> bool {
        self.extras(op).region_summary.intersects(contents)
    }

    /// Whether the summaries of `op` and its parent satisfy the invariant.
    pub(crate) fn is_summarized(&self, op: Op) -> bool {
        // Block arguments are checked once for each block, at its first op.
        let arguments = match self.parent_block(op) {
            Some(block) if self.previous_op(op).is_none() => self.arguments(block),
            _ => &[],
        };
        let of_values = |values| self.types(values).map(SubtreeSummary::of_type).collect::<SubtreeSummary>();
        let own = self.header(op).contents | of_values(self.operands(op)) | of_values(self.results(op));
        let summary = self.ops[op].summary();
        let parent = self.parent_op(op).filter(|&parent| self.implied(parent).is_none());
        summary.contains(own | self.extras(op).region_summary)
            && parent.is_none_or(|parent| {
                self.extras(parent).region_summary.contains(summary | of_values(arguments))
            })
    }

    #[inline]
    pub(super) fn update_op_summary(&mut self, op: Op, contents: SubtreeSummary) {
        let data = &mut self.ops[op];
        if !data.summary().contains(contents) {
            data.add_to_summary(contents);
            if let Some(block) = data.block.expand() {
                self.update_block_summary(block, contents);
            }
        }
    }

    #[inline]
    pub(super) fn update_block_summary(&mut self, block: Block, contents: SubtreeSummary) {
        if !self.blocks[block].contents.contains(contents) {
            self.propagate_summary(block, contents);
        }
    }

    /// Adds `contents` to the summaries of `block` and its ancestors.
    pub(super) fn propagate_summary(&mut self, mut block: Block, contents: SubtreeSummary) {
        loop {
            self.blocks[block].contents |= contents;
            let Some(owner) = self.block_owner(block) else { return };
            self.extras_mut(owner).region_summary |= contents;
            let data = &mut self.ops[owner];
            data.add_to_summary(contents);
            match data.block.expand() {
                Some(outer) if !self.blocks[outer].contents.contains(contents) => block = outer,
                _ => return,
            }
        }
    }

    /// Adds the new type of `value` to the summaries of its definition and its users.
    pub(super) fn update_type_summaries(&mut self, value: Value) {
        let contents = SubtreeSummary::of_type(self.ty(value));
        match self.value_def(value) {
            ValueDef::Result(op, _) => self.update_op_summary(op, contents),
            ValueDef::Argument(block, _) => self.update_block_summary(block, contents),
        }
        let mut next = self.values[value].first_use.expand();
        while let Some(operand) = next {
            self.update_op_summary(self.user(operand), contents);
            next = self.uses[operand].next.expand();
        }
    }
}
