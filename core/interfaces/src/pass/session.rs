//! The state that the passes of one pipeline share.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tenure_ir::{Diagnostic, Op};

use crate::Registry;

/// The registry that passes consult, and the diagnostics and statistics that they produce.
pub struct Session<'r> {
    /// The models.
    pub registry: &'r Registry,
    /// Whether to record in `copies` why each copy was made.
    pub explain: bool,
    /// For each op that copies, a remark that says why. Later passes may have erased some of the ops.
    pub copies: Vec<(Op, Diagnostic)>,
    /// Warnings and remarks of passes that succeeded.
    pub warnings: Vec<Diagnostic>,
    /// Counts by name, such as `num-buffer-alloc`.
    pub statistics: BTreeMap<&'static str, u64>,
    state: FxHashMap<TypeId, Box<dyn Any + Send>>,
}

impl<'r> Session<'r> {
    /// A session with nothing reported yet.
    pub fn new(registry: &'r Registry) -> Self {
        Session {
            registry,
            explain: false,
            copies: Vec::new(),
            warnings: Vec::new(),
            statistics: BTreeMap::new(),
            state: FxHashMap::default(),
        }
    }

    /// Adds to a statistic.
    pub fn count(&mut self, name: &'static str, amount: usize) {
        *self.statistics.entry(name).or_default() += amount as u64;
    }

    /// The session's [state](Self::state) of type `T`, if a pass has created it.
    pub fn get_state<T: Any>(&self) -> Option<&T> {
        self.state.get(&TypeId::of::<T>())?.downcast_ref()
    }

    /// The session's one value of type `T`, for state that a dialect or a pass keeps for itself.
    pub fn state<T: Any + Send + Default>(&mut self) -> &mut T {
        let state = self.state.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        state.downcast_mut().expect("state is keyed by its type")
    }
}
