//! Ops that create a tensor without a destination.

use std::fmt::{self, Display, Formatter};

use super::structured::overwrite_tensor;
use super::updates::{extract_element, fill_tensor, read_element};
use crate::{Dim, Name, ShapedType, ShapedValue, Writer, define, emit, join, join_with};

pub(super) fn write_empty(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    create_empty(w, ty);
    Some(())
}

/// Creates and offers an uninitialized tensor of type `ty`.
pub(crate) fn create_empty(w: &mut Writer, ty: ShapedType) -> ShapedValue {
    let op = if w.one_in(8) { "bufferization.alloc_tensor" } else { "tensor.empty" };
    let sizes = w.choose_dynamic_sizes(ty);
    let name = define!(w, "{op}({}) : {ty}", join(&sizes));
    w.offer(ShapedValue { name, ty, is_initialized: false })
}

/// Uses `ub.poison` as a destination.
pub(super) fn write_poison(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type().to_static();
    let name = define!(w, "ub.poison : {ty}");
    let poison = w.offer(ShapedValue { name, ty, is_initialized: false });
    overwrite_tensor(w, poison);
    Some(())
}

pub(super) fn write_new_tensor(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    create_tensor(w, ty);
    Some(())
}

/// Creates and offers an initialized tensor of type `ty`.
pub(crate) fn create_tensor(w: &mut Writer, ty: ShapedType) -> ShapedValue {
    let static_type = ty.to_static();
    let tensor = match w.choose_below(7) {
        0 | 1 => {
            w.record_construct("constant");
            let elements = choose_dense_literal(w, static_type);
            ShapedValue::new(define!(w, "arith.constant {elements} : {static_type}"), static_type)
        }
        2 => {
            let value = w.choose_scalar(ty.element);
            let sizes = w.choose_dynamic_sizes(ty);
            let sizes = if sizes.is_empty() { String::new() } else { format!("[{}]", join(&sizes)) };
            ShapedValue::new(define!(w, "tensor.splat {value}{sizes} : {ty}"), ty)
        }
        3 if ty.element_count() <= 4 => {
            let elements: Vec<Name> = (0..ty.element_count()).map(|_| w.choose_scalar(ty.element)).collect();
            ShapedValue::new(
                define!(w, "tensor.from_elements {} : {static_type}", join(&elements)),
                static_type,
            )
        }
        _ => {
            let existing = w.find_any_tensor(|tensor| !tensor.is_initialized && tensor.ty == ty);
            let destination = existing.unwrap_or_else(|| create_empty(w, ty));
            return fill_tensor(w, destination);
        }
    };
    let tensor = w.cast_value(tensor, ty);
    w.offer(tensor)
}

/// Chooses a `dense<...>` literal for `ty`. There are few for each type, so that equal constants occur.
pub(super) fn choose_dense_literal(w: &mut Writer, ty: ShapedType) -> impl Display + use<> {
    let first_value = w.choose_from(&[11, 53]);
    let is_splat = w.one_in(4);
    fmt::from_fn(move |f| {
        f.write_str("dense<")?;
        format_elements(f, if is_splat { &[] } else { ty.dims() }, first_value, ty.element.literal_suffix())?;
        f.write_str(">")
    })
}

/// Formats nested lists of consecutive numbers from `first_value`.
fn format_elements(f: &mut Formatter, dims: &[Dim], first_value: usize, suffix: &str) -> fmt::Result {
    let Some((outer, inner)) = dims.split_first() else { return write!(f, "{first_value}{suffix}") };
    let row_size: usize = inner.iter().map(|dim| dim.size).product();
    let rows =
        join_with(0..outer.size, |row, f| format_elements(f, inner, first_value + row * row_size, suffix));
    write!(f, "[{rows}]")
}

pub(super) fn write_copy(w: &mut Writer) -> Option<()> {
    let source = w.tensor();
    let name = define!(w, "bufferization.alloc_tensor() copy({source}) : {}", source.ty);
    w.offer_result(name, source.ty);
    Some(())
}

/// Computes into a tensor in another memory space, and from there into one in the default space.
///
/// The evaluator records the memory space of a printed element, so a reuse across spaces is detected.
pub(super) fn write_memory_space(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let compute_into = |w: &mut Writer, input: ShapedValue, destination: Name| {
        let name = if w.one_in(2) {
            define!(w, "linalg.copy ins({input} : {ty}) outs({destination} : {ty}) -> {ty}")
        } else {
            define!(w, "linalg.add ins({input}, {input} : {ty}, {ty}) outs({destination} : {ty}) -> {ty}")
        };
        let result = ShapedValue::new(name, ty);
        let element = extract_element(w, result);
        emit!(w, "vector.print {element} : {}", ty.element);
        result
    };
    let input = w.tensor_of(ty);
    let sizes = w.choose_dynamic_sizes(ty);
    let allocation =
        define!(w, "bufferization.alloc_tensor({}) {{memory_space = 3 : i64}} : {ty}", join(&sizes));
    let promoted = compute_into(w, input, allocation);
    w.write_statements(0..=1);
    let empty = create_empty(w, ty);
    let result = compute_into(w, promoted, empty.name);
    w.offer(result);
    Some(())
}

pub(super) fn write_generate(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let sizes = w.choose_dynamic_sizes(ty);
    let name = define!(w, "tensor.generate {} {{", join(&sizes));
    write_element_body(w, ty, true);
    emit!(w, "}} : {ty}");
    w.offer_result(name, ty);
    Some(())
}

/// Writes the block that computes an element of a tensor of type `ty` from its indices.
pub(super) fn write_element_body(w: &mut Writer, ty: ShapedType, reads_tensors: bool) {
    let indices: Vec<Name> = ty.dims().iter().map(|_| w.create_name()).collect();
    emit!(w, "^bb0({}):", join_with(&indices, |index, f| write!(f, "{index}: index")));
    w.with_region(|w| {
        for (&index, dim) in indices.iter().zip(ty.dims()) {
            w.offer_index(index, dim.size - 1);
        }
        let value = if reads_tensors { read_element(w, ty.element) } else { w.choose_scalar(ty.element) };
        emit!(w, "tensor.yield {value} : {}", ty.element);
    });
}
