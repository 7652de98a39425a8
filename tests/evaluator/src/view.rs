//! Strided views of allocations. Memrefs, tensors and vectors are all views; they differ in their [`Storage`].

use std::iter::repeat_n;
use std::ops::Range;
use std::rc::Rc;

use tenure_ir::{Context, DYNAMIC, Shape, Type, are_shapes_compatible};

use crate::heap::Allocation;
use crate::{FaultKind, Format, Result, Storage, require};

/// The run-time descriptor of a shaped value.
#[derive(Clone)]
pub struct View {
    pub(crate) allocation: Rc<Allocation>,
    /// The byte offset of the base pointer within the allocation.
    pub(crate) base: usize,
    /// The format of the elements.
    pub format: Format,
    /// The distance from the base pointer to the first element, in elements.
    pub offset: i64,
    /// The size of each dimension.
    pub sizes: Shape,
    /// The stride of each dimension, in elements.
    pub strides: Shape,
}

/// Calls `visit` with each index vector below `sizes`, in row-major order.
pub fn for_each_point(sizes: &[i64], mut visit: impl FnMut(&[i64]) -> Result) -> Result {
    if sizes.iter().any(|&size| size <= 0) {
        return Ok(());
    }
    let mut point = repeat_index(0, sizes.len());
    let point = point.as_mut_slice();
    loop {
        visit(point)?;
        let Some(axis) = (0..sizes.len()).rfind(|&axis| point[axis] + 1 < sizes[axis]) else { return Ok(()) };
        point[axis] += 1;
        point[axis + 1..].fill(0);
    }
}

pub(crate) fn repeat_index(index: i64, rank: usize) -> Shape {
    repeat_n(index, rank).collect()
}

pub(crate) fn compute_row_major_strides(sizes: &[i64]) -> Shape {
    let mut strides = repeat_index(1, sizes.len());
    for axis in (1..sizes.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(sizes[axis]);
    }
    strides
}

pub(crate) fn count_elements(sizes: &[i64]) -> i64 {
    sizes.iter().copied().fold(1, i64::saturating_mul)
}

impl View {
    /// A row-major view that starts `base` bytes into `allocation`.
    pub(crate) fn new(allocation: Rc<Allocation>, base: usize, format: Format, sizes: &[i64]) -> Self {
        let strides = compute_row_major_strides(sizes);
        Self { allocation, base, format, offset: 0, sizes: sizes.into(), strides }
    }

    /// The storage class of the allocation.
    pub fn storage(&self) -> Storage {
        self.allocation.storage.get()
    }

    /// Changes the storage class of the allocation, for example to make it constant after initialization.
    pub fn set_storage(&self, storage: Storage) {
        self.allocation.storage.set(storage);
    }

    /// Whether both views refer to the same allocation.
    pub fn shares_allocation(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.allocation, &other.allocation)
    }

    /// The address of the base pointer.
    pub fn address(&self) -> usize {
        self.allocation.address + self.base
    }

    /// The number of elements.
    pub fn element_count(&self) -> i64 {
        count_elements(&self.sizes)
    }

    /// Whether `point` is in bounds.
    pub fn contains(&self, point: &[i64]) -> bool {
        point.len() == self.sizes.len()
            && point.iter().zip(&self.sizes).all(|(index, &size)| (0..size).contains(index))
    }

    /// Returns the distance from the base pointer to the element at `point`, in elements.
    pub(crate) fn linearize(&self, point: &[i64]) -> i64 {
        let mut offset = self.offset;
        for (index, &stride) in point.iter().zip(&self.strides) {
            offset = offset.saturating_add(index.saturating_mul(stride));
        }
        offset
    }

    /// Returns the byte range of the element at `point` within the allocation.
    pub(crate) fn locate_element(&self, point: &[i64]) -> Result<Range<usize>> {
        require(self.contains(point), FaultKind::OutOfBounds)?;
        let offset = usize::try_from(self.linearize(point)).unwrap_or(usize::MAX);
        let element_size = self.format.byte_size();
        let start = offset.saturating_mul(element_size).saturating_add(self.base);
        let end = start.saturating_add(element_size);
        require(end <= self.allocation.bytes.len(), FaultKind::OutOfBounds)?;
        Ok(start..end)
    }

    /// Returns the subview with these offsets, sizes and strides.
    pub fn take_strided_slice(&self, offsets: &[i64], sizes: &[i64], strides: &[i64]) -> Result<Self> {
        let mut slice = Self { offset: self.linearize(offsets), sizes: sizes.into(), ..self.clone() };
        for (axis, &size) in sizes.iter().enumerate() {
            let bounds = 0..self.sizes[axis];
            let first = offsets[axis];
            let last = first.saturating_add(size.saturating_sub(1).saturating_mul(strides[axis]));
            let is_in_bounds = size > 0 && bounds.contains(&first) && bounds.contains(&last);
            require(size == 0 || is_in_bounds, FaultKind::OutOfBounds)?;
            slice.strides[axis] = self.strides[axis].saturating_mul(strides[axis]);
        }
        Ok(slice)
    }

    /// Returns the subview with these offsets and sizes, and unit strides.
    pub fn take_slice(&self, offsets: &[i64], sizes: &[i64]) -> Result<Self> {
        self.take_strided_slice(offsets, sizes, &repeat_index(1, sizes.len()))
    }

    /// Returns a view of the dimensions `axes`, in that order.
    pub fn select_axes(&self, axes: impl IntoIterator<Item = usize>) -> Self {
        let (sizes, strides) = axes.into_iter().map(|axis| (self.sizes[axis], self.strides[axis])).unzip();
        Self { sizes, strides, ..self.clone() }
    }

    /// Returns a view of the same elements in the same order with other `sizes`, if strides can express it.
    pub fn try_reshape(&self, sizes: &[i64]) -> Option<Self> {
        let mut result =
            Self { sizes: sizes.into(), strides: compute_row_major_strides(sizes), ..self.clone() };
        if self.element_count() != result.element_count() {
            return None;
        }
        if self.element_count() == 0 {
            return Some(result);
        }
        let mut source_dims = self.sizes.iter().zip(&self.strides).rev().filter(|(size, _)| **size != 1);
        // The run of evenly spaced source elements that no result dimension covers yet.
        let mut run_length = 1;
        let mut run_stride = 1;
        for (&size, result_stride) in sizes.iter().zip(&mut result.strides).rev() {
            while run_length % size != 0 {
                let (&source_size, &source_stride) = source_dims.next()?;
                if run_length == 1 {
                    run_stride = source_stride;
                }
                if run_stride.checked_mul(run_length)? != source_stride {
                    return None;
                }
                run_length *= source_size;
            }
            *result_stride = run_stride;
            run_length /= size;
            run_stride = run_stride.saturating_mul(size);
        }
        Some(result)
    }

    /// Whether the view has the sizes and the layout of `ty`. A stride or an offset that no access uses may differ.
    pub(crate) fn has_type(&self, ctx: &Context, ty: Type) -> bool {
        let Some(shape) = ty.shape(ctx) else { return true };
        if !are_shapes_compatible(shape, &self.sizes) {
            return false;
        }
        let Some(memref) = ty.as_memref(ctx) else { return true };
        if self.element_count() == 0 {
            return true;
        }
        if memref.layout.is_none() {
            return self.has_layout(&compute_row_major_strides(&self.sizes), 0);
        }
        ty.strides_and_offset(ctx).is_none_or(|(strides, offset)| self.has_layout(&strides, offset))
    }

    fn has_layout(&self, strides: &[i64], offset: i64) -> bool {
        let matches = |declared, actual| declared == DYNAMIC || declared == actual;
        let has_stride = |axis: usize| self.sizes[axis] == 1 || matches(strides[axis], self.strides[axis]);
        matches(offset, self.offset) && (0..self.sizes.len()).all(has_stride)
    }
}
