//! Compares `tenure-opt` with `mlir-opt`: their time and memory, and the memory of the programs that they emit.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::format::{format_bytes, format_duration, print_header};
use crate::library::{PHASES, measure_emitted_memory, time_phases};
use crate::process::{Benchmark, Outcome};

/// A command is repeated until its runs have taken this long.
const MEASUREMENT_TIME: Duration = Duration::from_secs(1);
const TENURE_TIMEOUT_SECONDS: u32 = 600;

const MLIR_OPT: &str = "mlir-opt-22";
pub(crate) const MLIR_PIPELINE: &[&str] = &[
    "--eliminate-empty-tensors",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops \
     function-boundary-type-conversion=identity-layout-map",
    "--buffer-deallocation-pipeline",
    "--convert-bufferization-to-memref",
    "--optimize-allocation-liveness",
];

/// Prints a row for each of `inputs`. If `baseline_timeout_seconds` is 0, `mlir-opt` is not run.
pub(crate) fn print_table(
    tool: &str,
    inputs: &[PathBuf],
    baseline_timeout_seconds: u32,
    directory: &Path,
) -> Result<()> {
    print_header(
        &[&["input", "Tenure", "mlir-opt", "ratio"][..], &PHASES, &["resident", "peak", "copied"]].concat(),
    );
    for input in inputs {
        print_row(tool, input, baseline_timeout_seconds, directory)?;
    }
    Ok(())
}

fn print_row(tool: &str, input: &Path, baseline_timeout_seconds: u32, directory: &Path) -> Result<()> {
    let output = &directory.join("output.mlir");
    let measure = |command, timeout_seconds| {
        Benchmark { command, input, output, timeout_seconds }.find_fastest_run(MEASUREMENT_TIME)
    };
    let phase_times = time_phases(input)?.map(format_duration).join(" | ");
    let tenure_command = [tool, "--bufferize"];
    let Outcome::Succeeded { time, resident_bytes } = measure(&tenure_command, TENURE_TIMEOUT_SECONDS)?
    else {
        bail!("{tool} fails on {}", input.display());
    };
    let memory = measure_emitted_memory(output)?;

    let baseline_command = [&[MLIR_OPT], MLIR_PIPELINE].concat();
    let baseline = match baseline_timeout_seconds {
        0 => Outcome::NotRun,
        seconds => measure(&baseline_command, seconds)?,
    };
    let mut baseline_resident_bytes = None;
    let mut baseline_memory = None;
    let baseline_columns = match baseline {
        Outcome::NotRun => "- | -".to_owned(),
        Outcome::Failed => "fails | -".to_owned(),
        Outcome::TimedOut => {
            let ratio = f64::from(baseline_timeout_seconds) / time.as_secs_f64();
            format!("over {baseline_timeout_seconds} s | over {ratio:.0}x")
        }
        Outcome::Succeeded { time: baseline_time, resident_bytes } => {
            baseline_resident_bytes = Some(resident_bytes);
            baseline_memory = measure_emitted_memory(output)?;
            format!("{} | {:.0}x", format_duration(baseline_time), baseline_time.div_duration_f64(time))
        }
    };

    let resident = format_pair([Some(resident_bytes), baseline_resident_bytes]);
    let peak = format_pair([memory, baseline_memory].map(|memory| Some(memory?.peak_bytes)));
    let copied = format_pair([memory, baseline_memory].map(|memory| Some(memory?.copied_bytes)));
    let name = input.file_stem().unwrap_or_default().display();
    let time = format_duration(time);
    println!("| {name} | {time} | {baseline_columns} | {phase_times} | {resident} | {peak} | {copied} |");
    Ok(())
}

/// Formats a byte count of Tenure and one of `mlir-opt`.
fn format_pair(counts: [Option<u64>; 2]) -> String {
    counts.map(|count| count.map_or("-".to_owned(), format_bytes)).join(" / ")
}
