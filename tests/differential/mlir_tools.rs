//! Runs the tools of MLIR 22.

use std::io::{self, Write};
use std::process::Command;

use tenure_tests::{Outcome, parse_environment_variable, run_process};

pub(crate) const MLIR_OPT: &str = "mlir-opt-22";
pub(crate) const MLIR_RUNNER: &str = "mlir-runner-22";
pub(crate) const LLVM_CONFIG: &str = "llvm-config-22";

/// Returns whether the tools are installed. If not, it reports that `test_name` is skipped, or fails if `CI` is set.
pub(crate) fn require_mlir(test_name: &str) -> bool {
    for tool in [MLIR_OPT, MLIR_RUNNER, LLVM_CONFIG] {
        if let Err(error) = run_process(Command::new(tool).arg("--version"), "") {
            assert!(std::env::var_os("CI").is_none(), "CI requires {tool}: {error}");
            // The test harness would capture and discard the output of `eprintln!`.
            writeln!(io::stderr(), "SKIPPED {test_name}: cannot run {tool}: {error}").unwrap();
            return false;
        }
    }
    true
}

/// Returns the value of `TENURE_MLIR_PROGRAMS`, or else `default_count`.
pub(crate) fn get_program_count(default_count: u64) -> u64 {
    parse_environment_variable("TENURE_MLIR_PROGRAMS").unwrap_or(default_count)
}

/// Runs `tool` with `input` on standard input.
pub(crate) fn run_tool(tool: &str, arguments: &[&str], input: &str) -> Outcome {
    // Symbolizing the stack trace of a crash takes seconds.
    run_process(Command::new(tool).args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1"), input).unwrap()
}

/// Runs `tool`, which must succeed, and returns its standard output.
pub(crate) fn get_tool_output(tool: &str, arguments: &[&str], input: &str) -> String {
    let outcome = run_tool(tool, arguments, input);
    assert!(outcome.succeeded, "{tool} failed: {}", outcome.errors);
    outcome.output
}
