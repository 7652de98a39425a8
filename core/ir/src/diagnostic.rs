//! Errors, warnings and remarks that point into the input.

use std::fmt::{self, Write};

use crate::{Location, Source};

/// The result of anything that can fail on bad input.
pub type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// The severity of a [`Diagnostic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Processing stops.
    Error,
    /// Processing continues, but the result may not be what the user intended.
    Warning,
    /// Information that the user requested.
    Remark,
}

impl Severity {
    /// The word that introduces a message of this severity.
    pub fn label(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
        }
    }
}

/// A message about a location in the input. It is one pointer wide, which keeps `Result`s small.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    severity: Severity,
    location: Location,
    message: String,
    notes: Vec<(Location, String)>,
}

impl Diagnostic {
    #[cold]
    fn new(severity: Severity, location: Location, message: String) -> Self {
        Self(Box::new(Details { severity, location, message, notes: Vec::new() }))
    }

    /// An error at `location`.
    #[cold]
    pub fn error(location: Location, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, location, message.into())
    }

    /// A warning at `location`.
    pub fn warning(location: Location, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, location, message.into())
    }

    /// A remark at `location`.
    pub fn remark(location: Location, message: impl Into<String>) -> Self {
        Self::new(Severity::Remark, location, message.into())
    }

    /// Adds a note about a related location.
    #[must_use]
    pub fn with_note(mut self, location: Location, message: impl Into<String>) -> Self {
        self.0.notes.push((location, message.into()));
        self
    }

    /// The severity.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The location that the message refers to.
    pub fn location(&self) -> Location {
        self.0.location
    }

    /// The message, without its location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The notes, in the order they were added.
    pub fn notes(&self) -> &[(Location, String)] {
        &self.0.notes
    }

    /// `file:line:column: error: cause`, the line of input and a caret; then the same for each note.
    pub fn render(&self, source: &Source) -> String {
        let mut out = String::new();
        render_message(&mut out, source, self.location(), self.severity().label(), self.message());
        for (location, note) in self.notes() {
            render_message(&mut out, source, *location, "note", note);
        }
        out
    }
}

fn render_message(out: &mut String, source: &Source, location: Location, label: &str, message: &str) {
    /// How much of a long line is shown on either side of the caret.
    const CONTEXT_BYTES: usize = 100;

    let text = source.bytes();
    let Some(offset) = location.offset().filter(|&offset| offset <= text.len()) else {
        let _ = writeln!(out, "{}: {label}: {message}", source.name());
        return;
    };
    let (line, column) = source.line_column(offset);
    let before = sanitize(&text[offset - (column - 1).min(CONTEXT_BYTES)..offset]);
    let rest = &text[offset..text.len().min(offset + CONTEXT_BYTES)];
    let after = sanitize(&rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())]);
    let indent = before.chars().count();
    let _ = writeln!(out, "{}:{line}:{column}: {label}: {message}", source.name());
    let _ = writeln!(out, "{before}{after}\n{:indent$}^", "");
}

/// Converts input bytes to text without control characters, which is safe to print on a terminal.
fn sanitize(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, " ")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Diagnostic {}
