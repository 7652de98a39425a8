//! The `scf` dialect.

use std::iter::once;
use std::rc::Rc;

use tenure::dialects::scf::{ExecuteRegionOp, ForOp, ForallOp, IfOp, IndexSwitchOp, ParallelOp, WhileOp};
use tenure_core::RegistryBuilder;
use tenure_ir::{Block, Op, Shape, Value};

use super::add_model;
use crate::{Data, Datum, FaultKind, Machine, Result, View, require};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, evaluate_if);
    add_model(registry, |m, ExecuteRegionOp(op)| run_selected_region(m, op, 0));
    add_model(registry, evaluate_index_switch);
    add_model(registry, evaluate_for);
    add_model(registry, evaluate_while);
    add_model(registry, evaluate_forall);
    add_model(registry, evaluate_parallel);
}

/// Runs region number `region` of `op`, which takes no arguments and yields the op's results. It may be empty.
pub(super) fn run_selected_region(m: &mut Machine, op: Op, region: usize) -> Result {
    let Some(entry) = m.ir().entry_block(m.ir().regions(op)[region]) else { return Ok(()) };
    let results = m.run_region(entry, [])?;
    m.set_results(op, results)
}

fn evaluate_if(m: &mut Machine, op: IfOp) -> Result {
    let condition = m.is_true(op.condition(m.ir()))?;
    run_selected_region(m, op.0, usize::from(!condition))
}

fn evaluate_index_switch(m: &mut Machine, op: IndexSwitchOp) -> Result {
    let selector = m.integer(op.arg(m.ir()))?;
    let case_index = op.cases(m.ir()).iter().position(|&case| case == selector);
    // Region 0 is the default.
    run_selected_region(m, op.0, case_index.map_or(0, |index| index + 1))
}

/// The values of an induction variable.
#[derive(Clone, Copy)]
pub(super) struct InductionRange {
    lower: i64,
    step: i64,
    trip_count: i64,
}

impl InductionRange {
    pub(super) fn new(lower: impl Into<i128>, upper: impl Into<i128>, step: i64) -> Result<Self> {
        require(step > 0, FaultKind::Undefined)?;
        let lower = lower.into();
        let trip_count = ((upper.into() - lower).max(0) as u128).div_ceil(step as u128);
        Ok(Self { lower: lower as i64, step, trip_count: trip_count.try_into().unwrap_or(i64::MAX) })
    }

    fn value_at(self, iteration: i64) -> i64 {
        self.lower.wrapping_add(iteration.wrapping_mul(self.step))
    }
}

/// Runs a loop whose `body` takes the induction variable and then the loop-carried values.
pub(super) fn run_counted_loop(
    m: &mut Machine,
    op: Op,
    body: Block,
    range: InductionRange,
    mut carried: Data,
) -> Result {
    let format = m.format(m.ir().arguments(body)[0])?;
    for iteration in 0..range.trip_count {
        let index = Datum::Scalar(format.truncate(range.value_at(iteration).cast_unsigned()));
        carried = m.run_region(body, once(index).chain(carried))?;
    }
    m.set_results(op, carried)
}

fn evaluate_for(m: &mut Machine, op: ForOp) -> Result {
    let ir = m.ir();
    let get_bound = |value| {
        if op.unsigned(ir) { m.bits(value).map(i128::from) } else { m.integer(value).map(i128::from) }
    };
    let lower = get_bound(op.lower_bound(ir))?;
    let upper = get_bound(op.upper_bound(ir))?;
    let range = InductionRange::new(lower, upper, m.integer(op.step(ir))?)?;
    run_counted_loop(m, op.0, op.body(ir), range, m.get_all(op.inits(ir))?)
}

fn evaluate_while(m: &mut Machine, op: WhileOp) -> Result {
    let ir = m.ir();
    let mut carried = m.get_all(op.inits(ir))?;
    loop {
        let mut forwarded = m.run_region(op.before(ir), carried)?;
        let condition = forwarded.remove(0);
        if condition.bits()? == 0 {
            return m.set_results(op.0, forwarded);
        }
        carried = m.run_region(op.after(ir), forwarded)?;
    }
}

/// Calls `body` with the induction variables of each iteration, and checks for data races.
fn run_parallel_loop(
    m: &mut Machine,
    [lower, upper, step]: [Shape; 3],
    mut body: impl FnMut(&mut Machine, Data) -> Result,
) -> Result {
    let mut ranges = Vec::new();
    for axis in 0..lower.len() {
        ranges.push(InductionRange::new(lower[axis], upper[axis], step[axis])?);
    }
    let trip_counts: Shape = ranges.iter().map(|range| range.trip_count).collect();
    m.run_in_parallel(&trip_counts, |m, point| {
        let indices = ranges.iter().zip(point).map(|(range, &index)| range.value_at(index).into()).collect();
        m.with_allocation_scope(|m| body(m, indices))
    })
}

/// Each iteration reads the initial values of the shared outputs. Its insertions go to the results.
fn evaluate_forall(m: &mut Machine, op: ForallOp) -> Result {
    let ir = m.ir();
    for (&result, &output) in ir.results(op.0).iter().zip(op.outputs(ir)) {
        let copy = m.destination(output)?;
        m.set(result, copy)?;
    }
    let [lower, upper, step] = op.bounds(ir);
    let bounds = [m.mixed_indices(&lower)?, m.mixed_indices(&upper)?, m.mixed_indices(&step)?];
    let initial_values = m.get_all(op.outputs(ir))?;
    run_parallel_loop(m, bounds, |m, indices| {
        m.run_region(op.body(ir), indices.into_iter().chain(initial_values.iter().cloned()))?;
        let insertions = op.terminator(ir).body(ir);
        if ir.first_op(insertions).is_some() {
            m.run_region(insertions, [])?;
        }
        Ok(())
    })
}

/// Returns the result of the running `scf.forall` that corresponds to its block argument `shared_output`.
pub(super) fn get_forall_result(m: &Machine, shared_output: Value) -> Result<Rc<View>> {
    let ir = m.ir();
    let find_result = || {
        let forall = ir.cast::<ForallOp>(ir.block_owner(ir.defining_block(shared_output)?)?)?;
        ir.results(forall.0).get(ir.position(shared_output).checked_sub(forall.rank(ir))?).copied()
    };
    m.view(find_result().ok_or(FaultKind::Unsupported)?)
}

fn evaluate_parallel(m: &mut Machine, op: ParallelOp) -> Result {
    let ir = m.ir();
    let bounds = [m.indices(op.lower_bounds(ir))?, m.indices(op.upper_bounds(ir))?, m.indices(op.steps(ir))?];
    let terminator = ir.last_op(op.body(ir)).ok_or(FaultKind::Unsupported)?;
    let mut accumulators = m.get_all(op.inits(ir))?;
    run_parallel_loop(m, bounds, |m, indices| {
        let terms = m.run_region(op.body(ir), indices)?;
        // The reductions of this loop are atomic, so they cannot race with each other.
        let race_detector = m.race_detectors.pop();
        for (index, term) in terms.into_iter().enumerate() {
            let combiner = ir.blocks(ir.regions(terminator)[index])[0];
            accumulators[index] = m.run_region(combiner, [accumulators[index].clone(), term])?.remove(0);
        }
        m.race_detectors.extend(race_detector);
        Ok(())
    })?;
    m.set_results(op.0, accumulators)
}
