//! `linalg.copy` as the replacement of a strided `memref.copy`.

use tenure_core::{RegistryBuilder, StridedCopyBuilder};
use tenure_ir::{Builder, Op, Value};
use tenure_linalg::{CopyOp, DIALECT};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add_general::<dyn StridedCopyBuilder>(Box::new(LinalgCopyBuilder));
}

struct LinalgCopyBuilder;

impl StridedCopyBuilder for LinalgCopyBuilder {
    fn get_dialect(&self) -> &'static str {
        DIALECT.name
    }

    fn build_copy(&self, b: &mut Builder, source: Value, target: Value) -> Option<Op> {
        let ctx = b.ctx();
        let element = b.element_type(source);
        let is_supported =
            element.is_scalar(ctx) || element.is_vector(ctx) || element.as_complex(ctx).is_some();
        is_supported.then(|| CopyOp::build(b, source, target))
    }
}
