//! `--one-shot-bufferize`, with MLIR's options.

use std::sync::Arc;

use tenure_core::{
    Arguments, Layout, MemorySpaces, OpFilter, OptionKind, Options, Pass, PassOption, Session,
};
use tenure_ir::{Module, Op, Result, Traits};

use super::{annotate, one_shot_bufferize};

const LAYOUTS: OptionKind =
    OptionKind::Choice(&["infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"]);
const HEURISTICS: OptionKind =
    OptionKind::Choice(&["bottom-up", "top-down", "bottom-up-from-terminators", "fuzzer"]);

tenure_core::pass! {
    static ONE_SHOT_BUFFERIZE = Pass {
        name: "one-shot-bufferize",
        summary: "Turns tensors into buffers under MLIR's conventions, and frees nothing.",
        options: &[
            PassOption::flag("allow-return-allocs-from-loops", "Accepted; loops may always yield new buffers."),
            PassOption::flag("allow-unknown-ops", "Leaves on tensors the ops that have no model, here or in MLIR."),
            PassOption::new("analysis-fuzzer-seed", OptionKind::Number, "0", "The seed of the `fuzzer` order."),
            PassOption::new("analysis-heuristic", HEURISTICS, "bottom-up", "`fuzzer` shuffles each op's operands; the others are all the one forward scan."),
            PassOption::new("buffer-alignment", OptionKind::Number, "64", "The alignment of new buffers in bytes; 0 for none."),
            PassOption::flag("bufferize-function-boundaries", "Changes the signatures of functions and calls too."),
            PassOption::new("check-parallel-regions", OptionKind::Flag, "true", "Keeps parallel iterations from writing one buffer.")
                .with_alias("may-have-parallel-regions"),
            PassOption::flag("copy-before-write", "Gives every write a buffer of its own."),
            PassOption::new("dialect-filter", OptionKind::Text, "", "Bufferizes only the ops of these dialects."),
            PassOption::flag("dump-alias-sets", "With `test-analysis-only`, annotates each tensor with its alias set."),
            PassOption::new("function-boundary-type-conversion", LAYOUTS, "infer-layout-map", "The layout of arguments and results."),
            PassOption::flag("must-infer-memory-space", "Rejects a buffer whose memory space nothing states."),
            PassOption::new("no-analysis-func-filter", OptionKind::Text, "", "Applies `copy-before-write` to these functions."),
            PassOption::flag("print-conflicts", "With `test-analysis-only`, annotates the cause of each copy."),
            PassOption::flag("test-analysis-only", "Annotates each operand with its decision, and rewrites nothing."),
            PassOption::new("unknown-type-conversion", LAYOUTS, "fully-dynamic-layout-map", "The layout of buffers from ops that stay on tensors."),
            PassOption::flag("use-encoding-for-memory-space", "Takes a buffer's memory space from its tensor's encoding."),
        ],
        run,
    };
}

fn run(ir: &mut Module, arguments: &Arguments, session: &mut Session) -> Result {
    let root = ir.root();
    let options = parse_options(arguments);
    if let Err(message) = validate_options(arguments, &options) {
        return Err(ir.error(root, format_args!("cannot be bufferized with these options: {message}")));
    }
    if !arguments.flag("test-analysis-only") {
        return one_shot_bufferize(ir, root, &options, session);
    }
    let analysis = crate::analyze(ir, root, &options, session.registry)?;
    annotate::annotate_decisions(ir, &analysis);
    if arguments.flag("print-conflicts") {
        annotate::annotate_conflicts(ir, &analysis);
    }
    if arguments.flag("dump-alias-sets") {
        annotate::annotate_alias_sets(ir, &analysis);
    }
    Ok(())
}

fn validate_options(arguments: &Arguments, options: &Options) -> std::result::Result<(), &'static str> {
    let is_analysis_only = arguments.flag("test-analysis-only");
    if is_analysis_only && options.copy_before_write {
        return Err("'test-analysis-only' excludes 'copy-before-write'");
    }
    if !is_analysis_only && (arguments.flag("print-conflicts") || arguments.flag("dump-alias-sets")) {
        return Err("'print-conflicts' and 'dump-alias-sets' need 'test-analysis-only'");
    }
    if arguments.flag("must-infer-memory-space") && arguments.flag("use-encoding-for-memory-space") {
        return Err("'must-infer-memory-space' excludes 'use-encoding-for-memory-space'");
    }
    if options.unknown_layout == Layout::Inferred {
        return Err("'unknown-type-conversion' cannot be 'infer-layout-map'");
    }
    if options.alignment != 0 && (!options.alignment.is_power_of_two() || options.alignment > 1 << 32) {
        return Err("'buffer-alignment' must be a power of two, up to 2^32");
    }
    Ok(())
}

fn parse_layout(text: &str) -> Layout {
    match text {
        "identity-layout-map" => Layout::Identity,
        "fully-dynamic-layout-map" => Layout::FullyDynamic,
        _ => Layout::Inferred,
    }
}

fn parse_options(arguments: &Arguments) -> Options {
    let memory_spaces = if arguments.flag("must-infer-memory-space") {
        MemorySpaces::MustInfer
    } else if arguments.flag("use-encoding-for-memory-space") {
        MemorySpaces::FromEncoding
    } else {
        MemorySpaces::Default
    };
    let allow_unknown_ops = arguments.flag("allow-unknown-ops") || arguments.flag("test-analysis-only");
    let is_shuffled = arguments.text("analysis-heuristic") == "fuzzer";
    Options {
        function_boundaries: arguments.flag("bufferize-function-boundaries"),
        // As in MLIR, whose pass on function boundaries leaves each nested module to a pass of its own.
        nested_symbol_tables: !arguments.flag("bufferize-function-boundaries"),
        boundary_layout: parse_layout(arguments.text("function-boundary-type-conversion")),
        unknown_layout: parse_layout(arguments.text("unknown-type-conversion")),
        allow_unknown_ops,
        filter: build_filter(arguments.list("dialect-filter"), allow_unknown_ops),
        copy_before_write: arguments.flag("copy-before-write"),
        unanalyzed_functions: arguments.list("no-analysis-func-filter"),
        check_parallel_regions: arguments.flag("check-parallel-regions"),
        shuffle_seed: is_shuffled.then(|| arguments.number("analysis-fuzzer-seed")),
        memory_spaces,
        alignment: arguments.number("buffer-alignment"),
        ..Options::default()
    }
}

/// Accepts the ops of `dialects`, or of all dialects if that is empty. A pipeline that allows unknown ops has
/// passes of its own for those that MLIR cannot bufferize, so with `only_mlir_ops` they are rejected.
fn build_filter(dialects: Vec<String>, only_mlir_ops: bool) -> Option<OpFilter> {
    let dialect_filter = if dialects.is_empty() { None } else { Some(build_dialect_filter(dialects)) };
    if !only_mlir_ops {
        return dialect_filter;
    }
    Some(Arc::new(move |ir, op| {
        !lacks_mlir_model(ir, op) && dialect_filter.as_ref().is_none_or(|filter| filter(ir, op))
    }))
}

/// Whether Tenure has a bufferization model for `op` and MLIR 22 has none.
fn lacks_mlir_model(ir: &Module, op: Op) -> bool {
    match ir.name(op) {
        "affine.for" | "affine.if" | "linalg.pack" | "linalg.unpack" | "scf.parallel" | "tensor.bitcast"
        | "tensor.gather" | "tensor.scatter" | "ub.poison" => true,
        "arith.select" => false,
        _ => ir.has_any_trait(op, Traits::ELEMENTWISE) && matches!(ir.def(op).dialect(), "arith" | "math"),
    }
}

/// Accepts the ops of these dialects.
pub(super) fn build_dialect_filter(dialects: Vec<String>) -> OpFilter {
    Arc::new(move |ir, op| {
        let Some((prefix, _)) = ir.name(op).split_once('.') else { return false };
        dialects.iter().any(|dialect| dialect == prefix)
    })
}
