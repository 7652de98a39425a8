//! The model of `TilingInterface` for structured ops, derived from their indexing maps.

use smallvec::SmallVec;
use tenure_arith::{AddIOp, materialize};
use tenure_core::{RegistryBuilder, Tile, TileAccesses, TilingInterface, Window};
use tenure_ir::{AffineExpr, AffineMap, AffineOp, Builder, Mixed, Module, Op, Shape, Traits};
use tenure_linalg::{DIALECT, IndexOp, Structured};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for def in DIALECT.ops().filter(|def| Structured::includes(def)) {
        registry.add_for::<dyn TilingInterface>(def, Box::new(StructuredTiling));
    }
}

struct StructuredTiling;

impl TilingInterface for StructuredTiling {
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape {
        let Some(structured) = Structured::of(ir, op) else { return Shape::new() };
        structured
            .loop_bounds(ir)
            .into_iter()
            .map(|(operand, dim)| ir.shape(ir.operand(op, operand))[dim])
            .collect()
    }

    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses> {
        let structured = Structured::of(ir, op)?;
        let maps = structured.indexing_maps(ir);
        let sizes = self.get_iteration_space(ir, op);
        let input_count = structured.input_count(ir);
        let init_maps = &maps[input_count..];
        if ir.results(op).len() != init_maps.len()
            || ir.operands(op).iter().any(|&operand| ir.is_memref(operand))
        {
            return None;
        }
        let is_parallel =
            |dim| init_maps.iter().all(|map| map.results.contains(&AffineExpr::Dim(dim as u32)));
        let mut accesses = TileAccesses::default();
        for (map, &operand) in maps.iter().zip(ir.operands(op)) {
            let window = if ir.is_tensor(operand) { get_window(map, dim, &sizes)? } else { None };
            accesses.operands.push(window);
        }
        accesses.results = SmallVec::from(&accesses.operands[input_count..]);
        // Only tiles of the outermost reduction keep the order in which each element is accumulated.
        let is_outermost_reduction = accesses.results.iter().all(Option::is_none)
            && (0..dim).all(|outer| sizes[outer] == 1 || is_parallel(outer));
        (is_parallel(dim) || is_outermost_reduction).then_some(accesses)
    }

    fn count_operations(&self, ir: &Module, op: Op) -> u64 {
        let Some(structured) = Structured::of(ir, op) else { return 0 };
        let is_operation = |&nested: &Op| {
            !ir.has_any_trait(nested, Traits::TERMINATOR | Traits::CONSTANT) && !ir.is::<IndexOp>(nested)
        };
        ir.ops(structured.body(ir)).filter(is_operation).count() as u64
    }

    fn build_tile(&self, b: &mut Builder, op: Op, tile: &Tile) -> Op {
        let offset = (tile.offset != Mixed::Static(0) && !find_index_ops(b, op, tile.dim).is_empty())
            .then(|| materialize(b, tile.offset));
        let tiled = tile.clone_op(b, op);
        let Some(offset) = offset else { return tiled };
        for index_op in find_index_ops(b, tiled, tile.dim) {
            let local_index = b.result(index_op, 0);
            let index = AddIOp::build(&mut b.after(index_op), local_index, offset);
            b.replace_uses_if(local_index, index, |ir, operand| {
                Some(ir.user(operand)) != ir.defining_op(index)
            });
        }
        tiled
    }
}

/// The `linalg.index` ops that give the index of `op` along `dim`.
fn find_index_ops(ir: &Module, op: Op, dim: usize) -> Vec<Op> {
    let mut index_ops = Vec::new();
    for nested in ir.walk(op) {
        if ir.cast::<IndexOp>(nested).is_some_and(|index| index.dim(ir) as usize == dim)
            && ir.ancestors(nested).find(|&ancestor| Structured::of(ir, ancestor).is_some()) == Some(op)
        {
            index_ops.push(nested);
        }
    }
    index_ops
}

/// The window through which `map` accesses its operand along the loop `dim`: `Some(None)` if it does not use that
/// loop, and `None` unless it uses it in one increasing linear expression.
fn get_window(map: &AffineMap, dim: usize, loop_sizes: &[i64]) -> Option<Option<Window>> {
    let mut window = None;
    for (operand_dim, index) in map.results.iter().enumerate() {
        let uses_dim =
            index.fold(&mut |leaf| leaf.as_dim() == Some(dim as u32), &mut |_, lhs, rhs| lhs || rhs);
        if !uses_dim {
            continue;
        }
        let linear = LinearIndex::from_expr(index, dim, loop_sizes)?;
        if window.is_some() || linear.stride == 0 {
            return None;
        }
        window = Some(Window {
            dim: operand_dim,
            stride: linear.stride,
            extent: linear.max_rest.checked_add(1)?,
            offset: 0,
        });
    }
    Some(window)
}

/// `stride * i + rest`, where `i` is the index of the tiled loop and `rest` is in `0..=max_rest`.
struct LinearIndex {
    stride: i64,
    max_rest: i64,
    is_constant: bool,
}

impl LinearIndex {
    fn from_expr(expr: &AffineExpr, dim: usize, loop_sizes: &[i64]) -> Option<LinearIndex> {
        let mut convert_leaf = |leaf: &AffineExpr| match *leaf {
            AffineExpr::Dim(index) if index as usize == dim => {
                Some(LinearIndex { stride: 1, max_rest: 0, is_constant: false })
            }
            AffineExpr::Dim(index) => {
                let size = loop_sizes[index as usize];
                (size > 0).then(|| LinearIndex { stride: 0, max_rest: size - 1, is_constant: false })
            }
            AffineExpr::Constant(constant @ 0..) => {
                Some(LinearIndex { stride: 0, max_rest: constant, is_constant: true })
            }
            _ => None,
        };
        expr.fold(&mut convert_leaf, &mut |op, lhs, rhs| lhs?.combine(op, rhs?))
    }

    fn combine(self, op: AffineOp, rhs: LinearIndex) -> Option<LinearIndex> {
        let is_constant = self.is_constant && rhs.is_constant;
        let (stride, max_rest) = match op {
            AffineOp::Add => (self.stride.checked_add(rhs.stride)?, self.max_rest.checked_add(rhs.max_rest)?),
            AffineOp::Mul if rhs.is_constant => {
                (self.stride.checked_mul(rhs.max_rest)?, self.max_rest.checked_mul(rhs.max_rest)?)
            }
            _ => return None,
        };
        Some(LinearIndex { stride, max_rest, is_constant })
    }
}
