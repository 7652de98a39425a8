//! Workloads with many basic blocks.

use super::{MATRIX, format_function, format_insert, format_lines, format_list, format_main};

/// A sequence of blocks, each of which may branch back to an earlier one.
pub(super) fn generate_back_edges(op_count: usize) -> String {
    let block = |k: usize| {
        let update = format_insert(&format!("%u{k}"), &format!("%a{k}"));
        let back = k.saturating_sub(k % 7);
        format!(
            "^b{k}(%a{k}: {MATRIX}):\n  {update}\n  cf.cond_br %p, ^b{back}(%u{k} : {MATRIX}), ^b{}(%u{k} : {MATRIX})",
            k + 1
        )
    };
    let count = op_count / 2;
    format_main(
        &format!("  cf.br ^b0(%v0 : {MATRIX})\n{}^b{count}(%v1: {MATRIX}):\n", format_lines(count, block)),
        1,
    )
}

/// One switch with many cases, which all branch to one block.
pub(super) fn generate_wide_switch(op_count: usize) -> String {
    let arm = |k| {
        format!("^arm{k}:\n  {}\n  cf.br ^end(%u{k} : {MATRIX})", format_insert(&format!("%u{k}"), "%v0"))
    };
    let cases = format_list(op_count / 2, |k| format!("{k}: ^arm{k}"));
    let head = format!(
        "  %n = arith.index_cast %i : index to i32\n  cf.switch %n : i32, [default: ^end(%v0 : {MATRIX}), {cases}]\n"
    );
    format_main(&format!("{head}{}^end(%v1: {MATRIX}):\n", format_lines(op_count / 2, arm)), 1)
}

/// Many buffers that are live through many diamonds of blocks.
pub(super) fn generate_diamonds(op_count: usize) -> String {
    let count = op_count / 5;
    let diamond = |k| {
        format!(
            "cf.cond_br %p, ^side{k}, ^join{k}(%d{k} : {MATRIX})\n^side{k}:\n  {}\n  cf.br ^join{k}(%s{k} : {MATRIX})\n^join{k}(%d{}: {MATRIX}):",
            format_insert(&format!("%s{k}"), &format!("%d{k}")),
            k + 1
        )
    };
    let middle = format!("  {}\n{}", format_insert("%d0", "%v0"), format_lines(count, diamond));
    format_function(
        "@main",
        &surround_with_live_tensors(count, &middle, &format!("%d{count}")),
        &format!("%w{count}"),
    )
}

/// Many buffers that are live across many early returns.
pub(super) fn generate_early_returns(op_count: usize) -> String {
    let count = op_count / 4;
    let exit = |k| format!("cf.cond_br %p, ^out{k}, ^on{k}\n^out{k}:\n  return %v0 : {MATRIX}\n^on{k}:");
    format_function(
        "@main",
        &surround_with_live_tensors(count, &format_lines(count, exit), "%v0"),
        &format!("%w{count}"),
    )
}

/// Many buffers, each of which may be passed to the last block directly after its definition.
pub(super) fn generate_early_branches(op_count: usize) -> String {
    let count = op_count / 3;
    let branch = |k| {
        format!(
            "{}\n  cf.cond_br %p, ^end(%u{k} : {MATRIX}), ^on{k}\n^on{k}:",
            format_insert(&format!("%u{k}"), "%v0")
        )
    };
    let end = format!("  cf.br ^end(%w{count} : {MATRIX})\n^end(%v1: {MATRIX}):\n");
    format_main(&(format_lines(count, branch) + &sum_tensors(count, "%v0") + &end), 1)
}

/// Defines `count` tensors before `middle`, and adds them all to `first` after it.
fn surround_with_live_tensors(count: usize, middle: &str, first: &str) -> String {
    format_lines(count, |k| format_insert(&format!("%u{k}"), "%v0")) + middle + &sum_tensors(count, first)
}

fn sum_tensors(count: usize, first: &str) -> String {
    let sum = |k| {
        format!(
            "%w{} = linalg.add ins(%w{k}, %u{k} : {MATRIX}, {MATRIX}) outs(%u{k} : {MATRIX}) -> {MATRIX}",
            k + 1
        )
    };
    format!("  {}\n{}", format_insert("%w0", first), format_lines(count, sum))
}
