//! Removes the results that are always an argument of their function.

use tenure_core::Pass;
use tenure_ir::{Module, Op, SymbolTables};

use super::signature::{FunctionUses, MODIFY_PUBLIC, replace_result_by_operand};
use crate::analysis::call_graph::CallGraph;

tenure_core::pass! {
    static DROP_EQUIVALENT_BUFFER_RESULTS = Pass {
        name: "drop-equivalent-buffer-results",
        summary: "Drops each result that is one of its function's arguments on every path.",
        options: &[MODIFY_PUBLIC],
        run: |ir, arguments, _| {
            drop_equivalent_buffer_results(ir, ir.root(), arguments.flag(MODIFY_PUBLIC.name));
            Ok(())
        },
    };
}

/// Removes each result of a function in `root` that is always the same argument. Callers use their operand instead.
///
/// A function whose address is taken keeps its type.
pub fn drop_equivalent_buffer_results(ir: &mut Module, root: Op, modify_public: bool) {
    let call_graph = CallGraph::new(ir, root, &mut SymbolTables::default());
    for function in call_graph.bottom_up_functions(ir) {
        if ir.is_public(function) && !modify_public {
            continue;
        }
        let Some(uses) = FunctionUses::new(ir, &call_graph, function) else { continue };
        let result_count = ir.function_type(function).results.len();
        let arguments =
            Vec::from_iter((0..result_count).map(|index| uses.find_equivalent_argument(ir, index)));
        if arguments.iter().all(Option::is_none) {
            continue;
        }
        for &call in &uses.calls {
            for (result_index, &argument) in arguments.iter().enumerate() {
                if let Some(argument_index) = argument {
                    replace_result_by_operand(ir, call, result_index, argument_index);
                }
            }
        }
        uses.retain_results(ir, &Vec::from_iter(arguments.iter().map(Option::is_none)));
    }
}
