//! How the ops of the `ml_program` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
}
