//! Index arithmetic that folds constants, and builds an op only if the result is dynamic.

use tenure_ir::Mixed::Static;
use tenure_ir::{Builder, Mixed, Value};

use crate::{AddIOp, CeilDivSIOp, MaxSIOp, MinSIOp, MulIOp, SubIOp, materialize};

/// `lhs + rhs`.
pub fn add(b: &mut Builder, lhs: Mixed, rhs: Mixed) -> Mixed {
    match (lhs.folded(b), rhs.folded(b)) {
        (Static(0), other) | (other, Static(0)) => other,
        folded => fold_or_build(b, folded, (lhs, rhs), i64::checked_add, AddIOp::build),
    }
}

/// `lhs - rhs`.
pub fn sub(b: &mut Builder, lhs: Mixed, rhs: Mixed) -> Mixed {
    match (lhs.folded(b), rhs.folded(b)) {
        (other, Static(0)) => other,
        _ if lhs == rhs => Static(0),
        folded => fold_or_build(b, folded, (lhs, rhs), i64::checked_sub, SubIOp::build),
    }
}

/// `lhs * rhs`.
pub fn mul(b: &mut Builder, lhs: Mixed, rhs: Mixed) -> Mixed {
    match (lhs.folded(b), rhs.folded(b)) {
        (Static(0), _) | (_, Static(0)) => Static(0),
        (Static(1), other) | (other, Static(1)) => other,
        folded => fold_or_build(b, folded, (lhs, rhs), i64::checked_mul, MulIOp::build),
    }
}

/// `lhs / rhs`, signed and rounded up.
pub fn ceil_div(b: &mut Builder, lhs: Mixed, rhs: Mixed) -> Mixed {
    match (lhs.folded(b), rhs.folded(b)) {
        (other, Static(1)) => other,
        folded => fold_or_build(b, folded, (lhs, rhs), checked_ceil_div, CeilDivSIOp::build),
    }
}

/// `index`, limited to `min..=max`.
pub fn clamp(b: &mut Builder, index: Mixed, min: i64, max: i64) -> Mixed {
    if let Static(constant) = index.folded(b) {
        return Static(constant.max(min).min(max));
    }
    let [index, min, max] = [index, Static(min), Static(max)].map(|operand| materialize(b, operand));
    let at_least_min = MaxSIOp::build(b, index, min);
    MinSIOp::build(b, at_least_min, max).into()
}

fn checked_ceil_div(lhs: i64, rhs: i64) -> Option<i64> {
    let quotient = lhs.checked_div(rhs)?;
    Some(quotient + i64::from(lhs % rhs != 0 && (lhs < 0) == (rhs < 0)))
}

/// Evaluates the `folded` operands if both are static, or else builds the op on the `original` operands.
fn fold_or_build(
    b: &mut Builder,
    folded: (Mixed, Mixed),
    original: (Mixed, Mixed),
    evaluate: fn(i64, i64) -> Option<i64>,
    emit: fn(&mut Builder, Value, Value) -> Value,
) -> Mixed {
    if let (Static(lhs), Static(rhs)) = folded
        && let Some(result) = evaluate(lhs, rhs).filter(|&result| result != tenure_ir::DYNAMIC)
    {
        return Static(result);
    }
    let lhs = materialize(b, original.0);
    let rhs = materialize(b, original.1);
    emit(b, lhs, rhs).into()
}
