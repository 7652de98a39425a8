//! The index computations of the `affine` dialect.

use tenure_affine::{ApplyOp, MaxOp, MinOp};
use tenure_core::{IndexExpr, IndexOp, RegistryBuilder, SizeOpInterface};
use tenure_ir::def::property::{Map, Property};
use tenure_ir::{Module, Op};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<ApplyOp, dyn SizeOpInterface>(Box::new(MapApplication(IndexOp::Min)));
    registry.add::<MinOp, dyn SizeOpInterface>(Box::new(MapApplication(IndexOp::Min)));
    registry.add::<MaxOp, dyn SizeOpInterface>(Box::new(MapApplication(IndexOp::Max)));
}

/// An op that applies its `map` and combines the results with this operator.
struct MapApplication(IndexOp);

impl SizeOpInterface for MapApplication {
    fn result_value(&self, ir: &Module, op: Op) -> Option<IndexExpr> {
        let map = Map::decode(ir.ctx(), ir.property(op, "map"))?;
        IndexExpr::from_affine(self.0, &map.results, map.dims, ir.operands(op))
    }
}
