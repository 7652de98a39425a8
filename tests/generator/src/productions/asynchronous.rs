//! Asynchronous copies. The source has no SSA use after the start of the copy, but must stay live until the wait.

use super::buffers::{allocate_buffer, create_private_buffer, print_element};
use crate::{Name, ShapedValue, Writer, define, emit, join};

const GPU_TOKEN: &str = "!gpu.async.token";

/// Writes a copy between private buffers with other statements before its completion, and offers the target.
///
/// `start_copy` receives the source and the target, and returns the line that waits for the copy.
fn write_asynchronous_copy(
    w: &mut Writer,
    start_copy: fn(&mut Writer, ShapedValue, ShapedValue) -> String,
) -> Option<()> {
    let ty = w.choose_type();
    let source = create_private_buffer(w, ty);
    let target = allocate_buffer(w, "alloc", ty);
    let wait = start_copy(w, source, target);
    w.write_statements(0..=2);
    emit!(w, "{wait}");
    print_element(w, target);
    w.offer(target);
    Some(())
}

pub(super) fn write_gpu_copy(w: &mut Writer) -> Option<()> {
    write_asynchronous_copy(w, |w, source, target| {
        let ty = source.ty;
        let first_token = define!(w, "gpu.wait async");
        let token = if w.one_in(2) {
            launch_copy_kernel(w, first_token, source, target)
        } else {
            define!(w, "gpu.memcpy async [{first_token}] {target}, {source} : {ty}, {ty}")
        };
        format!("gpu.wait [{}]", forward_token(w, token))
    })
}

fn launch_copy_kernel(w: &mut Writer, dependency: Name, source: ShapedValue, target: ShapedValue) -> Name {
    let one = w.get_constant(1);
    let [blocks, threads] = std::array::from_fn(|_| {
        let ids: [Name; 3] = std::array::from_fn(|_| w.create_name());
        let sizes: [String; 3] = std::array::from_fn(|_| format!("{} = {one}", w.create_name()));
        format!("({}) in ({})", join(ids), sizes.join(", "))
    });
    let token = define!(w, "gpu.launch async [{dependency}] blocks{blocks} threads{threads} {{");
    emit!(w, "  memref.copy {source}, {target} : {} to {}", source.ty, target.ty);
    emit!(w, "  gpu.terminator");
    emit!(w, "}}");
    token
}

/// Returns a token that completes no earlier than `token`.
fn forward_token(w: &mut Writer, token: Name) -> Name {
    match w.choose_below(4) {
        0 | 1 => token,
        2 => define!(w, "gpu.wait async [{token}]"),
        _ => {
            let condition = w.choose_condition();
            let result = define!(w, "scf.if {condition} -> {GPU_TOKEN} {{");
            emit!(w, "  scf.yield {token} : {GPU_TOKEN}");
            emit!(w, "}} else {{");
            let dependent = define!(w, "gpu.wait async [{token}]");
            emit!(w, "  scf.yield {dependent} : {GPU_TOKEN}");
            emit!(w, "}}");
            result
        }
    }
}

pub(super) fn write_dma(w: &mut Writer) -> Option<()> {
    write_asynchronous_copy(w, |w, source, target| {
        let ty = source.ty;
        let zero = w.get_constant(0);
        let origin = join(std::iter::repeat_n(zero, ty.rank()));
        let count = w.get_constant(ty.element_count());
        let op = w.choose_from(&["alloca", "alloc"]);
        let tag = define!(w, "memref.{op}() : memref<1xi32>");
        emit!(
            w,
            "memref.dma_start {source}[{origin}], {target}[{origin}], {count}, {tag}[{zero}] : {ty}, {ty}, memref<1xi32>"
        );
        format!("memref.dma_wait {tag}[{zero}], {count} : memref<1xi32>")
    })
}

/// The `async` dialect is unregistered in Tenure, so this tests the treatment of unknown ops.
pub(super) fn write_async_execute(w: &mut Writer) -> Option<()> {
    write_asynchronous_copy(w, |w, source, target| {
        let token = define!(w, "\"async.execute\"() <{{operandSegmentSizes = array<i32: 0, 0>}}> ({{");
        emit!(w, "  memref.copy {source}, {target} : {} to {}", source.ty, target.ty);
        emit!(w, "  \"async.yield\"() : () -> ()");
        emit!(w, "}}) : () -> !async.token");
        format!("\"async.await\"({token}) : (!async.token) -> ()")
    })
}
