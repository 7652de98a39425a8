//! The `shape` dialect: computing with shapes, and stating what they must satisfy.

mod constraints;
mod library;
mod shapes;
mod sizes;
mod types;

pub use constraints::{
    AssumingAllOp, AssumingOp, AssumingYieldOp, ConstWitnessOp, CstrBroadcastableOp, CstrEqOp, CstrRequireOp,
    IsBroadcastableOp, ShapeEqOp,
};
pub use library::{FuncOp, FunctionLibraryOp, ReturnOp};
pub use shapes::{
    AnyOp, BroadcastOp, ConcatOp, ConstShapeOp, DebugPrintOp, FromExtentTensorOp, FromExtentsOp, MeetOp,
    ReduceOp, ShapeOfOp, SplitAtOp, ToExtentTensorOp, ValueAsShapeOp, ValueOfOp, WithOp, YieldOp,
};
pub use sizes::{
    AddOp, ConstSizeOp, DimOp, DivOp, GetExtentOp, IndexToSizeOp, MaxOp, MinOp, MulOp, NumElementsOp, RankOp,
    SizeToIndexOp,
};

tenure_ir::dialect!("shape", ops: [sizes::OPS, sizes::ARITHMETIC, sizes::MIN_MAX, shapes::OPS, constraints::OPS, library::OPS]);
