//! The multi-way branch.

use tenure_ir::def::{Branch, Ranges};
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Attr, Module, Op, Result, Values, ensure};

tenure_ir::ops! {
    /// Branches to the block whose case equals an integer, or else to the default one.
    SwitchOp = "cf.switch" {
        operands {
            flag: One = TypeRule::new("an integer", |ctx, ty| ty.is_integer(ctx)),
            default_operands: Many = ANY,
            case_operands: Many = ANY,
        }
        properties { case_values: Option<AnyAttr>, case_operand_segments: I32Array }
        successors { default_dest: One, case_dests: Many }
        traits: TERMINATOR | PURE,
        format: "$flag : #flag, [@cases] @attrs",
        directives: &[Directive {
            name: "cases",
            covers: &["case_values", "case_operand_segments"],
            parse: parse_cases,
            print: print_cases,
        }],
        generic_if: has_numbered_default,
        branch: Branch { forwarded: get_forwarded_ranges, set_forwarded },
        verify: verify,
    }
}

impl SwitchOp {
    /// The integer attribute that selects the case at `position`.
    pub fn case_value(self, ir: &Module, position: usize) -> Option<Attr> {
        Some(self.case_values(ir)?.as_dense(ir.ctx())?.element(ir.ctx(), position))
    }
}

/// MLIR cannot read a name such as `%0#1` among the operands of the default case.
fn has_numbered_default(ir: &Module, op: Op) -> bool {
    let mut sources = SwitchOp(op).default_operands(ir).iter().filter_map(|&value| ir.defining_op(value));
    sources.any(|source| ir.results(source).len() > 1)
}

fn get_forwarded_ranges(ir: &Module, op: Op) -> Ranges {
    let default = ir.operand_range(op, "default_operands");
    let cases = SwitchOp(op).case_operand_segments(ir).iter().scan(default.end, |end, &count| {
        let start = std::mem::replace(end, *end + count as usize);
        Some(start..*end)
    });
    std::iter::once(default).chain(cases).collect()
}

fn set_forwarded(ir: &mut Module, op: Op, lists: &[Values]) {
    let segments: Vec<i32> = lists[1..].iter().map(|list| list.len() as i32).collect();
    ir.set_operand_group(op, "default_operands", &lists[0]);
    ir.set_operand_group(op, "case_operands", &lists[1..].iter().flatten().copied().collect::<Values>());
    ir.set_property(op, "case_operand_segments", ir.ctx().i32_array(&segments));
}

/// Parses `: ^block(operands : types)` into a group, and returns how many operands there were.
fn parse_target<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>, group: &str) -> Result<i32> {
    parser.expect(":")?;
    parsed.successors.push(parser.parse_successor()?);
    let before = parsed.operands(group).len();
    if parser.eat("(") {
        parser.parse_operands(parsed.operands(group))?;
        parser.expect(":")?;
        parser.parse_types(parsed.operand_types(group))?;
        parser.expect(")")?;
    }
    let after = parsed.operands(group).len();
    if after != parsed.operand_types(group).len() {
        return Err(parser.error("expected one type for each operand"));
    }
    Ok((after - before) as i32)
}

fn parse_cases<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let ctx = parser.ctx();
    let ty = parsed.operand_types("flag")[0];
    if !ty.is_integer(ctx) {
        return Err(parsed.error("requires 'flag' to be an integer"));
    }
    parser.expect_keyword("default")?;
    parse_target(parser, parsed, "default_operands")?;
    let mut values = Vec::new();
    let mut segments = Vec::new();
    while parser.eat(",") {
        values.push(ctx.int_attr(ty, parser.parse_integer()?));
        segments.push(parse_target(parser, parsed, "case_operands")?);
    }
    if !values.is_empty() {
        parsed.set_property(
            "case_values",
            ctx.dense_attr(ctx.vector_type(&[values.len() as i64], ty), &values),
        );
    }
    parsed.set_property("case_operand_segments", ctx.i32_array(&segments));
    Ok(())
}

fn print_cases(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    for (position, (range, &block)) in
        get_forwarded_ranges(ir, op).into_iter().zip(ir.successors(op)).enumerate()
    {
        let case = position.checked_sub(1).and_then(|case| SwitchOp(op).case_value(ir, case));
        printer.print_str(if position > 0 { "," } else { "" });
        printer.print_newline(1);
        match case.and_then(|case| case.as_int(ir.ctx())) {
            Some(case) => printer.print_int(case),
            None => printer.print_str("default"),
        }
        printer.print_str(": ");
        printer.print_successor(block);
        if !range.is_empty() {
            printer.print_str("(");
            printer.print_values(&ir.operands(op)[range.clone()]);
            printer.print_str(" : ");
            printer.print_value_types(&ir.operands(op)[range]);
            printer.print_str(")");
        }
    }
    printer.print_newline(0);
}

fn verify(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let switch = SwitchOp(op);
    let cases = switch.case_dests(ir).len();
    let segments = switch.case_operand_segments(ir);
    let total = segments.iter().try_fold(0, |total, &count| Some(total + usize::try_from(count).ok()?));
    let is_valid = segments.len() == cases && total == Some(switch.case_operands(ir).len());
    ensure!(ir, op, is_valid, "requires 'case_operand_segments' to partition its case operands");
    let is_valid = switch.case_values(ir).map_or(cases == 0, |values| {
        values.as_dense(ctx).is_some_and(|values| {
            values.ty().element(ctx) == Some(ir.ty(switch.flag(ir)))
                && values.ty().element_count(ctx) == Some(cases as i64)
        })
    });
    ensure!(ir, op, is_valid, "requires one value of its flag's type for each case");
    let mut values = (0..cases).filter_map(|case| switch.case_value(ir, case));
    ensure!(ir, op, values.all(|value| value.as_int(ctx).is_some()), "requires its cases to fit in 64 bits");
    Ok(())
}
