//! Lists of ids in four bytes.
//!
//! Nearly every op has at most one result, and nearly every region one block. Such a list is stored inline; only a
//! longer one is stored in a pool.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::ReservedValue;

/// Ids are less than this. A larger value encodes an offset in the pool.
const POOLED: usize = 1 << 31;

/// An id, the reserved id for an empty list, or [`POOLED`] plus a position.
#[derive(Clone, Copy)]
pub(super) struct List<T>(T);

/// For each pooled list, its length followed by its ids, with a capacity that is a power of two.
pub(super) type Pool<T> = Vec<T>;

impl<T: EntityRef + ReservedValue> Default for List<T> {
    fn default() -> Self {
        List(T::reserved_value())
    }
}

impl<T: EntityRef + ReservedValue> List<T> {
    #[inline]
    pub(super) fn new(ids: &[T], pool: &mut Pool<T>) -> Self {
        let mut list = List::default();
        for &id in ids.iter() {
            list.push(id, pool);
        }
        list
    }

    #[inline]
    pub(super) fn as_slice<'a>(&'a self, pool: &'a Pool<T>) -> &'a [T] {
        match self.0.index().checked_sub(POOLED) {
            None => std::slice::from_ref(&self.0),
            Some(_) if self.0.is_reserved_value() => &[],
            Some(offset) => &pool[offset + 1..offset + 1 + pool[offset].index()],
        }
    }

    #[inline]
    pub(super) fn push(&mut self, id: T, pool: &mut Pool<T>) {
        assert!(id.index() < POOLED, "too many ids");
        if self.0.is_reserved_value() { self.0 = id } else { self.push_in_pool(id, pool) }
    }

    fn push_in_pool(&mut self, id: T, pool: &mut Pool<T>) {
        let Some(mut offset) = self.0.index().checked_sub(POOLED) else {
            let first = std::mem::replace(&mut self.0, T::new(POOLED + pool.len()));
            return pool.extend([T::new(2), first, id]);
        };
        let length = pool[offset].index();
        if length.is_power_of_two() {
            if offset + 1 + length < pool.len() {
                let old = std::mem::replace(&mut offset, pool.len());
                pool.extend_from_within(old..=old + length);
                self.0 = T::new(POOLED + offset);
            }
            pool.resize(pool.len() + length, id);
        }
        pool[offset] = T::new(length + 1);
        pool[offset + 1 + length] = id;
    }

    pub(super) fn set(&mut self, position: usize, id: T, pool: &mut Pool<T>) {
        assert!(position < self.as_slice(pool).len());
        match self.0.index().checked_sub(POOLED) {
            None => self.0 = id,
            Some(offset) => pool[offset + 1 + position] = id,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn interleaved_pushes_preserve_each_list() {
        let mut pool = Pool::new();
        let mut lists = [List::default(); 3];
        let mut expected = [const { Vec::new() }; 3];
        for id in (0..200).map(Value::new) {
            let list_index = [0, 1, 1, 0, 0, 0, 0, 0, 2][id.index() % 9];
            lists[list_index].push(id, &mut pool);
            expected[list_index].push(id);
            lists[list_index].set(0, id, &mut pool);
            expected[list_index][0] = id;
            assert_eq!(
                lists.each_ref().map(|list| list.as_slice(&pool)),
                expected.each_ref().map(Vec::as_slice)
            );
        }
    }
}
