//! The families of ops that take fast-math flags.

use tenure_arith::FastMath;

use crate::{COMPLEX, PART};

tenure_ir::op_family! {
    pub(crate) const BINARY = {
        operands { lhs: One = same_as("result"), rhs: One = same_as("result") }
        results { result: One = COMPLEX }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE,
        format: "$lhs, $rhs {fastmath$fastmath} @attrs : #result",
    }
    impl {}
    /// The sum.
    AddOp = "complex.add";
    /// The difference.
    SubOp = "complex.sub";
    /// The product.
    MulOp = "complex.mul";
    /// The quotient.
    DivOp = "complex.div";
    /// Raises to a complex power.
    PowOp = "complex.pow";
    /// The arctangent of a quotient.
    Atan2Op = "complex.atan2";
}

tenure_ir::op_family! {
    pub(crate) const UNARY = {
        operands { complex: One = COMPLEX }
        results { result: One = same_as("complex") }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE,
        format: "$complex {fastmath$fastmath} @attrs : #complex",
    }
    impl {}
    /// The negation.
    NegOp = "complex.neg";
    /// The conjugate.
    ConjOp = "complex.conj";
    /// The number divided by its magnitude.
    SignOp = "complex.sign";
    /// The square root.
    SqrtOp = "complex.sqrt";
    /// The reciprocal of the square root.
    RsqrtOp = "complex.rsqrt";
    /// The exponential.
    ExpOp = "complex.exp";
    /// The exponential, less one.
    Expm1Op = "complex.expm1";
    /// The natural logarithm.
    LogOp = "complex.log";
    /// The natural logarithm of one more than the number.
    Log1pOp = "complex.log1p";
    /// The sine.
    SinOp = "complex.sin";
    /// The cosine.
    CosOp = "complex.cos";
    /// The tangent.
    TanOp = "complex.tan";
    /// The hyperbolic tangent.
    TanhOp = "complex.tanh";
}

tenure_ir::op_family! {
    pub(crate) const PARTS = {
        operands { complex: One = COMPLEX }
        results { result: One = PART }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE,
        format: "$complex {fastmath$fastmath} @attrs : #complex",
    }
    impl {}
    /// The real part.
    ReOp = "complex.re";
    /// The imaginary part.
    ImOp = "complex.im";
    /// The magnitude.
    AbsOp = "complex.abs";
    /// The angle from the positive real axis.
    AngleOp = "complex.angle";
}
