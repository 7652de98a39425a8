//! Writes that must reach observable memory: a writable memref or a writable function argument.
//!
//! A forward dataflow analysis resolves each tensor to the view of observable memory that it would be stored in
//! if nothing were copied. A required write is *displaced* if a copy is on the path to its destination.
//!
//! Invariant: a phi resolves only if all of its edges agree. Loop headers are assumed to, and the analysis is
//! repeated for those that do not.

use rustc_hash::FxHashMap;
use tenure_core::Usage;
use tenure_ir::SecondaryMap;

use super::AnalyzedFunction;
use super::decision::Decision;
use super::linear_ir::{Inst, JoinId, LinearFunction, UseId, ValueId, ValueOrigin};

/// After this many rounds, no loop-carried value resolves.
const MAX_ROUNDS: usize = 4;

/// A view of observable memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ObservableView {
    /// The argument, or the tensor of the memref.
    pub root: ValueId,
    /// The last slice, reshape or cast between `root` and this view.
    pub last_view: Option<ValueId>,
    /// Whether the tensor is stored in a copy instead.
    pub is_displaced: bool,
}

pub(crate) struct RequiredWrites<'a> {
    analyzed: &'a AnalyzedFunction,
    /// Whether the rewrite copies a use that the analysis left in place.
    is_converted: &'a dyn Fn(UseId) -> bool,
    views: SecondaryMap<ValueId, Option<ObservableView>>,
    /// The header phis whose back edges contradicted the assumption, and what they resolve to instead.
    corrected_phis: FxHashMap<ValueId, Option<ObservableView>>,
}

impl<'a> RequiredWrites<'a> {
    /// Returns `None` if the function has no required write.
    pub(crate) fn new(
        analyzed: &'a AnalyzedFunction,
        is_converted: &'a dyn Fn(UseId) -> bool,
    ) -> Option<Self> {
        if analyzed.function.required_writes.is_empty() {
            return None;
        }
        let mut writes = RequiredWrites {
            analyzed,
            is_converted,
            views: SecondaryMap::new(),
            corrected_phis: FxHashMap::default(),
        };
        for round in 0..=MAX_ROUNDS {
            let resolves_headers = round < MAX_ROUNDS;
            writes.propagate(resolves_headers);
            if !writes.correct_headers() {
                break;
            }
        }
        Some(writes)
    }

    fn function(&self) -> &'a LinearFunction {
        &self.analyzed.function
    }

    /// The view of observable memory that `use_id` refers to.
    pub(crate) fn resolve_use(&self, use_id: UseId) -> Option<ObservableView> {
        let mut view = self.views[self.function().uses[use_id].value]?;
        view.is_displaced |=
            self.analyzed.decisions.uses[use_id] != Decision::InPlace || (self.is_converted)(use_id);
        Some(view)
    }

    /// The views from the root to `view`, from the last on, each with the use that it is a view of.
    pub(crate) fn trace_views(&self, view: ObservableView) -> Vec<(ValueId, UseId)> {
        let mut views = Vec::new();
        let mut next = view.last_view;
        while let Some(value) = next
            && let Some(source) = self.function().values[value].origin.aliased_use()
        {
            views.push((value, source));
            next = self.resolve_use(source).and_then(|view| view.last_view);
        }
        views
    }

    /// A required write to a writable memref that does not reach it.
    pub(crate) fn find_lost_memref_write(&self) -> Option<UseId> {
        let function = self.function();
        let decisions = &self.analyzed.decisions;
        let is_writable_memref = |value: ValueId| {
            matches!(function.values[value].origin, ValueOrigin::Memref { is_writable: true, .. })
        };
        let mut is_memref_class = SecondaryMap::new();
        for value in function.values.keys().filter(|&value| is_writable_memref(value)) {
            is_memref_class[decisions.classes[value]] = true;
        }
        function.required_writes.iter().copied().find(|&write| match self.resolve_use(write) {
            Some(view) => view.is_displaced && is_writable_memref(view.root),
            None => {
                decisions.uses[write] != Decision::InPlace
                    && is_memref_class[decisions.classes[function.uses[write].value]]
            }
        })
    }

    fn propagate(&mut self, resolves_headers: bool) {
        let function = self.function();
        for &value in &function.live_ins {
            self.views[value] = self.resolve_definition(value);
        }
        for &inst in &function.insts {
            match inst {
                Inst::BeginOp(id) => {
                    for value in function.ops[id].results.iter().chain(function.ops[id].shared_outs.iter()) {
                        self.views[value] = self.resolve_definition(value);
                    }
                }
                Inst::Join(id) => {
                    let join = &function.joins[id];
                    for phi in join.values.iter() {
                        self.views[phi] = match self.corrected_phis.get(&phi) {
                            _ if join.is_header && !resolves_headers => None,
                            Some(None) => None,
                            Some(Some(_)) => self
                                .merge_edges(id, phi, false)
                                .map(|view| ObservableView { is_displaced: true, ..view }),
                            None => self.merge_edges(id, phi, false),
                        };
                    }
                }
                _ => {}
            }
        }
    }

    fn resolve_definition(&self, id: ValueId) -> Option<ObservableView> {
        let function = self.function();
        let value = &function.values[id];
        let mut view = match value.origin {
            ValueOrigin::Argument { is_writable: true } | ValueOrigin::Memref { is_writable: true, .. } => {
                ObservableView { root: id, last_view: None, is_displaced: false }
            }
            ValueOrigin::Slice(source) | ValueOrigin::Reshape(source) => {
                ObservableView { last_view: Some(id), ..self.resolve_use(source)? }
            }
            ValueOrigin::Same(source) if function.used_value(source).ty != value.ty => {
                let is_cast = !function.uses[source].usage.intersects(Usage::READS | Usage::WRITES);
                if !is_cast {
                    return None;
                }
                ObservableView { last_view: Some(id), ..self.resolve_use(source)? }
            }
            ValueOrigin::Same(source) | ValueOrigin::SharedOut(source) => self.resolve_use(source)?,
            _ => return None,
        };
        view.is_displaced |= self.analyzed.decisions.is_copied_at_definition(id);
        Some(view)
    }

    /// The view that all edges into `phi` agree on.
    fn merge_edges(&self, join: JoinId, phi: ValueId, includes_back_edges: bool) -> Option<ObservableView> {
        let function = self.function();
        let mut merged: Option<ObservableView> = None;
        for use_id in function.incoming_uses(join, phi) {
            if !includes_back_edges && function.uses[use_id].point >= function.joins[join].point {
                continue;
            }
            let incoming = self.resolve_use(use_id)?;
            let merged = merged.get_or_insert(incoming);
            if (merged.root, merged.last_view) != (incoming.root, incoming.last_view) {
                return None;
            }
            merged.is_displaced |= incoming.is_displaced;
        }
        merged
    }

    /// Returns whether a back edge contradicts the view of its header phi.
    fn correct_headers(&mut self) -> bool {
        let mut has_changed = false;
        for (id, join) in self.function().joins.iter().filter(|(_, join)| join.is_header) {
            for phi in join.values.iter() {
                let merged = self.merge_edges(id, phi, true);
                if self.views[phi].is_some() && merged != self.views[phi] {
                    self.corrected_phis.insert(phi, merged);
                    has_changed = true;
                }
            }
        }
        has_changed
    }
}
