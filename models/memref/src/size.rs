//! The shapes of the results of `memref` ops.

use tenure_core::{
    DimOfOperand, DynamicSizeOperands, IndexExpr, IndexOp, MixedSizeList, RegistryBuilder, ShapeOfOperand,
    SizeOpInterface, SliceSizes,
};
use tenure_ir::{DYNAMIC, Module, Op, OpType, Value};
use tenure_memref as memref;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    let models: [(_, Box<dyn SizeOpInterface>); _] = [
        (memref::DimOp::DEF, Box::new(DimOfOperand)),
        (memref::AllocOp::DEF, Box::new(DynamicSizeOperands(0))),
        (memref::AllocaOp::DEF, Box::new(DynamicSizeOperands(0))),
        (memref::ReallocOp::DEF, Box::new(DynamicSizeOperands(1))),
        (memref::ViewOp::DEF, Box::new(DynamicSizeOperands(2))),
        (memref::CastOp::DEF, Box::new(Reshape(ShapeOfOperand(0)))),
        (memref::MemorySpaceCastOp::DEF, Box::new(ShapeOfOperand(0))),
        (memref::AssumeAlignmentOp::DEF, Box::new(ShapeOfOperand(0))),
        (memref::SubViewOp::DEF, Box::new(SliceSizes)),
        (
            memref::ReinterpretCastOp::DEF,
            Box::new(MixedSizeList { group: "sizes", property: "static_sizes" }),
        ),
        (
            memref::ExpandShapeOp::DEF,
            Box::new(Reshape(MixedSizeList { group: "output_shape", property: "static_output_shape" })),
        ),
        (memref::CollapseShapeOp::DEF, Box::new(Reshape(CollapseShape))),
        (memref::ReshapeOp::DEF, Box::new(Reshape(ShapeInBuffer))),
        (memref::RankOp::DEF, Box::new(Rank)),
    ];
    for (def, model) in models {
        registry.add_for(def, model);
    }
}

struct CollapseShape;

impl SizeOpInterface for CollapseShape {
    fn result_dim(&self, ir: &Module, op: Op, _: Value, dim: usize) -> Option<IndexExpr> {
        let source = ir.operand(op, 0);
        let group = memref::CollapseShapeOp::wrap(op).reassociation(ir).group(dim);
        IndexExpr::multiply_dims(ir, source, group)
    }
}

/// Adds to a model that the result has the elements of operand 0.
struct Reshape<M>(M);

impl<M: SizeOpInterface> SizeOpInterface for Reshape<M> {
    fn result_dim(&self, ir: &Module, op: Op, result: Value, dim: usize) -> Option<IndexExpr> {
        self.0.result_dim(ir, op, result, dim)
    }

    fn reshaped_operand(&self, ir: &Module, op: Op) -> Option<Value> {
        Some(ir.operand(op, 0))
    }
}

/// `memref.reshape`, whose sizes are the elements of a buffer.
struct ShapeInBuffer;

impl SizeOpInterface for ShapeInBuffer {
    fn result_dim(&self, ir: &Module, op: Op, result: Value, dim: usize) -> Option<IndexExpr> {
        find_stored_size(ir, op, dim).map(IndexExpr::Value).or_else(|| divide_element_count(ir, op, result))
    }
}

/// The value of the only store to element `dim` of the shape operand of `reshape`, if that buffer is local.
fn find_stored_size(ir: &Module, reshape: Op, dim: usize) -> Option<Value> {
    /// Limits the time of a query.
    const MAX_USERS: usize = 1024;
    let shape = ir.operand(reshape, 1);
    let allocation =
        ir.defining_op(shape).filter(|&op| ir.is::<memref::AllocOp>(op) || ir.is::<memref::AllocaOp>(op))?;
    let mut size = None;
    for (count, user) in ir.users(shape).enumerate() {
        if count == MAX_USERS {
            return None;
        } else if ir.is::<memref::StoreOp>(user) && ir.operand(user, 1) == shape {
            if ir.constant_int(ir.operand(user, 2))? != dim as i64 {
                continue;
            }
            let block = ir.parent_block(allocation)?;
            let dominates =
                ir.parent_block(user) == Some(block) && ir.is_before(user, ir.ancestor_in(reshape, block)?);
            if !dominates || size.replace(ir.operand(user, 0)).is_some() {
                return None;
            }
        } else if !(ir.is::<memref::DeallocOp>(user)
            || ir.is::<memref::ReshapeOp>(user) && ir.operand(user, 0) != shape)
        {
            return None;
        }
    }
    size
}

/// The size of the only dynamic dimension of `result`, from the element count of the source.
fn divide_element_count(ir: &Module, reshape: Op, result: Value) -> Option<IndexExpr> {
    let source = ir.operand(reshape, 0);
    let shape = ir.shape(result);
    let mut static_sizes = shape.iter().copied().filter(|&size| size != DYNAMIC);
    if static_sizes.clone().count() + 1 != shape.len() {
        return None;
    }
    let divisor = static_sizes.try_fold(1, i64::checked_mul).filter(|&divisor| divisor > 0)?;
    let element_count = IndexExpr::multiply_dims(ir, source, 0..ir.shape(source).len())?;
    Some(IndexExpr::binary(IndexOp::TruncDiv, element_count, divisor))
}

struct Rank;

impl SizeOpInterface for Rank {
    fn is_rank_query(&self) -> bool {
        true
    }
}
