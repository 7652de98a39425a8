//! The parallel loop whose results are reductions.

use std::iter::repeat_n;

use tenure_ir::text::Directive;
use tenure_ir::{Builder, Module, Op, OpState, Result, Type, Types, Value, ensure};

use crate::syntax::{parse_indices, print_indices};

tenure_ir::ops! {
    /// Runs its body for each point of a grid, in any order, and reduces the values of the iterations.
    ParallelOp = "scf.parallel" {
        operands { lower_bounds: Many = INDEX, upper_bounds: Many = INDEX, steps: Many = INDEX, inits: Many = ANY }
        results { results: Many = ANY }
        properties { unsigned as "unsignedCmp": Since24<Flag> }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS | ALLOCATION_SCOPE | PARALLEL,
        format: "{unsigned$unsignedCmp} @indices = ($lower_bounds) to ($upper_bounds) step ($steps) \
                 {init ($inits)} @results@init_types $body @attrs",
        directives: &[
            Directive::RESULTS,
            Directive {
                name: "indices",
                covers: &[],
                parse: parse_indices,
                print: |printer, op| print_indices(printer, ParallelOp(op).induction_variables(printer.ir())),
            },
            Directive {
                name: "init_types",
                covers: &[],
                parse: |_, parsed| {
                    *parsed.operand_types("inits") = parsed.result_types("results").clone();
                    Ok(())
                },
                print: |_, _| {},
            },
        ],
        terminator: "scf.reduce",
        implicit_terminator: build_empty_reduce,
        verify: verify_parallel,
    }

    /// Ends the body of a parallel loop, with a value and a way to combine two for each result.
    ReduceOp = "scf.reduce" {
        operands { operands: Many = ANY }
        regions { reductions: ManyOneBlock }
        traits: TERMINATOR | RECURSIVE_EFFECTS,
        format: "@no_space{($operands : #operands)} {$reductions} @attrs",
        directives: &[Directive { name: "no_space", covers: &[], parse: |_, _| Ok(()), print: |printer, _| printer.trim_space() }],
        parents: &["scf.parallel"],
        terminator: "scf.reduce.return",
        verify: verify_reduce,
    }

    /// Gives the combination of two values.
    ReduceReturnOp = "scf.reduce.return" {
        operands { value: One = ANY }
        traits: TERMINATOR | PURE,
        format: "$value @attrs : #value",
        parents: &["scf.reduce"],
    }
}

impl ParallelOp {
    /// A loop with no results, whose body `fill` builds from the induction variables.
    pub fn build<'c>(
        b: &mut Builder<'_, 'c>,
        [lower, upper, steps]: [&[Value]; 3],
        fill: impl FnOnce(&mut Builder<'_, 'c>, &[Value]),
    ) -> ParallelOp {
        let body =
            b.region(&Types::from_iter(repeat_n(Type::INDEX, steps.len())), |b, induction_variables| {
                fill(b, induction_variables);
                build_empty_reduce(b);
            });
        ParallelOp(
            OpState::of::<Self>().operands(lower).operands(upper).operands(steps).region(body).build(b),
        )
    }

    /// The induction variables.
    pub fn induction_variables<'a>(self, ir: &'a Module) -> &'a [Value] {
        ir.arguments(self.body(ir))
    }
}

fn build_empty_reduce(b: &mut Builder) {
    OpState::of::<ReduceOp>().build(b);
}

fn verify_parallel(ir: &Module, op: Op) -> Result {
    let view = ParallelOp(op);
    let induction_variables = view.induction_variables(ir);
    let steps = view.steps(ir);
    ensure!(ir, op, !steps.is_empty(), "requires a dimension");
    let is_valid = [view.lower_bounds(ir), view.upper_bounds(ir), induction_variables]
        .iter()
        .all(|list| list.len() == steps.len());
    ensure!(ir, op, is_valid, "requires as many induction variables and bounds as steps");
    ensure!(
        ir,
        op,
        ir.types(induction_variables).all(|ty| ty == Type::INDEX),
        "requires its induction variables to be indices"
    );
    let has_positive_steps = steps.iter().all(|&step| ir.constant_int(step).is_none_or(|step| step > 0));
    ensure!(ir, op, has_positive_steps, "requires its steps to be positive");
    let results = ir.types(ir.results(op));
    ir.verify_passed_types(op, view.inits(ir), results.clone())?;
    for reduce in ir.exits(ir.regions(op)[0]) {
        ir.verify_passed_types(reduce, ir.operands(reduce), results.clone())?;
    }
    Ok(())
}

fn verify_reduce(ir: &Module, op: Op) -> Result {
    ensure!(ir, op, ir.regions(op).len() == ir.operands(op).len(), "requires one region for each operand");
    for (&region, ty) in ir.regions(op).iter().zip(ir.types(ir.operands(op))) {
        let is_valid = ir.types(ir.arguments(ir.blocks(region)[0])).eq([ty, ty]);
        ensure!(ir, op, is_valid, "requires a region with two arguments of type {}", ty.display(ir.ctx()));
        for exit in ir.exits(region) {
            ir.verify_passed_types(exit, ir.operands(exit), std::iter::once(ty))?;
        }
    }
    Ok(())
}
