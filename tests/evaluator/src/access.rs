//! Allocation and checked memory access.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use tenure_ir::{Attr, DYNAMIC, Op, Shape, Value};

use crate::heap::Backing;
use crate::races::RaceDetector;
use crate::view::count_elements;
use crate::{Counters, FaultKind, Format, Machine, Result, Storage, View, for_each_point, require};

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

impl Machine<'_> {
    /// Allocates uninitialized row-major memory.
    pub fn allocate(&mut self, storage: Storage, format: Format, sizes: &[i64]) -> Result<View> {
        require(sizes.iter().all(|&size| size >= 0), FaultKind::Undefined)?;
        let byte_size = (count_elements(sizes) as usize).saturating_mul(format.byte_size());
        let allocation = self.heap.allocate(storage, byte_size, self.current_op)?;
        Ok(View::new(allocation, 0, format, sizes))
    }

    /// Allocates uninitialized row-major memory for the type of `value`.
    pub fn allocate_for(&mut self, storage: Storage, value: Value, dynamic_sizes: &[Value]) -> Result<View> {
        let sizes = self.resolve_sizes(value, dynamic_sizes)?;
        let view = self.allocate(storage, self.format(value)?, &sizes)?;
        view.allocation.memory_space.set(self.ir().ty(value).memory_space(self.ir().ctx()));
        Ok(view)
    }

    /// Returns the shape of the type of `value`, with each `?` replaced by the next of `dynamic_sizes`.
    pub fn resolve_sizes(&self, value: Value, dynamic_sizes: &[Value]) -> Result<Shape> {
        let mut dynamic_sizes = dynamic_sizes.iter();
        let mut sizes = Shape::from(self.ir().shape(value));
        for size in &mut sizes {
            if *size == DYNAMIC {
                *size = self.integer(*dynamic_sizes.next().ok_or(FaultKind::Unsupported)?)?;
            }
        }
        Ok(sizes)
    }

    /// Allocates memory that holds the dense attribute `elements`.
    pub fn allocate_constant(&mut self, storage: Storage, elements: Attr) -> Result<View> {
        let ctx = self.ir().ctx();
        let dense = elements.as_dense(ctx).ok_or(FaultKind::Unsupported)?;
        let format = Format::of(ctx, dense.ty())?;
        let view = self.allocate(Storage::Value, format, dense.ty().shape(ctx).unwrap_or_default())?;
        self.store_all(&view, (0..).map(|index| format.truncate(dense.bits(ctx, index) as u64)))?;
        view.set_storage(storage);
        Ok(view)
    }

    /// Frees the heap allocation of `view`.
    pub fn free(&mut self, view: &View) -> Result {
        self.heap.free(&view.allocation)
    }

    /// Fails if a heap allocation is still live.
    pub fn check_leaks(&self) -> Result {
        self.heap.check_leaks()
    }

    /// The cost of all calls so far.
    pub fn counters(&self) -> Counters {
        self.heap.counters
    }

    /// Runs `body`, and then releases the stack buffers that it allocated.
    pub fn with_allocation_scope<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.heap.stack.len();
        let result = body(self);
        self.heap.unwind_stack(depth);
        result
    }

    /// Runs `body` for each point below `sizes`, and fails if two iterations have a data race.
    pub fn run_in_parallel(
        &mut self,
        sizes: &[i64],
        mut body: impl FnMut(&mut Self, &[i64]) -> Result,
    ) -> Result {
        let depth = self.race_detectors.len();
        self.race_detectors.push(RaceDetector::default());
        let result = for_each_point(sizes, |point| {
            self.race_detectors[depth].iteration += 1;
            body(self, point)
        });
        self.race_detectors.truncate(depth);
        result
    }

    /// Checks an access to the element at `point`, and returns its bytes.
    fn access_element<'v>(
        &mut self,
        view: &'v View,
        point: &[i64],
        access: Access,
    ) -> Result<&'v [Cell<Option<u8>>]> {
        let range = view.locate_element(point)?;
        let allocation = &*view.allocation;
        require(!allocation.is_released.get(), FaultKind::UseAfterFree)?;
        match view.storage() {
            Storage::Constant => require(access == Access::Read, FaultKind::WriteToConstant)?,
            Storage::Argument => require(access == Access::Read, FaultKind::WriteToArgument)?,
            Storage::Value => allocation.check_backing(range.clone())?,
            Storage::Heap | Storage::Stack | Storage::Borrowed => {
                for detector in &mut self.race_detectors {
                    for offset in range.clone() {
                        detector.record_access(allocation.id, offset, access == Access::Write)?;
                    }
                }
            }
        }
        Ok(&allocation.bytes[range])
    }

    /// Returns the bits of the element at `point`.
    pub fn load(&mut self, view: &View, point: &[i64]) -> Result<u64> {
        let mut bits = 0;
        for byte in self.access_element(view, point, Access::Read)?.iter().rev() {
            bits = bits << 8 | u64::from(byte.get().ok_or(FaultKind::Uninitialized)?);
        }
        Ok(view.format.truncate(bits))
    }

    /// Returns the bits of all elements, in row-major order.
    pub fn load_all(&mut self, view: &View) -> Result<Vec<u64>> {
        let mut elements = Vec::new();
        for_each_point(&view.sizes, |point| {
            elements.push(self.load(view, point)?);
            Ok(())
        })?;
        Ok(elements)
    }

    /// Writes the element at `point`.
    pub fn store(&mut self, view: &View, point: &[i64], bits: u64) -> Result {
        for (cell, byte) in self.access_element(view, point, Access::Write)?.iter().zip(bits.to_le_bytes()) {
            cell.set(Some(byte));
        }
        Ok(())
    }

    /// Writes all elements, in row-major order.
    pub fn store_all(&mut self, view: &View, mut elements: impl Iterator<Item = u64>) -> Result {
        for_each_point(&view.sizes, |point| {
            self.store(view, point, elements.next().ok_or(FaultKind::ShapeMismatch)?)
        })
    }

    /// Writes `bits` to all elements.
    pub fn fill(&mut self, view: &View, bits: u64) -> Result {
        self.store_all(view, std::iter::repeat(bits))
    }

    /// Copies all elements, including uninitialized ones. The views must be identical or disjoint.
    pub fn copy(&mut self, source: &View, target: &View) -> Result {
        require(source.sizes == target.sizes, FaultKind::ShapeMismatch)?;
        if source.shares_allocation(target) {
            check_overlap(source, target)?;
        }
        if source.storage() != Storage::Value && target.storage() != Storage::Value {
            self.heap.counters.bytes_copied += source.element_count() as usize * source.format.byte_size();
        }
        for_each_point(&source.sizes, |point| {
            let source_bytes = self.access_element(source, point, Access::Read)?;
            let target_bytes = self.access_element(target, point, Access::Write)?;
            for (source_byte, target_byte) in source_bytes.iter().zip(target_bytes) {
                target_byte.set(source_byte.get());
            }
            Ok(())
        })
    }

    /// Returns a row-major copy of `source` in a new allocation in the same memory space.
    pub fn duplicate(&mut self, storage: Storage, source: &View) -> Result<View> {
        let copy = self.allocate(storage, source.format, &source.sizes)?;
        copy.allocation.memory_space.set(source.allocation.memory_space.get());
        self.copy(source, &copy)?;
        Ok(copy)
    }

    /// Returns a tensor with the current contents of `buffer` that remains backed by it.
    pub(crate) fn alias_as_tensor(&mut self, buffer: &View, is_writable: bool) -> Result<View> {
        let source = &buffer.allocation;
        let snapshot = self.heap.allocate(Storage::Value, source.bytes.len(), self.current_op)?;
        for (target_byte, source_byte) in snapshot.bytes.iter().zip(&source.bytes) {
            target_byte.set(source_byte.get());
        }
        snapshot.memory_space.set(source.memory_space.get());
        let materialization_count = source.materialization_count.get();
        snapshot.backing.get_or_init(|| Backing {
            buffer: source.clone(),
            is_writable,
            materialization_count,
        });
        Ok(View { allocation: snapshot, ..buffer.clone() })
    }

    /// Returns the memory that an op writes when `value` is its destination: the buffer, or a copy of the tensor.
    pub fn destination(&mut self, value: Value) -> Result<View> {
        let view = self.view(value)?;
        if view.storage() == Storage::Value {
            self.duplicate(Storage::Value, &view)
        } else {
            Ok(View::clone(&view))
        }
    }

    /// Sets the result of `op`, if it has one, to its updated [destination](Self::destination).
    pub fn finish_update(&mut self, op: Op, destination: View) -> Result {
        match self.ir().results(op).first() {
            Some(&result) => self.set(result, destination),
            None => Ok(()),
        }
    }
}

/// Fails if a copy from `source` to `target` overwrites a source byte with a different byte.
fn check_overlap(source: &View, target: &View) -> Result {
    let mut target_offsets = FxHashMap::default();
    for_each_point(&source.sizes, |point| {
        target_offsets.extend(source.locate_element(point)?.zip(target.locate_element(point)?));
        Ok(())
    })?;
    let is_safe = target_offsets.iter().all(|(from, to)| from == to || !target_offsets.contains_key(to));
    require(is_safe, FaultKind::OverlappingCopy)
}
