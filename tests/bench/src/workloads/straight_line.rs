//! Workloads with a single basic block.

use super::{MATRIX, ROW, format_function, format_insert, format_lines, format_list, format_main};

/// Matrix products and activations, each into a new empty tensor.
pub(super) fn generate_layer_chain(op_count: usize) -> String {
    let layer = |k| {
        format!(
            "%e{k} = tensor.empty() : {MATRIX}
  %f{k} = linalg.fill ins(%x : f32) outs(%e{k} : {MATRIX}) -> {MATRIX}
  %m{k} = linalg.matmul ins(%v{k}, %v0 : {MATRIX}, {MATRIX}) outs(%f{k} : {MATRIX}) -> {MATRIX}
  %v{} = linalg.exp ins(%m{k} : {MATRIX}) outs(%e{k} : {MATRIX}) -> {MATRIX}",
            k + 1
        )
    };
    format_main(&format_lines(op_count / 4, layer), op_count / 4)
}

/// Each row is computed from the next row and inserted again.
pub(super) fn generate_row_updates(op_count: usize) -> String {
    let step = |k: usize| {
        let row = |k: usize| format!("[{}, 0] [1, 32] [1, 1]", k % 32);
        let this = row(k);
        let next = row(k + 1);
        format!(
            "%a{k} = tensor.extract_slice %v{k}{this} : {MATRIX} to {ROW}
  %b{k} = tensor.extract_slice %v{k}{next} : {MATRIX} to {ROW}
  %c{k} = linalg.add ins(%a{k}, %b{k} : {ROW}, {ROW}) outs(%a{k} : {ROW}) -> {ROW}
  %v{} = tensor.insert_slice %c{k} into %v{k}{this} : {ROW} into {MATRIX}",
            k + 1
        )
    };
    format_main(&format_lines(op_count / 4, step), op_count / 4)
}

/// Many updates of one tensor, all live until they are summed.
pub(super) fn generate_fan_out(op_count: usize) -> String {
    let updates = format_lines(op_count / 2, |k| format_insert(&format!("%u{k}"), "%v0"));
    let sum = |k| {
        format!(
            "%v{} = linalg.add ins(%v{k}, %u{k} : {MATRIX}, {MATRIX}) outs(%u{k} : {MATRIX}) -> {MATRIX}",
            k + 1
        )
    };
    format_main(&(updates + &format_lines(op_count / 2, sum)), op_count / 2)
}

/// One op that reads many separately updated tensors.
pub(super) fn generate_fan_in(op_count: usize) -> String {
    let maps = format_list(op_count + 1, |_| "affine_map<(i, j) -> (i, j)>".into());
    let types = format_list(op_count, |_| MATRIX.into());
    let sum = format!(
        "  %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [\"parallel\", \"parallel\"]}}
    ins({} : {types}) outs(%v0 : {MATRIX}) {{\n  ^bb0({}):\n    linalg.yield %e0 : f32\n  }} -> {MATRIX}\n",
        format_list(op_count, |k| format!("%u{k}")),
        format_list(op_count + 1, |k| format!("%e{k}: f32")),
    );
    format_function(
        "@main",
        &(format_lines(op_count, |k| format_insert(&format!("%u{k}"), "%v0")) + &sum),
        "%r",
    )
}

/// Views of views, with a write at the end.
pub(super) fn generate_view_chain(op_count: usize) -> String {
    let view = |k| {
        format!(
            "%f{k} = tensor.collapse_shape %v{k} [[0, 1]] : {MATRIX} into tensor<1024xf32>
  %s{k} = tensor.extract_slice %f{k}[0] [1024] [1] : tensor<1024xf32> to tensor<1024xf32>
  %v{} = tensor.expand_shape %s{k} [[0, 1]] output_shape [32, 32] : tensor<1024xf32> into {MATRIX}",
            k + 1
        )
    };
    format_function(
        "@main",
        &(format_lines(op_count / 3, view)
            + &format_lines(1, |_| format_insert("%r", &format!("%v{}", op_count / 3)))),
        "%r",
    )
}

/// Each value selects between the previous value and an update of it.
pub(super) fn generate_select_chain(op_count: usize) -> String {
    let step = |k| {
        format!(
            "{}\n  %v{} = arith.select %p, %u{k}, %v{k} : {MATRIX}",
            format_insert(&format!("%u{k}"), &format!("%v{k}")),
            k + 1
        )
    };
    format_main(&format_lines(op_count / 2, step), op_count / 2)
}

/// Separately computed rows that one op concatenates.
pub(super) fn generate_wide_concat(op_count: usize) -> String {
    let count = op_count / 2;
    let result_type = format!("tensor<{}x32xf32>", op_count / 2 + 32);
    let row = |k| {
        format!(
            "%e{k} = tensor.empty() : {ROW}\n  %r{k} = linalg.fill ins(%x : f32) outs(%e{k} : {ROW}) -> {ROW}"
        )
    };
    let join = format!(
        "  %all = tensor.concat dim(0) %v0, {} : ({MATRIX}, {}) -> {result_type}
  %r = tensor.extract_slice %all[%i, 0] [32, 32] [1, 1] : {result_type} to {MATRIX}\n",
        format_list(count, |k| format!("%r{k}")),
        format_list(count, |_| ROW.into()),
    );
    format_function("@main", &(format_lines(count, row) + &join), "%r")
}

/// A tensor that is padded repeatedly, so that no two types are the same.
pub(super) fn generate_pad_chain(op_count: usize) -> String {
    let ty = |k: usize| format!("tensor<{}x32xf32>", 32 + k);
    let pad = |k| {
        format!(
            "%v{} = tensor.pad %v{k} low[1, 0] high[0, 0] {{\n  ^bb0(%a: index, %b: index):
    tensor.yield %x : f32\n  }} : {} to {}",
            k + 1,
            ty(k),
            ty(k + 1)
        )
    };
    let count = op_count / 2;
    let last =
        format!("  %r = tensor.extract_slice %v{count}[%i, 0] [32, 32] [1, 1] : {} to {MATRIX}\n", ty(count));
    format_function("@main", &(format_lines(count, pad) + &last), "%r")
}

/// All rows of a large tensor are extracted, then all are updated, and then all are inserted.
pub(super) fn generate_disjoint_slices(op_count: usize) -> String {
    let count = op_count / 3;
    let large = format!("tensor<{}x32xf32>", op_count / 3 + 32);
    let format_row = |k| format!("[{k}, 0] [1, 32] [1, 1]");
    let body = format!(
        "  %t0 = tensor.splat %x : {large}\n{}{}{}  %r = tensor.extract_slice %t{count}[%i, 0] [32, 32] [1, 1] : {large} to {MATRIX}\n",
        format_lines(count, |k| format!(
            "%a{k} = tensor.extract_slice %t0{} : {large} to {ROW}",
            format_row(k)
        )),
        format_lines(count, |k| format!(
            "%b{k} = linalg.exp ins(%a{k} : {ROW}) outs(%a{k} : {ROW}) -> {ROW}"
        )),
        format_lines(count, |k| format!(
            "%t{} = tensor.insert_slice %b{k} into %t{k}{} : {ROW} into {large}",
            k + 1,
            format_row(k)
        )),
    );
    format_function("@main", &body, "%r")
}

/// Temporaries whose sizes are each read from the previous one.
pub(super) fn generate_dynamic_sizes(op_count: usize) -> String {
    const DYNAMIC: &str = "tensor<?x?xf32>";
    let step = |k| {
        format!(
            "%m{k} = tensor.dim %d{k}, %c0 : {DYNAMIC}\n  %n{k} = tensor.dim %d{k}, %c1 : {DYNAMIC}
  %e{k} = tensor.empty(%n{k}, %m{k}) : {DYNAMIC}
  %d{} = linalg.transpose ins(%d{k} : {DYNAMIC}) outs(%e{k} : {DYNAMIC}) permutation = [1, 0]",
            k + 1
        )
    };
    let body = format!(
        "  %c0 = arith.constant 0 : index\n  %c1 = arith.constant 1 : index
  %d0 = tensor.extract_slice %v0[0, 0] [%i, %i] [1, 1] : {MATRIX} to {DYNAMIC}\n{}  %r = tensor.cast %d{} : {DYNAMIC} to {MATRIX}\n",
        format_lines(op_count / 4, step),
        op_count / 4
    );
    format_function("@main", &body, "%r")
}

/// Distinct constants, each of which becomes a global.
pub(super) fn generate_constants(op_count: usize) -> String {
    let step = |k| {
        format!(
            "%k{k} = arith.constant dense<{k}.0> : {MATRIX}
  %v{} = linalg.add ins(%v{k}, %k{k} : {MATRIX}, {MATRIX}) outs(%v{k} : {MATRIX}) -> {MATRIX}",
            k + 1
        )
    };
    format_main(&format_lines(op_count / 2, step), op_count / 2)
}

/// Mutable globals that are all loaded, and then each overwritten while the loads are live.
pub(super) fn generate_globals(op_count: usize) -> String {
    let count = op_count / 4;
    let store = |k| {
        format!(
            "ml_program.global_store @g{k} = %v{k} : {MATRIX}
  %v{} = linalg.add ins(%v{k}, %l{k} : {MATRIX}, {MATRIX}) outs(%v{k} : {MATRIX}) -> {MATRIX}",
            k + 1
        )
    };
    let body = format_lines(count, |k| format!("%l{k} = ml_program.global_load @g{k} : {MATRIX}"))
        + &format_lines(count, store);
    format_lines(count, |k| {
        format!("ml_program.global private mutable @g{k}(dense<0.0> : {MATRIX}) : {MATRIX}")
    }) + &format_main(&body, count)
}

/// Vectors that are read from one row and written to another.
pub(super) fn generate_vector_transfers(op_count: usize) -> String {
    let step = |k: usize| {
        format!(
            "%j{k} = arith.constant {} : index
  %w{k} = vector.transfer_read %v{k}[%j{k}, %i], %x : {MATRIX}, vector<8xf32>
  %v{} = vector.transfer_write %w{k}, %v{k}[%i, %j{k}] : vector<8xf32>, {MATRIX}",
            k % 32,
            k + 1
        )
    };
    format_main(&format_lines(op_count / 3, step), op_count / 3)
}
