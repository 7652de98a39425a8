//! Ops that start asynchronous work or wait for it: `gpu` ops with tokens, DMA, and `async.execute`.

use tenure::dialects::gpu::{LaunchOp, MemcpyOp, MemsetOp, WaitOp};
use tenure::dialects::memref::{DmaStartOp, DmaWaitOp};
use tenure_core::RegistryBuilder;
use tenure_ir::{Op, Shape, Value};

use super::add_model;
use super::scf::run_selected_region;
use crate::{Datum, EvaluableOpInterface, FaultKind, Machine, Result, View, require};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, |m, op: WaitOp| schedule_op(m, op.0, op.dependencies(m.ir()), |_, _| Ok(())));
    add_model(registry, |m, op: MemcpyOp| schedule_op(m, op.0, op.dependencies(m.ir()), run_memcpy));
    add_model(registry, |m, op: MemsetOp| schedule_op(m, op.0, op.dependencies(m.ir()), run_memset));
    add_model(registry, |m, op: LaunchOp| schedule_op(m, op.0, op.dependencies(m.ir()), run_kernel));
    add_model(registry, evaluate_dma_start);
    add_model(registry, evaluate_dma_wait);
    // The `async` dialect is unregistered, so its ops are matched by name.
    registry.add_named::<dyn EvaluableOpInterface>("async.execute", Box::new(evaluate_execute));
    registry.add_named::<dyn EvaluableOpInterface>("async.await", Box::new(evaluate_await));
    registry.add_named::<dyn EvaluableOpInterface>("async.yield", Box::new(evaluate_yield));
}

/// Starts a task for `op`. The op's result is its token; an op without a result waits for the task.
fn schedule_op(
    m: &mut Machine,
    op: Op,
    dependencies: &[Value],
    run: fn(&mut Machine, Op) -> Result,
) -> Result {
    let dependencies = dependencies.iter().map(|&token| m.bits(token)).collect::<Result<_>>()?;
    let token = m.start_task(op, dependencies, run);
    match *m.ir().results(op) {
        [] => m.wait_for_task(token),
        [result] => m.set(result, Datum::Scalar(token)),
        _ => Err(FaultKind::Unsupported.into()),
    }
}

fn evaluate_execute(m: &mut Machine, op: Op) -> Result {
    schedule_op(m, op, m.ir().operands(op), |m, op| run_selected_region(m, op, 0))
}

fn evaluate_await(m: &mut Machine, op: Op) -> Result {
    m.wait_for_task(m.bits(m.ir().operand(op, 0))?)
}

fn evaluate_yield(m: &mut Machine, op: Op) -> Result {
    require(m.ir().operands(op).is_empty(), FaultKind::Unsupported)
}

fn run_memcpy(m: &mut Machine, op: Op) -> Result {
    let source = m.view(MemcpyOp(op).src(m.ir()))?;
    let target = m.view(MemcpyOp(op).dst(m.ir()))?;
    m.copy(&source, &target)
}

fn run_memset(m: &mut Machine, op: Op) -> Result {
    let target = m.view(MemsetOp(op).dst(m.ir()))?;
    m.fill(&target, m.bits(MemsetOp(op).value(m.ir()))?)
}

/// Runs the body of a `gpu.launch`. Its arguments are the block ids, the thread ids, and then the sizes of both.
fn run_kernel(m: &mut Machine, op: Op) -> Result {
    const SIZE_COUNT: usize = 6;
    let ir = m.ir();
    let first_size = LaunchOp(op).dependencies(ir).len();
    let sizes = m.indices(&ir.operands(op)[first_size..first_size + SIZE_COUNT])?;
    let body = ir.entry_block(ir.regions(op)[0]).ok_or(FaultKind::Unsupported)?;
    m.run_in_parallel(&sizes, |m, ids| {
        let arguments = ids.iter().chain(&sizes).map(|&index| index.into());
        m.with_allocation_scope(|m| m.run_region(body, arguments))?;
        Ok(())
    })
}

/// A memref operand of a DMA op, with the indices that follow it.
struct IndexedBuffer {
    buffer: View,
    point: Shape,
}

impl IndexedBuffer {
    /// Removes a memref and its indices from the front of `operands`.
    fn take_from(m: &Machine, operands: &mut &[Value]) -> Result<Self> {
        let buffer = View::clone(&*m.view(operands[0])?);
        let end = 1 + buffer.sizes.len();
        let point = m.indices(&operands[1..end])?;
        *operands = &operands[end..];
        Ok(Self { buffer, point })
    }

    fn compute_address(&self) -> Result<usize> {
        Ok(self.buffer.allocation.address + self.buffer.locate_element(&self.point)?.start)
    }

    /// Returns the `count` consecutive elements in memory that start at the indexed element.
    fn take_elements(&self, count: i64) -> Result<View> {
        let start = self.buffer.locate_element(&self.point)?.start;
        Ok(View::new(self.buffer.allocation.clone(), start, self.buffer.format, &[count]))
    }
}

/// The operands of a `memref.dma_start` without strides.
struct DmaTransfer {
    source: View,
    target: View,
    tag: IndexedBuffer,
}

impl DmaTransfer {
    fn from_op(m: &Machine, op: Op) -> Result<Self> {
        let mut operands = m.ir().operands(op);
        let source = IndexedBuffer::take_from(m, &mut operands)?;
        let target = IndexedBuffer::take_from(m, &mut operands)?;
        let count = m.integer(operands[0])?;
        operands = &operands[1..];
        let tag = IndexedBuffer::take_from(m, &mut operands)?;
        require(operands.is_empty(), FaultKind::Unsupported)?;
        Ok(Self { source: source.take_elements(count)?, target: target.take_elements(count)?, tag })
    }
}

fn evaluate_dma_start(m: &mut Machine, DmaStartOp(op): DmaStartOp) -> Result {
    let tag_address = DmaTransfer::from_op(m, op)?.tag.compute_address()?;
    let token = m.start_task(op, Vec::new(), |m, op| {
        let DmaTransfer { source, target, tag } = DmaTransfer::from_op(m, op)?;
        m.copy(&source, &target)?;
        m.store(&tag.buffer, &tag.point, 0)
    });
    m.dma_tokens.insert(tag_address, token);
    Ok(())
}

fn evaluate_dma_wait(m: &mut Machine, DmaWaitOp(op): DmaWaitOp) -> Result {
    let tag = IndexedBuffer::take_from(m, &mut m.ir().operands(op))?;
    let token = m.dma_tokens.remove(&tag.compute_address()?).ok_or(FaultKind::Undefined)?;
    m.wait_for_task(token)
}
