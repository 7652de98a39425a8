//! The structured ops of `linalg`, evaluated from their indexing maps and bodies.

use std::mem;

use smallvec::SmallVec;
use tenure::dialects::linalg::{self, CopyOp, IndexOp, IteratorType, Structured};
use tenure_core::RegistryBuilder;
use tenure_ir::{AffineMap, Op, Shape};

use super::add_model;
use crate::{
    Data, Datum, EvaluableOpInterface, FaultKind, Machine, Result, Storage, for_each_point, require,
};

pub(super) fn register(registry: &mut RegistryBuilder) {
    for def in linalg::DIALECT.ops() {
        if !def.regions.is_empty() {
            registry.add_for::<dyn EvaluableOpInterface>(def, Box::new(evaluate_structured));
        }
    }
    add_model(registry, |m, op: IndexOp| {
        let index = *m.loop_indices.get(op.dim(m.ir()) as usize).ok_or(FaultKind::Unsupported)?;
        m.set_result(op.0, index)
    });
}

fn evaluate_structured(m: &mut Machine, op: Op) -> Result {
    let ir = m.ir();
    let structured = Structured::of(ir, op).ok_or(FaultKind::Unsupported)?;
    let mut operands = m.get_all(structured.inputs(ir))?;
    for &init in structured.inits(ir) {
        operands.push(m.destination(init)?.into());
    }
    let (inputs, outputs) = operands.split_at(structured.input_count(ir));
    if ir.is::<CopyOp>(op)
        && let [Datum::Shaped(source)] = inputs
        && source.format == outputs[0].view()?.format
    {
        // A copy may move uninitialized elements, and it counts toward `Counters::bytes_copied`.
        m.copy(source, outputs[0].view()?)?;
    } else {
        let outer_indices = mem::take(&mut m.loop_indices);
        LoopNest::new(m, structured, &operands)?.run(m)?;
        m.loop_indices = outer_indices;
    }
    m.set_results(op, outputs.iter().cloned())
}

/// The loops of one execution of a structured op.
struct LoopNest<'a> {
    op: Structured,
    operands: &'a Data,
    input_count: usize,
    maps: linalg::IndexingMaps<'a>,
    /// For each operand, whether the body reads its elements.
    is_read: SmallVec<bool, 8>,
    trip_counts: Shape,
}

impl<'a> LoopNest<'a> {
    fn new<'m: 'a>(m: &Machine<'m>, op: Structured, operands: &'a Data) -> Result<Self> {
        let ir = m.ir();
        let mut trip_counts = Shape::new();
        for (operand, axis) in op.loop_bounds(ir) {
            trip_counts.push(operands[operand].view()?.sizes[axis]);
        }
        let maps = op.indexing_maps(ir);
        for (map, operand) in maps.iter().zip(operands) {
            let Datum::Shaped(view) = operand else { continue };
            for (expression, &size) in map.results.iter().zip(&view.sizes) {
                if let Some(dim) = expression.as_dim() {
                    require(trip_counts[dim as usize] == size, FaultKind::ShapeMismatch)?;
                }
            }
        }
        let is_read = (0..operands.len()).map(|operand| op.uses_elements(ir, operand)).collect();
        Ok(Self { op, operands, input_count: op.input_count(ir), maps, is_read, trip_counts })
    }

    fn run(&self, m: &mut Machine) -> Result {
        if !self.may_race() {
            return for_each_point(&self.trip_counts, |point| self.run_iteration(m, point));
        }
        let mut parallel_counts = self.trip_counts.clone();
        let mut reduction_counts = self.trip_counts.clone();
        for (axis, &iterator) in self.op.iterators(m.ir()).iter().enumerate() {
            if iterator == IteratorType::Parallel {
                reduction_counts[axis] = 1;
            } else {
                parallel_counts[axis] = 1;
            }
        }
        m.run_in_parallel(&parallel_counts, |m, outer| {
            for_each_point(&reduction_counts, |inner| {
                let point: Shape = outer.iter().zip(inner).map(|(outer, inner)| outer + inner).collect();
                self.run_iteration(m, &point)
            })
        })
    }

    /// Whether an output is a buffer that shares its allocation with another operand.
    fn may_race(&self) -> bool {
        for output in &self.operands[self.input_count..] {
            let Datum::Shaped(output) = output else { continue };
            let is_alias = |operand: &&Datum| operand.view().is_ok_and(|view| view.shares_allocation(output));
            if output.storage() != Storage::Value && self.operands.iter().filter(is_alias).count() > 1 {
                return true;
            }
        }
        false
    }

    fn run_iteration(&self, m: &mut Machine, point: &[i64]) -> Result {
        let ir = m.ir();
        let body = self.op.body(ir);
        for (operand, &argument) in ir.arguments(body).iter().enumerate() {
            if !self.is_read[operand] {
                continue;
            }
            let bits = match &self.operands[operand] {
                Datum::Scalar(bits) => *bits,
                Datum::Shaped(view) => m.load(view, &apply_map(self.maps[operand], point)?)?,
            };
            m.set(argument, Datum::Scalar(bits))?;
        }
        m.loop_indices = Shape::from(point);
        let terminator = tenure_ir::with_stack(|| m.run_blocks(body))?;
        for (operand, &yielded) in (self.input_count..).zip(ir.operands(terminator)) {
            let output = self.operands[operand].view()?;
            m.store(output, &apply_map(self.maps[operand], point)?, m.bits(yielded)?)?;
        }
        Ok(())
    }
}

fn apply_map(map: &AffineMap, point: &[i64]) -> Result<Shape> {
    Ok(map.evaluate(point, &[]).ok_or(FaultKind::Undefined)?)
}
