//! The command line of `tenure-check`. A tool with its own productions or pipelines can reuse it.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;
use tenure_generator::Generator;

use super::{Campaign, Counterexample, Outcome, Pipeline, Report};
use crate::Counters;

const USAGE: &str = "\
Usage: tenure-check [OPTIONS] [FILE...]

Checks that bufferization preserves the results of each FILE, or else of random programs.

  --pipeline NAME         the pipeline to check, or 'all'; may be repeated [default: the first]
  --count N               the number of random programs for each pipeline [default: 10000]
  --seed N                the seed of the first program [default: 0]
  --threads N             the number of threads [default: one for each core]
  --max-failures N        stop a pipeline after N failures [default: 1]
  --output-directory DIR  write each failure to DIR/PIPELINE-SEED.mlir instead of printing it
  --without NAME          disable a production; may be repeated
  --focus NAME            use a production in every program, and often; may be repeated
  --even                  give all productions the same weight, so that rare ones occur together
  --constructs            print how many programs contained each construct
  --print                 print the programs instead of checking them
";

struct Options {
    prints_help: bool,
    pipelines: Vec<String>,
    count: u64,
    first_seed: u64,
    thread_count: NonZero<usize>,
    max_failures: NonZero<usize>,
    output_directory: Option<PathBuf>,
    disabled_productions: Vec<String>,
    focused_productions: Vec<String>,
    uses_equal_weights: bool,
    prints_constructs: bool,
    prints_programs: bool,
    files: Vec<PathBuf>,
}

impl Options {
    fn parse(mut parser: lexopt::Parser) -> Result<Self> {
        let mut options = Self {
            prints_help: false,
            pipelines: Vec::new(),
            count: 10_000,
            first_seed: 0,
            thread_count: thread::available_parallelism()?,
            max_failures: NonZero::<usize>::MIN,
            output_directory: None,
            disabled_productions: Vec::new(),
            focused_productions: Vec::new(),
            uses_equal_weights: false,
            prints_constructs: false,
            prints_programs: false,
            files: Vec::new(),
        };
        while let Some(argument) = parser.next()? {
            match argument {
                Short('h') | Long("help") => options.prints_help = true,
                Long("pipeline") => options.pipelines.push(parser.value()?.string()?),
                Long("count") => options.count = parser.value()?.parse()?,
                Long("seed") => options.first_seed = parser.value()?.parse()?,
                Long("threads") => options.thread_count = parser.value()?.parse()?,
                Long("max-failures") => options.max_failures = parser.value()?.parse()?,
                Long("output-directory") => options.output_directory = Some(parser.value()?.into()),
                Long("without") => options.disabled_productions.push(parser.value()?.string()?),
                Long("focus") => options.focused_productions.push(parser.value()?.string()?),
                Long("even") => options.uses_equal_weights = true,
                Long("constructs") => options.prints_constructs = true,
                Long("print") => options.prints_programs = true,
                Value(file) => options.files.push(file.into()),
                _ => return Err(argument.unexpected().into()),
            }
        }
        Ok(options)
    }

    fn seeds(&self) -> Range<u64> {
        self.first_seed..self.first_seed.saturating_add(self.count)
    }

    fn select_pipelines<'p>(&self, available: &'p [Pipeline]) -> Result<Vec<&'p Pipeline>> {
        if self.pipelines.is_empty() {
            return Ok(available.iter().take(1).collect());
        }
        for name in &self.pipelines {
            let is_known = name == "all" || available.iter().any(|pipeline| pipeline.name == *name);
            ensure!(is_known, "unknown pipeline '{name}'; --help lists them");
        }
        let is_selected =
            |pipeline: &&Pipeline| self.pipelines.iter().any(|name| name == "all" || *name == pipeline.name);
        Ok(available.iter().filter(is_selected).collect())
    }

    fn configure_generator(&self, generator: &mut Generator) -> Result<()> {
        let find_production = |generator: &Generator, name: &str| {
            let index = generator.productions.iter().position(|production| production.name == name);
            index.with_context(|| format!("unknown production '{name}'; --help lists them"))
        };
        for name in &self.disabled_productions {
            generator.productions.remove(find_production(generator, name)?);
        }
        for name in &self.focused_productions {
            generator.focus.push(generator.productions[find_production(generator, name)?].name);
        }
        if self.uses_equal_weights {
            for production in &mut generator.productions {
                production.weight = 1;
            }
        }
        Ok(())
    }
}

/// Runs the command with `arguments`, which exclude the program name. Returns whether every check passed.
pub fn run(
    arguments: impl IntoIterator<Item = OsString>,
    mut generator: Generator,
    pipelines: &[Pipeline],
    out: &mut dyn Write,
) -> Result<bool> {
    let options = Options::parse(lexopt::Parser::from_args(arguments))?;
    if options.prints_help {
        let pipeline_names =
            Vec::from_iter(pipelines.iter().map(|pipeline| pipeline.name.as_str())).join(", ");
        let production_names =
            Vec::from_iter(generator.productions.iter().map(|production| production.name)).join(", ");
        writeln!(out, "{USAGE}\nPipelines: {pipeline_names}\n\nProductions: {production_names}")?;
        return Ok(true);
    }
    options.configure_generator(&mut generator)?;
    let mut has_passed = true;
    for pipeline in options.select_pipelines(pipelines)? {
        let campaign = Campaign::new(pipeline, &generator);
        if options.prints_programs {
            for seed in options.seeds() {
                writeln!(out, "{}// -----", campaign.generator().program(seed).text)?;
            }
        } else if options.files.is_empty() {
            has_passed &= run_campaign(&options, &pipeline.name, &campaign, out)?;
        } else {
            for file in &options.files {
                has_passed &= check_file(file, pipeline, options.first_seed, out)?;
            }
        }
    }
    Ok(has_passed)
}

fn run_campaign(options: &Options, name: &str, campaign: &Campaign, out: &mut dyn Write) -> Result<bool> {
    let start_time = Instant::now();
    let mut seeds = options.seeds();
    let mut total = Report::default();
    let mut failure_count = 0;
    while failure_count < options.max_failures.get() {
        let mut report = campaign.run_on_threads(seeds.clone(), options.thread_count);
        let failure = report.failure.take();
        total.merge(report);
        let Some(counterexample) = failure else { break };
        write_counterexample(options, name, &counterexample, out)?;
        failure_count += 1;
        seeds.start = counterexample.seed + 1;
    }
    if options.prints_constructs {
        for (construct, count) in &total.constructs {
            writeln!(out, "// {count:>9} {construct}")?;
        }
        for (message, count) in &total.rejections {
            writeln!(out, "// {count:>9} rejected by {message}")?;
        }
    }
    let rejection_count: u64 = total.rejections.values().sum();
    writeln!(
        out,
        "// {name}: {} programs passed, {rejection_count} got an allowed error, {failure_count} failed ({:.1?})",
        total.passed,
        start_time.elapsed()
    )?;
    Ok(failure_count == 0)
}

fn write_counterexample(
    options: &Options,
    name: &str,
    counterexample: &Counterexample,
    out: &mut dyn Write,
) -> Result<()> {
    let Some(directory) = &options.output_directory else { return Ok(write!(out, "{counterexample}")?) };
    let path = directory.join(format!("{name}-{}.mlir", counterexample.seed));
    fs::create_dir_all(directory)
        .and_then(|()| fs::write(&path, counterexample.to_string()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(writeln!(out, "{}: {}", path.display(), counterexample.failure)?)
}

fn check_file(file: &Path, pipeline: &Pipeline, seed: u64, out: &mut dyn Write) -> Result<bool> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    write!(out, "{}: {}: ", file.display(), pipeline.name)?;
    let result = pipeline.check(&text, seed);
    match &result {
        Ok(Outcome::Passed(Counters { peak_bytes, bytes_copied, allocations })) => {
            writeln!(
                out,
                "passed; peak {peak_bytes} bytes, {bytes_copied} copied, {allocations} allocations"
            )?;
        }
        Ok(Outcome::Rejected(error)) => writeln!(out, "got an allowed error from {error}")?,
        Err(failure) => writeln!(out, "{failure}\n{}", failure.details)?,
    }
    Ok(result.is_ok())
}
