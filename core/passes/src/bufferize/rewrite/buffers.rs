//! Allocating, copying and converting buffers, for the rewriter and for the models.

use std::iter::repeat_n;

use smallvec::SmallVec;
use tenure_core::{Buffers, Options, Session};
use tenure_ir::{Builder, Diagnostic, Op, Result, SymbolTables, Type, Value};
use tenure_memref::CastOp;

use super::copy_reasons::CopyTrigger;
use super::layouts::{is_cast_compatible, to_identity_layout};
use super::rewriter::Rewriter;
use crate::analysis::in_place::Decision;
use crate::analysis::in_place::linear_ir::{UseId, ValueOrigin};

impl Rewriter<'_, '_> {
    /// Builds a dense buffer with the shape of `source`. With a `trigger`, it also copies the elements.
    pub(super) fn build_dense_buffer(
        &mut self,
        b: &mut Builder,
        source: Value,
        trigger: Option<CopyTrigger>,
    ) -> Result<Value> {
        let ctx = b.ctx();
        let ty = b.ty(source);
        if !b.is_memref(source) {
            let copy = self.context.tensor_likes.general().find_map(|model| model.duplicate(b, source));
            return copy.ok_or_else(|| {
                let message = format!(
                    "cannot copy a buffer of type {}: its TensorLikeInterface has no `duplicate`",
                    ty.display(ctx)
                );
                Diagnostic::error(b.location, message)
            });
        }
        // A ranked copy needs no loop over the dimensions, and no runtime library.
        if ty.rank(ctx).is_none()
            && let Some(ranked) = CastOp::source_of(b, source)
            && b.ty(ranked).rank(ctx).is_some()
        {
            let copy = self.build_dense_buffer(b, ranked, trigger)?;
            return Ok(CastOp::build(b, copy, ty));
        }
        self.build_buffer_like(b, source, to_identity_layout(ctx, ty), trigger)
    }

    pub(super) fn build_buffer_like(
        &mut self,
        b: &mut Builder,
        source: Value,
        ty: Type,
        trigger: Option<CopyTrigger>,
    ) -> Result<Value> {
        self.session.count("num-buffer-alloc", 1);
        let buffer = self.buffer_builder.allocate_like(b, source, ty)?;
        if let Some(trigger) = trigger {
            self.build_copy(b, source, buffer, trigger)?;
        }
        Ok(buffer)
    }

    fn build_copy(&mut self, b: &mut Builder, source: Value, target: Value, trigger: CopyTrigger) -> Result {
        let copy = self.buffer_builder.copy(b, source, target)?;
        if self.session.explain {
            self.explain_copy(b, copy, source, trigger);
        }
        Ok(())
    }

    fn find_current_use(&self, b: &Builder, op: Op, index: usize) -> Option<UseId> {
        self.function.find_use(self.current_op?, b.operand_use(op, index))
    }
}

impl<'r> Buffers<'r> for Rewriter<'_, 'r> {
    fn options(&self) -> &Options {
        self.context.options
    }

    fn session(&mut self) -> &mut Session<'r> {
        self.session
    }

    fn symbols(&mut self) -> &mut SymbolTables {
        self.symbols
    }

    fn type_of(&self, result: Value) -> Type {
        // An op's results are created in order, so they are sorted by id.
        match self.pending_results.binary_search_by_key(&result, |&(value, _)| value) {
            Ok(index) => self.types.value_type(self.pending_results[index].1),
            Err(_) => Type::NONE,
        }
    }

    fn is_already_in_place(&self, op: Op) -> bool {
        let Some(current) = self.current_op else { return false };
        current.op == op
            && current.uses.iter().any(|use_id| {
                self.decisions.redundant_copies.contains(use_id)
                    && self.types.is_as_planned(self.function.uses[use_id].value)
            })
    }

    fn is_out_of_place(&self, b: &Builder, op: Op, index: usize) -> bool {
        self.find_current_use(b, op, index)
            .is_some_and(|use_id| self.decisions.uses[use_id] != Decision::InPlace)
    }

    fn is_undefined(&self, b: &Builder, op: Op, index: usize) -> bool {
        let use_id = self.find_current_use(b, op, index);
        use_id.is_some_and(|use_id| self.function.used_value(use_id).origin == ValueOrigin::Undefined)
    }

    fn allocate(&mut self, b: &mut Builder, ty: Type, sizes: &[Value]) -> Result<Value> {
        self.session.count("num-buffer-alloc", 1);
        self.buffer_builder.allocate(b, ty, sizes)
    }

    fn copy(&mut self, b: &mut Builder, source: Value, target: Value) -> Result {
        self.build_copy(b, source, target, CopyTrigger::Model)
    }

    fn convert(&mut self, b: &mut Builder, buffer: Value, ty: Type) -> Result<Value> {
        let ctx = b.ctx();
        let source_type = b.ty(buffer);
        if is_cast_compatible(ctx, source_type, ty) {
            return Ok(CastOp::build(b, buffer, ty));
        }
        if let Some(source) = source_type.as_memref(ctx) {
            for layout in [None, ty.as_memref(ctx).and_then(|target| target.layout)] {
                let copy_type = ctx.memref_type(&source.shape, source.element, layout, ty.memory_space(ctx));
                if is_cast_compatible(ctx, copy_type, ty) {
                    let copy =
                        self.build_buffer_like(b, buffer, copy_type, Some(CopyTrigger::Conversion(ty)))?;
                    return Ok(CastOp::build(b, copy, ty));
                }
            }
        }
        let message =
            format!("cannot convert a buffer of type {} to {}", source_type.display(ctx), ty.display(ctx));
        Err(Diagnostic::error(b.location, message))
    }

    fn replace(&mut self, b: &mut Builder, op: Op, values: &[Value]) -> Result {
        let mut tensor_count = 0;
        for (index, &value) in values.iter().enumerate() {
            let result = b.result(op, index);
            match self.pending_results.get(tensor_count) {
                Some(&(tensor, id)) if tensor == result => {
                    self.buffers[id] = Some(self.convert(b, value, self.types.value_type(id))?);
                    tensor_count += 1;
                }
                _ => b.replace_all_uses(result, value),
            }
        }
        b.erase_op(op);
        Ok(())
    }

    fn drop_destination_results(&mut self, b: &mut Builder, op: Op) -> Result {
        let mut is_dropped: SmallVec<bool, 8> = repeat_n(false, b.results(op).len()).collect();
        for &(result, id) in &self.pending_results {
            if let ValueOrigin::Same(use_id) = self.function.values[id].origin {
                self.buffers[id] = Some(b.used_value(self.function.uses[use_id].operand));
                is_dropped[b.position(result)] = true;
            }
        }
        b.retain_results(op, |index| !is_dropped[index]);
        Ok(())
    }
}
