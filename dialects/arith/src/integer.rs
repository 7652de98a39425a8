//! Arithmetic on integers and indices.

use tenure_ir::op_family;

use crate::rules::{INTEGER_LIKE, bools_like};
use crate::{Overflow, binary_builder};

macro_rules! binary {
    ($list:ident: $($trait:ident)|+, { $($properties:tt)* } $format:literal $(, traps_if: $traps_if:expr)?;
     $($members:tt)*) => {
        op_family! {
            pub(crate) const $list = {
                operands { lhs: One = same_as("result"), rhs: One = same_as("result") }
                results { result: One = INTEGER_LIKE }
                properties { $($properties)* }
                traits: ELEMENTWISE $(| $trait)+,
                format: $format,
                $(traps_if: $traps_if,)?
            }
            impl { binary_builder!(); }
            $($members)*
        }
    };
}

binary! {
    WRAPPING: PURE, { overflow as "overflowFlags": Defaulted<Overflow> }
    "$lhs, $rhs {overflow$overflowFlags} @attrs : #result";
    /// Adds.
    AddIOp = "arith.addi";
    /// Subtracts.
    SubIOp = "arith.subi";
    /// Multiplies.
    MulIOp = "arith.muli";
    /// Shifts left.
    ShLIOp = "arith.shli";
}

binary! {
    TOTAL: PURE, {} "$lhs, $rhs @attrs : #result";
    /// Bitwise and.
    AndIOp = "arith.andi";
    /// Bitwise or.
    OrIOp = "arith.ori";
    /// Bitwise exclusive or.
    XOrIOp = "arith.xori";
    /// The signed maximum.
    MaxSIOp = "arith.maxsi";
    /// The unsigned maximum.
    MaxUIOp = "arith.maxui";
    /// The signed minimum.
    MinSIOp = "arith.minsi";
    /// The unsigned minimum.
    MinUIOp = "arith.minui";
}

binary! {
    SHIFTS: PURE, { is_exact as "isExact": Flag } "$lhs, $rhs {exact$isExact} @attrs : #result";
    /// Shifts right, filling with zeros.
    ShRUIOp = "arith.shrui";
    /// Shifts right, filling with the sign.
    ShRSIOp = "arith.shrsi";
}

binary! {
    DIVISIONS: PURE | MAY_TRAP, { is_exact as "isExact": Flag } "$lhs, $rhs {exact$isExact} @attrs : #result",
    traps_if: |ir, op| ir.division_may_trap(op);
    /// Unsigned division.
    DivUIOp = "arith.divui";
    /// Signed division, rounded towards zero.
    DivSIOp = "arith.divsi";
}

binary! {
    PARTIAL: PURE | MAY_TRAP, {} "$lhs, $rhs @attrs : #result",
    traps_if: |ir, op| ir.division_may_trap(op);
    /// Unsigned division, rounded up.
    CeilDivUIOp = "arith.ceildivui";
    /// Signed division, rounded up.
    CeilDivSIOp = "arith.ceildivsi";
    /// Signed division, rounded down.
    FloorDivSIOp = "arith.floordivsi";
    /// The unsigned remainder.
    RemUIOp = "arith.remui";
    /// The signed remainder.
    RemSIOp = "arith.remsi";
}

op_family! {
    pub(crate) const PRODUCTS = {
        operands { lhs: One = INTEGER_LIKE, rhs: One = same_as("lhs") }
        results { low: One = same_as("lhs"), high: One = same_as("lhs") }
        traits: PURE | ELEMENTWISE,
        format: "$lhs, $rhs @attrs : #lhs",
    }
    impl {}
    /// Both halves of a signed product.
    MulSIExtendedOp = "arith.mulsi_extended";
    /// Both halves of an unsigned product.
    MulUIExtendedOp = "arith.mului_extended";
}

op_family! {
    pub(crate) const SUMS = {
        operands { lhs: One = same_as("sum"), rhs: One = same_as("sum") }
        results { sum: One = INTEGER_LIKE, overflow: One = bools_like("sum") }
        traits: PURE | ELEMENTWISE,
        format: "$lhs, $rhs @attrs : #sum, #overflow",
    }
    impl {}
    /// An unsigned sum and its carry.
    AddUIExtendedOp = "arith.addui_extended";
    /// An unsigned difference and its borrow. Since MLIR 24.
    SubUIExtendedOp = "arith.subui_extended";
}
