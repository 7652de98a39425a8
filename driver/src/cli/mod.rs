//! The `tenure-opt` command. All of Tenure's input and output happens here.

mod help;
mod input;
mod options;
mod output;
mod registry;
mod report_output;
mod run;
mod split_input;
mod staged_file;
mod verify_diagnostics;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use options::{Options, Request};
use output::OutputTransaction;

/// The standard streams of a command.
pub struct Streams<'a> {
    /// Read when no input file is named.
    pub input: &'a mut dyn Read,
    /// Written when no output file is named.
    pub output: &'a mut dyn Write,
    /// Receives diagnostics and reports.
    pub errors: &'a mut dyn Write,
}

/// Runs the command on the arguments and the streams of the process.
pub fn main() -> ExitCode {
    // This fails if the calling tool has installed a logger of its own, which then receives the records.
    let _ = env_logger::Builder::from_env("TENURE_LOG").try_init();
    let mut streams =
        Streams { input: &mut io::stdin(), output: &mut io::stdout(), errors: &mut io::stderr() };
    run(std::env::args_os().skip(1), &mut streams)
}

/// Runs the command on `arguments`, which do not include the program's name.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>, streams: &mut Streams<'_>) -> ExitCode {
    match execute(arguments.into_iter().map(Into::into), streams) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            let _ = writeln!(streams.errors, "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Returns whether the input had no errors. An invalid command line or an I/O failure is an `Err`.
fn execute(arguments: impl Iterator<Item = OsString>, streams: &mut Streams<'_>) -> anyhow::Result<bool> {
    let options = Options::parse(arguments)?;
    let Some(registry) = registry::build_registry(&options.models, streams)? else { return Ok(false) };
    if options.dump_pipeline {
        writeln!(streams.errors, "{}", options.compiler.passes)?;
    }
    let text = match options.request {
        Request::Compile => return run::compile_input(&options, &registry, streams),
        Request::Help => help::format_help(),
        Request::Version => {
            format!("tenure-opt {} (reads and writes MLIR 22 and 24)\n", env!("CARGO_PKG_VERSION"))
        }
        Request::Models => help::format_models(&registry),
        Request::Dialects => help::format_dialects(&options.parse.dialects),
    };
    OutputTransaction::new(streams).write(None, |out| out.write_all(text.as_bytes()))?;
    Ok(true)
}
