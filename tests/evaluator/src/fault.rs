//! Run-time errors of an evaluated program.

use tenure_ir::{Diagnostic, Location, Module, Op};

/// The result of an evaluation step.
pub type Result<T = ()> = std::result::Result<T, Fault>;

/// The reason why a run stopped.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the error messages describe the variants")]
pub enum FaultKind {
    #[error("reads an uninitialized element")]
    Uninitialized,
    #[error("accesses memory out of bounds")]
    OutOfBounds,
    #[error("creates a view that is misaligned for its element type")]
    Misaligned,
    #[error("uses a buffer after its free or outside its scope")]
    UseAfterFree,
    #[error("frees a buffer twice")]
    DoubleFree,
    #[error("frees a buffer that the program did not allocate on the heap")]
    InvalidFree,
    #[error("allocates a buffer that is never freed")]
    Leak,
    #[error("writes to a constant")]
    WriteToConstant,
    #[error("writes to a read-only argument")]
    WriteToArgument,
    #[error("reads a 'restrict' tensor after a write to its buffer")]
    RestrictViolation,
    #[error("has a data race with another iteration")]
    Race,
    #[error("copies between overlapping buffers")]
    OverlappingCopy,
    #[error("produces a value whose sizes or layout contradict its type")]
    TypeViolation,
    #[error("has operands of different sizes")]
    ShapeMismatch,
    #[error("is undefined for its operands")]
    Undefined,
    #[error("exceeds the limit on executed blocks, call depth or allocation size")]
    LimitExceeded,
    #[error("cannot be evaluated")]
    Unsupported,
}

/// Fails with `kind` if `condition` is false.
pub fn require(condition: bool, kind: FaultKind) -> Result {
    if condition { Ok(()) } else { Err(kind.into()) }
}

/// A run-time error and the op that caused it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[error("the program {kind}")]
pub struct Fault {
    /// The kind of error.
    pub kind: FaultKind,
    /// The innermost op that was running. The machine sets it.
    pub op: Option<Op>,
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self { kind, op: None }
    }
}

impl Fault {
    /// Converts the fault to an error at the location of its op.
    pub fn to_diagnostic(self, ir: &Module) -> Diagnostic {
        match self.op {
            Some(op) => ir.error(op, self.kind),
            None => Diagnostic::error(Location::UNKNOWN, self.to_string()),
        }
    }

    /// Attributes the fault to `op`, unless a nested op caused it.
    pub(crate) fn locate_at(self, op: Op) -> Self {
        Self { op: self.op.or(Some(op)), ..self }
    }
}
