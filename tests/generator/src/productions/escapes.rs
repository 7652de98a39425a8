//! Buffers that remain reachable without an SSA use: through memory, through a callee, or through their address.

use super::buffers::{allocate_buffer, create_private_buffer, fill_buffer, print_element};
use crate::{Name, ShapedType, ShapedValue, Writer, define, emit, join};

const NO_STATIC_FREE: &str = "a stored buffer may have no static position for its free";

/// Chooses a buffer that is to escape: a new one, which nothing else keeps live, or one in scope.
fn choose_escaping_buffer(w: &mut Writer) -> ShapedValue {
    // A nested statement may be in a loop or in a recursive function.
    if w.depth > 1 {
        w.allow_rejection(NO_STATIC_FREE);
    }
    if w.one_in(3) {
        // Other statements may return this buffer, or pass it to the next iteration of a loop.
        w.allow_rejection(NO_STATIC_FREE);
        return w.choose_buffer();
    }
    let ty = w.choose_type();
    create_private_buffer(w, ty)
}

/// Stores a buffer in a memref, sometimes replaces it in a branch, and loads it after other statements.
pub(super) fn write_stored_buffer(w: &mut Writer) -> Option<()> {
    let buffer = choose_escaping_buffer(w);
    let ty = buffer.ty;
    let op = w.choose_from(&["alloca", "alloc"]);
    let cell = define!(w, "memref.{op}() : memref<{ty}>");
    emit!(w, "memref.store {buffer}, {cell}[] : memref<{ty}>");
    if w.one_in(2) {
        let condition = w.choose_condition();
        emit!(w, "scf.if {condition} {{");
        w.with_region(|w| {
            let replacement = create_private_buffer(w, ty);
            emit!(w, "memref.store {replacement}, {cell}[] : memref<{ty}>");
        });
        emit!(w, "}}");
    }
    w.write_statements(0..=2);
    let loaded = ShapedValue::new(define!(w, "memref.load {cell}[] : memref<{ty}>"), ty);
    if !w.is_parallel && w.one_in(2) {
        fill_buffer(w, loaded);
    }
    print_element(w, loaded);
    if w.one_in(4) {
        w.allow_rejection(NO_STATIC_FREE);
        w.offer(loaded);
    }
    Some(())
}

/// Stores a new buffer in each iteration of a loop, and reads them in a second loop, which may free them.
pub(super) fn write_buffers_stored_in_loop(w: &mut Writer) -> Option<()> {
    let ty = w.choose_type().to_memref();
    let [zero, one, two] = [0, 1, 2].map(|value| w.get_constant(value));
    let [store_index, load_index] = std::array::from_fn(|_| w.create_name());
    let table = define!(w, "memref.alloca() : memref<2x{ty}>");
    emit!(w, "scf.for {store_index} = {zero} to {two} step {one} {{");
    w.with_region(|w| {
        w.offer_index(store_index, 1);
        let buffer = create_private_buffer(w, ty);
        emit!(w, "memref.store {buffer}, {table}[{store_index}] : memref<2x{ty}>");
    });
    emit!(w, "}}");
    w.write_statements(0..=1);
    emit!(w, "scf.for {load_index} = {zero} to {two} step {one} {{");
    w.with_region(|w| {
        let buffer = define!(w, "memref.load {table}[{load_index}] : memref<2x{ty}>");
        print_element(w, ShapedValue::new(buffer, ty));
        if w.one_in(4) {
            w.allow_rejection(NO_STATIC_FREE);
        } else {
            emit!(w, "memref.dealloc {buffer} : {ty}");
        }
    });
    emit!(w, "}}");
    Some(())
}

/// Adds an uninitialized global that holds a buffer of type `ty`.
fn add_global_cell(w: &mut Writer, ty: ShapedType) -> Name {
    let cell = Name("@cell", w.create_id());
    w.write_module_line(format_args!("memref.global \"private\" {cell} : memref<{ty}> = uninitialized"));
    cell
}

fn load_from_global_cell(w: &mut Writer, cell: Name, ty: ShapedType) -> ShapedValue {
    let global = define!(w, "memref.get_global {cell} : memref<{ty}>");
    ShapedValue::new(define!(w, "memref.load {global}[] : memref<{ty}>"), ty)
}

/// Passes a buffer to a callee that stores it in a global, and reads it from there after other statements.
pub(super) fn write_captured_argument(w: &mut Writer) -> Option<()> {
    if w.is_parallel {
        return None;
    }
    let is_freed_explicitly = w.one_in(3);
    let buffer =
        if is_freed_explicitly { create_private_buffer(w, w.common_type) } else { choose_escaping_buffer(w) };
    let ty = buffer.ty;
    let cell = add_global_cell(w, ty);
    let id = w.create_id();
    w.write_module_line(format_args!(
        "func.func private @capture{id}(%buffer: {ty}) {{
  %cell = memref.get_global {cell} : memref<{ty}>
  memref.store %buffer, %cell[] : memref<{ty}>
  return
}}"
    ));
    emit!(w, "func.call @capture{id}({buffer}) : ({ty}) -> ()");
    w.write_statements(0..=2);
    if w.one_in(2) {
        let loaded = load_from_global_cell(w, cell, ty);
        print_element(w, loaded);
    } else {
        let indices = join(std::iter::repeat_n("%c0", ty.rank()));
        let element = ty.element;
        w.write_module_line(format_args!(
            "func.func private @read{id}() -> {element} {{
  %c0 = arith.constant 0 : index
  %cell = memref.get_global {cell} : memref<{ty}>
  %buffer = memref.load %cell[] : memref<{ty}>
  %element = memref.load %buffer[{indices}] : {ty}
  return %element : {element}
}}"
        ));
        let value = define!(w, "func.call @read{id}() : () -> {element}");
        w.offer_scalar(value, element);
    }
    if is_freed_explicitly {
        emit!(w, "memref.dealloc {buffer} : {ty}");
    } else if w.body.text.contains("cf.") {
        // Across basic blocks, Tenure does not prove that the global is dead after the function returns.
        w.allow_rejection(NO_STATIC_FREE);
    }
    Some(())
}

/// Calls a function that allocates a buffer and stores it in a global. The caller loads the buffer and frees it.
pub(super) fn write_free_through_global(w: &mut Writer) -> Option<()> {
    if w.is_parallel {
        return None;
    }
    let ty = w.choose_type().to_static().to_memref();
    let element = ty.element;
    let cell = add_global_cell(w, ty);
    let id = w.create_id();
    w.write_module_line(format_args!(
        "func.func private @create{id}(%value: {element}) {{
  %buffer = memref.alloc() : {ty}
  linalg.fill ins(%value : {element}) outs(%buffer : {ty})
  %cell = memref.get_global {cell} : memref<{ty}>
  memref.store %buffer, %cell[] : memref<{ty}>
  return
}}"
    ));
    let value = w.choose_scalar(element);
    emit!(w, "func.call @create{id}({value}) : ({element}) -> ()");
    w.write_statements(0..=2);
    let buffer = load_from_global_cell(w, cell, ty);
    print_element(w, buffer);
    emit!(w, "memref.dealloc {buffer} : {ty}");
    Some(())
}

/// Takes the address of a buffer, and passes it to `memcpy` after other statements.
pub(super) fn write_address_use(w: &mut Writer) -> Option<()> {
    const DECLARATION: &str = "func.func private @memcpy(index, index, index) -> index";
    if !w.module.contains(DECLARATION) {
        w.write_module_line(format_args!("{DECLARATION}"));
    }
    let source = choose_escaping_buffer(w);
    let ty = source.ty;
    let source_address = take_address(w, source);
    w.write_statements(0..=2);
    let target = allocate_buffer(w, "alloc", ty);
    let target_address = take_address(w, target);
    let byte_count = define!(w, "arith.constant {} : index", ty.element_count() * ty.element.byte_size());
    emit!(
        w,
        "func.call @memcpy({target_address}, {source_address}, {byte_count}) : (index, index, index) -> index"
    );
    print_element(w, target);
    Some(())
}

/// Returns the address of `buffer`, sometimes through a call.
fn take_address(w: &mut Writer, buffer: ShapedValue) -> Name {
    let ty = buffer.ty;
    if !w.one_in(3) {
        return define!(w, "memref.extract_aligned_pointer_as_index {buffer} : {ty} -> index");
    }
    let id = w.create_id();
    w.write_module_line(format_args!(
        "func.func private @get_address{id}(%buffer: {ty}) -> index {{
  %address = memref.extract_aligned_pointer_as_index %buffer : {ty} -> index
  return %address : index
}}"
    ));
    define!(w, "func.call @get_address{id}({buffer}) : ({ty}) -> index")
}
