//! Parallel loops, and reductions over loops.

use super::regions::choose_trip_count;
use super::sources::create_empty;
use super::tiling::EvenTiling;
use super::updates::read_element;
use crate::values::Mixed;
use crate::{
    Element, Name, Writer, define, emit, format_arguments, format_assignments, format_typed, format_types,
    join,
};

pub(super) fn write_forall(w: &mut Writer) -> Option<()> {
    write_tiled_forall(w, false)
}

/// In Tenure, an iteration may read the initial elements of other tiles. In MLIR that is a data race.
pub(super) fn write_forall_with_shared_reads(w: &mut Writer) -> Option<()> {
    write_tiled_forall(w, true)
}

fn write_tiled_forall(w: &mut Writer, offers_shared_outputs: bool) -> Option<()> {
    let (first_init, tiling) = EvenTiling::choose(w)?;
    let ty = first_init.ty;
    let mut inits = vec![first_init];
    if w.one_in(4) {
        inits.push(w.choose_destination(ty));
    }
    let results = w.declare_initialized_like(&inits);
    let shared_outputs = w.declare_like(&inits);
    let index = w.create_name();
    // A tile that no iteration writes keeps its initial contents.
    let skips_last_tile = inits.iter().all(|init| init.is_initialized) && w.one_in(5);
    let trip_count = tiling.tile_count - usize::from(skips_last_tile);
    let trip_count = if w.dynamic_shapes { w.choose_mixed(trip_count) } else { Mixed::Static(trip_count) };
    emit!(
        w,
        "{} = scf.forall ({index}) in ({trip_count}) shared_outs({}) -> ({}) {{",
        join(&results),
        format_assignments(&shared_outputs, &inits),
        format_types(&inits),
    );
    w.with_parallel_region(|w| {
        let offset = match tiling.tile_size {
            1 => index,
            size => define!(w, "affine.apply affine_map<(d0) -> (d0 * {size})>({index})"),
        };
        w.offer_index(offset, (tiling.tile_count - 1) * tiling.tile_size);
        let slice = tiling.create_slice(w, ty, offset);
        let mut tiles = Vec::new();
        for &output in &shared_outputs {
            if offers_shared_outputs {
                w.offer(output);
            }
            let source = if w.one_in(4) { w.tensor_of(ty) } else { output };
            tiles.push(slice.compute_update(w, source));
        }
        emit!(w, "scf.forall.in_parallel {{");
        for (tile, output) in tiles.iter().zip(&shared_outputs) {
            emit!(w, "  tensor.parallel_insert_slice {tile} into {output}{slice} : {} into {ty}", tile.ty);
        }
        emit!(w, "}}");
    });
    emit!(w, "}}");
    w.offer_all(&results);
    Some(())
}

/// Writes the first line of an `scf.parallel` with one `init` of type `ty`. Returns the result.
fn start_parallel_loop(
    w: &mut Writer,
    index: Name,
    trip_count: usize,
    init: Name,
    ty: &dyn std::fmt::Display,
) -> Name {
    let lower = w.get_constant(0);
    let upper = if w.dynamic_shapes { w.choose_exact_index(trip_count) } else { w.get_constant(trip_count) };
    let step = w.get_constant(1);
    define!(w, "scf.parallel ({index}) = ({lower}) to ({upper}) step ({step}) init ({init}) -> {ty} {{")
}

/// Writes a sequential or parallel loop that reduces scalars. No tensor leaves it.
pub(super) fn write_scalar_reduction(w: &mut Writer) -> Option<()> {
    let element = Element::Integer(64);
    let trip_count = choose_trip_count(w);
    let [index, accumulator] = std::array::from_fn(|_| w.create_name());
    let init = w.choose_scalar(element);
    let compute_term = |w: &mut Writer| {
        w.offer_index(index, trip_count.saturating_sub(1));
        w.write_statements(1..=3);
        read_element(w, element)
    };
    let result;
    if w.one_in(2) {
        w.record_construct("scf.parallel");
        result = start_parallel_loop(w, index, trip_count, init, &element);
        w.with_parallel_region(|w| {
            let term = compute_term(w);
            let operand = w.create_name();
            emit!(w, "scf.reduce({term} : i64) {{");
            emit!(w, "^bb0({accumulator}: i64, {operand}: i64):");
            let sum = define!(w, "arith.addi {accumulator}, {operand} : i64");
            emit!(w, "scf.reduce.return {sum} : i64 }}");
        });
    } else {
        let lower = w.get_constant(0);
        let upper = w.choose_exact_index(trip_count);
        let step = w.get_constant(1);
        result = define!(
            w,
            "scf.for {index} = {lower} to {upper} step {step} iter_args({accumulator} = {init}) -> i64 {{"
        );
        w.with_region(|w| {
            let term = compute_term(w);
            let sum = w.combine_scalars(accumulator, term, element);
            emit!(w, "scf.yield {sum} : i64");
        });
    }
    emit!(w, "}}");
    w.offer_scalar(result, element);
    Some(())
}

/// Writes an `scf.parallel` that sums tensors, into either operand of the reduction or into a new tensor.
pub(super) fn write_tensor_reduction(w: &mut Writer) -> Option<()> {
    let init = w.tensor();
    let ty = init.ty;
    let trip_count = choose_trip_count(w);
    let index = w.create_name();
    let result = start_parallel_loop(w, index, trip_count, init.name, &ty);
    w.with_parallel_region(|w| {
        w.offer_index(index, trip_count.saturating_sub(1));
        w.write_statements(0..=2);
        let term = w.tensor_of(ty);
        let operands = [w.declare_value(ty), w.declare_value(ty)];
        emit!(w, "scf.reduce({term} : {ty}) {{");
        emit!(w, "^bb0({}):", format_arguments(&operands));
        w.with_region(|w| {
            let destination = if w.one_in(3) { create_empty(w, ty) } else { w.choose_from(&operands) };
            let sum =
                define!(w, "linalg.add ins({}) outs({destination} : {ty}) -> {ty}", format_typed(&operands));
            emit!(w, "scf.reduce.return {sum} : {ty}");
        });
        emit!(w, "}}");
    });
    emit!(w, "}}");
    w.offer_result(result, ty);
    Some(())
}
