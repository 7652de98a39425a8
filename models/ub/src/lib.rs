//! How the ops of the `ub` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
}
