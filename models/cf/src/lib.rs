//! How the ops of the `cf` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;
#[cfg(feature = "deallocation")]
mod deallocation;
#[cfg(feature = "fold")]
mod fold;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
    "deallocation" => deallocation,
    "fold" => fold,
}
