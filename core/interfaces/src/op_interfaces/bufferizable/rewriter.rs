//! What the rewrite offers to a model.

use tenure_ir::{Builder, Op, Result, SymbolTables, Type, Value};

use super::Options;
use crate::Session;

/// What a model may query while it chooses a buffer's type.
pub trait BufferTypes {
    /// The options of this run.
    fn options(&self) -> &Options;

    /// The type of the buffer that the op gets for the tensor operand `index`.
    fn operand(&self, index: usize) -> Type;

    /// The type that follows from the result's [`Origin`](super::Origin): that of the operand that it is, a type
    /// that all operands that it may be can be cast to, or else a dense buffer.
    fn default_buffer_type(&self, result: Value) -> Type;
}

/// What a model may query and build while it rewrites an op.
pub trait Buffers<'r> {
    /// The options of this run.
    fn options(&self) -> &Options;

    /// The session, for a dialect's own [state](Session::state).
    fn session(&mut self) -> &mut Session<'r>;

    /// The symbol tables, for ops that create or look up globals.
    fn symbols(&mut self) -> &mut SymbolTables;

    /// The type that was chosen for the buffer of one of the op's tensor results.
    fn type_of(&self, result: Value) -> Type;

    /// Whether the op's [source](super::Access::copied_from) is already stored where the op would copy it to.
    fn is_already_in_place(&self, op: Op) -> bool;

    /// Whether the op got a new buffer for the tensor operand `index`, instead of that operand's own.
    fn is_out_of_place(&self, b: &Builder, op: Op, index: usize) -> bool;

    /// Whether the elements of the tensor operand `index` are [undefined](super::Origin::Undefined).
    fn is_undefined(&self, b: &Builder, op: Op, index: usize) -> bool;

    /// Allocates a buffer, with a size for each dynamic dimension.
    fn allocate(&mut self, b: &mut Builder, ty: Type, sizes: &[Value]) -> Result<Value>;

    /// Copies the elements of `source` into `target`.
    fn copy(&mut self, b: &mut Builder, source: Value, target: Value) -> Result;

    /// `buffer` as type `ty`: itself, a cast if that always succeeds, or else a copy.
    fn convert(&mut self, b: &mut Builder, buffer: Value, ty: Type) -> Result<Value>;

    /// Erases the op. `values` has a buffer for each tensor result, and a replacement for each other result.
    fn replace(&mut self, b: &mut Builder, op: Op, values: &[Value]) -> Result;

    /// Keeps the op, and replaces each tensor result by the buffer of its destination operand.
    fn drop_destination_results(&mut self, b: &mut Builder, op: Op) -> Result;
}
