//! Computes the sources of insertions in the destination that the program already has.

use rustc_hash::FxHashSet;
use tenure_core::{Facts, Usage};
use tenure_ir::{Block, Module, Op, Use, Value, Values};

use super::candidates::Insertion;
use super::chain::{Chains, InPlaceChain};
use super::cost::BufferMerge;
use super::hoist::is_available_before;
use super::propagator::{DestinationPropagator, have_same_encoding};
use super::slices::{get_dynamic_indices, has_unit_strides, is_contiguous};
use super::{Goal, get_earlier};
use crate::analysis::dependence_graph::Storage;
use crate::utils::effects::Effects;

/// A destination with more uses is assumed to be dead after an insertion.
const MAX_INSPECTED_USES: usize = 16;

/// A chain of the source of one insertion that can be redirected.
struct Redirection<'a> {
    insertion: &'a Insertion,
    chain: &'a InPlaceChain,
}

impl DestinationPropagator<'_> {
    /// Tries all `insertions` of a candidate together, and then each on its own. Returns whether none is left that
    /// another round could improve.
    pub(super) fn optimize_insertions(
        &mut self,
        ir: &mut Module,
        block: Block,
        insertions: &[Insertion],
    ) -> bool {
        if insertions.len() > 1 {
            // Sources that are live together may only fit if the destination replaces all of them.
            let chains: Vec<_> =
                insertions.iter().map(|insertion| self.find_insertion_chains(ir, block, insertion)).collect();
            let mut redirections = Vec::new();
            let mut sources = FxHashSet::default();
            for (insertion, chains) in insertions.iter().zip(&chains) {
                if let Some(chain) = chains.first()
                    && sources.insert(ir.used_value(insertion.source))
                {
                    redirections.push(Redirection { insertion, chain });
                }
            }
            if redirections.is_empty()
                || (redirections.len() > 1 && self.try_redirect(ir, block, insertions, &redirections))
            {
                return true;
            }
        }
        let mut is_done = true;
        for insertion in insertions {
            let chains = self.find_insertion_chains(ir, block, insertion);
            is_done &= chains.is_empty()
                || chains.iter().any(|chain| {
                    self.try_redirect(ir, block, insertions, &[Redirection { insertion, chain }])
                });
        }
        is_done
    }

    /// The chains of the source of `insertion` whose writes may move into its destination.
    fn find_insertion_chains(&mut self, ir: &Module, block: Block, insertion: &Insertion) -> Chains {
        let source = ir.used_value(insertion.source);
        let destination = ir.used_value(insertion.destination);
        if !self.is_in_same_memory_space(ir, source, destination) {
            return Chains::new();
        }
        let slice = insertion.slice.as_ref();
        let is_contiguous = slice.is_none_or(|slice| {
            has_unit_strides(slice) && is_contiguous(&slice.shape(), ir.shape(destination))
        });
        let mut chains = self.find_chains(ir, block, insertion.source, Some(destination), is_contiguous);
        // An assertion before the insertion may be all that keeps its slice in bounds.
        let is_in_bounds = ir.ty(destination).has_static_shape(ir.ctx())
            && slice.is_none_or(|slice| get_dynamic_indices(slice).all(|index| ir.constant(index).is_some()));
        chains.retain(|chain| {
            self.effects.can_write_early(ir, destination, chain.anchor, insertion.op)
                && (is_in_bounds
                    || self.effects.can_move_up(ir, Effects::MAY_TRAP, chain.anchor, insertion.op))
        });
        let is_observable = self.is_observable_destination(ir, insertion);
        if is_observable && !chains.is_empty() && !self.can_read_from_destination(ir, block, insertion) {
            chains.clear();
        }
        chains
    }

    /// Whether the later users of the source of `insertion` would only read it, and find it unchanged, if it were
    /// stored in the observable destination.
    fn can_read_from_destination(&mut self, ir: &Module, block: Block, insertion: &Insertion) -> bool {
        ir.uses(ir.used_value(insertion.source)).all(|operand| {
            if operand == insertion.source {
                return true;
            }
            let user = ir.user(operand);
            if self.goal == Goal::MinimizeMemory && self.is_overwritten(ir, operand) {
                // The write gets a buffer of its own.
                return true;
            }
            let index = ir.use_position(operand);
            let only_reads = self.models.get_facts(ir, user).is_some_and(|facts| {
                !facts.operands[index].usage.contains(Usage::WRITES)
                    && !facts.results.iter().any(|origin| origin.operands().contains(&index))
            });
            only_reads
                && ir.parent_block(user) == Some(block)
                && !ir.def(user).has_flow()
                && (!ir.is_before(insertion.op, user)
                    || self.effects.can_move_down(ir, Effects::READ_OBSERVABLE, insertion.op, user))
        })
    }

    /// Whether the user of `operand` writes all of it and ignores its elements, so that any tensor can replace it.
    fn is_overwritten(&mut self, ir: &Module, operand: Use) -> bool {
        let user = ir.user(operand);
        let is_in_source_block = ir.parent_block(user) == ir.defining_block(ir.used_value(operand));
        is_in_source_block
            && self.models.get_facts(ir, user).is_some_and(|facts| {
                facts.operands[ir.use_position(operand)].usage - Usage::ELEMENTWISE == Usage::WRITES
            })
    }

    /// Gives each op that overwrites the source of `insertion` a new buffer, if that op would otherwise change an
    /// observable destination. This must not depend on the estimates of the cost model.
    fn protect_observable_destination(&mut self, ir: &mut Module, insertion: &Insertion) {
        if !self.is_observable_destination(ir, insertion) {
            return;
        }
        let source = ir.used_value(insertion.source);
        let overwritten: Vec<Use> =
            ir.uses(source).filter(|&operand| self.is_overwritten(ir, operand)).collect();
        for operand in overwritten {
            self.replace_by_empty_tensor(ir, operand);
        }
    }

    fn is_observable_destination(&self, ir: &Module, insertion: &Insertion) -> bool {
        let destination = ir.used_value(insertion.destination);
        ir.is_memref(destination) || self.effects.is_observable(destination)
    }

    fn is_in_same_memory_space(&self, ir: &Module, source: Value, destination: Value) -> bool {
        !self.effects.has_memory_space(destination)
            && (!ir.is_memref(destination) || ir.ty(destination).memory_space(ir.ctx()).is_none())
            && have_same_encoding(ir, source, destination)
    }

    /// Applies `redirections` if that is possible and profitable. They belong to the candidate `insertions`.
    fn try_redirect(
        &mut self,
        ir: &mut Module,
        block: Block,
        insertions: &[Insertion],
        redirections: &[Redirection],
    ) -> bool {
        let anchors = redirections.iter().map(|redirection| redirection.chain.anchor);
        let Some(start) = anchors.reduce(|first, second| get_earlier(ir, first, second)) else {
            return false;
        };
        let mut required = Values::from([ir.used_value(insertions[0].destination)]);
        for slice in redirections.iter().filter_map(|redirection| redirection.insertion.slice.as_ref()) {
            required.extend(get_dynamic_indices(slice));
        }
        let Some(hoisted) = self.plan_hoisting(ir, &required, start) else { return false };
        if redirections.iter().any(|redirection| redirection.chain.redirects_any(ir, &hoisted))
            || (self.goal == Goal::MinimizeMemory && self.is_destination_copied(ir, block, &insertions[0]))
        {
            return false;
        }
        let last = &insertions[insertions.len() - 1];
        let sources: Vec<_> =
            redirections.iter().map(|each| (ir.used_value(each.insertion.source), each.chain)).collect();
        let result = ir.results(ir.user(last.destination)).first().copied();
        let destination = result.unwrap_or(ir.used_value(last.destination));
        let merge = BufferMerge { destination, start, last_copy: last.op, sources: &sources, views: &[] };
        if !self.try_commit(ir, block, &merge) {
            return false;
        }

        for redirection in redirections {
            self.protect_observable_destination(ir, redirection.insertion);
        }
        self.hoist_ops(ir, &hoisted, start);
        for &Redirection { insertion, chain } in redirections {
            let source = ir.used_value(insertion.source);
            let destination = find_latest_destination(ir, insertions, chain.anchor);
            let ty = ir.ty(source);
            let b = &mut ir.before(chain.anchor);
            let slice = if let Some(slice) = &insertion.slice {
                self.tensors.extract_slice(b, destination, slice, ty)
            } else if b.is_tensor(destination) {
                destination
            } else {
                let store = b.user(insertion.destination);
                let model = self.models.stores.get(b, store).expect("only a store has a memref destination");
                model.build_destination_tensor(b, store)
            };
            self.redirect_chain(b, source, chain, slice);
            self.effects.record_alias(b, slice, destination);
        }
        true
    }

    /// Whether `insertion` writes to a copy of its destination. A write to a slice of the original would then be
    /// out of place too, and copy that slice.
    fn is_destination_copied(&mut self, ir: &Module, block: Block, insertion: &Insertion) -> bool {
        let destination = ir.used_value(insertion.destination);
        let pressure = self.get_pressure(ir, block);
        let allocation = pressure.find_allocation(destination);
        match pressure.allocation(allocation).storage {
            Storage::ReadOnly => return true,
            Storage::Undefined => return false,
            _ => {}
        }
        ir.uses(destination).take(MAX_INSPECTED_USES).any(|operand| {
            let user = ir.user(operand);
            let reads_all = |facts: &Facts| {
                facts.operands[ir.use_position(operand)].usage & (Usage::READS | Usage::SUBSET)
                    == Usage::READS
            };
            ir.is_tensor(destination)
                && ir.ancestor_in(user, block).is_some_and(|user| ir.is_before(insertion.op, user))
                && self.models.get_facts(ir, user).is_some_and(reads_all)
        })
    }
}

/// The last version of the destination of `insertions` that is available before `anchor`. All versions share a
/// buffer, and the insertions between two versions write other slices.
fn find_latest_destination(ir: &Module, insertions: &[Insertion], anchor: Op) -> Value {
    let is_available =
        |insertion: &Insertion| is_available_before(ir, ir.used_value(insertion.destination), anchor);
    ir.used_value(insertions[insertions.partition_point(is_available).max(1) - 1].destination)
}
