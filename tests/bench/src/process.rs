//! Measures the time and the memory of whole processes.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use wait4::Wait4;

const MAX_RUN_COUNT: usize = 20;
/// The exit statuses of `timeout` for a command that it killed, and for one that is not installed.
const TIMED_OUT: i32 = 124;
const NOT_FOUND: i32 = 127;

pub(crate) enum Outcome {
    Succeeded { time: Duration, resident_bytes: u64 },
    TimedOut,
    Failed,
    NotRun,
}

/// A command that reads the file `input` and writes the file `output`.
pub(crate) struct Benchmark<'a> {
    pub(crate) command: &'a [&'a str],
    pub(crate) input: &'a Path,
    pub(crate) output: &'a Path,
    pub(crate) timeout_seconds: u32,
}

impl Benchmark<'_> {
    /// Returns the fastest of the runs that start within `measurement_time`.
    ///
    /// The first run has a timeout. The others repeat a command that terminates, without the overhead of `timeout`.
    pub(crate) fn find_fastest_run(&self, measurement_time: Duration) -> Result<Outcome> {
        let start_time = Instant::now();
        let mut fastest = self.run_once(&["timeout", &self.timeout_seconds.to_string()])?;
        for _ in 1..MAX_RUN_COUNT {
            let Outcome::Succeeded { time: min_time, .. } = fastest else { break };
            if start_time.elapsed() >= measurement_time {
                break;
            }
            let outcome = self.run_once(&[])?;
            if matches!(outcome, Outcome::Succeeded { time, .. } if time < min_time) {
                fastest = outcome;
            }
        }
        Ok(fastest)
    }

    fn run_once(&self, wrapper: &[&str]) -> Result<Outcome> {
        // ext4 flushes a file that replaces another, which would dominate the time of a short run.
        _ = std::fs::remove_file(self.output);
        let words = [wrapper, self.command].concat();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).arg(self.input).arg("-o").arg(self.output).stderr(Stdio::null());
        let start_time = Instant::now();
        let result = command.spawn()?.wait4()?;
        Ok(match result.status.code() {
            Some(0) => {
                Outcome::Succeeded { time: start_time.elapsed(), resident_bytes: result.rusage.maxrss }
            }
            Some(TIMED_OUT) => Outcome::TimedOut,
            Some(NOT_FOUND) => Outcome::NotRun,
            _ => Outcome::Failed,
        })
    }
}
