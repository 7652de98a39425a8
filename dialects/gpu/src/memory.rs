//! Device memory.

use tenure_ir::def::{Effect, EffectKind, TypeRule};
use tenure_ir::{DYNAMIC, Module, Op, Result, Type, are_shapes_compatible, ensure};

use crate::attributions::address_space;
use crate::tokens::{ASYNC, INT32, TOKEN};

const UNRANKED_MEMREF: TypeRule =
    TypeRule::new("an unranked memref", |ctx, ty| ty.is_memref(ctx) && ty.rank(ctx).is_none());
const SHARED_BYTES: TypeRule = TypeRule::new("memref<?xi8> in workgroup memory", |ctx, ty| {
    let bytes = ty.is_memref(ctx) && ty.shape(ctx) == Some(&[DYNAMIC]) && ty.element(ctx) == Some(Type::I8);
    bytes && address_space(ctx, ty) == Some("workgroup")
});

tenure_ir::ops! {
    /// Allocates a buffer on the device.
    AllocOp = "gpu.alloc" {
        operands { dependencies: Many = TOKEN, dynamic_sizes: Many = INDEX, symbols: Many = INDEX }
        results { memref: One = RANKED_MEMREF.with(EffectKind::ALLOCATE), token: Optional = TOKEN }
        properties { host_shared as "hostShared": Flag }
        format: "@async {host_shared$hostShared} ($dynamic_sizes){[$symbols]} @attrs : #memref",
        directives: &[ASYNC],
        verify: verify_alloc,
    }

    /// Frees a buffer of `gpu.alloc`.
    DeallocOp = "gpu.dealloc" {
        operands { dependencies: Many = TOKEN, memref: One = RANKED_MEMREF.with(EffectKind::FREE) }
        results { token: Optional = TOKEN }
        format: "@async $memref @attrs : #memref",
        directives: &[ASYNC],
    }

    /// Copies a buffer, on the device or between it and the host.
    MemcpyOp = "gpu.memcpy" {
        operands { dependencies: Many = TOKEN, dst: One = RANKED_MEMREF.written(), src: One = RANKED_MEMREF.read() }
        results { token: Optional = TOKEN }
        format: "@async $dst, $src : #dst, #src @attrs",
        directives: &[ASYNC],
        verify: |ir, op| {
            let dst = MemcpyOp(op).dst(ir);
            let src = MemcpyOp(op).src(ir);
            let same_element = ir.ty(dst).element(ir.ctx()) == ir.ty(src).element(ir.ctx());
            let is_valid = same_element && are_shapes_compatible(ir.shape(dst), ir.shape(src));
            ensure!(ir, op, is_valid, "requires buffers of the same shape and element type");
            Ok(())
        },
    }

    /// Sets every element of a buffer.
    MemsetOp = "gpu.memset" {
        operands { dependencies: Many = TOKEN, dst: One = RANKED_MEMREF.written(), value: One = element_of("dst") }
        results { token: Optional = TOKEN }
        format: "@async $dst, $value : #dst, #value @attrs",
        directives: &[ASYNC],
    }

    /// Makes a host buffer visible to the device.
    HostRegisterOp = "gpu.host_register" {
        operands { value: One = UNRANKED_MEMREF.read().written() }
        format: "$value @attrs : #value",
    }

    /// Undoes `gpu.host_register`.
    HostUnregisterOp = "gpu.host_unregister" {
        operands { value: One = UNRANKED_MEMREF.read().written() }
        format: "$value @attrs : #value",
    }

    /// The workgroup memory that the launch asked for.
    DynamicSharedMemoryOp = "gpu.dynamic_shared_memory" {
        results { memref: One = SHARED_BYTES }
        traits: PURE,
        format: "@attrs : #memref",
    }

    /// Chooses the device that later ops use.
    SetDefaultDeviceOp = "gpu.set_default_device" {
        operands { device: One = INT32 }
        format: "@attrs $device",
        effects: Effect::writes_outside,
    }
}

fn verify_alloc(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let alloc = AllocOp(op);
    let sizes = ir.shape(alloc.memref(ir)).iter().filter(|&&size| size == DYNAMIC).count();
    ensure!(ir, op, alloc.dynamic_sizes(ir).len() == sizes, "requires {sizes} dynamic sizes");
    let symbols = ir.ty(alloc.memref(ir)).layout_symbol_count(ctx);
    ensure!(ir, op, alloc.symbols(ir).len() == symbols, "requires {symbols} symbols for its layout");
    Ok(())
}
