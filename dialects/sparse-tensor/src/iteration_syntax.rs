//! The custom forms of the loops over iteration spaces.

use tenure_ir::text::{Argument, Directive, OpParser, OpPrinter, ParsedOp, ValueRef};
use tenure_ir::{Context, Op, Result, Type, Value};

use crate::encoding::iterator_over;
use crate::iteration::members;
use crate::{CoIterateOp, ExtractIterSpaceOp, IterateOp};

/// `1`, or `1 to 3`.
pub(crate) const LEVELS: Directive = Directive {
    name: "levels",
    covers: &["loLvl", "hiLvl"],
    parse: |parser, parsed| {
        let first = parser.parse_integer()?;
        let end = if parser.eat_keyword("to") { parser.parse_integer()? } else { first.saturating_add(1) };
        parsed.set_property("loLvl", parser.ctx().int_attr(Type::INDEX, first));
        parsed.set_property("hiLvl", parser.ctx().int_attr(Type::INDEX, end));
        Ok(())
    },
    print: |printer, op| {
        let ir = printer.ir();
        let op = ExtractIterSpaceOp(op);
        printer.print_int(op.first_level(ir));
        if op.end_level(ir) - 1 > op.first_level(ir) {
            printer.print_str(" to ");
            printer.print_int(op.end_level(ir));
        }
    },
};

pub(crate) const ITERATE: Directive =
    Directive { name: "loop", covers: &["crdUsedLvls"], parse: parse_iterate, print: print_iterate };

pub(crate) const COITERATE: Directive = Directive {
    name: "loop",
    covers: &["crdUsedLvls", "cases"],
    parse: parse_coiterate,
    print: print_coiterate,
};

/// The names that every region of a loop takes before its iterators.
struct LoopHeader<'s> {
    carried: Vec<ValueRef<'s>>,
    coordinates: Vec<ValueRef<'s>>,
}

impl<'s> LoopHeader<'s> {
    /// Reads `index(%i, _) iter_args(%x = %y) :`, where both lists are optional.
    fn parse(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result<Self> {
        let mut used = 0;
        let mut coordinates = Vec::new();
        let mut carried = Vec::new();
        if parser.eat_keyword("at") {
            parser.expect("(")?;
            (used, coordinates) = parse_optional_names(parser)?;
            parser.expect(")")?;
        }
        parsed.set_property("crdUsedLvls", parser.ctx().int_attr(Type::I64, used));
        if parser.eat_keyword("iter_args") {
            carried = parser.parse_assignments(parsed.operands("inits"))?;
        }
        parser.expect(":")?;
        Ok(LoopHeader { carried, coordinates })
    }

    fn parse_body(
        &self,
        parser: &mut OpParser<'_, 's>,
        parsed: &mut ParsedOp<'s>,
        iterators: &[Argument<'s>],
    ) -> Result {
        let carried = self.carried.iter().zip(parsed.result_types("results").clone());
        let coordinates = self.coordinates.iter().map(|name| (name, Type::INDEX));
        parsed.arguments.extend(carried.chain(coordinates).map(|(&name, ty)| Argument::new(name, ty)));
        parsed.arguments.extend(iterators);
        parser.parse_region(parsed).map(drop)
    }
}

/// Parses the types of the results, which are those of the initial values too.
fn parse_results<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    (Directive::RESULTS.parse)(parser, parsed)?;
    *parsed.operand_types("inits") = parsed.result_types("results").clone();
    Ok(())
}

/// Parses a list such as `%a, _, %b`, and returns the set of the positions that have names, and those names.
fn parse_optional_names<'s>(parser: &mut OpParser<'_, 's>) -> Result<(i64, Vec<ValueRef<'s>>)> {
    let mut set = 0;
    let mut names = Vec::new();
    for position in 0..64 {
        if parser.peek() == b'%' {
            names.push(parser.parse_value_name()?);
            set |= 1 << position;
        } else {
            parser.eat_keyword("_");
        }
        if !parser.eat(",") {
            return Ok((set, names));
        }
    }
    Err(parser.error("this list can have at most 64 entries"))
}

fn print_optional_names(printer: &mut OpPrinter, set: i64, length: usize, values: &[Value]) {
    let mut named = members(set).zip(values).peekable();
    printer.print_list(0..length, |printer, position| match named.next_if(|&(index, _)| index == position) {
        Some((_, &value)) => printer.print_value(value),
        None => printer.print_str("_"),
    });
}

fn iterator<'s>(
    ctx: &Context,
    parsed: &ParsedOp,
    name: ValueRef<'s>,
    space: Option<Type>,
) -> Result<Argument<'s>> {
    let ty = space.and_then(|space| iterator_over(ctx, space));
    Ok(Argument::new(name, ty.ok_or_else(|| parsed.error("requires an iteration space for each iterator"))?))
}

fn parse_iterate<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let name = parser.parse_value_name()?;
    parser.expect_keyword("in")?;
    parsed.operands("space").push(parser.parse_operand()?);
    let header = LoopHeader::parse(parser, parsed)?;
    let space = parser.parse_type()?;
    parsed.operand_types("space").push(space);
    parse_results(parser, parsed)?;
    let iterator = iterator(parser.ctx(), parsed, name, Some(space))?;
    header.parse_body(parser, parsed, &[iterator])?;
    parser.parse_attributes(parsed)
}

fn parse_coiterate<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let ctx = parser.ctx();
    let mut spaces = Vec::new();
    let mut cases = Vec::new();
    parser.parse_delimited("(", ")", |parser| {
        parser.parse_operand().map(|space| parsed.operands("spaces").push(space))
    })?;
    let header = LoopHeader::parse(parser, parsed)?;
    parser.parse_delimited("(", ")", |parser| parser.parse_type().map(|ty| spaces.push(ty)))?;
    parse_results(parser, parsed)?;
    while parser.eat_keyword("case") {
        let (set, names) = parse_optional_names(parser)?;
        let iterators = members(set)
            .zip(names)
            .map(|(index, name)| iterator(ctx, parsed, name, spaces.get(index).copied()));
        let iterators = iterators.collect::<Result<Vec<_>>>()?;
        header.parse_body(parser, parsed, &iterators)?;
        cases.push(ctx.int_attr(Type::I64, set));
    }
    *parsed.operand_types("spaces") = spaces;
    parsed.set_property("cases", ctx.array_attr(&cases));
    parser.parse_attributes(parsed)
}

/// Prints what [`LoopHeader::parse`] reads.
fn print_header(printer: &mut OpPrinter, used: i64, inits: &[Value], arguments: &[Value]) {
    if let Some(last) = members(used).last() {
        printer.print_str(" at(");
        print_optional_names(printer, used, last + 1, arguments.get(inits.len()..).unwrap_or_default());
        printer.print_str(")");
    }
    if !inits.is_empty() {
        printer.print_str(" iter_args");
        printer.print_assignments(arguments, inits);
    }
    printer.print_str(" : ");
}

fn print_iterate(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let iterate = IterateOp(op);
    let arguments = ir.arguments(iterate.body(ir));
    printer.print_values(&arguments[arguments.len() - 1..]);
    printer.print_str(" in ");
    printer.print_value(iterate.space(ir));
    print_header(printer, iterate.used_levels(ir), iterate.inits(ir), arguments);
    printer.print_type(ir.ty(iterate.space(ir)));
    (Directive::RESULTS.print)(printer, op);
    printer.print_space();
    printer.print_region(ir.regions(op)[0]);
    printer.print_attributes(op, ITERATE.covers);
}

fn print_coiterate(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let coiterate = CoIterateOp(op);
    let spaces = coiterate.spaces(ir);
    let inits = coiterate.inits(ir);
    let used = coiterate.used_levels(ir);
    let arguments = |region| ir.arguments(ir.blocks(region)[0]);
    let first = ir.regions(op).first().map_or(&[][..], |&region| arguments(region));
    printer.print_delimited("(", ")", spaces, |printer, &space| printer.print_value(space));
    print_header(printer, used, inits, first);
    printer.print_delimited("(", ")", ir.types(spaces), |printer, ty| printer.print_type(ty));
    (Directive::RESULTS.print)(printer, op);
    for (&region, case) in ir.regions(op).iter().zip(coiterate.cases(ir)) {
        let (shared, iterators) = arguments(region).split_at(inits.len() + members(used).count());
        printer.share_names(shared, first);
        printer.print_newline(0);
        printer.print_str("case ");
        print_optional_names(printer, case.as_int(ir.ctx()).unwrap_or(0), spaces.len().min(64), iterators);
        printer.print_space();
        printer.print_region(region);
    }
    printer.print_attributes(op, COITERATE.covers);
}
