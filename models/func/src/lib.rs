//! How the ops of the `func` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
}
