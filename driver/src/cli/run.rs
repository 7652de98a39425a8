//! One run of the command: read the input, compile each chunk, write the outputs.

use std::io::Write;
use std::ops::Range;

use tenure_core::{PassReporter, Registry, Timings};
use tenure_ir::text::Text;
use tenure_ir::{Context, Module, Result, Severity, Source};
use tenure_passes::report::MemoryReport;

use super::options::Options;
use super::output::OutputTransaction;
use super::{Streams, input, split_input, verify_diagnostics};
use crate::Reports;

/// The result of compiling one chunk of the input.
struct ChunkOutput {
    text: Option<Text>,
    memory_report: Option<MemoryReport>,
    c_header: Option<String>,
    timings: Timings,
    has_errors: bool,
}

/// Returns whether the input had no errors. Output files are written only in that case.
pub(super) fn compile_input(
    options: &Options,
    registry: &Registry,
    streams: &mut Streams<'_>,
) -> anyhow::Result<bool> {
    let mut timings = Timings::start();
    let source = input::read_source(options.input.as_deref(), streams.input)?;
    timings.record_stage("read");
    let chunks = split_input::split_source(&source, options.split_input);
    let mut outputs =
        split_input::map_chunks(&chunks, !options.single_threaded, streams.errors, |chunk, errors| {
            compile_chunk(options, registry, &source, chunk, errors)
        });
    for output in &outputs {
        timings.merge(&output.timings);
    }

    let succeeded = !outputs.iter().any(|output| output.has_errors);
    let mut transaction = OutputTransaction::new(streams);
    if succeeded && let Some(file) = &options.memory_report {
        let reports = outputs.iter_mut().filter_map(|output| output.memory_report.take());
        let report = MemoryReport::from_iter(reports);
        transaction.write(Some(&file.path), |out| file.render(&report, out))?;
    }
    if succeeded && let Some(path) = &options.c_header {
        let header: String = outputs.iter_mut().filter_map(|output| output.c_header.take()).collect();
        transaction.write(Some(path), |out| out.write_all(header.as_bytes()))?;
    }
    if succeeded || options.output.is_none() {
        transaction.write(options.output.as_deref(), |out| write_modules(&outputs, out))?;
    }
    transaction.commit()?;
    timings.record_stage("write");
    if options.timing {
        write!(streams.errors, "{timings}")?;
    }
    Ok(succeeded)
}

fn write_modules(outputs: &[ChunkOutput], out: &mut dyn Write) -> std::io::Result<()> {
    for (index, output) in outputs.iter().enumerate() {
        if index > 0 {
            writeln!(out, "{}", split_input::MARKER)?;
        }
        if let Some(text) = &output.text {
            text.write_to(out)?;
        }
    }
    Ok(())
}

fn compile_chunk(
    options: &Options,
    registry: &Registry,
    source: &Source,
    chunk: Range<usize>,
    errors: &mut dyn Write,
) -> ChunkOutput {
    let mut reporter = PassReporter::new(&options.reporter, options.print, errors);
    let (text, reports) = match compile_module(options, registry, source, chunk.clone(), &mut reporter) {
        Ok((text, reports)) => (Some(text), reports),
        Err(error) => (None, Reports { diagnostics: vec![error], ..Reports::default() }),
    };
    let timings = reporter.timings;
    let mut diagnostics = reports.diagnostics;
    if options.verify_diagnostics {
        diagnostics = verify_diagnostics::find_mismatches(source, chunk, &diagnostics);
    }
    for diagnostic in &diagnostics {
        // A failure to write to standard error cannot be reported.
        let _ = errors.write_all(diagnostic.render(source).as_bytes());
    }
    let has_errors = diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error);
    ChunkOutput {
        text,
        memory_report: reports.memory_report,
        c_header: reports.c_header,
        timings,
        has_errors,
    }
}

fn compile_module(
    options: &Options,
    registry: &Registry,
    source: &Source,
    chunk: Range<usize>,
    reporter: &mut PassReporter<'_>,
) -> Result<(Text, Reports)> {
    let ctx = Context::new();
    let mut module = Module::parse_unverified(&ctx, source, chunk, &options.parse)?;
    reporter.timings.record_stage("parse");
    module.verify()?;
    reporter.timings.record_stage("verify");
    let reports = options.compiler.compile(&mut module, registry, reporter)?;
    if reports.memory_report.is_some() {
        reporter.timings.record_stage("report");
    }
    let text = module.print(options.print);
    reporter.timings.record_stage("print");
    Ok((text, reports))
}
