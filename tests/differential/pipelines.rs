//! Short campaigns with fixed seeds. `tenure-check` runs longer ones.

use tenure_eval::{Campaign, Convention, Pipeline};
use tenure_generator::Generator;

use crate::{run_campaign, select_productions};

#[test]
fn bufferize_follows_its_contract() {
    run_campaign(&Pipeline::bufferize(), &Generator::default(), 0..1000);
}

/// A short campaign with all productions rarely combines several statements of one group.
#[test]
fn bufferize_follows_its_contract_on_each_group_of_productions() {
    let groups: [&[&str]; _] = [
        &["call", "recursion"],
        &["global"],
        &["for", "while", "select", "if"],
        &["forall", "sum over a loop", "tiled nest"],
        &["to_buffer", "snapshot of a buffer", "materialize in a buffer", "state update", "store", "load"],
    ];
    for group in groups {
        let generator = select_productions(&[group, &["insert", "fill", "generic"]].concat());
        run_campaign(&Pipeline::bufferize(), &generator, 0..200);
    }
}

#[test]
fn other_pipelines_preserve_results() {
    const PROGRAM_COUNT: u64 = 150;
    for (index, pipeline) in (0..).zip(&Pipeline::standard()[1..]) {
        let first_seed = 1000 + index * PROGRAM_COUNT;
        run_campaign(pipeline, &Generator::default(), first_seed..first_seed + PROGRAM_COUNT);
    }
}

#[test]
fn campaign_finds_and_shrinks_a_contract_violation() {
    // MLIR's convention lets a function overwrite an argument that is not marked as writable.
    let passes = [
        "one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map",
    ];
    let pipeline = Pipeline::new("overwrites arguments", Convention::Strict, &passes);
    let program = "func.func @main(%t: tensor<i32>, %x: i32) -> i32 {
        %u = tensor.insert %x into %t[] : tensor<i32>
        %y = tensor.extract %u[] : tensor<i32>
        return %y : i32
    }";
    assert_eq!(
        pipeline.check(program, 0).unwrap_err().message,
        "'memref.store' writes to a read-only argument"
    );

    let generator = Generator::default();
    let counterexample = Campaign::new(&pipeline, &generator).run(0..100).failure.unwrap();
    assert!(
        counterexample.text.len() < generator.program(counterexample.seed).text.len(),
        "{counterexample}"
    );
    assert_eq!(pipeline.check(&counterexample.text, counterexample.seed), Err(counterexample.failure));
}
