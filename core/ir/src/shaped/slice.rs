//! Checking slices, and the unit dimensions that they may drop.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::{static_entries, static_product, static_sum};
use crate::{DYNAMIC, Mixed, Module, Op, Result, Shape, Slice, Value, ensure};

/// For each dimension of a rank-reduced type, the corresponding dimension of the slice.
pub type KeptDims = SmallVec<usize, 4>;

/// Matches `reduced` against `sizes`, of which only unit sizes may be dropped. Each reduced dimension is matched
/// with the first dimension of equal size for which `is_match(dimension, reduced dimension)` is true.
pub fn kept_dims(
    sizes: &[i64],
    reduced: &[i64],
    is_match: impl Fn(usize, usize) -> bool,
) -> Option<KeptDims> {
    let mut kept = KeptDims::new();
    for (dim, &size) in sizes.iter().enumerate() {
        if reduced.get(kept.len()) == Some(&size) && is_match(dim, kept.len()) {
            kept.push(dim);
        } else if size != 1 {
            return None;
        }
    }
    (kept.len() == reduced.len()).then_some(kept)
}

impl Slice {
    /// The slice that covers a whole value with these `sizes`.
    pub fn whole(sizes: &[Mixed]) -> Slice {
        Slice::contiguous(SmallVec::from_iter(repeat_n(Mixed::Static(0), sizes.len())), sizes.into())
    }

    /// The slice's shape, with no dimension dropped.
    pub fn shape(&self) -> Shape {
        static_entries(&self.sizes)
    }

    /// The dimensions that remain if the slice has the shape `reduced`, if it can.
    pub fn kept_dims(&self, reduced: &[i64]) -> Option<KeptDims> {
        kept_dims(&self.shape(), reduced, |_, _| true)
    }
}

impl Module<'_> {
    /// Verifies the lists that [`Slice::of`] reads, which must have these lengths, and returns the slice.
    pub fn verify_slice_lists(&self, op: Op, offset_count: usize, rank: usize) -> Result<Slice> {
        let slice = Slice::of(self, op);
        for (group, property, list, expected, signed) in [
            ("offsets", "static_offsets", &slice.offsets, offset_count, false),
            ("sizes", "static_sizes", &slice.sizes, rank, false),
            ("strides", "static_strides", &slice.strides, rank, true),
        ] {
            self.verify_mixed_list(op, group, property)?;
            ensure!(self, op, list.len() == expected, "requires {expected} {group}, not {}", list.len());
            let negative = list.iter().any(|entry| entry.as_static().is_some_and(|entry| entry < 0));
            ensure!(self, op, signed || !negative, "cannot have negative {group}");
        }
        Ok(slice)
    }

    /// Verifies that the op's slice is in bounds of `whole` and has the type of `part`, and returns it.
    pub fn verify_slice(&self, op: Op, whole: Value, part: Value) -> Result<Slice> {
        let bounds = self.shape(whole);
        let slice = self.verify_slice_lists(op, bounds.len(), bounds.len())?;
        self.verify_same_elements(op, whole, part)?;
        let ctx = self.ctx();
        let sizes = slice.shape();
        let is_valid = kept_dims(&sizes, self.shape(part), |_, _| true).is_some();
        ensure!(self, op, is_valid, "has sizes that are incompatible with {}", self.ty(part).display(ctx));
        let offsets = static_entries(&slice.offsets);
        let strides = static_entries(&slice.strides);
        for (dim, &bound) in bounds.iter().enumerate().filter(|&(_, &bound)| bound != DYNAMIC) {
            let last = static_sum(offsets[dim], static_product(static_sum(sizes[dim], -1), strides[dim]));
            let max_index = offsets[dim].max(last);
            ensure!(
                self,
                op,
                max_index < bound,
                "accesses index {max_index} of dimension {dim}, whose size is {bound}"
            );
        }
        Ok(slice)
    }
}
