//! Data race detection for parallel regions.
//!
//! Iterations run sequentially. Each active region records which iterations have accessed each byte. A race is
//! a byte that two iterations access and at least one writes.

use rustc_hash::FxHashMap;

use crate::{FaultKind, Result, require};

#[derive(Default)]
pub(crate) struct RaceDetector {
    pub(crate) iteration: usize,
    /// Keyed by allocation id and byte offset.
    accesses: FxHashMap<(usize, usize), ByteAccesses>,
}

struct ByteAccesses {
    first_iteration: usize,
    is_shared: bool,
    is_written: bool,
}

impl RaceDetector {
    pub(crate) fn record_access(&mut self, allocation_id: usize, offset: usize, is_write: bool) -> Result {
        let initial = ByteAccesses { first_iteration: self.iteration, is_shared: false, is_written: false };
        let accesses = self.accesses.entry((allocation_id, offset)).or_insert(initial);
        accesses.is_written |= is_write;
        accesses.is_shared |= accesses.first_iteration != self.iteration;
        require(!(accesses.is_shared && accesses.is_written), FaultKind::Race)
    }
}
