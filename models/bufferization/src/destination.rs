//! The model by which a tensor is computed in the memref that it is materialized in.

use tenure_bufferization::{MaterializeInDestinationOp, ToTensorOp};
use tenure_core::{RegistryBuilder, TensorStore, TensorStoreOpInterface};
use tenure_ir::{Builder, Module, Op, Value};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<MaterializeInDestinationOp, dyn TensorStoreOpInterface>(Box::new(Materialize));
}

struct Materialize;

impl TensorStoreOpInterface for Materialize {
    fn as_exclusive_store(&self, ir: &Module, op: Op) -> Option<TensorStore> {
        let materialize = MaterializeInDestinationOp(op);
        let is_exclusive_store = materialize.restrict(ir) && ir.is_memref(materialize.dest(ir));
        is_exclusive_store
            .then(|| TensorStore { source: ir.operand_use(op, 0), destination: ir.operand_use(op, 1) })
    }

    fn build_destination_tensor(&self, b: &mut Builder, op: Op) -> Value {
        let materialize = MaterializeInDestinationOp(op);
        b.set_property(op, "restrict", None);
        ToTensorOp::build(b, materialize.dest(b), b.ty(materialize.source(b)), true, true)
    }
}
