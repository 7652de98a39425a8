//! Offsets for buffers with symbolic sizes.
//!
//! Packing the sizes at a sample point fixes which buffer is below which. For that stacking order, the offset of a
//! buffer is the maximum of the ends of the buffers directly below it, which is valid for all sizes. Several sample
//! points give several orders, and the one with the lowest worst-case overhead over all those points is used.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::analysis::live_intervals::Interval;
use crate::analysis::symbolic_size::{Size, SizeAlgebra};
use crate::packing::{self, Request};

/// The values that every dynamic dimension takes at the sample points.
const SAMPLE_POINTS: [i64; 5] = [1, 4, 16, 64, 512];
/// The largest size at a sample point, so that sums of sizes do not overflow.
pub(super) const MAX_UNITS: i64 = 1 << 36;
/// The packer's steps for each buffer. A workspace is planned once and then kept, so the budget is large.
const SEARCH_STEPS_PER_BUFFER: u64 = 1 << 15;
const MAX_SEARCH_STEPS: u64 = 1 << 24;

/// Returns an offset for each live interval and size, and the total size.
pub(super) fn assign_offsets(algebra: &mut SizeAlgebra, buffers: &[(Interval, Size)]) -> (Vec<Size>, Size) {
    let is_static = buffers.iter().all(|(_, size)| size.as_constant().is_some());
    let points = if is_static { &SAMPLE_POINTS[..1] } else { &SAMPLE_POINTS[..] };
    let samples = Vec::from_iter(points.iter().map(|&point| sample_requests(algebra, buffers, point)));
    let steps = MAX_SEARCH_STEPS.min(SEARCH_STEPS_PER_BUFFER * buffers.len() as u64) / samples.len() as u64;
    let lower_bounds = Vec::from_iter(samples.iter().map(|requests| packing::lower_bound(requests)));

    let get_worst_overhead = |order: &StackingOrder| {
        let get_overhead = |(requests, &lower_bound): (&Vec<Request>, &u64)| {
            u128::from(order.compute_height(requests)) * 1024 / u128::from(lower_bound.max(1))
        };
        samples.iter().zip(&lower_bounds).map(get_overhead).max()
    };
    let orders = samples.iter().map(|requests| {
        let mut remaining_steps = steps;
        StackingOrder::new(requests, &packing::pack(requests, 0, &mut remaining_steps).offsets)
    });
    let order = orders.min_by_key(get_worst_overhead).expect("there is a sample point");

    let mut offsets = vec![Size::ZERO; buffers.len()];
    let mut ends = offsets.clone();
    for (index, supports) in &order.entries {
        offsets[*index] =
            supports.iter().fold(Size::ZERO, |offset, &support| algebra.max(offset, ends[support]));
        ends[*index] = algebra.add(offsets[*index], buffers[*index].1);
    }
    let total = order.topmost.iter().fold(Size::ZERO, |total, &index| algebra.max(total, ends[index]));
    (offsets, total)
}

fn sample_requests(algebra: &SizeAlgebra, buffers: &[(Interval, Size)], point: i64) -> Vec<Request> {
    let sample = algebra.sample(point);
    let convert = |&(interval, size): &(Interval, Size)| {
        // A size that is zero at this point need not be zero at others.
        let min_units = i64::from(size != Size::ZERO);
        Request {
            start: interval.start,
            end: interval.end,
            size: algebra.evaluate(size, &sample).clamp(min_units, MAX_UNITS) as u64,
        }
    };
    buffers.iter().map(convert).collect()
}

/// A partial order in which any two non-empty buffers that are live together are comparable.
struct StackingOrder {
    /// Each buffer, after and together with the buffers directly below it.
    entries: Vec<(usize, SmallVec<usize, 2>)>,
    /// The buffers that are highest at some time.
    topmost: Vec<usize>,
}

impl StackingOrder {
    /// Stacks the buffers from the lowest offset up. Each adds at most two skyline segments, so the order is linear.
    fn new(requests: &[Request], offsets: &[u64]) -> Self {
        let mut indices = Vec::from_iter((0..requests.len()).filter(|&index| requests[index].size > 0));
        indices.sort_by_key(|&index| offsets[index]);
        // The highest buffer from each time on.
        let mut skyline = BTreeMap::<u32, Option<usize>>::from([(0, None)]);
        let mut entries = Vec::new();
        for index in indices {
            let Request { start, end, .. } = requests[index];
            for time in [start, end + 1] {
                let top = skyline.range(..=time).next_back().and_then(|(_, &top)| top);
                skyline.insert(time, top);
            }
            let supports = skyline.extract_if(start..=end, |_, _| true).filter_map(|(_, top)| top).collect();
            skyline.insert(start, Some(index));
            entries.push((index, supports));
        }
        StackingOrder { entries, topmost: skyline.into_values().flatten().collect() }
    }

    fn compute_height(&self, requests: &[Request]) -> u64 {
        let mut ends = vec![0; requests.len()];
        for (index, supports) in &self.entries {
            ends[*index] =
                supports.iter().map(|&support| ends[support]).max().unwrap_or(0) + requests[*index].size;
        }
        ends.into_iter().max().unwrap_or(0)
    }
}
