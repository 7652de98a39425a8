//! A paged sparse map for ids that form dense ranges, as the ids of one function do within a module.
//!
//! A dense table for each function would take quadratic time, and a large hash table misses the cache on every
//! access. This map hashes only pages of consecutive ids, and stores its entries in insertion order.

use std::ops::Index;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

const PAGE_SIZE: usize = 32;

/// A map from ids to values that allocates only the pages of the ids that it contains.
#[derive(Clone)]
pub struct IdMap<K, V> {
    /// Where each page starts in `slots`.
    pages: FxHashMap<u32, u32>,
    /// One more than the position of each id's entry; zero if it has none.
    slots: Vec<u32>,
    entries: Vec<(K, V)>,
}

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        IdMap { pages: FxHashMap::default(), slots: Vec::new(), entries: Vec::new() }
    }
}

impl<K: EntityRef, V> IdMap<K, V> {
    #[inline]
    fn position(&self, key: K) -> Option<usize> {
        let page = *self.pages.get(&((key.index() / PAGE_SIZE) as u32))?;
        (self.slots[page as usize + key.index() % PAGE_SIZE] as usize).checked_sub(1)
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.position(key).map(|position| &self.entries[position].1)
    }

    /// The value of `key`, mutably.
    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.position(key).map(|position| &mut self.entries[position].1)
    }

    /// Whether `key` has a value.
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.position(key).is_some()
    }

    /// The value of `key`, which `create` computes if it is missing.
    #[inline]
    pub fn get_or_insert_with(&mut self, key: K, create: impl FnOnce() -> V) -> &mut V {
        let slot = self.get_or_create_slot(key);
        if self.slots[slot] == 0 {
            self.push_entry(slot, key, create());
        }
        &mut self.entries[self.slots[slot] as usize - 1].1
    }

    /// The index of `key` in `slots`. Allocates its page if necessary.
    #[inline]
    fn get_or_create_slot(&mut self, key: K) -> usize {
        let page = *self.pages.entry((key.index() / PAGE_SIZE) as u32).or_insert_with(|| {
            self.slots.extend([0; PAGE_SIZE]);
            (self.slots.len() - PAGE_SIZE) as u32
        });
        page as usize + key.index() % PAGE_SIZE
    }

    #[inline]
    fn push_entry(&mut self, slot: usize, key: K, value: V) {
        self.entries.push((key, value));
        self.slots[slot] = self.entries.len() as u32;
    }

    /// Sets the value of `key`.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) {
        let slot = self.get_or_create_slot(key);
        match (self.slots[slot] as usize).checked_sub(1) {
            Some(position) => self.entries[position].1 = value,
            None => self.push_entry(slot, key, value),
        }
    }

    /// Whether no id has a value.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The values, mutably.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    /// The ids and their values, in the order in which the ids were first inserted.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, &V)> {
        self.entries.iter().map(|(key, value)| (*key, value))
    }
}

impl<K: EntityRef, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.get(key).expect("the id has a value")
    }
}

impl<K: EntityRef, V> Extend<(K, V)> for IdMap<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: EntityRef, V> FromIterator<(K, V)> for IdMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = IdMap::default();
        map.extend(entries);
        map
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Op;

    #[test]
    fn insert_overwrites_values_and_keeps_insertion_order() {
        let map: IdMap<_, _> =
            [4_000_000, 31, 32, 31, 0].map(Op::new).into_iter().zip("abcde".chars()).collect();
        let entries: Vec<_> = map.iter().map(|(op, &value)| (op.index(), value)).collect();
        assert_eq!(entries, [(4_000_000, 'a'), (31, 'd'), (32, 'c'), (0, 'e')]);
        assert_eq!([31, 30, 64].map(|id| map.get(Op::new(id))), [Some(&'d'), None, None]);
    }
}
