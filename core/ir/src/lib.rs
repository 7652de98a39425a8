//! MLIR's IR and its text.

mod affine;
mod attrs;
pub mod builtin;
mod context;
pub mod def;
mod diagnostic;
pub mod function;
pub mod graph;
mod id_map;
mod interner;
mod ir;
pub mod limits;
pub mod shaped;
mod source;
mod symbols;
pub mod text;
mod types;
mod union_find;
mod verify;

pub use affine::{AffineBinary, AffineExpr, AffineMap, AffineOp, Constraint, IntegerSet};
pub use attrs::{Attr, AttrKind, Blob, DenseArray, DenseElements, LocationKind, StridedLayout};
pub use context::{Context, Ident};
pub use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
pub use def::{OpType, Traits};
pub use diagnostic::{Diagnostic, Result, Severity};
pub use id_map::IdMap;
pub use ir::{
    Block, Builder, FilePosition, InsertPoint, Mapping, Mixed, MixedList, Module, Op, OpState, Region, Slice,
    SubtreeSummary, Types, Use, UserLocation, Value, ValueDef, Values, side_table,
};
pub use limits::with_stack;
#[doc(hidden)]
pub use linkme;
pub use source::{Location, Source, Span};
pub use symbols::SymbolTables;
pub use types::are_shapes_compatible;
pub use types::{
    DYNAMIC, FloatKind, FunctionType, MemRefType, Shape, Signedness, TensorType, Type, TypeKind, VectorType,
};
pub use union_find::UnionFind;
