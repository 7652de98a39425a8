//! A pass that moves allocations into the toy pool.

use std::collections::HashSet;

use tenure::core::{Arguments, Pass, Session};
use tenure::dialects::memref;
use tenure::ir::{Module, Op, OpState, Result};
use tenure::passes::analysis::alias::{BufferAliases, Escapes, FunctionSummaries, Origins};

use crate::ops::AllocOp;

tenure::core::pass! {
    static POOL = Pass {
        name: "toy-pool",
        summary: "Takes dense buffers from the toy pool. Run it before deallocation.",
        options: &[],
        run: pool,
    };
}

fn pool(ir: &mut Module, _: &Arguments, session: &mut Session) -> Result {
    let summaries = FunctionSummaries::default();
    for function in ir.functions(ir.root()) {
        let aliases = summaries.analyze(ir, session.registry, function);
        for op in find_poolable_allocations(ir, &aliases) {
            let mut state = OpState::of::<AllocOp>();
            state.operands(ir.operands(op)).result(ir.ty(ir.result(op, 0)));
            let buffer = state.build_value(&mut ir.before(op));
            ir.replace_op(op, &[buffer]);
            session.count("num-pooled", 1);
        }
    }
    Ok(())
}

/// The allocations that can move into the pool. One free op serves a whole alias class, so a class moves
/// together or not at all.
fn find_poolable_allocations(ir: &Module, aliases: &BufferAliases) -> Vec<Op> {
    let as_dense_allocation = |buffer| {
        let value = aliases.value(buffer);
        let is_freed = aliases.escapes(buffer).contains(Escapes::FREED);
        let is_dense = memref::has_identity_layout(ir.ctx(), ir.ty(value));
        if !is_dense || is_freed {
            return None;
        }
        ir.defined_by::<memref::AllocOp>(value).map(Op::from)
    };
    let on_heap = aliases.buffers().filter(|&buffer| aliases.own_origins(buffer).contains(Origins::HEAP));
    let others = on_heap.clone().filter(|&buffer| as_dense_allocation(buffer).is_none());
    let excluded: HashSet<_> = others.map(|buffer| aliases.class(buffer)).collect();
    on_heap
        .filter(|&buffer| !excluded.contains(&aliases.class(buffer)))
        .filter_map(as_dense_allocation)
        .collect()
}
