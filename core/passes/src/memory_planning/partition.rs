//! Recursive partitioning of temporaries into as few arenas as the headroom allows.
//!
//! An arena holds all its bytes from the start of its first member to the end of its last. It is accepted if its idle
//! bytes fit in the [headroom](super::headroom) at each event in between. A set that does not fit is split at its
//! tightest event into the members that end before it, start after it, or span it. A split separates buffers that could
//! share an offset, so the remainder is retried as *reuse chains*: buffers of equal size with disjoint lifetimes.
//!
//! When the work budget is used up, the remaining temporaries keep their own allocations.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use tenure_ir::{Module, Op};

use super::arena::{Arena, ArenaMember};
use super::headroom::Headroom;
use super::profile::{FactoredSize, Footprint};
use crate::analysis::live_intervals::{OpNumbering, compute_loads};
use crate::packing::{self, Packing, Request};

/// The packer's steps for each member of a set.
const SEARCH_STEPS_PER_MEMBER: u64 = 64;
/// Beyond this depth, sets are split in the middle, which bounds the recursion.
const MAX_UNBALANCED_DEPTH: u32 = 8;

/// A temporary that may join an arena.
pub(super) struct ArenaCandidate {
    pub(super) member: ArenaMember,
    pub(super) end_time: u32,
    /// The events during which it is live.
    pub(super) events: Range<usize>,
    /// What it holds as an allocation of its own.
    pub(super) footprint: Footprint,
}

/// Temporaries that can share an arena.
pub(super) struct ArenaGroup {
    /// In program order.
    pub(super) candidates: Vec<ArenaCandidate>,
    pub(super) size_class: usize,
    pub(super) unit: FactoredSize,
    pub(super) alignment: i64,
}

/// Candidates of one group, in program order.
type CandidateSet<'a> = Vec<&'a ArenaCandidate>;

/// A set does not fit in one arena. Holds the event with the least capacity, if capacity is the cause.
struct DoesNotFit(Option<usize>);

pub(super) struct Partitioner<'a, 'c> {
    pub(super) ir: &'a Module<'c>,
    pub(super) numbering: &'a OpNumbering,
    pub(super) headroom: Headroom,
    pub(super) arenas: Vec<Arena>,
}

impl Partitioner<'_, '_> {
    pub(super) fn partition_group(&mut self, group: &ArenaGroup) {
        let mut remainder = self.partition_set(group, group.candidates.iter().collect());
        remainder.sort_by_key(|candidate| candidate.events.start);
        for chain in self.build_reuse_chains(remainder) {
            self.partition_set(group, chain);
        }
    }

    /// Appends each candidate to the chain of its size that ended last, if the headroom covers the gap.
    fn build_reuse_chains<'a>(&mut self, candidates: CandidateSet<'a>) -> Vec<CandidateSet<'a>> {
        let mut chains = Vec::<CandidateSet>::new();
        // The size, the end and the index of each chain.
        let mut chain_ends = BTreeSet::new();
        for candidate in candidates {
            let bytes = candidate.member.bytes;
            let start = candidate.events.start;
            let mut index = chains.len();
            if let Some(&entry @ (_, end, chain)) =
                chain_ends.range((bytes, 0, 0)..=(bytes, start, usize::MAX)).next_back()
                && self.headroom.can_hold(candidate.footprint, end..start)
            {
                chain_ends.remove(&entry);
                index = chain;
            } else {
                chains.push(Vec::new());
            }
            chain_ends.insert((bytes, candidate.events.end, index));
            chains[index].push(candidate);
        }
        chains
    }

    /// Returns the candidates that join no arena.
    fn partition_set<'a>(&mut self, group: &ArenaGroup, candidates: CandidateSet<'a>) -> CandidateSet<'a> {
        let mut remainder = Vec::new();
        let mut worklist = vec![(candidates, 0)];
        while let Some((set, depth)) = worklist.pop() {
            if set.len() < 2 || self.headroom.steps == 0 {
                remainder.extend(set);
                continue;
            }
            let split_event = match self.try_create_arena(group, &set) {
                Ok(()) => continue,
                Err(DoesNotFit(Some(tightest))) if depth < MAX_UNBALANCED_DEPTH => tightest,
                Err(_) => set[set.len() / 2].events.start,
            };
            let mut parts = split_set(&set, split_event);
            if parts.iter().any(|part| part.len() == set.len()) {
                let (early, late) = set.split_at(set.len() / 2);
                parts = [Vec::new(), late.to_vec(), early.to_vec()];
            }
            worklist.extend(parts.map(|part| (part, depth + 1)));
        }
        remainder
    }

    fn try_create_arena(&mut self, group: &ArenaGroup, set: &[&ArenaCandidate]) -> Result<(), DoesNotFit> {
        let first = set[0].member.allocation;
        let last = set.iter().max_by_key(|candidate| candidate.end_time).unwrap_or(&set[0]).member.free;
        let (first_op, last_op) = self.find_sibling_ancestors(first, last).ok_or(DoesNotFit(None))?;
        // The size of a dynamic arena is computed from the operands of its first member.
        if !group.unit.is_static() && first_op != first {
            return Err(DoesNotFit(None));
        }
        let events =
            self.headroom.events(self.numbering.interval(first_op).hull(self.numbering.interval(last_op)));
        self.headroom.spend_steps(events.len() + set.len());

        // The arena may hold what its members hold now, plus the headroom.
        let mut capacities = compute_set_loads(set, &events, |candidate| candidate.footprint.bytes);
        let middle = set[set.len() / 2].events.start - events.start;
        let highest =
            (0..events.len()).max_by_key(|&index| (capacities[index], Reverse(index.abs_diff(middle))));
        if let Some(headroom) = self.headroom.class_mut(group.size_class) {
            for (capacity, headroom) in capacities.iter_mut().zip(&headroom[events.clone()]) {
                *capacity += headroom;
            }
        }
        let tightest =
            (0..events.len()).min_by_key(|&index| (capacities[index], index.abs_diff(highest.unwrap_or(0))));
        let tightest = tightest.ok_or(DoesNotFit(None))?;
        let padding = if group.unit.is_static() { group.alignment } else { 0 };
        let max_units = (capacities[tightest] - padding).max(0) / group.unit.constant;
        let packing =
            self.pack_set(group, set, &events, max_units).ok_or(DoesNotFit(Some(events.start + tightest)))?;

        if let Some(headroom) = self.headroom.class_mut(group.size_class) {
            let arena_bytes = packing.size as i64 * group.unit.constant + padding;
            for (headroom, capacity) in headroom[events].iter_mut().zip(capacities) {
                *headroom = capacity - arena_bytes;
            }
        }
        self.arenas.push(Arena {
            members: set.iter().map(|candidate| candidate.member).collect(),
            packing,
            unit: group.unit.clone(),
            alignment: group.alignment,
            first_op,
            last_op,
        });
        Ok(())
    }

    /// A packing of at most `max_units`, if the packer finds one.
    fn pack_set(
        &mut self,
        group: &ArenaGroup,
        set: &[&ArenaCandidate],
        events: &Range<usize>,
        max_units: i64,
    ) -> Option<Packing> {
        let get_units =
            |candidate: &ArenaCandidate| (candidate.member.bytes as u64).div_ceil(group.unit.constant as u64);
        if compute_set_loads(set, events, |candidate| get_units(candidate) as i64)
            .iter()
            .any(|&load| load > max_units)
        {
            return None;
        }
        let requests = Vec::from_iter(set.iter().map(|candidate| Request {
            start: candidate.events.start as u32,
            end: candidate.events.end as u32 - 1,
            size: get_units(candidate),
        }));
        let budget = self.headroom.steps.min(SEARCH_STEPS_PER_MEMBER * set.len() as u64);
        let mut remaining_steps = budget;
        let packing = packing::pack(&requests, max_units as u64, &mut remaining_steps);
        self.headroom.spend_steps((budget - remaining_steps) as usize);
        (packing.size <= max_units as u64).then_some(packing)
    }

    /// The ancestors of `first` and `last` in the innermost block that contains both.
    fn find_sibling_ancestors(&mut self, mut first: Op, mut last: Op) -> Option<(Op, Op)> {
        while self.ir.parent_block(first) != self.ir.parent_block(last) {
            self.headroom.spend_steps(1);
            let first_parent = self.ir.parent_op(first)?;
            let last_parent = self.ir.parent_op(last)?;
            if first_parent == last_parent {
                first = first_parent;
                last = last_parent;
            } else if first_parent != last
                && self.numbering.interval(first_parent).contains(self.numbering.interval(last))
            {
                last = last_parent;
            } else {
                first = first_parent;
            }
        }
        Some((first, last))
    }
}

/// The candidates that span `event`, those that start at or after it, and those that end before it.
fn split_set<'a>(set: &[&'a ArenaCandidate], event: usize) -> [CandidateSet<'a>; 3] {
    let [mut spanning, mut later, mut earlier]: [CandidateSet; 3] = Default::default();
    for &candidate in set {
        if candidate.events.start >= event {
            later.push(candidate);
        } else if candidate.events.end <= event {
            earlier.push(candidate);
        } else {
            spanning.push(candidate);
        }
    }
    [spanning, later, earlier]
}

/// For each of `events`, the sum of `get_amount` over the live candidates.
fn compute_set_loads(
    set: &[&ArenaCandidate],
    events: &Range<usize>,
    get_amount: impl Fn(&ArenaCandidate) -> i64,
) -> Vec<i64> {
    let get_indices = |live: &Range<usize>| live.start - events.start..live.end - events.start;
    compute_loads(
        events.len(),
        set.iter().map(|candidate| (get_indices(&candidate.events), get_amount(candidate))),
    )
}
