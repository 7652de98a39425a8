//! What deallocation needs to know about selects and terminators beyond their declarations.

use tenure_ir::{Block, Builder, Module, Op, Value};

use crate::Interface;

/// Builds an unconditional branch to a block, with these arguments.
pub type Jump = fn(&mut Builder, Block, &[Value]);

/// The operands of an op whose only result is one of two buffers.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    /// An `i1`.
    pub condition: Value,
    /// The result if `condition` is true.
    pub on_true: Value,
    /// The result if `condition` is false.
    pub on_false: Value,
}

/// How the ownership of buffers passes through an op. The three methods are independent.
///
/// Without a model, ownership follows the op's `flow` or `branch`, an op with `Traits::RETURN_LIKE` passes it to the
/// caller, and any other op borrows its operands.
pub trait BufferDeallocationOpInterface: Send + Sync {
    /// The condition under which the result of `op` takes the ownership of each operand.
    fn as_selection(&self, _ir: &Module, _op: Op) -> Option<Selection> {
        None
    }

    /// For a terminator with successors, how to end a block that splits one of its edges. A general model serves
    /// every terminator without one.
    fn jump_builder(&self) -> Option<Jump> {
        None
    }

    /// Whether a terminator can pass ownership along the `flow` of its parent. If not, the parent only borrows
    /// buffers: it gets no flag, and no buffer from outside is freed in its regions.
    fn forwards_ownership(&self) -> bool {
        true
    }
}

impl Interface for dyn BufferDeallocationOpInterface {
    const NAME: &'static str = "BufferDeallocationOpInterface";
}

/// Ready-made models for terminators.
#[derive(Clone, Copy, Debug)]
pub enum Ownership {
    /// The terminator has successors, and this is its [jump builder](BufferDeallocationOpInterface::jump_builder).
    Branches(Jump),
    /// The terminator does not [forward ownership](BufferDeallocationOpInterface::forwards_ownership).
    NotForwarded,
}

impl BufferDeallocationOpInterface for Ownership {
    fn jump_builder(&self) -> Option<Jump> {
        match *self {
            Ownership::Branches(jump) => Some(jump),
            Ownership::NotForwarded => None,
        }
    }

    fn forwards_ownership(&self) -> bool {
        !matches!(self, Ownership::NotForwarded)
    }
}
