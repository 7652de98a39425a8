//! Structured ops of `linalg`, and elementwise arithmetic on tensors.

use std::fmt::{self, Display};
use std::iter::repeat_n;

use super::MAX_ELEMENTS;
use super::updates::{fill_tensor, read_element};
use crate::{
    Dim, Element, Name, ShapedType, ShapedValue, Writer, define, emit, format_typed, format_types, join,
    join_with,
};

/// The indexing map of an operand of a generic op. The iteration space is given as a type.
#[derive(Clone, Copy, PartialEq)]
enum IndexingMap {
    Identity,
    /// Reverses the order of the dimensions.
    Transposed,
    /// Reverses the first dimension.
    Reversed,
    /// Drops the first dimension.
    Broadcast,
}

impl IndexingMap {
    fn choose(w: &mut Writer, iteration_space: ShapedType) -> Self {
        if iteration_space.rank() == 0 || !w.one_in(4) {
            return Self::Identity;
        }
        match w.choose_from(&[Self::Transposed, Self::Reversed, Self::Broadcast]) {
            Self::Reversed if iteration_space.dims()[0].dynamic => Self::Identity,
            map => map,
        }
    }

    fn get_operand_type(self, iteration_space: ShapedType) -> ShapedType {
        let dims = iteration_space.dims().iter().copied();
        match self {
            Self::Identity | Self::Reversed => iteration_space,
            Self::Transposed => ShapedType::new(iteration_space.element, dims.rev()),
            Self::Broadcast => ShapedType::new(iteration_space.element, dims.skip(1)),
        }
    }

    fn format(self, iteration_space: ShapedType) -> impl Display {
        let rank = iteration_space.rank();
        let dims = join_with(0..rank, |axis, f| write!(f, "d{axis}"));
        let results = join_with(usize::from(self == Self::Broadcast)..rank, move |axis, f| match self {
            Self::Transposed => write!(f, "d{}", rank - 1 - axis),
            Self::Reversed if axis == 0 => write!(f, "{} - d0", iteration_space.dims()[0].size - 1),
            _ => write!(f, "d{axis}"),
        });
        fmt::from_fn(move |f| write!(f, "affine_map<({dims}) -> ({results})>"))
    }
}

pub(super) fn write_generic(w: &mut Writer) -> Option<()> {
    let input = w.tensor();
    let element = if w.one_in(3) { w.choose_element() } else { input.ty.element };
    let destination = w.choose_destination(input.ty.with_element(element));
    write_generic_into(w, Some(input), destination);
    Some(())
}

/// Computes and offers a new tensor of type `ty`.
pub(super) fn compute_tensor(w: &mut Writer, ty: ShapedType) -> ShapedValue {
    let destination = w.choose_destination(ty);
    overwrite_tensor(w, destination)
}

/// Writes every element of `destination`, and offers the result.
pub(super) fn overwrite_tensor(w: &mut Writer, destination: ShapedValue) -> ShapedValue {
    if w.one_in(2) { write_generic_into(w, None, destination) } else { fill_tensor(w, destination) }
}

/// Writes a parallel `linalg.generic` into `destination`. Offers its results, and returns the first.
pub(super) fn write_generic_into(
    w: &mut Writer,
    first_input: Option<ShapedValue>,
    destination: ShapedValue,
) -> ShapedValue {
    let iteration_space = destination.ty;
    let mut inputs = Vec::from_iter(first_input);
    let mut maps = vec![IndexingMap::Identity; inputs.len()];
    if inputs.is_empty() || w.one_in(2) {
        let map = IndexingMap::choose(w, iteration_space);
        let element = if w.one_in(4) { w.choose_element() } else { iteration_space.element };
        inputs.push(w.tensor_of(map.get_operand_type(iteration_space).with_element(element)));
        maps.push(map);
    }
    let mut outputs = vec![destination];
    maps.push(IndexingMap::Identity);
    if w.one_in(6) {
        w.record_construct("generic with two results");
        let map = w.choose_from(&[IndexingMap::Identity, IndexingMap::Identity, IndexingMap::Transposed]);
        outputs.push(w.choose_destination(map.get_operand_type(iteration_space)));
        maps.push(map);
    }
    let results = w.declare_initialized_like(&outputs);
    emit!(
        w,
        "{} = linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} ins({}) outs({}) {{",
        join(&results),
        join_with(&maps, |map, f| map.format(iteration_space).fmt(f)),
        join(repeat_n("\"parallel\"", iteration_space.rank())),
        format_typed(&inputs),
        format_typed(&outputs),
    );
    write_generic_body(w, iteration_space, &inputs, &outputs);
    emit!(w, "}} -> ({})", format_types(&results));
    w.offer_all(&results);
    results[0]
}

fn write_generic_body(
    w: &mut Writer,
    iteration_space: ShapedType,
    inputs: &[ShapedValue],
    outputs: &[ShapedValue],
) {
    let arguments: Vec<(Name, Element)> =
        inputs.iter().chain(outputs).map(|operand| (w.create_name(), operand.ty.element)).collect();
    emit!(w, "^bb0({}):", join_with(&arguments, |(name, element), f| write!(f, "{name}: {element}")));
    let (input_arguments, output_arguments) = arguments.split_at(inputs.len());
    let element = iteration_space.element;
    w.with_region(|w| {
        let (first_name, first_element) = input_arguments[0];
        let mut value = w.convert_scalar(first_name, first_element, element);
        for &(name, input_element) in &input_arguments[1..] {
            let term = w.convert_scalar(name, input_element, element);
            value = w.combine_scalars(value, term, element);
        }
        if iteration_space.rank() > 0 && w.one_in(8) {
            w.record_construct("generic that reads a tensor in its body");
            let index = define!(w, "linalg.index 0 : index");
            w.offer_index(index, iteration_space.dims()[0].size - 1);
            let term = read_element(w, element);
            value = w.combine_scalars(value, term, element);
        }
        let mut yielded = Vec::new();
        for (output, &(old_value, _)) in outputs.iter().zip(output_arguments) {
            let term =
                if output.is_initialized && w.one_in(2) { old_value } else { w.choose_scalar(element) };
            yielded.push(if w.one_in(10) {
                w.choose_from(&[value, term])
            } else {
                w.combine_scalars(value, term, element)
            });
        }
        emit!(w, "linalg.yield {} : {}", join(&yielded), join(repeat_n(element, outputs.len())));
    });
}

pub(super) fn write_named_elementwise(w: &mut Writer) -> Option<()> {
    let mut inputs = vec![w.tensor()];
    let ty = inputs[0].ty;
    let op = w.choose_from(&["add", "sub", "copy", "map"]);
    if op != "copy" {
        inputs.push(w.tensor_of(ty));
    }
    let destination = w.choose_destination(ty);
    let inputs = format_typed(&inputs);
    let name = if op == "map" {
        let payload = w.choose_binary_op(ty.element);
        define!(w, "linalg.map {{ {payload} }} ins({inputs}) outs({destination} : {ty})")
    } else {
        define!(w, "linalg.{op} ins({inputs}) outs({destination} : {ty}) -> {ty}")
    };
    w.offer_result(name, ty);
    Some(())
}

pub(super) fn write_tensor_arithmetic(w: &mut Writer) -> Option<()> {
    let lhs = w.tensor();
    let rhs = w.tensor_of(lhs.ty);
    let op = w.choose_binary_op(lhs.ty.element);
    let name = define!(w, "{op} {lhs}, {rhs} : {}", lhs.ty);
    w.offer_result(name, lhs.ty);
    Some(())
}

pub(super) fn write_transpose(w: &mut Writer) -> Option<()> {
    let input = w.find_tensor(|ty| ty.rank() > 1)?;
    let mut permutation: Vec<usize> = (0..input.ty.rank()).collect();
    permutation.rotate_left(w.choose_between(1, input.ty.rank() - 1));
    let ty = ShapedType::new(input.ty.element, permutation.iter().map(|&axis| input.ty.dims()[axis]));
    let destination = w.choose_destination(ty);
    let name = define!(
        w,
        "linalg.transpose ins({input} : {}) outs({destination} : {ty}) permutation = [{}]",
        input.ty,
        join(&permutation)
    );
    w.offer_result(name, ty);
    Some(())
}

pub(super) fn write_broadcast(w: &mut Writer) -> Option<()> {
    let input =
        w.find_tensor(|ty| ty.rank() < ShapedType::MAX_RANK && 2 * ty.element_count() <= MAX_ELEMENTS)?;
    let axis = w.choose_between(0, input.ty.rank());
    let mut dims = input.ty.dims().to_vec();
    dims.insert(axis, w.choose_dim(2));
    let ty = ShapedType::new(input.ty.element, dims);
    let destination = w.choose_destination(ty);
    let name = define!(
        w,
        "linalg.broadcast ins({input} : {}) outs({destination} : {ty}) dimensions = [{axis}]",
        input.ty
    );
    w.offer_result(name, ty);
    Some(())
}

pub(super) fn write_reduce(w: &mut Writer) -> Option<()> {
    let input = w.find_tensor(|ty| ty.rank() > 0)?;
    let axis = w.choose_below(input.ty.rank());
    let mut dims = input.ty.dims().to_vec();
    dims.remove(axis);
    let ty = ShapedType::new(input.ty.element, dims);
    let init = w.tensor_of(ty);
    let op = w.choose_binary_op(ty.element);
    let name = define!(
        w,
        "linalg.reduce {{ {op} }} ins({input} : {}) outs({init} : {ty}) dimensions = [{axis}]",
        input.ty
    );
    w.offer_result(name, ty);
    Some(())
}

pub(super) fn write_matmul(w: &mut Writer) -> Option<()> {
    let lhs = w.find_tensor(|ty| ty.rank() == 2 && ty.element_count() <= 9)?;
    let reduction_dim = lhs.ty.dims()[1];
    let column_dim = if reduction_dim.size <= 3 { reduction_dim } else { Dim::fixed(2) };
    let ty = lhs.ty.with_dim(1, column_dim);
    let rhs = w.tensor_of(ty.with_dim(0, reduction_dim));
    let init = w.tensor_of(ty);
    let name = define!(w, "linalg.matmul ins({}) outs({init} : {ty}) -> {ty}", format_typed(&[lhs, rhs]));
    w.offer_result(name, ty);
    Some(())
}
