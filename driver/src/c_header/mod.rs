//! A C header with a typed wrapper for each public function.
//!
//! MLIR's `_mlir_ciface_` entry points take memref descriptors. A wrapper takes plain pointers and dynamic sizes,
//! builds the descriptors, and unpacks the results.

mod names;
mod signature;
mod writer;

use rustc_hash::FxHashSet;
use tenure_bufferization::attribute_names::WRITABLE;
use tenure_core::{Pass, PassInstrumentation, Session};
use tenure_ir::function::Side;
use tenure_ir::{Attr, Module, Op, Result};

use signature::Signature;

/// Makes MLIR's lowering emit the `_mlir_ciface_` entry point of a function.
const EMIT_C_INTERFACE: &str = "llvm.emit_c_interface";

/// Observes a pipeline, and then writes the header for its output.
#[derive(Default)]
pub(crate) struct HeaderBuilder {
    /// Pairs of a function and the index of an argument that it never writes.
    read_only_arguments: FxHashSet<(Op, usize)>,
}

impl PassInstrumentation for HeaderBuilder {
    /// Only the convention of `--bufferize` protects tensor arguments, and its output no longer tells them apart.
    fn before_pass(&mut self, pass: &Pass, ir: &Module, _: &Session) {
        if pass.name != "bufferize-tensors" {
            return;
        }
        let ctx = ir.ctx();
        for function in collect_entry_points(ir) {
            for (index, ty) in ir.function_type(function).inputs.iter().enumerate() {
                let writable = ir.signature_attribute(function, Side::Arguments, index, WRITABLE);
                if ty.is_tensor(ctx) && writable.and_then(|flag| flag.as_bool(ctx)) != Some(true) {
                    self.read_only_arguments.insert((function, index));
                }
            }
        }
    }
}

impl HeaderBuilder {
    /// Returns the header, and sets `llvm.emit_c_interface` on the functions that it wraps.
    pub(crate) fn build(&self, ir: &mut Module) -> Result<String> {
        let mut signatures = Vec::new();
        for function in collect_entry_points(ir) {
            let is_read_only = |index| self.read_only_arguments.contains(&(function, index));
            signatures.push(Signature::from_function(ir, function, is_read_only)?);
            ir.set_attribute(function, EMIT_C_INTERFACE, Attr::UNIT);
        }
        Ok(writer::write_header(&signatures))
    }
}

/// The public function definitions of the outermost module.
fn collect_entry_points(ir: &Module) -> Vec<Op> {
    let mut functions = ir.functions(ir.root());
    functions.retain(|&function| {
        ir.parent_op(function) == Some(ir.root())
            && ir.is_public(function)
            && ir.function_entry(function).is_some()
    });
    functions
}
