//! A select of buffers is one of them.

use tenure_arith::SelectOp;
use tenure_core::{BufferViewFlowOpInterface, RegistryBuilder, ViewFlow};
use tenure_ir::{Module, Op, Value, Values};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<SelectOp, dyn BufferViewFlowOpInterface>(Box::new(Select));
}

struct Select;

impl BufferViewFlowOpInterface for Select {
    fn flow(&self, ir: &Module, op: Op, _: Value) -> ViewFlow {
        ViewFlow::OneOf(Values::from(&ir.operands(op)[1..]))
    }
}
