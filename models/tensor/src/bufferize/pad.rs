//! `tensor.pad`: an allocation, loops that write only the border, and a copy of the source.

use tenure_arith::{self as arith, AddIOp, AndIOp, CmpIOp, CmpIPredicate, SelectOp, SubIOp, materialize};
use tenure_core::{BufferTypes, BufferizableOpInterface, Buffers, Facts, Layout, Origin};
use tenure_ir::{
    Block, Builder, DYNAMIC, Mixed, MixedList, Module, Op, Result, Slice, Type, Value, Values, ensure,
};
use tenure_memref::{AllocOp, DimOp, StoreOp};
use tenure_scf::ForOp;
use tenure_tensor::PadOp;

use super::{allocate_result, build_loop_nest, copy_to_slice, inline_body};

const ZERO: Mixed = Mixed::Static(0);

pub(super) struct Pad;

impl BufferizableOpInterface for Pad {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        if is_identity(ir, PadOp(op)) {
            facts.views(0, Origin::Operand(0));
        }
    }

    /// The result stays in the memory space of the source, unless its own type names one.
    fn buffer_type(&self, ir: &Module, op: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        let ctx = ir.ctx();
        let default_type = types.default_buffer_type(result);
        if is_identity(ir, PadOp(op)) {
            return Some(default_type);
        }
        let memory_space = default_type.memory_space(ctx).or(types.operand(0).memory_space(ctx));
        Some(Layout::Identity.memref_type(ctx, default_type, memory_space))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let pad = PadOp(op);
        let source = pad.source(b);
        if is_identity(b, pad) {
            return buffers.replace(b, op, &[source]);
        }
        let low = pad.mixed_low(b);
        let high = pad.mixed_high(b);
        let is_cropping = low.iter().chain(&high).any(|width| matches!(width, Mixed::Static(..0)));
        ensure!(b, op, !is_cropping, "cannot be bufferized with a negative padding");
        let has_contents = !buffers.is_undefined(b, op, 0);

        let interior = Slice::contiguous(low, get_sizes(b, source));
        let mut interior_ends = MixedList::new();
        for (&offset, &size) in interior.offsets.iter().zip(&interior.sizes) {
            interior_ends.push(arith::add(b, offset, size));
        }
        // A static size of the result type holds, whatever the paddings add up to.
        let mut sizes = MixedList::new();
        for (dim, &size) in b.shape(b.result(op, 0)).iter().enumerate() {
            sizes.push(if size == DYNAMIC {
                arith::add(b, interior_ends[dim], high[dim])
            } else {
                Mixed::Static(size)
            });
        }

        let buffer = allocate_result(b, op, &sizes, buffers)?;
        Border { buffer, body: pad.body(b), interior: &interior, interior_ends, sizes }.fill(b);
        if has_contents {
            copy_to_slice(b, op, source, buffer, &interior, buffers)?;
        }
        buffers.replace(b, op, &[buffer])
    }
}

/// Whether `pad` adds no element and keeps the shape. Its result is then its source, also with `nofold`, as in MLIR.
fn is_identity(ir: &Module, pad: PadOp) -> bool {
    let widths = pad.mixed_low(ir).into_iter().chain(pad.mixed_high(ir));
    ir.shape(pad.source(ir)) == ir.shape(ir.result(pad.0, 0))
        && ir.ty(ir.result(pad.0, 0)).as_tensor(ir.ctx()).is_some_and(|result| result.encoding.is_none())
        && widths.map(|width| width.folded(ir)).all(|width| width == ZERO)
}

/// The sizes of `buffer`. They come from its allocation if possible, which can then be dead.
fn get_sizes(b: &mut Builder, buffer: Value) -> MixedList {
    match b.defined_by::<AllocOp>(buffer) {
        Some(alloc) => Mixed::join(b.shape(buffer), alloc.dynamic_sizes(b)),
        None => DimOp::sizes(b, buffer),
    }
}

/// The elements of a padded buffer outside its `interior`, which holds the source.
struct Border<'a> {
    buffer: Value,
    body: Block,
    interior: &'a Slice,
    interior_ends: MixedList,
    sizes: MixedList,
}

impl Border<'_> {
    fn is_padded(&self, ir: &Module, dim: usize) -> bool {
        self.interior.offsets[dim].folded(ir) != ZERO
            || self.interior_ends[dim].folded(ir) != self.sizes[dim].folded(ir)
    }

    /// Writes each element of the border once, in memory order, with one copy of the body.
    ///
    /// A *row* is a line along the last padded dimension. The loop over a row skips a *gap*, which is the extent
    /// of the interior if the row intersects it, and else zero.
    fn fill(&self, b: &mut Builder) {
        let Some(row_dim) = (0..self.sizes.len()).rfind(|&dim| self.is_padded(b, dim)) else { return };
        let [zero, one, gap_start, interior_size, row_size] = [
            ZERO,
            Mixed::Static(1),
            self.interior.offsets[row_dim],
            self.interior.sizes[row_dim],
            self.sizes[row_dim],
        ]
        .map(|index| materialize(b, index));
        build_loop_nest(b, &self.sizes[..row_dim], |b, outer_indices| {
            let gap = match self.build_intersection_test(b, outer_indices) {
                Some(intersects) => SelectOp::build(b, intersects, interior_size, zero),
                None => interior_size,
            };
            let trip_count = SubIOp::build(b, row_size, gap);
            ForOp::build(b, [zero, trip_count, one], &[], |b, iteration, _| {
                let is_before_gap = CmpIOp::build(b, CmpIPredicate::Ult, iteration, gap_start);
                let index_after_gap = AddIOp::build(b, iteration, gap);
                let row_index = SelectOp::build(b, is_before_gap, iteration, index_after_gap);
                build_loop_nest(b, &self.sizes[row_dim + 1..], |b, inner_indices| {
                    let indices = [outer_indices, &[row_index], inner_indices].concat();
                    let element = inline_body(b, self.body, &indices);
                    StoreOp::build(b, element, self.buffer, &indices);
                });
                Values::new()
            });
        });
    }

    /// Whether the row at `outer_indices` intersects the interior; `None` if every row does.
    fn build_intersection_test(&self, b: &mut Builder, outer_indices: &[Value]) -> Option<Value> {
        let mut intersects = None;
        for (dim, &index) in outer_indices.iter().enumerate() {
            if !self.is_padded(b, dim) {
                continue;
            }
            // Before the interior the difference wraps around, so one unsigned comparison tests both ends.
            let source_index = arith::sub(b, index.into(), self.interior.offsets[dim]);
            let source_index = materialize(b, source_index);
            let size = materialize(b, self.interior.sizes[dim]);
            let is_inside = CmpIOp::build(b, CmpIPredicate::Ult, source_index, size);
            intersects = Some(intersects.map_or(is_inside, |previous| AndIOp::build(b, previous, is_inside)));
        }
        intersects
    }
}
