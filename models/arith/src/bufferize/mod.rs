//! The models of `BufferizableOpInterface`.

mod constant;
mod elementwise;

use tenure_arith::{ConstantOp, SelectOp};
use tenure_core::{BufferizableOpInterface, RegistryBuilder};
use tenure_ir::def::DIALECTS;
use tenure_ir::{OpType, Traits};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<ConstantOp, dyn BufferizableOpInterface>(Box::new(constant::Constant))
        .add::<SelectOp, dyn BufferizableOpInterface>(Box::new(elementwise::Select));
    // The math dialect needs no other model, so its ops are registered here whenever it is linked.
    for dialect in DIALECTS.iter().filter(|dialect| matches!(dialect.name, "arith" | "math")) {
        for def in dialect.ops() {
            if def.traits.contains(Traits::ELEMENTWISE) && def != SelectOp::DEF {
                registry.add_for::<dyn BufferizableOpInterface>(def, Box::new(elementwise::Elementwise));
            }
        }
    }
}
