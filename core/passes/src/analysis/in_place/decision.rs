//! What the analysis decides for an operand, and why.

use tenure_ir::{Use, Value};

/// What happens to a tensor operand before its op runs.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Decision {
    /// The op works on the operand's own buffer.
    #[default]
    InPlace,
    /// The op gets a new buffer, and reads none of the old elements.
    Allocate(Cause),
    /// The op gets a copy.
    Copy(Cause),
}

impl Decision {
    /// Why the operand is not in place.
    pub fn cause(self) -> Option<Cause> {
        match self {
            Decision::InPlace => None,
            Decision::Allocate(cause) | Decision::Copy(cause) => Some(cause),
        }
    }
}

/// Why an operand cannot keep its buffer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cause {
    /// This operand reads the old elements, in the same op or later.
    NeededBy(Use),
    /// The buffer is, or may be, that of this value, which must not be written.
    ReadOnly(Value),
    /// Iterations of a parallel region would write the same buffer.
    Parallel,
    /// The buffer is defined outside a loop that would carry and write it.
    Carried,
    /// So many values are live in the buffer that the search for a conflict exceeded its budget.
    BudgetExceeded,
    /// The options request a copy before every write.
    Requested,
}
