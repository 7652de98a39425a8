//! Allocations, accesses and views of buffers.
//!
//! An offered buffer may alias any other. A *private* buffer is never offered, so only the production that
//! created it accesses it.

use super::functions::{Global, choose_global, to_argument_type};
use super::sources::choose_dense_literal;
use crate::{Dim, Element, Name, ShapedType, ShapedValue, Writer, define, emit, join};

/// Writes the allocation op `op`, and returns its uninitialized private buffer with the shape of `ty`.
pub(super) fn allocate_buffer(w: &mut Writer, op: &str, ty: ShapedType) -> ShapedValue {
    let ty = ty.to_memref();
    let sizes = w.choose_dynamic_sizes(ty);
    ShapedValue::new(define!(w, "memref.{op}({}) : {ty}", join(&sizes)), ty)
}

/// Allocates and initializes a private buffer with the shape of `ty`.
pub(super) fn create_private_buffer(w: &mut Writer, ty: ShapedType) -> ShapedValue {
    let buffer = allocate_buffer(w, "alloc", ty);
    fill_buffer(w, buffer);
    if w.one_in(2) {
        store_element(w, buffer);
    }
    buffer
}

/// Allocates, initializes and offers a buffer with the shape of `ty`.
pub(crate) fn create_buffer(w: &mut Writer, ty: ShapedType) -> ShapedValue {
    let buffer = create_private_buffer(w, ty);
    w.offer(buffer)
}

/// Adds a private buffer with the run-time shape of `ty` to the arguments, if the current function is `@main`.
pub(super) fn add_buffer_argument(w: &mut Writer, ty: ShapedType) -> Option<ShapedValue> {
    let argument = w.declare_value(to_argument_type(ty.to_memref()));
    w.body.external_buffers.as_mut()?.arguments.push(argument);
    Some(argument)
}

pub(super) fn fill_buffer(w: &mut Writer, buffer: ShapedValue) {
    let element = buffer.ty.element;
    let value = w.choose_scalar(element);
    emit!(w, "linalg.fill ins({value} : {element}) outs({buffer} : {})", buffer.ty);
}

pub(super) fn store_element(w: &mut Writer, buffer: ShapedValue) {
    let value = w.choose_scalar(buffer.ty.element);
    let indices = w.choose_indices(buffer.ty);
    emit!(w, "memref.store {value}, {buffer}[{}] : {}", join(&indices), buffer.ty);
}

pub(super) fn load_element(w: &mut Writer, buffer: ShapedValue) -> Name {
    let indices = w.choose_indices(buffer.ty);
    define!(w, "memref.load {buffer}[{}] : {}", join(&indices), buffer.ty)
}

/// Prints an element of `buffer`. Unlike a result, that is observable from any region.
pub(super) fn print_element(w: &mut Writer, buffer: ShapedValue) {
    let value = load_element(w, buffer);
    let value = w.convert_scalar(value, buffer.ty.element, Element::Integer(64));
    emit!(w, "vector.print {value} : i64");
}

/// Chooses a buffer to write. In a parallel region that would be a data race.
pub(super) fn choose_writable_buffer(w: &mut Writer) -> Option<ShapedValue> {
    if w.is_parallel { None } else { Some(w.choose_buffer()) }
}

pub(super) fn write_alloc(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    create_buffer(w, ty);
    Some(())
}

pub(super) fn write_load(w: &mut Writer) -> Option<()> {
    let buffer = w.choose_buffer();
    if w.one_in(3) {
        let value = load_element(w, buffer);
        w.offer_scalar(value, buffer.ty.element);
    } else {
        print_element(w, buffer);
    }
    Some(())
}

pub(super) fn write_store(w: &mut Writer) -> Option<()> {
    let buffer = choose_writable_buffer(w)?;
    if w.one_in(3) {
        store_element(w, buffer);
    } else {
        fill_buffer(w, buffer);
    }
    Some(())
}

/// Offered buffers of one shape are identical or disjoint, so the copy cannot overlap.
pub(super) fn write_copy(w: &mut Writer) -> Option<()> {
    let target = choose_writable_buffer(w)?;
    let source = w.choose_buffer_of(target.ty);
    emit!(w, "memref.copy {source}, {target} : {} to {}", source.ty, target.ty);
    Some(())
}

/// Offers a cast of a buffer, or a view of all its elements with rank 1.
pub(super) fn write_view(w: &mut Writer) -> Option<()> {
    let source = w.choose_buffer();
    let from = source.ty;
    let element = from.element;
    if from.rank() > 1 && from.is_static() && w.one_in(2) {
        let ty = ShapedType::new(element, [Dim::fixed(from.element_count())]).to_memref();
        let name =
            define!(w, "memref.collapse_shape {source} [[{}]] : {from} into {ty}", join(0..from.rank()));
        w.offer_result(name, ty);
    } else {
        let ty = ShapedType::new(element, from.dims().iter().map(|dim| w.choose_dim(dim.size))).to_memref();
        let name = define!(w, "memref.cast {source} : {from} to {ty}");
        w.offer_result(name, ty);
    }
    Some(())
}

/// Initializes `buffer`, and offers it to some statements. No alias of it stays in scope.
fn use_temporarily(w: &mut Writer, buffer: ShapedValue) {
    w.with_buffer_scope(|w| {
        fill_buffer(w, buffer);
        w.offer(buffer);
        w.write_statements(1..=3);
        let last_used = w.choose_buffer();
        print_element(w, last_used);
    });
}

pub(super) fn write_alloca(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let buffer = allocate_buffer(w, "alloca", ty);
    use_temporarily(w, buffer);
    Some(())
}

/// Writes a buffer that the program frees itself, sometimes marked as manually deallocated.
pub(super) fn write_explicit_free(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type().to_memref();
    let attributes = if w.one_in(3) { " {bufferization.manual_deallocation}" } else { "" };
    let sizes = w.choose_dynamic_sizes(ty);
    let buffer = ShapedValue::new(define!(w, "memref.alloc({}){attributes} : {ty}", join(&sizes)), ty);
    use_temporarily(w, buffer);
    emit!(w, "memref.dealloc {buffer}{attributes} : {ty}");
    Some(())
}

pub(super) fn write_global(w: &mut Writer) -> Option<()> {
    let new_type = w.choose_type().to_memref();
    let Global { name, ty, .. } = choose_global(w, new_type, |w, Global { name, ty, .. }| {
        let value = choose_dense_literal(w, ty);
        w.write_module_line(format_args!("memref.global \"private\" {name} : {ty} = {value}"));
    });
    let buffer = define!(w, "memref.get_global {name} : {ty}");
    w.offer_result(buffer, ty);
    Some(())
}

pub(super) fn write_argument(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let argument = add_buffer_argument(w, ty)?;
    w.offer(argument);
    Some(())
}

/// Adds a buffer to the results of `@main`. Only a top-level statement is certain to dominate the `return`.
pub(super) fn write_result(w: &mut Writer) -> Option<()> {
    if w.depth > 1 {
        return None;
    }
    let buffer = w.choose_buffer();
    w.body.external_buffers.as_mut()?.results.push(buffer);
    Some(())
}
