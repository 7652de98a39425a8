//! The condition of a select determines whose ownership its result takes, so no addresses are compared.

use tenure_arith::SelectOp;
use tenure_core::{BufferDeallocationOpInterface, RegistryBuilder, Selection};
use tenure_ir::{Module, Op};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<SelectOp, dyn BufferDeallocationOpInterface>(Box::new(Select));
}

struct Select;

impl BufferDeallocationOpInterface for Select {
    fn as_selection(&self, ir: &Module, op: Op) -> Option<Selection> {
        let [condition, on_true, on_false] = [0, 1, 2].map(|index| ir.operand(op, index));
        Some(Selection { condition, on_true, on_false })
    }
}
