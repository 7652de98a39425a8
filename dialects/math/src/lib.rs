//! MLIR's `math` dialect: functions of numbers beyond plain arithmetic.

use tenure_arith::rules::{FLOAT_LIKE, INTEGER_LIKE, bools_like};
use tenure_arith::{FastMath, RoundingMode};
use tenure_ir::op_family;

tenure_ir::dialect!("math", ops: [FLOAT_UNARY, FLOAT_BINARY, INTEGER_UNARY, CLASSIFICATIONS, OPS]);

op_family! {
    const FLOAT_UNARY = {
        operands { operand: One = same_as("result") }
        results { result: One = FLOAT_LIKE }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$operand {fastmath$fastmath} @attrs : #result",
    }
    impl {}
    /// The magnitude.
    AbsFOp = "math.absf";
    /// The inverse cosine.
    AcosOp = "math.acos";
    /// The inverse hyperbolic cosine.
    AcoshOp = "math.acosh";
    /// The inverse sine.
    AsinOp = "math.asin";
    /// The inverse hyperbolic sine.
    AsinhOp = "math.asinh";
    /// The inverse tangent.
    AtanOp = "math.atan";
    /// The inverse hyperbolic tangent.
    AtanhOp = "math.atanh";
    /// The cube root.
    CbrtOp = "math.cbrt";
    /// Rounds up.
    CeilOp = "math.ceil";
    /// The cosine.
    CosOp = "math.cos";
    /// The hyperbolic cosine.
    CoshOp = "math.cosh";
    /// The error function.
    ErfOp = "math.erf";
    /// One minus the error function.
    ErfcOp = "math.erfc";
    /// A power of e.
    ExpOp = "math.exp";
    /// A power of two.
    Exp2Op = "math.exp2";
    /// A power of e, minus one.
    ExpM1Op = "math.expm1";
    /// Rounds down.
    FloorOp = "math.floor";
    /// The natural logarithm.
    LogOp = "math.log";
    /// The logarithm to base ten.
    Log10Op = "math.log10";
    /// The natural logarithm of one more than the operand.
    Log1pOp = "math.log1p";
    /// The logarithm to base two.
    Log2Op = "math.log2";
    /// Rounds to the nearest integer, ties away from zero.
    RoundOp = "math.round";
    /// Rounds to the nearest integer, ties to even.
    RoundEvenOp = "math.roundeven";
    /// One over the square root.
    RsqrtOp = "math.rsqrt";
    /// The sine.
    SinOp = "math.sin";
    /// The hyperbolic sine.
    SinhOp = "math.sinh";
    /// The square root.
    SqrtOp = "math.sqrt";
    /// The tangent.
    TanOp = "math.tan";
    /// The hyperbolic tangent.
    TanhOp = "math.tanh";
    /// Rounds towards zero.
    TruncOp = "math.trunc";
}

op_family! {
    const FLOAT_BINARY = {
        operands { lhs: One = same_as("result"), rhs: One = same_as("result") }
        results { result: One = FLOAT_LIKE }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$lhs, $rhs {fastmath$fastmath} @attrs : #result",
    }
    impl {}
    /// The angle of the point (`rhs`, `lhs`).
    Atan2Op = "math.atan2";
    /// The magnitude of `lhs` with the sign of `rhs`.
    CopySignOp = "math.copysign";
    /// `lhs` to the power of `rhs`.
    PowFOp = "math.powf";
}

op_family! {
    const INTEGER_UNARY = {
        operands { operand: One = same_as("result") }
        results { result: One = INTEGER_LIKE }
        traits: PURE | ELEMENTWISE,
        format: "$operand @attrs : #result",
    }
    impl {}
    /// The magnitude.
    AbsIOp = "math.absi";
    /// Counts the zeros above the highest one.
    CountLeadingZerosOp = "math.ctlz";
    /// Counts the zeros below the lowest one.
    CountTrailingZerosOp = "math.cttz";
    /// Counts the ones.
    CtPopOp = "math.ctpop";
}

op_family! {
    const CLASSIFICATIONS = {
        operands { operand: One = FLOAT_LIKE }
        results { result: One = bools_like("operand") }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$operand {fastmath$fastmath} @attrs : #operand",
    }
    impl {}
    /// Whether a float is neither infinite nor NaN.
    IsFiniteOp = "math.isfinite";
    /// Whether a float is infinite.
    IsInfOp = "math.isinf";
    /// Whether a float is NaN.
    IsNaNOp = "math.isnan";
    /// Whether a float is finite, and neither zero nor subnormal.
    IsNormalOp = "math.isnormal";
}

tenure_ir::ops! {
    /// `a * b + c`, rounded once.
    FmaOp = "math.fma" {
        operands { a: One = same_as("result"), b: One = same_as("result"), c: One = same_as("result") }
        results { result: One = FLOAT_LIKE }
        properties { fastmath: Defaulted<FastMath>, roundingmode: Since24<Option<RoundingMode>> }
        traits: PURE | ELEMENTWISE,
        format: "$a, $b, $c {$roundingmode} {fastmath$fastmath} @attrs : #result",
    }

    /// The nearest float within two bounds.
    ClampFOp = "math.clampf" {
        operands { value: One = same_as("result"), min: One = same_as("result"), max: One = same_as("result") }
        results { result: One = FLOAT_LIKE }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$value to [$min, $max] {fastmath$fastmath} @attrs : #result",
    }

    /// An integer to the power of another. Zero to a negative power divides by zero.
    IPowIOp = "math.ipowi" {
        operands { lhs: One = same_as("result"), rhs: One = same_as("result") }
        results { result: One = INTEGER_LIKE }
        traits: PURE | MAY_TRAP | ELEMENTWISE,
        format: "$lhs, $rhs @attrs : #result",
    }

    /// A float to the power of an integer.
    FPowIOp = "math.fpowi" {
        operands { lhs: One = FLOAT_LIKE, rhs: One = INTEGER_LIKE }
        results { result: One = same_as("lhs") }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$lhs, $rhs {fastmath$fastmath} @attrs : #lhs, #rhs",
        verify: |ir, op| {
            let [base, power] = [0, 1].map(|index| ir.ty(ir.operand(op, index)).is_scalar(ir.ctx()));
            tenure_ir::ensure!(ir, op, base == power, "requires its operands to have the same shape");
            Ok(())
        },
    }

    /// The sine and the cosine.
    SincosOp = "math.sincos" {
        operands { operand: One = FLOAT_LIKE }
        results { sin: One = same_as("operand"), cos: One = same_as("operand") }
        properties { fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$operand {fastmath$fastmath} @attrs : #operand",
    }
}
