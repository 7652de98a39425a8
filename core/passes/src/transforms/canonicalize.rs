//! Canonicalization: folds, control-flow simplification and dead code elimination, repeated to a fixpoint.
//!
//! A round visits the ops in order, so a fold sees operands that are already folded and a chain of any length
//! collapses at once. An op is folded before the ops in its regions, so inlining a nest moves each op once.
//! Each round takes linear time.

use tenure_core::{Arguments, FoldInterface, Folded, Lookup, OptionKind, Pass, PassOption, Registry};
use tenure_ir::builtin::UnregisteredOp;
use tenure_ir::graph::{Graph, Visit};
use tenure_ir::{
    Block, Diagnostic, Location, Module, Op, Region, Result, Traits, Values, ensure, with_stack,
};

use super::{eliminate_common_subexpressions, erase_dead_code};
use crate::utils::constant_phis::{PhiSelection, remove_block_phis, remove_region_phis};

tenure_core::pass! {
    static CANONICALIZE = Pass {
        name: "canonicalize",
        summary: "Erases dead code, and folds the casts, sizes, copies and conversions that bufferization leaves.",
        options: &[
            PassOption::new("max-iterations", OptionKind::Text, "10", "The maximum number of rounds; -1 for no limit."),
            PassOption::new("max-num-rewrites", OptionKind::Text, "-1", "The maximum number of folds in a round; -1 for no limit."),
            PassOption::new(
                "region-simplify",
                OptionKind::Choice(&["disabled", "normal", "aggressive"]),
                "normal",
                "Unless disabled, removes unreachable blocks and constant or unused block arguments. Blocks are never merged.",
            ),
            PassOption::new("disable-patterns", OptionKind::Text, "", "The names of ops not to fold."),
            PassOption::new("enable-patterns", OptionKind::Text, "", "If given, the names of the only ops to fold."),
            PassOption::new("filter-dialects", OptionKind::Text, "", "If given, the only dialects whose ops to fold."),
            PassOption::flag("cse-between-iterations", "Eliminates common subexpressions after each round."),
            PassOption::flag("test-convergence", "Fails if the last round still changes something."),
            PassOption::new("top-down", OptionKind::Flag, "true", "Has no effect: folds always run top down."),
        ],
        run: |ir, arguments, session| {
            let options = CanonicalizeOptions {
                max_rounds: parse_limit(arguments, "max-iterations")?,
                max_folds: parse_limit(arguments, "max-num-rewrites")?,
                simplify_regions: arguments.text("region-simplify") != "disabled",
                disabled: arguments.list("disable-patterns"),
                enabled: arguments.list("enable-patterns"),
                dialects: arguments.list("filter-dialects"),
                runs_cse: arguments.flag("cse-between-iterations"),
            };
            let has_converged = canonicalize(ir, session.registry, ir.root(), &options);
            ensure!(ir, ir.root(), has_converged || !arguments.flag("test-convergence"), "did not converge within max-iterations rounds");
            Ok(())
        },
    };
}

/// The value of the option `name`, where -1 means no limit.
fn parse_limit(arguments: &Arguments, name: &str) -> Result<usize> {
    let text = arguments.text(name);
    if text == "-1" {
        return Ok(usize::MAX);
    }
    let message = || format!("option '{name}' cannot be '{text}': it takes a number or -1");
    text.parse().map_err(|_| Diagnostic::error(Location::UNKNOWN, message()))
}

/// The options of [`canonicalize`].
#[derive(Clone, Debug)]
pub struct CanonicalizeOptions {
    /// The maximum number of rounds.
    pub max_rounds: usize,
    /// The maximum number of folds in one round.
    pub max_folds: usize,
    /// Whether to remove unreachable blocks, and constant or unused phis.
    pub simplify_regions: bool,
    /// The names of ops not to fold.
    pub disabled: Vec<String>,
    /// Unless empty, the names of the only ops to fold.
    pub enabled: Vec<String>,
    /// Unless empty, the only dialects whose ops to fold.
    pub dialects: Vec<String>,
    /// Whether to eliminate common subexpressions after each round.
    pub runs_cse: bool,
}

impl Default for CanonicalizeOptions {
    fn default() -> Self {
        CanonicalizeOptions {
            max_rounds: 10,
            max_folds: usize::MAX,
            simplify_regions: true,
            disabled: Vec::new(),
            enabled: Vec::new(),
            dialects: Vec::new(),
            runs_cse: false,
        }
    }
}

impl CanonicalizeOptions {
    fn is_fold_enabled(&self, op_name: &str) -> bool {
        let is_listed = |names: &[String]| names.iter().any(|name| name == op_name);
        let dialect = op_name.split('.').next();
        !is_listed(&self.disabled)
            && (self.enabled.is_empty() || is_listed(&self.enabled))
            && (self.dialects.is_empty() || self.dialects.iter().any(|name| Some(name.as_str()) == dialect))
    }
}

/// Simplifies the ops within `root`. Returns whether it converged, that is, whether a round changed nothing.
pub fn canonicalize(ir: &mut Module, registry: &Registry, root: Op, options: &CanonicalizeOptions) -> bool {
    for _ in 0..options.max_rounds {
        let mut round = Round { ir, models: registry.table(), options, fold_count: 0, has_changed: false };
        round.visit_regions(root);
        let mut has_changed = round.has_changed;
        if options.runs_cse {
            has_changed |= eliminate_common_subexpressions(ir, registry, root) > 0;
        }
        if erase_dead_code(ir, root) == 0 && !has_changed {
            return true;
        }
    }
    false
}

struct Round<'a, 'c> {
    ir: &'a mut Module<'c>,
    models: Lookup<'a, dyn FoldInterface>,
    options: &'a CanonicalizeOptions,
    fold_count: usize,
    has_changed: bool,
}

impl Round<'_, '_> {
    fn visit_regions(&mut self, op: Op) {
        if self.ir.regions(op).is_empty() || self.ir.has_any_trait(op, Traits::FIXED_BODY) {
            return;
        }
        for region_index in 0..self.ir.regions(op).len() {
            with_stack(|| self.visit_region(self.ir.regions(op)[region_index]));
        }
        if self.options.simplify_regions {
            self.has_changed |= simplify_control_flow(self.ir, op);
        }
    }

    /// Unreachable blocks are skipped, since an op there may use its own result.
    fn visit_region(&mut self, region: Region) {
        if let [block] = *self.ir.blocks(region) {
            return self.visit_block(block);
        }
        let graph = Graph::of_region(self.ir, region);
        for block_index in graph.reverse_postorder((0..graph.len()).take(1)) {
            self.visit_block(self.ir.blocks(region)[block_index]);
        }
    }

    fn visit_block(&mut self, block: Block) {
        // In a graph region an op may use its own result, and folding that would not terminate.
        let has_dominance = self.ir.block_owner(block).is_some_and(|owner| {
            !self.ir.has_any_trait(owner, Traits::GRAPH_REGIONS) && !self.ir.is::<UnregisteredOp>(owner)
        });
        let mut next = self.ir.first_op(block);
        while let Some(op) = next {
            let previous = self.ir.previous_op(op);
            let replacements = if has_dominance { self.fold_op(op) } else { None };
            let Some(replacements) = replacements else {
                self.visit_regions(op);
                next = self.ir.next_op(op);
                continue;
            };
            let has_regions = !self.ir.regions(op).is_empty();
            next = self.ir.next_op(op);
            self.ir.replace_op(op, &replacements);
            if has_regions {
                // The ops that the fold inlined have not been visited.
                next = previous.map_or(self.ir.first_op(block), |previous| self.ir.next_op(previous));
            }
        }
    }

    /// Folds `op`, and returns the values that replace its results, if any.
    fn fold_op(&mut self, op: Op) -> Option<Values> {
        let model = self.models.get(self.ir, op)?;
        if self.fold_count >= self.options.max_folds || !self.options.is_fold_enabled(self.ir.name(op)) {
            return None;
        }
        let folded = model.fold(&mut self.ir.before(op), op)?;
        log::trace!("folded '{}'", self.ir.name(op));
        self.fold_count += 1;
        self.has_changed = true;
        match folded {
            Folded::InPlace => None,
            Folded::Into(values) => Some(values),
        }
    }
}

/// Removes the unreachable blocks and the constant or unused phis of `op`. Returns whether the IR changed.
fn simplify_control_flow(ir: &mut Module, op: Op) -> bool {
    if ir.is::<UnregisteredOp>(op) {
        return false;
    }
    let mut has_changed = false;
    for region_index in 0..ir.regions(op).len() {
        let region = ir.regions(op)[region_index];
        has_changed |= erase_unreachable_blocks(ir, region);
        has_changed |= remove_block_phis(ir, region, PhiSelection::ConstantOrUnused);
    }
    has_changed | remove_region_phis(ir, op, PhiSelection::ConstantOrUnused).has_changed
}

/// Returns whether `region` had an unreachable block.
fn erase_unreachable_blocks(ir: &mut Module, region: Region) -> bool {
    if ir.blocks(region).len() < 2 {
        return false;
    }
    let mut is_reachable = vec![false; ir.blocks(region).len()];
    for visit in Graph::of_region(ir, region).depth_first([0]) {
        if let Visit::Enter(block_index) = visit {
            is_reachable[block_index] = true;
        }
    }
    if !is_reachable.contains(&false) {
        return false;
    }
    ir.retain_blocks(region, |block_index| is_reachable[block_index]);
    true
}
