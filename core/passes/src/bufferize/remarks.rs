//! The remark that says why a copy exists, and what would remove it.

use tenure_bufferization::attribute_names::WRITABLE;
use tenure_ir::{Diagnostic, Module, Op, Use, Value};

use crate::analysis::in_place::Cause;

/// Why a copy exists.
#[derive(Clone, Copy)]
pub(crate) enum Reason {
    /// The op cannot write in place.
    Conflict(Cause),
    /// The op cannot write in place, because this value of this kind is read-only.
    ReadOnly(Value, ReadOnlyKind),
    /// The op's result is a view, and copying it avoids a larger copy with this cause.
    SplitView(Cause),
    /// The op's source overlaps the memory that it is copied to.
    Overlap,
    /// The op's result is stored in memory that is overwritten while it is live.
    Snapshot(SnapshotKind),
    /// The receiver of the buffer needs another layout.
    Layout(LayoutReceiver),
    MemorySpace,
    /// The caller must own the result.
    Returned,
    /// The op's semantics is a copy.
    ExplicitCopy(CopyKind),
}

#[derive(Clone, Copy)]
pub(crate) enum ReadOnlyKind {
    Argument,
    Global,
    Memref,
    Other,
}

#[derive(Clone, Copy)]
pub(crate) enum SnapshotKind {
    Global,
    Memref,
    SharedOutput,
}

#[derive(Clone, Copy)]
pub(crate) enum LayoutReceiver {
    Op,
    Callee,
    Caller,
    Phi,
}

#[derive(Clone, Copy)]
pub(crate) enum CopyKind {
    /// To a slice of a tensor.
    Insertion,
    /// To a whole tensor.
    Materialization,
    StoreToGlobal,
    StoreToMemref,
    /// To a new buffer that consists of the op's operands.
    Assembly,
    /// To a new buffer, as the program requests.
    Clone,
    /// Of the old elements of a destination that must be written in place.
    SavedDestination,
}

/// The remark for a copy of `buffer` that is made for `op`.
pub(crate) fn build_copy_remark(ir: &Module, op: Op, buffer: Value, reason: Reason) -> Diagnostic {
    let ty = ir.ty(buffer);
    let size = match ty.byte_size(ir.ctx()) {
        Some(bytes) => format!("{bytes} bytes"),
        None => format!("a {}", ty.display(ir.ctx())),
    };
    let mut remark =
        Diagnostic::remark(ir.location(op), format!("copy of {size}: {}", describe_reason(reason)));
    if let Some(user_location) = ir.user_location(op) {
        remark = remark.with_note(ir.location(op), format!("this op comes from {user_location}"));
    }
    let locate_user = |operand: Use| ir.location(ir.user(operand));
    match reason {
        Reason::Conflict(Cause::NeededBy(read)) => remark.with_note(
            locate_user(read),
            "they are read here; read them before the write, or give the write its own destination",
        ),
        Reason::SplitView(Cause::NeededBy(read)) => {
            remark.with_note(locate_user(read), "the old elements are read here")
        }
        Reason::ReadOnly(value, kind) => {
            remark.with_note(ir.value_location(value), describe_read_only_value(kind))
        }
        _ => remark,
    }
}

fn describe_reason(reason: Reason) -> &'static str {
    match reason {
        Reason::Conflict(Cause::NeededBy(_)) => "it writes a tensor whose old elements are read later",
        Reason::Conflict(Cause::ReadOnly(_)) | Reason::ReadOnly(..) => "it writes a read-only tensor",
        Reason::Conflict(Cause::Parallel) => {
            "parallel iterations would write one buffer; create the destination inside the loop, or make it a shared output"
        }
        Reason::Conflict(Cause::Carried) => {
            "a loop would carry a buffer that is defined outside it or overwritten; compute into the carried value"
        }
        Reason::Conflict(Cause::BudgetExceeded) => {
            "too many views of the buffer are live to prove the write safe; extract each slice where it is used"
        }
        Reason::Conflict(Cause::Requested) => "the options request a copy before every write",
        Reason::SplitView(Cause::NeededBy(_)) => {
            "this view overlaps a write while old elements are still read, and is the cheaper side to copy"
        }
        Reason::SplitView(_) => "this view is written, and its source cannot be written in place",
        Reason::Overlap => "the source overlaps the destination, so it is copied to a temporary buffer first",
        Reason::Snapshot(SnapshotKind::Global) => {
            "the global is overwritten while this value is live; use the value before the store"
        }
        Reason::Snapshot(SnapshotKind::Memref) => {
            "the memref may be overwritten or freed while this tensor is live; use the tensor before that"
        }
        Reason::Snapshot(SnapshotKind::SharedOutput) => {
            "an earlier parallel insertion overwrites this source; insert this source first"
        }
        Reason::Layout(LayoutReceiver::Op) => {
            "the op needs a dense buffer; slice along the outermost dimension only, or compute into a tensor.empty"
        }
        Reason::Layout(LayoutReceiver::Callee) => {
            "the callee's argument has another layout; pass the whole tensor, and extract the slice in the callee"
        }
        Reason::Layout(LayoutReceiver::Caller) => {
            "the function's result has another layout; compute the result into a tensor.empty"
        }
        Reason::Layout(LayoutReceiver::Phi) => {
            "the edges into this value bring buffers without a common strided layout"
        }
        Reason::MemorySpace => {
            "the receiver is in another memory space; allocate the source in that memory space"
        }
        Reason::Returned => {
            "the caller must own each result, and this may be an argument, a constant or another result; return a new tensor, or one writable argument"
        }
        Reason::ExplicitCopy(kind) => describe_explicit_copy(kind),
    }
}

fn describe_explicit_copy(kind: CopyKind) -> &'static str {
    match kind {
        CopyKind::Insertion => {
            "the source was not computed in place; make the destination's slice the destination of the source's producer"
        }
        CopyKind::Materialization => {
            "the source was not computed in place; make the destination that of the source's producer"
        }
        CopyKind::StoreToGlobal => {
            "the value was not computed in the global; load the global, update that tensor and store it, in one block"
        }
        CopyKind::StoreToMemref => {
            "the source was not computed in the memref; compute it into a tensor.empty, and mark the destination `restrict`"
        }
        CopyKind::Assembly => {
            "an operand was not computed in its slice of the result; compute it into a tensor.empty that has no other use"
        }
        CopyKind::Clone => {
            "the op requests a copy; use its source directly if that need not have its own buffer"
        }
        CopyKind::SavedDestination => {
            "a write must go to this buffer while its old elements are still read; read them before that write"
        }
    }
}

fn describe_read_only_value(kind: ReadOnlyKind) -> String {
    match kind {
        ReadOnlyKind::Argument => {
            format!("the caller owns this argument; mark it {{{WRITABLE} = true}} if it may be overwritten")
        }
        ReadOnlyKind::Global => {
            "this is a global; it is written in place only before a store to it in the same block".into()
        }
        ReadOnlyKind::Memref => "this is a memref; mark it `restrict writable` if it may be overwritten".into(),
        ReadOnlyKind::Other => {
            "this is a constant or is not owned here; write into a tensor.empty if the old elements are not read".into()
        }
    }
}
