//! The two compilations, as calls of the facade.

use std::path::Path;

use tenure::core::RegistryBuilder;
use tenure::host::{self, EncodedModule};
use tenure::ir::text::ParseOptions;
use tenure::ir::{Context, Module, Source};
use tenure::{Compiler, Reports, model_file};

use crate::input::Request;
use crate::linking::create_registry;
use crate::output::{OutputStorage, Stopped};

pub(crate) fn compile_text(
    request: &Request,
    source: &Source,
    output: &mut OutputStorage,
) -> Result<(), Stopped> {
    let mut print_options = request.print;
    if request.mlir_version != 0 {
        print_options.mlir_version =
            request.mlir_version.to_string().parse().map_err(|error| output.add_message(error))?;
    }
    let (registry, _) = load_models(request, output)?;
    let ctx = Context::new();
    let options = ParseOptions { allow_unregistered: request.allow_unregistered, ..Default::default() };
    let mut module =
        Module::parse(&ctx, source, &options).map_err(|error| output.add_error(&error, Some(source)))?;
    let reports = run_pipeline(request, &mut module, registry, output)?;
    output.text = module.print(print_options).to_string();
    add_reports(reports, Some(source), output);
    Ok(())
}

pub(crate) fn compile_module(
    request: &Request,
    input: &EncodedModule,
    output: &mut OutputStorage,
) -> Result<(), Stopped> {
    let (mut registry, described_ops) = load_models(request, output)?;
    let ctx = Context::new();
    let (mut module, indices) = host::decode(&ctx, input, &described_ops, &mut registry)
        .map_err(|error| output.add_error(&error, None))?;
    let reports = run_pipeline(request, &mut module, registry, output)?;
    output.module = host::encode(&module, indices).map_err(|error| output.add_error(&error, None))?;
    add_reports(reports, None, output);
    Ok(())
}

/// Returns Tenure's models with those of the model files, and the names of the ops in the files.
fn load_models(
    request: &Request,
    output: &mut OutputStorage,
) -> Result<(RegistryBuilder, Vec<String>), Stopped> {
    let mut registry = create_registry();
    let mut described_ops = Vec::new();
    for path in &request.model_files {
        let file = model_file::load(Path::new(path)).map_err(|error| output.add_message(error))?;
        let op_names = model_file::register(&file, &mut registry)
            .map_err(|error| output.add_error(&error, Some(&file)))?;
        described_ops.extend(op_names);
    }
    Ok((registry, described_ops))
}

fn run_pipeline(
    request: &Request,
    module: &mut Module,
    registry: RegistryBuilder,
    output: &mut OutputStorage,
) -> Result<Reports, Stopped> {
    let registry = registry.build().map_err(|error| output.add_message(error))?;
    let mut compiler =
        Compiler { explain: request.explain, memory_report: request.memory_report, ..Default::default() };
    let pipeline = request.pipeline.as_deref().unwrap_or("bufferize");
    compiler.passes.add_pipeline(pipeline).map_err(|error| output.add_message(error))?;
    compiler.compile(module, &registry, &mut ()).map_err(|error| output.add_error(&error, module.source()))
}

fn add_reports(reports: Reports, source: Option<&Source>, output: &mut OutputStorage) {
    for diagnostic in &reports.diagnostics {
        output.add_diagnostic(diagnostic, source);
    }
    if let Some(memory_report) = reports.memory_report {
        output.set_memory_report(memory_report);
    }
}
