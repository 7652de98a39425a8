//! How the ops of the `sparse_tensor` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
}
