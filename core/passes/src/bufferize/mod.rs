//! The passes that turn tensors into buffers: the [analysis](crate::analysis::in_place), then the [rewrite](crate::rewrite).

mod annotate;
mod converter;
mod gradual;
mod one_shot;
mod redirect_writes;
pub(crate) mod remarks;
pub(crate) mod rewrite;

use std::sync::Arc;

pub use converter::TypeConverter;
pub use gradual::{bufferize_dialect, finalize};
use redirect_writes::WriteRedirector;
use rustc_hash::FxHashSet;
use tenure_core::{Interface, Options, Session};
use tenure_ir::{Module, Op, Result, SubtreeSummary, Traits};

use crate::analysis::in_place::{Analysis, BufferizationContext, OpAction};
use crate::utils::dead_ops::erase_dead_ops_if;

/// Inspects a finished analysis before [`one_shot_bufferize`] rewrites anything. Add it with
/// [`add_general`](tenure_core::RegistryBuilder::add_general).
pub trait AnalysisCheckInterface: Send + Sync {
    /// An error stops the bufferization, with the IR still on tensors. What the check keeps in the session's
    /// [state](Session::state), models can read while they rewrite.
    fn check(&self, ir: &Module, analysis: &Analysis, session: &mut Session) -> Result;
}

impl Interface for dyn AnalysisCheckInterface {
    const NAME: &'static str = "AnalysisCheckInterface";
}

impl<F: Fn(&Module, &Analysis, &mut Session) -> Result + Send + Sync> AnalysisCheckInterface for F {
    fn check(&self, ir: &Module, analysis: &Analysis, session: &mut Session) -> Result {
        self(ir, analysis, session)
    }
}

/// Bufferizes `root` and all ops within it. Nothing is freed.
///
/// If `root` uses values defined outside of it, the enclosing ops are analyzed too, and stay on tensors.
pub fn one_shot_bufferize(ir: &mut Module, root: Op, options: &Options, session: &mut Session) -> Result {
    if !ir.has_any_trait(root, Traits::ISOLATED) {
        let isolated =
            ir.ancestors(root).find(|&op| ir.has_any_trait(op, Traits::ISOLATED)).unwrap_or(ir.root());
        return one_shot_bufferize(ir, isolated, &restrict_options(ir, root, options), session);
    }
    prepare_ops(ir, root, BufferizationContext::new(options, session.registry));
    let mut analysis = crate::analyze(ir, root, options, session.registry)?;
    let mut redirector = WriteRedirector::default();
    while redirector.run(ir, &analysis, session) {
        analysis = crate::analyze(ir, root, options, session.registry)?;
    }
    for check in session.registry.table::<dyn AnalysisCheckInterface>().general() {
        check.check(ir, &analysis, session)?;
    }
    crate::rewrite(ir, analysis, options, session)
}

/// Lets the models [expand](tenure_core::BufferizableOpInterface::expand) their ops with regions, and erases the
/// dead ops on tensors that would be rejected for having no model.
fn prepare_ops(ir: &mut Module, root: Op, context: BufferizationContext) {
    let is_unknown = |ir: &Module, op| {
        !context.options.allow_unknown_ops
            && context.models.get(ir, op).is_none()
            && ir
                .types(ir.operands(op))
                .chain(ir.types(ir.results(op)))
                .any(|ty| context.is_tensor(ir.ctx(), ty))
            && matches!(context.select_action(ir, op), OpAction::Unknown)
    };
    let mut unknown_ops = Vec::new();
    let mut region_ops = Vec::new();
    let mut next = ir.next_containing(root, root, SubtreeSummary::TENSORS);
    while let Some(op) = next {
        if context.skips_symbol_table(ir, op) {
            next = ir.next_outside(root, op);
            continue;
        }
        if !ir.regions(op).is_empty() && ir.regions_may_contain(op, SubtreeSummary::TENSORS) {
            region_ops.push(op);
        }
        if is_unknown(ir, op) {
            unknown_ops.push(op);
        }
        next = ir.next_containing(root, op, SubtreeSummary::TENSORS);
    }
    for op in region_ops.into_iter().rev() {
        if let OpAction::Bufferize(model) = context.select_action(ir, op) {
            model.expand(&mut ir.before(op), op);
        }
    }
    erase_dead_ops_if(ir, unknown_ops, |ir, op| is_unknown(ir, op) && ir.is_dead(op));
}

/// `options`, restricted to `root` and the ops within it. No signature can change, since the callers do not.
fn restrict_options(ir: &Module, root: Op, options: &Options) -> Options {
    let is_accepted = |&op: &Op| options.filter.as_ref().is_none_or(|filter| filter(ir, op));
    let accepted_ops: FxHashSet<Op> = ir.walk(root).filter(is_accepted).collect();
    Options {
        filter: Some(Arc::new(move |_, op| accepted_ops.contains(&op))),
        function_boundaries: false,
        protect_public_arguments: false,
        erase_tensor_frees: false,
        ..options.clone()
    }
}
