//! `--bufferize`: the complete transformation, as a list of passes.

use tenure_core::{Arguments, Options, Pass, PassManager, PassOption, PipelineError, Session, pass};
use tenure_ir::{Module, Result};

use crate::memory_limit::MEMORY_LIMIT;
use crate::writable_arguments::WRITABLE_ARGUMENTS;

tenure_core::pipeline! {
    static BUFFERIZE = Pipeline {
        name: "bufferize",
        summary: "Turns tensors into buffers and frees them, with nothing to tune.",
        options: &[
            WRITABLE_ARGUMENTS,
            MEMORY_LIMIT,
            PassOption::flag("workspace", "Public functions take their results and one workspace as arguments, and never allocate."),
        ],
        expand: add_bufferize_passes,
    };
}

fn add_bufferize_passes(
    arguments: &Arguments,
    passes: &mut PassManager,
) -> std::result::Result<(), PipelineError> {
    if let Some(selection) = arguments.given(WRITABLE_ARGUMENTS.name) {
        passes.add_pass("mark-writable-arguments", &format!("writable-arguments={{{selection}}}"))?;
    }
    if let Some(limit) = arguments.given(MEMORY_LIMIT.name) {
        let workspace = arguments.flag("workspace");
        passes.add_pass("fit-memory-limit", &format!("memory-limit={{{limit}}} workspace={workspace}"))?;
    }
    passes.add_pass("optimize-tensor-memory", "")?;
    passes.add_pass("compute-into-destination", "")?;
    passes.add_pass("bufferize-tensors", "")?;
    if arguments.flag("workspace") {
        passes.add_pass("move-buffers-to-workspace", "")?;
    }
    passes.add_pass("deallocate-buffers", "")?;
    passes.add_pass("reuse-buffers", "")?;
    passes.add_pass("outline-fills", "")?;
    passes.add_pass("convert-strided-copies", "")
}

/// Runs `--bufferize`: turns every tensor of the module into a buffer, and frees each buffer once.
pub fn bufferize(ir: &mut Module, session: &mut Session) -> Result {
    run_bufferize(ir, "", session)
}

/// Runs `--bufferize=workspace`: public functions get all their memory from their callers.
pub fn bufferize_into_workspaces(ir: &mut Module, session: &mut Session) -> Result {
    run_bufferize(ir, "workspace", session)
}

fn run_bufferize(ir: &mut Module, options: &str, session: &mut Session) -> Result {
    let mut passes = PassManager::default();
    passes.add_pass(BUFFERIZE.name, options)?;
    passes.run(ir, session)
}

pass! {
    static OPTIMIZE_TENSOR_MEMORY = Pass {
        name: "optimize-tensor-memory",
        summary: "Rematerializes fills, schedules ops and reuses dead tensors, on one dependence graph.",
        options: &[],
        run: |ir, _, session| {
            crate::tensor_opt::optimize_tensor_memory(ir, session);
            Ok(())
        },
    };
}

pass! {
    static BUFFERIZE_TENSORS = Pass {
        name: "bufferize-tensors",
        summary: "Turns tensors into buffers under the calling convention of `--bufferize`, and frees nothing.",
        options: &[],
        run: |ir, _, session| crate::one_shot_bufferize(ir, ir.root(), &Options::strict(), session),
    };
}

pass! {
    static DEALLOCATE_BUFFERS = Pass {
        name: "deallocate-buffers",
        summary: "Frees each heap buffer after its last use, and emits no op of the bufferization dialect.",
        options: &[],
        run: |ir, _, session| crate::deallocation::deallocate(ir, session, Default::default()),
    };
}
