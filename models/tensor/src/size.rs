//! The shapes of the results of `tensor` ops.

use tenure_core::{
    DimOfOperand, DynamicSizeOperands, IndexExpr, MixedSizeList, RegistryBuilder, ShapeOfOperand,
    SizeOpInterface, SliceSizes,
};
use tenure_ir::{Module, Op, OpType, Value};
use tenure_tensor as tensor;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    let models: [(_, Box<dyn SizeOpInterface>); _] = [
        (tensor::DimOp::DEF, Box::new(DimOfOperand)),
        (tensor::EmptyOp::DEF, Box::new(DynamicSizeOperands(0))),
        (tensor::CastOp::DEF, Box::new(ShapeOfOperand(0))),
        (tensor::InsertSliceOp::DEF, Box::new(ShapeOfOperand(1))),
        (tensor::ExtractSliceOp::DEF, Box::new(SliceSizes)),
        (
            tensor::ExpandShapeOp::DEF,
            Box::new(MixedSizeList { group: "output_shape", property: "static_output_shape" }),
        ),
        (tensor::CollapseShapeOp::DEF, Box::new(CollapseShape)),
    ];
    for (def, model) in models {
        registry.add_for(def, model);
    }
}

struct CollapseShape;

impl SizeOpInterface for CollapseShape {
    fn result_dim(&self, ir: &Module, op: Op, _: Value, dim: usize) -> Option<IndexExpr> {
        let source = ir.operand(op, 0);
        let group = tensor::CollapseShapeOp::wrap(op).reassociation(ir).group(dim);
        IndexExpr::multiply_dims(ir, source, group)
    }
}
