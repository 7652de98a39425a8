//! Ownership-based deallocation: frees every heap buffer exactly once, after its last use.
//!
//! For each function, callees first:
//!
//! 1. `managed_buffers` selects the allocations that this pass frees. `captures` extends the lifetimes of those that
//!    are reachable other than through their aliases.
//! 2. `calling_convention` infers who owns each result.
//! 3. `ownership` propagates symbolic `flags` along the control flow, and plans a free where each owner dies.
//! 4. `emit` inserts the frees, the copies at returns, and the flags that vary at run time.
//!
//! Invariants:
//! - A function frees none of its arguments, unless the input program did.
//! - The body of a function does not change between its liveness analysis and the end of its planning.

mod calling_convention;
mod captures;
mod compound_frees;
mod constants;
mod deferred_frees;
mod emit;
mod flags;
mod indirect_calls;
mod managed_buffers;
mod merge_exits;
mod ownership;
mod passes;
mod returned_tensors;
mod simplify;
mod unconditional;

use rustc_hash::FxHashSet;
use tenure_core::{Registry, Session};
use tenure_ir::{Builder, Module, Op, Result, Value};

use crate::analysis::liveness::PartialLiveness;

use crate::utils::buffer_builder::BufferBuilder;
use calling_convention::CallingConventions;
pub(crate) use captures::ModuleFacts;
use managed_buffers::ManagedBuffers;
use ownership::Plan;
use returned_tensors::ReturnedTensors;
pub use simplify::simplify_deallocs;

/// The options of [`deallocate`].
#[derive(Clone, Copy, Default, Debug)]
pub struct Options {
    /// Emits each copy as a `bufferization.clone` instead of an allocation and a copy.
    pub keep_clones: bool,
    /// Where ownership may be decided at run time.
    pub dynamic_ownership: DynamicOwnership,
    /// Builds the frees of the [default heap](tenure_core::DEFAULT_HEAP), instead of `memref.dealloc`.
    pub free: Option<fn(&mut Builder, Value)>,
}

/// Where ownership may be decided at run time.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum DynamicOwnership {
    /// Only where neither a longer lifetime nor a clone is sound. Each such buffer gets a warning.
    Avoided,
    /// Wherever paths differ.
    #[default]
    WhereNeeded,
    /// As [`Self::WhereNeeded`], and every private function returns a flag with each buffer.
    AllPrivateFunctions,
}

/// Inserts the frees of every function in the module. Existing frees of the buffers that it manages are replaced.
pub fn deallocate(ir: &mut Module, session: &mut Session, options: Options) -> Result {
    let registry = session.registry;
    let buffers = BufferBuilder::from_session(session).with_free(options.free);
    compound_frees::expand_compound_frees(ir, registry, &buffers)?;
    let avoids_flags = options.dynamic_ownership == DynamicOwnership::Avoided;
    let grouped = if avoids_flags {
        unconditional::remove_dynamic_ownership(ir, registry)?
    } else {
        FxHashSet::default()
    };
    let conventions = CallingConventions::new(ir, registry, options.dynamic_ownership)?;
    plan_functions(ir, registry, conventions, &grouped, |ir, managed, plan| {
        if avoids_flags {
            unconditional::warn_about_flags(ir, session, managed, &plan);
        }
        emit::emit_plan(ir, session, &buffers, options, managed, plan)
    })
}

/// Plans each function, callees first, and passes the plan to `consume`. Each of the `grouped` allocations is freed
/// together with all allocations that it may alias.
fn plan_functions<'r>(
    ir: &mut Module,
    registry: &'r Registry,
    mut conventions: CallingConventions,
    grouped: &FxHashSet<Op>,
    mut consume: impl FnMut(&mut Module, &ManagedBuffers<'r>, Plan) -> Result,
) -> Result {
    for component in conventions.components() {
        conventions.enter_component(ir, registry, &component, grouped);
        let mut functions = component.functions;
        functions.retain(|&op| {
            ir.has_any_trait(op, tenure_ir::Traits::FUNCTION) && ir.function_entry(op).is_some()
        });
        functions.reverse();
        while let Some(function) = functions.pop().or_else(|| conventions.pop_wrapper()) {
            let returned_tensors = ReturnedTensors::replace_by_buffers(ir, function);
            let (managed, liveness) = analyze_function(ir, registry, &mut conventions, grouped, function)?;
            let liveness = liveness.finish(ir, &managed.aliases)?;
            conventions.infer_convention(ir, &managed);
            let mut plan = Plan::new(ir, registry, &conventions, &managed, &liveness)?;
            conventions.apply_convention(ir, function, &mut plan);
            consume(ir, &managed, plan)?;
            returned_tensors.restore(ir, function);
        }
    }
    Ok(())
}

fn analyze_function<'r>(
    ir: &mut Module,
    registry: &'r Registry,
    conventions: &mut CallingConventions,
    grouped: &FxHashSet<Op>,
    function: Op,
) -> Result<(ManagedBuffers<'r>, PartialLiveness)> {
    let mut analyze = |ir: &mut Module| -> Result<_> {
        let mut managed = conventions.find_managed_buffers(ir, registry, function, grouped);
        managed.take_error()?;
        managed.erase_replaced_frees(ir);
        let get_tracked = |value| managed.get_tracked(ir, value);
        let liveness =
            PartialLiveness::new(ir, &managed.aliases, function, get_tracked, &managed.implicit_uses);
        Ok((managed, liveness))
    };
    let (managed, liveness) = analyze(ir)?;
    let defining_blocks =
        Vec::from_iter(liveness.unbounded_buffers().map(|buffer| managed.aliases.definition(ir, buffer).0));
    if merge_exits::merge_exit_blocks(ir, registry, &defining_blocks) {
        analyze(ir)
    } else {
        Ok((managed, liveness))
    }
}
