//! Memory attributions: buffers that a kernel receives as the last arguments of its body, workgroup buffers before
//! private ones.

use tenure_ir::text::{OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Context, Module, Op, Result, Type, Value, ensure};

/// The attribute that says how many of the buffers a workgroup shares.
pub(crate) const SHARED_COUNT: &str = "workgroup_attributions";

/// For each kind of buffer: its keyword, which also names its address space, and the property of `gpu.func`
/// that holds a dictionary for each such buffer.
const KINDS: [(&str, &str); 2] =
    [("workgroup", "workgroup_attrib_attrs"), ("private", "private_attrib_attrs")];

/// The name of a memref's address space, if that is one of this dialect's.
pub(crate) fn address_space(ctx: &Context, ty: Type) -> Option<&str> {
    Some(ty.memory_space(ctx)?.as_dialect(ctx)?.strip_prefix("gpu.address_space<")?.strip_suffix('>')?.trim())
}

/// The shared and the private buffers, which follow the first `leading_count` arguments of the op's body.
fn buffers<'a>(ir: &'a Module, op: Op, leading_count: usize) -> Option<[&'a [Value]; 2]> {
    let shared = ir.attribute(op, SHARED_COUNT).map_or(Some(0), |count| count.as_int(ir.ctx()))?;
    let arguments = ir.arguments(ir.entry_block(ir.regions(op)[0])?);
    arguments.get(leading_count..)?.split_at_checked(shared.try_into().ok()?).map(Into::into)
}

pub(crate) fn verify(ir: &Module, op: Op, leading_count: usize) -> Result {
    let buffers = buffers(ir, op, leading_count);
    let buffers = buffers.ok_or_else(|| {
        ir.error(
            op,
            format_args!(
                "requires a body with {leading_count} arguments followed by its memory attributions"
            ),
        )
    })?;
    for ((space, _), buffers) in KINDS.into_iter().zip(buffers) {
        let is_valid = |ty: Type| {
            ty.as_memref(ir.ctx()).is_some() && address_space(ir.ctx(), ty).is_none_or(|found| found == space)
        };
        ensure!(
            ir,
            op,
            ir.types(buffers).all(is_valid),
            "requires its {space} buffers to be memrefs in {space} memory"
        );
    }
    Ok(())
}

/// Parses `workgroup(%a : type) private(%b : type)`, where both lists are optional.
pub(crate) fn parse<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let ctx = parser.ctx();
    let mut counts = [0; 2];
    for ((keyword, property), count) in KINDS.into_iter().zip(&mut counts) {
        let slot = parsed.def().property_position(property);
        let mut dictionaries = Vec::new();
        let mut has_attributes = false;
        if parser.eat_keyword(keyword) {
            parser.parse_delimited("(", ")", |parser| {
                let mut argument = parser.parse_argument()?;
                let mut entries = Vec::new();
                if slot.is_some() && parser.peek() == b'{' {
                    parser.parse_dictionary_entries(&mut entries)?;
                    argument.location = parser.parse_optional_location(argument.location)?;
                }
                has_attributes |= !entries.is_empty();
                dictionaries.push(ctx.dictionary_attr(entries));
                parsed.arguments.push(argument);
                Ok(())
            })?;
        }
        if has_attributes && let Some(slot) = slot {
            parsed.set_property(slot, ctx.array_attr(&dictionaries));
        }
        *count = dictionaries.len() as i64;
    }
    parsed.attributes.push((ctx.ident(SHARED_COUNT), ctx.int_attr(Type::I64, counts[0])));
    Ok(())
}

/// Prints what [`parse`] reads.
pub(crate) fn print(printer: &mut OpPrinter, op: Op, leading_count: usize) {
    let ctx = printer.ctx();
    let ir = printer.ir();
    let lists = KINDS.into_iter().zip(buffers(ir, op, leading_count).unwrap_or_default());
    for ((keyword, property), buffers) in lists.filter(|(_, buffers)| !buffers.is_empty()) {
        let dictionaries =
            ir.attribute(op, property).and_then(|array| array.as_array(ctx)).unwrap_or_default();
        printer.print_space();
        printer.print_str(keyword);
        printer.print_delimited("(", ")", buffers.iter().enumerate(), |printer, (index, &buffer)| {
            printer.print_value(buffer);
            printer.print_str(" : ");
            printer.print_type(ir.ty(buffer));
            if let Some(&dictionary) =
                dictionaries.get(index).filter(|&&entry| entry.as_dictionary(ctx) != Some(&[]))
            {
                printer.print_space();
                printer.print_attribute(dictionary);
            }
            printer.print_trailing_location(ir.value_location(buffer));
        });
    }
}
