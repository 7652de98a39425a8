//! Loops whose iteration space is known on entry.

use tenure_ir::{Module, Op, Value};

use crate::{IndexExpr, Interface};

/// A block argument that takes the signed values `lower`, `lower + step`, ... that are less than `upper`.
///
/// The expressions use only values that dominate the loop, and `step` is positive.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct InductionVariable {
    /// The argument of the loop's body.
    pub value: Value,
    /// The first value.
    pub lower: IndexExpr,
    /// The exclusive upper bound.
    pub upper: IndexExpr,
    /// The increment.
    pub step: IndexExpr,
}

impl InductionVariable {
    /// The number of values that the variable takes, if the bounds and the step are constants.
    pub fn constant_trip_count(&self, ir: &Module) -> Option<u64> {
        let distance = self.upper.to_constant(ir)?.checked_sub(self.lower.to_constant(ir)?)?;
        let step = self.step.to_constant(ir)?;
        (step > 0).then(|| distance.max(0).unsigned_abs().div_ceil(step.unsigned_abs()))
    }
}

/// Describes a loop that runs its first region once for each combination of values of its induction variables.
///
/// The iterations run in order, unless the op has [`Traits::PARALLEL`](tenure_ir::Traits::PARALLEL).
pub trait CountedLoopOpInterface: Send + Sync {
    /// The induction variables of `op`, outermost first; `None` if its bounds cannot be expressed.
    fn induction_variables(&self, ir: &Module, op: Op) -> Option<Vec<InductionVariable>>;
}

impl Interface for dyn CountedLoopOpInterface {
    const NAME: &'static str = "CountedLoopOpInterface";
}
