//! A C linker takes from a static library only the objects that something refers to, so link-time registration
//! alone could lose dialects and models. This module refers to all of them.

use tenure::core::RegistryBuilder;
use tenure::dialects::*;
use tenure::ir::def::Dialect;

static ALL_DIALECTS: &[&Dialect] = &[
    &tenure::ir::builtin::DIALECT,
    &affine::DIALECT,
    &arith::DIALECT,
    &bufferization::DIALECT,
    &cf::DIALECT,
    &complex::DIALECT,
    &func::DIALECT,
    &gpu::DIALECT,
    &index::DIALECT,
    &linalg::DIALECT,
    &math::DIALECT,
    &memref::DIALECT,
    &ml_program::DIALECT,
    &scf::DIALECT,
    &shape::DIALECT,
    &sparse_tensor::DIALECT,
    &tensor::DIALECT,
    &ub::DIALECT,
    &vector::DIALECT,
];

/// Returns a builder with all of Tenure's models.
pub(crate) fn create_registry() -> RegistryBuilder {
    std::hint::black_box(ALL_DIALECTS);
    let mut registry = RegistryBuilder::default();
    tenure::models::register(&mut registry);
    registry
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_dialect_is_listed() {
        for dialect in tenure::ir::def::DIALECTS {
            assert!(super::ALL_DIALECTS.iter().any(|listed| listed.name == dialect.name), "{}", dialect.name);
        }
    }
}
