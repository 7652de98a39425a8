//! Accesses to subsets that are not slices of a known size.

use crate::{Dim, Name, ShapedType, Writer, define, emit, join};

/// Updates a slice of a rank-1 tensor whose size may vary between iterations and may be zero.
///
/// Other statements could not stay within the bounds of such a slice, so only the updated tensor is offered.
pub(super) fn write_varying_slice(w: &mut Writer) -> Option<()> {
    if !w.dynamic_shapes {
        return None;
    }
    let source = w.find_tensor(|ty| ty.rank() == 1)?;
    let ty = source.ty;
    let element = ty.element;
    let slice_type = ty.with_dim(0, Dim { size: 0, dynamic: true });
    let offset = w.choose_below(ty.element_count().min(2));
    let size = w.choose_index(ty.element_count() - offset);
    let mut last = define!(w, "tensor.extract_slice {source}[0] [{size}] [1] : {ty} to {slice_type}");
    let mut slices = vec![last];
    for _ in 0..w.choose_between(1, 4) {
        let other = w.choose_from(&slices);
        let destination = match w.choose_below(3) {
            0 => w.choose_from(&slices),
            1 => define!(w, "tensor.empty({size}) : {slice_type}"),
            _ => {
                let axis = w.get_constant(0);
                let size = define!(w, "tensor.dim {last}, {axis} : {slice_type}");
                define!(w, "tensor.empty({size}) : {slice_type}")
            }
        };
        let outputs = format!("outs({destination} : {slice_type}) -> {slice_type}");
        last = if w.one_in(4) {
            let value = w.choose_scalar(element);
            define!(w, "linalg.fill ins({value} : {element}) {outputs}")
        } else {
            define!(w, "linalg.add ins({last}, {other} : {slice_type}, {slice_type}) {outputs}")
        };
        slices.push(last);
    }
    let destination = w.tensor_of(ty);
    let name = define!(
        w,
        "tensor.insert_slice {last} into {destination}[{offset}] [{size}] [1] : {slice_type} into {ty}"
    );
    w.offer_result(name, ty);
    Some(())
}

/// Writes a generic op that does not read its destination, but overwrites only some of its elements.
pub(super) fn write_partial_generic(w: &mut Writer) -> Option<()> {
    let destination = w.find_tensor(|ty| matches!(ty.rank(), 1 | 2))?;
    let ty = destination.ty;
    let element = ty.element;
    let size = ty.dims()[0].size;
    let (trip_count, output_indices) = match (ty.rank(), w.one_in(2)) {
        (1, true) if size > 1 => (size - 1, "d0 + 1"),
        (1, _) => (size.div_ceil(2), "d0 * 2"),
        (_, true) if size == ty.dims()[1].size => (size, "d0, d0"),
        _ => (size, "d0, 0"),
    };
    let input = w.tensor_of(ShapedType::new(element, [Dim::fixed(trip_count)]));
    let maps = format!("affine_map<(d0) -> (d0)>, affine_map<(d0) -> ({output_indices})>");
    let operands = format!("ins({input} : {}) outs({destination} : {ty})", input.ty);
    let [new_value, old_value] = std::array::from_fn(|_| w.create_name());
    let name = define!(
        w,
        "linalg.generic {{indexing_maps = [{maps}], iterator_types = [\"parallel\"]}} {operands} {{"
    );
    emit!(w, "^bb0({new_value}: {element}, {old_value}: {element}):");
    emit!(w, "  linalg.yield {new_value} : {element}");
    emit!(w, "}} -> {ty}");
    w.offer_result(name, ty);
    Some(())
}

/// Packs a tensor into tiles of two elements, and sometimes unpacks a tensor of that type after other statements.
pub(super) fn write_pack(w: &mut Writer) -> Option<()> {
    let source = w.find_tensor(|ty| matches!(ty.rank(), 1 | 2) && ty.is_static())?;
    let ty = source.ty;
    let axis = w.choose_below(ty.rank());
    let size = ty.dims()[axis].size;
    let mut outer_dims = ty.with_dim(axis, Dim::fixed(size.div_ceil(2))).dims().to_vec();
    let mut tiling = format!("inner_dims_pos = [{axis}] inner_tiles = [2]");
    if ty.rank() == 2 && w.one_in(2) {
        outer_dims.reverse();
        tiling.insert_str(0, "outer_dims_perm = [1, 0] ");
    }
    let packed_type = ShapedType::new(ty.element, outer_dims.into_iter().chain([Dim::fixed(2)]));
    let mut padding = String::new();
    if !size.is_multiple_of(2) {
        padding = format!(" padding_value({} : {})", w.choose_scalar(ty.element), ty.element);
    }
    let destination = w.choose_destination(packed_type);
    let name =
        define!(w, "linalg.pack {source}{padding} {tiling} into {destination} : {ty} -> {packed_type}");
    w.offer_result(name, packed_type);
    if w.one_in(2) {
        w.write_statements(0..=1);
        let packed = w.tensor_of(packed_type);
        let destination = w.choose_destination(ty);
        let name = define!(w, "linalg.unpack {packed} {tiling} into {destination} : {packed_type} -> {ty}");
        w.offer_result(name, ty);
    }
    Some(())
}

/// Gathers two rows with `tensor.gather`, and sometimes scatters two rows after other statements.
pub(super) fn write_gather_scatter(w: &mut Writer) -> Option<()> {
    const INDEX_TYPE: &str = "tensor<2x1xindex>";
    let source = w.find_tensor(|ty| ty.is_static() && ty.dims().first().is_some_and(|dim| dim.size > 1))?;
    let ty = source.ty;
    let rows_type = ty.with_dim(0, Dim::fixed(2));
    let last_row = ty.dims()[0].size - 1;
    let mut rows: [Name; 2] = [w.choose_index(last_row - 1), w.choose_exact_index(last_row)];
    rows.rotate_left(w.choose_below(2));
    let indices = define!(w, "tensor.from_elements {} : {INDEX_TYPE}", join(rows));
    let name = define!(
        w,
        "tensor.gather {source}[{indices}] gather_dims([0]) : ({ty}, {INDEX_TYPE}) -> {rows_type}"
    );
    w.offer_result(name, rows_type);
    if w.one_in(2) {
        w.write_statements(0..=1);
        let updates = w.tensor_of(rows_type);
        let destination = w.tensor_of(ty);
        let types = format!("({rows_type}, {ty}, {INDEX_TYPE}) -> {ty}");
        let name = define!(
            w,
            "tensor.scatter {updates} into {destination}[{indices}] scatter_dims([0]) unique : {types}"
        );
        w.offer_result(name, ty);
    }
    Some(())
}
