//! One compilation of a module: the part that the command line and the bindings share.

use std::collections::BTreeMap;

use tenure_core::{PassInstrumentation, PassManager, Registry, Session};
use tenure_ir::{Diagnostic, Module, Result};
use tenure_passes::report::MemoryReport;

use crate::c_header::HeaderBuilder;

/// The passes to run on a module, and the reports to produce besides the IR.
#[derive(Clone, Default)]
pub struct Compiler {
    /// The passes.
    pub passes: PassManager,
    /// Whether to produce a remark for each copy in the output.
    pub explain: bool,
    /// Whether to produce a [`MemoryReport`].
    pub memory_report: bool,
    /// Whether to produce a C header for the public functions, and to mark them `llvm.emit_c_interface`.
    pub c_header: bool,
}

/// What a successful compilation reports besides the IR.
#[derive(Default)]
pub struct Reports {
    /// Warnings and remarks.
    pub diagnostics: Vec<Diagnostic>,
    /// The buffers and copies of the output, if requested.
    pub memory_report: Option<MemoryReport>,
    /// The text of the C header, if requested.
    pub c_header: Option<String>,
    /// Counts by name, such as `num-buffer-alloc`.
    pub statistics: BTreeMap<&'static str, u64>,
}

impl Compiler {
    /// Runs the passes on a `module` that verifies. After an error it may be partially transformed.
    ///
    /// Pass `&mut ()` for no `instrumentation`.
    pub fn compile(
        &self,
        module: &mut Module,
        registry: &Registry,
        instrumentation: &mut dyn PassInstrumentation,
    ) -> Result<Reports> {
        let mut session = Session::new(registry);
        session.explain = self.explain || self.memory_report;
        let mut c_header = None;
        if self.c_header {
            let mut builder = HeaderBuilder::default();
            self.passes.run_instrumented(module, &mut session, &mut [instrumentation, &mut builder])?;
            c_header = Some(builder.build(module)?);
        } else {
            self.passes.run_instrumented(module, &mut session, &mut [instrumentation])?;
        }

        let memory_report = self.memory_report.then(|| MemoryReport::new(module, &session));
        let mut diagnostics = session.warnings;
        if self.explain {
            for (copy, remark) in session.copies {
                if !module.is_erased(copy) {
                    diagnostics.push(remark);
                }
            }
        }
        Ok(Reports { diagnostics, memory_report, c_header, statistics: session.statistics })
    }
}
