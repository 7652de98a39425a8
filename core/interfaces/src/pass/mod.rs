//! Passes, described once for the command line, the docs and the library, and collected at link time.

mod anchor;
mod instrumentation;
mod manager;
mod options;
mod pipeline_parser;
mod session;

pub use instrumentation::{PassInstrumentation, PassReporter, ReporterOptions, Timings};
pub use manager::{PIPELINES, PassManager, Pipeline, PipelineError};
pub use options::{ArgumentError, Arguments, OptionKind, PassOption, find_similar_name};
pub use session::Session;
use tenure_ir::{Module, Result};

/// Every pass that is linked, in no particular order.
#[allow(unsafe_code)] // The lint covers `link_section`, which is how linkme collects entries.
#[linkme::distributed_slice]
pub static PASSES: [&'static Pass];

/// A transformation of a whole module.
pub struct Pass {
    /// Its flag, without the dashes.
    pub name: &'static str,
    /// What it does, in a sentence.
    pub summary: &'static str,
    /// The options that it takes.
    pub options: &'static [PassOption],
    /// Runs it on a module that verifies. After an error the module may be left half changed.
    pub run: fn(&mut Module, &Arguments, &mut Session) -> Result,
}

impl Pass {
    /// The linked pass with this name.
    pub fn find(name: &str) -> Option<&'static Pass> {
        PASSES.iter().copied().find(|pass| pass.name == name)
    }

    /// Parses options in the syntax of `mlir-opt`: `name` or `name=value`, separated by spaces. Quotes or braces
    /// may enclose a value.
    pub fn arguments(&self, text: &str) -> std::result::Result<Arguments, ArgumentError> {
        Arguments::parse(self.options, text)
    }
}

/// Defines a static [`Pass`] and registers it at link time.
#[macro_export]
macro_rules! pass {
    ($(#[$doc:meta])* $vis:vis static $name:ident = $pass:expr;) => {
        $(#[$doc])*
        $vis static $name: $crate::Pass = $pass;

        #[allow(unsafe_code)] // The lint covers `link_section`, which is how linkme collects entries.
        const _: () = {
            #[$crate::linkme::distributed_slice($crate::PASSES)]
            #[linkme(crate = $crate::linkme)]
            static ENTRY: &$crate::Pass = &$name;
        };
    };
}
