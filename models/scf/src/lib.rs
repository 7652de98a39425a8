//! How the ops of the `scf` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;
#[cfg(feature = "counted-loop")]
mod counted_loop;
#[cfg(feature = "deallocation")]
mod deallocation;
#[cfg(feature = "fold")]
mod fold;
#[cfg(feature = "size")]
mod size;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
    "deallocation" => deallocation,
    "fold" => fold,
    "counted-loop" => counted_loop,
    "size" => size,
}
