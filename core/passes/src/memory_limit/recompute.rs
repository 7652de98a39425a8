//! Rematerialization: a buffer that is live across the peak without being used there is computed again later.
//!
//! The recomputation is the backward slice of the buffer, up to tensors that are live across the peak anyway. Buffers
//! are chosen greedily by operations per byte. The inputs of a recomputation can be chosen in a later round, which is
//! how a training step comes to keep only its residual stream.

use rustc_hash::FxHashSet;
use tenure_ir::{Mapping, Module, Op, Use, Value};

use super::profile::BlockProfile;
use crate::analysis::dependence_graph::{BufferId, NodeId, Storage};

/// The maximum number of ops that are cloned for one buffer.
const MAX_SLICE_OPS: usize = 48;
/// The number of hot ops that one round tries.
const MAX_HOT_NODES: usize = 4;
/// A buffer is not recomputed if it is smaller than the pressure divided by this.
const NEGLIGIBLE_DIVISOR: u64 = 512;

/// Ops to clone, and the uses that take the clones.
pub(super) struct Recomputation {
    /// In block order.
    pub(super) ops: Vec<Op>,
    /// The op that defines the buffer.
    pub(super) producer: Op,
    pub(super) operation_count: u64,
    uses: Vec<Use>,
    /// The op of the block that has the first of those uses.
    first_user: Op,
    buffer: BufferId,
    /// The live buffers that the clones read.
    inputs: Vec<BufferId>,
}

impl Recomputation {
    pub(super) fn apply(&self, ir: &mut Module) {
        let mut mapping = Mapping::default();
        for &op in &self.ops {
            ir.before(self.first_user).clone_op(op, &mut mapping);
        }
        for &operand in &self.uses {
            ir.set_use(operand, mapping.get(ir.used_value(operand)));
        }
    }
}

/// The recomputations that lower the highest pressure that they can towards `target_bytes`. Unless
/// `allows_arithmetic`, they only move data.
pub(super) fn plan_recomputations(
    profile: &BlockProfile,
    target_bytes: u64,
    allows_arithmetic: bool,
) -> Vec<Recomputation> {
    for node in profile.find_hot_nodes(target_bytes).into_iter().take(MAX_HOT_NODES) {
        let chosen = choose_recomputations(profile, node, target_bytes, allows_arithmetic);
        if !chosen.is_empty() {
            return chosen;
        }
    }
    Vec::new()
}

fn choose_recomputations(
    profile: &BlockProfile,
    peak: NodeId,
    target_bytes: u64,
    allows_arithmetic: bool,
) -> Vec<Recomputation> {
    let pressure = profile.pressure[peak as usize];
    let mut candidates = Vec::new();
    for id in 0..profile.graph.node(peak).definitions.start {
        let buffer = profile.buffer(id);
        if buffer.owned_bytes > pressure / NEGLIGIBLE_DIVISOR
            && (peak + 1..NodeId::MAX).contains(&buffer.end)
            && !buffer.users.contains(&peak)
            && let Some(recomputation) = plan_recomputation(profile, id, peak)
            && (allows_arithmetic || recomputation.operation_count == 0)
        {
            candidates.push(recomputation);
        }
    }
    let get_cost = |candidate: &Recomputation| {
        candidate.operation_count as f64 / profile.buffer(candidate.buffer).owned_bytes as f64
    };
    candidates.sort_by(|first, second| get_cost(first).total_cmp(&get_cost(second)));

    let mut dropped = FxHashSet::default();
    let mut needed = FxHashSet::default();
    let mut excess_bytes = pressure - target_bytes;
    let mut chosen = Vec::new();
    for candidate in candidates {
        if excess_bytes == 0 {
            break;
        }
        excess_bytes = excess_bytes.saturating_sub(profile.buffer(candidate.buffer).owned_bytes);
        // If an input is recomputed too, the stated cost is too low, so one of the two waits for the next round.
        if needed.contains(&candidate.buffer) || candidate.inputs.iter().any(|input| dropped.contains(input))
        {
            continue;
        }
        dropped.insert(candidate.buffer);
        needed.extend(candidate.inputs.iter().copied());
        chosen.push(candidate);
    }
    chosen
}

/// Plans to compute `buffer` again for its uses after `peak`.
fn plan_recomputation(profile: &BlockProfile, buffer: BufferId, peak: NodeId) -> Option<Recomputation> {
    let ir = profile.ir;
    let definition = profile.buffer(buffer).definition?;
    let block = ir.parent_block(profile.op(definition))?;
    let mut aliases = vec![profile.graph.buffer(buffer).value];
    for &user in profile.buffer(buffer).users.iter().filter(|&&user| user < peak) {
        let results = ir.results(profile.op(user)).iter();
        aliases.extend(
            results.filter(|&&result| ir.is_tensor(result) && profile.get_buffer(result) == Some(buffer)),
        );
    }
    let mut uses = Vec::new();
    let mut worklist = Vec::new();
    let mut first_user = NodeId::MAX;
    for alias in aliases {
        for operand in ir.uses(alias) {
            let user = profile.get_node(ir.ancestor_in(ir.user(operand), block)?)?;
            if user > peak {
                uses.push(operand);
                worklist.push(alias);
                first_user = first_user.min(user);
            }
        }
    }

    let mut nodes = Vec::new();
    let mut inputs = Vec::new();
    let mut operation_count = 0u64;
    while let Some(tensor) = worklist.pop() {
        let source = profile.get_buffer(tensor)?;
        if source != buffer && is_available(profile, tensor, source, peak)? {
            inputs.push(source);
            continue;
        }
        let node = profile.get_producer(tensor)?;
        if nodes.contains(&node) {
            continue;
        }
        let tileable = profile.get_tileable(node)?;
        nodes.push(node);
        if nodes.len() > MAX_SLICE_OPS {
            return None;
        }
        operation_count = operation_count.saturating_add(tileable.operation_count);
        let operands = ir.operands(tileable.op).iter().chain(&tileable.captured_tensors);
        worklist.extend(operands.filter(|&&operand| ir.is_tensor(operand)));
    }
    nodes.sort_unstable();
    (!uses.is_empty()).then(|| Recomputation {
        ops: nodes.into_iter().map(|node| profile.op(node)).collect(),
        producer: profile.op(definition),
        operation_count,
        uses,
        first_user: profile.op(first_user),
        buffer,
        inputs,
    })
}

/// Whether `tensor`, a view of `buffer`, can be read after `peak` at no cost there. It is `None` if the tensor can
/// neither be read nor be recomputed.
fn is_available(profile: &BlockProfile, tensor: Value, buffer: BufferId, peak: NodeId) -> Option<bool> {
    if profile.effects.is_observable(tensor) {
        return None;
    }
    let is_live = profile.buffer(buffer).end > peak;
    match profile.graph.buffer(buffer).storage {
        Storage::Local => Some(is_live),
        Storage::Writable | Storage::CallerOwned if !is_live && is_overwritten(profile, buffer) => None,
        _ => Some(true),
    }
}

/// Whether the last user of `buffer` writes it in place.
fn is_overwritten(profile: &BlockProfile, buffer: BufferId) -> bool {
    let mut definitions = profile.graph.node(profile.buffer(buffer).end).definitions.clone();
    definitions.any(|definition| profile.buffer(definition).reused == Some(buffer))
}
