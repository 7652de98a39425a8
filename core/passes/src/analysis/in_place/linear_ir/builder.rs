//! Translating ops to the linear form, from their models' facts and their callees' summaries.

use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_bufferization::attribute_names::WRITABLE;
use tenure_core::{BufferizableOpInterface, ControlFlow, Facts, Origin, Registry, Usage};
use tenure_ir::function::Side;
use tenure_ir::{
    Diagnostic, Module, Op, Result, SecondaryMap, SubtreeSummary, SymbolTables, Traits, Type, Use, Value,
    ensure,
};

use super::memory_effects::LatestLoads;
use super::shared_outs::SharedOutUse;
use super::{
    IdRange, Inst, LinearFunction, MayAliasSet, OpId, OpRole, ProgramPoint, TensorOp, TensorUse, TensorValue,
    UseId, ValueId, ValueOrigin,
};
use crate::analysis::cfg::LoopForest;
use crate::analysis::in_place::context::{BufferizationContext, OpAction, is_within_terminator};
use crate::analysis::in_place::function_summary::{FunctionSummary, TensorSummaries};
use crate::analysis::in_place::memory_region::MemoryRegions;

const RELEVANT_CONTENTS: SubtreeSummary =
    SubtreeSummary::TENSORS.union(SubtreeSummary::CALLS).union(SubtreeSummary::SYMBOLS);

pub(in crate::analysis::in_place) struct LinearFunctionBuilder<'a, 'c> {
    pub(super) ir: &'a Module<'c>,
    pub(super) context: BufferizationContext<'a>,
    pub symbols: SymbolTables,
    pub summaries: TensorSummaries,
    pub(super) function: LinearFunction,
    /// The id of each tensor. An entry is stale unless the current function maps the id back to the value.
    value_ids: SecondaryMap<Value, PackedOption<ValueId>>,
    /// The facts of the current op.
    pub(super) facts: Facts,
    /// The id of each tensor operand of the current op.
    operand_uses: Vec<Option<UseId>>,
    /// The loop forest of each region flow graph seen so far, by its edges and node count.
    pub(super) region_forests: FxHashMap<SmallVec<(usize, usize), 4>, Arc<LoopForest>>,
    pub(super) shared_out_uses: FxHashMap<Use, SharedOutUse>,
    pub(super) regions: MemoryRegions<'a>,
    /// An op of the current function that involves none of these has no instructions.
    pub(super) relevant_contents: SubtreeSummary,
    pub(super) latest_loads: LatestLoads,
    /// The start of the innermost asynchronous region around the current op.
    pub(super) asynchronous_region_start: Option<ProgramPoint>,
}

impl<'a, 'c> LinearFunctionBuilder<'a, 'c> {
    pub(in crate::analysis::in_place) fn new(ir: &'a Module<'c>, context: BufferizationContext<'a>) -> Self {
        LinearFunctionBuilder {
            ir,
            context,
            symbols: SymbolTables::default(),
            summaries: TensorSummaries::default(),
            function: LinearFunction::new(ir.root()),
            value_ids: tenure_ir::side_table(ir.value_capacity()),
            facts: Facts::default(),
            operand_uses: Vec::new(),
            region_forests: FxHashMap::default(),
            shared_out_uses: FxHashMap::default(),
            regions: MemoryRegions::new(ir.ctx(), context.registry),
            relevant_contents: RELEVANT_CONTENTS,
            latest_loads: LatestLoads::default(),
            asynchronous_region_start: None,
        }
    }

    /// Builds the linear form of `owner`, without the functions that are nested in it.
    pub(in crate::analysis::in_place) fn build(&mut self, owner: Op) -> Result<LinearFunction> {
        self.function.owner = owner;
        self.relevant_contents = RELEVANT_CONTENTS;
        self.latest_loads = LatestLoads::default();
        self.function.insts.push(Inst::Start);
        let action = self.context.select_action(self.ir, owner);
        if self.ir.has_any_trait(owner, Traits::FUNCTION) {
            self.visit_function(owner, action)?;
        } else {
            self.visit_op(owner, action)?;
        }
        let mut function = std::mem::replace(&mut self.function, LinearFunction::new(owner));
        function.compute_demand();
        function.shrink_to_fit();
        Ok(function)
    }

    fn visit_function(&mut self, function: Op, action: OpAction<'a>) -> Result {
        let ir = self.ir;
        let Some(entry) = ir.function_entry(function) else {
            if action.takes_buffers() {
                self.summaries.insert(function, FunctionSummary::from_declaration(ir, function));
            }
            return Ok(());
        };
        let body = ir.regions(function)[0];
        if !action.takes_buffers() {
            return self.visit_region(body, OpAction::Exclude, &[]);
        }
        let is_protected = self.context.options.protect_public_arguments && ir.is_public(function);
        for (index, &argument) in ir.arguments(entry).iter().enumerate() {
            if self.is_tensor(argument) {
                let attribute = ir.signature_attribute(function, Side::Arguments, index, WRITABLE);
                let is_writable = attribute.and_then(|flag| flag.as_bool(ir.ctx())).unwrap_or(!is_protected);
                let id = self.define_value(argument, ValueOrigin::Argument { is_writable }, false)?;
                self.function.values[id].defined_at = 0;
                self.function.live_ins.push(id);
            }
        }
        let first_result = self.function.values.next_key();
        for (index, &ty) in ir.function_type(function).results.iter().enumerate() {
            if self.context.is_tensor(ir.ctx(), ty) {
                self.function.values.push(TensorValue::new(None, ty, ValueOrigin::Phi, 0, false));
                self.function.result_indices.push(index);
            }
        }
        let exit = self.create_join(first_result, false);
        self.function.exit = Some(exit);
        self.visit_region(body, OpAction::Forward, &[(0, exit)])?;
        self.append_join(exit, Some(0));
        Ok(())
    }

    /// Appends the instructions of an op that is not a plain terminator.
    pub(super) fn visit_op(&mut self, op: Op, action: OpAction<'a>) -> Result {
        let start = self.next_point();
        let flow = self.ir.flow(op);
        let has_phi_results = flow.is_some() && action.takes_buffers();
        let id = self.begin_op(op, action, has_phi_results)?;
        if flow.is_some() && !self.ir.regions(op).is_empty()
            || self.ir.regions_may_contain(op, self.relevant_contents)
        {
            tenure_ir::with_stack(|| match flow {
                Some(edges) => self.visit_region_flow(op, &edges, action, id, start),
                None => self.visit_opaque_regions(op, action, id),
            })?;
        }
        self.end_op(id);
        Ok(())
    }

    /// Appends `BeginOp` and defines the results of `op`, if it concerns tensors.
    pub(super) fn begin_op(
        &mut self,
        op: Op,
        action: OpAction<'a>,
        has_phi_results: bool,
    ) -> Result<Option<OpId>> {
        if !self.concerns_tensors(op) {
            self.append_memory_write(op);
            return Ok(None);
        }
        let (role, summary) = self.describe_op(op, action)?;
        let remains_tensor = role == OpRole::RemainsOnTensors;
        let store_target = self.append_clobbers(op, role, summary.as_ref());
        let uses = self.add_uses(op);
        let first_result = self.function.values.next_key();
        if let Some(summary) = &summary {
            self.define_summarized_results(op, summary, remains_tensor)?;
        } else if !has_phi_results {
            self.define_described_results(op, remains_tensor)?;
        }
        let results = IdRange { start: first_result, end: self.function.values.next_key() };
        let shared_outs = self.define_shared_outs(op, uses, remains_tensor)?;
        let id = self.function.ops.push(TensorOp { op, role, uses, results, shared_outs, store_target });
        self.function.insts.push(Inst::BeginOp(id));
        Ok(Some(id))
    }

    pub(super) fn end_op(&mut self, id: Option<OpId>) {
        if let Some(id) = id {
            self.function.insts.push(Inst::EndOp(id));
        }
    }

    #[inline]
    pub(super) fn concerns_tensors(&self, op: Op) -> bool {
        let ir = self.ir;
        if self.has_tensor_values(op) || ir.has_any_trait(op, Traits::CALL) {
            return true;
        }
        ir.has_any_trait(op, Traits::SYMBOL)
            && self.context.models.get(ir, op).is_some_and(|model| model.holds_tensor(ir, op))
    }

    fn has_tensor_values(&self, op: Op) -> bool {
        self.ir.operands(op).iter().chain(self.ir.results(op)).any(|&value| self.is_tensor(value))
    }

    /// Sets `self.facts` for `op`. Returns its role, and a summary if that describes the results instead.
    fn describe_op(&mut self, op: Op, action: OpAction<'a>) -> Result<(OpRole, Option<FunctionSummary>)> {
        let ir = self.ir;
        let model: &dyn BufferizableOpInterface = match action {
            OpAction::Bufferize(model) => model,
            _ => &ControlFlow,
        };
        self.facts.collect(model, ir, op);
        if let Some(index) = self.facts.invalid_index() {
            return Err(ir.error(op, format_args!("has no {index}, which its bufferization model refers to")));
        }
        let (role, summary) = match action {
            OpAction::Bufferize(_) if ir.has_any_trait(op, Traits::CALL) => self.summarize_call(op),
            OpAction::Bufferize(_) if self.facts.stays_on_tensors => {
                return Ok((OpRole::RemainsOnTensors, None));
            }
            OpAction::Bufferize(_) => return Ok((OpRole::Rewritten, None)),
            OpAction::Forward => return Ok((OpRole::Forwarding, None)),
            OpAction::Unknown if !self.context.options.allow_unknown_ops && self.has_tensor_values(op) => {
                return Err(build_missing_model_error(ir, self.context.registry, op));
            }
            OpAction::Unknown | OpAction::Exclude => (OpRole::RemainsOnTensors, self.summarize_opaque_op(op)),
        };
        for (access, &usage) in self.facts.operands.iter_mut().zip(&summary.arguments) {
            access.usage = usage;
        }
        Ok((role, Some(summary)))
    }

    fn summarize_call(&mut self, call: Op) -> (OpRole, FunctionSummary) {
        let ir = self.ir;
        let opaque = |usage| FunctionSummary::opaque(usage, ir.operands(call).len(), ir.results(call).len());
        let Some(callee) = self.symbols.callee(ir, call) else {
            return (OpRole::Call(None), opaque(Usage::READS | Usage::WRITES));
        };
        match self.summaries.get(callee) {
            Some(summary) => (OpRole::Call(Some(callee)), summary.clone()),
            None => (OpRole::RemainsOnTensors, opaque(Usage::READS)),
        }
    }

    /// What an op that is not bufferized passes to its regions or its successors is not tracked, and so escapes.
    fn summarize_opaque_op(&self, op: Op) -> FunctionSummary {
        let ir = self.ir;
        let is_return = ir.successors(op).is_empty() && ir.parent_op(op) == Some(self.function.owner);
        let may_forward = !ir.regions(op).is_empty() || (ir.next_op(op).is_none() && !is_return);
        let usage = if may_forward { Usage::READS | Usage::ESCAPES } else { Usage::READS };
        FunctionSummary::opaque(usage, ir.operands(op).len(), ir.results(op).len())
    }

    fn add_uses(&mut self, op: Op) -> IdRange<UseId> {
        let start = self.function.uses.next_key();
        self.operand_uses.clear();
        for (index, &value) in self.ir.operands(op).iter().enumerate() {
            let id = if self.is_tensor(value) { Some(self.add_use(op, index, value)) } else { None };
            self.operand_uses.push(id);
        }
        for (access, &write) in self.facts.operands.iter().zip(&self.operand_uses) {
            if let Some(source_index) = access.source
                && let Some(write) = write
                && let Some(source) = self.operand_use(source_index as usize)
            {
                self.function.copies.push((write, source));
            }
        }
        IdRange { start, end: self.function.uses.next_key() }
    }

    fn add_use(&mut self, op: Op, index: usize, mut value: Value) -> UseId {
        let ir = self.ir;
        let operand = ir.operand_use(op, index);
        let usage = self.facts.operands[index].usage;
        // If the parallel op is not bufferized, only the terminator around an insertion identifies it.
        let mut is_parallel_insertion =
            usage.contains(Usage::WRITES) && ir.results(op).is_empty() && is_within_terminator(ir, op);
        if !self.shared_out_uses.is_empty() {
            match self.shared_out_uses.remove(&operand) {
                Some(SharedOutUse::Insertion) => is_parallel_insertion = true,
                Some(SharedOutUse::Redirected(initial_value)) => value = initial_value,
                None => {}
            }
        }
        let value = self.get_or_add_live_in(value);
        let id = self.function.uses.next_key();
        if usage.contains(Usage::MUST_BE_IN_PLACE) {
            self.function.required_writes.push(id);
        }
        if let Some(memory_space) = self.facts.operands[index].memory_space {
            self.function.required_memory_spaces.push((id, memory_space));
        }
        let defined_at = self.function.values[value].defined_at;
        self.function.uses.push(TensorUse {
            operand,
            value,
            point: self.next_point(),
            usage,
            aliasing_value: None.into(),
            is_forwarded: false,
            is_parallel_insertion,
            is_deferred: self.asynchronous_region_start.is_some_and(|start| defined_at < start),
            is_read: false,
        })
    }

    /// The id of the current op's operand `index`, if that is a tensor.
    fn operand_use(&self, index: usize) -> Option<UseId> {
        *self.operand_uses.get(index)?
    }

    fn define_described_results(&mut self, op: Op, remains_tensor: bool) -> Result {
        for (index, &result) in self.ir.results(op).iter().enumerate() {
            if !self.is_tensor(result) {
                continue;
            }
            if let Some(view) = self.facts.viewed_memref
                && let Some(&memref) = self.ir.operands(op).get(view.operand)
            {
                let is_writable = self.facts.results[index] == Origin::Fresh;
                let origin = ValueOrigin::Memref { memref, is_writable, is_restrict: view.is_restrict };
                self.record_memref_load(view.is_restrict);
                self.define_value(result, origin, remains_tensor)?;
                continue;
            }
            let origin = match self.facts.results[index] {
                Origin::Fresh => Some(ValueOrigin::Fresh),
                Origin::Undefined => Some(ValueOrigin::Undefined),
                Origin::ReadOnly => Some(ValueOrigin::ReadOnly),
                Origin::Global(name) => Some(ValueOrigin::Global(name)),
                Origin::Operand(operand) => self.operand_use(operand).map(ValueOrigin::Same),
                Origin::Slice(operand) => self.operand_use(operand).map(ValueOrigin::Slice),
                Origin::Reshape(operand) => self.operand_use(operand).map(ValueOrigin::Reshape),
                Origin::AnyOf(ref indices) => {
                    let operands = indices.iter().filter_map(|&operand| self.operand_use(operand)).collect();
                    let set = MayAliasSet { operands, ..MayAliasSet::default() };
                    Some(ValueOrigin::MayAlias(self.function.may_alias_sets.push(set)))
                }
            };
            let id = self.define_value(result, origin.unwrap_or(ValueOrigin::ReadOnly), remains_tensor)?;
            if let Some(ValueOrigin::Global(name)) = origin {
                self.record_global_load(op, name, id);
            }
        }
        Ok(())
    }

    fn define_summarized_results(
        &mut self,
        op: Op,
        summary: &FunctionSummary,
        remains_tensor: bool,
    ) -> Result {
        let results = self.ir.results(op);
        // The aliases of a result that is not a tensor accumulate here, and pass to the next tensor result.
        let mut pending = MayAliasSet::default();
        for (&result, result_summary) in results.iter().zip(&summary.results) {
            for &argument in &result_summary.aliased_arguments {
                pending.operands.extend(self.operand_use(argument));
            }
            for &other_result in &result_summary.aliased_results {
                pending.results.extend(self.find_value(results[other_result]));
            }
            if !self.is_tensor(result) {
                continue;
            }
            let mut set = std::mem::take(&mut pending);
            set.is_read_only = result_summary.is_read_only;
            set.is_volatile = result_summary.is_volatile;
            let origin = match result_summary.equivalent_argument.and_then(|index| self.operand_use(index)) {
                Some(use_id) => ValueOrigin::Same(use_id),
                None => ValueOrigin::MayAlias(self.function.may_alias_sets.push(set)),
            };
            self.define_value(result, origin, remains_tensor)?;
        }
        Ok(())
    }

    pub(super) fn define_value(
        &mut self,
        value: Value,
        origin: ValueOrigin,
        remains_tensor: bool,
    ) -> Result<ValueId> {
        if let Some(op) = self.ir.defining_op(value) {
            ensure!(
                self.ir,
                op,
                self.find_value(value).is_none(),
                "result #{} is used before its definition; graph regions cannot be bufferized",
                self.ir.position(value)
            );
        }
        let id = self.add_value(value, origin, self.next_point(), remains_tensor);
        if let ValueOrigin::Same(use_id) | ValueOrigin::Slice(use_id) | ValueOrigin::Reshape(use_id) = origin
        {
            self.function.uses[use_id].aliasing_value = id.into();
        }
        Ok(id)
    }

    /// The id of a value that is used. One that no instruction defines is read through a `to_buffer`.
    fn get_or_add_live_in(&mut self, value: Value) -> ValueId {
        if let Some(id) = self.find_value(value) {
            return id;
        }
        let id = self.add_value(value, ValueOrigin::ReadOnly, 0, true);
        self.function.live_ins.push(id);
        id
    }

    fn find_value(&self, value: Value) -> Option<ValueId> {
        let id = self.value_ids[value].expand()?;
        let is_current = self.function.values.get(id)?.ir_value.expand() == Some(value);
        is_current.then_some(id)
    }

    fn add_value(
        &mut self,
        value: Value,
        origin: ValueOrigin,
        point: ProgramPoint,
        remains_tensor: bool,
    ) -> ValueId {
        let tensor = TensorValue::new(Some(value), self.ir.ty(value), origin, point, remains_tensor);
        let id = self.function.values.push(tensor);
        self.value_ids[value] = id.into();
        id
    }

    #[inline]
    pub(super) fn is_tensor(&self, value: Value) -> bool {
        self.context.is_tensor(self.ir.ctx(), self.ir.ty(value))
    }

    /// The program point of the next instruction.
    pub(super) fn next_point(&self) -> ProgramPoint {
        self.function.insts.len() as ProgramPoint
    }
}

impl TensorValue {
    fn new(
        ir_value: Option<Value>,
        ty: Type,
        origin: ValueOrigin,
        defined_at: ProgramPoint,
        remains_tensor: bool,
    ) -> Self {
        TensorValue {
            ir_value: ir_value.into(),
            ty,
            origin,
            defined_at,
            remains_tensor,
            has_live_contents: false,
            is_written: false,
            is_read_in_parallel_region: false,
        }
    }
}

/// The dialects whose bufferization models are in a crate `tenure-NAME-model` that need not be linked.
const OPTIONAL_MODEL_DIALECTS: [&str; 9] =
    ["affine", "cf", "linalg", "ml_program", "shape", "sparse_tensor", "tensor", "ub", "vector"];

#[cold]
fn build_missing_model_error(ir: &Module, registry: &Registry, op: Op) -> Diagnostic {
    let get_dialect = |name: &str| name.split('.').next().unwrap_or_default().to_owned();
    let dialect = get_dialect(ir.name(op));
    let is_linked = registry
        .entries()
        .iter()
        .any(|&(interface, name)| interface == "BufferizableOpInterface" && get_dialect(name) == dialect);
    let advice = if !is_linked && OPTIONAL_MODEL_DIALECTS.contains(&dialect.as_str()) {
        let feature = dialect.replace('_', "-");
        format!("link the crate 'tenure-{feature}-model' (feature '{feature}' of 'tenure')")
    } else {
        "lower it first, describe it with --models, or keep it on tensors with allow-unknown-ops".to_owned()
    };
    ir.error(op, format_args!("works on tensors but has no bufferization model: {advice}"))
}
