//! A launch only borrows the buffers of the host.

use tenure_core::{BufferDeallocationOpInterface, Ownership, RegistryBuilder};
use tenure_gpu::TerminatorOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<TerminatorOp, dyn BufferDeallocationOpInterface>(Box::new(Ownership::NotForwarded));
}
