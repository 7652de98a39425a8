//! The `complex` dialect: arithmetic on complex numbers.

mod arithmetic;

use tenure_ir::def::rules::TypeRule;
use tenure_ir::{Module, Op, Result, Type, ensure};

pub use arithmetic::*;

tenure_ir::dialect!("complex", ops: [OPS, UNARY, BINARY, PARTS]);

const ANY_COMPLEX: TypeRule = TypeRule::new("a complex number", |ctx, ty| ty.as_complex(ctx).is_some());
const COMPLEX: TypeRule = TypeRule::new("a complex number of floats", |ctx, ty| {
    ty.as_complex(ctx).is_some_and(|part| part.is_float(ctx))
});
const PART: TypeRule = tenure_ir::def::rules::derived("complex", |ctx, ty| ty.as_complex(ctx));
const SIGNLESS: TypeRule = TypeRule::new("a signless integer", |ctx, ty| ty.is_signless_integer(ctx));

tenure_ir::ops! {
    /// A complex number that is known at compile time.
    ConstantOp = "complex.constant" {
        results { complex: One = ANY_COMPLEX }
        properties { value: Array }
        traits: PURE | CONSTANT,
        format: "$value @attrs : #complex",
        verify: |ir, op| {
            let ctx = ir.ctx();
            let parts = ConstantOp(op).value(ir);
            let expected = ir.ty(ir.result(op, 0)).as_complex(ctx);
            let is_valid = parts.len() == 2 && parts.iter().all(|part| part.value_type(ctx) == expected);
            ensure!(ir, op, is_valid, "requires two numbers of its result's element type");
            Ok(())
        },
    }

    /// Makes a complex number of its two parts.
    CreateOp = "complex.create" {
        operands { real: One = PART, imaginary: One = PART }
        results { complex: One = COMPLEX }
        traits: PURE,
        format: "$real, $imaginary @attrs : #complex",
    }

    /// Whether both parts are equal.
    EqualOp = "complex.eq" {
        operands { lhs: One = COMPLEX, rhs: One = same_as("lhs") }
        results { result: One = BOOL }
        traits: PURE,
        format: "$lhs, $rhs @attrs : #lhs",
    }

    /// Whether either part differs.
    NotEqualOp = "complex.neq" {
        operands { lhs: One = COMPLEX, rhs: One = same_as("lhs") }
        results { result: One = BOOL }
        traits: PURE,
        format: "$lhs, $rhs @attrs : #lhs",
    }

    /// Raises to an integer power.
    PowiOp = "complex.powi" {
        operands { lhs: One = same_as("result"), rhs: One = SIGNLESS }
        results { result: One = COMPLEX }
        properties { fastmath: Option<tenure_arith::FastMath> }
        traits: PURE,
        format: "$lhs, $rhs {fastmath$fastmath} @attrs : #result, #rhs",
    }

    /// Takes the bits of a complex number as a scalar, or the reverse.
    BitcastOp = "complex.bitcast" {
        operands { operand: One = ANY }
        results { result: One = ANY }
        traits: PURE,
        format: "$operand @attrs : #operand to #result",
        verify: verify_bitcast,
    }
}

fn verify_bitcast(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let from = ir.ty(ir.operand(op, 0));
    let to = ir.ty(ir.result(op, 0));
    let packs = |complex: Type, scalar: Type| {
        let width = complex.as_complex(ctx).and_then(|part| part.bit_width(ctx)).map(|part| 2 * part);
        (scalar.is_integer(ctx) || scalar.is_float(ctx)) && width == scalar.bit_width(ctx)
    };
    let is_valid = from == to || packs(from, to) || packs(to, from);
    ensure!(ir, op, is_valid, "requires a complex number and an integer or float of the same width");
    Ok(())
}
