//! How the ops of the `linalg` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;
#[cfg(feature = "copy")]
mod copy;
#[cfg(feature = "copy")]
mod strided_copy;
#[cfg(feature = "tiling")]
mod tiling;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
    "copy" => copy,
    "copy" => strided_copy,
    "tiling" => tiling,
}
