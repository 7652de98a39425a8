//! Workloads with structured control flow.

use super::{MATRIX, ROW, format_function, format_insert, format_lines, format_list, format_main};

/// One loop that updates and rotates many values.
pub(super) fn generate_rotating_loop(op_count: usize) -> String {
    let count = op_count / 2;
    format_wide_loop(count, |k| format_insert(&format!("%n{k}"), &format!("%c{k}")), |k| (k + 1) % count)
}

/// One loop that recomputes many loop-carried values, each from its old value and the next one.
pub(super) fn generate_recomputing_loop(op_count: usize) -> String {
    let count = op_count / 3;
    let product = |k| {
        format!(
            "%e{k} = tensor.empty() : {MATRIX}
  %n{k} = linalg.matmul ins(%c{k}, %c{} : {MATRIX}, {MATRIX}) outs(%e{k} : {MATRIX}) -> {MATRIX}",
            (k + 1) % count
        )
    };
    format_wide_loop(count, product, |k| k)
}

/// A loop in which `step(k)` computes `%n{k}` from the loop-carried `%c{k}`. It yields `%n{next(k)}` at index `k`.
fn format_wide_loop(count: usize, step: impl Fn(usize) -> String, next: impl Fn(usize) -> usize) -> String {
    let types = format_list(count, |_| MATRIX.into());
    let body = format!(
        "{}  %r:{count} = scf.for %j = %i to %i step %i iter_args({}) -> ({types}) {{\n{}  scf.yield {} : {types}\n  }}\n",
        format_lines(count, |k| format_insert(&format!("%s{k}"), "%v0")),
        format_list(count, |k| format!("%c{k} = %s{k}")),
        format_lines(count, step),
        format_list(count, |k| format!("%n{}", next(k))),
    );
    format_function("@main", &body, "%r#0")
}

/// Nests of loops, each height to a thousand deep.
pub(super) fn generate_loop_nests(op_count: usize) -> String {
    let depth = (op_count / 3).min(1000);
    let nest = |k: usize| {
        let name = |prefix: &str, level: usize, outer: usize| {
            if level == 0 { format!("%v{outer}") } else { format!("%{prefix}{level}") }
        };
        let open = |level| {
            let result = name("r", level, k + 1);
            let init = name("u", level, k);
            let inner = level + 1;
            let update = format_insert(&format!("%u{inner}"), &format!("%c{inner}"));
            format!(
                "{result} = scf.for %j{level} = %i to %i step %i iter_args(%c{inner} = {init}) -> {MATRIX} {{\n  {update}"
            )
        };
        let close = |height| {
            format!("scf.yield %{}{} : {MATRIX} }}", if height == 0 { "u" } else { "r" }, depth - height)
        };
        format_lines(depth, open) + &format_lines(depth, close)
    };
    format_main(&format_lines(op_count / 3 / depth, nest), op_count / 3 / depth)
}

/// Chains of `else if`, each height to a thousand deep.
pub(super) fn generate_else_if_chains(op_count: usize) -> String {
    let depth = (op_count / 4).min(1000);
    let chain = |k: usize| {
        let open = |level| {
            let result = if level == 0 { format!("%v{}", k + 1) } else { format!("%r{level}") };
            format!(
                "{result} = scf.if %p -> {MATRIX} {{\n  {}\n  scf.yield %u : {MATRIX} }} else {{",
                format_insert("%u", &format!("%v{k}"))
            )
        };
        let close = |height| {
            format!(
                "scf.yield {} : {MATRIX} }}",
                if height == 0 { format!("%v{k}") } else { format!("%r{}", depth - height) }
            )
        };
        format_lines(depth, open) + &format_lines(depth, close)
    };
    format_main(&format_lines(op_count / 4 / depth, chain), op_count / 4 / depth)
}

/// A sequence of parallel loops, each of which updates the rows of the previous result.
pub(super) fn generate_parallel_loops(op_count: usize) -> String {
    let step = |k| {
        format!(
            "%v{} = scf.forall (%j) in (32) shared_outs(%s = %v{k}) -> {MATRIX} {{
    %a = tensor.extract_slice %s[%j, 0] [1, 32] [1, 1] : {MATRIX} to {ROW}
    %b = linalg.exp ins(%a : {ROW}) outs(%a : {ROW}) -> {ROW}
    scf.forall.in_parallel {{ tensor.parallel_insert_slice %b into %s[%j, 0] [1, 32] [1, 1] : {ROW} into {MATRIX} }}\n  }}",
            k + 1
        )
    };
    format_main(&format_lines(op_count / 5, step), op_count / 5)
}
