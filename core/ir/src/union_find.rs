//! Disjoint sets (union-find) with path halving.
//!
//! Each key has a parent, and the key that is its own parent represents the set. Path halving alone bounds an
//! operation by amortized logarithmic time, so the caller may choose the representative.

use std::marker::PhantomData;

use crate::EntityRef;

/// A partition of the keys `K`. A key that was never merged is a set of its own, so keys need no registration.
#[derive(Clone, Debug)]
pub struct UnionFind<K> {
    /// The parent of each key. A key past the end is its own parent.
    parents: Vec<u32>,
    key_type: PhantomData<K>,
}

impl<K> Default for UnionFind<K> {
    fn default() -> Self {
        UnionFind { parents: Vec::new(), key_type: PhantomData }
    }
}

impl<K: EntityRef> UnionFind<K> {
    /// The partition into singletons.
    pub fn new() -> Self {
        Self::default()
    }

    /// The representative of the set that contains `key`.
    #[inline]
    pub fn find(&mut self, key: K) -> K {
        let mut index = key.index();
        while let Some(&parent) = self.parents.get(index)
            && parent as usize != index
        {
            let grandparent = self.parents[parent as usize];
            self.parents[index] = grandparent;
            index = grandparent as usize;
        }
        K::new(index)
    }

    /// Merges the sets of `first` and `second`. Returns their new representative, the lower of the two old ones.
    pub fn union(&mut self, first: K, second: K) -> K {
        let first = self.find(first);
        let second = self.find(second);
        if first.index() < second.index() {
            self.union_into(second, first)
        } else {
            self.union_into(first, second)
        }
    }

    /// Merges the set of `source` into the set of `target`. Returns the representative of `target`, which is kept.
    pub fn union_into(&mut self, source: K, target: K) -> K {
        let source = self.find(source);
        let target = self.find(target);
        let highest_index = source.index().max(target.index());
        self.parents.extend(self.parents.len() as u32..=highest_index as u32);
        self.parents[source.index()] = target.index() as u32;
        target
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn union_keeps_the_lowest_key_as_representative() {
        let mut sets = UnionFind::new();
        sets.union(Value::new(5), Value::new(7));
        sets.union(Value::new(7), Value::new(2));
        let representatives = Vec::from_iter((0..10).map(|index| sets.find(Value::new(index)).index()));
        assert_eq!(representatives, [0, 1, 2, 3, 4, 2, 6, 2, 8, 9]);
    }

    #[test]
    fn union_into_keeps_the_target_representative() {
        let mut sets = UnionFind::new();
        sets.union_into(Value::new(0), Value::new(3));
        sets.union_into(Value::new(1), Value::new(0));
        assert_eq!(sets.find(Value::new(1)), Value::new(3));
    }
}
