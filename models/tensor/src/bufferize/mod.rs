//! The models of `BufferizableOpInterface`. They emit `scf` loops, and build every copy through `Buffers::copy`.

mod creation;
mod element;
mod insertion;
mod pad;
mod view;

use tenure_core::{BufferizableOpInterface, Buffers, RegistryBuilder};
use tenure_ir::{Block, Builder, Mixed, Op, Result, Slice, Value, Values, ensure};
use tenure_memref::{StoreOp, SubViewOp};
use tenure_scf::loop_nest;
use tenure_tensor as tensor;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    macro_rules! add {
        ($($op:ident: $model:expr,)*) => {
            $(registry.add::<tensor::$op, dyn BufferizableOpInterface>(Box::new($model));)*
        };
    }
    add! {
        BitcastOp: creation::Bitcast,
        CastOp: view::Cast,
        CollapseShapeOp: view::CollapseShape,
        ConcatOp: insertion::Concat,
        DimOp: element::Dim,
        EmptyOp: creation::Empty,
        ExpandShapeOp: view::ExpandShape,
        ExtractOp: element::Extract,
        ExtractSliceOp: view::ExtractSlice,
        FromElementsOp: creation::FromElements,
        GatherOp: element::Gather,
        GenerateOp: creation::Generate,
        InsertOp: element::Insert,
        InsertSliceOp: insertion::InsertSlice,
        PadOp: pad::Pad,
        ParallelInsertSliceOp: insertion::InsertSlice,
        RankOp: element::Rank,
        ReshapeOp: view::Reshape,
        ScatterOp: element::Scatter,
        SplatOp: creation::Splat,
    }
}

/// Allocates the buffer of the op's result, given all of its sizes.
fn allocate_result(b: &mut Builder, op: Op, sizes: &[Mixed], buffers: &mut dyn Buffers<'_>) -> Result<Value> {
    let result = b.result(op, 0);
    let dynamic_sizes = tenure_arith::dynamic_sizes(b, b.shape(result), sizes);
    buffers.allocate(b, buffers.type_of(result), &dynamic_sizes)
}

/// Replaces `op` with a new buffer of `sizes`, each element of which `build_element` computes from its indices.
fn replace_with_generated(
    b: &mut Builder,
    op: Op,
    sizes: &[Mixed],
    buffers: &mut dyn Buffers<'_>,
    build_element: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Result {
    let buffer = allocate_result(b, op, sizes, buffers)?;
    build_loop_nest(b, sizes, |b, indices| {
        let element = build_element(b, indices);
        StoreOp::build(b, element, buffer, indices);
    });
    buffers.replace(b, op, &[buffer])
}

fn build_loop_nest(b: &mut Builder, sizes: &[Mixed], body: impl FnOnce(&mut Builder, &[Value])) {
    loop_nest(b, sizes, &[], |b, indices, _| {
        body(b, indices);
        Values::new()
    });
}

/// Inlines `body` at the insertion point, with `indices` as its arguments. Returns the element that it yields.
fn inline_body(b: &mut Builder, body: Block, indices: &[Value]) -> Value {
    let terminator = b.last_op(body).expect("a body ends in a terminator");
    let point = b.point;
    b.move_op(terminator, point);
    b.inline_block(body, indices, terminator);
    let element = b.operand(terminator, 0);
    b.erase_op(terminator);
    element
}

/// Copies `source` to a slice of `dest`, and reports errors at `op`.
fn copy_to_slice(
    b: &mut Builder,
    op: Op,
    source: Value,
    dest: Value,
    slice: &Slice,
    buffers: &mut dyn Buffers<'_>,
) -> Result {
    if b.shape(source).contains(&0) {
        return Ok(());
    }
    let is_strided = b.ty(dest).strides_and_offset(b.ctx()).is_some();
    ensure!(b, op, is_strided, "cannot write to a slice of a buffer whose layout is not strided");
    let target = SubViewOp::build_reduced(b, dest, slice, b.shape(source));
    buffers.copy(b, source, target)
}
