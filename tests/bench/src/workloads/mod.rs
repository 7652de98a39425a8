//! Synthetic programs that each grow in one dimension, to reveal superlinear compile time.

mod calls;
mod cfg;
mod regions;
mod straight_line;

const MATRIX: &str = "tensor<32x32xf32>";
const ROW: &str = "tensor<1x32xf32>";

#[derive(Clone, Copy)]
pub(crate) struct Workload {
    pub(crate) name: &'static str,
    /// Returns a program with about the given number of ops.
    pub(crate) generate: fn(usize) -> String,
}

pub(crate) const WORKLOADS: &[Workload] = &[
    Workload { name: "chain", generate: straight_line::generate_layer_chain },
    Workload { name: "rows", generate: straight_line::generate_row_updates },
    Workload { name: "fan-out", generate: straight_line::generate_fan_out },
    Workload { name: "fan-in", generate: straight_line::generate_fan_in },
    Workload { name: "views", generate: straight_line::generate_view_chain },
    Workload { name: "selects", generate: straight_line::generate_select_chain },
    Workload { name: "concat", generate: straight_line::generate_wide_concat },
    Workload { name: "pads", generate: straight_line::generate_pad_chain },
    Workload { name: "disjoint", generate: straight_line::generate_disjoint_slices },
    Workload { name: "dynamic", generate: straight_line::generate_dynamic_sizes },
    Workload { name: "constants", generate: straight_line::generate_constants },
    Workload { name: "globals", generate: straight_line::generate_globals },
    Workload { name: "vectors", generate: straight_line::generate_vector_transfers },
    Workload { name: "carried", generate: regions::generate_rotating_loop },
    Workload { name: "spares", generate: regions::generate_recomputing_loop },
    Workload { name: "nests", generate: regions::generate_loop_nests },
    Workload { name: "ladders", generate: regions::generate_else_if_chains },
    Workload { name: "parallel", generate: regions::generate_parallel_loops },
    Workload { name: "back-edges", generate: cfg::generate_back_edges },
    Workload { name: "switch", generate: cfg::generate_wide_switch },
    Workload { name: "diamonds", generate: cfg::generate_diamonds },
    Workload { name: "exits", generate: cfg::generate_early_returns },
    Workload { name: "jumps", generate: cfg::generate_early_branches },
    Workload { name: "arguments", generate: calls::generate_wide_call },
    Workload { name: "call-chain", generate: calls::generate_call_chain },
    Workload { name: "callers", generate: calls::generate_repeated_calls },
    Workload { name: "ring", generate: calls::generate_call_cycle },
];

/// Concatenates `format_line(k)` for each `k` below `count`, each on its own line.
fn format_lines(count: usize, format_line: impl Fn(usize) -> String) -> String {
    (0..count).map(|k| format!("  {}\n", format_line(k))).collect()
}

/// Joins `format_item(k)` for each `k` below `count` with commas.
fn format_list(count: usize, format_item: impl Fn(usize) -> String) -> String {
    (0..count).map(format_item).collect::<Vec<_>>().join(", ")
}

fn format_function(name: &str, body: &str, result: &str) -> String {
    let signature = format!("(%v0: {MATRIX}, %x: f32, %i: index, %p: i1) -> {MATRIX}");
    format!("func.func {name}{signature} {{\n{body}  return {result} : {MATRIX}\n}}\n")
}

/// Formats `@main`, which returns `%v{result_number}`.
fn format_main(body: &str, result_number: usize) -> String {
    format_function("@main", body, &format!("%v{result_number}"))
}

fn format_insert(result: &str, destination: &str) -> String {
    format!("{result} = tensor.insert %x into {destination}[%i, %i] : {MATRIX}")
}
