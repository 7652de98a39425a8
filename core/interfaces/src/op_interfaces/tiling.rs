//! How an op on tensors is computed one tile at a time.
//!
//! An op has an *iteration space*, and a *tile* is a range of one of its dimensions. Tiles in several dimensions
//! result from tiling the tiled op again.

use smallvec::SmallVec;
use tenure_ir::{Builder, Mapping, Mixed, Module, Op, Shape, Type, Value};

use crate::Interface;

/// The part of a tensor that a tile accesses: along `dim`, iteration `i` accesses the `extent` elements from
/// `i * stride + offset` on, as far as they are in bounds. The other dimensions are accessed whole.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Window {
    /// The dimension of the tensor.
    pub dim: usize,
    /// The distance between the first elements of two consecutive iterations. It is positive.
    pub stride: i64,
    /// The number of elements that one iteration spans. It is positive.
    pub extent: i64,
    /// The first element of iteration zero. It is negative for the source of a pad.
    pub offset: i64,
}

impl Window {
    /// Iteration `i` accesses index `i` of `dim`.
    pub const fn identity(dim: usize) -> Window {
        Window::chunks(dim, 1)
    }

    /// Iteration `i` accesses the `i`-th run of `size` elements of `dim`.
    pub const fn chunks(dim: usize, size: i64) -> Window {
        Window { dim, stride: size, extent: size, offset: 0 }
    }

    /// The number of elements that `iteration_count` consecutive iterations span.
    pub const fn get_span(self, iteration_count: i64) -> i64 {
        (iteration_count - 1) * self.stride + self.extent
    }
}

/// What the tiles along one dimension of the iteration space access.
#[derive(Clone, Debug, Default)]
pub struct TileAccesses {
    /// One entry for each operand; `None` if every tile needs all of it.
    pub operands: SmallVec<Option<Window>, 4>,
    /// One entry for each result, which is a [partition](Window::chunks) of it. Along a reduction all entries are
    /// `None`: the tiles then run in order, and each takes the previous results as its destinations.
    pub results: SmallVec<Option<Window>, 2>,
}

/// A range of one dimension of an op's iteration space, with the data that it accesses.
pub struct Tile<'a> {
    /// The dimension of the iteration space.
    pub dim: usize,
    /// The first iteration.
    pub offset: Mixed,
    /// The number of iterations.
    pub size: i64,
    /// For each operand, the slice for its [`Window`], or the operand itself. A slice that would be out of bounds is
    /// shifted into bounds, and is at most the whole tensor.
    pub operands: &'a [Value],
    /// For each operand, where its slice starts.
    pub operand_offsets: &'a [Mixed],
    /// The types of the result tiles.
    pub result_types: &'a [Type],
}

impl Tile<'_> {
    /// Clones `op` with the operands and the result types of this tile.
    pub fn clone_op(&self, b: &mut Builder, op: Op) -> Op {
        let clone = b.clone_op(op, &mut Mapping::default());
        for (index, &operand) in self.operands.iter().enumerate() {
            b.set_operand(clone, index, operand);
        }
        for (index, &ty) in self.result_types.iter().enumerate() {
            let result = b.result(clone, index);
            b.set_type(result, ty);
        }
        clone
    }
}

/// An op on ranked tensors that can be computed tile by tile, with the same operations in the same order for each
/// element. `--bufferize=memory-limit` tiles and recomputes only ops that have a model.
pub trait TilingInterface: Send + Sync {
    /// The size of each dimension of the iteration space, which may be [dynamic](tenure_ir::DYNAMIC).
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape;

    /// What the tiles along `dim` access; `None` if the op cannot be tiled along it.
    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses>;

    /// The number of scalar operations in one iteration. It is zero for an op that only moves data.
    fn count_operations(&self, _ir: &Module, _op: Op) -> u64 {
        0
    }

    /// Builds the op that computes `tile`. The default suits an op that does not depend on its iteration indices, and
    /// whose properties state no sizes.
    fn build_tile(&self, b: &mut Builder, op: Op, tile: &Tile) -> Op {
        tile.clone_op(b, op)
    }
}

impl Interface for dyn TilingInterface {
    const NAME: &'static str = "TilingInterface";
}
