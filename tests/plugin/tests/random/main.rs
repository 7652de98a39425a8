//! Random programs with toy ops compute the same before and after each pipeline, and free what they allocate.

mod productions;
mod semantics;

use tenure_eval::{Campaign, Convention, Pipeline};
use tenure_generator::Generator;
use toy as _;

/// The number of programs for each pipeline.
const PROGRAMS: u64 = 200;

fn run_campaign(pipeline: &Pipeline, first_seed: u64) {
    let mut generator = Generator::default();
    generator.productions.extend(productions::ALL);
    let report = Campaign::new(pipeline, &generator).run(first_seed..first_seed + PROGRAMS);
    if let Some(failure) = report.failure {
        panic!("{failure}");
    }
    for production in productions::ALL {
        assert!(report.constructs.contains_key(production.name), "no program had {}", production.name);
    }
}

#[test]
fn standard_pipelines() {
    for (first_seed, mut pipeline) in (0..).step_by(PROGRAMS as usize).zip(Pipeline::standard()) {
        match pipeline.name.as_str() {
            "gradual" => pipeline.passes.insert(0, "toy-bufferize".into()),
            // It rejects a program whose memory use has no bound.
            "workspace" => continue,
            // The toy ops have no tiling model.
            "min-memory" | "memory-limit" | "tiled" | "recomputed" => continue,
            _ => {}
        }
        run_campaign(&pipeline, first_seed);
    }
}

#[test]
fn pooled_buffers() {
    const ONE_SHOT: &str = "one-shot-bufferize=bufferize-function-boundaries";
    for (first_seed, deallocation) in [(0, "buffer-deallocation-pipeline"), (PROGRAMS, "buffer-deallocation")]
    {
        let passes =
            [ONE_SHOT, "toy-pool", "buffer-loop-hoisting", deallocation, "convert-bufferization-to-memref"];
        run_campaign(&Pipeline::new("pooled", Convention::Freed, &passes), first_seed);
    }
}
