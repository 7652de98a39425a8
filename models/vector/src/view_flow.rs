//! A `vector.type_cast` is a view of its operand.

use tenure_core::{BufferViewFlowOpInterface, RegistryBuilder, ViewOfOperand};
use tenure_vector::TypeCastOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<TypeCastOp, dyn BufferViewFlowOpInterface>(Box::new(ViewOfOperand(0)));
}
