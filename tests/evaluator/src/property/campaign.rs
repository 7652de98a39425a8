//! Checks a range of random programs.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::Range;
use std::{fmt, thread};

use tenure_generator::{Generator, Program};

use super::{Failure, Outcome, Pipeline};

/// The maximum number of seeds that a thread checks before the threads synchronize.
const MAX_BATCH_SIZE: u64 = 1000;

/// A generator of random programs, and the pipeline to check them with.
pub struct Campaign<'p> {
    pipeline: &'p Pipeline,
    generator: Generator,
}

/// The result of a campaign.
#[derive(Debug, Default)]
pub struct Report {
    /// The number of programs that were bufferized correctly.
    pub passed: u64,
    /// The number of programs that got an [allowed error](Outcome::Rejected), by error message.
    pub rejections: BTreeMap<String, u64>,
    /// For each construct, the number of passed programs that contain it.
    pub constructs: BTreeMap<&'static str, u64>,
    /// The failure that ended the campaign.
    pub failure: Option<Counterexample>,
}

/// A shrunk program that fails. It displays as an `.mlir` file.
#[derive(Debug)]
pub struct Counterexample {
    /// The seed of the program before shrinking.
    pub seed: u64,
    /// The pipeline, as flags of `tenure-opt`.
    pub flags: String,
    /// How the program fails.
    pub failure: Failure,
    /// The program.
    pub text: String,
}

impl<'p> Campaign<'p> {
    /// Creates a campaign over the programs of `generator` that `pipeline` supports.
    pub fn new(pipeline: &'p Pipeline, generator: &Generator) -> Self {
        let mut generator = generator.clone();
        generator.dynamic_shapes &= pipeline.dynamic_shapes;
        generator.productions.retain(|production| !pipeline.excluded_productions.contains(&production.name));
        Self { pipeline, generator }
    }

    /// The generator, restricted to the programs that the pipeline supports.
    pub fn generator(&self) -> &Generator {
        &self.generator
    }

    /// Checks the program of each seed, up to the first failure.
    pub fn run(&self, seeds: Range<u64>) -> Report {
        self.run_on_threads(seeds, NonZero::<usize>::MIN)
    }

    /// Returns the same report as [`Self::run`], and uses `thread_count` threads.
    pub fn run_on_threads(&self, mut seeds: Range<u64>, thread_count: NonZero<usize>) -> Report {
        let mut report = Report::default();
        while !seeds.is_empty() {
            let batch_size =
                (seeds.end - seeds.start).div_ceil(thread_count.get() as u64).min(MAX_BATCH_SIZE);
            let batch_results = thread::scope(|scope| {
                let mut workers = Vec::new();
                for _ in 0..thread_count.get() {
                    let batch = seeds.start..seeds.end.min(seeds.start.saturating_add(batch_size));
                    seeds.start = batch.end;
                    workers.push(scope.spawn(|| self.check_batch(batch)));
                }
                Vec::from_iter(
                    workers.into_iter().map(|worker| worker.join().expect("the generator does not panic")),
                )
            });
            for (batch_report, first_failure) in batch_results {
                report.merge(batch_report);
                if let Some((seed, failure)) = first_failure {
                    report.failure = Some(self.shrink_failure(seed, failure));
                    return report;
                }
            }
        }
        report
    }

    /// Checks `seeds` in order. Also returns the first failure with its seed.
    fn check_batch(&self, seeds: Range<u64>) -> (Report, Option<(u64, Failure)>) {
        let mut report = Report::default();
        for seed in seeds {
            let program = self.generator.program(seed);
            match self.pipeline.check(&program.text, seed) {
                Ok(Outcome::Passed(_)) => report.record_pass(program),
                Ok(Outcome::Rejected(error)) => *report.rejections.entry(error.to_string()).or_default() += 1,
                Err(failure) => return (report, Some((seed, failure))),
            }
        }
        (report, None)
    }

    fn shrink_failure(&self, seed: u64, mut failure: Failure) -> Counterexample {
        let smallest = self.generator.shrink(self.generator.program(seed), |candidate| {
            match self.pipeline.check(&candidate.text, seed) {
                Err(found) if found.stage == failure.stage && found.message == failure.message => {
                    failure = found;
                    true
                }
                _ => false,
            }
        });
        Counterexample { seed, flags: self.pipeline.format_flags(seed), failure, text: smallest.text }
    }
}

impl Report {
    fn record_pass(&mut self, mut program: Program) {
        self.passed += 1;
        program.constructs.sort_unstable();
        program.constructs.dedup();
        for construct in program.constructs {
            *self.constructs.entry(construct).or_default() += 1;
        }
    }

    /// Adds the counts of `other`.
    pub(super) fn merge(&mut self, other: Self) {
        self.passed += other.passed;
        for (message, count) in other.rejections {
            *self.rejections.entry(message).or_default() += count;
        }
        for (construct, count) in other.constructs {
            *self.constructs.entry(construct).or_default() += count;
        }
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // The comments follow the program, so that the line numbers in them are correct.
        writeln!(f, "{}// RUN: {}\n// seed {}: {}", self.text, self.flags, self.seed, self.failure)?;
        for line in self.failure.details.lines() {
            writeln!(f, "// {line}")?;
        }
        Ok(())
    }
}
