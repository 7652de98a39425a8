//! The `index` dialect: arithmetic on integers as wide as a pointer.

mod binary;

use tenure_ir::def::rules::TypeRule;
use tenure_ir::{Module, Op, Result, Type, ensure};

pub use binary::*;

tenure_ir::dialect!("index", ops: [OPS, binary::OPS], generic_in_24: true);

tenure_ir::enum_property! {
    /// How `index.cmp` compares.
    pub enum Predicate in Dialect("index<cmp_predicate ") {
        Eq = "eq", Ne = "ne", Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }
}

const CASTABLE: TypeRule =
    TypeRule::new("an integer or index", |ctx, ty| ty == Type::INDEX || ty.is_integer(ctx));

tenure_ir::ops! {
    /// An index that is known at compile time.
    ConstantOp = "index.constant" {
        results { result: One = INDEX }
        properties { value: Index }
        traits: PURE | CONSTANT,
        format: "@attrs $value",
    }

    /// A boolean that is known at compile time.
    BoolConstantOp = "index.bool.constant" {
        results { result: One = BOOL }
        properties { value: Bool }
        traits: PURE | CONSTANT,
        format: "@attrs $value",
    }

    /// The number of bits in an index.
    SizeOfOp = "index.sizeof" {
        results { result: One = INDEX }
        traits: PURE,
        format: "@attrs",
    }

    /// Compares two indices.
    CmpOp = "index.cmp" {
        operands { lhs: One = INDEX, rhs: One = INDEX }
        results { result: One = BOOL }
        properties { pred: Predicate }
        traits: PURE,
        format: "$pred($lhs, $rhs) @attrs",
    }

    /// Converts between an index and an integer, extending the sign.
    CastSOp = "index.casts" {
        operands { input: One = CASTABLE }
        results { output: One = CASTABLE }
        traits: PURE,
        format: "$input @attrs : #input to #output",
        verify: verify_cast,
    }

    /// Converts between an index and an integer, extending with zeros.
    CastUOp = "index.castu" {
        operands { input: One = CASTABLE }
        results { output: One = CASTABLE }
        traits: PURE,
        format: "$input @attrs : #input to #output",
        verify: verify_cast,
    }
}

fn verify_cast(ir: &Module, op: Op) -> Result {
    let is_index = |value| ir.ty(value) == Type::INDEX;
    let has_one_index = is_index(ir.operand(op, 0)) != is_index(ir.result(op, 0));
    ensure!(ir, op, has_one_index, "requires index on exactly one side");
    Ok(())
}
