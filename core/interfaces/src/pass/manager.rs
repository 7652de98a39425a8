//! The pass manager: a flat list of passes, each with its options and its anchors.
//!
//! A [`Pipeline`] is replaced by its passes when it is added, so instrumentation sees every step.

use std::fmt;

use tenure_ir::{Location, Module, Result};

use super::anchor::run_on_anchors;
use super::pipeline_parser::parse_pipeline;
use super::{ArgumentError, Arguments, PASSES, Pass, PassInstrumentation, Session, find_similar_name};

/// Every pipeline that is linked, in no particular order.
#[allow(unsafe_code)] // The lint covers `link_section`, which is how linkme collects entries.
#[linkme::distributed_slice]
pub static PIPELINES: [Pipeline];

/// A pass that consists of other passes. Define one with [`pipeline!`](crate::pipeline).
pub struct Pipeline {
    /// The name and the options of the pipeline.
    pub pass: &'static Pass,
    /// Adds the passes that these options select.
    pub expand: fn(&Arguments, &mut PassManager) -> std::result::Result<(), PipelineError>,
}

/// Defines a static [`Pass`] that consists of the passes that `expand` adds, and registers it at link time.
#[macro_export]
macro_rules! pipeline {
    ($(#[$doc:meta])* $vis:vis static $static:ident = Pipeline {
        name: $name:expr, summary: $summary:expr, options: $options:expr, expand: $expand:expr $(,)?
    };) => {
        $crate::pass! {
            $(#[$doc])*
            $vis static $static = $crate::Pass {
                name: $name,
                summary: $summary,
                options: $options,
                run: |ir, arguments, session| {
                    let mut passes = $crate::PassManager::default();
                    $expand(arguments, &mut passes)?;
                    passes.run(ir, session)
                },
            };
        }

        #[allow(unsafe_code)] // The lint covers `link_section`, which is how linkme collects entries.
        const _: () = {
            #[$crate::linkme::distributed_slice($crate::PIPELINES)]
            #[linkme(crate = $crate::linkme)]
            static ENTRY: $crate::Pipeline = $crate::Pipeline { pass: &$static, expand: $expand };
        };
    };
}

/// Why a pass cannot be added to a [`PassManager`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PipelineError {
    /// No linked pass has this name.
    #[error("unknown pass '{name}'{}", format_suggestion(*.suggestion))]
    UnknownPass {
        /// The requested name.
        name: String,
        /// A linked pass with a similar name.
        suggestion: Option<&'static str>,
    },
    /// The options of a pass are invalid.
    #[error("'--{pass}': {error}{}", format_suggestion(*.suggestion))]
    InvalidOptions {
        /// The name of the pass.
        pass: &'static str,
        /// The invalid option.
        error: ArgumentError,
        /// An option with a similar name.
        suggestion: Option<&'static str>,
    },
    /// The text of a pipeline is malformed.
    #[error("{0}")]
    Syntax(String),
}

fn format_suggestion(suggestion: Option<&str>) -> String {
    suggestion.map(|name| format!("; did you mean '{name}'?")).unwrap_or_default()
}

impl From<PipelineError> for tenure_ir::Diagnostic {
    fn from(error: PipelineError) -> Self {
        Self::error(Location::UNKNOWN, error.to_string())
    }
}

#[derive(Clone)]
struct Step {
    pass: &'static Pass,
    arguments: Arguments,
    /// The names of the nested ops that the pass runs on, outermost first. Empty for the root.
    anchors: Vec<String>,
}

/// Runs a list of passes on a module.
#[derive(Clone, Default)]
pub struct PassManager {
    steps: Vec<Step>,
    /// Whether to verify the module after each pass.
    pub verify_each: bool,
}

impl PassManager {
    /// Appends the linked pass `name`. `options` has the syntax of [`Pass::arguments`].
    pub fn add_pass(&mut self, name: &str, options: &str) -> std::result::Result<(), PipelineError> {
        let Some(pass) = Pass::find(name) else {
            let suggestion = find_similar_name(name, PASSES.iter().map(|pass| pass.name));
            return Err(PipelineError::UnknownPass { name: name.into(), suggestion });
        };
        let arguments = pass.arguments(options).map_err(|error| {
            let suggestion = match &error {
                ArgumentError::Unknown(name) => {
                    find_similar_name(name, pass.options.iter().map(|option| option.name))
                }
                ArgumentError::BadValue(..) => None,
            };
            PipelineError::InvalidOptions { pass: pass.name, error, suggestion }
        })?;
        if let Some(pipeline) = PIPELINES.iter().find(|pipeline| pipeline.pass.name == name) {
            return (pipeline.expand)(&arguments, self);
        }
        self.steps.push(Step { pass, arguments, anchors: Vec::new() });
        Ok(())
    }

    /// Appends the passes of `text`, such as `builtin.module(pass{option=value}, func.func(pass))`. The outermost
    /// anchor may be omitted.
    pub fn add_pipeline(&mut self, text: &str) -> std::result::Result<(), PipelineError> {
        for element in parse_pipeline(text).map_err(PipelineError::Syntax)? {
            let first_step = self.steps.len();
            self.add_pass(element.name, element.options)?;
            for step in &mut self.steps[first_step..] {
                step.anchors.splice(0..0, element.anchors.iter().map(|&anchor| anchor.to_owned()));
            }
        }
        Ok(())
    }

    /// The passes, in the order in which they run.
    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> {
        self.steps.iter().map(|step| step.pass)
    }

    /// Runs the passes on a module that verifies. After an error the module may be partially transformed.
    pub fn run(&self, ir: &mut Module, session: &mut Session) -> Result {
        self.run_instrumented(ir, session, &mut [])
    }

    /// As [`run`](Self::run), and calls each of `instrumentations` around each pass.
    pub fn run_instrumented(
        &self,
        ir: &mut Module,
        session: &mut Session,
        instrumentations: &mut [&mut dyn PassInstrumentation],
    ) -> Result {
        for step in &self.steps {
            log::debug!("running {step}");
            for instrumentation in &mut *instrumentations {
                instrumentation.before_pass(step.pass, ir, session);
            }
            let result = self.run_step(step, ir, session);
            for instrumentation in &mut *instrumentations {
                match result {
                    Ok(()) => instrumentation.after_pass(step.pass, ir, session),
                    Err(_) => instrumentation.after_failure(step.pass, ir),
                }
            }
            result?;
        }
        Ok(())
    }

    fn run_step(&self, step: &Step, ir: &mut Module, session: &mut Session) -> Result {
        run_on_anchors(ir, &step.anchors, &mut |ir| (step.pass.run)(ir, &step.arguments, session))?;
        if self.verify_each
            && let Err(error) = ir.verify()
        {
            let note =
                format!("the output of '--{}' does not verify; this is a bug in that pass", step.pass.name);
            return Err(error.with_note(Location::UNKNOWN, note));
        }
        Ok(())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for anchor in &self.anchors {
            write!(f, "{anchor}(")?;
        }
        f.write_str(self.pass.name)?;
        let options = self.arguments.to_string();
        if !options.is_empty() {
            write!(f, "{{{options}}}")?;
        }
        f.write_str(&")".repeat(self.anchors.len()))
    }
}

/// Prints the passes in the syntax that [`PassManager::add_pipeline`] parses.
impl fmt::Display for PassManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.steps.iter().map(Step::to_string).collect();
        write!(f, "builtin.module({})", steps.join(", "))
    }
}
