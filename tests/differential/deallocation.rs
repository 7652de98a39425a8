//! The deallocation passes on random programs that contain only buffers.

use tenure_eval::{Convention, Pipeline};
use tenure_generator::Generator;
use tenure_tests::parse_environment_variable;

use crate::run_campaign;

const OWNERSHIP_PASS: &str = "ownership-based-buffer-deallocation";

/// `TENURE_BUFFER_PROGRAMS` sets the number of programs.
fn check_passes(passes: &[&str]) {
    let program_count = parse_environment_variable("TENURE_BUFFER_PROGRAMS").unwrap_or(300);
    let pipeline = Pipeline::new("deallocation", Convention::Freed, passes);
    run_campaign(&pipeline, &Generator::for_buffers(), 0..program_count);
}

#[test]
fn ownership_flags() {
    check_passes(&[OWNERSHIP_PASS]);
}

#[test]
fn ownership_flags_across_calls() {
    check_passes(&[&format!("{OWNERSHIP_PASS}=private-function-dynamic-ownership")]);
}

#[test]
fn unconditional_frees() {
    check_passes(&["buffer-deallocation"]);
}

#[test]
fn deallocation_pipeline() {
    check_passes(&[
        "buffer-deallocation-pipeline",
        "convert-bufferization-to-memref",
        "optimize-allocation-liveness",
    ]);
}

#[test]
fn repeated_deallocation() {
    check_passes(&[OWNERSHIP_PASS, OWNERSHIP_PASS]);
}
