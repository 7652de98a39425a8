//! MLIR's `cf` dialect: jumps between blocks, and assertions.

mod switch;

pub use switch::SwitchOp;
use tenure_ir::def::{Branch, Effect, Ranges};
use tenure_ir::{Block, Builder, Module, Op, OpState, Result, Value, ensure};

tenure_ir::dialect!("cf", ops: [OPS, switch::OPS]);

tenure_ir::properties! {
    /// How likely each successor is, written `[9, 1]`.
    pub Weights<'c>: &'c [i32] = "an array<i32>", get |ctx, attr| attr.as_i32_array(ctx), or &[], {
        fn parse(parser: &mut tenure_ir::text::Parser) -> Result<tenure_ir::Attr> {
            let mut weights = Vec::new();
            parser.parse_delimited("[", "]", |parser| {
                let weight = i32::try_from(parser.parse_integer()?);
                weights.push(weight.map_err(|_| parser.error("a weight must fit in 32 bits"))?);
                Ok(())
            })?;
            Ok(parser.ctx().i32_array(&weights))
        }

        fn print(printer: &mut tenure_ir::text::Printer, attr: tenure_ir::Attr) {
            let weights = Self::decode(printer.ctx(), Some(attr));
            printer.print_delimited("[", "]", weights, |printer, &weight| printer.print_int(weight.into()));
        }
    }
}

tenure_ir::ops! {
    /// Stops the program with a message unless a condition holds.
    AssertOp = "cf.assert" {
        operands { condition: One = BOOL }
        properties { msg: Str }
        format: "$condition, $msg @attrs",
        effects: Effect::writes_outside,
    }

    /// Branches to a block.
    BranchOp = "cf.br" {
        operands { operands: Many = ANY }
        successors { dest: One }
        traits: TERMINATOR | PURE,
        format: "$dest{($operands : #operands)} @attrs",
        branch: Branch {
            forwarded: |ir, op| Ranges::from_iter([ir.operand_range(op, 0)]),
            set_forwarded: |ir, op, lists| ir.set_operand_group(op, 0, &lists[0]),
        },
    }

    /// Branches to one of two blocks.
    CondBranchOp = "cf.cond_br" {
        operands { condition: One = BOOL, true_operands: Many = ANY, false_operands: Many = ANY }
        properties { branch_weights: Option<Weights> }
        successors { true_dest: One, false_dest: One }
        traits: TERMINATOR | PURE,
        format: "$condition{ weights($branch_weights)}, $true_dest{($true_operands : #true_operands)}, \
                 $false_dest{($false_operands : #false_operands)} @attrs",
        branch: Branch {
            forwarded: |ir, op| Ranges::from([1, 2].map(|group: usize| ir.operand_range(op, group))),
            set_forwarded: |ir, op, lists| {
                ir.set_operand_group(op, 1, &lists[0]);
                ir.set_operand_group(op, 2, &lists[1]);
            },
        },
        verify: verify_weights,
    }
}

impl AssertOp {
    /// Stops with `message` unless `condition` holds.
    pub fn build(b: &mut Builder, condition: Value, message: &str) -> AssertOp {
        AssertOp(
            OpState::of::<Self>().operand(condition).property("msg", b.ctx().string_attr(message)).build(b),
        )
    }
}

impl BranchOp {
    /// Branches to `dest` with `operands`.
    pub fn build(b: &mut Builder, dest: Block, operands: &[Value]) -> BranchOp {
        BranchOp(OpState::of::<Self>().operands(operands).successor(dest).build(b))
    }
}

impl CondBranchOp {
    /// Branches to the first block if `condition` holds and else to the second, each with its operands.
    pub fn build(b: &mut Builder, condition: Value, targets: [(Block, &[Value]); 2]) -> CondBranchOp {
        let mut state = OpState::of::<Self>();
        state.operand(condition);
        for (dest, operands) in targets {
            state.successor(dest).operands(operands);
        }
        CondBranchOp(state.build(b))
    }
}

fn verify_weights(ir: &Module, op: Op) -> Result {
    let weights = CondBranchOp(op).branch_weights(ir).unwrap_or_default();
    ensure!(ir, op, matches!(weights.len(), 0 | 2), "requires one weight for each successor");
    ensure!(ir, op, weights != [0, 0], "requires a weight that is not zero");
    Ok(())
}
