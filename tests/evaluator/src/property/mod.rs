//! The correctness property: after a pipeline, a program computes the same results, without a fault.

mod call;
mod campaign;
mod check;
pub mod cli;
mod convention;
mod entry;
mod pipeline;

use tenure_ir::{Diagnostic, Source};

pub use call::{Call, SubtreeSummary};
pub use campaign::{Campaign, Counterexample, Report};
pub use check::{Outcome, check_output, parse_program};
pub use convention::Convention;
pub use pipeline::Pipeline;

/// A violation of the property.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{stage}: {message}")]
pub struct Failure {
    /// The step that failed, such as the name of a pass.
    pub stage: &'static str,
    /// The kind of failure. It contains no values or types, so it stays the same while a program shrinks.
    pub message: String,
    /// The values or the source location involved, if any.
    pub details: String,
    /// Whether a pass rejected the program with a located error.
    pub is_rejection: bool,
}

impl Failure {
    fn new(stage: &'static str, message: impl ToString) -> Self {
        Self { stage, message: message.to_string(), details: String::new(), is_rejection: false }
    }

    fn from_diagnostic(stage: &'static str, error: &Diagnostic, source: Option<&Source>) -> Self {
        // Types and sizes change while a program shrinks, so the message ends before the first.
        let is_stable = |word: &&str| !word.contains('<') && !word.starts_with(|c: char| c.is_ascii_digit());
        let words: Vec<&str> = error.message().split(' ').take_while(is_stable).collect();
        let details = source.map_or_else(|| error.message().to_owned(), |source| error.render(source));
        Self::new(stage, words.join(" ")).with_details(details)
    }

    fn with_details(self, details: String) -> Self {
        Self { details, ..self }
    }
}
