//! The order of ops in a block (order maintenance, after Dietz and Sleator).
//!
//! Ops form a doubly linked list and have increasing sequence numbers with gaps, so "comes before" is one
//! comparison. When a gap is exhausted, the shortest run of `n` following ops that spans more than `n²` numbers is
//! renumbered evenly, which takes amortized logarithmic time.

use super::{Block, Module, Op, Value, ValueDef};

const SEQUENCE_GAP: u64 = 1 << 24;

/// A position in a block at which an op can be inserted.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum InsertPoint {
    /// Just before an op.
    Before(Op),
    /// Just after an op.
    After(Op),
    /// At the start of a block.
    Start(Block),
    /// At the end of a block.
    End(Block),
}

impl Module<'_> {
    /// The block's first op.
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first.expand()
    }

    /// The block's last op: its terminator, in a block that needs one.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last.expand()
    }

    /// The next op in the block.
    #[inline]
    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.ops[op].next.expand()
    }

    /// The previous op in the block.
    #[inline]
    pub fn previous_op(&self, op: Op) -> Option<Op> {
        self.ops[op].previous.expand()
    }

    /// Whether `first` comes before `second`, which is in the same block.
    #[inline]
    pub fn is_before(&self, first: Op, second: Op) -> bool {
        debug_assert_eq!(self.parent_block(first), self.parent_block(second));
        self.ops[first].sequence() < self.ops[second].sequence()
    }

    /// The first insertion point at which `value` can be used.
    pub fn after_definition(&self, value: Value) -> InsertPoint {
        match self.value_def(value) {
            ValueDef::Result(op, _) => InsertPoint::After(op),
            ValueDef::Argument(block, _) => InsertPoint::Start(block),
        }
    }

    /// The block that the point is in.
    #[inline]
    pub fn block_at(&self, point: InsertPoint) -> Option<Block> {
        match point {
            InsertPoint::Before(anchor) | InsertPoint::After(anchor) => self.parent_block(anchor),
            InsertPoint::Start(block) | InsertPoint::End(block) => Some(block),
        }
    }

    /// Moves `op` to `point`. Does nothing if the anchor of `point` is `op` itself or a detached op.
    pub fn move_op(&mut self, op: Op, point: InsertPoint) {
        let is_own_anchor =
            matches!(point, InsertPoint::Before(anchor) | InsertPoint::After(anchor) if anchor == op);
        if is_own_anchor {
            return;
        }
        let Some(block) = self.block_at(point) else { return };
        self.detach_op(op);
        let (previous, next) = match point {
            InsertPoint::Before(next) => (self.previous_op(next), Some(next)),
            InsertPoint::After(previous) => (Some(previous), self.next_op(previous)),
            InsertPoint::Start(_) => (None, self.first_op(block)),
            InsertPoint::End(_) => (self.last_op(block), None),
        };
        self.ops[op].block = block.into();
        self.link_ops(block, previous, Some(op));
        self.link_ops(block, Some(op), next);
        self.assign_sequence_number(op);
        self.update_block_summary(block, self.ops[op].summary());
    }

    /// Removes `op` from its block without erasing it.
    #[inline]
    pub fn detach_op(&mut self, op: Op) {
        let data = &mut self.ops[op];
        if let Some(block) = data.block.take() {
            let previous = data.previous.take();
            let next = data.next.take();
            self.link_ops(block, previous, next);
        }
    }

    #[inline]
    fn link_ops(&mut self, block: Block, first: Option<Op>, second: Option<Op>) {
        match first {
            Some(first) => self.ops[first].next = second.into(),
            None => self.blocks[block].first = second.into(),
        }
        match second {
            Some(second) => self.ops[second].previous = first.into(),
            None => self.blocks[block].last = first.into(),
        }
    }

    fn assign_sequence_number(&mut self, op: Op) {
        let base = self.previous_op(op).map_or(0, |previous| self.ops[previous].sequence());
        let mut count = 1;
        let mut bound = self.next_op(op);
        let step = loop {
            let Some(next) = bound else { break SEQUENCE_GAP };
            let span = self.ops[next].sequence() - base;
            if span > count * count {
                break span / (count + 1);
            }
            count += 1;
            bound = self.next_op(next);
        };
        let mut current = op;
        for position in 1..=count {
            self.ops[current].set_sequence(base + position * step);
            current = self.next_op(current).unwrap_or(current);
        }
    }
}
