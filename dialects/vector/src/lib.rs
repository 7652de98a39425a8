//! MLIR's `vector` dialect: SIMD values, and their loads and stores.

mod arithmetic;
mod contract;
mod elements;
mod mask;
mod memory;
mod print;
mod reshape;
mod transfer;
mod types;

pub use arithmetic::{
    CombiningKind, FmaOp, MultiDimReductionOp, OuterProductOp, ReductionOp, ScanOp, StepOp, VectorScaleOp,
};
pub use contract::{ContractionOp, IteratorType};
pub use elements::{
    ExtractOp, ExtractStridedSliceOp, FromElementsOp, InsertOp, InsertStridedSliceOp, ScalableExtractOp,
    ScalableInsertOp, ToElementsOp,
};
pub use mask::{ConstantMaskOp, CreateMaskOp, MaskOp, YieldOp};
pub use memory::{
    CompressStoreOp, ExpandLoadOp, GatherOp, LoadOp, MaskedLoadOp, MaskedStoreOp, ScatterOp, StoreOp,
    TypeCastOp,
};
pub use print::{PrintOp, Punctuation};
pub use reshape::{
    BitCastOp, BroadcastOp, DeinterleaveOp, InterleaveOp, ShapeCastOp, ShuffleOp, TransposeOp,
};
pub use transfer::{Transfer, TransferReadOp, TransferWriteOp};

tenure_ir::dialect!("vector", ops: [
    arithmetic::OPS, contract::OPS, elements::OPS, mask::OPS, memory::OPS, print::OPS, reshape::OPS, transfer::OPS,
]);
