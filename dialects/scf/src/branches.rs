//! Ops that run one of their regions once.

use tenure_ir::def::{Edge, Edges};
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Builder, Module, Op, OpState, Region, Result, Shape, Types, Value, Values, ensure};

tenure_ir::ops! {
    /// Leaves a region with values.
    YieldOp = "scf.yield" {
        operands { values: Many = ANY }
        traits: TERMINATOR | PURE,
        format: "@attrs {$values : #values}",
        parents: &["scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"],
    }

    /// Runs one of two regions.
    IfOp = "scf.if" {
        operands { condition: One = BOOL }
        results { results: Many = ANY }
        regions { then_block: OneBlock, else_block: OptionalBlock }
        traits: RECURSIVE_EFFECTS,
        format: "$condition @results $then_block {else $else_block} @attrs",
        directives: &[Directive::RESULTS],
        terminator: "scf.yield",
        implicit_terminator: build_empty_yield,
        flow: get_branch_edges,
        verify: |ir, op| {
            let is_valid = ir.results(op).is_empty() || IfOp(op).else_block(ir).is_some();
            ensure!(ir, op, is_valid, "has results, so it requires an 'else'");
            Ok(())
        },
    }

    /// Runs the region whose case equals an index, or else the default one.
    IndexSwitchOp = "scf.index_switch" {
        operands { arg: One = INDEX }
        results { results: Many = ANY }
        properties { cases: I64Array }
        regions { default_block: OneBlock, case_regions: ManyOneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "$arg @attrs {-> #results}@cases",
        directives: &[Directive { name: "cases", covers: &["cases"], parse: parse_cases, print: print_cases }],
        terminator: "scf.yield",
        implicit_terminator: build_empty_yield,
        flow: get_branch_edges,
        verify: verify_cases,
    }

    /// Runs its region, which may have many blocks.
    ExecuteRegionOp = "scf.execute_region" {
        results { results: Many = ANY }
        properties { no_inline: Flag }
        regions { body: AnyBlocks }
        traits: RECURSIVE_EFFECTS,
        format: "@results {no_inline$no_inline} $body @attrs",
        directives: &[Directive::RESULTS],
        flow: get_branch_edges,
        // A loop between its blocks may not terminate.
        traps_if: |ir, op| ir.blocks(ExecuteRegionOp(op).body(ir)).len() > 1,
        verify: |ir, op| {
            ensure!(ir, op, ir.entry_block(ExecuteRegionOp(op).body(ir)).is_some(), "requires a block");
            Ok(())
        },
    }
}

impl YieldOp {
    /// Yields `values`.
    pub fn build(b: &mut Builder, values: &[Value]) -> YieldOp {
        YieldOp(OpState::of::<Self>().operands(values).build(b))
    }
}

impl IfOp {
    /// Two branches, each of which returns the values to yield.
    pub fn build<'c>(
        b: &mut Builder<'_, 'c>,
        condition: Value,
        then: impl FnOnce(&mut Builder<'_, 'c>) -> Values,
        otherwise: impl FnOnce(&mut Builder<'_, 'c>) -> Values,
    ) -> IfOp {
        let (then, types) = build_branch(b, then);
        let (otherwise, _) = build_branch(b, otherwise);
        IfOp(OpState::of::<Self>().operand(condition).results(&types).region(then).region(otherwise).build(b))
    }

    /// One branch, with no results.
    pub fn build_then<'c>(
        b: &mut Builder<'_, 'c>,
        condition: Value,
        then: impl FnOnce(&mut Builder<'_, 'c>),
    ) -> IfOp {
        let then = b.region(&[], |b, _| {
            then(b);
            build_empty_yield(b);
        });
        let otherwise = b.create_region();
        IfOp(OpState::of::<Self>().operand(condition).region(then).region(otherwise).build(b))
    }
}

/// A region that yields what `fill` returns, and the types of those values.
fn build_branch<'c>(
    b: &mut Builder<'_, 'c>,
    fill: impl FnOnce(&mut Builder<'_, 'c>) -> Values,
) -> (Region, Types) {
    let mut types = Types::new();
    let region = b.region(&[], |b, _| {
        let values = fill(b);
        types.extend(b.types(&values));
        YieldOp::build(b, &values);
    });
    (region, types)
}

pub(crate) fn build_empty_yield(b: &mut Builder) {
    YieldOp::build(b, &[]);
}

fn get_branch_edges(ir: &Module, op: Op) -> Edges {
    let operands = ir.operands(op).len();
    let mut edges = Edges::new();
    for (position, &region) in ir.regions(op).iter().enumerate() {
        match ir.entry_block(region) {
            Some(_) => {
                edges.push(Edge::enter(operands, position, 0));
                edges.push(Edge::leave(position, 0));
            }
            None => edges.push(Edge::skip(operands)),
        }
    }
    edges
}

fn parse_cases<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let mut cases = Shape::new();
    while parser.eat_keyword("case") {
        cases.push(parser.parse_integer()?);
        let region = parser.parse_region(parsed)?;
        let ir = parser.ir();
        if !ir.exits(region).any(|exit| ir.is::<YieldOp>(exit)) {
            return Err(parsed.error("requires each case to end in 'scf.yield'"));
        }
    }
    parser.expect_keyword("default")?;
    parser.parse_region(parsed)?;
    parsed.regions.rotate_right(1);
    parsed.set_property("cases", parser.ctx().i64_array(&cases));
    Ok(())
}

fn print_cases(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let switch = IndexSwitchOp(op);
    printer.trim_space();
    for (&case, &region) in switch.cases(ir).iter().zip(switch.case_regions(ir)) {
        printer.print_newline(0);
        printer.print_str("case ");
        printer.print_int(case);
        printer.print_str(" ");
        printer.print_region_with_terminator(region);
    }
    printer.print_newline(0);
    printer.print_str("default ");
    printer.print_region(ir.regions(op)[0]);
}

fn verify_cases(ir: &Module, op: Op) -> Result {
    let mut cases = Shape::from(IndexSwitchOp(op).cases(ir));
    ensure!(ir, op, cases.len() + 1 == ir.regions(op).len(), "requires one region for each case");
    cases.sort_unstable();
    match cases.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(ir.error(op, format_args!("has the duplicate case {}", pair[0]))),
        None => Ok(()),
    }
}
