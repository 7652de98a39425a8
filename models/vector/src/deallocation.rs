//! The region of a `vector.mask` contains exactly one op, so no free can be inserted in it.

use tenure_core::{BufferDeallocationOpInterface, Ownership, RegistryBuilder};
use tenure_vector::YieldOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<YieldOp, dyn BufferDeallocationOpInterface>(Box::new(Ownership::NotForwarded));
}
