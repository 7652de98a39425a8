//! Changes the signature of a function together with its returns and its calls.

use tenure_bufferization::attribute_names::{ALIASES, OUT_PARAMETER};
use tenure_core::PassOption;
use tenure_ir::function::Side;
use tenure_ir::{Attr, Block, Module, Op, Traits, Type, Value, Values};
use tenure_memref::{CastOp, identity_type};

use crate::analysis::call_graph::CallGraph;
use crate::utils::masks::select;

pub(super) const MODIFY_PUBLIC: PassOption =
    PassOption::flag("modify-public-functions", "Changes public functions too, and not only private ones.");

/// A function with a body, and all ops in the module that depend on its signature.
pub(crate) struct FunctionUses {
    pub(crate) function: Op,
    pub(crate) entry: Block,
    pub(crate) returns: Vec<Op>,
    pub(crate) calls: Vec<Op>,
}

impl FunctionUses {
    /// Returns `None` if `function` has no body, or if an op other than a call or a return depends on its signature.
    pub(crate) fn new(ir: &Module, call_graph: &CallGraph, function: Op) -> Option<Self> {
        let entry = ir.function_entry(function)?;
        let returns = Vec::from_iter(ir.exits(ir.regions(function)[0]));
        let calls = call_graph.call_sites(function).to_vec();
        let input_count = ir.function_type(function).inputs.len();
        let is_changeable = !call_graph.is_address_taken(function)
            && ir.arguments(entry).len() == input_count
            && returns.iter().all(|&exit| ir.has_any_trait(exit, Traits::RETURN_LIKE))
            && calls.iter().all(|&call| ir.operands(call).len() == input_count);
        is_changeable.then_some(FunctionUses { function, entry, returns, calls })
    }

    /// The value that every return has at `result_index`, ignoring casts.
    pub(crate) fn find_unique_result(&self, ir: &Module, result_index: usize) -> Option<Value> {
        let mut values = self.returns.iter().map(|&exit| strip_casts(ir, ir.operand(exit, result_index)));
        let first = values.next()?;
        values.all(|value| value == first).then_some(first)
    }

    /// The index of the argument that the result at `result_index` always is, if at most one cast converts it.
    pub(crate) fn find_equivalent_argument(&self, ir: &Module, result_index: usize) -> Option<usize> {
        let value = self.find_unique_result(ir, result_index)?;
        let is_argument = ir.defining_op(value).is_none() && ir.defining_block(value) == Some(self.entry);
        let result_type = ir.function_type(self.function).results[result_index];
        let is_convertible =
            ir.ty(value) == result_type || CastOp::is_compatible(ir.ctx(), ir.ty(value), result_type);
        (is_argument && is_convertible).then(|| ir.position(value))
    }

    /// The attributes of the parameter that replaces the result at `result_index`.
    pub(crate) fn get_out_param_attributes(
        &self,
        ir: &Module,
        result_index: usize,
        is_marked: bool,
    ) -> Option<Attr> {
        let attributes = ir.signature_dictionary(self.function, Side::Results, result_index);
        let attributes = ir.ctx().dictionary_with(attributes, ALIASES, None);
        if is_marked {
            ir.ctx().dictionary_with(attributes, OUT_PARAMETER, Some(Attr::UNIT))
        } else {
            attributes
        }
    }

    /// Appends parameters with these types and attributes to the function. The caller updates the calls.
    pub(crate) fn append_parameters(&self, ir: &mut Module, parameters: &[(Type, Option<Attr>)]) -> Values {
        let signature = ir.function_type(self.function);
        let mut inputs = signature.inputs.to_vec();
        let mut dictionaries = ir.signature_dictionaries(self.function, Side::Arguments);
        let mut arguments = Values::new();
        for &(ty, attributes) in parameters {
            inputs.push(ty);
            dictionaries.push(attributes);
            arguments.push(ir.add_argument(self.entry, ty, ir.location(self.function)));
        }
        ir.set_function_type(self.function, &inputs, &signature.results);
        ir.set_signature_dictionaries(self.function, Side::Arguments, &dictionaries);
        arguments
    }

    /// Removes the results for which `is_kept` is false from the type, the returns and the calls, which must not use them.
    pub(crate) fn retain_results(&self, ir: &mut Module, is_kept: &[bool]) {
        let signature = ir.function_type(self.function);
        let dictionaries = ir.signature_dictionaries(self.function, Side::Results);
        ir.set_function_type(
            self.function,
            &signature.inputs,
            &select::<_, Vec<_>>(&signature.results, is_kept),
        );
        ir.set_signature_dictionaries(
            self.function,
            Side::Results,
            &select::<_, Vec<_>>(&dictionaries, is_kept),
        );
        for &exit in &self.returns {
            ir.set_operand_group(exit, 0, &select::<_, Values>(ir.operands(exit), is_kept));
        }
        for &call in &self.calls {
            ir.retain_results(call, |index| is_kept[index]);
            // These lists no longer match the operands and results of the call.
            for name in ["arg_attrs", "res_attrs"] {
                if let Some(index) = ir.def(call).property_position(name) {
                    ir.set_property(call, index, None);
                }
            }
        }
    }
}

/// The type with the identity layout that a caller allocates for a parameter of type `ty`, if a cast converts it.
pub(crate) fn get_allocated_type(ir: &Module, ty: Type) -> Option<Type> {
    let ctx = ir.ctx();
    let dense_type = identity_type(ctx, ty, &ty.as_memref(ctx)?.shape);
    (dense_type == ty || CastOp::is_always_valid(ctx, dense_type, ty)).then_some(dense_type)
}

/// Replaces the uses of a result of `call` by one of its operands.
pub(super) fn replace_result_by_operand(
    ir: &mut Module,
    call: Op,
    result_index: usize,
    operand_index: usize,
) {
    let result = ir.result(call, result_index);
    if ir.is_used(result) {
        let operand = ir.operand(call, operand_index);
        let ty = ir.ty(result);
        let replacement = CastOp::build(&mut ir.before(call), operand, ty);
        ir.replace_all_uses(result, replacement);
    }
}

/// The source of a chain of casts.
fn strip_casts(ir: &Module, mut value: Value) -> Value {
    // The bound ends a cycle, which an unreachable block may contain.
    for _ in 0..ir.value_capacity() {
        let Some(source) = CastOp::source_of(ir, value) else { break };
        value = source;
    }
    value
}
