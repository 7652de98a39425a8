//! Binary ops on indices.

macro_rules! binary_ops {
    ($($(#[$doc:meta])* $type:ident = $name:literal $(| $trait:ident if $traps_if:expr)?;)*) => {
        tenure_ir::ops! {$(
            $(#[$doc])*
            $type = $name {
                operands { lhs: One = INDEX, rhs: One = INDEX }
                results { result: One = INDEX }
                traits: PURE $(| $trait)?,
                format: "$lhs, $rhs @attrs",
                $(traps_if: $traps_if,)?
            }
        )*}
    };
}

binary_ops! {
    /// The sum.
    AddOp = "index.add";
    /// The difference.
    SubOp = "index.sub";
    /// The product.
    MulOp = "index.mul";
    /// The signed quotient, rounded towards zero.
    DivSOp = "index.divs" | MAY_TRAP if |ir, op| ir.division_may_trap(op);
    /// The unsigned quotient, rounded down.
    DivUOp = "index.divu" | MAY_TRAP if |ir, op| ir.division_may_trap(op);
    /// The signed quotient, rounded up.
    CeilDivSOp = "index.ceildivs" | MAY_TRAP if |ir, op| ir.division_may_trap(op);
    /// The unsigned quotient, rounded up.
    CeilDivUOp = "index.ceildivu" | MAY_TRAP if |ir, op| ir.division_may_trap(op);
    /// The signed quotient, rounded down.
    FloorDivSOp = "index.floordivs" | MAY_TRAP if |ir, op| ir.division_may_trap(op);
    /// The signed remainder.
    RemSOp = "index.rems" | MAY_TRAP if |ir, op| ir.division_may_trap(op);
    /// The unsigned remainder.
    RemUOp = "index.remu" | MAY_TRAP if |ir, op| ir.division_may_trap(op);
    /// The signed maximum.
    MaxSOp = "index.maxs";
    /// The unsigned maximum.
    MaxUOp = "index.maxu";
    /// The signed minimum.
    MinSOp = "index.mins";
    /// The unsigned minimum.
    MinUOp = "index.minu";
    /// Shifts left.
    ShlOp = "index.shl";
    /// Shifts right, keeping the sign.
    ShrSOp = "index.shrs";
    /// Shifts right, filling with zeros.
    ShrUOp = "index.shru";
    /// The bits that are set in both.
    AndOp = "index.and";
    /// The bits that are set in either.
    OrOp = "index.or";
    /// The bits that differ.
    XOrOp = "index.xor";
}
