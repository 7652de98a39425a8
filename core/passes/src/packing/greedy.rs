//! First fit in order of priority.
//!
//! A round gives each request the lowest offset that the packed requests which are live with it leave free. It takes
//! one step for each request and for each pair of requests that are live together. Those pairs can be quadratic in
//! number, so they are enumerated from an interval tree and never stored.

use std::cmp::Reverse;

use super::{Endpoint, Packing, Request};

/// Requests with a higher priority are packed first.
type Priority = (u64, u64);

const PRIORITIES: [fn(&Request) -> Priority; 3] = [
    |request| (request.size, get_duration(request)),
    |request| (get_duration(request), request.size),
    |request| (request.size.saturating_mul(get_duration(request)), 0),
];

fn get_duration(request: &Request) -> u64 {
    u64::from(request.end - request.start) + 1
}

/// Tries each priority until `best` is at most `goal` or `steps` does not cover another round.
pub(super) fn improve_packing(
    requests: &[Request],
    endpoints: &[Endpoint],
    best: &mut Packing,
    goal: u64,
    steps: &mut u64,
) {
    let mut round_steps = requests.len() as u64;
    let mut live_count = 0;
    let mut by_start = Vec::new();
    for endpoint in endpoints {
        if endpoint.is_end {
            live_count -= 1;
        } else {
            round_steps += live_count;
            live_count += 1;
            by_start.push(endpoint.index);
        }
    }
    let mut order = Vec::from_iter(0..by_start.len());
    order.sort_by_key(|&rank| by_start[rank]);
    for get_priority in PRIORITIES {
        if best.size <= goal || *steps < round_steps {
            break;
        }
        *steps -= round_steps;
        order.sort_by_key(|&rank| Reverse(get_priority(&requests[by_start[rank]])));
        let packing = pack_in_order(requests, &by_start, &order);
        if packing.size < best.size {
            *best = packing;
        }
    }
}

/// `by_start` has the indices of the non-empty requests, ordered by start. `order` has ranks in that list.
fn pack_in_order(requests: &[Request], by_start: &[usize], order: &[usize]) -> Packing {
    let mut packing = Packing { offsets: vec![0; requests.len()], size: 0 };
    let mut packed = IntervalTree::new(by_start.len());
    let mut occupied = Vec::new();
    for &rank in order {
        let request = requests[by_start[rank]];
        let started_count = by_start.partition_point(|&other| requests[other].start <= request.end);
        occupied.clear();
        packed.visit_overlapping(started_count, request.start, |other_rank| {
            let other = by_start[other_rank];
            occupied.push((packing.offsets[other], packing.offsets[other] + requests[other].size));
        });
        occupied.sort_unstable();
        let mut offset = 0;
        for &(start, end) in &occupied {
            if offset + request.size <= start {
                break;
            }
            offset = offset.max(end);
        }
        packing.offsets[by_start[rank]] = offset;
        packing.size = packing.size.max(offset + request.size);
        packed.insert(rank, request.end);
    }
    packing
}

/// A complete binary tree whose leaves are intervals ordered by start. A node holds the latest end below it.
struct IntervalTree {
    max_ends: Vec<Option<u32>>,
    leaf_count: usize,
}

impl IntervalTree {
    fn new(capacity: usize) -> Self {
        let leaf_count = capacity.next_power_of_two();
        IntervalTree { max_ends: vec![None; 2 * leaf_count], leaf_count }
    }

    fn insert(&mut self, rank: usize, end: u32) {
        let mut node = self.leaf_count + rank;
        while node > 0 && self.max_ends[node] < Some(end) {
            self.max_ends[node] = Some(end);
            node /= 2;
        }
    }

    /// Visits the inserted ranks below `rank_limit` whose interval ends at or after `time`.
    fn visit_overlapping(&self, rank_limit: usize, time: u32, mut visit: impl FnMut(usize)) {
        let mut stack = smallvec::SmallVec::<usize, 64>::from([1]);
        while let Some(node) = stack.pop() {
            let first_rank = (node << (self.leaf_count.ilog2() - node.ilog2())) - self.leaf_count;
            if first_rank >= rank_limit || self.max_ends[node] < Some(time) {
                continue;
            }
            if node >= self.leaf_count {
                visit(first_rank);
            } else {
                stack.extend([2 * node, 2 * node + 1]);
            }
        }
    }
}
