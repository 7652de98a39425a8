//! Rank-polymorphic structured ops: map, reduce, transpose, broadcast and elementwise.

use tenure_ir::def::property::{Angled, I64Array};
use tenure_ir::def::{Effect, EffectKind, OpDef, Property};
use tenure_ir::text::{Directive, MlirVersion, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{AffineMap, Attr, Context, Ident, InsertPoint, Location, Module, Op, OpState, Result};
use tenure_ir::{Value, Values, ensure};

use crate::body::{self, Body, element_types};
use crate::function::{Cast, Function};
use crate::indexing::{Indexing, MapArray, maps_attr};
use crate::structured::{INIT, INPUT, RANKED, Structure};
use crate::verify::{self, are_distinct_dims};
use crate::{YieldOp, syntax};

tenure_ir::ops! {
    /// Applies its body to the elements of operands of one shape.
    MapOp = "linalg.map" {
        operands { inputs: Many = RANKED.read(), init: One = INIT }
        results { result: Many = RANKED_TENSOR }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "@with_body",
        directives: &[WITH_BODY],
        extensions: &[&Structure { indexing: Indexing::Pointwise, body: Body::Explicit }],
        verify: |ir, op| {
            ensure!(ir, op, have_same_shape(ir, ir.operands(op)), "requires its operands to have the same shape");
            verify::verify_structured(ir, op)
        },
    }

    /// Combines the elements of each input along some dimensions. Its operands are as many inputs as inits.
    ReduceOp = "linalg.reduce" {
        operands { inputs_and_inits: Many = RANKED }
        results { results: Many = RANKED_TENSOR }
        properties { dimensions: I64Array }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "@with_body",
        directives: &[WITH_BODY],
        extensions: &[&Structure { indexing: Indexing::Reduce, body: Body::Explicit }],
        effects: reduce_effects,
        verify: verify_reduce,
    }

    /// Copies its input with the dimensions in another order.
    TransposeOp = "linalg.transpose" {
        operands { input: One = RANKED.read(), init: One = RANKED.written() }
        results { result: Many = RANKED_TENSOR }
        properties { permutation: I64Array }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS | LOCATES_BODY,
        format: "@operands permutation = $permutation @attrs@copying",
        directives: &[syntax::OPERANDS, COPY_BODY],
        generic_if: has_explicit_copy_body,
        extensions: &[&Structure { indexing: Indexing::Transpose, body: Body::Copy }],
        verify: verify_transpose,
    }

    /// Repeats its input along new dimensions.
    BroadcastOp = "linalg.broadcast" {
        operands { input: One = RANKED.read(), init: One = RANKED.written() }
        results { result: Many = RANKED_TENSOR }
        properties { dimensions: I64Array }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS | LOCATES_BODY,
        format: "@operands dimensions = $dimensions @attrs@copying",
        directives: &[syntax::OPERANDS, COPY_BODY],
        generic_if: has_explicit_copy_body,
        extensions: &[&Structure { indexing: Indexing::Broadcast, body: Body::Copy }],
        verify: verify_broadcast,
    }

    /// Applies a [`Function`] to the elements of its inputs, which its maps may transpose or broadcast.
    ElementwiseOp = "linalg.elementwise" {
        operands { inputs: Many = INPUT, outputs: Many = INIT }
        results { result_tensors: Many = RANKED_TENSOR }
        properties { indexing_maps: MapArray, kind: Function }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "@function",
        directives: &[Directive {
            name: "function", covers: &[], parse: parse_elementwise, print: print_elementwise
        }],
        generic_if: |ir, op| !Body::Apply(ElementwiseOp(op).kind(ir)).matches_op(ir, op),
        extensions: &[&Structure { indexing: Indexing::Explicit, body: Body::Explicit }],
        verify: |ir, op| {
            let view = ElementwiseOp(op);
            let arity = ElementwiseOp(op).kind(ir).arity();
            let is_valid = view.inputs(ir).len() == arity && view.outputs(ir).len() == 1;
            ensure!(ir, op, is_valid, "requires {arity} inputs and one init");
            verify::verify_structured(ir, op)
        },
    }
}

/// The result and the body that a transpose or a broadcast implies.
const COPY_BODY: Directive =
    Directive { name: "copying", covers: &[], parse: infer_copy_body, print: |_, _| {} };

/// The custom form of a map or a reduction. Its body is `(arguments) {...}` at the end, or one op name at the
/// start.
const WITH_BODY: Directive =
    Directive { name: "with_body", covers: &[], parse: parse_with_body, print: print_with_body };

fn infer_result_types(ctx: &Context, parsed: &mut ParsedOp, inputs: usize) {
    let inits = syntax::operand_types(parsed).into_iter().skip(inputs);
    parsed.result_types(0).extend(inits.filter(|ty| ty.is_tensor(ctx)));
}

fn infer_copy_body<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    infer_result_types(parser.ctx(), parsed, 1);
    let types = syntax::operand_types(parsed);
    let body = Body::Copy.get_implied_region(parser.ir(), parsed.def(), &types, Cast::Signed);
    parsed.implied = Some(body.map_err(|reason| parsed.error(reason))?);
    Ok(())
}

/// Whether the body has non-default ops or a location, which the custom form would lose.
fn has_explicit_copy_body(ir: &Module, op: Op) -> bool {
    body::has_custom_body(ir, op)
        || ir
            .regions(op)
            .iter()
            .flat_map(|&body| ir.exits(body))
            .any(|last| ir.location(last).attr().is_some())
}

fn parse_with_body<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let payload = if parser.eat("{") { Some(Payload::parse(parser)?) } else { None };
    syntax::parse_operands(parser, parsed)?;
    let is_reduction = !parsed.def().properties.is_empty();
    let count = syntax::operand_types(parsed).len();
    if is_reduction {
        parser.expect_keyword("dimensions")?;
        parser.expect("=")?;
        parsed.set_property(0, I64Array::parse(parser)?);
    }
    parser.parse_attributes(parsed)?;
    infer_result_types(parser.ctx(), parsed, if is_reduction { count / 2 } else { count.saturating_sub(1) });
    if let Some(payload) = payload {
        return payload.build(parser.ir(), parsed, is_reduction);
    }
    parser.parse_delimited("(", ")", |parser| {
        parser.parse_argument().map(|argument| parsed.arguments.push(argument))
    })?;
    parser.parse_region(parsed).map(drop)
}

fn print_with_body(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let region = printer.ir().regions(op)[0];
    syntax::print_operands(printer, op);
    if let Some(reduce) = ir.cast::<ReduceOp>(op) {
        printer.print_delimited(" dimensions = [", "]", reduce.dimensions(ir), |printer, &dim| {
            printer.print_int(dim)
        });
    }
    printer.print_attributes(op, &["dimensions"]);
    let arguments = ir.arguments(ir.blocks(region)[0]);
    printer.print_delimited(" (", ") ", arguments, |printer, &argument| printer.print_argument(argument));
    printer.print_region(region);
}

/// The one op of a body in short form: `{ name {attributes} }`.
struct Payload {
    def: &'static OpDef,
    attributes: Vec<(Ident, Attr)>,
}

impl Payload {
    fn parse(parser: &mut OpParser) -> Result<Payload> {
        let mut payload = Payload { def: parser.parse_op_name()?, attributes: Vec::new() };
        if parser.peek() == b'{' {
            parser.parse_dictionary_entries(&mut payload.attributes)?;
        }
        parser.expect("}")?;
        Ok(payload)
    }

    /// The op takes the elements of the inputs; in a reduction the accumulator comes before them.
    fn build(self, ir: &mut Module, parsed: &mut ParsedOp, is_reduction: bool) -> Result {
        let ctx = ir.ctx();
        let elements = element_types(ir.ctx(), &syntax::operand_types(parsed));
        let (region, block) = ir.create_region_with_block(&elements, Location::UNKNOWN);
        let mut operands = Values::from(ir.arguments(block));
        let init = operands.pop().ok_or_else(|| parsed.error("requires an init"))?;
        if is_reduction {
            operands.insert(0, init);
        }
        let builder = &mut ir.builder(InsertPoint::End(block), parsed.location);
        let op = OpState::new(self.def).operands(&operands).result(builder.ty(init)).build(builder);
        for (name, value) in self.attributes {
            builder.set_attribute(op, &ctx[name], value);
        }
        let result = builder.result(op, 0);
        YieldOp::build(builder, &[result]);
        parsed.regions.push(region);
        Ok(())
    }
}

fn identity_maps(ctx: &Context, operands: usize, rank: usize) -> Attr {
    maps_attr(ctx, std::iter::repeat_n(AffineMap::identity(rank as u32), operands))
}

fn parse_elementwise<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let ctx = parser.ctx();
    let kind = if parser.eat_keyword("kind") {
        parser.expect("=")?;
        parser.parse_attribute()?
    } else {
        Angled::<Function>::parse(parser)?
    };
    let maps = syntax::parse_maps(parser)?;
    if !Function::accepts(ctx, kind) {
        return Err(parsed.error("requires its kind to be a #linalg.elementwise_kind"));
    }
    syntax::parse_named(parser, parsed, Body::Apply(Function::decode(ctx, Some(kind))))?;
    let types = syntax::operand_types(parsed);
    let rank = types.last().and_then(|ty| ty.rank(ctx)).unwrap_or(0);
    parsed.set_property("kind", kind);
    parsed.set_property("indexing_maps", maps.unwrap_or_else(|| identity_maps(ctx, types.len(), rank)));
    Ok(())
}

fn print_elementwise(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let ctx = printer.ctx();
    let view = ElementwiseOp(op);
    let kind = view.kind(ir).attr(ctx);
    match printer.options().mlir_version {
        MlirVersion::V22 => {
            printer.print_str("kind=");
            printer.print_attribute(kind);
        }
        MlirVersion::V24 => Angled::<Function>::print(printer, kind),
    }
    let rank = ir.shape(view.outputs(ir)[0]).len();
    syntax::print_maps(printer, op, Some(identity_maps(ctx, ir.operands(op).len(), rank)));
    (syntax::NAMED.print)(printer, op);
}

fn have_same_shape(ir: &Module, values: &[Value]) -> bool {
    values.windows(2).all(|pair| ir.shape(pair[0]) == ir.shape(pair[1]))
}

/// Whether `reduced` is `full` without the dimensions `dropped`.
fn is_shape_without(reduced: &[i64], full: &[i64], dropped: &[i64]) -> bool {
    let kept = (0..).zip(full).filter(|(dim, _)| !dropped.contains(dim)).map(|(_, size)| size);
    are_distinct_dims(dropped, full.len()) && kept.eq(reduced)
}

fn reduce_effects(ir: &Module, op: Op, report: &mut dyn FnMut(Effect)) {
    let operands = ir.operands(op);
    for (index, &value) in operands.iter().enumerate().filter(|&(_, &value)| ir.is_memref(value)) {
        let written = if index < operands.len() / 2 { EffectKind::empty() } else { EffectKind::WRITE };
        report(Effect { kind: EffectKind::READ | written, on: Some(value) });
    }
}

fn verify_reduce(ir: &Module, op: Op) -> Result {
    let operands = ir.operands(op);
    let dimensions = ReduceOp(op).dimensions(ir);
    let (inputs, inits) = operands.split_at(operands.len() / 2);
    ensure!(ir, op, !inputs.is_empty() && inputs.len() == inits.len(), "requires an init for each input");
    let have_same_shapes = have_same_shape(ir, inputs) && have_same_shape(ir, inits);
    ensure!(ir, op, have_same_shapes, "requires its inputs to have the same shape, and its inits another");
    ensure!(ir, op, dimensions.is_sorted(), "requires its dimensions in increasing order");
    let is_valid = is_shape_without(ir.shape(inits[0]), ir.shape(inputs[0]), dimensions);
    ensure!(
        ir,
        op,
        is_valid,
        "requires its inits to have the shape of its inputs without the reduced dimensions"
    );
    verify::verify_structured(ir, op)
}

fn verify_transpose(ir: &Module, op: Op) -> Result {
    let view = TransposeOp(op);
    let input = ir.shape(view.input(ir));
    let order = view.permutation(ir);
    let is_permutation = order.len() == input.len() && are_distinct_dims(order, input.len());
    ensure!(ir, op, is_permutation, "requires a permutation of the dimensions of its input");
    let is_valid = order.iter().map(|&dim| &input[dim as usize]).eq(ir.shape(view.init(ir)));
    ensure!(ir, op, is_valid, "requires its init to have the permuted shape of its input");
    verify::verify_structured(ir, op)
}

fn verify_broadcast(ir: &Module, op: Op) -> Result {
    let view = BroadcastOp(op);
    let is_valid = is_shape_without(ir.shape(view.input(ir)), ir.shape(view.init(ir)), view.dimensions(ir));
    ensure!(
        ir,
        op,
        is_valid,
        "requires its input to have the shape of its init without the added dimensions"
    );
    verify::verify_structured(ir, op)
}
