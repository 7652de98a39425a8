//! The `tensor` dialect: making, slicing and reshaping immutable arrays.

mod concat_pad;
mod creation;
mod element;
mod shape;
mod slice;

pub use concat_pad::{ConcatOp, PadOp};
pub use creation::{EmptyOp, FromElementsOp, GenerateOp, SplatOp, YieldOp};
pub use element::{ExtractOp, GatherOp, InsertOp, ScatterOp};
pub use shape::{BitcastOp, CastOp, CollapseShapeOp, DimOp, ExpandShapeOp, RankOp, ReshapeOp};
pub use slice::{ExtractSliceOp, InsertSliceOp, ParallelInsertSliceOp};

tenure_ir::dialect!("tensor", ops: [creation::OPS, element::OPS, concat_pad::OPS, shape::OPS, slice::OPS]);
