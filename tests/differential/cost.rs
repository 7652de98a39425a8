//! The output of `--bufferize` has no higher peak and copies no more bytes than the output of `mlir-opt`.
//!
//! The evaluator measures both. A program is skipped if `mlir-opt` rejects it or miscompiles it. Each test lists
//! the seeds on which the property is known not to hold.

use tenure_eval::{Convention, Counters, Outcome, Pipeline, check_output};
use tenure_generator::{Generator, Program};

use crate::mlir_tools::{MLIR_OPT, require_mlir, run_tool};
use crate::select_productions;

const PROGRAM_COUNT: u64 = 100;
const BASELINE: &[&str] = &[
    "--eliminate-empty-tensors",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops \
     function-boundary-type-conversion=identity-layout-map",
    "--buffer-deallocation-pipeline",
    "--convert-bufferization-to-memref",
    "--optimize-allocation-liveness",
];

/// Marks each tensor argument of `@main` as read-only unless it is writable, which is the default of `--bufferize`.
fn mark_read_only_arguments(program: &str) -> String {
    let signature = program.lines().find(|line| line.starts_with("func.func @main(")).unwrap();
    let (arguments, _) = signature.split_once(") -> (").unwrap();
    let mark = |argument: &str| {
        let is_unmarked_tensor = argument.contains("tensor<") && argument.ends_with('>');
        if is_unmarked_tensor {
            format!("{argument} {{bufferization.writable = false}}")
        } else {
            argument.to_owned()
        }
    };
    program.replacen(arguments, &Vec::from_iter(arguments.split(", ").map(mark)).join(", "), 1)
}

#[derive(Debug)]
struct Costs {
    tenure: Counters,
    mlir_opt: Counters,
}

impl Costs {
    /// Returns `None` if `mlir-opt` rejects `program`, crashes on it or miscompiles it.
    fn measure(program: &Program) -> Option<Self> {
        let text = mark_read_only_arguments(&program.text);
        let baseline = run_tool(MLIR_OPT, BASELINE, &text);
        let mlir_opt = check_output(&text, &baseline.output, Convention::Freed).ok()?;
        match Pipeline::bufferize().check(&text, 1) {
            Ok(Outcome::Passed(tenure)) => Some(Self { tenure, mlir_opt }),
            outcome => panic!("{outcome:?}\n{text}"),
        }
    }

    fn is_regression(&self) -> bool {
        self.tenure.peak_bytes > self.mlir_opt.peak_bytes
            || self.tenure.bytes_copied > self.mlir_opt.bytes_copied
    }
}

/// Compares the costs of the programs of `generator`. Tenure may be worse only on the seeds `known_regressions`.
fn compare_costs(test_name: &str, generator: &Generator, known_regressions: &[u64]) {
    if !require_mlir(test_name) {
        return;
    }
    let mut compared_count = 0;
    let mut regressions = Vec::new();
    for seed in 0..PROGRAM_COUNT {
        let Some(costs) = Costs::measure(&generator.program(seed)) else { continue };
        compared_count += 1;
        if costs.is_regression() {
            println!("{test_name}: seed {seed}: {costs:?}");
            regressions.push(seed);
        }
    }
    println!("{test_name}: {} of {compared_count} compared programs are worse", regressions.len());
    if let Some(&seed) = regressions.iter().find(|seed| !known_regressions.contains(seed)) {
        let is_regression =
            |program: &Program| Costs::measure(program).is_some_and(|costs| costs.is_regression());
        let smallest = generator.shrink(generator.program(seed), is_regression);
        panic!("a new regression:\n{}// seed {seed}: {:?}", smallest.text, Costs::measure(&smallest));
    }
    assert!(2 * compared_count > PROGRAM_COUNT, "mlir-opt handled only {compared_count} programs");
}

#[test]
fn tiled_nests() {
    compare_costs(
        "tiled_nests",
        &select_productions(&["tiled nest"]),
        &[6, 8, 32, 37, 38, 41, 43, 48, 59, 92],
    );
}

#[test]
fn temporaries_in_loops() {
    compare_costs(
        "temporaries_in_loops",
        &select_productions(&["chain of temporaries", "loop with temporaries"]),
        &[28, 35, 56, 74],
    );
}

#[test]
fn slice_updates() {
    let productions = [
        "insert",
        "extract",
        "fill",
        "generic",
        "extract_slice",
        "insert_slice",
        "update of a slice",
        "tiled loop",
    ];
    compare_costs("slice_updates", &select_productions(&productions), &[15, 83]);
}

#[test]
fn structured_control_flow() {
    let productions = ["insert", "extract", "fill", "generic", "if", "for", "while"];
    compare_costs("structured_control_flow", &select_productions(&productions), &[28, 59, 61]);
}
