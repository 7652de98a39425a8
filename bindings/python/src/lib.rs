//! `tenure._native`: the compiler on text, for the Python package in `python/tenure`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use serde_json::{Value, json};
use tenure::core::{Registry, RegistryBuilder};
use tenure::ir::text::{ParseOptions, PrintOptions};
use tenure::ir::{Context, Diagnostic, Location, Module, Source, UserLocation};
use tenure::{Compiler, cli, model_file};

/// The fields of `tenure._native.Request`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    text: PyBackedStr,
    pipeline: String,
    models: Vec<PathBuf>,
    allow_unregistered_dialects: bool,
    explain: bool,
    memory_report: bool,
    c_header: bool,
    print_generic: bool,
    print_locations: bool,
    mlir_version: String,
}

/// The printed module, or `None` after an error, and the reports as JSON.
type Response = (Option<String>, String);

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use super::*;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Parses, compiles and prints a module, without holding the GIL.
    #[pyfunction]
    fn compile(py: Python<'_>, request: Request) -> PyResult<Response> {
        py.detach(|| process_request(request))
    }

    /// Runs `tenure-opt` on the streams of the process, and returns whether it succeeded.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> bool {
        py.detach(|| {
            let mut streams = cli::Streams {
                input: &mut io::stdin(),
                output: &mut io::stdout(),
                errors: &mut io::stderr(),
            };
            cli::run(arguments, &mut streams) == ExitCode::SUCCESS
        })
    }
}

fn process_request(request: Request) -> PyResult<Response> {
    let mut compiler = Compiler {
        explain: request.explain,
        memory_report: request.memory_report,
        c_header: request.c_header,
        ..Compiler::default()
    };
    compiler
        .passes
        .add_pipeline(&request.pipeline)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    let print_options = PrintOptions {
        generic: request.print_generic,
        debug_info: request.print_locations,
        mlir_version: request.mlir_version.parse().map_err(PyValueError::new_err)?,
        ..PrintOptions::default()
    };
    let parse_options = ParseOptions {
        allow_unregistered: request.allow_unregistered_dialects || !request.models.is_empty(),
        ..ParseOptions::default()
    };
    let registry = build_registry(&request.models)?;

    let ctx = Context::new();
    let source = Source::new("<input>", request.text);
    let to_json = |diagnostic| convert_diagnostic(&ctx, &source, diagnostic);
    let compiled = Module::parse(&ctx, &source, &parse_options).and_then(|mut module| {
        let reports = compiler.compile(&mut module, &registry, &mut ())?;
        Ok((module.print(print_options).to_string(), reports))
    });
    match &compiled {
        Ok((_, reports)) => {
            let reports = json!({
                "diagnostics": Vec::from_iter(reports.diagnostics.iter().map(to_json)),
                "memory_report": reports.memory_report,
                "c_header": reports.c_header,
                "statistics": reports.statistics,
            });
            Ok((compiled.ok().map(|(text, _)| text), reports.to_string()))
        }
        Err(error) => Ok((None, json!({ "diagnostics": [to_json(error)] }).to_string())),
    }
}

fn build_registry(models: &[PathBuf]) -> PyResult<Registry> {
    let mut builder = RegistryBuilder::linked();
    for name_or_path in models {
        let file = model_file::load(name_or_path)?;
        model_file::register(&file, &mut builder)
            .map_err(|error| PyValueError::new_err(error.render(&file)))?;
    }
    builder.build().map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

fn convert_diagnostic(ctx: &Context, source: &Source, diagnostic: &Diagnostic) -> Value {
    let mut notes = Vec::new();
    for (location, message) in diagnostic.notes() {
        let location = convert_location(ctx, source, *location);
        notes.push(json!({ "severity": "note", "message": message, "location": location, "notes": [] }));
    }
    json!({
        "severity": diagnostic.severity().label(),
        "message": diagnostic.message(),
        "location": convert_location(ctx, source, diagnostic.location()),
        "notes": notes,
    })
}

/// The `loc(...)` of `location` if it has one, or else its position in `source`.
fn convert_location(ctx: &Context, source: &Source, location: Location) -> Value {
    if location.attr().is_none()
        && let Some(offset) = location.offset()
    {
        let (line, column) = source.line_column(offset);
        return json!({ "file": source.name(), "line": line, "column": column });
    }
    let UserLocation { position, name } = UserLocation::from_location(ctx, location).unwrap_or_default();
    match position {
        Some(position) => {
            json!({ "file": position.file, "line": position.line, "column": position.column, "name": name })
        }
        None => json!({ "name": name }),
    }
}
