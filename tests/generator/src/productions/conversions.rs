//! Conversions between tensors and buffers.
//!
//! The programs must have a defined meaning, so `restrict` is used only on a private buffer, once. The buffer is
//! not written through a memref while the tensor is live. If the tensor is `writable`, the buffer's contents are
//! unspecified from its first use until a materialization in it.

use super::buffers::{
    add_buffer_argument, allocate_buffer, choose_writable_buffer, create_private_buffer, fill_buffer,
    load_element, print_element, store_element,
};
use super::sources::create_empty;
use super::structured::{compute_tensor, write_generic_into};
use crate::{Dim, ShapedType, ShapedValue, Writer, define, emit};

const MATERIALIZE: &str = "bufferization.materialize_in_destination";

/// Converts `buffer` to a tensor. `keywords` is empty or starts with a space. The tensor is not yet offered.
fn convert_to_tensor(w: &mut Writer, buffer: ShapedValue, keywords: &str) -> ShapedValue {
    let ty = buffer.ty.to_tensor();
    ShapedValue::new(define!(w, "bufferization.to_tensor {buffer}{keywords} : {} to {ty}", buffer.ty), ty)
}

/// Converts `tensor` to a private buffer. `keywords` is empty or starts with a space.
fn convert_to_buffer(w: &mut Writer, tensor: ShapedValue, keywords: &str) -> ShapedValue {
    let ty = tensor.ty.to_memref();
    ShapedValue::new(define!(w, "bufferization.to_buffer {tensor}{keywords} : {} to {ty}", tensor.ty), ty)
}

fn materialize_in_buffer(w: &mut Writer, source: ShapedValue, buffer: ShapedValue, keywords: &str) {
    emit!(w, "{MATERIALIZE} {source} in {keywords} {buffer} : ({}, {}) -> ()", source.ty, buffer.ty);
}

/// Returns an initialized private buffer with the run-time shape of `ty`: an argument of `@main`, or an allocation.
fn create_state_buffer(w: &mut Writer, ty: ShapedType) -> ShapedValue {
    if !w.is_parallel
        && w.one_in(2)
        && let Some(argument) = add_buffer_argument(w, ty)
    {
        return argument;
    }
    create_private_buffer(w, ty)
}

/// Stores a tensor in a buffer, writes to the buffer, and converts it back.
pub(super) fn write_buffer_round_trip(w: &mut Writer) -> Option<()> {
    let source = w.tensor();
    // In a parallel region, the tensor may be a shared output, whose buffer all iterations write.
    let buffer = if !w.is_parallel && w.one_in(3) {
        convert_to_buffer(w, source, "")
    } else {
        let buffer = allocate_buffer(w, "alloc", source.ty);
        materialize_in_buffer(w, source, buffer, "writable");
        buffer
    };
    store_element(w, buffer);
    let keywords = w.choose_from(&[" restrict writable", " restrict"]);
    let tensor = convert_to_tensor(w, buffer, keywords);
    w.offer(tensor);
    Some(())
}

/// Converts a buffer to a tensor and back, as a partial bufferization does. Both buffers are the same memory.
pub(super) fn write_tensor_round_trip(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let buffer = create_state_buffer(w, ty);
    let tensor = convert_to_tensor(w, buffer, " restrict writable");
    let alias = convert_to_buffer(w, tensor, "");
    fill_buffer(w, alias);
    w.write_statements(0..=1);
    print_element(w, buffer);
    Some(())
}

/// Converts a tensor to a read-only buffer, and reads the buffer after other statements.
pub(super) fn write_read_only_buffer(w: &mut Writer) -> Option<()> {
    let source = w.tensor();
    let buffer = convert_to_buffer(w, source, " read_only");
    w.write_statements(0..=2);
    let value = load_element(w, buffer);
    w.offer_scalar(value, source.ty.element);
    Some(())
}

/// Offers the buffer of a tensor. Writes to it must not change the tensor.
pub(super) fn write_to_buffer(w: &mut Writer) -> Option<()> {
    if w.is_parallel {
        return None;
    }
    let source = w.tensor();
    let buffer = convert_to_buffer(w, source, "");
    w.offer(buffer);
    Some(())
}

/// Converts a buffer without `restrict`. Later writes to the buffer must not change the tensor.
pub(super) fn write_snapshot(w: &mut Writer) -> Option<()> {
    let buffer = w.choose_buffer();
    let ty = buffer.ty.to_tensor();
    let tensor = if w.one_in(5) {
        w.record_construct("unranked snapshot");
        let element = ty.element;
        let unranked = define!(w, "memref.cast {buffer} : {} to memref<*x{element}>", buffer.ty);
        let tensor =
            define!(w, "bufferization.to_tensor {unranked} : memref<*x{element}> to tensor<*x{element}>");
        ShapedValue::new(define!(w, "tensor.cast {tensor} : tensor<*x{element}> to {ty}"), ty)
    } else {
        convert_to_tensor(w, buffer, "")
    };
    w.offer(tensor);
    if !w.is_parallel && w.one_in(2) {
        fill_buffer(w, buffer);
    }
    Some(())
}

/// Offers a tensor that aliases a buffer and is not writable. The buffer must keep its contents.
pub(super) fn write_read_only_tensor(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let buffer = create_state_buffer(w, ty);
    let tensor = convert_to_tensor(w, buffer, " restrict");
    w.offer(tensor);
    w.write_statements(1..=2);
    print_element(w, buffer);
    Some(())
}

pub(super) fn write_materialize_in_buffer(w: &mut Writer) -> Option<()> {
    let buffer = choose_writable_buffer(w)?;
    let source = w.tensor_of(buffer.ty.to_tensor());
    materialize_in_buffer(w, source, buffer, "writable");
    Some(())
}

/// With `restrict`, the source may be computed directly in the buffer, but reads of the buffer must not see that.
pub(super) fn write_materialize_in_restrict_buffer(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let buffer = create_state_buffer(w, ty);
    let source = compute_tensor(w, buffer.ty.to_tensor());
    w.write_statements(0..=1);
    if w.one_in(2) {
        print_element(w, buffer);
    }
    materialize_in_buffer(w, source, buffer, "restrict writable");
    w.write_statements(0..=2);
    print_element(w, buffer);
    Some(())
}

/// Shifts the elements of a buffer by one, through a slice of its tensor.
pub(super) fn write_overlapping_materialize(w: &mut Writer) -> Option<()> {
    const SIZE: usize = 4;
    const SLICE_SIZE: usize = SIZE - 1;
    let element = w.common_type.element;
    let buffer = create_state_buffer(w, ShapedType::new(element, [Dim::fixed(SIZE)]));
    let tensor = convert_to_tensor(w, buffer, " restrict");
    let source_offset = w.choose_below(2);
    let target_offset = 1 - source_offset;
    let source_type = tensor.ty.with_dim(0, Dim::fixed(SLICE_SIZE));
    let target_type = format!("memref<{SLICE_SIZE}x{element}, strided<[1], offset: {target_offset}>>");
    let source = define!(
        w,
        "tensor.extract_slice {tensor}[{source_offset}] [{SLICE_SIZE}] [1] : {} to {source_type}",
        tensor.ty
    );
    let target = define!(
        w,
        "memref.subview {buffer}[{target_offset}] [{SLICE_SIZE}] [1] : {} to {target_type}",
        buffer.ty
    );
    emit!(w, "{MATERIALIZE} {source} in writable {target} : ({source_type}, {target_type}) -> ()");
    print_element(w, buffer);
    Some(())
}

/// Computes a new state, often from the old one, and materializes it in the writable tensor of the state's buffer.
pub(super) fn write_state_update(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type();
    let buffer = create_state_buffer(w, ty);
    let old_state = convert_to_tensor(w, buffer, " restrict writable");
    let ty = old_state.ty;
    let uses_old_state = !w.one_in(4);
    // No alias of the old state stays in scope, since a later materialization in it would have no defined effect.
    let derived = w.with_scope(|w| {
        if uses_old_state {
            w.allow_rejection("a materialization conflicts with reads of its destination");
            w.offer(old_state);
        }
        w.write_statements(0..=2);
        let new_state = if w.one_in(2) { w.tensor_of(ty) } else { compute_tensor(w, ty) };
        if !uses_old_state && w.one_in(2) {
            print_element(w, buffer);
        }
        let derive_tensor = |w: &mut Writer| {
            let input = w.tensor();
            let destination = create_empty(w, input.ty);
            write_generic_into(w, Some(input), destination)
        };
        let derived_before = if w.one_in(4) { None } else { Some(derive_tensor(w)) };
        emit!(w, "{MATERIALIZE} {new_state} in {old_state} : ({ty}, {ty}) -> {ty}");
        derived_before.unwrap_or_else(|| derive_tensor(w))
    });
    w.offer(derived);
    print_element(w, buffer);
    Some(())
}
