//! What passes can do with the buffer that an op allocates.

use tenure_ir::{Builder, Module, Op, Type, Value};

use crate::Interface;

bitflags::bitflags! {
    /// Where an allocation may move.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Hoisting: u8 {
        /// Out of a loop, so that all iterations share the buffer. The initial contents must be undefined, so an equal
        /// op may also reuse the buffer once it is dead.
        const LOOPS = 1;
        /// Up into a block that dominates its own.
        const BLOCKS = 1 << 1;
    }
}

/// How to free, clone, hoist and promote the buffer that an op allocates.
///
/// Deallocation leaves a heap buffer to the program if its op has no model.
pub trait AllocationOpInterface: Send + Sync {
    /// The name of the buffer's heap. Models with the same name must be able to free each other's buffers.
    fn heap(&self) -> &'static str;

    /// Frees a buffer of that heap.
    fn free(&self, b: &mut Builder, buffer: Value);

    /// Copies any buffer into a new one of the same type on that heap. `None` requests a `bufferization.clone`.
    fn clone_buffer(&self, _b: &mut Builder, _buffer: Value) -> Option<Value> {
        None
    }

    /// Where the op may move.
    fn hoisting(&self) -> Hoisting {
        Hoisting::empty()
    }

    /// Builds a stack buffer that can replace the result of `op`, if there is one.
    fn promote(&self, _b: &mut Builder, _op: Op) -> Option<Value> {
        None
    }
}

impl Interface for dyn AllocationOpInterface {
    const NAME: &'static str = "AllocationOpInterface";
}

/// The [heap](AllocationOpInterface::heap) of `memref.alloc`, from which functions return their buffers.
pub const DEFAULT_HEAP: &str = "memref";

/// What an allocation requires of its memory, besides the type of its result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct AllocationRequest {
    /// The alignment in bytes, if the op states one.
    pub alignment: Option<i64>,
}

/// Lets `--plan-memory` replace allocations by views of a byte buffer from their [heap](AllocationOpInterface::heap).
pub trait ArenaOpInterface: Send + Sync {
    /// Returns `None` unless `op` only allocates one uninitialized memref, and its operands are the dynamic sizes.
    fn request(&self, ir: &Module, op: Op) -> Option<AllocationRequest>;

    /// Allocates a one-dimensional memref of `i8` with type `ty` on the same heap.
    fn allocate_arena(&self, b: &mut Builder, ty: Type, dynamic_sizes: &[Value], alignment: i64) -> Value;
}

impl Interface for dyn ArenaOpInterface {
    const NAME: &'static str = "ArenaOpInterface";
}
