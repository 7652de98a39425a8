//! Decides where each buffer result is stored, so that the workspace convention adds no copy.
//!
//! A backward walk from a result, through reshapes and phis, finds the allocations that it may be. The result's
//! parameter replaces those of them that are never live together. If the result may also be another buffer, the return
//! compares addresses and copies only in that case.
//!
//! A private function gets a parameter only if that needs no copy. Its other results stay results, which may be views
//! of its workspace, so their aliasing is unchanged.

use rustc_hash::FxHashSet;
use tenure_arith::{CmpIOp, CmpIPredicate, materialize, mul};
use tenure_bufferization::attribute_names::{ALIASES, RESULT};
use tenure_core::{Registry, Session, SizeOpInterface};
use tenure_ir::function::Side;
use tenure_ir::graph::Graph;
use tenure_ir::{Builder, DYNAMIC, Diagnostic, Mixed, MixedList, Module, Op, Result, Slice, Type, Value};
use tenure_memref::{ExtractAlignedPointerAsIndexOp, ReinterpretCastOp, has_identity_layout};
use tenure_scf::IfOp;

use super::{Parameter, create_workspace_error};
use crate::analysis::alias::{BufferAliases, Escapes, Origins, has_sequential_regions};
use crate::analysis::cfg::LoopForest;
use crate::analysis::symbolic_size::{ArgumentBounds, Size, merged_values};
use crate::buffer_opt::signature::{FunctionUses, get_allocated_type};
use crate::buffer_opt::{get_default_heap_request, get_result_sizes};
use crate::memory_planning::arena::{MIN_ALIGNMENT, get_arena_alignment, get_dynamic_sizes};
use crate::utils::buffer_builder::BufferBuilder;

/// The backward walk from one result visits at most this many values.
const MAX_VISITED_VALUES: usize = 1 << 16;
/// The maximum number of allocations that one parameter replaces. They are compared in pairs.
const MAX_ALLOCATIONS: usize = 64;

/// When a result is copied into its parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CopyCondition {
    Never,
    IfAddressDiffers,
    Always,
}

struct ResultParameter {
    result_index: usize,
    allocated_type: Type,
    dynamic_sizes: Vec<Size>,
    /// The allocations that the parameter replaces.
    allocations: Vec<Op>,
    copy: CopyCondition,
}

#[derive(Default)]
pub(super) struct ResultPlan {
    parameters: Vec<ResultParameter>,
    /// The result index and the argument index of each result that is a writable argument.
    in_place: Vec<(usize, usize)>,
    replaced: FxHashSet<Op>,
}

impl ResultPlan {
    pub(super) fn new(
        ir: &Module,
        registry: &Registry,
        aliases: &BufferAliases,
        bounds: &mut ArgumentBounds,
        uses: &FunctionUses,
        is_public: bool,
    ) -> Result<Self> {
        let mut plan = ResultPlan::default();
        let loops = LoopForest::new(Graph::of_region(ir, ir.regions(uses.function)[0]));
        let finder = AllocationFinder { ir, registry, aliases, uses, loops };
        for (result_index, &ty) in ir.function_type(uses.function).results.iter().enumerate() {
            if !ty.is_memref(ir.ctx()) {
                continue;
            }
            if is_public
                && let Some(argument_index) = find_declared_argument(ir, uses, result_index)
                && plan.in_place.iter().all(|&(_, other)| other != argument_index)
            {
                plan.in_place.push((result_index, argument_index));
                continue;
            }
            let allocated_type = get_allocated_type(ir, ty);
            let (Some(allocated_type), Some(dynamic_sizes)) =
                (allocated_type, get_result_sizes(ir, bounds, uses, result_index))
            else {
                if !is_public {
                    continue;
                }
                let cause = match allocated_type {
                    Some(_) => "has a size that depends on data or on a loop, so no caller can allocate it",
                    None => "is unranked or has a layout that no caller can allocate",
                };
                let exit = uses.returns.first().copied().unwrap_or(uses.function);
                return Err(create_workspace_error(ir, exit, &format!("result #{result_index} {cause}")));
            };
            let (allocations, copy) = finder.select_allocations(bounds, result_index, &plan.replaced);
            if is_public || copy == CopyCondition::Never {
                plan.replaced.extend(&allocations);
                plan.parameters.push(ResultParameter {
                    result_index,
                    allocated_type,
                    dynamic_sizes,
                    allocations,
                    copy,
                });
            }
        }
        Ok(plan)
    }

    /// Whether a result parameter replaces `allocation`.
    pub(super) fn replaces(&self, allocation: Op) -> bool {
        self.replaced.contains(&allocation)
    }

    pub(super) fn get_parameters(&self, ir: &Module, uses: &FunctionUses) -> Vec<Parameter> {
        let result_types = &ir.function_type(uses.function).results;
        let convert = |parameter: &ResultParameter| Parameter {
            ty: result_types[parameter.result_index],
            allocated_type: parameter.allocated_type,
            attributes: uses.get_out_param_attributes(ir, parameter.result_index, true),
            dynamic_sizes: parameter.dynamic_sizes.clone(),
        };
        self.parameters.iter().map(convert).collect()
    }

    /// Replaces the results of `call` by `buffers`, which start with one buffer for each result parameter.
    pub(super) fn replace_call_results(&self, ir: &mut Module, call: Op, buffers: &[Value]) {
        for (parameter, &buffer) in self.parameters.iter().zip(buffers) {
            ir.replace_all_uses(ir.result(call, parameter.result_index), buffer);
        }
    }

    /// Rewrites the function. `arguments` start with one new argument for each result parameter.
    pub(super) fn apply(
        &self,
        ir: &mut Module,
        session: &mut Session,
        uses: &FunctionUses,
        arguments: &[Value],
    ) -> Result {
        let mut is_kept = vec![true; ir.function_type(uses.function).results.len()];
        for (parameter, &argument) in self.parameters.iter().zip(arguments) {
            is_kept[parameter.result_index] = false;
            for &allocation in &parameter.allocations {
                let view = build_parameter_view(&mut ir.before(allocation), allocation, argument);
                ir.replace_op(allocation, &[view]);
            }
        }
        for (parameter, &argument) in self.parameters.iter().zip(arguments) {
            for &exit in &uses.returns {
                build_result_copy(ir, session, exit, parameter, argument)?;
            }
        }
        let ctx = ir.ctx();
        let mut dictionaries = ir.signature_dictionaries(uses.function, Side::Arguments);
        for &(result_index, argument_index) in &self.in_place {
            is_kept[result_index] = false;
            let index_attribute = ctx.int_attr(Type::I64, result_index as i64);
            dictionaries[argument_index] =
                ctx.dictionary_with(dictionaries[argument_index], RESULT, Some(index_attribute));
        }
        ir.set_signature_dictionaries(uses.function, Side::Arguments, &dictionaries);
        uses.retain_results(ir, &is_kept);
        Ok(())
    }
}

/// The index of the writable argument that the function declares its result to be, if both have the same type.
fn find_declared_argument(ir: &Module, uses: &FunctionUses, result_index: usize) -> Option<usize> {
    let declared = ir.signature_attribute(uses.function, Side::Results, result_index, ALIASES)?;
    let argument_index = usize::try_from(declared.as_int(ir.ctx())?).ok()?;
    let signature = ir.function_type(uses.function);
    (*signature.inputs.get(argument_index)? == signature.results[result_index]).then_some(argument_index)
}

/// The buffers whose elements a result may be, in the same order.
#[derive(Default)]
struct ResultSources {
    allocations: Vec<Op>,
    /// Whether the result may also be an argument, a global or an allocation that no parameter can replace.
    has_other: bool,
    /// Whether one of those others may be a partial view of a heap allocation.
    has_heap_view: bool,
}

struct AllocationFinder<'a, 'c> {
    ir: &'a Module<'c>,
    registry: &'a Registry,
    aliases: &'a BufferAliases,
    uses: &'a FunctionUses,
    loops: LoopForest,
}

impl AllocationFinder<'_, '_> {
    /// The allocations that the parameter of a result replaces, none of which is in `replaced`.
    fn select_allocations(
        &self,
        bounds: &mut ArgumentBounds,
        result_index: usize,
        replaced: &FxHashSet<Op>,
    ) -> (Vec<Op>, CopyCondition) {
        let ir = self.ir;
        let returned = self.get_returned_values(result_index);
        let sources = self.find_sources(bounds, &returned);
        if let [allocation] = sources.allocations[..]
            && !sources.has_other
            && !replaced.contains(&allocation)
        {
            return (sources.allocations, CopyCondition::Never);
        }
        if sources.has_heap_view {
            return (Vec::new(), CopyCondition::Always);
        }
        // The copy at the return overwrites the parameter, so no other result may be stored there.
        let shared = self.find_sources_of_other_results(result_index);
        let get_count = |bounds: &mut ArgumentBounds, value| {
            let count = bounds.sizes.resolve_element_count(ir, value)?;
            bounds.get_exact(count)
        };
        let result_count = returned.first().and_then(|&value| get_count(bounds, value));
        let mut selected = Vec::new();
        for &allocation in sources.allocations.iter().take(MAX_ALLOCATIONS) {
            let value = ir.result(allocation, 0);
            if !replaced.contains(&allocation)
                && !shared.contains(&value)
                && result_count.is_some()
                && get_count(bounds, value) == result_count
                && selected.iter().all(|&other| self.are_exclusive(allocation, other))
            {
                selected.push(allocation);
            }
        }
        let copy = if selected.is_empty() {
            CopyCondition::Always
        } else if selected.len() == sources.allocations.len() && !sources.has_other {
            CopyCondition::Never
        } else {
            CopyCondition::IfAddressDiffers
        };
        (selected, copy)
    }

    fn get_returned_values(&self, result_index: usize) -> Vec<Value> {
        self.uses.returns.iter().map(|&exit| self.ir.operand(exit, result_index)).collect()
    }

    fn find_sources(&self, bounds: &mut ArgumentBounds, returned: &[Value]) -> ResultSources {
        let ir = self.ir;
        let mut sources = ResultSources::default();
        let mut visited = FxHashSet::default();
        let mut worklist = returned.to_vec();
        while let Some(value) = worklist.pop() {
            if !visited.insert(value) {
                continue;
            }
            let request = ir
                .defining_op(value)
                .and_then(|op| Some((op, get_default_heap_request(ir, self.registry, op)?)));
            if let Some((op, request)) = request {
                let is_freed = self
                    .aliases
                    .buffer(value)
                    .is_none_or(|buffer| self.aliases.derived_escapes(buffer).contains(Escapes::FREED));
                if !is_freed
                    && get_arena_alignment(ir, op, &request) == Some(MIN_ALIGNMENT)
                    && self.runs_at_most_once(op)
                {
                    sources.allocations.push(op);
                } else {
                    sources.has_other = true;
                }
            } else if visited.len() < MAX_VISITED_VALUES
                && let Some(inputs) = self.find_inputs(bounds, value)
            {
                worklist.extend(inputs);
            } else {
                sources.has_other = true;
                sources.has_heap_view |= self
                    .aliases
                    .buffer(value)
                    .is_none_or(|buffer| self.aliases.origins(buffer).contains(Origins::HEAP));
            }
        }
        sources.allocations.sort_unstable();
        sources
    }

    /// The values of which `value` is one, up to a reshape.
    fn find_inputs(&self, bounds: &mut ArgumentBounds, value: Value) -> Option<tenure_ir::Values> {
        let ir = self.ir;
        let get_reshaped =
            |op| self.registry.table::<dyn SizeOpInterface>().get(ir, op)?.reshaped_operand(ir, op);
        if let Some(source) = ir.defining_op(value).and_then(get_reshaped) {
            return Some([source].into());
        }
        if let Some(inputs) = merged_values(ir, self.registry, self.aliases, value) {
            return Some(inputs);
        }
        // A dense view with as many elements as its dense base is that base.
        let base = self.aliases.value(self.aliases.base_of(value)?);
        let [base_type, view_type] = [base, value].map(|value| ir.ty(value));
        let is_whole_base = base != value
            && [base_type, view_type].iter().all(|&ty| has_identity_layout(ir.ctx(), ty))
            && base_type.element(ir.ctx()) == view_type.element(ir.ctx())
            && base_type.memory_space(ir.ctx()) == view_type.memory_space(ir.ctx())
            && bounds.sizes.resolve_element_count(ir, base)?
                == bounds.sizes.resolve_element_count(ir, value)?;
        is_whole_base.then(|| [base].into())
    }

    /// All values from which another result is derived.
    fn find_sources_of_other_results(&self, result_index: usize) -> FxHashSet<Value> {
        let mut worklist = Vec::new();
        for &exit in &self.uses.returns {
            let others =
                self.ir.operands(exit).iter().enumerate().filter(|&(index, _)| index != result_index);
            worklist.extend(others.filter_map(|(_, &value)| self.aliases.buffer(value)));
        }
        let mut visited = FxHashSet::default();
        while let Some(buffer) = worklist.pop() {
            if visited.insert(self.aliases.value(buffer)) {
                worklist.extend(self.aliases.sources(buffer));
            }
        }
        visited
    }

    fn runs_at_most_once(&self, mut op: Op) -> bool {
        let ir = self.ir;
        loop {
            let (Some(block), Some(region), Some(parent)) =
                (ir.parent_block(op), ir.parent_region(op), ir.parent_op(op))
            else {
                return false;
            };
            if parent == self.uses.function {
                return !self.loops.is_in_loop(ir.block_position(block));
            }
            if !has_sequential_regions(ir, parent)
                || ir.has_inter_region_edge(parent)
                || ir.blocks(region).len() > 1
            {
                return false;
            }
            op = parent;
        }
    }

    /// Whether no call runs both ops, each of which [runs at most once](Self::runs_at_most_once).
    fn are_exclusive(&self, first: Op, second: Op) -> bool {
        let ir = self.ir;
        let get_path = |op| {
            let ancestors = ir.ancestors(op).take_while(|&ancestor| ancestor != self.uses.function);
            Vec::from_iter(std::iter::once(op).chain(ancestors)).into_iter().rev()
        };
        let Some((first, second)) =
            get_path(first).zip(get_path(second)).find(|(first, second)| first != second)
        else {
            return false;
        };
        if ir.parent_region(first) != ir.parent_region(second) {
            return true;
        }
        let get_rank = |op| self.loops.rank(ir.block_position(ir.parent_block(op)?));
        match (get_rank(first), get_rank(second)) {
            (Some(first), Some(second)) if first != second => {
                !self.loops.may_reach(first.min(second), first.max(second))
            }
            _ => false,
        }
    }
}

/// `parameter` as a buffer with the type and the sizes of the result of `allocation`.
fn build_parameter_view(b: &mut Builder, allocation: Op, parameter: Value) -> Value {
    let result = b.result(allocation, 0);
    let ty = b.ty(result);
    let shape = b.shape(result);
    if ty == b.ty(parameter) && shape.iter().filter(|&&size| size == DYNAMIC).count() <= 1 {
        return parameter;
    }
    let sizes = Mixed::join(shape, &get_dynamic_sizes(b, allocation));
    let mut strides = MixedList::new();
    let mut stride = Mixed::Static(1);
    for (dim, &size) in sizes.iter().enumerate().rev() {
        // The type has a dynamic stride wherever an inner dimension is dynamic, even if its size is a constant.
        let is_dynamic = shape[dim + 1..].contains(&DYNAMIC);
        strides.insert(0, if is_dynamic { materialize(b, stride).into() } else { stride });
        if dim > 0 {
            stride = mul(b, stride, size);
        }
    }
    ReinterpretCastOp::build(b, parameter, ty, &Slice { offsets: [Mixed::Static(0)].into(), sizes, strides })
}

fn build_result_copy(
    ir: &mut Module,
    session: &mut Session,
    exit: Op,
    parameter: &ResultParameter,
    target: Value,
) -> Result {
    let buffers = BufferBuilder::from_session(session);
    let source = ir.operand(exit, parameter.result_index);
    let b = &mut ir.before(exit);
    let (copy, reason) = match parameter.copy {
        CopyCondition::Never => return Ok(()),
        CopyCondition::Always => (
            buffers.copy(b, source, target)?,
            "it may be an argument, a constant, a slice or another result; return a new tensor, or one writable argument",
        ),
        CopyCondition::IfAddressDiffers => {
            let [source_address, target_address] =
                [source, target].map(|buffer| ExtractAlignedPointerAsIndexOp::build(b, buffer));
            let differs = CmpIOp::build(b, CmpIPredicate::Ne, source_address, target_address);
            let mut copy = Ok(exit);
            IfOp::build_then(b, differs, |b| copy = buffers.copy(b, source, target));
            (
                copy?,
                "on some paths it is another buffer, and only those copy; compute it into one destination on all paths",
            )
        }
    };
    if session.explain {
        let amount = match ir.ty(target).byte_size(ir.ctx()) {
            Some(bytes) => format!("{bytes} bytes"),
            None => format!("a {}", ir.ty(target).display(ir.ctx())),
        };
        let message = format!(
            "copy of {amount}: result #{} must be in its parameter, but {reason}",
            parameter.result_index
        );
        session.copies.push((copy, Diagnostic::remark(ir.location(exit), message)));
    }
    Ok(())
}
