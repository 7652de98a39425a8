//! Expansion of the ops that combine several allocations, copies and frees.

mod clone;
mod dealloc;
mod realloc;
mod strided_copy;

use tenure_bufferization::CloneOp;
use tenure_core::{OptionKind, Pass, PassOption, Session, pass};
use tenure_ir::{Module, OpType, Result};

pub(crate) use dealloc::{build_same_address, expand_dealloc};
pub(crate) use realloc::expand_realloc;

use crate::utils::buffer_builder::BufferBuilder;

fn collect_ops<T: OpType>(ir: &Module) -> Vec<T> {
    ir.walk(ir.root()).filter_map(|op| ir.cast(op)).collect()
}

/// Turns each `bufferization.clone` into an allocation and a copy.
pub fn expand_clones(ir: &mut Module, session: &mut Session) -> Result {
    let buffers = BufferBuilder::from_session(session);
    for clone in collect_ops::<CloneOp>(ir) {
        clone::expand_clone(ir, &buffers, clone.into())?;
    }
    Ok(())
}

/// Turns each `bufferization.dealloc` into address comparisons and guarded `memref.dealloc` ops.
pub fn expand_deallocs(ir: &mut Module) {
    for dealloc in collect_ops(ir) {
        expand_dealloc(ir, dealloc);
    }
}

/// Turns each `memref.realloc` into a choice between a view and a larger copy. With `frees_source`, the old buffer
/// is freed after the copy.
pub fn expand_reallocs(ir: &mut Module, session: &mut Session, frees_source: bool) -> Result {
    let buffers = BufferBuilder::from_session(session);
    for realloc in collect_ops(ir) {
        expand_realloc(ir, &buffers, realloc, frees_source)?;
    }
    Ok(())
}

pass! {
    static TO_MEMREF = Pass {
        name: "convert-bufferization-to-memref",
        summary: "Turns bufferization.clone and bufferization.dealloc into memref ops.",
        options: &[],
        run: |ir, _, session| {
            expand_deallocs(ir);
            expand_clones(ir, session)
        },
    };
}

pass! {
    static LOWER_DEALLOCATIONS = Pass {
        name: "bufferization-lower-deallocations",
        summary: "Turns bufferization.dealloc into address comparisons and guarded frees.",
        options: &[],
        run: |ir, _, _| {
            expand_deallocs(ir);
            Ok(())
        },
    };
}

pass! {
    static EXPAND_REALLOC = Pass {
        name: "expand-realloc",
        summary: "Turns memref.realloc into a choice between a view and a larger copy.",
        options: &[PassOption::new("emit-deallocs", OptionKind::Flag, "true", "Frees the old buffer after copying it.")],
        run: |ir, arguments, session| expand_reallocs(ir, session, arguments.flag("emit-deallocs")),
    };
}
