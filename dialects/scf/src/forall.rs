//! The parallel loop whose iterations write parts of shared tensors.

use std::iter::repeat_n;

use tenure_ir::def::Named;
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{
    Builder, Mixed, MixedList, Module, Op, OpState, Result, Shape, Type, Types, Value, ValueDef, ensure,
};

use crate::syntax::{parse_carried, parse_indices, print_carried, print_indices};

/// For the lower bounds, the upper bounds and the steps: the operand group and the property.
const BOUNDS: [(&str, &str); 3] = [
    ("dynamic_lower_bounds", "staticLowerBound"),
    ("dynamic_upper_bounds", "staticUpperBound"),
    ("dynamic_steps", "staticStep"),
];

tenure_ir::ops! {
    /// Runs its body for each point of a grid, in any order.
    ForallOp = "scf.forall" {
        operands {
            dynamic_lower_bounds: Many = INDEX,
            dynamic_upper_bounds: Many = INDEX,
            dynamic_steps: Many = INDEX,
            outputs: Many = RANKED_TENSOR,
        }
        results { results: Many = ANY }
        properties {
            static_lower_bounds as "staticLowerBound": I64Array,
            static_upper_bounds as "staticUpperBound": I64Array,
            static_steps as "staticStep": I64Array,
            mapping: Option<Array>,
        }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS | ALLOCATION_SCOPE | PARALLEL,
        format: "@header $body @attrs",
        directives: &[Directive {
            name: "header",
            covers: &["staticLowerBound", "staticUpperBound", "staticStep"],
            parse: parse_header,
            print: print_header,
        }],
        terminator: "scf.forall.in_parallel",
        implicit_terminator: build_empty_terminator,
        verify: verify_forall,
    }

    /// Ends the body of a `forall` with the ops that write its shared outputs. Each of those has no results,
    /// and names what it writes in an operand group called `dest`.
    InParallelOp = "scf.forall.in_parallel" {
        regions { body: OneBlock }
        traits: TERMINATOR | PURE | NO_TERMINATOR | GRAPH_REGIONS,
        format: "@body @attrs",
        directives: &[tenure_ir::builtin::BLOCK_BODY],
        parents: &["scf.forall"],
        verify: verify_in_parallel,
    }
}

impl ForallOp {
    /// A loop with no outputs, whose body `fill` builds from the induction variables.
    pub fn build<'c>(
        b: &mut Builder<'_, 'c>,
        bounds: [&[Mixed]; 3],
        fill: impl FnOnce(&mut Builder<'_, 'c>, &[Value]),
    ) -> ForallOp {
        let body =
            b.region(&Types::from_iter(repeat_n(Type::INDEX, bounds[0].len())), |b, induction_variables| {
                fill(b, induction_variables);
                build_empty_terminator(b);
            });
        let mut state = OpState::of::<Self>();
        for (list, (_, property)) in bounds.into_iter().zip(BOUNDS) {
            state.mixed_list(b.ctx(), property, list);
        }
        ForallOp(state.region(body).build(b))
    }

    /// The number of induction variables.
    pub fn rank(self, ir: &Module) -> usize {
        self.static_upper_bounds(ir).len()
    }

    /// The lower bounds, the upper bounds and the steps.
    pub fn bounds(self, ir: &Module) -> [MixedList; 3] {
        BOUNDS.map(|(group, property)| ir.mixed_list(self.0, group, property))
    }

    /// The induction variables.
    pub fn induction_variables<'a>(self, ir: &'a Module) -> &'a [Value] {
        &ir.arguments(self.body(ir))[..self.rank(ir)]
    }

    /// The block arguments of the shared outputs.
    pub fn shared_outs<'a>(self, ir: &'a Module) -> &'a [Value] {
        &ir.arguments(self.body(ir))[self.rank(ir)..]
    }

    /// The op that ends the body.
    pub fn terminator(self, ir: &Module) -> InParallelOp {
        InParallelOp(ir.last_op(self.body(ir)).expect("a body ends in a terminator"))
    }
}

fn build_empty_terminator(b: &mut Builder) {
    let body = b.region(&[], |_, _| {});
    OpState::of::<InParallelOp>().region(body).build(b);
}

fn parse_header<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    parse_indices(parser, parsed)?;
    let list = |parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>, (group, property): (&str, &str)| {
        let statics = parser.parse_mixed_list("(", ")", parsed.operands(group))?;
        parsed.set_property(property, statics);
        Result::Ok(())
    };
    let [lower, upper, steps] = BOUNDS;
    if parser.eat_keyword("in") {
        list(parser, parsed, upper)?;
        for (property, value) in [(lower.1, 0), (steps.1, 1)] {
            parsed.set_property(
                property,
                parser.ctx().i64_array(&Shape::from_iter(repeat_n(value, parsed.arguments.len()))),
            );
        }
    } else {
        parser.expect("=")?;
        list(parser, parsed, lower)?;
        parser.expect_keyword("to")?;
        list(parser, parsed, upper)?;
        parser.expect_keyword("step")?;
        list(parser, parsed, steps)?;
    }
    parse_carried(parser, parsed, "shared_outs", "outputs")
}

fn print_header(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let view = ForallOp(op);
    let [lower, upper, steps] = view.bounds(ir);
    let all_equal = |list: &[Mixed], value| list.iter().all(|&entry| entry == Mixed::Static(value));
    print_indices(printer, view.induction_variables(ir));
    if all_equal(&lower, 0) && all_equal(&steps, 1) {
        printer.print_mixed_list(" in (", ") ", &upper);
    } else {
        printer.print_mixed_list(" = (", ")", &lower);
        printer.print_mixed_list(" to (", ")", &upper);
        printer.print_mixed_list(" step (", ") ", &steps);
    }
    print_carried(printer, op, "shared_outs", view.shared_outs(ir), view.outputs(ir));
}

fn verify_forall(ir: &Module, op: Op) -> Result {
    let view = ForallOp(op);
    let rank = ForallOp(op).rank(ir);
    for (group, property) in BOUNDS {
        ir.verify_mixed_list(op, group, property)?;
    }
    let is_valid = view.static_lower_bounds(ir).len() == rank && view.static_steps(ir).len() == rank;
    ensure!(ir, op, is_valid, "requires as many lower bounds and steps as upper bounds");
    let outputs = view.outputs(ir);
    ir.verify_passed_types(op, outputs, ir.types(ir.results(op)))?;
    let expected = std::iter::repeat_n(Type::INDEX, rank).chain(ir.types(outputs));
    let is_valid = ir.types(ir.arguments(view.body(ir))).eq(expected);
    ensure!(ir, op, is_valid, "requires its body to take {rank} indices and then its outputs");

    let mapping = view.mapping(ir).unwrap_or_default();
    let texts = || mapping.iter().map(|entry| entry.as_dialect(ir.ctx()));
    ensure!(
        ir,
        op,
        texts().all(|text| text.is_some_and(may_be_device_mapping)),
        "requires its mapping to list processors"
    );
    let processors = texts().flatten().filter(|text| !text.starts_with("gpu.mask<")).count();
    ensure!(
        ir,
        op,
        mapping.is_empty() || processors == rank,
        "requires its mapping to have {rank} processors"
    );
    Ok(())
}

/// Attributes of dialects other than `gpu` are opaque, so they are accepted.
fn may_be_device_mapping(attribute: &str) -> bool {
    let kinds = ["block<", "warpgroup<", "warp<", "thread<", "lane<", "mask<", "memory_space<"];
    attribute.strip_prefix("gpu.").is_none_or(|rest| kinds.iter().any(|kind| rest.starts_with(kind)))
}

fn verify_in_parallel(ir: &Module, op: Op) -> Result {
    let body = InParallelOp(op).body(ir);
    let Some(forall) = ir.parent_op(op).map(ForallOp) else { return Ok(()) };
    ensure!(ir, op, ir.arguments(body).is_empty(), "cannot have block arguments");
    let is_shared = |&value: &Value| {
        matches!(ir.value_def(value), ValueDef::Argument(block, _) if block == forall.body(ir))
            && ir.position(value) >= forall.rank(ir)
    };
    for write in ir.ops(body) {
        let group = ir.def(write).operands.position_of("dest");
        let is_valid = ir.results(write).is_empty()
            && group.is_some_and(|group| ir.operand_group(write, group).iter().all(is_shared));
        ensure!(ir, write, is_valid, "is within 'scf.forall.in_parallel', so it must write a shared output");
    }
    Ok(())
}
