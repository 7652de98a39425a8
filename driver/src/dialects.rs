//! The dialects that are linked, one for each Cargo feature.

#[cfg(feature = "affine")]
pub use tenure_affine as affine;
pub use tenure_arith as arith;
pub use tenure_bufferization as bufferization;
#[cfg(feature = "cf")]
pub use tenure_cf as cf;
#[cfg(feature = "complex")]
pub use tenure_complex as complex;
pub use tenure_func as func;
#[cfg(feature = "gpu")]
pub use tenure_gpu as gpu;
#[cfg(feature = "index")]
pub use tenure_index as index;
#[cfg(feature = "linalg")]
pub use tenure_linalg as linalg;
#[cfg(feature = "math")]
pub use tenure_math as math;
pub use tenure_memref as memref;
#[cfg(feature = "ml-program")]
pub use tenure_ml_program as ml_program;
pub use tenure_scf as scf;
#[cfg(feature = "shape")]
pub use tenure_shape as shape;
#[cfg(feature = "sparse-tensor")]
pub use tenure_sparse_tensor as sparse_tensor;
#[cfg(feature = "tensor")]
pub use tenure_tensor as tensor;
#[cfg(feature = "ub")]
pub use tenure_ub as ub;
#[cfg(feature = "vector")]
pub use tenure_vector as vector;

#[cfg(feature = "affine")]
tenure_passes::gradual_pass!("affine" for "affine");
tenure_passes::gradual_pass!("arith" for "arith", with "math");
tenure_passes::gradual_pass!("bufferization" for "bufferization");
#[cfg(feature = "cf")]
tenure_passes::gradual_pass!("cf" for "cf");
tenure_passes::gradual_pass!("func" for "func", with "cf");
#[cfg(feature = "linalg")]
tenure_passes::gradual_pass!("linalg" for "linalg");
#[cfg(feature = "ml-program")]
tenure_passes::gradual_pass!("ml-program" for "ml_program");
tenure_passes::gradual_pass!("scf" for "scf");
#[cfg(feature = "shape")]
tenure_passes::gradual_pass!("shape" for "shape");
#[cfg(feature = "tensor")]
tenure_passes::gradual_pass!("tensor" for "tensor");
#[cfg(feature = "ub")]
tenure_passes::gradual_pass!("ub" for "ub");
#[cfg(feature = "vector")]
tenure_passes::gradual_pass!("vector" for "vector");

/// The dialects that a Cargo feature of the same name, with `-` for `_`, links.
const OPTIONAL: &[&str] = &[
    "affine",
    "cf",
    "complex",
    "gpu",
    "index",
    "linalg",
    "math",
    "ml_program",
    "shape",
    "sparse_tensor",
    "tensor",
    "ub",
    "vector",
];

/// How to get `dialect`, if it is one of ours that this build leaves out.
pub(crate) fn advise(dialect: &str) -> Option<String> {
    let feature = dialect.replace('_', "-");
    OPTIONAL.contains(&dialect).then(|| format!("build Tenure with the Cargo feature '{feature}'"))
}
