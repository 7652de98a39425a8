//! How the ops of the `memref` dialect bufferize.

#[cfg(feature = "allocation")]
mod allocation;
#[cfg(feature = "copy")]
mod copy;
#[cfg(feature = "fold")]
mod fold;
#[cfg(feature = "size")]
mod size;
#[cfg(feature = "view-flow")]
mod view_flow;

tenure_core::models_by_feature! {
    "view-flow" => view_flow,
    "allocation" => allocation,
    "fold" => fold,
    "copy" => copy,
    "size" => size,
}
