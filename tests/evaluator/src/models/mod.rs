//! The run-time semantics of the built-in dialects.

mod affine;
mod arith;
mod asynchronous;
mod bufferization;
mod control_flow;
mod globals;
mod linalg;
mod memref;
mod relayout;
mod scf;
mod shaped;
mod tensor;
mod vector;

use tenure_core::RegistryBuilder;
use tenure_ir::OpType;

use crate::{EvaluableOpInterface, Machine, Result};

tenure_core::models!(register);

/// Adds this crate's models of [`EvaluableOpInterface`]. The linked registry already contains them.
pub fn register(registry: &mut RegistryBuilder) {
    affine::register(registry);
    arith::register(registry);
    asynchronous::register(registry);
    bufferization::register(registry);
    control_flow::register(registry);
    globals::register(registry);
    linalg::register(registry);
    memref::register(registry);
    relayout::register(registry);
    scf::register(registry);
    shaped::register(registry);
    tensor::register(registry);
    vector::register(registry);
}

/// Adds a model that receives the op as a `T`.
fn add_model<T: OpType + 'static>(registry: &mut RegistryBuilder, model: fn(&mut Machine, T) -> Result) {
    let untyped = move |m: &mut Machine, op| model(m, T::wrap(op));
    registry.add::<T, dyn EvaluableOpInterface>(Box::new(untyped));
}
