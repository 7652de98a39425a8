//! Replaces concat-like ops by a destination that is built early, with the sources computed in its slices.

use rustc_hash::FxHashSet;
use tenure_ir::{Block, DYNAMIC, InsertPoint, Mixed, MixedList, Module, Op, Slice, Value, Values};

use super::candidates::ConcatGroup;
use super::chain::{Chains, InPlaceChain};
use super::cost::BufferMerge;
use super::propagator::{DestinationPropagator, Round, have_same_encoding};
use super::slices::is_contiguous;
use super::{compare_positions, get_earlier};
use crate::utils::speculation::captured_values;

/// One step of the rewrite. Steps at the same op run in the order of the variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    /// Inserts the source with this index.
    Insert(usize),
    /// Redirects the chain of the source with this index.
    Redirect(usize),
    /// Replaces the member.
    Replace,
}

impl DestinationPropagator<'_> {
    /// Tries all members of `group` together, then all but the last and largest, and then each on its own.
    /// Returns whether any member was replaced.
    pub(super) fn optimize_concat_subgroups(
        &mut self,
        ir: &mut Module,
        block: Block,
        group: &ConcatGroup,
    ) -> bool {
        let mut remaining = &group.members[..];
        for count in [group.members.len(), group.members.len() - 1] {
            if count > 1 && self.optimize_concat(ir, block, &group.to_subgroup(ir, &group.members[..count])) {
                remaining = &group.members[count..];
                break;
            }
        }
        let mut has_changed = remaining.len() < group.members.len();
        for &member in remaining {
            has_changed |= self.optimize_concat(ir, block, &group.to_subgroup(ir, &[member]));
        }
        has_changed
    }

    /// Builds the destination of `group` as early as is profitable, and computes in it the sources that start later.
    /// Returns whether the group was replaced.
    pub(super) fn optimize_concat(&mut self, ir: &mut Module, block: Block, group: &ConcatGroup) -> bool {
        let last = group.last();
        let earlier_members = &group.members[..group.members.len() - 1];
        let views: Values = earlier_members.iter().map(|&member| ir.result(member, 0)).collect();
        let chains = self.find_concat_chains(ir, block, group);
        let starts = self.find_start_points(ir, group, &chains);
        let mut index = 0;
        while let Some(&start) = starts.get(index) {
            // Halving the remaining start points bounds the attempts by their logarithm.
            let remaining = starts.len() - index;
            index += remaining.div_ceil(2).min(remaining - 1).max(1);

            let chosen: Vec<Option<&InPlaceChain>> = chains
                .iter()
                .map(|chains| chains.iter().find(|chain| !ir.is_before(chain.anchor, start)))
                .collect();
            let all_sources = group.get_sources(ir, last).iter().zip(&chosen);
            let sources: Vec<_> =
                all_sources.filter_map(|(&source, &chain)| Some((source, chain?))).collect();
            let Some(hoisted) = self.plan_hoisting(ir, &captured_values(ir, last), start) else { continue };
            if sources.iter().any(|(_, chain)| chain.redirects_any(ir, &hoisted))
                || !self.can_hoist_regions(ir, last, start)
            {
                continue;
            }
            let destination = ir.result(last, 0);
            let merge = BufferMerge { destination, start, last_copy: last, sources: &sources, views: &views };
            if self.try_commit(ir, block, &merge) {
                self.hoist_ops(ir, &hoisted, start);
                self.rewrite_concat(ir, group, start, &chosen);
                return true;
            }
        }
        false
    }

    /// The chains of each source of `group`.
    fn find_concat_chains(&mut self, ir: &Module, block: Block, group: &ConcatGroup) -> Vec<Chains> {
        let last = group.last();
        let result = ir.result(last, 0);
        let mut visited = FxHashSet::default();
        let mut all_chains = Vec::new();
        for (index, &source) in group.get_sources(ir, last).iter().enumerate() {
            let mut chains = Chains::new();
            // A redirected source is inserted, and so read, as soon as it is defined.
            if visited.insert(source)
                && !self.effects.is_observable(source)
                && have_same_encoding(ir, source, result)
            {
                let is_contiguous = is_contiguous(ir.shape(source), ir.shape(result));
                chains = self.find_chains(ir, block, ir.operand_use(last, index), None, is_contiguous);
                chains.retain(|chain| are_sizes_known(ir, source, chain));
            }
            all_chains.push(chains);
        }
        all_chains
    }

    /// The ops before which the destination of `group` could be built, in order.
    fn find_start_points(&mut self, ir: &Module, group: &ConcatGroup, chains: &[Chains]) -> Vec<Op> {
        let first = group.members[0];
        let anchors = chains.iter().flatten().map(|chain| chain.anchor);
        let mut starts: Vec<Op> = anchors.filter(|&anchor| ir.is_before(anchor, first)).collect();
        starts.sort_by(|&first, &second| compare_positions(ir, first, second));
        // With no source computed in it, the destination still serves all members. As a last resort, it can itself
        // be redirected to the destination of another copy.
        let can_be_redirected = self.round == Round::KeepBlockPeak
            && self.models.concat_like.get(ir, first).is_some_and(|model| model.sources_cover_result())
            && ir
                .only_use(ir.result(first, 0))
                .is_some_and(|operand| self.models.is_copy_source(ir, operand));
        if group.members.len() > 1 || can_be_redirected {
            starts.push(first);
        }
        starts
    }

    /// Replaces the members of `group` by one destination that is built before `start`. In the order of the block,
    /// each source with a chain takes its slice from the current version, and is inserted as soon as it is defined.
    fn rewrite_concat(
        &mut self,
        ir: &mut Module,
        group: &ConcatGroup,
        start: Op,
        chains: &[Option<&InPlaceChain>],
    ) {
        let last = group.last();
        let sources = Values::from(group.get_sources(ir, last));
        let steps = plan_steps(ir, group, chains);
        let direct_point =
            chains.iter().flatten().rfind(|chain| chain.anchor == start && chain.points[0].views.is_empty());
        let sized_tensor =
            direct_point.map_or(sources[0], |chain| ir.used_value(chain.points[0].operands[0]));

        let model = self.models.concat_like.get(ir, last).expect("a member of a group has a model");
        let location = ir.location(last);
        let b = &mut ir.builder(InsertPoint::Before(start), location);
        let sizes = self.tensors.sizes(b, sized_tensor);
        let mut destination = model.build_init_tensor(b, last, &sizes);
        let mut replacements = Vec::new();
        for (op, step) in steps {
            b.point = InsertPoint::Before(op);
            match step {
                Step::Insert(index) => {
                    let slice = get_source_slice(b, sources[index], &group.offsets[index], &sizes);
                    destination = self.tensors.insert_slice(b, sources[index], destination, &slice);
                }
                Step::Redirect(index) => {
                    let source = sources[index];
                    let slice = get_source_slice(b, source, &group.offsets[index], &sizes);
                    let view = self.tensors.extract_slice(b, destination, &slice, b.ty(source));
                    self.redirect_chain(b, source, chains[index].expect("the step has a chain"), view);
                }
                Step::Replace if op == last => replacements.push((op, destination)),
                Step::Replace => {
                    let result = b.result(op, 0);
                    let slice = get_source_slice(b, result, &group.offsets[0], &sizes);
                    replacements.push((op, self.tensors.extract_slice(b, destination, &slice, b.ty(result))));
                }
            }
        }
        for (member, replacement) in replacements {
            if let Some(pressure) = &mut self.pressure {
                pressure.record_alias(replacement, ir.result(member, 0));
            }
            ir.replace_op(member, &[replacement]);
        }
    }
}

/// The steps of the rewrite of `group`, in order, each with the op that it is inserted before.
fn plan_steps(ir: &Module, group: &ConcatGroup, chains: &[Option<&InPlaceChain>]) -> Vec<(Op, Step)> {
    let mut steps = Vec::new();
    let mut inserted_count = 0;
    for &member in &group.members {
        let sources = group.get_sources(ir, member);
        for index in inserted_count..sources.len() {
            let mut insertion_point = member;
            if let Some(chain) = chains[index] {
                steps.push((chain.anchor, Step::Redirect(index)));
                let after_definition = ir.defining_op(sources[index]).and_then(|op| ir.next_op(op));
                insertion_point = after_definition.map_or(member, |op| get_earlier(ir, op, member));
            }
            steps.push((insertion_point, Step::Insert(index)));
        }
        inserted_count = sources.len();
        steps.push((member, Step::Replace));
    }
    steps.sort_by(|first, second| compare_positions(ir, first.0, second.0).then(first.1.cmp(&second.1)));
    steps
}

/// The slice at `offsets` with the shape of `source`. Its dynamic sizes, which all sources share, are in `sizes`.
pub(super) fn get_source_slice(ir: &Module, source: Value, offsets: &[i64], sizes: &[Mixed]) -> Slice {
    let choose_size = |(&size, &shared)| if size == DYNAMIC { shared } else { Mixed::Static(size) };
    let sizes: MixedList = ir.shape(source).iter().zip(sizes).map(choose_size).collect();
    Slice::contiguous(Mixed::join(offsets, &[]), sizes)
}

/// Whether the sizes of `source` are known at the anchor of `chain`: they are static, or those of its operand.
fn are_sizes_known(ir: &Module, source: Value, chain: &InPlaceChain) -> bool {
    let [point] = &chain.points[..] else { return ir.ty(source).has_static_shape(ir.ctx()) };
    let is_direct = point.views.is_empty()
        && ir.parent_block(ir.user(point.operands[0])) == ir.parent_block(chain.anchor);
    is_direct || ir.ty(source).has_static_shape(ir.ctx())
}
