//! The parts of custom forms that structured ops share.

use smallvec::SmallVec;
use tenure_ir::def::Property;
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Attr, Op, Result, Type, Types, Value};

use crate::Structured;
use crate::body::Body;
use crate::function::Cast;
use crate::structured::Structure;

/// The attribute in which MLIR caches the implied maps. It is redundant, so the custom form omits it.
const CACHED_MAPS: &str = "linalg.memoized_indexing_maps";

/// `ins(...) outs(...)`
pub(crate) const OPERANDS: Directive =
    Directive { name: "operands", covers: &[], parse: parse_operands, print: print_operands };

/// `{attributes} ins(...) outs(...) -> types`, with the body that the op's row implies.
pub(crate) const NAMED: Directive = Directive {
    name: "named",
    covers: &[],
    parse: |parser, parsed| parse_named(parser, parsed, Structure::of(parsed.def()).body),
    print: |printer, op| print_named(printer, op, &["kind", "indexing_maps"]),
};

pub(crate) fn parse_operands<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    if parser.eat("<") {
        parser.parse_dictionary_entries(&mut parsed.attributes)?;
        parser.expect(">")?;
    }
    parser.parse_attributes(parsed)?;
    let last = parsed.def().operands.len() - 1;
    for (keyword, group) in [("ins", 0), ("outs", last)] {
        if parser.eat_keyword(keyword) {
            parser.expect("(")?;
            parser.parse_operands(parsed.operands(group))?;
            parser.expect(":")?;
            parser.parse_types(parsed.operand_types(group))?;
            parser.expect(")")?;
            let values = parsed.operands(group).len();
            let types = parsed.operand_types(group).len();
            if values != types {
                return Err(parsed.error(format_args!("has {values} operands but {types} types")));
            }
        }
    }
    Ok(())
}

pub(crate) fn print_operands(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let Some(view) = Structured::of(ir, op) else { return };
    for (opening, values) in [("ins(", view.inputs(ir)), ("outs(", view.inits(ir))] {
        if !values.is_empty() {
            printer.print_space();
            printer.print_str(opening);
            printer.print_values(values);
            printer.print_str(" : ");
            printer.print_value_types(values);
            printer.print_str(")");
        }
    }
}

/// The types of all operands that have been read.
pub(crate) fn operand_types(parsed: &mut ParsedOp) -> Types {
    let mut types = Types::new();
    for group in 0..parsed.def().operands.len() {
        types.extend(parsed.operand_types(group).iter().copied());
    }
    types
}

/// The property called `name`, whether it was parsed directly or in an attribute dictionary.
pub(crate) fn find_property(parser: &OpParser, parsed: &ParsedOp, name: &str) -> Option<Attr> {
    let in_dictionary = parsed.attributes.iter().find(|entry| &parser.ctx()[entry.0] == name);
    in_dictionary.map(|entry| entry.1).or_else(|| parsed.property(parsed.def().property_position(name)?))
}

pub(crate) fn parse_results(parser: &mut OpParser, parsed: &mut ParsedOp) -> Result {
    if parser.eat("->") { parser.parse_function_results(parsed.result_types(0)) } else { Ok(()) }
}

pub(crate) fn print_results(printer: &mut OpPrinter, results: &[Value]) {
    if !results.is_empty() {
        let types: SmallVec<Type, 4> = printer.ir().types(results).collect();
        printer.print_str(" -> ");
        printer.print_function_results(&types);
    }
}

pub(crate) fn parse_named<'s>(
    parser: &mut OpParser<'_, 's>,
    parsed: &mut ParsedOp<'s>,
    body: Body,
) -> Result {
    parse_operands(parser, parsed)?;
    parser.parse_attributes(parsed)?;
    parse_results(parser, parsed)?;
    let cast = parsed.def().property_position("cast").and_then(|_| find_property(parser, parsed, "cast"));
    let cast = Cast::decode(parser.ctx(), cast);
    let types = operand_types(parsed);
    parsed.implied = Some(
        body.get_implied_region(parser.ir(), parsed.def(), &types, cast)
            .map_err(|reason| parsed.error(reason))?,
    );
    Ok(())
}

pub(crate) fn print_named(printer: &mut OpPrinter, op: Op, elided: &[&str]) {
    let ir = printer.ir();
    let ctx = printer.ctx();
    let properties = ir.def(op).properties.iter().zip(ir.properties(op));
    let mut entries: SmallVec<(&str, Attr), 4> = properties
        .filter_map(|(property, &value)| Some((property.name, value?)))
        .filter(|entry| !elided.contains(&entry.0))
        .chain(ir.attributes(op).iter().map(|&(name, value)| (&ctx[name], value)))
        .filter(|entry| entry.0 != CACHED_MAPS)
        .collect();
    if !entries.is_empty() {
        printer.print_space();
        printer.print_named_attributes(&mut entries);
    }
    print_operands(printer, op);
    print_results(printer, ir.results(op));
}

/// Parses `indexing_maps = [...]`, if that is next.
pub(crate) fn parse_maps(parser: &mut OpParser) -> Result<Option<Attr>> {
    if !parser.eat_keyword("indexing_maps") {
        return Ok(None);
    }
    parser.expect("=")?;
    parser.parse_attribute().map(Some)
}

/// Prints `indexing_maps = [...]`, unless the op has the `implied` ones.
pub(crate) fn print_maps(printer: &mut OpPrinter, op: Op, implied: Option<Attr>) {
    if let Some(maps) = printer.ir().property(op, 0).filter(|&maps| Some(maps) != implied) {
        printer.print_space();
        printer.print_str("indexing_maps = ");
        printer.print_attribute(maps);
    }
}
