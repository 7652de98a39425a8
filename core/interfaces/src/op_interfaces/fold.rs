//! Local simplifications of an op.

use tenure_ir::{Builder, Op, Value, Values};

use crate::Interface;

/// The outcome of a fold.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Folded {
    /// The op stays, with other operands or types.
    InPlace,
    /// These values, one for each result, replace the op; the caller erases it.
    Into(Values),
}

impl From<Value> for Folded {
    fn from(value: Value) -> Self {
        Folded::Into(Values::from(&[value]))
    }
}

/// How `--canonicalize` simplifies an op. Any `fn(&mut Builder, Op) -> Option<Folded>` is a model.
pub trait FoldInterface: Send + Sync {
    /// Simplifies `op` with a builder that inserts before it, or returns `None` having changed nothing.
    ///
    /// A fold erases no op that precedes `op`, and takes time in proportion to the operands and uses of `op`.
    /// Repeated folding must terminate.
    fn fold(&self, b: &mut Builder, op: Op) -> Option<Folded>;
}

impl Interface for dyn FoldInterface {
    const NAME: &'static str = "FoldInterface";
}

impl<F: Fn(&mut Builder, Op) -> Option<Folded> + Send + Sync> FoldInterface for F {
    fn fold(&self, b: &mut Builder, op: Op) -> Option<Folded> {
        self(b, op)
    }
}
