//! Vector transfers, gathers and scatters on tensors.

use crate::{Dim, Name, ShapedType, ShapedValue, Writer, define, join, join_with};

/// Reads a vector from one tensor, and writes it to another after other statements.
pub(super) fn write_transfer(w: &mut Writer) -> Option<()> {
    let source = w.find_tensor(|ty| ty.rank() > 0)?;
    let element = source.ty.element;
    let vector_type = if w.one_in(2) {
        let length = w.choose_between(1, source.ty.dims().last()?.size);
        ShapedType::new(element, [Dim::fixed(length)]).to_vector()
    } else {
        source.ty.to_vector()
    };
    let padding = w.choose_scalar(element);
    let (indices, suffix) = choose_transfer_operands(w, source.ty, vector_type);
    let mut vector = define!(
        w,
        "vector.transfer_read {source}[{}], {padding}{suffix} : {}, {vector_type}",
        join(&indices),
        source.ty
    );
    if w.one_in(2) {
        let op = w.choose_binary_op(element);
        vector = define!(w, "{op} {vector}, {vector} : {vector_type}");
    }
    w.write_statements(0..=1);

    if w.one_in(3) {
        write_whole_tensor(w, vector, vector_type);
        return Some(());
    }
    let destination = w.find_tensor(|ty| ty.element == element && ty.rank() >= vector_type.rank())?;
    let ty = destination.ty;
    let (indices, suffix) = choose_transfer_operands(w, ty, vector_type);
    let name = define!(
        w,
        "vector.transfer_write {vector}, {destination}[{}]{suffix} : {vector_type}, {ty}",
        join(&indices)
    );
    w.offer_result(name, ty);
    Some(())
}

/// Writes `vector` to a tensor of the same shape, and offers the result.
fn write_whole_tensor(w: &mut Writer, vector: Name, vector_type: ShapedType) {
    let ty = vector_type.to_tensor();
    let destination = w.choose_destination(ty);
    let origin = join(vec![w.get_constant(0); ty.rank()]);
    let name = define!(w, "vector.transfer_write {vector}, {destination}[{origin}] : {vector_type}, {ty}");
    w.offer_result(name, ty);
}

/// Returns the indices of a transfer, and the text of its mask and attributes. The transfer may be out of bounds.
fn choose_transfer_operands(w: &mut Writer, ty: ShapedType, vector_type: ShapedType) -> (Vec<Name>, String) {
    let vector_rank = vector_type.rank();
    let permutation: Vec<usize> = if w.one_in(4) {
        (0..vector_rank).rev().collect()
    } else {
        (ty.rank() - vector_rank..ty.rank()).collect()
    };
    let mut indices = Vec::new();
    let mut in_bounds = vec![false; vector_rank];
    for (axis, dim) in ty.dims().iter().enumerate() {
        let mut max_index = dim.size - 1;
        if let Some(vector_axis) = permutation.iter().position(|&permuted| permuted == axis)
            && !w.one_in(4)
            && let Some(max_start) = dim.size.checked_sub(vector_type.dims()[vector_axis].size)
        {
            max_index = max_start;
            in_bounds[vector_axis] = true;
        }
        indices.push(w.choose_index(max_index));
    }
    let mut mask = String::new();
    if vector_rank == 1 && w.one_in(4) {
        mask = format!(", {}", create_mask(w, vector_type.element_count()));
    }
    let dims = join_with(0..ty.rank(), |axis, f| write!(f, "d{axis}"));
    let results = join_with(&permutation, |axis, f| write!(f, "d{axis}"));
    let in_bounds = join(&in_bounds);
    (
        indices,
        format!(
            "{mask} {{in_bounds = [{in_bounds}], permutation_map = affine_map<({dims}) -> ({results})>}}"
        ),
    )
}

fn create_mask(w: &mut Writer, lane_count: usize) -> Name {
    let enabled_count = if w.one_in(2) { w.choose_index(lane_count) } else { w.get_constant(lane_count) };
    define!(w, "vector.create_mask {enabled_count} : vector<{lane_count}xi1>")
}

/// The operands of a gather or a scatter. The indices are linear, so the base needs a contiguous buffer.
struct IndexedAccess {
    base: ShapedValue,
    vector_type: ShapedType,
    /// The operands and their types, as in `%base[%c0] [%indices], %mask, %vector : types`.
    text: String,
}

impl IndexedAccess {
    fn choose(w: &mut Writer) -> Option<Self> {
        const LANE_COUNT: usize = 2;
        let base = w.find_tensor(|ty| ty.rank() > 0 && ty.element_count() >= LANE_COUNT)?;
        let last_index = base.ty.element_count() - 1;
        let other_index = w.choose_below(last_index);
        let indices =
            define!(w, "arith.constant dense<[{last_index}, {other_index}]> : vector<{LANE_COUNT}xindex>");
        let mask = create_mask(w, LANE_COUNT);
        let element = base.ty.element;
        let vector_type = ShapedType::new(element, [Dim::fixed(LANE_COUNT)]).to_vector();
        let scalar = w.choose_scalar(element);
        let vector = define!(w, "vector.broadcast {scalar} : {element} to {vector_type}");
        let origin = join(vec![w.get_constant(0); base.ty.rank()]);
        let types =
            format!("{}, vector<{LANE_COUNT}xindex>, vector<{LANE_COUNT}xi1>, {vector_type}", base.ty);
        Some(Self {
            base,
            vector_type,
            text: format!("{base}[{origin}] [{indices}], {mask}, {vector} : {types}"),
        })
    }
}

pub(super) fn write_gather(w: &mut Writer) -> Option<()> {
    let IndexedAccess { vector_type, text, .. } = IndexedAccess::choose(w)?;
    let vector = define!(w, "vector.gather {text} into {vector_type}");
    write_whole_tensor(w, vector, vector_type);
    Some(())
}

pub(super) fn write_scatter(w: &mut Writer) -> Option<()> {
    let IndexedAccess { base, text, .. } = IndexedAccess::choose(w)?;
    let name = define!(w, "vector.scatter {text} -> {}", base.ty);
    w.offer_result(name, base.ty);
    Some(())
}
