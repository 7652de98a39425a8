//! A dialect with its models and a pass, built on Tenure's public API alone.

mod bufferize;
mod buffers;
pub mod ops;
mod pool;

use tenure::core::RegistryBuilder;

tenure::ir::dialect!("toy", ops: [ops::OPS]);
tenure::core::models!(register);
tenure::passes::gradual_pass!("toy" for "toy");

/// Adds the toy dialect's models.
pub fn register(registry: &mut RegistryBuilder) {
    bufferize::register(registry);
    buffers::register(registry);
}
