//! Hoists a group of allocations to one block that dominates all their aliases.

use rustc_hash::FxHashMap;
use tenure_core::{Hoisting, Registry};
use tenure_ir::{Module, Op};

use super::allocation_site::visit_allocation_sites;

/// The depths that the common block of a group may have.
#[derive(Clone, Copy)]
struct DepthRange {
    min: usize,
    max: usize,
    /// The number of members that have not been visited as allocation sites.
    unvisited_count: usize,
}

impl DepthRange {
    fn is_feasible(&self) -> bool {
        self.unvisited_count == 0 && self.max < usize::MAX && self.min <= self.max
    }
}

/// Hoists each group of allocations, whose aliases must overlap, to one block, without leaving a loop.
///
/// Returns for each group whether that was possible. If not, the group is unchanged.
pub(crate) fn gather_allocations(ir: &mut Module, registry: &Registry, groups: &[&[Op]]) -> Vec<bool> {
    let mut group_indices = FxHashMap::default();
    let mut ranges = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        group_indices.extend(group.iter().map(|&op| (op, index)));
        ranges.push(DepthRange { min: 0, max: usize::MAX, unvisited_count: group.len() });
    }
    let is_member = |_: &Module, op| group_indices.contains_key(&op);
    let functions = ir.functions(ir.root());
    visit_allocation_sites(ir, registry, &functions, is_member, |_, site| {
        let min_depth = if site.model.hoisting().contains(Hoisting::BLOCKS) {
            site.node().min_depth_within_loop.max(site.min_operand_depth)
        } else {
            site.node().depth
        };
        let range = &mut ranges[group_indices[&site.op]];
        range.min = range.min.max(min_depth);
        range.max = range.max.min(site.local_depth().unwrap_or(0));
        range.unvisited_count -= 1;
    });
    visit_allocation_sites(ir, registry, &functions, is_member, |ir, site| {
        let range = &ranges[group_indices[&site.op]];
        if range.is_feasible() {
            site.hoist_out_of_branches(ir, registry, range.max);
        }
    });
    ranges.iter().map(DepthRange::is_feasible).collect()
}
