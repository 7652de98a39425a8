//! Which types count as tensors, and which ops are bufferized.

use tenure_bufferization::{ToBufferOp, ToTensorOp};
use tenure_core::{BufferizableOpInterface, Layout, Lookup, Options, Registry, TensorLikeInterface};
use tenure_ir::{Context, Module, Op, Traits, Type, TypeKind};

/// What the rewrite does with an op.
#[derive(Clone, Copy)]
pub(crate) enum OpAction<'a> {
    /// Its model rewrites it.
    Bufferize(&'a dyn BufferizableOpInterface),
    /// It forwards tensors along the edges of an op that is bufferized, and only its operands change.
    Forward,
    /// The options leave it on tensors.
    Exclude,
    /// It has no model.
    Unknown,
}

impl OpAction<'_> {
    pub(crate) fn takes_buffers(self) -> bool {
        matches!(self, OpAction::Bufferize(_) | OpAction::Forward)
    }
}

/// Whether the parent of `op` is a terminator, as for the insertions that end a parallel region.
pub(crate) fn is_within_terminator(ir: &Module, op: Op) -> bool {
    ir.parent_op(op).is_some_and(|parent| ir.has_any_trait(parent, Traits::TERMINATOR))
}

/// The options and the model tables of one bufferization.
#[derive(Clone, Copy)]
pub(crate) struct BufferizationContext<'a> {
    pub options: &'a Options,
    pub registry: &'a Registry,
    pub models: Lookup<'a, dyn BufferizableOpInterface>,
    pub tensor_likes: Lookup<'a, dyn TensorLikeInterface>,
}

impl<'a> BufferizationContext<'a> {
    pub(crate) fn new(options: &'a Options, registry: &'a Registry) -> Self {
        BufferizationContext { options, registry, models: registry.table(), tensor_likes: registry.table() }
    }

    #[inline]
    pub(crate) fn is_tensor(&self, ctx: &Context, ty: Type) -> bool {
        ty.is_tensor(ctx) || (ty.is_dialect(ctx) && self.tensor_like_buffer_type(ctx, ty).is_some())
    }

    /// The type of a buffer for `ty`, also within function types. Any other type is returned unchanged.
    pub(crate) fn buffer_type(&self, ctx: &Context, ty: Type, layout: Layout) -> Type {
        match &ctx[ty] {
            TypeKind::Tensor(_) | TypeKind::UnrankedTensor(_) => self.options.buffer_type(ctx, ty, layout),
            TypeKind::Dialect(_) => self.tensor_like_buffer_type(ctx, ty).unwrap_or(ty),
            TypeKind::Function(function) => tenure_ir::with_stack(|| {
                let inputs = self.buffer_types(ctx, &function.inputs, layout);
                let results = self.buffer_types(ctx, &function.results, layout);
                ctx.function_type(&inputs, &results)
            }),
            _ => ty,
        }
    }

    pub(crate) fn buffer_types(&self, ctx: &Context, types: &[Type], layout: Layout) -> Vec<Type> {
        types.iter().map(|&ty| self.buffer_type(ctx, ty, layout)).collect()
    }

    fn tensor_like_buffer_type(&self, ctx: &Context, ty: Type) -> Option<Type> {
        self.tensor_likes.general().find_map(|model| model.buffer_type(ctx, ty))
    }

    /// Whether some ops may remain on tensors.
    pub(crate) fn is_partial(&self) -> bool {
        !self.options.function_boundaries || self.options.allow_unknown_ops || self.options.filter.is_some()
    }

    /// Whether `op` is a symbol table below the root whose contents are not bufferized.
    pub(crate) fn skips_symbol_table(&self, ir: &Module, op: Op) -> bool {
        !self.options.nested_symbol_tables && ir.has_any_trait(op, Traits::SYMBOL_TABLE)
    }

    /// Whether no op may be inserted into the regions of `op`.
    pub(crate) fn forbids_insertion(&self, ir: &Module, op: Op) -> bool {
        self.models.get(ir, op).is_some_and(|model| model.forbids_insertion())
    }

    /// The action for an op that is bufferized independently of its parent.
    pub(crate) fn select_action(&self, ir: &Module, op: Op) -> OpAction<'a> {
        if let Some(filter) = &self.options.filter {
            let is_materialization = ir.is::<ToTensorOp>(op) || ir.is::<ToBufferOp>(op);
            if !is_materialization && !filter(ir, op) {
                return OpAction::Exclude;
            }
        }
        if !self.options.function_boundaries && ir.has_any_trait(op, Traits::FUNCTION | Traits::CALL) {
            return OpAction::Exclude;
        }
        self.models.get(ir, op).map_or(OpAction::Unknown, OpAction::Bufferize)
    }
}
