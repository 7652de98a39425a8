//! A segment tree with range addition and range maximum, both in logarithmic time.
//!
//! The leaves hold the differences between consecutive entries. Each inner node holds the sum of its leaves and
//! their maximum prefix sum. Adding to a range changes two leaves.

/// A list of integers, all zero at first.
pub(super) struct RangeMaxTree {
    nodes: Vec<PrefixSums>,
}

#[derive(Clone, Copy, Default)]
struct PrefixSums {
    total: i64,
    max_prefix: i64,
}

impl PrefixSums {
    const EMPTY: PrefixSums = PrefixSums { total: 0, max_prefix: i64::MIN / 2 };

    fn concat(self, next: PrefixSums) -> PrefixSums {
        PrefixSums {
            total: self.total + next.total,
            max_prefix: self.max_prefix.max(self.total + next.max_prefix),
        }
    }
}

impl RangeMaxTree {
    /// A list of `length` entries, with each `(first, last, amount)` of `ranges` added, in linear time.
    pub(super) fn new(length: usize, ranges: impl Iterator<Item = (u32, u32, i64)>) -> Self {
        let mut tree = RangeMaxTree { nodes: vec![PrefixSums::default(); 2 * (length + 1)] };
        for (first, last, amount) in ranges {
            tree.add_to_leaf(first, amount);
            tree.add_to_leaf(last + 1, -amount);
        }
        for node in (1..=length).rev() {
            tree.update_node(node);
        }
        tree
    }

    /// Adds `amount` to the entries `first..=last`.
    pub(super) fn add(&mut self, first: u32, last: u32, amount: i64) {
        for (index, difference) in [(first, amount), (last + 1, -amount)] {
            let mut node = self.add_to_leaf(index, difference);
            while node > 1 {
                node /= 2;
                self.update_node(node);
            }
        }
    }

    /// The maximum of the entries `first..=last`.
    pub(super) fn get_max(&self, first: u32, last: u32) -> i64 {
        self.sum_leaves(0, first).total + self.sum_leaves(first, last + 1).max_prefix
    }

    fn get_leaf(&self, index: u32) -> usize {
        self.nodes.len() / 2 + index as usize
    }

    fn add_to_leaf(&mut self, index: u32, amount: i64) -> usize {
        let leaf = self.get_leaf(index);
        let total = self.nodes[leaf].total + amount;
        self.nodes[leaf] = PrefixSums { total, max_prefix: total };
        leaf
    }

    fn update_node(&mut self, node: usize) {
        self.nodes[node] = self.nodes[2 * node].concat(self.nodes[2 * node + 1]);
    }

    fn sum_leaves(&self, start: u32, end: u32) -> PrefixSums {
        let mut left = self.get_leaf(start);
        let mut right = self.get_leaf(end);
        let mut prefix = PrefixSums::EMPTY;
        let mut suffix = PrefixSums::EMPTY;
        while left < right {
            if left % 2 == 1 {
                prefix = prefix.concat(self.nodes[left]);
            }
            if right % 2 == 1 {
                suffix = self.nodes[right - 1].concat(suffix);
            }
            left = left.div_ceil(2);
            right /= 2;
        }
        prefix.concat(suffix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_maximum_matches_a_plain_list() {
        for length in 1..12 {
            let ranges = || (0..length).flat_map(move |first| (first..length).map(move |last| (first, last)));
            let mut tree = RangeMaxTree::new(length as usize, [(0, length - 1, 7)].into_iter());
            let mut list = vec![7; length as usize];
            for ((first, last), amount) in ranges().zip([5, -3, 11, -8, 2].into_iter().cycle()) {
                tree.add(first, last, amount);
                for entry in &mut list[first as usize..=last as usize] {
                    *entry += amount;
                }
                for (first, last) in ranges() {
                    let expected = list[first as usize..=last as usize].iter().max();
                    assert_eq!(Some(&tree.get_max(first, last)), expected);
                }
            }
        }
    }
}
