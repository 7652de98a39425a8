//! The interfaces that ops implement through models.

mod allocation;
mod bufferizable;
mod concat_like;
mod copy;
mod counted_loop;
mod deallocation;
mod fold;
mod invertible_view;
mod size;
mod strided_copy;
mod tensor_builder;
mod tensor_store;
mod tiling;
mod view_flow;

pub use allocation::*;
pub use bufferizable::*;
pub use concat_like::*;
pub use copy::*;
pub use counted_loop::*;
pub use deallocation::*;
pub use fold::*;
pub use invertible_view::*;
pub use size::*;
pub use strided_copy::*;
pub use tensor_builder::*;
pub use tensor_store::*;
pub use tiling::*;
pub use view_flow::*;
