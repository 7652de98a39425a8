//! Measurements that use the library: the time of each phase, and the memory of an emitted program.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tenure::core::{Registry, Session};
use tenure::ir::text::{ParseOptions, PrintOptions};
use tenure::ir::{Context, Module, Source};
use tenure::passes::report::MemoryReport;

/// The phases are repeated until they have taken this long.
const MEASUREMENT_TIME: Duration = Duration::from_millis(300);

pub(crate) const PHASES: [&str; 4] = ["parse", "verify", "bufferize", "print"];

#[derive(Clone, Copy)]
pub(crate) struct EmittedMemory {
    /// The maximum over all functions.
    pub(crate) peak_bytes: u64,
    /// The sum over all functions.
    pub(crate) copied_bytes: u64,
}

fn read_source(path: &Path) -> Result<Source> {
    Ok(Source::new(path.display().to_string(), std::fs::read(path)?))
}

/// Returns the minimum time of each of [`PHASES`] on the file at `path`.
pub(crate) fn time_phases(path: &Path) -> Result<[Duration; 4]> {
    let source = read_source(path)?;
    let registry = Registry::linked()?;
    let mut min_times = [Duration::MAX; 4];
    let start_time = Instant::now();
    while start_time.elapsed() < MEASUREMENT_TIME {
        let times = time_phases_once(&source, registry).map_err(|error| anyhow!(error.render(&source)))?;
        for (min_time, time) in min_times.iter_mut().zip(times) {
            *min_time = time.min(*min_time);
        }
    }
    Ok(min_times)
}

fn time_phases_once(source: &Source, registry: &Registry) -> tenure::ir::Result<[Duration; 4]> {
    let ctx = Context::new();
    let started = Instant::now();
    let mut ir = Module::parse_unverified(&ctx, source, 0..source.bytes().len(), &ParseOptions::default())?;
    let parsed = Instant::now();
    ir.verify()?;
    let verified = Instant::now();
    tenure::passes::bufferize(&mut ir, &mut Session::new(registry))?;
    let bufferized = Instant::now();
    std::hint::black_box(ir.print(PrintOptions::default()));
    Ok([parsed - started, verified - parsed, bufferized - verified, bufferized.elapsed()])
}

/// Measures the bufferized file at `path`. Returns `None` if a size, a trip count or a branch is not static.
pub(crate) fn measure_emitted_memory(path: &Path) -> Result<Option<EmittedMemory>> {
    let source = read_source(path)?;
    let ctx = Context::new();
    let ir = tenure::parse(&ctx, &source).map_err(|error| anyhow!(error.render(&source)))?;
    let mut memory = EmittedMemory { peak_bytes: 0, copied_bytes: 0 };
    for function in MemoryReport::new(&ir, &Session::new(Registry::linked()?)).functions {
        if !function.exact {
            return Ok(None);
        }
        memory.peak_bytes = memory.peak_bytes.max(function.peak_bytes);
        memory.copied_bytes += function.copied_bytes;
    }
    Ok(Some(memory))
}
