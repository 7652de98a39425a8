//! The `arith`, `math` and `ub` dialects, on scalars and elementwise.

use std::cmp::Ordering;

use tenure::dialects::arith::{self, CmpFOp, CmpFPredicate, CmpIOp, CmpIPredicate, ConstantOp, SelectOp};
use tenure::dialects::{math, ub};
use tenure_core::RegistryBuilder;
use tenure_ir::{AttrKind, Op};

use super::add_model;
use crate::{Datum, EvaluableOpInterface, FaultKind, Format, Machine, Result, Storage, for_each_point};

/// The scalar operands of one application of an op.
#[derive(Clone, Copy)]
struct ScalarOperands {
    bits: [u64; 3],
    /// The format of the first operand.
    operand_format: Format,
    result_format: Format,
}

impl ScalarOperands {
    fn signed(self, index: usize) -> i128 {
        self.operand_format.sign_extend(self.bits[index]).into()
    }

    fn unsigned(self, index: usize) -> i128 {
        self.bits[index].into()
    }

    fn float(self, index: usize) -> f64 {
        self.operand_format.decode(self.bits[index])
    }
}

/// A scalar function, classified by how it interprets its operands. Floats are computed as `f64` and rounded to their type.
#[derive(Clone, Copy)]
enum Function {
    /// Returns `None` where the op is undefined.
    Signed(fn(i128, i128) -> Option<i128>),
    Unsigned(fn(i128, i128) -> Option<i128>),
    UnaryFloat(fn(f64) -> f64),
    BinaryFloat(fn(f64, f64) -> f64),
    Bits(fn(ScalarOperands) -> u64),
}

use Function::{BinaryFloat, Bits, Signed, UnaryFloat, Unsigned};

fn divide_floor(a: i128, b: i128) -> Option<i128> {
    (a * b.signum()).checked_div_euclid(b.abs())
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("arith.addi", Signed(|a, b| Some(a + b))),
    ("arith.subi", Signed(|a, b| Some(a - b))),
    ("arith.muli", Signed(|a, b| Some(a * b))),
    ("arith.divsi", Signed(i128::checked_div)),
    ("arith.divui", Unsigned(i128::checked_div)),
    ("arith.remsi", Signed(i128::checked_rem)),
    ("arith.remui", Unsigned(i128::checked_rem)),
    ("arith.floordivsi", Signed(divide_floor)),
    ("arith.ceildivsi", Signed(|a, b| Some(-divide_floor(-a, b)?))),
    ("arith.ceildivui", Unsigned(|a, b| Some(-divide_floor(-a, b)?))),
    ("arith.andi", Unsigned(|a, b| Some(a & b))),
    ("arith.ori", Unsigned(|a, b| Some(a | b))),
    ("arith.xori", Unsigned(|a, b| Some(a ^ b))),
    ("arith.shli", Unsigned(|a, b| Some(a << b.min(64)))),
    ("arith.shrui", Unsigned(|a, b| Some(a >> b.min(64)))),
    ("arith.shrsi", Signed(|a, b| Some(a >> b.clamp(0, 64)))),
    ("arith.minsi", Signed(|a, b| Some(a.min(b)))),
    ("arith.maxsi", Signed(|a, b| Some(a.max(b)))),
    ("arith.minui", Unsigned(|a, b| Some(a.min(b)))),
    ("arith.maxui", Unsigned(|a, b| Some(a.max(b)))),
    ("arith.extsi", Signed(|a, _| Some(a))),
    ("arith.index_cast", Signed(|a, _| Some(a))),
    ("arith.extui", Unsigned(|a, _| Some(a))),
    ("arith.index_castui", Unsigned(|a, _| Some(a))),
    ("arith.trunci", Unsigned(|a, _| Some(a))),
    ("arith.bitcast", Unsigned(|a, _| Some(a))),
    ("arith.addf", BinaryFloat(|a, b| a + b)),
    ("arith.subf", BinaryFloat(|a, b| a - b)),
    ("arith.mulf", BinaryFloat(|a, b| a * b)),
    ("arith.divf", BinaryFloat(|a, b| a / b)),
    ("arith.remf", BinaryFloat(|a, b| a % b)),
    ("arith.minnumf", BinaryFloat(f64::min)),
    ("arith.maxnumf", BinaryFloat(f64::max)),
    (
        "arith.minimumf",
        BinaryFloat(|a, b| if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_le()) { a } else { b }),
    ),
    (
        "arith.maximumf",
        BinaryFloat(|a, b| if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_ge()) { a } else { b }),
    ),
    ("arith.negf", UnaryFloat(|a| -a)),
    ("arith.extf", UnaryFloat(|a| a)),
    ("arith.truncf", UnaryFloat(|a| a)),
    ("arith.sitofp", UnaryFloat(|a| a)),
    ("arith.fptosi", UnaryFloat(|a| a)),
    ("arith.fptoui", UnaryFloat(|a| a)),
    ("arith.uitofp", Bits(|x| x.result_format.encode(x.bits[0] as f64))),
    ("math.absi", Signed(|a, _| Some(a.abs()))),
    ("math.ctpop", Unsigned(|a, _| Some(a.count_ones().into()))),
    ("math.absf", UnaryFloat(f64::abs)),
    ("math.ceil", UnaryFloat(f64::ceil)),
    ("math.floor", UnaryFloat(f64::floor)),
    ("math.round", UnaryFloat(f64::round)),
    ("math.roundeven", UnaryFloat(f64::round_ties_even)),
    ("math.trunc", UnaryFloat(f64::trunc)),
    ("math.sqrt", UnaryFloat(f64::sqrt)),
    ("math.rsqrt", UnaryFloat(|a| a.sqrt().recip())),
    ("math.cbrt", UnaryFloat(f64::cbrt)),
    ("math.exp", UnaryFloat(f64::exp)),
    ("math.exp2", UnaryFloat(f64::exp2)),
    ("math.expm1", UnaryFloat(f64::exp_m1)),
    ("math.log", UnaryFloat(f64::ln)),
    ("math.log2", UnaryFloat(f64::log2)),
    ("math.log10", UnaryFloat(f64::log10)),
    ("math.log1p", UnaryFloat(f64::ln_1p)),
    ("math.sin", UnaryFloat(f64::sin)),
    ("math.cos", UnaryFloat(f64::cos)),
    ("math.tan", UnaryFloat(f64::tan)),
    ("math.asin", UnaryFloat(f64::asin)),
    ("math.acos", UnaryFloat(f64::acos)),
    ("math.atan", UnaryFloat(f64::atan)),
    ("math.sinh", UnaryFloat(f64::sinh)),
    ("math.cosh", UnaryFloat(f64::cosh)),
    ("math.tanh", UnaryFloat(f64::tanh)),
    ("math.atan2", BinaryFloat(f64::atan2)),
    ("math.copysign", BinaryFloat(f64::copysign)),
    ("math.powf", BinaryFloat(f64::powf)),
    ("math.fma", Bits(|x| x.result_format.encode(x.float(0).mul_add(x.float(1), x.float(2))))),
];

impl EvaluableOpInterface for Function {
    fn evaluate(&self, m: &mut Machine, op: Op) -> Result {
        apply_elementwise(m, op, |x| match self {
            Signed(function) => function(x.signed(0), x.signed(1)).map(|result| result as u64),
            Unsigned(function) => function(x.unsigned(0), x.unsigned(1)).map(|result| result as u64),
            UnaryFloat(function) => Some(x.result_format.encode(function(x.float(0)))),
            BinaryFloat(function) => Some(x.result_format.encode(function(x.float(0), x.float(1)))),
            Bits(function) => Some(function(x)),
        })
    }
}

pub(super) fn register(registry: &mut RegistryBuilder) {
    for def in arith::DIALECT.ops().chain(math::DIALECT.ops()) {
        if let Some(&(_, function)) = FUNCTIONS.iter().find(|(name, _)| *name == def.name) {
            registry.add_for::<dyn EvaluableOpInterface>(def, Box::new(function));
        }
    }
    add_model(registry, evaluate_constant);
    add_model(registry, evaluate_cmpi);
    add_model(registry, evaluate_cmpf);
    add_model(registry, evaluate_select);
    add_model(registry, evaluate_poison);
    add_model(registry, |_, _: ub::UnreachableOp| Err(FaultKind::Undefined.into()));
}

fn apply_elementwise(m: &mut Machine, op: Op, function: impl Fn(ScalarOperands) -> Option<u64>) -> Result {
    let operands = m.ir().operands(op);
    let result = m.ir().result(op, 0);
    let result_format = m.format(result)?;
    let mut scalars = ScalarOperands { bits: [0; 3], operand_format: m.format(operands[0])?, result_format };
    let apply = |scalars| match function(scalars) {
        Some(bits) => Ok(result_format.truncate(bits)),
        None => Err(FaultKind::Undefined),
    };
    let Datum::Shaped(first_input) = m.get(operands[0])?.clone() else {
        for (bits, &operand) in scalars.bits.iter_mut().zip(operands) {
            *bits = m.bits(operand)?;
        }
        return m.set(result, Datum::Scalar(apply(scalars)?));
    };
    let inputs = m.get_all(operands)?;
    let output = m.allocate(Storage::Value, result_format, &first_input.sizes)?;
    for_each_point(&output.sizes, |point| {
        for (bits, input) in scalars.bits.iter_mut().zip(&inputs) {
            *bits = m.load(input.view()?, point)?;
        }
        m.store(&output, point, apply(scalars)?)
    })?;
    m.set(result, output)
}

fn evaluate_select(m: &mut Machine, SelectOp(op): SelectOp) -> Result {
    let operands = m.ir().operands(op);
    let select_operand = |condition: u64| if condition == 0 { 2 } else { 1 };
    match *m.get(operands[0])? {
        Datum::Scalar(condition) => m.set_result(op, m.get(operands[select_operand(condition)])?.clone()),
        Datum::Shaped(_) => apply_elementwise(m, op, |x| Some(x.bits[select_operand(x.bits[0])])),
    }
}

fn evaluate_poison(m: &mut Machine, ub::PoisonOp(op): ub::PoisonOp) -> Result {
    let result = m.ir().result(op, 0);
    // A scalar has no uninitialized state, and any value is a valid refinement of poison.
    if m.ir().ty(result).is_scalar(m.ir().ctx()) {
        return m.set(result, 0);
    }
    let uninitialized = m.allocate_for(Storage::Value, result, &[])?;
    m.set(result, uninitialized)
}

fn evaluate_constant(m: &mut Machine, ConstantOp(op): ConstantOp) -> Result {
    let result = m.ir().result(op, 0);
    let value = m.ir().constant(result).ok_or(FaultKind::Unsupported)?;
    let datum = match m.ir().ctx()[value] {
        AttrKind::Integer { value, .. } => Datum::Scalar(m.format(result)?.truncate(value.cast_unsigned())),
        AttrKind::Float { bits, .. } => Datum::Scalar(bits as u64),
        _ => m.allocate_constant(Storage::Value, value)?.into(),
    };
    m.set(result, datum)
}

fn evaluate_cmpi(m: &mut Machine, op: CmpIOp) -> Result {
    use CmpIPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let predicate = op.predicate(m.ir());
    let decode = if matches!(predicate, Slt | Sle | Sgt | Sge) {
        ScalarOperands::signed
    } else {
        ScalarOperands::unsigned
    };
    let test_ordering = match predicate {
        Eq => Ordering::is_eq,
        Ne => Ordering::is_ne,
        Slt | Ult => Ordering::is_lt,
        Sle | Ule => Ordering::is_le,
        Sgt | Ugt => Ordering::is_gt,
        Sge | Uge => Ordering::is_ge,
    };
    apply_elementwise(m, op.0, |x| Some(test_ordering(decode(x, 0).cmp(&decode(x, 1))).into()))
}

fn evaluate_cmpf(m: &mut Machine, op: CmpFOp) -> Result {
    use CmpFPredicate::{False, Oeq, Oge, Ogt, Ole, Olt, One, Ord, True, Ueq, Uge, Ugt, Ule, Ult, Une, Uno};
    let predicate = op.predicate(m.ir());
    let result_if_unordered = matches!(predicate, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True);
    let test_ordering = match predicate {
        Oeq | Ueq => Ordering::is_eq,
        One | Une => Ordering::is_ne,
        Olt | Ult => Ordering::is_lt,
        Ole | Ule => Ordering::is_le,
        Ogt | Ugt => Ordering::is_gt,
        Oge | Uge => Ordering::is_ge,
        False | Uno => |_| false,
        True | Ord => |_| true,
    };
    apply_elementwise(m, op.0, |x| {
        Some(x.float(0).partial_cmp(&x.float(1)).map_or(result_if_unordered, test_ordering).into())
    })
}
