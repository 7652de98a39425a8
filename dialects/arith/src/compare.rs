//! Comparisons and selection.

use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Attr, Builder, Op, OpState, OpType, Result, Type, Value, ensure};

use crate::FastMath;
use crate::rules::{BOOL_LIKE, FLOAT_LIKE, INTEGER_LIKE, bools_in_shape_of, bools_like};

tenure_ir::enum_property! {
    /// How two integers are compared.
    pub enum CmpIPredicate in Integer(Type::I64) {
        Eq = "eq", Ne = "ne", Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }

    /// How two floats are compared. Those that start with `u` are also true if either is NaN.
    pub enum CmpFPredicate in Integer(Type::I64) {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", Uno = "uno", True = "true",
    }
}

tenure_ir::ops! {
    /// Compares integers.
    CmpIOp = "arith.cmpi" {
        operands { lhs: One = INTEGER_LIKE, rhs: One = same_as("lhs") }
        results { result: One = bools_like("lhs") }
        properties { predicate: CmpIPredicate }
        traits: PURE | ELEMENTWISE,
        format: "$predicate, $lhs, $rhs @attrs : #lhs",
    }

    /// Compares floats.
    CmpFOp = "arith.cmpf" {
        operands { lhs: One = FLOAT_LIKE, rhs: One = same_as("lhs") }
        results { result: One = bools_like("lhs") }
        properties { predicate: CmpFPredicate, fastmath: Defaulted<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$predicate, $lhs, $rhs {fastmath$fastmath} @attrs : #lhs",
    }

    /// Chooses one of two values, whole or element by element.
    SelectOp = "arith.select" {
        operands {
            condition: One = BOOL_LIKE,
            true_value: One = same_as("result"),
            false_value: One = same_as("result"),
        }
        results { result: One = ANY }
        traits: PURE | ELEMENTWISE,
        format: "$condition, $true_value, $false_value @attrs : @types",
        directives: &[Directive { name: "types", covers: &[], parse: parse_select_types, print: print_select_types }],
        verify: |ir, op| {
            let condition = ir.ty(ir.operand(op, 0));
            let result = ir.ty(ir.result(op, 0));
            let is_valid = condition == Type::I1 || condition == bools_in_shape_of(ir.ctx(), result);
            ensure!(ir, op, is_valid, "requires its condition to be i1, or to have the shape of its result");
            Ok(())
        },
    }
}

impl CmpIOp {
    /// Compares `lhs` with `rhs`.
    pub fn build(b: &mut Builder, predicate: CmpIPredicate, lhs: Value, rhs: Value) -> Value {
        build_comparison::<Self>(b, predicate.attr(b.ctx()), lhs, rhs)
    }
}

impl CmpFOp {
    /// Compares `lhs` with `rhs`.
    pub fn build(b: &mut Builder, predicate: CmpFPredicate, lhs: Value, rhs: Value) -> Value {
        build_comparison::<Self>(b, predicate.attr(b.ctx()), lhs, rhs)
    }
}

impl SelectOp {
    /// `true_value` where `condition` holds, else `false_value`.
    pub fn build(b: &mut Builder, condition: Value, true_value: Value, false_value: Value) -> Value {
        let mut state = OpState::of::<Self>();
        state
            .operand(condition)
            .operand(true_value)
            .operand(false_value)
            .result(b.ty(true_value))
            .build_value(b)
    }
}

fn build_comparison<T: OpType>(b: &mut Builder, predicate: Attr, lhs: Value, rhs: Value) -> Value {
    let result = bools_in_shape_of(b.ctx(), b.ty(lhs));
    OpState::of::<T>()
        .property("predicate", predicate)
        .operand(lhs)
        .operand(rhs)
        .result(result)
        .build_value(b)
}

fn parse_select_types<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let first = parser.parse_type()?;
    let (condition, result) = if parser.eat(",") { (first, parser.parse_type()?) } else { (Type::I1, first) };
    parsed.operand_types("condition").push(condition);
    parsed.result_types("result").push(result);
    Ok(())
}

fn print_select_types(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let values = [ir.operand(op, 0), ir.result(op, 0)];
    printer.print_value_types(&values[usize::from(ir.ty(values[0]) == Type::I1)..]);
}
