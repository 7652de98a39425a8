//! Writes a plan into the IR: the flags that vary at run time, then the frees and the copies at returns.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use smallvec::SmallVec;
use tenure_arith::{AndIOp, OrIOp, SelectOp, XOrIOp};
use tenure_bufferization::CloneOp;
use tenure_bufferization::attribute_names::MANUAL_DEALLOCATION;
use tenure_core::{DEFAULT_HEAP, Session};
use tenure_ir::{
    Builder, Diagnostic, IdMap, InsertPoint, Location, Module, Op, Result, Type, Types, Value, Values,
    side_table,
};
use tenure_memref::{ExtractStridedMetadataOp, has_identity_layout};
use tenure_scf::IfOp;

use super::Options;
use super::constants::ConstantCache;
use super::flags::{Flag, FlagExpr, Flags, PhiTarget};
use super::managed_buffers::ManagedBuffers;
use super::ownership::{CriticalEdge, Free, Plan, ReturnCopy};
use crate::analysis::alias::{Buffer, Origins};
use crate::bufferize::remarks::{Reason, build_copy_remark};
use crate::lowering::build_same_address;
use crate::utils::buffer_builder::BufferBuilder;

pub(super) fn emit_plan(
    ir: &mut Module,
    session: &mut Session,
    buffers: &BufferBuilder,
    options: Options,
    managed: &ManagedBuffers,
    mut plan: Plan,
) -> Result {
    let mut emitter = Emitter {
        buffers,
        options,
        managed,
        simplified: std::mem::take(&mut plan.simplified),
        values: side_table(plan.flags.expressions.len()),
        constants: ConstantCache::default(),
    };
    let needed = emitter.find_needed_flags(&plan);
    emitter.check_plan(ir, &plan, &needed)?;
    emitter.emit_flags(ir, &plan.flags, &needed);
    emitter.emit_phi_operands(ir, &plan.flags, &needed);
    for edge in &plan.critical_edges {
        let frees = &mut plan.frees[edge.frees.clone()];
        if frees.iter().any(|free| emitter.simplified[free.flag] != Flag::FALSE) {
            let jump = split_edge(ir, edge)?;
            for free in frees {
                free.site.point = InsertPoint::Before(jump);
            }
        }
    }
    plan.frees.retain(|free| emitter.simplified[free.flag] != Flag::FALSE);
    session.count("num-buffer-dealloc", plan.frees.len() + managed.deferred_frees.len());

    // Buffers that are dead before a return are freed before its copies are allocated, which lowers the peak.
    for free in plan.frees.iter().filter(|free| !free.follows_copies) {
        emitter.emit_free(ir, free);
    }
    for copy in &plan.return_copies {
        let returned = ir.operand(copy.op, copy.index);
        if let Some(copy_op) = emitter.emit_return_copy(ir, copy)?
            && session.explain
        {
            session.copies.push((copy_op, build_copy_remark(ir, copy.op, returned, Reason::Returned)));
        }
    }
    for free in plan.frees.iter().filter(|free| free.follows_copies) {
        emitter.emit_free(ir, free);
    }
    emitter.emit_returned_flags(ir, &plan.returned_flags);
    emitter.emit_deferred_frees(ir);
    for (free, _) in managed.replaced_frees() {
        if !ir.is_erased(free) {
            ir.erase_op(free);
        }
    }
    Ok(())
}

struct Emitter<'a> {
    buffers: &'a BufferBuilder,
    options: Options,
    managed: &'a ManagedBuffers<'a>,
    simplified: PrimaryMap<Flag, Flag>,
    /// The emitted value of each flag that is not constant.
    values: SecondaryMap<Flag, Option<Value>>,
    constants: ConstantCache,
}

impl Emitter<'_> {
    /// The flags on which the frees, the copies and the returns depend, in the order in which they were planned.
    fn find_needed_flags(&self, plan: &Plan) -> Vec<Flag> {
        let mut worklist = Vec::from_iter(plan.frees.iter().map(|free| free.flag));
        worklist.extend(plan.return_copies.iter().map(|copy| copy.unless));
        worklist.extend(plan.returned_flags.iter().map(|&(_, flag)| flag));
        let mut needed = EntitySet::new();
        while let Some(flag) = worklist.pop().map(|flag| self.simplified[flag]) {
            if needed.insert(flag) {
                worklist.extend(plan.flags.inputs(flag));
                if let FlagExpr::Phi { results, .. } = &plan.flags.expressions[flag] {
                    worklist.extend_from_slice(results);
                }
            }
        }
        needed.iter().collect()
    }

    /// Rejects a plan whose assumptions do not hold once its flags are simplified.
    fn check_plan(&self, ir: &Module, plan: &Plan, needed: &[Flag]) -> Result {
        for &(terminator, flag) in &plan.unforwardable_operands {
            if self.simplified[flag] != Flag::FALSE {
                let message = format!(
                    "uses a heap buffer that its block owns, but does not forward ownership; declare `flow` on the parent \
                     op or `branch` on the terminator, or mark the allocation with '{MANUAL_DEALLOCATION}'"
                );
                return Err(ir.error(terminator, message));
            }
        }
        for &(value, comparison) in &plan.shifted_comparisons {
            if needed.binary_search(&comparison).is_ok() {
                let message = format!(
                    "cannot compare addresses to decide ownership: this value may be a 'memref.view' with a non-zero \
                     byte offset; mark its allocation with '{MANUAL_DEALLOCATION}' and free it in the program"
                );
                return Err(Diagnostic::error(ir.value_location(value), message));
            }
        }
        Ok(())
    }

    fn get_value(&mut self, b: &mut Builder, flag: Flag) -> Value {
        let flag = self.simplified[flag];
        self.values[flag].unwrap_or_else(|| self.constants.get_constant(b, flag == Flag::TRUE))
    }

    fn emit_flags(&mut self, ir: &mut Module, flags: &Flags, needed: &[Flag]) {
        for &flag in needed {
            self.values[flag] = Some(match flags.expressions[flag] {
                FlagExpr::Constant(_) | FlagExpr::Phi { .. } => continue,
                FlagExpr::Value(value) => value,
                FlagExpr::PhiResult(_, PhiTarget::Results(op)) => ir.add_result(op, Type::I1),
                FlagExpr::PhiResult(_, PhiTarget::Block(block)) => {
                    let location = ir.block_owner(block).map_or(Location::UNKNOWN, |op| ir.location(op));
                    ir.add_argument(block, Type::I1, location)
                }
                FlagExpr::SameAddress(first, second, site) => {
                    build_same_address(&mut ir.builder(site.point, site.location), first, second)
                }
                FlagExpr::Select(operands, site) => {
                    self.emit_select(&mut ir.builder(site.point, site.location), operands)
                }
            });
        }
    }

    fn emit_select(&mut self, b: &mut Builder, operands: [Flag; 3]) -> Value {
        let [condition, on_true, on_false] = operands.map(|operand| self.simplified[operand]);
        let condition = self.get_value(b, condition);
        match (on_true, on_false) {
            (Flag::FALSE, Flag::TRUE) => {
                let all_ones = self.get_value(b, Flag::TRUE);
                XOrIOp::build(b, condition, all_ones)
            }
            (Flag::TRUE, other) => {
                let other = self.get_value(b, other);
                OrIOp::build(b, condition, other)
            }
            (other, Flag::FALSE) => {
                let other = self.get_value(b, other);
                AndIOp::build(b, condition, other)
            }
            _ => {
                let on_true = self.get_value(b, on_true);
                let on_false = self.get_value(b, on_false);
                SelectOp::build(b, condition, on_true, on_false)
            }
        }
    }

    /// Passes the incoming flags of the needed phis. Each op gets all its new operands at once.
    fn emit_phi_operands(&mut self, ir: &mut Module, flags: &Flags, needed: &[Flag]) {
        let mut operands = Vec::new();
        for &phi in needed {
            let FlagExpr::Phi { incoming, .. } = &flags.expressions[phi] else { continue };
            for &(predecessor, flag) in incoming {
                operands.push((predecessor, self.get_value(&mut ir.before(predecessor.op), flag)));
            }
        }
        operands.sort_by_key(|(predecessor, _)| predecessor.op);
        for operands in operands.chunk_by(|one, other| one.0.op == other.0.op) {
            let op = operands[0].0.op;
            let Some(ranges) = ir.forwarded(op) else {
                ir.append_operands(op, &operands.iter().map(|&(_, value)| value).collect::<Values>());
                continue;
            };
            let mut lists =
                Vec::from_iter(ranges.into_iter().map(|range| Values::from(&ir.operands(op)[range])));
            for &(predecessor, value) in operands {
                lists[predecessor.successor.unwrap_or_default() as usize].push(value);
            }
            ir.set_forwarded(op, &lists);
        }
    }

    fn emit_returned_flags(&mut self, ir: &mut Module, returned_flags: &[(Op, Flag)]) {
        let mut operands = IdMap::<Op, Values>::default();
        for &(op, flag) in returned_flags {
            operands.get_or_insert_with(op, Values::new).push(self.get_value(&mut ir.before(op), flag));
        }
        for (op, flags) in operands.iter() {
            ir.append_operands(op, flags);
        }
    }

    /// Returns the op that copies, if one is needed.
    fn emit_return_copy(&mut self, ir: &mut Module, copy: &ReturnCopy) -> Result<Option<Op>> {
        let buffer = ir.operand(copy.op, copy.index);
        let b = &mut ir.before(copy.op);
        let mut copy_op = Ok(None);
        let buffers = self.buffers;
        let keep_clones = self.options.keep_clones;
        let mut build_copy = |b: &mut Builder| {
            if keep_clones {
                let clone = CloneOp::build(b, buffer);
                copy_op = Ok(b.defining_op(clone));
                return clone;
            }
            let cloned = buffers.clone_buffer(b, buffer, b.ty(buffer));
            let clone = cloned.as_ref().map_or(buffer, |&(clone, _)| clone);
            copy_op = cloned.map(|(_, op)| Some(op));
            clone
        };
        let owned = match self.simplified[copy.unless] {
            Flag::TRUE => return Ok(None),
            Flag::FALSE => build_copy(b),
            flag => {
                let condition = self.get_value(b, flag);
                let choice = IfOp::build(
                    b,
                    condition,
                    |_| SmallVec::from([buffer]),
                    |b| SmallVec::from([build_copy(b)]),
                );
                b.result(choice.into(), 0)
            }
        };
        b.set_operand(copy.op, copy.index, owned);
        copy_op
    }

    fn emit_free(&self, ir: &mut Module, free: &Free) {
        let aliases = &self.managed.aliases;
        let b = &mut ir.builder(free.site.point, free.site.location);
        let build_free = |b: &mut Builder| self.build_free(b, free.buffer, aliases.value(free.buffer));
        match self.values[self.simplified[free.flag]] {
            Some(condition) => _ = IfOp::build_then(b, condition, build_free),
            None => build_free(b),
        }
        for &member in self.managed.free_group(free.buffer).unwrap_or_default() {
            self.build_free(b, member, aliases.value(member));
        }
    }

    fn emit_deferred_frees(&mut self, ir: &mut Module) {
        let mut constants = std::mem::take(&mut self.constants);
        for deferred in &self.managed.deferred_frees {
            let allocation = self.managed.aliases.value(deferred.allocation);
            deferred.emit(ir, &mut constants, allocation, |b, value| {
                self.build_free(b, deferred.allocation, value)
            });
        }
    }

    /// Frees the allocation of which `value`, the run-time value of `buffer`, is all or part.
    fn build_free(&self, b: &mut Builder, buffer: Buffer, mut value: Value) {
        let ctx = b.ctx();
        let ty = b.ty(value);
        let allocator = self.managed.allocator(buffer);
        let is_allocation = self.managed.aliases.own_origins(buffer) == Origins::HEAP && allocator.is_some();
        if !is_allocation && !has_identity_layout(ctx, ty) && ty.strides_and_offset(ctx).is_some() {
            value = ExtractStridedMetadataOp::build(b, value).base_buffer(b);
        }
        match allocator {
            Some(allocator) if allocator.heap() != DEFAULT_HEAP || self.options.free.is_none() => {
                allocator.free(b, value)
            }
            _ => self.buffers.free(b, value),
        }
    }
}

/// Redirects `edge` through a new block with the same arguments as its target, and returns that block's terminator.
fn split_edge(ir: &mut Module, edge: &CriticalEdge) -> Result<Op> {
    let error = |ir: &Module| {
        ir.error(
            edge.branch,
            "needs a free on one of its edges, but has no BufferDeallocationOpInterface to split it with",
        )
    };
    let Some((jump, region)) = edge.jump.zip(ir.parent_region(edge.branch)) else { return Err(error(ir)) };
    let target = ir.successors(edge.branch)[edge.successor];
    let location = ir.location(edge.branch);
    let types: Types = ir.types(ir.arguments(target)).collect();
    let block = ir.create_block(&types, location);
    ir.append_block(region, block);
    ir.set_successor(edge.branch, edge.successor, block);
    let arguments = Values::from(ir.arguments(block));
    jump(&mut ir.builder(InsertPoint::End(block), location), target, &arguments);
    ir.last_op(block).ok_or_else(|| error(ir))
}
