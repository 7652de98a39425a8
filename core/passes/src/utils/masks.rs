//! Filtering a list by a parallel list of booleans.

/// The entries of `items` whose entry in `mask` is true.
pub(crate) fn select<T: Copy, C: FromIterator<T>>(items: &[T], mask: &[bool]) -> C {
    items.iter().zip(mask).filter_map(|(&item, &is_kept)| is_kept.then_some(item)).collect()
}
