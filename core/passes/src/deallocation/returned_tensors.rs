//! Buffers that a partially bufferized function returns as tensors.
//!
//! Such a buffer belongs to the caller, as it will once the signature is bufferized. While a function is deallocated,
//! its returns therefore take the buffer itself instead of its `bufferization.to_tensor`.

use rustc_hash::FxHashMap;
use tenure_bufferization::ToTensorOp;
use tenure_ir::{Mapping, Module, Op, Traits, Type, Value};

/// The conversions that were bypassed.
#[derive(Default)]
pub(super) struct ReturnedTensors {
    /// By the return and the index of its operand.
    conversions: FxHashMap<(Op, usize), Op>,
    /// Any one for each operand index and buffer type, for the returns that replace others.
    templates: FxHashMap<(usize, Type), Op>,
}

impl ReturnedTensors {
    /// Makes the returns of `function` bypass their conversions. The IR is invalid until [`Self::restore`].
    pub(super) fn replace_by_buffers(ir: &mut Module, function: Op) -> Self {
        let mut returned = ReturnedTensors::default();
        for (op, index, tensor) in find_tensor_results(ir, function) {
            if let Some(conversion) = ir.defined_by::<ToTensorOp>(tensor).map(Op::from)
                && let buffer = ir.operand(conversion, 0)
                && ir.is_memref(buffer)
            {
                ir.set_operand(op, index, buffer);
                returned.conversions.insert((op, index), conversion);
                returned.templates.insert((index, ir.ty(buffer)), conversion);
            }
        }
        returned
    }

    /// Converts the returned buffers to tensors again.
    pub(super) fn restore(self, ir: &mut Module, function: Op) {
        if self.conversions.is_empty() {
            return;
        }
        for (op, index, buffer) in find_tensor_results(ir, function) {
            let original = self.conversions.get(&(op, index));
            let Some(&template) = original.or(self.templates.get(&(index, ir.ty(buffer)))) else { continue };
            let mut conversion = template;
            if original.is_none() || ir.operand(template, 0) != buffer {
                let mut mapping = Mapping::default();
                mapping.insert(ir.operand(template, 0), buffer);
                conversion = ir.before(op).clone_op(template, &mut mapping);
            }
            ir.set_operand(op, index, ir.result(conversion, 0));
        }
        for conversion in self.conversions.into_values() {
            if !ir.is_erased(conversion) && ir.is_dead(conversion) {
                ir.erase_op(conversion);
            }
        }
    }
}

/// Each operand of a return that is a tensor in the type of `function`, with the return and its index.
fn find_tensor_results(ir: &Module, function: Op) -> Vec<(Op, usize, Value)> {
    let mut operands = Vec::new();
    for (index, ty) in ir.function_type(function).results.iter().enumerate() {
        if ty.is_tensor(ir.ctx()) {
            let returns =
                ir.exits(ir.regions(function)[0]).filter(|&op| ir.has_any_trait(op, Traits::RETURN_LIKE));
            operands.extend(returns.map(|op| (op, index, ir.operand(op, index))));
        }
    }
    operands
}
