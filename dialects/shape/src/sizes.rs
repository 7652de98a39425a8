//! Ops that yield one extent.

use crate::types::{EXTENT, EXTENTS, SHAPE_OR_SIZE, SIZE, verify_errors_propagate};

tenure_ir::op_family! {
    pub(crate) const ARITHMETIC = {
        operands { lhs: One = EXTENT, rhs: One = EXTENT }
        results { result: One = EXTENT }
        traits: PURE | MAY_TRAP,
        format: "$lhs, $rhs @attrs : #lhs, #rhs -> #result",
        verify: verify_errors_propagate,
    }
    impl {}
    /// The sum.
    AddOp = "shape.add";
    /// The product.
    MulOp = "shape.mul";
    /// The quotient, rounded down.
    DivOp = "shape.div";
}

tenure_ir::op_family! {
    pub(crate) const MIN_MAX = {
        operands { lhs: One = SHAPE_OR_SIZE, rhs: One = SHAPE_OR_SIZE }
        results { result: One = SHAPE_OR_SIZE }
        traits: PURE,
        format: "$lhs, $rhs @attrs : #lhs, #rhs -> #result",
        verify: verify_errors_propagate,
    }
    impl {}
    /// The larger of two sizes, or of each pair of extents.
    MaxOp = "shape.max";
    /// The smaller of two sizes, or of each pair of extents.
    MinOp = "shape.min";
}

tenure_ir::ops! {
    /// A size that is known at compile time.
    ConstSizeOp = "shape.const_size" {
        results { result: One = SIZE }
        properties { value: Index }
        traits: PURE | CONSTANT,
        format: "$value @attrs",
    }

    /// An index as a size.
    IndexToSizeOp = "shape.index_to_size" {
        operands { arg: One = INDEX }
        results { result: One = SIZE }
        traits: PURE,
        format: "$arg @attrs",
    }

    /// A size as an index.
    SizeToIndexOp = "shape.size_to_index" {
        operands { arg: One = EXTENT }
        results { result: One = INDEX }
        traits: PURE,
        format: "$arg @attrs : #arg",
    }

    /// One extent of a shaped value.
    DimOp = "shape.dim" {
        operands { value: One = SHAPED, index: One = EXTENT }
        results { extent: One = EXTENT }
        traits: PURE | MAY_TRAP,
        format: "$value, $index @attrs : #value, #index -> #extent",
    }

    /// One extent of a shape.
    GetExtentOp = "shape.get_extent" {
        operands { shape: One = EXTENTS, dim: One = EXTENT }
        results { extent: One = EXTENT }
        traits: PURE | MAY_TRAP,
        format: "$shape, $dim @attrs : #shape, #dim -> #extent",
        verify: verify_errors_propagate,
    }

    /// The product of a shape's extents.
    NumElementsOp = "shape.num_elements" {
        operands { shape: One = EXTENTS }
        results { result: One = EXTENT }
        traits: PURE,
        format: "$shape @attrs : #shape -> #result",
        verify: verify_errors_propagate,
    }

    /// The number of a shape's extents.
    RankOp = "shape.rank" {
        operands { shape: One = EXTENTS }
        results { rank: One = EXTENT }
        traits: PURE,
        format: "$shape @attrs : #shape -> #rank",
        verify: verify_errors_propagate,
    }
}
