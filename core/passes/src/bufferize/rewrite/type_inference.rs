//! Buffer type inference: a forward dataflow fixpoint over the linear form.
//!
//! A phi gets the most specific strided layout that all incoming buffers can be cast to. Layouts only become more
//! general, and after a few rounds all loop-carried layouts become fully dynamic, so the time is linear.

use std::cell::Cell;

use tenure_core::{BufferTypes, Layout, MemorySpaces, Options, Usage};
use tenure_ir::{Context, EntitySet, Module, Op, Result, SecondaryMap, Type, UnionFind, Value, ensure};

use super::layouts::{is_cast_compatible, is_dense, join_layouts, to_identity_layout};
use crate::analysis::in_place::function_summary::TensorSummaries;
use crate::analysis::in_place::linear_ir::{
    Inst, LinearFunction, OpRole, TensorOp, UseId, ValueId, ValueOrigin,
};
use crate::analysis::in_place::{
    AliasClass, AnalyzedFunction, BufferizationContext, Decision, InPlaceDecisions,
};

const MAX_PRECISE_ROUNDS: usize = 3;

/// An unranked memref type does not show its layout, so these facts about the whole program stand in for it.
#[derive(Clone, Copy, Default)]
pub(super) struct UnrankedLayouts {
    /// Some op needs an unranked buffer to be dense. Every cast that erases a rank then takes a dense source.
    pub must_be_dense: bool,
    /// Some unranked tensor is stored in a memref of the program, which may be strided.
    pub may_be_strided: bool,
}

/// The buffer types of one function.
pub(super) struct InferredTypes<'a> {
    function: &'a LinearFunction,
    decisions: &'a InPlaceDecisions,
    types: SecondaryMap<ValueId, Option<Type>>,
    /// Phis that one operand sets must have one type, which is stored for their representative.
    representatives: SecondaryMap<ValueId, Option<ValueId>>,
    /// The operands that are copied because their op cannot take their layout or memory space.
    pub converted_uses: EntitySet<UseId>,
    /// The operands that are copied because a phi or a callee has another type.
    pub mismatched_uses: EntitySet<UseId>,
    /// The out-of-place operands that are the only use of a converted buffer, and so need no second copy.
    pub elided_copies: EntitySet<UseId>,
    /// The call results that are replaced by the operand that they are equivalent to.
    pub forwarded_results: EntitySet<ValueId>,
    /// The classes with a copy that the analysis did not plan.
    diverged_classes: EntitySet<AliasClass>,
}

impl InferredTypes<'_> {
    pub(super) fn value_type(&self, value: ValueId) -> Type {
        self.types[self.representative(value)].unwrap_or(self.function.values[value].ty)
    }

    /// The type of the buffer that the op gets for `use_id`.
    pub(super) fn operand_type(&self, ctx: &Context, use_id: UseId) -> Type {
        let value = self.function.uses[use_id].value;
        if let Some(space) = self.function.required_memory_space(use_id)
            && self.value_type(value).memory_space(ctx) != Some(space)
        {
            return Layout::Identity.memref_type(ctx, self.value_type(value), Some(space));
        }
        let is_copied = self.decisions.uses[use_id] != Decision::InPlace
            || self.converted_uses.contains(use_id)
            || self.decisions.is_copied_at_definition(value);
        if is_copied { to_identity_layout(ctx, self.value_type(value)) } else { self.value_type(value) }
    }

    /// Whether `value` is stored where the analysis assumes.
    pub(super) fn is_as_planned(&self, value: ValueId) -> bool {
        !self.diverged_classes.contains(self.decisions.classes[value])
    }

    fn representative(&self, value: ValueId) -> ValueId {
        self.representatives[value].unwrap_or(value)
    }

    fn mark_diverged(&mut self, value: ValueId) {
        self.diverged_classes.insert(self.decisions.classes[value]);
    }
}

/// Infers the types for one function. With `has_fixed_signature`, its results keep their declared types.
pub(super) fn infer_types<'a>(
    ir: &Module,
    context: BufferizationContext,
    analyzed: &'a AnalyzedFunction,
    summaries: &TensorSummaries,
    unranked_layouts: UnrankedLayouts,
    has_fixed_signature: bool,
) -> Result<InferredTypes<'a>> {
    let function = &analyzed.function;
    let inferred = InferredTypes {
        function,
        decisions: &analyzed.decisions,
        types: tenure_ir::side_table(function.values.len()),
        representatives: find_phi_representatives(function),
        converted_uses: EntitySet::new(),
        mismatched_uses: EntitySet::new(),
        elided_copies: EntitySet::new(),
        forwarded_results: EntitySet::new(),
        diverged_classes: EntitySet::new(),
    };
    let mut inference = TypeInference { ir, context, summaries, unranked_layouts, function, inferred };
    inference.infer_live_ins();
    let mut round = 0;
    while inference.run_round()? {
        if round == MAX_PRECISE_ROUNDS {
            inference.widen_header_layouts();
        }
        round += 1;
    }
    inference.fix_result_types(has_fixed_signature);
    inference.mark_diverged_classes();
    inference.elide_copies_of_copies();
    Ok(inference.inferred)
}

fn find_phi_representatives(function: &LinearFunction) -> SecondaryMap<ValueId, Option<ValueId>> {
    let mut partition = UnionFind::new();
    for (use_id, phi) in function.all_forwarded_uses() {
        partition.union(function.uses[use_id].aliasing_value.expand().unwrap_or(phi), phi);
    }
    let mut representatives = SecondaryMap::new();
    for (_, phi) in function.all_forwarded_uses() {
        representatives[phi] = Some(partition.find(phi));
    }
    representatives
}

struct TypeInference<'a, 'b> {
    ir: &'b Module<'b>,
    context: BufferizationContext<'b>,
    summaries: &'b TensorSummaries,
    unranked_layouts: UnrankedLayouts,
    function: &'a LinearFunction,
    inferred: InferredTypes<'a>,
}

impl TypeInference<'_, '_> {
    fn infer_live_ins(&mut self) {
        let function = self.function;
        for &id in &function.live_ins {
            self.inferred.types[id] = Some(self.default_type(id, self.context.options.unknown_layout));
        }
        for (index, id, _) in function.arguments(self.ir) {
            self.inferred.types[id] = Some(self.ir.function_type(function.owner).inputs[index]);
        }
    }

    fn default_type(&self, value: ValueId, layout: Layout) -> Type {
        self.context.buffer_type(self.ir.ctx(), self.function.values[value].ty, layout)
    }

    /// Walks the function once. Returns whether the type of a phi changed after it was used.
    fn run_round(&mut self) -> Result<bool> {
        let ctx = self.ir.ctx();
        let function = self.function;
        let mut used_phis = EntitySet::new();
        let mut has_changed = false;
        for &inst in &function.insts {
            match inst {
                Inst::BeginOp(id) => self.infer_op(&function.ops[id])?,
                Inst::Transfer(transfer) => {
                    for (use_id, phi) in function.forwarded_uses(transfer) {
                        let phi = self.inferred.representative(phi);
                        let incoming = self.inferred.operand_type(ctx, use_id);
                        let joined = match self.inferred.types[phi] {
                            None => incoming,
                            Some(current) if is_cast_compatible(ctx, incoming, current) => current,
                            Some(current) => join_layouts(ctx, current, incoming),
                        };
                        let previous = self.inferred.types[phi].replace(joined);
                        has_changed |= used_phis.contains(phi) && previous != Some(joined);
                    }
                }
                Inst::Join(join) => {
                    for phi in function.joins[join].values.iter() {
                        let phi = self.inferred.representative(phi);
                        used_phis.insert(phi);
                        if self.inferred.types[phi].is_none() {
                            self.inferred.types[phi] = Some(self.default_type(phi, Layout::Identity));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(has_changed)
    }

    /// Header phis that feed each other in a long chain would otherwise take one round each.
    fn widen_header_layouts(&mut self) {
        let ctx = self.ir.ctx();
        for join in self.function.joins.values().filter(|join| join.is_header) {
            for phi in join.values.iter() {
                let ty = self.inferred.value_type(phi);
                let phi = self.inferred.representative(phi);
                self.inferred.types[phi] =
                    Some(Layout::FullyDynamic.memref_type(ctx, ty, ty.memory_space(ctx)));
            }
        }
    }

    /// Whether the buffer of `use_id` lacks a layout or a memory space that its op requires.
    fn violates_requirements(&self, use_id: UseId) -> bool {
        let ctx = self.ir.ctx();
        let tensor_use = &self.function.uses[use_id];
        if let Some(space) = self.function.required_memory_space(use_id)
            && self.inferred.value_type(tensor_use.value).memory_space(ctx) != Some(space)
        {
            return true;
        }
        if tensor_use.usage.contains(Usage::DENSE) {
            let ty = self.inferred.operand_type(ctx, use_id);
            return if ty.rank(ctx).is_some() {
                !is_dense(ctx, ty) && !self.has_callers_layout(tensor_use.value, ty)
            } else {
                self.unranked_layouts.may_be_strided
            };
        }
        if self.unranked_layouts.must_be_dense
            && let Some(result) = tensor_use.aliasing_value.expand()
            && self.function.values[result].ty.rank(ctx).is_none()
        {
            let ty = self.inferred.operand_type(ctx, use_id);
            return ty != to_identity_layout(ctx, ty);
        }
        false
    }

    /// Whether `ty`, the type of `value`, is a fully dynamic layout at the boundary of what is bufferized. As in MLIR,
    /// the other side then provides the layout; MLIR does not lower the op until it is known.
    fn has_callers_layout(&self, value: ValueId, ty: Type) -> bool {
        let ctx = self.ir.ctx();
        let value = &self.function.values[value];
        let is_public_argument =
            matches!(value.origin, ValueOrigin::Argument { .. }) && self.ir.is_public(self.function.owner);
        (is_public_argument || value.remains_tensor)
            && ty == Layout::FullyDynamic.memref_type(ctx, ty, ty.memory_space(ctx))
    }

    fn infer_op(&mut self, op: &TensorOp) -> Result {
        if op.role == OpRole::Rewritten {
            for use_id in op.uses.iter() {
                if self.violates_requirements(use_id) {
                    self.inferred.converted_uses.insert(use_id);
                }
            }
        }
        for id in op.results.iter().chain(op.shared_outs.iter()) {
            let value = &self.function.values[id];
            let ty = match (op.role, value.origin, value.ir_value.expand()) {
                (OpRole::RemainsOnTensors | OpRole::Forwarding, ..) | (.., None) => {
                    self.default_type(id, self.context.options.unknown_layout)
                }
                (_, ValueOrigin::SharedOut(use_id), _) => self.inferred.operand_type(self.ir.ctx(), use_id),
                (OpRole::Call(None), ..) => self.default_type(id, self.context.options.boundary_layout),
                (OpRole::Call(Some(callee)), _, Some(result)) => {
                    self.infer_call_result(callee, id, self.ir.position(result))
                }
                (OpRole::Rewritten, _, Some(result)) => self.infer_model_result(op, result)?,
            };
            self.inferred.types[id] = Some(ty);
        }
        Ok(())
    }

    fn infer_call_result(&mut self, callee: Op, id: ValueId, index: usize) -> Type {
        let ctx = self.ir.ctx();
        let value = &self.function.values[id];
        let signature = self.ir.function_type(callee);
        let mut result_type = signature.results[index];
        // An inferred result may have lost a cast, and with it the tensor's shape.
        if result_type.is_memref(ctx) && result_type.shape(ctx) != value.ty.shape(ctx) {
            result_type = Layout::FullyDynamic.memref_type(ctx, value.ty, result_type.memory_space(ctx));
        }
        let ValueOrigin::Same(use_id) = value.origin else { return result_type };
        let Some(argument) = self.summaries[callee].results[index].equivalent_argument else {
            self.inferred.mark_diverged(id);
            return result_type;
        };
        self.inferred.forwarded_results.insert(id);
        let operand_type = self.inferred.operand_type(ctx, use_id);
        let is_passed_unchanged = is_cast_compatible(ctx, operand_type, signature.inputs[argument])
            && operand_type.shape(ctx) == value.ty.shape(ctx);
        if is_passed_unchanged { operand_type } else { result_type }
    }

    /// Asks the model of `op`. If a view cannot take the layout of its source, asks again with a dense copy.
    fn infer_model_result(&mut self, op: &TensorOp, result: Value) -> Result<Type> {
        if let Some(ty) = self.query_model(op, result)? {
            return Ok(ty);
        }
        for id in op.results.iter() {
            if let Some(source) = self.function.values[id].origin.aliased_use() {
                self.inferred.converted_uses.insert(source);
            }
        }
        self.query_model(op, result)?.ok_or_else(|| {
            self.ir.error(op.op, format_args!("has no buffer type for result #{}", self.ir.position(result)))
        })
    }

    fn query_model(&self, op: &TensorOp, result: Value) -> Result<Option<Type>> {
        let ir = self.ir;
        let query = TypeQuery { inference: self, op, lacks_memory_space: Cell::new(false) };
        let ty =
            self.context.models.get(ir, op.op).and_then(|model| model.buffer_type(ir, op.op, result, &query));
        ensure!(
            ir,
            op.op,
            !query.lacks_memory_space.get(),
            "allocates a buffer whose memory space cannot be inferred"
        );
        Ok(ty)
    }

    /// Gives the function's results the boundary layout, unless their layouts are inferred.
    fn fix_result_types(&mut self, has_fixed_signature: bool) {
        let ctx = self.ir.ctx();
        let layout = self.context.options.boundary_layout;
        if !has_fixed_signature && layout == Layout::Inferred {
            return;
        }
        for (_, id) in self.function.results() {
            let declared = self.default_type(id, layout);
            let space_source = if has_fixed_signature { declared } else { self.inferred.value_type(id) };
            self.inferred.types[id] = Some(layout.memref_type(ctx, declared, space_source.memory_space(ctx)));
        }
    }

    fn elide_copies_of_copies(&mut self) {
        let ir = self.ir;
        let function = self.function;
        if self.inferred.converted_uses.is_empty() {
            return;
        }
        let mut use_counts = SecondaryMap::<ValueId, u32>::new();
        for tensor_use in function.uses.values() {
            let is_shape_only = !tensor_use.is_read
                && !tensor_use.usage.contains(Usage::WRITES)
                && tensor_use.aliasing_value.is_none();
            use_counts[tensor_use.value] += u32::from(!is_shape_only);
        }
        // The reshapes that are the only tensor in a converted buffer.
        let mut is_sole_owner = EntitySet::new();
        for (use_id, tensor_use) in function.uses.iter() {
            let defining_block =
                function.used_value(use_id).ir_value.expand().and_then(|value| ir.defining_block(value));
            let takes_ownership = is_sole_owner.contains(tensor_use.value)
                && use_counts[tensor_use.value] == 1
                && defining_block == ir.parent_block(ir.user(tensor_use.operand));
            if let Some(result) = tensor_use.aliasing_value.expand()
                && function.values[result].origin == ValueOrigin::Reshape(use_id)
                && (takes_ownership || self.inferred.converted_uses.contains(use_id))
            {
                is_sole_owner.insert(result);
            }
            if takes_ownership
                && self.inferred.decisions.uses[use_id] != Decision::InPlace
                && self.inferred.value_type(tensor_use.value) == self.inferred.operand_type(ir.ctx(), use_id)
            {
                self.inferred.elided_copies.insert(use_id);
            }
        }
    }

    /// Marks the classes in which a type conversion or a snapshot copies a buffer.
    fn mark_diverged_classes(&mut self) {
        let ir = self.ir;
        let function = self.function;
        let mut mismatched_uses = EntitySet::new();
        let mut check_conversion = |use_id, target| {
            if !is_cast_compatible(ir.ctx(), self.inferred.operand_type(ir.ctx(), use_id), target) {
                mismatched_uses.insert(use_id);
            }
        };
        for (use_id, phi) in function.all_forwarded_uses() {
            // A result that is copied at the return changes nothing within the function.
            if function.values[phi].ir_value.is_some() {
                check_conversion(use_id, self.inferred.value_type(phi));
            }
        }
        for op in function.ops.values() {
            let OpRole::Call(Some(callee)) = op.role else { continue };
            for use_id in op.uses.iter() {
                check_conversion(
                    use_id,
                    ir.function_type(callee).inputs[ir.use_position(function.uses[use_id].operand)],
                );
            }
        }
        let copied_uses: Vec<UseId> =
            self.inferred.converted_uses.iter().chain(mismatched_uses.iter()).collect();
        self.inferred.mismatched_uses = mismatched_uses;
        for use_id in copied_uses {
            let tensor_use = &function.uses[use_id];
            // A copy for an op that only reads it moves no tensor.
            if let Some(aliasing_value) = tensor_use.aliasing_value.expand() {
                self.inferred.mark_diverged(aliasing_value);
                self.inferred.mark_diverged(tensor_use.value);
            }
        }
        for value in self.inferred.decisions.snapshots.iter() {
            self.inferred.mark_diverged(value);
        }
    }
}

/// Answers a model's questions about one op.
struct TypeQuery<'q, 'a, 'b> {
    inference: &'q TypeInference<'a, 'b>,
    op: &'q TensorOp,
    /// Set if the model asked for a new buffer whose memory space must be inferred and cannot be.
    lacks_memory_space: Cell<bool>,
}

impl TypeQuery<'_, '_, '_> {
    fn infer_new_buffer_type(&self, result: Value) -> Type {
        let TypeInference { ir, context, inferred, .. } = self.inference;
        let ctx = ir.ctx();
        let ty = context.buffer_type(ctx, ir.ty(result), Layout::Identity);
        if context.options.memory_spaces != MemorySpaces::MustInfer {
            return ty;
        }
        self.lacks_memory_space.set(self.op.uses.is_empty());
        let space =
            self.op.uses.iter().find_map(|use_id| inferred.operand_type(ctx, use_id).memory_space(ctx));
        Layout::Identity.memref_type(ctx, ty, space)
    }
}

impl BufferTypes for TypeQuery<'_, '_, '_> {
    fn options(&self) -> &Options {
        self.inference.context.options
    }

    fn operand(&self, index: usize) -> Type {
        let TypeInference { ir, function, inferred, .. } = self.inference;
        match function.find_use(self.op, ir.operand_use(self.op.op, index)) {
            Some(use_id) => inferred.operand_type(ir.ctx(), use_id),
            None => ir.ty(ir.operand(self.op.op, index)),
        }
    }

    fn default_buffer_type(&self, result: Value) -> Type {
        let TypeInference { ir, function, inferred, .. } = self.inference;
        let ctx = ir.ctx();
        let aliased_type =
            match function.find_result(ir, self.op, result).map(|id| function.values[id].origin) {
                Some(ValueOrigin::Same(use_id)) => Some(inferred.operand_type(ctx, use_id)),
                Some(ValueOrigin::MayAlias(set)) => {
                    let operands = function.may_alias_sets[set].operands.iter();
                    let types = operands.map(|&use_id| inferred.operand_type(ctx, use_id));
                    types.reduce(|first, second| join_layouts(ctx, first, second))
                }
                _ => None,
            };
        aliased_type.unwrap_or_else(|| self.infer_new_buffer_type(result))
    }
}
