//! Parallel loop nests.

use tenure_arith::AtomicRmwKind;
use tenure_ir::def::property::{I64, Property};
use tenure_ir::text::{Argument, Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Attr, Context, Module, Op, Result, Shape, Type, Value, ensure};

use crate::control::build_yield;
use crate::inputs::{InlineMap, get_map, has_numbered_index, print_inline, verify_inputs};

tenure_ir::ops! {
    /// A nest of loops whose iterations are independent; each result reduces what they yield.
    ParallelOp = "affine.parallel" {
        operands { map_operands: Many = INDEX }
        results { results: Many = ANY }
        properties {
            reductions: ArrayOf<AtomicRmwKind>,
            lower_bounds_map as "lowerBoundsMap": Map,
            lower_bounds_groups as "lowerBoundsGroups": GroupSizes,
            upper_bounds_map as "upperBoundsMap": Map,
            upper_bounds_groups as "upperBoundsGroups": GroupSizes,
            steps: ArrayOf<I64>,
        }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS | ALLOCATION_SCOPE | PARALLEL,
        format: "@header @results $body @attrs",
        generic_if: has_numbered_index,
        directives: &[
            Directive {
                name: "header",
                covers: &["reductions", LOWER.map, LOWER.groups, UPPER.map, UPPER.groups, "steps"],
                parse: parse_header,
                print: print_header,
            },
            Directive::RESULTS,
        ],
        terminator: "affine.yield",
        implicit_terminator: build_yield,
        traps_if: crate::inputs::has_trapping_map,
        verify: verify,
    }
}

tenure_ir::properties! {
    /// How many results of a map bound each loop, as a dense list of `i32`.
    pub GroupSizes<'c>: Shape = "a dense list of i32", get |ctx, attr| group_sizes(ctx, attr), or Shape::new(), {}
}

fn group_sizes(ctx: &Context, attr: Attr) -> Option<Shape> {
    let dense = attr.as_dense(ctx).filter(|dense| dense.ty().element(ctx) == Some(Type::I32))?;
    // A splat can declare any length in a few bytes, so the length is bounded.
    let count = u16::try_from(dense.ty().element_count(ctx)?).ok()?;
    (0..count.into()).map(|index| dense.element(ctx, index).as_int(ctx)).collect()
}

/// The lower or the upper bounds of all loops.
struct Bounds {
    map: &'static str,
    groups: &'static str,
    /// The keyword that precedes a bound with several expressions.
    keyword: &'static str,
}

const LOWER: Bounds = Bounds { map: "lowerBoundsMap", groups: "lowerBoundsGroups", keyword: "max" };
const UPPER: Bounds = Bounds { map: "upperBoundsMap", groups: "upperBoundsGroups", keyword: "min" };

impl Bounds {
    fn sizes(&self, ir: &Module, op: Op) -> Shape {
        GroupSizes::decode(ir.ctx(), ir.property(op, self.groups))
    }

    fn parse<'s>(&self, parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
        let ctx = parser.ctx();
        let mut map = InlineMap::with_two_roles();
        let mut sizes = Vec::new();
        parser.parse_delimited("(", ")", |parser| {
            let mut size = 0;
            let mut result = |parser: &mut OpParser<'_, 's>| {
                size += 1;
                map.parse_result(parser)
            };
            if parser.eat_keyword(self.keyword) {
                parser.parse_delimited("(", ")", result)?
            } else {
                result(parser)?
            }
            sizes.push(ctx.int_attr(Type::I32, size));
            Ok(())
        })?;
        let map = map.finish(parser, parsed.operands(0));
        parsed.set_property(self.map, map);
        parsed.set_property(
            self.groups,
            ctx.dense_attr(ctx.tensor_type(&[sizes.len() as i64], Type::I32), &sizes),
        );
        Ok(())
    }

    fn print(&self, printer: &mut OpPrinter, op: Op, operands: &[Value]) {
        let map = get_map(printer.ir(), op, self.map);
        let mut results = map.results.iter();
        printer.print_delimited("(", ")", self.sizes(printer.ir(), op), |printer, size| {
            let (keyword, open, close) = if size == 1 { ("", "", "") } else { (self.keyword, "(", ")") };
            printer.print_str(keyword);
            let group = results.by_ref().take(size as usize);
            printer.print_delimited(open, close, group, |printer, result| {
                print_inline(printer, result, map, operands)
            });
        });
    }

    fn verify(&self, ir: &Module, op: Op, loop_count: usize, operands: &[Value]) -> Result {
        let map = get_map(ir, op, self.map);
        let sizes = self.sizes(ir, op);
        let is_valid = sizes.len() == loop_count && sizes.iter().all(|&size| size > 0);
        let is_valid = is_valid && sizes.iter().sum::<i64>() == map.results.len() as i64;
        ensure!(
            ir,
            op,
            is_valid,
            "requires '{}' to give a bound for each of its {loop_count} loops",
            self.map
        );
        verify_inputs(ir, op, map, operands)
    }
}

impl ParallelOp {
    /// The operands of the map of lower bounds, and those of the map of upper bounds.
    pub fn bound_operands<'a>(self, ir: &'a Module) -> (&'a [Value], &'a [Value]) {
        let operands = ir.operands(self.0);
        operands.split_at(get_map(ir, self.0, LOWER.map).input_count().min(operands.len()))
    }
}

fn parse_header<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let ctx = parser.ctx();
    parser.parse_delimited("(", ")", |parser| {
        parser.parse_value_name().map(|name| parsed.arguments.push(Argument::new(name, Type::INDEX)))
    })?;
    parser.expect("=")?;
    LOWER.parse(parser, parsed)?;
    parser.expect_keyword("to")?;
    UPPER.parse(parser, parsed)?;
    let mut steps = Vec::new();
    let mut reductions = Vec::new();
    if parser.eat_keyword("step") {
        parser.parse_delimited("(", ")", |parser| I64::parse(parser).map(|step| steps.push(step)))?;
    } else {
        steps.resize(parsed.arguments.len(), ctx.int_attr(Type::I64, 1));
    }
    if parser.eat_keyword("reduce") {
        parser.parse_delimited("(", ")", |parser| {
            AtomicRmwKind::parse(parser).map(|kind| reductions.push(kind))
        })?;
    }
    parsed.set_property("steps", ctx.array_attr(&steps));
    parsed.set_property("reductions", ctx.array_attr(&reductions));
    Ok(())
}

fn print_header(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let parallel = ParallelOp(op);
    let (lower, upper) = parallel.bound_operands(ir);
    printer.print_delimited("(", ")", ir.arguments(parallel.body(ir)), |printer, &variable| {
        printer.print_value(variable)
    });
    printer.print_str(" = ");
    LOWER.print(printer, op, lower);
    printer.print_str(" to ");
    UPPER.print(printer, op, upper);
    if parallel.steps(ir).iter().any(|&step| step != 1) {
        printer.print_delimited(" step (", ")", parallel.steps(ir), |printer, step| printer.print_int(step));
    }
    if !ir.results(op).is_empty() {
        let kinds = parallel.reductions(ir);
        printer.print_delimited(" reduce (", ")", kinds, |printer, kind| {
            printer.print_string(kind.keyword().as_bytes())
        });
    }
}

fn verify(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let parallel = ParallelOp(op);
    let body = parallel.body(ir);
    let steps = parallel.steps(ir);
    let results = ir.results(op);
    let induction_variables = ir.arguments(body);
    ensure!(
        ir,
        op,
        ir.types(induction_variables).all(|ty| ty == Type::INDEX),
        "requires induction variables of type index"
    );
    let has_valid_steps = steps.len() == induction_variables.len() && steps.iter().all(|&step| step > 0);
    ensure!(ir, op, has_valid_steps, "requires a positive step for each loop");
    let (lower, upper) = parallel.bound_operands(ir);
    LOWER.verify(ir, op, induction_variables.len(), lower)?;
    UPPER.verify(ir, op, induction_variables.len(), upper)?;
    let reductions = parallel.reductions(ir);
    ensure!(ir, op, reductions.len() == results.len(), "requires one reduction for each result");
    for (kind, ty) in reductions.into_iter().zip(ir.types(results)) {
        let is_valid = match kind.keyword() {
            "assign" => true,
            name if name.ends_with('f') => ty.is_float(ctx),
            _ => ty.is_integer(ctx),
        };
        ensure!(ir, op, is_valid, "cannot reduce {} with '{}'", ty.display(ctx), kind.keyword());
    }
    let yielded = ir.last_op(body).map_or(&[][..], |last| ir.operands(last));
    ensure!(
        ir,
        op,
        ir.types(yielded).eq(ir.types(results)),
        "must yield one value of the type of each result"
    );
    Ok(())
}
