//! Selects and sequential structured control flow.

use super::MAX_ELEMENTS;
use super::slices::Slice;
use crate::{
    Dim, Name, ShapedValue, Writer, define, emit, format_arguments, format_assignments, format_typed,
    format_types, join,
};

/// Writes some statements, and then chooses a value for each of `templates`, most likely a recent one.
pub(super) fn compute_values(w: &mut Writer, templates: &[ShapedValue]) -> Vec<ShapedValue> {
    w.write_statements(0..=3);
    w.choose_like(templates)
}

/// Writes some statements and an `scf.yield` of values like `templates`.
pub(super) fn write_yield(w: &mut Writer, templates: &[ShapedValue]) {
    let yielded = compute_values(w, templates);
    emit!(w, "scf.yield {}", format_typed(&yielded));
}

/// Declares results with the types of values in scope.
pub(super) fn declare_results(w: &mut Writer) -> Vec<ShapedValue> {
    let templates = w.choose_values(2);
    w.declare_like(&templates)
}

pub(super) fn choose_trip_count(w: &mut Writer) -> usize {
    let trip_count = w.choose_from(&[2, 1, 2, 3, 0]);
    if trip_count == 0 {
        w.record_construct("zero-trip loop");
    }
    trip_count
}

pub(super) fn write_select(w: &mut Writer) -> Option<()> {
    let first = *w.choose_values(1).last()?;
    let second = w.choose_like(&[first])[0];
    let condition = w.choose_condition();
    let name = define!(w, "arith.select {condition}, {first}, {second} : {}", first.ty);
    w.offer_result(name, first.ty);
    Some(())
}

/// Writes an `scf.if`. `write_region` writes each region with its terminator; its flag is true for the first.
pub(super) fn write_if_else(
    w: &mut Writer,
    condition: Name,
    results: &[ShapedValue],
    mut write_region: impl FnMut(&mut Writer, bool),
) {
    emit!(w, "{} = scf.if {condition} -> ({}) {{", join(results), format_types(results));
    w.with_region(|w| write_region(w, true));
    emit!(w, "}} else {{");
    w.with_region(|w| write_region(w, false));
    emit!(w, "}}");
}

pub(super) fn write_if(w: &mut Writer) -> Option<()> {
    let results = declare_results(w);
    let condition = w.choose_condition();
    write_if_else(w, condition, &results, |w, _| write_yield(w, &results));
    w.offer_all(&results);
    Some(())
}

pub(super) fn write_index_switch(w: &mut Writer) -> Option<()> {
    let results = declare_results(w);
    let selector = w.choose_index(2);
    emit!(w, "{} = scf.index_switch {selector} -> {}", join(&results), format_types(&results));
    for label in ["case 0", "case 1", "default"] {
        emit!(w, "{label} {{");
        w.with_region(|w| write_yield(w, &results));
        emit!(w, "}}");
    }
    w.offer_all(&results);
    Some(())
}

pub(super) fn write_execute_region(w: &mut Writer) -> Option<()> {
    let results = declare_results(w);
    emit!(w, "{} = scf.execute_region -> ({}) {{", join(&results), format_types(&results));
    w.with_region(|w| {
        w.body.is_single_block = false;
        write_yield(w, &results);
    });
    emit!(w, "}}");
    w.offer_all(&results);
    Some(())
}

/// Writes an `scf.for` from zero, and returns its results.
///
/// `write_body` receives the induction variable and the loop-carried values, and returns the values to yield.
pub(super) fn write_for_loop(
    w: &mut Writer,
    trip_count: usize,
    step: usize,
    inits: &[ShapedValue],
    write_body: impl FnOnce(&mut Writer, Name, &[ShapedValue]) -> Vec<ShapedValue>,
) -> Vec<ShapedValue> {
    let results = w.declare_like(inits);
    let carried = w.declare_like(inits);
    let index = w.create_name();
    let lower = w.get_constant(0);
    let upper = w.choose_exact_index(trip_count * step);
    let step_value = w.get_constant(step);
    emit!(
        w,
        "{} = scf.for {index} = {lower} to {upper} step {step_value} iter_args({}) -> ({}) {{",
        join(&results),
        format_assignments(&carried, inits),
        format_types(inits),
    );
    w.with_region(|w| {
        w.offer_index(index, trip_count.saturating_sub(1) * step);
        let yielded = write_body(w, index, &carried);
        emit!(w, "scf.yield {}", format_typed(&yielded));
    });
    emit!(w, "}}");
    results
}

pub(super) fn write_for(w: &mut Writer) -> Option<()> {
    let inits = w.choose_values(3);
    let trip_count = choose_trip_count(w);
    let results = write_for_loop(w, trip_count, 1, &inits, |w, _, carried| {
        w.offer_all(carried);
        compute_values(w, carried)
    });
    w.offer_all(&results);
    Some(())
}

pub(super) fn write_affine_for(w: &mut Writer) -> Option<()> {
    let inits = w.choose_values(2);
    let trip_count = choose_trip_count(w);
    let results = w.declare_like(&inits);
    let carried = w.declare_like(&inits);
    let index = w.create_name();
    emit!(
        w,
        "{} = affine.for {index} = 0 to {trip_count} iter_args({}) -> ({}) {{",
        join(&results),
        format_assignments(&carried, &inits),
        format_types(&inits),
    );
    w.with_region(|w| {
        w.offer_index(index, trip_count.saturating_sub(1));
        w.offer_all(&carried);
        let yielded = compute_values(w, &carried);
        emit!(w, "affine.yield {}", format_typed(&yielded));
    });
    emit!(w, "}}");
    w.offer_all(&results);
    Some(())
}

pub(super) fn write_while(w: &mut Writer) -> Option<()> {
    let inits = w.choose_values(2);
    let trip_count = choose_trip_count(w);
    let result_templates = if w.one_in(3) { w.choose_values(2) } else { inits.clone() };
    let before_arguments = w.declare_like(&inits);
    let after_arguments = w.declare_like(&result_templates);
    let results = w.declare_like(&result_templates);
    let [final_counter, before_counter, after_counter] = std::array::from_fn(|_| w.create_name());
    let zero = w.get_constant(0);
    let one = w.get_constant(1);
    let limit = w.choose_exact_index(trip_count);
    emit!(
        w,
        "{final_counter}, {} = scf.while ({before_counter} = {zero}, {}) : (index, {}) -> (index, {}) {{",
        join(&results),
        format_assignments(&before_arguments, &inits),
        format_types(&inits),
        format_types(&results),
    );
    w.with_region(|w| {
        w.offer_index(before_counter, trip_count);
        w.offer_all(&before_arguments);
        w.write_statements(0..=1);
        let operands = w.choose_like(&after_arguments);
        let condition = define!(w, "arith.cmpi ult, {before_counter}, {limit} : index");
        emit!(
            w,
            "scf.condition({condition}) {before_counter}, {} : index, {}",
            join(&operands),
            format_types(&operands)
        );
    });
    emit!(w, "}} do {{");
    emit!(w, "^bb0({after_counter}: index, {}):", format_arguments(&after_arguments));
    w.with_region(|w| {
        w.offer_index(after_counter, trip_count.saturating_sub(1));
        w.offer_all(&after_arguments);
        let operands = compute_values(w, &before_arguments);
        let next_counter = define!(w, "arith.addi {after_counter}, {one} : index");
        emit!(w, "scf.yield {next_counter}, {} : index, {}", join(&operands), format_types(&operands));
    });
    emit!(w, "}}");
    w.offer_all(&results);
    Some(())
}

/// Writes a loop whose loop-carried tensor grows in each iteration.
pub(super) fn write_growing_loop(w: &mut Writer) -> Option<()> {
    if !w.dynamic_shapes {
        return None;
    }
    let start = w.find_tensor(|ty| ty.rank() == 1 && 4 * ty.element_count() <= MAX_ELEMENTS)?;
    let trip_count = choose_trip_count(w);
    let with_size = |size| start.ty.with_dim(0, Dim { size, dynamic: true });
    let init = w.cast_value(start, with_size(start.ty.element_count()));
    let results = write_for_loop(w, trip_count, 1, &[init], |w, _, carried| {
        // Only the prefix that exists in every iteration is offered.
        Slice::at_origin(w, init.ty, start.ty).write_extract(w, carried[0]);
        let mut inputs = [carried[0], compute_values(w, &[start])[0]];
        inputs.rotate_left(w.choose_below(2));
        let name =
            define!(w, "tensor.concat dim(0) {} : ({}) -> {}", join(&inputs), format_types(&inputs), init.ty);
        vec![ShapedValue { name, ..init }]
    });
    w.offer_result(results[0].name, with_size(start.ty.element_count() * (trip_count + 1)));
    Some(())
}
