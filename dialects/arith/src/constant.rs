//! Constants.

use tenure_ir::text::Directive;
use tenure_ir::{Attr, AttrKind, Builder, Mixed, Module, Op, OpState, Result, Type, Value, ensure};

tenure_ir::ops! {
    /// A number, or a vector or tensor of numbers.
    ConstantOp = "arith.constant" {
        results { result: One = ANY }
        properties { value: AnyAttr }
        traits: PURE | CONSTANT,
        format: "@attrs $value@type_of_value",
        directives: &[Directive {
            name: "type_of_value",
            covers: &[],
            parse: |parser, parsed| {
                let ty = parsed.property(0).and_then(|value| value.value_type(parser.ctx()));
                let ty = ty.ok_or_else(|| parsed.error("requires a value that has a type"))?;
                parsed.result_types(0).push(ty);
                Ok(())
            },
            print: |_, _| {},
        }],
        verify: verify,
    }
}

impl ConstantOp {
    /// The constant `value`.
    ///
    /// # Panics
    /// If the attribute has no type.
    pub fn build(b: &mut Builder, value: Attr) -> Value {
        let ty = value.value_type(b.ctx()).expect("a constant has a type");
        OpState::of::<Self>().property(0, value).result(ty).build_value(b)
    }
}

/// A constant of type `index`.
pub fn index(b: &mut Builder, value: i64) -> Value {
    ConstantOp::build(b, b.ctx().int_attr(Type::INDEX, value))
}

/// A constant of type `i1`.
pub fn boolean(b: &mut Builder, value: bool) -> Value {
    ConstantOp::build(b, b.ctx().bool_attr(value))
}

/// The index as a value, which is a new constant if it is static.
pub fn materialize(b: &mut Builder, mixed: Mixed) -> Value {
    match mixed {
        Mixed::Static(value) => index(b, value),
        Mixed::Dynamic(value) => value,
    }
}

fn verify(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let value = ConstantOp(op).value(ir);
    let ty = ir.ty(ir.result(op, 0));
    ensure!(ir, op, value.value_type(ctx) == Some(ty), "requires a value of its result's type");
    ensure!(
        ir,
        op,
        !ty.is_integer(ctx) || ty.is_signless_integer(ctx),
        "requires its integer to be signless"
    );
    let is_number = matches!(
        ctx[value],
        AttrKind::Integer { .. } | AttrKind::WideInteger { .. } | AttrKind::Float { .. }
    );
    ensure!(ir, op, is_number || value.is_elements(ctx), "requires an integer, a float or elements");
    let scalable = ty.as_vector(ctx).is_some_and(|vector| vector.is_scalable());
    ensure!(ir, op, !scalable || value.splat_value(ctx).is_some(), "requires a splat for a scalable vector");
    Ok(())
}

/// A value for each of `sizes` that `shape` leaves dynamic, as an allocation takes them.
pub fn dynamic_sizes(b: &mut Builder, shape: &[i64], sizes: &[Mixed]) -> tenure_ir::Values {
    let dynamic = sizes.iter().zip(shape).filter(|&(_, &static_size)| static_size == tenure_ir::DYNAMIC);
    dynamic.map(|(&size, _)| materialize(b, size)).collect()
}
