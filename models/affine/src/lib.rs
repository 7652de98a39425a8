//! How the ops of the `affine` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;
#[cfg(feature = "counted-loop")]
mod counted_loop;
#[cfg(feature = "size")]
mod size;
#[cfg(feature = "view-flow")]
mod view_flow;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
    "size" => size,
    "counted-loop" => counted_loop,
    "view-flow" => view_flow,
}
