//! How the ops of the `arith` dialect bufferize.

#[cfg(feature = "bufferize")]
mod bufferize;
#[cfg(feature = "deallocation")]
mod deallocation;
#[cfg(feature = "fold")]
mod fold;
#[cfg(feature = "size")]
mod size;
#[cfg(feature = "view-flow")]
mod view_flow;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
    "deallocation" => deallocation,
    "view-flow" => view_flow,
    "fold" => fold,
    "size" => size,
}
