//! Lowers the estimated memory pressure of a module to a target, in rounds.
//!
//! Each round profiles the blocks top down. The body of a loop is a block like any other, whose target is what the
//! buffers around it leave, so a later round can tile a tile loop again along another dimension.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::{BufferizableOpInterface, Registry, Session, TensorBuilder, TilingInterface};
use tenure_ir::{Block, Module, Op, SubtreeSummary, Traits};

use super::fusion::{Goal, plan_loops};
use super::loop_builder::LoopPlan;
use super::profile::{BlockProfile, Profiler};
use super::recompute::{Recomputation, plan_recomputations};
use super::sink::{Sinking, plan_sinkings};
use super::tileable::count_operations;
use crate::analysis::trip_count::constant_trip_count;
use crate::report::{Origin, Transformation, TransformationKind};
use crate::tensor_opt::order_for_memory;
use crate::utils::dead_ops::erase_dead_ops;

const MAX_TILING_ROUNDS: usize = 8;
/// Deeper nests of tile loops save little, and their small tiles are slow.
const MAX_TILING_DEPTH: usize = 2;
const MAX_RECOMPUTATION_ROUNDS: usize = 48;
/// Tiling that does not meet the target must save the function's peak divided by this.
const MIN_GAIN_DIVISOR: u64 = 50;

/// What one attempt may do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strategy {
    /// The pressure that tiling aims at.
    pub(super) target_bytes: u64,
    /// Whether overlapping tiles may repeat arithmetic.
    pub(super) allows_halos: bool,
    /// The pressure that recomputation aims at before tiling, if it may repeat arithmetic.
    pub(super) recomputation_target_bytes: Option<u64>,
}

impl Strategy {
    /// The strategy that adds no arithmetic.
    pub(super) fn tiling(target_bytes: u64) -> Self {
        Strategy { target_bytes, allows_halos: false, recomputation_target_bytes: None }
    }
}

/// A block to transform.
#[derive(Clone, Copy)]
struct Task {
    block: Block,
    /// The bytes that the enclosing blocks keep live.
    outer_bytes: u64,
    /// How often the block runs in one call, counting an unknown trip count as one.
    run_count: u64,
    /// The number of tile loops around the block.
    tiling_depth: usize,
}

/// The kinds of round, in the order in which they run.
#[derive(Clone, Copy)]
enum Phase {
    Sink,
    Recompute,
    Tile,
}

/// A planned change of one block.
enum Edit {
    Sink(Sinking),
    Recompute(Recomputation),
    Tile(LoopPlan),
}

/// Transforms the module according to `strategy`, and returns what it did.
pub(super) fn transform(ir: &mut Module, registry: &Registry, strategy: Strategy) -> Vec<Transformation> {
    let Some(tensors) = registry.table::<dyn TensorBuilder>().general().next() else { return Vec::new() };
    let mut transformer = Transformer {
        registry,
        tensors,
        strategy,
        transformations: Vec::new(),
        dead_ops: Vec::new(),
        tile_loops: FxHashSet::default(),
    };
    if transformer.run_round(ir, Phase::Sink) {
        order_for_memory(ir, &mut Session::new(registry));
    }
    for (phase, max_rounds) in
        [(Phase::Recompute, MAX_RECOMPUTATION_ROUNDS), (Phase::Tile, MAX_TILING_ROUNDS)]
    {
        for _ in 0..max_rounds {
            if !transformer.run_round(ir, phase) {
                break;
            }
        }
    }
    transformer.transformations
}

struct Transformer<'r> {
    registry: &'r Registry,
    tensors: &'r dyn TensorBuilder,
    strategy: Strategy,
    transformations: Vec<Transformation>,
    /// The ops that the edits of this round may have left dead.
    dead_ops: Vec<Op>,
    tile_loops: FxHashSet<Op>,
}

impl Transformer<'_> {
    /// Edits each outermost block in which `phase` can lower the pressure. Returns whether there was one.
    fn run_round(&mut self, ir: &mut Module, phase: Phase) -> bool {
        let old_count = self.transformations.len();
        let mut profiler = Profiler::new(ir, self.registry);
        let mut tasks = Vec::new();
        for block in find_function_blocks(ir, self.registry).into_iter().rev() {
            tasks.push(Task { block, outer_bytes: 0, run_count: 1, tiling_depth: 0 });
        }
        while let Some(task) = tasks.pop() {
            let profile = profiler.profile_block(ir, task.block);
            let target_bytes = match (phase, self.strategy.recomputation_target_bytes) {
                (Phase::Recompute, Some(target_bytes)) => target_bytes,
                _ => self.strategy.target_bytes,
            };
            let mut goal = Goal {
                target_bytes: target_bytes.saturating_sub(task.outer_bytes),
                min_gain_bytes: (task.outer_bytes + profile.get_peak()) / MIN_GAIN_DIVISOR,
                allows_halos: self.strategy.allows_halos,
            };
            let edits = self.plan_edits(&profile, phase, &mut goal);
            if let Phase::Tile = phase {
                if edits.is_empty() {
                    goal.raise_target(get_peak_outside_regions(&profile));
                }
                self.strategy.target_bytes = target_bytes.max(task.outer_bytes + goal.target_bytes);
            }
            if edits.is_empty() {
                self.add_nested_tasks(&profile, goal, task, &mut tasks);
            }
            for edit in edits {
                self.apply_edit(ir, edit, task.run_count);
            }
        }
        erase_dead_ops(ir, self.dead_ops.drain(..));
        self.transformations.len() > old_count
    }

    fn plan_edits(&self, profile: &BlockProfile, phase: Phase, goal: &mut Goal) -> Vec<Edit> {
        match phase {
            Phase::Sink => {
                plan_sinkings(profile, self.registry, goal.target_bytes).into_iter().map(Edit::Sink).collect()
            }
            Phase::Recompute => {
                let allows_arithmetic = self.strategy.recomputation_target_bytes.is_some();
                plan_recomputations(profile, goal.target_bytes, allows_arithmetic)
                    .into_iter()
                    .map(Edit::Recompute)
                    .collect()
            }
            Phase::Tile => plan_loops(profile, goal).into_iter().map(Edit::Tile).collect(),
        }
    }

    /// Adds the blocks within the hot ops of `profile`.
    fn add_nested_tasks(&self, profile: &BlockProfile, goal: Goal, task: Task, tasks: &mut Vec<Task>) {
        let ir = profile.ir;
        for node in profile.find_hot_nodes(goal.target_bytes) {
            let op = profile.op(node);
            let nested_peak = profile.graph.node(node).nested_peak;
            let pressure = profile.pressure[node as usize];
            let tiling_depth = task.tiling_depth + usize::from(self.tile_loops.contains(&op));
            if nested_peak == 0 || tiling_depth == MAX_TILING_DEPTH || !is_editable(ir, self.registry, op) {
                continue;
            }
            let outer_bytes = task.outer_bytes + pressure - nested_peak;
            let run_count =
                task.run_count.saturating_mul(constant_trip_count(ir, self.registry, op).unwrap_or(1));
            for &block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
                tasks.push(Task { block, outer_bytes, run_count, tiling_depth });
            }
        }
    }

    fn apply_edit(&mut self, ir: &mut Module, edit: Edit, run_count: u64) {
        let (kind, op, op_count, tile_count, extra_operations) = match edit {
            Edit::Sink(sinking) => {
                sinking.apply(ir, self.registry, self.tensors, &mut self.dead_ops);
                let kind = if sinking.has_tiles() {
                    TransformationKind::Tiled
                } else {
                    TransformationKind::Recomputed
                };
                (kind, sinking.producer, 1, None, 0)
            }
            Edit::Recompute(recomputation) => {
                recomputation.apply(ir);
                self.dead_ops.extend(&recomputation.ops);
                let Recomputation { producer, ops, operation_count, .. } = recomputation;
                (TransformationKind::Recomputed, producer, ops.len(), None, operation_count)
            }
            Edit::Tile(plan) => {
                self.tile_loops.insert(plan.build_loop(ir, self.registry, self.tensors));
                self.dead_ops.extend(plan.ops.iter().map(|planned| planned.op));
                let last_op = plan.ops[plan.ops.len() - 1].op;
                (TransformationKind::Tiled, last_op, plan.ops.len(), plan.tile_count, plan.extra_operations)
            }
        };
        self.transformations.push(Transformation {
            kind,
            origin: Origin::new(ir, ir.location(op)),
            op_count,
            tile_count: tile_count.map(i64::cast_unsigned),
            extra_operations: extra_operations.saturating_mul(run_count),
        });
    }
}

/// The highest pressure in a block without the temporaries of nested blocks.
fn get_peak_outside_regions(profile: &BlockProfile) -> u64 {
    let nodes = profile.graph.nodes.iter().zip(&profile.pressure);
    nodes.map(|(node, pressure)| pressure - node.nested_peak).max().unwrap_or(0)
}

/// Whether the regions of `op` hold sequential code that is bufferized.
fn is_editable(ir: &Module, registry: &Registry, op: Op) -> bool {
    registry.table::<dyn BufferizableOpInterface>().get(ir, op).is_some()
        && !ir.has_any_trait(op, Traits::GRAPH_REGIONS | Traits::FIXED_BODY)
}

/// The blocks of the functions that have tensors.
fn find_function_blocks(ir: &Module, registry: &Registry) -> Vec<Block> {
    let mut blocks = Vec::new();
    for op in ir.walk_containing(ir.root(), SubtreeSummary::TENSORS) {
        if ir.has_any_trait(op, Traits::FUNCTION) && is_editable(ir, registry, op) {
            blocks.extend(ir.regions(op).iter().flat_map(|&region| ir.blocks(region)));
        }
    }
    blocks
}

/// The highest estimated pressure in any function.
pub(super) fn estimate_peak(ir: &Module, registry: &Registry) -> u64 {
    let mut profiler = Profiler::new(ir, registry);
    let blocks = find_function_blocks(ir, registry).into_iter();
    blocks.map(|block| profiler.profile_block(ir, block).get_peak()).max().unwrap_or(0)
}

/// The scalar operations of the tileable ops of the module, counting an unknown trip count as one.
pub(super) fn count_module_operations(ir: &Module, registry: &Registry) -> u64 {
    let models = registry.table::<dyn TilingInterface>();
    let mut run_counts = FxHashMap::default();
    let mut total = 0u64;
    for op in ir.walk_containing(ir.root(), SubtreeSummary::TENSORS) {
        let run_count = ir.parent_op(op).and_then(|parent| run_counts.get(&parent).copied()).unwrap_or(1u64);
        if let Some(model) = models.get(ir, op) {
            total = total.saturating_add(count_operations(ir, model, op).saturating_mul(run_count));
        } else if !ir.regions(op).is_empty() {
            run_counts
                .insert(op, run_count.saturating_mul(constant_trip_count(ir, registry, op).unwrap_or(1)));
        }
    }
    total
}
