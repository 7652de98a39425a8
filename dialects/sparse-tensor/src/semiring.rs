//! Scalar ops whose regions define the result for stored and for absent entries.

use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Attr, Module, Op, Result, Type, ensure};

tenure_ir::ops! {
    /// Combines two entries, with a region each for both, the left and the right being stored.
    BinaryOp = "sparse_tensor.binary" {
        operands { x: One = ANY, y: One = ANY }
        results { output: One = ANY }
        properties { left_identity: Flag, right_identity: Flag }
        regions { overlap: AnyBlocks, left: AnyBlocks, right: AnyBlocks }
        traits: PURE,
        format: "$x, $y : @attrs #x, #y to #output overlap = $overlap left = @left right = @right",
        directives: &[side::<1>("left"), side::<2>("right")],
        verify: verify_binary,
    }

    /// Maps an entry, with a region each for it being stored and absent.
    UnaryOp = "sparse_tensor.unary" {
        operands { x: One = ANY }
        results { output: One = ANY }
        regions { present: AnyBlocks, absent: AnyBlocks }
        traits: PURE,
        format: "$x @attrs : #x to #output present = $present absent = $absent",
        verify: |ir, op| {
            let output = [ir.ty(ir.result(op, 0))];
            verify_region(ir, op, 0, &[ir.ty(ir.operand(op, 0))], &output)?;
            verify_region(ir, op, 1, &[], &output)
        },
    }

    /// One step of a reduction, with its identity.
    ReduceOp = "sparse_tensor.reduce" {
        operands { x: One = same_as("output"), y: One = same_as("output"), identity: One = same_as("output") }
        results { output: One = ANY }
        regions { body: OneBlock }
        traits: PURE,
        format: "$x, $y, $identity @attrs : #output $body",
        verify: |ir, op| {
            let ty = ir.ty(ir.result(op, 0));
            verify_region(ir, op, 0, &[ty, ty], &[ty])
        },
    }

    /// Keeps an entry if its region yields true.
    SelectOp = "sparse_tensor.select" {
        operands { x: One = ANY }
        results { output: One = same_as("x") }
        regions { body: OneBlock }
        traits: PURE,
        format: "$x @attrs : #x $body",
        verify: |ir, op| verify_region(ir, op, 0, &[ir.ty(ir.operand(op, 0))], &[Type::I1]),
    }

    /// Ends a region of this dialect.
    YieldOp = "sparse_tensor.yield" {
        operands { values: Many = ANY }
        traits: PURE | TERMINATOR,
        format: "$values @attrs : #values",
        parents: &[
            "sparse_tensor.binary", "sparse_tensor.unary", "sparse_tensor.reduce", "sparse_tensor.select",
            "sparse_tensor.foreach", "sparse_tensor.iterate", "sparse_tensor.coiterate",
        ],
    }
}

/// The properties that replace regions 1 and 2 of `sparse_tensor.binary`.
const IDENTITIES: [&str; 2] = ["left_identity", "right_identity"];

/// `identity`, or the region at `POSITION`.
const fn side<const POSITION: usize>(name: &'static str) -> Directive {
    Directive { name, covers: &IDENTITIES, parse: parse_side::<POSITION>, print: print_side::<POSITION> }
}

fn parse_side<'s, const POSITION: usize>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    if !parser.eat_keyword("identity") {
        return parser.parse_region(parsed).map(drop);
    }
    parsed.set_property(IDENTITIES[POSITION - 1], Attr::UNIT);
    parsed.regions.push(parser.ir().create_region());
    Ok(())
}

fn print_side<const POSITION: usize>(printer: &mut OpPrinter, op: Op) {
    match printer.ir().property(op, IDENTITIES[POSITION - 1]) {
        Some(_) => printer.print_str("identity"),
        None => printer.print_region(printer.ir().regions(op)[POSITION]),
    }
}

fn verify_binary(ir: &Module, op: Op) -> Result {
    let inputs = [0, 1].map(|index| ir.ty(ir.operand(op, index)));
    let output = ir.ty(ir.result(op, 0));
    verify_region(ir, op, 0, &inputs, &[output])?;
    for (side, (input, identity)) in inputs.into_iter().zip(IDENTITIES).enumerate() {
        verify_region(ir, op, side + 1, &[input], &[output])?;
        let is_valid = ir.property(op, identity).is_none() || input == output;
        ensure!(ir, op, is_valid, "has '{identity}', so that operand must have the result's type");
    }
    Ok(())
}

/// Verifies the types that a region takes and yields, unless it is empty.
pub(crate) fn verify_region(
    ir: &Module,
    op: Op,
    position: usize,
    argument_types: &[Type],
    yield_types: &[Type],
) -> Result {
    let Some(block) = ir.entry_block(ir.regions(op)[position]) else { return Ok(()) };
    let is_valid = ir.types(ir.arguments(block)).eq(argument_types.iter().copied());
    ensure!(ir, op, is_valid, "has unexpected argument types in region #{position}");
    let end = ir.last_op(block).filter(|&end| ir.is::<YieldOp>(end));
    let is_valid = end.is_some_and(|end| ir.types(ir.operands(end)).eq(yield_types.iter().copied()));
    ensure!(
        ir,
        op,
        is_valid,
        "requires region #{position} to end in a 'sparse_tensor.yield' with the expected types"
    );
    Ok(())
}
