//! The pass pipelines under test.

use std::ops::Range;

use tenure_core::{Pass, PassManager, Registry, Session};
use tenure_ir::Module;

use super::{Convention, Failure};

const ONE_SHOT: &str = "one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops";
const DEALLOCATE: &str = "buffer-deallocation-pipeline";
const LOWER: &str = "convert-bufferization-to-memref";
/// An out-parameter is a copy of the result, so it does not preserve the aliasing of a returned buffer.
const BUFFER_RESULTS: &[&str] = &["call that returns buffers", "recursion that returns buffers"];
/// The causes that `--bufferize=workspace` gives for a program whose memory it cannot bound or place.
const WORKSPACE_LIMITS: &[&str] = &["depends on data", "a memory space", "captured"];
/// The range of random memory limits in bytes. It covers the peaks of most generated programs.
const MEMORY_LIMITS: Range<u32> = 64..640;

/// A sequence of passes that bufferizes a program.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// The name on the command line.
    pub name: String,
    /// The passes, each as `name` or `name=options`. In the options, `SEED` is replaced by the program's seed,
    /// and `LIMIT` by a number of bytes that depends on the seed.
    pub passes: Vec<String>,
    /// The guarantees for the output.
    pub convention: Convention,
    /// Whether the pipeline supports dynamic shapes.
    pub dynamic_shapes: bool,
    /// The names of the productions that the pipeline does not support.
    pub excluded_productions: &'static [&'static str],
    /// A located error that contains one of these strings is a documented limit of the pipeline, not a failure.
    pub allowed_errors: &'static [&'static str],
}

impl Pipeline {
    /// Creates a pipeline that supports every program.
    pub fn new(name: &str, convention: Convention, passes: &[&str]) -> Self {
        Self {
            name: name.to_owned(),
            passes: passes.iter().map(|&pass| pass.to_owned()).collect(),
            convention,
            dynamic_shapes: true,
            excluded_productions: &[],
            allowed_errors: &[],
        }
    }

    /// The pipeline `--bufferize`.
    pub fn bufferize() -> Self {
        Self::new("default", Convention::Strict, &["bufferize"])
    }

    /// A set of pipelines that covers every pass of Tenure. The first is [`Self::bufferize`].
    pub fn standard() -> Vec<Self> {
        let mut pipelines = vec![
            Self::bufferize(),
            Self::new("planned", Convention::Strict, &["bufferize", "plan-memory"]),
            Self {
                excluded_productions: &["recursion", "recursion that returns buffers"],
                allowed_errors: WORKSPACE_LIMITS,
                ..Self::new("workspace", Convention::Workspace, &["bufferize=workspace"])
            },
        ];
        pipelines.extend(Self::create_mlir_pipelines());
        pipelines.extend(Self::create_memory_limit_pipelines());
        pipelines
    }

    /// Small tensors rarely gain from tiling under a limit, so the last two tile and recompute unconditionally.
    fn create_memory_limit_pipelines() -> [Self; 4] {
        let create = |name, passes: &[&str]| Self::new(name, Convention::Strict, passes);
        [
            create("min-memory", &["bufferize=memory-limit=min"]),
            Self {
                allowed_errors: &["cannot meet the memory limit"],
                ..create("memory-limit", &["bufferize=memory-limit=LIMIT"])
            },
            create("tiled", &["lower-memory-pressure", "bufferize"]),
            create("recomputed", &["lower-memory-pressure=allow-halos recompute-above=0", "bufferize"]),
        ]
    }

    /// The pipelines that consist of passes with MLIR's names.
    fn create_mlir_pipelines() -> [Self; 8] {
        let identity_layouts = &format!("{ONE_SHOT} function-boundary-type-conversion=identity-layout-map");
        let shuffled = &format!("{ONE_SHOT} analysis-heuristic=fuzzer analysis-fuzzer-seed=SEED");
        let one_shot =
            ["eliminate-empty-tensors", identity_layouts, DEALLOCATE, LOWER, "optimize-allocation-liveness"];
        let ownership = [
            identity_layouts,
            "expand-realloc=emit-deallocs=false",
            "ownership-based-buffer-deallocation",
            "buffer-deallocation-simplification",
            "bufferization-lower-deallocations",
            LOWER,
        ];
        let hoisted = [
            ONE_SHOT,
            "buffer-hoisting",
            "buffer-loop-hoisting",
            "promote-buffers-to-stack",
            DEALLOCATE,
            LOWER,
        ];
        let cleaned = [
            "canonicalize",
            "cse",
            ONE_SHOT,
            "canonicalize",
            "cse",
            "drop-equivalent-buffer-results",
            "buffer-results-to-out-params=hoist-static-allocs hoist-dynamic-allocs",
            DEALLOCATE,
            LOWER,
            "canonicalize",
            "cse",
            "buffer-loop-hoisting",
            "promote-buffers-to-stack",
        ];
        let out_params = [
            identity_layouts,
            "buffer-results-to-out-params=hoist-static-allocs modify-public-functions",
            DEALLOCATE,
            LOWER,
        ];
        let gradual = [
            "linalg-bufferize",
            "vector-bufferize",
            "affine-bufferize",
            "ml-program-bufferize",
            "scf-bufferize",
            "tensor-bufferize",
            "arith-bufferize",
            "ub-bufferize",
            "func-bufferize",
            "finalizing-bufferize",
            DEALLOCATE,
            LOWER,
        ];
        let create = |name, passes: &[&str]| Self::new(name, Convention::Freed, passes);
        [
            Self::new("shuffled", Convention::Unfreed, &[shuffled]),
            create("one-shot", &one_shot),
            create("ownership", &ownership),
            create("hoisted", &hoisted),
            Self { excluded_productions: BUFFER_RESULTS, ..create("cleaned", &cleaned) },
            Self {
                dynamic_shapes: false,
                excluded_productions: BUFFER_RESULTS,
                ..create("out-params", &out_params)
            },
            create("clones", &[identity_layouts, "buffer-deallocation", LOWER]),
            // Between the passes, `to_tensor` is a type conversion that aliases its buffer. The region of
            // `scf.reduce` admits no conversions, so it needs all its dialects bufferized in one pass.
            Self {
                excluded_productions: &[
                    "snapshot of a buffer",
                    "round trip through a tensor",
                    "parallel tensor reduction",
                ],
                ..create("gradual", &gradual)
            },
        ]
    }

    /// Formats the passes as flags of `tenure-opt`.
    pub fn format_flags(&self, seed: u64) -> String {
        let mut flags = Vec::new();
        for pass in &self.passes {
            let (name, options) = split_pass(pass, seed);
            flags.push(if options.is_empty() {
                format!("--{name}")
            } else {
                format!("--{name}=\"{options}\"")
            });
        }
        flags.join(" ")
    }

    /// Runs the passes on `ir`, and verifies it after each.
    pub fn run(&self, ir: &mut Module, registry: &Registry, seed: u64) -> Result<(), Failure> {
        let mut session = Session::new(registry);
        for pass in &self.passes {
            let (name, options) = split_pass(pass, seed);
            let mut manager = PassManager::default();
            manager.add_pass(name, &options).map_err(|error| Failure::new("pipeline", error))?;
            let stage = Pass::find(name).map_or("pipeline", |pass| pass.name);
            if let Err(error) = manager.run(ir, &mut session) {
                let is_rejection = error.location().offset().is_some();
                return Err(Failure { is_rejection, ..Failure::from_diagnostic(stage, &error, ir.source()) });
            }
            ir.verify().map_err(|error| Failure::from_diagnostic(stage, &error, ir.source()))?;
        }
        Ok(())
    }
}

/// Splits `pass` into its name and its options, and replaces the placeholders in the options.
fn split_pass(pass: &str, seed: u64) -> (&str, String) {
    let (name, options) = pass.split_once('=').unwrap_or((pass, ""));
    let limit = fastrand::Rng::with_seed(seed).u32(MEMORY_LIMITS);
    (name, options.replace("SEED", &seed.to_string()).replace("LIMIT", &limit.to_string()))
}
