//! Measures how the time of each pipeline grows when its input grows tenfold.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::comparison::MLIR_PIPELINE;
use crate::format::{format_duration, print_header};
use crate::process::{Benchmark, Outcome};
use crate::workloads::Workload;

/// A command is repeated until its runs have taken this long.
const MEASUREMENT_TIME: Duration = Duration::from_millis(100);
const DEALLOCATE: &str = "--ownership-based-buffer-deallocation";
const ONE_SHOT: &str = "--one-shot-bufferize=bufferize-function-boundaries";

/// Together, these cover every pass, every output form and every report.
const PIPELINES: &[(&str, &[&str])] = &[
    ("generic", &["--mlir-print-op-generic", "--mlir-print-debuginfo"]),
    ("default", &["--bufferize"]),
    ("explain", &["--bufferize", "--explain", "--memory-report=report.html"]),
    ("workspace", &["--bufferize=workspace"]),
    ("planned", &["--bufferize", "--plan-memory"]),
    ("mlir", MLIR_PIPELINE),
    ("annotate", &["--one-shot-bufferize=bufferize-function-boundaries test-analysis-only print-conflicts"]),
    (
        "clean",
        &["--cse", "--canonicalize", "--empty-tensor-to-alloc-tensor", ONE_SHOT, "--cse", "--canonicalize"],
    ),
    (
        "hoist",
        &[ONE_SHOT, "--buffer-hoisting", "--buffer-loop-hoisting", "--promote-buffers-to-stack", DEALLOCATE],
    ),
    (
        "results",
        &[ONE_SHOT, "--drop-equivalent-buffer-results", "--buffer-results-to-out-params", DEALLOCATE],
    ),
    ("clones", &[ONE_SHOT, "--buffer-deallocation", "--convert-bufferization-to-memref"]),
    (
        "flags",
        &[
            ONE_SHOT,
            "--expand-realloc",
            "--ownership-based-buffer-deallocation=private-function-dynamic-ownership",
            "--buffer-deallocation-simplification",
            "--bufferization-lower-deallocations",
        ],
    ),
    (
        "gradual",
        &[
            "--ml-program-bufferize",
            "--linalg-bufferize",
            "--vector-bufferize",
            "--scf-bufferize",
            "--tensor-bufferize",
            "--arith-bufferize",
            "--func-bufferize",
            "--finalizing-bufferize",
            DEALLOCATE,
        ],
    ),
];

/// Prints, for each workload and pipeline, the time at `10 * op_count` ops and its ratio to the time at `op_count`.
pub(crate) fn print_table(
    tool: &str,
    workloads: &[Workload],
    op_count: usize,
    timeout_seconds: u32,
    directory: &Path,
) -> Result<()> {
    let tool = std::path::absolute(tool)?.display().to_string();
    // Some pipelines write a report to the current directory.
    std::env::set_current_dir(directory)?;
    let mut columns = vec!["workload"];
    columns.extend(PIPELINES.iter().map(|&(name, _)| name));
    print_header(&columns);
    let [small_input, large_input, output] = ["small.mlir", "large.mlir", "output.mlir"].map(Path::new);
    for workload in workloads {
        std::fs::write(small_input, (workload.generate)(op_count))?;
        std::fs::write(large_input, (workload.generate)(10 * op_count))?;
        let mut cells = Vec::new();
        for &(_, flags) in PIPELINES {
            let command = &[&[tool.as_str()], flags].concat();
            let measure = |input| {
                Benchmark { command, input, output, timeout_seconds }.find_fastest_run(MEASUREMENT_TIME)
            };
            cells.push(match (measure(small_input)?, measure(large_input)?) {
                (
                    Outcome::Succeeded { time: small_time, .. },
                    Outcome::Succeeded { time: large_time, .. },
                ) => {
                    format!("{} {:.0}x", format_duration(large_time), large_time.div_duration_f64(small_time))
                }
                (_, Outcome::TimedOut) => format!("over {timeout_seconds} s"),
                _ => "fails".to_owned(),
            });
        }
        println!("| {} | {} |", workload.name, cells.join(" | "));
    }
    Ok(())
}
