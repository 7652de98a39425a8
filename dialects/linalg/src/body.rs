//! The bodies that named ops imply, op for op as MLIR builds them.

use tenure_ir::def::{OpDef, Property};
use tenure_ir::{Context, InsertPoint, Location, Module, Op, Region, Type, Types, Values};

use crate::scalar_program::{ScalarProgram, ScalarResult};
use crate::structured::Structure;
use crate::{Cast, Function};

/// The scalar computation of a kind of op. Operands are first converted to the type of the init, except by
/// [`Body::Apply`].
#[derive(Clone, Copy)]
pub(crate) enum Body {
    /// The op has an explicit region.
    Explicit,
    /// `input`
    Copy,
    /// `function(inputs)`
    Apply(Function),
    /// `init + a * b`
    MultiplyAdd,
    /// `init + (a - a_zero) * (b - b_zero)`
    QuantizedMultiplyAdd,
    /// `function(init, input)`; the second input only gives the window its size.
    Pool(Function, Cast),
    /// A number between two bounds, from a linear congruential generator.
    Random,
}

impl Body {
    /// How many operands, the init included, an op with this body has.
    pub(crate) fn operand_count(self) -> Option<usize> {
        Some(match self {
            Body::Explicit => return None,
            Body::Copy => 2,
            Body::Apply(function) => function.arity() + 1,
            Body::MultiplyAdd | Body::Pool(..) => 3,
            Body::Random => 4,
            Body::QuantizedMultiplyAdd => 5,
        })
    }

    /// The one region that all ops of kind `def` share for operands of these types, or an error message.
    pub(crate) fn get_implied_region(
        self,
        ir: &mut Module,
        def: &OpDef,
        operands: &[Type],
        cast: Cast,
    ) -> Result<Region, String> {
        let function = if let Body::Apply(function) = self { function as usize } else { 0 };
        let elements = element_types(ir.ctx(), operands);
        ir.implied_region(def, 2 * function + cast as usize, elements, |ir| self.build(ir, operands, cast))
    }

    /// A new region for operands of these types, or an error message.
    fn build(self, ir: &mut Module, operands: &[Type], cast: Cast) -> Result<Region, String> {
        let elements = element_types(ir.ctx(), operands);
        let mut program = ScalarProgram::new(ir.ctx(), elements.clone());
        let result = self.build_program(&mut program, operands.len(), cast)?;
        let (region, block) = ir.create_region_with_block(&elements, Location::UNKNOWN);
        let arguments = Values::from(ir.arguments(block));
        program.build(&mut ir.builder(InsertPoint::End(block), Location::UNKNOWN), &arguments, result);
        Ok(region)
    }

    /// Whether a verified op has this body. In generic form it may have been given any other.
    pub(crate) fn matches_op(self, ir: &Module, op: Op) -> bool {
        let Some(&region) = ir.regions(op).first() else { return true };
        let ctx = ir.ctx();
        let block = ir.blocks(region)[0];
        let cast = ir.def(op).property_position("cast").and_then(|slot| ir.property(op, slot));
        let mut program = ScalarProgram::new(ctx, ir.types(ir.arguments(block)).collect());
        let result = self.build_program(&mut program, ir.operands(op).len(), Cast::decode(ctx, cast));
        result.is_ok_and(|result| program.matches(ir, block, result))
    }

    fn build_program(self, program: &mut ScalarProgram, operands: usize, cast: Cast) -> ScalarResult {
        let expected = self.operand_count().ok_or("requires a body")?;
        if operands != expected {
            return Err(format!("requires {expected} operands, not {operands}"));
        }
        let init = operands - 1;
        let inputs = &[0, 1, 2, 3][..init];
        let ty = program.ty(init);
        match self {
            Body::Explicit | Body::Copy => program.cast(inputs[0], ty, cast),
            Body::Apply(function) => program.apply(function, inputs),
            Body::MultiplyAdd | Body::QuantizedMultiplyAdd => {
                let mut factor = |index: usize| {
                    let value = program.cast(inputs[index], ty, cast)?;
                    let Some(&zero) = inputs.get(index + 2) else { return Ok(value) };
                    let zero = program.cast(zero, ty, cast)?;
                    program.apply(Function::Sub, &[value, zero])
                };
                let factors = [factor(0)?, factor(1)?];
                let product = program.apply(Function::Mul, &factors)?;
                program.apply(Function::Add, &[init, product])
            }
            Body::Pool(function, cast) => {
                let input = program.cast(inputs[0], ty, cast)?;
                program.apply(function, &[init, input])
            }
            Body::Random => {
                let number = program.random(inputs[0], inputs[1], inputs[2])?;
                program.cast(number, ty, Cast::Signed)
            }
        }
    }
}

/// The type of the block argument for an operand of type `ty`.
#[inline]
pub(crate) fn element_type(ctx: &Context, ty: Type) -> Type {
    if ty.is_tensor(ctx) || ty.is_memref(ctx) { ty.element_or_self(ctx) } else { ty }
}

pub(crate) fn element_types(ctx: &Context, operands: &[Type]) -> Types {
    operands.iter().map(|&ty| element_type(ctx, ty)).collect()
}

/// Whether the body of `op` differs from the default of its kind, so that the custom form would change it.
pub(crate) fn has_custom_body(ir: &Module, op: Op) -> bool {
    !Structure::of(ir.def(op)).body.matches_op(ir, op)
}
