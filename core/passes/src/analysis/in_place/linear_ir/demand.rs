//! Backward demand analysis: whose elements are read, and through which values a buffer is written.
//!
//! A view, a subset write or an edge reads its operand only if the value that aliases the operand is read. Both
//! properties are reachability in the graph from each value to the values whose elements it inherits.

use tenure_core::Usage;
use tenure_ir::EntityRef;
use tenure_ir::graph::{Graph, Visit};

use super::{Inst, LinearFunction, TensorUse, UseId, ValueId, ValueOrigin};

impl TensorUse {
    /// Whether the op itself reads old elements, or keeps them for a reader that is not tracked.
    fn reads_directly(&self) -> bool {
        let keeps_other_elements =
            self.usage.contains(Usage::WRITES | Usage::SUBSET) && self.aliasing_value.is_none();
        keeps_other_elements || self.usage.intersects(Usage::READS | Usage::ESCAPES)
    }

    /// Whether a value that aliases the operand still has some of its old elements.
    fn preserves_elements(&self) -> bool {
        !self.usage.contains(Usage::WRITES) || self.usage.contains(Usage::SUBSET)
    }
}

impl LinearFunction {
    pub(super) fn compute_demand(&mut self) {
        let inheritances = self.collect_inheritances();
        let edges =
            inheritances.iter().map(|&(use_id, value)| (value.index(), self.uses[use_id].value.index()));
        let graph = Graph::new(self.values.len(), edges);

        let read_values = self.uses.values().filter(|tensor_use| tensor_use.reads_directly());
        let returned_values = self.results().map(|(_, value)| value);
        let roots = read_values.map(|tensor_use| tensor_use.value).chain(returned_values);
        for value in collect_reachable(&graph, roots) {
            self.values[value].has_live_contents = true;
        }
        if self.joins.values().any(|join| join.is_header) {
            let writes = self.uses.values().filter(|tensor_use| tensor_use.usage.contains(Usage::WRITES));
            for value in collect_reachable(&graph, writes.map(|tensor_use| tensor_use.value)) {
                self.values[value].is_written = true;
            }
        }

        for tensor_use in self.uses.values_mut() {
            tensor_use.is_read = tensor_use.reads_directly();
        }
        for &(use_id, value) in &inheritances {
            self.uses[use_id].is_read |= self.values[value].has_live_contents;
        }
        let reads = self.uses.values().enumerate().filter(|(_, tensor_use)| tensor_use.is_read);
        self.reads =
            Graph::new(self.values.len(), reads.map(|(id, tensor_use)| (tensor_use.value.index(), id)));
        if self.ops.values().any(|op| !op.shared_outs.is_empty()) {
            self.mark_reads_in_parallel_regions();
        }
    }

    /// Each use with a value that inherits elements from it.
    fn collect_inheritances(&self) -> Vec<(UseId, ValueId)> {
        let mut inheritances: Vec<_> = self.all_forwarded_uses().collect();
        for (id, value) in self.values.iter() {
            if let Some(use_id) = value.origin.aliased_use() {
                inheritances.push((use_id, id));
            } else if let ValueOrigin::MayAlias(set) = value.origin {
                inheritances.extend(self.may_alias_sets[set].operands.iter().map(|&use_id| (use_id, id)));
            }
        }
        inheritances.retain(|&(use_id, _)| self.uses[use_id].preserves_elements());
        inheritances
    }

    fn mark_reads_in_parallel_regions(&mut self) {
        let mut region_starts = Vec::new();
        for (point, &inst) in (0..).zip(&self.insts) {
            match inst {
                Inst::BeginOp(id) => {
                    if let Some(&region_start) = region_starts.last() {
                        for use_id in self.ops[id].uses.iter() {
                            let tensor_use = &self.uses[use_id];
                            let value = &mut self.values[tensor_use.value];
                            value.is_read_in_parallel_region |=
                                tensor_use.is_read && value.defined_at <= region_start;
                        }
                    }
                    if !self.ops[id].shared_outs.is_empty() {
                        region_starts.push(point);
                    }
                }
                Inst::EndOp(id) if !self.ops[id].shared_outs.is_empty() => {
                    region_starts.pop();
                }
                _ => {}
            }
        }
    }
}

fn collect_reachable(graph: &Graph, roots: impl Iterator<Item = ValueId>) -> Vec<ValueId> {
    let mut values = Vec::new();
    for visit in graph.depth_first(roots.map(ValueId::index)) {
        if let Visit::Enter(node) = visit {
            values.push(ValueId::new(node));
        }
    }
    values
}
