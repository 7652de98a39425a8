//! The `affine` dialect.

use tenure::dialects::affine::{ApplyOp, ForOp, IfOp, LoadOp, MaxOp, MinOp, StoreOp};
use tenure_core::RegistryBuilder;
use tenure_ir::{AffineMap, Shape, Value};

use super::add_model;
use super::scf::{InductionRange, run_counted_loop, run_selected_region};
use crate::{Datum, FaultKind, Machine, Result};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, |m, op: ApplyOp| {
        let results = apply_map(m, op.map(m.ir()), op.operands(m.ir()))?;
        m.set_result(op.0, results[0])
    });
    add_model(registry, |m, op: MinOp| {
        m.set_result(op.0, reduce_map(m, op.map(m.ir()), op.operands(m.ir()), i64::min)?)
    });
    add_model(registry, |m, op: MaxOp| {
        m.set_result(op.0, reduce_map(m, op.map(m.ir()), op.operands(m.ir()), i64::max)?)
    });
    add_model(registry, evaluate_load);
    add_model(registry, evaluate_store);
    add_model(registry, evaluate_for);
    add_model(registry, evaluate_if);
}

fn evaluate_load(m: &mut Machine, op: LoadOp) -> Result {
    let ir = m.ir();
    let buffer = m.view(op.memref(ir))?;
    let point = apply_map(m, op.map(ir), op.indices(ir))?;
    let bits = m.load(&buffer, &point)?;
    m.set_result(op.0, Datum::Scalar(bits))
}

fn evaluate_store(m: &mut Machine, op: StoreOp) -> Result {
    let ir = m.ir();
    let buffer = m.view(op.memref(ir))?;
    let point = apply_map(m, op.map(ir), op.indices(ir))?;
    m.store(&buffer, &point, m.bits(op.value(ir))?)
}

fn evaluate_for(m: &mut Machine, op: ForOp) -> Result {
    let ir = m.ir();
    let lower = reduce_map(m, op.lower_bound_map(ir), op.lower_bound_operands(ir), i64::max)?;
    let upper = reduce_map(m, op.upper_bound_map(ir), op.upper_bound_operands(ir), i64::min)?;
    let range = InductionRange::new(lower, upper, op.step(ir))?;
    run_counted_loop(m, op.0, op.body(ir), range, m.get_all(op.inits(ir))?)
}

fn evaluate_if(m: &mut Machine, op: IfOp) -> Result {
    let set = op.condition(m.ir()).ok_or(FaultKind::Unsupported)?;
    let inputs = m.indices(op.operands(m.ir()))?;
    let (dims, symbols) = inputs.split_at(set.dims as usize);
    let is_in_set = set.contains(dims, symbols).ok_or(FaultKind::Undefined)?;
    run_selected_region(m, op.0, usize::from(!is_in_set))
}

fn apply_map(m: &Machine, map: Option<&AffineMap>, operands: &[Value]) -> Result<Shape> {
    let map = map.ok_or(FaultKind::Unsupported)?;
    let inputs = m.indices(operands)?;
    let (dims, symbols) = inputs.split_at(map.dims as usize);
    Ok(map.evaluate(dims, symbols).ok_or(FaultKind::Undefined)?)
}

/// Applies `map`, and reduces its results with `combine`.
fn reduce_map(
    m: &Machine,
    map: Option<&AffineMap>,
    operands: &[Value],
    combine: fn(i64, i64) -> i64,
) -> Result<i64> {
    Ok(apply_map(m, map, operands)?.into_iter().reduce(combine).ok_or(FaultKind::Undefined)?)
}
