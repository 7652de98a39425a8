//! Workloads with many functions or calls.

use super::{MATRIX, format_function, format_insert, format_lines, format_list, format_main};

const SIGNATURE: &str = "(tensor<32x32xf32>, f32, index, i1) -> tensor<32x32xf32>";

/// A call that passes, updates and returns many tensors.
pub(super) fn generate_wide_call(op_count: usize) -> String {
    let parameters = format_list(op_count, |k| format!("%a{k}: {MATRIX}"));
    let types = format_list(op_count, |_| MATRIX.into());
    format!(
        "func.func private @all({parameters}, %x: f32, %i: index) -> ({types}) {{\n{}  return {} : {types}\n}}
func.func @main({parameters}, %x: f32, %i: index) -> ({types}) {{
  %r:{op_count} = call @all({}, %x, %i) : ({types}, f32, index) -> ({types})
  return {} : {types}\n}}\n",
        format_lines(op_count, |k| format_insert(&format!("%u{k}"), &format!("%a{k}"))),
        format_list(op_count, |k| format!("%u{k}")),
        format_list(op_count, |k| format!("%a{k}")),
        format_list(op_count, |k| format!("%r#{k}")),
    )
}

/// Each function updates its argument and calls the previous function.
pub(super) fn generate_call_chain(op_count: usize) -> String {
    let body = |k: usize| {
        let call = |callee| format!("%v1 = call @f{callee}(%u, %x, %i, %p) : {SIGNATURE}");
        format!(
            "  {}\n  {}\n",
            format_insert("%u", "%v0"),
            k.checked_sub(1).map_or(format_insert("%v1", "%u"), call)
        )
    };
    format_lines(op_count / 4, |k| format_function(&format!("private @f{k}"), &body(k), "%v1"))
        + &format_main(&body(op_count / 4), 1)
}

/// Calls of one function, which may or may not return its argument.
pub(super) fn generate_repeated_calls(op_count: usize) -> String {
    let body = format!("  {}\n  %r = arith.select %p, %u, %v0 : {MATRIX}\n", format_insert("%u", "%v0"));
    let call = |k| format!("%v{} = call @maybe(%v{k}, %x, %i, %p) : {SIGNATURE}", k + 1);
    format_function("private @maybe", &body, "%r") + &format_main(&format_lines(op_count, call), op_count)
}

/// Functions that form one cycle in the call graph.
pub(super) fn generate_call_cycle(op_count: usize) -> String {
    let count = op_count / 6;
    let body = |k: usize| {
        format!(
            "  %v1 = scf.if %p -> {MATRIX} {{\n    {}\n    %c = func.call @f{}(%u, %x, %i, %p) : {SIGNATURE}
    scf.yield %c : {MATRIX}\n  }} else {{\n    scf.yield %v0 : {MATRIX}\n  }}\n",
            format_insert("%u", "%v0"),
            (k + 1) % count
        )
    };
    format_lines(count, |k| format_function(&format!("private @f{k}"), &body(k), "%v1"))
        + &format_main(&body(0), 1)
}
