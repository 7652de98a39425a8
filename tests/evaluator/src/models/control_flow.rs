//! The `func` and `cf` dialects.

use tenure::dialects::cf::{AssertOp, BranchOp, CondBranchOp, SwitchOp};
use tenure::dialects::func::CallOp;
use tenure_core::RegistryBuilder;
use tenure_ir::Op;

use super::add_model;
use crate::{FaultKind, Format, Machine, Result, View, require};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, evaluate_call);
    add_model(registry, |m, op: AssertOp| require(m.is_true(op.condition(m.ir()))?, FaultKind::Undefined));
    add_model(registry, |m, _: BranchOp| m.jump(0));
    add_model(registry, |m, op: CondBranchOp| m.jump(usize::from(!m.is_true(op.condition(m.ir()))?)));
    add_model(registry, evaluate_switch);
}

fn evaluate_call(m: &mut Machine, CallOp(op): CallOp) -> Result {
    let ir = m.ir();
    let callee = m.symbols.callee(ir, op).ok_or(FaultKind::Unsupported)?;
    if ir.function_entry(callee).is_none() && ir.symbol_name(callee) == Some("memcpy") {
        return call_memcpy(m, op);
    }
    let results = m.call(callee, m.get_all(ir.operands(op))?)?;
    m.set_results(op, results)
}

/// The C library's `memcpy`, with pointers as `index` values. It lets a program use the address of a buffer.
fn call_memcpy(m: &mut Machine, call: Op) -> Result {
    let [target_address, source_address, byte_count] = m.indices(m.ir().operands(call))?[..] else {
        return Err(FaultKind::Unsupported.into());
    };
    let view_bytes = |address: i64| -> Result<View> {
        let (allocation, offset) = m.heap.resolve_address(address as usize)?;
        Ok(View::new(allocation, offset, Format::Integer(8), &[byte_count]))
    };
    let source = view_bytes(source_address)?;
    let target = view_bytes(target_address)?;
    m.copy(&source, &target)?;
    m.set_results(call, [target_address.into()])
}

fn evaluate_switch(m: &mut Machine, op: SwitchOp) -> Result {
    let ir = m.ir();
    let flag = m.bits(op.flag(ir))?;
    let format = m.format(op.flag(ir))?;
    // Successor 0 is the default.
    for successor in 1..ir.successors(op.0).len() {
        let case_value = op.case_value(ir, successor - 1).and_then(|value| value.as_int(ir.ctx()));
        if case_value.is_some_and(|value| format.truncate(value as u64) == flag) {
            return m.jump(successor);
        }
    }
    m.jump(0)
}
