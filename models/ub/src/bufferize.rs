//! A poison tensor becomes an uninitialized buffer, so it can serve as a destination.

use tenure_core::{BufferizableOpInterface, Buffers, Facts, Origin, RegistryBuilder};
use tenure_ir::{Builder, DYNAMIC, Module, Op, Result, Values};
use tenure_ub::PoisonOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<PoisonOp, dyn BufferizableOpInterface>(Box::new(Poison));
}

struct Poison;

impl BufferizableOpInterface for Poison {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.set_origin(0, Origin::Undefined);
    }

    /// The dynamic sizes and the rank of a poison tensor are poison too. They become zero, which keeps every later
    /// copy and free of the buffer well defined.
    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let ctx = b.ctx();
        let mut ty = buffers.type_of(b.result(op, 0));
        if ty.is_memref(ctx) && ty.rank(ctx).is_none() {
            ty = ctx.memref_type(&[], ty.element_or_self(ctx), None, ty.memory_space(ctx));
        }
        let mut dynamic_sizes = Values::new();
        for &size in ty.shape(ctx).unwrap_or_default() {
            if size == DYNAMIC {
                dynamic_sizes.push(tenure_arith::index(b, 0));
            }
        }
        let buffer = buffers.allocate(b, ty, &dynamic_sizes)?;
        buffers.replace(b, op, &[buffer])
    }
}
