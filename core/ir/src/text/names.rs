//! A table of the names after `%` or `^`.
//!
//! Tools number their names: `%17`, `%arg3`, `%slice_120`. Names that differ only in their last digit share a row,
//! which keeps the hash table small and related entries adjacent.

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct NameTable<'s, T> {
    /// Where each row starts in `entries`, by a stem that fits an integer.
    short: FxHashMap<u64, u32>,
    /// The same for the others, with the width of the row.
    long: FxHashMap<(&'s [u8], usize), u32>,
    entries: Vec<T>,
}

impl<'s, T: Clone + Default> NameTable<'s, T> {
    /// The entry of `name`, which starts as the default.
    #[inline]
    pub(super) fn entry(&mut self, name: &'s str) -> &mut T {
        let (stem, column, width) = match name.as_bytes() {
            [stem @ .., digit @ b'0'..=b'9'] => (stem, usize::from(digit - b'0'), 10),
            whole => (whole, 0, 1),
        };
        let add_row = || {
            self.entries.resize(self.entries.len() + width, T::default());
            (self.entries.len() - width) as u32
        };
        let row = if stem.len() < size_of::<u64>() {
            let packed = stem.iter().fold(width as u64, |packed, &byte| packed << 8 | u64::from(byte));
            *self.short.entry(packed).or_insert_with(add_row)
        } else {
            *self.long.entry((stem, width)).or_insert_with(add_row)
        };
        &mut self.entries[row as usize + column]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_with_a_common_stem_have_distinct_entries() {
        let names =
            ["0", "1", "10", "01", "x", "x0", "x1", "x10", "abcdefg", "abcdefg1", "abcdefgh", "abcdefgh0"];
        let mut table = NameTable::<usize>::default();
        for (number, name) in (1..).zip(names) {
            *table.entry(name) += number;
        }
        assert!(names.map(|name| *table.entry(name)).into_iter().eq(1..=names.len()));
    }
}
