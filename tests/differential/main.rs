//! Differential tests of the passes: against the evaluator, and against MLIR 22 where it is installed.

mod cost;
mod deallocation;
mod many_live_buffers;
mod mlir;
mod mlir_tools;
mod output_size;
mod pipelines;

use std::ops::Range;

use tenure_eval::{Campaign, Pipeline};
use tenure_generator::Generator;

/// Checks `pipeline` on the programs of `seeds`. At least a quarter must pass without an allowed error.
fn run_campaign(pipeline: &Pipeline, generator: &Generator, seeds: Range<u64>) {
    let program_count = seeds.end - seeds.start;
    let report = Campaign::new(pipeline, generator).run(seeds);
    if let Some(counterexample) = report.failure {
        panic!("pipeline '{}' fails after {} programs:\n{counterexample}", pipeline.name, report.passed);
    }
    assert!(
        4 * report.passed > program_count,
        "pipeline '{}' rejects: {:#?}",
        pipeline.name,
        report.rejections
    );
}

/// Returns a generator with only the productions `names`.
fn select_productions(names: &[&str]) -> Generator {
    let mut generator = Generator::default();
    generator.productions.retain(|production| names.contains(&production.name));
    assert_eq!(generator.productions.len(), names.len(), "unknown production in {names:?}");
    generator
}

/// Returns a generator with all productions except `names`.
fn exclude_productions(names: &[&str]) -> Generator {
    let mut generator = Generator::default();
    let expected_count = generator.productions.len() - names.len();
    generator.productions.retain(|production| !names.contains(&production.name));
    assert_eq!(generator.productions.len(), expected_count, "unknown production in {names:?}");
    generator
}
