//! MLIR's `arith` dialect: constants, arithmetic, comparisons and casts, on scalars, vectors and tensors.

mod cast;
mod compare;
mod constant;
mod flags;
mod float;
mod folding;
mod integer;
pub mod rules;

pub use cast::*;
pub use compare::{CmpFOp, CmpFPredicate, CmpIOp, CmpIPredicate, SelectOp};
pub use constant::{ConstantOp, boolean, dynamic_sizes, index, materialize};
pub use flags::{AtomicRmwKind, FastMath, Overflow, RoundingMode};
pub use float::*;
pub use folding::{add, ceil_div, clamp, mul, sub};
pub use integer::*;

use tenure_ir::def::OpDef;
use tenure_ir::{Builder, OpState, Value};

tenure_ir::dialect!("arith", ops: [
    constant::OPS, compare::OPS, integer::WRAPPING, integer::TOTAL, integer::SHIFTS, integer::DIVISIONS,
    integer::PARTIAL, integer::PRODUCTS, integer::SUMS, float::ROUNDED, float::BINARY, float::UNARY,
    cast::CASTS, cast::SCALING,
]);

fn build_binary(b: &mut Builder, def: &'static OpDef, lhs: Value, rhs: Value) -> Value {
    OpState::new(def).operand(lhs).operand(rhs).result(b.ty(lhs)).build_value(b)
}

/// The builder of an op whose operands and result have one type.
macro_rules! binary_builder {
    () => {
        /// Applies the op to two values of one type.
        pub fn build(
            b: &mut tenure_ir::Builder,
            lhs: tenure_ir::Value,
            rhs: tenure_ir::Value,
        ) -> tenure_ir::Value {
            crate::build_binary(b, <Self as tenure_ir::OpType>::DEF, lhs, rhs)
        }
    };
}
use binary_builder;
