//! Extracting and inserting elements and subvectors.

use tenure_ir::def::TypeRule;
use tenure_ir::text::{Directive, OpParser, ParsedOp};
use tenure_ir::{DYNAMIC, Module, Op, Result, Value, ensure};

use crate::types::{Dim, FIXED_VECTOR, ND_VECTOR, get_dims, vector_of, vector_or_scalar};

tenure_ir::ops! {
    /// The element or the smaller vector at a position.
    ExtractOp = "vector.extract" {
        operands { source: One = VECTOR, dynamic_position: Many = INDEX }
        results { result: One = ANY }
        properties { static_position: I64Array }
        traits: PURE,
        format: "$source@mixed(dynamic_position, static_position) @attrs : #result from #source",
        verify: verify_extract,
    }

    /// A vector with the element or the smaller vector at a position replaced.
    InsertOp = "vector.insert" {
        operands { value_to_store: One = ANY, dest: One = VECTOR, dynamic_position: Many = INDEX }
        results { result: One = same_as("dest") }
        properties { static_position: I64Array }
        traits: PURE,
        format: "$value_to_store, $dest @mixed(dynamic_position, static_position) @attrs : #value_to_store into #dest",
        verify: |ir, op| {
            let expected = type_at(ir, op, InsertOp(op).dest(ir), InsertOp(op).static_position(ir))?;
            ir.verify_inferred_type(op, ir.operand(op, 0), expected)
        },
    }

    /// Each element of a vector.
    ToElementsOp = "vector.to_elements" {
        operands { source: One = VECTOR }
        results { elements: Many = element_of("source") }
        traits: PURE,
        format: "$source @attrs : #source@elements",
        directives: &[Directive { name: "elements", covers: &[], parse: infer_elements, print: |_, _| {} }],
        verify: |ir, op| verify_element_count(ir, op, ir.operand(op, 0), ir.results(op)),
    }

    /// A vector of the given elements.
    FromElementsOp = "vector.from_elements" {
        operands { elements: Many = element_of("dest") }
        results { dest: One = FIXED_VECTOR }
        traits: PURE,
        format: "$elements @attrs : #dest",
        verify: |ir, op| verify_element_count(ir, op, ir.result(op, 0), ir.operands(op)),
    }

    /// A part of a scalable row.
    ScalableExtractOp = "vector.scalable.extract" {
        operands { source: One = SCALABLE_ROW }
        results { result: One = ROW }
        properties { pos: I64 }
        traits: PURE,
        format: "$source[$pos] @attrs : #result from #source",
        verify: |ir, op| verify_scalable_part(ir, op, ir.result(op, 0), ScalableExtractOp(op).pos(ir)),
    }

    /// A scalable row with a part replaced.
    ScalableInsertOp = "vector.scalable.insert" {
        operands { value_to_store: One = ROW, dest: One = SCALABLE_ROW }
        results { result: One = same_as("dest") }
        properties { pos: I64 }
        traits: PURE,
        format: "$value_to_store, $dest[$pos] @attrs : #value_to_store into #dest",
        verify: |ir, op| verify_scalable_part(ir, op, ir.operand(op, 0), ScalableInsertOp(op).pos(ir)),
    }

    /// A slice of a vector.
    ExtractStridedSliceOp = "vector.extract_strided_slice" {
        operands { source: One = ND_VECTOR }
        results { result: One = ND_VECTOR }
        properties { offsets: ArrayOf<I64>, sizes: ArrayOf<I64>, strides: ArrayOf<I64> }
        traits: PURE,
        format: "$source {24: offsets = $offsets, sizes = $sizes, strides = $strides} @attrs : #source to #result",
        verify: verify_extract_slice,
    }

    /// A vector with a slice replaced.
    InsertStridedSliceOp = "vector.insert_strided_slice" {
        operands { value_to_store: One = ND_VECTOR, dest: One = ND_VECTOR }
        results { result: One = same_as("dest") }
        properties { offsets: ArrayOf<I64>, strides: ArrayOf<I64> }
        traits: PURE,
        format: "$value_to_store, $dest {24: offsets = $offsets, strides = $strides} @attrs : #value_to_store into #dest",
        verify: verify_insert_slice,
    }
}

const ROW: TypeRule =
    TypeRule::new("a one-dimensional vector", |ctx, ty| ty.is_vector(ctx) && ty.rank(ctx) == Some(1));
const SCALABLE_ROW: TypeRule = TypeRule::new("a scalable one-dimensional vector", |ctx, ty| {
    ty.as_vector(ctx).is_some_and(|vector| vector.scalable[..] == [true])
});

/// The position that makes a result poison.
pub(crate) const POISON: i64 = -1;

/// The maximum number of results that are inferred from a type, since a short type can have any element count.
const MAX_ELEMENTS: i64 = 1 << 20;

/// The type of the element or subvector at `position` in `vector`.
fn type_at(ir: &Module, op: Op, vector: Value, position: &[i64]) -> Result<tenure_ir::Type> {
    ir.verify_mixed_list(op, "dynamic_position", "static_position")?;
    let dims = get_dims(ir, vector);
    ensure!(ir, op, position.len() <= dims.len(), "has more indices than the vector has dimensions");
    for (&index, dim) in position.iter().zip(&dims) {
        let is_in_bounds = index == DYNAMIC || (POISON..dim.size).contains(&index);
        ensure!(ir, op, is_in_bounds, "has the index {index} in a dimension of size {}", dim.size);
    }
    Ok(vector_or_scalar(ir.ctx(), &dims[position.len()..], ir.element_type(vector)))
}

fn verify_extract(ir: &Module, op: Op) -> Result {
    let extract = ExtractOp(op);
    let ctx = ir.ctx();
    let expected = type_at(ir, op, extract.source(ir), extract.static_position(ir))?;
    // An element and a vector of one element are interchangeable.
    let found = ir.ty(extract.result(ir));
    let wraps = |row, element| row == vector_of(ctx, &[Dim::UNIT], element);
    if found != expected && (wraps(found, expected) || wraps(expected, found)) {
        return Ok(());
    }
    ir.verify_inferred_type(op, extract.result(ir), expected)
}

fn infer_elements(parser: &mut OpParser, parsed: &mut ParsedOp) -> Result {
    let ctx = parser.ctx();
    let source = parsed.operand_types(0)[0];
    let count = source.element_count(ctx).filter(|&count| count <= MAX_ELEMENTS);
    let count = count
        .ok_or_else(|| parsed.error(format_args!("requires a vector of at most {MAX_ELEMENTS} elements")))?;
    parsed.result_types(0).resize(count as usize, source.element_or_self(ctx));
    Ok(())
}

fn verify_element_count(ir: &Module, op: Op, vector: Value, elements: &[Value]) -> Result {
    let ty = ir.ty(vector);
    let count = elements.len();
    let is_valid = ty.element_count(ir.ctx()) == Some(count as i64);
    ensure!(ir, op, is_valid, "has {count} elements for a {}", ty.display(ir.ctx()));
    Ok(())
}

fn verify_scalable_part(ir: &Module, op: Op, part: Value, position: i64) -> Result {
    let aligned = position.checked_rem(ir.shape(part)[0]) == Some(0);
    ensure!(ir, op, aligned, "requires a position that is a multiple of the part's length");
    ir.verify_same_elements(op, ir.operand(op, 0), ir.result(op, 0))
}

/// Verifies that a slice with the sizes `part` at `offsets` is in bounds of `whole`.
fn verify_slice_bounds(
    ir: &Module,
    op: Op,
    whole: &[Dim],
    part: &[Dim],
    offsets: &[i64],
    strides: &[i64],
) -> Result {
    ensure!(ir, op, strides.iter().all(|&stride| stride == 1), "requires strides of 1");
    for (index, ((whole, part), &offset)) in whole.iter().zip(part).zip(offsets).enumerate() {
        let is_in_bounds = offset >= 0 && part.size > 0 && offset <= whole.size - part.size;
        ensure!(ir, op, is_in_bounds, "is out of bounds in dimension {index}");
    }
    Ok(())
}

fn verify_extract_slice(ir: &Module, op: Op) -> Result {
    let slice = ExtractStridedSliceOp(op);
    let offsets = slice.offsets(ir);
    let sizes = slice.sizes(ir);
    let strides = slice.strides(ir);
    let whole = get_dims(ir, slice.source(ir));
    let is_valid = offsets.len() == sizes.len() && sizes.len() == strides.len() && sizes.len() <= whole.len();
    ensure!(ir, op, is_valid, "requires as many offsets, sizes and strides, at most one for each dimension");
    let mut part = whole.clone();
    for (dim, size) in part.iter_mut().zip(sizes) {
        ensure!(ir, op, !dim.scalable || dim.size == size, "must take a scalable dimension whole");
        dim.size = size;
    }
    verify_slice_bounds(ir, op, &whole, &part, &offsets, &strides)?;
    ir.verify_inferred_type(
        op,
        slice.result(ir),
        vector_of(ir.ctx(), &part, ir.element_type(slice.source(ir))),
    )
}

fn verify_insert_slice(ir: &Module, op: Op) -> Result {
    let slice = InsertStridedSliceOp(op);
    let offsets = slice.offsets(ir);
    let strides = slice.strides(ir);
    let mut part = get_dims(ir, slice.value_to_store(ir));
    let whole = get_dims(ir, slice.dest(ir));
    let is_valid = offsets.len() == whole.len() && strides.len() == part.len() && part.len() <= whole.len();
    ensure!(
        ir,
        op,
        is_valid,
        "requires an offset for each dimension of 'dest' and a stride for each of the value"
    );
    let is_compatible = |(part, whole): (&Dim, &Dim)| part == whole || !(part.scalable || whole.scalable);
    ensure!(
        ir,
        op,
        part.iter().rev().zip(whole.iter().rev()).all(is_compatible),
        "must replace a scalable dimension whole"
    );
    part.splice(0..0, std::iter::repeat_n(Dim::UNIT, whole.len() - part.len()));
    verify_slice_bounds(ir, op, &whole, &part, &offsets, &strides)?;
    ir.verify_same_elements(op, slice.value_to_store(ir), slice.dest(ir))
}
