//! Conditions on shapes, witnesses that they hold, and code that relies on them.

use tenure_ir::def::{Edge, Edges};
use tenure_ir::text::Directive;
use tenure_ir::{OpState, ensure};

use crate::types::{EXTENTS, WITNESS};

tenure_ir::ops! {
    /// Whether shapes broadcast together.
    IsBroadcastableOp = "shape.is_broadcastable" {
        operands { shapes: Many = EXTENTS }
        results { result: One = BOOL }
        traits: PURE,
        format: "$shapes @attrs : #shapes",
    }

    /// Whether shapes are equal.
    ShapeEqOp = "shape.shape_eq" {
        operands { shapes: Many = EXTENTS }
        results { result: One = BOOL }
        traits: PURE,
        format: "$shapes @attrs : #shapes",
    }

    /// A witness whose outcome is known at compile time.
    ConstWitnessOp = "shape.const_witness" {
        results { result: One = WITNESS }
        properties { passing: Bool }
        traits: PURE | CONSTANT,
        format: "$passing @attrs",
    }

    /// Requires that shapes broadcast together.
    CstrBroadcastableOp = "shape.cstr_broadcastable" {
        operands { shapes: Many = EXTENTS }
        results { result: One = WITNESS }
        format: "$shapes @attrs : #shapes",
        verify: |ir, op| {
            ensure!(ir, op, ir.operands(op).len() >= 2, "requires at least two shapes");
            Ok(())
        },
    }

    /// Requires that shapes are equal.
    CstrEqOp = "shape.cstr_eq" {
        operands { shapes: Many = EXTENTS }
        results { result: One = WITNESS }
        format: "$shapes @attrs : #shapes",
    }

    /// Requires that a condition is true.
    CstrRequireOp = "shape.cstr_require" {
        operands { pred: One = BOOL }
        results { result: One = WITNESS }
        properties { msg: Str }
        format: "$pred, $msg @attrs",
    }

    /// One witness for several.
    AssumingAllOp = "shape.assuming_all" {
        operands { inputs: Many = WITNESS }
        results { result: One = WITNESS }
        traits: PURE,
        format: "$inputs @attrs",
        verify: |ir, op| {
            ensure!(ir, op, !ir.operands(op).is_empty(), "requires a witness");
            Ok(())
        },
    }

    /// Runs its body once, after the conditions behind a witness are checked.
    AssumingOp = "shape.assuming" {
        operands { witness: One = WITNESS }
        results { results: Many = ANY }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "$witness @results $body @attrs",
        directives: &[Directive::RESULTS],
        terminator: "shape.assuming_yield",
        implicit_terminator: |builder| {
            OpState::of::<AssumingYieldOp>().build(builder);
        },
        flow: |_, _| Edges::from(&[Edge::enter(1, 0, 0), Edge::leave(0, 0)]),
    }

    /// Ends the body of `shape.assuming`.
    AssumingYieldOp = "shape.assuming_yield" {
        operands { operands: Many = ANY }
        traits: PURE | TERMINATOR,
        format: "@attrs {$operands : #operands}",
        parents: &["shape.assuming"],
    }
}
