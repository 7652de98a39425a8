//! `--memory-report` gives figures that can be computed by hand, and neither planning nor reuse raises its peak.

use std::fmt::Write;

use serde_json::{Value, json};
use tenure_tests::tenure_opt;

fn write_report(file_name: &str, flags: &[&str], input: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(file_name);
    let outcome = tenure_opt(&[flags, &["--memory-report", path.to_str().unwrap()]].concat(), input);
    assert!(outcome.succeeded && outcome.errors.is_empty(), "{outcome:?}");
    std::fs::read_to_string(path).unwrap()
}

fn describe_first_function(flags: &[&str], input: &str) -> Value {
    serde_json::from_str::<Value>(&write_report("report.json", flags, input)).unwrap()["functions"][0].take()
}

fn get_totals(function: &Value) -> Value {
    ["peak_bytes", "lower_bound_bytes", "copied_bytes", "allocations", "exact"]
        .map(|key| function[key].clone())
        .into()
}

fn get_number(object: &Value, key: &str) -> u64 {
    object[key].as_u64().unwrap()
}

#[test]
fn trip_counts_multiply_copies_and_allocations() {
    for loop_header in ["scf.forall (%i, %j) in (2, 3)", "affine.for %i = 0 to 12 step 2"] {
        let input = format!(
            "func.func @f(%in: memref<8xf32>) -> memref<4xf32> {{
        %result = memref.alloc() : memref<4xf32>
        {loop_header} {{
          %t = memref.alloc() {{alignment = 64}} : memref<8xf32>
          linalg.copy ins(%in : memref<8xf32>) outs(%t : memref<8xf32>)
          memref.dealloc %t : memref<8xf32>
        }}
        return %result : memref<4xf32>
      }}"
        );
        let function = describe_first_function(&[], &input);
        assert_eq!(get_totals(&function), json!([16 + 32 + 64, 32, 6 * 32, 1 + 6, true]));
        assert_eq!(function["blocks"][0]["kind"], "result");
        assert_eq!(function["copies"][0]["source"], "5:11");
    }
}

#[test]
fn lower_bound_shows_buffers_that_are_idle_in_a_loop() {
    let input = "func.func @f(%in: memref<8xf32>, %out: memref<8xf32>) {
        %a = memref.alloc() : memref<8xf32>
        %b = memref.alloc() : memref<8xf32>
        affine.for %i = 0 to 4 {
          memref.copy %in, %a : memref<8xf32> to memref<8xf32>
          memref.copy %a, %out : memref<8xf32> to memref<8xf32>
          memref.copy %in, %b : memref<8xf32> to memref<8xf32>
          memref.copy %b, %out : memref<8xf32> to memref<8xf32>
        }
        memref.dealloc %a : memref<8xf32>
        memref.dealloc %b : memref<8xf32>
        return
      }";
    assert_eq!(get_totals(&describe_first_function(&[], input)), json!([64, 32, 16 * 32, 2, true]));
}

#[test]
fn dynamic_totals_are_expressions() {
    let input = "func.func @f(%t: tensor<?xf32>) -> tensor<?xf32> { return %t : tensor<?xf32> }";
    let function = describe_first_function(&["--bufferize"], input);
    assert_eq!(get_totals(&function), json!([null, null, null, 1, false]));
    assert_eq!(function["peak_expression"], "4 * dim(arg0, 0) + 64");
    assert_eq!(function["copied_expression"], "4 * dim(arg0, 0)");
}

#[test]
fn data_dependent_totals_are_unknown() {
    let input = "func.func @f(%size: memref<index>) -> memref<?xf32> {
        %n = memref.load %size[] : memref<index>
        %result = memref.alloc(%n) : memref<?xf32>
        return %result : memref<?xf32>
      }";
    let function = describe_first_function(&[], input);
    assert!(function["peak_bytes"].is_null() && function["peak_expression"].is_null(), "{function}");
    assert!(write_report("report.html", &[], input).contains("Peak: unknown"));
}

#[test]
fn example_has_one_copy_with_a_reason_and_needs_no_heap() {
    let network = include_str!("../../docs/network.mlir");
    let function = describe_first_function(&["--bufferize"], network);
    assert_eq!(function["copied_bytes"], 64 * 128 * 4);
    assert!(function["copies"][0]["reasons"].to_string().contains("writable"), "{function}");
    let function = describe_first_function(&["--bufferize=workspace"], network);
    assert_eq!(function["allocations"], 0);
    assert_eq!(function["peak_bytes"], function["lower_bound_bytes"]);
}

#[test]
fn copy_into_a_result_parameter_has_a_reason() {
    let input = "func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> { return %t : tensor<4xf32> }";
    let function = describe_first_function(&["--bufferize=workspace"], input);
    assert!(function["copies"][0]["reasons"][0].as_str().unwrap().contains("result #0"), "{function}");
}

#[test]
fn user_locations_are_reported_as_text() {
    let input = r#"func.func @"<script>&"() -> memref<4xf32> {
        %result = memref.alloc() : memref<4xf32> loc("<b>relu"("model.py":12:4))
        return %result : memref<4xf32>
      }"#;
    let function = describe_first_function(&[], input);
    let expected = json!({"file": "model.py", "line": 12, "name": "<b>relu"});
    assert_eq!(function["blocks"][0]["buffers"][0]["user_location"], expected);
    let page = write_report("report.html", &[], input);
    assert!(page.contains("@&lt;script&gt;&amp;") && page.contains("model.py:12 (&lt;b&gt;relu)"), "{page}");
    assert!(!page.contains("<script") && !page.contains("<b>"), "{page}");
}

#[test]
fn extension_must_name_a_format() {
    let outcome = tenure_opt(&["--memory-report=report.txt"], "");
    assert!(!outcome.succeeded && outcome.errors.contains("'.json' or '.html'"), "{outcome:?}");
}

/// A function that allocates and frees at random, partly in loops, and returns the remaining buffers.
fn generate_random_lifetimes(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut generate_type = || format!("memref<{}xf32>", [5, 16, 64, 64, 256][random.usize(..5)]);
    let types = Vec::from_iter((0..60).map(|_| generate_type()));
    let mut live = Vec::new();
    let mut body = String::new();
    for (index, ty) in types.iter().enumerate() {
        let allocation = format!("%b{index} = memref.alloc() {{alignment = 64}} : {ty}");
        let format_free = |index: usize| {
            let ty = &types[index];
            format!("memref.copy %b{index}, %b{index} : {ty} to {ty}\nmemref.dealloc %b{index} : {ty}")
        };
        if random.u8(..6) == 0 {
            writeln!(body, "affine.for %i = 0 to 3 {{\n{allocation}\n{}\n}}", format_free(index)).unwrap();
            continue;
        }
        writeln!(body, "{allocation}").unwrap();
        live.push(index);
        while live.len() > random.usize(1..8) {
            writeln!(body, "{}", format_free(live.swap_remove(random.usize(..live.len())))).unwrap();
        }
    }
    let names = Vec::from_iter(live.iter().map(|index| format!("%b{index}"))).join(", ");
    let types = Vec::from_iter(live.iter().map(|&index| types[index].as_str())).join(", ");
    format!("func.func @f() -> ({types}) {{\n{body}return {names} : {types}\n}}")
}

#[test]
fn planning_and_reuse_save_allocations_within_the_peak() {
    for seed in 0..40 {
        let input = generate_random_lifetimes(seed);
        let original = describe_first_function(&[], &input);
        for flags in [&["--plan-memory"][..], &["--reuse-buffers"], &["--reuse-buffers", "--plan-memory"]] {
            let optimized = describe_first_function(flags, &input);
            assert!(
                get_number(&optimized, "peak_bytes") <= get_number(&original, "peak_bytes"),
                "seed {seed}"
            );
            assert!(
                get_number(&optimized, "allocations") < get_number(&original, "allocations"),
                "seed {seed}"
            );
            for allocation in optimized["blocks"].as_array().unwrap() {
                assert!(are_live_buffers_disjoint(allocation["buffers"].as_array().unwrap()), "seed {seed}");
            }
        }
    }
}

/// `buffers` are ordered by start.
fn are_live_buffers_disjoint(buffers: &[Value]) -> bool {
    let is_below = |lower, upper| {
        get_number(lower, "offset") + get_number(lower, "bytes") <= get_number(upper, "offset")
    };
    buffers.iter().enumerate().all(|(index, later)| {
        let mut live = buffers[..index]
            .iter()
            .filter(|earlier| get_number(earlier, "end") >= get_number(later, "start"));
        live.all(|earlier| is_below(earlier, later) || is_below(later, earlier))
    })
}
