//! Best fit in order of time, as a run-time allocator does it.
//!
//! Invariant: the holes are the maximal free ranges below `top`, and none is adjacent to `top`.

use std::collections::{BTreeMap, BTreeSet};

use super::{Endpoint, Packing, Request};

pub(super) fn pack(requests: &[Request], endpoints: &[Endpoint]) -> Packing {
    let mut free_list = FreeList::default();
    let mut packing = Packing { offsets: vec![0; requests.len()], size: 0 };
    for &Endpoint { is_end, index, .. } in endpoints {
        if is_end {
            free_list.free(packing.offsets[index], requests[index].size);
        } else {
            packing.offsets[index] = free_list.allocate(requests[index].size);
            packing.size = packing.size.max(free_list.top);
        }
    }
    packing
}

#[derive(Default)]
struct FreeList {
    size_by_offset: BTreeMap<u64, u64>,
    sizes_and_offsets: BTreeSet<(u64, u64)>,
    top: u64,
}

impl FreeList {
    fn allocate(&mut self, size: u64) -> u64 {
        let Some(&(hole_size, offset)) = self.sizes_and_offsets.range((size, 0)..).next() else {
            self.top += size;
            return self.top - size;
        };
        self.remove_hole(offset);
        if hole_size > size {
            self.add_hole(offset + size, hole_size - size);
        }
        offset
    }

    fn free(&mut self, mut start: u64, size: u64) {
        let end = start + size + self.remove_hole(start + size);
        if let Some((&offset, &hole_size)) = self.size_by_offset.range(..start).next_back()
            && offset + hole_size == start
        {
            start -= self.remove_hole(offset);
        }
        if end == self.top {
            self.top = start;
        } else {
            self.add_hole(start, end - start);
        }
    }

    fn add_hole(&mut self, offset: u64, size: u64) {
        self.size_by_offset.insert(offset, size);
        self.sizes_and_offsets.insert((size, offset));
    }

    /// Returns the size of the hole at `offset`, or 0 if there is none.
    fn remove_hole(&mut self, offset: u64) -> u64 {
        let Some(size) = self.size_by_offset.remove(&offset) else { return 0 };
        self.sizes_and_offsets.remove(&(size, offset));
        size
    }
}
