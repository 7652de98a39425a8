//! Folds of the integer arithmetic on sizes and ownership flags. Floating-point ops are never folded.

use tenure_arith::{
    AddIOp, AndIOp, CmpIOp, CmpIPredicate, ConstantOp, MulIOp, OrIOp, SelectOp, SubIOp, XOrIOp,
};
use tenure_core::{FoldInterface, Folded, RegistryBuilder};
use tenure_ir::{Builder, Module, Op, Type, Value};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    let binary = |evaluate, identity, absorbing, is_commutative| {
        Box::new(BinaryFold { evaluate, identity, absorbing, is_commutative })
    };
    registry
        .add::<AddIOp, dyn FoldInterface>(binary(i64::wrapping_add, 0, None, true))
        .add::<SubIOp, dyn FoldInterface>(binary(i64::wrapping_sub, 0, None, false))
        .add::<MulIOp, dyn FoldInterface>(binary(i64::wrapping_mul, 1, Some(0), true))
        .add::<AndIOp, dyn FoldInterface>(binary(|lhs, rhs| lhs & rhs, -1, Some(0), true))
        .add::<OrIOp, dyn FoldInterface>(binary(|lhs, rhs| lhs | rhs, 0, Some(-1), true))
        .add::<XOrIOp, dyn FoldInterface>(binary(|lhs, rhs| lhs ^ rhs, 0, None, true))
        .add::<CmpIOp, dyn FoldInterface>(Box::new(fold_cmpi))
        .add::<SelectOp, dyn FoldInterface>(Box::new(fold_select));
}

/// The value of a constant of type `index` or `i1`, sign-extended.
fn get_constant(ir: &Module, value: Value) -> Option<i64> {
    match ir.ty(value) {
        Type::INDEX => ir.constant_int(value),
        Type::I1 => ir.constant_int(value).map(|bit| -bit),
        _ => None,
    }
}

/// The algebraic properties of an op on two integers.
struct BinaryFold {
    evaluate: fn(i64, i64) -> i64,
    /// The right identity element.
    identity: i64,
    /// The absorbing element, such as zero for a product.
    absorbing: Option<i64>,
    is_commutative: bool,
}

impl FoldInterface for BinaryFold {
    fn fold(&self, b: &mut Builder, op: Op) -> Option<Folded> {
        let lhs = b.operand(op, 0);
        let rhs = b.operand(op, 1);
        let (variable, constant, constant_value) = match (get_constant(b, lhs), get_constant(b, rhs)) {
            (Some(lhs_value), Some(rhs_value)) => {
                let ty = b.ty(lhs);
                let result = (self.evaluate)(lhs_value, rhs_value);
                let result = if ty == Type::I1 { result & 1 } else { result };
                return Some(ConstantOp::build(b, b.ctx().int_attr(ty, result)).into());
            }
            (None, Some(rhs_value)) => (lhs, rhs, rhs_value),
            (Some(lhs_value), None) if self.is_commutative => (rhs, lhs, lhs_value),
            _ => return None,
        };
        if constant_value == self.identity {
            Some(variable.into())
        } else if Some(constant_value) == self.absorbing {
            Some(constant.into())
        } else {
            None
        }
    }
}

fn fold_cmpi(b: &mut Builder, op: Op) -> Option<Folded> {
    use CmpIPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let lhs = CmpIOp(op).lhs(b);
    let rhs = CmpIOp(op).rhs(b);
    let is_scalar = b.ty(b.result(op, 0)) == Type::I1;
    let (lhs, rhs) =
        if lhs == rhs && is_scalar { (0, 0) } else { (get_constant(b, lhs)?, get_constant(b, rhs)?) };
    let signed = lhs.cmp(&rhs);
    let unsigned = lhs.cast_unsigned().cmp(&rhs.cast_unsigned());
    let result = match CmpIOp(op).predicate(b) {
        Eq => signed.is_eq(),
        Ne => signed.is_ne(),
        Slt => signed.is_lt(),
        Sle => signed.is_le(),
        Sgt => signed.is_gt(),
        Sge => signed.is_ge(),
        Ult => unsigned.is_lt(),
        Ule => unsigned.is_le(),
        Ugt => unsigned.is_gt(),
        Uge => unsigned.is_ge(),
    };
    Some(tenure_arith::boolean(b, result).into())
}

fn fold_select(b: &mut Builder, op: Op) -> Option<Folded> {
    let condition = SelectOp(op).condition(b);
    let true_value = SelectOp(op).true_value(b);
    let false_value = SelectOp(op).false_value(b);
    let selects_true_or_false = b.ty(true_value) == Type::I1
        && get_constant(b, true_value) == Some(-1)
        && get_constant(b, false_value) == Some(0);
    let result = match get_constant(b, condition) {
        Some(0) => false_value,
        Some(_) => true_value,
        None if true_value == false_value => true_value,
        None if selects_true_or_false => condition,
        None => return None,
    };
    Some(result.into())
}
