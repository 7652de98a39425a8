//! The models of `BufferizableOpInterface`.

use tenure_bufferization::{
    AllocTensorOp, DeallocTensorOp, MaterializeInDestinationOp, ToBufferOp, ToTensorOp,
};
use tenure_core::{
    BufferTypes, BufferizableOpInterface, Buffers, Facts, Layout, MemrefView, Origin, RegistryBuilder,
};
use tenure_ir::def::EffectKind;
use tenure_ir::{Builder, Module, Op, Result, Traits, Type, Use, Value, Values, ensure};
use tenure_memref::{DeallocOp, DimOp, RankOp};

/// How many views of a `to_buffer` result are searched for a write.
const MAX_VISITED_VIEWS: usize = 64;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<AllocTensorOp, dyn BufferizableOpInterface>(Box::new(AllocTensor))
        .add::<DeallocTensorOp, dyn BufferizableOpInterface>(Box::new(DeallocTensor))
        .add::<MaterializeInDestinationOp, dyn BufferizableOpInterface>(Box::new(Materialize))
        .add::<ToBufferOp, dyn BufferizableOpInterface>(Box::new(ToBuffer))
        .add::<ToTensorOp, dyn BufferizableOpInterface>(Box::new(ToTensor));
}

struct AllocTensor;

impl BufferizableOpInterface for AllocTensor {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        if AllocTensorOp(op).copy(ir).is_none() {
            facts.set_origin(0, Origin::Undefined);
        }
        facts.result_memory_space = AllocTensorOp(op).memory_space(ir);
    }

    fn buffer_type(&self, ir: &Module, op: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        let space = match (AllocTensorOp(op).memory_space(ir), AllocTensorOp(op).copy(ir)) {
            (Some(space), _) => Some(space),
            (None, Some(_)) => types.operand(0).memory_space(ir.ctx()),
            (None, None) => return Some(types.default_buffer_type(result)),
        };
        Some(Layout::Identity.memref_type(ir.ctx(), ir.ty(result), space))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let ty = buffers.type_of(b.result(op, 0));
        ensure!(b, op, ty.rank(b.ctx()).is_some(), "cannot be bufferized on an unranked tensor");
        let source = AllocTensorOp(op).copy(b);
        let sizes = match source {
            Some(source) => DimOp::dynamic_sizes(b, source),
            None => Values::from(AllocTensorOp(op).dynamic_sizes(b)),
        };
        let buffer = buffers.allocate(b, ty, &sizes)?;
        if let Some(source) = source {
            buffers.copy(b, source, buffer)?;
        }
        buffers.replace(b, op, &[buffer])
    }
}

/// The free is a write, so it is out of place if the buffer is still live or is read-only. It is then erased.
struct DeallocTensor;

impl BufferizableOpInterface for DeallocTensor {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.operand(0).without_read().written();
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        if !buffers.options().erase_tensor_frees && !buffers.is_out_of_place(b, op, 0) {
            DeallocOp::build(b, b.operand(op, 0));
        }
        buffers.replace(b, op, &[])
    }
}

struct Materialize;

impl BufferizableOpInterface for Materialize {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        if ir.results(op).is_empty() {
            facts.overwritten_memref = Some(1);
            return;
        }
        facts.operand(0).elementwise();
        facts.overwrites(1, 0).elementwise().must_be_in_place().copied_from(0);
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let source = b.operand(op, 0);
        let destination = b.operand(op, 1);
        if source != destination && !buffers.is_already_in_place(op) {
            buffers.copy(b, source, destination)?;
        }
        let result_count = b.results(op).len();
        buffers.replace(b, op, &[destination][..result_count])
    }
}

struct ToBuffer;

impl BufferizableOpInterface for ToBuffer {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        let buffer = ir.result(op, 0);
        let access = facts.operand(0).escapes();
        if !ToBufferOp(op).read_only(ir) && !is_only_read(ir, buffer) {
            access.written();
        }
        if let Some(space) = ir.ty(buffer).memory_space(ir.ctx()) {
            access.requires_memory_space(space);
        }
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let buffer = buffers.convert(b, b.operand(op, 0), b.ty(b.result(op, 0)))?;
        buffers.replace(b, op, &[buffer])
    }
}

/// Whether every use of `buffer`, and of the memrefs that pure ops derive from it, only reads it.
fn is_only_read(ir: &Module, buffer: Value) -> bool {
    let mut views = Values::from([buffer]);
    let mut index = 0;
    while let Some(&view) = views.get(index) {
        for operand in ir.uses(view) {
            let user = ir.user(operand);
            let results = ir.results(user);
            if ir.has_any_trait(user, Traits::PURE)
                && results.first().is_some_and(|&result| ir.is_memref(result))
            {
                views.extend(results.iter().copied().filter(|&result| ir.is_memref(result)));
            } else if !is_plain_read(ir, operand) {
                return false;
            }
            if views.len() > MAX_VISITED_VIEWS {
                return false;
            }
        }
        index += 1;
    }
    true
}

/// Whether the user of `operand` only reads that memref, and lets no other op reach it.
fn is_plain_read(ir: &Module, operand: Use) -> bool {
    let user = ir.user(operand);
    if ir.is::<DimOp>(user) || ir.is::<RankOp>(user) {
        return true;
    }
    if let Some(to_tensor) = ir.cast::<ToTensorOp>(user) {
        return !to_tensor.writable(ir);
    }
    let mut kinds = EffectKind::empty();
    let has_known_effects = ir.effects(user, |effect| {
        if effect.on == Some(ir.used_value(operand)) {
            kinds |= effect.kind;
        }
    });
    has_known_effects
        && kinds == EffectKind::READ
        && !ir.results(user).iter().any(|&result| ir.is_memref(result))
}

/// The tensor is the buffer itself. The analysis copies it if the buffer changes while the tensor is live.
struct ToTensor;

impl BufferizableOpInterface for ToTensor {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        let is_restrict = ToTensorOp(op).restrict(ir);
        if !is_restrict || !ToTensorOp(op).writable(ir) {
            facts.set_origin(0, Origin::ReadOnly);
        }
        facts.viewed_memref = Some(MemrefView { operand: 0, is_restrict });
    }

    fn buffer_type(&self, ir: &Module, op: Op, _: Value, _: &dyn BufferTypes) -> Option<Type> {
        Some(ir.ty(ToTensorOp(op).buffer(ir)))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let buffer = ToTensorOp(op).buffer(b);
        buffers.replace(b, op, &[buffer])
    }
}
