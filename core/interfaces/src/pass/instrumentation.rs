//! Callbacks around each pass, and the IR dumps, statistics and timings that are built on them.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::time::{Duration, Instant};

use tenure_ir::Module;
use tenure_ir::text::PrintOptions;

use super::{Pass, Session};

/// Observes the passes of a [`PassManager`](super::PassManager). `()` observes nothing.
pub trait PassInstrumentation {
    /// Called before `pass` runs.
    fn before_pass(&mut self, _pass: &Pass, _ir: &Module, _session: &Session) {}

    /// Called after `pass` has succeeded.
    fn after_pass(&mut self, _pass: &Pass, _ir: &Module, _session: &Session) {}

    /// Called after `pass` has failed. The module need not verify.
    fn after_failure(&mut self, _pass: &Pass, _ir: &Module) {}
}

impl PassInstrumentation for () {}

/// What a [`PassReporter`] writes.
#[derive(Clone, Default)]
pub struct ReporterOptions {
    /// Dump the module before every pass.
    pub print_before_all: bool,
    /// Dump the module after every pass.
    pub print_after_all: bool,
    /// Dump the module after the passes with these names.
    pub print_after: Vec<&'static str>,
    /// Dump the module after a pass that fails.
    pub print_after_failure: bool,
    /// List the statistics that each pass changed.
    pub print_statistics: bool,
}

/// Writes IR dumps and statistics, and measures the time of each pass.
pub struct PassReporter<'a> {
    /// The time of each pass so far. Callers may record stages of their own.
    pub timings: Timings,
    options: &'a ReporterOptions,
    print_options: PrintOptions,
    output: &'a mut dyn Write,
    previous_statistics: BTreeMap<&'static str, u64>,
}

impl<'a> PassReporter<'a> {
    /// A reporter that writes to `output`. A failed write does not stop the passes, and is ignored.
    pub fn new(options: &'a ReporterOptions, print_options: PrintOptions, output: &'a mut dyn Write) -> Self {
        Self {
            timings: Timings::start(),
            options,
            print_options,
            output,
            previous_statistics: BTreeMap::new(),
        }
    }

    fn dump_module(&mut self, title: fmt::Arguments, ir: &Module, verifies: bool) {
        // The custom syntax of an op relies on its invariants.
        let options = PrintOptions { generic: self.print_options.generic || !verifies, ..self.print_options };
        let _ = writeln!(self.output, "// -----// IR Dump {title} //----- //\n{}", ir.print(options));
        self.timings.record_stage("print");
    }

    fn print_statistics(&mut self, pass: &Pass, session: &Session) {
        let _ = writeln!(self.output, "{}", pass.name);
        for (&name, &total) in &session.statistics {
            let previous = self.previous_statistics.insert(name, total);
            if previous != Some(total) {
                let _ = writeln!(self.output, "  (S) {} {name}", total.saturating_sub(previous.unwrap_or(0)));
            }
        }
    }
}

impl PassInstrumentation for PassReporter<'_> {
    fn before_pass(&mut self, pass: &Pass, ir: &Module, _: &Session) {
        if self.options.print_before_all {
            self.dump_module(format_args!("Before {}", pass.name), ir, ir.verify().is_ok());
        }
    }

    fn after_pass(&mut self, pass: &Pass, ir: &Module, session: &Session) {
        self.timings.record_stage(pass.name);
        if self.options.print_statistics {
            self.print_statistics(pass, session);
        }
        if self.options.print_after_all || self.options.print_after.contains(&pass.name) {
            self.dump_module(format_args!("After {}", pass.name), ir, ir.verify().is_ok());
        }
    }

    fn after_failure(&mut self, pass: &Pass, ir: &Module) {
        self.timings.record_stage(pass.name);
        if self.options.print_after_failure {
            self.dump_module(format_args!("After {} Failed", pass.name), ir, false);
        }
    }
}

/// Elapsed time by stage, in the order in which the stages first ended.
pub struct Timings {
    stage_start: Instant,
    stages: Vec<(&'static str, Duration)>,
}

impl Timings {
    /// Starts the first stage.
    pub fn start() -> Self {
        Self { stage_start: Instant::now(), stages: Vec::new() }
    }

    /// Adds the time since the previous stage ended to `stage`.
    pub fn record_stage(&mut self, stage: &'static str) {
        let now = Instant::now();
        self.add_duration(stage, now - self.stage_start);
        self.stage_start = now;
    }

    /// Adds the stages of `other`, which measured the time since the previous stage ended.
    pub fn merge(&mut self, other: &Timings) {
        for &(stage, duration) in &other.stages {
            self.add_duration(stage, duration);
        }
        self.stage_start = Instant::now();
    }

    fn add_duration(&mut self, stage: &'static str, duration: Duration) {
        match self.stages.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, total)) => *total += duration,
            None => self.stages.push((stage, duration)),
        }
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total: Duration = self.stages.iter().map(|&(_, duration)| duration).sum();
        writeln!(f, "Execution time report")?;
        for (stage, duration) in self.stages.iter().chain([&("total", total)]) {
            let milliseconds = duration.as_secs_f64() * 1e3;
            let percentage = 100.0 * duration.div_duration_f64(total);
            writeln!(f, "{milliseconds:12.3} ms ({percentage:5.1}%)  {stage}")?;
        }
        Ok(())
    }
}
