//! Dynamic storage allocation: assigns offsets to live intervals, so that no two overlap in both time and memory.
//!
//! The problem is NP-hard. One best-fit sweep always gives a packing, in `O(n log n)`. If that is too large, a few
//! greedy orders and then a backtracking search look for a smaller one. They count steps and not time, so the result
//! depends only on the input. Memory is linear in the number of requests.
//!
//! This module is independent of the IR. Sizes are in any unit: for aligned offsets, count in multiples of the
//! alignment.

mod backtracking;
mod best_fit;
mod greedy;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

/// A live interval that needs memory. The sum of the sizes of all requests must fit in a `u64`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Request {
    /// The first time at which it is live.
    pub start: u32,
    /// The last time at which it is live, at least `start`.
    pub end: u32,
    /// Its size.
    pub size: u64,
}

/// An offset for each request.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Packing {
    /// The offsets, in the order of the requests.
    pub offsets: Vec<u64>,
    /// The maximum of offset plus size.
    pub size: u64,
}

/// Why a packing is invalid. The fields are indices of requests.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum PackingError {
    /// The request has no offset, or ends beyond the size of the packing.
    OutOfBounds(usize),
    /// The two requests share memory while both are live.
    Overlap(usize, usize),
}

/// Packs the requests, and subtracts the steps that it takes from `steps`.
///
/// The search stops when the size is at most `goal` or the [`lower_bound`], or when `steps` is used up.
pub fn pack(requests: &[Request], goal: u64, steps: &mut u64) -> Packing {
    let endpoints = sort_endpoints(requests);
    let goal = goal.max(compute_max_load(requests, &endpoints));
    let mut packing = best_fit::pack(requests, &endpoints);
    if packing.size > goal {
        greedy::improve_packing(requests, &endpoints, &mut packing, goal, steps);
    }
    // A bisection on the height. A failed height may be feasible, but the remaining steps go to the next one.
    let mut height = goal;
    while height < packing.size {
        let mut attempt_steps = *steps / 2;
        *steps -= attempt_steps;
        if let Some(smaller) = backtracking::search_packing(requests, height, &mut attempt_steps) {
            packing = smaller;
            height -= (height - goal).div_ceil(2);
        } else {
            height += (packing.size - height).div_ceil(2);
        }
        *steps += attempt_steps;
    }
    debug_assert_eq!(check(requests, &packing), Ok(()));
    packing
}

/// The maximum over time of the sum of the live sizes. No packing is smaller.
pub fn lower_bound(requests: &[Request]) -> u64 {
    compute_max_load(requests, &sort_endpoints(requests))
}

/// Validates any packing, in `O(n log n)`.
pub fn check(requests: &[Request], packing: &Packing) -> Result<(), PackingError> {
    // The end offset and the index of each live request, by offset.
    let mut live = BTreeMap::new();
    for Endpoint { is_end, index, .. } in sort_endpoints(requests) {
        let offset = *packing.offsets.get(index).ok_or(PackingError::OutOfBounds(index))?;
        let end = offset.checked_add(requests[index].size).filter(|&end| end <= packing.size);
        let end = end.ok_or(PackingError::OutOfBounds(index))?;
        if is_end {
            live.remove(&offset);
        } else if let Some((_, &(other_end, other))) = live.range(..end).next_back()
            && other_end > offset
        {
            return Err(PackingError::Overlap(other, index));
        } else {
            live.insert(offset, (end, index));
        }
    }
    Ok(())
}

/// The start or the end of the request at `index`. At equal times, starts sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Endpoint {
    time: u32,
    is_end: bool,
    index: usize,
}

/// The endpoints of the non-empty requests, in order.
fn sort_endpoints(requests: &[Request]) -> Vec<Endpoint> {
    let non_empty = requests.iter().enumerate().filter(|(_, request)| request.size > 0);
    let mut endpoints = Vec::with_capacity(2 * requests.len());
    endpoints.extend(non_empty.clone().map(|(index, request)| Endpoint {
        time: request.start,
        is_end: false,
        index,
    }));
    endpoints.extend(non_empty.map(|(index, request)| Endpoint { time: request.end, is_end: true, index }));
    // Requests are mostly sorted already, which the stable sort exploits.
    endpoints.sort();
    endpoints
}

/// Times may be sparse, so this sweeps the endpoints instead of computing a load for each time.
fn compute_max_load(requests: &[Request], endpoints: &[Endpoint]) -> u64 {
    let mut load = 0;
    let mut max_load = 0;
    for endpoint in endpoints {
        let size = requests[endpoint.index].size;
        load = if endpoint.is_end { load - size } else { load + size };
        max_load = max_load.max(load);
    }
    max_load
}
