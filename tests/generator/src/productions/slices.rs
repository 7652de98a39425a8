//! Slice extractions, slice insertions, and matching pairs of them.

use std::fmt::{self, Display, Formatter};

use super::sources::create_empty;
use super::structured::{compute_tensor, overwrite_tensor};
use super::updates::fill_tensor;
use crate::values::Mixed;
use crate::{Dim, ShapedType, ShapedValue, Writer, define, join};

/// A slice of any tensor with the run-time shape of `parent_type`. It displays as its offsets, sizes and strides.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    parent_type: ShapedType,
    ty: ShapedType,
    pub(super) offsets: [Mixed; ShapedType::MAX_RANK],
    sizes: [Mixed; ShapedType::MAX_RANK],
    strides: [Mixed; ShapedType::MAX_RANK],
}

impl Display for Slice {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let rank = self.parent_type.rank();
        write!(
            f,
            "[{}] [{}] [{}]",
            join(&self.offsets[..rank]),
            join(&self.sizes[..rank]),
            join(&self.strides[..rank])
        )
    }
}

impl Slice {
    /// Creates the slice of type `ty` with zero offsets and unit strides.
    pub(super) fn at_origin(w: &mut Writer, parent_type: ShapedType, ty: ShapedType) -> Self {
        let ones = [Mixed::Static(1); ShapedType::MAX_RANK];
        let mut sizes = ones;
        for (size, &dim) in sizes.iter_mut().zip(ty.dims()) {
            *size = w.choose_size(dim);
        }
        let offsets = [Mixed::Static(0); ShapedType::MAX_RANK];
        Self { parent_type: parent_type.to_static(), ty, offsets, sizes, strides: ones }
    }

    /// Chooses the offsets and strides of a slice of type `ty`.
    fn choose_with_type(w: &mut Writer, parent_type: ShapedType, ty: ShapedType) -> Self {
        let mut slice = Self::at_origin(w, parent_type, ty);
        for (axis, (parent_dim, dim)) in parent_type.dims().iter().zip(ty.dims()).enumerate() {
            let stride = if 2 * (dim.size - 1) < parent_dim.size && w.one_in(4) { 2 } else { 1 };
            if stride > 1 {
                w.record_construct("strided slice");
                slice.strides[axis] = w.choose_mixed(stride);
            }
            let max_offset = parent_dim.size - 1 - stride * (dim.size - 1);
            let is_dynamic = if w.body.indices.is_empty() { w.one_in(4) } else { w.one_in(2) };
            slice.offsets[axis] = if is_dynamic {
                Mixed::Dynamic(w.choose_index(max_offset))
            } else {
                Mixed::Static(w.choose_between(0, max_offset))
            };
        }
        slice
    }

    /// Chooses any slice of `parent_type`, often one that an earlier statement used.
    fn choose(w: &mut Writer, parent_type: ShapedType) -> Self {
        let earlier = Vec::from_iter(
            w.body.slices.iter().rev().filter(|slice| slice.parent_type == parent_type.to_static()),
        );
        if !earlier.is_empty() && w.choices.one_in(2) {
            return *earlier[w.choices.choose_distance(earlier.len())];
        }
        let dims = parent_type.dims().iter().map(|dim| {
            let size = match w.choose_below(3) {
                0 => dim.size.div_ceil(2),
                1 => dim.size,
                _ => w.choose_between(1, dim.size),
            };
            w.choose_dim(size)
        });
        let ty = ShapedType::new(parent_type.element, dims);
        let mut slice = Self::choose_with_type(w, parent_type, ty);
        slice.choose_rank_reduction(w);
        w.body.slices.push(slice);
        slice
    }

    /// Sometimes drops the static unit dimensions from the type.
    pub(super) fn choose_rank_reduction(&mut self, w: &mut Writer) {
        if self.ty.dims().contains(&Dim::fixed(1)) && w.one_in(2) {
            w.record_construct("rank-reducing slice");
            let kept_dims = self.ty.dims().iter().copied().filter(|&dim| dim != Dim::fixed(1));
            self.ty = ShapedType::new(self.ty.element, kept_dims);
        }
    }

    /// Extracts the slice from `source`, and offers the result.
    pub(super) fn write_extract(&self, w: &mut Writer, source: ShapedValue) -> ShapedValue {
        let name = define!(w, "tensor.extract_slice {source}{self} : {} to {}", source.ty, self.ty);
        w.offer(ShapedValue { name, ty: self.ty, ..source })
    }

    /// Inserts `source` into `destination`. The result is not yet offered.
    pub(super) fn write_insert(
        &self,
        w: &mut Writer,
        source: ShapedValue,
        destination: ShapedValue,
    ) -> ShapedValue {
        let name = define!(
            w,
            "tensor.insert_slice {source} into {destination}{self} : {} into {}",
            self.ty,
            destination.ty
        );
        ShapedValue { name, ..destination }
    }

    /// Extracts the slice from `source`, and returns a tensor of its type that is most likely computed from it.
    pub(super) fn compute_update(&self, w: &mut Writer, source: ShapedValue) -> ShapedValue {
        let extracted = self.write_extract(w, source);
        if !extracted.is_initialized || w.one_in(2) {
            overwrite_tensor(w, extracted);
        }
        w.write_statements(0..=2);
        w.tensor_of(self.ty)
    }
}

/// Sometimes extracts a slice of type `ty`, if a tensor in scope is large enough.
pub(crate) fn try_slice_larger_tensor(w: &mut Writer, ty: ShapedType) -> Option<ShapedValue> {
    if !w.one_in(2) {
        return None;
    }
    let source = w.find_tensor(|parent_type| can_contain(parent_type, &ty))?;
    Some(Slice::choose_with_type(w, source.ty, ty).write_extract(w, source))
}

/// Whether `parent_type` has a slice of type `ty` without rank reduction.
fn can_contain(parent_type: &ShapedType, ty: &ShapedType) -> bool {
    parent_type.element == ty.element
        && parent_type.rank() == ty.rank()
        && ty.rank() > 0
        && parent_type.dims().iter().zip(ty.dims()).all(|(parent_dim, dim)| parent_dim.size >= dim.size)
}

pub(super) fn write_extract_slice(w: &mut Writer) -> Option<()> {
    let source = w.find_any_tensor(|tensor| tensor.ty.rank() > 0)?;
    Slice::choose(w, source.ty).write_extract(w, source);
    Some(())
}

pub(super) fn write_insert_slice(w: &mut Writer) -> Option<()> {
    let destination = w.find_tensor(|ty| ty.rank() > 0)?;
    let result = if w.one_in(2)
        && let Some(source) = w.find_tensor(|ty| can_contain(&destination.ty, ty))
    {
        Slice::choose_with_type(w, destination.ty, source.ty).write_insert(w, source, destination)
    } else {
        let slice = Slice::choose(w, destination.ty);
        let source = w.tensor_of(slice.ty);
        slice.write_insert(w, source, destination)
    };
    w.offer(result);
    Some(())
}

/// Extracts, computes and inserts a slice, usually at the same offsets of the same tensor.
pub(super) fn write_slice_update(w: &mut Writer) -> Option<()> {
    let source = w.find_tensor(|ty| ty.rank() > 0)?;
    let mut slice = Slice::choose(w, source.ty);
    let update = slice.compute_update(w, source);
    let destination = if w.one_in(5) { w.tensor_of(source.ty) } else { source };
    if update.ty.rank() == source.ty.rank() && w.one_in(6) {
        slice = Slice::choose_with_type(w, source.ty, update.ty);
    }
    let result = slice.write_insert(w, update, destination);
    w.offer(result);
    Some(())
}

/// Initializes a tensor by inserting two slices that cover it.
pub(super) fn write_assembly(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let axis = w.choose_below(ty.rank());
    let size = ty.dims()[axis].size;
    if size < 2 {
        return None;
    }
    let split_index = w.choose_between(1, size - 1);
    let early_destination = if w.one_in(2) { Some(w.choose_destination(ty)) } else { None };
    let parts = [0..split_index, split_index..size].map(|range| {
        let dim = w.choose_dim(range.len());
        let mut slice = Slice::at_origin(w, ty, ty.with_dim(axis, dim));
        slice.offsets[axis] = w.choose_mixed(range.start);
        (slice, compute_tensor(w, slice.ty))
    });
    let mut result = early_destination.unwrap_or_else(|| create_empty(w, ty));
    for (slice, part) in parts {
        result = slice.write_insert(w, part, result);
    }
    w.offer_result(result.name, ty);
    Some(())
}

/// Extracts and inserts a slice with no elements. Other statements cannot index it, so it is not offered.
pub(super) fn write_empty_slice(w: &mut Writer) -> Option<()> {
    let source = w.find_tensor(|ty| ty.rank() > 0)?;
    let destination = w.tensor_of(source.ty);
    let dim = w.choose_dim(0);
    let slice = Slice::at_origin(w, source.ty, source.ty.with_dim(0, dim));
    let part = w.with_scope(|w| {
        let extracted = slice.write_extract(w, source);
        if w.one_in(2) { fill_tensor(w, extracted) } else { extracted }
    });
    let result = slice.write_insert(w, part, destination);
    w.offer(result);
    Some(())
}
