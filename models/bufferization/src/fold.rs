//! Folds of `to_buffer` and `to_tensor` ops that cancel each other.
//!
//! A tensor keeps its value when the buffer that it came from is overwritten, so each fold first proves that no write
//! can be observed.

use tenure_bufferization::{ToBufferOp, ToTensorOp};
use tenure_core::{FoldInterface, Folded, RegistryBuilder};
use tenure_ir::def::EffectKind;
use tenure_ir::{Builder, Module, Op, Traits, Value};
use tenure_memref::CastOp;

/// A buffer with more users than this counts as written, which bounds the time of a fold.
const MAX_USERS: usize = 64;
/// A buffer that is live across more ops than this counts as written.
const MAX_SCANNED_OPS: usize = 256;
/// A longer chain of views counts as an alias of any buffer.
const MAX_VIEW_DEPTH: usize = 16;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<ToBufferOp, dyn FoldInterface>(Box::new(fold_to_buffer))
        .add::<ToTensorOp, dyn FoldInterface>(Box::new(fold_to_tensor));
}

/// `to_buffer(to_tensor(buffer))` is `buffer`, unless a write through either memref could be seen through the other.
fn fold_to_buffer(b: &mut Builder, op: Op) -> Option<Folded> {
    let to_buffer = ToBufferOp(op);
    let tensor = to_buffer.tensor(b);
    let to_tensor = b.defined_by::<ToTensorOp>(tensor)?;
    // Any other user of a writable tensor may later write the buffer in place.
    if to_tensor.writable(b) && b.only_use(tensor).is_none() {
        return None;
    }
    let may_overwrite = to_tensor.writable(b) && b.parent_block(to_tensor.0) == b.parent_block(op);
    if !(may_overwrite || is_read_only(b, to_buffer)) || may_change_while_used(b, to_tensor, to_buffer) {
        return None;
    }
    let ctx = b.ctx();
    let buffer = to_tensor.buffer(b);
    let source_type = b.ty(buffer);
    let result_type = b.ty(to_buffer.buffer(b));
    let is_castable = CastOp::is_compatible(ctx, source_type, result_type)
        && CastOp::is_always_valid(ctx, source_type, result_type);
    if source_type != result_type && !is_castable {
        return None;
    }
    Some(CastOp::build(b, buffer, result_type).into())
}

/// `to_tensor(to_buffer(tensor))` is `tensor`, unless the buffer is written.
fn fold_to_tensor(b: &mut Builder, op: Op) -> Option<Folded> {
    let buffer = ToTensorOp(op).buffer(b);
    let to_buffer = b.defined_by::<ToBufferOp>(buffer)?;
    let tensor = to_buffer.tensor(b);
    // The other users of the buffer would miss a write into the writable tensor.
    if ToTensorOp(op).writable(b) && b.only_use(buffer).is_none() {
        return None;
    }
    (b.ty(tensor) == b.ty(b.result(op, 0)) && is_read_only(b, to_buffer)).then(|| tensor.into())
}

fn is_read_only(ir: &Module, to_buffer: ToBufferOp) -> bool {
    to_buffer.read_only(ir) || has_only_readers(ir, to_buffer.buffer(ir))
}

fn has_only_readers(ir: &Module, buffer: Value) -> bool {
    ir.users(buffer).enumerate().all(|(index, user)| index < MAX_USERS && only_reads(ir, user, buffer))
}

/// Whether `op` reads `buffer`, and neither changes it nor creates an alias of it.
fn only_reads(ir: &Module, op: Op, buffer: Value) -> bool {
    let mut kinds = EffectKind::empty();
    let is_declared = ir.effects(op, |effect| {
        if effect.on == Some(buffer) {
            kinds |= effect.kind;
        }
    });
    is_declared && kinds == EffectKind::READ && !ir.results(op).iter().any(|&result| ir.is_memref(result))
}

/// Whether the operand of `to_tensor` may be written or freed before the last use of the result of `to_buffer`,
/// other than through that result.
fn may_change_while_used(ir: &Module, to_tensor: ToTensorOp, to_buffer: ToBufferOp) -> bool {
    let source = find_view_root(ir, to_tensor.buffer(ir));
    let result = to_buffer.buffer(ir);
    // Once the result has an alias, it may be used up to the end of the function.
    let has_no_alias = has_only_readers(ir, result);
    let mut remaining_uses = if has_no_alias { ir.uses(result).count() } else { usize::MAX };
    let mut scanned_count = 0;
    let mut last = to_tensor.0;
    while remaining_uses > 0 {
        let Some(outer) = ir.next_op(last) else { return !ir.has_any_trait(last, Traits::RETURN_LIKE) };
        for op in ir.walk(outer) {
            scanned_count += 1;
            let use_count = ir.operands(op).iter().filter(|&&operand| operand == result).count();
            remaining_uses -= use_count;
            let mut may_change = scanned_count > MAX_SCANNED_OPS;
            let is_declared = ir.effects_among(op, EffectKind::WRITE | EffectKind::FREE, |effect| {
                let written = effect.on.map(|buffer| find_view_root(ir, buffer));
                may_change |=
                    written.is_some_and(|written| written != result && may_alias(ir, written, source));
            });
            if may_change || !is_declared {
                return true;
            }
        }
        last = outer;
    }
    false
}

/// The buffer that `buffer` is a view of, through pure ops that have one memref operand.
fn find_view_root(ir: &Module, mut buffer: Value) -> Value {
    for _ in 0..MAX_VIEW_DEPTH {
        let Some(op) = ir.defining_op(buffer) else { break };
        let mut sources = ir.operands(op).iter().filter(|&&operand| ir.is_memref(operand));
        match (sources.next(), sources.next()) {
            (Some(&source), None) if ir.has_any_trait(op, Traits::PURE) => buffer = source,
            _ => break,
        }
    }
    buffer
}

/// Whether the view roots `written` and `source` may share memory. A buffer that is allocated after `source` is
/// defined does not, nor does an allocation share memory with a function argument or another allocation.
fn may_alias(ir: &Module, written: Value, source: Value) -> bool {
    let is_allocation = |buffer: Value| {
        let mut allocates = false;
        if let Some(op) = ir.defining_op(buffer) {
            let kinds = EffectKind::ALLOCATE | EffectKind::ALLOCATE_ON_STACK;
            ir.effects_among(op, kinds, |effect| allocates |= effect.on == Some(buffer));
        }
        allocates
    };
    let is_argument = |buffer: Value| {
        let Some(block) = ir.defining_block(buffer) else { return false };
        ir.defining_op(buffer).is_none()
            && ir.block_position(block) == 0
            && ir.block_owner(block).is_some_and(|owner| ir.has_any_trait(owner, Traits::FUNCTION))
    };
    if written == source {
        return true;
    }
    if !is_allocation(written) {
        return !(is_argument(written) && is_allocation(source));
    }
    let is_allocated_later = match (ir.defining_op(source), ir.defining_op(written)) {
        (Some(source_op), Some(allocation)) => {
            let allocation = ir.parent_block(source_op).and_then(|block| ir.ancestor_in(allocation, block));
            allocation.is_some_and(|allocation| ir.is_before(source_op, allocation))
        }
        _ => false,
    };
    !(is_allocated_later || is_argument(source) || is_allocation(source))
}
