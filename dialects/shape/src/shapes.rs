//! Ops that make shapes and take them apart.

use tenure_ir::def::TypeRule;
use tenure_ir::def::property::I64Array;
use tenure_ir::text::{Directive, Parser, Printer};
use tenure_ir::{Attr, Context, DYNAMIC, DenseElements, Module, Op, Result, Type, ensure};

use crate::types::{
    EXTENT, EXTENT_TENSOR, EXTENTS, HAS_SHAPE, SHAPE, SHAPE_OR_SIZE, SIZE, VALUE_SHAPE,
    verify_errors_propagate,
};

fn index_elements(ctx: &Context, attr: Attr) -> Option<&DenseElements> {
    attr.as_dense(ctx).filter(|dense| dense.ty().element(ctx) == Some(Type::INDEX))
}

tenure_ir::properties! {
    /// Dense elements of type `index`, written `[1, 2]`.
    pub Extents<'c>: Attr = "dense elements of index", get |ctx, attr| index_elements(ctx, attr).map(|_| attr), or Attr::UNIT, {
        fn parse(parser: &mut Parser) -> Result<Attr> {
            let ctx = parser.ctx();
            let extents = I64Array::decode(ctx, Some(I64Array::parse(parser)?));
            let elements: Vec<_> = extents.iter().map(|&extent| ctx.int_attr(Type::INDEX, extent)).collect();
            Ok(ctx.dense_attr(ctx.tensor_type(&[extents.len() as i64], Type::INDEX), &elements))
        }

        fn print(printer: &mut Printer, attr: Attr) {
            let ctx = printer.ctx();
            let Some(dense) = index_elements(ctx, attr) else { return };
            let count = dense.ty().element_count(ctx).unwrap_or(0) as usize;
            printer.print_delimited("[", "]", 0..count, |printer, index| printer.print_int(dense.bits(ctx, index) as i64));
        }
    }
}

const EXTENTS_OR_EXTENT: TypeRule =
    TypeRule::new("a shape, an extent tensor, a size or an index", |ctx, ty| {
        EXTENTS.accepts(ctx, ty) || EXTENT.accepts(ctx, ty)
    });
const INDEX_TENSOR: TypeRule =
    TypeRule::new("a tensor of index", |ctx, ty| ty.is_tensor(ctx) && ty.element(ctx) == Some(Type::INDEX));
const SHAPE_AS_VALUE: TypeRule =
    TypeRule::new("a tensor of integers of rank 1 or !shape.value_shape", |ctx, ty| {
        let integers =
            ty.as_tensor(ctx).is_some_and(|tensor| tensor.shape.len() == 1 && tensor.element.is_integer(ctx));
        integers || EXTENT_TENSOR.accepts(ctx, ty) || VALUE_SHAPE.accepts(ctx, ty)
    });

tenure_ir::ops! {
    /// A shape that is known at compile time.
    ConstShapeOp = "shape.const_shape" {
        results { result: One = EXTENTS }
        properties { shape: Extents }
        traits: PURE,
        format: "@attrs $shape : #result",
        verify: |ir, op| {
            let count = ConstShapeOp(op).shape(ir).value_type(ir.ctx()).and_then(|ty| ty.element_count(ir.ctx()));
            ensure!(ir, op, count.is_some_and(|count| count <= MAX_RANK), "has more than {MAX_RANK} extents");
            verify_rank(ir, op, count)
        },
    }

    /// The shape of a value.
    ShapeOfOp = "shape.shape_of" {
        operands { arg: One = HAS_SHAPE }
        results { result: One = EXTENTS }
        traits: PURE,
        format: "$arg @attrs : #arg -> #result",
        verify: |ir, op| {
            verify_errors_propagate(ir, op)?;
            verify_rank(ir, op, ir.ty(ir.operand(op, 0)).rank(ir.ctx()).map(|rank| rank as i64))
        },
    }

    /// Any one of several shapes that are known to be equal.
    AnyOp = "shape.any" {
        operands { inputs: Many = EXTENTS }
        results { result: One = EXTENTS }
        traits: PURE,
        format: "$inputs @attrs : #inputs -> #result",
    }

    /// The shape that several shapes broadcast to.
    BroadcastOp = "shape.broadcast" {
        operands { shapes: Many = EXTENTS }
        results { result: One = EXTENTS }
        properties { error: Option<Str> }
        traits: PURE,
        format: "$shapes {24: error = $error} @attrs : #shapes -> #result",
        verify: verify_errors_propagate,
    }

    /// The extents of one shape, and then those of another.
    ConcatOp = "shape.concat" {
        operands { lhs: One = EXTENTS, rhs: One = EXTENTS }
        results { result: One = EXTENTS }
        traits: PURE,
        format: "$lhs, $rhs @attrs : #lhs, #rhs -> #result",
    }

    /// The extents before a position, and the rest.
    SplitAtOp = "shape.split_at" {
        operands { operand: One = EXTENTS, index: One = EXTENT }
        results { head: One = EXTENTS, tail: One = EXTENTS }
        traits: PURE | MAY_TRAP,
        format: "",
    }

    /// The most refined of two shapes or sizes that must be equal.
    MeetOp = "shape.meet" {
        operands { lhs: One = EXTENTS_OR_EXTENT, rhs: One = EXTENTS_OR_EXTENT }
        results { result: One = EXTENTS_OR_EXTENT }
        properties { error: Option<Str> }
        format: "$lhs, $rhs{, error = $error} @attrs : #lhs, #rhs -> #result",
        verify: |ir, op| {
            let [lhs, rhs] = [0, 1].map(|index| EXTENT.accepts(ir.ctx(), ir.ty(ir.operand(op, index))));
            ensure!(ir, op, lhs == rhs, "cannot meet a shape with a size");
            Ok(())
        },
    }

    /// The shape with these extents.
    FromExtentsOp = "shape.from_extents" {
        operands { extents: Many = EXTENT }
        results { shape: One = SHAPE }
        traits: PURE,
        format: "$extents @attrs : #extents",
    }

    /// The shape whose extents a tensor holds.
    FromExtentTensorOp = "shape.from_extent_tensor" {
        operands { input: One = EXTENT_TENSOR }
        results { result: One = SHAPE }
        traits: PURE,
        format: "$input @attrs : #input",
    }

    /// A shape's extents in a tensor.
    ToExtentTensorOp = "shape.to_extent_tensor" {
        operands { input: One = EXTENTS }
        results { result: One = INDEX_TENSOR }
        traits: PURE,
        format: "$input @attrs : #input -> #result",
    }

    /// The elements of a value, taken as extents.
    ValueAsShapeOp = "shape.value_as_shape" {
        operands { arg: One = SHAPE_AS_VALUE }
        results { result: One = EXTENTS }
        traits: PURE,
        format: "$arg @attrs : #arg -> #result",
    }

    /// Pairs a value with a shape.
    WithOp = "shape.with_shape" {
        operands { operand: One = HAS_SHAPE, shape: One = EXTENTS }
        results { result: One = VALUE_SHAPE }
        traits: PURE,
        format: "$operand, $shape @attrs : #operand, #shape",
    }

    /// The value of a pair of a value and a shape.
    ValueOfOp = "shape.value_of" {
        operands { arg: One = VALUE_SHAPE }
        results { result: One = SHAPED }
        traits: PURE,
        format: "$arg @attrs : #result",
    }

    /// Prints a shape or a size, and passes it on.
    DebugPrintOp = "shape.debug_print" {
        operands { input: One = SHAPE_OR_SIZE }
        results { output: One = SHAPE_OR_SIZE }
        format: "",
    }

    /// Folds its body over a shape. The body takes a position, the extent there, and the running values.
    ReduceOp = "shape.reduce" {
        operands { shape: One = EXTENTS, inits: Many = ANY }
        results { results: Many = ANY }
        regions { body: OneBlock }
        format: "($shape{, $inits}) : #shape @results $body @attrs",
        directives: &[Directive {
            parse: |parser, parsed| {
                (Directive::RESULTS.parse)(parser, parsed)?;
                *parsed.operand_types("inits") = parsed.result_types("results").clone();
                Ok(())
            },
            ..Directive::RESULTS
        }],
        terminator: "shape.yield",
        verify: verify_reduce,
    }

    /// Ends the body of `shape.reduce`.
    YieldOp = "shape.yield" {
        operands { operands: Many = ANY }
        traits: PURE | TERMINATOR,
        format: "@attrs {$operands : #operands}",
        parents: &["shape.reduce", "shape.function_library"],
        verify: |ir, op| {
            let results = ir.parent_op(op).map_or(&[][..], |parent| ir.results(parent));
            ensure!(ir, op, ir.types(ir.operands(op)).eq(ir.types(results)), "must yield its parent's result types");
            Ok(())
        },
    }
}

/// The custom form prints every extent, so the length of a splat is bounded.
const MAX_RANK: i64 = 1 << 16;

/// Verifies that an extent tensor of static size has exactly `rank` extents.
fn verify_rank(ir: &Module, op: Op, rank: Option<i64>) -> Result {
    if let (Some(&[size]), Some(rank)) = (ir.ty(ir.result(op, 0)).shape(ir.ctx()), rank) {
        ensure!(ir, op, size == DYNAMIC || size == rank, "yields {rank} extents, not {size}");
    }
    Ok(())
}

fn verify_reduce(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let reduce = ReduceOp(op);
    let [position, extent, carried @ ..] = ir.arguments(reduce.body(ir)) else {
        return Err(ir.error(op, "requires its body to take a position and an extent"));
    };
    let is_valid_extent = if SHAPE.accepts(ctx, ir.ty(reduce.shape(ir))) {
        SIZE.accepts(ctx, ir.ty(*extent))
    } else {
        ir.ty(*extent) == Type::INDEX
    };
    ensure!(
        ir,
        op,
        ir.ty(*position) == Type::INDEX && is_valid_extent,
        "has a position or an extent of the wrong type"
    );
    let has_init_types = |values| ir.types(values).eq(ir.types(reduce.inits(ir)));
    let is_valid = has_init_types(carried) && has_init_types(ir.results(op));
    ensure!(ir, op, is_valid, "requires an argument and a result of the type of each initial value");
    Ok(())
}
