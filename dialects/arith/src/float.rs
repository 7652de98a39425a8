//! Arithmetic on floats.

use tenure_ir::op_family;

use crate::rules::FLOAT_LIKE;
use crate::{FastMath, RoundingMode, binary_builder};

op_family! {
    pub(crate) const ROUNDED = {
        operands { lhs: One = same_as("result"), rhs: One = same_as("result") }
        results { result: One = FLOAT_LIKE }
        properties { fastmath: Defaulted<FastMath>, roundingmode: Since24<Option<RoundingMode>> }
        traits: PURE | ELEMENTWISE,
        format: "$lhs, $rhs {$roundingmode} {fastmath$fastmath} @attrs : #result",
    }
    impl { binary_builder!(); }
    /// Adds.
    AddFOp = "arith.addf";
    /// Subtracts.
    SubFOp = "arith.subf";
    /// Multiplies.
    MulFOp = "arith.mulf";
    /// Divides.
    DivFOp = "arith.divf";
}

op_family! {
    pub(crate) const BINARY = {
        operands { lhs: One = same_as("result"), rhs: One = same_as("result") }
        results { result: One = FLOAT_LIKE }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$lhs, $rhs {fastmath$fastmath} @attrs : #result",
    }
    impl { binary_builder!(); }
    /// The remainder, with the sign of the dividend.
    RemFOp = "arith.remf";
    /// The maximum, or NaN if either operand is.
    MaximumFOp = "arith.maximumf";
    /// The minimum, or NaN if either operand is.
    MinimumFOp = "arith.minimumf";
    /// The maximum, ignoring a NaN operand.
    MaxNumFOp = "arith.maxnumf";
    /// The minimum, ignoring a NaN operand.
    MinNumFOp = "arith.minnumf";
    /// IEEE 754's `maximumNumber`. Since MLIR 24.
    MaximumNumFOp = "arith.maximumnumf";
    /// IEEE 754's `minimumNumber`. Since MLIR 24.
    MinimumNumFOp = "arith.minimumnumf";
}

op_family! {
    pub(crate) const UNARY = {
        operands { operand: One = same_as("result") }
        results { result: One = FLOAT_LIKE }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$operand {fastmath$fastmath} @attrs : #result",
    }
    impl {
        /// Applies the op to a value.
        pub fn build(b: &mut tenure_ir::Builder, operand: tenure_ir::Value) -> tenure_ir::Value {
            tenure_ir::OpState::of::<Self>().operand(operand).result(b.ty(operand)).build_value(b)
        }
    }
    /// Flips the sign.
    NegFOp = "arith.negf";
    /// Replaces a subnormal number with zero. Since MLIR 24.
    FlushDenormalsOp = "arith.flush_denormals";
}
