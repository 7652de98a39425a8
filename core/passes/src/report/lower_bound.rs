//! The intervals during which a buffer holds data that is still needed.
//!
//! They start at an access and not at the allocation, and they are split where an op overwrites the whole buffer.
//! Hoisting or reusing a buffer therefore does not lengthen them, and the lower bound shows any resulting waste.

use tenure_ir::def::EffectKind;
use tenure_ir::{Module, Op, Traits, Value};

use crate::analysis::live_intervals::{Interval, OpNumbering};
use crate::utils::frees::is_plain_free;

/// The intervals of live data in `buffer`, given `views`: the buffer itself and its aliases.
pub(super) fn compute_data_intervals(
    ir: &Module,
    numbering: &OpNumbering,
    buffer: Value,
    views: &[Value],
) -> Vec<Interval> {
    let get_bytes = |value| ir.ty(value).byte_size(ir.ctx());
    let mut accesses = Vec::new();
    for &view in views {
        let is_whole = get_bytes(view) == get_bytes(buffer);
        for user in ir.users(view) {
            if !is_plain_free(ir, user)
                && (!ir.has_any_trait(user, Traits::PURE) || ir.has_any_trait(user, Traits::TERMINATOR))
            {
                accesses.push((numbering.interval(user).start, is_whole && overwrites(ir, user, view)));
            }
        }
    }
    // At equal times, a read sorts before an overwrite.
    accesses.sort_unstable();
    accesses.dedup_by_key(|&mut (time, _)| time);

    let mut intervals = Vec::<Interval>::new();
    for (time, is_overwrite) in accesses {
        match intervals.last_mut() {
            Some(interval) if !is_overwrite || time <= interval.end => {
                interval.end = interval.end.max(extend_over_loops(ir, numbering, time, interval.start));
            }
            _ => intervals.push(Interval { start: time, end: time }),
        }
    }
    intervals
}

/// Whether `op` writes `view` without reading it, and has no index operand that selects a part.
fn overwrites(ir: &Module, op: Op, view: Value) -> bool {
    let mut kinds = EffectKind::empty();
    ir.effects(op, |effect| {
        if effect.on == Some(view) {
            kinds |= effect.kind;
        }
    });
    kinds == EffectKind::WRITE && ir.types(ir.operands(op)).all(|ty| ty != tenure_ir::Type::INDEX)
}

/// The end of the outermost loop that contains `time` and starts after `start`, or `time` if there is none.
fn extend_over_loops(ir: &Module, numbering: &OpNumbering, time: u32, start: u32) -> u32 {
    let ancestors =
        ir.ancestors(numbering.ops()[time as usize]).take_while(|&op| numbering.interval(op).start > start);
    let outermost_loop =
        ancestors.filter(|&op| ir.has_inter_region_edge(op) || ir.has_any_trait(op, Traits::PARALLEL)).last();
    outermost_loop.map_or(time, |op| numbering.interval(op).end)
}
