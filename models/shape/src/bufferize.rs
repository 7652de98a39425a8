//! Tensors that leave `shape.assuming` become buffers.

use tenure_core::{BufferizableOpInterface, ControlFlow, RegistryBuilder};
use tenure_shape::AssumingOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<AssumingOp, dyn BufferizableOpInterface>(Box::new(ControlFlow));
}
