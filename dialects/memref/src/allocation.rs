//! Allocation and deallocation.

use tenure_ir::def::{Edge, Edges, EffectKind, TypeRule};
use tenure_ir::shaped::Alignment;
use tenure_ir::text::Directive;
use tenure_ir::{Builder, Module, Op, OpState, Result, Type, Value, ensure};

const LINEAR: TypeRule =
    TypeRule::new("a memref of rank one", |ctx, ty| ty.is_memref(ctx) && ty.rank(ctx) == Some(1));

tenure_ir::ops! {
    /// Allocates a buffer on the heap.
    AllocOp = "memref.alloc" {
        operands { dynamic_sizes: Many = INDEX, symbols: Many = INDEX }
        results { memref: One = RANKED_MEMREF.with(EffectKind::ALLOCATE) }
        properties { alignment: Option<Alignment> }
        format: "($dynamic_sizes){[$symbols]} {24: alignment = $alignment} @attrs : #memref",
        verify: verify_sizes_and_symbols,
    }

    /// Allocates a buffer on the stack.
    AllocaOp = "memref.alloca" {
        operands { dynamic_sizes: Many = INDEX, symbols: Many = INDEX }
        results { memref: One = RANKED_MEMREF.with(EffectKind::ALLOCATE_ON_STACK) }
        properties { alignment: Option<Alignment> }
        format: "($dynamic_sizes){[$symbols]} {24: alignment = $alignment} @attrs : #memref",
        verify: |ir, op| {
            let has_scope = ir.ancestors(op).any(|outer| ir.has_any_trait(outer, Traits::ALLOCATION_SCOPE));
            ensure!(ir, op, has_scope, "must be within a function or another allocation scope");
            verify_sizes_and_symbols(ir, op)
        },
    }

    /// Frees a buffer and allocates one of another size that starts with the same elements.
    ReallocOp = "memref.realloc" {
        operands { source: One = LINEAR.read().with(EffectKind::FREE), dynamic_size: Optional = INDEX }
        results { result: One = LINEAR.with(EffectKind::ALLOCATE) }
        properties { alignment: Option<Alignment> }
        format: "$source{($dynamic_size)} {24: alignment = $alignment} @attrs : #source to #result",
        verify: |ir, op| {
            let source = ReallocOp(op).source(ir);
            let result = ir.result(op, 0);
            crate::verify_identity_layouts(ir, op, [source, result])?;
            crate::verify_same_space(ir, op, source, result)?;
            ir.verify_same_elements(op, source, result)?;
            ir.verify_dynamic_sizes(op, result, &ir.operands(op)[1..])
        },
    }

    /// Frees a heap buffer.
    DeallocOp = "memref.dealloc" {
        operands { memref: One = MEMREF.with(EffectKind::FREE) }
        format: "$memref @attrs : #memref",
    }

    /// Runs its region once, and then releases the stack buffers allocated in it.
    AllocaScopeOp = "memref.alloca_scope" {
        results { results: Many = ANY }
        regions { body: OneBlock }
        traits: ALLOCATION_SCOPE | RECURSIVE_EFFECTS,
        format: "@results $body @attrs",
        directives: &[Directive::RESULTS],
        terminator: "memref.alloca_scope.return",
        implicit_terminator: |b| _ = OpState::of::<AllocaScopeReturnOp>().build(b),
        flow: |_, _| Edges::from(&[Edge::enter(0, 0, 0), Edge::leave(0, 0)]),
    }

    /// Gives the results of a `memref.alloca_scope`.
    AllocaScopeReturnOp = "memref.alloca_scope.return" {
        operands { values: Many = ANY }
        traits: PURE | TERMINATOR,
        format: "@attrs {$values : #values}",
        parents: &["memref.alloca_scope"],
    }
}

impl AllocOp {
    /// A heap buffer of type `ty`, given one size for each dynamic dimension.
    pub fn build(b: &mut Builder, ty: Type, dynamic_sizes: &[Value], alignment: Option<i64>) -> Value {
        build_allocation(b, OpState::of::<Self>(), ty, dynamic_sizes, alignment)
    }
}

impl AllocaOp {
    /// A stack buffer of type `ty`, given one size for each dynamic dimension.
    pub fn build(b: &mut Builder, ty: Type, dynamic_sizes: &[Value], alignment: Option<i64>) -> Value {
        build_allocation(b, OpState::of::<Self>(), ty, dynamic_sizes, alignment)
    }
}

impl DeallocOp {
    /// Frees `memref`.
    pub fn build(b: &mut Builder, memref: Value) -> Op {
        OpState::of::<Self>().operand(memref).build(b)
    }
}

fn build_allocation(
    b: &mut Builder,
    mut state: OpState,
    ty: Type,
    sizes: &[Value],
    alignment: Option<i64>,
) -> Value {
    let alignment = alignment.map(|bytes| b.ctx().int_attr(Type::I64, bytes));
    state.operands(sizes).result(ty).property("alignment", alignment).build_value(b)
}

fn verify_sizes_and_symbols(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let memref = ir.result(op, 0);
    ir.verify_dynamic_sizes(op, memref, ir.operand_group(op, 0))?;
    let expected = ir.ty(memref).layout_symbol_count(ctx);
    let found = ir.operand_group(op, 1).len();
    ensure!(ir, op, found == expected, "requires {expected} symbols for its layout, not {found}");
    Ok(())
}
