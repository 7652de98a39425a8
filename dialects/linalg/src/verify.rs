//! The rules that every structured op obeys.

use std::iter::repeat_n;

use smallvec::SmallVec;
use tenure_ir::{AffineMap, DYNAMIC, Module, Op, Result, Value, ensure};

use crate::body::element_type;
use crate::structured::{get_sizes, loop_bounds};
use crate::{Structured, YieldOp};

/// Verifies the operands, the maps and the body. An op's own properties must have been checked before.
pub(crate) fn verify_structured(ir: &Module, op: Op) -> Result {
    let Some(view) = Structured::of(ir, op) else { return Ok(()) };
    if let Some(count) = view.structure.body.operand_count() {
        let is_valid = ir.operands(op).len() == count && view.inits(ir).len() == 1;
        ensure!(ir, op, is_valid, "requires {} inputs and one init", count - 1);
    }
    verify_destinations(ir, op, view.inits(ir))?;
    let maps = view.indexing_maps(ir);
    verify_ranks(ir, op, &maps)?;
    verify_bounds(ir, op, &maps)?;
    verify_body(ir, view)
}

/// Verifies that the op is on tensors or on memrefs alone, with a result for each tensor among `inits`.
pub(crate) fn verify_destinations(ir: &Module, op: Op, inits: &[Value]) -> Result {
    let operands = || ir.operands(op).iter();
    let on_tensors = operands().any(|&value| ir.is_tensor(value));
    let on_memrefs = operands().any(|&value| ir.is_memref(value));
    ensure!(ir, op, on_tensors != on_memrefs || operands().len() == 0, "requires either tensors or memrefs");
    let is_valid = ir.types(ir.results(op)).eq(ir.types(if on_tensors { inits } else { &[] }));
    ensure!(ir, op, is_valid, "requires one result for each tensor that it writes, of that tensor's type");
    Ok(())
}

fn verify_ranks(ir: &Module, op: Op, maps: &[&AffineMap]) -> Result {
    let ctx = ir.ctx();
    let operands = ir.operands(op);
    let count = maps.len();
    let expected = operands.len();
    ensure!(ir, op, count == expected, "has {count} indexing maps for {expected} operands");
    for (index, (map, &operand)) in maps.iter().zip(operands).enumerate() {
        let rank = get_sizes(ir, operand).len();
        let ty = ir.ty(operand);
        let ranked = rank > 0 || ty.element(ctx).is_none() || ty.rank(ctx).is_some();
        ensure!(ir, op, ranked, "requires operand #{index} to be ranked");
        ensure!(ir, op, map.symbols == 0, "cannot have symbols in indexing map #{index}");
        ensure!(ir, op, map.dims == maps[0].dims, "requires all indexing maps to have the same loops");
        let indices = map.results.len();
        ensure!(ir, op, indices == rank, "has {indices} indices for operand #{index}, whose rank is {rank}");
    }
    Ok(())
}

/// Verifies that every loop has a trip count and, if all are known, that the loops stay within the operands.
fn verify_bounds(ir: &Module, op: Op, maps: &[&AffineMap]) -> Result {
    let shapes: SmallVec<&[i64], 4> = ir.operands(op).iter().map(|&value| get_sizes(ir, value)).collect();
    let mut last = SmallVec::<i64, 8>::new();
    let mut is_static = true;
    for (dim, bound) in loop_bounds(maps).into_iter().enumerate() {
        let Some((operand, position)) = bound else {
            return Err(ir.error(op, format_args!("has no operand that gives the size of loop d{dim}")));
        };
        is_static &= shapes[operand][position] != DYNAMIC;
        last.push(shapes[operand][position].saturating_sub(1));
    }
    if !is_static {
        return Ok(());
    }
    let first = SmallVec::<i64, 8>::from_iter(repeat_n(0, last.len()));
    for (operand, (map, shape)) in maps.iter().zip(shapes).enumerate() {
        for (position, (index, &size)) in map.results.iter().zip(shape).enumerate() {
            let is_valid = match index.as_dim() {
                _ if size == DYNAMIC || size == 0 => true,
                Some(dim) => last[dim as usize] == size - 1,
                None => [&first, &last]
                    .iter()
                    .all(|point| index.evaluate(point, &[]).is_some_and(|index| (0..size).contains(&index))),
            };
            ensure!(
                ir,
                op,
                is_valid,
                "has loop ranges that do not match dimension {position} of operand #{operand}"
            );
        }
    }
    Ok(())
}

fn verify_body(ir: &Module, view: Structured) -> Result {
    let op = view.op;
    let block = view.body(ir);
    let elements = |values| ir.types(values).map(|ty| element_type(ir.ctx(), ty));
    let is_valid = ir.types(ir.arguments(block)).eq(elements(ir.operands(op)));
    ensure!(ir, op, is_valid, "requires a block argument for each operand, of its element type");
    let Some(last) = ir.last_op(block).filter(|&last| ir.is::<YieldOp>(last)) else {
        return Err(ir.error(op, "must end in 'linalg.yield'"));
    };
    let is_valid = ir.types(ir.operands(last)).eq(elements(view.inits(ir)));
    ensure!(ir, last, is_valid, "requires an operand for each init of its parent, of its element type");
    Ok(())
}

/// Whether the entries are distinct dimensions of something of this rank.
pub(crate) fn are_distinct_dims(entries: &[i64], rank: usize) -> bool {
    let mut seen = SmallVec::<bool, 16>::from_iter(repeat_n(false, rank));
    entries.iter().all(|&dim| {
        let slot = usize::try_from(dim).ok().and_then(|dim| seen.get_mut(dim));
        slot.is_some_and(|seen| !std::mem::replace(seen, true))
    })
}
