//! The models of `TilingInterface`. The iteration space of a reshape is its expanded shape, and that of any other op
//! is the shape of its result.

use std::iter::repeat_n;

use tenure_arith::{self as arith, AddIOp, clamp, materialize};
use tenure_core::{
    IndexExpr, IndexOp, RegistryBuilder, SizeOpInterface, Tile, TileAccesses, TilingInterface, Window,
};
use tenure_ir::shaped::Reassociation;
use tenure_ir::{Builder, DYNAMIC, InsertPoint, Mixed, Module, Op, Shape, Slice, Traits, Value};
use tenure_tensor::{
    CollapseShapeOp, ConcatOp, DimOp, ExpandShapeOp, ExtractSliceOp, InsertSliceOp, PadOp, SplatOp,
};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<CollapseShapeOp, dyn TilingInterface>(Box::new(CollapseShape))
        .add::<ConcatOp, dyn TilingInterface>(Box::new(Concat))
        .add::<ExpandShapeOp, dyn TilingInterface>(Box::new(ExpandShape))
        .add::<ExtractSliceOp, dyn TilingInterface>(Box::new(ExtractSlice))
        .add::<InsertSliceOp, dyn TilingInterface>(Box::new(InsertSlice))
        .add::<PadOp, dyn TilingInterface>(Box::new(Pad))
        .add::<SplatOp, dyn TilingInterface>(Box::new(Splat))
        .add::<ConcatOp, dyn SizeOpInterface>(Box::new(Concat))
        .add::<PadOp, dyn SizeOpInterface>(Box::new(Pad));
}

fn get_result_shape(ir: &Module, op: Op) -> Shape {
    ir.shape(ir.result(op, 0)).into()
}

/// The accesses of an op with one result, whose leading operands have `operand_windows` and whose others are scalars.
fn build_accesses(ir: &Module, op: Op, operand_windows: &[Window], result_window: Window) -> TileAccesses {
    let scalar_count = ir.operands(op).len() - operand_windows.len();
    TileAccesses {
        operands: operand_windows.iter().copied().map(Some).chain(repeat_n(None, scalar_count)).collect(),
        results: [Some(result_window)].into(),
    }
}

/// The window of the collapsed tensor for `dim` of the `expanded` shape. Tiles are contiguous there only along the
/// outermost dimension of a group that is not a unit dimension.
fn get_collapsed_window(groups: &Reassociation, expanded: &[i64], dim: usize) -> Option<Window> {
    let (collapsed_dim, group) = groups.groups().enumerate().find(|(_, group)| group.contains(&dim))?;
    let inner_sizes = &expanded[dim + 1..group.end];
    if expanded[group.start..dim].iter().any(|&size| size != 1) || inner_sizes.iter().any(|&size| size <= 0) {
        return None;
    }
    let chunk_size = inner_sizes.iter().try_fold(1, |product: i64, &size| product.checked_mul(size))?;
    Some(Window::chunks(collapsed_dim, chunk_size))
}

struct CollapseShape;

impl TilingInterface for CollapseShape {
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape {
        ir.shape(ir.operand(op, 0)).into()
    }

    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses> {
        let window =
            get_collapsed_window(&CollapseShapeOp(op).reassociation(ir), ir.shape(ir.operand(op, 0)), dim)?;
        Some(build_accesses(ir, op, &[Window::identity(dim)], window))
    }
}

struct ExpandShape;

impl TilingInterface for ExpandShape {
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape {
        get_result_shape(ir, op)
    }

    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses> {
        let window =
            get_collapsed_window(&ExpandShapeOp(op).reassociation(ir), ir.shape(ir.result(op, 0)), dim)?;
        Some(build_accesses(ir, op, &[window], Window::identity(dim)))
    }

    fn build_tile(&self, b: &mut Builder, op: Op, tile: &Tile) -> Op {
        let mut sizes = ExpandShapeOp(op).sizes(b);
        sizes[tile.dim] = Mixed::Static(tile.size);
        let groups = ExpandShapeOp(op).reassociation(b);
        let expanded = ExpandShapeOp::build(b, tile.operands[0], &groups, tile.result_types[0], &sizes);
        get_defining_op(b, expanded)
    }
}

fn get_defining_op(ir: &Module, result: Value) -> Op {
    ir.defining_op(result).expect("a builder returns the result of its op")
}

struct Splat;

impl TilingInterface for Splat {
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape {
        get_result_shape(ir, op)
    }

    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses> {
        (ir.shape(ir.result(op, 0))[dim] != DYNAMIC)
            .then(|| build_accesses(ir, op, &[], Window::identity(dim)))
    }
}

struct Concat;

impl TilingInterface for Concat {
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape {
        get_result_shape(ir, op)
    }

    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses> {
        let windows = vec![Window::identity(dim); ir.operands(op).len()];
        (ConcatOp(op).dim(ir) as usize != dim)
            .then(|| build_accesses(ir, op, &windows, Window::identity(dim)))
    }
}

impl SizeOpInterface for Concat {
    /// The sum along the concatenated dimension is left opaque, since its depth would be unbounded.
    fn result_dim(&self, ir: &Module, op: Op, _: Value, dim: usize) -> Option<IndexExpr> {
        if ConcatOp(op).dim(ir) as usize == dim {
            return None;
        }
        IndexExpr::dim(ir, ir.operand(op, 0), dim)
    }
}

/// The slice of `op`, and the dimension of that slice which is `dim` of the possibly rank-reduced `part`.
fn find_slice_dim(ir: &Module, op: Op, part: Value, dim: usize) -> Option<(Slice, usize)> {
    let slice = Slice::of(ir, op);
    let slice_dim = slice.kept_dims(ir.shape(part))?[dim];
    Some((slice, slice_dim))
}

struct ExtractSlice;

impl TilingInterface for ExtractSlice {
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape {
        get_result_shape(ir, op)
    }

    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses> {
        let (slice, source_dim) = find_slice_dim(ir, op, ir.result(op, 0), dim)?;
        let (Mixed::Static(offset), Mixed::Static(_), Mixed::Static(stride @ 1..)) =
            (slice.offsets[source_dim], slice.sizes[source_dim], slice.strides[source_dim])
        else {
            return None;
        };
        let window = Window { dim: source_dim, stride, extent: 1, offset };
        Some(build_accesses(ir, op, &[window], Window::identity(dim)))
    }

    fn build_tile(&self, b: &mut Builder, op: Op, tile: &Tile) -> Op {
        let (mut slice, source_dim) =
            find_slice_dim(b, op, b.result(op, 0), tile.dim).expect("the op verifies");
        slice.offsets[source_dim] = Mixed::Static(0);
        slice.sizes[source_dim] = Mixed::Static(tile.size);
        let extracted = ExtractSliceOp::build_reduced(b, tile.operands[0], &slice, tile.result_types[0]);
        get_defining_op(b, extracted)
    }
}

/// An insertion is tiled along the dimensions of its destination that it covers.
struct InsertSlice;

impl TilingInterface for InsertSlice {
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape {
        get_result_shape(ir, op)
    }

    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses> {
        let slice = Slice::of(ir, op);
        let size = ir.shape(ir.result(op, 0))[dim];
        if [slice.offsets[dim], slice.sizes[dim], slice.strides[dim]] != [0, size, 1].map(Mixed::Static) {
            return None;
        }
        let source_dim =
            slice.kept_dims(ir.shape(ir.operand(op, 0)))?.iter().position(|&kept| kept == dim)?;
        Some(build_accesses(
            ir,
            op,
            &[Window::identity(source_dim), Window::identity(dim)],
            Window::identity(dim),
        ))
    }

    fn build_tile(&self, b: &mut Builder, op: Op, tile: &Tile) -> Op {
        let mut slice = Slice::of(b, op);
        slice.sizes[tile.dim] = Mixed::Static(tile.size);
        let inserted = InsertSliceOp::build(b, tile.operands[0], tile.operands[1], &slice);
        get_defining_op(b, inserted)
    }
}

struct Pad;

impl SizeOpInterface for Pad {
    fn result_dim(&self, ir: &Module, op: Op, _: Value, dim: usize) -> Option<IndexExpr> {
        let pad = PadOp(op);
        let mut size = IndexExpr::dim(ir, pad.source(ir), dim)?;
        for width in [pad.mixed_low(ir)[dim], pad.mixed_high(ir)[dim]] {
            if width != Mixed::Static(0) {
                size = IndexExpr::binary(IndexOp::Add, size, width);
            }
        }
        Some(size)
    }
}

impl TilingInterface for Pad {
    fn get_iteration_space(&self, ir: &Module, op: Op) -> Shape {
        get_result_shape(ir, op)
    }

    fn get_tile_accesses(&self, ir: &Module, op: Op, dim: usize) -> Option<TileAccesses> {
        let pad = PadOp(op);
        let low = pad.static_low(ir)[dim];
        let high = pad.static_high(ir)[dim];
        let is_padded = low != 0 || high != 0;
        if low < 0 || high < 0 || (is_padded && ir.shape(pad.source(ir))[dim] <= 0) {
            return None;
        }
        Some(build_accesses(
            ir,
            op,
            &[Window { offset: -low, ..Window::identity(dim) }],
            Window::identity(dim),
        ))
    }

    fn count_operations(&self, ir: &Module, op: Op) -> u64 {
        ir.ops(PadOp(op).body(ir))
            .filter(|&nested| !ir.has_any_trait(nested, Traits::TERMINATOR | Traits::CONSTANT))
            .count() as u64
    }

    /// Along a padded dimension the padding of a tile is dynamic, but its type is static.
    fn build_tile(&self, b: &mut Builder, op: Op, tile: &Tile) -> Op {
        let dim = tile.dim;
        let mut source = tile.operands[0];
        let mut low = PadOp(op).mixed_low(b);
        let mut high = PadOp(op).mixed_high(b);
        if low[dim] != Mixed::Static(0) || high[dim] != Mixed::Static(0) {
            let source_size = b.shape(PadOp(op).source(b))[dim];
            let tile_size = Mixed::Static(tile.size);
            let unclamped_start = arith::sub(b, tile.offset, low[dim]);
            let unclamped_end = arith::add(b, unclamped_start, tile_size);
            let start = clamp(b, unclamped_start, 0, source_size);
            let end = clamp(b, unclamped_end, 0, source_size);
            let size = arith::sub(b, end, start);

            let mut slice = Slice::whole(&DimOp::sizes(b, source));
            slice.offsets[dim] = arith::sub(b, start, tile.operand_offsets[0]);
            slice.sizes[dim] = size;
            source = ExtractSliceOp::build(b, source, &slice);

            let unclamped_low = arith::sub(b, low[dim], tile.offset);
            low[dim] = clamp(b, unclamped_low, 0, tile.size);
            let padding = arith::sub(b, tile_size, size);
            high[dim] = arith::sub(b, padding, low[dim]);
        }

        let uses_index = b.is_used(b.arguments(PadOp(op).body(b))[dim]);
        let offset = uses_index.then(|| materialize(b, tile.offset));
        let tiled = tile.clone_op(b, op);
        b.set_operand(tiled, 0, source);
        for (group, property, widths) in [("low", "static_low", low), ("high", "static_high", high)] {
            let (static_widths, dynamic_widths) = Mixed::split(&widths);
            let static_widths = b.ctx().i64_array(&static_widths);
            b.set_property(tiled, property, static_widths);
            b.set_operand_group(tiled, group, &dynamic_widths);
        }
        if let Some(offset) = offset {
            let body = PadOp(tiled).body(b);
            let local_index = b.arguments(body)[dim];
            let index = AddIOp::build(&mut b.at(InsertPoint::Start(body)), local_index, offset);
            b.replace_uses_if(local_index, index, |ir, operand| {
                Some(ir.user(operand)) != ir.defining_op(index)
            });
        }
        tiled
    }
}
