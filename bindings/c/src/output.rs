//! The structures that the caller reads, and the storage that they point into.

use std::ffi::c_char;
use std::fmt::Display;

use tenure::host::encode_location;
use tenure::ir::{self, Location, Source};
use tenure::passes::report::MemoryReport;

use crate::EncodedModule;

/// UTF-8 text. In a `TenureOutput`, `data` is never null, and `data[length]` is NUL.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text {
    /// The bytes.
    pub data: *const c_char,
    /// The number of bytes.
    pub length: usize,
}

impl Text {
    pub(crate) fn new(text: &str) -> Self {
        Text { data: text.as_ptr().cast(), length: text.len() }
    }
}

/// The severity of a diagnostic.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Severity {
    /// The compilation failed.
    Error,
    /// The output is correct, but a pass could not do what was requested.
    Warning,
    /// Information that was requested.
    Remark,
    /// An addition to the last diagnostic of another severity.
    Note,
}

/// A message with its location.
#[repr(C)]
pub struct Diagnostic {
    /// The severity.
    pub severity: Severity,
    /// The message, without its location.
    pub message: Text,
    /// The name of the input text or of the model file that the message refers to; otherwise empty.
    pub file_name: Text,
    /// The line in that file, from 1; zero if there is none.
    pub line: u32,
    /// The column in bytes, from 1; zero if there is none.
    pub column: u32,
    /// A location of the encoded input, or `TenureSentinel_NoLocation`.
    pub location: u32,
}

/// The totals of one function in the memory report. Dynamic sizes count as zero; the JSON has their expressions.
#[repr(C)]
pub struct FunctionMemory {
    /// The name of the function.
    pub name: Text,
    /// The maximum number of bytes that it has allocated at once.
    pub peak_bytes: u64,
    /// The number of bytes that one call copies.
    pub copied_bytes: u64,
    /// The number of heap allocations in one call.
    pub allocation_count: u64,
    /// Whether the totals depend on no dynamic size, trip count or branch.
    pub is_exact: bool,
}

/// The result of a compilation. It is read-only, and valid until `tenure_free_output`.
#[repr(C)]
pub struct Output {
    /// If false, the diagnostics contain an error, and all other members are empty.
    pub succeeded: bool,
    /// The module that `tenure_compile_text` produced.
    pub text: Text,
    /// The module that `tenure_compile_module` produced.
    pub module: EncodedModule,
    /// The errors, warnings and remarks, each followed by its notes.
    pub diagnostics: *const Diagnostic,
    /// The number of diagnostics.
    pub diagnostic_count: usize,
    /// The totals of the memory report, if it was requested.
    pub functions: *const FunctionMemory,
    /// The number of functions.
    pub function_count: usize,
    /// The complete memory report in the JSON format of `--memory-report`, if it was requested.
    pub memory_report_json: Text,
}

/// Proof that an error has been added to the output.
pub(crate) struct Stopped(());

/// Owns all that an [`Output`] points to. Moving it moves none of that memory.
#[derive(Default)]
pub(crate) struct OutputStorage {
    pub(crate) text: String,
    pub(crate) module: tenure::host::EncodedModule<'static>,
    diagnostics: Vec<Diagnostic>,
    functions: Vec<FunctionMemory>,
    memory_report_json: String,
    strings: Vec<String>,
}

/// The allocation behind a `*mut Output`, which points to its first field.
#[repr(C)]
struct OwnedOutput {
    output: Output,
    storage: OutputStorage,
}

impl OutputStorage {
    /// Adds an error that has no location.
    pub(crate) fn add_message(&mut self, message: impl Display) -> Stopped {
        self.add_error(&ir::Diagnostic::error(Location::UNKNOWN, message.to_string()), None)
    }

    pub(crate) fn add_error(&mut self, error: &ir::Diagnostic, source: Option<&Source>) -> Stopped {
        self.add_diagnostic(error, source);
        Stopped(())
    }

    /// Adds a diagnostic and its notes. Their locations are offsets into `source`, or else the host's.
    pub(crate) fn add_diagnostic(&mut self, diagnostic: &ir::Diagnostic, source: Option<&Source>) {
        let severity = match diagnostic.severity() {
            ir::Severity::Error => Severity::Error,
            ir::Severity::Warning => Severity::Warning,
            ir::Severity::Remark => Severity::Remark,
        };
        self.add_entry(severity, diagnostic.location(), diagnostic.message(), source);
        for (location, message) in diagnostic.notes() {
            self.add_entry(Severity::Note, *location, message, source);
        }
    }

    fn add_entry(&mut self, severity: Severity, location: Location, message: &str, source: Option<&Source>) {
        let (line, column) =
            source.zip(location.offset()).map_or((0, 0), |(source, offset)| source.line_column(offset));
        let diagnostic = Diagnostic {
            severity,
            message: self.store_text(message.into()),
            file_name: self.store_text(source.map_or("", Source::name).into()),
            line: line as u32,
            column: column as u32,
            location: encode_location(if source.is_some() { Location::UNKNOWN } else { location }),
        };
        self.diagnostics.push(diagnostic);
    }

    pub(crate) fn set_memory_report(&mut self, report: MemoryReport) {
        self.memory_report_json =
            serde_json::to_string(&report).expect("a memory report has only string keys");
        for function in report.functions {
            let name = self.store_text(function.name);
            self.functions.push(FunctionMemory {
                name,
                peak_bytes: function.peak_bytes,
                copied_bytes: function.copied_bytes,
                allocation_count: function.allocations,
                is_exact: function.exact,
            });
        }
    }

    fn store_text(&mut self, mut text: String) -> Text {
        let length = text.len();
        text.push('\0');
        let data = text.as_ptr().cast();
        self.strings.push(text);
        Text { data, length }
    }

    pub(crate) fn into_raw(mut self, succeeded: bool) -> *mut Output {
        let text = std::mem::take(&mut self.text);
        let memory_report_json = std::mem::take(&mut self.memory_report_json);
        let output = Output {
            succeeded,
            text: self.store_text(text),
            module: EncodedModule::new(&self.module),
            diagnostics: self.diagnostics.as_ptr(),
            diagnostic_count: self.diagnostics.len(),
            functions: self.functions.as_ptr(),
            function_count: self.functions.len(),
            memory_report_json: self.store_text(memory_report_json),
        };
        Box::into_raw(Box::new(OwnedOutput { output, storage: self })).cast()
    }

    /// # Safety
    /// `output` was returned by [`Self::into_raw`] and has not been freed.
    pub(crate) unsafe fn free(output: *mut Output) {
        // SAFETY: `into_raw` made this pointer from a `Box<OwnedOutput>`.
        drop(unsafe { Box::from_raw(output.cast::<OwnedOutput>()) });
    }
}
