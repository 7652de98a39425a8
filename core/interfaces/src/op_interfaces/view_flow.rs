//! The aliasing between the memref operands and results of an op.

use std::iter::successors;

use tenure_ir::{Module, Op, Value, Values};

use crate::Interface;

/// The memory to which a memref result refers.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum ViewFlow {
    /// All or part of the allocation of this operand.
    View(Value),
    /// As [`Self::View`], but the aligned pointer differs from the operand's, as after `memref.view`.
    Shifted(Value),
    /// One of these operands, selected at run time.
    OneOf(Values),
    /// A new heap allocation. Only an op that cannot declare its effects needs this.
    Allocated,
    /// Memory that the function did not allocate and that no operand refers to, such as a global.
    Outside,
}

/// The buffer on which an asynchronous transfer signals its completion.
#[derive(Clone, Copy, Debug)]
pub struct CompletionTag {
    /// The tag, which is an operand of the transfer.
    pub buffer: Value,
    /// Whether a later op of the same block waits for this transfer.
    pub is_awaited_in_block: bool,
}

impl CompletionTag {
    /// The number of ops after a transfer that are searched for its wait, which keeps the analysis linear.
    const MAX_WAIT_DISTANCE: usize = 256;

    /// The tag `buffer` of the transfer `start`. `is_wait` recognizes an op that waits for that transfer.
    pub fn new(ir: &Module, start: Op, buffer: Value, is_wait: impl Fn(Op) -> bool) -> Self {
        let later_ops = successors(ir.next_op(start), |&op| ir.next_op(op));
        CompletionTag { buffer, is_awaited_in_block: later_ops.take(Self::MAX_WAIT_DISTANCE).any(is_wait) }
    }
}

/// How buffers flow through an op.
///
/// Allocations, calls, branches and ops that declare their `flow` need no model. Any other memref result of an op
/// without a model may alias any operand, or outside memory.
pub trait BufferViewFlowOpInterface: Send + Sync {
    /// The memory to which `result`, a memref result of `op`, refers.
    fn flow(&self, ir: &Module, op: Op, result: Value) -> ViewFlow;

    /// Whether the results of `op` that are not memrefs, such as addresses, refer to its memref operands.
    fn captures(&self, _ir: &Module, _op: Op) -> bool {
        false
    }

    /// The tag of an op that keeps accessing its other memref operands until a wait on that tag.
    fn completion_tag(&self, _ir: &Module, _op: Op) -> Option<CompletionTag> {
        None
    }
}

impl Interface for dyn BufferViewFlowOpInterface {
    const NAME: &'static str = "BufferViewFlowOpInterface";
}

/// The model of an op whose memref results are views of the operand with this index.
pub struct ViewOfOperand(pub usize);

impl BufferViewFlowOpInterface for ViewOfOperand {
    fn flow(&self, ir: &Module, op: Op, _: Value) -> ViewFlow {
        ViewFlow::View(ir.operand(op, self.0))
    }
}

/// The model of an op whose memref results refer to memory from outside the function.
pub struct OutsideMemory;

impl BufferViewFlowOpInterface for OutsideMemory {
    fn flow(&self, _: &Module, _: Op, _: Value) -> ViewFlow {
        ViewFlow::Outside
    }
}
