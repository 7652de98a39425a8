//! The options of a bufferization.

use std::iter::repeat_n;
use std::sync::Arc;

use tenure_ir::{Attr, Builder, Context, DYNAMIC, Module, Op, Result, Shape, Type, TypeKind, Value};

/// The layout of a buffer whose producer is not bufferized with it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Layout {
    /// Dense and row-major. A buffer that is laid out otherwise is copied.
    Identity,
    /// Any strides and offset.
    FullyDynamic,
    /// As `FullyDynamic`, but a function's results have the layouts that its body gives them.
    Inferred,
}

/// The memory space of new buffers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemorySpaces {
    /// In the default space, unless an op or its operands say otherwise.
    Default,
    /// In the space that the tensor's encoding names.
    FromEncoding,
    /// As `Default`, but a buffer whose memory space cannot be inferred is an error.
    MustInfer,
}

/// Chooses the ops to bufferize.
pub type OpFilter = Arc<dyn Fn(&Module, Op) -> bool + Send + Sync>;
/// Builds an allocation of a buffer type, given its dynamic sizes.
pub type AllocateFn = Arc<dyn Fn(&mut Builder, Type, &[Value]) -> Result<Value> + Send + Sync>;
/// Builds a copy from the first buffer into the second.
pub type CopyFn = Arc<dyn Fn(&mut Builder, Value, Value) -> Result + Send + Sync>;

/// How tensors become buffers. The defaults are those of `--one-shot-bufferize`.
#[derive(Clone)]
pub struct Options {
    /// Whether the signatures of functions and calls change too.
    pub function_boundaries: bool,
    /// Whether an argument of a public function is written only if it is marked `bufferization.writable`.
    pub protect_public_arguments: bool,
    /// Whether signatures state which results are, or may be, writable arguments.
    pub mark_returned_arguments: bool,
    /// Whether an op that MLIR cannot lower on buffers is expanded into ops that it can lower.
    pub expand_unlowerable_ops: bool,
    /// Whether `bufferization.dealloc_tensor` is erased, because deallocation follows and frees every buffer.
    pub erase_tensor_frees: bool,
    /// Whether the ops in nested symbol tables, such as a `gpu.module`, are bufferized too.
    pub nested_symbol_tables: bool,
    /// The layout of function arguments and results.
    pub boundary_layout: Layout,
    /// The layout of buffers for tensors that come from ops that are not bufferized.
    pub unknown_layout: Layout,
    /// Whether ops without a model may stay on tensors, connected by `to_tensor` and `to_buffer`.
    pub allow_unknown_ops: bool,
    /// Ops that it rejects stay on tensors, connected likewise.
    pub filter: Option<OpFilter>,
    /// Whether every destination is copied, whatever the analysis would allow.
    pub copy_before_write: bool,
    /// Whether a view that only one branch needs a copy of is copied at its definition, before the branch, as in MLIR.
    pub copy_views_before_branches: bool,
    /// Functions in which every destination is copied.
    pub unanalyzed_functions: Vec<String>,
    /// Whether iterations of a parallel region are kept from writing one buffer from outside it.
    pub check_parallel_regions: bool,
    /// Makes the analysis visit each op's operands in an order that depends on the seed.
    pub shuffle_seed: Option<u64>,
    /// The memory space of new buffers.
    pub memory_spaces: MemorySpaces,
    /// The alignment of new buffers in bytes; zero for none.
    pub alignment: u64,
    /// Builds allocations instead of `memref.alloc`.
    pub allocate: Option<AllocateFn>,
    /// Builds copies instead of `memref.copy`.
    pub copy: Option<CopyFn>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            function_boundaries: false,
            protect_public_arguments: false,
            mark_returned_arguments: false,
            expand_unlowerable_ops: false,
            erase_tensor_frees: false,
            nested_symbol_tables: true,
            boundary_layout: Layout::Inferred,
            unknown_layout: Layout::FullyDynamic,
            allow_unknown_ops: false,
            filter: None,
            copy_before_write: false,
            copy_views_before_branches: true,
            unanalyzed_functions: Vec::new(),
            check_parallel_regions: true,
            shuffle_seed: None,
            memory_spaces: MemorySpaces::Default,
            alignment: 64,
            allocate: None,
            copy: None,
        }
    }
}

impl Options {
    /// The options of `--bufferize`.
    pub fn strict() -> Self {
        Options {
            function_boundaries: true,
            protect_public_arguments: true,
            mark_returned_arguments: true,
            expand_unlowerable_ops: true,
            erase_tensor_frees: true,
            copy_views_before_branches: false,
            boundary_layout: Layout::Identity,
            ..Self::default()
        }
    }

    /// The memory space of a new buffer for a tensor of this type.
    pub fn memory_space(&self, ctx: &Context, tensor: Type) -> Option<Attr> {
        if self.memory_spaces != MemorySpaces::FromEncoding {
            return None;
        }
        tensor.as_tensor(ctx)?.encoding
    }

    /// The memref type for a tensor type, in the space for new buffers. Any other type stays as it is.
    pub fn buffer_type(&self, ctx: &Context, tensor: Type, layout: Layout) -> Type {
        layout.memref_type(ctx, tensor, self.memory_space(ctx, tensor))
    }
}

impl Layout {
    /// The memref type in this layout and `space`, with the shape and the elements of a tensor or a memref
    /// type. Any other type stays as it is.
    pub fn memref_type(self, ctx: &Context, like: Type, space: Option<Attr>) -> Type {
        let (shape, element) = match &ctx[like] {
            TypeKind::Tensor(tensor) => (&tensor.shape, tensor.element),
            TypeKind::MemRef(memref) => (&memref.shape, memref.element),
            TypeKind::UnrankedTensor(element) | TypeKind::UnrankedMemRef { element, .. } => {
                return ctx.unranked_memref_type(*element, space);
            }
            _ => return like,
        };
        if self == Layout::Identity {
            return ctx.memref_type(shape, element, None, space);
        }
        let strides: Shape = repeat_n(DYNAMIC, shape.len()).collect();
        ctx.memref_type(shape, element, Some(ctx.strided_layout(&strides, DYNAMIC)), space)
    }
}
