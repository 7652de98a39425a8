//! Sequential loops.

use tenure_arith::{index, materialize};
use tenure_ir::def::{Edge, Edges};
use tenure_ir::text::{Argument, Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{
    Builder, InsertPoint, Mixed, Module, Op, OpState, Result, Type, Types, Value, Values, ensure,
};

use crate::YieldOp;
use crate::branches::build_empty_yield;
use crate::syntax::{bind_loop_arguments, parse_carried, print_carried};

tenure_ir::ops! {
    /// A counted loop over a half-open range, with loop-carried values.
    ForOp = "scf.for" {
        operands {
            lower_bound: One = INTEGER_OR_INDEX,
            upper_bound: One = same_as("lower_bound"),
            step: One = same_as("lower_bound"),
            inits: Many = ANY,
        }
        results { results: Many = ANY }
        properties { unsigned as "unsignedCmp": Flag }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS | ALLOCATION_SCOPE,
        format: "{unsigned$unsignedCmp} @induction_variable = $lower_bound to $upper_bound step $step @carried $body @attrs",
        directives: &[
            Directive {
                name: "induction_variable",
                covers: &[],
                parse: |parser, parsed| {
                    parser.parse_value_name().map(|name| parsed.arguments.push(Argument::new(name, Type::INDEX)))
                },
                print: |printer, op| printer.print_value(ForOp(op).induction_variable(printer.ir())),
            },
            Directive { name: "carried", covers: &[], parse: parse_for_types, print: print_for_types },
        ],
        terminator: "scf.yield",
        implicit_terminator: build_empty_yield,
        // The loop may not terminate unless its step is positive.
        traps_if: |ir, op| ir.constant_int(ForOp(op).step(ir)).is_none_or(|step| step <= 0),
        flow: |_, _| Edges::from([Edge::enter(3, 0, 1), Edge::skip(3), Edge::between(0, 0, 0, 1), Edge::leave(0, 0)]),
        verify: |ir, op| {
            let induction = ir.types(ir.arguments(ForOp(op).body(ir))).next();
            ensure!(ir, op, induction == Some(ir.ty(ir.operand(op, 0))), "requires an induction variable of the type of its bounds");
            Ok(())
        },
    }

    /// Runs `before`, and then `after` and itself again for as long as the condition holds.
    WhileOp = "scf.while" {
        operands { inits: Many = ANY }
        results { results: Many = ANY }
        regions { before: OneBlock, after: OneBlock }
        traits: RECURSIVE_EFFECTS | MAY_TRAP,
        format: "@carried $before do $after @attributes",
        directives: &[Directive { name: "carried", covers: &[], parse: parse_while_header, print: print_while_header }],
        flow: |_, _| {
            Edges::from([Edge::enter(0, 0, 0), Edge::between(0, 1, 1, 0), Edge::leave(0, 1), Edge::between(1, 0, 0, 0)])
        },
        verify: verify_while,
    }

    /// Forwards values to the second region of a `while` if the condition is true, and otherwise to its results.
    ConditionOp = "scf.condition" {
        operands { condition: One = BOOL, values: Many = ANY }
        traits: TERMINATOR | PURE,
        format: "($condition) @attrs {$values : #values}",
        parents: &["scf.while"],
    }
}

impl ForOp {
    /// A loop whose body `fill` builds from the induction variable and the carried values; it returns the next ones.
    pub fn build<'c>(
        b: &mut Builder<'_, 'c>,
        [lower, upper, step]: [Value; 3],
        inits: &[Value],
        fill: impl FnOnce(&mut Builder<'_, 'c>, Value, &[Value]) -> Values,
    ) -> ForOp {
        let new = Self::build_empty(b, [lower, upper, step], inits);
        let induction = new.induction_variable(b);
        let carried = Values::from(new.iter_args(b));
        let mut inside = b.at(InsertPoint::End(new.body(b)));
        let next = fill(&mut inside, induction, &carried);
        YieldOp::build(&mut inside, &next);
        new
    }

    /// A loop whose body has no ops yet, not even a terminator.
    pub fn build_empty(b: &mut Builder, [lower, upper, step]: [Value; 3], inits: &[Value]) -> ForOp {
        let types: Types = std::iter::once(b.ty(lower)).chain(b.types(inits)).collect();
        let body = b.region(&types, |_, _| {});
        let mut state = OpState::of::<Self>();
        state.operand(lower).operand(upper).operand(step).operands(inits);
        ForOp(state.results(&types[1..]).region(body).build(b))
    }

    /// The induction variable.
    pub fn induction_variable(self, ir: &Module) -> Value {
        ir.arguments(self.body(ir))[0]
    }

    /// The block arguments of the loop-carried values.
    pub fn iter_args<'a>(self, ir: &'a Module) -> &'a [Value] {
        &ir.arguments(self.body(ir))[1..]
    }
}

/// One loop from zero to each of `sizes`, outermost first, that carry `inits`. `fill` builds the innermost
/// body from the induction variables and the carried values, and returns the next ones. Returns the last ones.
pub fn loop_nest<'c>(
    b: &mut Builder<'_, 'c>,
    sizes: &[Mixed],
    inits: &[Value],
    fill: impl FnOnce(&mut Builder<'_, 'c>, &[Value], &[Value]) -> Values,
) -> Values {
    if sizes.is_empty() {
        return fill(b, &[], inits);
    }
    let zero = index(b, 0);
    let one = index(b, 1);
    let sizes: Values = sizes.iter().map(|&size| materialize(b, size)).collect();
    let mut nest = vec![ForOp::build_empty(b, [zero, sizes[0], one], inits)];
    let inside =
        |ir: &Module, outer: ForOp| (InsertPoint::End(outer.body(ir)), Values::from(outer.iter_args(ir)));
    let (mut point, mut carried) = inside(b, nest[0]);
    for &size in &sizes[1..] {
        let inner = ForOp::build_empty(&mut b.at(point), [zero, size, one], &carried);
        (point, carried) = inside(b, inner);
        nest.push(inner);
    }
    let induction_variables: Values = nest.iter().map(|level| level.induction_variable(b)).collect();
    let innermost = fill(&mut b.at(point), &induction_variables, &carried);
    nest.iter().rev().fold(innermost, |values, level| {
        YieldOp::build(&mut b.at(InsertPoint::End(level.body(b))), &values);
        Values::from(level.results(b))
    })
}

fn parse_for_types<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    parse_carried(parser, parsed, "iter_args", "inits")?;
    let induction = if parser.eat(":") { parser.parse_type()? } else { Type::INDEX };
    parsed.arguments[0].ty = induction;
    parsed.operand_types("lower_bound").push(induction);
    Ok(())
}

fn print_for_types(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let view = ForOp(op);
    print_carried(printer, op, "iter_args", view.iter_args(ir), view.inits(ir));
    let induction = ir.ty(view.step(ir));
    if induction != Type::INDEX {
        printer.print_space();
        printer.print_str(": ");
        printer.print_type(induction);
    }
}

fn parse_while_header<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let names =
        if parser.peek() == b'(' { parser.parse_assignments(parsed.operands("inits"))? } else { Vec::new() };
    parser.expect(":")?;
    let signature = parser.parse_function_signature()?;
    parsed.result_types("results").extend_from_slice(&signature.results);
    bind_loop_arguments(parsed, "inits", names, &signature.inputs)
}

fn print_while_header(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    if !ir.operands(op).is_empty() {
        printer.print_assignments(ir.arguments(WhileOp(op).before(ir)), ir.operands(op));
        printer.print_str(" ");
    }
    printer.print_str(": ");
    let types = |values| ir.types(values).collect::<Types>();
    printer.print_function_type(&types(ir.operands(op)), &types(ir.results(op)));
}

fn verify_while(ir: &Module, op: Op) -> Result {
    let [before, after] = [WhileOp(op).before(ir), WhileOp(op).after(ir)].map(|block| ir.last_op(block));
    let is_valid = before.is_some_and(|last| ir.is::<ConditionOp>(last));
    ensure!(ir, op, is_valid, "requires its first region to end in 'scf.condition'");
    ensure!(
        ir,
        op,
        after.is_some_and(|last| ir.is::<YieldOp>(last)),
        "requires its second region to end in 'scf.yield'"
    );
    Ok(())
}
