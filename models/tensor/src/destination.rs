//! The models by which tensors are computed in the destination that they would be copied to.

use std::iter::repeat_n;

use tenure_core::{ConcatLikeOpInterface, InvertibleViewOpInterface, RegistryBuilder, TensorBuilder};
use tenure_ir::{Builder, DYNAMIC, Mapping, Mixed, MixedList, Module, Op, Shape, Slice, Type, Value};
use tenure_tensor::{
    CastOp, CollapseShapeOp, ConcatOp, DimOp, EmptyOp, ExpandShapeOp, ExtractSliceOp, InsertSliceOp, PadOp,
    SplatOp,
};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<ConcatOp, dyn ConcatLikeOpInterface>(Box::new(Concat))
        .add::<PadOp, dyn ConcatLikeOpInterface>(Box::new(Pad))
        .add::<CastOp, dyn InvertibleViewOpInterface>(Box::new(Cast))
        .add::<CollapseShapeOp, dyn InvertibleViewOpInterface>(Box::new(CollapseShape))
        .add::<ExpandShapeOp, dyn InvertibleViewOpInterface>(Box::new(ExpandShape))
        .add_general::<dyn TensorBuilder>(Box::new(Tensors));
}

struct Concat;

impl ConcatLikeOpInterface for Concat {
    fn get_source_offsets(&self, ir: &Module, op: Op) -> Option<Vec<Shape>> {
        let axis = ConcatOp(op).dim(ir) as usize;
        let result_shape = ir.shape(ir.result(op, 0));
        let mut next = Shape::from_iter(repeat_n(0, result_shape.len()));
        let mut offsets = Vec::new();
        for &source in ir.operands(op) {
            let shape = ir.shape(source);
            let other_sizes_match =
                (0..result_shape.len()).all(|dim| dim == axis || shape[dim] == result_shape[dim]);
            if !other_sizes_match || shape[axis] <= 0 || result_shape[axis] == DYNAMIC {
                return None;
            }
            offsets.push(next.clone());
            next[axis] = next[axis].checked_add(shape[axis])?;
        }
        Some(offsets)
    }

    fn sources_cover_result(&self) -> bool {
        true
    }

    fn build_init_tensor(&self, b: &mut Builder, op: Op, source_sizes: &[Mixed]) -> Value {
        // Only the dynamic sizes are used, and those are the same in each source and in the result.
        Tensors.empty(b, b.ty(b.result(op, 0)), source_sizes)
    }
}

struct Pad;

impl ConcatLikeOpInterface for Pad {
    fn get_source_offsets(&self, ir: &Module, op: Op) -> Option<Vec<Shape>> {
        let pad = PadOp(op);
        let low = pad.static_low(ir);
        let is_static = low.iter().chain(pad.static_high(ir)).all(|&width| width >= 0);
        (is_static && !ir.shape(pad.source(ir)).contains(&0)).then(|| vec![low.into()])
    }

    fn sources_cover_result(&self) -> bool {
        false
    }

    /// Bufferizing a pad of an empty tensor writes only the border.
    fn build_init_tensor(&self, b: &mut Builder, op: Op, source_sizes: &[Mixed]) -> Value {
        let empty = Tensors.empty(b, b.ty(PadOp(op).source(b)), source_sizes);
        let pad = b.clone_op(op, &mut Mapping::default());
        b.set_operand(pad, 0, empty);
        b.result(pad, 0)
    }
}

struct Cast;

impl InvertibleViewOpInterface for Cast {
    fn build_inverse(&self, b: &mut Builder, op: Op, tensor: Value) -> Value {
        CastOp::build(b, tensor, b.ty(CastOp(op).source(b)))
    }
}

struct CollapseShape;

impl InvertibleViewOpInterface for CollapseShape {
    fn build_inverse(&self, b: &mut Builder, op: Op, tensor: Value) -> Value {
        let source = CollapseShapeOp(op).src(b);
        let groups = CollapseShapeOp(op).reassociation(b);
        // Only a collapse to rank zero has a static result and a dynamic source, whose sizes are then one.
        let to_static = |&size| Mixed::Static(if size == DYNAMIC { 1 } else { size });
        let sizes: MixedList = b.shape(source).iter().map(to_static).collect();
        ExpandShapeOp::build(b, tensor, &groups, b.ty(source), &sizes)
    }
}

struct ExpandShape;

impl InvertibleViewOpInterface for ExpandShape {
    fn build_inverse(&self, b: &mut Builder, op: Op, tensor: Value) -> Value {
        let collapsed = CollapseShapeOp::build(b, tensor, &ExpandShapeOp(op).reassociation(b));
        CastOp::build(b, collapsed, b.ty(ExpandShapeOp(op).src(b)))
    }
}

struct Tensors;

impl TensorBuilder for Tensors {
    fn sizes(&self, b: &mut Builder, tensor: Value) -> MixedList {
        match b.defined_by::<EmptyOp>(tensor) {
            Some(empty) => Mixed::join(b.shape(tensor), empty.dynamic_sizes(b)),
            None => DimOp::sizes(b, tensor),
        }
    }

    fn empty(&self, b: &mut Builder, ty: Type, sizes: &[Mixed]) -> Value {
        let dynamic_sizes = tenure_arith::dynamic_sizes(b, ty.shape(b.ctx()).unwrap_or_default(), sizes);
        EmptyOp::build(b, ty, &dynamic_sizes)
    }

    fn splat(&self, b: &mut Builder, element: Value, ty: Type) -> Value {
        SplatOp::build(b, element, ty, &[])
    }

    fn extract_slice(&self, b: &mut Builder, source: Value, slice: &Slice, ty: Type) -> Value {
        ExtractSliceOp::build_reduced(b, source, slice, ty)
    }

    fn insert_slice(&self, b: &mut Builder, source: Value, destination: Value, slice: &Slice) -> Value {
        InsertSliceOp::build(b, source, destination, slice)
    }
}
