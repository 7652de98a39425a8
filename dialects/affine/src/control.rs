//! Sequential loops and conditions.

use smallvec::SmallVec;
use tenure_ir::def::{Edge, Edges};
use tenure_ir::text::{Argument, Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{
    AffineExpr, AffineMap, Builder, IntegerSet, Module, Op, OpState, Result, Type, Value, ensure,
};

use crate::inputs::{get_map, parse_applied, print_applied, verify_inputs, verify_roles};

tenure_ir::ops! {
    /// A loop from the maximum of its lower bounds to the minimum of its upper bounds, with loop-carried values.
    ForOp = "affine.for" {
        operands { lower_bound_operands: Many = INDEX, upper_bound_operands: Many = INDEX, inits: Many = ANY }
        results { results: Many = ANY }
        properties { lower_bound_map as "lowerBoundMap": Map, upper_bound_map as "upperBoundMap": Map, step: Index }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS | ALLOCATION_SCOPE,
        format: "@header $body @attrs",
        directives: &[Directive {
            name: "header",
            covers: &[LOWER.map, UPPER.map, "step"],
            parse: parse_for_header,
            print: print_for_header,
        }],
        terminator: "affine.yield",
        implicit_terminator: build_yield,
        traps_if: crate::inputs::has_trapping_map,
        flow: for_flow,
        verify: verify_for,
    }

    /// Runs its first region if a point is in an integer set, and else its second.
    IfOp = "affine.if" {
        operands { operands: Many = INDEX }
        results { results: Many = ANY }
        properties { condition: Set }
        regions { then_block: OneBlock, else_block: OptionalBlock }
        traits: RECURSIVE_EFFECTS,
        format: "@condition @results $then_block {else $else_block} @attrs",
        directives: &[CONDITION, Directive::RESULTS],
        terminator: "affine.yield",
        implicit_terminator: build_yield,
        traps_if: crate::inputs::has_trapping_map,
        flow: if_flow,
        verify: verify_if,
    }

    /// Ends a region of an affine op.
    YieldOp = "affine.yield" {
        operands { operands: Many = ANY }
        traits: TERMINATOR | PURE,
        format: "@attrs {$operands : #operands}",
        parents: &["affine.for", "affine.if", "affine.parallel"],
    }
}

tenure_ir::properties! {
    /// An integer set; the accessor gives `None` only on an op that does not verify.
    pub Set<'c>: Option<&'c IntegerSet> = "an integer set", get |ctx, attr| attr.as_integer_set(ctx).map(Some), or None, {}
}

impl ForOp {
    /// The induction variable.
    pub fn induction_variable(self, ir: &Module) -> Value {
        ir.arguments(self.body(ir))[0]
    }

    /// The block arguments of the loop-carried values.
    pub fn iter_args<'a>(self, ir: &'a Module) -> &'a [Value] {
        &ir.arguments(self.body(ir))[1..]
    }
}

pub(crate) fn build_yield(b: &mut Builder) {
    OpState::of::<YieldOp>().build(b);
}

const CONDITION: Directive = Directive {
    name: "condition",
    covers: &["condition"],
    parse: |parser, parsed| parse_applied(parser, parsed.operands(0)).map(|set| parsed.set_property(0, set)),
    print: |printer, op| {
        let ir = printer.ir();
        print_applied(
            printer,
            op,
            "condition",
            IfOp(op).condition(ir).map_or(0, |set| set.dims),
            ir.operands(op),
        );
    },
};

/// The lower or the upper bound of a loop.
struct Bound {
    group: usize,
    map: &'static str,
    /// The keyword that precedes a map with several results.
    keyword: &'static str,
}

const LOWER: Bound = Bound { group: 0, map: "lowerBoundMap", keyword: "max" };
const UPPER: Bound = Bound { group: 1, map: "upperBoundMap", keyword: "min" };

impl Bound {
    fn parse<'s>(&self, parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
        let ctx = parser.ctx();
        let has_keyword = parser.eat_keyword(self.keyword);
        let map = match parser.peek() {
            b'%' => {
                parsed.operands(self.group).push(parser.parse_operand()?);
                ctx.affine_map_attr(AffineMap::new(0, 1, [AffineExpr::Symbol(0)]))
            }
            b'-' | b'0'..=b'9' => ctx.affine_map_attr(AffineMap::constant(parser.parse_integer()?)),
            _ => parse_applied(parser, parsed.operands(self.group))?,
        };
        if !has_keyword && map.as_affine_map(ctx).is_some_and(|map| map.results.len() > 1) {
            return Err(
                parsed.error(format_args!("requires '{}' before a bound of several results", self.keyword))
            );
        }
        parsed.set_property(self.map, map);
        Ok(())
    }

    fn print(&self, printer: &mut OpPrinter, op: Op) {
        let ir = printer.ir();
        let map = get_map(ir, op, self.map);
        let operands = ir.operand_group(op, self.group);
        match (&map.results[..], operands) {
            (&[AffineExpr::Constant(bound)], []) => printer.print_int(bound),
            ([AffineExpr::Symbol(_)], &[bound]) => printer.print_value(bound),
            (results, _) => {
                if results.len() > 1 {
                    printer.print_str(self.keyword);
                    printer.print_space();
                }
                print_applied(printer, op, self.map, map.dims, operands);
            }
        }
    }
}

fn parse_for_header<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    parsed.arguments.push(Argument::new(parser.parse_value_name()?, Type::INDEX));
    parser.expect("=")?;
    LOWER.parse(parser, parsed)?;
    parser.expect_keyword("to")?;
    UPPER.parse(parser, parsed)?;
    let step = if parser.eat_keyword("step") { parser.parse_integer()? } else { 1 };
    parsed.set_property("step", parser.ctx().int_attr(Type::INDEX, step));
    if parser.eat_keyword("iter_args") {
        let names = parser.parse_assignments(parsed.operands("inits"))?;
        let mut types = Vec::new();
        parser.expect("->")?;
        parser.parse_function_results(&mut types)?;
        if names.len() != types.len() {
            return Err(parsed.error(format_args!(
                "carries {} values but has {} types",
                names.len(),
                types.len()
            )));
        }
        parsed.arguments.extend(names.into_iter().zip(&types).map(|(name, &ty)| Argument::new(name, ty)));
        parsed.operand_types("inits").extend_from_slice(&types);
        parsed.result_types(0).extend(types);
    }
    Ok(())
}

fn print_for_header(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let for_op = ForOp(op);
    printer.print_value(for_op.induction_variable(ir));
    printer.print_str(" = ");
    LOWER.print(printer, op);
    printer.print_str(" to ");
    UPPER.print(printer, op);
    if for_op.step(ir) != 1 {
        printer.print_str(" step ");
        printer.print_int(for_op.step(ir));
    }
    if !for_op.inits(ir).is_empty() {
        printer.print_str(" iter_args");
        printer.print_assignments(for_op.iter_args(ir), for_op.inits(ir));
        printer.print_str(" -> (");
        printer.print_value_types(ir.results(op));
        printer.print_str(")");
    }
}

fn for_flow(ir: &Module, op: Op) -> Edges {
    let first = ir.operand_range(op, "inits").start;
    SmallVec::from([
        Edge::enter(first, 0, 1),
        Edge::skip(first),
        Edge::between(0, 0, 0, 1),
        Edge::leave(0, 0),
    ])
}

fn verify_for(ir: &Module, op: Op) -> Result {
    let induction_type = ir.types(ir.arguments(ForOp(op).body(ir))).next();
    ensure!(ir, op, induction_type == Some(Type::INDEX), "requires an induction variable of type index");
    ensure!(ir, op, ForOp(op).step(ir) > 0, "requires a positive step");
    for bound in [LOWER, UPPER] {
        let map = get_map(ir, op, bound.map);
        ensure!(ir, op, !map.results.is_empty(), "requires '{}' to have a result", bound.map);
        verify_inputs(ir, op, map, ir.operand_group(op, bound.group))?;
    }
    Ok(())
}

fn if_flow(ir: &Module, op: Op) -> Edges {
    let end = ir.operands(op).len();
    let mut edges: Edges = SmallVec::from([Edge::enter(end, 0, 0), Edge::leave(0, 0)]);
    match IfOp(op).else_block(ir) {
        Some(_) => edges.extend([Edge::enter(end, 1, 0), Edge::leave(1, 0)]),
        None => edges.push(Edge::skip(end)),
    }
    edges
}

fn verify_if(ir: &Module, op: Op) -> Result {
    let is_valid = ir.results(op).is_empty() || IfOp(op).else_block(ir).is_some();
    ensure!(ir, op, is_valid, "has results, so it requires an 'else' region");
    let (dims, symbols) =
        IfOp(op).condition(ir).map_or((0, 0), |set| (set.dims as usize, set.symbols as usize));
    let count = ir.operands(op).len();
    let expected = dims + symbols;
    ensure!(ir, op, count == expected, "has {count} operands for a set of {expected} inputs");
    verify_roles(ir, op, dims, ir.operands(op))
}
