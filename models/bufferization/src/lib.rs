//! How the ops of the `bufferization` dialect bufferize.

#[cfg(feature = "allocation")]
mod allocation;
#[cfg(feature = "bufferize")]
mod bufferize;
#[cfg(feature = "copy")]
mod copy;
#[cfg(feature = "destination")]
mod destination;
#[cfg(feature = "fold")]
mod fold;
#[cfg(feature = "size")]
mod size;

tenure_core::models_by_feature! {
    "bufferize" => bufferize,
    "allocation" => allocation,
    "fold" => fold,
    "copy" => copy,
    "destination" => destination,
    "size" => size,
}
