//! `linalg.copy` as a copy between buffers.

use tenure_core::{CopyBetweenOperands, CopyOpInterface, RegistryBuilder};
use tenure_linalg::CopyOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<CopyOp, dyn CopyOpInterface>(Box::new(CopyBetweenOperands));
}
