//! The `linalg` dialect.
//!
//! Most of its ops are *structured*: a nest of loops whose body computes on one element of each operand.
//! [`Structured`] views any of them alike, whether the op declares its loops, as `linalg.generic` does, or
//! takes them from a row of the table of named ops.

mod body;
mod function;
mod generic;
mod indexing;
mod matmul;
mod named;
mod primitive;
mod relayout;
mod scalar_program;
mod softmax;
mod structured;
mod syntax;
mod verify;
mod winograd;

pub use function::{Cast, Function};
pub use generic::{GenericOp, IndexOp, IteratorType, YieldOp};
pub use indexing::OperandMaps;
pub use matmul::{BatchMatmulOp, BatchReduceMatmulOp, ContractOp, MatmulOp};
pub use named::*;
pub use primitive::{BroadcastOp, ElementwiseOp, MapOp, ReduceOp, TransposeOp};
pub use relayout::{PackOp, Tiling, UnPackOp};
pub use softmax::SoftmaxOp;
pub use structured::{IndexingMaps, Iterators, Structured};
pub use winograd::{
    WinogradFilterTransformOp, WinogradInputTransformOp, WinogradOutputTransformOp, WinogradTile,
};

tenure_ir::dialect!("linalg", ops: [
    generic::OPS,
    primitive::OPS,
    matmul::OPS,
    named::OPS,
    relayout::OPS,
    softmax::OPS,
    winograd::OPS,
]);
