//! Fusion groups: sets of ops of one block that run tile by tile in one loop.
//!
//! A group grows by *internalizing* a buffer, that is, by adding its producer and all of its users, so that only one
//! tile of it exists at a time. The tiled dimension propagates along the data flow.
//!
//! Invariants:
//! - Each tensor that one member defines and another reads is tiled along the same dimension by both.
//! - The group is convex: no dependence path leaves it and enters it again.
//! - No barrier and no node of another group is between the first and the last member.

use std::ops::RangeInclusive;

use tenure_core::{TileAccesses, Window};
use tenure_ir::{DYNAMIC, Value};

use super::profile::BlockProfile;
use super::tileable::TileableOp;
use crate::analysis::dependence_graph::{BufferId, NodeId, OrderingConstraint};

/// These bound the time that growing one group takes.
const MAX_MEMBERS: usize = 192;
const MAX_SPAN: NodeId = 768;
const MAX_BUFFER_USERS: usize = 32;

/// A fusion group under construction. One value serves all groups of a block in turn.
pub(super) struct Group<'p, 'a, 'c> {
    pub(super) profile: &'p BlockProfile<'a, 'c>,
    /// In the order in which they were added.
    members: Vec<NodeId>,
    /// For each node, its tiled dimension if it is a member.
    dims: Vec<Option<u32>>,
    /// For each node, whether the span of a group may not include it.
    is_excluded: Vec<bool>,
}

impl<'p, 'a, 'c> Group<'p, 'a, 'c> {
    pub(super) fn new(profile: &'p BlockProfile<'a, 'c>) -> Self {
        let nodes = &profile.graph.nodes;
        let is_excluded = nodes.iter().map(|node| node.constraint == OrderingConstraint::Barrier).collect();
        Group { profile, members: Vec::new(), dims: vec![None; nodes.len()], is_excluded }
    }

    pub(super) fn members(&self) -> &[NodeId] {
        &self.members
    }

    pub(super) fn contains(&self, node: NodeId) -> bool {
        self.dims[node as usize].is_some()
    }

    /// The op of `member`, its tiled dimension, and the accesses of its tiles.
    pub(super) fn get_member(&self, member: NodeId) -> (&'p TileableOp<'a>, usize, &'p TileAccesses) {
        let dim = self.dims[member as usize].expect("the node is a member") as usize;
        let tileable = self.profile.get_tileable(member).expect("a member is tileable");
        (tileable, dim, tileable.get_accesses(dim).expect("a member is tileable along its dimension"))
    }

    /// The member that defines `value`, if one does.
    pub(super) fn get_producer(&self, value: Value) -> Option<NodeId> {
        self.profile.get_producer(value).filter(|&node| self.contains(node))
    }

    /// The nodes from the first member to the last.
    pub(super) fn get_span(&self) -> RangeInclusive<NodeId> {
        let first = self.members.iter().copied().min().expect("a group has a member");
        first..=self.members.iter().copied().fold(first, NodeId::max)
    }

    pub(super) fn is_excluded(&self, node: NodeId) -> bool {
        self.is_excluded[node as usize]
    }

    /// Keeps later groups out of `span`.
    pub(super) fn exclude(&mut self, span: RangeInclusive<NodeId>) {
        self.is_excluded[*span.start() as usize..=*span.end() as usize].fill(true);
    }

    /// Removes all members but the first `member_count`.
    pub(super) fn truncate(&mut self, member_count: usize) {
        for member in self.members.drain(member_count..) {
            self.dims[member as usize] = None;
        }
    }

    /// Starts a new group that consists of `seed`, tiled along `dim`.
    pub(super) fn restart(&mut self, seed: NodeId, dim: usize) {
        self.truncate(0);
        self.members.push(seed);
        self.dims[seed as usize] = Some(dim as u32);
    }

    /// Adds the producer and the users of `buffer`, and the nodes that convexity then requires. If that would break
    /// an invariant, it returns `false` and leaves the group unchanged.
    pub(super) fn try_internalize(&mut self, buffer: BufferId) -> bool {
        let old_count = self.members.len();
        let is_valid = self.add_accessors(buffer) && self.is_span_valid() && self.add_path_nodes();
        if !is_valid {
            self.truncate(old_count);
        }
        is_valid
    }

    fn add_accessors(&mut self, buffer: BufferId) -> bool {
        let buffer = self.profile.buffer(buffer);
        if buffer.users.len() > MAX_BUFFER_USERS {
            return false;
        }
        let Some(definition) = buffer.definition else { return false };
        // The dimension propagates from members up through views to the definition, and from there down to all users.
        for &node in buffer.users.iter().rev().chain([&definition]) {
            if !self.contains(node)
                && let Some(dim) = self.infer_dim_from_users(node)
                && !self.try_add(node, dim)
            {
                return false;
            }
        }
        self.contains(definition)
            && buffer.users.iter().all(|&user| self.contains(user) || self.try_add_consumer(user))
    }

    fn is_span_valid(&self) -> bool {
        let mut span = self.get_span();
        span.end() - span.start() < MAX_SPAN && !span.any(|node| self.is_excluded(node))
    }

    /// For each node of the span, whether it is a member or depends on one.
    pub(super) fn find_dependents(&self) -> Vec<bool> {
        let span = self.get_span();
        let first = *span.start();
        let mut is_dependent = Vec::with_capacity((span.end() - first + 1) as usize);
        for node in span {
            let depends = |&predecessor: &NodeId| {
                predecessor >= first && is_dependent.get((predecessor - first) as usize) == Some(&true)
            };
            let result = self.contains(node) || self.profile.graph.predecessors(node).iter().any(depends);
            is_dependent.push(result);
        }
        is_dependent
    }

    /// Adds the nodes that are on a dependence path between two members.
    fn add_path_nodes(&mut self) -> bool {
        let span = self.get_span();
        let first = *span.start();
        let is_dependent = self.find_dependents();
        let mut is_needed = vec![false; is_dependent.len()];
        for node in span.clone().rev() {
            if self.contains(node) || is_needed[(node - first) as usize] {
                for &predecessor in
                    self.profile.graph.predecessors(node).iter().filter(|&&other| other >= first)
                {
                    is_needed[(predecessor - first) as usize] = true;
                }
            }
        }
        for node in span {
            let index = (node - first) as usize;
            if is_dependent[index] && is_needed[index] && !self.contains(node) && !self.try_add_consumer(node)
            {
                return false;
            }
        }
        true
    }

    /// The window of `value` that its producer computes, if that is a member. It is `Some(None)` for an accumulator.
    fn get_result_window(&self, value: Value) -> Option<Option<Window>> {
        let (_, _, accesses) = self.get_member(self.get_producer(value)?);
        Some(accesses.results[self.profile.ir.position(value)])
    }

    /// The windows through which members read `value`. `None` stands for a read of all of it.
    fn get_read_windows(&self, value: Value) -> impl Iterator<Item = Option<Window>> {
        let ir = self.profile.ir;
        ir.uses(value).filter_map(move |operand| {
            let user = self.profile.get_node(ir.user(operand)).filter(|&user| self.contains(user))?;
            let (tileable, dim, accesses) = self.get_member(user);
            let index = ir.use_position(operand);
            tileable.needs_operand(dim, index).then(|| accesses.operands[index])
        })
    }

    fn infer_dim_from_users(&self, node: NodeId) -> Option<usize> {
        let tileable = self.profile.get_tileable(node)?;
        self.profile.ir.results(tileable.op).iter().enumerate().find_map(|(index, &result)| {
            let read = self.get_read_windows(result).flatten().next()?;
            let mut dims = tileable.tileable_dims();
            dims.find(|(_, accesses)| is_same_dim(accesses.results[index], Some(read))).map(|(dim, _)| dim)
        })
    }

    fn try_add_consumer(&mut self, node: NodeId) -> bool {
        let Some(tileable) = self.profile.get_tileable(node) else { return false };
        let operands = self.profile.ir.operands(tileable.op).iter().enumerate();
        let mut produced = operands.filter(|&(index, _)| !tileable.is_overwritten[index]);
        let Some((index, window)) =
            produced.find_map(|(index, &operand)| Some((index, self.get_result_window(operand)?)))
        else {
            return false;
        };
        tileable
            .tileable_dims()
            .any(|(dim, accesses)| is_same_dim(accesses.operands[index], window) && self.try_add(node, dim))
    }

    /// Adds `node`, tiled along `dim`, if that agrees with the members that it exchanges tensors with.
    fn try_add(&mut self, node: NodeId, dim: usize) -> bool {
        let ir = self.profile.ir;
        let Some(tileable) = self.profile.get_tileable(node) else { return false };
        let Some(accesses) = tileable.get_accesses(dim) else { return false };
        let (seed, seed_dim, _) = self.get_member(self.members[0]);
        let is_dynamic = seed.iteration_space[seed_dim] == DYNAMIC;
        if self.members.len() >= MAX_MEMBERS || (tileable.iteration_space[dim] == DYNAMIC) != is_dynamic {
            return false;
        }
        for (index, &operand) in ir.operands(tileable.op).iter().enumerate() {
            if tileable.needs_operand(dim, index)
                && let Some(produced) = self.get_result_window(operand)
                && !is_same_dim(produced, accesses.operands[index])
            {
                return false;
            }
        }
        for (&result, &produced) in ir.results(tileable.op).iter().zip(&accesses.results) {
            if !self.get_read_windows(result).all(|read| is_same_dim(produced, read))
                || self.is_captured(result)
            {
                return false;
            }
        }
        if tileable.captured_tensors.iter().any(|&tensor| self.get_producer(tensor).is_some()) {
            return false;
        }
        self.members.push(node);
        self.dims[node as usize] = Some(dim as u32);
        true
    }

    /// Whether the region of a member uses `value`.
    fn is_captured(&self, value: Value) -> bool {
        let is_nested = |user| self.profile.get_node(user).is_none();
        self.profile.ir.users(value).any(is_nested)
            && self.members.iter().any(|&member| self.get_member(member).0.captured_tensors.contains(&value))
    }
}

fn is_same_dim(first: Option<Window>, second: Option<Window>) -> bool {
    first.zip(second).is_some_and(|(first, second)| first.dim == second.dim)
}
