//! Ops that transfer the ownership of buffers.

use std::iter::repeat_n;

use tenure_ir::def::EffectKind;
use tenure_ir::text::Directive;
use tenure_ir::{Builder, OpState, Type, Types, Value, ensure};

tenure_ir::ops! {
    /// A new buffer with the contents of another.
    CloneOp = "bufferization.clone" {
        operands { input: One = MEMREF.read() }
        results { output: One = MEMREF.with(EffectKind::ALLOCATE) }
        format: "$input @attrs : #input to #output",
        verify: |ir, op| ir.verify_same_contents(op, ir.operand(op, 0), ir.result(op, 0)),
    }

    /// Frees, once, each allocation whose condition is true and that no retained memref aliases. Each result is
    /// true if the retained memref takes ownership of such an allocation.
    DeallocOp = "bufferization.dealloc" {
        operands { memrefs: Many = MEMREF.with(EffectKind::FREE), conditions: Many = BOOL, retained: Many = MEMREF }
        results { updated_conditions: Many = BOOL }
        format: "{($memrefs : #memrefs) if ($conditions)} {retain ($retained : #retained)} @attrs@results",
        directives: &[Directive {
            name: "results",
            covers: &[],
            parse: |_, parsed| {
                let count = parsed.operands("retained").len();
                parsed.result_types(0).resize(count, Type::I1);
                Ok(())
            },
            print: |_, _| {},
        }],
        verify: |ir, op| {
            let dealloc = DeallocOp(op);
            let has_all_conditions = dealloc.memrefs(ir).len() == dealloc.conditions(ir).len();
            ensure!(ir, op, has_all_conditions, "requires one condition for each memref");
            let has_all_results = dealloc.retained(ir).len() == ir.results(op).len();
            ensure!(ir, op, has_all_results, "requires one result for each retained memref");
            Ok(())
        },
    }
}

impl CloneOp {
    /// A copy of `input`, of the same type.
    pub fn build(b: &mut Builder, input: Value) -> Value {
        OpState::of::<Self>().operand(input).result(b.ty(input)).build_value(b)
    }
}

impl DeallocOp {
    /// Frees `memrefs` under `conditions`, except for the allocations that `retained` aliases.
    pub fn build(b: &mut Builder, memrefs: &[Value], conditions: &[Value], retained: &[Value]) -> Self {
        let results = Types::from_iter(repeat_n(Type::I1, retained.len()));
        Self(
            OpState::of::<Self>()
                .operands(memrefs)
                .operands(conditions)
                .operands(retained)
                .results(&results)
                .build(b),
        )
    }
}
