//! The cost model: how computing sources in their destination changes the memory pressure.

use smallvec::SmallVec;
use tenure_ir::{Module, Op, Value};

use super::chain::{InPlaceChain, OldBuffer};
use crate::analysis::memory_pressure::{LiveInterval, MemoryPressure, Overwrite};

/// A destination that is allocated earlier, and absorbs the buffers of other tensors.
pub(super) struct BufferMerge<'a> {
    pub(super) destination: Value,
    /// The op from which on the destination is live.
    pub(super) start: Op,
    /// The last op that copies into it. No write up to this one overlaps the slice of another source.
    pub(super) last_copy: Op,
    /// The sources that are computed in it.
    pub(super) sources: &'a [(Value, &'a InPlaceChain)],
    /// Tensors that become slices of it.
    pub(super) views: &'a [Value],
}

impl BufferMerge<'_> {
    /// Applies the merge to `pressure`, unless it raises the peak of its time range above `allowed_peak`. Returns
    /// the later writes over a source, which now need buffers of their own.
    pub(super) fn try_apply(
        &self,
        ir: &Module,
        pressure: &mut MemoryPressure,
        allowed_peak: i64,
    ) -> Option<SmallVec<Overwrite, 2>> {
        let copy_time = pressure.get_time(ir, self.last_copy);
        let destination_id = pressure.find_allocation(self.destination);
        let mut changes = Vec::new();
        let mut absorbed = Vec::new();
        let mut overwrites = SmallVec::<Overwrite, 2>::new();
        for &(source, chain) in self.sources {
            let id = pressure.find_allocation(source);
            if id == destination_id || chain.old_buffer == OldBuffer::Unchanged {
                continue;
            }
            let mut interval = pressure.allocation(id).interval;
            if chain.old_buffer == OldBuffer::Shortened {
                interval.start = pressure.get_time(ir, chain.anchor) + 1;
            }
            changes.push(interval.negated());
            absorbed.push(id);
            if let Some(overwrite) = pressure.allocation(id).overwrite
                && ir.operand(overwrite.op, overwrite.operand_index) == overwrite.destination
                && !self.sources.iter().any(|(_, chain)| chain.redirects_any(ir, &[overwrite.op]))
            {
                let successor = pressure.allocation(overwrite.successor).interval;
                changes.push(LiveInterval {
                    start: successor.start - 1,
                    end: successor.start - 1,
                    ..successor
                });
                overwrites.push(overwrite);
            }
        }
        for &view in self.views {
            let id = pressure.find_allocation(view);
            let allocation = pressure.allocation(id);
            // A view that is written gets a buffer of its own again.
            if id != destination_id
                && allocation.get_write_after(0).is_none()
                && allocation.overwrite.is_none()
            {
                changes.push(allocation.interval.negated());
                absorbed.push(id);
            }
        }

        let absorbed_end = absorbed.iter().map(|&id| pressure.allocation(id).interval.end).max().unwrap_or(0);
        let destination = pressure.allocation(destination_id);
        let mut merged = destination.interval;
        let conflict = destination.get_write_after(copy_time).filter(|write| write.time <= absorbed_end);
        match conflict {
            None => changes.push(merged.negated()),
            // A source outlives a write to the destination, so that write allocates.
            Some(write) if !write.reads_destination => {
                merged.end = write.time;
                changes.push(LiveInterval { end: write.time - 1, ..merged }.negated());
            }
            Some(_) => {
                log::trace!(
                    "a source of '{}' outlives an update of the destination",
                    ir.name(self.last_copy)
                );
                return None;
            }
        }
        merged.start = merged.start.min(pressure.get_time(ir, self.start));
        merged.end = merged.end.max(absorbed_end);
        changes.push(merged);
        if !pressure.try_apply(&changes, allowed_peak) {
            return None;
        }

        let mut merged_id = destination_id;
        if let Some(write) = conflict {
            let old = pressure.allocation(destination_id).interval;
            pressure.set_interval(destination_id, LiveInterval { start: write.time, ..old });
            merged_id = pressure.add_allocation(merged);
        }
        pressure.set_interval(merged_id, merged);
        for id in absorbed {
            pressure.merge(id, merged_id);
        }
        for overwrite in &overwrites {
            let successor = pressure.allocation(overwrite.successor).interval;
            pressure
                .set_interval(overwrite.successor, LiveInterval { start: successor.start - 1, ..successor });
        }
        Some(overwrites)
    }
}
