//! The model crates that are linked, for building a [`Registry`](tenure_core::Registry) by hand.
//!
//! A crate that is never named is not linked and registers nothing, so this list also links them.

use tenure_core::RegistryBuilder;

macro_rules! model_crates {
    ($($(#[$condition:meta])? $name:ident = $krate:ident;)*) => {
        $($(#[$condition])? pub use $krate as $name;)*

        /// Adds all of these crates' models without the linker's help, which a static library may not get.
        pub fn register(registry: &mut RegistryBuilder) {
            $($(#[$condition])? $name::register(registry);)*
        }
    };
}

model_crates! {
    #[cfg(feature = "affine")] affine = tenure_affine_model;
    arith = tenure_arith_model;
    bufferization = tenure_bufferization_model;
    #[cfg(feature = "cf")] cf = tenure_cf_model;
    func = tenure_func_model;
    #[cfg(feature = "gpu")] gpu = tenure_gpu_model;
    #[cfg(feature = "linalg")] linalg = tenure_linalg_model;
    memref = tenure_memref_model;
    #[cfg(feature = "ml-program")] ml_program = tenure_ml_program_model;
    scf = tenure_scf_model;
    #[cfg(feature = "shape")] shape = tenure_shape_model;
    #[cfg(feature = "sparse-tensor")] sparse_tensor = tenure_sparse_tensor_model;
    #[cfg(feature = "tensor")] tensor = tenure_tensor_model;
    #[cfg(feature = "ub")] ub = tenure_ub_model;
    #[cfg(feature = "vector")] vector = tenure_vector_model;
}

#[cfg(test)]
mod tests {
    use tenure_core::Registry;

    use super::*;

    #[test]
    fn registering_by_hand_finds_what_the_linker_finds() {
        let mut by_hand = RegistryBuilder::default();
        register(&mut by_hand);
        assert_eq!(by_hand.build().unwrap().entries(), Registry::linked().unwrap().entries());
    }
}
