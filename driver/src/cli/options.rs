//! The command line. As in `mlir-opt`, a flag takes one dash or two, and passes run in the order given.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use tenure_core::{PASSES, PassManager, PipelineError, ReporterOptions, find_similar_name};
use tenure_ir::text::{ParseOptions, PrintOptions};

use super::report_output::ReportFile;
use crate::Compiler;

/// What the command is asked to do.
#[derive(Clone, Copy, Default)]
pub(super) enum Request {
    #[default]
    Compile,
    Help,
    Version,
    Dialects,
    Models,
}

#[derive(Default)]
pub(super) struct Options {
    pub(super) request: Request,
    pub(super) input: Option<PathBuf>,
    pub(super) output: Option<PathBuf>,
    pub(super) models: Vec<PathBuf>,
    pub(super) parse: ParseOptions,
    pub(super) print: PrintOptions,
    pub(super) split_input: bool,
    pub(super) verify_diagnostics: bool,
    pub(super) c_header: Option<PathBuf>,
    pub(super) compiler: Compiler,
    pub(super) memory_report: Option<ReportFile>,
    pub(super) reporter: ReporterOptions,
    pub(super) dump_pipeline: bool,
    pub(super) timing: bool,
    pub(super) single_threaded: bool,
}

/// A flag of the driver, as opposed to a pass.
pub(super) struct Flag {
    pub(super) name: &'static str,
    pub(super) action: Action,
    pub(super) help: &'static str,
}

pub(super) enum Action {
    Request(Request),
    /// On, unless `=false` follows.
    Switch(fn(&mut Options, bool)),
    /// Takes a value, with this placeholder in the help, after `=` or as the next argument.
    Value(&'static str, fn(&mut Options, OsString) -> Result<()>),
}

macro_rules! switch {
    ($name:literal, $($field:ident).+, $help:literal) => {
        Flag { name: $name, action: Action::Switch(|options, on| options.$($field).+ = on), help: $help }
    };
}

pub(super) const FLAGS: &[Flag] = &[
    Flag {
        name: "o",
        action: Action::Value("FILE", |options, path| {
            options.output = Some(path.into());
            Ok(())
        }),
        help: "Write to FILE, whole or not at all; it may be the input",
    },
    Flag {
        name: "pass-pipeline",
        action: Action::Value("PIPELINE", |options, text| {
            options.compiler.passes.add_pipeline(&text.to_string_lossy()).context("in '--pass-pipeline'")
        }),
        help: "Run passes written as 'builtin.module(pass{option}, ...)'",
    },
    Flag {
        name: "models",
        action: Action::Value("FILE", |options, path| {
            options.models.push(path.into());
            options.parse.allow_unregistered = true;
            Ok(())
        }),
        help: "Bufferize the ops that a TOML file describes; they are read in generic form",
    },
    switch!(
        "allow-unregistered-dialect",
        parse.allow_unregistered,
        "Pass ops of unknown dialects through, in generic form"
    ),
    switch!("split-input-file", split_input, "Treat the chunks between '// -----' lines as separate inputs"),
    switch!("explain", compiler.explain, "Print a remark with the reason for each copy"),
    Flag {
        name: "memory-report",
        action: Action::Value("FILE", |options, path| {
            options.memory_report = Some(ReportFile::new(path.into())?);
            options.compiler.memory_report = true;
            Ok(())
        }),
        help: "Describe the output's buffers and copies in FILE, a .json or an .html",
    },
    Flag {
        name: "emit-c-header",
        action: Action::Value("FILE", |options, path| {
            options.c_header = Some(path.into());
            options.compiler.c_header = true;
            Ok(())
        }),
        help: "Write a C wrapper for each public function to FILE",
    },
    switch!(
        "verify-diagnostics",
        verify_diagnostics,
        "Check diagnostics against 'expected-error {{...}}' comments"
    ),
    switch!("verify-each", compiler.passes.verify_each, "Verify the output of each pass"),
    Flag {
        name: "mlir-version",
        action: Action::Value("VERSION", |options, text| {
            options.print.mlir_version = text.to_string_lossy().parse().map_err(anyhow::Error::msg)?;
            Ok(())
        }),
        help: "Print the syntax of MLIR 22 (the default) or 24; both are always read",
    },
    switch!("mlir-print-op-generic", print.generic, "Print every op in generic form"),
    switch!("mlir-print-debuginfo", print.debug_info, "Print locations"),
    switch!(
        "mlir-print-local-scope",
        print.local_scope,
        "Print maps, sets and locations inline, without aliases"
    ),
    switch!(
        "mlir-print-ir-before-all",
        reporter.print_before_all,
        "Print the module before each pass, on standard error"
    ),
    switch!(
        "mlir-print-ir-after-all",
        reporter.print_after_all,
        "Print the module after each pass, on standard error"
    ),
    Flag {
        name: "mlir-print-ir-after",
        action: Action::Value("PASS", |options, names| {
            for name in names.to_string_lossy().split(',') {
                // A pipeline ends with its last pass.
                let mut passes = PassManager::default();
                passes.add_pass(name, "").context("in '--mlir-print-ir-after'")?;
                options.reporter.print_after.extend(passes.passes().last().map(|pass| pass.name));
            }
            Ok(())
        }),
        help: "Print the module after these passes, on standard error",
    },
    switch!(
        "mlir-print-ir-after-failure",
        reporter.print_after_failure,
        "Print the module after a pass that fails, on standard error"
    ),
    switch!("dump-pass-pipeline", dump_pipeline, "Print the passes that run, on standard error"),
    switch!(
        "mlir-pass-statistics",
        reporter.print_statistics,
        "Print what each pass counted, on standard error"
    ),
    switch!("mlir-timing", timing, "Print the time of each stage, on standard error"),
    switch!("mlir-disable-threading", single_threaded, "Use a single thread"),
    Flag { name: "show-dialects", action: Action::Request(Request::Dialects), help: "List the dialects" },
    Flag { name: "list-models", action: Action::Request(Request::Models), help: "List each op's models" },
    Flag { name: "version", action: Action::Request(Request::Version), help: "Print the version" },
    Flag { name: "help", action: Action::Request(Request::Help), help: "Print this help" },
];

impl Options {
    pub(super) fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Self> {
        let mut options = Self::default();
        options.compiler.passes.verify_each = cfg!(debug_assertions);
        options.parse.advise = crate::dialects::advise;
        let mut flags_ended = false;
        while let Some(argument) = arguments.next() {
            let flag =
                if flags_ended { None } else { argument.to_str().and_then(|text| text.strip_prefix('-')) };
            match flag {
                Some("-") => flags_ended = true,
                Some("h") => options.request = Request::Help,
                Some("") | None => {
                    if let Some(first) = options.input.replace(argument.clone().into()) {
                        bail!(
                            "only one input can be read, not both '{}' and '{}'",
                            first.display(),
                            argument.display()
                        );
                    }
                }
                Some(flag) => options.apply_flag(flag.strip_prefix('-').unwrap_or(flag), &mut arguments)?,
            }
        }
        if options.c_header.is_some() && options.split_input {
            bail!("'--emit-c-header' describes one module, so it excludes '--split-input-file'");
        }
        for path in [&mut options.input, &mut options.output] {
            path.take_if(|path| path.as_os_str() == "-");
        }
        Ok(options)
    }

    fn apply_flag(&mut self, flag: &str, remaining: &mut dyn Iterator<Item = OsString>) -> Result<()> {
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let Some(flag) = FLAGS.iter().find(|flag| flag.name == name) else {
            return match self.compiler.passes.add_pass(name, value.unwrap_or("")) {
                Err(PipelineError::UnknownPass { .. }) => bail!(describe_unknown_flag(name)),
                result => Ok(result?),
            };
        };
        match (&flag.action, value) {
            (Action::Request(request), _) => self.request = *request,
            (Action::Switch(set), None | Some("true" | "1")) => set(self, true),
            (Action::Switch(set), Some("false" | "0")) => set(self, false),
            (Action::Switch(_), Some(value)) => bail!("'--{name}' takes 'true' or 'false', not '{value}'"),
            (Action::Value(placeholder, set), _) => {
                let value = value.map(OsString::from).or_else(|| remaining.next());
                set(self, value.with_context(|| format!("'{}' needs a {placeholder}", format_flag(name)))?)?;
            }
        }
        Ok(())
    }
}

fn describe_unknown_flag(name: &str) -> String {
    let known_names = FLAGS.iter().map(|flag| flag.name).chain(PASSES.iter().map(|pass| pass.name));
    let flag = format_flag(name);
    match find_similar_name(name, known_names) {
        Some(similar) => {
            format!("'{flag}' is not a flag or a pass; did you mean '{}'?", format_flag(similar))
        }
        None => format!(
            "'{flag}' is not a flag or a pass; if MLIR has it, pipe the output through 'mlir-opt {flag}'"
        ),
    }
}

/// Prefixes `name` with its conventional number of dashes.
pub(super) fn format_flag(name: &str) -> String {
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}
