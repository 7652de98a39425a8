//! The integer arithmetic that sizes are computed with.

use tenure_arith as arith;
use tenure_arith::{CmpIOp, CmpIPredicate, SelectOp};
use tenure_core::{IndexExpr, IndexOp, RegistryBuilder, SizeOpInterface};
use tenure_ir::{Module, Op, OpType, Type, Value};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    let binary_ops = [
        (arith::AddIOp::DEF, IndexOp::Add),
        (arith::SubIOp::DEF, IndexOp::Sub),
        (arith::MulIOp::DEF, IndexOp::Mul),
        (arith::DivSIOp::DEF, IndexOp::TruncDiv),
        (arith::FloorDivSIOp::DEF, IndexOp::FloorDiv),
        (arith::CeilDivSIOp::DEF, IndexOp::CeilDiv),
        (arith::MinSIOp::DEF, IndexOp::Min),
        (arith::MaxSIOp::DEF, IndexOp::Max),
    ];
    for (def, operator) in binary_ops {
        registry.add_for::<dyn SizeOpInterface>(def, Box::new(Binary(operator)));
    }
    registry.add::<arith::IndexCastOp, dyn SizeOpInterface>(Box::new(IndexCast));
    registry.add::<SelectOp, dyn SizeOpInterface>(Box::new(Select));
}

/// A binary op, with the operator that has the same result for all operands.
struct Binary(IndexOp);

impl SizeOpInterface for Binary {
    fn result_value(&self, ir: &Module, op: Op) -> Option<IndexExpr> {
        Some(IndexExpr::binary(self.0, ir.operand(op, 0), ir.operand(op, 1)))
    }
}

/// A cast to `index` or `i64` sign-extends, and so keeps the value unless the operand is wider.
struct IndexCast;

impl SizeOpInterface for IndexCast {
    fn result_value(&self, ir: &Module, op: Op) -> Option<IndexExpr> {
        let input = ir.operand(op, 0);
        [Type::INDEX, Type::I64, Type::I32].contains(&ir.ty(input)).then_some(IndexExpr::Value(input))
    }
}

struct Select;

impl SizeOpInterface for Select {
    fn result_value(&self, ir: &Module, op: Op) -> Option<IndexExpr> {
        let [condition, if_true, if_false] = *ir.operands(op) else { return None };
        Some(build_select(ir, condition, if_true.into(), if_false.into()))
    }

    fn result_dim(&self, ir: &Module, op: Op, _: Value, dim: usize) -> Option<IndexExpr> {
        let [condition, if_true, if_false] = *ir.operands(op) else { return None };
        let if_true = IndexExpr::dim(ir, if_true, dim)?;
        if ir.ty(condition) != Type::I1 {
            return Some(if_true);
        }
        Some(build_select(ir, condition, if_true, IndexExpr::dim(ir, if_false, dim)?))
    }
}

/// A select that exposes the operands of `condition`, if that is a signed comparison of sizes.
fn build_select(ir: &Module, condition: Value, if_true: IndexExpr, if_false: IndexExpr) -> IndexExpr {
    let is_on_sizes = |comparison: &CmpIOp| [Type::INDEX, Type::I64].contains(&ir.ty(comparison.lhs(ir)));
    let Some(comparison) = ir.defined_by::<CmpIOp>(condition).filter(is_on_sizes) else {
        return IndexExpr::select(ir, condition, if_true, if_false);
    };
    let lhs = comparison.lhs(ir).into();
    let rhs = comparison.rhs(ir).into();
    IndexExpr::SelectIfLess(Box::new(match comparison.predicate(ir) {
        CmpIPredicate::Slt => [lhs, rhs, if_true, if_false],
        CmpIPredicate::Sgt => [rhs, lhs, if_true, if_false],
        CmpIPredicate::Sge => [lhs, rhs, if_false, if_true],
        CmpIPredicate::Sle => [rhs, lhs, if_false, if_true],
        _ => return IndexExpr::select(ir, condition, if_true, if_false),
    }))
}
