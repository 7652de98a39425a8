//! How the ops of the `gpu` dialect bufferize.

#[cfg(feature = "deallocation")]
mod deallocation;

tenure_core::models_by_feature! {
    "deallocation" => deallocation,
}
