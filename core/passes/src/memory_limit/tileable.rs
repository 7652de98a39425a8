//! What the interfaces say about one op that can be tiled.

use smallvec::SmallVec;
use tenure_core::{
    BufferizableOpInterface, Facts, IndexExpr, IndexOp, Origin, Registry, SizeOpInterface, TileAccesses,
    TilingInterface, Usage, Window,
};
use tenure_ir::{DYNAMIC, Module, Op, Shape, Value};

use crate::analysis::dependence_graph::TYPICAL_DYNAMIC_SIZE;
use crate::utils::speculation::captured_values;

/// Larger sizes are not tiled, so that index arithmetic cannot overflow.
const MAX_SIZE: i64 = 1 << 30;

/// An op without effects whose tensors are ranked, and that has a model of [`TilingInterface`].
#[derive(Clone)]
pub(super) struct TileableOp<'r> {
    pub(super) op: Op,
    pub(super) model: &'r dyn TilingInterface,
    pub(super) iteration_space: Shape,
    /// Whether its result is a view of its first operand.
    pub(super) is_view: bool,
    /// The scalar operations of the whole op.
    pub(super) operation_count: u64,
    /// For each result, the operand that is its destination.
    pub(super) destinations: SmallVec<Option<usize>, 2>,
    /// For each operand, whether it is a destination whose old elements are not needed.
    pub(super) is_overwritten: SmallVec<bool, 8>,
    /// The tensors that its regions use.
    pub(super) captured_tensors: Vec<Value>,
    /// For each dimension of the iteration space, the accesses of its tiles.
    accesses: Vec<Option<TileAccesses>>,
}

impl<'r> TileableOp<'r> {
    pub(super) fn new(ir: &Module, registry: &'r Registry, op: Op) -> Option<Self> {
        let model = registry.table::<dyn TilingInterface>().get(ir, op)?;
        let is_plain_tensor =
            |value: Value| ir.ty(value).as_tensor(ir.ctx()).is_some_and(|tensor| tensor.encoding.is_none());
        if ir.results(op).is_empty()
            || !ir.results(op).iter().all(|&result| is_plain_tensor(result))
            || !ir.operands(op).iter().all(|&operand| is_plain_tensor(operand) || !ir.is_tensor(operand))
            || !ir.effect_kinds(op).is_empty()
        {
            return None;
        }
        let mut facts = Facts::default();
        facts.collect(registry.table::<dyn BufferizableOpInterface>().get(ir, op)?, ir, op);
        let mut destinations = SmallVec::new();
        for (origin, &result) in facts.results.iter().zip(ir.results(op)) {
            let destination = if let &Origin::Operand(index) = origin { Some(index) } else { None };
            if destination.is_none() && !has_buildable_sizes(ir, registry, op, result) {
                return None;
            }
            destinations.push(destination);
        }
        let is_overwritten =
            |usage: Usage| usage.contains(Usage::WRITES) && !usage.intersects(Usage::READS | Usage::SUBSET);
        let iteration_space = model.get_iteration_space(ir, op);
        let mut captured_tensors = captured_values(ir, op);
        captured_tensors.retain(|&value| ir.is_tensor(value));
        Some(TileableOp {
            op,
            model,
            is_view: matches!(facts.results[..], [Origin::Slice(0) | Origin::Reshape(0)]),
            operation_count: count_operations(ir, model, op),
            destinations,
            is_overwritten: facts.operands.iter().map(|access| is_overwritten(access.usage)).collect(),
            captured_tensors,
            accesses: (0..iteration_space.len())
                .map(|dim| get_accesses(ir, model, op, dim, iteration_space[dim]))
                .collect(),
            iteration_space,
        })
    }

    /// The accesses of the tiles along `dim`, if it can be tiled.
    pub(super) fn get_accesses(&self, dim: usize) -> Option<&TileAccesses> {
        self.accesses[dim].as_ref()
    }

    /// The dimensions that can be tiled, with their accesses.
    pub(super) fn tileable_dims(&self) -> impl Iterator<Item = (usize, &TileAccesses)> {
        self.accesses.iter().enumerate().filter_map(|(dim, accesses)| Some((dim, accesses.as_ref()?)))
    }

    /// Whether a tile along `dim` needs the elements of the operand with this `index`. If not, it gets an empty tensor.
    pub(super) fn needs_operand(&self, dim: usize, index: usize) -> bool {
        !self.is_overwritten[index]
            || self.get_accesses(dim).is_none_or(|accesses| accesses.operands[index].is_none())
    }
}

/// The accesses of the tiles along `dim`, which has this `size`, if there can be several tiles of static size.
fn get_accesses(
    ir: &Module,
    model: &dyn TilingInterface,
    op: Op,
    dim: usize,
    size: i64,
) -> Option<TileAccesses> {
    if size != DYNAMIC && !(2..=MAX_SIZE).contains(&size) {
        return None;
    }
    let accesses = model.get_tile_accesses(ir, op, dim)?;
    let is_supported = |(window, &tensor): (&Option<Window>, &Value)| {
        let Some(window) = *window else { return true };
        // The verifier rejects every slice of a tensor with a static size of zero.
        if ir.shape(tensor).contains(&0) {
            return false;
        }
        let tensor_size = ir.shape(tensor)[window.dim];
        if size == DYNAMIC {
            return tensor_size == DYNAMIC && window == Window::identity(window.dim);
        }
        [tensor_size, window.stride, window.extent].iter().all(|size| (1..=MAX_SIZE).contains(size))
            && window.offset.abs() <= MAX_SIZE
    };
    let operands = accesses.operands.iter().zip(ir.operands(op));
    let results = accesses.results.iter().zip(ir.results(op));
    operands.chain(results).all(is_supported).then_some(accesses)
}

/// The scalar operations of one execution of `op`, with a typical value for each dynamic size.
pub(super) fn count_operations(ir: &Module, model: &dyn TilingInterface, op: Op) -> u64 {
    let mut count = model.count_operations(ir, op);
    for size in model.get_iteration_space(ir, op) {
        count = count.saturating_mul(get_typical_size(size) as u64);
    }
    count
}

pub(super) fn get_typical_size(size: i64) -> i64 {
    if size == DYNAMIC { TYPICAL_DYNAMIC_SIZE } else { size }
}

/// Whether each dynamic size of `result` can be computed without running `op`.
fn has_buildable_sizes(ir: &Module, registry: &Registry, op: Op, result: Value) -> bool {
    let model = registry.table::<dyn SizeOpInterface>().get(ir, op);
    let is_buildable = |dim| {
        model.and_then(|model| model.result_dim(ir, op, result, dim)).is_some_and(|size| is_polynomial(&size))
    };
    ir.shape(result).iter().enumerate().all(|(dim, &size)| size != DYNAMIC || is_buildable(dim))
}

fn is_polynomial(expr: &IndexExpr) -> bool {
    match expr {
        IndexExpr::Constant(_) | IndexExpr::Value(_) | IndexExpr::Dim(..) => true,
        IndexExpr::Binary(IndexOp::Add | IndexOp::Mul, operands) => operands.iter().all(is_polynomial),
        _ => false,
    }
}
