//! Moves each free up to the end of the live interval of its buffer.

use tenure_core::{Pass, Registry};
use tenure_ir::{InsertPoint, Module};

use crate::analysis::alias::{Escapes, FunctionSummaries, Origins};
use crate::analysis::live_intervals::{OpNumbering, compute_live_intervals, defined_functions};
use crate::utils::frees::{may_free_temporary, may_have_temporaries};

tenure_core::pass! {
    static OPTIMIZE_ALLOCATION_LIVENESS = Pass {
        name: "optimize-allocation-liveness",
        summary: "Moves each free up to the last use of its buffer, unless the buffer escapes.",
        options: &[],
        run: |ir, _, session| {
            optimize_allocation_liveness(ir, session.registry);
            Ok(())
        },
    };
}

/// Shortens the lifetime of each buffer that is allocated and freed in one block.
///
/// The free of a captured or exposed buffer stays, because SSA uses do not bound the accesses to such a buffer.
pub fn optimize_allocation_liveness(ir: &mut Module, registry: &Registry) {
    let summaries = FunctionSummaries::default();
    let mut numbering = OpNumbering::default();
    for function in defined_functions(ir) {
        if !may_have_temporaries(ir, function) {
            continue;
        }
        numbering.number_function(ir, function);
        let aliases = summaries.analyze(ir, registry, function);
        let intervals = compute_live_intervals(ir, &numbering, &aliases);
        for &(free, buffer) in aliases.frees().iter().rev() {
            let is_movable = may_free_temporary(ir, free)
                && aliases.base(buffer) == buffer
                && aliases.origins(buffer) == Origins::HEAP
                && !aliases.derived_escapes(buffer).intersects(Escapes::CAPTURED | Escapes::EXPOSED);
            if !is_movable || intervals[buffer].end >= numbering.interval(free).start {
                continue;
            }
            let last_op = numbering.ops()[intervals[buffer].end as usize];
            if let Some(last_user) = ir.parent_block(free).and_then(|block| ir.ancestor_in(last_op, block)) {
                ir.move_op(free, InsertPoint::After(last_user));
            }
        }
    }
}
