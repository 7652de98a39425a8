//! A backtracking search with restarts for a packing of at most a given height.
//!
//! Requests are stacked from the bottom up on a skyline over time. In a *valley*, a local minimum of the skyline, either
//! some request is the leftmost at that level, or none is. The gap that this choice leaves is wasted up to the lower of
//! its two sides. Every packing can be compacted into one that these choices reach. The search branches on the valley
//! with the fewest choices, and restarts with a shuffled order when an attempt takes too many steps.
//!
//! Invariant: at each time, the level plus the unpacked sizes is at most the height. This prunes the search, and it
//! prunes most on the tight instances where greedy orders fail.

use std::ops::Range;

use smallvec::SmallVec;
use tenure_ir::with_stack;

use super::{Packing, Request};

/// The choices of one attempt, for each request.
const CHOICES_PER_REQUEST: u64 = 6;

/// Searches for a packing of at most `height`, which is at least the lower bound, until `steps` is used up.
pub(super) fn search_packing(requests: &[Request], height: u64, steps: &mut u64) -> Option<Packing> {
    let steps_per_choice = requests.len() as u64;
    let min_attempt_steps = steps_per_choice * requests.len() as u64;
    if *steps < min_attempt_steps {
        return None;
    }
    let mut search = Search::new(requests, height);
    let mut random = fastrand::Rng::with_seed(height);
    while *steps >= min_attempt_steps {
        let max_choices = (*steps / steps_per_choice).min(CHOICES_PER_REQUEST * requests.len() as u64);
        search.remaining_choices = max_choices;
        let is_found = search.pack_remaining();
        *steps -= (max_choices - search.remaining_choices) * steps_per_choice;
        if is_found {
            let ends = search.offsets.iter().zip(requests).map(|(offset, request)| offset + request.size);
            return Some(Packing { size: ends.max().unwrap_or(0), offsets: search.offsets });
        }
        if search.remaining_choices > 0 {
            return None;
        }
        for indices in &mut search.starting {
            indices.sort_by_cached_key(|_| random.u32(..));
        }
    }
    None
}

struct Item {
    times: Range<usize>,
    size: u64,
    is_packed: bool,
}

/// Raises the skyline during `gap` to `gap_level`, and packs the item at `item_index` to the right of the gap.
struct Choice {
    gap: Range<usize>,
    gap_level: u64,
    item_index: Option<usize>,
}

struct Valley {
    level: u64,
    choices: SmallVec<Choice, 4>,
}

/// Time is compressed to the distinct starts of the requests.
struct Search {
    items: Vec<Item>,
    /// The items that start at each time, in the order in which they are tried.
    starting: Vec<SmallVec<usize, 2>>,
    skyline: Vec<u64>,
    /// The sum of the unpacked sizes at each time.
    unpacked: Vec<u64>,
    offsets: Vec<u64>,
    height: u64,
    remaining_choices: u64,
}

impl Search {
    fn new(requests: &[Request], height: u64) -> Search {
        let mut starts = Vec::from_iter(requests.iter().map(|request| request.start));
        starts.sort_unstable();
        starts.dedup();
        let mut search = Search {
            items: Vec::new(),
            starting: vec![SmallVec::new(); starts.len()],
            skyline: vec![0; starts.len()],
            unpacked: vec![0; starts.len()],
            offsets: vec![0; requests.len()],
            height,
            remaining_choices: 0,
        };
        for (index, request) in requests.iter().enumerate() {
            let times = starts.partition_point(|&time| time < request.start)
                ..starts.partition_point(|&time| time <= request.end);
            if request.size > 0 {
                search.starting[times.start].push(index);
            }
            for load in &mut search.unpacked[times.clone()] {
                *load += request.size;
            }
            search.items.push(Item { times, size: request.size, is_packed: false });
        }
        search
    }

    /// Packs the remaining items, or returns `false` with the state unchanged.
    fn pack_remaining(&mut self) -> bool {
        let Some(Valley { level, choices }) = self.find_most_constrained_valley() else { return true };
        for Choice { gap, gap_level, item_index } in choices {
            if self.remaining_choices == 0 {
                break;
            }
            self.remaining_choices -= 1;
            self.skyline[gap.clone()].fill(gap_level);
            if let Some(index) = item_index {
                self.set_packed(index, level, true);
            }
            if with_stack(|| self.pack_remaining()) {
                return true;
            }
            if let Some(index) = item_index {
                self.set_packed(index, level, false);
            }
            self.skyline[gap].fill(level);
        }
        false
    }

    fn set_packed(&mut self, index: usize, offset: u64, is_packed: bool) {
        let item = &mut self.items[index];
        item.is_packed = is_packed;
        self.offsets[index] = offset;
        self.skyline[item.times.clone()].fill(if is_packed { offset + item.size } else { offset });
        for load in &mut self.unpacked[item.times.clone()] {
            *load = if is_packed { *load - item.size } else { *load + item.size };
        }
    }

    /// The skyline at `time`. It is infinite where no unpacked item is live.
    fn get_level(&self, time: usize) -> u64 {
        if self.unpacked.get(time).is_some_and(|&load| load > 0) { self.skyline[time] } else { u64::MAX }
    }

    /// The valley with the fewest choices; `None` if all items are packed.
    fn find_most_constrained_valley(&self) -> Option<Valley> {
        let mut best = None::<Valley>;
        let mut left_level = u64::MAX;
        let mut start = 0;
        while start < self.skyline.len() {
            let level = self.get_level(start);
            let end = (start..self.skyline.len())
                .find(|&time| self.get_level(time) != level)
                .unwrap_or(self.skyline.len());
            if level < left_level.min(self.get_level(end)) {
                let choices = self.list_choices(start..end, left_level);
                if best.as_ref().is_none_or(|best| (choices.len(), level) < (best.choices.len(), best.level))
                {
                    best = Some(Valley { level, choices });
                }
            }
            start = end;
            left_level = level;
        }
        best
    }

    /// The choices for the valley during `times`, in order of increasing waste.
    fn list_choices(&self, times: Range<usize>, left_level: u64) -> SmallVec<Choice, 4> {
        let level = self.skyline[times.start];
        let mut choices = SmallVec::new();
        let mut max_gap_level = self.height;
        for time in times.clone() {
            for &index in &self.starting[time] {
                let item = &self.items[index];
                let gap_level = left_level.min(level + item.size);
                if !item.is_packed && item.times.end <= times.end && gap_level <= max_gap_level {
                    choices.push(Choice { gap: times.start..time, gap_level, item_index: Some(index) });
                }
            }
            max_gap_level = max_gap_level.min(self.height - self.unpacked[time]);
        }
        let gap_level = left_level.min(self.get_level(times.end));
        if gap_level <= max_gap_level {
            choices.push(Choice { gap: times, gap_level, item_index: None });
        }
        choices
    }
}
