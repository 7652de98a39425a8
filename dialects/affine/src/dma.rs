//! Asynchronous copies. Their operands are one flat list, which the maps in their attributes divide.

use smallvec::SmallVec;
use tenure_ir::def::{Effect, EffectKind};
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{AffineMap, Module, Op, Result, Type, Value, ensure};

use crate::access::verify_subscripts;
use crate::inputs::{has_numbered_index, has_two_roles, parse_subscripts, print_subscripts};

tenure_ir::ops! {
    /// Starts to copy elements from one memref to another.
    DmaStartOp = "affine.dma_start" {
        operands { operands: Many = ANY }
        format: "@transfer",
        generic_if: |ir, op| requires_generic_form(ir, op, START),
        directives: &[Directive {
            name: "transfer",
            covers: &[],
            parse: |parser, parsed| parse_transfer(parser, parsed, START),
            print: |printer, op| print_transfer(printer, op, START),
        }],
        effects: |ir, op, report| report_effects(ir, op, START, report),
        verify: |ir, op| verify_transfer(ir, op, START, &[1, 3]),
    }

    /// Waits for the copy that has a tag. Its effects are unknown: it completes accesses to buffers that it does not name.
    DmaWaitOp = "affine.dma_wait" {
        operands { operands: Many = ANY }
        format: "@transfer",
        generic_if: |ir, op| requires_generic_form(ir, op, WAIT),
        directives: &[Directive {
            name: "transfer",
            covers: &[],
            parse: |parser, parsed| parse_transfer(parser, parsed, WAIT),
            print: |printer, op| print_transfer(printer, op, WAIT),
        }],
        verify: |ir, op| verify_transfer(ir, op, WAIT, &[1]),
    }
}

/// For each memref operand, the attribute that contains its map, and the effect on it.
type MemRefRoles = &'static [(&'static str, EffectKind)];

const TAG: (&str, EffectKind) = ("tag_map", EffectKind::READ.union(EffectKind::WRITE));
const START: MemRefRoles = &[("src_map", EffectKind::READ), ("dst_map", EffectKind::WRITE), TAG];
const WAIT: MemRefRoles = &[TAG];

struct Access<'a> {
    memref: Value,
    map: &'a AffineMap,
    indices: &'a [Value],
}

/// The op's accesses and the counts that follow them, unless maps or operands are missing.
fn split_operands<'a>(
    ir: &'a Module,
    op: Op,
    roles: MemRefRoles,
) -> Option<(SmallVec<Access<'a>, 3>, &'a [Value])> {
    let mut accesses = SmallVec::new();
    let mut operands = ir.operands(op);
    for &(name, _) in roles {
        let map = ir.attribute(op, name)?.as_affine_map(ir.ctx())?;
        let (&memref, rest) = operands.split_first()?;
        let (indices, rest) = rest.split_at_checked(map.input_count())?;
        accesses.push(Access { memref, map, indices });
        operands = rest;
    }
    Some((accesses, operands))
}

fn requires_generic_form(ir: &Module, op: Op, roles: MemRefRoles) -> bool {
    let accesses = split_operands(ir, op, roles).unwrap_or_default().0;
    has_numbered_index(ir, op) || accesses.iter().any(|access| has_two_roles(access.map, access.indices))
}

fn parse_transfer<'s>(
    parser: &mut OpParser<'_, 's>,
    parsed: &mut ParsedOp<'s>,
    roles: MemRefRoles,
) -> Result {
    let mut memrefs = SmallVec::<usize, 3>::new();
    for &(name, _) in roles {
        memrefs.push(parsed.operands(0).len());
        parsed.operands(0).push(parser.parse_operand()?);
        let map = parse_subscripts(parser, parsed.operands(0))?;
        parsed.attributes.push((parser.ctx().ident(name), map));
        parser.expect(",")?;
    }
    parser.parse_operands(parsed.operands(0))?;
    parser.eat(",");
    let count = parsed.operands(0).len();
    parsed.operand_types(0).resize(count, Type::INDEX);
    for position in memrefs {
        parser.expect(if position == 0 { ":" } else { "," })?;
        parsed.operand_types(0)[position] = parser.parse_type()?;
    }
    Ok(())
}

fn print_transfer(printer: &mut OpPrinter, op: Op, roles: MemRefRoles) {
    let ir = printer.ir();
    let (accesses, counts) = split_operands(ir, op, roles).unwrap_or_default();
    for access in &accesses {
        printer.print_value(access.memref);
        print_subscripts(printer, access.map, access.indices);
        printer.print_str(", ");
    }
    printer.print_values(counts);
    printer.print_str(" : ");
    printer.print_list(&accesses, |printer, access| printer.print_type(ir.ty(access.memref)));
}

fn report_effects(ir: &Module, op: Op, roles: MemRefRoles, report: &mut dyn FnMut(Effect)) {
    for (access, &(_, kind)) in split_operands(ir, op, roles).unwrap_or_default().0.iter().zip(roles) {
        report(Effect { kind, on: Some(access.memref) });
    }
}

fn verify_transfer(ir: &Module, op: Op, roles: MemRefRoles, allowed_counts: &[usize]) -> Result {
    let (accesses, counts) = match split_operands(ir, op, roles) {
        Some((accesses, counts)) if allowed_counts.contains(&counts.len()) => (accesses, counts),
        _ => return Err(ir.error(op, "has operands that do not match its maps")),
    };
    let are_indices = |values| ir.types(values).all(|ty| ty == Type::INDEX);
    ensure!(ir, op, are_indices(counts), "requires its counts to be of type index");
    for Access { memref, map, indices } in accesses {
        let is_valid = ir.ty(memref).as_memref(ir.ctx()).is_some() && are_indices(indices);
        ensure!(ir, op, is_valid, "requires ranked memrefs with subscripts of type index");
        verify_subscripts(ir, op, map, indices)?;
    }
    Ok(())
}
