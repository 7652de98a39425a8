//! Bounds on the input. Text that exceeds one gets a diagnostic.

use std::cell::Cell;

/// How deep regions, types, attributes and affine expressions may nest.
pub const MAX_NESTING: usize = 10_000;

/// The longest input in bytes, since positions are 32 bits wide.
pub const MAX_INPUT_BYTES: usize = u32::MAX as usize - 1;

/// The widest integer type in bits, as in MLIR.
pub const MAX_INTEGER_WIDTH: u32 = (1 << 24) - 1;

/// The widest integer type in bits that a constant may have. Converting to decimal is superlinear.
pub const MAX_CONSTANT_WIDTH: u32 = 1 << 16;

/// The maximum size in bytes that the aliases in one alias definition may expand to. Each alias of a chain can
/// double the text of the previous one, and the printer expands them.
pub const MAX_ALIAS_EXPANSION: usize = 64 << 20;

/// All uses of aliases in ops may expand to [`MAX_ALIAS_EXPANSION`] bytes, plus this many for each byte of input.
/// An op's `loc(#alias)` is not counted.
pub const MAX_ALIAS_EXPANSION_PER_BYTE: usize = 32;

/// Runs `f`, on a fresh stack segment if little of the current one is left.
///
/// Every recursion whose depth the input controls goes through this.
#[inline]
pub fn with_stack<R>(f: impl FnOnce() -> R) -> R {
    const RED_ZONE: usize = 256 << 10;
    const SEGMENT_SIZE: usize = 8 << 20;
    /// Finding the stack limit reads a file in `/proc`, which shallow input can skip.
    const UNCHECKED_DEPTH: usize = 12;
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });

    let depth = DEPTH.replace(DEPTH.get() + 1);
    let has_stack =
        depth < UNCHECKED_DEPTH || stacker::remaining_stack().is_some_and(|remaining| remaining >= RED_ZONE);
    let result = if has_stack { f() } else { stacker::grow(SEGMENT_SIZE, f) };
    DEPTH.set(depth);
    result
}
