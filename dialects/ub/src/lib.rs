//! MLIR's `ub` dialect: poison values and unreachable code.

use tenure_ir::{Attr, Builder, Context, OpState, Type, Value};

tenure_ir::dialect!("ub", ops: [OPS]);

tenure_ir::properties! {
    /// An attribute of some dialect that says which parts of a value are poison; by default all are.
    pub Poison<'c>: Option<Attr> = "a poison attribute",
        get |ctx, attr| attr.as_dialect(ctx).map(|_| Some(attr)), or None, {
        const REQUIRED: bool = false;

        fn is_default(ctx: &Context, attr: Attr) -> bool {
            attr.as_dialect(ctx) == Some("ub.poison")
        }
    }
}

tenure_ir::ops! {
    /// A value that nothing may depend on.
    PoisonOp = "ub.poison" {
        results { result: One = ANY }
        properties { value: Poison }
        traits: PURE,
        format: "@attrs {<$value>} : #result",
    }

    /// Marks a point that control never reaches.
    UnreachableOp = "ub.unreachable" {
        traits: TERMINATOR | UNREACHABLE,
        format: "@attrs",
    }
}

impl PoisonOp {
    /// A poison value of type `ty`.
    pub fn build(b: &mut Builder, ty: Type) -> Value {
        OpState::of::<Self>().result(ty).build_value(b)
    }
}
