//! Statements with many short-lived tensors, which test reuse, hoisting and tiling.

use super::regions::{choose_trip_count, write_for_loop, write_if_else};
use super::shapes::{write_concat, write_pad};
use super::sources::create_empty;
use super::structured::{write_generic_into, write_transpose};
use super::updates::fill_tensor;
use crate::{Dim, Element, Name, ShapedType, ShapedValue, Writer, define, emit, format_typed, join};

/// Writes ops that each compute into a new tensor, as in an exported model.
pub(super) fn write_layers(w: &mut Writer) -> Option<()> {
    for _ in 0..w.choose_between(2, 4) {
        // A layer that does not apply is skipped.
        match w.choose_below(8) {
            0 => write_pad(w),
            1 => write_concat(w),
            2 => write_transpose(w),
            _ => write_generic_layer(w),
        };
    }
    Some(())
}

fn write_generic_layer(w: &mut Writer) -> Option<()> {
    let input = w.tensor();
    let element = w.choose_element();
    let destination = create_empty(w, input.ty.with_element(element));
    write_generic_into(w, Some(input), destination);
    Some(())
}

pub(super) fn write_chain(w: &mut Writer) -> Option<()> {
    let input = w.tensor();
    let result = compute_chain(w, input);
    w.offer(result);
    Some(())
}

/// Writes a loop whose body is a chain of temporaries, or a branch between two such chains.
pub(super) fn write_loop_with_temporaries(w: &mut Writer) -> Option<()> {
    let init = w.tensor();
    let trip_count = choose_trip_count(w);
    let results = write_for_loop(w, trip_count, 1, &[init], |w, _, carried| {
        if !w.one_in(3) {
            return vec![compute_chain(w, carried[0])];
        }
        let results = w.declare_like(carried);
        let condition = w.choose_condition();
        write_if_else(w, condition, &results, |w, _| {
            let yielded = compute_chain(w, carried[0]);
            emit!(w, "scf.yield {}", format_typed(&[yielded]));
        });
        results
    });
    w.offer_all(&results);
    Some(())
}

/// Computes a tensor of the type of `input` through temporaries that no other statement uses.
fn compute_chain(w: &mut Writer, input: ShapedValue) -> ShapedValue {
    w.with_scope(|w| {
        let mut chain = vec![input];
        let mut last = input;
        for _ in 0..w.choose_between(2, 5) {
            let rank = last.ty.rank();
            last = match w.choose_below(6) {
                0 | 1 if rank < ShapedType::MAX_RANK => broadcast_and_reduce(w, last),
                2 if rank == 2 => multiply_by_transposed_weight(w, last),
                3 if rank == 1 && last.ty.is_static() => convolve_padded(w, last),
                _ => {
                    let residual = w.choose_from(&chain);
                    add_into_empty(w, last, residual)
                }
            };
            chain.push(last);
        }
        last
    })
}

fn add_into_empty(w: &mut Writer, lhs: ShapedValue, rhs: ShapedValue) -> ShapedValue {
    let ty = lhs.ty;
    let empty = create_empty(w, ty);
    let op = w.choose_from(&["add", "sub"]);
    ShapedValue::new(
        define!(w, "linalg.{op} ins({}) outs({empty} : {ty}) -> {ty}", format_typed(&[lhs, rhs])),
        ty,
    )
}

fn create_filled(w: &mut Writer, ty: ShapedType) -> ShapedValue {
    let empty = create_empty(w, ty);
    fill_tensor(w, empty)
}

/// Goes through temporaries that are several times as large as `input`.
fn broadcast_and_reduce(w: &mut Writer, input: ShapedValue) -> ShapedValue {
    let ty = input.ty;
    let axis = w.choose_between(0, ty.rank());
    let mut dims = ty.dims().to_vec();
    dims.insert(axis, Dim::fixed(w.choose_between(2, 5)));
    let wide_type = ShapedType::new(ty.element, dims);
    let empty = create_empty(w, wide_type);
    let name =
        define!(w, "linalg.broadcast ins({input} : {ty}) outs({empty} : {wide_type}) dimensions = [{axis}]");
    let mut wide = ShapedValue::new(name, wide_type);
    if w.one_in(2) {
        wide = add_into_empty(w, wide, wide);
    }
    let init = create_filled(w, ty);
    let op = w.choose_binary_op(ty.element);
    let name = define!(
        w,
        "linalg.reduce {{ {op} }} ins({wide} : {wide_type}) outs({init} : {ty}) dimensions = [{axis}]"
    );
    ShapedValue::new(name, ty)
}

fn multiply_by_transposed_weight(w: &mut Writer, input: ShapedValue) -> ShapedValue {
    let ty = input.ty;
    let weight_type = ty.with_dim(0, ty.dims()[1]);
    let weight = w.tensor_of(weight_type);
    let empty = create_empty(w, weight_type);
    let transposed = define!(
        w,
        "linalg.transpose ins({weight} : {weight_type}) outs({empty} : {weight_type}) permutation = [1, 0]"
    );
    let init = create_filled(w, ty);
    let name = define!(
        w,
        "linalg.matmul ins({input}, {transposed} : {ty}, {weight_type}) outs({init} : {ty}) -> {ty}"
    );
    ShapedValue::new(name, ty)
}

fn convolve_padded(w: &mut Writer, input: ShapedValue) -> ShapedValue {
    let ty = input.ty;
    let padded_type = ty.with_dim(0, Dim::fixed(ty.element_count() + 2));
    let filter = w.tensor_of(ty.with_dim(0, Dim::fixed(3)));
    let padding = w.choose_scalar(ty.element);
    let index = w.create_name();
    let padded = define!(w, "tensor.pad {input} low[1] high[1] {{");
    emit!(w, "^bb0({index}: index):");
    emit!(w, "  tensor.yield {padding} : {}", ty.element);
    emit!(w, "}} : {ty} to {padded_type}");
    let init = create_filled(w, ty);
    let name = define!(
        w,
        "linalg.conv_1d ins({padded}, {filter} : {padded_type}, {}) outs({init} : {ty}) -> {ty}",
        filter.ty
    );
    ShapedValue::new(name, ty)
}

/// Writes a temporary whose size is valid only if the enclosing loop or branch runs. It must not be hoisted.
pub(super) fn write_guarded_size(w: &mut Writer) -> Option<()> {
    if !w.dynamic_shapes {
        return None;
    }
    let element = w.common_type.element;
    let init = w.choose_scalar(element);
    let condition = w.choose_condition();
    let [zero, one, two] = [0, 1, 2].map(|value| w.get_constant(value));
    let count = define!(w, "arith.select {condition}, {two}, {zero} : index");
    // This cannot trap, but it is negative when `count` is zero.
    let last_index = define!(w, "arith.subi {count}, {one} : index");
    let write_body = |w: &mut Writer, value: Name| {
        let size = compute_guarded_size(w, count, last_index);
        let loaded = store_and_load_temporary(w, size, value, element);
        let sum = w.combine_scalars(loaded, value, element);
        emit!(w, "scf.yield {sum} : {element}");
    };
    let result;
    if w.one_in(3) {
        result = define!(w, "scf.if {condition} -> {element} {{");
        w.with_region(|w| write_body(w, init));
        emit!(w, "}} else {{");
        emit!(w, "  scf.yield {init} : {element}");
    } else {
        let [index, carried] = std::array::from_fn(|_| w.create_name());
        result = define!(
            w,
            "scf.for {index} = {zero} to {count} step {one} iter_args({carried} = {init}) -> {element} {{"
        );
        w.with_region(|w| write_body(w, carried));
    }
    emit!(w, "}}");
    w.offer_scalar(result, element);
    Some(())
}

/// Returns a size that is positive if `count` is 2. If `count` is 0, it is negative or its computation traps.
fn compute_guarded_size(w: &mut Writer, count: Name, last_index: Name) -> Name {
    match w.choose_below(4) {
        0 => last_index,
        1 => {
            let op = w.choose_from(&["divui", "divsi", "ceildivui"]);
            let dividend = w.get_constant(4);
            define!(w, "arith.{op} {dividend}, {count} : index")
        }
        2 => define!(w, "affine.apply affine_map<()[s0] -> (4 ceildiv s0)>()[{count}]"),
        _ => {
            let sizes = define!(w, "arith.constant dense<[2, 3]> : tensor<2xindex>");
            define!(w, "tensor.extract {sizes}[{last_index}] : tensor<2xindex>")
        }
    }
}

/// Fills a tensor or a buffer of `size` elements with `value`, and returns its first element.
fn store_and_load_temporary(w: &mut Writer, size: Name, value: Name, element: Element) -> Name {
    let ty = ShapedType::new(element, [Dim { size: 1, dynamic: true }]);
    let indices = [w.get_constant(0)];
    if w.one_in(3) {
        let ty = ty.to_memref();
        let op = w.choose_from(&["alloc", "alloca"]);
        let buffer = define!(w, "memref.{op}({size}) : {ty}");
        emit!(w, "linalg.fill ins({value} : {element}) outs({buffer} : {ty})");
        return define!(w, "memref.load {buffer}[{}] : {ty}", join(indices));
    }
    let empty = define!(w, "tensor.empty({size}) : {ty}");
    let filled = define!(w, "linalg.fill ins({value} : {element}) outs({empty} : {ty}) -> {ty}");
    define!(w, "tensor.extract {filled}[{}] : {ty}", join(indices))
}
