//! Conversions between types of number.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use tenure_ir::def::{OpDef, TypeRule};
use tenure_ir::{Builder, Module, Op, OpState, OpType, Result, Type, Value, ensure, op};

use crate::rules::{FLOAT_LIKE, scalar_of};
use crate::{FastMath, Overflow, RoundingMode};

const FIXED_WIDTH: TypeRule =
    TypeRule::new("a signless integer, or a vector or tensor of them", |ctx, ty| {
        scalar_of(ctx, ty).is_signless_integer(ctx)
    });

const INTEGERS: TypeRule = TypeRule::new("made of signless integers or indices", |ctx, ty| {
    tenure_ir::def::rules::INTEGER_OR_INDEX.accepts(ctx, ty.element_or_self(ctx))
});

const BITS: TypeRule = TypeRule::new("made of signless integers or floats", |ctx, ty| {
    let element = ty.element_or_self(ctx);
    element.is_signless_integer(ctx) || element.is_float(ctx)
});

macro_rules! casts {
    ($list:ident; $($(#[$doc:meta])* $type:ident = $name:literal: $from:ident -> $to:ident, $verify:expr
       $(, { $($properties:tt)* } $flags:literal)?;)*) => {
        $(op! {
            $(#[$doc])*
            $type = $name {
                operands { input: One = $from }
                results { result: One = $to }
                $(properties { $($properties)* })?
                traits: PURE | ELEMENTWISE,
                format: concat!("$input ", $($flags,)? " @attrs : #input to #result"),
                verify: $verify,
            }
        }

        impl $type {
            /// Converts `input` to `ty`.
            pub fn build(b: &mut Builder, input: Value, ty: Type) -> Value {
                OpState::of::<Self>().operand(input).result(ty).build_value(b)
            }
        })*

        pub(crate) const $list: &[&OpDef] = &[$($type::DEF),*];
    };
}

casts! {
    CASTS;
    /// Widens an integer with zeros.
    ExtUIOp = "arith.extui": FIXED_WIDTH -> FIXED_WIDTH, verify_wider,
        { non_negative as "nonNeg": Since24<Flag> } "{24: nneg$nonNeg}";
    /// Widens an integer with its sign.
    ExtSIOp = "arith.extsi": FIXED_WIDTH -> FIXED_WIDTH, verify_wider;
    /// Drops an integer's high bits.
    TruncIOp = "arith.trunci": FIXED_WIDTH -> FIXED_WIDTH, verify_narrower,
        { overflow as "overflowFlags": Defaulted<Overflow> } "{overflow$overflowFlags}";
    /// Widens a float.
    ExtFOp = "arith.extf": FLOAT_LIKE -> FLOAT_LIKE, verify_wider,
        { fastmath: Option<FastMath> } "{fastmath$fastmath}";
    /// Rounds a float to fewer bits.
    TruncFOp = "arith.truncf": FLOAT_LIKE -> FLOAT_LIKE, verify_narrower,
        { roundingmode: Option<RoundingMode>, fastmath: Option<FastMath> } "{$roundingmode} {fastmath$fastmath}";
    /// Converts between two float types of the same width. Since MLIR 24.
    ConvertFOp = "arith.convertf": FLOAT_LIKE -> FLOAT_LIKE, |ir, op| verify_width(ir, op, Equal, "as wide as"),
        { roundingmode: Option<RoundingMode>, fastmath: Option<FastMath> } "{$roundingmode} {fastmath$fastmath}";
    /// From an unsigned integer to a float.
    UIToFPOp = "arith.uitofp": FIXED_WIDTH -> FLOAT_LIKE, verify_shape,
        { non_negative as "nonNeg": Since24<Flag> } "{24: nneg$nonNeg}";
    /// From a signed integer to a float.
    SIToFPOp = "arith.sitofp": FIXED_WIDTH -> FLOAT_LIKE, verify_shape;
    /// From a float to an unsigned integer, towards zero.
    FPToUIOp = "arith.fptoui": FLOAT_LIKE -> FIXED_WIDTH, verify_shape;
    /// From a float to a signed integer, towards zero.
    FPToSIOp = "arith.fptosi": FLOAT_LIKE -> FIXED_WIDTH, verify_shape;
    /// Between an index and a signed integer.
    IndexCastOp = "arith.index_cast": INTEGERS -> INTEGERS, verify_one_index;
    /// Between an index and an unsigned integer.
    IndexCastUIOp = "arith.index_castui": INTEGERS -> INTEGERS, verify_one_index,
        { non_negative as "nonNeg": Since24<Flag> } "{24: nneg$nonNeg}";
    /// Reads the same bits as another type.
    BitcastOp = "arith.bitcast": BITS -> BITS, |ir, op| verify_width(ir, op, Equal, "as wide as");
}

op! {
    /// Widens floats and multiplies them by a scale.
    ScalingExtFOp = "arith.scaling_extf" {
        operands { input: One = FLOAT_LIKE, scale: One = FLOAT_LIKE }
        results { result: One = FLOAT_LIKE }
        properties { fastmath: Option<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$input, $scale {fastmath$fastmath} @attrs : #input, #scale to #result",
        verify: verify_wider,
    }
}

op! {
    /// Divides floats by a scale and rounds them to fewer bits.
    ScalingTruncFOp = "arith.scaling_truncf" {
        operands { input: One = FLOAT_LIKE, scale: One = FLOAT_LIKE }
        results { result: One = FLOAT_LIKE }
        properties { roundingmode: Option<RoundingMode>, fastmath: Option<FastMath> }
        traits: PURE | ELEMENTWISE,
        format: "$input, $scale {$roundingmode} {fastmath$fastmath} @attrs : #input, #scale to #result",
        verify: verify_narrower,
    }
}

pub(crate) const SCALING: &[&OpDef] = &[ScalingExtFOp::DEF, ScalingTruncFOp::DEF];

fn types(ir: &Module, op: Op) -> [Type; 2] {
    [ir.ty(ir.operand(op, 0)), ir.ty(ir.result(op, 0))]
}

fn verify_shape(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let [from, to] = types(ir, op);
    let is_valid = match (from.is_memref(ctx), from.shape(ctx).zip(to.shape(ctx))) {
        (true, Some((one, other))) => tenure_ir::are_shapes_compatible(one, other),
        (true, None) => true,
        (false, _) => from.shape(ctx) == to.shape(ctx),
    };
    ensure!(ir, op, is_valid && from.is_memref(ctx) == to.is_memref(ctx), "cannot change the shape");
    let encoding = |ty: Type| ty.as_tensor(ctx).and_then(|tensor| tensor.encoding);
    ensure!(ir, op, encoding(from) == encoding(to), "cannot change the encoding");
    Ok(())
}

fn verify_width(ir: &Module, op: Op, expected: Ordering, relation: &str) -> Result {
    let ctx = ir.ctx();
    let [from, to] = types(ir, op).map(|ty| ty.element_or_self(ctx).bit_width(ctx));
    ensure!(ir, op, to.cmp(&from) == expected, "requires its result to be {relation} its operand");
    verify_shape(ir, op)
}

fn verify_wider(ir: &Module, op: Op) -> Result {
    verify_width(ir, op, Greater, "wider than")
}

fn verify_narrower(ir: &Module, op: Op) -> Result {
    verify_width(ir, op, Less, "narrower than")
}

fn verify_one_index(ir: &Module, op: Op) -> Result {
    let [from, to] = types(ir, op).map(|ty| ty.element_or_self(ir.ctx()) == Type::INDEX);
    ensure!(ir, op, from != to, "requires an index on one side and an integer on the other");
    verify_shape(ir, op)
}
