//! Calling conventions, and the part of them that can be checked without running the program.

use tenure::dialects::bufferization::attribute_names::WRITABLE;
use tenure::dialects::{memref, ml_program};
use tenure_ir::function::Side;
use tenure_ir::{Attr, Module, Op, Type};

/// What a pipeline guarantees in addition to correct results and the absence of faults.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Convention {
    /// The contract of `--bufferize`: [`Self::Freed`], tensors become identity-layout memrefs, only writable
    /// arguments are written, and there is no new mutable global.
    Strict,
    /// [`Self::Strict`], with results passed as parameters, and no heap allocation.
    Workspace,
    /// Every buffer is freed or returned. Each result is a separate heap allocation or a declared alias.
    Freed,
    /// No further guarantee.
    Unfreed,
}

impl Convention {
    pub(super) fn is_strict(self) -> bool {
        matches!(self, Self::Strict | Self::Workspace)
    }

    /// Checks the static guarantees for `function` in the bufferized module `ir`. The error is a description.
    pub(super) fn check_module(
        self,
        ir: &Module,
        function: Op,
        original: &Signature,
    ) -> Result<(), &'static str> {
        let is_tensor = |&value: &_| ir.is_tensor(value);
        if ir.walk(ir.root()).any(|op| ir.operands(op).iter().chain(ir.results(op)).any(is_tensor)) {
            return Err("a tensor remains after bufferization");
        }
        let bufferized = Signature::new(ir, function);
        let Some(inputs) = bufferized.inputs.get(..original.inputs.len()) else {
            return Err("an argument is missing");
        };
        if !self.is_strict() {
            return Ok(());
        }
        if bufferized.mutable_global_count > original.mutable_global_count {
            return Err("the module has a new mutable global");
        }
        let ctx = ir.ctx();
        let to_buffer_type = |&ty: &Type| match ty.as_tensor(ctx) {
            Some(tensor) => ctx.memref_type(&tensor.shape, tensor.element, None, None),
            None => ty,
        };
        let matches =
            |before: &[Type], after: &[Type]| before.iter().map(to_buffer_type).eq(after.iter().copied());
        let is_preserved = if self == Self::Workspace {
            matches(&original.inputs, inputs)
        } else {
            matches(&original.inputs, &bufferized.inputs) && matches(&original.results, &bufferized.results)
        };
        if is_preserved {
            Ok(())
        } else {
            Err("the signature is not the original with identity-layout memrefs")
        }
    }
}

/// The interface that callers of a program rely on.
pub(super) struct Signature {
    pub(super) inputs: Vec<Type>,
    pub(super) results: Vec<Type>,
    /// For each argument, whether it may be written. `None` leaves that to the convention.
    writable: Vec<Option<bool>>,
    mutable_global_count: usize,
}

impl Signature {
    pub(super) fn new(ir: &Module, function: Op) -> Self {
        let function_type = ir.function_type(function);
        let mut writable = Vec::new();
        for (index, ty) in function_type.inputs.iter().enumerate() {
            let attribute = ir.signature_attribute(function, Side::Arguments, index, WRITABLE);
            writable.push(if ty.is_memref(ir.ctx()) {
                Some(true)
            } else {
                attribute.map(|value| value == Attr::TRUE)
            });
        }
        let is_mutable_global = |&op: &Op| {
            ir.cast::<memref::GlobalOp>(op).is_some_and(|global| !global.constant(ir))
                || ir.cast::<ml_program::GlobalOp>(op).is_some_and(|global| global.is_mutable(ir))
        };
        Self {
            inputs: function_type.inputs.to_vec(),
            results: function_type.results.to_vec(),
            writable,
            mutable_global_count: ir.ops(ir.body()).filter(is_mutable_global).count(),
        }
    }

    /// Whether the bufferized function may write argument number `index`.
    pub(super) fn is_writable(&self, index: usize, convention: Convention) -> bool {
        self.writable[index].unwrap_or(!convention.is_strict())
    }
}
