//! Extracting and inserting slices.

use tenure_ir::def::Effect;
use tenure_ir::{Builder, Module, Op, OpState, Result, Slice, Type, Value, ensure};

const INSERTION: &str = "$source into $dest@mixed(offsets, static_offsets) @mixed(sizes, static_sizes) \
                         @mixed(strides, static_strides) @attrs : #source into #dest";

tenure_ir::ops! {
    /// A slice of a tensor, perhaps without some of its unit dimensions.
    ExtractSliceOp = "tensor.extract_slice" {
        operands { source: One = RANKED_TENSOR, offsets: Many = INDEX, sizes: Many = INDEX, strides: Many = INDEX }
        results { result: One = RANKED_TENSOR }
        properties { static_offsets: I64Array, static_sizes: I64Array, static_strides: I64Array }
        traits: PURE,
        format: "$source@mixed(offsets, static_offsets) @mixed(sizes, static_sizes) \
                 @mixed(strides, static_strides) @attrs : #source to #result",
        verify: |ir, op| ir.verify_slice(op, ir.operand(op, 0), ir.result(op, 0)).map(drop),
    }

    /// A tensor with one slice replaced.
    InsertSliceOp = "tensor.insert_slice" {
        operands {
            source: One = RANKED_TENSOR,
            dest: One = RANKED_TENSOR,
            offsets: Many = INDEX,
            sizes: Many = INDEX,
            strides: Many = INDEX,
        }
        results { result: One = same_as("dest") }
        properties { static_offsets: I64Array, static_sizes: I64Array, static_strides: I64Array }
        traits: PURE | MAY_TRAP,
        format: INSERTION,
        verify: verify_insertion,
    }

    /// One thread's slice of a result of the enclosing parallel loop.
    ParallelInsertSliceOp = "tensor.parallel_insert_slice" {
        operands {
            source: One = RANKED_TENSOR,
            dest: One = RANKED_TENSOR,
            offsets: Many = INDEX,
            sizes: Many = INDEX,
            strides: Many = INDEX,
        }
        properties { static_offsets: I64Array, static_sizes: I64Array, static_strides: I64Array }
        format: INSERTION,
        verify: |ir, op| {
            let is_in_terminator = ir.parent_op(op).is_some_and(|parent| ir.has_any_trait(parent, Traits::TERMINATOR));
            ensure!(ir, op, is_in_terminator, "must be directly nested in the terminator of a parallel loop");
            verify_insertion(ir, op)
        },
        // It has no result, but must not be erased as dead.
        effects: Effect::writes_outside,
    }
}

impl ExtractSliceOp {
    /// The slice of `source`, with all of its dimensions.
    pub fn build(b: &mut Builder, source: Value, slice: &Slice) -> Value {
        let ty = b.ty(source).with_shape(b.ctx(), &slice.shape());
        Self::build_reduced(b, source, slice, ty)
    }

    /// The slice of `source`, without the unit dimensions that `ty` lacks.
    pub fn build_reduced(b: &mut Builder, source: Value, slice: &Slice, ty: Type) -> Value {
        OpState::of::<Self>().operand(source).slice(b.ctx(), slice).result(ty).build_value(b)
    }
}

impl InsertSliceOp {
    /// `dest` with `source` in the slice.
    pub fn build(b: &mut Builder, source: Value, dest: Value, slice: &Slice) -> Value {
        OpState::of::<Self>()
            .operand(source)
            .operand(dest)
            .slice(b.ctx(), slice)
            .result(b.ty(dest))
            .build_value(b)
    }
}

impl ParallelInsertSliceOp {
    /// Puts `source` in the slice of `dest`.
    pub fn build(b: &mut Builder, source: Value, dest: Value, slice: &Slice) -> Op {
        OpState::of::<Self>().operand(source).operand(dest).slice(b.ctx(), slice).build(b)
    }
}

fn verify_insertion(ir: &Module, op: Op) -> Result {
    ir.verify_slice(op, ir.operand(op, 1), ir.operand(op, 0)).map(drop)
}
