//! Loops and conditionals carry buffers where they carried tensors.

use tenure_affine::{ForOp, IfOp};
use tenure_core::{BufferizableOpInterface, ControlFlow, RegistryBuilder};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<ForOp, dyn BufferizableOpInterface>(Box::new(ControlFlow));
    registry.add::<IfOp, dyn BufferizableOpInterface>(Box::new(ControlFlow));
}
