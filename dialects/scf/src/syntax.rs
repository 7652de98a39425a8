//! Pieces of syntax that several ops share.

use tenure_ir::text::{Argument, Directive, OpParser, OpPrinter, ParsedOp, ValueRef};
use tenure_ir::{Op, Result, Type, Value};

/// Parses `(%i, %j)`, the first arguments of a body.
pub(crate) fn parse_indices<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    parser.parse_delimited("(", ")", |parser| {
        parser.parse_value_name().map(|name| parsed.arguments.push(Argument::new(name, Type::INDEX)))
    })
}

pub(crate) fn print_indices(printer: &mut OpPrinter, indices: &[Value]) {
    printer.print_delimited("(", ")", indices, |printer, &index| printer.print_value(index));
}

/// Parses `keyword(%argument = %operand, ...) -> (types)`, if the keyword is next.
pub(crate) fn parse_carried<'s>(
    parser: &mut OpParser<'_, 's>,
    parsed: &mut ParsedOp<'s>,
    keyword: &str,
    group: &str,
) -> Result {
    if !parser.eat_keyword(keyword) {
        return Ok(());
    }
    let names = parser.parse_assignments(parsed.operands(group))?;
    parser.expect("->")?;
    let mut types = Vec::new();
    parser.parse_function_results(&mut types)?;
    parsed.result_types(0).extend_from_slice(&types);
    bind_loop_arguments(parsed, group, names, &types)
}

pub(crate) fn print_carried(
    printer: &mut OpPrinter,
    op: Op,
    keyword: &str,
    arguments: &[Value],
    inits: &[Value],
) {
    if !inits.is_empty() {
        printer.print_str(keyword);
        printer.print_assignments(arguments, inits);
        (Directive::RESULTS.print)(printer, op);
    }
}

/// Gives `types` to an operand group, and to the arguments of the next region that take those operands.
pub(crate) fn bind_loop_arguments<'s>(
    parsed: &mut ParsedOp<'s>,
    group: &str,
    names: Vec<ValueRef<'s>>,
    types: &[Type],
) -> Result {
    if names.len() != types.len() {
        return Err(parsed.error(format_args!(
            "carries {} values but has {} types",
            names.len(),
            types.len()
        )));
    }
    parsed.operand_types(group).extend_from_slice(types);
    parsed.arguments.extend(names.into_iter().zip(types).map(|(name, &ty)| Argument::new(name, ty)));
    Ok(())
}
