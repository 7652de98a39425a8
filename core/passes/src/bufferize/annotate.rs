//! Writing the analysis into the IR as attributes, under the names that MLIR uses.

use tenure_bufferization::attribute_names::ACCESS;
use tenure_ir::function::Side;
use tenure_ir::{Attr, Module, Op, SecondaryMap, Type, Value, ValueDef};

use crate::analysis::in_place::function_summary::FunctionSummary;
use crate::analysis::in_place::linear_ir::LinearFunction;
use crate::analysis::in_place::{Analysis, Cause, Decision};

/// How many members of an alias set are listed.
const MAX_LISTED_ALIASES: usize = 256;

/// Annotates each operand with whether it is in place, and each function with its summary.
pub(super) fn annotate_decisions(ir: &mut Module, analysis: &Analysis) {
    let ctx = ir.ctx();
    let [not_tensor, in_place, out_of_place] = ["none", "true", "false"].map(|text| ctx.string_attr(text));
    for analyzed in analysis.functions() {
        let function = &analyzed.function;
        for op in function.ops.values().filter(|op| !op.uses.is_empty()) {
            let mut entries = vec![not_tensor; ir.operands(op.op).len()];
            for use_id in op.uses.iter() {
                let is_in_place = analyzed.decision(use_id) == Decision::InPlace;
                entries[ir.use_position(function.uses[use_id].operand)] =
                    if is_in_place { in_place } else { out_of_place };
            }
            ir.set_attribute(op.op, "__inplace_operands_attr__", ctx.array_attr(&entries));
        }
        if function.exit.is_some()
            && let Some(summary) = analysis.summaries.get(function.owner)
        {
            annotate_summary(ir, function, summary);
        }
    }
}

fn annotate_summary(ir: &mut Module, function: &LinearFunction, summary: &FunctionSummary) {
    let ctx = ir.ctx();
    let mut dictionaries = ir.signature_dictionaries(function.owner, Side::Arguments);
    for (index, ..) in function.arguments(ir) {
        let access = ctx.string_attr(summary.access_name(index));
        dictionaries[index] = ctx.dictionary_with(dictionaries[index], ACCESS, Some(access));
    }
    ir.set_signature_dictionaries(function.owner, Side::Arguments, &dictionaries);
    if summary.results.iter().all(|result| result.equivalent_argument.is_none()) {
        return;
    }
    let mut indices = Vec::new();
    for result in &summary.results {
        indices.push(ctx.int_attr(Type::I64, result.equivalent_argument.map_or(-1, |index| index as i64)));
    }
    let returns: Vec<Op> = ir.exits(ir.regions(function.owner)[0]).collect();
    for op in returns {
        ir.set_attribute(op, "__equivalent_func_args__", ctx.array_attr(&indices));
    }
}

/// Annotates, for each operand that is not in place, the ops that cause the conflict.
pub(super) fn annotate_conflicts(ir: &mut Module, analysis: &Analysis) {
    let conflicts = analysis.decisions().filter_map(|(write, decision)| Some((write, decision.cause()?)));
    let mut annotations = Vec::new();
    for (number, (write, cause)) in conflicts.enumerate() {
        if let Cause::ReadOnly(value) = cause {
            if let Some((op, definition)) = describe_definition(ir, value) {
                annotations.push((op, format!("W_{number}[NOT-WRITABLE: {definition}]")));
            }
            continue;
        }
        annotations.push((ir.user(write), format!("C_{number}[CONFL-WRITE: {}]", ir.use_position(write))));
        if let Cause::NeededBy(read) = cause {
            annotations.push((ir.user(read), format!("C_{number}[READ: {}]", ir.use_position(read))));
            if let Some((op, definition)) = describe_definition(ir, ir.used_value(read)) {
                annotations.push((op, format!("C_{number}[DEF: {definition}]")));
            }
        }
    }
    annotations.sort();
    let ctx = ir.ctx();
    for same_op in annotations.chunk_by(|first, second| first.0 == second.0) {
        ir.add_attributes(same_op[0].0, same_op.iter().map(|(_, name)| (ctx.ident(name), Attr::UNIT)));
    }
}

fn describe_definition(ir: &Module, value: Value) -> Option<(Op, String)> {
    match ir.value_def(value) {
        ValueDef::Result(op, index) => Some((op, format!("result {index}"))),
        ValueDef::Argument(block, index) => Some((ir.block_owner(block)?, format!("bbArg {index}"))),
    }
}

/// Annotates each tensor with the tensors that it may share a buffer with, which are numbered consecutively.
pub(super) fn annotate_alias_sets(ir: &mut Module, analysis: &Analysis) {
    let ctx = ir.ctx();
    let mut set_attributes = SecondaryMap::<Value, Option<Attr>>::new();
    let mut first_number = 0;
    for set in analysis.alias_sets() {
        let numbers = first_number..first_number + set.len().min(MAX_LISTED_ALIASES);
        let names: Vec<Attr> = numbers.map(|number| ctx.string_attr(&format!("t{number}"))).collect();
        let attribute = ctx.array_attr(&names);
        first_number += set.len();
        for value in set {
            set_attributes[value] = Some(attribute);
        }
    }
    let collect_sets =
        |values: &[Value]| Vec::from_iter(values.iter().filter_map(|&value| set_attributes[value]));
    let ops: Vec<Op> = ir.walk(ir.root()).collect();
    for op in ops {
        let mut has_tensor_arguments = false;
        let mut region_attributes = Vec::new();
        for &region in ir.regions(op) {
            let mut block_attributes = Vec::new();
            for &block in ir.blocks(region) {
                let sets = collect_sets(ir.arguments(block));
                has_tensor_arguments |= !sets.is_empty();
                block_attributes.push(ctx.array_attr(&sets));
            }
            region_attributes.push(ctx.array_attr(&block_attributes));
        }
        if has_tensor_arguments {
            ir.set_attribute(op, "__bbarg_alias_set_attr__", ctx.array_attr(&region_attributes));
        }
        let result_sets = collect_sets(ir.results(op));
        if !result_sets.is_empty() {
            ir.set_attribute(op, "__opresult_alias_set_attr__", ctx.array_attr(&result_sets));
        }
    }
}
