//! Ops that control which buffer a tensor is assigned to.

use tenure_ir::def::{Effect, EffectKind};
use tenure_ir::{Attr, Builder, Module, Op, OpState, Result, Type, Value, ensure};

tenure_ir::ops! {
    /// A tensor in a buffer of its own: a copy of another, or with undefined contents.
    AllocTensorOp = "bufferization.alloc_tensor" {
        operands { dynamic_sizes: Many = INDEX, copy: Optional = same_as("result"), size_hint: Optional = INDEX }
        results { result: One = TENSOR.with(EffectKind::ALLOCATE) }
        properties { memory_space: Option<AnyAttr> }
        format: "($dynamic_sizes) {copy($copy)} {size_hint=$size_hint} @properties @attrs : #result",
        verify: |ir, op| {
            let alloc = AllocTensorOp(op);
            if alloc.copy(ir).is_none() {
                ensure!(ir, op, ir.ty(alloc.result(ir)).rank(ir.ctx()).is_some(), "requires a rank, or a tensor to copy");
                return ir.verify_dynamic_sizes(op, alloc.result(ir), alloc.dynamic_sizes(ir));
            }
            ensure!(ir, op, alloc.dynamic_sizes(ir).is_empty(), "cannot have dynamic sizes if it has a 'copy' operand");
            Ok(())
        },
    }

    /// Frees the buffer of a tensor.
    DeallocTensorOp = "bufferization.dealloc_tensor" {
        operands { tensor: One = TENSOR }
        format: "$tensor @attrs : #tensor",
        effects: |_, _, report| report(Effect { kind: EffectKind::FREE, on: None }),
    }

    /// Stores a tensor in a memref, or in the buffer of another tensor.
    MaterializeInDestinationOp = "bufferization.materialize_in_destination" {
        operands { source: One = TENSOR, dest: One = SHAPED }
        results { result: Optional = same_as("dest") }
        properties { restrict: Flag, writable: Flag }
        format: "$source in {restrict$restrict} {writable$writable} $dest @attrs : @signature",
        verify: verify_materialize,
        // The write to a tensor's buffer is the op's purpose, so it stays even if its result is unused.
        effects: |ir, op, report| {
            let on = Some(MaterializeInDestinationOp(op).dest(ir)).filter(|&dest| ir.is_memref(dest));
            report(Effect { kind: EffectKind::WRITE, on });
        },
    }
}

impl AllocTensorOp {
    /// A tensor of type `ty` with undefined contents.
    pub fn build(b: &mut Builder, ty: Type, dynamic_sizes: &[Value], space: Option<Attr>) -> Value {
        OpState::of::<Self>()
            .operands(dynamic_sizes)
            .result(ty)
            .property("memory_space", space)
            .build_value(b)
    }

    /// A copy of a ranked tensor.
    pub fn build_copy(b: &mut Builder, source: Value) -> Value {
        OpState::of::<Self>().operands(&[]).operand(source).result(b.ty(source)).build_value(b)
    }
}

impl MaterializeInDestinationOp {
    /// Puts `source` in `dest`; the op has a result if `dest` is a tensor.
    pub fn build(b: &mut Builder, source: Value, dest: Value) -> Self {
        let mut state = OpState::of::<Self>();
        if b.is_tensor(dest) {
            state.result(b.ty(dest))
        } else {
            state.property("writable", Attr::UNIT)
        };
        Self(state.operand(source).operand(dest).build(b))
    }
}

fn verify_materialize(ir: &Module, op: Op) -> Result {
    let materialize = MaterializeInDestinationOp(op);
    let source = materialize.source(ir);
    let dest = materialize.dest(ir);
    if ir.is_tensor(dest) {
        ensure!(
            ir,
            op,
            materialize.result(ir).is_some(),
            "requires a result, since its destination is a tensor"
        );
        ensure!(
            ir,
            op,
            !materialize.restrict(ir) && !materialize.writable(ir),
            "can be 'restrict' or 'writable' only in a memref"
        );
    } else {
        ensure!(ir, op, ir.is_memref(dest), "requires a tensor or a memref as its destination");
        ensure!(
            ir,
            op,
            materialize.result(ir).is_none(),
            "cannot have a result, since its destination is a memref"
        );
        ensure!(ir, op, materialize.writable(ir), "requires 'writable', since its destination is a memref");
    }
    let is_ranked = |value| ir.ty(value).rank(ir.ctx()).is_some();
    ensure!(ir, op, is_ranked(source) == is_ranked(dest), "cannot mix ranked and unranked types");
    ir.verify_same_contents(op, source, dest)
}
