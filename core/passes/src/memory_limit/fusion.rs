//! Tile-and-fuse: chooses the fusion groups of one block.
//!
//! From each op whose pressure exceeds the target, highest first, a group grows greedily along each dimension by
//! internalizing its largest boundary buffer. Every intermediate group is a candidate, and the best one is taken with
//! the fewest tiles that meet the target. Groups are bounded in size, and the spans of the chosen ones are disjoint,
//! so the time is linear in the block.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Tiling};
use super::group::Group;
use super::loop_builder::LoopPlan;
use super::profile::BlockProfile;
use crate::analysis::dependence_graph::{BufferId, NodeId, Storage};

/// After this many hot ops for which no group helps, the others are left to the next round.
const MAX_FAILURES: usize = 48;
/// A group stops growing if its lower bound stays too high for this many steps, at the start and later. The first is
/// larger, since the bound falls only once the group holds a whole chain of elementwise ops.
const MAX_STEPS_TO_FIRST_CANDIDATE: usize = 40;
const MAX_STEPS_AFTER_CANDIDATE: usize = 16;
/// A buffer is not internalized for its own sake if it is smaller than the pressure divided by this.
const NEGLIGIBLE_DIVISOR: u64 = 256;
/// A group that cannot meet the target may exceed its lowest peak by this fraction, to get larger tiles.
const TOLERANCE_DIVISOR: u64 = 32;

/// What the groups of a block are to achieve.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) target_bytes: u64,
    /// A group that does not meet the target must save at least this.
    pub(super) min_gain_bytes: u64,
    /// Whether overlapping tiles may repeat arithmetic.
    pub(super) allows_halos: bool,
}

impl Goal {
    /// Raises the target to slightly above `lower_bound` if it is below that.
    pub(super) fn raise_target(&mut self, lower_bound: u64) {
        if lower_bound > self.target_bytes {
            self.target_bytes = lower_bound + lower_bound / TOLERANCE_DIVISOR;
        }
    }
}

/// The order of preference among candidates; lower is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    MeetsTarget {
        extra_operations_per_hot_op: u64,
        hot_op_count: Reverse<usize>,
        tile_count: i64,
        member_count: usize,
    },
    MissesTarget {
        peak_bytes: u64,
        extra_operations: u64,
        member_count: usize,
    },
}

struct Choice<'p, 'a, 'c> {
    rank: Rank,
    candidate: Candidate<'p, 'a, 'c>,
    tiling: Tiling,
}

/// The loops that lower the pressure in the block of `profile` towards the `goal`, in reverse block order.
/// It raises the target to the inputs and outputs of each loop, since no later tiling can go below those.
pub(super) fn plan_loops(profile: &BlockProfile, goal: &mut Goal) -> Vec<LoopPlan> {
    let mut group = Group::new(profile);
    let mut plans = Vec::new();
    let mut failure_count = 0;
    for seed in profile.find_hot_nodes(goal.target_bytes) {
        if profile.pressure[seed as usize] <= goal.target_bytes || failure_count == MAX_FAILURES {
            break;
        }
        if group.is_excluded(seed) || profile.get_tileable(seed).is_none_or(|tileable| tileable.is_view) {
            continue;
        }
        let Some(Choice { candidate, tiling, .. }) = choose_group(&mut group, seed, *goal) else {
            log::trace!("no fusion group lowers the pressure at '{}'", profile.ir.name(profile.op(seed)));
            failure_count += 1;
            continue;
        };
        let plan = candidate.to_plan(&tiling);
        log::debug!(
            "tiling {} ops of {:?} into {:?} tiles: {} -> {} bytes",
            candidate.member_count(),
            candidate.span,
            plan.tile_count,
            profile.pressure[seed as usize],
            tiling.peak_bytes,
        );
        goal.raise_target(candidate.interface_bytes);
        group.exclude(candidate.span.clone());
        plans.push((*candidate.span.start(), plan));
    }
    plans.sort_by_key(|&(start, _)| Reverse(start));
    plans.into_iter().map(|(_, plan)| plan).collect()
}

fn choose_group<'p, 'a, 'c>(
    group: &mut Group<'p, 'a, 'c>,
    seed: NodeId,
    goal: Goal,
) -> Option<Choice<'p, 'a, 'c>> {
    let profile = group.profile;
    let pressure = profile.pressure[seed as usize];
    let max_peak = goal.target_bytes.max(pressure.saturating_sub(goal.min_gain_bytes.max(1)));
    let mut best: Option<Choice> = None;
    for (dim, _) in profile.get_tileable(seed)?.tileable_dims() {
        group.restart(seed, dim);
        let mut frontier = Frontier { min_bytes: pressure / NEGLIGIBLE_DIVISOR, ..Frontier::default() };
        let mut remaining_steps = MAX_STEPS_TO_FIRST_CANDIDATE;
        while remaining_steps > 0 {
            remaining_steps -= 1;
            let candidate = Candidate::new(group);
            let bound = match &best {
                Some(best) => goal.target_bytes.max(best.tiling.peak_bytes),
                None => max_peak,
            };
            if candidate.get_lower_bound() <= bound {
                remaining_steps = MAX_STEPS_AFTER_CANDIDATE;
            }
            if candidate.get_lower_bound() <= bound
                && let Some(choice) = choose_tiling(candidate, goal)
                && choice.tiling.peak_bytes <= max_peak
                && best.as_ref().is_none_or(|best| choice.rank < best.rank)
            {
                best = Some(choice);
            }
            if !frontier.grow(group) {
                break;
            }
        }
    }
    best
}

/// The fewest tiles that meet the target, or else that nearly reach the lowest peak.
fn choose_tiling<'p, 'a, 'c>(candidate: Candidate<'p, 'a, 'c>, goal: Goal) -> Option<Choice<'p, 'a, 'c>> {
    let evaluate =
        |count| candidate.evaluate(count).filter(|tiling| goal.allows_halos || tiling.extra_operations == 0);
    let tile_counts = candidate.get_tile_counts();
    let finest = tile_counts.iter().rev().find_map(|&count| evaluate(count))?;
    let lowest_peak = finest.peak_bytes;
    let meets_target = lowest_peak <= goal.target_bytes;
    let max_peak =
        if meets_target { goal.target_bytes } else { lowest_peak + lowest_peak / TOLERANCE_DIVISOR };
    let first_sufficient = tile_counts
        .partition_point(|&count| evaluate(count).is_none_or(|tiling| tiling.peak_bytes > max_peak));
    let coarsest = tile_counts.get(first_sufficient).and_then(|&count| evaluate(count));
    let tiling = coarsest.filter(|tiling| tiling.peak_bytes <= max_peak).unwrap_or(finest);

    let member_count = candidate.member_count();
    let rank = if meets_target {
        let hot_op_count = candidate.count_hot_members(goal.target_bytes);
        Rank::MeetsTarget {
            extra_operations_per_hot_op: tiling.extra_operations / hot_op_count.max(1) as u64,
            hot_op_count: Reverse(hot_op_count),
            tile_count: tiling.tile_count,
            member_count,
        }
    } else {
        Rank::MissesTarget {
            peak_bytes: lowest_peak,
            extra_operations: tiling.extra_operations,
            member_count,
        }
    };
    Some(Choice { rank, candidate, tiling })
}

/// The buffers that members use or define, and that have not been tried yet.
#[derive(Default)]
struct Frontier {
    /// Largest first, then earliest.
    queue: BinaryHeap<(u64, Reverse<BufferId>)>,
    seen: FxHashSet<BufferId>,
    /// The number of members whose buffers were added.
    member_count: usize,
    min_bytes: u64,
}

impl Frontier {
    /// Internalizes the largest buffer that adds a member. Returns `false` if there is none.
    fn grow(&mut self, group: &mut Group) -> bool {
        let graph = group.profile.graph;
        for &member in &group.members()[self.member_count..] {
            for id in graph.accesses(member).iter().copied().chain(graph.node(member).definitions.clone()) {
                let buffer = graph.buffer(id);
                if buffer.storage == Storage::Local && buffer.bytes >= self.min_bytes && self.seen.insert(id)
                {
                    self.queue.push((buffer.bytes, Reverse(id)));
                }
            }
        }
        self.member_count = group.members().len();
        while let Some((_, Reverse(buffer))) = self.queue.pop() {
            if group.try_internalize(buffer) && group.members().len() > self.member_count {
                return true;
            }
        }
        false
    }
}
