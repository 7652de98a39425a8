//! Bufferization one dialect at a time.
//!
//! No step sees the whole program, so each copies before every write. Values that cross to ops of other dialects
//! are materialized by `to_tensor` and `to_buffer`, and each step removes the pairs of those that cancel.

use std::sync::Arc;

use tenure_core::{Layout, Options, Pass, Session};
use tenure_ir::{Module, Op, Result, Traits, Type, ensure};

use super::one_shot::build_dialect_filter;
use super::one_shot_bufferize;
use crate::analysis::in_place::{BufferizationContext, is_within_terminator};

tenure_core::pass! {
    static FINALIZING_BUFFERIZE = Pass {
        name: "finalizing-bufferize",
        summary: "Removes the to_tensor and to_buffer ops that gradual bufferization left, or names the op that still holds a tensor.",
        options: &[],
        run: |ir, _, session| finalize(ir, session),
    };
}

/// Registers the pass `--NAME-bufferize`, which runs [`bufferize_dialect`](crate::bufferize_dialect).
///
/// `gradual_pass!("func" for "func", with "cf")` also bufferizes the ops of a second dialect.
#[macro_export]
macro_rules! gradual_pass {
    ($name:literal for $dialect:literal $(, with $companion:literal)*) => {
        const _: () = {
            $crate::tenure_core::pass! {
                static PASS = $crate::tenure_core::Pass {
                    name: concat!($name, "-bufferize"),
                    summary: concat!(
                        "Bufferizes only the ops of `", $dialect, "`", $(" and `", $companion, "`",)*
                        ", copying before every write."
                    ),
                    options: &[],
                    run: |ir, _, session| $crate::bufferize_dialect(ir, $dialect, &[$($companion),*], session),
                };
            }
        };
    };
}

/// The options that bufferize the ops of `dialects` and of the bufferization dialect.
fn build_options<'a>(dialects: impl IntoIterator<Item = &'a str>) -> Options {
    let names = dialects.into_iter().chain([tenure_bufferization::DIALECT.name]);
    let is_selected = build_dialect_filter(names.map(str::to_owned).collect());
    Options {
        function_boundaries: true,
        boundary_layout: Layout::Identity,
        unknown_layout: Layout::Identity,
        copy_before_write: true,
        // The ops within a terminator are bufferized with that terminator.
        filter: Some(Arc::new(move |ir, op| is_selected(ir, op) && !is_within_terminator(ir, op))),
        ..Options::default()
    }
}

/// Bufferizes the ops of `dialect`, of its `companions` and of the bufferization dialect.
pub fn bufferize_dialect(
    ir: &mut Module,
    dialect: &str,
    companions: &[&str],
    session: &mut Session,
) -> Result {
    let options = build_options(companions.iter().copied().chain([dialect]));
    one_shot_bufferize(ir, ir.root(), &options, session)
}

/// Removes the remaining `to_tensor` and `to_buffer` ops. It is an error if a tensor is left.
pub fn finalize(ir: &mut Module, session: &mut Session) -> Result {
    let options = build_options([]);
    one_shot_bufferize(ir, ir.root(), &options, session)?;
    let context = BufferizationContext::new(&options, session.registry);
    for op in ir.walk(ir.root()) {
        if ir.def(op).dialect() != tenure_bufferization::DIALECT.name {
            let has_tensor = has_type(ir, op, |ty| context.is_tensor(ir.ctx(), ty));
            ensure!(
                ir,
                op,
                !has_tensor,
                "still holds a tensor; run the pass that bufferizes its dialect first"
            );
        }
    }
    Ok(())
}

/// Whether an operand, a result, a block argument or the signature of `op` has a type that `predicate` accepts.
fn has_type(ir: &Module, op: Op, predicate: impl Fn(Type) -> bool) -> bool {
    if ir.has_any_trait(op, Traits::FUNCTION) {
        let signature = ir.function_type(op);
        if signature.inputs.iter().chain(&signature.results).any(|&ty| predicate(ty)) {
            return true;
        }
    }
    let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
    let arguments = blocks.flat_map(|&block| ir.arguments(block));
    ir.operands(op).iter().chain(ir.results(op)).chain(arguments).any(|&value| predicate(ir.ty(value)))
}
