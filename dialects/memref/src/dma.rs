//! Asynchronous DMA transfers.

use tenure_ir::def::{Effect, EffectKind};
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Module, Op, Result, Type, Value, ensure};

tenure_ir::ops! {
    /// Starts a transfer. Its operands are a source, a target, a count, a tag and perhaps a stride with a
    /// count per stride; each of the three memrefs is followed by its indices.
    DmaStartOp = "memref.dma_start" {
        operands { operands: Many = ANY }
        format: "@transfer",
        directives: &[Directive { name: "transfer", covers: &[], parse: parse_transfer, print: print_transfer }],
        verify: |ir, op| {
            let is_valid = Transfer::of(ir, op).is_some();
            ensure!(ir, op, is_valid, "requires an indexed source and target, a count, an indexed tag, and two or no strides");
            Ok(())
        },
        effects: |ir, op, report| {
            let kinds = [EffectKind::READ, EffectKind::WRITE, EffectKind::READ | EffectKind::WRITE];
            for (access, kind) in Transfer::of(ir, op).iter().flat_map(|transfer| transfer.accesses).zip(kinds) {
                report(Effect { kind, on: Some(access[0]) });
            }
        },
    }

    /// Waits for the transfer with this tag. Its effects are unknown: it completes accesses to buffers that it does
    /// not name.
    DmaWaitOp = "memref.dma_wait" {
        operands { tag: One = RANKED_MEMREF, indices: Many = INDEX, count: One = INDEX }
        format: "$tag[$indices], $count @attrs : #tag",
        verify: |ir, op| ir.verify_indices(op, DmaWaitOp(op).tag(ir), DmaWaitOp(op).indices(ir)),
    }
}

struct Transfer<'a> {
    /// The source, the target and the tag, each as a memref and its indices.
    accesses: [&'a [Value]; 3],
    count: Value,
    strides: &'a [Value],
}

impl<'a> Transfer<'a> {
    fn of(ir: &'a Module, op: Op) -> Option<Self> {
        let are_indices = |values| ir.types(values).all(|ty| ty == Type::INDEX);
        let access = |rest: &'a [Value]| {
            let rank = ir.ty(*rest.first()?).as_memref(ir.ctx())?.shape.len();
            rest.split_at_checked(1 + rank).filter(|(access, _)| are_indices(&access[1..]))
        };
        let (source, rest) = access(ir.operands(op))?;
        let (target, rest) = access(rest)?;
        let (count, rest) = rest.split_at_checked(1)?;
        let (tag, strides) = access(rest)?;
        let is_valid = matches!(strides.len(), 0 | 2) && are_indices(count) && are_indices(strides);
        is_valid.then_some(Transfer { accesses: [source, target, tag], count: count[0], strides })
    }
}

fn parse_transfer<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let mut positions = [0; 3];
    for (access, position) in positions.iter_mut().enumerate() {
        let operands = parsed.operands(0);
        if access > 0 {
            parser.expect(",")?;
        }
        if access == 2 {
            operands.push(parser.parse_operand()?);
            parser.expect(",")?;
        }
        *position = operands.len();
        operands.push(parser.parse_operand()?);
        parser
            .parse_delimited("[", "]", |parser| parser.parse_operand().map(|index| operands.push(index)))?;
    }
    while parser.eat(",") {
        parsed.operands(0).push(parser.parse_operand()?);
    }
    parser.parse_attributes(parsed)?;
    let count = parsed.operands(0).len();
    parsed.operand_types(0).resize(count, Type::INDEX);
    for (position, separator) in positions.into_iter().zip([":", ",", ","]) {
        parser.expect(separator)?;
        parsed.operand_types(0)[position] = parser.parse_type()?;
    }
    Ok(())
}

fn print_transfer(printer: &mut OpPrinter, op: Op) {
    let Some(transfer) = Transfer::of(printer.ir(), op) else { return };
    printer.print_list(transfer.accesses.into_iter().enumerate(), |printer, (position, access)| {
        if position == 2 {
            printer.print_value(transfer.count);
            printer.print_str(", ");
        }
        printer.print_value(access[0]);
        printer.print_delimited("[", "]", &access[1..], |printer, &index| printer.print_value(index));
    });
    for &stride in transfer.strides {
        printer.print_str(", ");
        printer.print_value(stride);
    }
    printer.print_attributes(op, &[]);
    printer.print_str(" : ");
    printer.print_value_types(&transfer.accesses.map(|access| access[0]));
}
