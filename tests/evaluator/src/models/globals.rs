//! The globals of `memref` and `ml_program`. Each is initialized on first use.

use tenure::dialects::{memref, ml_program};
use tenure_core::RegistryBuilder;
use tenure_ir::{Attr, Op};

use super::add_model;
use crate::{FaultKind, Machine, Result, Storage};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, evaluate_get_global);
    add_model(registry, |m, ml_program::GlobalLoadOp(op)| evaluate_global_load(m, op));
    add_model(registry, |m, ml_program::GlobalLoadConstOp(op)| evaluate_global_load(m, op));
    add_model(registry, evaluate_global_store);
}

fn evaluate_get_global(m: &mut Machine, memref::GetGlobalOp(op): memref::GetGlobalOp) -> Result {
    let ir = m.ir();
    let global = memref::GlobalOp(resolve_symbol(m, op, "name")?);
    let storage = if global.constant(ir) { Storage::Constant } else { Storage::Borrowed };
    set_result_to_global(m, op, global.0, storage, global.initial_value(ir))
}

fn evaluate_global_load(m: &mut Machine, op: Op) -> Result {
    let global = ml_program::GlobalOp(resolve_symbol(m, op, "global")?);
    set_result_to_global(m, op, global.0, Storage::Value, global.value(m.ir()))
}

fn evaluate_global_store(m: &mut Machine, op: ml_program::GlobalStoreOp) -> Result {
    let global = resolve_symbol(m, op.0, "global")?;
    let value = m.get(op.value(m.ir()))?.clone();
    m.globals.insert(global, value);
    Ok(())
}

/// Returns the op that the symbol reference in `property` of `user` refers to.
fn resolve_symbol(m: &mut Machine, user: Op, property: &str) -> Result<Op> {
    let ir = m.ir();
    let reference = ir.property(user, property).ok_or(FaultKind::Unsupported)?;
    let name = reference.as_symbol(ir.ctx()).ok_or(FaultKind::Unsupported)?;
    Ok(m.symbols.resolve(ir, user, &ir.ctx()[name]).ok_or(FaultKind::Unsupported)?)
}

fn set_result_to_global(
    m: &mut Machine,
    op: Op,
    global: Op,
    storage: Storage,
    initial_value: Option<Attr>,
) -> Result {
    if !m.globals.contains_key(&global) {
        let view = match initial_value {
            Some(elements) if elements != Attr::UNIT => m.allocate_constant(storage, elements)?,
            _ => m.allocate_for(storage, m.ir().result(op, 0), &[])?,
        };
        m.globals.insert(global, view.into());
    }
    m.set_result(op, m.globals[&global].clone())
}
