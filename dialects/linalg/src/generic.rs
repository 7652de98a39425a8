//! `linalg.generic`, and the ops that the body of any structured op may hold.

use smallvec::SmallVec;
use tenure_ir::def::Property;
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{AffineMap, Attr, Builder, Context, Module, Op, OpState, OpType, Result, Type, Types};
use tenure_ir::{Value, Values, ensure};

use crate::body::{Body, element_type};
use crate::indexing::{Indexing, MapArray, maps_attr};
use crate::structured::{INIT, INPUT, Structure};
use crate::{Structured, syntax, verify};

tenure_ir::enum_property! {
    /// Whether the iterations of a loop write different elements, or accumulate into the same ones.
    pub enum IteratorType in Dialect("linalg.iterator_type<") { Parallel = "parallel", Reduction = "reduction" }
}

tenure_ir::properties! {
    /// An array of [`IteratorType`]s.
    pub IteratorArray<'c>: &'c [Attr] = "an array of iterator types",
        get |ctx, attr| attr.as_array(ctx).filter(|all| all.iter().all(|&kind| IteratorType::accepts(ctx, kind))),
        or &[], {}
}

tenure_ir::ops! {
    /// A structured op that declares its loops, its indexing maps and its body.
    GenericOp = "linalg.generic" {
        operands { inputs: Many = INPUT, outputs: Many = INIT }
        results { result_tensors: Many = RANKED_TENSOR }
        properties {
            indexing_maps: MapArray, iterator_types: IteratorArray, doc: Option<Str>, library_call: Option<Str>
        }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "@generic",
        directives: &[Directive { name: "generic", covers: &[], parse: parse_generic, print: print_generic }],
        extensions: &[&Structure { indexing: Indexing::Explicit, body: Body::Explicit }],
        verify: verify_generic,
    }

    /// Ends the body of a structured op with one element for each init.
    YieldOp = "linalg.yield" {
        operands { values: Many = ANY }
        traits: TERMINATOR | PURE,
        format: "$values @attrs {: #values}",
        verify: |ir, op| get_structured_parent(ir, op).map(drop),
    }

    /// The current iteration of one loop of the enclosing structured op.
    IndexOp = "linalg.index" {
        results { result: One = INDEX }
        properties { dim: I64 }
        traits: PURE,
        format: "$dim @attrs : #result",
        verify: verify_index,
    }
}

impl GenericOp {
    /// Builds the op. `body` gets one element of each operand, and returns one for each init.
    pub fn build(
        builder: &mut Builder,
        inputs: &[Value],
        inits: &[Value],
        maps: &[AffineMap],
        iterators: &[IteratorType],
        body: impl FnOnce(&mut Builder, &[Value]) -> Values,
    ) -> Op {
        let ctx = builder.ctx();
        let elements: Types =
            builder.types(inputs).chain(builder.types(inits)).map(|ty| element_type(ctx, ty)).collect();
        let region = builder.region(&elements, |builder, arguments| {
            let results = body(builder, arguments);
            YieldOp::build(builder, &results);
        });
        let iterators: Vec<_> = iterators.iter().map(|kind| kind.attr(ctx)).collect();
        structured_state::<Self>(builder, inputs, inits)
            .property("indexing_maps", maps_attr(ctx, maps.iter().cloned()))
            .property("iterator_types", ctx.array_attr(&iterators))
            .region(region)
            .build(builder)
    }
}

/// A `T` with these operands, and a result for each tensor among the inits.
pub(crate) fn structured_state<T: OpType>(ir: &Module, inputs: &[Value], inits: &[Value]) -> OpState {
    let results: Types = ir.types(inits).filter(|ty| ty.is_tensor(ir.ctx())).collect();
    let mut state = OpState::of::<T>();
    state.operands(inputs).operands(inits).results(&results);
    state
}

impl YieldOp {
    /// Builds the op.
    pub fn build(builder: &mut Builder, values: &[Value]) -> Op {
        OpState::of::<Self>().operands(values).build(builder)
    }
}

impl IndexOp {
    /// Builds the op.
    pub fn build(builder: &mut Builder, dim: usize) -> Value {
        let dim = builder.ctx().int_attr(Type::I64, dim as i64);
        OpState::of::<Self>().property("dim", dim).result(Type::INDEX).build_value(builder)
    }
}

fn parse_generic<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let ctx = parser.ctx();
    let start = parser.position();
    let Some(entries) = parser.parse_attribute()?.as_dictionary(ctx) else {
        parser.rewind(start);
        return Err(parser.expected_error("a dictionary of attributes"));
    };
    for &(name, value) in entries {
        match &ctx[name] {
            "indexing_maps" => parsed.set_property(0, value),
            "iterator_types" => parsed.set_property(1, iterators_from_strings(ctx, value)),
            _ => parsed.attributes.push((name, value)),
        }
    }
    syntax::parse_operands(parser, parsed)?;
    if parser.eat_keyword("attrs") {
        parser.expect("=")?;
        parser.parse_attributes(parsed)?;
    }
    parser.parse_region(parsed)?;
    syntax::parse_results(parser, parsed)
}

/// The custom form writes `"parallel"` for `#linalg.iterator_type<parallel>`.
fn iterators_from_strings(ctx: &Context, strings: Attr) -> Attr {
    ctx.derived_attr(GenericOp::DEF, [strings.index(), 0], || {
        let convert = |&entry: &Attr| {
            let mut kinds = [IteratorType::Parallel, IteratorType::Reduction].into_iter();
            kinds.find(|kind| entry.as_str(ctx) == Some(kind.keyword())).map_or(entry, |kind| kind.attr(ctx))
        };
        let converted = strings.as_array(ctx).map(|all| all.iter().map(convert).collect::<SmallVec<_, 8>>());
        converted.map_or(strings, |all| ctx.array_attr(&all))
    })
}

fn print_generic(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let ctx = printer.ctx();
    let &[Some(maps), Some(iterators), doc, library_call] = ir.properties(op) else { return };
    printer.print_str("{indexing_maps = ");
    printer.print_attribute(maps);
    let iterators = iterators.as_array(ctx).unwrap_or_default();
    printer.print_delimited(", iterator_types = [", "]", iterators, |printer, &kind| {
        printer.print_str(match IteratorType::decode(ctx, Some(kind)) {
            IteratorType::Parallel => "\"parallel\"",
            IteratorType::Reduction => "\"reduction\"",
        });
    });
    for (name, text) in [(", doc = ", doc), (", library_call = ", library_call)] {
        if let Some(text) = text {
            printer.print_str(name);
            printer.print_attribute(text);
        }
    }
    printer.print_str("}");
    syntax::print_operands(printer, op);
    if let Some(attributes) = ir.attribute_dictionary(op) {
        printer.print_str(" attrs = ");
        printer.print_attribute(attributes);
    } else if ir.operands(op).is_empty() {
        // Otherwise the region would be taken for a second dictionary.
        printer.print_str(" attrs = {}");
    }
    printer.print_str(" ");
    printer.print_region(ir.regions(op)[0]);
    syntax::print_results(printer, ir.results(op));
}

fn verify_generic(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let entries = |slot: usize| ir.property(op, slot).and_then(|all| all.as_array(ctx)).unwrap_or_default();
    let loops = entries(1).len();
    let dims = entries(0).first().and_then(|map| map.as_affine_map(ctx)).map_or(0, |map| map.dims as usize);
    ensure!(ir, op, dims == loops, "has {loops} iterator types for {dims} loops");
    verify::verify_structured(ir, op)
}

fn get_structured_parent(ir: &Module, op: Op) -> Result<Structured> {
    let parent = ir.parent_op(op).and_then(|parent| Structured::of(ir, parent));
    parent.ok_or_else(|| ir.error(op, "must be directly nested in a structured linalg op"))
}

fn verify_index(ir: &Module, op: Op) -> Result {
    let view = get_structured_parent(ir, op)?;
    let dim = IndexOp(op).dim(ir);
    let loops = view.structure.indexing.loop_count(ir, view.op);
    ensure!(ir, op, (0..loops as i64).contains(&dim), "refers to loop {dim} of an op with {loops} loops");
    Ok(())
}
