//! A straight-line scalar program outside the IR, which can be built into a block or compared with one.

use smallvec::SmallVec;
use tenure_ir::def::OpDef;
use tenure_ir::{Attr, Block, Builder, Context, Module, OpState, OpType, Type, Types, Value, Values};
use {tenure_arith as arith, tenure_complex as complex};

use crate::{Cast, Function, IndexOp, YieldOp};

/// The index of a value: the arguments come first, then the results of the instructions.
pub(crate) type Scalar = usize;
/// A scalar, or why it cannot be computed.
pub(crate) type ScalarResult = Result<Scalar, String>;

struct Instruction {
    def: &'static OpDef,
    operands: SmallVec<Scalar, 3>,
    /// The first property, if it matters.
    property: Option<Attr>,
}

/// A list of instructions on scalars of any type.
pub(crate) struct ScalarProgram<'c> {
    ctx: &'c Context,
    /// The type of each [`Scalar`].
    types: Types,
    instructions: SmallVec<Instruction, 4>,
}

impl<'c> ScalarProgram<'c> {
    pub(crate) fn new(ctx: &'c Context, arguments: Types) -> Self {
        ScalarProgram { ctx, types: arguments, instructions: SmallVec::new() }
    }

    pub(crate) fn ty(&self, scalar: Scalar) -> Type {
        self.types[scalar]
    }

    /// Builds the ops on these arguments, and a yield of `result`.
    pub(crate) fn build(&self, builder: &mut Builder, arguments: &[Value], result: Scalar) {
        let mut values = Values::from(arguments);
        for instruction in &self.instructions {
            let operands: Values = instruction.operands.iter().map(|&scalar| values[scalar]).collect();
            let mut state = OpState::new(instruction.def);
            if let Some(property) = instruction.property {
                state.property(0, property);
            }
            values.push(state.operands(&operands).result(self.ty(values.len())).build_value(builder));
        }
        YieldOp::build(builder, &[values[result]]);
    }

    /// Whether a verified block computes the same as [`Self::build`] would.
    pub(crate) fn matches(&self, ir: &Module, block: Block, result: Scalar) -> bool {
        let mut values = Values::from(ir.arguments(block));
        let mut ops = ir.ops(block);
        for instruction in &self.instructions {
            let Some(op) = ops.next().filter(|&op| {
                ir.def(op) == instruction.def
                    && ir.operands(op).iter().eq(instruction.operands.iter().map(|&scalar| &values[scalar]))
                    && instruction.property.is_none_or(|property| ir.property(op, 0) == Some(property))
                    && ir.ty(ir.result(op, 0)) == self.ty(values.len())
            }) else {
                return false;
            };
            values.push(ir.result(op, 0));
        }
        ops.next().is_some_and(|last| ir.is::<YieldOp>(last) && ir.operands(last) == [values[result]])
    }

    fn push(&mut self, instruction: Instruction, ty: Type) -> Scalar {
        self.instructions.push(instruction);
        self.types.push(ty);
        self.types.len() - 1
    }

    fn push_op(&mut self, def: &'static OpDef, operands: &[Scalar], ty: Type) -> Scalar {
        self.push(Instruction { def, operands: operands.into(), property: None }, ty)
    }

    fn push_nullary(&mut self, def: &'static OpDef, property: Attr, ty: Type) -> Scalar {
        self.push(Instruction { def, operands: SmallVec::new(), property: Some(property) }, ty)
    }

    fn push_float(&mut self, value: f64, ty: Type) -> Scalar {
        self.push_nullary(arith::ConstantOp::DEF, self.ctx.float_attr(ty, value), ty)
    }

    pub(crate) fn apply(&mut self, function: Function, operands: &[Scalar]) -> ScalarResult {
        let ctx = self.ctx;
        let last = operands[operands.len() - 1];
        let ty = self.ty(last);
        let unsupported = || format!("cannot compute '{}' of {}", function.keyword(), ty.display(ctx));
        let def = function.op(ctx, ty).ok_or_else(unsupported)?;
        Ok(match function {
            Function::Square => self.push_op(def, &[last, last], ty),
            Function::Reciprocal => {
                let one = self.push_float(1.0, ty);
                self.push_op(def, &[one, last], ty)
            }
            _ => self.push_op(def, operands, ty),
        })
    }

    pub(crate) fn cast(&mut self, value: Scalar, to: Type, cast: Cast) -> ScalarResult {
        let ctx = self.ctx;
        let from = self.ty(value);
        if from == to {
            return Ok(value);
        } else if let Some(part) = to.as_complex(ctx) {
            return self.cast_to_complex(value, to, part, cast);
        }
        let by_sign = |signed, unsigned| if cast == Cast::Signed { signed } else { unsigned };
        let is_integer = |ty: Type| ty.is_integer(ctx) && ty != Type::INDEX;
        let are_integers = is_integer(from) && is_integer(to);
        let are_floats = from.is_float(ctx) && to.is_float(ctx);
        let width_order = to.bit_width(ctx).cmp(&from.bit_width(ctx));
        let def = if from == Type::INDEX && is_integer(to) {
            arith::IndexCastOp::DEF
        } else if from.is_float(ctx) && is_integer(to) {
            by_sign(arith::FPToSIOp::DEF, arith::FPToUIOp::DEF)
        } else if is_integer(from) && to.is_float(ctx) {
            by_sign(arith::SIToFPOp::DEF, arith::UIToFPOp::DEF)
        } else if are_integers && width_order.is_gt() {
            by_sign(arith::ExtSIOp::DEF, arith::ExtUIOp::DEF)
        } else if are_integers && width_order.is_lt() {
            arith::TruncIOp::DEF
        } else if are_floats && width_order.is_gt() {
            arith::ExtFOp::DEF
        } else if are_floats && width_order.is_lt() {
            arith::TruncFOp::DEF
        } else {
            return Err(format!("cannot convert {} to {}", from.display(ctx), to.display(ctx)));
        };
        Ok(self.push_op(def, &[value], to))
    }

    fn cast_to_complex(&mut self, value: Scalar, to: Type, part: Type, cast: Cast) -> ScalarResult {
        let ctx = self.ctx;
        if !part.is_float(ctx) {
            return Err(format!("cannot convert to {}", to.display(ctx)));
        }
        let parts = match self.ty(value).as_complex(ctx) {
            Some(from) => {
                let [re, im] =
                    [complex::ReOp::DEF, complex::ImOp::DEF].map(|def| self.push_op(def, &[value], from));
                [self.cast(re, part, cast)?, self.cast(im, part, cast)?]
            }
            None => [self.cast(value, part, cast)?, self.push_float(0.0, part)],
        };
        Ok(self.push_op(complex::CreateOp::DEF, &parts, to))
    }

    fn push_integer(&mut self, value: i64, ty: Type) -> ScalarResult {
        let constant =
            self.push_nullary(arith::ConstantOp::DEF, self.ctx.int_attr(Type::I64, value), Type::I64);
        self.cast(constant, ty, Cast::Signed)
    }

    fn push_loop_index(&mut self, dim: i64) -> ScalarResult {
        let index = self.push_nullary(IndexOp::DEF, self.ctx.int_attr(Type::I64, dim), Type::INDEX);
        self.cast(index, Type::I32, Cast::Signed)
    }

    pub(crate) fn random(&mut self, min: Scalar, max: Scalar, seed: Scalar) -> ScalarResult {
        use Function::{Add, Mul, Sub};
        let offset = self.push_integer(i32::MAX.into(), Type::F64)?;
        let column = self.push_loop_index(1)?;
        let row = self.push_loop_index(0)?;
        let mut state = seed;
        for index in [row, column] {
            state = self.apply(Add, &[index, state])?;
            for (function, constant) in [(Mul, 1_103_515_245), (Add, 12_345)] {
                let constant = self.push_integer(constant, Type::I32)?;
                state = self.apply(function, &[state, constant])?;
            }
        }
        let signed = self.cast(state, Type::F64, Cast::Signed)?;
        let unsigned = self.apply(Add, &[offset, signed])?;
        let range = self.apply(Sub, &[max, min])?;
        let inverse_period = self.push_float(2.328_306_4e-10, Type::F64);
        let scale = self.apply(Mul, &[range, inverse_period])?;
        let scaled = self.apply(Mul, &[unsigned, scale])?;
        self.apply(Add, &[scaled, min])
    }
}
