//! Ops on sparse tensors as a whole.

use tenure_ir::def::Effect;
use tenure_ir::text::Directive;
use tenure_ir::{Attr, DYNAMIC, Module, Op, Result, ensure};

use crate::encoding::{ENCODING, SLICE, SPARSE, level_count, levels_in};

tenure_ir::enum_property! {
    /// How to sort.
    pub enum SortAlgorithm in Dialect("sparse_tensor<SparseTensorSortAlgorithm ") {
        HybridQuick = "hybrid_quick_sort", StableInsertion = "insertion_sort_stable",
        Quick = "quick_sort", Heap = "heap_sort",
    }

    /// Which way to translate coordinates.
    pub enum Direction in Dialect("sparse_tensor<CrdTransDirection ") {
        DimensionsToLevels = "dim_to_lvl", LevelsToDimensions = "lvl_to_dim",
    }
}

tenure_ir::properties! {
    /// A sparse encoding; the accessor gives its text.
    pub Encoding<'c>: &'c str = "a sparse encoding",
        get |ctx, attr| attr.as_dialect(ctx).filter(|text| text.starts_with(ENCODING)), or "", {}
}

/// Prints `{}` if the op has no attributes, so that the following types are not parsed as the type of the encoding.
const EMPTY_ATTRIBUTES: Directive = Directive {
    name: "empty_attributes",
    covers: &[],
    parse: |_, _| Ok(()),
    print: |printer, op| {
        if printer.ir().attributes(op).is_empty() {
            printer.print_str("{}");
        }
    },
};

tenure_ir::ops! {
    /// Reads a sparse tensor from an opaque source, such as a file.
    NewOp = "sparse_tensor.new" {
        operands { source: One = ANY }
        results { result: One = SPARSE }
        traits: PURE,
        format: "$source @attrs : #source to #result",
    }

    /// Copies a tensor into another encoding.
    ConvertOp = "sparse_tensor.convert" {
        operands { source: One = RANKED_TENSOR }
        results { dest: One = RANKED_TENSOR }
        traits: PURE,
        format: "$source @attrs : #source to #dest",
        verify: |ir, op| {
            let from = ir.shape(ir.operand(op, 0));
            let to = ir.shape(ir.result(op, 0));
            let is_shape_preserved = from.len() == to.len() && from.iter().zip(to).all(|(from, &to)| *from == to || to == DYNAMIC);
            ensure!(ir, op, is_shape_preserved, "cannot change the shape");
            ensure!(ir, op, !SLICE.accepts(ir.ctx(), ir.ty(ir.result(op, 0))), "cannot make a slice");
            Ok(())
        },
    }

    /// Views the same storage under another map from dimensions to levels.
    ReinterpretMapOp = "sparse_tensor.reinterpret_map" {
        operands { source: One = SPARSE }
        results { dest: One = SPARSE }
        traits: PURE | MAY_TRAP,
        format: "$source @attrs : #source to #dest",
        verify: verify_same_storage,
    }

    /// Sorts the entries of a coordinate list.
    ReorderCOOOp = "sparse_tensor.reorder_coo" {
        operands { input_coo: One = SPARSE }
        results { result_coo: One = SPARSE }
        properties { algorithm: SortAlgorithm }
        traits: PURE,
        format: "$algorithm $input_coo @attrs : #input_coo to #result_coo",
        verify: verify_same_storage,
    }

    /// Joins tensors along a dimension.
    ConcatenateOp = "sparse_tensor.concatenate" {
        operands { inputs: Many = RANKED_TENSOR }
        results { result: One = RANKED_TENSOR }
        properties { dimension: Index }
        traits: PURE,
        format: "$inputs @attrs : #inputs to #result",
        verify: verify_concatenate,
    }

    /// Rematerializes a tensor from its storage, which finalizes a sequence of insertions.
    LoadOp = "sparse_tensor.load" {
        operands { tensor: One = SPARSE }
        results { result: One = same_as("tensor") }
        properties { has_inserts as "hasInserts": Flag }
        format: "$tensor {hasInserts$hasInserts} @attrs : #tensor",
    }

    /// The size of a level.
    LvlOp = "sparse_tensor.lvl" {
        operands { source: One = SPARSE, index: One = INDEX }
        results { result: One = INDEX }
        traits: PURE | MAY_TRAP,
        format: "@attrs $source, $index : #source",
    }

    /// The number of stored entries.
    NumberOfEntriesOp = "sparse_tensor.number_of_entries" {
        operands { tensor: One = SPARSE }
        results { result: One = INDEX }
        traits: PURE,
        format: "$tensor @attrs : #tensor",
    }

    /// Where a slice starts in a dimension.
    ToSliceOffsetOp = "sparse_tensor.slice.offset" {
        operands { slice: One = SLICE }
        results { offset: One = INDEX }
        properties { dim: Index }
        traits: PURE,
        format: "$slice at $dim @attrs : #slice",
        verify: |ir, op| verify_dimension(ir, op, ir.property(op, "dim"), ir.shape(ir.operand(op, 0))),
    }

    /// The step of a slice in a dimension.
    ToSliceStrideOp = "sparse_tensor.slice.stride" {
        operands { slice: One = SLICE }
        results { stride: One = INDEX }
        properties { dim: Index }
        traits: PURE,
        format: "$slice at $dim @attrs : #slice",
        verify: |ir, op| verify_dimension(ir, op, ir.property(op, "dim"), ir.shape(ir.operand(op, 0))),
    }

    /// Translates between the coordinates of dimensions and those of levels.
    CrdTranslateOp = "sparse_tensor.crd_translate" {
        operands { in_crds: Many = INDEX }
        results { out_crds: Many = INDEX }
        properties { direction: Direction, encoder: Encoding }
        traits: PURE,
        format: "$direction[$in_crds] as $encoder @attrs @empty_attributes : #out_crds",
        directives: &[EMPTY_ATTRIBUTES],
        verify: |ir, op| {
            let levels = match CrdTranslateOp(op).direction(ir) {
                Direction::DimensionsToLevels => ir.results(op),
                Direction::LevelsToDimensions => ir.operands(op),
            };
            let count = levels_in(CrdTranslateOp(op).encoder(ir));
            ensure!(ir, op, levels.len() == count, "requires a coordinate for each of {count} levels");
            Ok(())
        },
    }

    /// Writes a sparse tensor to an opaque destination, such as a file.
    OutOp = "sparse_tensor.out" {
        operands { tensor: One = SPARSE, dest: One = ANY.written() }
        format: "$tensor, $dest @attrs : #tensor, #dest",
        effects: Effect::writes_outside,
    }

    /// Prints a sparse tensor's storage.
    PrintOp = "sparse_tensor.print" {
        operands { tensor: One = SPARSE }
        format: "$tensor @attrs : #tensor",
        effects: Effect::writes_outside,
    }

    /// Whether the program is lowered to calls of the runtime library.
    HasRuntimeLibraryOp = "sparse_tensor.has_runtime_library" {
        results { result: One = BOOL }
        format: "@attrs",
    }
}

fn verify_same_storage(ir: &Module, op: Op) -> Result {
    let source = ir.operand(op, 0);
    let result = ir.result(op, 0);
    let element = |value| ir.ty(value).element(ir.ctx());
    ensure!(ir, op, element(source) == element(result), "cannot change the element type");
    ensure!(ir, op, level_count(ir, source) == level_count(ir, result), "cannot change the number of levels");
    Ok(())
}

fn verify_dimension(ir: &Module, op: Op, dimension: Option<Attr>, shape: &[i64]) -> Result {
    let dimension = dimension.and_then(|attr| attr.as_int(ir.ctx())).unwrap_or(0);
    let rank = shape.len();
    ensure!(
        ir,
        op,
        (0..rank as i64).contains(&dimension),
        "names dimension {dimension}, but there are {rank}"
    );
    Ok(())
}

fn verify_concatenate(ir: &Module, op: Op) -> Result {
    let inputs = ir.operands(op);
    let whole = ir.shape(ir.result(op, 0));
    ensure!(ir, op, inputs.len() >= 2, "requires at least two inputs");
    verify_dimension(ir, op, ir.property(op, "dimension"), whole)?;
    let axis = ConcatenateOp(op).dimension(ir) as usize;
    let mut total = 0_i64;
    for part in inputs.iter().map(|&input| ir.shape(input)) {
        ensure!(ir, op, !part.contains(&DYNAMIC), "requires inputs of static shape");
        let is_compatible = |dim: usize| dim == axis || whole[dim] == DYNAMIC || whole[dim] == part[dim];
        let is_valid = part.len() == whole.len() && (0..whole.len()).all(is_compatible);
        ensure!(ir, op, is_valid, "requires its inputs and its result to agree in every other dimension");
        total = total.saturating_add(part[axis]);
    }
    ensure!(
        ir,
        op,
        [DYNAMIC, total].contains(&whole[axis]),
        "requires a result of size {total} in dimension {axis}"
    );
    Ok(())
}
