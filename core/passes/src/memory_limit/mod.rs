//! `--bufferize=memory-limit`: tiling and recomputation on tensors, until the bufferized program fits a limit.
//!
//! - `search` tries strategies, and judges each by the peak of the program that it emits.
//! - `transform` runs one strategy in rounds over the blocks, on the estimates of `profile`.
//! - `fusion` chooses loops: `group` grows a set of ops, `candidate` computes its cost and `range` its tiles.
//!   `loop_builder` and `tile_builder` emit them. `sink` fuses into loops that exist, and `recompute` rematerializes.
//!
//! Invariants:
//! - Each element is computed by the same operations in the same order, so results stay bit for bit.
//! - Every tile has a static size along the tiled dimension.
//! - A program that fits is not changed.

mod candidate;
mod fusion;
mod group;
mod limit;
mod loop_builder;
mod profile;
mod range;
mod recompute;
mod search;
mod sink;
mod tile_builder;
mod tileable;
mod transform;

pub use limit::{MemoryLimit, ParseMemoryLimitError};
use tenure_core::{OptionKind, Pass, PassManager, PassOption, Session};
use tenure_ir::{Diagnostic, Location, Module, Result, Traits};

use self::search::{Attempt, Search, measure};
use self::transform::{Strategy, transform};
use crate::report::MemoryLimitReport;

/// The number of buffers that the error for an unreachable limit lists.
const MAX_LISTED_BUFFERS: usize = 8;

/// The option of `--bufferize` and of `--fit-memory-limit`.
pub(crate) const MEMORY_LIMIT: PassOption = PassOption::new(
    "memory-limit",
    OptionKind::Text,
    "",
    "Tiles, then recomputes, until the peak is at most this many bytes (such as 512KiB); `min` for the lowest peak without extra arithmetic.",
);

tenure_core::pass! {
    static FIT_MEMORY_LIMIT = Pass {
        name: "fit-memory-limit",
        summary: "Tiles and recomputes ops on tensors, so that a following `--bufferize` stays within a memory limit.",
        options: &[MEMORY_LIMIT, PassOption::flag("workspace", "The limit is for `--bufferize=workspace`.")],
        run: |ir, arguments, session| {
            let limit = arguments.text(MEMORY_LIMIT.name).parse::<MemoryLimit>();
            let limit = limit.map_err(|error| Diagnostic::error(Location::UNKNOWN, error.to_string()))?;
            let mut bufferization = PassManager::default();
            bufferization.add_pass("bufferize", if arguments.flag("workspace") { "workspace" } else { "" })?;
            fit_memory_limit(ir, session, limit, &bufferization)
        },
    };
}

tenure_core::pass! {
    static LOWER_MEMORY_PRESSURE = Pass {
        name: "lower-memory-pressure",
        summary: "Tiles ops on tensors until their estimated live bytes meet a target: one attempt of `--fit-memory-limit`.",
        options: &[
            PassOption::new("target", OptionKind::Number, "0", "The live bytes that tiling aims at."),
            PassOption::flag("allow-halos", "Overlapping tiles may repeat arithmetic."),
            PassOption::new("recompute-above", OptionKind::Number, "", "If given, values are first recomputed where more bytes are live."),
        ],
        run: |ir, arguments, session| {
            let strategy = Strategy {
                target_bytes: arguments.number("target"),
                allows_halos: arguments.flag("allow-halos"),
                recomputation_target_bytes: arguments.given("recompute-above").map(|_| arguments.number("recompute-above")),
            };
            let transformations = transform(ir, session.registry, strategy);
            session.count("num-memory-transformations", transformations.len());
            Ok(())
        },
    };
}

/// Transforms the module so that its peak is within `limit` once the passes of `bufferization` have run. It runs
/// those only on copies. After an error the module is unchanged.
pub fn fit_memory_limit(
    ir: &mut Module,
    session: &mut Session,
    limit: MemoryLimit,
    bufferization: &PassManager,
) -> Result {
    let registry = session.registry;
    let original = measure(ir.clone(), registry, bufferization)?;
    let original_peak_bytes = original.peak_bytes;
    let original_operation_count = original.operation_count;
    let mut best = original;
    if limit.as_bytes().is_none_or(|limit_bytes| best.peak_bytes > limit_bytes) || best.has_dynamic_sizes {
        let search = Search::new(&best, registry, bufferization);
        if limit == MemoryLimit::Minimum || best.has_dynamic_sizes {
            best = search.minimize(best);
        }
        if let MemoryLimit::Bytes(limit_bytes) = limit
            && best.peak_bytes > limit_bytes
        {
            best = search.fit(best, limit_bytes);
        }
    }
    if let MemoryLimit::Bytes(limit_bytes) = limit {
        if best.peak_bytes > limit_bytes {
            return Err(build_limit_error(&best, limit_bytes));
        }
        if best.has_dynamic_sizes {
            let message = format!(
                "buffers of dynamic size are not bounded by the memory limit of {limit_bytes} bytes; they were \
                 tiled as far as possible, and the others take {} bytes",
                best.peak_bytes
            );
            session.warnings.push(Diagnostic::warning(get_function_location(&best), message));
        }
    }

    if best.transformations.iter().any(|transformation| transformation.extra_operations > 0) {
        let extra_count = best.operation_count.saturating_sub(original_operation_count);
        let percentage = 100.0 * extra_count as f64 / original_operation_count.max(1) as f64;
        let message = format!(
            "recomputation adds {extra_count} scalar operations ({percentage:.1}%) to lower the peak from \
             {original_peak_bytes} to {} bytes",
            best.peak_bytes
        );
        session.warnings.push(Diagnostic::remark(get_function_location(&best), message));
    }
    let report = MemoryLimitReport {
        limit_bytes: limit.as_bytes(),
        original_peak_bytes,
        transformations: best.transformations,
    };
    *session.state() = Some(report);
    *ir = best.ir;
    Ok(())
}

/// The location of the function that has the peak.
fn get_function_location(attempt: &Attempt) -> Location {
    let ir = &attempt.ir;
    let name = attempt.peak_function.as_ref().map(|function| function.name.as_str());
    let function =
        ir.walk(ir.root()).find(|&op| ir.has_any_trait(op, Traits::FUNCTION) && ir.symbol_name(op) == name);
    ir.location(function.unwrap_or(ir.root()))
}

/// The error for a limit that `best` does not meet, with a note for each of the largest buffers at its peak.
fn build_limit_error(best: &Attempt, limit_bytes: u64) -> Diagnostic {
    let message = format!(
        "cannot meet the memory limit of {limit_bytes} bytes: the lowest peak reached is {} bytes",
        best.peak_bytes
    );
    let mut error = Diagnostic::error(get_function_location(best), message);
    let Some(function) = &best.peak_function else { return error };
    let mut buffers: Vec<_> = function.blocks.iter().flat_map(|block| &block.buffers).collect();
    buffers.retain(|buffer| (buffer.start..=buffer.end).contains(&function.peak_time));
    buffers.sort_by_key(|buffer| std::cmp::Reverse(buffer.bytes));
    for buffer in buffers.into_iter().take(MAX_LISTED_BUFFERS) {
        if let Some(bytes) = buffer.bytes {
            error = error.with_note(
                buffer.origin.location,
                format!("{} of {bytes} bytes is live at the peak", buffer.ty),
            );
        }
    }
    error
}
