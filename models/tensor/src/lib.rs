//! How the ops of the `tensor` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;
#[cfg(feature = "destination")]
mod destination;
#[cfg(feature = "fold")]
mod fold;
#[cfg(feature = "size")]
mod size;
#[cfg(feature = "tiling")]
mod tiling;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
    "destination" => destination,
    "fold" => fold,
    "size" => size,
    "tiling" => tiling,
}
