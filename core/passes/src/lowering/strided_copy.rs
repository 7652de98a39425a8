//! Conversion of strided `memref.copy` ops into ops that MLIR compiles to loops.
//!
//! MLIR lowers a `memref.copy` to `memcpy` only if both types are contiguous. Any other becomes a call of the generic
//! `memrefCopy`, which is slow and needs MLIR's runtime library. A replacement is taken only from a dialect that the
//! module already uses, so the user's lowering pipeline needs no further pass.

use rustc_hash::FxHashMap;
use tenure_core::{Pass, Session, StridedCopyBuilder};
use tenure_ir::{Context, Module, Op, SubtreeSummary, Type};
use tenure_memref::CopyOp;

tenure_core::pass! {
    static CONVERT_STRIDED_COPIES = Pass {
        name: "convert-strided-copies",
        summary: "Turns each non-contiguous memref.copy into a linalg.copy, if the module already has linalg ops.",
        options: &[],
        run: |ir, _, session| {
            convert_strided_copies(ir, session);
            Ok(())
        },
    };
}

/// Replaces each non-contiguous `memref.copy` by the copy op of a dialect that the module uses, if there is one.
fn convert_strided_copies(ir: &mut Module, session: &mut Session) {
    let mut copies: Vec<CopyOp> = Vec::new();
    for op in ir.walk_containing(ir.root(), SubtreeSummary::MEMREFS) {
        if let Some(copy) = ir.cast(op)
            && is_strided_copy(ir, copy)
        {
            copies.push(copy);
        }
    }
    if copies.is_empty() {
        return;
    }
    let uses_dialect = |name: &str| ir.walk(ir.root()).any(|op| ir.def(op).dialect() == name);
    let mut builders = session.registry.table::<dyn StridedCopyBuilder>().general();
    let Some(builder) = builders.find(|builder| uses_dialect(builder.get_dialect())) else { return };

    let mut replacements: FxHashMap<Op, Op> = FxHashMap::default();
    for copy in copies {
        let op = Op::from(copy);
        let source = copy.source(ir);
        let target = copy.target(ir);
        if let Some(replacement) = builder.build_copy(&mut ir.before(op), source, target) {
            ir.erase_op(op);
            replacements.insert(op, replacement);
        }
    }
    for (op, _) in &mut session.copies {
        *op = replacements.get(op).copied().unwrap_or(*op);
    }
}

/// Whether `copy` is between strided buffers of one memory space, of which at least one is not contiguous.
fn is_strided_copy(ir: &Module, copy: CopyOp) -> bool {
    let ctx = ir.ctx();
    let types = [ir.ty(copy.source(ir)), ir.ty(copy.target(ir))];
    !types.iter().all(|&ty| is_contiguous(ctx, ty))
        && types.iter().all(|ty| ty.strides_and_offset(ctx).is_some())
        && types[0].memory_space(ctx) == types[1].memory_space(ctx)
}

/// Whether MLIR's lowering recognizes the memref type `ty` as contiguous.
fn is_contiguous(ctx: &Context, ty: Type) -> bool {
    let Some(memref) = ty.as_memref(ctx) else { return false };
    if memref.layout.is_none() {
        return true;
    }
    let Some((strides, _)) = ty.strides_and_offset(ctx) else { return false };
    if ty.element_count(ctx).is_none_or(|count| count == 0) {
        return false;
    }
    let mut dense_stride = 1;
    let mut outer_rank = strides.len();
    while outer_rank > 0 && strides[outer_rank - 1] == dense_stride {
        outer_rank -= 1;
        dense_stride *= memref.shape[outer_rank];
    }
    memref.shape[..outer_rank].iter().all(|&size| size == 1)
}
