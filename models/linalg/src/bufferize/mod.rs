//! The models of `BufferizableOpInterface`.

mod relayout;
mod softmax;
mod structured;

use tenure_core::{BufferizableOpInterface, RegistryBuilder};
use tenure_ir::OpType;
use tenure_linalg::{CopyOp, DIALECT, PackOp, SoftmaxOp, Structured, UnPackOp};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for def in DIALECT.ops().filter(|def| Structured::includes(def) && def != &CopyOp::DEF) {
        registry.add_for::<dyn BufferizableOpInterface>(def, Box::new(structured::describe));
    }
    registry
        .add::<CopyOp, dyn BufferizableOpInterface>(Box::new(structured::StructuredCopy))
        .add::<PackOp, dyn BufferizableOpInterface>(Box::new(relayout::Relayout(
            relayout::build_packed_element,
        )))
        .add::<UnPackOp, dyn BufferizableOpInterface>(Box::new(relayout::Relayout(
            relayout::build_unpacked_element,
        )))
        .add::<SoftmaxOp, dyn BufferizableOpInterface>(Box::new(softmax::Softmax));
}
