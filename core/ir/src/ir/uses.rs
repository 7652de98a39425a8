//! Operands and use lists. A [`Use`] identifies one operand of one op.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::{Module, Op, OpState, SubtreeSummary, Use, UseData, Value, Values};
use crate::def::Key;

impl Module<'_> {
    /// The uses of `value`, in an unspecified but deterministic order.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + '_ {
        std::iter::successors(self.values[value].first_use.expand(), |&operand| {
            self.uses[operand].next.expand()
        })
    }

    /// The op of each of [`Self::uses`].
    pub fn users(&self, value: Value) -> impl Iterator<Item = Op> + '_ {
        self.uses(value).map(|operand| self.user(operand))
    }

    /// Whether any op uses the value.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.values[value].first_use.is_some()
    }

    /// The value's use, if it has exactly one.
    pub fn only_use(&self, value: Value) -> Option<Use> {
        self.values[value].first_use.expand().filter(|&operand| self.uses[operand].next.is_none())
    }

    /// The op that owns the operand.
    #[inline]
    pub fn user(&self, operand: Use) -> Op {
        self.uses[operand].user
    }

    /// The index of the operand in its op.
    #[inline]
    pub fn use_position(&self, operand: Use) -> usize {
        operand.index() - self.ops[self.user(operand)].first_use as usize
    }

    /// The value of the operand.
    #[inline]
    pub fn used_value(&self, operand: Use) -> Value {
        self.operands[operand.index()]
    }

    /// Sets the operand to `value`.
    pub fn set_use(&mut self, operand: Use, value: Value) {
        self.unlink_use(operand);
        let next = self.prepend_use(value, operand);
        self.uses[operand] = UseData { user: self.user(operand), previous: None.into(), next };
        self.operands[operand.index()] = value;
        self.update_op_summary(self.user(operand), SubtreeSummary::of_type(self.ty(value)));
    }

    /// Replaces the operand at `index`.
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.set_use(self.operand_use(op, index), value);
    }

    /// Makes every user of `old` use `new`.
    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        self.replace_uses_if(old, new, |_, _| true);
    }

    /// Replaces `old` with `new` in each use for which `predicate` returns true.
    pub fn replace_uses_if(&mut self, old: Value, new: Value, mut predicate: impl FnMut(&Self, Use) -> bool) {
        if old == new {
            return;
        }
        let mut next = self.values[old].first_use.expand();
        while let Some(operand) = next {
            next = self.uses[operand].next.expand();
            if predicate(self, operand) {
                self.set_use(operand, new);
            }
        }
    }

    /// Replaces one declared group of operands, with a list of any length.
    pub fn set_operand_group(&mut self, op: Op, group: impl Key, values: &[Value]) {
        let group = group.among(self.def(op).operands);
        let range = self.operand_range(op, group);
        let old = self.operands(op);
        let operands: Values =
            old[..range.start].iter().chain(values).chain(&old[range.end..]).copied().collect();
        let mut state = OpState::grouped_like(self, op);
        if let Some(size) = state.group_sizes.get_mut(group) {
            *size = values.len() as u32;
        }
        self.drop_operands(op);
        self.set_header(op, &state, operands.len());
        self.push_operands(op, &operands);
    }

    /// Appends operands to the last group of `op`. This recreates every [`Use`] of the op, so append in batches.
    pub fn append_operands(&mut self, op: Op, values: &[Value]) {
        let last = self.def(op).operands.len() - 1;
        let group: Values = self.operand_group(op, last).iter().chain(values).copied().collect();
        self.set_operand_group(op, last, &group);
    }

    /// Creates the uses of an op that has none. Its header must have the same operand count.
    pub(super) fn push_operands(&mut self, op: Op, values: &[Value]) {
        self.ops[op].first_use = self.uses.len() as u32;

        let mut contents = SubtreeSummary::empty();
        for &value in values {
            let operand = self.uses.next_key();
            let next = self.prepend_use(value, operand);
            self.uses.push(UseData { user: op, previous: None.into(), next });
            self.operands.push(value);
            contents |= SubtreeSummary::of_type(self.ty(value));
        }
        self.update_op_summary(op, contents);
    }

    /// Unlinks the operands of `op` from their use lists. The caller must then replace its header.
    pub(super) fn drop_operands(&mut self, op: Op) {
        let first = self.ops[op].first_use;
        for operand in first..first + self.header(op).operand_count {
            self.unlink_use(Use(operand));
        }
    }

    /// Makes `operand` the head of the use list of `value`, and returns the previous head.
    #[inline]
    fn prepend_use(&mut self, value: Value, operand: Use) -> PackedOption<Use> {
        let next = std::mem::replace(&mut self.values[value].first_use, operand.into());
        if let Some(next) = next.expand() {
            self.uses[next].previous = operand.into();
        }
        next
    }

    #[inline]
    fn unlink_use(&mut self, operand: Use) {
        let UseData { previous, next, .. } = self.uses[operand];
        match previous.expand() {
            Some(previous) => self.uses[previous].next = next,
            None => self.values[self.operands[operand.index()]].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.uses[next].previous = previous;
        }
    }
}
