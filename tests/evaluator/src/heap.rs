//! The memory model: allocations that track their storage class, their lifetime and which bytes are initialized.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tenure_ir::{Attr, Op};

use crate::{Fault, FaultKind, Result, require};

/// The maximum size of an allocation, and the distance between the addresses of allocations.
const MAX_BYTES: usize = 1 << 30;

/// The storage class of an allocation.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Storage {
    /// The elements of a tensor or a vector. They are immutable once the value is defined.
    Value,
    /// A buffer that the program must free or return.
    Heap,
    /// A buffer that is released at the end of its allocation scope.
    Stack,
    /// A buffer that may be written but not freed, such as a mutable global.
    Borrowed,
    /// A read-only global.
    Constant,
    /// A read-only argument.
    Argument,
}

/// The cost of a run.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Counters {
    /// The maximum total size of the live heap and stack buffers.
    pub peak_bytes: usize,
    /// The number of bytes copied from buffer to buffer.
    pub bytes_copied: usize,
    /// The number of heap allocations.
    pub allocations: usize,
}

pub(crate) struct Allocation {
    /// Unique within the machine.
    pub(crate) id: usize,
    /// A later allocation reuses the address of a freed one, so comparisons with dangling pointers are detected.
    pub(crate) address: usize,
    pub(crate) storage: Cell<Storage>,
    pub(crate) memory_space: Cell<Option<Attr>>,
    pub(crate) is_released: Cell<bool>,
    /// How often `bufferization.materialize_in_destination` has written to this buffer.
    pub(crate) materialization_count: Cell<usize>,
    /// Set for the elements of a tensor that aliases a buffer.
    pub(crate) backing: OnceCell<Backing>,
    /// `None` is an uninitialized byte.
    pub(crate) bytes: Box<[Cell<Option<u8>>]>,
}

/// The buffer behind the result of `bufferization.to_tensor restrict`.
///
/// The tensor's allocation is a byte-for-byte snapshot of the buffer's, so a slice or a reshape of the tensor has
/// the same offset and strides in both.
pub(crate) struct Backing {
    pub(crate) buffer: Rc<Allocation>,
    pub(crate) is_writable: bool,
    /// The buffer's `materialization_count` at the time of the snapshot.
    pub(crate) materialization_count: usize,
}

impl Allocation {
    /// Checks that the buffer behind this tensor, if any, is live and still holds the tensor's bytes in `range`.
    ///
    /// A materialization may overwrite them: bufferization must then preserve the tensor with a copy.
    pub(crate) fn check_backing(&self, range: Range<usize>) -> Result {
        let Some(backing) = self.backing.get() else { return Ok(()) };
        if backing.materialization_count != backing.buffer.materialization_count.get() {
            return Ok(());
        }
        require(!backing.buffer.is_released.get(), FaultKind::UseAfterFree)?;
        require(self.bytes[range.clone()] == backing.buffer.bytes[range], FaultKind::RestrictViolation)
    }
}

#[derive(Default)]
pub(crate) struct Heap {
    pub(crate) counters: Counters,
    pub(crate) stack: Vec<Rc<Allocation>>,
    /// Maps the id of each live heap allocation to the op that allocated it.
    allocating_ops: BTreeMap<usize, Option<Op>>,
    /// The allocations whose address the program has taken, by address.
    exposed: FxHashMap<usize, Rc<Allocation>>,
    free_addresses: Vec<usize>,
    live_bytes: usize,
    allocation_count: usize,
}

impl Heap {
    pub(crate) fn allocate(
        &mut self,
        storage: Storage,
        size: usize,
        op: Option<Op>,
    ) -> Result<Rc<Allocation>> {
        require(size <= MAX_BYTES, FaultKind::LimitExceeded)?;
        self.allocation_count += 1;
        let reused_address = if storage == Storage::Heap { self.free_addresses.pop() } else { None };
        let allocation = Rc::new(Allocation {
            id: self.allocation_count,
            address: reused_address.unwrap_or(self.allocation_count * MAX_BYTES),
            storage: Cell::new(storage),
            memory_space: Cell::new(None),
            is_released: Cell::new(false),
            materialization_count: Cell::new(0),
            backing: OnceCell::new(),
            bytes: vec![Cell::new(None); size].into(),
        });
        match storage {
            Storage::Heap => {
                self.counters.allocations += 1;
                self.allocating_ops.insert(allocation.id, op);
            }
            Storage::Stack => self.stack.push(allocation.clone()),
            _ => return Ok(allocation),
        }
        self.live_bytes += size;
        self.counters.peak_bytes = self.counters.peak_bytes.max(self.live_bytes);
        Ok(allocation)
    }

    pub(crate) fn free(&mut self, allocation: &Allocation) -> Result {
        require(allocation.storage.get() == Storage::Heap, FaultKind::InvalidFree)?;
        require(!allocation.is_released.replace(true), FaultKind::DoubleFree)?;
        self.allocating_ops.remove(&allocation.id);
        self.live_bytes -= allocation.bytes.len();
        self.free_addresses.push(allocation.address);
        Ok(())
    }

    /// Releases the stack allocations above `depth`.
    pub(crate) fn unwind_stack(&mut self, depth: usize) {
        for allocation in self.stack.drain(depth..) {
            allocation.is_released.set(true);
            self.live_bytes -= allocation.bytes.len();
        }
    }

    /// Lets [`Self::resolve_address`] find `allocation`.
    pub(crate) fn expose_address(&mut self, allocation: &Rc<Allocation>) {
        self.exposed.insert(allocation.address, allocation.clone());
    }

    /// Returns the allocation that `address` points into, and the byte offset within it.
    pub(crate) fn resolve_address(&self, address: usize) -> Result<(Rc<Allocation>, usize)> {
        let offset = address % MAX_BYTES;
        let allocation = self.exposed.get(&(address - offset)).ok_or(FaultKind::OutOfBounds)?;
        Ok((allocation.clone(), offset))
    }

    pub(crate) fn check_leaks(&self) -> Result {
        match self.allocating_ops.values().next() {
            Some(&op) => Err(Fault { kind: FaultKind::Leak, op }),
            None => Ok(()),
        }
    }
}
