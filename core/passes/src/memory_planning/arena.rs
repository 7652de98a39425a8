//! Replaces allocations by views of one byte buffer.

use rustc_hash::FxHashMap;
use tenure_arith::{DivUIOp, ceil_div, index, materialize, mul};
use tenure_core::{AllocationOpInterface, AllocationRequest, ArenaOpInterface, Registry};
use tenure_ir::{Builder, Context, DYNAMIC, InsertPoint, Mixed, Module, Op, Type, Value, Values};
use tenure_memref::ViewOp;

use super::profile::FactoredSize;
use crate::packing::Packing;

/// The minimum alignment of an arena and of each buffer in it: a cache line, and the widest vector.
pub(super) const MIN_ALIGNMENT: i64 = 64;
/// A buffer that requires more keeps its own allocation.
pub(super) const MAX_ALIGNMENT: i64 = 1 << 20;

/// The alignment of the result of `allocation` in an arena; `None` if it cannot be a view of bytes.
pub(super) fn get_arena_alignment(ir: &Module, allocation: Op, request: &AllocationRequest) -> Option<i64> {
    let ctx = ir.ctx();
    let ty = ir.ty(ir.result(allocation, 0));
    let element_bytes = ty.element(ctx)?.byte_size(ctx)?;
    let alignment = MIN_ALIGNMENT.max(element_bytes).max(request.alignment.unwrap_or(1));
    let is_supported = alignment <= MAX_ALIGNMENT && tenure_memref::has_identity_layout(ctx, ty);
    is_supported.then(|| alignment.unsigned_abs().next_power_of_two() as i64)
}

/// The type of an arena of `bytes` bytes in the memory space of `member_type`.
pub(super) fn get_arena_type(ctx: &Context, bytes: i64, member_type: Type) -> Type {
    ctx.memref_type(&[bytes], Type::I8, None, member_type.memory_space(ctx))
}

/// The dynamic sizes of an allocation that has an [`AllocationRequest`].
pub(super) fn get_dynamic_sizes(ir: &Module, allocation: Op) -> Values {
    Values::from(ir.operands(allocation))
}

/// Replaces `allocation` by the view of `arena` that starts at byte `offset`.
pub(super) fn replace_by_view(ir: &mut Module, allocation: Op, arena: Value, offset: Value) {
    let ty = ir.ty(ir.result(allocation, 0));
    let sizes = get_dynamic_sizes(ir, allocation);
    let view = ViewOp::build(&mut ir.before(allocation), arena, offset, ty, &sizes);
    ir.replace_op(allocation, &[view]);
}

#[derive(Clone, Copy)]
pub(super) struct ArenaMember {
    pub(super) allocation: Op,
    pub(super) free: Op,
    /// The [constant](FactoredSize::constant) of its size.
    pub(super) bytes: i64,
}

/// A planned arena.
pub(super) struct Arena {
    /// In program order. If the sizes are dynamic, the first member is `first_op`.
    pub(super) members: Vec<ArenaMember>,
    /// In multiples of `unit`.
    pub(super) packing: Packing,
    /// It is rounded up to `alignment` at run time.
    pub(super) unit: FactoredSize,
    pub(super) alignment: i64,
    /// The arena is allocated before `first_op` and freed after `last_op`.
    pub(super) first_op: Op,
    pub(super) last_op: Op,
}

/// An arena that is in the IR, while its members still have their own allocations.
pub(super) struct AllocatedArena {
    buffer: Value,
    members: Vec<(ArenaMember, Value)>,
}

impl AllocatedArena {
    pub(super) fn replace_allocations(self, ir: &mut Module) {
        for (member, offset) in self.members {
            ir.erase_op(member.free);
            replace_by_view(ir, member.allocation, self.buffer, offset);
        }
    }
}

impl Arena {
    pub(super) fn allocate(self, ir: &mut Module, registry: &Registry) -> AllocatedArena {
        let first_member = self.members[0].allocation;
        let (Some(heap), Some(allocator)) = (
            registry.table::<dyn AllocationOpInterface>().get(ir, first_member),
            registry.table::<dyn ArenaOpInterface>().get(ir, first_member),
        ) else {
            unreachable!("each member has both models");
        };
        let member_type = ir.ty(ir.result(first_member, 0));
        let b = &mut ir.before(self.first_op);
        let unit_bytes = self.build_unit_bytes(b);
        let bytes = mul(b, unit_bytes, Mixed::Static(self.packing.size as i64));
        let ty = get_arena_type(b.ctx(), bytes.as_static().unwrap_or(DYNAMIC), member_type);
        let buffer = allocator.allocate_arena(b, ty, bytes.as_value().as_slice(), self.alignment);

        let mut offsets = FxHashMap::default();
        let mut members = Vec::new();
        for (&member, &units) in self.members.iter().zip(&self.packing.offsets) {
            let offset = *offsets.entry(units).or_insert_with(|| {
                let bytes = mul(b, unit_bytes, Mixed::Static(units as i64));
                materialize(b, bytes)
            });
            members.push((member, offset));
        }
        heap.free(&mut b.at(InsertPoint::After(self.last_op)), buffer);
        AllocatedArena { buffer, members }
    }

    /// The factors may not dominate the arena, so their product is derived from the sizes of the first member.
    fn build_unit_bytes(&self, b: &mut Builder) -> Mixed {
        if self.unit.is_static() {
            return Mixed::Static(self.unit.constant);
        }
        let ctx = b.ctx();
        let first = self.members[0];
        let ty = b.ty(b.result(first.allocation, 0));
        let static_count: i64 =
            ty.shape(ctx).into_iter().flatten().filter(|&&size| size != DYNAMIC).product();
        let static_bytes = static_count * ty.element_or_self(ctx).byte_size(ctx).unwrap_or(1);
        let mut product = Mixed::Static(1);
        for size in get_dynamic_sizes(b, first.allocation) {
            product = mul(b, product, size.into());
        }
        if first.bytes != static_bytes {
            let dividend = materialize(b, product);
            let coefficient = index(b, first.bytes / static_bytes);
            product = DivUIOp::build(b, dividend, coefficient).into();
        }
        let bytes = mul(b, product, Mixed::Static(self.unit.constant));
        if self.unit.constant % self.alignment == 0 {
            return bytes;
        }
        let multiples = ceil_div(b, bytes, Mixed::Static(self.alignment));
        mul(b, multiples, Mixed::Static(self.alignment))
    }
}
