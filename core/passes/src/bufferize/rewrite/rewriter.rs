//! The walk over the linear form that gives each op its buffers and has its model rewrite it.
//!
//! Where a bufferized op meets one that remains on tensors, a `to_tensor` or `to_buffer` materializes the value.

use rustc_hash::FxHashMap;
use tenure_bufferization::{AllocTensorOp, ToBufferOp, ToTensorOp};
use tenure_core::{Buffers, Session};
use tenure_ir::{
    Builder, Diagnostic, EntitySet, InsertPoint, Module, Op, Result, SecondaryMap, SymbolTables, Type, Value,
    ensure,
};
use tenure_memref::CastOp;

use super::copy_reasons::CopyTrigger;
use super::layouts::is_cast_compatible;
use super::type_inference::InferredTypes;
use crate::analysis::in_place::linear_ir::{
    IdRange, Inst, LinearFunction, OpRole, TensorOp, UseId, ValueId, ValueOrigin,
};
use crate::analysis::in_place::{AnalyzedFunction, BufferizationContext, Decision, InPlaceDecisions};
use crate::utils::buffer_builder::BufferBuilder;
use crate::utils::constant_phis::{PhiSelection, remove_block_phis, remove_region_phis};

pub(super) struct Rewriter<'a, 'r> {
    pub context: BufferizationContext<'a>,
    pub function: &'a LinearFunction,
    pub decisions: &'a InPlaceDecisions,
    pub types: &'a InferredTypes<'a>,
    pub buffer_builder: &'a BufferBuilder,
    pub session: &'a mut Session<'r>,
    pub symbols: &'a mut SymbolTables,
    pub current_op: Option<&'a TensorOp>,
    /// The current op's tensor results that still need a buffer, with their ids, in order.
    pub pending_results: Vec<(Value, ValueId)>,
    pub buffers: SecondaryMap<ValueId, Option<Value>>,
    /// The origin of each value, computed for the first remark that needs it.
    pub origins: Option<FxHashMap<Value, ValueOrigin>>,
    /// The values that ops on tensors use.
    used_as_tensor: EntitySet<ValueId>,
    /// The `to_tensor` of each of those that is bufferized.
    tensors: SecondaryMap<ValueId, Option<Value>>,
}

impl<'a, 'r> Rewriter<'a, 'r> {
    pub(super) fn new(
        context: BufferizationContext<'a>,
        analyzed: &'a AnalyzedFunction,
        types: &'a InferredTypes<'a>,
        buffer_builder: &'a BufferBuilder,
        session: &'a mut Session<'r>,
        symbols: &'a mut SymbolTables,
    ) -> Self {
        let function = &analyzed.function;
        let mut used_as_tensor = EntitySet::new();
        for op in function.ops.values().filter(|op| op.role == OpRole::RemainsOnTensors) {
            for use_id in op.uses.iter() {
                used_as_tensor.insert(function.uses[use_id].value);
            }
        }
        Rewriter {
            context,
            function,
            decisions: &analyzed.decisions,
            types,
            buffer_builder,
            session,
            symbols,
            current_op: None,
            pending_results: Vec::new(),
            buffers: tenure_ir::side_table(function.values.len()),
            origins: None,
            used_as_tensor,
            tensors: SecondaryMap::new(),
        }
    }

    pub(super) fn run(mut self, ir: &mut Module) -> Result {
        let function = self.function;
        for (region, forest) in &function.cfg_regions {
            if forest.nodes().len() < ir.blocks(*region).len() {
                ir.retain_blocks(*region, |index| forest.rank(index).is_some());
            }
        }
        for &id in &function.live_ins {
            if !function.values[id].remains_tensor {
                self.retype_argument(ir, id);
            }
        }
        let mut phi_results = None;
        for &inst in &function.insts {
            match inst {
                Inst::BeginOp(id) if self.decisions.dead_ops.contains(id) => {}
                Inst::EndOp(id) if self.decisions.dead_ops.contains(id) => ir.erase_op(function.ops[id].op),
                Inst::BeginOp(id) => self.rewrite_operands(ir, &function.ops[id])?,
                Inst::EndOp(id) => {
                    let op = &function.ops[id];
                    self.rewrite_op(ir, op, phi_results.take().unwrap_or(op.results))?;
                }
                Inst::Join(id) if function.joins[id].owner_start.is_some() => {
                    phi_results = Some(function.joins[id].values);
                }
                Inst::Join(id) => {
                    for phi in function.joins[id].values.iter() {
                        self.retype_argument(ir, phi);
                    }
                }
                _ => {}
            }
        }
        for &(region, _) in &function.cfg_regions {
            remove_block_phis(ir, region, PhiSelection::ConstantBuffers);
        }
        Ok(())
    }

    fn retype_argument(&mut self, ir: &mut Module, id: ValueId) {
        let Some(argument) = self.function.values[id].ir_value.expand() else { return };
        ir.set_type(argument, self.types.value_type(id));
        self.buffers[id] = Some(argument);
        self.materialize_tensor(&mut build_after_definition(ir, argument), id);
    }

    /// Builds a `to_tensor` of the buffer of `id`, if an op on tensors uses it.
    fn materialize_tensor(&mut self, b: &mut Builder, id: ValueId) {
        if self.used_as_tensor.contains(id)
            && self.tensors[id].is_none()
            && let Some(buffer) = self.buffers[id]
        {
            self.tensors[id] = Some(ToTensorOp::build(b, buffer, self.function.values[id].ty, false, false));
        }
    }

    /// The buffer of the value of `use_id`. A value that remains a tensor gets a `to_buffer` at its definition.
    fn get_or_materialize_buffer(&mut self, ir: &mut Module, use_id: UseId) -> Result<Value> {
        let function = self.function;
        let id = function.uses[use_id].value;
        if let Some(buffer) = self.buffers[id] {
            return Ok(buffer);
        }
        let value = &function.values[id];
        let tensor = value.ir_value.expand().unwrap_or(ir.used_value(function.uses[use_id].operand));
        let is_read_only = matches!(value.origin, ValueOrigin::ReadOnly | ValueOrigin::MayAlias(_))
            && !function.reads(id).any(|read| function.uses[read].is_parallel_insertion);
        let b = &mut build_after_definition(ir, tensor);
        let mut buffer = ToBufferOp::build(b, tensor, self.types.value_type(id), is_read_only);
        if self.decisions.is_copied_at_definition(id) {
            buffer = self.build_dense_buffer(b, buffer, Some(CopyTrigger::Definition(id)))?;
        }
        self.buffers[id] = Some(buffer);
        Ok(buffer)
    }

    /// The point before `op`, or before its outermost ancestor if that forbids insertion.
    fn find_insertion_point(&self, ir: &Module, op: Op) -> InsertPoint {
        let ancestors = ir.ancestors(op).take_while(|&parent| self.context.forbids_insertion(ir, parent));
        InsertPoint::Before(ancestors.last().unwrap_or(op))
    }

    /// Whether `op` is an in-place `to_buffer` of a value that remains a tensor, and so needs no change.
    fn is_final_materialization(&self, ir: &Module, op: &TensorOp) -> bool {
        ir.is::<ToBufferOp>(op.op)
            && op.uses.iter().all(|use_id| {
                let value = self.function.used_value(use_id);
                let is_redirected =
                    value.ir_value.expand() != Some(ir.used_value(self.function.uses[use_id].operand));
                value.remains_tensor && !is_redirected && self.decisions.uses[use_id] == Decision::InPlace
            })
    }

    fn rewrite_operands(&mut self, ir: &mut Module, op: &'a TensorOp) -> Result {
        let function = self.function;
        self.current_op = Some(op);
        if self.is_final_materialization(ir, op) {
            return Ok(());
        }
        let point = self.find_insertion_point(ir, op.op);
        let location = ir.location(op.op);
        for use_id in op.uses.iter() {
            let operand = if op.role == OpRole::RemainsOnTensors {
                self.build_tensor_operand(&mut ir.builder(point, location), use_id)?
            } else {
                let buffer = self.get_or_materialize_buffer(ir, use_id)?;
                self.build_buffer_operand(&mut ir.builder(point, location), op, use_id, buffer)?
            };
            ir.set_use(function.uses[use_id].operand, operand);
        }
        if op.role == OpRole::RemainsOnTensors {
            return Ok(());
        }
        for id in op.shared_outs.iter() {
            if let ValueOrigin::SharedOut(use_id) = function.values[id].origin
                && let Some(argument) = function.values[id].ir_value.expand()
            {
                self.buffers[id] = Some(ir.used_value(function.uses[use_id].operand));
                let point = ir.after_definition(argument);
                self.materialize_tensor(&mut ir.builder(point, location), id);
            }
        }
        Ok(())
    }

    /// The operand for an op that remains on tensors.
    fn build_tensor_operand(&mut self, b: &mut Builder, use_id: UseId) -> Result<Value> {
        let tensor_use = &self.function.uses[use_id];
        let tensor = self.tensors[tensor_use.value]
            .or(self.function.used_value(use_id).ir_value.expand())
            .unwrap_or(b.used_value(tensor_use.operand));
        let ty = b.ty(tensor);
        match self.decisions.uses[use_id] {
            Decision::InPlace => Ok(tensor),
            Decision::Allocate(_) if ty.has_static_shape(b.ctx()) => {
                Ok(AllocTensorOp::build(b, ty, &[], None))
            }
            _ => {
                ensure!(
                    b,
                    b.user(tensor_use.operand),
                    ty.as_tensor(b.ctx()).is_some(),
                    "operand #{} must be copied, but is not a ranked tensor",
                    b.use_position(tensor_use.operand)
                );
                Ok(AllocTensorOp::build_copy(b, tensor))
            }
        }
    }

    /// The operand for an op on buffers: `buffer`, copied if necessary, with the type that its receiver has.
    fn build_buffer_operand(
        &mut self,
        b: &mut Builder,
        op: &TensorOp,
        use_id: UseId,
        mut buffer: Value,
    ) -> Result<Value> {
        let is_read = self.function.uses[use_id].is_read;
        let receiver_type = self.find_receiver_type(b, op, use_id);
        let operand_type = self.types.operand_type(b.ctx(), use_id);
        let is_converted = self.types.converted_uses.contains(use_id);
        // Another thread may be writing elements that nothing reads, so a conversion must not copy them.
        let is_unread_mismatch =
            !is_read && receiver_type.is_some_and(|ty| !is_cast_compatible(b.ctx(), b.ty(buffer), ty));
        let decision = self.decisions.uses[use_id];
        let needs_buffer = decision != Decision::InPlace || is_converted || is_unread_mismatch;
        if needs_buffer && !self.types.elided_copies.contains(use_id) {
            let trigger = match decision {
                Decision::Copy(cause) => Some(CopyTrigger::Decision(use_id, cause)),
                Decision::InPlace if is_read => Some(CopyTrigger::Conversion(operand_type)),
                _ => None,
            };
            buffer = if operand_type.memory_space(b.ctx()) == b.ty(buffer).memory_space(b.ctx()) {
                self.build_dense_buffer(b, buffer, trigger)?
            } else {
                self.build_buffer_like(b, buffer, operand_type, trigger)?
            };
        }
        match receiver_type {
            Some(ty) => self.convert(b, buffer, ty),
            None => Ok(buffer),
        }
    }

    /// The type of the phi or the function argument that receives `use_id`, if there is one.
    fn find_receiver_type(&self, ir: &Module, op: &TensorOp, use_id: UseId) -> Option<Type> {
        let tensor_use = &self.function.uses[use_id];
        if tensor_use.is_forwarded {
            return tensor_use.aliasing_value.map(|phi| self.types.value_type(phi));
        }
        match op.role {
            OpRole::Call(Some(callee)) => {
                Some(ir.function_type(callee).inputs[ir.use_position(tensor_use.operand)])
            }
            OpRole::Call(None) => {
                let tensor_type = self.function.used_value(use_id).ty;
                Some(self.context.buffer_type(ir.ctx(), tensor_type, self.context.options.boundary_layout))
            }
            _ => None,
        }
    }

    /// Replaces `op`, whose operands and regions are already rewritten, and gives each of `results` a buffer.
    fn rewrite_op(&mut self, ir: &mut Module, tensor_op: &'a TensorOp, results: IdRange<ValueId>) -> Result {
        let function = self.function;
        let op = tensor_op.op;
        if matches!(tensor_op.role, OpRole::RemainsOnTensors | OpRole::Forwarding)
            || self.is_final_materialization(ir, tensor_op)
        {
            return Ok(());
        }
        self.current_op = Some(tensor_op);
        self.pending_results.clear();
        for id in results.iter() {
            self.pending_results.extend(function.values[id].ir_value.map(|result| (result, id)));
        }
        let def = ir.def(op);
        let location = ir.location(op);
        let point_after =
            ir.next_op(op).map(InsertPoint::Before).or(ir.parent_block(op).map(InsertPoint::End));

        if def.has_flow() {
            self.retype_phi_results(ir, op);
        }
        if let OpRole::Call(callee) = tensor_op.role {
            self.retype_call_results(&mut ir.after(op), op, callee)?;
        } else if let Some(to_tensor) = ir.cast::<ToTensorOp>(op)
            && let [(tensor, id)] = self.pending_results[..]
            && self.used_as_tensor.contains(id)
            && !self.decisions.is_copied_at_definition(id)
        {
            self.buffers[id] = Some(to_tensor.buffer(ir));
            self.tensors[id] = Some(tensor);
        } else if let Some(model) = self.context.models.get(ir, op) {
            model.rewrite(&mut ir.before(op), op, self)?;
        }

        let Some(point_after) = point_after else { return Ok(()) };
        let b = &mut ir.builder(point_after, location);
        for (index, id) in results.iter().enumerate() {
            let Some(buffer) = self.buffers[id] else {
                let message = format!(
                    "the BufferizableOpInterface model of '{}' did not replace tensor result #{index}; \
                     call `replace` in `rewrite`",
                    def.name
                );
                return Err(Diagnostic::error(location, message));
            };
            if self.decisions.is_copied_at_definition(id) {
                let trigger = function.values[id].has_live_contents.then_some(CopyTrigger::Definition(id));
                self.buffers[id] = Some(self.build_dense_buffer(b, buffer, trigger)?);
            }
            self.materialize_tensor(b, id);
        }
        Ok(())
    }

    /// Retypes the results of an op with region flow, and removes the buffers that it only passes through.
    fn retype_phi_results(&mut self, ir: &mut Module, op: Op) {
        let mut result_indices = Vec::new();
        for &(result, id) in &self.pending_results {
            ir.set_type(result, self.types.value_type(id));
            result_indices.push(ir.position(result));
        }
        let replacements = remove_region_phis(ir, op, PhiSelection::ConstantBuffers).result_replacements;
        for ((result, id), index) in self.pending_results.drain(..).zip(result_indices) {
            self.buffers[id] = Some(replacements[index].unwrap_or(result));
        }
    }

    fn retype_call_results(&mut self, b: &mut Builder, call: Op, callee: Option<Op>) -> Result {
        for (result, id) in std::mem::take(&mut self.pending_results) {
            let ty = self.types.value_type(id);
            let declared_type =
                callee.map_or(ty, |callee| b.function_type(callee).results[b.position(result)]);
            b.set_type(result, declared_type);
            let mut buffer = result;
            // Using the operand keeps the two the same memory, even if deallocation makes the callee return a clone.
            if let ValueOrigin::Same(use_id) = self.function.values[id].origin
                && self.types.forwarded_results.contains(id)
            {
                buffer = b.operand(call, b.use_position(self.function.uses[use_id].operand));
                if let Some(source) = CastOp::source_of(b, buffer)
                    && b.ty(source) == ty
                {
                    buffer = source;
                }
            }
            self.buffers[id] = Some(self.convert(b, buffer, ty)?);
        }
        Ok(())
    }
}

fn build_after_definition<'m, 'c>(ir: &'m mut Module<'c>, value: Value) -> Builder<'m, 'c> {
    let point = ir.after_definition(value);
    let location = ir.value_location(value);
    ir.builder(point, location)
}
