//! Element accesses and whole-tensor writes.

use super::slices::try_slice_larger_tensor;
use super::sources::create_empty;
use crate::{Element, Name, ShapedValue, Writer, define, join};

pub(super) fn write_insert(w: &mut Writer) -> Option<()> {
    let destination = w.tensor();
    let ty = destination.ty;
    let value = w.choose_scalar(ty.element);
    let indices = w.choose_indices(ty);
    let name = define!(w, "tensor.insert {value} into {destination}[{}] : {ty}", join(&indices));
    w.offer_result(name, ty);
    Some(())
}

pub(super) fn write_extract(w: &mut Writer) -> Option<()> {
    let element = w.common_type.element;
    let value = read_element(w, element);
    w.offer_scalar(value, element);
    Some(())
}

pub(super) fn extract_element(w: &mut Writer, source: ShapedValue) -> Name {
    let indices = w.choose_indices(source.ty);
    define!(w, "tensor.extract {source}[{}] : {}", join(&indices), source.ty)
}

/// Returns an element of any tensor, converted to the type `element`.
pub(super) fn read_element(w: &mut Writer, element: Element) -> Name {
    let source = w.tensor();
    let value = extract_element(w, source);
    w.convert_scalar(value, source.ty.element, element)
}

pub(super) fn write_fill(w: &mut Writer) -> Option<()> {
    let destination = w.find_any_tensor(|_| true)?;
    fill_tensor(w, destination);
    Some(())
}

/// Fills `destination`, and offers the result.
pub(super) fn fill_tensor(w: &mut Writer, destination: ShapedValue) -> ShapedValue {
    let ty = destination.ty;
    let value = w.choose_scalar(ty.element);
    let name = define!(w, "linalg.fill ins({value} : {}) outs({destination} : {ty}) -> {ty}", ty.element);
    w.offer_result(name, ty)
}

pub(super) fn write_materialize(w: &mut Writer) -> Option<()> {
    let source = w.tensor();
    let ty = source.ty;
    // An arbitrary tensor could be a read-only argument, which is an error as a destination.
    let destination = try_slice_larger_tensor(w, ty).unwrap_or_else(|| create_empty(w, ty));
    let name = define!(
        w,
        "bufferization.materialize_in_destination {source} in {destination} : ({ty}, {ty}) -> {ty}"
    );
    w.offer_result(name, ty);
    Some(())
}
