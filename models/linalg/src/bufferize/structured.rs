//! The facts of a structured op, derived from its indexing maps and its body.

use std::iter::repeat_n;

use smallvec::SmallVec;
use tenure_core::{BufferizableOpInterface, Buffers, Facts, Usage};
use tenure_ir::{AffineMap, Builder, Module, Op, Result, Value};
use tenure_linalg::{CopyOp, Structured, YieldOp};

pub(super) fn describe(ir: &Module, op: Op, facts: &mut Facts) {
    let Some(structured) = Structured::of(ir, op) else { return };
    if ir.results(op).is_empty() {
        return;
    }
    let operands = ir.operands(op);
    let input_count = structured.input_count(ir);
    let maps = structured.operand_maps(ir);
    // The map of the first init, if the loops visit each of its elements once.
    let mut elementwise_map = None;
    for (index, &element) in ir.arguments(structured.body(ir)).iter().enumerate() {
        let mut is_read = ir.is_used(element);
        if index >= input_count {
            facts.updates(index, index - input_count);
            let map = maps.get(index);
            let is_reduction = is_read && map.results.len() < map.dims as usize;
            let coverage = if is_reduction {
                Coverage::Unknown
            } else {
                get_coverage(ir, structured, map, operands[index])
            };
            if index == input_count && coverage == Coverage::Once {
                elementwise_map = Some(map);
            }
            // An element that no iteration writes keeps its old value.
            is_read |= coverage == Coverage::Unknown;
        }
        if !is_read {
            facts.operand(index).without_read();
        }
    }
    let Some(init_map) = elementwise_map else { return };
    for (index, &operand) in operands.iter().enumerate() {
        if index == input_count
            || is_same_access(ir, [operand, operands[input_count]], [maps.get(index), init_map])
        {
            facts.operand(index).elementwise();
        }
    }
}

/// `linalg.copy`, which is erased if its source was computed in its destination.
pub(super) struct StructuredCopy;

impl BufferizableOpInterface for StructuredCopy {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        describe(ir, op, facts);
        let body = CopyOp(op).body(ir);
        let has_no_cast = ir
            .first_op(body)
            .is_some_and(|first| ir.is::<YieldOp>(first) && ir.operands(first) == &ir.arguments(body)[..1]);
        if has_no_cast
            && facts.operands[0].usage.contains(Usage::ELEMENTWISE)
            && ir.is_tensor(ir.operand(op, 0))
        {
            facts.operand(1).copied_from(0);
        }
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        if buffers.is_already_in_place(op) {
            let destination = b.operand(op, 1);
            return buffers.replace(b, op, &[destination]);
        }
        buffers.drop_destination_results(b, op)
    }
}

/// How often the loops visit each element of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Coverage {
    Once,
    AtLeastOnce,
    Unknown,
}

fn get_coverage(ir: &Module, structured: Structured, map: &AffineMap, init: Value) -> Coverage {
    if map.is_identity() {
        return Coverage::Once;
    }
    let mut is_loop_used = SmallVec::<bool, 16>::from_iter(repeat_n(false, map.dims as usize));
    for (index, &size) in map.results.iter().zip(ir.shape(init)) {
        let covers_dim = match index.as_dim() {
            Some(dim) => !std::mem::replace(&mut is_loop_used[dim as usize], true),
            None => size == 1 && index.as_constant() == Some(0),
        };
        if !covers_dim {
            return Coverage::Unknown;
        }
    }
    let mut coverage = Coverage::Once;
    for ((operand, dim), is_used) in structured.loop_bounds(ir).into_iter().zip(is_loop_used) {
        if is_used {
            continue;
        }
        match ir.shape(ir.operand(structured.op, operand))[dim] {
            1 => {}
            2.. => coverage = Coverage::AtLeastOnce,
            // The trip count is zero, or dynamic and possibly zero.
            _ => return Coverage::Unknown,
        }
    }
    coverage
}

/// Whether two operands have one shape, and their maps give the same indices in every iteration.
fn is_same_access(ir: &Module, operands: [Value; 2], maps: [&AffineMap; 2]) -> bool {
    if std::ptr::eq(maps[0], maps[1]) && ir.ty(operands[0]) == ir.ty(operands[1]) {
        return true;
    }
    let shape = ir.shape(operands[0]);
    if maps[0].results.len() != maps[1].results.len() || !shape.iter().eq(ir.shape(operands[1])) {
        return false;
    }
    let index_pairs = maps[0].results.iter().zip(&maps[1].results);
    index_pairs.zip(shape).all(|((first, second), &size)| size == 1 || first == second)
}
