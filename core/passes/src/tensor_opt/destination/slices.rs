//! Geometry of slices, as far as it is static.

use std::ops::Range;

use smallvec::SmallVec;
use tenure_ir::{DYNAMIC, Mixed, Slice, Value};

/// A box that contains some slices: a range of indices for each dimension.
pub(super) struct BoundingBox(SmallVec<Range<i64>, 4>);

impl BoundingBox {
    pub(super) fn new(slice: &Slice) -> Self {
        let get_range = |dim: usize| {
            let offset = slice.offsets[dim].as_static()?;
            let stride = slice.strides[dim].as_static().filter(|&stride| stride > 0)?;
            let extent = (slice.sizes[dim].as_static()? - 1).checked_mul(stride)?;
            Some(offset..offset.checked_add(extent)?.checked_add(1)?)
        };
        BoundingBox((0..slice.sizes.len()).map(|dim| get_range(dim).unwrap_or(0..i64::MAX)).collect())
    }

    pub(super) fn is_disjoint_from(&self, other: &BoundingBox) -> bool {
        self.0
            .iter()
            .zip(&other.0)
            .any(|(first, second)| first.end <= second.start || second.end <= first.start)
    }

    /// Grows the box so that it contains `other`.
    pub(super) fn extend(&mut self, other: &BoundingBox) {
        for (range, other) in self.0.iter_mut().zip(&other.0) {
            *range = range.start.min(other.start)..range.end.max(other.end);
        }
    }
}

pub(super) fn has_unit_strides(slice: &Slice) -> bool {
    slice.strides.iter().all(|&stride| stride == Mixed::Static(1))
}

/// Whether a slice with `sizes` and unit strides is contiguous in a dense tensor of this `shape`.
pub(super) fn is_contiguous(sizes: &[i64], shape: &[i64]) -> bool {
    let mut inner_dims = sizes.iter().zip(shape).skip_while(|&(&size, _)| size == 1).skip(1);
    inner_dims.all(|(&size, &bound)| size == bound && size != DYNAMIC)
}

/// The SSA values among the offsets, sizes and strides of `slice`.
pub(super) fn get_dynamic_indices(slice: &Slice) -> impl Iterator<Item = Value> {
    [&slice.offsets, &slice.sizes, &slice.strides].into_iter().flatten().filter_map(|index| index.as_value())
}
