//! The `sparse_tensor` dialect: tensors that store only some of their elements.
//!
//! Encodings stay text. They are read only as far as the verifier needs: to count levels.

mod encoding;
mod iteration;
mod iteration_syntax;
mod semiring;
mod storage;
mod tensors;

pub use encoding::is_sparse;
pub use iteration::{CoIterateOp, ExtractIterSpaceOp, ExtractValOp, ForeachOp, IterateOp};
pub use semiring::{BinaryOp, ReduceOp, SelectOp, UnaryOp, YieldOp};
pub use storage::{
    AssembleOp, CompressOp, DisassembleOp, ExpandOp, GetStorageSpecifierOp, PushBackOp,
    SetStorageSpecifierOp, SortOp, SpecifierKind, StorageSpecifierInitOp, ToCoordinatesBufferOp,
    ToCoordinatesOp, ToPositionsOp, ToValuesOp,
};
pub use tensors::{
    ConcatenateOp, ConvertOp, CrdTranslateOp, Direction, HasRuntimeLibraryOp, LoadOp, LvlOp, NewOp,
    NumberOfEntriesOp, OutOp, PrintOp, ReinterpretMapOp, ReorderCOOOp, SortAlgorithm, ToSliceOffsetOp,
    ToSliceStrideOp,
};

tenure_ir::dialect!("sparse_tensor", ops: [tensors::OPS, storage::OPS, semiring::OPS, iteration::OPS], generic_in_24: true);
