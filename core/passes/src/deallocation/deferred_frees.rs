//! Frees of captured allocations at positions that the allocation does not dominate.
//!
//! The allocation is stored in a stack slot, and a second slot says whether the first is occupied. That is enough,
//! because at most one instance of the allocation is live at a time.

use tenure_ir::{Builder, InsertPoint, Module, Op, Region, Type, Value};
use tenure_memref::{AllocaOp, LoadOp, StoreOp};
use tenure_scf::IfOp;

use super::constants::ConstantCache;
use crate::analysis::alias::Buffer;
use crate::analysis::liveness::ends_block;

/// An allocation that is freed in a region around it.
pub(super) struct DeferredFree {
    pub(super) allocation: Buffer,
    /// The innermost region that contains all uses.
    pub(super) region: Region,
    /// The op of that region after which the allocation is freed; `None` to free it at the exits.
    pub(super) last_use: Option<Op>,
    /// Whether the allocation may run again within the region. Each instance is dead by then.
    pub(super) is_repeated: bool,
}

impl DeferredFree {
    /// Inserts the slots and the frees. `allocation` is the value of [`Self::allocation`].
    pub(super) fn emit(
        &self,
        ir: &mut Module,
        constants: &mut ConstantCache,
        allocation: Value,
        build_free: impl Fn(&mut Builder, Value),
    ) {
        let allocation_op = ir.defining_op(allocation).expect("a managed allocation is an op result");
        let scope = constants.find_scope(ir, ir.blocks(self.region)[0]);
        let b = &mut ir.builder(InsertPoint::Start(scope), ir.location(allocation_op));
        let [slot, is_occupied] = [b.ty(allocation), Type::I1].map(|element| {
            let ty = b.ctx().memref_type(&[], element, None, None);
            AllocaOp::build(b, ty, &[], None)
        });
        let [occupied, vacant] = [true, false].map(|value| tenure_arith::boolean(b, value));
        StoreOp::build(b, vacant, is_occupied, &[]);

        let build_release = |b: &mut Builder| {
            let condition = LoadOp::build(b, is_occupied, &[]);
            IfOp::build_then(b, condition, |b| {
                let buffer = LoadOp::build(b, slot, &[]);
                build_free(b, buffer);
                StoreOp::build(b, vacant, is_occupied, &[]);
            });
        };
        let last_ops = self.last_use.map_or_else(|| Vec::from_iter(ir.exits(self.region)), |op| vec![op]);
        for op in last_ops {
            build_release(&mut if ends_block(ir, op) { ir.before(op) } else { ir.after(op) });
        }
        if self.is_repeated {
            build_release(&mut ir.before(allocation_op));
        }
        let b = &mut ir.after(allocation_op);
        StoreOp::build(b, allocation, slot, &[]);
        StoreOp::build(b, occupied, is_occupied, &[]);
    }
}
