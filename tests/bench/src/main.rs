//! Benchmarks `tenure-opt --bufferize` against `mlir-opt-22`, and prints a Markdown table.

mod comparison;
mod format;
mod growth;
mod library;
mod process;
mod workloads;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use lexopt::prelude::{Long, Short, Value, ValueExt};

use crate::workloads::{WORKLOADS, Workload};

const USAGE: &str = "\
usage: tenure-bench [OPTION]... [FILE]...
Benchmarks the files, or else every synthetic workload.
  --ops N          the number of ops in a workload [default: 1000]
  --only WORKLOAD  use only this workload
  --print          print the workloads instead
  --growth         time every pipeline on the workloads instead, at N ops and at 10 N ops
  --limit SECONDS  the timeout for mlir-opt, or for a run of --growth; 0 omits mlir-opt [default: 10]
  --tool PATH      the tenure-opt to benchmark [default: build it]";

const MIN_OP_COUNT: usize = 10;

struct Options {
    op_count: usize,
    timeout_seconds: u32,
    only_workload: Option<String>,
    tool: Option<String>,
    prints_help: bool,
    prints_workloads: bool,
    measures_growth: bool,
    files: Vec<PathBuf>,
}

fn parse_options() -> Result<Options> {
    let mut options = Options {
        op_count: 1000,
        timeout_seconds: 10,
        only_workload: None,
        tool: None,
        prints_help: false,
        prints_workloads: false,
        measures_growth: false,
        files: Vec::new(),
    };
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("ops") => options.op_count = parser.value()?.parse()?,
            Long("limit") => options.timeout_seconds = parser.value()?.parse()?,
            Long("only") => options.only_workload = Some(parser.value()?.string()?),
            Long("print") => options.prints_workloads = true,
            Long("growth") => options.measures_growth = true,
            Long("tool") => options.tool = Some(parser.value()?.string()?),
            Short('h') | Long("help") => options.prints_help = true,
            Value(file) => options.files.push(file.into()),
            _ => bail!("{}\n{USAGE}", argument.unexpected()),
        }
    }
    ensure!(options.op_count >= MIN_OP_COUNT, "--ops must be at least {MIN_OP_COUNT}");
    Ok(options)
}

fn main() -> Result<()> {
    let options = parse_options()?;
    if options.prints_help {
        println!("{USAGE}");
        return Ok(());
    }
    let mut workloads: Vec<Workload> = WORKLOADS.to_vec();
    if let Some(name) = &options.only_workload {
        workloads.retain(|workload| workload.name == name);
        ensure!(!workloads.is_empty(), "unknown workload '{name}'");
    }
    if options.prints_workloads {
        for workload in workloads {
            print!("{}", (workload.generate)(options.op_count));
        }
        return Ok(());
    }
    let tool = options.tool.map_or_else(build_tool, Ok)?;
    let directory = tempfile::tempdir()?;
    if options.measures_growth {
        return growth::print_table(
            &tool,
            &workloads,
            options.op_count,
            options.timeout_seconds,
            directory.path(),
        );
    }
    let mut files = options.files;
    if files.is_empty() {
        for workload in workloads {
            let path = directory.path().join(format!("{}.mlir", workload.name));
            fs::write(&path, (workload.generate)(options.op_count))?;
            files.push(path);
        }
    }
    comparison::print_table(&tool, &files, options.timeout_seconds, directory.path())
}

/// Builds the release binary of `tenure-opt`, which Cargo puts in the directory of this program.
fn build_tool() -> Result<String> {
    ensure!(!cfg!(debug_assertions), "run the benchmark with `cargo run --release`, or pass --tool");
    let status = Command::new(env!("CARGO")).args(["build", "--release", "--package", "tenure"]).status()?;
    ensure!(status.success(), "cannot build tenure-opt");
    Ok(std::env::current_exe()?.with_file_name("tenure-opt").display().to_string())
}
